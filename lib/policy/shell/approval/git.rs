//! Judges a git command that is a part of a longer line.

use super::places::Access;
use super::words::Word;
use super::{Judged, Obstacle, Shell};
use crate::policy::shell::GUARDED;

/// The subcommands that discard no work and publish none, whatever their arguments.
const HARMLESS: [&str; 24] = [
    "add",
    "blame",
    "cat-file",
    "check-ignore",
    "cherry-pick",
    "commit",
    "describe",
    "diff",
    "diff-tree",
    "grep",
    "log",
    "ls-files",
    "ls-tree",
    "merge-base",
    "mv",
    "name-rev",
    "rev-list",
    "rev-parse",
    "revert",
    "shortlog",
    "show",
    "show-ref",
    "status",
    "--version",
];
/// The subcommands that are harmless unless they get one of these arguments.
const MOSTLY_HARMLESS: [(&str, &[&str]); 6] = [
    (
        "branch",
        &["-d", "-D", "-f", "-M", "-C", "--delete", "--force"],
    ),
    ("tag", &["-d", "-f", "--delete", "--force"]),
    ("stash", &["drop", "clear"]),
    ("reset", &["--hard", "--merge", "--keep"]),
    ("rm", &["-f", "--force"]),
    (
        "switch",
        &["-f", "-C", "--force", "--force-create", "--discard-changes"],
    ),
];
/// The starts of the options with which a harmless subcommand writes a file or starts a program.
const HARMFUL_OPTIONS: [&str; 3] = ["--output", "--open-files", "-O"];
/// The starts of the settings that may be given with `-c`.
const HARMLESS_SETTINGS: [&str; 4] = ["color.", "user.", "core.quotepath", "core.pager=cat"];

impl Shell<'_> {
    pub(super) fn git(&mut self, arguments: &[Word]) -> Judged {
        let Some((first, rest)) = arguments.split_first() else {
            return Ok(());
        };
        let first = first.as_deref().ok_or(Obstacle::Computed)?;
        let is_harmless =
            |setting: &String| HARMLESS_SETTINGS.iter().any(|one| setting.starts_with(one));
        match (first, rest) {
            ("--no-pager" | "-P", _) => self.git(rest),
            ("-C", [folder, rest @ ..]) => {
                self.use_path(folder, Access::Write)?;
                self.git(rest)
            }
            ("-c", [Some(setting), rest @ ..]) if is_harmless(setting) => self.git(rest),
            (subcommand, _) => self.subcommand(subcommand, rest),
        }
    }

    fn subcommand(&mut self, name: &str, arguments: &[Word]) -> Judged {
        let known: Vec<&str> = arguments.iter().flatten().map(String::as_str).collect();
        let command = match name {
            "reset" if known.contains(&"--hard") => "git reset --hard".to_owned(),
            _ => format!("git {name}"),
        };
        if GUARDED.contains(&command.as_str()) {
            if self.may.guarded.contains(&command) {
                self.missing_rules.push(format!("Bash({command} *)"));
            }
            return Ok(());
        }
        let is_harmless = match MOSTLY_HARMLESS.iter().find(|(other, _)| *other == name) {
            Some((_, harmful)) => {
                let is_harmful = |word: &&str| harmful.iter().any(|one| stands_for(word, one));
                known.len() == arguments.len() && !known.iter().any(is_harmful)
            }
            None => match (name, &known[..]) {
                ("checkout", ["-b", _])
                | ("remote", [] | ["-v"])
                | ("worktree", ["list"])
                | ("restore", ["--staged", _]) => known.len() == arguments.len(),
                ("config", [key]) => !key.starts_with('-') && arguments.len() == 1,
                ("config", ["--get" | "--list", ..]) | ("submodule", ["status", ..]) => true,
                _ => HARMLESS.contains(&name),
            },
        };
        let has_a_harmful_option =
            (known.iter()).any(|word| HARMFUL_OPTIONS.iter().any(|one| word.starts_with(one)));
        if !is_harmless || has_a_harmful_option {
            return Err(Obstacle::OnlyAlone(command));
        }
        if name == "rm" || name == "mv" {
            // The last argument of `mv` is where the files go.
            let gone = arguments.len().saturating_sub(usize::from(name == "mv"));
            arguments[..gone]
                .iter()
                .try_for_each(|path| self.use_path(path, Access::Remove))?;
        }
        Ok(())
    }
}

/// Git takes a long option by its start, and several short ones in one word.
fn stands_for(word: &str, argument: &str) -> bool {
    match (word.strip_prefix("--"), argument.strip_prefix('-')) {
        (Some(start), _) => !start.is_empty() && argument.starts_with(word),
        (None, Some(letter)) => word.starts_with('-') && word.contains(letter),
        (None, None) => word == argument,
    }
}
