//! Turns a task of the bus into a job: its settings, its request and its rules.

use anyhow::{Context, Result};
use serde_json::json;

use super::{FAILURES, parts};
use crate::error::{of_one_task, problem};
use crate::policy::rules::{Orchestration, Parts, Work};
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::room::letter::{HEADINGS, Letter};
use crate::room::{Agent, Room};
use crate::source::Assignment;
use crate::source::splitting::Splitting;
use crate::text::{self, re};
use crate::{folders, templates};

/// Matches an id such as `TASK-2026-04-30-001`, which is safe as part of a file's name.
const TASK_ID: &str = r"^\w[\w .#:-]{0,127}$";
const MAX_NAME_BYTES: usize = 80;
/// How many parts an orchestrator may split a task into.
const MAX_PARTS: usize = 6;
/// How many orchestrators a task may pass through.
const MAX_DEPTH: u32 = 2;
/// The random part of a subtask's id has six hexadecimal digits.
const MAX_ID_SUFFIX: u32 = 0xff_ffff;

/// `letter` is what was read from the agent's `file`.
pub(super) async fn assignment(
    room: &Room,
    agent: &Agent,
    file: &str,
    letter: Result<Letter, String>,
    task: &Task,
) -> Result<Assignment> {
    let letter = letter.and_then(|letter| checked(letter, agent, room));
    let letter = letter.map_err(|why| {
        of_one_task(problem(
            format!("The task cannot be worked: {why}."),
            "Mend the task, which is in archive/, and put it in the inbox again.",
        ))
    })?;
    let settings = room.settings_of(agent)?;
    let project = open_workdir(room, agent).await?;
    let request = request(room, agent, &letter)?;
    let mut assignment = Assignment::of_task(task.clone(), request, project, settings);
    assignment.templates = room.root.clone();

    let Assignment {
        rules, settings, ..
    } = &mut assignment;
    rules.caps = settings.caps();
    rules.max_busy_time = Some(settings.task_timeout.min(settings.max_runtime));
    rules.failures = FAILURES;
    rules.may_ask_approval = true;

    let team = team(room, agent, &letter);
    let progress = parts::send_those_due(room, agent, file)?;
    if !team.is_empty() || progress.parts() != Parts::NotMade {
        // The work is done in other agents' folders, and is checked there.
        rules.has_check = false;
        rules.needs_review = false;
        rules.work = Work::Split(Orchestration {
            researches: false,
            joins_results: true,
            parts: progress.parts(),
        });
        assignment.splitting = Splitting {
            id_prefix: id_prefix(&letter),
            request: letter.body,
            most: MAX_PARTS,
            agents: team.into_iter().map(introduction).collect(),
            earlier: 0,
            results: progress.results(),
        };
    }
    Ok(assignment)
}

/// Returns the letter if `agent` can work it, and otherwise why not.
fn checked(letter: Letter, agent: &Agent, room: &Room) -> Result<Letter, String> {
    if !re!(TASK_ID).is_match(&letter.id) || letter.id.contains("..") {
        let rule = "it may hold only letters, digits and . - _, and 128 at most";
        return Err(format!("its `task_id` is not valid: {rule}"));
    }
    let to = text::line(&letter.assigned_to, MAX_NAME_BYTES);
    let is_addressee = |agent: &Agent| agent.name.eq_ignore_ascii_case(&to);
    if !to.is_empty() && !is_addressee(agent) {
        let name = &agent.name;
        return Err(if room.agents.iter().any(is_addressee) {
            format!("it is assigned to `{to}`, but lies in the inbox of `{name}`")
        } else {
            format!("it is assigned to `{to}`, an unknown agent")
        });
    }
    if letter.title().is_empty() {
        return Err("it has no text that says what to do".into());
    }
    Ok(letter)
}

async fn open_workdir(room: &Room, agent: &Agent) -> Result<Project> {
    let workdir = &agent.workdir;
    if workdir.starts_with(&room.root) {
        folders::create(workdir)?;
    }
    let root = workdir.canonicalize();
    let root =
        root.with_context(|| format!("its `workdir` {} cannot be used", workdir.display()))?;
    let project = Project::of(Layout::at(&root)).await?;
    project.prepare().await?;
    Ok(project)
}

fn request(room: &Room, agent: &Agent, letter: &Letter) -> Result<String> {
    let values = json!({
        "name": agent.name,
        "role": agent.role,
        "allowed_work": agent.allowed_work,
        "forbidden_work": agent.forbidden_work,
        "approvals": letter.requires_approval_before,
        "headings": HEADINGS,
        "task": letter.body,
    });
    templates::prompt(&room.root, "agent.md", values)
}

/// Returns the agents that `agent` may give parts of this task to. With none, it does the work.
fn team<'a>(room: &'a Room, agent: &Agent, letter: &Letter) -> Vec<&'a Agent> {
    if !agent.orchestrator || letter.depth >= MAX_DEPTH {
        return Vec::new();
    }
    let may_be_split_again = letter.depth + 1 < MAX_DEPTH;
    let may_take_a_part = |other: &&Agent| {
        let has_had_it = other.name == agent.name || other.name == letter.created_by;
        !has_had_it && (!other.orchestrator || may_be_split_again)
    };
    room.agents.iter().filter(may_take_a_part).collect()
}

/// Returns an agent's name, and what the orchestrator is told about it.
fn introduction(agent: &Agent) -> (String, String) {
    let mut about = agent.role.clone();
    if !agent.allowed_work.is_empty() {
        about += &format!("; allowed: {}", agent.allowed_work.join(", "));
    }
    if !agent.forbidden_work.is_empty() {
        about += &format!("; forbidden: {}", agent.forbidden_work.join(", "));
    }
    (agent.name.clone(), about)
}

/// A task's id may come again, and must not find the results of its namesake's parts.
fn id_prefix(letter: &Letter) -> String {
    let suffix = fastrand::u32(..=MAX_ID_SUFFIX);
    let unique = text::slug(&format!("{}-{suffix:06x}", letter.id));
    format!("{unique}-part")
}
