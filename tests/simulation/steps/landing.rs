//! Taking in the base, and landing.

use ralph::policy::event::{Blockage, CommitEnd, Event, Finish, Merge, Objection};
use ralph::policy::gate::Pass;
use ralph::policy::next::next;
use ralph::policy::step::Step;

use super::{Job, UnderWay};
use crate::simulation::night::{Crash, Night};

pub(super) fn take_in_base(night: &mut Night, id: &str) -> Result<(), Crash> {
    let base = night.checkout.clone();
    let worktree = night.worktree_of(id);
    let has_moved = worktree.fork != base;
    worktree.files.take_in(&worktree.fork, &base);
    worktree.fork = base.clone();

    // Two sound changes can break a test together, and git does not notice.
    if has_moved && night.once_in(8) {
        night.files_of(id).bugs.insert(id.to_owned());
    }
    let merge = if has_moved && night.once_in(5) {
        night.witness.sights.insert("a conflict");
        let (files, again) = (Vec::new(), false);
        Merge::Conflict { files, again }
    } else {
        let tree = base.tree();
        let changes_work = tree != night.state.jobs[id].ledger.old;
        night.record(id, Event::OldStateMoved { tree, changes_work })?;
        Merge::Clean { base: base.tree() }
    };
    night.record(id, Event::BaseTakenIn { merge })
}

/// The user's git hook may refuse the work, or rewrite it and so break it.
pub(super) fn commit(night: &mut Night, id: &str) -> Result<(), Crash> {
    night.record(id, Event::CommitStarted)?;
    let mut end = CommitEnd::default();
    if night.once_in(12) {
        night.witness.sights.insert("a refused commit");
        let output = String::new();
        end.objection = Some(Objection::Hook { output });
    } else if night.once_in(12) {
        night.files_of(id).bugs.insert(format!("hook of {id}"));
    }
    end.tree = night.files_of(id).tree();
    night.record(id, Event::CommitEnded(end))?;
    super::observe(night, id)
}

pub(super) fn start(night: &mut Night, job: &mut Job, pass: Pass) -> Result<(), Crash> {
    let id = &job.id().to_owned();
    if night.scene.merges() {
        commit(night, id)?;
        if !matches!(next(&night.state, &job.rules, night.now), Step::Land(_)) {
            return Ok(());
        }
    }
    night.witness.finish_stands(id);
    let finish = Finish {
        pass,
        onto: match &night.state.jobs[id].sitting.merge {
            Some(Merge::Clean { base }) => Some(base.clone()),
            _ => None,
        },
        commit: night.scene.merges().then(|| night.files_of(id).tree()),
    };
    job.begin(UnderWay::Landing(finish.clone()), 1, night);
    night.record(id, Event::LandingStarted(finish))
}

/// Unlike the real landing, this does not look whether the base has moved. Nobody else moves it
/// while Ralph lives, so the turn to merge must be enough.
pub(super) fn land(night: &mut Night, id: &str, finish: &Finish) -> Result<(), Crash> {
    if finish.commit.is_none() {
        return night.record(id, Event::LeftInPlace);
    }
    if night.once_in(20) {
        night.witness.sights.insert("a blocked landing");
        let (branch, cause) = Default::default();
        return night.record(id, Event::LandingBlocked(Blockage { branch, cause }));
    }
    let files = night.files_of(id).clone();
    night
        .witness
        .task_merges(id, &files, &night.checkout, &night.scene);
    night.checkout = files;
    night.crash_once_in(4)?;
    night.record(id, merged(finish))
}

pub(super) fn recover(night: &mut Night, id: &str, finish: &Finish) -> Result<(), Crash> {
    if night.witness.merged_by(id).is_none() {
        return night.record(id, Event::StepAbandoned);
    }
    night.witness.sights.insert("a recovered landing");
    night.record(id, merged(finish))
}

fn merged(finish: &Finish) -> Event {
    Event::Merged {
        branch: String::new(),
        commit: finish.commit.clone().unwrap_or_default(),
    }
}
