//! The wire format of Claude Code's hooks, which are the only view into a call before it ends.
//!
//! A hook is a command that the CLI runs at certain moments, such as before each tool. It reads an
//! event as JSON on stdin, and may print an answer as JSON.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};

use super::reply::MAX_DETAIL_BYTES;
use crate::files;
use crate::policy::signals::has_block;
use crate::policy::tools::Tool;
use crate::text::{self, digest};

/// What the model answers, when it is reminded of tasks in the background that it waits for.
pub const WAITING: &str = "WAITING";

/// How much longer the CLI waits for a hook than Ralph waits for the user's. The CLI lets a tool
/// run when its hook times out, so Ralph's own timeout must come first.
const TIMEOUT_MARGIN_SECONDS: u64 = 30;

/// The keys of a tool's input that can describe its use, with the most telling first.
const DETAIL_KEYS: [&str; 7] = [
    "command",
    "file_path",
    "notebook_path",
    "pattern",
    "url",
    "query",
    "description",
];

/// The most bytes that are kept of a tool's name, and of its id.
const MAX_NAME_BYTES: usize = 80;

/// How much of a transcript's end is searched for a tool's result.
const TRANSCRIPT_TAIL_BYTES: u64 = 512 * 1024;

/// Returns the `--settings` value that sends every tool event to `command`.
pub(super) fn settings(command: &str, user_hook_timeout: Duration) -> String {
    let timeout = user_hook_timeout.as_secs() + TIMEOUT_MARGIN_SECONDS;
    let hook = json!({ "type": "command", "command": command, "timeout": timeout });
    let for_every_tool = json!([{ "hooks": [hook] }]);
    let settings = json!({
        // The user's own settings could turn these off too.
        "disableAllHooks": false,
        "hooks": {
            "SessionStart": for_every_tool,
            "PreToolUse": for_every_tool,
            "PermissionRequest": for_every_tool,
            "Stop": for_every_tool,
            "PostToolUse": for_every_tool,
            "PostToolUseFailure": for_every_tool,
        }
    });
    settings.to_string()
}

/// Returns a tool's command, path or pattern, as one short line.
pub(super) fn detail(input: &Value) -> String {
    let value = DETAIL_KEYS.iter().find_map(|key| input[key].as_str());
    let first_line = value.and_then(|value| value.trim().lines().next());
    text::line(first_line.unwrap_or_default(), MAX_DETAIL_BYTES)
}

/// The point of a call at which a hook runs.
#[derive(Debug, PartialEq)]
pub enum Moment {
    SessionStart,
    BeforeTool(Tool),
    /// The number is a digest of the tool, its input and its result.
    AfterTool(Tool, u64),
    /// The CLI would deny this tool, since no rule allows it and no person is there to ask.
    PermissionRequest(Tool),
    /// The model has given its status block for the first time, while these tasks still run.
    EndWithTasksLeft(Vec<String>),
}

/// One event, as the CLI gives it to a hook.
pub struct Heard(pub Value);

/// What a hook tells the CLI.
#[derive(Debug, PartialEq)]
pub enum Answer {
    /// Refuses the tool, for this reason.
    Deny(String),
    /// Passes this text to the model.
    Tell(String),
    /// Ends the call, for this reason.
    EndCall(String),
    /// Grants a request for permission.
    Grant,
    /// Refuses such a request, for this reason.
    Withhold(String),
    /// Gives the model another turn, with this text.
    Remind(String),
}

impl Heard {
    /// Returns the moment that the event reports, if it is one that Ralph follows.
    pub fn moment(&self) -> Option<Moment> {
        let event = &self.0;
        match event["hook_event_name"].as_str()? {
            "SessionStart" => Some(Moment::SessionStart),
            "PreToolUse" => Some(Moment::BeforeTool(self.tool())),
            "PostToolUse" | "PostToolUseFailure" => {
                let tool = self.tool();
                let response = &event["tool_response"];
                let error = &event["error"];
                let outcome = digest(format!("{}{response}{error}", tool.input));
                Some(Moment::AfterTool(tool, outcome))
            }
            "PermissionRequest" => Some(Moment::PermissionRequest(self.tool())),
            "Stop" => self.tasks_left().map(Moment::EndWithTasksLeft),
            _ => None,
        }
    }

    fn tasks_left(&self) -> Option<Vec<String>> {
        let event = &self.0;
        let tasks = event["background_tasks"].as_array()?.iter();
        let running = tasks.filter(|task| task["status"] == "running");
        let describe = |task: &Value| format!("{} (task {})", detail(task), task["id"]);
        let tasks: Vec<String> = running.map(describe).collect();
        let is_due = !tasks.is_empty() && event["stop_hook_active"] != true;
        (is_due && has_block(event["last_assistant_message"].as_str()?)).then_some(tasks)
    }

