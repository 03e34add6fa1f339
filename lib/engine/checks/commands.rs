//! The commands that a check is made of.

use std::time::Duration;

use crate::policy::plan::{MAX_ITEM_BYTES, Plan};
use crate::policy::tasks::Task;
use crate::project::settings::Settings;
use crate::recorder::Recorder;
use crate::text;
use crate::wording::Phrase;

/// One shell command of a check.
#[derive(Clone, Debug)]
pub(in crate::engine) struct Command {
    pub script: String,
    pub limit: Duration,
    pub owner: Owner,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::engine) enum Owner {
    /// It is one of the `verify` setting, and may have been red before the task.
    Project,
    /// It is the task's own, and must pass whatever it did before.
    Task,
    /// It is the own check of the plan's item with this text.
    Item(String),
    /// It is `worktree_setup`, which runs no tests.
    Setup,
}

impl Command {
    pub fn new(script: &str, owner: Owner, settings: &Settings) -> Self {
        Self {
            script: script.to_owned(),
            limit: settings.verify_timeout,
            owner,
        }
    }

    pub(super) fn item(&self) -> Option<String> {
        match &self.owner {
            Owner::Item(text) => Some(text.clone()),
            _ => None,
        }
    }
}

pub(in crate::engine) fn of_project(settings: &Settings) -> Vec<Command> {
    let command = |script: &String| Command::new(script, Owner::Project, settings);
    settings.verify.iter().map(command).collect()
}

/// Returns a task's own command, if it has one, and then the project's.
pub(in crate::engine) fn of_task(task: &Task, settings: &Settings) -> Vec<Command> {
    let mut commands = of_project(settings);
    if let Some(script) = &task.verify_cmd {
        let mut own = Command::new(script, Owner::Task, settings);
        own.limit = task
            .verify_timeout
            .map_or(own.limit, Duration::from_secs_f64);
        commands.insert(0, own);
    }
    commands
}

/// Returns the project's commands, and then the tasks' `own` ones, each once.
pub(in crate::engine) fn of_the_whole(own: &[String], settings: &Settings) -> Vec<Command> {
    let mut commands = of_project(settings);
    for script in own {
        if commands.iter().all(|command| command.script != *script) {
            commands.push(Command::new(script, Owner::Task, settings));
        }
    }
    commands
}

/// Returns the own checks of a plan's open items.
pub(in crate::engine) fn of_items(plan: &Plan, settings: &Settings) -> Vec<Command> {
    let mut commands = Vec::new();
    for item in plan.open() {
        if let Some(script) = item
            .check
            .as_ref()
            .filter(|own| !settings.verify.contains(own))
        {
            let owner = Owner::Item(text::head(&item.text, MAX_ITEM_BYTES));
            commands.push(Command::new(script, owner, settings));
        }
    }
    commands
}

/// Lists commands as people and the worker are shown them.
pub(in crate::engine) fn name(commands: &[Command], recorder: &Recorder) -> String {
    let scripts: Vec<&str> = commands.iter().map(|command| &*command.script).collect();
    recorder.phrase(Phrase::Commands(&scripts))
}
