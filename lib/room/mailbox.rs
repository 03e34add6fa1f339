//! An agent's four folders, and how a task moves through them.
//!
//! A task keeps one file name from its claim on, and its answer has the same name.
//!
//! Whoever works a task holds a lock on its file. So a file in `working/` that nobody has locked
//! is either a claim whose owner died, or a task that waits for approval or for other agents.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::letter::{Answer, Letter};
use crate::{files, text};

/// How much of a letter's id its answer repeats.
const MAX_ID_BYTES: usize = 200;
/// Matches a file name such as `fix-login.md`, and not a hidden one.
const LETTER_NAME: &str = r"(?i)^[^.].*\.(?:md|markdown|txt)$";

/// One of a mailbox's folders. It displays as its name on disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Folder {
    /// Letters that no server has taken.
    Inbox,
    /// Letters that were taken, and have no final answer yet.
    Working,
    /// Answers.
    Outbox,
    /// Letters that have their final answer.
    Archive,
}

/// The place where one agent gets its tasks and leaves its results.
#[derive(Clone, Debug, PartialEq)]
pub struct Mailbox {
    root: PathBuf,
}

impl Mailbox {
    /// Returns the mailbox whose four folders are in `root`. None of them need exist.
    pub fn at(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// Returns the folder that holds the four others.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Returns the path of one of the four folders.
    pub fn folder(&self, folder: Folder) -> PathBuf {
        self.root.join(folder.to_string())
    }

    /// Returns the path of the file `name` in one of the four folders.
    pub fn path(&self, folder: Folder, name: &str) -> PathBuf {
        self.folder(folder).join(name)
    }

    /// Returns the path at which an orchestrator keeps the parts that it split a task into.
    pub fn route_file(&self, name: &str) -> PathBuf {
        self.path(Folder::Working, &format!(".{name}.parts.json"))
    }

    /// Returns the sorted names of the letters or answers in a folder. Links are left out.
    pub fn list(&self, folder: Folder) -> Vec<String> {
        let Ok(entries) = fs::read_dir(self.folder(folder)) else {
            return Vec::new();
        };
        let mut names: Vec<String> = entries
            .flatten()
            .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()))
            .filter_map(|entry| entry.file_name().into_string().ok())
            .filter(|name| is_letter(name))
            .collect();
        names.sort();
        names
    }

    /// Returns whether any of the folders has a file of this name.
    pub fn has(&self, name: &str) -> bool {
        self.path(Folder::Inbox, name).exists() || self.was_claimed(name)
    }

    /// Returns whether a task has had this name beyond the inbox.
    fn was_claimed(&self, name: &str) -> bool {
        [Folder::Working, Folder::Outbox, Folder::Archive]
            .into_iter()
            .any(|folder| self.path(folder, name).exists())
    }

    /// Reads a letter. The error is a clause that says why that cannot be done.
    pub fn letter(&self, folder: Folder, name: &str) -> Result<Letter, String> {
        match files::read(&self.path(folder, name)) {
            Ok(document) => Letter::parse(&document.unwrap_or_default()),
            Err(error) => Err(format!("{error:#}")),
        }
    }

    /// Reads an answer from the outbox. One that another program wrote without front matter is
    /// taken as it is, with the status `unknown`.
    pub fn answer(&self, name: &str) -> Option<Answer> {
        let Ok(Some(document)) = files::read(&self.path(Folder::Outbox, name)) else {
            return None;
        };
        let answer = Answer::parse(&document).unwrap_or_else(|_| Answer {
            task_id: name.into(),
            status: "unknown".into(),
            body: document,
            ..Answer::default()
        });
        Some(answer)
    }

    /// Finds the answer to the letter that was sent as `ID.md`. Another program may have given
    /// it a longer name, such as `RESULT-ID.md`.
    pub fn answer_to(&self, id: &str) -> Option<Answer> {
        if let Some(answer) = self.answer(&format!("{id}.md")) {
            return Some(answer);
        }
        self.list(Folder::Outbox)
            .iter()
            .filter(|name| name.contains(id))
            .filter_map(|name| self.answer(name))
            .find(|answer| answer.task_id == id)
    }

    /// Puts a letter in the inbox as `ID.md`. Its id must be safe as a file name.
    pub fn send(&self, letter: &Letter) -> Result<()> {
        let path = self.path(Folder::Inbox, &format!("{}.md", letter.id));
        files::replace(&path, letter.render()?)
    }

    /// Moves a letter from the inbox to `working/`. Returns `None` if another server was first.
    pub fn claim(&self, name: &str) -> Result<Option<Claim>> {
        let in_inbox = self.path(Folder::Inbox, name);
        let Some(lock) = try_lock(&in_inbox) else {
            return Ok(None);
        };
        let name = self.unclaimed_name(name);
        files::rename(&in_inbox, &self.path(Folder::Working, &name))?;
        Ok(Some(Claim {
            mailbox: self.clone(),
            name,
            _lock: lock,
        }))
    }

    /// Takes over a letter that is in `working/` already. Returns `None` if its owner lives.
    pub fn reclaim(&self, name: &str) -> Option<Claim> {
        let lock = try_lock(&self.path(Folder::Working, name))?;
        Some(Claim {
            mailbox: self.clone(),
            name: name.into(),
            _lock: lock,
        })
    }

    /// Returns `name`, or `STEM-2.md` and so on if an earlier task had it. This keeps a new
    /// answer from overwriting an old one.
    fn unclaimed_name(&self, name: &str) -> String {
        let (stem, extension) = name.rsplit_once('.').unwrap_or((name, "md"));
        let mut candidate = name.to_owned();
        let mut number = 1;
        while self.was_claimed(&candidate) {
            number += 1;
            candidate = format!("{stem}-{number}.{extension}");
        }
        candidate
    }
}

