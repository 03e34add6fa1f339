//! The commands that a worker is denied, whatever else it may run.

use super::{commands, is_shell, program_name};

/// Commands that destroy or publish work. A worker is denied them unless the user names them.
pub const GUARDED: [&str; 3] = ["git push", "git reset --hard", "git clean"];

/// The programs, and the subcommand of git, that delete the files that they are given.
const DELETING_ACTIONS: [&str; 3] = ["rm", "rmdir", "unlink"];

/// The programs whose arguments are only text, though they may read like a command.
const TEXT_PROGRAMS: [&str; 5] = ["echo", "printf", "grep", "rg", "man"];

/// The options of git that come before its subcommand and take a value.
const GIT_OPTIONS_WITH_VALUES: [&str; 4] = ["-C", "-c", "--git-dir", "--work-tree"];

/// How many levels of `sh -c '…'` are looked into.
const MAX_NESTED_SHELLS: u8 = 3;

/// Why a command line is denied.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    pub forbidden: Forbidden,
    /// The `allowed_tools` rule that would allow it.
    pub rule: String,
}

/// Something that a worker may not do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Forbidden {
    /// Running this guarded command, such as `git push`.
    Command(String),
    /// Deleting this file, which Ralph needs.
    Deleting(String),
}

/// Returns the guarded commands that none of `rules` names.
pub fn still_guarded(rules: &[String]) -> Vec<String> {
    GUARDED
        .into_iter()
        .filter(|command| !rules.iter().any(|rule| names(rule, command)))
        .map(String::from)
        .collect()
}

/// Returns whether a rule names a guarded command, and so lifts its guard.
pub fn names(rule: &str, command: &str) -> bool {
    rule.starts_with(&format!("Bash({command}"))
}

/// Returns why `line` is denied, if it runs a `guarded` command or deletes one of Ralph's `files`.
pub fn violation(line: &str, guarded: &[String], files: &[String]) -> Option<Violation> {
    Guards { guarded, files }.check_line(line, 0)
}

struct Guards<'a> {
    guarded: &'a [String],
    files: &'a [String],
}

impl Guards<'_> {
    /// Checks a line that `depth` shells have passed on.
    fn check_line(&self, line: &str, depth: u8) -> Option<Violation> {
        if depth > MAX_NESTED_SHELLS {
            return None;
        }
        commands(line)
            .iter()
            .find_map(|words| self.check_command(words, depth))
    }

    fn check_command(&self, words: &[String], depth: u8) -> Option<Violation> {
        let (program, arguments) = words.split_first()?;
        if is_shell(program) {
            return self.check_line(inline_script(arguments)?, depth + 1);
        }
        match program_name(program) {
            "git" => self.check_git(arguments),
            "eval" => self.check_line(&arguments.join(" "), depth + 1),
            name if TEXT_PROGRAMS.contains(&name) => None,
            name => self.check_deletion(name, arguments).or_else(|| {
                // A program such as `timeout` or `uv run` starts another.
                let is_watched = |word: &String| program_name(word) == "git" || is_shell(word);
                let place = arguments.iter().position(is_watched)?;
                self.check_command(&arguments[place..], depth)
            }),
        }
    }

    fn check_git(&self, arguments: &[String]) -> Option<Violation> {
        let mut aliases = arguments.iter().filter_map(|word| alias_in(word));
        if let Some(violation) = aliases.find_map(|line| self.check_line(&line, MAX_NESTED_SHELLS))
        {
            return Some(violation);
        }
        let subcommand = git_subcommand(arguments)?;
        let mut command = format!("git {subcommand}");
        // Git takes a long option by its start.
        if subcommand == "reset" && arguments.iter().any(|word| word.starts_with("--ha")) {
            command.push_str(" --hard");
        }
        if !self.guarded.contains(&command) {
            return self.check_deletion(subcommand, arguments);
        }
        Some(Violation {
            rule: format!("Bash({command} *)"),
            forbidden: Forbidden::Command(command),
        })
    }

    fn check_deletion(&self, action: &str, arguments: &[String]) -> Option<Violation> {
        if !DELETING_ACTIONS.contains(&action) {
            return None;
        }
        let paths: Vec<&str> = arguments.iter().map(|word| bare_path(word)).collect();
        let file = self
            .files
            .iter()
            .find(|file| paths.contains(&file.as_str()))?;
        Some(Violation {
            forbidden: Forbidden::Deleting(file.clone()),
            rule: format!("Bash(rm {file})"),
        })
    }
}

