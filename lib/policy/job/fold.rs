//! How each event changes a job's state.

use chrono::TimeDelta;

use super::{JobState, LoopStage, OpenCall, OpenStep, Sitting, UnjudgedLoop};
use crate::policy::breaker::{Breaker, Judgement, Opened};
use crate::policy::budget::Spent;
use crate::policy::check::{Baseline, Check, Occasion};
use crate::policy::event::{
    CallEnd, CallStart, Cut, Event, Facts, Hook, JobEnd, JobStart, Loop, Refused, Subtask,
};
use crate::policy::failure::Failure;
use crate::policy::gate::Refusal;
use crate::policy::outcome::{Outcome, Reason};
use crate::policy::plan::Count;
use crate::policy::retry::{Remedy, Streak};
use crate::policy::session::SessionEnd;
use crate::policy::tasks::{Phase, Status};
use crate::policy::tools::Activity;
use crate::policy::wait::{Wait, WaitKind};
use crate::policy::{Time, keep_last};

/// How many of a call's denied tools are remembered.
const MAX_DENIALS: usize = 20;
/// How many loops' summaries are remembered.
const RECENT_LOOPS: usize = 5;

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
            }
            Event::LandingStarted(finish) => {
                self.open_step = Some(OpenStep::Landing(finish.clone()));
            }
            Event::Merged { .. } | Event::LeftInPlace => self.end_landing(),

            Event::CircuitReset => self.reset_breaker(),
            Event::Accepted => self.waive_review(),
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
        // that was due, or by stopping a task at the gate.
        let claims_stand = match self.ending.as_ref().map(|ending| ending.outcome) {
            Some(Outcome::NeedsReview) => true,
            Some(Outcome::Stopped) => self.sitting.status == Some(Status::Verifying),
            _ => false,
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
        self.parent = start.parent.clone();
        self.base = start.base.clone();
        self.checks = start.checks;
        self.targets = start.targets.clone();
        self.has_items |= start.plan.total > 0;
        self.tally.thresholds = start.thresholds;
        self.refusals = start.refusals;
        self.ending = None;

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
        self.unjudged = None;
        if self.tally.breaker() == Breaker::Open && self.opened.is_none() {
            let fingerprint = end.fingerprint;
            self.opened = Some(Opened { at, fingerprint });
            self.opens += 1;
        }
    }

    fn see_facts(&mut self, facts: &Facts, at: Time) {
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
            return;
        }
        if check.occasion == Occasion::First {
            self.tally.see_first_check(check.passed(), &check.errors);
            self.baseline = Some(Baseline {
                passed: check.passed(),
                red: check.red.clone(),
                is_confirmed: false,
            });
        } else {
            self.tally.see_check(check.passed(), &check.errors);
        }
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

    fn start_call(&mut self, start: &CallStart, at: Time) {
        self.inbox.mark_sent(&start.messages);
        self.sitting.has_called = true;
        self.call = Some(OpenCall {
            start: start.clone(),
            began: at,
            activity: Activity::default(),
            denials: Vec::new(),
            transcript: None,
            looping: None,
        });
        if start.is_loop() {
            // All that was known about the work is about to be out of date.
            self.split.has_own_loop = true;
            self.sitting.stage = LoopStage::Calling;
            self.sitting.is_checked = false;
            self.sitting.review = None;
            self.sitting.merge = None;
            self.sitting.answer = None;
            self.sitting.rejections.clear();
        }
    }

    fn end_call(&mut self, call: &CallEnd) {
        if self.loop_under_way().is_some() {
            self.session = call.session.clone();
        }
        self.call = None;
        self.close_step();
        self.spent.add(call.usage);
        self.busy_seconds += call.seconds;
        if let Some(observed) = &call.observed {
            let (before, after) = observed.fingerprints;
            self.tally.see_call(before, after, &observed.edits);
            self.changed = after != 0 && (self.changed || before != after);
            self.has_items = observed.plan.total > 0;
        }
    }

    fn fail_call(&mut self, failure: &Failure, remedy: Option<Remedy>, call: &CallEnd, at: Time) {
        let start = self.call.as_ref().map(|open| open.start.clone());
        self.end_call(call);
        self.inbox.resend();
        match remedy {
            // Neither a crash nor a change of model counts towards giving up.
            None | Some(Remedy::Fallback { .. }) => return,
            Some(Remedy::Wait(wait)) if wait.reason == WaitKind::Retry => self.backoff = Some(wait),
            // A usage limit holds up the whole account, so the run's state keeps it.
            Some(Remedy::Wait(_)) => {}
            Some(Remedy::DropSession) => self.end_session_soon(SessionEnd::SessionUnusable),
            Some(Remedy::GiveUp) => {
                self.sitting.gave_up = Some((failure.clone(), start.unwrap_or_default()));
            }
        }
        self.streak.record(failure.kind, at);
    }

    fn end_loop(&mut self, ended: &Loop) {
        let was_handover = self.call.as_ref().is_some_and(|open| open.start.handover);
        self.end_call(&ended.call);
        if was_handover && !ended.cut.is_some_and(Cut::is_by_a_person) {
            self.handover_asked = false;
            if let Some(session) = &mut self.session {
                session.handed_over = true;
            }
        }

        let observed = ended.call.observed.as_ref();
        let plan = observed.map_or(Count::default(), |observed| observed.plan);
        let progress = self.tally.has_progress();
        self.claims.record(&ended.signals, progress, plan);
        if progress {
            self.last_progress_loop = ended.number;
        }
        self.spent.loops += 1;
        self.streak = Streak::default();
        self.denials = ended.denials.clone();
        self.cut = ended.cut;
        keep_last(&mut self.recent, ended.summary.clone(), RECENT_LOOPS);

        if ended.cut.is_some() {
            self.inbox.resend();
        } else {
            self.inbox.confirm_sent();
            self.message = ended.message.clone();
            self.check_is_news = false;
            self.refused = None;
        }

        self.unjudged = Some(UnjudgedLoop {
            message_bytes: ended.message_bytes,
            changed_files: observed.is_some_and(|observed| observed.files_changed > 0),
            was_handover,
        });
        self.sitting.hook_due = Some(Hook::AfterLoop);
        self.sitting.before_loop_output = None;
        // A loop that a person broke off proposes nothing.
        if !ended.cut.is_some_and(Cut::is_by_a_person) {
            self.sitting.stage = LoopStage::AtTheGate;
        }
    }

    fn refuse(&mut self, refused: &Refused) {
        if refused.counts {
            self.refusals += 1;
        }
        if refused.refusal == Refusal::Followup {
            self.inbox.release_followups();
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

    fn end_landing(&mut self) {
        if let Some(OpenStep::Landing(finish)) = self.open_step.take() {
            self.landed = Some(finish);
        }
        self.is_cut_off = false;
    }

    fn reset_breaker(&mut self) {
        self.tally.reset();
        self.opened = None;
        self.opens = 0;
        self.backoff = None;
        self.sitting.announced_breaker = Breaker::Closed;
    }

    fn waive_review(&mut self) {
        let reason = self.ending.as_ref().map(|ending| ending.reason);
        self.review_waived |= reason == Some(Reason::Review);
    }

    /// Takes in what was made of a read-only call's answer.
    fn see_answer(&mut self, event: &Event) {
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

    /// Takes in what the worker's CLI reports during a call.
    fn see_tool_hook(&mut self, event: &Event, at: Time) {
        let Some(call) = &mut self.call else {
            return;
        };
        match event {
            Event::HooksHeard { transcript } => {
                call.activity.heard = Some(at);
                call.transcript = transcript.clone();
            }
            Event::ToolStarted(tool) => {
                call.activity.start(tool);
                self.inbox.confirm_sent();
            }
            Event::ToolDenied(denial) => {
                if call.denials.len() < MAX_DENIALS && !call.denials.contains(denial) {
                    call.denials.push(denial.clone());
                }
            }
            Event::ToolEnded { id, outcome } => call.activity.end(id, *outcome),
            Event::ToolLoop {
                tool,
                ends_call: true,
                ..
            } => {
                call.looping.get_or_insert(at);
                self.looped_on = Some(tool.clone());
            }
            _ => return,
        }
        if call.activity.heard.is_some() {
            call.activity.heard = Some(at);
        }
    }
}
