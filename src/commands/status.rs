//! `ralph --status` and `--circuit-status`.

use crate::view::files::Views;
use crate::view::lines::{Line, Tone};
use crate::view::overview;
use crate::view::status::{Status, TaskRow};
use crate::view::words;
use anyhow::Result;
use chrono::Utc;
use ralph::journal::{Journal, lock};
use ralph::policy::plan::Plan;
use ralph::policy::state::State;
use ralph::project::Project;
use ralph::project::queue::Queue;
use ralph::project::settings::{self, Settings};
use serde_json::json;

use super::project;
use crate::view::console::{self, out, say, show};

/// What the project's own files say now. Looking must work also when they are broken.
#[derive(Default)]
pub struct Files {
    pub settings: Settings,
    pub plan: Plan,
    pub queue: Vec<ralph::policy::tasks::Task>,
}

impl Files {
    pub fn read(project: &Project) -> Self {
        let settings = settings::load(&project.layout.root, &[]).unwrap_or_default();
        Self {
            plan: project.layout.read_plan(&settings).unwrap_or_default(),
            queue: Queue::of(project).read().unwrap_or_default(),
            settings,
        }
    }

    pub fn status(&self, state: &State, alive: bool) -> Status {
        let mut status = Status::of(state, alive, &self.queue, Utc::now());
        if state.run.id == 0 {
            status.max_calls_per_hour = self.settings.calls_per_hour;
        }
        if state.run.start.mode == ralph::policy::event::Mode::Plan {
            status.plan = self.plan.count();
        }
        status
    }
}

fn state_of(project: &Project) -> Result<State> {
    Ok(Journal::existing(&project.repo.store)?
        .map(|journal| journal.state)
        .unwrap_or_default())
}

pub const TASK_COLUMNS: [&str; 6] = ["Task", "State", "Phase", "Worker", "Cost", "Title or tool"];

pub fn task_cells(task: &TaskRow) -> [String; 6] {
    let (phase, cost) = (
        task.phase.map_or("", |phase| phase.name()),
        task.cost_usd.map(words::dollars).unwrap_or_default(),
    );
    [
        task.id.clone(),
        task.status.name().into(),
        phase.into(),
        task.worker.clone(),
        cost,
        task.tool.clone().unwrap_or(task.title.clone()),
    ]
}

pub fn print(state: &State, status: &Status, files: &Files) {
    overview::lines(state, status, files.settings.cooldown)
        .iter()
        .for_each(show);
    if !status.tasks.is_empty() {
        out("");
        console::table(TASK_COLUMNS, status.tasks.iter().map(task_cells));
    }
}

pub async fn status(as_json: bool) -> Result<u8> {
    let project = project().await?;
    // In this order, a run that ends meanwhile is not taken for dead.
    let alive = lock::is_running(&project.repo.store);
    let (state, files) = (state_of(&project)?, Files::read(&project));
    let alive = alive || lock::is_running(&project.repo.store);
    if !alive {
        Views {
            folder: project.layout.own(""),
        }
        .restore(&state);
    }
    let status = files.status(&state, alive);
    if as_json {
        console::json(&status)
    } else {
        print(&state, &status, &files)
    }
    Ok(0)
}

pub async fn circuit(as_json: bool) -> Result<u8> {
    let project = project().await?;
    let state = state_of(&project)?;
    let job = state.focus().1.cloned().unwrap_or_default();
    let (tally, now) = (&job.tally, state.run.spent.loops);
    if as_json {
        let counts = json!({ "state": tally.breaker(), "reason": words::breaker_reason(tally), "idle": tally.idle, "repeats": tally.repeats, "last_progress_loop": job.last_progress_loop, "current_loop": now, "total_opens": job.opens });
        console::json(&counts);
        return Ok(0);
    }
    show(&overview::breaker(
        &job,
        Files::read(&project).settings.cooldown,
    ));
    say(
        "Idle",
        format!(
            "{} of {} loops since progress; the last was in loop {}, and the current loop is {now}",
            tally.idle, tally.thresholds.idle, job.last_progress_loop
        ),
    );
    show(
        &Line::new(
            Tone::Good,
            "Repeats",
            format!(
                "{} of {} loops with the same errors",
                tally.repeats, tally.thresholds.repeats
            ),
        )
        .with(&job.errors.examples),
    );
    say("Opens", format!("{} in total", job.opens));
    Ok(0)
}
