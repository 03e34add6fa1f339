//! Claude Code, acting as a subscription: its quota, overage, and a question on the phone.

use std::sync::{Arc, Mutex, OnceLock};

use chrono::Utc;

use super::cli::Cli;
use super::project::{Project, honest};
use crate::kit::model::{Ask, Say, shell, text};
use crate::kit::ntfy::Ntfy;
use crate::kit::{assert_has, exit};

const QUESTION: &str = "---RALPH_STATUS---\nSTATUS: BLOCKED\nQUESTION: Which database?\n\
                        CHOICES: Postgres | SQLite\n---END_RALPH_STATUS---";
const WINDOW_SECONDS: i64 = 8;

fn subscription(script: impl Fn(&Ask) -> Say + Send + Sync + 'static) -> Option<Project> {
    let mut project = Project::new(Cli::Claude, script)?;
    let world = &mut project.world;
    world.env.retain(|(name, _)| name != "ANTHROPIC_API_KEY");
    world.set("CLAUDE_CODE_OAUTH_TOKEN", "placeholder");
    Some(project)
}

/// Adds the headers by which the API reports a 5-hour window. A full one is on overage.
fn with_quota(say: Say, used: f64, resets: i64) -> Say {
    let status = if used < 1.0 { "allowed" } else { "rejected" };
    let headers = [
        format!("status: {status}"),
        "overage-status: allowed".to_owned(),
        "representative-claim: five_hour".to_owned(),
        format!("reset: {resets}"),
        format!("5h-utilization: {used}"),
        format!("5h-reset: {resets}"),
    ];
    let headers = headers.map(|header| format!("anthropic-ratelimit-unified-{header}"));
    Say::WithHeaders(Box::new(say), headers.into())
}

/// Runs a night whose first window is this `used`, and resets soon. Returns the console, and how
/// many requests came in that window.
fn night(used: f64, flags: &str, first_request: fn(&Ask) -> Say) -> Option<(String, usize)> {
    let reset = OnceLock::new();
    let early_requests = Arc::new(Mutex::new(0));
    let count = Arc::clone(&early_requests);
    let project = subscription(move |ask| {
        let now = Utc::now().timestamp();
        let reset = *reset.get_or_init(|| now + WINDOW_SECONDS);
        if now >= reset {
            return with_quota(honest(ask), 0.05, reset + 5 * 3600);
        }
        *count.lock().unwrap() += 1;
        let say = if ask.step == 0 {
            first_request(ask)
        } else {
            honest(ask)
        };
        with_quota(say, used, reset)
    })?;
    let console = project.run(exit::OK, flags);
    let early_requests = *early_requests.lock().unwrap();
    Some((console, early_requests))
}

#[test]
fn a_run_that_passes_max_quota_waits_and_finishes_after_the_reset() {
    let Some((console, early_requests)) = night(0.85, "--max-quota 0.8", honest) else {
        return;
    };

    assert_has(
        &console,
        &["your subscription", "5-hour 85%", "past `max_quota`"],
    );
    assert!(
        early_requests <= 2,
        "more than one call: {early_requests} requests"
    );
}

#[test]
fn no_request_follows_the_first_sign_of_overage() {
    let Some((console, early_requests)) = night(1.0, "", |_| shell("sleep 1")) else {
        return;
    };

    assert_has(&console, &["paid overage"]);
    assert_eq!(early_requests, 1);
}

#[test]
fn a_question_is_answered_on_the_phone_and_the_run_finishes() {
    let script = |ask: &Ask| match ask.transcript().contains("SQLite (This answers") {
        true => honest(ask),
        false => text(QUESTION),
    };
    let Some((project, ntfy)) = subscription(script).zip(Ntfy::running()) else {
        return;
    };
    let mut run = project.start(&format!("--answer-timeout 1h {}", ntfy.flags()));
    run.await_output("needs an answer");

    ntfy.press(&ntfy.await_message("Which database?"), "SQLite");

    assert_has(&run.ends(exit::OK), &["Verified"]);
}
