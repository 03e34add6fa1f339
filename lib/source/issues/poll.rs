//! Asks the forge what is new, beside the jobs.
//!
//! What needs no worker is done at once: a reply, a merge, a comment that is out of date. A case
//! that needs the worker is left for the scheduler, and the poll goes on when a lane is free.

use std::collections::HashMap;
use std::rc::Rc;

use anyhow::Result;
use chrono::Utc;

use super::look::{Look, Looker, Scope};
use super::runner::{self, Presence};
use super::seen::Seen;
use super::{Shared, report};
use crate::error::{explain, to_fault};
use crate::exec::process::TICK;
use crate::policy::conclusion;
use crate::policy::event::{JobEnd, RUN};
use crate::policy::forge::record::{Stage, Subject};
use crate::policy::forge::triage::Action;
use crate::policy::tasks::Status;
use crate::source::unconcluded;
use crate::wording::{Notice, Phrase, Withdrawal};

/// For how many pull requests a poll reads the CI, once the first has read it for all.
const CI_READS_IN_A_POLL: usize = 2;

pub(super) async fn keep_polling(shared: Rc<Shared>) {
    let Err(error) = Poller::poll_for_ever(&shared).await;
    shared.fault.replace(Some(error));
}

struct Poller<'a> {
    shared: &'a Shared,
    seen: Seen,
    is_first_poll: bool,
    /// Whether `origin` has been fetched in this poll.
    is_fetched: bool,
    /// The endings that a Ralph which died here has not told the forge of.
    untold: HashMap<String, JobEnd>,
}

