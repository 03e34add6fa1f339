//! The user's hooks and desktop notices. Neither can end a run.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};

use super::Run;
use crate::exec::process::{self, Captured, Program};
use crate::policy::event::Event;
use crate::text::{self, span};

/// Runs a user's hook, with `event` as JSON on its stdin.
pub(super) async fn invoke(
    mut program: Program,
    name: &str,
    mut event: Value,
    folder: &Path,
    limit: Duration,
) -> Result<Captured> {
    event["hook"] = name.into();
    let stdin = tempfile::NamedTempFile::new()?;
    std::fs::write(&stdin, format!("{event}\n"))?;
    program.stdin = Some(stdin.path().into());
    program.set("RALPH_HOOK", name);
    if name == "on_end" {
        return process::capture_after_stop(&program, folder, limit).await;
    }
    process::capture(&program, folder, limit).await
}

/// What went wrong with a hook, if anything did.
pub(super) fn trouble(name: &str, ran: &Result<Captured>, limit: Duration) -> Option<String> {
    let what = match ran {
        Ok(Captured { code: Some(0), .. }) => return None,
        Ok(Captured {
            code: Some(code),
            stderr,
            ..
        }) => {
            format!("failed with exit code {code}: {}", text::line(stderr, 300))
        }
        Ok(_) => format!("was ended, unfinished; its timeout is {}", span(limit)),
        Err(error) => format!("could not start: {error:#}"),
    };
    Some(format!(
        "the `{name}` hook {}",
        what.trim_end_matches([':', ' '])
    ))
}

impl Run {
    /// Runs the hook, if it is set, and returns what it printed if it succeeded.
    pub(super) async fn hook(
        &self,
        name: &str,
        command: &Option<String>,
        job: &str,
        event: &impl serde::Serialize,
    ) -> Option<String> {
        let (mut program, mut event) = (Program::shell(command.as_ref()?), json!(event));
        (event["project"], event["run"], event["job"]) = (
            self.project.name().into(),
            self.state().run.id.into(),
            job.into(),
        );
        if let (Some(outcome), Some(why)) = (event["outcome"].as_str(), event["why"].as_str()) {
            program.set("RALPH_OUTCOME", outcome);
            program.set(
                "RALPH_SUMMARY",
                text::line(&format!("{}: {outcome}: {why}", self.project.name()), 500),
            );
        }
        let limit = self.settings.hook_timeout;
        let ran = invoke(program, name, event, &self.project.layout.root, limit).await;
        match trouble(name, &ran, limit) {
            Some(text) => self
                .record(
                    job,
                    Event::Notice {
                        warning: true,
                        text,
                    },
                )
                .ok()
                .and(None),
            None => Some(text::head(ran.ok()?.stdout.trim(), 16_000)),
        }
    }

    pub(super) async fn notify(&self, message: &str) {
        if !self.settings.notify {
            return;
        }
        let (root, title, message) = (
            &self.project.layout.root,
            format!("Ralph: {}", self.project.name()),
            text::line(message, 300),
        );
        let script = [
            "osascript",
            "-e",
            "on run argv",
            "-e",
            "display notification (item 2 of argv) with title (item 1 of argv)",
            "-e",
            "end run",
        ];
        // Notification daemons read their text as markup.
        let escaped = message.replace('&', "&amp;").replace('<', "&lt;");
        for (notifier, message) in [(&script[..], &message), (&["notify-send", "--"], &escaped)] {
            let program = Program::default().with(notifier).with(&[&title, message]);
            if process::capture_after_stop(&program, root, Duration::from_secs(5))
                .await
                .is_ok_and(|ran| ran.code == Some(0))
            {
                return;
            }
        }
        self.listener.bell();
    }
}
