//! How each task ended, from the journal; and `CONTEXT.md` and `PROGRESS.md`, which show that.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Local;

use crate::journal::Journal;
use crate::policy::Time;
use crate::policy::budget::Spent;
use crate::policy::event::{Event, JobEnd};
use crate::policy::outcome::Ending;
use crate::policy::tasks::{Status, Task};
use crate::project::layout::QUEUE_VIEWS;
use crate::{files, text};

const BEGIN: &str =
    "<!-- Ralph rewrites what is between these two marks. Text outside them is kept. -->";
const END: &str = "<!-- End of Ralph's part. -->";
/// The finished tasks that `CONTEXT.md` and a prompt hold, and how much of each result.
const IN_FILE: usize = 100;
const IN_PROMPT: usize = 10;
const LEARNED: usize = 600;
const OWN_TEXT_IN_PROMPT: usize = 8000;

#[derive(Clone, Debug)]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub at: Time,
    pub status: Status,
    pub ending: Ending,
    pub result: String,
    pub spent: Spent,
}

impl Entry {
    pub(super) fn of(id: &str, at: Time, end: JobEnd) -> Self {
        Self {
            id: id.into(),
            title: end.title,
            at,
            status: Status::after(&end.ending),
            ending: end.ending,
            result: end.result,
            spent: end.spent,
        }
    }

    pub(super) fn error(&self) -> Option<String> {
        self.status
            .has_failed()
            .then(|| text::line(&self.ending.why, 300))
    }

    fn learned(&self) -> String {
        let said = self
            .error()
            .unwrap_or_else(|| text::line(&self.result, LEARNED));
        format!(
            "- {} ({}, {}): {said}\n",
            text::line(&self.title, 200),
            text::line(&self.id, 80),
            self.status.name()
        )
    }
}

/// The ending of each task that has not been started again since, with at most `size` bytes of its result.
pub fn results(journal: &Journal, size: impl Fn(&str) -> usize) -> Result<HashMap<String, Entry>> {
    let (mut entries, mut is_queue) = (HashMap::new(), false);
    journal.visit(
        &["run_started", "job_started", "job_ended"],
        0,
        |record| match record.event {
            Event::RunStarted(start) => is_queue = start.mode.has_tasks(),
            Event::JobEnded(end) if is_queue && !end.title.is_empty() => {
                let end = JobEnd {
                    result: text::head(&end.result, size(&record.job)),
                    ..end
                };
                entries.insert(record.job.clone(), Entry::of(&record.job, record.at, end));
            }
            _ => drop(entries.remove(&record.job)),
        },
    )?;
    Ok(entries)
}

pub(super) struct Ledger {
    root: PathBuf,
    entries: HashMap<String, Entry>,
}

impl Ledger {
    pub fn open(journal: &Journal, root: &Path) -> Result<Self> {
        Ok(Self {
            root: root.into(),
            entries: results(journal, |_| LEARNED)?,
        })
    }

    pub fn latest(&self, id: &str) -> Option<&Entry> {
        self.entries.get(id)
    }

    pub fn forget(&mut self, id: &str) {
        self.entries.remove(id);
    }

    pub fn add(&mut self, entry: Entry) {
        self.entries.insert(
            entry.id.clone(),
            Entry {
                result: text::head(&entry.result, LEARNED),
                ..entry
            },
        );
    }

    /// The last `most` tasks that are over, oldest first.
    pub fn finished(&self, most: usize) -> Vec<&Entry> {
        let mut entries: Vec<&Entry> = self
            .entries
            .values()
            .filter(|entry| entry.status.is_over())
            .collect();
        entries.sort_by_key(|entry| entry.at);
        entries.split_off(entries.len().saturating_sub(most))
    }

    /// For a task's prompt: the owner's text in `CONTEXT.md`, and what its dependencies and the latest tasks learned.
    pub fn context(&self, task: &Task) -> String {
        let (above, below) = self.own_text(QUEUE_VIEWS[0]).unwrap_or_default();
        let latest = self
            .finished(IN_PROMPT)
            .into_iter()
            .filter(|entry| entry.id != task.id && !task.depends_on.contains(&entry.id));
        let learned: String = task
            .depends_on
            .iter()
            .take(IN_PROMPT)
            .filter_map(|id| self.latest(id))
            .chain(latest)
            .map(Entry::learned)
            .collect();
        format!(
            "{}\n\n{learned}",
            text::ends(format!("{above}{below}").trim(), OWN_TEXT_IN_PROMPT)
        )
        .trim()
        .into()
    }

    fn own_text(&self, name: &str) -> Result<(String, String)> {
        let text = files::read(&self.root.join(name))?.unwrap_or_default();
        Ok(
            match text
                .split_once(BEGIN)
                .and_then(|(above, rest)| Some((above, rest.rsplit_once(END)?.1)))
            {
                Some((above, below)) => (above.into(), below.into()),
                None => (
                    if text.trim().is_empty() {
                        String::new()
                    } else {
                        format!("{}\n\n", text.trim_end())
                    },
                    "\n".into(),
                ),
            },
        )
    }

    /// Like every view, these stop nothing if they cannot be written.
    pub fn publish(&self, tasks: &[Task]) {
        let active = tasks.iter().filter(|task| task.status.is_under_way());
        let active: String = active
            .map(|task| {
                format!(
                    "- {} ({}, {})\n",
                    text::line(&task.title, 200),
                    text::line(&task.id, 80),
                    task.status.name()
                )
            })
            .collect();
        let learned: String = self
            .finished(IN_FILE)
            .into_iter()
            .map(Entry::learned)
            .collect();
        let progress = self.finished(usize::MAX).into_iter().map(|entry| {
            let (at, id, title) = (
                entry.at.with_timezone(&Local).format("%Y-%m-%d %H:%M"),
                text::line(&entry.id, 80),
                text::line(&entry.title, 200),
            );
            format!(
                "- {at} {} {id}: {title} ({}, {})\n",
                entry.status.name(),
                text::count(entry.spent.loops, "loop"),
                entry.spent.cost()
            )
        });
        let parts = [
            format!("## Active tasks\n\n{active}\n## Finished tasks\n\n{learned}"),
            format!("## Progress\n\n{}", progress.collect::<String>()),
        ];
        for (name, part) in QUEUE_VIEWS.into_iter().zip(parts) {
            let part = part.replace("<!--", "&lt;!--");
            let _ = self.own_text(name).and_then(|(above, below)| {
                files::rewrite(
                    &self.root.join(name),
                    &format!("{above}{BEGIN}\n\n{part}\n{END}{below}"),
                )
            });
        }
    }
}
