//! Claude Code, 2.0.76 or newer.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker, claude_hooks};
use crate::error::problem;
use crate::exec::process::{Program, which};
use crate::policy::Time;
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::{Failure, Kind};
use crate::policy::session::{Context, Session};
use crate::policy::shell;
use crate::policy::tools::Denial;
use crate::project::settings::Settings;
use crate::text::{self, re};

const OLDEST: [u32; 3] = [2, 0, 76];
const INSTALL: &str = "install it with `npm install -g @anthropic-ai/claude-code`";

pub struct Claude {
    program: Program,
    version: Option<[u32; 3]>,
    through_npx: bool,
    has_effort: bool,
    as_json: bool,
}

impl Claude {
    pub async fn open(settings: &Settings, root: &Path) -> Result<Self> {
        let installed = super::locate(settings, root, &["claude"], INSTALL);
        let through_npx =
            installed.is_err() && settings.command.is_empty() && which("npx", root, None).is_some();
        let mut program = if through_npx {
            super::locate(
                settings,
                root,
                &["npx", "@anthropic-ai/claude-code"],
                INSTALL,
            )?
        } else {
            installed?
        };
        program.set("npm_config_yes", "true");

        let answer = if settings.dry_run {
            String::new()
        } else {
            super::ask(&program, &["--version"], root).await
        };
        let version = re!(r"^\s*([0-9]{1,6})\.([0-9]{1,6})\.([0-9]{1,6})")
            .captures(&answer)
            .filter(|_| answer.contains("Claude"));
        let version =
            version.map(|found| found.extract::<3>().1.map(|part| part.parse().unwrap_or(0)));
        if version.is_some_and(|version| version < OLDEST) {
            return Err(problem(
                format!("{} is too old: Ralph needs 2.0.76 or newer", answer.trim()),
                INSTALL,
            ));
        }
        // The release that brought `--effort` is not known, so between the two that Ralph is tested with, ask.
        let has_effort = match version {
            Some(OLDEST) => false,
            Some(version) if version < [2, 1, 358] => super::ask(&program, &["--help"], root)
                .await
                .contains("--effort"),
            _ => true,
        };
        Ok(Self {
            program,
            version,
            through_npx,
            has_effort,
            as_json: settings.output_format == "json" || settings.live,
        })
    }

    fn permissions(program: &mut Program, call: &Call) {
        let mut denied: Vec<String> = call
            .settings
            .guarded
            .iter()
            .map(|command| format!("Bash({command}:*)"))
            .collect();
        denied.extend(call.off_limits.iter().map(|file| format!("Edit(./{file})")));
        if call.read_only {
            *program = program.with(&["--tools", "Read,Glob,Grep", "--strict-mcp-config"]);
            denied = ["Bash", "Edit", "Write", "NotebookEdit"]
                .map(Into::into)
                .into();
        } else if call.settings.skip_permissions {
            program.words.push("--dangerously-skip-permissions".into());
        } else {
            // `acceptEdits` allows edits inside the project only, where a bare `Write` rule would allow them anywhere.
            *program = program.with(&["--permission-mode", "acceptEdits", "--allowedTools"]);
            for rule in super::allowed_rules(call.settings) {
                // Older releases match nothing with `Bash(git *)`, and every release takes `Bash(git:*)`.
                let older = shell::rule_prefix(&rule)
                    .filter(|prefix| !prefix.is_empty() && !rule.ends_with(":*)"));
                let older = older
                    .map(|prefix| format!("Bash({prefix}:*)"))
                    .or((rule == "Bash(*)").then(|| "Bash".into()));
                program.words.extend([rule].into_iter().chain(older));
            }
        }
        if !denied.is_empty() {
            program.words.push("--disallowedTools".into());
            program.words.extend(denied);
        }
    }

    fn thinking(&self, program: &mut Program, effort: Effort) {
        if self.has_effort {
            program.option("--effort", Some(effort.max(Effort::Low).name()));
        }
        if !self.has_effort || effort == Effort::Off {
            program.set(
                "MAX_THINKING_TOKENS",
                [0, 1024, 4000, 10_000, 20_000, 31_999, 31_999][effort as usize],
            );
        }
    }

