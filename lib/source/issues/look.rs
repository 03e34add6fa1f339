//! Reads one case from the forge, and finds out what it needs. Nothing here writes.

use std::time::Duration;

use anyhow::Result;
use chrono::Utc;

use super::Shared;
use super::runner::{self, Presence};
use crate::error::{of_one_task, problem};
use crate::forge::{ForgeError, Origin};
use crate::landing::pull_request::{Case, StoredRecord};
use crate::policy::budget::Caps;
use crate::policy::forge::record::{
    Distrust, Record, Stage, Subject, Taken, is_ralphs, mark_of_a_reply,
};
use crate::policy::forge::triage::{self, Action, Facts, Label, PullFacts};
use crate::policy::forge::{
    Ci, Comment, Feedback, FeedbackKind, Issue, Mergeable, Pull, PullState,
};
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::text;

const MAX_TITLE_BYTES: usize = 200;

/// The cases that a run is for.
#[derive(Clone)]
pub enum Scope {
    /// Each open issue with this label.
    Labelled(String),
    /// One issue. With a label, it is taken only as a labelled issue is.
    Issue(u64, Option<String>),
    /// The pull request of this branch, whose work was this goal.
    Pull {
        number: u64,
        branch: String,
        goal: String,
    },
}

impl Scope {
    /// Returns the issues that the settings name, if they name any.
    pub fn of(settings: &Settings) -> Option<Self> {
        match (settings.issue, settings.issues.clone()) {
            (Some(number), label) => Some(Self::Issue(number, label)),
            (None, label) => label.map(Self::Labelled),
        }
    }

    pub(super) fn is_one_case(&self) -> bool {
        !matches!(self, Self::Labelled(_))
    }

    pub(super) fn label(&self) -> Option<&str> {
        match self {
            Self::Labelled(label) | Self::Issue(_, Some(label)) => Some(label),
            _ => None,
        }
    }
}

/// Returns what one case may spend over all its runs and rounds.
pub(super) fn caps_of_a_case(settings: &Settings) -> Caps {
    Caps {
        max_cost: settings.max_cost,
        // A schedule starts a workflow again and again, and its worker may report no cost.
        max_loops: settings.max_loops.filter(|_| runner::is_in_a_workflow()),
        ..Caps::default()
    }
}

/// A case as the forge shows it, and what follows from that.
pub(super) struct Look {
    pub subject: Subject,
    pub branch: String,
    /// The issue, in the words that a maintainer has approved.
    pub issue: Option<Issue>,
    pub stored: StoredRecord,
    pub pull: Option<Pull>,
    pub ci: Ci,
    pub conflicts: bool,
    /// What people with write access have said on the issue, and on the pull request.
    pub on_the_issue: Vec<Feedback>,
    pub on_the_pull: Vec<Feedback>,
    /// What Ralph has replied on the pull request.
    pub replies: Vec<String>,

    /// The record as it should now be.
    pub record: Record,
    pub action: Action,
}

/// What bears on a look, besides the forge.
pub(super) struct Looker<'a> {
    pub origin: &'a Origin,
    pub project: &'a Project,
    pub settings: &'a Settings,
    pub scope: &'a Scope,
    pub base: &'a str,
    /// Whether a person has just named the case.
    pub is_asked_for: bool,
    /// The tasks whose question has been answered on this machine.
    pub answered: &'a [String],
}

