//! `Step::Hook`.

use anyhow::Result;
use serde_json::{Value, json};

use super::job::Job;
use crate::engine::hooks;
use crate::policy::event::{Event, Hook};

pub(super) async fn run(job: &Job, hook: Hook) -> Result<()> {
    let event = event_for(job, hook)?;
    let command = job.settings().hook(hook).unwrap_or_default();
    job.record(Event::HookStarted { hook })?;
    let output = hooks::call(&job.run, job.id(), hook.into(), command, event).await;
    job.record(Event::HookEnded { hook, output })
}

/// Returns what the hook reads on stdin.
fn event_for(job: &Job, hook: Hook) -> Result<Value> {
    Ok(match hook {
        Hook::BeforeLoop => json!({
            "event": "loop_starting",
            "number": job.loop_number(),
            "plan": job.plan()?.count(),
        }),
        Hook::AfterLoop => json!(job.last_loop.clone().map(Event::LoopEnded)),
        Hook::OnWait => {
            let wait = job
                .run
                .state()
                .run
                .row(job.id())
                .and_then(|row| row.waiting);
            json!(wait.map(Event::WaitStarted))
        }
    })
}
