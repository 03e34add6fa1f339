//! How each task has ended, by the journal. `CONTEXT.md` and `PROGRESS.md` are written from this,
//! and a task's prompt gets what earlier tasks have learned.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Local;

use crate::journal::Journal;
use crate::policy::Time;
use crate::policy::budget::Spent;
use crate::policy::event::{Event, JobEnd, Mode, QUESTION};
use crate::policy::outcome::Ending;
use crate::policy::tasks::{Status, Task};
use crate::project::layout::QUEUE_VIEWS;
use crate::recorder::Recorder;
use crate::wording::Phrase;
use crate::{files, text};

const CONTEXT_FILE: &str = QUEUE_VIEWS[0];
const PROGRESS_FILE: &str = QUEUE_VIEWS[1];
const BEGIN_MARK: &str =
    "<!-- Ralph rewrites what is between these two marks. Text outside them is kept. -->";
const END_MARK: &str = "<!-- End of Ralph's part. -->";

/// How many finished tasks `CONTEXT.md` lists.
const TASKS_IN_CONTEXT: usize = 100;
/// How many of a task's dependencies its prompt lists, and how many other finished tasks.
const TASKS_IN_PROMPT: usize = 10;
/// How much of the user's own text in `CONTEXT.md` a prompt holds.
const MAX_OWN_TEXT_BYTES: usize = 8000;
/// How much of a task's result those lists hold.
const MAX_LEARNED_BYTES: usize = 600;
const MAX_ERROR_BYTES: usize = 300;
const MAX_TITLE_BYTES: usize = 200;
const MAX_ID_BYTES: usize = 80;

/// How a task's job last ended.
#[derive(Clone, Debug)]
pub struct TaskResult {
    pub id: String,
    pub title: String,
    pub at: Time,
    pub status: Status,
    pub ending: Ending,
    /// The worker's last message.
    pub result: String,
    pub spent: Spent,
}

impl TaskResult {
    pub(super) fn new(id: &str, at: Time, end: &JobEnd) -> Self {
        Self {
            id: id.to_owned(),
            title: end.title.clone(),
            at,
            status: Status::after(&end.ending),
            ending: end.ending.clone(),
            result: end.result.clone(),
            spent: end.spent,
        }
    }

    /// Returns why the task failed, if it did.
    pub(super) fn error(&self) -> Option<String> {
        let why = &self.ending.why;
        let has_failed = self.status.has_failed();
        has_failed.then(|| text::line(why, MAX_ERROR_BYTES))
    }

    fn context_line(&self) -> String {
        let task = name(&self.title, &self.id, self.status);
        let learned = self.error();
        let learned = learned.unwrap_or_else(|| text::line(&self.result, MAX_LEARNED_BYTES));
        format!("- {task}: {learned}\n")
    }

    fn progress_line(&self, recorder: &Recorder) -> String {
        let at = self.at.with_timezone(&Local).format("%Y-%m-%d %H:%M");
        let status = self.status.name();
        let id = text::line(&self.id, MAX_ID_BYTES);
        let title = text::line(&self.title, MAX_TITLE_BYTES);
        let loops = text::count(self.spent.loops, "loop");
        let cost = recorder.phrase(Phrase::Cost(&self.spent));
        format!("- {at} {status} {id}: {title} ({loops}, {cost})\n")
    }
}

/// Names a task in a list, such as `Add the cart (cart, completed)`.
fn name(title: &str, id: &str, status: Status) -> String {
    let title = text::line(title, MAX_TITLE_BYTES);
    let id = text::line(id, MAX_ID_BYTES);
    format!("{title} ({id}, {})", status.name())
}

/// Returns the ending of each task that has not been started again since. `bytes_to_keep` says
/// how much of a task's result is wanted.
pub fn results(
    journal: &Journal,
    bytes_to_keep: impl Fn(&str) -> usize,
) -> Result<HashMap<String, TaskResult>> {
    let mut results = HashMap::new();
    let mut run_has_tasks = false;
    let kinds = ["run_started", "job_started", "job_ended"];
    journal.visit(&kinds, 0, |record| match &record.event {
        Event::RunStarted(start) => run_has_tasks = matches!(start.mode, Mode::Queue | Mode::Bus),
        Event::JobEnded(end) if run_has_tasks && record.job != QUESTION => {
            let mut result = TaskResult::new(&record.job, record.at, end);
            result.result = text::head(&result.result, bytes_to_keep(&record.job));
            results.insert(record.job, result);
        }
        _ => _ = results.remove(&record.job),
    })?;
    Ok(results)
}

/// A result, with its lines. They are kept, since the files are written again after every task.
struct Entry {
    result: TaskResult,
    context_line: String,
    progress_line: String,
}

pub(super) struct Ledger {
    root: PathBuf,
    /// Oldest first.
    entries: Vec<Entry>,
}

