//! Events in words. The console, the logs, the monitor's feed and the report all say the same thing.

use chrono::Utc;

use crate::view::words;
use ralph::policy::Time;
use ralph::policy::breaker::Breaker;
use ralph::policy::budget::Caps;
use ralph::policy::event::{Check, Event, Loop, MAIN, Mode, Occasion, Record, RunStart};
use ralph::policy::gate::{Checked, Refusal};
use ralph::policy::job::JobState;
use ralph::policy::retry::Remedy;
use ralph::policy::state::{Row, State};
use ralph::policy::tasks::Status;
use ralph::text::{self, count, quantity, seconds, span};

pub use ralph::journal::lines::{Line, Tone};

fn safe(text: &str) -> String {
    text::plain(&text::head(text, 1000)).replace('\n', " ")
}

/// What a running job is doing, and since when.
pub fn doing(row: &Row, job: Option<&JobState>, paused: bool) -> (String, String) {
    let now = Utc::now();
    let elapsed = |since: Time| span(ralph::policy::between(since, now));
    if let Some(call) = job.and_then(|job| job.call.as_ref()) {
        let label = call
            .start
            .phase
            .map_or(format!("Loop {}", call.start.number), |phase| {
                capital(phase.name())
            });
        let tool = call
            .activity
            .running
            .first()
            .or(call.activity.latest.as_ref());
        (
            label,
            format!(
                "{}  {}",
                elapsed(call.began),
                tool.map_or("thinking".into(), |tool| safe(&tool.describe()))
            ),
        )
    } else if let Some(command) = &row.checking {
        (
            "Checking".into(),
            format!("{}  {}", elapsed(row.since), safe(command)),
        )
    } else if paused {
        ("Paused".into(), "`ralph resume` carries on".into())
    } else if let Some(wait) = row.waiting {
        let left = span(ralph::policy::between(now, wait.until));
        (
            "Waiting".into(),
            format!(
                "{left} more, until {}: {}",
                words::clock(wait.until),
                words::wait_reason(wait.reason)
            ),
        )
    } else {
        ("Working".into(), String::new())
    }
}

fn capital(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}

