//! Tells the gate where a finish stands with its trials.

use super::Situation;
use crate::policy::gate::{Holdout, Recourse, Trials};
use crate::policy::outcome::Reason;
use crate::policy::proof::{Findings, Rigour, Trial, Weighing};

pub(super) fn trials(at: Situation) -> Trials {
    if at.rules.proof == Rigour::Off {
        return Trials::Witnessed;
    }
    if lacks_first_check(at) {
        return Trials::LackFirstCheck;
    }
    match &at.job.sitting.inquiry.weighing {
        None => Trials::NotWeighed,
        Some(Weighing::Needs(trial)) => Trials::Lack(*trial),
        Some(Weighing::Found(findings)) if findings.has_unexcused_breakage() => {
            breakage(at, findings)
        }
        Some(Weighing::Found(findings)) => witnesses(at, findings),
    }
}

/// Returns whether there is work to judge, and no first check of the state that it started from.
fn lacks_first_check(at: Situation) -> bool {
    let job = at.job;
    let has_results = job
        .baseline
        .as_ref()
        .is_some_and(|first| first.runs.is_some());
    let is_stale = job.ledger.is_first_check_stale || !has_results;
    let was_taken_again = job.sitting.inquiry.result_of(Trial::Old).is_some();
    // A job may have begun with all of its work in place, as a round of a pull request does.
    let old = &job.ledger.old;
    let has_inherited_work = *old != job.base && *old != at.facts.tree;
    let has_work = job.changed || has_inherited_work;
    at.rules.has_check && has_work && is_stale && !was_taken_again
}

fn breakage(at: Situation, findings: &Findings) -> Trials {
    if findings.excuse.is_none() && at.rules.proof != Rigour::Strict {
        return Trials::BrokeTests;
    }
    let mut suspects = at.state.suspects_of(at.job).iter();
    let told = suspects.any(|suspect| suspect.is_of_trials_of(&at.rules.job) && suspect.told);
    Trials::Suspect { told }
}

fn witnesses(at: Situation, findings: &Findings) -> Trials {
    let job = at.job;
    if findings.unproven().next().is_some() {
        return Trials::Unproven(recourse(at, findings));
    }
    // A subtask that lacks a witness has been told so itself.
    let parts = job.split.tally;
    if parts.unproven > 0 {
        return Trials::Unproven(Recourse::None);
    }
    // A start that finds the work finished and unchanged finds it proven as it was.
    let earlier = &at.state.proof;
    let was_proven = job.spent.loops == 0 && earlier.is_closed && earlier.proves(&at.facts.tree);
    if findings.has_witnessed_item() || parts.is_witnessed() || was_proven {
        Trials::Witnessed
    } else {
        Trials::NothingToWitness
    }
}

fn recourse(at: Situation, findings: &Findings) -> Recourse {
    if at.job.overruled.contains(&Reason::Unproven) {
        Recourse::None
    } else if findings.can_have_witnesses && !at.job.ledger.told_of_unproven {
        Recourse::TellTheWorker
    } else if at.rules.proof == Rigour::Strict {
        Recourse::AskAPerson
    } else {
        Recourse::None
    }
}

/// Returns the trial of the next code file, until each has had one or the time is spent.
///
/// With one file, or with no witness, it is known without a trial what the tests notice.
pub(super) fn next_pin(at: Situation) -> Option<Trial> {
    let inquiry = &at.job.sitting.inquiry;
    let findings = at.job.findings()?;
    let files = findings.code_files.len();
    let can_inform = files > 1 && findings.witness_count > 0;
    let has_time = inquiry.seconds_spent_on_pins() < at.rules.proof_time.as_secs_f64();
    if !can_inform || !has_time || at.state.run.is_stopping {
        return None;
    }
    let mut trials = (0..files).map(Trial::Pinned);
    trials.find(|trial| inquiry.result_of(*trial).is_none())
}

pub(super) fn holdout(at: Situation) -> Holdout {
    let job = at.job;
    if !at.rules.has_holdout || job.overruled.contains(&Reason::Holdout) {
        return Holdout::Settled;
    }
    match job.sitting.inquiry.result_of(Trial::Holdout) {
        None if job.sitting.inquiry.has_built_old_code => Holdout::DueAfterACheck,
        None => Holdout::Due,
        Some(result) if result.passed => Holdout::Settled,
        Some(_) => Holdout::Fails {
            told: job.ledger.told_of_holdout,
        },
    }
}
