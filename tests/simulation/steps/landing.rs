//! Taking in the base, and landing.

use ralph::policy::event::{Event, Finish, Merge};
use ralph::policy::gate::Pass;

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

pub(super) fn start(night: &mut Night, job: &mut Job, pass: Pass) -> Result<(), Crash> {
    let id = &job.id().to_owned();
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
