//! Decides what a case needs now, from its record and from what the forge shows.

#[cfg(test)]
mod tests;

use super::record::{Awaits, Distrust, Record, Stage, Taken};
use super::{CiState, Edits, Feedback, FeedbackKind, Issue, PullState, ReviewState};
use crate::policy::Time;
use crate::policy::budget::Caps;
use crate::text;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    Nothing,
    Work,
    Merge,
}

/// What the forge shows, and what the settings allow.
#[derive(Clone, Debug)]
pub struct Facts {
    pub trust: Result<Taken, Distrust>,
    pub pull: Option<PullFacts>,
    /// The keys of all that maintainers have said, on the issue and on the pull request.
    pub words: Vec<String>,
    /// Whether a person has named this very case, or has answered its question with `ralph answer`.
    pub is_asked_for: bool,
    pub is_answered: bool,
    pub max_rounds: u32,
    /// What the case may spend over all its runs and rounds.
    pub caps: Caps,
    pub may_merge: bool,
    /// The clone that would do the work, as a digest.
    pub this_clone: u64,
}

#[derive(Clone, Debug)]
pub struct PullFacts {
    pub state: PullState,
    pub head: String,
    pub is_draft: bool,
    pub has_another_base: bool,
    pub ci: CiState,
    pub conflicts: bool,
}

impl PullFacts {
    pub const CLOSED: Self = Self {
        state: PullState::Closed,
        head: String::new(),
        is_draft: false,
        has_another_base: false,
        ci: CiState::None,
        conflicts: false,
    };
}

/// Who has added an issue's label, and what has happened since.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    pub at: Time,
    pub is_a_maintainers: bool,
    pub edits: Edits,
}

pub fn digest_of(issue: &Issue) -> u64 {
    text::digest(format!("{}\0{}", issue.title, issue.body))
}

/// Decides whether a labelled issue may be taken as it stands. `label` is `None` if its history
/// does not show who has added the label.
pub fn trust(
    issue: &Issue,
    is_by_a_maintainer: bool,
    label: Option<Label>,
    earlier: Option<Taken>,
) -> Result<Taken, Distrust> {
    let taken = Taken {
        labelled_at: label.map(|label| label.at),
        text: digest_of(issue),
    };
    let Some(label) = label else {
        return is_by_a_maintainer
            .then_some(taken)
            .ok_or(Distrust::Labeller);
    };
    let under_this_label = earlier.filter(|earlier| earlier.labelled_at == taken.labelled_at);
    match (under_this_label, label.edits) {
        _ if !label.is_a_maintainers => Err(Distrust::Labeller),
        _ if is_by_a_maintainer => Ok(taken),
        // What Ralph has seen itself counts for more than the forge's history.
        (Some(earlier), _) if earlier.text == taken.text => Ok(taken),
        (Some(_), _) | (None, Edits::Edited) => Err(Distrust::Edited),
        (None, Edits::Unknown) => Err(Distrust::PerhapsEdited),
        (None, Edits::None) => Ok(taken),
    }
}

/// Decides the same for an issue that a person has named. They vouch for it as it stands when they
/// do, and not for what a stranger makes of it later.
pub fn trust_by_name(
    issue: &Issue,
    is_vouched_for: bool,
    earlier: Option<Taken>,
) -> Result<Taken, Distrust> {
    let taken = Taken {
        labelled_at: None,
        text: digest_of(issue),
    };
    let is_as_it_was = earlier.is_some_and(|earlier| earlier.text == taken.text);
    (is_vouched_for || is_as_it_was)
        .then_some(taken)
        .ok_or(Distrust::Edited)
}

/// Returns whether feedback asks anything of the worker. An approval does not.
pub fn asks_for_something(feedback: &Feedback) -> bool {
    let is_settled = matches!(
        feedback.kind,
        FeedbackKind::Review(ReviewState::Approved | ReviewState::Dismissed)
    );
    !is_settled && !feedback.comment.body.trim().is_empty()
}

