//! How the events of a call change a job's state.

use crate::policy::event::{CallEnd, CallStart, Cut, Event, Hook, Loop};
use crate::policy::failure::Failure;
use crate::policy::job::{JobState, LoopStage, OpenCall, UnjudgedLoop};
use crate::policy::plan::Count;
use crate::policy::proof::Inquiry;
use crate::policy::retry::{Remedy, Streak};
use crate::policy::session::SessionEnd;
use crate::policy::steering::Stage;
use crate::policy::tools::Activity;
use crate::policy::wait::WaitKind;
use crate::policy::{Time, keep_last};
use crate::text;

/// How many of a call's denied tools are remembered.
const MAX_DENIALS: usize = 20;
/// How many loops' summaries are remembered.
const RECENT_LOOPS: usize = 5;
/// How many loops a reviewer hears of, and how much of each.
const STORY_LOOPS: usize = 30;
const MAX_STORY_BYTES: usize = 500;

impl JobState {
    pub(super) fn start_call(&mut self, start: &CallStart, at: Time) {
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
            self.sitting.inquiry = Inquiry::default();
            self.sitting.review = None;
            self.sitting.merge = None;
            self.sitting.objection = None;
            self.sitting.rewrites_by_hooks = 0;
            self.sitting.answer = None;
            self.sitting.rejections.clear();
        }
    }

    pub(super) fn end_call(&mut self, call: &CallEnd) {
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
            self.note_ticks(&observed.edits);
            self.has_items = observed.plan.total > 0;
        }
    }

    pub(super) fn fail_call(
        &mut self,
        failure: &Failure,
        remedy: Option<Remedy>,
        call: &CallEnd,
        at: Time,
    ) {
        let start = self.call.as_ref().map(|open| open.start.clone());
        self.end_call(call);
        self.enter_in_ledger(call, None);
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

    pub(super) fn end_loop(&mut self, ended: &Loop) {
        let was_handover = self.call.as_ref().is_some_and(|open| open.start.handover);
        self.end_call(&ended.call);
        self.enter_in_ledger(&ended.call, ended.cut.is_none().then_some(&ended.signals));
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
            self.is_acting_on_a_message = false;
            self.message = ended.message.clone();
            let told = text::line(&ended.message, MAX_STORY_BYTES);
            keep_last(&mut self.story, told, STORY_LOOPS);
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

    /// Takes in what the worker's CLI reports during a call.
    pub(super) fn see_tool_hook(&mut self, event: &Event, at: Time) {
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
                self.is_acting_on_a_message |= self.inbox.has(Stage::Sent);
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
