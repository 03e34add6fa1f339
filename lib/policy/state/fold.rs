//! How each event changes the state. A job's own part of that is in `job::fold`.

use chrono::TimeDelta;

use super::{SessionChange, State};
use crate::policy::budget::Usage;
use crate::policy::event::{Event, JobEnd, JobStart, Mode, RUN, Record, RunEnd, RunStart};
use crate::policy::job::JobState;
use crate::policy::outcome::Reason;
use crate::policy::proof::Summary;
use crate::policy::retry::Remedy;
use crate::policy::run::FailedTask;
use crate::policy::steering::{Message, Stage};
use crate::policy::suspects::{CHECKOUT, Standing, Suspect};
use crate::policy::tasks::Status;
use crate::policy::wait::WaitKind;
use crate::policy::{Time, keep_last};

const SESSION_HISTORY: usize = 50;
/// Beyond this many, the files that checks write are no longer passed on to later jobs.
const MAX_CHECK_ARTIFACTS: usize = 2000;

impl State {
    /// Folds one event in.
    pub fn apply(&mut self, record: &Record) {
        let Record { at, job, event, .. } = record;
        if self.is_ahead_of(*at) {
            self.set_back(self.at - *at);
        }
        self.seq = record.seq;
        self.at = *at;

        match event {
            Event::RunStarted(start) => self.start_run(start),
            Event::JobStarted(start) => self.start_job(job, start),
            Event::Resumed if !self.run.paused => self.end_the_waits(),
            Event::Adopted { calls, .. } => {
                self.jobs.entry(job.clone()).or_default();
                self.log.add_calls(*at, u64::from(*calls));
            }
            _ => {}
        }
        self.run.apply(record);
        if let Some(state) = self.jobs.get_mut(job) {
            state.apply(event, *at);
            self.unclaimed.drop_delivered_by(&state.inbox);
        }
        self.apply_to_what_jobs_share(record);
        self.apply_order(record);
    }

    /// Moves the times that limits and waits count from, so that none of them lies in the future.
    fn set_back(&mut self, by: TimeDelta) {
        self.log.set_back(by);
        self.run.since -= by;
        self.run.alive_at -= by;
        self.run.last_call_at -= by;
        for job in self.jobs.values_mut() {
            job.set_back(by);
        }
    }

    /// Has each job that waits for the provider try again at once.
    fn end_the_waits(&mut self) {
        for row in self.run.running().filter(|row| row.waiting.is_some()) {
            if let Some(account) = self.accounts.get_mut(&row.worker) {
                account.limit = None;
            }
            if let Some(job) = self.jobs.get_mut(&row.id) {
                job.backoff = None;
            }
        }
    }

    fn start_run(&mut self, start: &RunStart) {
        // A limit may have been one model's.
        if start.model != self.run.start.model {
            self.accounts.clear();
        }
        if !start.continued {
            self.jobs.values_mut().for_each(JobState::enter_new_run);
        }
    }

    fn start_job(&mut self, id: &str, start: &JobStart) {
        let is_new = !self.jobs.contains_key(id);
        let job = self.jobs.entry(id.to_owned()).or_default();
        job.workspace = match &start.workspace {
            Some(workspace) => {
                // A task that was begun with `--parallel` may be taken up without, or the reverse.
                if job.workspace != *workspace && !Standing::is_from_format_1(&job.workspace) {
                    job.forget_the_work();
                    job.baseline = None;
                }
                self.suspects.take_over_from_format_1(id, workspace);
                workspace.clone()
            }
            None if self.run.start.mode.has_tasks() => Standing::task_workspace_in_format_1(id),
            None => Standing::checkout_in_format_1(id),
        };
        if is_new {
            self.suspects.forget_told(&job.workspace);
        }
        for message in self.unclaimed.all() {
            if message.is_for(id) {
                job.inbox.add(message.clone());
            }
        }
    }

    fn apply_to_what_jobs_share(&mut self, record: &Record) {
        let Record { at, job, event, .. } = record;
        if let Some(call) = event.call_end() {
            self.count_tokens(call.usage, *at);
            if let Some(observed) = &call.observed {
                self.set_suspects(job, &observed.suspects);
            }
        }
        match event {
            Event::RunEnded(end) => self.end_run(end),
            Event::Upgraded { .. } => self.suspects.gather_checkout_from_format_1(),
            Event::JobEnded(end) => self.end_job(job, end),
            Event::LoopEnded(ended) => {
                if let Some(query) = &ended.signals.asked {
                    self.questions.add(record.seq, job, query);
                }
            }
            Event::QuestionPosted { id, key } => self.questions.note_key(*id, key),
            Event::QuestionAnswered { id } => self.questions.close(*id),
            Event::SuspectsChanged { suspects } => self.set_suspects(job, suspects),
            Event::CheckEnded(check) if self.check_artifacts.len() < MAX_CHECK_ARTIFACTS => {
                self.check_artifacts.extend(check.artifacts.iter().cloned());
            }
            Event::TrialEnded(end) if self.check_artifacts.len() < MAX_CHECK_ARTIFACTS => {
                self.check_artifacts.extend(end.artifacts.iter().cloned());
            }
            Event::CallStarted(start) => {
                self.log.add_calls(*at, 1);
                if start.is_loop() {
                    self.make_room_for_a_new_proof();
                }
            }
            Event::CallFailed {
                remedy: Some(remedy),
                ..
            } => self.see_remedy(job, *remedy),
            Event::SessionEnded { reason } => {
                let change = SessionChange {
                    at: *at,
                    reason: *reason,
                    loop_number: self.run.spent.loops,
                };
                keep_last(&mut self.sessions, change, SESSION_HISTORY);
            }
            _ => {}
        }
    }

