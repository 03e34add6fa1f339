//! Hermes Agent, 0.19.0 or newer, as a worker.
//!
//! Its output mixes the final message with diffs of the files that it wrote. So a second command
//! exports the session after each call, and the reply is read from that.

use std::env;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;
use serde_json::Value;

use super::{Abilities, Call, Draft, Finished, Reply, Worker, installation};
use crate::exec::process::Program;
use crate::policy::budget::Usage;
use crate::policy::effort::Effort;
use crate::policy::failure::{Failure, Kind};
use crate::policy::session::{Session, is_valid_id};
use crate::project::settings::Settings;

const INSTALL_HINT: &str = "install it with `pipx install hermes-agent`";

/// The variable that names a managed folder, whose settings Hermes lays over the user's.
const MANAGED_FOLDER_VARIABLE: &str = "HERMES_MANAGED_DIR";
/// The managed folder when that variable is not set.
const USUAL_MANAGED_FOLDER: &str = "/etc/hermes";

/// The characters that mark a line of a diff.
const DIFF_MARKS: [char; 3] = ['+', '-', '@'];

const UNGUARDED_REMARK: &str = "Hermes has no permission rules or guard rails without a terminal: \
    it can run any command, `git push` included; `--sandbox` confines what it writes";
const NO_EFFORT_REMARK: &str =
    "`effort` has no effect: an administrator manages this machine's Hermes settings";

pub(super) struct Hermes {
    /// The CLI without a subcommand.
    program: Program,
    /// The CLI with `chat`, and any flags that follow it in the user's `command`.
    chat: Program,
    /// Whether this release can read the prompt from a file.
    has_query_file: bool,
}

impl Hermes {
    /// Finds the CLI, and asks how it takes a prompt.
    pub(super) async fn open(settings: &Settings, root: &Path) -> Result<Self> {
        let mut program = installation::locate(settings, root, &["hermes"], INSTALL_HINT)?;
        let chat_words = match program.words.iter().position(|word| word == "chat") {
            Some(start) => program.words.split_off(start),
            None => vec!["chat".to_owned()],
        };
        let help = if settings.dry_run {
            String::new()
        } else {
            installation::ask(&program, &["chat", "--help"], root).await
        };
        Ok(Self {
            chat: program.with(&chat_words),
            program,
            has_query_file: help.contains("--query-file"),
        })
    }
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
        let mut remarks = vec![UNGUARDED_REMARK.to_owned()];
        if settings.effort.is_some() && is_managed() {
            remarks.push(NO_EFFORT_REMARK.to_owned());
        }
        remarks
    }

    fn sign_in(&self) -> &'static str {
        "run `hermes setup`"
    }

    fn version_check(&self) -> Option<Program> {
        Some(self.program.with(&["--version"]))
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        vec![installation::state_folder("HERMES_HOME", ".hermes")]
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let mut program = self.chat.clone();
        program.args(&["-Q", "--cli", "--yolo", "--source", "tool"]);
        program.option("--max-turns", call.settings.max_turns);
        program.option("-m", model(call));
        program.option("--resume", call.resume.map(|session| &session.id));
        if self.has_query_file {
            let file = call.prompt_file(call.message)?;
            program.option("--query-file", Some(file.display()));
        } else {
            let query = call.prompt_argument(call.message)?;
            program.words.push(format!("--query={query}"));
        }
        program.set("HERMES_EPHEMERAL_SYSTEM_PROMPT", call.protocol);
        program.set("HERMES_VERIFY_ON_STOP", 0);
        if let Some(effort) = call.effort
            && !is_managed()
        {
            add_effort(&mut program, effort, call)?;
        }
        Ok(program)
    }

    fn follow_up(&self, finished: &Finished, resumed: Option<&Session>) -> Option<Program> {
        let id = session_id(finished, resumed)?;
        let export = ["sessions", "export", "--session-id", &id, "-"];
        Some(self.program.with(&export))
    }

    fn reply(&self, _draft: Draft, finished: &Finished, resumed: Option<&Session>) -> Reply {
        let mut reply = Reply {
            session: session_id(finished, resumed),
            ..Reply::default()
        };
        let export = finished.follow_up.as_deref().and_then(Export::read);
        if let Some(export) = &export {
            // Hermes may have moved on to a new session, whose totals start from nothing.
            let earlier = match resumed {
                Some(session) if reply.session.as_ref() == Some(&session.id) => session.totals,
                _ => Usage::default(),
            };
            let totals = export.totals();
            reply.usage = totals.since(earlier);
            reply.totals = Some(totals);
            reply.text = export.final_message().unwrap_or_default().to_owned();
        }

        if finished.code != 0 {
            reply.failure = Some(read_failure(finished, reply.session.as_deref()));
        } else if export.is_none() {
            let cause = "no final message: `hermes sessions export` did not give the session";
            reply.failure = Some(Failure::new(Kind::Unknown, cause));
        }
        reply
    }
}

