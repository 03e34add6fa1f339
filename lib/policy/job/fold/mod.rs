//! How each event changes a job's state.

mod answers;
mod calls;
mod landing;
mod proof;

use chrono::TimeDelta;

use super::{JobState, LoopStage, OpenStep, Sitting};
use crate::policy::Time;
use crate::policy::breaker::{Breaker, Judgement, Opened};
use crate::policy::budget::Spent;
use crate::policy::check::{Baseline, Check, Occasion};
use crate::policy::event::{Cut, Event, Facts, Hook, JobEnd, JobStart, Refused};
use crate::policy::gate::Refusal;
use crate::policy::outcome::Outcome;
use crate::policy::proof::{Inquiry, Ledger};
use crate::policy::retry::Streak;
use crate::policy::session::SessionEnd;
use crate::policy::steering::Stage;
use crate::policy::tasks::Status;
use crate::policy::wait::{Wait, WaitKind};

impl JobState {
    pub(in crate::policy) fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::JobStarted(start) => self.start(start),
            Event::JobEnded(end) => self.end(end, at),
            Event::Adopted { session, .. } => self.session = session.clone(),
            Event::FactsObserved(facts) => self.see_facts(facts, at),
            Event::TaskChanged { status, .. } if self.ending.is_none() => {
                self.sitting.status = Some(*status);
            }
            Event::StepAbandoned => {
                self.close_step();
                self.sitting.merge = None;
            }

            Event::CheckStarted { occasion, .. } if *occasion != Occasion::Setup => {
                self.open_step = Some(OpenStep::Check);
            }
            Event::CheckEnded(check) => self.end_check(check),
            Event::HookStarted { .. } => {
                self.open_step = Some(OpenStep::Hook);
                self.sitting.hook_due = None;
            }
            Event::HookEnded { hook, output } => self.end_hook(*hook, output),
            Event::WaitStarted(wait) => self.start_wait(*wait),

            Event::OldStateMoved { tree, changes_work } => self.move_old_state(tree, *changes_work),
            Event::TrialStarted { .. } => self.open_step = Some(OpenStep::Trial),
            Event::TrialEnded(end) => self.end_trial(end),
            Event::Weighed(weighing) => self.see_weighing(weighing),
            Event::BreakageReviewed(excuse) => self.see_excuse(excuse),

            Event::CallStarted(start) => self.start_call(start, at),
            Event::MessagesDelivered { ids } => self.inbox.mark_sent(ids),
            Event::LoopEnded(ended) => self.end_loop(ended),
            Event::Answered { call, .. } => {
                self.end_call(call);
                self.streak = Streak::default();
            }
            Event::CallFailed {
                failure,
                remedy,
                call,
            } => self.fail_call(failure, *remedy, call, at),

            Event::Refused(refused) => self.refuse(refused),
            Event::LoopJudged(judgement) => self.judge(judgement),
            Event::BreakerChanged { to, .. } => self.sitting.announced_breaker = *to,
            Event::BreakerLifted { .. } => {
                self.tally.half_open();
                self.opened = None;
                self.sitting.announced_breaker = self.tally.breaker();
            }
            Event::SessionEnded { .. } => {
                self.session = None;
                self.session_ends = None;
                self.handover_asked = false;
            }

            Event::MergeStarted => self.open_step = Some(OpenStep::Merge),
            Event::BaseTakenIn { merge } => {
                self.close_step();
                self.sitting.merge = Some(merge.clone());
                self.sitting.inquiry = Inquiry::default();
            }
            Event::CommitStarted => self.open_step = Some(OpenStep::Commit),
            Event::CommitEnded(end) => self.end_commit(end),
            Event::LandingBlocked(blockage) => {
                self.close_step();
                self.sitting.blockage = Some(blockage.clone());
            }
            Event::LandingStarted(finish) => {
                self.open_step = Some(OpenStep::Landing(finish.clone()));
            }
            Event::Merged { .. } | Event::Pushed { .. } | Event::LeftInPlace => self.end_landing(),

