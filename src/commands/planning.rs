//! `ralph plan REQUEST`: the conversation between the planner and the project's owner.

use std::io::{IsTerminal, stderr, stdin, stdout};
use std::path::Path;
use std::process::Command;
use std::{env, thread};

use anyhow::{Context, Result};
use ralph::authoring::plan::{Draft, Opening, Planning};
use ralph::error::problem;
use ralph::exec::stop::{self, Interrupted};
use ralph::files;
use tokio::sync::oneshot;

use super::project_and_settings;
use crate::args::Flags;
use crate::view::console::Console;
use crate::view::planning::Unwritten;
use crate::{exit, view};

/// The variables that may name the user's editor, the stronger first.
const EDITOR_VARIABLES: [&str; 2] = ["VISUAL", "EDITOR"];
const USUAL_EDITOR: &str = "vi";
/// Words that are guesses at a subcommand. Planning one would only cost a call.
const NO_REQUESTS: [&str; 5] = ["show", "list", "ls", "status", "help"];

/// Whether the proposal is accepted before it is seen.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consent {
    Given,
    ToBeAsked,
}

/// What the owner says to a proposal.
#[derive(Debug, PartialEq)]
enum Verdict {
    Accept,
    Edit,
    Decline,
    Change(String),
}

/// Plans a request, and adds it to the project if the proposal is accepted.
pub async fn run(request: &str, consent: Consent, flags: &Flags) -> Result<u8> {
    if NO_REQUESTS.contains(&request) {
        let cause = format!("`{request}` does not say what to build");
        return Err(problem(cause, "`ralph plan` alone shows the plan"));
    }
    let (project, settings) = project_and_settings(flags).await?;
    let is_dry_run = settings.dry_run;
    let console = Console::new(&settings, false);
    let mut planning = Planning::new(project, settings, console, request)?;

    let decision = decide(&mut planning, consent, is_dry_run).await;
    view::planning::cost(planning.spent());
    match decision {
        Ok(Ok(draft)) => view::planning::accepted(&planning.accept(&draft).await?),
        Ok(Err(why)) => view::planning::unwritten(why),
        Err(_) if stop::requests() > 0 => {
            view::planning::unwritten(Unwritten::Declined);
            return Ok(exit::STOPPED);
        }
        Err(error) => return Err(error),
    }
    Ok(exit::SUCCESS)
}

/// Gets a proposal, and shows it. Returns it if it is to be written, and else why it is not.
async fn decide(
    planning: &mut Planning,
    consent: Consent,
    is_dry_run: bool,
) -> Result<Result<Draft, Unwritten>> {
    // A proposal that goes into a pipe is not seen, and so cannot be accepted.
    let is_on_a_terminal =
        stdin().is_terminal() && stdout().is_terminal() && stderr().is_terminal();
    if consent == Consent::ToBeAsked && is_on_a_terminal && !is_dry_run {
        let draft = interview(planning).await?;
        let accepted = negotiate(planning, draft).await?;
        return Ok(accepted.ok_or(Unwritten::Declined));
    }
    let draft = planning.propose().await?;
    view::planning::draft(&draft, planning.kept_checks());
    Ok(match consent {
        _ if is_dry_run => Err(Unwritten::DryRun),
        Consent::ToBeAsked => Err(Unwritten::NobodyToAsk),
        Consent::Given => Ok(draft),
    })
}

/// Puts the planner's questions to the owner, if it has any, and returns its first draft.
async fn interview(planning: &mut Planning) -> Result<Draft> {
    let questions = match planning.open_with_questions().await? {
        Opening::Draft(draft) => return Ok(draft),
        Opening::Questions(questions) => questions,
    };
    for (question, number) in questions.iter().zip(1..) {
        view::planning::question(question, number, questions.len());
        let answer = read_line().await?.unwrap_or_default();
        planning.answer(question, &answer);
    }
    planning.propose().await
}

/// Shows each version of the draft, until the owner accepts one or declines.
async fn negotiate(planning: &mut Planning, mut draft: Draft) -> Result<Option<Draft>> {
    // An edit that cannot be used is kept, so that the owner can mend it.
    let mut for_the_editor = draft.to_text();
    view::planning::draft(&draft, planning.kept_checks());
    loop {
        let next = match verdict(planning).await? {
            Verdict::Accept => return Ok(Some(draft)),
            Verdict::Decline => return Ok(None),
            Verdict::Change(wish) => planning.revise(&draft, &wish).await,
            Verdict::Edit => edit(&for_the_editor).and_then(|edited| {
                for_the_editor = edited;
                planning.read_edited(&for_the_editor)
            }),
        };
        match next {
            Ok(next) => {
                draft = next;
                for_the_editor = draft.to_text();
                view::planning::draft(&draft, planning.kept_checks());
            }
            Err(error) if stop::requests() > 0 => return Err(error),
            Err(error) => {
                exit::report(&error);
                view::planning::draft_stands();
            }
        }
    }
}

/// Asks until the owner says something. A stray Enter accepts nothing.
async fn verdict(planning: &Planning) -> Result<Verdict> {
    loop {
        view::planning::ask_for_verdict(planning.spent());
        let Some(line) = read_line().await? else {
            return Ok(Verdict::Decline);
        };
        return Ok(match line.to_lowercase().trim_end_matches(['.', '!']) {
            "" => continue,
            "y" | "yes" | "yes please" | "okay" | "a" | "accept" | "ok" => Verdict::Accept,
            "e" | "edit" => Verdict::Edit,
            "n" | "no" | "q" | "quit" => Verdict::Decline,
            _ => Verdict::Change(line),
        });
    }
}

/// Reads a line from the terminal, or `None` at the end of its input.
///
/// Since the first call, Ctrl-C is a request to stop and no longer ends the process. So another
/// thread reads, and this one watches for that request.
async fn read_line() -> Result<Option<String>> {
    let (sender, receiver) = oneshot::channel();
    thread::spawn(move || sender.send(stdin().lines().next()));
    tokio::select! {
        biased;
        () = stop::requested() => {
            // The cursor still stands behind the question.
            view::console::err("");
            Err(Interrupted.into())
        }
        line = receiver => Ok(line?.transpose()?.map(|line| line.trim().to_owned())),
    }
}

/// Lets the owner edit a text, in a file outside the project.
fn edit(text: &str) -> Result<String> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("proposal.md");
    files::replace(&path, text)?;
    run_editor(&path)?;
    Ok(files::read(&path)?.unwrap_or_default())
}

fn run_editor(path: &Path) -> Result<()> {
    let mut named = EDITOR_VARIABLES.iter().flat_map(env::var);
    let editor = named.find(|editor| !editor.trim().is_empty());
    let editor = editor.as_deref().unwrap_or(USUAL_EDITOR);
    // The variable may hold arguments too, as in `code --wait`.
    let status = Command::new("/bin/sh")
        .args(["-c", &format!("{editor} \"$1\""), "sh"])
        .arg(path)
        .status()
        .context("cannot start a shell for the editor")?;
    if status.success() {
        return Ok(());
    }
    Err(problem(
        format!("the editor `{editor}` failed ({status})"),
        "set EDITOR to the editor that you use",
    ))
}
