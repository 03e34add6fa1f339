//! Decides which of the commands and permission rules that a model wrote are taken.

use std::path::Path;

use super::{Proposal, Purpose};
use crate::exec::process::which;
use crate::policy::answers::Complaint;
use crate::policy::shell::{self, GUARDED};
use crate::project::settings::Settings;
use crate::source::splitting::worker_may_run;
use crate::text::re;
use crate::worker;

/// Matches a rule for one command in plain words: `Bash(npm *)`, `Bash(sh check.sh:*)`.
const RULE_FOR_A_COMMAND: &str =
    r"^Bash\((?<command>[A-Za-z0-9_./+-]+(?: [A-Za-z0-9_./+=@:-]+)*?)(?: \*|:\*)?\)$";
const MAX_RULE_BYTES: usize = 200;

/// The shells. A rule may allow one for a script that it names, and for nothing else.
const SHELLS: [&str; 6] = ["sh", "bash", "zsh", "dash", "ksh", "fish"];
/// The programs that run whatever they are given, or that delete it.
const NEVER_GRANTED: [&str; 15] = [
    "sudo", "doas", "su", "env", "eval", "exec", "command", "xargs", "nohup", "setsid", "timeout",
    "time", "nice", "ssh", "rm",
];

/// The programs that a new project's check is likely to start with.
const TOOLCHAINS: [&str; 19] = [
    "cargo", "go", "python3", "pytest", "uv", "node", "npm", "pnpm", "bun", "deno", "ruby", "php",
    "java", "mvn", "gradle", "dotnet", "cc", "make", "sh",
];
/// Matches the name of a program that is looked for on the PATH, and not in the project.
const PROGRAM_NAME: &str = r"^[A-Za-z][A-Za-z0-9_.+-]*$";
/// The words of a check that the shell knows by itself.
const SHELL_WORDS: [&str; 8] = [
    "cd", "exit", "export", "for", "set", "source", "ulimit", "unset",
];

/// Something about a proposal that its reader should know.
#[derive(Clone, Debug, PartialEq)]
pub enum Caveat {
    /// This check would destroy or publish work, and is left out.
    GuardedCheck(String),
    /// An item's check is left out, because the worker itself would not be allowed to run it.
    ForbiddenCheck { check: String, item: String },
    /// This rule is too wide, or lifts a guard, and is left out.
    RefusedRule(String),
    /// A check needs this program, which is not installed.
    NotInstalled(String),
}

/// Leaves in a proposal only the commands and rules that are new, and that a model may give.
pub(super) fn vet(proposal: &mut Proposal, purpose: Purpose, settings: &Settings) {
    if purpose == Purpose::Queue {
        proposal.tools.clear();
    }
    if purpose == Purpose::Queue || !settings.verify.is_empty() {
        proposal.checks.clear();
    }
    let caveats = &mut proposal.caveats;
    let guarded = proposal.checks.extract_if(.., |check| is_guarded(check));
    caveats.extend(guarded.map(Caveat::GuardedCheck));

    let mut planned = settings.clone();
    planned.verify.extend(proposal.checks.iter().cloned());
    for rule in std::mem::take(&mut proposal.tools) {
        if worker::allowed_rules(&planned).contains(&rule) {
            continue;
        }
        if may_be_granted(&rule) {
            planned.allowed_tools.push(rule.clone());
            proposal.tools.push(rule);
        } else {
            caveats.push(Caveat::RefusedRule(rule));
        }
    }
    for item in &mut proposal.items {
        if let Some(check) = item.check.take_if(|check| !worker_may_run(check, &planned)) {
            let item = item.text.clone();
            caveats.push(Caveat::ForbiddenCheck { check, item });
        }
    }
}

fn is_guarded(command: &str) -> bool {
    shell::violation(command, &GUARDED.map(String::from), &[]).is_some()
}