    /// The hourly limit on tokens leaves out cached input, as the providers' limits do.
    fn count_tokens(&mut self, usage: Usage, at: Time) {
        let tokens = usage.tokens.saturating_sub(usage.cached_tokens);
        self.log.add_tokens(at, tokens);
    }

    fn set_suspects(&mut self, job: &str, suspects: &[Suspect]) {
        let workspace = self.jobs.get(job).map_or(CHECKOUT, |job| &job.workspace);
        self.suspects.set(workspace, suspects);
    }

    fn see_remedy(&mut self, job: &str, remedy: Remedy) {
        let worker = self.run.row(job).map(|row| row.worker.clone());
        let account = self.accounts.entry(worker.unwrap_or_default()).or_default();
        match remedy {
            Remedy::Wait(wait) if wait.reason == WaitKind::UsageLimit => account.limit = Some(wait),
            Remedy::Fallback { until } => account.fallback_until = Some(until),
            _ => {}
        }
    }

    /// The tasks of a queue add to one proof, until a run finishes it. Any other work has its own.
    fn make_room_for_a_new_proof(&mut self) {
        if self.proof.is_closed || !self.run.start.mode.has_tasks() {
            self.proof = Summary::default();
        }
    }

    fn add_to_the_proof(&mut self, end: &JobEnd) {
        // A start that finds the work finished leaves the proof of that work as it is.
        let is_idle = end.spent.loops == 0 && end.files_changed == 0;
        let is_a_failed_task = self.run.start.mode.has_tasks() && !end.ending.outcome.is_finish();
        if let Some(findings) = &end.proof
            && !is_idle
            && !is_a_failed_task
        {
            self.make_room_for_a_new_proof();
            self.proof.add(end, findings);
            self.proof.is_closed = !self.run.start.mode.has_tasks();
        }
    }

    fn end_run(&mut self, end: &RunEnd) {
        self.effort = None;
        if end.ending.outcome.is_finish() && !self.proof.is_closed && !self.proof.is_empty() {
            self.proof.is_closed = true;
            // The tasks may have worked elsewhere, and this is the tree that they came to.
            if let Some(tree) = &self.run.inspected {
                self.proof.tree.clone_from(tree);
            }
        }
    }

    fn end_job(&mut self, id: &str, end: &JobEnd) {
        self.add_to_the_proof(end);
        if end.ending.outcome.is_finish() && !self.run.start.mode.has_tasks() {
            self.note_whether_reviewed(id, end);
        }
        if self.run.start.mode == Mode::Plan && end.ending.outcome.is_finish() {
            self.finished_request = Some(end.request);
        }
        if Status::after(&end.ending).has_failed() && end.files_changed > 0 {
            self.note_failure_in_checkout(id);
        }
        if end.closed
            && let Some(job) = self.jobs.remove(id)
        {
            self.close_job(id, &job, end);
        }
    }

    fn note_whether_reviewed(&mut self, id: &str, end: &JobEnd) {
        let has_met_a_reviewer = |job: &JobState| {
            job.sitting.review.is_some() || job.overruled.contains(&Reason::Review)
        };
        if self.jobs.get(id).is_some_and(has_met_a_reviewer) {
            self.unreviewed = None;
        } else if end.files_changed > 0 {
            self.unreviewed = Some((id.to_owned(), end.work.clone()));
        }
    }

    fn note_failure_in_checkout(&mut self, id: &str) {
        if let Some(job) = self.jobs.get(id)
            && let Some(baseline) = &job.baseline
            && job.workspace == CHECKOUT
        {
            self.run.failed_in_checkout = Some(FailedTask {
                id: id.to_owned(),
                base: job.base.clone(),
                baseline: baseline.clone(),
            });
        }
    }

    fn close_job(&mut self, id: &str, job: &JobState, end: &JobEnd) {
        self.suspects.forget_from_format_1(id);
        self.questions.close_those_of(id);
        // A message that came in the job's last moment is not lost with it.
        for message in job.inbox.all() {
            if message.stage != Stage::Delivered {
                self.unclaimed.add(message.clone());
            }
        }
        if let Some(parent) = &job.parent
            && let Some(parent) = self.jobs.get_mut(parent)
        {
            parent.split.work.push(end.work.clone());
            parent.split.tally.add(end);
        }
    }

    /// Folds in a person's order.
    fn apply_order(&mut self, record: &Record) {
        match &record.event {
            Event::MessageSent {
                text,
                mode,
                task,
                live,
            } => {
                let message = Message::new(record.seq, text, *mode, task.clone());
                if *live {
                    self.deliver(message);
                } else {
                    self.unclaimed.add(message);
                }
            }
            Event::EffortSet { effort } => self.effort = Some(*effort),
            Event::Accepted => {
                self.suspects = Standing::default();
                self.tell_every_job(record);
            }
            Event::CircuitReset => {
                self.accounts.clear();
                self.tell_every_job(record);
            }
            Event::HandoverAsked => self.tell_every_job(record),
            _ => {}
        }
    }

    /// Gives a message to each running job that it is for. With none, it waits for one to start.
    fn deliver(&mut self, message: Message) {
        let mut is_taken = false;
        for row in self.run.running().filter(|row| message.is_for(&row.id)) {
            if let Some(job) = self.jobs.get_mut(&row.id) {
                job.inbox.add(message.clone());
                is_taken = true;
            }
        }
        if !is_taken {
            self.unclaimed.add(message);
        }
    }

    /// Applies an order to every job, unless it names one.
    fn tell_every_job(&mut self, record: &Record) {
        if record.job == RUN {
            for job in self.jobs.values_mut() {
                job.apply(&record.event, record.at);
            }
        }
    }
}
