//! The lines for a run's start, its waits and its end.

use ralph::policy::budget::Caps;
use ralph::policy::event::{Mode, RunEnd, RunStart};
use ralph::policy::outcome::{Ending, Reason};
use ralph::policy::session::Session;
use ralph::policy::wait::{Wait, WaitKind};
use ralph::policy::{Time, between};
use ralph::text::{count, quantity, seconds, span};

use super::Line;
use crate::view::words;

/// Says what a run works on, with which worker, check and caps.
pub(super) fn started(start: &RunStart) -> Line {
    let mut parts = vec![work(start), words::worker(start)];
    if start.sandbox {
        parts.push("in a sandbox".into());
    }
    parts.extend(check(start));

    let calls = count(start.rate.calls_per_hour, "call");
    let mut details = vec![format!("caps: {}, {calls} an hour", caps(&start.caps))];
    details.extend(
        start
            .plan_file
            .iter()
            .map(|file| format!("the plan is {file}")),
    );
    if let Some(branch) = &start.branch {
        details.push(format!(
            "on the branch {branch}, in a worktree; your checkout stays yours"
        ));
    }
    if start.continued {
        details.push("carrying on a run that died, with its totals and caps".into());
    }

    let text = format!("{}: {}", start.project, parts.join(", "));
    Line::good("Starting", text).with(details)
}

fn work(start: &RunStart) -> String {
    match start.mode {
        Mode::Plan if start.plan.total > 0 => format!("{} items", words::fraction(start.plan)),
        Mode::Plan => "no plan".into(),
        Mode::Items => format!("{} items, side by side", words::fraction(start.plan)),
        Mode::Goal => "one goal".into(),
        Mode::Queue => "the queue".into(),
        Mode::Bus => "the task bus".into(),
        Mode::Issues => "the forge".into(),
        Mode::Question => "read-only".into(),
    }
}

fn check(start: &RunStart) -> Option<String> {
    match start.mode {
        Mode::Question => None,
        _ if !start.verify.is_empty() => Some(format!("verify {}", words::quoted(&start.verify))),
        // Each agent of a room may have a check of its own.
        Mode::Bus => None,
        _ => Some("no `verify`: a finish will be unverified".into()),
    }
}

fn caps(caps: &Caps) -> String {
    let mut parts = match caps.max_cost {
        Some(amount) => vec![words::dollars(amount)],
        None => vec!["none on cost".into()],
    };
    if let Some(tokens) = caps.max_tokens {
        parts.push(format!("{} tokens", quantity(tokens)));
    }
    if let Some(loops) = caps.max_loops {
        parts.push(count(loops, "loop"));
    }
    if let Some(runtime) = caps.max_runtime_secs {
        parts.push(seconds(runtime));
    }
    if let Some(until) = caps.until {
        parts.push(format!("until {}", words::clock(until)));
    }
    parts.join(", ")
}

/// Says what the outcome is, and why.
pub fn of_ending(ending: &Ending) -> Line {
    let label = words::outcome_label(ending.outcome);
    Line::new(ending.outcome.into(), label, &ending.why).with(&ending.details)
}

pub(super) fn ended(end: &RunEnd) -> Line {
    let Ending {
        reason,
        why,
        details,
        ..
    } = &end.ending;
    // There has been no work that could be verified or not.
    if *reason == Reason::IssuesDone && end.spent.calls == 0 {
        return Line::good("Up to date", why).with(details);
    }
    of_ending(&end.ending).with([words::run_totals(end)])
}

pub(super) fn adopted(session: &Session) -> Line {
    let text = format!("carrying on the bash tool's session {}", session.id);
    Line::good("Note", text)
}

pub(super) fn waiting(wait: &Wait, began: Time) -> Line {
    let length = span(between(began, wait.until));
    let until = words::clock(wait.until);
    let reason = words::wait_reason(wait.reason);
    let way_out = match wait.reason {
        WaitKind::Quota => Some("`ralph status` shows the quota, and `ralph resume` goes on now"),
        WaitKind::Overage => Some("a run with `--overage` would pay, and go on"),
        _ => None,
    };
    Line::caution("Waiting", format!("{length}, until {until}: {reason}")).with(way_out)
}