impl Poller<'_> {
    async fn poll_for_ever(shared: &Shared) -> Result<std::convert::Infallible> {
        let untold = unconcluded(&shared.desk.recorder.journal())?;
        let mut poller = Poller {
            shared,
            seen: Seen::load(&shared.project.repo.store, &shared.settings),
            is_first_poll: true,
            is_fetched: false,
            untold,
        };
        loop {
            poller.poll().await?;
            (poller.is_first_poll, poller.is_fetched) = (false, false);
            shared.is_polling.set(false);
            let until = Utc::now() + shared.settings.poll_interval;
            let answered = poller.answered();
            while Utc::now() < until && poller.answered() == answered {
                tokio::time::sleep(TICK * 4).await;
            }
            poller.wait_for_a_lane().await;
            shared.is_polling.set(true);
        }
    }

    async fn poll(&mut self) -> Result<()> {
        let subjects = match &self.shared.scope {
            Scope::Labelled(label) => self.changed_issues(label).await?,
            Scope::Issue(number, _) => vec![Subject::Issue(*number)],
            Scope::Pull { number, .. } => vec![Subject::Pull(*number)],
        };
        // A run that is to end takes over what another machine may have left, but that comes last.
        let takes_over = self.is_first_poll
            && !self.shared.settings.continuous
            && runner::may_take_over(&self.shared.desk.origin);
        let mut elsewhere = Vec::new();
        for subject in subjects {
            if self.attend_or_pass_over(subject, false).await? == Presence::Elsewhere {
                elsewhere.push(subject);
            }
        }
        for subject in elsewhere.into_iter().filter(|_| takes_over) {
            self.attend_or_pass_over(subject, true).await?;
        }
        if !self.shared.scope.is_one_case() {
            self.seen.save();
        }
        Ok(())
    }

    /// Returns the labelled issues that may need something, the oldest first.
    async fn changed_issues(&mut self, label: &str) -> Result<Vec<Subject>> {
        let desk = &self.shared.desk;
        let forge = &desk.origin.forge;
        let lists = async || {
            Ok((
                forge.labelled_issues(label).await?,
                forge.open_pulls().await?,
            ))
        };
        let (issues, pulls) = desk.patiently(lists).await?;
        if issues.is_empty() && self.is_first_poll {
            desk.recorder
                .notice(RUN, &Notice::NoLabelledIssue(label.to_owned()))?;
        }
        self.seen.keep_the_unchanged(&issues, &pulls);
        if !self.answered().is_empty() {
            self.seen.cases.retain(|_, entry| entry.watch.is_some());
        }
        self.watch_the_open_pulls().await?;
        for (number, entry) in &self.seen.cases {
            self.shared.remind_of(*number, entry.reminder.clone());
        }
        let numbers = issues.iter().map(|issue| issue.number);
        let changed = numbers.filter(|number| !self.seen.cases.contains_key(number));
        Ok(changed.map(Subject::Issue).collect())
    }

    /// Forgets having seen each pull request whose CI, or whose conflict with the base, has changed.
    async fn watch_the_open_pulls(&mut self) -> Result<()> {
        let desk = &self.shared.desk;
        for (place, (number, mut watch)) in self.seen.watched().into_iter().enumerate() {
            let base = self.fetch().await?;
            let mut is_as_it_was = true;
            if watch.base != base {
                let conflicts = desk.origin.remote.conflict(&base, &watch.head).await?;
                is_as_it_was = conflicts == Some(watch.conflicts);
                watch.base = base;
            }
            if self.is_first_poll || place < CI_READS_IN_A_POLL {
                let read = async || Ok(desk.origin.forge.ci(&watch.head).await?);
                is_as_it_was &= desk.patiently(read).await?.state() == watch.ci;
                watch.ci_read_at = Utc::now();
            }
            match self.seen.cases.get_mut(&number) {
                Some(entry) if is_as_it_was => entry.watch = Some(watch),
                _ => _ = self.seen.cases.remove(&number),
            }
        }
        Ok(())
    }

    /// Fetches once in a poll, and again after a merge. Returns the commit that the base is at.
    async fn fetch(&mut self) -> Result<String> {
        let desk = &self.shared.desk;
        let remote = &desk.origin.remote;
        if !self.is_fetched {
            let fetch = async || remote.fetch(&[&desk.base, "ralph/"]).await;
            desk.patiently(fetch).await?;
            self.is_fetched = true;
        }
        Ok(remote.tip_of(&desk.base).await?.unwrap_or_default())
    }

    /// One issue that cannot be read must not hold up the others.
    async fn attend_or_pass_over(
        &mut self,
        subject: Subject,
        takes_over: bool,
    ) -> Result<Presence> {
        let shared = self.shared;
        let error = match self.attend(subject, takes_over).await {
            Ok(presence) => return Ok(presence),
            Err(error) => error,
        };
        if shared.scope.is_one_case() || to_fault(&error).scope == conclusion::Scope::Run {
            return Err(error);
        }
        let (number, (cause, _)) = (subject.number(), explain(&error));
        let known = shared.standing.borrow().get(&number).cloned();
        if known.is_none_or(|known| known.description != cause) {
            shared.note_words(number, Status::Failed, cause.clone());
            shared
                .desk
                .recorder
                .notice(RUN, &Notice::CaseUnreadable(number, cause))?;
        }
        Ok(Presence::Gone)
    }

    /// Does what a case needs, unless another Ralph is at work on it. Returns whether one is.
    async fn attend(&mut self, subject: Subject, takes_over: bool) -> Result<Presence> {
        let shared = self.shared;
        let is_running = |look: &Rc<Look>| look.subject == subject;
        // What is read before a long wait would be out of date after it.
        self.wait_for_a_lane().await;
        if shared.running.borrow().values().any(is_running) {
            return Ok(Presence::Gone);
        }
        let base = self.fetch().await?;
        let Some(look) = self.look(subject).await? else {
            return Ok(Presence::Gone);
        };
        let presence = self.presence_at(&look, takes_over);
        if presence != Presence::Gone {
            let words = shared
                .desk
                .recorder
                .phrase(Phrase::Withdrawal(Withdrawal::TakenOver));
            shared.note_words(subject.number(), Status::Pending, words);
            return Ok(presence);
        }

        let is_cut_off = look.stored.record.stage == Stage::Working;
        let untold = self.untold.remove(&look.stored.record.task(subject));
        if let Some(end) = untold.filter(|end| is_cut_off && end.ending.outcome.is_finish()) {
            let case = look.case(shared);
            // What has been said since has not reached that worker.
            case.change(|record| record.clone_from(&look.stored.record));
            shared.conclude(&look, &case, &end).await?;
        } else if look.action == Action::Work {
            report::post_the_replies(shared, &look, &look.record).await?;
            shared.ready.replace(Some(look));
        } else {
            let has_changed = report::do_the_chores(shared, &look).await?;
            let waits = look.record.waits_for_a_person();
            let words = waits.then(|| shared.desk.recorder.phrase(Phrase::Standing(&look.record)));
            shared.remind_of(subject.number(), words.clone());
            if has_changed {
                self.is_fetched &= look.action != Action::Merge;
            } else {
                self.seen.remember(&look, &base, words);
            }
        }
        Ok(Presence::Gone)
    }

    async fn look(&self, subject: Subject) -> Result<Option<Look>> {
        let shared = self.shared;
        let looker = Looker {
            origin: &shared.desk.origin,
            project: &shared.project,
            settings: &shared.settings,
            scope: &shared.scope,
            base: &shared.desk.base,
            is_asked_for: self.is_first_poll && shared.scope.label().is_none(),
            answered: &self.answered(),
        };
        let look = shared
            .desk
            .patiently(async || looker.look(subject).await)
            .await?;
        if look.is_none() && shared.scope.is_one_case() && self.is_first_poll {
            let words = shared
                .desk
                .recorder
                .phrase(Phrase::Withdrawal(Withdrawal::NotOnOffer));
            shared.note_words(subject.number(), Status::Pending, words);
        }
        Ok(look)
    }

    /// Returns whether another Ralph is at work on a case, and is to be left to it.
    fn presence_at(&self, look: &Look, takes_over: bool) -> Presence {
        let shared = self.shared;
        let has_lost_it = shared.given_up.borrow().contains(&look.subject.number());
        match look.presence(&shared.settings) {
            Presence::Elsewhere if takes_over && !has_lost_it => Presence::Gone,
            presence => presence,
        }
    }

    /// Returns the tasks whose question a person has answered with `ralph answer`.
    fn answered(&self) -> Vec<String> {
        let state = self.shared.desk.recorder.state();
        let jobs = state.jobs.iter();
        let answered = jobs.filter(|(_, job)| job.can_go_on_with_an_answer());
        answered.map(|(id, _)| id.clone()).collect()
    }

    async fn wait_for_a_lane(&self) {
        let shared = self.shared;
        while shared.ready.borrow().is_some() || shared.running.borrow().len() >= shared.lanes() {
            tokio::time::sleep(TICK).await;
        }
    }
}