/// Returns the call's model, or else the one that Ralph's environment names.
fn model(call: &Call) -> Option<String> {
    match call.model {
        Some(model) => Some(model.to_owned()),
        None => env::var("HERMES_MODEL")
            .ok()
            .filter(|model| !model.is_empty()),
    }
}

/// Whether an administrator has a managed folder, which Ralph must not replace with its own.
fn is_managed() -> bool {
    env::var_os(MANAGED_FOLDER_VARIABLE).is_some() || Path::new(USUAL_MANAGED_FOLDER).exists()
}

/// Sets how hard the model thinks. Hermes has no flag for that, so it goes in a managed folder.
fn add_effort(program: &mut Program, effort: Effort, call: &Call) -> Result<()> {
    let level = match effort {
        Effort::Off => "none",
        _ => effort.name(),
    };
    let config = format!("agent:\n  reasoning_effort: {level}\n");
    call.write_scratch_file("hermes/config.yaml", &config)?;
    let folder = call.scratch.join("hermes");
    program.set(MANAGED_FOLDER_VARIABLE, folder.display());
    Ok(())
}

/// Returns the session id that Hermes printed last, or else that of the session it resumed.
fn session_id(finished: &Finished, resumed: Option<&Session>) -> Option<String> {
    let mut from_the_end = finished.stderr.lines().rev();
    match from_the_end.find_map(|line| line.trim().strip_prefix("session_id: ")) {
        Some(id) if is_valid_id(id) => Some(id.to_owned()),
        _ => resumed.map(|session| session.id.clone()),
    }
}

/// Returns why Hermes exited with an error.
fn read_failure(finished: &Finished, session: Option<&str>) -> Failure {
    let stdout = possible_causes(&finished.stdout);
    let cause = match session {
        // A failure of the API is the last line, after whatever the model said.
        Some(_) => stdout.last(),
        // Hermes never began, so all of the output is its own, and it opens with the cause.
        None => stdout.first(),
    };
    let stderr = possible_causes(&finished.stderr).join("\n");
    finished.failure(&[cause.copied().unwrap_or_default(), &stderr])
}

/// Returns the lines of an output, without blank ones, diffs and notices about the session.
fn possible_causes(output: &str) -> Vec<&str> {
    output
        .lines()
        .filter(|line| !line.trim().is_empty())
        .filter(|line| !line.starts_with(DIFF_MARKS))
        .filter(|line| !line.contains("session_id:") && !line.contains("Resumed session"))
        .collect()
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

impl Export {
    fn read(path: &Path) -> Option<Self> {
        let file = File::open(path).ok()?;
        serde_json::from_reader(BufReader::new(file)).ok()
    }

    fn totals(&self) -> Usage {
        let cost_usd = match self.cost_status.as_deref() {
            Some("unknown") => None,
            _ => self.estimated_cost_usd,
        };
        let cached_tokens = self.cache_read_tokens.unwrap_or(0);
        let tokens = cached_tokens
            .saturating_add(self.input_tokens.unwrap_or(0))
            .saturating_add(self.output_tokens.unwrap_or(0));
        Usage {
            cost_usd,
            tokens,
            cached_tokens,
        }
    }

    /// Returns the last thing that the model said after the latest prompt.
    fn final_message(&self) -> Option<&str> {
        self.messages
            .iter()
            .rev()
            .take_while(|message| message.role != "user")
            .filter(|message| message.role == "assistant")
            .find_map(|message| message.content.as_str())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::in_a_session(Some("abc"), "last")]
    #[case::before_any_session(None, "first")]
    fn the_cause_is_one_line_that_is_no_diff(#[case] session: Option<&str>, #[case] cause: &str) {
        let finished = Finished {
            stdout: ["-removed", "first", "last", "+added", ""].join("\n"),
            ..Finished::default()
        };

        assert_eq!(read_failure(&finished, session).text, cause);
    }
}
