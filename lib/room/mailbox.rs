//! An agent's four folders. A task keeps one file name from its claim on, and its result has the same name.
//!
//! Whoever works a task holds a lock on its file. So a file in `working/` that nobody has locked is a claim whose
//! owner died, or one that waits for approval or for other agents.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::letter::{Answer, Task};
use crate::files;

pub const INBOX: &str = "inbox";
pub const WORKING: &str = "working";
pub const OUTBOX: &str = "outbox";
pub const ARCHIVE: &str = "archive";
/// In the order in which a task passes through them.
pub const FOLDERS: [&str; 4] = [INBOX, WORKING, OUTBOX, ARCHIVE];

#[derive(Clone, Debug, PartialEq)]
pub struct Mailbox(pub PathBuf);

/// The sole right to a task in `working/`.
pub struct Claim {
    pub mailbox: Mailbox,
    pub name: String,
    _lock: File,
}

/// Hidden and temporary files are their writer's.
pub fn is_letter(name: &str) -> bool {
    crate::text::re!(r"(?i)^[^.].*\.(?:md|markdown|txt)$").is_match(name)
}

fn lock(path: &Path) -> Option<File> {
    let file = File::open(path)
        .ok()
        .filter(|file| file.try_lock().is_ok())?;
    // Its last owner may have moved it on between the opening and the locking.
    (file.metadata().ok()?.ino() == path.symlink_metadata().ok()?.ino()).then_some(file)
}

impl Mailbox {
    pub fn path(&self, folder: &str, name: &str) -> PathBuf {
        self.0.join(folder).join(name)
    }

    pub fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.0.join(folder))
            .into_iter()
            .flatten()
            .flatten();
        let plain = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        let mut names: Vec<String> = plain
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| is_letter(name))
            .collect();
        names.sort();
        names
    }

    pub fn has(&self, name: &str) -> bool {
        FOLDERS
            .iter()
            .any(|folder| self.path(folder, name).exists())
    }

    pub fn task(&self, folder: &str, name: &str) -> Result<Task, String> {
        Task::parse(
            &files::read(&self.path(folder, name))
                .map_err(|error| format!("{error:#}"))?
                .unwrap_or_default(),
        )
    }

    /// A result that another program wrote without front matter is taken as it is.
    pub fn answer(&self, name: &str) -> Option<Answer> {
        let document = files::read(&self.path(OUTBOX, name)).ok()??;
        Some(Answer::parse(&document).unwrap_or_else(|_| Answer {
            task_id: name.into(),
            status: "unknown".into(),
            body: document,
            ..Answer::default()
        }))
    }

    /// The result of the task that was sent as `ID.md`. Another program may have given it a name of its own.
    pub fn answer_to(&self, id: &str) -> Option<Answer> {
        self.answer(&format!("{id}.md")).or_else(|| {
            self.list(OUTBOX)
                .iter()
                .filter(|name| name.contains(id))
                .filter_map(|name| self.answer(name))
                .find(|answer| answer.task_id == id)
        })
    }

    /// `task.id` must be safe as a file name.
    pub fn send(&self, task: &Task) -> Result<()> {
        files::replace(
            &self.path(INBOX, &format!("{}.md", task.id)),
            task.render()?,
        )
    }

    /// Where an orchestrator keeps the parts that it split a task into.
    pub fn route_file(&self, name: &str) -> PathBuf {
        self.path(WORKING, &format!(".{name}.parts.json"))
    }

    /// `None` if another server was first.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>> {
        let Some(lock) = lock(&self.path(INBOX, name)) else {
            return Ok(None);
        };
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "md"));
        let names = [name.to_owned()]
            .into_iter()
            .chain((2_u32..).map(|n| format!("{stem}-{n}.{extension}")));
        let free = names
            .into_iter()
            .find(|name| {
                FOLDERS[1..]
                    .iter()
                    .all(|folder| !self.path(folder, name).exists())
            })
            .unwrap_or_default();
        files::rename(&self.path(INBOX, name), &self.path(WORKING, &free))?;
        Ok(Some(Claim {
            mailbox: self.clone(),
            name: free,
            _lock: lock,
        }))
    }

    /// `None` if its owner lives.
    pub fn reclaim(&self, name: &str) -> Option<Claim> {
        lock(&self.path(WORKING, name)).map(|lock| Claim {
            mailbox: self.clone(),
            name: name.into(),
            _lock: lock,
        })
    }
}

impl Claim {
    pub fn path(&self) -> PathBuf {
        self.mailbox.path(WORKING, &self.name)
    }

    pub fn is_answered_by(&self, answer: &Answer) -> bool {
        let id = self
            .mailbox
            .task(WORKING, &self.name)
            .map(|task| task.id)
            .unwrap_or_default();
        !self.mailbox.path(ARCHIVE, &self.name).exists()
            && (id.is_empty() || crate::text::line(&id, 200) == answer.task_id)
    }

    /// Gives the result. Unless that waits for approval, the task is then archived.
    pub fn answer(self, answer: &Answer) -> Result<()> {
        files::replace(&self.mailbox.path(OUTBOX, &self.name), answer.render()?)?;
        if answer.is_waiting() {
            Ok(())
        } else {
            self.archive()
        }
    }

    pub fn archive(self) -> Result<()> {
        let _ = fs::remove_file(self.mailbox.route_file(&self.name));
        files::rename(
            &self.path(),
            &files::unused(self.mailbox.path(ARCHIVE, &self.name)),
        )
    }

    /// Puts the task back for the next server.
    pub fn give_back(self) -> Result<()> {
        let to = self.mailbox.path(INBOX, &self.name);
        if to.exists() {
            Ok(())
        } else {
            files::rename(&self.path(), &to)
        }
    }
}
