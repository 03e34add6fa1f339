//! Whether the step that is under way may go on.

use std::time::Duration;

use crate::policy::event::Cut;
use crate::policy::job::{JobState, OpenCall};
use crate::policy::rules::Rules;
use crate::policy::state::State;
use crate::policy::steering::Delivery;
use crate::policy::step::Step;
use crate::policy::{Time, between};

/// How long a CLI has to end a call by itself, once the guard against tool loops has asked it to.
const TOOL_LOOP_GRACE: Duration = Duration::from_secs(5);

pub(super) fn watch(state: &State, job: &JobState, rules: &Rules, now: Time) -> Step {
    if state.run.must_stop_now() {
        return Step::Cancel(Cut::Stop);
    }
    let Some(call) = &job.call else {
        return Step::Continue;
    };
    let interrupt = job.inbox.waiting_as(Delivery::Interrupt).next();
    let is_circling = |since: Time| between(since, now) >= TOOL_LOOP_GRACE;

    if call.start.is_loop() && interrupt.is_some() {
        Step::Cancel(Cut::Interrupt)
    } else if is_run_out_of_time(state, now) || is_job_out_of_time(job, call, rules, now) {
        Step::Cancel(Cut::Budget)
    } else if let Some(cut) = cut_for_the_quota(state, now).filter(|_| rules.has_quota) {
        Step::Cancel(cut)
    } else if between(call.began, now) >= rules.call_timeout {
        Step::Cancel(Cut::Timeout)
    } else if call.looping.is_some_and(is_circling) {
        Step::Cancel(Cut::ToolLoop)
    } else {
        Step::Continue
    }
}

/// A call makes many requests, and any of them may be paid for, or start a new window.
fn cut_for_the_quota(state: &State, now: Time) -> Option<Cut> {
    let (allowed, quota) = (state.run.start.quota, &state.run.quota.latest);
    if quota.is_on_overage(now) && !allowed.allows_overage {
        return Some(Cut::Overage);
    }
    allowed
        .spoiled_by_a_request(quota, now)
        .map(|_| Cut::Budget)
}

fn is_run_out_of_time(state: &State, now: Time) -> bool {
    let deadline = state.run.start.caps.deadline(state.run.since);
    deadline.is_some_and(|deadline| now >= deadline)
}

fn is_job_out_of_time(job: &JobState, call: &OpenCall, rules: &Rules, now: Time) -> bool {
    let busy = Duration::from_secs_f64(job.busy_seconds) + between(call.began, now);
    rules.max_busy_time.is_some_and(|most| busy >= most)
}
