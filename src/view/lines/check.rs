//! The lines for the judging of work: checks, refusals and reviews.

use ralph::policy::check::{Check, CheckSummary, Checked, Occasion};
use ralph::policy::event::{Refused, Review};
use ralph::policy::gate::Refusal;
use ralph::text::{count, seconds};

use super::Line;
use crate::view::{proof, words};

pub(super) fn started(occasion: Occasion, command: &str) -> Line {
    match occasion {
        Occasion::Proposal(proposal) => {
            let reason = words::proposal(proposal);
            Line::good("Checking", format!("{reason}; running {command}"))
        }
        Occasion::Setup => Line::good("Setting up", format!("the worktree, with {command}")),
        Occasion::Morning => Line::good("Checking", command),
        _ => Line::verbose("Checking", command),
    }
}

pub(super) fn ended(check: &Check) -> Option<Line> {
    let verdict = words::check_verdict(&check.summary);
    let line = match (check.occasion, check.summary.result) {
        (Occasion::First, _) => Line::good("First check", verdict),
        (Occasion::Checkout, _) => {
            Line::good("First check", format!("in your checkout, {verdict}"))
        }
        (Occasion::Setup, Checked::Passed) => Line::verbose("Set up", verdict),
        // The command that has asked for it reports it.
        (Occasion::Morning, _) => return None,
        (_, Checked::Passed) => {
            let CheckSummary { command, tests, .. } = &check.summary;
            let time = seconds(check.summary.seconds);
            let text = match tests {
                Some(tests) => format!("{command}: {} in {time}", proof::totals(*tests)),
                None => format!("{command} in {time}"),
            };
            Line::good("Passed", text)
        }
        // The refusal that follows reports this failure.
        (Occasion::Proposal(_), Checked::Failed) => return None,
        _ => Line::caution("Failing", verdict).with(words::check_evidence(check)),
    };
    Some(line.with((!check.flaky.is_empty()).then(|| proof::flaky(&check.flaky))))
}

/// Says why a finish does not stand. A waiting message is no fault of the work, so it is good news.
pub(super) fn refused(refused: &Refused) -> Line {
    match refused.refusal {
        Refusal::Message | Refusal::Followup => Line::good("Continuing", &refused.reason),
        _ => Line::caution("Refused", &refused.reason).with(&refused.details),
    }
}

pub fn reviewed(review: &Review) -> Line {
    if review.passed {
        let explained = count(review.explanations.len(), "requirement");
        return Line::good("Reviewed", format!("the reviewer can explain {explained}"));
    }
    let found = count(review.gaps.len(), "gap");
    Line::caution("Reviewed", format!("the reviewer finds {found}")).with(&review.gaps)
}
