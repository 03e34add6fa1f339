//! Any program as a worker.
//!
//! It gets the prompt on stdin, or through a `{prompt}` or `{prompt_file}` argument. What it prints
//! is its final message.

use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::Captures;
use serde_json::Value;

use super::{Abilities, Call, Draft, Finished, Reply, Worker, installation};
use crate::error::problem;
use crate::exec::process::Program;
use crate::policy::effort::Effort;
use crate::policy::session::Session;
use crate::project::settings::Settings;
use crate::text::re;

/// The place for the prompt in a command: `{prompt}` or `{prompt_file}`.
const PLACEHOLDER: &str = r"\{prompt(_file)?\}";
/// The path of a shell, such as `/bin/sh` or `/usr/bin/bash`.
const SHELL: &str = "(?:^|/)(?:ba|z|da)?sh$";
/// The flag that gives a shell its script, such as `-c` or `-lc`.
const SCRIPT_FLAG: &str = "^-[a-z]*c$";

pub(super) struct AnyCommand {
    program: Program,
}

impl AnyCommand {
    /// Finds the program of the `command` setting, and refuses one that would run the prompt.
    pub(super) fn open(settings: &Settings, root: &Path) -> Result<Self> {
        if settings.command.is_empty() {
            return Err(problem(
                "the `command` worker has no program to run",
                "set one, such as command = \"my-agent --yes\"",
            ));
        }
        let program = installation::locate_command(settings, root)?;
        if shell_script(&program).is_some_and(|script| script.contains("{prompt}")) {
            return Err(problem(
                "`{prompt}` stands inside a shell script, \
                 which would run the prompt's text as commands",
                "pass it as an argument: sh -c 'my-agent \"$1\"' sh {prompt}",
            ));
        }
        Ok(Self { program })
    }
}

/// Returns the script, if the program is a shell that is given one with `-c`.
fn shell_script(program: &Program) -> Option<&str> {
    let words = &program.words;
    if !re!(SHELL).is_match(&words[0]) {
        return None;
    }
    let flag_at = words
        .iter()
        .position(|word| re!(SCRIPT_FLAG).is_match(word))?;
    words.get(flag_at + 1).map(String::as_str)
}

impl Worker for AnyCommand {
    fn name(&self) -> &'static str {
        "command"
    }

    fn abilities(&self) -> Abilities {
        Abilities::default()
    }

    fn remarks(&self, _settings: &Settings) -> Vec<String> {
        Vec::new()
    }

    fn sign_in(&self) -> &'static str {
        "sign the worker's program in"
    }

    fn state_paths(&self) -> Vec<PathBuf> {
        Vec::new()
    }

    fn launch(&self, call: &Call) -> Result<Program> {
        let prompt = format!("{}\n\n{}", call.protocol, call.message);
        let file = call.prompt_file(&prompt)?;
        let argument = call.prompt_argument(&prompt)?;

        let mut program = self.program.clone();
        let placeholder = re!(PLACEHOLDER);
        if program.words.iter().any(|word| placeholder.is_match(word)) {
            // One pass fills both kinds, so a placeholder in the prompt's own text stays as it is.
            let fill = |found: &Captures| match &found[0] {
                "{prompt_file}" => file.display().to_string(),
                _ => argument.clone(),
            };
            for word in &mut program.words[1..] {
                *word = placeholder.replace_all(word, fill).into_owned();
            }
        } else {
            program.stdin = Some(file);
        }

        let effort = call.effort.map(Effort::name);
        program.set("RALPH_CALL_MODEL", call.model.unwrap_or_default());
        program.set("RALPH_CALL_EFFORT", effort.unwrap_or_default());
        Ok(program)
    }

    fn reply(&self, _draft: Draft, finished: &Finished, _resumed: Option<&Session>) -> Reply {
        let mut reply = Reply::default();
        // The program may wrap its message in a JSON object, as `{"result": "Done."}`.
        let json: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
        if let Some(message) = json["result"].as_str() {
            reply.text = message.to_owned();
            reply.fields = json;
        } else {
            reply.text.clone_from(&finished.stdout);
        }
        if finished.code != 0 {
            // Stdout is the model's prose, which is never read for the cause of a failure.
            reply.failure = Some(finished.failure(&[&finished.stderr]));
        }
        reply
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_shell(&["/bin/sh", "-c", "script", "sh"], Some("script"))]
    #[case::joined_flags(&["/bin/bash", "-lc", "script"], Some("script"))]
    #[case::a_script_file(&["/bin/sh", "agent.sh"], None)]
    #[case::no_shell(&["/usr/bin/ssh", "-c", "cipher"], None)]
    fn only_a_shell_has_a_script(#[case] words: &[&str], #[case] expected: Option<&str>) {
        let program = Program::default().with(words);

        assert_eq!(shell_script(&program), expected);
    }
}
