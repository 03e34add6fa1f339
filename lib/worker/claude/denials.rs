//! Reads which tools Claude Code refused to run, and suggests the rules that would allow them.

use serde_json::Value;

use crate::policy::shell;
use crate::policy::tools::Denial;
use crate::text;
use crate::worker::claude_hooks;
use crate::worker::permissions::GIT_RULE;

/// The most denials that are kept from one call.
const MAX_DENIALS: usize = 20;
/// The most rules that are suggested for one command.
const MAX_RULES: usize = 4;
/// How much of a command is searched for the programs that it runs.
const MAX_COMMAND_BYTES: usize = 2_000;
/// The most bytes that are kept of a denial's description, and of its rules.
const MAX_TEXT_BYTES: usize = 200;

/// Rules that are never suggested, since the lack of them is not why a command was refused.
const NEEDLESS_RULES: [&str; 2] = [GIT_RULE, "Bash(cd *)"];

/// Returns the denials that a result lists.
pub(super) fn read(result: &Value) -> Vec<Denial> {
    let listed = result["permission_denials"].as_array();
    listed
        .into_iter()
        .flatten()
        .take(MAX_DENIALS)
        .map(read_one)
        .collect()
}

fn read_one(denied: &Value) -> Denial {
    let tool = denied["tool_name"].as_str().unwrap_or("a tool");
    let input = &denied["tool_input"];
    let what = format!("{tool} {}", claude_hooks::detail(input));
    Denial {
        what: text::line(&what, MAX_TEXT_BYTES),
        rule: text::line(&rule_to_allow(tool, input), MAX_TEXT_BYTES),
        why: None,
    }
}

/// Returns what to add to `allowed_tools`. Where no narrower rule is known, it is the whole tool.
fn rule_to_allow(tool: &str, input: &Value) -> String {
    if let Some(command) = input["command"].as_str() {
        let rules = rules_for_command(command);
        if !rules.is_empty() {
            return rules.join(",");
        }
    } else if let Some(path) = input["file_path"].as_str() {
        // An `Edit` rule covers every tool that writes. An absolute path takes a second slash.
        let access = if tool == "Read" { "Read" } else { "Edit" };
        return format!("{access}(/{path})");
    }
    tool.to_owned()
}

/// Returns the rules that a shell command needs, with those for guarded commands first.
fn rules_for_command(command: &str) -> Vec<String> {
    let mut rules = Vec::new();
    for guarded in shell::GUARDED {
        if command.contains(guarded) {
            rules.push(format!("Bash({guarded} *)"));
        }
    }
    for rule in shell::rules_for(&text::head(command, MAX_COMMAND_BYTES)) {
        if !NEEDLESS_RULES.contains(&rule.as_str()) {
            rules.push(rule);
        }
    }
    rules.truncate(MAX_RULES);
    rules
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::a_guarded_command("Bash", json!({ "command": "git push" }), "Bash(git push *)")]
    #[case::a_read("Read", json!({ "file_path": "/srv/a" }), "Read(//srv/a)")]
    #[case::a_write("Write", json!({ "file_path": "/srv/a" }), "Edit(//srv/a)")]
    #[case::another_tool("WebSearch", json!({ "query": "rust" }), "WebSearch")]
    fn a_denial_names_the_rule_that_would_allow_it(
        #[case] tool: &str,
        #[case] input: Value,
        #[case] expected: &str,
    ) {
        assert_eq!(rule_to_allow(tool, &input), expected);
    }
}
