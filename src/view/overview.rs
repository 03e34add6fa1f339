//! The state in words, as `ralph --status` and the monitor give it.

use std::time::Duration;

use chrono::Utc;

use super::lines::{self, Line, Tone};
use super::status::Status;
use crate::view::words;
use ralph::policy::between;
use ralph::policy::breaker::Breaker;
use ralph::policy::job::JobState;
use ralph::policy::state::State;
use ralph::policy::steering::Stage;
use ralph::text::{self, count, quantity, span};

pub fn breaker(job: &JobState, cooldown: Duration) -> Line {
    let (state, reason) = (job.tally.breaker(), words::breaker_reason(&job.tally));
    let lifts = job.opened.map(|opened| {
        format!(
            "a change to the project, `ralph --reset-circuit` or a start after {} lifts it",
            words::clock(opened.at + cooldown)
        )
    });
    match state {
        Breaker::Closed => Line::new(Tone::Good, "Breaker", state.name()),
        Breaker::HalfOpen => Line::new(
            Tone::Caution,
            "Breaker",
            format!("{}: {reason}", state.name()),
        ),
        Breaker::Open => {
            Line::new(Tone::Bad, "Breaker", format!("{}: {reason}", state.name())).with(lifts)
        }
    }
}

/// What the run is doing, or how it ended.
fn headline(state: &State, status: &Status) -> Line {
    let (run, (id, job)) = (&state.run, state.focus());
    match (&run.end, run.row(id).filter(|row| row.running)) {
        _ if run.id == 0 => Line::new(
            Tone::Detail,
            "Not started",
            "no run yet; `ralph` starts one",
        ),
        (Some(end), _) => Line::new(
            end.ending.outcome.into(),
            words::outcome_label(end.ending.outcome),
            &end.ending.why,
        )
        .with(&end.ending.details),
        _ if !status.running => Line::new(
            Tone::Bad,
            "Dead",
            format!(
                "the run died at {}; the same command carries it on",
                words::clock(run.alive_at)
            ),
        ),
        (_, Some(row)) => {
            let (label, doing) = lines::doing(row, job, run.paused);
            let asked = if run.stop.is_some() {
                " (stopping)"
            } else if run.paused && label != "Paused" {
                " (pausing)"
            } else {
                ""
            };
            Line::new(
                if row.waiting.is_some() || run.paused {
                    Tone::Caution
                } else {
                    Tone::Good
                },
                label,
                format!("{doing}{asked}"),
            )
        }
        _ if run.paused => Line::new(Tone::Caution, "Paused", "`ralph resume` carries on"),
        _ => Line::new(
            Tone::Good,
            "Running",
            if run.start.mode.has_tasks() {
                "waiting for a task"
            } else {
                "starting"
            },
        ),
    }
}

/// The headline comes first.
pub fn lines(state: &State, status: &Status, cooldown: Duration) -> Vec<Line> {
    let (run, (id, job), now) = (&state.run, state.focus(), Utc::now());
    let plain = |label: &str, text: String| Some(Line::new(Tone::Good, label, text));
    let noun = if run.start.mode.has_tasks() {
        "tasks"
    } else {
        "items"
    };
    let plan = if status.plan.total > 0 {
        format!("{}/{} {noun}, ", status.plan.done, status.plan.total)
    } else {
        String::new()
    };
    let time = run.end.as_ref().map_or_else(
        || {
            span(between(
                run.since,
                if status.running { now } else { run.alive_at },
            ))
        },
        |end| text::seconds(end.seconds),
    );
    let cap = run
        .start
        .caps
        .max_cost
        .map(|cap| format!(" of {}", words::dollars(cap)))
        .unwrap_or_default();
    let session = job
        .and_then(|job| job.session.as_ref())
        .map_or("none".into(), |session| {
            let window = session
                .context
                .window
                .map(|window| format!(" of {}", quantity(window)))
                .unwrap_or_default();
            format!(
                "{} old, context {}{window}",
                span(between(session.began, now)),
                quantity(session.context.tokens)
            )
        });
    let limit = state
        .accounts
        .values()
        .filter_map(|account| account.limit)
        .find(|wait| wait.until > now && !status.running);
    let messages = state
        .undelivered()
        .into_iter()
        .chain(job.into_iter().flat_map(|job| {
            job.inbox
                .all()
                .iter()
                .rev()
                .find(|message| matches!(message.stage, Stage::Sent | Stage::Delivered))
        }));
    let mut all = vec![
        Some(headline(state, status)),
        plain(
            "Progress",
            if run.id == 0 {
                plan.trim_end_matches(", ").into()
            } else {
                format!("{plan}{}, {time}", count(run.spent.loops, "loop"))
            },
        ),
        plain(
            "Spent",
            format!(
                "{}{cap}, {} tokens; {} of {} calls this hour",
                words::total_cost(&run.spent),
                quantity(run.spent.tokens),
                status.calls_made_this_hour,
                status.max_calls_per_hour
            ),
        ),
        run.row(id)
            .and_then(|row| row.check.as_ref())
            .map(|(verdict, passed)| {
                Line::new(
                    if *passed { Tone::Good } else { Tone::Caution },
                    "Check",
                    verdict,
                )
            }),
        Some(breaker(job.unwrap_or(&JobState::default()), cooldown)),
        plain(
            "Session",
            format!("{session}; {}", count(run.handovers, "hand-over")),
        ),
        limit.map(|wait| {
            Line::new(
                Tone::Caution,
                "Limit",
                format!(
                    "{}; a start waits until {}, unless `ralph --reset-circuit` lifts it",
                    words::wait_reason(wait.reason),
                    words::clock(wait.until)
                ),
            )
        }),
    ];
    all.extend(
        status
            .suspects
            .iter()
            .take(5)
            .map(|suspect| Some(Line::new(Tone::Caution, "Suspect", suspect))),
    );
    all.extend(messages.take(3).map(|message| {
        let stage = if matches!(message.stage, Stage::Held | Stage::Waiting) {
            "waiting"
        } else {
            "delivered"
        };
        plain(
            "Message",
            format!("{stage}: {}", text::line(&message.text, 200)),
        )
    }));
    all.push(
        run.end
            .as_ref()
            .and_then(|end| plain("Next", end.ending.next.clone())),
    );
    all.into_iter()
        .flatten()
        .filter(|line| !line.text.is_empty() || line.label != "Progress")
        .collect()
}
