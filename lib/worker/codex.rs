//! OpenAI's Codex CLI, through `codex exec --json`.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::{Value, json};

use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker};
use crate::exec::process::Program;
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::Failure;
use crate::policy::session::Session;
use crate::project::settings::Settings;
use crate::text;

pub struct Codex {
    program: Program,
}

impl Codex {
    pub fn open(settings: &Settings, root: &Path) -> Result<Self> {
        Ok(Self {
            program: super::locate(
                settings,
                root,
                &["codex"],
                "install it with `npm install -g @openai/codex`",
            )?,
        })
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
        vec![
            "Codex follows its own sandbox, not `allowed_tools` or Ralph's guard rails, and reports tokens but no cost"
                .into(),
        ]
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
        vec![super::home_folder("CODEX_HOME", ".codex")]
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let mut program = self.program.with(&[
            "exec",
            "--json",
            "--skip-git-repo-check",
            "-c",
            "approval_policy=\"never\"",
        ]);
        match (call.read_only, call.settings.skip_permissions) {
            (true, _) => program.option("--sandbox", Some("read-only")),
            (_, true) => program.option("--sandbox", Some("danger-full-access")),
            _ => {
                program.option("--sandbox", Some("workspace-write"));
                // Its sandbox keeps the git directory read-only unless told otherwise, and the worker must commit.
                call.git_dirs
                    .iter()
                    .for_each(|folder| program.option("--add-dir", Some(folder.display())));
            }
        }
        program.option("--model", call.model);
        // A JSON string is also a TOML string.
        program.option(
            "-c",
            Some(format!("developer_instructions={}", json!(call.protocol))),
        );
        let level = call.effort.map(|effort| {
            if effort == Effort::Off {
                "none"
            } else {
                effort.min(Effort::Xhigh).name()
            }
        });
        program.option(
            "-c",
            level.map(|level| format!("model_reasoning_effort=\"{level}\"")),
        );
        program.option("resume", call.resume.map(|session| &session.id));
        program.words.push("-".into());
        program.stdin = Some(super::stage(call, "message.md", call.message)?);
        Ok(program)
    }

    fn read(&self, event: Value, draft: &mut Draft) -> Vec<Live> {
        let (reply, item) = (&mut draft.reply, &event["item"]);
        let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let tool = |name: &str, detail: &Value| {
            vec![Live::Tool {
                name: name.into(),
                detail: text::line(&text(detail), 120),
            }]
        };
        match (
            event["type"].as_str().unwrap_or_default(),
            item["type"].as_str().unwrap_or_default(),
        ) {
            ("thread.started", _) => reply.session = Some(text(&event["thread_id"])),
            ("item.completed", "agent_message") => {
                reply.text = text(&item["text"]);
                return vec![Live::Text(reply.text.clone())];
            }
            ("item.completed", "reasoning") => return vec![Live::Reasoning(text(&item["text"]))],
            ("item.started", "command_execution") => return tool("Shell", &item["command"]),
            ("item.started", "mcp_tool_call") => return tool("MCP", &item["tool"]),
            ("item.completed", "file_change") => return tool("Edit", &item["changes"][0]["path"]),
            ("turn.completed", _) => {
                let count = |key: &str| event["usage"][key].as_u64().unwrap_or(0);
                let tokens = count("input_tokens").saturating_add(count("output_tokens"));
                reply.totals = Some(Usage {
                    cost_usd: None,
                    tokens,
                    cached_tokens: count("cached_input_tokens"),
                });
                draft.complete = true;
            }
            ("turn.failed", _) => {
                reply.failure = Some(Failure::classify(&text(&event["error"]["message"]), None))
            }
            _ => {}
        }
        Vec::new()
    }

    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let mut reply = draft.reply;
        match reply.totals {
            // The counts run on across a resume.
            Some(totals) => {
                reply.usage =
                    totals.since(resumed.map(|session| session.totals).unwrap_or_default())
            }
            None => {
                reply.failure = reply
                    .failure
                    .or_else(|| Some(finished.failure(&[&finished.stderr])))
            }
        }
        reply
    }
}
