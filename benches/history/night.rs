//! Cutting a repository's history into nights.

use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::options::Options;

#[derive(Clone)]
pub struct Commit {
    /// The short form of its hash.
    pub id: String,
    pub subject: String,
}

pub struct Night {
    /// The commit that the night starts from.
    pub base: Commit,
    /// The work, oldest first. It is never empty.
    pub commits: Vec<Commit>,
}

impl Night {
    pub fn last(&self) -> &Commit {
        &self.commits[self.commits.len() - 1]
    }

    /// Returns the night's range, as git writes one.
    pub fn name(&self) -> String {
        format!("{}..{}", self.base.id, self.last().id)
    }

    /// Returns a plan with an item for each commit. The ids keep equal subjects apart.
    pub fn plan(&self) -> String {
        let commits = self.commits.iter();
        commits
            .map(|commit| format!("- [ ] {} ({})\n", commit.subject, commit.id))
            .collect()
    }
}

/// Returns the nights to replay, newest first. Old commits that fill no night are left out.
pub fn read_nights(options: &Options) -> Result<Vec<Night>> {
    let log = read_log(options)?;
    let length = options.commits.get();

    // The base of one night is the last commit of the night before it.
    let stretches = log.windows(length + 1).step_by(length);
    let mut nights = Vec::new();
    for stretch in stretches.take(options.nights) {
        nights.push(Night {
            base: stretch[length].clone(),
            commits: stretch[..length].iter().rev().cloned().collect(),
        });
    }
    ensure!(
        !nights.is_empty(),
        "there is no night of {length} commits to replay; the history has {}",
        log.len()
    );
    Ok(nights)
}

/// Returns the first-parent commits, newest first.
fn read_log(options: &Options) -> Result<Vec<Commit>> {
    let output = Command::new("git")
        .current_dir(&options.repository)
        .args(["log", "--first-parent", "--no-show-signature"])
        .args(["--abbrev=10", "--format=%h %s", &options.until, "--"])
        .output()
        .context("cannot start git")?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "git log: {}", stderr.trim_end());

    let log = String::from_utf8_lossy(&output.stdout);
    let lines = log.lines().filter_map(|line| line.split_once(' '));
    let commits = lines.map(|(id, subject)| Commit {
        id: id.into(),
        subject: subject.into(),
    });
    Ok(commits.collect())
}
