//! Permission rules, such as `Bash(cargo *)`, and the commands that they allow.

use super::{commands, is_shell};
use crate::text::{self, re};

/// Programs that need no rule, because they change nothing.
const READ_ONLY_PROGRAMS: [&str; 11] = [
    "test", "[", "true", "false", "grep", "cat", "ls", "diff", "cmp", "wc", "echo",
];

/// Words of the shell's own that stand where a program's name does.
const NOT_PROGRAMS: [&str; 2] = ["exit", "for"];

/// A program's name with nothing in it for the shell to expand: `./check.sh`.
const LITERAL_PROGRAM: &str = r"^[A-Za-z0-9_./+-]+$";

/// A redirection that writes no file: `2>&1`, `> /dev/null`.
const HARMLESS_REDIRECTION: &str = r"[0-9]?>(&[0-9]| ?/dev/null)";

/// The start of a command that runs in another environment: `PATH=. cargo`, `sudo cargo`.
const CHANGED_ENVIRONMENT: &str = r"(?:^|[;&|(\n] *)(?:[A-Za-z_]+=|sudo |env )";

/// Returns the rules that let a worker run the programs that a check names.
pub fn rules_for(check: &str) -> Vec<String> {
    commands(check)
        .iter()
        .filter_map(|words| rule_for(words))
        .collect()
}

pub(super) fn rule_for(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first()?;
    if !re!(LITERAL_PROGRAM).is_match(program) || NOT_PROGRAMS.contains(&program.as_str()) {
        return None;
    }
    if !is_shell(program) {
        return Some(format!("Bash({program} *)"));
    }
    // A shell can run anything, so it is allowed for the check's own script only.
    match arguments.first() {
        Some(script) if !script.starts_with('-') => Some(format!("Bash({program} {script} *)")),
        _ => Some(format!("Bash({})", text::shell_words(words))),
    }
}

/// Returns the command that a rule allows with any arguments: `git commit` for both
/// `Bash(git commit *)` and `Bash(git commit:*)`.
pub fn rule_prefix(rule: &str) -> Option<&str> {
    let prefix = rule.strip_prefix("Bash(")?.strip_suffix("*)")?;
    Some(prefix.strip_suffix([':', ' ']).unwrap_or(prefix))
}

/// Whether `rules` allow everything that `line` runs.
///
/// A line with a substitution, a redirection to a file or a changed environment is never allowed.
pub fn allows(rules: &[String], line: &str) -> bool {
    if re!(CHANGED_ENVIRONMENT).is_match(line) {
        return false;
    }
    let line = re!(HARMLESS_REDIRECTION).replace_all(line, "");
    if line.contains(['`', '>', '<']) || line.contains("$(") {
        return false;
    }
    commands(&line)
        .iter()
        .all(|words| allows_command(rules, words))
}

fn allows_command(rules: &[String], words: &[String]) -> bool {
    if READ_ONLY_PROGRAMS.contains(&words[0].as_str()) {
        return true;
    }
    let command = words.join(" ");
    rules.iter().any(|rule| rule_matches(rule, &command))
}

pub(super) fn rule_matches(rule: &str, command: &str) -> bool {
    if rule == "Bash" || rule == "*" || rule == format!("Bash({command})") {
        return true;
    }
    let Some(prefix) = rule_prefix(rule) else {
        return false;
    };
    prefix.is_empty() || command == prefix || command.starts_with(&format!("{prefix} "))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::{allows, rules_for};

    #[test]
    fn a_check_allows_each_of_its_programs() {
        assert_eq!(
            rules_for("CI=1 cargo test 2>&1 | tee log"),
            ["Bash(cargo *)", "Bash(tee *)"]
        );
    }

    #[rstest]
    #[case::script("sh check.sh", "Bash(sh check.sh *)")]
    #[case::inline_script("bash -c 'make test'", "Bash(bash -c 'make test')")]
    fn a_check_allows_a_shell_for_its_own_script_only(#[case] check: &str, #[case] rule: &str) {
        assert_eq!(rules_for(check), [rule]);
    }

    #[rstest]
    #[case::any_arguments("cargo test sums")]
    #[case::with_a_read_only_program("cargo test && grep -q a b")]
    #[case::discarded_output("cargo test > /dev/null 2>&1")]
    fn a_rule_allows_its_program(#[case] line: &str) {
        assert!(allows(&["Bash(cargo *)".into()], line));
    }

    #[rstest]
    #[case::second_program("cargo test; touch x")]
    #[case::substitution("cargo $(touch x)")]
    #[case::redirection_to_a_file("echo a > b")]
    #[case::longer_name("cargonaut")]
    #[case::changed_path("PATH=. cargo test")]
    fn a_rule_allows_nothing_else(#[case] line: &str) {
        assert!(!allows(&["Bash(cargo *)".into()], line));
    }
}