/// What to say of an event, if anything.
pub fn describe(record: &Record) -> Option<Line> {
    use Tone::{Bad, Caution, Detail, Good};
    Some(match &record.event {
        Event::RunStarted(start) => starting(start),
        Event::RunEnded(end) => Line::new(
            end.ending.outcome.into(),
            words::outcome_label(end.ending.outcome),
            &end.ending.why,
        )
        .with(&end.ending.details)
        .with([words::run_totals(end)]),
        Event::Notice {
            warning: true,
            text,
        } => Line::new(Caution, "Warning", text),
        Event::Notice { text, .. } => Line::new(Good, "Note", text),
        Event::JobStarted(start) => Line::new(
            Detail,
            "Checkpoint",
            format!("{} holds the files as they are", start.checkpoint?),
        ),
        Event::Adopted { session, .. } => Line::new(
            Good,
            "Note",
            format!(
                "carrying on the bash tool's session {}",
                session.as_ref()?.id
            ),
        ),
        Event::CheckStarted { occasion, command } => match occasion {
            Occasion::Proposal(proposal) => Line::new(
                Good,
                "Checking",
                format!("{}; running {command}", words::proposal(*proposal)),
            ),
            _ => Line::new(Detail, "Checking", command),
        },
        Event::CheckEnded(check) => checked(check)?,
        Event::CallStarted(call) => {
            let (session, model) = (
                if call.resumed {
                    "resuming its session"
                } else {
                    "in a new session"
                },
                call.model.as_deref().unwrap_or("its own model"),
            );
            Line::new(
                Detail,
                "Calling",
                format!(
                    "{} with {model}, {session}; output in {}",
                    call.worker, call.stdout
                ),
            )
        }
        Event::ToolStarted(tool) => Line::new(Detail, "Tool", tool.describe()),
        Event::ToolLoop {
            tool,
            repeats,
            ends_call,
        } => {
            let then = if *ends_call {
                "the call is ended"
            } else {
                "the worker is warned"
            };
            Line::new(
                Caution,
                "Repeating",
                format!("{tool}, {repeats} times with the same result; {then}"),
            )
        }
        Event::CallFailed {
            failure,
            remedy: None,
            call,
        } => Line::new(
            Caution,
            "Recovered",
            format!("{} ({})", failure.text, words::call_cost(&call.usage)),
        ),
        Event::CallFailed {
            failure,
            remedy: Some(remedy),
            ..
        } => {
            let then = match remedy {
                Remedy::DropSession => "; trying again in a new session",
                Remedy::Fallback { .. } => "; `fallback_model` takes over",
                Remedy::Wait(_) => "",
                Remedy::GiveUp => return None,
            };
            Line::new(
                Caution,
                "Failed",
                format!("the call: {}{then}", failure.text),
            )
        }
        Event::Answered { phase, call } => Line::new(
            Good,
            capital(phase.name()),
            format!(
                "answered  {}  {}",
                seconds(call.seconds),
                words::call_cost(&call.usage)
            ),
        ),
        Event::LoopEnded(ended) => looped(ended),
        Event::Refused(refused)
            if matches!(refused.refusal, Refusal::Message | Refusal::Followup) =>
        {
            Line::new(Good, "Continuing", &refused.reason)
        }
        Event::Refused(refused) => {
            Line::new(Caution, "Refused", &refused.reason).with(&refused.details)
        }
        Event::BreakerChanged {
            to: Breaker::HalfOpen,
            reason,
        } => Line::new(
            Caution,
            "Breaker",
            format!("HALF_OPEN: {reason}; one more try, in a fresh session"),
        ),
        Event::BreakerChanged {
            to: Breaker::Open,
            reason,
        } => Line::new(Bad, "Breaker", format!("OPEN: {reason}")),
        Event::BreakerChanged { .. } => {
            Line::new(Good, "Breaker", "CLOSED: the work is moving again")
        }
        Event::BreakerLifted { reason } => Line::new(
            Caution,
            "Breaker",
            format!("HALF_OPEN: {reason}, so the job gets another try"),
        ),
        Event::SessionEnded { reason } if reason == "handover" || reason == "context_full" => {
            Line::new(Good, "Hand-over", "a new session starts from the notes")
        }
        Event::SessionEnded { reason } => Line::new(Detail, "Session", format!("ended: {reason}")),
        Event::WaitStarted(wait) => {
            let time = span(ralph::policy::between(record.at, wait.until));
            Line::new(
                Caution,
                "Waiting",
                format!(
                    "{time}, until {}: {}",
                    words::clock(wait.until),
                    words::wait_reason(wait.reason)
                ),
            )
        }
        Event::TaskChanged { title, status } => match status {
            Status::InProgress => Line::new(Good, "Task", title),
            Status::Completed => Line::new(Good, "Completed", title),
            Status::Failed | Status::VerifyFailed => {
                Line::new(Bad, "Failed", format!("{title} ({})", status.name()))
            }
            _ => Line::new(Detail, "Task", status.name()),
        },
        Event::PhaseStarted { phase, .. } => Line::new(Detail, "Phase", phase.name()),
        Event::Delegated { subtasks } => Line::new(
            Good,
            "Split",
            format!("into {}", count(subtasks.len(), "subtask")),
        )
        .with(
            subtasks
                .iter()
                .map(|task| format!("{}: {}", task.id, task.title)),
        ),
        Event::Reviewed {
            passed: true,
            explanations,
            ..
        } => Line::new(
            Good,
            "Reviewed",
            format!(
                "the reviewer can explain {}",
                count(explanations.len(), "requirement")
            ),
        ),
        Event::Reviewed { gaps, .. } => Line::new(
            Caution,
            "Reviewed",
            format!("the reviewer finds {}", count(gaps.len(), "gap")),
        )
        .with(gaps),
        Event::Merged { branch, commit } => Line::new(
            Good,
            "Merged",
            format!("{branch}, as {}", &commit[..commit.len().min(8)]),
        ),
        Event::JobEnded(end)
            if record.job != MAIN
                && !record.job.starts_with("goal-")
                && Status::after(&end.ending).has_failed() =>
        {
            Line::new(Bad, "Ended", &end.ending.why).with(&end.ending.details)
        }
        other => of_order(other)?,
    })
}

/// What to say of a person's command.
pub fn of_order(event: &Event) -> Option<Line> {
    use Tone::{Caution, Good};
    Some(match event {
        Event::MessageSent { text, .. } => Line::new(Good, "Message", text::line(text, 200)),
        Event::MessagesDelivered { ids } => Line::new(
            Good,
            "Delivered",
            format!("{} in the running call", count(ids.len(), "message")),
        ),
        Event::EffortSet { effort } => Line::new(
            Good,
            "Effort",
            format!("{} from the next loop on", effort.name()),
        ),
        Event::Paused => Line::new(
            Caution,
            "Pausing",
            "after the running call; `ralph resume` carries on",
        ),
        Event::Resumed => Line::new(Good, "Resumed", "on request"),
        Event::StopAsked { now } => Line::new(
            Caution,
            "Stopping",
            if *now {
                "now"
            } else {
                "after the running call"
            },
        ),
        Event::Accepted => Line::new(
            Good,
            "Accepted",
            "the suspect changes stand, by a person's decision",
        ),
        Event::CircuitReset => Line::new(Good, "Breaker", "CLOSED: reset on request"),
        Event::HandoverAsked => Line::new(
            Good,
            "Hand-over",
            "asked for: the worker writes its notes in the next loop",
        ),
        _ => return None,
    })
}

