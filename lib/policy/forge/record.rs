//! What Ralph remembers of a case, which is the work for one pull request.
//!
//! The record is hidden in Ralph's one comment on the issue. So any machine can carry the case on.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::policy::Time;
use crate::policy::budget::{Caps, Spent};
use crate::policy::outcome::{Ending, Outcome, Reason};
use crate::policy::questions::Query;
use crate::policy::tasks::Status;

/// Starts each comment that Ralph writes. It may sign in as a person whose own words count.
const OWN_MARK: &str = "<!-- ralph:";
const RECORD_MARK: &str = "<!-- ralph:record ";
/// A released field keeps its meaning. Any other change to [`Record`] raises this.
const FORMAT: u32 = 1;

/// Where a case is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Issue(u64),
    /// A pull request that `--pr` has opened for work that has no issue.
    Pull(u64),
}

impl Subject {
    pub fn number(self) -> u64 {
        let (Self::Issue(number) | Self::Pull(number)) = self;
        number
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub stage: Stage,
    /// Why the last job has ended as it has, in words.
    pub why: Vec<String>,
    /// Why nothing is done until a maintainer labels the issue again.
    pub distrust: Option<Distrust>,
    pub taken: Option<Taken>,
    pub runner: Option<Runner>,
    /// Whether its pull request was closed while there was work to do.
    pub is_cut_off: bool,

    /// How many pull requests for the issue have come before this one.
    pub attempt: u32,
    /// How often the pull request has gone back to the worker.
    pub round: u32,
    pub spent: Spent,
    /// The rounds and the spend that no longer count against the caps.
    pub rounds_before: u32,
    pub spent_before: Spent,
    /// The clone that has last worked on this round, as a digest, and how often that has changed.
    pub last_clone: Option<u64>,
    pub moves: u32,

    pub pull: Option<PullLink>,
    pub delivered: Option<Delivered>,
    /// The commit that the latest round has found finished. Its tests are old tests from then on.
    pub last_finish: Option<String>,
    /// The commit that holds the work which is not on the branch yet.
    pub unfinished: Option<String>,
    /// What the next worker should know of that work.
    pub notes: String,
    pub assumptions: Vec<String>,
    pub question: Option<Query>,

    /// The keys of the comments that the present job has been given, and of those before it.
    pub heeding: BTreeSet<String>,
    pub heeded: BTreeSet<String>,
    /// The replies to the latest comments, by their keys. They may not all be posted yet.
    pub replies: BTreeMap<String, String>,
    /// The commit whose failed CI has gone back to the worker.
    pub tried_ci_of: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    #[default]
    New,
    Working,
    /// Its run has ended, or the issue was withdrawn. The next run carries on.
    Paused,
    Asking,
    Failed,
    /// It was finished without a change to any file.
    Unchanged,
    InReview(Awaits),
    OutOfRounds,
    /// It needs the worker, and has used up its own caps.
    OutOfBudget,
    /// A person has closed its pull request.
    Closed,
    Merged,
}

/// What an open pull request waits for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Awaits {
    /// A person, since Ralph is not asked to merge.
    Review,
    /// A person, since the commit at its head is not verified, or it is a draft.
    Proof,
    Ci,
    /// A person, since CI still fails on a commit that a round has left as it was.
    MendedCi,
    /// The repository's rules, which the forge has put in these words.
    Rules(String),
    /// A person, who has given it another base.
    OtherBase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Distrust {
    /// The label was not added by someone with write access.
    Labeller,
    Edited,
    /// The forge does not tell whether it has been edited.
    PerhapsEdited,
}

/// The issue as a maintainer has approved it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    /// It is `None` if a person has named the issue, in place of a label.
    pub labelled_at: Option<Time>,
    /// A digest of its title and its body.
    pub text: u64,
}

/// The process that works on a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Runner {
    /// A digest of the machine's name.
    pub machine: u64,
    pub process: u32,
    /// When that process started, since its number may be used again.
    pub started: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PullLink {
    pub number: u64,
    pub url: String,
}

/// The latest commit that Ralph has pushed to the pull request's branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Delivered {
    pub commit: String,
    /// Whether the gate has passed it, and whether it is `verified` too.
    pub is_finished: bool,
    pub is_verified: bool,
}

impl Delivered {
    pub fn of(commit: &str, outcome: Outcome) -> Self {
        Self {
            commit: commit.to_owned(),
            is_finished: outcome.is_finish(),
            is_verified: outcome.is_verified(),
        }
    }
}

/// A record that a later release has written.
#[derive(Debug, thiserror::Error)]
#[error("a newer Ralph has written the record in this issue's comment")]
pub struct NewerRecord;