impl Ledger {
    pub fn open(recorder: &Recorder, root: &Path) -> Result<Self> {
        let results = results(&recorder.journal(), |_| MAX_LEARNED_BYTES)?;
        let mut results: Vec<TaskResult> = results.into_values().collect();
        results.sort_by_key(|result| result.at);
        let mut ledger = Self {
            root: root.to_owned(),
            entries: Vec::new(),
        };
        for result in results {
            ledger.add(result, recorder);
        }
        Ok(ledger)
    }

    /// Adds the result of a task that has none in the ledger.
    pub fn add(&mut self, mut result: TaskResult, recorder: &Recorder) {
        result.result = text::head(&result.result, MAX_LEARNED_BYTES);
        self.entries.push(Entry {
            context_line: result.context_line(),
            progress_line: result.progress_line(recorder),
            result,
        });
    }

    /// Drops a task's result, since the task is started again.
    pub fn forget(&mut self, id: &str) {
        self.entries.retain(|entry| entry.result.id != id);
    }

    pub fn latest(&self, id: &str) -> Option<&TaskResult> {
        self.entry(id).map(|entry| &entry.result)
    }

    /// Returns the tasks that are over, oldest first.
    pub fn finished(&self) -> impl Iterator<Item = &TaskResult> {
        let entries = self.last_finished(usize::MAX).into_iter();
        entries.map(|entry| &entry.result)
    }

    fn entry(&self, id: &str) -> Option<&Entry> {
        self.entries.iter().rfind(|entry| entry.result.id == id)
    }

    /// Returns the last `most` tasks that are over, oldest first.
    fn last_finished(&self, most: usize) -> Vec<&Entry> {
        let newest_first = self.entries.iter().rev();
        let finished = newest_first.filter(|entry| entry.result.status.is_over());
        let mut last: Vec<&Entry> = finished.take(most).collect();
        last.reverse();
        last
    }

    /// Returns what a task's prompt says of the project: the user's own text in `CONTEXT.md`, and
    /// what the task's dependencies and the latest tasks have learned.
    pub fn context_for(&self, task: &Task) -> String {
        let (above, below) = self.own_text(CONTEXT_FILE).unwrap_or_default();
        let own_text = format!("{above}{below}");
        let mut context = text::ends(own_text.trim(), MAX_OWN_TEXT_BYTES) + "\n\n";

        let dependencies = task.depends_on.iter().take(TASKS_IN_PROMPT);
        for entry in dependencies.filter_map(|id| self.entry(id)) {
            context += &entry.context_line;
        }
        for entry in self.last_finished(TASKS_IN_PROMPT) {
            if !task.depends_on.contains(&entry.result.id) {
                context += &entry.context_line;
            }
        }
        context.trim().to_owned()
    }

    /// Writes `CONTEXT.md`.
    pub fn publish_context(&self, tasks: &[Task]) {
        let mut part = String::from("## Active tasks\n\n");
        for task in tasks.iter().filter(|task| task.status.is_under_way()) {
            part += &format!("- {}\n", name(&task.title, &task.id, task.status));
        }
        part += "\n## Finished tasks\n\n";
        for entry in self.last_finished(TASKS_IN_CONTEXT) {
            part += &entry.context_line;
        }
        self.publish(CONTEXT_FILE, &part);
    }

    /// Writes `PROGRESS.md`, unless no task has ever ended.
    pub fn publish_progress(&self) {
        if self.entries.is_empty() {
            return;
        }
        let mut part = String::from("## Progress\n\n");
        for entry in self.last_finished(usize::MAX) {
            part += &entry.progress_line;
        }
        self.publish(PROGRESS_FILE, &part);
    }

    /// Replaces Ralph's part of a file. Like every view, it stops nothing if that cannot be done.
    fn publish(&self, file: &str, part: &str) {
        let Ok((above, below)) = self.own_text(file) else {
            return;
        };
        // A result must not be able to forge a mark.
        let part = part.replace("<!--", "&lt;!--");
        let text = format!("{above}{BEGIN_MARK}\n\n{part}\n{END_MARK}{below}");
        let _ = files::rewrite(&self.root.join(file), &text);
    }

    /// Returns the user's own text in a file: what is above Ralph's part, and what is below it.
    fn own_text(&self, file: &str) -> Result<(String, String)> {
        let text = files::read(&self.root.join(file))?.unwrap_or_default();
        if let Some((above, rest)) = text.split_once(BEGIN_MARK)
            && let Some((_, below)) = rest.rsplit_once(END_MARK)
        {
            return Ok((above.to_owned(), below.to_owned()));
        }
        let above = match text.trim_end() {
            "" => String::new(),
            own => format!("{own}\n\n"),
        };
        Ok((above, "\n".to_owned()))
    }
}