            Event::QuestionAnswered { .. } => self.is_answered = true,
            Event::CircuitReset => self.reset_breaker(),
            Event::Accepted => self.accept(),
            Event::HandoverAsked => self.handover_asked = true,

            _ => {
                self.see_answer(event);
                self.see_tool_hook(event, at);
            }
        }
    }

    /// Forgets what a new run must earn or learn for itself.
    pub(in crate::policy) fn enter_new_run(&mut self) {
        // Old claims end no new run, unless all that held them back was a person: by a review
        // that was due, by stopping a task at the gate, or by an edit that was in the work's way.
        let claims_stand = match self.ending.as_ref().map(|ending| ending.outcome) {
            Some(Outcome::NeedsReview) => true,
            Some(Outcome::Stopped) => self.sitting.status == Some(Status::Verifying),
            _ => self.sitting.blockage.is_some(),
        };
        if !claims_stand {
            self.claims.forget();
        }
        self.streak = Streak::default();
        self.backoff = None;
        self.failed_reviews = 0;
        if let Some(call) = &mut self.call {
            call.start.allowance = None;
        }
    }

    /// Forgets what the worker has claimed, since the files no longer hold the work that it meant.
    pub(in crate::policy) fn forget_the_work(&mut self) {
        self.changed = false;
        self.claims.forget();
    }

    /// Moves the job's times back with the clock.
    pub(in crate::policy) fn set_back(&mut self, by: TimeDelta) {
        self.sitting.observed_at -= by;
        if let Some(wait) = &mut self.backoff {
            wait.until -= by;
        }
        if let Some(opened) = &mut self.opened {
            opened.at -= by;
        }
        if let Some(call) = &mut self.call {
            call.began -= by;
        }
    }

    fn start(&mut self, start: &JobStart) {
        if self.checks != start.checks {
            self.baseline = None;
            self.check = None;
        }
        if start.afresh {
            self.tally.reset();
            self.claims.forget();
            self.opened = None;
            self.busy_seconds = 0.0;
            self.spent = Spent::default();
            self.split.refinements = 0;
            self.split.has_own_loop = false;
        }
        if self.base != start.base {
            self.ledger = Ledger::starting_at(&start.base);
            self.ledger.is_first_check_stale = self.baseline.is_some();
            self.ledger.held.extend(start.held.clone());
            self.ticks_to_commit.clear();
            self.has_item_commits = false;
        }
        self.parent = start.parent.clone();
        self.base = start.base.clone();
        self.checks = start.checks;
        self.has_items |= start.plan.total > 0;
        self.tally.thresholds = start.thresholds;
        // After a crash, the source may not have heard of the latest refusal.
        self.refusals = match self.ending {
            None => self.refusals.max(start.refusals),
            Some(_) => start.refusals,
        };
        self.ending = None;
        self.is_answered = false;

        self.is_cut_off = self.call.is_some() || self.open_step.is_some();
        self.sitting = Sitting {
            announced_breaker: self.tally.breaker(),
            ..Sitting::default()
        };
        // A merge is for good. But work that was left in place may have changed since it passed.
        self.landed.take_if(|finish| finish.commit.is_none());
    }

    fn end(&mut self, end: &JobEnd, at: Time) {
        self.ending = Some(end.ending.clone());
        // An answer that has reached the worker is no cause to take the job up again.
        self.is_answered &= self.inbox.has(Stage::Waiting);
        self.unjudged = None;
        if self.tally.breaker() == Breaker::Open && self.opened.is_none() {
            let fingerprint = end.fingerprint;
            self.opened = Some(Opened { at, fingerprint });
            self.opens += 1;
        }
    }

    fn see_facts(&mut self, facts: &Facts, at: Time) {
        // The work is gone, as after a rollback.
        if self.changed && facts.tree == self.base {
            self.forget_the_work();
        }
        if facts.tree != self.ledger.seen {
            self.ledger.seen = facts.tree.clone();
            self.sitting.inquiry.weighing = None;
        }
        self.has_items = facts.plan.total > 0;
        self.sitting.facts = Some(facts.clone());
        self.sitting.observed_at = at;
    }

    /// Notes that the open step is over. Any step may have changed the files.
    fn close_step(&mut self) {
        self.open_step = None;
        self.is_cut_off = false;
        self.sitting.facts = None;
    }

    fn end_check(&mut self, check: &Check) {
        if check.occasion == Occasion::Setup {
            return;
        }
        self.close_step();
        if check.occasion == Occasion::Checkout {
            self.baseline.get_or_insert_default().confirm(&check.red);
            if check.faults_the_worktree {
                // Once the worktree is mended, its first check must be taken anew.
                self.baseline = None;
                self.sitting.unfit_beside = Some(check.clone());
            }
            // The job has given up its turn to merge, so the base may move.
            self.sitting.merge = None;
            return;
        }
        if check.occasion == Occasion::First {
            self.tally.see_first_check(check.passed(), &check.errors);
            self.baseline = Some(Baseline {
                passed: check.passed(),
                red: check.red.clone(),
                is_confirmed: false,
                runs: check.runs,
            });
        } else {
            self.tally.see_check(check.passed(), &check.errors);
        }
        self.ledger.see_check(check);
        self.sitting.inquiry.weighing = None;
        self.sitting.inquiry.has_built_old_code = false;
        self.check = Some(check.clone());
        self.check_is_news = true;
        self.sitting.is_checked = true;
        self.busy_seconds += check.summary.seconds;
        self.check_artifacts.extend(check.artifacts.iter().cloned());
    }

    fn end_hook(&mut self, hook: Hook, output: &str) {
        self.close_step();
        if hook == Hook::BeforeLoop {
            self.sitting.before_loop_output = Some(output.to_owned());
        }
    }

    fn start_wait(&mut self, wait: Wait) {
        self.sitting.hook_due = Some(Hook::OnWait);
        self.sitting.has_called = false;
        if wait.reason == WaitKind::Pacing {
            self.backoff = Some(wait);
        }
    }

    fn refuse(&mut self, refused: &Refused) {
        if refused.counts {
            self.refusals += 1;
        }
        if refused.refusal == Refusal::Followup {
            self.inbox.release_followups();
        }
        if refused.refusal == Refusal::FailedCheck
            && let Some(check) = &self.check
        {
            self.ledger.hold(&check.tree, &check.failed_tests);
        }
        // New instructions need a new claim.
        if !refused.refusal.blames_the_work() {
            self.claims.forget();
        }
        self.refused = Some(refused.clone());
        self.sitting.stage = LoopStage::Refused;
    }

    fn judge(&mut self, judgement: &Judgement) {
        self.tally.close_loop(judgement);
        self.errors = judgement.errors.clone();
        self.unjudged = None;
        self.sitting.stage = LoopStage::Judged;
        match self.tally.breaker() {
            Breaker::Open => self.end_session_soon(SessionEnd::CircuitBreakerTrip),
            Breaker::HalfOpen if !judgement.excused => {
                self.end_session_soon(SessionEnd::CircuitBreakerHalfOpen);
            }
            _ if self.cut == Some(Cut::ToolLoop) => self.end_session_soon(SessionEnd::ToolLoop),
            _ => {}
        }
    }

    fn end_session_soon(&mut self, reason: SessionEnd) {
        if self.session.is_some() {
            self.session_ends = Some(reason);
        }
    }

    fn reset_breaker(&mut self) {
        self.tally.reset();
        self.opened = None;
        self.opens = 0;
        self.backoff = None;
        self.sitting.announced_breaker = Breaker::Closed;
    }

    fn accept(&mut self) {
        self.ledger.accept();
        self.sitting.inquiry.weighing = None;
        let reason = self.ending.as_ref().map(|ending| ending.reason);
        self.overruled
            .extend(reason.filter(|reason| reason.can_be_overruled()));
    }
}