    /// Returns the use of a tool that the event is about.
    fn tool(&self) -> Tool {
        let event = &self.0;
        let short = |key: &str| text::line(event[key].as_str().unwrap_or_default(), MAX_NAME_BYTES);
        let name = short("tool_name");

        // Paths are shown from the folder that the worker is in.
        let mut detail = detail(&event["tool_input"]);
        if let Some(folder) = event["cwd"].as_str() {
            detail = detail.replace(&format!("{folder}/"), "");
        }

        // Models reword the description even when they repeat a command exactly.
        let mut input = event["tool_input"].clone();
        if let Some(fields) = input.as_object_mut() {
            fields.remove("description");
        }
        let tool = Tool {
            id: short("tool_use_id"),
            detail,
            input: digest(format!("{name}{input}")),
            timeout_ms: input["timeout"].as_u64().unwrap_or(0),
            may_switch_branch: false,
            may_linger: input["run_in_background"] == true,
            name,
        };
        tool.running(self.command().unwrap_or_default())
    }

    /// Returns the shell command that the tool is about to run.
    pub fn command(&self) -> Option<&str> {
        self.0["tool_input"]["command"].as_str()
    }

    /// Returns the folder that the worker's shell is in.
    pub fn folder(&self) -> Option<&Path> {
        self.0["cwd"].as_str().map(Path::new)
    }

    /// Returns the file that the tool is about to write.
    pub fn file_to_write(&self) -> Option<&str> {
        let input = &self.0["tool_input"];
        let path = input["file_path"]
            .as_str()
            .or(input["notebook_path"].as_str());
        path.filter(|_| self.0["tool_name"] != "Read")
    }

    /// Whether the tool starts a subagent in a worktree of its own, or on another machine.
    pub fn starts_an_agent_elsewhere(&self) -> bool {
        let is_an_agent = matches!(self.0["tool_name"].as_str(), Some("Agent" | "Task"));
        is_an_agent && self.0["tool_input"]["isolation"].is_string()
    }

    /// Returns the path of the file in which the CLI records the session.
    pub fn transcript(&self) -> Option<String> {
        self.0["transcript_path"].as_str().map(str::to_owned)
    }

    /// Whether the event is a subagent's, whose context ends with it.
    pub fn is_subagent(&self) -> bool {
        self.0["agent_id"].is_string()
    }

    /// Returns what the hook must print to give `answer` to this event.
    pub fn answer(&self, answer: &Answer) -> String {
        let event_name = &self.0["hook_event_name"];
        let decision = |decision: Value| json!({ "hookSpecificOutput": { "hookEventName": event_name, "decision": decision } });
        let reply = match answer {
            Answer::Deny(reason) => json!({
                "hookSpecificOutput": {
                    "hookEventName": event_name,
                    "permissionDecision": "deny",
                    "permissionDecisionReason": reason,
                }
            }),
            Answer::Tell(text) => json!({
                "hookSpecificOutput": {
                    "hookEventName": event_name,
                    "additionalContext": text,
                }
            }),
            Answer::Grant => decision(json!({ "behavior": "allow" })),
            Answer::Withhold(reason) => decision(json!({ "behavior": "deny", "message": reason })),
            Answer::Remind(text) => json!({ "decision": "block", "reason": text }),
            Answer::EndCall(reason) => json!({ "continue": false, "stopReason": reason }),
        };
        reply.to_string()
    }
}

/// Whether the session's transcript holds this tool's result. A denied tool fires no closing hook,
/// but it does have a result there.
pub fn has_result(transcript: &Path, tool: &Tool) -> bool {
    let mention = format!("\"tool_use_id\":{}", json!(tool.id));
    files::tail(transcript, TRANSCRIPT_TAIL_BYTES).contains(&mention)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reworded_description_does_not_make_a_new_command() {
        let described = |description: &str| {
            let input = json!({ "command": "ls", "description": description });
            Heard(json!({ "tool_name": "Bash", "tool_input": input })).tool()
        };

        assert_eq!(described("List files"), described("Look around"));
    }

    #[test]
    fn a_path_is_shown_from_the_workers_folder() {
        let input = json!({ "file_path": "/shop/src/cart.rs" });
        let heard = Heard(json!({ "cwd": "/shop", "tool_input": input }));

        assert_eq!(heard.tool().detail, "src/cart.rs");
    }
}
