//! Hermes Agent, 0.19.0 or newer.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker};
use crate::exec::process::Program;
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::{Failure, Kind};
use crate::policy::session::{Session, is_valid_id};
use crate::project::settings::Settings;

pub struct Hermes {
    program: Program,
    /// The user's `command` goes on to `chat`, perhaps with flags of their own.
    chat: Program,
    has_query_file: bool,
}

/// What `hermes sessions export` prints. The numbers are the session's running totals.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Export {
    input_tokens: Option<u64>,
    output_tokens: Option<u64>,
    cache_read_tokens: Option<u64>,
    estimated_cost_usd: Option<f64>,
    cost_status: Option<String>,
    messages: Vec<Message>,
}

#[derive(Deserialize)]
struct Message {
    role: String,
    #[serde(default)]
    content: Value,
}

impl Hermes {
    pub async fn open(settings: &Settings, root: &Path) -> Result<Self> {
        let mut program = super::locate(
            settings,
            root,
            &["hermes"],
            "install it with `pipx install hermes-agent`",
        )?;
        let own = program
            .words
            .iter()
            .position(|word| word == "chat")
            .map(|at| program.words.split_off(at));
        let chat = program.with(&own.unwrap_or(vec!["chat".into()]));
        let help = if settings.dry_run {
            String::new()
        } else {
            super::ask(&program, &["chat", "--help"], root).await
        };
        Ok(Self {
            program,
            chat,
            has_query_file: help.contains("--query-file"),
        })
    }
}

/// Hermes has no flag for its thinking level, but lays a managed folder's settings over the user's. Ralph uses that
/// only where no administrator does.
fn is_managed() -> bool {
    std::env::var_os("HERMES_MANAGED_DIR").is_some() || Path::new("/etc/hermes").exists()
}

fn session_id(finished: &Finished, resumed: Option<&Session>) -> Option<String> {
    let printed = finished
        .stderr
        .lines()
        .rev()
        .find_map(|line| line.trim().strip_prefix("session_id: "));
    printed
        .filter(|id| is_valid_id(id))
        .or(resumed.map(|session| session.id.as_str()))
        .map(Into::into)
}

impl Worker for Hermes {
    fn name(&self) -> &'static str {
        "hermes"
    }

    fn abilities(&self) -> Abilities {
        Abilities {
            reports_tokens: true,
            limits_turns: true,
            ..Abilities::default()
        }
    }

    fn remarks(&self, settings: &Settings) -> Vec<String> {
        let unguarded = "Hermes has no permission rules or guard rails without a terminal: it can run any command, `git push` included; `--sandbox` confines what it writes";
        let no_effort =
            "`effort` has no effect: an administrator manages this machine's Hermes settings";
        [unguarded]
            .into_iter()
            .chain(settings.effort.filter(|_| is_managed()).map(|_| no_effort))
            .map(Into::into)
            .collect()
    }

    fn sign_in(&self) -> &'static str {
        "run `hermes setup`"
    }

    fn version_check(&self) -> Option<Program> {
        Some(self.program.with(&["--version"]))
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        vec![super::home_folder("HERMES_HOME", ".hermes")]
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let mut program = self
            .chat
            .with(&["-Q", "--cli", "--yolo", "--source", "tool"]);
        program.option("--max-turns", call.settings.max_turns);
        program.option(
            "-m",
            call.model.map(Into::into).or(std::env::var("HERMES_MODEL")
                .ok()
                .filter(|model| !model.is_empty())),
        );
        program.option("--resume", call.resume.map(|session| &session.id));
        if self.has_query_file {
            program.option(
                "--query-file",
                Some(super::stage(call, "message.md", call.message)?.display()),
            );
        } else {
            program.words.push(format!(
                "--query={}",
                super::as_argument(call, call.message)?
            ));
        }
        program.set("HERMES_EPHEMERAL_SYSTEM_PROMPT", call.protocol);
        program.set("HERMES_VERIFY_ON_STOP", 0);
        if let Some(effort) = call.effort.filter(|_| !is_managed()) {
            let level = if effort == Effort::Off {
                "none"
            } else {
                effort.name()
            };
            super::stage(
                call,
                "hermes/config.yaml",
                &format!("agent:\n  reasoning_effort: {level}\n"),
            )?;
            program.set("HERMES_MANAGED_DIR", call.scratch.join("hermes").display());
        }
        Ok(program)
    }

    fn read(&self, _event: Value, _draft: &mut Draft) -> Vec<Live> {
        Vec::new()
    }

    /// Stdout also holds diffs of written files, so the final message is taken from the session itself.
    fn follow_up(&self, finished: &Finished, resumed: Option<&Session>) -> Option<Program> {
        Some(self.program.with(&[
            "sessions",
            "export",
            "--session-id",
            &session_id(finished, resumed)?,
            "-",
        ]))
    }

    fn reply(&self, _draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let mut reply = Reply {
            session: session_id(finished, resumed),
            ..Reply::default()
        };
        let file = finished
            .follow_up
            .as_ref()
            .and_then(|path| std::fs::File::open(path).ok());
        let export = file.and_then(|file| {
            serde_json::from_reader::<_, Export>(std::io::BufReader::new(file)).ok()
        });
        if let Some(export) = &export {
            let cached_tokens = export.cache_read_tokens.unwrap_or(0);
            let totals = Usage {
                cost_usd: export
                    .estimated_cost_usd
                    .filter(|_| export.cost_status.as_deref() != Some("unknown")),
                tokens: [export.input_tokens, export.output_tokens]
                    .into_iter()
                    .flatten()
                    .fold(cached_tokens, u64::saturating_add),
                cached_tokens,
            };
            let earlier = resumed.filter(|session| Some(&session.id) == reply.session.as_ref());
            (reply.usage, reply.totals) = (
                totals.since(earlier.map(|session| session.totals).unwrap_or_default()),
                Some(totals),
            );
            let this_turn = export
                .messages
                .iter()
                .rev()
                .take_while(|message| message.role != "user");
            reply.text = this_turn
                .filter(|message| message.role == "assistant")
                .find_map(|message| message.content.as_str())
                .unwrap_or_default()
                .into();
        }
        if finished.code != 0 {
            let own_words = |line: &&str| {
                !line.starts_with(['+', '-', '@'])
                    && !line.contains("session_id:")
                    && !line.contains("Resumed session")
            };
            let [stdout, stderr] = [&finished.stdout, &finished.stderr]
                .map(|output| output.lines().filter(own_words).collect::<Vec<_>>());
            // An API failure is the last line; without a session, Hermes never began and all of the output is its own.
            let mut stdout = stdout.into_iter().filter(|line| !line.trim().is_empty());
            let said = if reply.session.is_some() {
                stdout.next_back()
            } else {
                stdout.next()
            };
            reply.failure = Some(finished.failure(&[said.unwrap_or_default(), &stderr.join("\n")]));
        } else if export.is_none() {
            reply.failure = Some(Failure::new(
                Kind::Unknown,
                "no final message: `hermes sessions export` did not give the session",
            ));
        }
        reply
    }
}
