//! The words for the library's values, so that every view says the same thing in the same way.

use chrono::{Local, SecondsFormat};
use ralph::engine::control::Arrival;
use ralph::policy::Time;
use ralph::policy::breaker::{Tally, Trouble};
use ralph::policy::budget::{Spent, Usage};
use ralph::policy::check::{Check, CheckSummary, Checked};
use ralph::policy::claims::Proposal;
use ralph::policy::event::{Cut, RunEnd, RunStart};
use ralph::policy::outcome::Outcome;
use ralph::policy::plan::Count;
use ralph::policy::shell::approval::Obstacle;
use ralph::policy::suspects::{Finding, Kind};
use ralph::policy::tasks::Phase;
use ralph::policy::tools::Denial;
use ralph::policy::wait::WaitKind;
use ralph::text::{self, count, quantity, seconds};

use crate::view::proof;

/// An amount below this would round to `$0.00`, so it is given with more digits.
const HALF_A_CENT: f64 = 0.005;
/// How many of a failed check's errors are shown.
const ERRORS_SHOWN: usize = 5;
/// How many of its last lines are shown when no error was recognised.
const LAST_LINES_SHOWN: usize = 3;
/// The most bytes that are shown of a command, a line of output or a table's cell.
const MAX_EXCERPT: usize = 200;
/// The most bytes of the sentence about a suspect change.
const MAX_FINDING: usize = 400;

/// Returns the label of a run's last line.
pub fn outcome_label(outcome: Outcome) -> &'static str {
    match outcome {
        Outcome::Verified(_) => "Verified",
        Outcome::Unverified => "Unverified",
        Outcome::Error => "Error",
        Outcome::Stuck => "Stuck",
        Outcome::Budget => "Budget",
        Outcome::NeedsReview => "Needs review",
        Outcome::Stopped => "Stopped",
    }
}

/// Says why a job waits.
pub fn wait_reason(kind: WaitKind) -> &'static str {
    match kind {
        WaitKind::HourlyLimit => "the hourly limit is used up",
        WaitKind::UsageLimit => "the account's usage limit is reached",
        WaitKind::Retry => "the last call failed",
        WaitKind::Quota => "the subscription's quota is past `max_quota`",
        WaitKind::Overage => "the quota is used up, and further calls would be paid overage",
        WaitKind::Answer => "it needs an answer (`ralph answer`)",
        WaitKind::Pacing => "calls are spread over the hour",
    }
}

/// Says when a message will reach the worker.
pub fn arrival(arrival: Arrival) -> &'static str {
    match arrival {
        Arrival::AfterTheWork => "when the work is otherwise finished, as one more loop",
        Arrival::InTheNextRun => "in the first loop of the next run; none is under way",
        Arrival::WhenItsTaskStarts => "when its task starts",
        Arrival::Now => "now: the running call is ended, and the next begins with it",
        Arrival::WithTheNextToolResult => {
            "with the worker's next tool result, or else in the next loop"
        }
        Arrival::InTheNextLoop => "in the next loop",
    }
}

/// Says why the work may be finished.
pub fn proposal(proposal: Proposal) -> &'static str {
    match proposal {
        Proposal::ProjectComplete => "the worker says it is done",
        Proposal::CompletionSignals => "the worker keeps saying it is done",
        Proposal::TestSaturation => "the worker is only running tests",
        Proposal::PlanComplete => "the plan is ticked to its end",
    }
}

/// Says why Ralph ended a call.
pub fn cut(cut: Cut) -> &'static str {
    match cut {
        Cut::Timeout => "cut off at `timeout`",
        Cut::Idle => "cut off at `idle_timeout`, having gone silent",
        Cut::ToolLoop => "cut off for repeating one tool call, with the same result each time",
        Cut::Budget => "cut off when time ran out",
        Cut::Overage => "cut off at the first sign of paid overage",
        Cut::Interrupt => "interrupted by a message",
        Cut::Stop => "stopped on request",
    }
}

