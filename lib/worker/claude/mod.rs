//! Claude Code, 2.0.76 or newer, as a worker.
//!
//! [`release`] finds out what the installed CLI supports, and [`command_line`] starts a call.
//! [`events`] reads the output as it arrives, and [`reply`] completes the reply, with the help of
//! [`usage`] and [`denials`].

mod command_line;
mod denials;
mod events;
mod release;
mod reply;
mod usage;

use std::env;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

pub(super) use self::events::Memo;
use self::release::Release;
use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker, installation};
use crate::exec::process::{Program, which};
use crate::policy::session::Session;
use crate::project::settings::Settings;

const INSTALL_HINT: &str = "install it with `npm install -g @anthropic-ai/claude-code`";
const NPX_COMMAND: [&str; 2] = ["npx", "@anthropic-ai/claude-code"];
const API_KEY_VARIABLE: &str = "ANTHROPIC_API_KEY";

pub(super) struct Claude {
    program: Program,
    origin: Origin,
    release: Release,
    format: Format,
}

/// Where the CLI comes from.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Installed,
    /// `claude` is missing, so `npx` fetches it.
    Npx,
}

/// The form of the CLI's output.
#[derive(Clone, Copy, PartialEq)]
enum Format {
    Text,
    Json,
}

impl Claude {
    /// Finds the CLI, and fails if it is too old.
    pub(super) async fn open(settings: &Settings, root: &Path) -> Result<Self> {
        let (mut program, origin) = locate(settings, root)?;
        // Without this, `npx` would ask before it downloads the CLI.
        program.set("npm_config_yes", "true");

        let release = if settings.dry_run {
            Release::UNKNOWN
        } else {
            Release::ask(&program, root).await?
        };
        let format = if settings.output_format == "json" || settings.live {
            Format::Json
        } else {
            Format::Text
        };
        Ok(Self {
            program,
            origin,
            release,
            format,
        })
    }
}

/// Finds the CLI. If `claude` is missing and the user named no command, `npx` stands in for it.
fn locate(settings: &Settings, root: &Path) -> Result<(Program, Origin)> {
    let has_npx = || which("npx", root, settings.exported_path()).is_some();
    match installation::locate(settings, root, &["claude"], INSTALL_HINT) {
        Ok(program) => Ok((program, Origin::Installed)),
        Err(_) if settings.command.is_empty() && has_npx() => {
            let program = installation::locate(settings, root, &NPX_COMMAND, INSTALL_HINT)?;
            Ok((program, Origin::Npx))
        }
        Err(error) => Err(error),
    }
}

fn has_api_key(settings: &Settings) -> bool {
    let mut exports = settings.exports.iter();
    let is_exported = exports.any(|(name, _)| name == API_KEY_VARIABLE);
    let is_inherited = env::var_os(API_KEY_VARIABLE).is_some_and(|key| !key.is_empty());
    is_exported || is_inherited
}

impl Worker for Claude {
    fn name(&self) -> &'static str {
        "claude"
    }

    fn abilities(&self) -> Abilities {
        let is_json = self.format == Format::Json;
        Abilities {
            hooks: true,
            names_sessions: true,
            streams_events: is_json,
            reports_cost: is_json,
            reports_tokens: is_json,
            limits_turns: true,
            read_only: true,
        }
    }

    fn remarks(&self, settings: &Settings) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.origin == Origin::Npx {
            let remark = "`claude` is not installed, so Ralph uses `npx @anthropic-ai/claude-code`";
            remarks.push(remark.to_owned());
        }
        if has_api_key(settings) {
            let remark =
                "ANTHROPIC_API_KEY is set: that API key will be billed, not a subscription";
            remarks.push(remark.to_owned());
        }
        remarks
    }

    fn sign_in(&self) -> &'static str {
        "start `claude` and type /login, or mend ANTHROPIC_API_KEY"
    }

    fn sign_in_check(&self) -> Option<Program> {
        // A release without this command would take the words for a prompt, and make a call.
        if !self.release.has_auth_status() {
            return None;
        }
        Some(self.program.with(&["auth", "status"]))
    }

    fn version_check(&self) -> Option<Program> {
        Some(self.program.with(&["--version"]))
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        let mut paths = vec![
            installation::state_folder("CLAUDE_CONFIG_DIR", ".claude"),
            installation::in_home(".claude.json"),
        ];
        // The user's own `command` may start `npx` too, so this does not go by `origin`.
        if self.program.words[0].ends_with("npx") {
            paths.push(installation::in_home(".npm"));
        }
        paths
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        command_line::build(self, call)
    }

    fn read(&self, event: Value, draft: &mut Draft) -> Vec<Live> {
        match self.format {
            Format::Json => events::read(event, draft),
            Format::Text => Vec::new(),
        }
    }

    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let earlier_totals = match resumed {
            Some(session) if self.release.may_carry_totals_over() => Some(session.totals),
            _ => None,
        };
        reply::complete(draft, finished, self.format, earlier_totals)
    }
}