/// The sole right to a letter in `working/`. It ends when it is dropped, or its process dies.
pub struct Claim {
    pub mailbox: Mailbox,
    /// The file name of the letter, and of its answer.
    pub name: String,
    _lock: File,
}

impl Claim {
    /// Returns the path of the letter.
    pub fn path(&self) -> PathBuf {
        self.mailbox.path(Folder::Working, &self.name)
    }

    /// Returns whether `answer` belongs to this letter, and not to an earlier one of its name.
    pub fn is_answered_by(&self, answer: &Answer) -> bool {
        if self.mailbox.path(Folder::Archive, &self.name).exists() {
            return false;
        }
        let letter = self.mailbox.letter(Folder::Working, &self.name);
        let id = letter.unwrap_or_default().id;
        id.is_empty() || text::line(&id, MAX_ID_BYTES) == answer.task_id
    }

    /// Puts the answer in the outbox, and archives the letter unless it waits for approval.
    pub fn answer(self, answer: &Answer) -> Result<()> {
        let path = self.mailbox.path(Folder::Outbox, &self.name);
        files::replace(&path, answer.render()?)?;
        if answer.is_waiting() {
            return Ok(());
        }
        self.archive()
    }

    /// Moves the letter to the archive.
    pub fn archive(self) -> Result<()> {
        // Only an orchestrator's task has this file.
        let _ = fs::remove_file(self.mailbox.route_file(&self.name));
        let archived = files::unused(self.mailbox.path(Folder::Archive, &self.name));
        files::rename(&self.path(), &archived)
    }

    /// Puts the letter back in the inbox, for the next server. If a new letter has its name
    /// there, it stays in `working/`, from where a server takes it up too.
    pub fn give_back(self) -> Result<()> {
        let in_inbox = self.mailbox.path(Folder::Inbox, &self.name);
        if in_inbox.exists() {
            return Ok(());
        }
        files::rename(&self.path(), &in_inbox)
    }
}

/// Returns whether a file name is that of a letter or an answer. Hidden and temporary files still
/// belong to their writer.
pub(super) fn is_letter(name: &str) -> bool {
    text::re!(LETTER_NAME).is_match(name)
}

/// Locks the file at `path`, unless it is locked or gone.
fn try_lock(path: &Path) -> Option<File> {
    let file = File::open(path).ok()?;
    file.try_lock().ok()?;
    // Its last owner may have moved it on between the opening and the locking.
    let locked = file.metadata().ok()?;
    let at_path = path.symlink_metadata().ok()?;
    if locked.ino() != at_path.ino() {
        return None;
    }
    Some(file)
}
