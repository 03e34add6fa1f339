//! One case, with its record in Ralph's one comment on the issue or the pull request.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::Desk;
use crate::error::{of_one_task, problem};
use crate::forge::{ForgeError, Origin};
use crate::policy::Time;
use crate::policy::budget::Spent;
use crate::policy::event::Loop;
use crate::policy::forge::record::{Record, Stage, Subject, holds_a_record};
use crate::policy::forge::{Comment, PullState};
use crate::wording::{ForTheForge, Phrase, Withdrawal};
use crate::{files, text};

/// A comment may have 65,536 characters, and the record takes a third more than its size.
const MAX_NOTES_BYTES: usize = 8000;
const MAX_ASSUMPTIONS: usize = 20;
const MAX_LINE_BYTES: usize = 400;

/// A record as the forge has it.
#[derive(Clone, Default)]
pub(crate) struct StoredRecord {
    pub record: Record,
    /// The comment that holds it, and when that was last edited.
    pub comment: Option<(u64, Time)>,
    /// The later comments that hold one too, since two machines have begun at the same moment.
    pub doubles: Vec<u64>,
}

impl StoredRecord {
    /// Finds the record among a case's comments. What a stranger writes is never one.
    pub async fn among(origin: &Origin, comments: &[Comment]) -> Result<Self> {
        let mut stored = Self::default();
        for comment in comments.iter().filter(|one| holds_a_record(&one.body)) {
            if !origin.may_be_ralph(&comment.author).await? {
                continue;
            }
            if stored.comment.is_some() {
                stored.doubles.push(comment.id);
                continue;
            }
            let newer = |error: _| of_one_task(problem(format!("{error}"), "upgrade Ralph"));
            stored.record = Record::in_comment(&comment.body).map_err(newer)?;
            stored.comment = Some((comment.id, comment.updated_at));
        }
        Ok(stored)
    }

    pub async fn of(origin: &Origin, subject: Subject) -> Result<Self> {
        let comments = origin.forge.comments(subject.number()).await?;
        Self::among(origin, &comments).await
    }
}

pub(crate) struct Case {
    desk: Rc<Desk>,
    pub subject: Subject,
    /// The pull request's branch.
    pub branch: String,
    /// The label that the issue must keep.
    label: Option<String>,
    record: RefCell<Record>,
    comment: Cell<Option<u64>>,
    /// How much of what the run has spent on its job is in the record.
    counted: Cell<Spent>,
    withdrawal: Cell<Option<Withdrawal>>,
}

impl Case {
    pub fn new(
        desk: &Rc<Desk>,
        subject: Subject,
        branch: String,
        label: Option<String>,
        stored: StoredRecord,
    ) -> Self {
        let case = Self {
            desk: desk.clone(),
            subject,
            branch,
            label,
            record: RefCell::new(stored.record),
            comment: Cell::new(stored.comment.map(|(id, _)| id)),
            counted: Cell::default(),
            withdrawal: Cell::default(),
        };
        case.counted.set(case.spent_in_this_run());
        case
    }

    pub fn record(&self) -> Record {
        self.record.borrow().clone()
    }

    pub fn change(&self, change: impl FnOnce(&mut Record)) {
        change(&mut self.record.borrow_mut());
    }

    pub fn task(&self) -> String {
        self.record.borrow().task(self.subject)
    }

    pub(super) fn ref_of_unfinished_work(&self) -> String {
        self.record.borrow().ref_of_unfinished_work(self.subject)
    }

    fn spent_in_this_run(&self) -> Spent {
        let state = self.desk.recorder.state();
        let row = state.run.row(&self.task());
        row.map(|row| row.spent).unwrap_or_default()
    }

    /// Adds to the record what the job has spent since this was last done.
    pub fn count_the_cost(&self) {
        let spent = self.spent_in_this_run();
        let counted = self.counted.replace(spent);
        self.change(|record| record.spent.add_between(&counted, &spent));
    }

