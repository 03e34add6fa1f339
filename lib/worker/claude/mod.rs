//! Claude Code, 2.0.76 or newer, as a worker.
//!
//! [`release`] finds out what the installed CLI supports, and [`command_line`] starts a call.
//! [`events`] reads the output as it arrives, and [`reply`] completes the reply, with the help of
//! [`usage`] and [`denials`].

mod account;
mod background;
mod command_line;
mod denials;
mod events;
mod release;
mod reply;
mod usage;
mod users_settings;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use self::account::Account;
pub(super) use self::events::Memo;
use self::release::Release;
pub use self::users_settings::UsersSettings;
use super::{Abilities, Billing, Call, Draft, Finished, Live, Reply, Worker, installation};
use crate::exec::process::{Program, which};
use crate::policy::session::Session;
use crate::project::settings::Settings;

const INSTALL_HINT: &str = "install it with `npm install -g @anthropic-ai/claude-code`";
const NPX_COMMAND: [&str; 2] = ["npx", "@anthropic-ai/claude-code"];

pub(super) struct Claude {
    program: Program,
    origin: Origin,
    release: Release,
    format: Format,
    account: Account,
    /// Whether the output is asked for as a stream of events.
    streams: bool,
    has_hooks_turned_off: bool,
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
        let account = Account::ask(&program, &release, root).await;
        Ok(Self {
            // Only a stream tells of overage and of background tasks before the call is over.
            streams: settings.live || (format == Format::Json && account.has_answered),
            has_hooks_turned_off: UsersSettings::of(root).turn_hooks_off(),
            account,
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
            always_streams: self.streams,
            reports_quota: is_json,
            has_permission_modes: true,
            reports_cost: is_json,
            reports_tokens: is_json,
            limits_turns: true,
            read_only: true,
        }
    }

    fn remarks(&self, _settings: &Settings) -> Vec<String> {
        let mut remarks = Vec::new();
        if self.origin == Origin::Npx {
            let remark = "`claude` is not installed, so Ralph uses `npx @anthropic-ai/claude-code`";
            remarks.push(remark.to_owned());
        }
        if let Some(Billing::ApiKey(source)) = &self.account.billing {
            let billed = "that API key will be billed, not a subscription";
            remarks.push(format!("{source} is set: {billed}"));
        }
        if self.has_hooks_turned_off {
            let remark = "your Claude Code settings have `disableAllHooks`; Ralph's guards are \
                          hooks, so its calls turn all hooks on again, yours too";
            remarks.push(remark.to_owned());
        }
        remarks
    }

    fn billing(&self) -> Option<Billing> {
        // An API key has a warning among the remarks.
        let billing = self.account.billing.clone();
        billing.filter(|billing| !matches!(billing, Billing::ApiKey(_)))
    }

    fn subscription(&self) -> Option<u64> {
        let account = &self.account;
        account.may_be_a_subscription().then_some(account.id)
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
