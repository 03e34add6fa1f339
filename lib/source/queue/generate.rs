//! `--continuous`: looks for new tasks when the queue has none left.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::json;

use super::{QueueSource, task_of};
use crate::exec::hook::{Trouble, UserHook};
use crate::exec::process::Program;
use crate::exec::stop;
use crate::policy::answers;
use crate::policy::event::{RUN, Subtask};
use crate::policy::tasks::{self, Task};
use crate::project::queue::new_id;
use crate::source::Assignment;
use crate::source::question::Question;
use crate::source::splitting::drop_forbidden_checks;
use crate::wording::Notice;
use crate::{templates, text, worker};

/// How many tasks the worker may propose at a time.
const MAX_PROPOSED: usize = 5;
/// How many titles are taken from one run of the `generate` command.
const MAX_GENERATED: usize = 1000;
/// How many of the earlier titles the worker is shown.
const EARLIER_IN_PROMPT: usize = 200;
const MAX_TITLE_BYTES: usize = 200;

/// Runs the `generate` command. Without one, returns the question that asks the worker for the
/// next tasks towards the `goal`.
pub(super) async fn look_for_tasks(queue: &QueueSource) -> Result<Option<Assignment>> {
    let found = match (&queue.settings.generate, &queue.settings.goal) {
        (Some(command), _) => run_generator(queue, command).await?,
        (None, Some(goal)) => return question(queue, goal).map(Some),
        (None, None) => Vec::new(),
    };
    if stop::requests() == 0 {
        add_new_tasks(queue, found)?;
    }
    Ok(None)
}

/// Queues those of the tasks whose titles the queue has never had, and says how it then stands.
pub(super) fn add_new_tasks(queue: &QueueSource, mut found: Vec<Subtask>) -> Result<()> {
    let Some(queued) = queue.readable_tasks() else {
        return Ok(());
    };
    let earlier = earlier_titles(queue, &queued);
    let mut known: HashSet<String> = earlier.iter().map(|title| comparable(title)).collect();
    found.retain(|new| known.insert(comparable(&new.title)));

    let has_work = queue.file.edit(|tasks| {
        let prefix = new_id(tasks);
        answers::rename(&mut found, |number| format!("{prefix}-{number}"));
        let usual = Task::new("", "");
        tasks.extend(found.iter().map(|new| task_of(new, &usual)));
        Ok(!tasks::ready(tasks, &[]).is_empty())
    })?;
    let notice = if has_work {
        Notice::QueueRefilled
    } else {
        Notice::QueueIdle
    };
    queue.recorder.notice(RUN, &notice)
}

/// Returns a title without what differs between two spellings of the same one.
fn comparable(title: &str) -> String {
    let line = text::line(title, MAX_TITLE_BYTES);
    line.trim_end_matches('.').to_lowercase()
}

/// Returns the titles of the finished tasks that have left the file, and then those in the file.
fn earlier_titles(queue: &QueueSource, queued: &[Task]) -> Vec<String> {
    let queued_ids: HashSet<&str> = queued.iter().map(|task| task.id.as_str()).collect();
    let ledger = queue.ledger.borrow();
    let gone = ledger
        .finished()
        .filter(|result| !queued_ids.contains(result.id.as_str()));
    let mut titles: Vec<String> = gone.map(|result| result.title.clone()).collect();
    titles.extend(queued.iter().map(|task| task.title.clone()));
    titles
}

/// Runs the user's command, which prints a title a line.
async fn run_generator(queue: &QueueSource, command: &str) -> Result<Vec<Subtask>> {
    let hook = UserHook {
        name: "generate",
        program: Program::shell(command),
        event: json!({ "event": "queue_empty" }),
        folder: &queue.project.layout.root,
        limit: queue.settings.timeout,
    };
    let printed = match hook.run().await {
        Ok(printed) => printed,
        Err(Trouble::Stopped) => String::new(),
        Err(trouble) => {
            let hook = "generate".to_owned();
            let notice = Notice::HookTrouble { hook, trouble };
            queue.recorder.notice(RUN, &notice)?;
            String::new()
        }
    };

    let queued = queue.readable_tasks().unwrap_or_default();
    let mut found = Vec::new();
    for line in printed.lines() {
        let title = text::line(line.trim().trim_start_matches("- "), MAX_TITLE_BYTES);
        // A command that calls `ralph task add` prints ids, and not titles.
        let is_an_id = queued.iter().any(|task| task.id == title);
        if !title.is_empty() && !is_an_id && found.len() < MAX_GENERATED {
            found.push(Subtask {
                title,
                ..Subtask::default()
            });
        }
    }
    Ok(found)
}

fn question(queue: &QueueSource, goal: &str) -> Result<Assignment> {
    let earlier = earlier_titles(queue, &queue.file.tasks()?);
    let values = json!({
        "goal": goal,
        "earlier": earlier[earlier.len().saturating_sub(EARLIER_IN_PROMPT)..],
        "most": MAX_PROPOSED,
        "rules": worker::allowed_rules(&queue.settings),
    });
    let text = templates::prompt(&queue.project.layout.root, "generate.md", values)?;
    let settings = queue.settings.clone();
    let question = Question::new(text, &queue.proposed, move |answer| {
        let mut proposed = answers::subtasks(answer, 0..=MAX_PROPOSED, &[])?;
        let notices = drop_forbidden_checks(&mut proposed, &settings);
        Ok((proposed, notices))
    });
    Ok(question.assign(&queue.project, &queue.settings))
}
