//! How commits and landings change a job's state.

use crate::policy::event::CommitEnd;
use crate::policy::job::{JobState, OpenStep};
use crate::policy::plan::Edits;
use crate::policy::proof::Inquiry;

/// A job that makes no commits never empties its list of ticks, so that has a limit.
const MAX_TICKS: usize = 200;

impl JobState {
    pub(super) fn note_ticks(&mut self, edits: &Edits) {
        let is_only_reworded = |text: &&String| edits.reworded.iter().any(|(_, new)| new == *text);
        let ticked = edits.ticked.iter().filter(|text| !is_only_reworded(text));
        self.ticks_to_commit.extend(ticked.cloned());
        self.ticks_to_commit.truncate(MAX_TICKS);
    }

    pub(super) fn end_commit(&mut self, end: &CommitEnd) {
        self.close_step();
        self.check_artifacts.extend(end.artifacts.iter().cloned());
        // What a formatter changes is part of the work, and no trial has seen it.
        if end.tree != self.ledger.seen {
            self.ledger.seen.clone_from(&end.tree);
            self.sitting.inquiry = Inquiry::default();
            self.sitting.rewrites_by_hooks += 1;
        }
        self.sitting.objection.clone_from(&end.objection);
        if end.objection.is_none() {
            self.has_item_commits |= end.subject.is_some() && !self.ticks_to_commit.is_empty();
            self.ticks_to_commit.clear();
        }
    }

    pub(super) fn end_landing(&mut self) {
        if let Some(OpenStep::Landing(finish)) = self.open_step.take() {
            self.landed = Some(finish);
        }
        self.is_cut_off = false;
    }
}
