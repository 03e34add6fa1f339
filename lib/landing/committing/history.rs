//! Reads the commits of a branch, and makes them anew.

use anyhow::{Context, Result};

use super::as_user::{self, Author};
use crate::text;
use crate::workspace::git::Repo;

/// Makes `git log` print what [`Commit::parse`] reads: a field a line, and then the message.
const FORMAT: &str = "--format=%H%n%T%n%P%n%an%n%ae%n%aI%n%B";

#[derive(Clone, Debug)]
pub struct Commit {
    pub id: String,
    pub tree: String,
    pub parents: Vec<String>,
    pub author: Author,
    pub message: String,
}

impl Commit {
    fn parse(record: &str) -> Option<Self> {
        let mut fields = record.splitn(7, '\n').map(str::to_owned);
        Some(Self {
            id: fields.next()?,
            tree: fields.next()?,
            parents: fields
                .next()?
                .split_whitespace()
                .map(String::from)
                .collect(),
            author: Author {
                name: fields.next()?,
                email: fields.next()?,
                date: fields.next()?,
            },
            message: fields.next()?,
        })
    }

    pub fn is_a_merge(&self) -> bool {
        self.parents.len() > 1
    }

    pub fn subject(&self) -> String {
        self.message.lines().next().unwrap_or_default().to_owned()
    }

    /// Makes a commit with these fields, signed anew, and returns its id.
    pub async fn make(&self, repo: &Repo) -> Result<String> {
        let parents: Vec<&str> = self.parents.iter().map(String::as_str).collect();
        let author = Some(&self.author);
        as_user::commit_tree(repo.top(), &self.tree, &parents, &self.message, author).await
    }
}

/// Returns the commits that `git log` lists with these arguments.
pub async fn log(repo: &Repo, args: &[&str]) -> Result<Vec<Commit>> {
    let log = repo.git(["log", "-z", "--no-show-signature", "--no-notes", FORMAT]);
    let listing = log.args(args).args(["--"]).text().await?;
    Ok(listing.split('\0').filter_map(Commit::parse).collect())
}

pub async fn read(repo: &Repo, commit: &str) -> Result<Commit> {
    let found = log(repo, &["-1", commit]).await?.pop();
    found.with_context(|| format!("cannot read the commit {commit}"))
}

/// Returns the commits of a branch after `from` and up to `to`, the oldest first.
pub async fn between(repo: &Repo, from: &str, to: &str) -> Result<Vec<Commit>> {
    log(repo, &["--reverse", "--first-parent", to, "--not", from]).await
}

/// Does as [`between`], without the commits that the branch which is checked out has. A person may
/// have rebased the other onto it, or merged the two.
pub async fn not_in_head(repo: &Repo, from: &str, to: &str) -> Result<Vec<Commit>> {
    let range = ["--reverse", "--first-parent", to, "--not", from, "HEAD"];
    log(repo, &range).await
}

/// Returns whether the branch that is checked out has all the work after `from` and up to `to`. It
/// may have been merged, rebased, or squashed into one commit.
pub async fn is_in_head(repo: &Repo, from: &str, to: &str) -> Result<bool> {
    // `git cherry` starts a line with `+` for each commit whose change HEAD lacks.
    let lacks_none_up_to = async |tip: &str| -> Result<bool> {
        let listing = repo.git(["cherry", "HEAD", tip, from]).text().await?;
        Ok(!listing.lines().any(|line| line.starts_with('+')))
    };
    let commits = not_in_head(repo, from, to).await?;
    let Some((first, last)) = commits.first().zip(commits.last()) else {
        return Ok(true);
    };
    // It passes over merges, though they may hold changes of their own.
    let has_merges = commits.iter().any(Commit::is_a_merge);
    if !has_merges && lacks_none_up_to(to).await? {
        return Ok(true);
    }
    let Some(parent) = first.parents.first() else {
        return Ok(false);
    };
    let squash = ["commit-tree", &last.tree, "-p", parent, "-m", "All in one"];
    lacks_none_up_to(&repo.git(squash).as_ralph().text().await?).await
}

/// Returns whether a commit is part of any branch but `other_than`, of the user's or of a remote's.
pub async fn is_on_a_branch(repo: &Repo, commit: &str, other_than: &str) -> Result<bool> {
    let list = repo.git(["for-each-ref", "--format=%(refname)", "--contains", commit]);
    // Git fails if it has collected the commit.
    let names = list.args(["refs/heads/", "refs/remotes/"]).answer().await?;
    let own = format!("refs/heads/{other_than}");
    Ok(names.is_some_and(|names| names.lines().any(|name| name != own)))
}

/// Returns the last of the commits after `from` and up to `to` that a remote is known to have.
pub async fn last_pushed(repo: &Repo, from: &str, to: &str) -> Result<Option<String>> {
    let list = async |more: &[&str]| {
        let list = repo.git(["rev-list", "--first-parent", to, "--not", from]);
        list.args(more).args(["--"]).text().await
    };
    let (all, unpushed) = (list(&[]).await?, list(&["--remotes"]).await?);
    let pushed = all.lines().find(|commit| !unpushed.contains(commit));
    Ok(pushed.map(str::to_owned))
}

/// A commit that is to be made anew on another parent.
pub struct Restacked {
    pub commit: Commit,
    /// Whether its tree or its message has been changed.
    pub is_changed: bool,
}

/// Makes `commits` anew, each on the one before and the first on `onto`. One that would come out the
/// same is kept. Returns the id that each has now.
pub async fn restack(repo: &Repo, onto: &str, commits: &[Restacked]) -> Result<Vec<String>> {
    let mut ids: Vec<String> = Vec::new();
    for Restacked { commit, is_changed } in commits {
        let parent = ids.last().map_or(onto, String::as_str);
        if !is_changed && commit.parents[0] == parent {
            ids.push(commit.id.clone());
            continue;
        }
        let mut moved = commit.clone();
        moved.parents[0] = parent.to_owned();
        ids.push(moved.make(repo).await?);
    }
    Ok(ids)
}

/// Keeps a commit that leaves its branch within reach, as `refs/ralph/KIND/BRANCH/COMMIT`.
pub async fn keep(repo: &Repo, kind: &str, branch: &str, commit: &str) -> Result<String> {
    let branch = text::slug(branch.strip_prefix("ralph/").unwrap_or(branch));
    let name = format!("refs/ralph/{kind}/{branch}/{}", text::short_id(commit));
    repo.git(["update-ref", &name, commit]).run().await?;
    Ok(name)
}

/// Returns the project's folder in its repository, as a commit's message names it.
pub fn name_of_the_project(repo: &Repo) -> String {
    let folder = repo.prefix.to_string_lossy();
    text::excerpt(folder.trim_end_matches('/'))
}