/// [`describe`], with the task's id where a run has several.
pub fn in_run(record: &Record, state: &State) -> Option<Line> {
    let line = describe(record)?;
    let is_task = state.run.start.mode.has_tasks() && !record.job.is_empty();
    Some(if is_task {
        Line {
            text: format!("[{}] {}", text::line(&record.job, 80), line.text),
            ..line
        }
    } else {
        line
    })
}

fn starting(start: &RunStart) -> Line {
    let work = match start.mode {
        Mode::Plan if start.plan.total > 0 => {
            format!("{}/{} items", start.plan.done, start.plan.total)
        }
        Mode::Plan => "no plan".into(),
        Mode::Goal => "one goal".into(),
        Mode::Queue => "the queue".into(),
        Mode::Bus => "the task bus".into(),
        Mode::Question => "read-only".into(),
    };
    let worker = start.model.as_ref().map_or(start.worker.clone(), |model| {
        format!("{} ({model})", start.worker)
    });
    let check = match (start.verify.is_empty(), start.mode) {
        (_, Mode::Question) => String::new(),
        (false, _) => format!(", verify {}", words::quoted(&start.verify)),
        (true, Mode::Plan | Mode::Goal | Mode::Queue) => {
            ", no `verify`: a finish will be unverified".into()
        }
        _ => String::new(),
    };
    let sandbox = if start.sandbox { ", in a sandbox" } else { "" };
    let line = Line::new(
        Tone::Good,
        "Starting",
        format!("{}: {work}, {worker}{sandbox}{check}", start.project),
    );
    let continued = start
        .continued
        .then_some("carrying on a run that died, with its totals and caps");
    line.with([format!(
        "caps: {}, {} an hour",
        caps(&start.caps),
        count(start.rate.calls_per_hour, "call")
    )])
    .with(continued)
}

fn caps(caps: &Caps) -> String {
    let parts = [
        Some(caps.max_cost.map_or("none on cost".into(), words::dollars)),
        caps.max_tokens
            .map(|tokens| format!("{} tokens", quantity(tokens))),
        caps.max_loops.map(|loops| count(loops, "loop")),
        caps.max_runtime_secs.map(seconds),
        caps.until
            .map(|until| format!("until {}", words::clock(until))),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn checked(check: &Check) -> Option<Line> {
    Some(match (check.occasion, check.result) {
        (Occasion::First, _) => Line::new(Tone::Good, "First check", words::check_verdict(check)),
        (_, Checked::Passed) => Line::new(
            Tone::Good,
            "Passed",
            format!("{} in {}", check.command, seconds(check.seconds)),
        ),
        // The refusal that follows says it.
        (Occasion::Proposal(_), Checked::Failed) => return None,
        _ => Line::new(Tone::Caution, "Failing", words::check_verdict(check))
            .with(words::check_evidence(check)),
    })
}

fn looped(ended: &Loop) -> Line {
    let observed = ended.call.observed.clone().unwrap_or_default();
    let usage = ended.call.usage;
    let parts = [
        (observed.plan.total > 0)
            .then(|| format!("{}/{} items", observed.plan.done, observed.plan.total)),
        Some(format!("{:<7}", count(observed.files_changed, "file"))),
        Some(seconds(ended.call.seconds)),
        Some(words::call_cost(&usage)),
        (usage.tokens > 0).then(|| format!("{} tokens", quantity(usage.tokens))),
        Some(ended.summary.clone()),
    ];
    let tone = if ended.cut.is_some() {
        Tone::Caution
    } else {
        Tone::Good
    };
    let denials = ended.denials.iter().map(words::denial);
    let suspects = observed
        .suspects
        .iter()
        .filter(|suspect| !suspect.told)
        .map(|suspect| format!("suspect: {}", suspect.text));
    Line::new(
        tone,
        format!("Loop {}", ended.number),
        parts.into_iter().flatten().collect::<Vec<_>>().join("  "),
    )
    .with(text::some_of(denials, 5))
    .with(suspects)
}
