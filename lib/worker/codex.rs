//! OpenAI's Codex CLI as a worker, through `codex exec --json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::reply::MAX_DETAIL_BYTES;
use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker, installation};
use crate::exec::process::Program;
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::Failure;
use crate::policy::session::Session;
use crate::project::settings::Settings;
use crate::text;

const INSTALL_HINT: &str = "install it with `npm install -g @openai/codex`";

const REMARK: &str = "Codex follows its own sandbox, not `allowed_tools` or Ralph's guard rails, \
    and reports tokens but no cost";

pub(super) struct Codex {
    program: Program,
}

impl Codex {
    /// Finds the CLI.
    pub(super) fn open(settings: &Settings, root: &Path) -> Result<Self> {
        let program = installation::locate(settings, root, &["codex"], INSTALL_HINT)?;
        Ok(Self { program })
    }
}

impl Worker for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            streams_events: true,
            reports_tokens: true,
            read_only: true,
            ..Abilities::default()
        }
    }

    fn remarks(&self, _settings: &Settings) -> Vec<String> {
        vec![REMARK.to_owned()]
    }

    fn sign_in(&self) -> &'static str {
        "run `codex login`"
    }

    fn sign_in_check(&self) -> Option<Program> {
        Some(self.program.with(&["login", "status"]))
    }

    fn version_check(&self) -> Option<Program> {
        Some(self.program.with(&["--version"]))
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        vec![installation::state_folder("CODEX_HOME", ".codex")]
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let mut program = self.program.clone();
        program.args(&["exec", "--json", "--skip-git-repo-check"]);
        configure(&mut program, "approval_policy", "never");
        add_sandbox(&mut program, call);
        program.option("--model", call.model);
        configure(&mut program, "developer_instructions", call.protocol);
        if let Some(effort) = call.effort {
            configure(&mut program, "model_reasoning_effort", level(effort));
        }
        program.option("resume", call.resume.map(|session| &session.id));
        // A dash in place of the prompt tells Codex to read it from stdin.
        program.args(&["-"]);
        program.stdin = Some(call.prompt_file(call.message)?);
        Ok(program)
    }

    fn read(&self, event: Value, draft: &mut Draft) -> Vec<Live> {
        let reply = &mut draft.reply;
        let mut live = None;
        match string(&event["type"]) {
            "thread.started" => reply.session = Some(string(&event["thread_id"]).to_owned()),
            "item.started" => live = read_started_item(&event["item"]),
            "item.completed" => live = read_completed_item(&event["item"], reply),
            "turn.completed" => {
                reply.totals = Some(read_totals(&event["usage"]));
                draft.complete = true;
            }
            "turn.failed" => {
                let said = string(&event["error"]["message"]);
                reply.failure = Some(Failure::classify(said, None));
            }
            _ => {}
        }
        live.into_iter().collect()
    }

    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let mut reply = draft.reply;
        if let Some(totals) = reply.totals {
            // The counts run on across a resume.
            let earlier = resumed.map(|session| session.totals).unwrap_or_default();
            reply.usage = totals.since(earlier);
        } else if reply.failure.is_none() {
            // The turn never completed, and no event said why.
            reply.failure = Some(finished.failure(&[&finished.stderr]));
        }
        reply
    }
}

/// Overrides one of Codex's own settings. It reads the value as TOML, which takes a JSON string.
fn configure(program: &mut Program, key: &str, value: &str) {
    program.args(&["-c", &format!("{key}={}", json!(value))]);
}

/// Chooses what Codex's own sandbox lets it write.
fn add_sandbox(program: &mut Program, call: &Call) {
    if call.read_only {
        program.args(&["--sandbox", "read-only"]);
    } else if call.settings.skip_permissions {
        program.args(&["--sandbox", "danger-full-access"]);
    } else {
        program.args(&["--sandbox", "workspace-write"]);
        // The git directories are read-only unless they are named, and the worker must commit.
        for folder in call.git_dirs {
            program.option("--add-dir", Some(folder.display()));
        }
    }
}

/// Returns the nearest thinking level that Codex has.
fn level(effort: Effort) -> &'static str {
    match effort {
        Effort::Off => "none",
        _ => effort.min(Effort::Xhigh).name(),
    }
}

/// Returns what there is to show when an item, which is one step of a turn, starts.
fn read_started_item(item: &Value) -> Option<Live> {
    match string(&item["type"]) {
        "command_execution" => Some(tool("Shell", &item["command"])),
        "mcp_tool_call" => Some(tool("MCP", &item["tool"])),
        _ => None,
    }
}

/// Returns what there is to show when an item ends. The latest message becomes the reply's text.
fn read_completed_item(item: &Value, reply: &mut Reply) -> Option<Live> {
    match string(&item["type"]) {
        "agent_message" => {
            reply.text = string(&item["text"]).to_owned();
            Some(Live::Text(reply.text.clone()))
        }
        "reasoning" => Some(Live::Reasoning(string(&item["text"]).to_owned())),
        "file_change" => Some(tool("Edit", &item["changes"][0]["path"])),
        _ => None,
    }
}

/// Reads the session's totals. Its count of input tokens includes the cached ones.
fn read_totals(usage: &Value) -> Usage {
    let count = |key: &str| usage[key].as_u64().unwrap_or(0);
    Usage {
        cost_usd: None,
        tokens: count("input_tokens").saturating_add(count("output_tokens")),
        cached_tokens: count("cached_input_tokens"),
    }
}

fn tool(name: &str, detail: &Value) -> Live {
    Live::Tool {
        name: name.to_owned(),
        detail: text::line(string(detail), MAX_DETAIL_BYTES),
    }
}

/// Returns the text of a JSON string, or nothing for any other value.
fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Effort::Off, "none")]
    #[case(Effort::High, "high")]
    #[case(Effort::Max, "xhigh")]
    fn effort_becomes_the_nearest_level(#[case] effort: Effort, #[case] expected: &str) {
        assert_eq!(level(effort), expected);
    }
}