    /// Newer releases carry `total_cost_usd` and `modelUsage` on across `--resume`, while `usage` is always the call's
    /// own. Totals that hold both the earlier ones and this call are running totals.
    fn account(&self, result: &Value, resumed: Option<&Session>, reply: &mut Reply) {
        let usage = if result["usage"].is_object() {
            &result["usage"]
        } else {
            &result["metadata"]["usage"]
        };
        let own = tokens(
            [usage],
            [
                "input_tokens",
                "output_tokens",
                "cache_read_input_tokens",
                "cache_creation_input_tokens",
            ],
        );
        let models = || {
            result["modelUsage"]
                .as_object()
                .into_iter()
                .flat_map(|models| models.values())
        };
        let mut totals = tokens(
            models(),
            [
                "inputTokens",
                "outputTokens",
                "cacheReadInputTokens",
                "cacheCreationInputTokens",
            ],
        );
        totals.cost_usd = result["total_cost_usd"]
            .as_f64()
            .filter(|cost| *cost >= 0.0);
        let earlier = resumed.map(|session| session.totals).filter(|earlier| {
            let holds_both = totals.tokens >= earlier.tokens.saturating_add(own.tokens)
                && totals.cost_usd >= earlier.cost_usd;
            self.version != Some(OLDEST) && earlier.tokens > 0 && holds_both
        });
        reply.usage = match earlier {
            Some(earlier) => totals.since(earlier),
            None if totals.tokens > own.tokens => totals,
            None => Usage {
                cost_usd: totals.cost_usd,
                ..own
            },
        };
        reply.totals = (totals.tokens > 0).then_some(totals);
        let busiest = models().max_by_key(|model| {
            model["inputTokens"]
                .as_u64()
                .unwrap_or(0)
                .saturating_add(model["cacheReadInputTokens"].as_u64().unwrap_or(0))
        });
        if let Some(context) = &mut reply.context {
            context.window = busiest
                .and_then(|model| model["contextWindow"].as_u64())
                .filter(|window| *window > 0);
        }
    }
}

