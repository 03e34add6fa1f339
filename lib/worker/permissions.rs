//! The rules that say which tools and commands a worker may use.

use crate::policy::shell;
use crate::project::settings::Settings;

/// The rule that lets the worker run git, which it always may.
pub(super) const GIT_RULE: &str = "Bash(git *)";

/// Returns the rules in force, each once: git, the programs that `verify` names, and the user's.
pub fn allowed_rules(settings: &Settings) -> Vec<String> {
    let checks = settings.verify.iter();
    let for_checks = checks.flat_map(|check| shell::rules_for(check));
    let from_user = settings.allowed_tools.iter().cloned();

    let mut rules = vec![GIT_RULE.to_owned()];
    for rule in for_checks.chain(from_user) {
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    rules
}
