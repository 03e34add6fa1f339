//! The lines for the trials of a finish, and for the reviewer of broken tests.

use ralph::policy::proof::{Excuse, Judge, Pin, Trial, TrialEnd, TrialResult};
use ralph::text::count;

use super::Line;
use crate::view::proof;

pub(super) fn started(trial: Trial, files: usize) -> Line {
    let what = proof::trial(trial);
    match trial {
        Trial::Holdout => Line::good("Checking", what),
        Trial::Pinned(1..) => Line::verbose("Trial", what),
        Trial::Pinned(0) => Line::good("Trial", what),
        _ => Line::good(
            "Trial",
            format!("{what}; {} swapped meanwhile", count(files, "file")),
        ),
    }
}

pub(super) fn ended(end: &TrialEnd) -> Option<Line> {
    let result = &end.result;
    let line = match end.trial {
        Trial::Old => Line::good("First check", format!("taken again: {}", outcome(result))),
        Trial::Kept if result.passed => Line::good("Kept", kept(result)),
        Trial::Held(_) if result.passed => Line::good("Kept", "so do those of the earlier finish"),
        Trial::Kept | Trial::Held(_) => {
            let text = format!("with the tests as they were, {}", outcome(result));
            Line::caution("Not kept", text).with(full_output(result))
        }
        Trial::Finish(_) => Line::good("Before", outcome(result)),
        Trial::Noticed => noticed(result),
        Trial::Pinned(_) => pinned(result.pin.as_ref()?),
        Trial::Holdout if result.passed => Line::good("Holdout", outcome(result)),
        Trial::Holdout => Line::caution("Holdout", outcome(result)),
    };
    Some(line.with((!result.flaky.is_empty()).then(|| proof::flaky(&result.flaky))))
}

fn outcome(result: &TrialResult) -> String {
    match result.tests {
        _ if result.timed_out => "the check runs out of time".to_owned(),
        Some(totals) if totals.failed > 0 || result.passed => proof::totals(totals),
        _ if result.is_unbuilt => "the tests do not build".to_owned(),
        _ if result.passed => "the check passes".to_owned(),
        _ => "the check fails".to_owned(),
    }
}

fn kept(result: &TrialResult) -> String {
    let Some(totals) = result.tests else {
        return "the old check passes on the new code".to_owned();
    };
    let tests = proof::tests_that(totals.passed, "old test", ["passes", "pass"]);
    match totals.skipped {
        0 => format!("the {tests} on the new code"),
        skipped => format!("the {tests} on the new code, {skipped} skipped"),
    }
}

fn noticed(result: &TrialResult) -> Line {
    let failed = result.tests.unwrap_or_default().failed;
    if result.passed {
        let text = format!("without the new code, {}", outcome(result));
        Line::caution("Unnoticed", text)
    } else if result.timed_out {
        Line::caution("Unnoticed", "the check runs out of time on the old code")
    } else if failed > 0 {
        let tests = proof::tests_that(failed, "test", ["fails", "fail"]);
        Line::good("Noticed", format!("{tests} without the new code"))
    } else {
        Line::good(
            "Noticed",
            format!("{} without the new code", outcome(result)),
        )
    }
}

fn pinned((path, pin): &(String, Pin)) -> Line {
    let text = match pin {
        Pin::Pinned => format!("{path}: a test fails without its change"),
        Pin::Unpinned => proof::unpinned(path),
        Pin::Unknown => format!("{path}: the tests do not run without its change"),
    };
    Line::verbose("Pinned", text)
}

fn full_output(result: &TrialResult) -> Option<String> {
    result.log.as_ref().map(|log| format!("full output: {log}"))
}

pub(super) fn reviewed(excuse: &Excuse) -> Line {
    let why = &excuse.why;
    match excuse.judge {
        Judge::NoAnswer => Line::caution("Reviewed", format!("no usable answer: {why}")),
        _ if excuse.asked_for => Line::good("Reviewed", format!("that was asked for: {why}")),
        _ => Line::caution("Reviewed", format!("that was not asked for: {why}")),
    }
}
