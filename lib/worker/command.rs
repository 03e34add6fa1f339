//! Any program as a worker. It gets the prompt on stdin, or through a `{prompt}` or `{prompt_file}` argument, and
//! what it prints is its final message.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::Value;

use super::{Abilities, Call, Draft, Finished, Live, Reply, Worker};
use crate::error::problem;
use crate::exec::process::Program;
use crate::policy::session::Session;
use crate::project::settings::Settings;
use crate::text::re;

pub struct AnyCommand {
    program: Program,
}

impl AnyCommand {
    pub fn open(settings: &Settings, root: &Path) -> Result<Self> {
        if settings.command.is_empty() {
            return Err(problem(
                "the `command` worker has no program to run",
                "set one, such as command = \"my-agent --yes\"",
            ));
        }
        let program = super::locate(settings, root, &[], "")?;
        let script = program
            .words
            .windows(2)
            .find(|pair| re!("^-[a-z]*c$").is_match(&pair[0]))
            .map(|pair| &pair[1]);
        if re!("(?:^|/)(?:ba|z|da)?sh$").is_match(&program.words[0])
            && script.is_some_and(|script| script.contains("{prompt}"))
        {
            return Err(problem(
                "`{prompt}` stands inside a shell script, which would run the prompt's text as commands",
                "pass it as an argument: sh -c 'my-agent \"$1\"' sh {prompt}",
            ));
        }
        Ok(Self { program })
    }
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
        let (file, argument) = (
            super::stage(call, "message.md", &prompt)?,
            super::as_argument(call, &prompt)?,
        );
        let mut program = self.program.clone();
        let placeholder = re!(r"\{prompt(_file)?\}");
        program.stdin =
            (!program.words.iter().any(|word| placeholder.is_match(word))).then(|| file.clone());
        for word in &mut program.words[1..] {
            let fill = |found: &regex::Captures| {
                found
                    .get(1)
                    .map_or_else(|| argument.clone(), |_| file.display().to_string())
            };
            *word = placeholder.replace_all(word, fill).into_owned();
        }
        let choices = [
            ("RALPH_CALL_MODEL", call.model),
            ("RALPH_CALL_EFFORT", call.effort.map(|effort| effort.name())),
        ];
        choices
            .into_iter()
            .for_each(|(name, value)| program.set(name, value.unwrap_or_default()));
        Ok(program)
    }

    fn read(&self, _event: Value, _draft: &mut Draft) -> Vec<Live> {
        Vec::new()
    }

    fn reply(&self, _draft: Draft, finished: &Finished, _resumed: Option<&Session>) -> Reply {
        let whole: Value = serde_json::from_str(&finished.stdout).unwrap_or_default();
        let (text, fields) = match whole["result"].as_str() {
            Some(result) => (result.to_owned(), whole),
            None => (finished.stdout.clone(), Value::Null),
        };
        // Stdout is the model's prose, which is never read for the cause of a failure.
        Reply {
            text,
            fields,
            failure: (finished.code != 0).then(|| finished.failure(&[&finished.stderr])),
            ..Reply::default()
        }
    }
}