/// Returns the script that a shell is given with `-c`, or with joined options such as `-ec`.
fn inline_script(arguments: &[String]) -> Option<&String> {
    let option = arguments
        .iter()
        .position(|word| word.starts_with('-') && word.ends_with('c'))?;
    arguments.get(option + 1)
}

/// Returns the command line that a setting such as `alias.up=push` makes git run.
fn alias_in(setting: &str) -> Option<String> {
    let (_name, value) = setting.strip_prefix("alias.")?.split_once('=')?;
    Some(
        value
            .strip_prefix('!')
            .map_or_else(|| format!("git {value}"), str::to_owned),
    )
}

/// Returns git's subcommand: `push` for `-C shop push origin`.
fn git_subcommand(arguments: &[String]) -> Option<&str> {
    let mut words = arguments.iter().map(String::as_str);
    while let Some(word) = words.next() {
        if GIT_OPTIONS_WITH_VALUES.contains(&word) {
            words.next();
        } else if !word.starts_with('-') {
            return Some(word);
        }
    }
    None
}

/// Returns `.ralph` for `./.ralph/` and for `.ralph/*`.
fn bare_path(path: &str) -> &str {
    path.trim_start_matches("./").trim_end_matches(['/', '*'])
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{Forbidden, Violation, still_guarded, violation};

    fn check(line: &str) -> Option<Violation> {
        violation(line, &still_guarded(&[]), &[".ralph".into()])
    }

    #[rstest]
    #[case::behind_options("cd shop && git -C . push", "git push")]
    #[case::inside_a_shell("sh -c 'git reset --hard'", "git reset --hard")]
    #[case::as_an_alias("git -c alias.up=push up", "git push")]
    #[case::cut_short("git reset --har", "git reset --hard")]
    #[case::behind_a_runner("uv run git push", "git push")]
    #[case::by_its_path("/usr/bin/git clean -fd", "git clean")]
    fn a_guarded_command_is_denied_however_it_is_wrapped(
        #[case] line: &str,
        #[case] command: &str,
    ) {
        let expected = Violation {
            forbidden: Forbidden::Command(command.into()),
            rule: format!("Bash({command} *)"),
        };
        assert_eq!(check(line), Some(expected));
    }

    #[rstest]
    #[case::folder("rm -rf ./.ralph/")]
    #[case::contents("rm .ralph/*")]
    #[case::through_git("git rm -r .ralph")]
    fn deleting_a_file_that_ralph_needs_is_denied(#[case] line: &str) {
        let expected = Violation {
            forbidden: Forbidden::Deleting(".ralph".into()),
            rule: "Bash(rm .ralph)".into(),
        };
        assert_eq!(check(line), Some(expected));
    }

    #[rstest]
    #[case::reset_that_keeps_the_files("git reset HEAD~")]
    #[case::commit_message("git commit -m 'never git push'")]
    #[case::plain_text("echo never git push")]
    #[case::another_file("rm notes.md")]
    #[case::reading("ls .ralph")]
    fn a_harmless_command_is_not_denied(#[case] line: &str) {
        assert_eq!(check(line), None);
    }

    #[test]
    fn a_rule_that_names_a_guarded_command_lifts_that_guard_alone() {
        let rules = ["Bash(git *)".into(), "Bash(git push origin *)".into()];
        assert_eq!(still_guarded(&rules), ["git reset --hard", "git clean"]);
    }
}
