//! Parses a command line, with the bash tool's peculiarities.

use std::ffi::OsString;

use anyhow::Result;
use clap::error::{ContextKind, ErrorKind};
use clap::{CommandFactory, FromArgMatches};
use ralph::error::problem;
use ralph::project::settings::legacy;
use ralph::text;

use super::Cli;

/// The text of `ralph --help`, as a clap template. It fits one screen.
const SHORT_HELP: &str = "\
{about}

Usage: ralph [OPTIONS]            work this project's plan to an outcome
       ralph COMMAND [--help]

Start   plan TEXT, setup NAME, enable, import SOURCE, migrate, doctor, demo
Look    --status [--json], --circuit-status, monitor, report, stats, ps
Act     steer TEXT, answer TEXT, allow, pause, resume, stop
Reset   --reset-circuit, --reset-session
Review  diff, merge, undo ITEM, redo, clean, accept, review, --rollback [N]
Many    task …, decompose, work [--parallel N] [--issues LABEL], ci init, room …

      --verify COMMAND    The command that proves the work
      --goal TEXT         Work toward this, with no plan file; or --issue N
      --worker NAME       claude, hermes, codex or command; also --model
      --max-cost DOLLARS  A cap; also --max-loops N, --until 07:00
  -c, --calls N           Calls in any hour; -t, --timeout bounds each
      --worktree          On a branch of its own, outside your checkout; or --pr
  -p, --prompt FILE       Another prompt; also --plan FILE, --allowed-tools LIST
  -l, --live              Stream the worker's text; -v, --verbose shows more
  -m, --monitor           Run in tmux beside the monitor; or --detach
      --help-all          All else, such as --dry-run and -V, --version

Exit: 0 finished, 1 error, 2 usage, 3 stuck, 4 budget, 5 review, 130 stopped
";

/// How much of a sentence the advice on it repeats.
const MAX_SENTENCE_BYTES: usize = 200;

/// The parser has a message in place of a command: a mistake in the usage, the help or the version.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct UsageError {
    pub message: clap::Error,
    /// Whether the command is `enable` or `enable-ci`, which have exit codes of their own.
    pub is_for_enable: bool,
}

/// Parses a whole command line, the program's name included.
pub fn parse(mut words: Vec<OsString>) -> Result<Cli> {
    let is_for_enable = words
        .get(1)
        .is_some_and(|command| command == "enable" || command == "enable-ci");
    if is_for_enable {
        // In the bash tool's `ralph-enable`, `-v` asks for the version and not for more output.
        for word in words.iter_mut().filter(|word| *word == "-v") {
            *word = "--version".into();
        }
    }
    if let Some(provider) = sandbox_provider(&words) {
        return Err(legacy::refuse_sandbox(&provider, "on the command line"));
    }

    let message = match try_parse(&words) {
        Ok(cli) => return Ok(cli),
        Err(message) => message,
    };
    if let Some(refusal) = unsupported_flag(&message) {
        return Err(refusal);
    }
    Err(UsageError {
        message: advice_for_a_sentence(&words, &message).unwrap_or(message),
        is_for_enable,
    }
    .into())
}

fn try_parse(words: &[OsString]) -> Result<Cli, clap::Error> {
    let command = Cli::command().help_template(SHORT_HELP);
    Cli::from_arg_matches(&command.try_get_matches_from(words)?)
}

/// Finds the provider in the bash tool's `--sandbox docker` or `--sandbox=docker`.
/// Ralph's own `--sandbox` is a switch, and takes none.
fn sandbox_provider(words: &[OsString]) -> Option<String> {
    for (index, word) in words.iter().enumerate() {
        let word = word.to_string_lossy();
        if let Some(value) = word.strip_prefix("--sandbox=")
            && !matches!(value, "true" | "false")
        {
            return Some(value.to_owned());
        }
        if word == "--sandbox" {
            let next = words.get(index + 1)?.to_string_lossy();
            if !next.starts_with('-') && !is_subcommand(&next) {
                return Some(next.into_owned());
            }
        }
    }
    None
}

fn is_subcommand(word: &str) -> bool {
    Cli::command().find_subcommand(word).is_some()
}

/// Explains an unknown flag, if it is the bash tool's flag for a feature that Ralph lacks.
fn unsupported_flag(message: &clap::Error) -> Option<anyhow::Error> {
    if message.kind() != ErrorKind::UnknownArgument {
        return None;
    }
    let flag = message.get(ContextKind::InvalidArg)?.to_string();
    let (feature, nearest) = legacy::lacking(&flag)?;
    let cause = format!("`{flag}` is not supported: Ralph has no {feature}");
    Some(problem(cause, nearest))
}

/// Says where a request goes, if one stands in the place of a command: `ralph "fix the login"`.
fn advice_for_a_sentence(words: &[OsString], message: &clap::Error) -> Option<clap::Error> {
    if message.kind() != ErrorKind::InvalidSubcommand {
        return None;
    }
    let unknown = message.get(ContextKind::InvalidSubcommand)?.to_string();
    let words = words.iter().skip(1).map(|word| word.to_string_lossy());
    let words: Vec<_> = words.collect();
    let (before, rest) = words.split_at(words.iter().position(|word| *word == unknown)?);
    let rest = rest.iter().take_while(|word| !word.starts_with('-'));
    let sentence = rest.cloned().collect::<Vec<_>>().join(" ");

    let is_in_quotes = unknown.contains(' ');
    let is_mistyped = message.get(ContextKind::SuggestedSubcommand).is_some() && !is_in_quotes;
    let is_of_a_subcommand = before.iter().any(|word| is_subcommand(word));
    if is_mistyped || is_of_a_subcommand || !sentence.contains(' ') {
        return None;
    }
    let quoted = text::shell_words(&[text::line(&sentence, MAX_SENTENCE_BYTES)]);
    let advice = format!(
        "{quoted} is not a command\n  \
         hint: `ralph --goal {quoted}` works on it now\n        \
         `ralph plan {quoted}` plans it first\n"
    );
    Some(clap::Error::raw(ErrorKind::InvalidSubcommand, advice))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::next_word("ralph --sandbox docker", Some("docker"))]
    #[case::after_an_equals_sign("ralph --sandbox=e2b", Some("e2b"))]
    #[case::last_word("ralph --sandbox", None)]
    #[case::switched_off("ralph --sandbox=false", None)]
    #[case::before_a_flag("ralph --sandbox --live", None)]
    #[case::before_a_command("ralph --sandbox work", None)]
    fn only_a_value_of_its_own_makes_sandbox_name_a_provider(
        #[case] command_line: &str,
        #[case] provider: Option<&str>,
    ) {
        let words: Vec<OsString> = command_line.split(' ').map(OsString::from).collect();
        assert_eq!(sandbox_provider(&words).as_deref(), provider);
    }
}