impl Worker for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn abilities(&self) -> Abilities {
        let json = self.as_json;
        Abilities {
            hooks: true,
            names_sessions: true,
            streams_events: json,
            reports_cost: json,
            reports_tokens: json,
            limits_turns: true,
            read_only: true,
        }
    }

    fn remarks(&self, settings: &Settings) -> Vec<String> {
        let exported = settings
            .exports
            .iter()
            .any(|(name, _)| name == "ANTHROPIC_API_KEY");
        let keyed =
            exported || std::env::var_os("ANTHROPIC_API_KEY").is_some_and(|key| !key.is_empty());
        let remarks = [
            (
                self.through_npx,
                "`claude` is not installed, so Ralph uses `npx @anthropic-ai/claude-code`",
            ),
            (
                keyed,
                "ANTHROPIC_API_KEY is set: that API key will be billed, not a subscription",
            ),
        ];
        remarks
            .into_iter()
            .filter(|(applies, _)| *applies)
            .map(|(_, remark)| remark.into())
            .collect()
    }

    fn sign_in(&self) -> &'static str {
        "start `claude` and type /login, or mend ANTHROPIC_API_KEY"
    }

    fn sign_in_check(&self) -> Option<Program> {
        // A release without this command would take the words for a prompt, and make a call.
        self.version
            .filter(|version| *version >= [2, 1, 358])
            .map(|_| self.program.with(&["auth", "status"]))
    }

    fn version_check(&self) -> Option<Program> {
        Some(self.program.with(&["--version"]))
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        let home = std::env::home_dir().unwrap_or_default();
        let npm = self.program.words[0]
            .ends_with("npx")
            .then(|| home.join(".npm"));
        [
            super::home_folder("CLAUDE_CONFIG_DIR", ".claude"),
            home.join(".claude.json"),
        ]
        .into_iter()
        .chain(npm)
        .collect()
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let settings = call.settings;
        let mut program = self.program.with(match (settings.live, self.as_json) {
            (true, _) => &["-p", "--output-format", "stream-json", "--verbose"][..],
            (_, true) => &["-p", "--output-format", "json", "--verbose"],
            _ => &["-p", "--output-format", "text"],
        });
        program.option("--append-system-prompt", Some(call.protocol));
        program.option("--model", call.model);
        program.option(
            "--fallback-model",
            settings
                .fallback_model
                .as_deref()
                .filter(|fallback| Some(*fallback) != call.model),
        );
        program.option("--max-turns", settings.max_turns);
        program.option("--max-budget-usd", call.cost_left);
        if let Some(effort) = call.effort {
            self.thinking(&mut program, effort);
        }
        Self::permissions(&mut program, call);
        program.option(
            "--settings",
            Some(claude_hooks::settings(call.hook, settings.hook_timeout)),
        );
        match call.resume {
            Some(session) => program.option("--resume", Some(&session.id)),
            None => program.option("--session-id", Some(call.new_session)),
        }
        if settings.sandbox {
            // Without it, the CLI refuses to skip permissions as root.
            program.set("IS_SANDBOX", 1);
        }
        program.stdin = Some(super::stage(call, "message.md", call.message)?);
        Ok(program)
    }

    fn read(&self, mut event: Value, draft: &mut Draft) -> Vec<Live> {
        let kind = event["type"].as_str().unwrap_or_default();
        if !self.as_json
            || ![
                "result",
                "assistant",
                "user",
                "system",
                "rate_limit_event",
                "stream_event",
            ]
            .contains(&kind)
        {
            return Vec::new();
        }
        draft.structured = true;
        draft.reply.session = session_of(&event).or(draft.reply.session.take());
        match kind {
            "result" => {
                let subagents = |key: &str| event["subagent_stats"][key].as_u64().unwrap_or(0);
                draft.complete = subagents("started_in_background")
                    <= subagents("completed").saturating_add(subagents("failed"));
                // A background task's closing remark does not take back what the worker said before it.
                if let (Some(earlier), Some(later)) = (
                    draft.reply.fields["result"].as_str(),
                    event["result"]
                        .as_str()
                        .filter(|_| event["is_error"] != true),
                ) {
                    event["result"] = format!("{}\n\n{later}", text::ends(earlier, 64_000)).into();
                }
                draft.reply.fields = event;
            }
            "rate_limit_event" => {
                draft.memo["limit"] = event.get("rate_limit_info").unwrap_or(&event).clone()
            }
            "assistant" => {
                draft.complete = false;
                return read_message(&event, draft);
            }
            _ => {}
        }
        Vec::new()
    }

    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let Draft {
            mut reply,
            structured,
            memo,
            ..
        } = draft;
        let untrusted = finished
            .stderr
            .lines()
            .filter(|line| re!(r"(?i-u)\btrust(ed)?\b").is_match(line));
        reply.warnings = untrusted
            .take(2)
            .map(|line| text::line(line, 400))
            .collect();
        let mut result = std::mem::take(&mut reply.fields);
        // The bash tool's forms have no `type`. Such an object is a result only as the whole output.
        if !structured && self.as_json {
            result = serde_json::from_str(&finished.stdout).unwrap_or_default();
            reply.session = session_of(&result);
        }
        if result.is_object() {
            self.account(&result, resumed, &mut reply);
            reply.text = [&result["result"], &result["summary"]]
                .into_iter()
                .find_map(Value::as_str)
                .unwrap_or_default()
                .into();
            reply.denials = result["permission_denials"]
                .as_array()
                .into_iter()
                .flatten()
                .take(20)
                .map(denial)
                .collect();
            // Reaching a cap on turns or cost is flagged as an error, but work was done.
            let subtype = result["subtype"].as_str().unwrap_or_default();
            reply.warnings.extend(
                (subtype == "error_max_turns").then(|| "a call was ended at `max_turns`".into()),
            );
            if !subtype.starts_with("error_max_")
                && (result["is_error"] == true || subtype.starts_with("error"))
            {
                let errors = result["errors"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str);
                let said = errors
                    .chain([reply.text.as_str()])
                    .collect::<Vec<_>>()
                    .join("\n");
                let said = if said.trim().is_empty() {
                    format!("{subtype} {}", finished.stderr)
                } else {
                    said
                };
                reply.failure = Some(Failure::classify(
                    &said,
                    result["api_error_status"].as_u64(),
                ));
            }
        } else if structured || finished.code != 0 || finished.stdout.trim().is_empty() {
            let own_words: Vec<&str> = finished
                .stdout
                .lines()
                .filter(|line| {
                    !structured || !line.trim_start().starts_with(['{', '[', '"', '}', ']'])
                })
                .collect();
            reply.failure = Some(finished.failure(&[
                &own_words.join("\n"),
                memo["own_words"].as_str().unwrap_or_default(),
                &finished.stderr,
            ]));
            // A CLI that refused to start has spent nothing.
            let never_began = !structured
                && reply
                    .failure
                    .as_ref()
                    .is_some_and(|failure| failure.kind != Kind::Unknown);
            reply.usage.cost_usd = (never_began && self.as_json).then_some(0.0);
        } else {
            reply.text.clone_from(&finished.stdout);
        }
        if let Some(failure) = reply
            .failure
            .as_mut()
            .filter(|_| memo["limit"]["status"] == "rejected")
        {
            *failure = Failure::new(Kind::UsageLimit, &failure.text);
            let epoch = memo["limit"]["resetsAt"].as_i64();
            failure.resets = epoch.and_then(|at| {
                Time::from_timestamp(if at > 100_000_000_000 { at / 1000 } else { at }, 0)
            });
            failure.one_model |= memo["limit"]["rateLimitType"]
                .as_str()
                .is_some_and(|kind| re!("opus|sonnet|haiku|fable").is_match(kind));
        }
        reply.fields = result;
        reply
    }
}