/// Returns the record as it should now be, and what to do.
pub fn triage(old: &Record, facts: &Facts) -> (Record, Action) {
    let mut record = old.clone();
    record.distrust = facts.trust.err();
    let Ok(taken) = facts.trust else {
        return (record, Action::Nothing);
    };
    let before = old.taken.unwrap_or(taken);
    let is_relabelled = before.labelled_at.is_some() && taken.labelled_at > before.labelled_at;
    record.taken = Some(Taken {
        labelled_at: taken.labelled_at.or(before.labelled_at),
        ..taken
    });
    let has_given_up = matches!(old.stage, Stage::Failed | Stage::OutOfBudget);
    if is_relabelled || (facts.is_asked_for && has_given_up) {
        record.renew_the_caps();
    }

    let is_new = |key: &&String| !old.heeded.contains(*key) && !old.heeding.contains(*key);
    let new_words: Vec<String> = facts.words.iter().filter(is_new).cloned().collect();
    let has_news = is_relabelled || before.text != taken.text || !new_words.is_empty();
    let state = facts.pull.as_ref().map(|pull| pull.state);
    let is_at_work = matches!(
        old.stage,
        Stage::Working | Stage::Paused | Stage::OutOfBudget
    );
    let is_cut_off = is_at_work
        || old.is_cut_off
        || !old.heeding.is_empty()
        || old.delivered.iter().any(|last| !last.is_finished);
    record.is_cut_off = is_cut_off && state == Some(PullState::Closed);
    let action = match (&old.stage, state) {
        (_, Some(PullState::Closed | PullState::Merged)) if is_relabelled => {
            record = next_attempt(&record);
            Action::Work
        }
        (_, Some(PullState::Closed)) => rest(&mut record, Stage::Closed),
        (_, Some(PullState::Merged)) => rest(&mut record, Stage::Merged),
        (Stage::New | Stage::Working | Stage::Paused | Stage::OutOfBudget, _) => Action::Work,
        (Stage::Closed, _) if is_cut_off => Action::Work,
        (Stage::Asking, _) if has_news || facts.is_answered => Action::Work,
        (Stage::Failed, _) if has_news || facts.is_asked_for => Action::Work,
        (Stage::Unchanged, _) if has_news => Action::Work,
        (Stage::Asking | Stage::Failed | Stage::Unchanged, _) => Action::Nothing,
        _ => match &facts.pull {
            Some(pull) => see_through(&mut record, pull, facts, !new_words.is_empty()),
            None => Action::Nothing,
        },
    };
    if action != Action::Work {
        return (record, action);
    }
    record.heeding.extend(new_words);
    if record.is_out_of_budget(&facts.caps) {
        record.stage = Stage::OutOfBudget;
        return (record, Action::Nothing);
    }
    record.stage = Stage::Working;
    let last_clone = record.last_clone.replace(facts.this_clone);
    record.moves += u32::from(last_clone.is_some_and(|last| last != facts.this_clone));
    (record, Action::Work)
}

fn rest(record: &mut Record, stage: Stage) -> Action {
    record.stage = stage;
    Action::Nothing
}

/// A label that is added again after a pull request has ended asks for a new one.
fn next_attempt(record: &Record) -> Record {
    Record {
        attempt: record.attempt + 1,
        taken: record.taken,
        spent: record.spent,
        spent_before: record.spent,
        heeded: record.heeded.union(&record.heeding).cloned().collect(),
        ..Record::default()
    }
}

/// Decides for a pull request that is open, and whose last job has finished.
fn see_through(record: &mut Record, pull: &PullFacts, facts: &Facts, has_words: bool) -> Action {
    if pull.has_another_base {
        return rest(record, Stage::InReview(Awaits::OtherBase));
    }
    let ci_fails = pull.ci == CiState::Failed;
    let is_a_new_failure = ci_fails && record.tried_ci_of.as_ref() != Some(&pull.head);
    if has_words || pull.conflicts || is_a_new_failure {
        if record.round - record.rounds_before >= facts.max_rounds {
            return rest(record, Stage::OutOfRounds);
        }
        record.round += 1;
        (record.last_clone, record.moves) = (None, 0);
        record.tried_ci_of = ci_fails.then(|| pull.head.clone());
        return Action::Work;
    }

    let delivered = record.delivered.as_ref();
    let is_proven = delivered.is_some_and(|last| last.is_verified && last.commit == pull.head);
    let awaits = if ci_fails {
        Awaits::MendedCi
    } else if !facts.may_merge {
        Awaits::Review
    } else if !is_proven || pull.is_draft {
        Awaits::Proof
    } else if pull.ci != CiState::Green {
        Awaits::Ci
    } else {
        return Action::Merge;
    };
    rest(record, Stage::InReview(awaits))
}
