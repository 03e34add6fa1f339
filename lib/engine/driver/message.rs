//! The message of a loop: the request, and all that has changed since the worker last heard from
//! Ralph. Its words are in `templates/prompts/message.md`.

use anyhow::Result;
use chrono::Utc;
use serde_json::{Value, json};

use super::call::CallRequest;
use super::job::Job;
use crate::engine::checks;
use crate::policy::breaker::Breaker;
use crate::policy::check::Occasion;
use crate::policy::event::{Cut, MAIN};
use crate::policy::gate::Refusal;
use crate::policy::plan::agenda::Agenda;
use crate::policy::plan::{MAX_DETAILS_BYTES, MAX_ITEM_BYTES};
use crate::policy::steering::{Delivery, Stage};
use crate::policy::step::CallPlan;
use crate::wording::{Phrase, ToWorker};
use crate::{files, templates, text};

/// How many of the plan's open items are listed.
const MAX_OPEN_ITEMS: usize = 15;
const MAX_NOTES_BYTES: usize = 16_000;
/// How much of the specs a new session is given. The rest of them are only named.
const MAX_SPECS_BYTES: usize = 60_000;

/// Returns the file of the job's hand-over notes, from the project's root.
pub(super) fn notes_file(job: &Job) -> String {
    let base = job.folder.project.layout.base;
    match job.id() {
        MAIN => format!("{base}.ralph_notes.md"),
        task => format!("{base}.ralph_notes-{}.md", text::slug(task)),
    }
}

pub(super) fn compose(job: &Job, plan: CallPlan) -> Result<CallRequest> {
    let mut values = json!({
        "request": job.request_text()?.trim(),
        "number": job.loop_number(),
        "ralph_commits": job.rules.is_in_a_worktree,
        "hook": job.state().sitting.before_loop_output,
        "budget_left": budget_left(job),
    });
    let parts = [
        from_the_owner(job, plan),
        about_the_plan(job)?,
        from_the_gate(job, plan),
        about_the_last_loop(job),
        from_the_breaker(job),
        about_the_session(job, plan)?,
    ];
    for part in parts {
        if let (Value::Object(values), Value::Object(part)) = (&mut values, part) {
            values.extend(part);
        }
    }

    let state = job.state();
    let settings = job.settings();
    let mut model = settings.model.clone();
    if state.tally.breaker() == Breaker::HalfOpen && settings.escalate_model.is_some() {
        model = settings.escalate_model.clone();
    }
    let waiting = state.inbox.at(Stage::Waiting);
    Ok(CallRequest {
        role: "work",
        protocol: templates::render("prompts/protocol.md", ())?,
        message: templates::render("prompts/message.md", values)?,
        model,
        resume: state.session.clone().filter(|_| plan.resumes),
        handover: plan.hands_over,
        messages: waiting.map(|message| message.id).collect(),
        allowance: plan.allowance,
        ..CallRequest::default()
    })
}

fn from_the_owner(job: &Job, plan: CallPlan) -> Value {
    let inbox = &job.state().inbox;
    let mut interrupts = Vec::new();
    let mut messages = Vec::new();
    for message in inbox.at(Stage::Waiting) {
        let text = job.wording().to_worker(ToWorker::Message(message));
        match message.mode {
            Delivery::Interrupt => interrupts.push(text),
            _ => messages.push(text),
        }
    }
    // A new session has heard none of what the earlier ones were told.
    let mut earlier = Vec::new();
    if !plan.resumes {
        earlier.extend(inbox.at(Stage::Delivered).map(|message| &message.text));
    }
    json!({ "interrupts": interrupts, "messages": messages, "earlier_messages": earlier })
}

fn about_the_plan(job: &Job) -> Result<Value> {
    let plan = job.plan()?;
    let agenda = Agenda::of(&plan);
    let open_items = agenda.to_do();
    let open_items = open_items.map(|item| text::head(&item.text, MAX_ITEM_BYTES));
    // In Ralph's own plan, the prompt has the worker look the item up.
    let next_item = agenda.to_do().next();
    let next_item = next_item.filter(|_| job.settings().plan.is_some());
    let state = job.state();
    let facts = state.sitting.facts.as_ref();
    Ok(json!({
        "plan_file": job.watch.plan_file,
        "open_count": plan.open().count(),
        "open_items": text::some_of(open_items, MAX_OPEN_ITEMS),
        "next_item": next_item.map(|item| text::head(&item.details, MAX_DETAILS_BYTES)),
        "plan_fault": plan.fault.as_ref().map(ToString::to_string),
        "plan_finished": plan.count().is_finished() && job.loop_number() > 1,
        "request_changed": facts.is_some_and(|facts| facts.has_new_request),
    }))
}

