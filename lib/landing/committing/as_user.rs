//! Runs git as the user would: with their name, their signature and, for new work, their hooks.
//!
//! A hook or a signing program may hang or ask a question. So these commands run under a keeper,
//! away from the terminal, and with a time limit.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use tempfile::NamedTempFile;

use crate::error::problem;
use crate::exec::process::{self, Captured, Program};
use crate::exec::stop::{self, Interrupted};
use crate::landing::WorkFolder;
use crate::text;
use crate::workspace::git::{Git, RALPHS_IDENTITY, Repo, as_path, records};

/// How long git may take where it runs no hook.
const TIME_LIMIT: Duration = Duration::from_mins(2);
/// Git exits with this if a hook refuses a commit, and with 128 if it fails itself.
const REFUSED: i32 = 1;
const MAX_HOOK_BYTES: usize = 8000;
const MAX_ERROR_BYTES: usize = 600;

#[derive(Clone, Debug)]
pub struct Author {
    pub name: String,
    pub email: String,
    pub date: String,
}

/// Refuses to start work that could not be committed at its end.
pub async fn check_that_signing_works(repo: &Repo) -> Result<()> {
    if signs(repo.top()).await? {
        let tree = repo.tree_of("HEAD").await?;
        commit_tree(repo.top(), &tree, &[], "A test of the signature", None).await?;
    }
    Ok(())
}

/// Commits what is staged. Without a `message`, that joins the last commit. Returns the words of a
/// hook that refuses.
pub async fn commit(
    repo: &Repo,
    folder: &dyn WorkFolder,
    message: Option<&str>,
) -> Result<Option<String>> {
    let mut program = git(repo.top()).await?;
    if let Some(hooks) = hooks_of_the_checkout(repo).await? {
        program.args(&["-c", &format!("core.hooksPath={hooks}")]);
    }
    program.args(&["commit", "-q", "--allow-empty", "--cleanup=whitespace"]);
    match message {
        Some(_) => program.args(&["-F", "-"]),
        None => program.args(&["--amend", "--no-edit"]),
    }
    let program = folder.surround(program);
    let message = message.unwrap_or_default();
    let ran = run(program, repo.top(), message, folder.time_limit()).await?;
    match ran.code {
        Some(0) => Ok(None),
        Some(REFUSED) => {
            let said = format!("{}{}", ran.stdout, ran.stderr);
            Ok(Some(text::plain(&text::ends(said.trim(), MAX_HOOK_BYTES))))
        }
        _ => Err(failure(&ran)),
    }
}

/// A tool such as husky keeps the hooks in a folder that git ignores, which a worktree may lack.
/// Returns that folder in the main checkout, if it is needed.
async fn hooks_of_the_checkout(repo: &Repo) -> Result<Option<String>> {
    // Git's own answer would be the setting with which Ralph turns the hooks off.
    let list = repo.git(["config", "-z", "--type=path", "--get-all"]);
    let settings = list.args(["core.hooksPath"]).run().await?;
    let settings: Vec<&[u8]> = records(&settings).collect();
    let [.., hooks, _ralphs] = settings[..] else {
        return Ok(None);
    };
    let hooks = as_path(hooks);
    let in_the_checkout = repo.common_dir.with_file_name("").join(hooks);
    let is_needed = !repo.top().join(hooks).exists() && in_the_checkout.is_dir();
    Ok(is_needed.then(|| in_the_checkout.display().to_string()))
}

/// Makes a commit of a tree, with no hook. It is on no branch yet.
pub async fn commit_tree(
    folder: &Path,
    tree: &str,
    parents: &[&str],
    message: &str,
    author: Option<&Author>,
) -> Result<String> {
    let mut program = git(folder).await?.with(&["commit-tree", tree]);
    for parent in parents {
        program.args(&["-p", parent]);
    }
    if signs(folder).await? {
        program.args(&["-S"]);
    }
    if let Some(author) = author {
        program.set("GIT_AUTHOR_NAME", &author.name);
        program.set("GIT_AUTHOR_EMAIL", &author.email);
        program.set("GIT_AUTHOR_DATE", &author.date);
    }
    let ran = run(program, folder, message, TIME_LIMIT).await?;
    match ran.code {
        Some(0) => Ok(ran.stdout.trim().to_owned()),
        _ => Err(failure(&ran)),
    }
}

/// Does as [`commit_tree`] for work that must be kept. If that fails, or Ralph is being stopped,
/// the commit is Ralph's own and is not signed.
pub async fn keep(folder: &Path, tree: &str, parents: &[&str], message: &str) -> Result<String> {
    if stop::requests() == 0
        && let Ok(commit) = commit_tree(folder, tree, parents, message, None).await
    {
        return Ok(commit);
    }
    let parents = parents.iter().flat_map(|parent| ["-p", parent]);
    let commit = Git::at(folder, ["commit-tree", tree]).args(parents);
    commit.as_ralph().input(message).text().await
}

/// Runs a command that makes commits of earlier ones, with no hook. Returns git's words if it fails.
pub async fn combine(folder: &Path, args: &[&str]) -> Result<Option<String>> {
    let program = git(folder).await?.with(&["-c", "core.hooksPath=/dev/null"]);
    let ran = run(program.with(args), folder, "", TIME_LIMIT).await?;
    Ok((ran.code != Some(0)).then(|| text::line(&ran.stderr, MAX_ERROR_BYTES)))
}

async fn signs(folder: &Path) -> Result<bool> {
    let ask = Git::at(folder, ["config", "--type=bool", "commit.gpgSign"]);
    Ok(ask.answer().await?.is_some_and(|value| value == "true"))
}

/// Returns git without its chores. Where the user has no identity, commits are in Ralph's name.
async fn git(folder: &Path) -> Result<Program> {
    let no_chores = ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false"];
    let mut program = Program::default().with(&no_chores);
    let ask = Git::at(folder, ["var", "GIT_COMMITTER_IDENT"]);
    if !ask.succeeds().await? {
        for (name, value) in RALPHS_IDENTITY {
            program.set(name, value);
        }
    }
    Ok(program)
}

async fn run(
    mut program: Program,
    folder: &Path,
    input: &str,
    limit: Duration,
) -> Result<Captured> {
    let mut file = NamedTempFile::new()?;
    file.write_all(input.as_bytes())?;
    program.stdin = Some(file.path().to_owned());
    let ran = process::capture(&program, folder, limit).await?;
    if ran.code.is_none() && stop::requests() > 0 {
        return Err(Interrupted.into());
    }
    Ok(ran)
}

fn failure(ran: &Captured) -> anyhow::Error {
    let said = match ran.code {
        Some(_) => text::line(&ran.stderr, MAX_ERROR_BYTES),
        None => "a hook or the signing program did not end in time".to_owned(),
    };
    problem(
        format!("cannot commit as you: {said}"),
        "see that `git commit` works without a question, with your signing key unlocked; \
         then run the same command again",
    )
}
