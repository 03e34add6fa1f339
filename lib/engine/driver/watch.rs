//! Follows a call while it runs: shows its output, and ends it when that is due.
//!
//! The core says when to end a call. Only what depends on the streamed output, which is not in the
//! journal, is noticed here: a CLI that has gone silent, or that stays after its result.

use std::path::Path;
use std::time::{Duration, Instant};

use chrono::Utc;

use super::job::Job;
use super::quota;
use crate::exec::stop;
use crate::policy::event::{Cut, Event};
use crate::policy::step::Step;
use crate::policy::tools::Tool;
use crate::policy::{Time, between};
use crate::text;
use crate::worker::output::Output;
use crate::worker::{Live, claude_hooks};

/// The default of `idle_timeout`, for a worker whose hooks tell a running tool from silence.
const USUAL_IDLE_TIMEOUT: Duration = Duration::from_mins(15);
/// Telling whether a tool is over can mean reading the transcript, so it is not done at each look.
const LOOK_FOR_SILENCE_EVERY: Duration = Duration::from_millis(500);
/// How long a CLI may stay after it has given its result.
const GRACE_AFTER_RESULT: Duration = Duration::from_secs(5);
/// The same, if it stays for tasks in the background that the model says it does not wait for.
const GRACE_FOR_FORGOTTEN_TASKS: Duration = Duration::from_secs(30);
/// How many pieces of output one look reads, so that a flood holds up no other job.
const PIECES_A_LOOK: usize = 64;
const MAX_TOOL_NAME_BYTES: usize = 80;

/// Why a call's process is ended.
pub(super) enum WhyEnded {
    Cut(Cut),
    /// It has given its result, which stands.
    AfterItsResult,
}

pub(super) struct CallWatch<'a> {
    job: &'a Job,
    output: Output,
    last_output_at: Time,
    looked_for_silence_at: Instant,
}

impl<'a> CallWatch<'a> {
    pub fn new(job: &'a Job, output: Output) -> Self {
        Self {
            job,
            output,
            last_output_at: Utc::now(),
            looked_for_silence_at: Instant::now(),
        }
    }

    pub fn into_output(self) -> Output {
        self.output
    }

    /// Takes in what has happened since the last look. Returns why the call must end, if it must.
    pub fn look(&mut self) -> Option<WhyEnded> {
        let job = self.job;
        job.run.catch_up();
        let show = |live| show(job, live);
        self.output.read(&*job.worker, PIECES_A_LOOK, show);
        if self.output.has_grown() {
            self.last_output_at = Utc::now();
        }

        let cut = match job.next() {
            Step::Cancel(cut) => Some(cut),
            // A signal must end the call even if the journal cannot take it.
            _ if stop::requests() > 0 => Some(Cut::Stop),
            _ if has_a_person_switched_branch(job) => Some(Cut::Stop),
            _ => None,
        };
        if self.output.draft.complete {
            let grace = if self.output.draft.has_background_tasks {
                GRACE_FOR_FORGOTTEN_TASKS
            } else {
                GRACE_AFTER_RESULT
            };
            let lingers = between(self.last_output_at, Utc::now()) >= grace;
            let cannot_wait = matches!(cut, Some(Cut::Stop | Cut::Timeout));
            return (lingers || cannot_wait).then_some(WhyEnded::AfterItsResult);
        }
        let cut = cut.or_else(|| self.has_gone_silent().then_some(Cut::Idle));
        cut.map(WhyEnded::Cut)
    }

    fn has_gone_silent(&mut self) -> bool {
        let is_too_soon = self.looked_for_silence_at.elapsed() < LOOK_FOR_SILENCE_EVERY;
        if is_too_soon || self.output.draft.awaits_background_tasks {
            return false;
        }
        self.looked_for_silence_at = Instant::now();
        let now = Utc::now();
        let limit = self.job.settings().idle_timeout;
        if !self.job.worker.abilities().hooks {
            return limit.is_some_and(|limit| between(self.last_output_at, now) >= limit);
        }

        // If no hook has ever reported, they may be turned off, and silence shows nothing.
        let state = self.job.state();
        let call = state.call.as_ref();
        let Some(call) = call.filter(|call| call.activity.heard.is_some()) else {
            return false;
        };
        let is_over = |tool: &Tool| match &call.transcript {
            Some(transcript) => claude_hooks::has_result(Path::new(transcript), tool),
            None => false,
        };
        let limit = limit.unwrap_or(USUAL_IDLE_TIMEOUT);
        call.activity
            .has_hung(self.last_output_at, now, limit, is_over)
    }
}

/// Returns whether one of the tools of the call that is under way may have switched the branch.
pub(super) fn may_have_switched_branch(job: &Job) -> bool {
    let state = job.state();
    let call = state.call.as_ref();
    call.is_some_and(|call| call.activity.may_have_switched_branch)
}

/// Only a worker's hooks tell of its own commands in time. Without them, this waits for the call's
/// end.
fn has_a_person_switched_branch(job: &Job) -> bool {
    if !job.is_in_the_checkout() || !job.run.head.has_moved() {
        return false;
    }
    // A tool is recorded before it runs, so one that has made this switch is in the journal by now.
    job.run.catch_up();
    let has_hooks = job
        .state()
        .call
        .as_ref()
        .is_some_and(|call| call.activity.heard.is_some());
    has_hooks && !may_have_switched_branch(job)
}

/// Shows what the worker has just said or done. For a worker that has no hooks, this is also how
/// the journal learns of its tools.
pub(super) fn show(job: &Job, live: Live) {
    if let Live::Quota(quota) = live {
        // A journal that cannot be written fails the end of the call.
        let _ = quota::report(job, quota);
        return;
    }
    let listener = &job.run.recorder.listener;
    listener.live(job.id(), &live, &job.run.state());
    if let Live::Tool { name, detail } = live
        && !job.worker.abilities().hooks
    {
        let tool = Tool {
            name: text::line(&name, MAX_TOOL_NAME_BYTES),
            detail: detail.clone(),
            ..Tool::default()
        };
        // A journal that cannot be written fails the end of the call.
        let _ = job.record(Event::ToolStarted(tool.running(&detail)));
    }
}