impl Looker<'_> {
    /// Returns `None` for an issue that is closed, or has lost its label. `origin` must have been
    /// fetched.
    pub async fn look(&self, subject: Subject) -> Result<Option<Look>> {
        let (origin, forge) = (self.origin, &self.origin.forge);
        let mut issue = None;
        if let Subject::Issue(number) = subject {
            let found = read_issue(origin, number).await?;
            let has_the_label = self
                .scope
                .label()
                .is_none_or(|label| found.has_label(label));
            if !found.is_open || !has_the_label {
                return Ok(None);
            }
            issue = Some(found);
        }
        let comments = forge.comments(subject.number()).await?;
        let stored = StoredRecord::among(origin, &comments).await?;
        let trust = self.trust(&mut issue, stored.record.taken).await?;
        let mut look = Look {
            subject,
            branch: String::new(),
            on_the_issue: Vec::new(),
            on_the_pull: Vec::new(),
            replies: Vec::new(),
            pull: None,
            ci: Ci::default(),
            conflicts: false,
            record: stored.record.clone(),
            action: Action::Nothing,
            stored,
            issue,
        };
        let number_of_the_pull = match subject {
            Subject::Issue(_) => {
                look.on_the_issue = maintainers_comments(origin, comments).await?;
                look.record.pull.as_ref().map(|link| link.number)
            }
            Subject::Pull(number) => Some(number),
        };
        if let Some(number) = number_of_the_pull {
            self.look_at_the_pull(&mut look, number).await?;
        }

        (look.record, look.action) = triage::triage(&look.record, &self.facts(&look, trust));
        look.branch = match self.scope {
            Scope::Pull { branch, .. } => branch.clone(),
            _ => look.record.branch(subject),
        };
        Ok(Some(look))
    }

    async fn trust(
        &self,
        issue: &mut Option<Issue>,
        earlier: Option<Taken>,
    ) -> Result<Result<Taken, Distrust>> {
        let forge = &self.origin.forge;
        let Some(issue) = issue else {
            return Ok(Ok(Taken::default()));
        };
        let is_by_a_maintainer = forge.can_write(&issue.author).await?;
        let Some(name) = self.scope.label() else {
            let is_vouched_for = self.is_asked_for || is_by_a_maintainer;
            return Ok(triage::trust_by_name(issue, is_vouched_for, earlier));
        };
        let mut label = None;
        if let Some(labelling) = forge.labelling(issue.number, name).await? {
            label = Some(Label {
                at: labelling.at,
                is_a_maintainers: forge.can_write(&labelling.by).await?,
                edits: labelling.edits,
            });
            // The history speaks of this very text. The time stays that of the first reading.
            (issue.title, issue.body) = (labelling.issue.title, labelling.issue.body);
        }
        Ok(triage::trust(issue, is_by_a_maintainer, label, earlier))
    }

    async fn look_at_the_pull(&self, look: &mut Look, number: u64) -> Result<()> {
        let Origin { forge, remote, .. } = self.origin;
        let mut pull = match forge.pull(number).await {
            Err(ForgeError::NotFound { .. }) => return Ok(()),
            read => read?,
        };
        if pull.state == PullState::Open {
            for feedback in forge.feedback(number).await? {
                let said = &feedback.comment;
                if is_ralphs(&said.body) {
                    if self.origin.may_be_ralph(&said.author).await? {
                        look.replies.push(said.body.clone());
                    }
                } else if triage::asks_for_something(&feedback)
                    && forge.can_write(&said.author).await?
                {
                    look.on_the_pull.push(feedback);
                }
            }
            // A forge takes a moment to notice a push, and would show the commit before it.
            let tip = remote.tip_of(&pull.head_branch).await?;
            if tip.as_ref() != Some(&pull.head_commit) {
                remote.fetch(&[&pull.head_branch]).await?;
                let tip = remote.tip_of(&pull.head_branch).await?;
                pull.head_commit = tip.unwrap_or(pull.head_commit);
            }
            look.ci = forge.ci(&pull.head_commit).await?;
            let base = remote.tip_of(self.base).await?.unwrap_or_default();
            let by_git = remote.conflict(&base, &pull.head_commit).await?;
            look.conflicts = by_git.unwrap_or(pull.mergeable == Mergeable::Conflict);
        }
        look.pull = Some(pull);
        Ok(())
    }

    fn facts(&self, look: &Look, trust: Result<Taken, Distrust>) -> Facts {
        let pull = look.pull.as_ref().map(|pull| PullFacts {
            state: pull.state,
            head: pull.head_commit.clone(),
            is_draft: pull.is_draft,
            has_another_base: pull.base_branch != self.base,
            ci: look.ci.state(),
            conflicts: look.conflicts,
        });
        // Gitea lets a pull request be deleted.
        let pull = pull.or(look.record.pull.as_ref().map(|_| PullFacts::CLOSED));
        let words = look.on_the_issue.iter().chain(&look.on_the_pull);
        Facts {
            trust,
            pull,
            words: words.map(Feedback::key).collect(),
            is_asked_for: self.is_asked_for,
            is_answered: self.answered.contains(&look.record.task(look.subject)),
            max_rounds: self.settings.max_retries,
            caps: caps_of_a_case(self.settings),
            may_merge: self.settings.merge,
            this_clone: runner::clone_at(&self.project.repo.store),
        }
    }
}

