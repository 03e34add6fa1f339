//! What a source says about how its task is split, and the question that asks for the subtasks.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use crate::policy::answers::{self, Complaint};
use crate::policy::event::Subtask;
use crate::policy::shell;
use crate::policy::tasks::PartResult;
use crate::project::settings::Settings;
use crate::wording::Notice;
use crate::{templates, worker};

#[derive(Clone, Default)]
pub(crate) struct Splitting {
    /// The text that is split.
    pub request: String,
    /// The most subtasks that one round may have.
    pub most: usize,
    /// The agents to share the subtasks among, if any. Each is a name and what it is for.
    pub agents: Vec<(String, String)>,
    /// A subtask's id is this, followed by its number.
    pub id_prefix: String,
    /// How many subtasks the task has had in earlier rounds.
    pub earlier: usize,
    /// What came of the subtasks, if their results are to be joined.
    pub results: Vec<PartResult>,
}

impl Splitting {
    /// Returns the prompt that asks for the subtasks. `findings` are those of the research, if any.
    pub fn question(&self, root: &Path, findings: &str, settings: &Settings) -> Result<String> {
        let agents = self.agents.iter();
        let agents: Vec<String> = agents
            .map(|(name, purpose)| format!("{name}: {purpose}"))
            .collect();
        let values = json!({
            "request": self.request.trim(),
            "findings": findings,
            "most": self.most,
            "agents": agents,
            "rules": worker::allowed_rules(settings),
        });
        templates::prompt(root, "plan.md", values)
    }

    /// Reads the answer to that question, and gives the subtasks their lasting ids.
    pub fn read(&self, answer: &str) -> Result<Vec<Subtask>, Complaint> {
        let names: Vec<&str> = self.agents.iter().map(|(name, _)| name.as_str()).collect();
        let mut subtasks = answers::subtasks(answer, 1..=self.most, &names)?;
        answers::rename(&mut subtasks, |number| self.id(number));
        Ok(subtasks)
    }

    /// Returns the id of the subtask that has this number in the next round.
    pub fn id(&self, number: usize) -> String {
        format!("{}{}", self.id_prefix, self.earlier + number)
    }
}

/// Drops each check that the worker itself would not be allowed to run, since a model wrote it.
/// Returns a notice for each.
pub(crate) fn drop_forbidden_checks(subtasks: &mut [Subtask], settings: &Settings) -> Vec<Notice> {
    let is_forbidden = |check: &mut String| !worker_may_run(check, settings);
    let mut notices = Vec::new();
    for subtask in subtasks {
        if let Some(check) = subtask.verify.take_if(is_forbidden) {
            let title = subtask.title.clone();
            notices.push(Notice::CheckLeftOut { check, title });
        }
    }
    notices
}

/// Returns whether the worker itself would be allowed to run a command.
pub(crate) fn worker_may_run(command: &str, settings: &Settings) -> bool {
    let rules = worker::allowed_rules(settings);
    let is_allowed = settings.skip_permissions || shell::allows(&rules, command);
    is_allowed && shell::violation(command, &settings.guarded, &[]).is_none()
}