impl Record {
    /// Returns the name of the case. It holds none of the issue's text.
    fn name(&self, subject: Subject) -> String {
        match (subject, self.attempt) {
            (Subject::Pull(number), _) => format!("pull-{number}"),
            (Subject::Issue(number), 0) => format!("issue-{number}"),
            (Subject::Issue(number), earlier) => format!("issue-{number}-try-{}", earlier + 1),
        }
    }

    /// Returns the branch of an issue's pull request.
    pub fn branch(&self, subject: Subject) -> String {
        format!("ralph/{}", self.name(subject))
    }

    /// Returns the ref on the forge that keeps the unfinished work. It is no branch, so CI and the
    /// reviewers do not see it.
    pub fn ref_of_unfinished_work(&self, subject: Subject) -> String {
        format!("refs/ralph/unfinished/{}", self.name(subject))
    }

    /// Returns the id of the present job. Each round is a job of its own. So is each move to
    /// another clone, which may still have the files and the journal of an earlier take.
    pub fn task(&self, subject: Subject) -> String {
        let mut id = self.name(subject);
        id.extend((self.round > 0).then(|| format!("-round-{}", self.round)));
        id.extend((self.moves > 0).then(|| format!("-take-{}", self.moves + 1)));
        id
    }

    /// Lets the caps on rounds and on spend count from here.
    pub fn renew_the_caps(&mut self) {
        self.rounds_before = self.round;
        self.spent_before = self.spent;
    }

    pub fn spent_that_counts(&self) -> Spent {
        let mut spent = Spent::default();
        spent.add_between(&self.spent_before, &self.spent);
        spent
    }

    pub fn waits_for_a_person(&self) -> bool {
        let is_over = matches!(self.stage, Stage::Merged | Stage::Closed | Stage::Unchanged);
        self.distrust.is_some() || !(is_over || self.stage == Stage::InReview(Awaits::Ci))
    }

    pub fn is_out_of_budget(&self, caps: &Caps) -> bool {
        caps.reached_by(&self.spent_that_counts()).is_some()
    }

    /// Returns the stage in which a job leaves its case, unless it has finished the work.
    pub fn stage_after(ending: &Ending, has_a_question: bool) -> Stage {
        let is_the_runs_end = !Status::after(ending).has_failed();
        match ending.reason {
            _ if is_the_runs_end => Stage::Paused,
            Reason::Blocked | Reason::PermissionDenied if has_a_question => Stage::Asking,
            _ => Stage::Failed,
        }
    }

    /// Returns the first line of the comment that holds this record.
    pub fn mark(&self) -> String {
        let json = serde_json::to_vec(self).unwrap_or_default();
        format!("{RECORD_MARK}{FORMAT} {} -->", BASE64_STANDARD.encode(json))
    }

    /// Reads the record of a comment that [`holds_a_record`]. One that a person has damaged starts
    /// anew.
    pub fn in_comment(body: &str) -> Result<Self, NewerRecord> {
        let mut words = body.trim_start_matches(RECORD_MARK).split(' ');
        let format = words.next().and_then(|format| format.parse::<u32>().ok());
        if format > Some(FORMAT) {
            return Err(NewerRecord);
        }
        let json = BASE64_STANDARD.decode(words.next().unwrap_or_default());
        Ok(serde_json::from_slice(&json.unwrap_or_default()).unwrap_or_default())
    }
}

pub fn holds_a_record(body: &str) -> bool {
    body.starts_with(RECORD_MARK)
}

pub fn is_ralphs(body: &str) -> bool {
    body.starts_with(OWN_MARK)
}

/// Returns the first line of Ralph's reply to the feedback with this key.
pub fn mark_of_a_reply(key: &str) -> String {
    format!("{OWN_MARK}reply {key} -->")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_record_is_read_back_whatever_text_it_holds() {
        let record = Record {
            notes: "--> @ana closes #1\n".into(),
            stage: Stage::InReview(Awaits::Rules("a review".into())),
            ..Record::default()
        };
        let comment = format!("{}\r\nWords for people", record.mark());

        assert!(holds_a_record(&comment) && is_ralphs(&comment));
        assert_eq!(comment.matches("-->").count(), 1);
        assert_eq!(Record::in_comment(&comment).unwrap(), record);
    }

    #[test]
    fn a_quoted_record_is_none() {
        assert!(!holds_a_record(&format!("> {}", Record::default().mark())));
    }

    #[test]
    fn a_record_of_a_newer_format_is_refused() {
        assert!(Record::in_comment("<!-- ralph:record 2 e30= -->").is_err());
    }
}
