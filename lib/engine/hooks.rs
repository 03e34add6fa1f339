//! The user's hooks, and the desktop notice. Neither can end a run.

use std::time::Duration;

use serde_json::{Value, json};

use super::run::Run;
use crate::exec::hook::{Trouble, UserHook};
use crate::exec::process::{self, Program};
use crate::policy::event::{Event, RUN, RunEnd};
use crate::policy::outcome::Reason;
use crate::policy::wait::Wait;
use crate::source::Alert;
use crate::text;
use crate::wording::{Notice, Phrase};

/// How much of what a hook prints is kept.
const MAX_OUTPUT_BYTES: usize = 16_000;
const MAX_SUMMARY_BYTES: usize = 500;
const MAX_NOTICE_BYTES: usize = 300;
const NOTIFIER_LIMIT: Duration = Duration::from_secs(5);

/// Shows a notice on macOS. The title and the text follow as arguments, so they stay text.
const OSASCRIPT: [&str; 7] = [
    "osascript",
    "-e",
    "on run argv",
    "-e",
    "display notification (item 2 of argv) with title (item 1 of argv)",
    "-e",
    "end run",
];

pub(super) async fn on_start(run: &Run, start: &Event) {
    if let Some(command) = &run.settings.on_start {
        call(run, RUN, "on_start", command, json!(start)).await;
    }
}

pub(super) async fn on_end(run: &Run, end: &RunEnd) {
    if let Some(command) = &run.settings.on_end {
        let event = json!(Event::RunEnded(end.clone()));
        call(run, RUN, "on_end", command, event).await;
    }
}

/// Tells a person that a task waits for their approval.
pub(super) async fn alert(run: &Run, job: &str, alert: &Alert) {
    notify(run, &alert.text).await;
    if let Some(command) = &run.settings.on_wait {
        let event = json!({
            "event": "approval_needed",
            "outcome": Reason::NeedsApproval,
            "why": alert.text,
            "task_id": alert.task_id,
        });
        call(run, job, "on_wait", command, event).await;
    }
}

/// Tells `on_wait` that the run waits for an answer.
pub(super) async fn on_wait_for_an_answer(run: &Run, wait: Wait) {
    let question = run.state().questions_of_the_run().next().cloned();
    if let Some((command, question)) = run.settings.on_wait.as_ref().zip(question) {
        let mut event = json!(Event::WaitStarted(wait));
        event["outcome"] = json!(Reason::Blocked);
        event["why"] = run.recorder.phrase(Phrase::Question(&question)).into();
        event["question"] = question.query.text.into();
        event["choices"] = question.query.choices.into();
        call(run, &question.job, "on_wait", command, event).await;
    }
}

/// Runs a hook, and returns what it printed. If it goes wrong, the user is warned.
pub(super) async fn call(
    run: &Run,
    job: &str,
    name: &str,
    command: &str,
    mut event: Value,
) -> String {
    let project = run.project.name();
    let mut program = Program::shell(command);
    if let Some(outcome) = event["outcome"].as_str()
        && let Some(why) = event["why"].as_str()
    {
        let summary = format!("{project}: {outcome}: {why}");
        program.set("RALPH_OUTCOME", outcome);
        program.set("RALPH_SUMMARY", text::line(&summary, MAX_SUMMARY_BYTES));
    }
    event["project"] = project.into();
    event["run"] = run.state().run.id.into();
    event["job"] = job.into();

    let hook = UserHook {
        name,
        program,
        event,
        folder: &run.project.layout.root,
        limit: run.settings.hook_timeout,
    };
    match hook.run().await {
        Ok(output) => text::head(output.trim(), MAX_OUTPUT_BYTES),
        Err(Trouble::Stopped) => String::new(),
        Err(trouble) => {
            let hook = name.to_owned();
            // A journal that cannot be written fails the run's next step.
            let _ = run
                .recorder
                .notice(job, &Notice::HookTrouble { hook, trouble });
            String::new()
        }
    }
}

/// Shows a desktop notice if `notify` is set. Where there is no program for that, the bell rings.
pub(super) async fn notify(run: &Run, message: &str) {
    if !run.settings.notify {
        return;
    }
    let title = format!("Ralph: {}", run.project.name());
    let message = text::line(message, MAX_NOTICE_BYTES);
    // The notification daemons of Linux read their text as markup.
    let markup = message.replace('&', "&amp;").replace('<', "&lt;");
    let notifiers = [
        Program::default()
            .with(&OSASCRIPT)
            .with(&[&title, &message]),
        Program::default().with(&["notify-send", "--", &title, &markup]),
    ];
    for notifier in &notifiers {
        let root = &run.project.layout.root;
        let ran = process::capture_after_stop(notifier, root, NOTIFIER_LIMIT).await;
        if ran.is_ok_and(|ran| ran.code == Some(0)) {
            return;
        }
    }
    run.recorder.listener.bell();
}
