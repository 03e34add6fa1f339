//! The lines for a call to the worker, from its start to the loop that it becomes.

use ralph::policy::Time;
use ralph::policy::event::{CallEnd, CallStart, Loop};
use ralph::policy::failure::Failure;
use ralph::policy::retry::Remedy;
use ralph::policy::tasks::Phase;
use ralph::policy::tools::Tool;
use ralph::text::{self, count, quantity, seconds};

use super::{Line, Tone};
use crate::view::{questions, quota, words};

/// How many of a loop's denied tool calls are listed.
const DENIALS_SHOWN: usize = 5;
/// The width of `2 files`. The count of files is padded to it, so that loops line up.
const FILES_WIDTH: usize = 7;

pub(super) fn started(call: &CallStart) -> Line {
    let model = call.model.as_deref().unwrap_or("its own model");
    let session = if call.resumed {
        "resuming its session"
    } else {
        "in a new session"
    };
    let CallStart { worker, stdout, .. } = call;
    let text = format!("{worker} with {model}, {session}; output in {stdout}");
    Line::verbose("Calling", text)
}

pub(super) fn tool_started(tool: &Tool) -> Line {
    Line::verbose("Tool", tool.describe())
}

pub(super) fn tool_loop_warned(tool: &str, repeats: usize) -> Line {
    tool_loop(tool, repeats, "the worker is warned")
}

pub(super) fn tool_loop_ended(tool: &str, repeats: usize) -> Line {
    tool_loop(tool, repeats, "the call is ended")
}

fn tool_loop(tool: &str, repeats: usize, consequence: &str) -> Line {
    let text = format!("{tool}, {repeats} times with the same result; {consequence}");
    Line::caution("Repeating", text)
}

/// Says why a call failed, and what Ralph does about it.
pub(super) fn failed(failure: &Failure, remedy: Option<&Remedy>, call: &CallEnd) -> Option<Line> {
    // A call has no remedy if it was under way when Ralph died.
    let Some(remedy) = remedy else {
        let text = format!("{} ({})", failure.text, words::call_cost(&call.usage));
        return Some(Line::caution("Recovered", text));
    };
    let consequence = match remedy {
        Remedy::DropSession => "; trying again in a new session",
        Remedy::Fallback { .. } => "; `fallback_model` takes over",
        // The wait has a line of its own.
        Remedy::Wait(_) => "",
        // The run's ending gives the cause.
        Remedy::GiveUp => return None,
    };
    let text = format!("the call: {}{consequence}", failure.text);
    Some(Line::caution("Failed", text))
}

pub(super) fn answered(phase: Phase, call: &CallEnd) -> Line {
    let time = seconds(call.seconds);
    let cost = words::call_cost(&call.usage);
    let text = format!("answered  {time}  {cost}");
    Line::good(words::phase_label(phase), text)
}

/// Sums a loop up, and lists its denied tool calls and its new suspects.
pub(super) fn loop_ended(ended: &Loop, at: Time) -> Line {
    let observed = ended.call.observed.clone().unwrap_or_default();
    let usage = &ended.call.usage;

    let mut parts = Vec::new();
    if observed.plan.total > 0 {
        parts.push(format!("{} items", words::fraction(observed.plan)));
    }
    let files = count(observed.files_changed, "file");
    parts.push(format!("{files:<FILES_WIDTH$}"));
    parts.push(seconds(ended.call.seconds));
    parts.push(words::call_cost(usage));
    if usage.tokens > 0 {
        parts.push(format!("{} tokens", quantity(usage.tokens)));
    }
    parts.push(ended.summary.clone());

    let tone = match ended.cut {
        Some(_) => Tone::Caution,
        None => Tone::Good,
    };
    let quota = ended
        .quota
        .as_ref()
        .and_then(|quota| quota::summary(quota, at));
    let denials = ended.denials.iter().map(words::denial);
    let new_suspects = observed
        .suspects
        .iter()
        .filter(|suspect| !suspect.told)
        .map(|suspect| format!("suspect: {}", suspect.text));
    Line::new(tone, format!("Loop {}", ended.number), parts.join("  "))
        .with(text::some_of(denials, DENIALS_SHOWN))
        .with((ended.denials.len() > DENIALS_SHOWN).then_some("`ralph allow` lists them all"))
        .with(new_suspects)
        .with(quota.map(|summary| format!("quota: {summary}")))
        .with(ended.signals.asked.as_ref().map(|query| {
            let question = questions::with_choices(query);
            format!("question: {question}; {}", questions::HOW_TO_ANSWER)
        }))
}