fn session_of(event: &Value) -> Option<String> {
    [
        &event["session_id"],
        &event["sessionId"],
        &event["metadata"]["session_id"],
    ]
    .into_iter()
    .find_map(Value::as_str)
    .map(Into::into)
}

fn read_message(event: &Value, draft: &mut Draft) -> Vec<Live> {
    let message = &event["message"];
    // The CLI words its own failures as a message of no model.
    if message["model"] == "<synthetic>" {
        draft.memo["own_words"] = message["content"][0]["text"].clone();
    }
    let input = tokens(
        [&message["usage"]],
        [
            "input_tokens",
            "",
            "cache_read_input_tokens",
            "cache_creation_input_tokens",
        ],
    );
    if input.tokens > 0 && event["parent_tool_use_id"].is_null() {
        draft.reply.context = Some(Context {
            tokens: input.tokens,
            window: None,
        });
    }
    // A call that is killed gives no result, so its requests are counted as they pass. One request's events share an id.
    if draft.memo["request"] != message["id"] {
        draft.memo["request"] = message["id"].clone();
        draft.reply.usage.tokens = draft.reply.usage.tokens.saturating_add(input.tokens);
        draft.reply.usage.cached_tokens = draft
            .reply
            .usage
            .cached_tokens
            .saturating_add(input.cached_tokens);
    }
    let blocks = message["content"].as_array().into_iter().flatten();
    let live = blocks.filter_map(|block| match block["type"].as_str()? {
        "text" => Some(Live::Text(block["text"].as_str()?.into())),
        "thinking" => Some(Live::Reasoning(block["thinking"].as_str()?.into())),
        "tool_use" => Some(Live::Tool {
            name: block["name"].as_str()?.into(),
            detail: claude_hooks::detail(&block["input"]),
        }),
        _ => None,
    });
    live.collect()
}

/// Sums usage objects, given their keys for input, output, cache reads and cache writes.
fn tokens<'a>(objects: impl IntoIterator<Item = &'a Value>, keys: [&str; 4]) -> Usage {
    objects.into_iter().fold(Usage::default(), |sum, object| {
        let add = |sum: u64, keys: &[&str]| {
            keys.iter()
                .filter_map(|key| object[key].as_u64())
                .fold(sum, u64::saturating_add)
        };
        Usage {
            cost_usd: None,
            tokens: add(sum.tokens, &keys),
            cached_tokens: add(sum.cached_tokens, &keys[2..]),
        }
    })
}

fn denial(denied: &Value) -> Denial {
    let (name, input) = (
        denied["tool_name"].as_str().unwrap_or("a tool"),
        &denied["tool_input"],
    );
    let rules: Vec<String> = match (input["command"].as_str(), input["file_path"].as_str()) {
        (Some(command), _) => {
            let guarded = shell::GUARDED
                .iter()
                .filter(|guarded| command.contains(*guarded))
                .map(|guarded| format!("Bash({guarded} *)"));
            let others = shell::rules_for(&text::head(command, 2000))
                .into_iter()
                .filter(|rule| !["Bash(git *)", "Bash(cd *)"].contains(&rule.as_str()));
            guarded.chain(others).take(4).collect()
        }
        (_, Some(path)) => vec![format!(
            "{}(/{path})",
            if name == "Read" { name } else { "Edit" }
        )],
        _ => Vec::new(),
    };
    let rule = if rules.is_empty() {
        name.into()
    } else {
        rules.join(",")
    };
    Denial {
        what: text::line(&format!("{name} {}", claude_hooks::detail(input)), 200),
        rule: text::line(&rule, 200),
    }
}
