//! What `ralph diff`, `merge`, `undo`, `redo` and `clean` print.

use std::io::IsTerminal;

use console::Style;
use ralph::engine::morning::{Cleaned, Fate, Merged, Undone, Verdict, WayBack};
use ralph::policy::commits::Part;
use ralph::text::{self, count, short_id};

use crate::view::console::{out, remark, say, show};
use crate::view::lines::{Line, Tone};
use crate::view::words;

const COMMITS_SHOWN: usize = 20;
const FILES_SHOWN: usize = 3;

/// Prints a diff. Only on a terminal is it coloured, and made safe to show.
pub fn diff(diff: &str) {
    if diff.is_empty() {
        return remark(&Line::good("Diff", "no file has changed"));
    }
    if !std::io::stdout().is_terminal() {
        return out(diff.strip_suffix('\n').unwrap_or(diff));
    }
    for line in text::plain(diff).lines() {
        let style = match line.as_bytes() {
            [b'd', ..] | [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => Style::new().bold(),
            [b'+', ..] => Style::new().green(),
            [b'-', ..] => Style::new().red(),
            [b'@', ..] => Style::new().cyan(),
            _ => Style::new(),
        };
        out(style.apply_to(line));
    }
}

pub fn merged(merged: &Merged) {
    let Merged { branch, into, .. } = merged;
    show(&check(
        &merged.verdict,
        "on the merged files",
        &format!("on {into}"),
    ));
    if merged.verdict.is_bad() {
        show(&Line::bad("Not merged", format!("{into} is as it was")));
        let next = match merged.verdict {
            Verdict::CannotTell(_) => {
                "give worktrees what they lack, with `worktree_setup` or `.worktreeinclude`, \
                 and merge again"
            }
            _ => "mend your branch, or take an item out with `ralph undo`, and merge again",
        };
        return say("Next", next);
    }
    let commits = match merged.subjects.len() {
        0 => "it had the work already".to_owned(),
        commits => count(commits, "commit"),
    };
    let subjects = text::some_of(merged.subjects.iter().cloned(), COMMITS_SHOWN);
    show(&Line::good("Merged", format!("{branch} into {into}: {commits}")).with(subjects));
    if !merged.was_judged {
        let text = "its run did not finish, so no trial has proven this work";
        show(&Line::caution("Warning", text));
    }
    for path in &merged.submodules {
        let text = format!("the submodule {path} has moved; push it before you push {into}");
        show(&Line::caution("Note", text));
    }
    for path in &merged.lock_files {
        let text = format!("{path} has changed; install the dependencies in your checkout");
        show(&Line::caution("Note", text));
    }
    if merged.has_more {
        say(
            "Next",
            format!("unfinished work stays on {branch}; a run carries it on"),
        );
    } else {
        say("Next", "`ralph clean` removes the branch and its worktree");
    }
}

pub fn undone(undone: &Undone, has_note: bool) {
    let what = match &undone.parts[..] {
        [one] => name(one),
        several => format!("{} items, which one loop ticked together", several.len()),
    };
    let place = undone.branch.as_deref().unwrap_or("your files");
    let mut line = Line::good("Undone", format!("{what}, from {place}"));
    if undone.parts.len() > 1 {
        line.text += "; they share a commit";
        line = line.with(undone.parts.iter().map(name));
    }
    show(&line.with([match &undone.way_back {
        WayBack::Kept(name) => format!("the branch as it was is kept as {name}"),
        WayBack::Reverted(commit) => format!("the commit {} reverts it", short_id(commit)),
        WayBack::Checkpoint(number) => format!("`ralph --rollback {number}` brings it back"),
    }]));
    show(&check(&undone.verdict, "without it", "before that work"));

    let is_a_task = matches!(undone.parts[..], [Part::Task { .. }]);
    let command = match &undone.plan {
        _ if is_a_task => "ralph work".to_owned(),
        Some(plan) => format!("ralph --plan {}", text::shell_words(&[plan])),
        None => "ralph".to_owned(),
    };
    let note = if has_note { ", with your note" } else { "" };
    let mut next = format!("it is open again, and `{command}` does it anew{note}");
    if matches!(undone.way_back, WayBack::Kept(_)) {
        next += "; `ralph merge` lands the rest";
    }
    say("Next", next);
}

fn name(part: &Part) -> String {
    match part {
        Part::Item { number, text } => format!("item {number}, {}", words::excerpt(text)),
        Part::Task { id } => format!("the task {}", words::excerpt(id)),
    }
}

/// Says how the check stands `here`. `there` names the files that a failure was compared with.
fn check(verdict: &Verdict, here: &str, there: &str) -> Line {
    match verdict {
        Verdict::NoCheck => Line::caution("Unchecked", "no `verify` is set"),
        Verdict::Passes(check) => Line::good(
            "Passed",
            format!("{here}, {}", words::check_verdict(&check.summary)),
        ),
        Verdict::NoWorse(check) => {
            let verdict = words::check_verdict(&check.summary);
            let text = format!("{here}, {verdict}, with no error that it lacked {there}");
            Line::caution("No worse", text).with(words::check_evidence(check))
        }
        Verdict::Fails(check) => {
            let text = format!("{here}, {}", words::check_verdict(&check.summary));
            Line::bad("Failing", text).with(words::check_evidence(check))
        }
        Verdict::CannotTell(check) => {
            let verdict = words::check_verdict(&check.summary);
            let text = format!("{here}, {verdict}; the worktree lacks something that it needs");
            Line::bad("Unchecked", text).with(words::check_evidence(check))
        }
    }
}

pub fn cleaned(found: &[Cleaned], is_a_dry_run: bool) {
    if found.is_empty() {
        say("Clean", "Ralph has no worktree or branch here");
    }
    let removed = if is_a_dry_run { "Can go" } else { "Removed" };
    for one in found {
        let name = one.branch.as_deref().unwrap_or("a spare worktree");
        let kept = |why: &str| Line::new(Tone::Caution, "Kept", format!("{name}: {why}"));
        let line = match &one.fate {
            Fate::Spare => Line::good(removed, format!("{name}, with its caches")),
            Fate::Merged(aside) => {
                let aside = aside.as_ref().map(|folder| words::set_aside(folder));
                Line::good(removed, format!("{name}, which has no unmerged work")).with(aside)
            }
            Fate::Unmerged => kept("it is not merged"),
            Fate::Uncommitted(files) => {
                let files = text::some_of(files.iter().cloned(), FILES_SHOWN).join(", ");
                kept(&format!("its worktree has uncommitted changes ({files})"))
            }
            Fate::BranchIsGone => kept("the branch is gone, but its worktree may hold work"),
            Fate::CheckedOut => kept("you have it checked out"),
        };
        show(&line.with(one.folder.iter().map(|folder| folder.display().to_string())));
    }
}