/// Says that a tool call was denied, and what would allow it.
pub fn denial(denial: &Denial) -> String {
    format!("denied: {}", denied_call(denial))
}

/// Names a denied tool call and what would allow it, for a place that is labelled already.
pub fn denied_call(denial: &Denial) -> String {
    let Denial { what, rule, why } = denial;
    match why {
        Some(why) => format!("{what}; no rule can help: {why}"),
        None if rule.is_empty() => format!("{what}, by the `before_tool` hook"),
        None => format!("{what}; allowed_tools = [{rule:?}] would allow it"),
    }
}

/// Says why no rule can allow a command.
pub fn obstacle(obstacle: &Obstacle) -> String {
    match obstacle {
        Obstacle::Syntax => "it has syntax or an option that Ralph cannot follow".into(),
        Obstacle::Computed => "what it runs or writes is known only once it runs".into(),
        Obstacle::Outside(path) => format!("{} is outside the project", excerpt(path)),
        Obstacle::Protected(path) => format!("only a person may change {}", excerpt(path)),
        Obstacle::Variable(name) => format!("{} changes what other programs run", excerpt(name)),
        Obstacle::OnlyAlone(command) => {
            format!(
                "`{}` runs only as a plain command of its own",
                excerpt(command)
            )
        }
        Obstacle::UsersRule(rule) => {
            format!("the settings of Claude Code hold back {}", excerpt(rule))
        }
    }
}

/// Says what is suspect about a change.
pub fn finding(finding: &Finding) -> String {
    let Finding { kind, path, names } = finding;
    let sentence = match kind {
        Kind::Protected => format!("the protected file {path} was changed"),
        Kind::Settings => format!("the setting {} in {path} was changed", quoted(names)),
        Kind::EditSetAside => format!(
            "{} was edited during a trial, and that could not be merged; \
             the edited version is kept as {path}",
            names.join(", ")
        ),
        Kind::BrokenTests | Kind::Check | Kind::TestsRemoved | Kind::TestsSkipped => {
            format!("the tests were changed, in {path}")
        }
        Kind::ItemsDropped if names.is_empty() => format!("the plan {path} was emptied or deleted"),
        Kind::ItemsDropped => format!("open items left {path} unticked: {}", names.join("; ")),
        Kind::NoWork => format!("{path} was ticked to its end, but no project file changed"),
    };
    text::line(&sentence, MAX_FINDING)
}

/// Says why the breaker is not closed. The text is empty if it is closed.
pub fn breaker_reason(tally: &Tally) -> String {
    let (loops, what) = match tally.trouble() {
        None => return String::new(),
        Some(Trouble::SameErrors(loops)) => (loops, "ended with the same errors"),
        Some(Trouble::NoStep(loops)) => (loops, "without finishing an item or reducing the errors"),
        Some(Trouble::NoProgress(loops)) => (loops, "in a row made no progress"),
    };
    format!("{} {what}", count(loops, "loop"))
}

/// Formats an amount of money, such as `$0.41` or `$0.0012`.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < HALF_A_CENT {
        format!("${amount:.4}")
    } else {
        format!("${amount:.2}")
    }
}

/// Says what one call cost.
pub fn call_cost(usage: &Usage) -> String {
    match usage.cost_usd {
        Some(amount) => dollars(amount),
        None => "cost unknown".into(),
    }
}

/// Says what several calls cost, and how many of them had no price.
pub fn total_cost(spent: &Spent) -> String {
    if spent.unpriced_calls == 0 {
        return dollars(spent.cost_usd);
    }
    if spent.unpriced_calls == spent.calls {
        return "cost unknown".into();
    }
    let known = dollars(spent.cost_usd);
    let unpriced = count(spent.unpriced_calls, "call");
    format!("{known} and {unpriced} of unknown cost")
}