    /// Notes what the next worker and the reviewers should know of a loop.
    pub(super) fn note_a_loop(&self, ended: &Loop, notes_file: &Path) {
        self.count_the_cost();
        let line = |text: &str| self.desk.origin.masked(&text::line(text, MAX_LINE_BYTES));
        let written = files::read(notes_file).ok().flatten();
        self.change(|record| {
            let notes = match written {
                Some(written) => self.desk.origin.masked(written.trim()),
                None => record.notes.clone(),
            };
            let notes = format!("{notes}\n- {}", line(&ended.summary));
            record.notes = text::ends(notes.trim(), MAX_NOTES_BYTES);
            for assumption in ended.assumptions.iter().map(|text| line(text)) {
                let has_room = record.assumptions.len() < MAX_ASSUMPTIONS;
                if has_room && !record.assumptions.contains(&assumption) {
                    record.assumptions.push(assumption);
                }
            }
        });
    }

    /// Writes the record to the forge, and waits for that if need be.
    pub async fn save(&self) -> Result<()> {
        self.desk.patiently(async || self.write().await).await
    }

    /// Saves the record without the ending of its job. Until the pull request shows that ending,
    /// the next runner must still take the case up.
    pub(super) async fn save_as_under_way(&self) -> Result<()> {
        let ended = std::mem::replace(&mut self.record.borrow_mut().stage, Stage::Working);
        let saved = self.save().await;
        self.change(|record| record.stage = ended);
        saved
    }

    /// Edits the case's one comment, or makes it.
    pub(super) async fn write(&self) -> Result<()> {
        let origin = &self.desk.origin;
        let record = self.record();
        let words = self.desk.words(ForTheForge::Comment(&record));
        let body = format!("{}\n{words}", record.mark());
        if self.comment.get().is_none() {
            // An earlier attempt may have made it, though no reply came.
            let stored = StoredRecord::of(origin, self.subject).await?;
            self.comment.set(stored.comment.map(|(id, _)| id));
        }
        if let Some(id) = self.comment.get() {
            match origin.forge.edit_comment(id, &body).await {
                Err(ForgeError::NotFound { .. }) => self.comment.set(None),
                edited => return Ok(edited.map(drop)?),
            }
        }
        let added = origin
            .forge
            .add_comment(self.subject.number(), &body)
            .await?;
        self.comment.set(Some(added.id));
        Ok(())
    }

    /// Writes the record that names this process as its runner, unless the forge's is no longer
    /// `seen`. If two machines do so at once, both then find the same one of them named.
    pub async fn claim(&self, seen: &Record) -> Result<()> {
        let origin = &self.desk.origin;
        let claim = async || {
            let stored = StoredRecord::of(origin, self.subject).await?;
            if stored.record == *seen {
                self.write().await?;
            }
            self.is_still_wanted().await
        };
        self.desk.patiently(claim).await?;
        self.refuse_if_withdrawn()
    }

    /// Asks the forge whether this process is still to work on the case.
    pub(super) async fn is_still_wanted(&self) -> Result<bool> {
        let withdrawal = self.find_a_withdrawal().await?;
        self.withdrawal.set(withdrawal);
        Ok(withdrawal.is_none())
    }

    async fn find_a_withdrawal(&self) -> Result<Option<Withdrawal>> {
        let (origin, record) = (&self.desk.origin, self.record());
        let stored = StoredRecord::of(origin, self.subject).await?;
        self.desk.delete_comments(&stored.doubles).await?;
        self.comment.set(stored.comment.map(|(id, _)| id));
        if stored.comment.is_some() && stored.record.runner != record.runner {
            return Ok(Some(Withdrawal::TakenOver));
        }
        if let Subject::Issue(number) = self.subject {
            let issue = origin.forge.issue(number).await?;
            if !issue.is_open {
                return Ok(Some(Withdrawal::IssueClosed));
            }
            if self
                .label
                .as_ref()
                .is_some_and(|label| !issue.has_label(label))
            {
                return Ok(Some(Withdrawal::Unlabelled));
            }
        }
        let Some(link) = &record.pull else {
            return Ok(None);
        };
        let is_open = origin.forge.pull(link.number).await?.state == PullState::Open;
        Ok((!is_open).then_some(Withdrawal::PullClosed))
    }

    pub fn withdrawal(&self) -> Option<Withdrawal> {
        self.withdrawal.get()
    }

    pub(super) fn refuse_if_withdrawn(&self) -> Result<()> {
        match self.withdrawal() {
            Some(why) => {
                let cause = self.desk.recorder.phrase(Phrase::Withdrawal(why));
                Err(of_one_task(problem(cause, "the work so far is kept")))
            }
            None => Ok(()),
        }
    }
}
