//! What a job remembers from loop to loop, and from run to run.

use std::collections::{BTreeSet, VecDeque};

use serde::{Deserialize, Serialize};

use super::event::{
    CallEnd, CallStart, Check, Cut, Event, JobStart, Loop, Occasion, Refused, Subtask,
};
use crate::policy::Time;
use crate::policy::admission::{Wait, WaitKind};
use crate::policy::breaker::{Breaker, Opened, Tally};
use crate::policy::budget::Spent;
use crate::policy::errors::Errors;
use crate::policy::gate::{Checked, Claims, Refusal};
use crate::policy::outcome::{Ending, Outcome, REVIEW};
use crate::policy::plan::Count;
use crate::policy::retry::{Remedy, Streak};
use crate::policy::session::Session;
use crate::policy::steering::Inbox;
use crate::policy::suspects::{Suspect, Target};
use crate::policy::tasks::Phase;
use crate::policy::tools::{Activity, Denial};

const MOST_DENIALS: usize = 20;
const RECENT_LOOPS: usize = 5;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct JobState {
    pub parent: Option<String>,
    /// The tree from before the job's work.
    pub base: String,
    /// A call has changed the project's work, and the change stands.
    pub changed: bool,
    /// The plan had items when it was last seen.
    pub has_items: bool,
    pub spent: Spent,
    /// Time in calls and checks.
    pub busy_seconds: f64,
    pub ending: Option<Ending>,

    pub tally: Tally,
    pub opened: Option<Opened>,
    pub opens: u32,
    pub last_progress_loop: u64,
    pub claims: Claims,
    pub suspects: Vec<Suspect>,
    pub refusals: u32,
    /// Reviews that found gaps, and whether a person has overruled the reviewer.
    pub failed_reviews: u32,
    pub review_waived: bool,
    /// Untracked files that this job's checks wrote.
    pub litter: BTreeSet<String>,

    pub checks: u64,
    pub targets: Vec<Target>,
    /// The check from before the work.
    pub first: Option<FirstCheck>,
    pub check: Option<Check>,
    /// The worker has yet to see `check`.
    pub check_is_news: bool,
    /// Why the latest loop's proposal was refused.
    pub refused: Option<Refused>,

    pub session: Option<Session>,
    /// A person asked for a new session while a run was under way.
    pub handover_asked: bool,
    pub call: Option<OpenCall>,
    pub streak: Streak,
    pub backoff: Option<Wait>,
    pub inbox: Inbox,

    /// The latest loops' summaries, oldest first, and the rest of what the last one left.
    pub recent: VecDeque<String>,
    pub message: String,
    pub errors: Errors,
    pub denials: Vec<Denial>,
    pub cut: Option<Cut>,
    pub looped_on: Option<String>,

    pub phase: Option<Phase>,
    pub findings: String,
    /// The latest round of subtasks, how many rounds there were, and the trees around each finished subtask's work.
    pub subtasks: Vec<Subtask>,
    pub rounds: u32,
    pub parts: Vec<(String, String)>,
    /// Rounds of refinement since the task was last started afresh.
    pub fix_rounds: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FirstCheck {
    pub passed: bool,
    pub red: Vec<(String, Errors)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct OpenCall {
    pub start: CallStart,
    pub began: Time,
    pub activity: Activity,
    pub denials: Vec<Denial>,
    pub transcript: Option<String>,
    /// When the tool-loop guard asked the CLI to end the call.
    pub looping: Option<Time>,
}

pub(super) fn keep_last<T>(list: &mut VecDeque<T>, item: T, most: usize) {
    list.push_back(item);
    list.drain(..list.len().saturating_sub(most));
}

impl JobState {
    pub(super) fn start(&mut self, start: &JobStart) {
        if self.checks != start.checks {
            (self.first, self.check) = (None, None);
        }
        self.has_items = start.plan.total > 0;
        if start.afresh {
            self.tally.reset();
            self.claims.forget();
            (self.opened, self.busy_seconds, self.spent, self.fix_rounds) =
                (None, 0.0, Spent::default(), 0);
        }
        (self.parent, self.base, self.checks, self.targets) = (
            start.parent.clone(),
            start.base.clone(),
            start.checks,
            start.targets.clone(),
        );
        (self.tally.thresholds, self.refusals, self.ending) =
            (start.thresholds, start.refusals, None);
    }

    /// Old claims end no new run, unless all that held them back was a person's review.
    pub(super) fn enter_new_run(&mut self) {
        if self
            .ending
            .as_ref()
            .is_none_or(|ending| ending.outcome != Outcome::NeedsReview)
        {
            self.claims.forget();
        }
        (self.streak, self.backoff, self.failed_reviews) = (Streak::default(), None, 0);
    }

    pub(super) fn apply(&mut self, event: &Event, at: Time) {
        match event {
            Event::JobEnded(end) => {
                self.ending = Some(end.ending.clone());
                if self.tally.breaker() == Breaker::Open && self.opened.is_none() {
                    (self.opened, self.opens) = (
                        Some(Opened {
                            at,
                            world: end.world,
                        }),
                        self.opens + 1,
                    );
                }
            }
            Event::Adopted { session, .. } => self.session = session.clone(),
            Event::CheckEnded(check) if check.occasion != Occasion::Setup => self.see_check(check),
            Event::CallStarted(start) => {
                self.inbox.send(&start.messages);
                self.call = Some(OpenCall {
                    start: start.clone(),
                    began: at,
                    activity: Activity::default(),
                    denials: Vec::new(),
                    transcript: None,
                    looping: None,
                });
            }
            Event::CallFailed {
                failure,
                remedy,
                call,
            } => {
                self.end_call(call);
                self.inbox.doubt();
                match remedy {
                    Some(Remedy::Wait(wait)) if wait.reason == WaitKind::Retry => {
                        self.backoff = Some(*wait)
                    }
                    None | Some(Remedy::Fallback { .. }) => return,
                    _ => {}
                }
                self.streak.record(failure.kind, at);
            }
            Event::Answered { call, .. } => {
                self.end_call(call);
                self.streak = Streak::default();
            }
            Event::LoopEnded(ended) => self.end_loop(ended),
            Event::Refused(refused) => {
                self.refusals += u32::from(refused.counts);
                self.refused = Some(refused.clone());
                if refused.refusal == Refusal::Followup {
                    self.inbox.release_followups();
                }
                if matches!(refused.refusal, Refusal::Message | Refusal::Followup) {
                    self.claims.forget();
                }
            }
            Event::LoopJudged {
                errors,
                output,
                excused,
            } => {
                self.tally.close_loop(errors, *output, *excused);
                self.errors = errors.clone();
            }
            Event::BreakerLifted { .. } => {
                self.tally.half_open();
                self.opened = None;
            }
            Event::CircuitReset => {
                self.tally.reset();
                (self.opened, self.opens, self.backoff) = (None, 0, None);
            }
            Event::SuspectsChanged { suspects } => self.suspects = suspects.clone(),
            Event::Accepted => {
                self.suspects.clear();
                self.review_waived |= self
                    .ending
                    .as_ref()
                    .is_some_and(|ending| ending.reason == REVIEW);
            }
            Event::Reviewed { passed, .. } => self.failed_reviews += u32::from(!passed),
            Event::SessionEnded { .. } => (self.session, self.handover_asked) = (None, false),
            Event::HandoverAsked => self.handover_asked = true,
            Event::MessagesDelivered { ids } => self.inbox.send(ids),
            Event::PhaseStarted { phase, findings } => {
                self.phase = Some(*phase);
                self.findings = findings
                    .clone()
                    .unwrap_or(std::mem::take(&mut self.findings));
            }
            Event::Delegated { subtasks } => {
                self.fix_rounds += u32::from(self.rounds > 0);
                (self.phase, self.subtasks, self.rounds) =
                    (Some(Phase::Execute), subtasks.clone(), self.rounds + 1);
            }
            _ => self.see_hook(event, at),
        }
    }

    fn see_hook(&mut self, event: &Event, at: Time) {
        let Some(call) = &mut self.call else { return };
        match event {
            Event::HooksHeard { transcript } => {
                (call.activity.heard, call.transcript) = (Some(at), transcript.clone())
            }
            Event::ToolStarted(tool) => {
                call.activity.start(tool);
                self.inbox.confirm();
            }
            Event::ToolDenied(denial)
                if call.denials.len() < MOST_DENIALS && !call.denials.contains(denial) =>
            {
                call.denials.push(denial.clone())
            }
            Event::ToolEnded { id, outcome } => call.activity.end(id, *outcome),
            Event::ToolLoop {
                tool,
                ends_call: true,
                ..
            } => (call.looping, self.looped_on) = (call.looping.or(Some(at)), Some(tool.clone())),
            _ => return,
        }
        call.activity.heard = call.activity.heard.map(|_| at);
    }

    fn see_check(&mut self, check: &Check) {
        let is_first = check.occasion == Occasion::First;
        self.tally
            .see_check(check.passed(), &check.errors, is_first);
        if is_first {
            self.first = Some(FirstCheck {
                passed: check.result == Checked::Passed,
                red: check.red.clone(),
            });
        }
        (self.check, self.check_is_news) = (Some(check.clone()), true);
        self.busy_seconds += check.seconds;
        self.litter.extend(check.litter.iter().cloned());
    }

    fn end_call(&mut self, call: &CallEnd) {
        if self
            .call
            .take()
            .is_some_and(|open| open.start.phase.is_none())
        {
            self.session = call.session.clone();
        }
        self.spent.add(call.usage);
        self.busy_seconds += call.seconds;
        if let Some(observed) = &call.observed {
            let (before, after) = observed.states;
            self.tally.see_call(before, after, &observed.edits);
            self.changed = after != 0 && (self.changed || before != after);
            (self.suspects, self.has_items) = (observed.suspects.clone(), observed.plan.total > 0);
        }
    }

    fn end_loop(&mut self, ended: &Loop) {
        let handed_over = self.call.as_ref().is_some_and(|open| open.start.handover);
        self.end_call(&ended.call);
        if handed_over && !ended.cut.is_some_and(Cut::by_a_person) {
            self.handover_asked = false;
            self.session
                .iter_mut()
                .for_each(|session| session.handed_over = true);
        }
        self.spent.loops += 1;
        let (progress, plan) = (
            self.tally.has_progress(),
            ended
                .call
                .observed
                .as_ref()
                .map_or(Count::default(), |seen| seen.plan),
        );
        self.claims.record(&ended.signals, progress, plan);
        self.last_progress_loop = if progress {
            ended.number
        } else {
            self.last_progress_loop
        };
        keep_last(&mut self.recent, ended.summary.clone(), RECENT_LOOPS);
        (self.denials, self.cut, self.streak) =
            (ended.denials.clone(), ended.cut, Streak::default());
        if ended.cut.is_some() {
            self.inbox.doubt();
        } else {
            self.inbox.confirm();
            (self.message, self.check_is_news, self.refused) = (ended.message.clone(), false, None);
        }
    }
}