/// Says in one sentence how a check went.
pub fn check_verdict(check: &CheckSummary) -> String {
    let command = &check.command;
    let time = seconds(check.seconds);
    let verdict = match (check.result, check.exit_code) {
        (Checked::Passed, _) => format!("{command} passed in {time}"),
        (Checked::NoWorse, _) => {
            format!("{command} fails as it did before the task, with no new error")
        }
        (_, Some(code)) => format!("{command} failed in {time} (exit {code})"),
        (_, None) => format!("{command} ran out of time after {time}"),
    };
    // A build that failed has run no test, and its own words say more.
    match check
        .tests
        .filter(|tests| tests.ran() > 0 || check.result == Checked::Passed)
    {
        Some(tests) => format!("{verdict}: {}", proof::totals(tests)),
        None => verdict,
    }
}

/// Lists a failed check's errors, or else its last lines, and then where its full output is.
pub fn check_evidence(check: &Check) -> Vec<String> {
    let errors = &check.errors.examples;
    let mut evidence = if errors.is_empty() {
        last_lines(&check.output)
    } else {
        errors.iter().take(ERRORS_SHOWN).cloned().collect()
    };
    evidence.push(format!("full output: {}", check.log));
    evidence
}

/// Returns the last few lines that are not blank, in their order.
pub fn last_lines(output: &str) -> Vec<String> {
    let mut lines: Vec<String> = output
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty())
        .take(LAST_LINES_SHOWN)
        .map(excerpt)
        .collect();
    lines.reverse();
    lines
}

/// Sums a run up, such as `3 loops, 11m 39s, $1.16, 412k tokens, 7 files changed`.
pub fn run_totals(end: &RunEnd) -> String {
    let mut parts = vec![
        count(end.spent.loops, "loop"),
        seconds(end.seconds),
        total_cost(&end.spent),
    ];
    if end.spent.tokens > 0 {
        parts.push(format!("{} tokens", quantity(end.spent.tokens)));
    }
    parts.push(format!("{} changed", count(end.files_changed, "file")));
    parts.join(", ")
}

/// Returns the label of a read-only call's lines.
pub fn phase_label(phase: Phase) -> &'static str {
    match phase {
        Phase::Research => "Research",
        Phase::Plan => "Plan",
        Phase::Execute => "Execute",
        Phase::Verify => "Reviewer",
        Phase::Answer => "Answer",
    }
}

/// Names a run's worker and its model, such as `claude (sonnet)`.
pub fn worker(start: &RunStart) -> String {
    match &start.model {
        Some(model) => format!("{} ({model})", start.worker),
        None => start.worker.clone(),
    }
}

/// Says how many items or tasks are done, such as `2/4`.
pub fn fraction(plan: Count) -> String {
    format!("{}/{}", plan.done, plan.total)
}

/// Returns the start of a text, as one line that is safe for a terminal.
pub fn excerpt(text: &str) -> String {
    text::line(text, MAX_EXCERPT)
}

/// Formats a time in the local zone, by a `strftime` pattern.
pub fn local_time(at: Time, pattern: &str) -> String {
    at.with_timezone(&Local).format(pattern).to_string()
}

/// Formats a time as the user's clock shows it, with the day unless that is today.
pub fn clock(at: Time) -> String {
    let local = at.with_timezone(&Local);
    let format = if local.date_naive() == Local::now().date_naive() {
        "%H:%M:%S"
    } else {
        "%a %-d %b %H:%M"
    };
    local.format(format).to_string()
}

/// Lists commands, each in backticks.
pub fn quoted(commands: &[impl AsRef<str>]) -> String {
    let quoted: Vec<String> = commands
        .iter()
        .map(|command| format!("`{}`", excerpt(command.as_ref())))
        .collect();
    quoted.join(", ")
}

/// Says where the files are that were left out of a branch's commits.
pub fn set_aside(folder: &std::path::Path) -> String {
    format!(
        "the files that were left out are kept in {}",
        folder.display()
    )
}

/// Formats a time as the bash tool's timestamps are, such as `2026-03-01T14:02:00+00:00`.
pub fn iso(at: Time) -> String {
    at.to_rfc3339_opts(SecondsFormat::Secs, false)
}