fn may_be_granted(rule: &str) -> bool {
    let Some(found) = re!(RULE_FOR_A_COMMAND).captures(rule) else {
        return false;
    };
    let command = &found["command"];
    let mut words = command.split(' ');
    let path = words.next().unwrap_or_default();
    let program = path.rsplit('/').next().unwrap_or(path);
    let names_a_script = words.next().is_some_and(|word| !word.starts_with('-'));

    let is_blanket =
        NEVER_GRANTED.contains(&program) || (SHELLS.contains(&program) && !names_a_script);
    let lifts_a_guard = GUARDED.iter().any(|guarded| shell::names(rule, guarded));
    rule.len() <= MAX_RULE_BYTES && !is_blanket && !lifts_a_guard && !is_guarded(command)
}

/// Returns which of the usual compilers and test runners this machine has.
pub(super) fn installed_toolchains(root: &Path, settings: &Settings) -> Vec<&'static str> {
    let mut programs = TOOLCHAINS.to_vec();
    programs.retain(|program| is_installed(program, root, settings));
    programs
}

/// Notes each program that the proposal's checks lack. No run would start with such a check.
pub(super) fn note_missing_programs(proposal: &mut Proposal, root: &Path, settings: &Settings) {
    let of_items = proposal.items.iter().flat_map(|item| &item.check);
    let checks = proposal.checks.iter().chain(of_items);
    for words in checks.flat_map(|check| shell::commands(check)) {
        let program = words[0].as_str();
        let is_on_the_path = re!(PROGRAM_NAME).is_match(program) && !SHELL_WORDS.contains(&program);
        let caveat = Caveat::NotInstalled(program.into());
        if is_on_the_path
            && !is_installed(program, root, settings)
            && !proposal.caveats.contains(&caveat)
        {
            proposal.caveats.push(caveat);
        }
    }
}

fn is_installed(program: &str, root: &Path, settings: &Settings) -> bool {
    which(program, root, settings.exported_path()).is_some()
}

/// Returns why the work could not be proven with this proposal, if it could not.
pub(super) fn weakness(
    proposal: &Proposal,
    purpose: Purpose,
    settings: &Settings,
) -> Option<Complaint> {
    for caveat in &proposal.caveats {
        if let Caveat::NotInstalled(program) = caveat {
            return Some(format!(
                "a check needs `{program}`, which is not installed; use a program that is, \
                 unless the request needs this one"
            ));
        }
    }
    let is_a_plan = purpose == Purpose::Plan && proposal.questions.is_empty();
    let has_no_check = proposal.checks.is_empty() && settings.verify.is_empty();
    (is_a_plan && has_no_check).then(|| "it has no `verify` that only runs the tests".into())
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::may_be_granted;

    #[rstest]
    #[case::a_program("Bash(npm *)")]
    #[case::with_a_colon("Bash(npm run:*)")]
    #[case::one_command("Bash(make test)")]
    #[case::a_shell_for_its_script("Bash(sh scripts/build.sh *)")]
    fn a_rule_for_one_program_is_taken(#[case] rule: &str) {
        assert!(may_be_granted(rule));
    }

    #[rstest]
    #[case::the_whole_tool("Bash")]
    #[case::any_command("Bash(*)")]
    #[case::a_wildcard_in_the_name("Bash(g*)")]
    #[case::a_whole_shell("Bash(/bin/bash *)")]
    #[case::an_inline_script("Bash(sh -c *)")]
    #[case::a_launcher("Bash(sudo apt-get *)")]
    #[case::a_guard("Bash(git push *)")]
    #[case::the_start_of_a_guard("Bash(git pushy *)")]
    #[case::a_guard_behind_an_option("Bash(git -C . clean *)")]
    #[case::two_rules("Bash(npm *), Bash")]
    #[case::another_tool("Write(/etc/**)")]
    fn a_blanket_rule_or_one_that_lifts_a_guard_is_not(#[case] rule: &str) {
        assert!(!may_be_granted(rule));
    }
}
