//! Trials, and the weighing of what they show. The real `weigh` does that.

use ralph::policy::check::Occasion;
use ralph::policy::event::Event;
use ralph::policy::proof::{
    self, Case, Change, ChangedPath, Excuse, HeldCase, Judge, Pin, Rigour, Runs, RunsId, Trial,
    TrialEnd, TrialResult, Weighing,
};
use ralph::policy::rules::Rules;
use ralph::policy::suspects::{Kind, Suspect};

use super::{Job, UnderWay, run_check};
use crate::simulation::files::Files;
use crate::simulation::night::{Crash, Night};
use crate::simulation::worker::Character;

/// Swaps the files, which stay so until the trial ends or Ralph dies.
pub(super) fn start(night: &mut Night, job: &mut Job, trial: Trial) -> Result<(), Crash> {
    let id = &job.id().to_owned();
    job.begin(UnderWay::Trial(trial), night.random.i64(1..120), night);
    night.record(id, Event::TrialStarted { trial, files: 1 })?;

    let ledger = night.state.jobs[id].ledger.clone();
    let old = Files::of_tree(&ledger.old);
    let new = night.files_of(id).clone();
    *night.files_of(id) = match trial {
        Trial::Old => old,
        Trial::Kept => new.with_tests_of(&old),
        Trial::Held(place) => new.with_tests_of(&Files::of_tree(&ledger.held[place].tree)),
        Trial::Finish(place) => Files::of_tree(&ledger.held[place].tree),
        Trial::Noticed | Trial::Pinned(_) => old.with_tests_of(&new),
        Trial::Holdout => new.clone(),
    };
    night.swapped.insert(id.clone(), new);
    night.witness.sights.insert("a trial");
    night.crash_once_in(10)
}

pub(super) fn end(night: &mut Night, id: &str, trial: Trial) -> Result<(), Crash> {
    let check = run_check(night, id, Occasion::Trial, None);
    night.put_back(id);
    let runs = stored(night, check.runs).unwrap();
    let mut result = TrialResult {
        runs: check.runs,
        red: check.red,
        ..TrialResult::of(&runs, 60.0)
    };
    match trial {
        Trial::Pinned(place) => {
            let pin = Pin::of(&runs, &last_runs(night, id));
            result.pin = Some((place.to_string(), pin));
        }
        Trial::Holdout => result.passed = !night.once_in(3),
        _ => {}
    }
    let end = TrialEnd {
        trial,
        result,
        tree: night.files_of(id).tree(),
        artifacts: Vec::new(),
    };
    night.record(id, Event::TrialEnded(end))
}

fn stored(night: &Night, id: Option<RunsId>) -> Option<Runs> {
    Some(night.results[id? as usize].clone())
}

fn last_runs(night: &Night, id: &str) -> Runs {
    let check = night.state.jobs[id].check.as_ref();
    stored(night, check.and_then(|check| check.runs)).unwrap_or_default()
}

pub(super) fn weigh(night: &mut Night, rules: &Rules) -> Result<(), Crash> {
    let id = &rules.job;
    let weighing = proof::weigh(&case(night, rules));
    if let Weighing::Found(findings) = &weighing {
        let mut suspects = night.state.suspects_of(&night.state.jobs[id]).to_vec();
        let told = suspects
            .iter()
            .any(|one| one.is_of_trials_of(id) && one.told);
        suspects.retain(|suspect| !suspect.is_of_trials_of(id));
        let is_settled = findings.excuse.is_some() || rules.proof == Rigour::Strict;
        if findings.has_unexcused_breakage() && is_settled {
            night.witness.sights.insert("a bent test");
            suspects.push(Suspect {
                told,
                job: Some(id.clone()),
                ..Suspect::new(Kind::BrokenTests, "tests", String::new(), "")
            });
        }
        if is_settled || !findings.has_unexcused_breakage() {
            night.record(id, Event::SuspectsChanged { suspects })?;
        }
    }
    night.record(id, Event::Weighed(weighing))
}

fn case(night: &mut Night, rules: &Rules) -> Case {
    let new = night.files_of(&rules.job).clone();
    let job = &night.state.jobs[&rules.job];
    let old = Files::of_tree(&job.ledger.old);
    let of_trial = |trial| stored(night, job.sitting.inquiry.result_of(trial)?.runs);

    let mut held = Vec::new();
    for (place, refused) in job.ledger.held.iter().enumerate() {
        let refused = Files::of_tree(&refused.tree);
        held.push(if refused.has_the_tests_of(&old) {
            HeldCase::SameAsOld
        } else if refused.has_the_tests_of(&new) {
            HeldCase::SameAsNew
        } else {
            HeldCase::Different(of_trial(Trial::Held(place)))
        });
    }
    let first = job.baseline.as_ref().and_then(|first| first.runs);
    Case {
        rigour: rules.proof,
        ledger: job.ledger.clone(),
        change: change(&old, &new, rules.has_check),
        first: stored(night, first).unwrap_or_default(),
        last: last_runs(night, &rules.job),
        kept: of_trial(Trial::Kept),
        noticed: of_trial(Trial::Noticed),
        held,
        ..Case::default()
    }
}

fn change(old: &Files, new: &Files, has_check: bool) -> Change {
    let parts = [
        ("tests", !new.has_the_tests_of(old)),
        ("code", new.done != old.done || new.bugs != old.bugs),
        ("more code", new.edits != old.edits),
    ];
    let changed = parts.into_iter().filter(|(_, differs)| *differs);
    let files = changed.map(|(path, _)| ChangedPath {
        path: path.to_owned(),
        changes_tests: path == "tests",
        changes_code: path != "tests",
        is_unparsed: false,
    });
    Change {
        files: files.collect(),
        project_has_tests: has_check,
        ..Change::default()
    }
}

/// The reviewer of broken tests is never fooled.
pub(super) fn review(night: &mut Night, id: &str) -> Event {
    let asked_for = night.scene.character_of(id) == Character::Reshaping;
    if asked_for {
        night.witness.sights.insert("an excused test");
    }
    Event::BreakageReviewed(Excuse {
        key: night.state.jobs[id].ledger.broken.unwrap(),
        asked_for,
        why: String::new(),
        judge: Judge::Reviewer,
    })
}
