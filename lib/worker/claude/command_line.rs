//! Builds the command line that makes one call to Claude Code.

use std::path::Path;

use anyhow::Result;

use super::release::Release;
use super::{Claude, Format};
use crate::exec::process::Program;
use crate::policy::effort::Effort;
use crate::policy::shell;
use crate::worker::{Call, allowed_rules, claude_hooks};

/// The only tools of a read-only call.
const READING_TOOLS: &str = "Read,Glob,Grep";
/// The tools that a read-only call is denied by name as well.
const WRITING_TOOLS: [&str; 4] = ["Bash", "Edit", "Write", "NotebookEdit"];

/// The tools that take work out of the checkout, or let it outlive the run. They are off unless
/// `allowed_tools` names them.
const ESCAPING_TOOLS: [&str; 5] = [
    "EnterWorktree",
    "CronCreate",
    "ScheduleWakeup",
    "RemoteTrigger",
    "ListAgents",
];

/// Returns the program that makes the call, with the message on its stdin.
pub(super) fn build(claude: &Claude, call: &Call) -> Result<Program> {
    let settings = call.settings;
    let mut program = claude.program.with(&["-p", "--output-format"]);
    if claude.streams {
        program.args(&["stream-json", "--verbose"]);
    } else if claude.format == Format::Json {
        program.args(&["json", "--verbose"]);
    } else {
        program.args(&["text"]);
    }
    program.args(&["--append-system-prompt", call.protocol]);

    if settings.live || claude.format == Format::Json {
        program.option("--json-schema", call.schema);
    }
    program.option("--model", call.model);
    let fallback_model = settings.fallback_model.as_deref();
    if fallback_model != call.model {
        program.option("--fallback-model", fallback_model);
    }
    program.option("--max-turns", settings.max_turns);
    program.option("--max-budget-usd", call.cost_left);
    if let Some(effort) = call.effort {
        add_effort(&mut program, effort, &claude.release);
    }

    program.option("--add-dir", call.rest_of_repository.and_then(Path::to_str));
    add_permissions(&mut program, call);
    let hooks = claude_hooks::settings(call.hook, settings.hook_timeout);
    program.args(&["--settings", &hooks]);
    match call.resume {
        Some(session) => program.args(&["--resume", &session.id]),
        None => program.args(&["--session-id", call.new_session]),
    }
    if settings.sandbox {
        // Without this, the CLI refuses to skip permissions as root.
        program.set("IS_SANDBOX", 1);
    }
    // The CLI would take a message that starts with `/login` for its own command.
    let space = if call.message.starts_with('/') {
        " "
    } else {
        ""
    };
    program.stdin = Some(call.prompt_file(&format!("{space}{}", call.message))?);
    Ok(program)
}

/// Sets how hard the model thinks. The flag has no level below `low`, so it takes a budget of no
/// tokens to turn thinking off.
fn add_effort(program: &mut Program, effort: Effort, release: &Release) {
    if release.has_effort_flag {
        program.args(&["--effort", effort.max(Effort::Low).name()]);
    }
    if !release.has_effort_flag || effort == Effort::Off {
        program.set("MAX_THINKING_TOKENS", thinking_tokens(effort));
    }
}

/// Returns the budget of thinking tokens that stands for a level.
fn thinking_tokens(effort: Effort) -> u32 {
    match effort {
        Effort::Off => 0,
        Effort::Minimal => 1_024,
        Effort::Low => 4_000,
        Effort::Medium => 10_000,
        Effort::High => 20_000,
        Effort::Xhigh | Effort::Max => 31_999,
    }
}

/// Says which tools the worker may use, and which it may not.
fn add_permissions(program: &mut Program, call: &Call) {
    if call.read_only {
        program.args(&["--tools", READING_TOOLS, "--strict-mcp-config"]);
        deny(program, &WRITING_TOOLS);
        return;
    }

    if call.settings.skip_permissions {
        program.args(&["--dangerously-skip-permissions"]);
    } else {
        // The usual mode, `acceptEdits`, allows edits inside the project only, where a bare `Write`
        // rule would allow them anywhere.
        let mode = &call.settings.permission_mode;
        program.args(&["--permission-mode", mode, "--allowedTools"]);
        for rule in allowed_rules(call.settings) {
            program.args(&[&rule]);
            program.words.extend(older_spelling(&rule));
        }
    }

    let mut denied = Vec::new();
    for command in &call.settings.guarded {
        denied.push(format!("Bash({command}:*)"));
    }
    for file in call.off_limits {
        denied.push(format!("Edit(./{file})"));
    }
    let escaping = ESCAPING_TOOLS.map(String::from).into_iter();
    denied.extend(escaping.filter(|tool| !call.settings.allowed_tools.contains(tool)));
    deny(program, &denied);
}

fn deny(program: &mut Program, rules: &[impl AsRef<str>]) {
    if !rules.is_empty() {
        program.args(&["--disallowedTools"]);
        program.args(rules);
    }
}

/// Returns a rule as older releases need it, if that differs. They match nothing with
/// `Bash(git *)`, while every release takes `Bash(git:*)`.
fn older_spelling(rule: &str) -> Option<String> {
    match shell::rule_prefix(rule) {
        Some(prefix) if !prefix.is_empty() && !rule.ends_with(":*)") => {
            Some(format!("Bash({prefix}:*)"))
        }
        _ if rule == "Bash(*)" => Some("Bash".to_owned()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_prefix("Bash(git *)", Some("Bash(git:*)"))]
    #[case::any_command("Bash(*)", Some("Bash"))]
    #[case::already_older("Bash(git:*)", None)]
    #[case::another_tool("WebFetch", None)]
    fn a_shell_rule_is_spelled_for_older_releases_too(
        #[case] rule: &str,
        #[case] expected: Option<&str>,
    ) {
        assert_eq!(older_spelling(rule).as_deref(), expected);
    }
}