pub(super) async fn read_issue(origin: &Origin, number: u64) -> Result<Issue> {
    match origin.forge.issue(number).await {
        Err(ForgeError::NotFound { .. }) => Err(of_one_task(problem(
            format!("{} has no issue #{number}", origin.forge.location().page()),
            "give the number of an issue, and not that of a pull request",
        ))),
        read => Ok(read?),
    }
}

/// Returns the comments of people with write access, without Ralph's own.
pub(super) async fn maintainers_comments(
    origin: &Origin,
    comments: Vec<Comment>,
) -> Result<Vec<Feedback>> {
    let mut kept = Vec::new();
    for comment in comments {
        if !is_ralphs(&comment.body) && origin.forge.can_write(&comment.author).await? {
            let kind = FeedbackKind::Comment;
            kept.push(Feedback { kind, comment });
        }
    }
    Ok(kept)
}

impl Look {
    pub fn title(&self) -> String {
        let of_the_pull = self.pull.as_ref().map(|pull| &pull.title);
        let title = self
            .issue
            .as_ref()
            .map(|issue| &issue.title)
            .or(of_the_pull);
        text::line(title.map_or("", String::as_str), MAX_TITLE_BYTES)
    }

    pub fn task(&self) -> Task {
        let title = match self.record.round {
            0 => self.title(),
            _ => format!("Follow up: {}", self.title()),
        };
        Task::new(&self.record.task(self.subject), &title)
    }

    /// Returns the case with its record as it should now be.
    pub fn case(&self, shared: &Shared) -> Case {
        let stored = StoredRecord {
            record: self.record.clone(),
            ..self.stored.clone()
        };
        let label = shared.scope.label().map(str::to_owned);
        Case::new(
            &shared.desk,
            self.subject,
            self.branch.clone(),
            label,
            stored,
        )
    }

    /// Returns whether the process that was last at work on the case still is.
    pub fn presence(&self, settings: &Settings) -> Presence {
        // A runner edits the comment after each loop. One that has been silent for a call's
        // `timeout` and this much more is taken for dead.
        const TIME_BESIDE_A_CALL: Duration = Duration::from_mins(30);

        let record = &self.stored.record;
        let is_silent = |(_, at)| at + settings.timeout + TIME_BESIDE_A_CALL < Utc::now();
        match runner::presence_of(record.runner.filter(|_| record.stage == Stage::Working)) {
            Presence::Elsewhere if self.stored.comment.is_some_and(is_silent) => Presence::Gone,
            presence => presence,
        }
    }

    /// Returns the feedback that a record has a reply for which is not posted, with that reply.
    pub fn unanswered_of<'a>(
        &'a self,
        record: &'a Record,
    ) -> impl Iterator<Item = (&'a Feedback, &'a String)> {
        self.on_the_pull.iter().filter_map(|feedback| {
            let key = feedback.key();
            let mark = mark_of_a_reply(&key);
            let is_posted = self.replies.iter().any(|reply| reply.starts_with(&mark));
            let reply = record.replies.get(&key).filter(|_| !is_posted)?;
            Some((feedback, reply))
        })
    }

    pub fn needs_anything(&self) -> bool {
        let is_out_of_date = self.record != self.stored.record;
        let owes_a_reply = self.unanswered_of(&self.record).next().is_some();
        self.action != Action::Nothing || is_out_of_date || owes_a_reply
    }
}
