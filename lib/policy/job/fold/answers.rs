//! How answers, and the rounds of a task that is split, change a job's state.

use crate::policy::event::{Event, Subtask};
use crate::policy::job::JobState;
use crate::policy::tasks::Phase;

impl JobState {
    /// Takes in what was made of a read-only call's answer.
    pub(super) fn see_answer(&mut self, event: &Event) {
        match event {
            Event::AnswerRejected(rejection) => {
                self.sitting.rejections.push(rejection.clone());
                return;
            }
            Event::AnswerAccepted { text } => self.sitting.answer = Some(text.clone()),
            Event::Reviewed(review) => {
                if !review.passed {
                    self.failed_reviews += 1;
                }
                self.sitting.review = Some(review.clone());
            }
            Event::PhaseStarted { phase, findings } => {
                self.split.phase = Some(*phase);
                if let Some(findings) = findings {
                    self.split.findings = findings.clone();
                }
            }
            Event::SubtasksPlanned { subtasks } => self.split.planned = Some(subtasks.clone()),
            Event::Delegated { subtasks } => self.delegate(subtasks),
            _ => return,
        }
        self.sitting.rejections.clear();
    }

    fn delegate(&mut self, subtasks: &[Subtask]) {
        let split = &mut self.split;
        // The same round is handed out again if the source has lost some of it.
        let is_further_round = !split.subtasks.is_empty() && split.subtasks != subtasks;
        if is_further_round {
            split.refinements += 1;
        }
        split.phase = Some(Phase::Execute);
        split.subtasks = subtasks.to_vec();
        split.planned = None;
        split.has_own_loop = false;
        self.refused = None;
        self.unjudged = None;
    }
}
