//! The wire format of Claude Code's hooks, which are the only view into a call before it ends.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use crate::policy::tools::Tool;
use crate::text::{self, digest};

/// The `--settings` value that sends every tool event to `command`.
pub fn settings(command: &str, user_hook_timeout: Duration) -> String {
    // The CLI lets a tool run when its hook times out, so Ralph's own timeout must come first.
    let hook = json!([{ "hooks": [{ "type": "command", "command": command, "timeout": user_hook_timeout.as_secs() + 30 }] }]);
    json!({ "hooks": { "SessionStart": hook, "PreToolUse": hook, "PostToolUse": hook, "PostToolUseFailure": hook } })
        .to_string()
}

/// A tool's command, path or pattern.
pub fn detail(input: &Value) -> String {
    let keys = [
        "command",
        "file_path",
        "notebook_path",
        "pattern",
        "url",
        "query",
        "description",
    ];
    let value = keys
        .into_iter()
        .find_map(|key| input[key].as_str())
        .unwrap_or_default();
    text::line(value.trim().lines().next().unwrap_or_default(), 120)
}

#[derive(Debug, PartialEq)]
pub enum Moment {
    SessionStart,
    BeforeTool(Tool),
    /// With a digest of the tool, its input and its result.
    AfterTool(Tool, u64),
}

/// One event, as the CLI gives it to a hook.
pub struct Heard(pub Value);

/// What a hook tells the CLI.
#[derive(Debug, PartialEq)]
pub enum Answer {
    Deny(String),
    Tell(String),
    EndCall(String),
}

impl Heard {
    pub fn moment(&self) -> Option<Moment> {
        let event = &self.0;
        let mut input = event["tool_input"].clone();
        // Models reword this label even when they repeat a command exactly.
        input
            .as_object_mut()
            .map(|input| input.remove("description"));
        let name = text::line(event["tool_name"].as_str().unwrap_or_default(), 80);
        let within_project = format!("{}/", event["cwd"].as_str().unwrap_or("\0"));
        let tool = Tool {
            id: text::line(event["tool_use_id"].as_str().unwrap_or_default(), 80),
            detail: detail(&event["tool_input"]).replace(&within_project, ""),
            input: digest(format!("{name}{input}")),
            timeout_ms: input["timeout"].as_u64().unwrap_or(0),
            name,
        };
        match event["hook_event_name"].as_str()? {
            "SessionStart" => Some(Moment::SessionStart),
            "PreToolUse" => Some(Moment::BeforeTool(tool)),
            "PostToolUse" | "PostToolUseFailure" => {
                let outcome = digest(format!(
                    "{}{}{}",
                    tool.input, event["tool_response"], event["error"]
                ));
                Some(Moment::AfterTool(tool, outcome))
            }
            _ => None,
        }
    }

    /// The shell command that the tool is about to run.
    pub fn command(&self) -> Option<&str> {
        self.0["tool_input"]["command"].as_str()
    }

    pub fn transcript(&self) -> Option<String> {
        self.0["transcript_path"].as_str().map(Into::into)
    }

    /// Whether the event is a subagent's, whose context ends with it.
    pub fn is_subagent(&self) -> bool {
        self.0["agent_id"].is_string()
    }

    pub fn answer(&self, answer: &Answer) -> String {
        let event = &self.0["hook_event_name"];
        let reply = match answer {
            Answer::Deny(why) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": why } })
            }
            Answer::Tell(text) => {
                json!({ "hookSpecificOutput": { "hookEventName": event, "additionalContext": text } })
            }
            Answer::EndCall(why) => json!({ "continue": false, "stopReason": why }),
        };
        reply.to_string()
    }
}

/// Whether the session's transcript holds this tool's result. A denied tool fires no closing hook, but has one there.
pub fn has_result(transcript: &Path, tool: &Tool) -> bool {
    crate::files::tail(transcript, 512 << 10)
        .contains(&format!("\"tool_use_id\":{}", json!(tool.id)))
}
