//! Numbered commits under `refs/ralph/`, which hold the project's files as they were at the start
//! of a run and after each loop.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use anyhow::Result;

use super::git::{Repo, locks};
use super::snapshot::Exact;
use crate::error::problem;
use crate::policy::Time;
use crate::{folders, text};

/// Makes `git for-each-ref` print what [`Checkpoint::parse`] reads.
const LISTING_FORMAT: &str = "--format=%(refname) %(creatordate:unix) %(subject)";
const MAX_LABEL_BYTES: usize = 200;
/// In a checkpoint's message, this line says that its files are exact. Each line after it has the
/// mode and the path of a file whose mode is unusual, such as `600 keys/deploy`.
const MODES_FOLLOW: &str = "\n\nThe files are as they were on disk. Unusual modes:";

#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub number: u64,
    /// The name of its ref.
    pub name: String,
    pub at: Time,
    pub label: String,
}

impl Checkpoint {
    fn parse(line: &str) -> Option<Self> {
        let (name, rest) = line.split_once(' ')?;
        let (seconds, label) = rest.split_once(' ')?;
        let (_, number) = name.rsplit_once('/')?;
        Some(Self {
            number: number.parse().ok()?,
            name: name.to_owned(),
            at: Time::from_timestamp(seconds.parse().ok()?, 0)?,
            label: label.to_owned(),
        })
    }
}

/// Returns the folder of a project's refs. Worktrees and projects in subfolders share their refs,
/// so each has a folder of its own.
fn namespace(repo: &Repo) -> String {
    if let Ok(place) = repo.store.strip_prefix(&repo.common_dir)
        && place != "ralph"
    {
        return format!("refs/ralph/{}/", text::slug(&place.to_string_lossy()));
    }
    "refs/ralph/checkpoints/".to_owned()
}

/// Returns a project's checkpoints, the newest first.
pub async fn list(repo: &Repo) -> Result<Vec<Checkpoint>> {
    if !repo.git_dir.exists() {
        return Ok(Vec::new());
    }
    let list = repo.git(["for-each-ref", "--sort=-v:refname", LISTING_FORMAT]);
    let listing = list.args([namespace(repo)]).text().await?;
    Ok(listing.lines().filter_map(Checkpoint::parse).collect())
}

/// Returns the commit that a user means by a number, a ref, a commit id or a backup branch of the
/// bash tool.
pub(crate) async fn resolve(repo: &Repo, name: &str) -> Result<String> {
    for folder in [namespace(repo).as_str(), "refs/ralph/", ""] {
        if let Some(commit) = repo.commit_of(&format!("{folder}{name}")).await? {
            return Ok(commit);
        }
    }
    let cause = format!("there is no checkpoint `{name}`");
    Err(problem(cause, "`ralph --rollback` lists them"))
}

/// Returns the files that a checkpoint's commit holds.
pub(crate) async fn read(repo: &Repo, commit: &str) -> Result<Exact> {
    let object = repo.git(["cat-file", "commit", commit]).text().await?;
    let modes = object.split_once(MODES_FOLLOW).map(|(_, lines)| {
        let entry = |line: &str| {
            let (mode, path) = line.split_once(' ')?;
            Some((PathBuf::from(path), u32::from_str_radix(mode, 8).ok()?))
        };
        BTreeMap::from_iter(lines.lines().filter_map(entry))
    });
    let tree = repo.tree_of(commit).await?;
    Ok(Exact { tree, modes })
}

fn message(label: &str, files: &Exact) -> String {
    let mut message = text::line(label, MAX_LABEL_BYTES);
    if let Some(modes) = &files.modes {
        message += MODES_FOLLOW;
        for (path, mode) in modes {
            message += &format!("\n{mode:o} {}", path.display());
        }
    }
    message + "\n"
}

/// Saves a project's checkpoints. Jobs that work on the same project share one of these.
pub(crate) struct Checkpoints {
    repo: Repo,
    numbers: RefCell<BTreeSet<u64>>,
    keep: usize,
}

impl Checkpoints {
    /// Prepares to save checkpoints, of which the last `keep` are kept.
    pub async fn open(repo: &Repo, keep: u32) -> Result<Self> {
        for path in folders::children(&repo.common_dir.join(namespace(repo))) {
            if path.extension().is_some_and(|ending| ending == "lock") {
                locks::clear_if_stale(&path).await;
            }
        }
        let existing = list(repo).await?;
        let numbers = existing.iter().map(|checkpoint| checkpoint.number);
        Ok(Self {
            repo: repo.clone(),
            numbers: RefCell::new(numbers.collect()),
            keep: keep as usize,
        })
    }

    /// Saves these files as the next checkpoint, and returns its number.
    pub async fn save(&self, files: &Exact, label: &str) -> Result<u64> {
        // The number is taken before anything is awaited, so no other job gets the same.
        let (number, dropped) = self.take_number();
        let commit = self.repo.git(["commit-tree", &files.tree]).as_ralph();
        let commit = commit.input(message(label, files)).text().await?;

        let namespace = namespace(&self.repo);
        let mut orders = format!("update {namespace}{number} {commit}\n");
        for old in dropped {
            orders += &format!("delete {namespace}{old}\n");
        }
        let update = self.repo.git(["update-ref", "--stdin"]);
        update.input(orders).run().await?;
        Ok(number)
    }

    /// Returns the next number, and those of the oldest checkpoints, which must make room.
    fn take_number(&self) -> (u64, Vec<u64>) {
        let mut numbers = self.numbers.borrow_mut();
        let next = numbers.last().map_or(1, |last| last + 1);
        numbers.insert(next);
        let mut dropped = Vec::new();
        while numbers.len() > self.keep {
            dropped.extend(numbers.pop_first());
        }
        (next, dropped)
    }
}
