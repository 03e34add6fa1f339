//! Numbered commits under `refs/ralph/` that hold the project's files as they were after each loop.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::Result;

use super::git::Repo;
use crate::error::problem;
use crate::policy::Time;
use crate::text;

#[derive(Clone, Debug)]
pub struct Checkpoint {
    pub number: u64,
    pub name: String,
    pub at: Time,
    pub label: String,
}

pub struct Checkpoints {
    repo: Repo,
    numbers: RefCell<BTreeSet<u64>>,
    keep: usize,
}

/// Worktrees and projects in subfolders share their refs, so each has a folder of its own there.
fn namespace(repo: &Repo) -> String {
    match repo
        .store
        .strip_prefix(&repo.common_dir)
        .map(|place| place.to_string_lossy())
    {
        Ok(place) if place.trim_end_matches('/') != "ralph" => {
            format!("refs/ralph/{}/", text::slug(&place))
        }
        _ => "refs/ralph/checkpoints/".into(),
    }
}

/// Newest first.
pub async fn list(repo: &Repo) -> Result<Vec<Checkpoint>> {
    if !repo.git_dir.exists() {
        return Ok(Vec::new());
    }
    let format = "--format=%(refname) %(creatordate:unix) %(subject)";
    let listing = repo
        .git([
            "for-each-ref",
            "--sort=-v:refname",
            format,
            &namespace(repo),
        ])
        .text()
        .await?;
    let checkpoints = listing.lines().filter_map(|line| {
        let [name, at, label] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else {
            return None;
        };
        let (number, at) = (
            name.rsplit('/').next()?.parse().ok()?,
            Time::from_timestamp(at.parse().ok()?, 0)?,
        );
        Some(Checkpoint {
            number,
            name: name.into(),
            at,
            label: label.into(),
        })
    });
    Ok(checkpoints.collect())
}

/// The commit that a user means by a number, a ref, a commit id or a backup branch of the bash tool.
pub async fn resolve(repo: &Repo, name: &str) -> Result<String> {
    for candidate in [
        format!("{}{name}", namespace(repo)),
        format!("refs/ralph/{name}"),
        name.into(),
    ] {
        if let Some(commit) = repo.commit_of(&candidate).await? {
            return Ok(commit);
        }
    }
    Err(problem(
        format!("there is no checkpoint `{name}`"),
        "`ralph --rollback` lists them",
    ))
}

impl Checkpoints {
    pub async fn open(repo: &Repo, keep: u32) -> Result<Self> {
        let numbers = list(repo)
            .await?
            .iter()
            .map(|checkpoint| checkpoint.number)
            .collect();
        Ok(Self {
            repo: repo.clone(),
            numbers: RefCell::new(numbers),
            keep: keep as usize,
        })
    }

    /// Saves `tree` as the next checkpoint, and drops the oldest beyond the number to keep.
    pub async fn save(&self, tree: &str, label: &str) -> Result<u64> {
        let (number, dropped) = {
            let mut numbers = self.numbers.borrow_mut();
            let number = numbers.last().map_or(1, |last| last + 1);
            numbers.insert(number);
            let extra = numbers.len().saturating_sub(self.keep);
            (
                number,
                (0..extra)
                    .filter_map(|_| numbers.pop_first())
                    .collect::<Vec<_>>(),
            )
        };
        let commit = self
            .repo
            .git(["commit-tree", tree, "-m", &text::line(label, 200)])
            .as_ralph()
            .text()
            .await?;
        let namespace = namespace(&self.repo);
        let mut orders = format!("update {namespace}{number} {commit}\n");
        orders.extend(
            dropped
                .iter()
                .map(|old| format!("delete {namespace}{old}\n")),
        );
        self.repo
            .git(["update-ref", "--stdin"])
            .input(orders)
            .run()
            .await?;
        Ok(number)
    }
}
