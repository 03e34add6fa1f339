//! The coding agents that Ralph drives, which it calls workers.
//!
//! A [`Worker`] turns a [`Call`] into a command line, and its CLI's output into one [`Reply`], so
//! nothing above this module knows which CLI ran. [`open`] is the way in. While a call runs,
//! [`output`] follows what it prints, and [`splitter`] finds the JSON events in that.

mod abilities;
mod call;
mod claude;
pub mod claude_hooks;
mod codex;
mod command;
mod hermes;
mod identity;
mod installation;
pub mod output;
mod permissions;
mod reply;
mod sandbox;
pub mod splitter;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use serde_json::Value;

pub use self::abilities::{Abilities, check_abilities};
pub use self::call::Call;
pub use self::claude::UsersSettings;
pub use self::identity::identity;
pub use self::permissions::allowed_rules;
pub use self::reply::{Draft, Finished, Live, Reply};
pub use self::sandbox::sandbox_for;
use crate::exec::process::Program;
use crate::policy::session::Session;
use crate::project::settings::Settings;

/// What a worker's calls are billed to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Billing {
    /// A subscription, with the name of its plan if that is known.
    Subscription(Option<String>),
    /// An API key, which comes from this source.
    ApiKey(String),
    /// The account at this other provider, such as a cloud.
    Provider(String),
}

/// What Ralph must know of one coding agent's CLI. The caller runs the programs that it describes.
///
/// A call goes through `launch`, then `read` for each event, then `follow_up`, and then `reply`.
pub trait Worker {
    /// Returns the name that the `worker` setting knows it by.
    fn name(&self) -> &'static str;

    /// Returns what the CLI can do, as it is set up.
    fn abilities(&self) -> Abilities;

    /// Returns what a user should know at the start of a run.
    fn remarks(&self, settings: &Settings) -> Vec<String>;

    /// Returns what its calls are billed to, if the CLI says.
    fn billing(&self) -> Option<Billing> {
        None
    }

    /// Returns a digest that names the subscription whose quota its calls may use, if they may use one.
    fn subscription(&self) -> Option<u64> {
        None
    }

    /// Returns what to type when the worker is not signed in.
    fn sign_in(&self) -> &'static str;

    /// Returns the files and folders that the CLI keeps its own state in.
    fn state_paths(&self) -> Vec<PathBuf>;

    /// Returns the program that makes the call, and writes the files that it will read.
    fn launch(&self, call: &Call) -> Result<Program>;

    /// Takes one JSON event of the output into the draft, and returns what there is to show of it.
    /// A worker whose output is text ignores any JSON that happens to be in it.
    fn read(&self, _event: Value, _draft: &mut Draft) -> Vec<Live> {
        Vec::new()
    }

    /// Returns a second command, for a CLI whose result must be fetched after the call.
    fn follow_up(&self, _finished: &Finished, _resumed: Option<&Session>) -> Option<Program> {
        None
    }

    /// Completes the reply, once the process has ended. `resumed` is the session that the call
    /// continued, as it stood before the call.
    fn reply(&self, draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply;

    /// Returns a command that prints the CLI's version.
    fn version_check(&self) -> Option<Program> {
        None
    }

    /// Returns a command that tells, at no cost, whether the worker is signed in.
    fn sign_in_check(&self) -> Option<Program> {
        None
    }
}

/// Returns the name of the worker that the settings choose.
///
/// A `command` that starts `hermes` or `codex` outranks `claude`, which is the default.
pub fn chosen(settings: &Settings) -> &str {
    let named = settings.worker.as_deref().unwrap_or("claude");
    let program = settings.command.first();
    let file_name = program.and_then(|program| program.rsplit('/').next());
    match file_name {
        Some(known @ ("hermes" | "codex")) if named == "claude" => known,
        _ => named,
    }
}

/// Finds the worker's program and asks it what it supports.
///
/// A run opens each worker once, so every setting that is read here, or by a worker's own `open`,
/// must be part of [`identity()`].
pub async fn open(settings: &Settings, root: &Path) -> Result<Rc<dyn Worker>> {
    Ok(match chosen(settings) {
        "hermes" => Rc::new(hermes::Hermes::open(settings, root).await?),
        "codex" => Rc::new(codex::Codex::open(settings, root)?),
        "command" => Rc::new(command::AnyCommand::open(settings, root)?),
        _ => Rc::new(claude::Claude::open(settings, root).await?),
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::the_default(None, "my-wrapper", "claude")]
    #[case::a_known_program(None, "/opt/bin/codex", "codex")]
    #[case::a_known_program_outranks_claude(Some("claude"), "hermes", "hermes")]
    #[case::another_worker_outranks_the_program(Some("command"), "codex", "command")]
    fn the_worker_is_chosen_by_its_name_or_its_program(
        #[case] worker: Option<&str>,
        #[case] program: &str,
        #[case] expected: &str,
    ) {
        let settings = Settings {
            worker: worker.map(str::to_owned),
            command: vec![program.to_owned()],
            ..Settings::default()
        };

        assert_eq!(chosen(&settings), expected);
    }
}
