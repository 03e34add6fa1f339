//! The subtasks that an orchestrator has shared among other agents.
//!
//! They are kept in a file beside the task, so that any server can carry on where another stopped.
//! Each is sent as a task of its own, once those that it depends on are completed.

use anyhow::Result;
use serde_json::json;

use crate::policy::event::Subtask;
use crate::policy::rules::Parts;
use crate::policy::tasks::PartResult;
use crate::room::letter::{Answer, COMPLETED, Letter};
use crate::room::mailbox::Folder;
use crate::room::{Agent, Room};
use crate::{files, templates, text};

/// How much of the whole task, or of a part's result, another agent is shown.
const MAX_QUOTED_BYTES: usize = 20_000;
/// Stands for the status of a part that never reached its agent.
const NOT_SENT: &str = "not sent";

/// A task's parts, each with its result if that has come.
pub(super) struct Progress(Vec<Part>);

struct Part {
    subtask: Subtask,
    answer: Option<Answer>,
    /// Whether its agent has it, and has yet to answer.
    is_under_way: bool,
}

impl Progress {
    pub fn waits_for_results(&self) -> bool {
        self.0.iter().any(|part| part.is_under_way)
    }

    pub fn parts(&self) -> Parts {
        if self.0.is_empty() {
            return Parts::NotMade;
        }
        if self.waits_for_results() {
            return Parts::UnderWay;
        }
        let incomplete = self.0.iter().filter(|part| part.completed().is_none());
        Parts::Over {
            incomplete: incomplete.count(),
        }
    }

    pub fn results(&self) -> Vec<PartResult> {
        self.0.iter().map(Part::result).collect()
    }

    /// Returns the answers that a subtask depends on, once each of them is completed.
    fn answers_needed_by(&self, subtask: &Subtask) -> Option<Vec<&Answer>> {
        let is_needed = |part: &&Part| subtask.depends_on.contains(&part.subtask.id);
        let needed = self.0.iter().filter(is_needed);
        needed.map(Part::completed).collect()
    }
}

impl Part {
    fn completed(&self) -> Option<&Answer> {
        let answer = self.answer.as_ref();
        answer.filter(|answer| answer.status == COMPLETED)
    }

    fn result(&self) -> PartResult {
        let (status, body) = match &self.answer {
            Some(answer) => (answer.status.as_str(), answer.body.as_str()),
            None => (NOT_SENT, ""),
        };
        PartResult {
            id: self.subtask.id.clone(),
            title: self.subtask.title.clone(),
            agent: self.subtask.agent.clone().unwrap_or_default(),
            status: status.to_owned(),
            text: text::ends(body, MAX_QUOTED_BYTES),
        }
    }
}

/// Keeps the parts of the task in `file`, unless it has been split already.
pub(super) fn keep(agent: &Agent, file: &str, subtasks: &[Subtask]) -> Result<()> {
    if !read(agent, file).is_empty() {
        return Ok(());
    }
    files::replace(&agent.mailbox.route_file(file), json!(subtasks).to_string())
}

/// Returns a task's parts. If their file is missing or damaged, the task is yet to be split.
fn read(agent: &Agent, file: &str) -> Vec<Subtask> {
    let Ok(Some(json)) = files::read(&agent.mailbox.route_file(file)) else {
        return Vec::new();
    };
    serde_json::from_str(&json).unwrap_or_default()
}

fn agent_of<'a>(room: &'a Room, subtask: &Subtask) -> Option<&'a Agent> {
    room.agent(subtask.agent.as_deref()?).ok()
}

/// Returns a subtask's final answer, if it has one.
fn answer_to(room: &Room, subtask: &Subtask) -> Option<Answer> {
    let answer = agent_of(room, subtask)?.mailbox.answer_to(&subtask.id)?;
    (!answer.is_waiting()).then_some(answer)
}

/// Sends each part of the task in `file` whose turn has come, and returns how the parts stand.
pub(super) fn send_those_due(room: &Room, orchestrator: &Agent, file: &str) -> Result<Progress> {
    // Each answer is read once, so that one that comes meanwhile cannot give two views of it.
    let parts = read(orchestrator, file).into_iter().map(|subtask| Part {
        answer: answer_to(room, &subtask),
        subtask,
        is_under_way: false,
    });
    let mut progress = Progress(parts.collect());

    for place in 0..progress.0.len() {
        let part = &progress.0[place];
        if part.answer.is_none()
            && let Some(agent) = agent_of(room, &part.subtask)
            && let Some(earlier) = progress.answers_needed_by(&part.subtask)
            && let Ok(whole) = orchestrator.mailbox.letter(Folder::Working, file)
        {
            if !agent.mailbox.has(&format!("{}.md", part.subtask.id)) {
                let letter = Letter {
                    id: part.subtask.id.clone(),
                    created_by: orchestrator.name.clone(),
                    assigned_to: agent.name.clone(),
                    depth: whole.depth + 1,
                    body: body(&part.subtask, &whole, &earlier)?,
                    ..whole
                };
                agent.mailbox.send(&letter)?;
            }
            progress.0[place].is_under_way = true;
        }
    }
    Ok(progress)
}

/// Returns the text of a part's task, which quotes the whole task and the `earlier` results.
fn body(subtask: &Subtask, whole: &Letter, earlier: &[&Answer]) -> Result<String> {
    let quote = |answer: &&Answer| {
        let text = text::ends(&answer.body, MAX_QUOTED_BYTES);
        json!({ "agent": answer.completed_by, "text": text })
    };
    let values = json!({
        "part": subtask,
        "whole": text::ends(&whole.body, MAX_QUOTED_BYTES),
        "earlier": earlier.iter().map(quote).collect::<Vec<_>>(),
    });
    templates::render("task-bus/part.md", values)
}
