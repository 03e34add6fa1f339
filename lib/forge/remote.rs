//! Fetches from `origin`, and pushes to it. No push is forced, so none can drop a person's commit.

use std::time::Duration;

use anyhow::Result;
use tokio::sync::Mutex;

use super::ForgeError;
use crate::error::{of_one_task, problem};
use crate::exec::stop::Interrupted;
use crate::text::re;
use crate::workspace::git::Repo;

/// A connection may hang, or ssh may wait for a passphrase that nobody types.
const TIME_LIMIT: Duration = Duration::from_mins(10);

/// How git says that the remote has commits which a push would drop.
const IS_BEHIND: &str = r"\[rejected\]|cannot lock ref .* but expected|incorrect old value";
/// How git says that the remote will not have it, however often it is asked.
const IS_REFUSED: &str = concat!(
    r"(?i)\[remote rejected\]|error: 40[134]\b|authentication failed|could not read (?:username|password)",
    r"|permission (?:to .* )?denied|not found|does not appear to be|couldn't find remote ref",
    r"|host key verification",
);

pub(crate) struct Remote {
    repo: Repo,
    /// The variables with which git signs in.
    credentials: Vec<(String, String)>,
    /// Two fetches would race for the same refs.
    turn: Mutex<()>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Pushed {
    Yes,
    /// Someone else has pushed first.
    TooLate,
}

impl Remote {
    pub fn new(repo: &Repo, credentials: Vec<(String, String)>) -> Self {
        Self {
            repo: repo.clone(),
            credentials,
            turn: Mutex::default(),
        }
    }

    /// Brings up to date what git knows of the branches whose names start with one of these.
    pub async fn fetch(&self, names: &[&str]) -> Result<()> {
        let mut words = vec!["fetch".to_owned(), "--prune".to_owned()];
        // Merging needs the history, which a workflow's checkout may lack.
        if self.repo.common_dir.join("shallow").exists() {
            words.push("--unshallow".to_owned());
        }
        words.extend(["--no-tags", "--no-write-fetch-head", "origin"].map(String::from));
        // With a pattern, a branch that is missing is no error.
        let refspec = |name: &&str| format!("+refs/heads/{name}*:refs/remotes/origin/{name}*");
        words.extend(names.iter().map(refspec));
        self.run(&words).await.map(drop)
    }

    /// Fetches a ref that is no branch, under its own name. Returns its commit, if it has one.
    pub async fn fetch_ref(&self, name: &str) -> Result<Option<String>> {
        let refspec = format!("+{name}*:{name}*");
        let fetch = ["fetch", "--prune", "--no-tags", "origin", &refspec];
        self.run(&fetch.map(String::from)).await?;
        self.repo.commit_of(name).await
    }

    /// Returns the commit that a branch was at when it was last fetched or pushed.
    pub async fn tip_of(&self, branch: &str) -> Result<Option<String>> {
        self.repo.commit_of(&tracking_ref(branch)).await
    }

    pub async fn push(&self, commit: &str, branch: &str) -> Result<Pushed> {
        let name = format!("refs/heads/{branch}");
        let pushed = self.push_ref(commit, &name).await?;
        if pushed == Pushed::Yes {
            // Git does this itself, unless the clone follows only one branch.
            let note = ["update-ref", &tracking_ref(branch), commit];
            self.repo.git(note).run().await?;
        }
        Ok(pushed)
    }

    /// Moves a ref on the forge to a commit. With an empty `commit`, it is deleted.
    pub async fn push_ref(&self, commit: &str, name: &str) -> Result<Pushed> {
        let refspec = format!("{commit}:{name}");
        let push = [
            "push",
            "--no-verify",
            "--no-follow-tags",
            "origin",
            &refspec,
        ];
        self.run(&push.map(String::from)).await
    }

    /// Returns whether two commits cannot be merged. A git before 2.38 cannot tell.
    pub async fn conflict(&self, one: &str, other: &str) -> Result<Option<bool>> {
        let merges = |other| self.repo.git(["merge-tree", "--write-tree", one, other]);
        if merges(other).succeeds().await? {
            return Ok(Some(false));
        }
        let can_tell = self.repo.has(other).await? && merges(one).succeeds().await?;
        Ok(can_tell.then_some(true))
    }

    async fn run(&self, words: &[String]) -> Result<Pushed> {
        let _turn = self.turn.lock().await;
        let (verb, rest) = (&words[0], &words[1..]);
        let mut git = self
            .repo
            .git(["-c", "advice.pushUpdateRejected=false", verb]);
        git = git.args(["-q", "--no-recurse-submodules"]).args(rest);
        for (name, value) in &self.credentials {
            git = git.env(name, value);
        }
        let said = match tokio::time::timeout(TIME_LIMIT, git.run()).await {
            Ok(Ok(_)) => return Ok(Pushed::Yes),
            Ok(Err(error)) if error.is::<Interrupted>() => return Err(error),
            Ok(Err(error)) => error.to_string(),
            Err(_) => format!("`git {verb}` did not end"),
        };
        if verb == "push" && re!(IS_BEHIND).is_match(&said) {
            return Ok(Pushed::TooLate);
        }
        if !re!(IS_REFUSED).is_match(&said) {
            return Err(ForgeError::passing(said).into());
        }
        Err(of_one_task(problem(
            format!("`origin` refuses the {verb}: {said}"),
            "let the token push, and let no rule protect Ralph's branches; the work is kept here",
        )))
    }
}

fn tracking_ref(branch: &str) -> String {
    format!("refs/remotes/origin/{branch}")
}