fn from_the_gate(job: &Job, plan: CallPlan) -> Value {
    let state = job.state();
    let refused = state.refused.as_ref();
    let refused = refused.filter(|refused| refused.refusal.blames_the_work());
    let refusal = refused.map(|refused| refused.refusal);
    let refused = refused.map(|refused| {
        // The details of a failed check, or of a refused commit, come with its output.
        let details = match refused.refusal {
            Refusal::FailedCheck | Refusal::Commit => &[][..],
            _ => &refused.details,
        };
        json!({ "refusal": refused.refusal, "reason": refused.reason, "details": details })
    });

    let check = state.check.as_ref();
    let check = check.filter(|check| state.check_is_news || (!plan.resumes && !check.passed()));
    let check = check.map(|check| {
        json!({
            "first": check.occasion == Occasion::First,
            "verdict": job.phrase(Phrase::CheckVerdict(&check.summary)),
            "output": check.output,
        })
    });

    let whole_state = job.run.state();
    let suspects = whole_state.suspects_of(&state).iter();
    // A refusal for suspects lists them itself.
    let untold = suspects.filter(|suspect| !suspect.told && refusal != Some(Refusal::Suspects));
    json!({
        "refused": refused,
        "check": check,
        "objection": state.sitting.objection,
        "checks": checks::name(&job.checks, &job.run.recorder),
        "suspects": untold.map(|suspect| &suspect.text).collect::<Vec<_>>(),
    })
}

fn about_the_last_loop(job: &Job) -> Value {
    let state = job.state();
    let was_circling = state.cut == Some(Cut::ToolLoop);
    let denials = state.denials.iter().map(|denial| &denial.what);
    let whole_state = job.run.state();
    let questions = whole_state.questions.of(job.id());
    let questions: Vec<&String> = questions.map(|open| &open.query.text).collect();
    json!({
        "questions": questions,
        "summary": state.recent.back(),
        "looped_on": state.looped_on.as_ref().filter(|_| was_circling),
        "timed_out": matches!(state.cut, Some(Cut::Timeout | Cut::Idle)),
        "asked": state.claims.last.question && state.claims.last.asked.is_none(),
        "denials": denials.collect::<Vec<_>>(),
    })
}

fn from_the_breaker(job: &Job) -> Value {
    let state = job.state();
    let tally = &state.tally;
    let is_second_chance = tally.breaker() == Breaker::HalfOpen;
    json!({
        "second_chance": is_second_chance.then(|| job.phrase(Phrase::BreakerTrouble(tally))),
        "tried": state.recent,
        "errors": state.errors.examples,
        "stalled": tally.is_stalling().then_some(tally.stalled),
    })
}

fn about_the_session(job: &Job, plan: CallPlan) -> Result<Value> {
    let notes_file = notes_file(job);
    let mut notes = None;
    let mut specs = Vec::new();
    if !plan.resumes {
        specs = read_specs(job);
        notes = files::read(&job.folder.root().join(&notes_file))?;
    }
    Ok(json!({
        "notes": notes.map(|notes| text::ends(notes.trim(), MAX_NOTES_BYTES)),
        "notes_file": notes_file,
        "specs": specs,
        "handover": plan.hands_over,
    }))
}

/// Reads the specs in the checkout, since a worktree lacks those that are not committed.
fn read_specs(job: &Job) -> Vec<Value> {
    let mut room = MAX_SPECS_BYTES;
    let mut specs = Vec::new();
    for name in &job.specs {
        let path = job.run.project.layout.root.join(name);
        let text = files::read(&path).ok().flatten().unwrap_or_default();
        let is_at_hand = job.folder.root().join(name).exists();
        let text = match room {
            _ if text.len() <= room => text,
            0 => String::new(),
            _ if is_at_hand => String::new(),
            _ => text::head(&text, room),
        };
        room = room.saturating_sub(text.len());
        specs.push(json!({ "name": name, "text": text.trim() }));
    }
    specs
}

/// Says what is left of the run's budget, if that is nearly spent.
fn budget_left(job: &Job) -> Option<String> {
    let run = &job.run.state().run;
    let remainder = run
        .start
        .caps
        .nearly_spent(&run.spent, run.since, Utc::now())?;
    Some(job.phrase(Phrase::Remainder(remainder)))
}
