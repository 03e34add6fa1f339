//! Calls to the fake worker: loops, and questions.

use chrono::Utc;
use ralph::policy::between;
use ralph::policy::budget::Usage;
use ralph::policy::event::{
    CallEnd, CallStart, Cut, Event, Loop, Observed, Rejection, Review, Subtask,
};
use ralph::policy::failure::{Failure, Kind};
use ralph::policy::plan::Edits;
use ralph::policy::retry::{Attempt, remedy};
use ralph::policy::session::Session;
use ralph::policy::signals::Signals;
use ralph::policy::steering::Stage;
use ralph::policy::step::{CallPlan, Question};
use ralph::policy::suspects::{self, Suspect};
use ralph::policy::tasks::Phase;
use ralph::policy::tools::Tool;
use ralph::text::digest;

use super::{Job, UnderWay, plan, proof, still_stands};
use crate::simulation::night::{Crash, Night};
use crate::simulation::worker::draw_failure;

/// A call that hangs takes longer than any timeout.
const FOR_EVER: i64 = 1_000_000_000;

/// What a call will come to, if it ends by itself.
pub(super) enum Call {
    Loop(Signals),
    Answer(Question),
    Failure(Failure),
}

pub(super) fn start_loop(night: &mut Night, job: &mut Job, plan: CallPlan) -> Result<(), Crash> {
    let id = &job.id().to_owned();
    let waiting = night.state.jobs[id].inbox.at(Stage::Waiting);
    let start = CallStart {
        resumed: plan.resumes,
        handover: plan.hands_over,
        messages: waiting.map(|message| message.id).collect(),
        allowance: plan.allowance,
        tree: night.files_of(id).tree(),
        ..CallStart::default()
    };
    // The files change from the call's first moment, so a crash finds them changed.
    let call = match draw_failure(&mut night.random) {
        Some(failure) => Call::Failure(failure),
        None => {
            let character = night.scene.character_of(id);
            let mut random = night.random.fork();
            Call::Loop(character.work(id, night.files_of(id), &mut random))
        }
    };
    let messages = start.messages.clone();
    let uses_a_tool = matches!(call, Call::Loop(_)) && night.once_in(2);
    begin(night, job, call, start)?;
    if uses_a_tool {
        night.witness.worker_reads(id, &messages);
        night.record(id, Event::ToolStarted(Tool::default()))?;
    }
    Ok(())
}

pub(super) fn start_question(
    night: &mut Night,
    job: &mut Job,
    question: Question,
    allowance: Option<f64>,
) -> Result<(), Crash> {
    let start = CallStart {
        phase: Some(question.phase()),
        allowance,
        ..CallStart::default()
    };
    let call = draw_failure(&mut night.random).map_or(Call::Answer(question), Call::Failure);
    begin(night, job, call, start)
}

fn begin(night: &mut Night, job: &mut Job, call: Call, start: CallStart) -> Result<(), Crash> {
    // Some calls spend all that they are allowed.
    let appetite = if night.once_in(4) { 20.0 } else { 0.25 };
    let cost = start.allowance.unwrap_or(appetite).min(appetite);
    night.logged_cost.insert(job.id().to_owned(), cost);
    night.witness.call_starts(cost, night.now, &night.scene);

    let hangs = night.once_in(30);
    let seconds = if hangs {
        FOR_EVER
    } else {
        night.random.i64(5..900)
    };
    job.begin(UnderWay::Call(call), seconds, night);
    night.record(job.id(), Event::CallStarted(start))
}

pub(super) fn end(night: &mut Night, id: &str, call: Call, cut: Option<Cut>) -> Result<(), Crash> {
    let start = night.state.jobs[id].call.clone().unwrap().start;
    let has_read_its_message = cut.is_none() && matches!(call, Call::Loop(_));
    let end = call_end(night, id, &start, has_read_its_message);
    match (call, cut, start.phase) {
        (Call::Failure(failure), None, _) => fail(night, id, &start, failure, end),
        (Call::Loop(signals), None, _) => {
            night.witness.worker_reads(id, &start.messages);
            night.witness.worker_carries_out_what_it_read(id);
            end_loop(night, id, end, signals, cut)
        }
        (_, _, None) => end_loop(night, id, end, Signals::default(), cut),
        (call, _, Some(phase)) => {
            night.record(id, Event::Answered { phase, call: end })?;
            match (call, cut) {
                (_, Some(Cut::Stop | Cut::Budget)) => Ok(()),
                (Call::Answer(question), None) if !night.once_in(10) => answer(night, id, question),
                _ => reject(night, id),
            }
        }
    }
}

pub(super) fn recover(night: &mut Night, id: &str, start: &CallStart) -> Result<(), Crash> {
    let failed = Event::CallFailed {
        failure: Failure::new(Kind::Unknown, ""),
        remedy: None,
        call: call_end(night, id, start, false),
    };
    night.record(id, failed)
}

fn call_end(night: &mut Night, id: &str, start: &CallStart, has_read: bool) -> CallEnd {
    let began = night.state.jobs[id].call.as_ref().unwrap().began;
    let session = Session {
        worker: "claude".to_owned(),
        began,
        ..Session::default()
    };
    CallEnd {
        seconds: between(began, night.now).as_secs_f64(),
        usage: Usage {
            cost_usd: Some(night.logged_cost[id]),
            ..Usage::default()
        },
        session: Some(night.state.jobs[id].session.clone().unwrap_or(session)),
        observed: start
            .is_loop()
            .then(|| observed(night, id, start, has_read)),
    }
}

fn observed(night: &mut Night, id: &str, start: &CallStart, has_read: bool) -> Observed {
    let files = night.files_of(id).clone();
    let job = &night.state.jobs[id];
    let fingerprint = |tree: &str| if tree == job.base { 0 } else { digest(tree) };
    let fingerprints = (fingerprint(&start.tree), fingerprint(&files.tree()));

    let mut suspects = night.state.suspects_of(job).to_vec();
    suspects.retain(|suspect| still_stands(suspect, &files));
    for suspect in &mut suspects {
        suspect.told |= has_read;
    }
    let is_known = suspects
        .iter()
        .any(|one| one.kind == suspects::Kind::Protected);
    if files.protected_file_is_changed && !is_known {
        let kind = suspects::Kind::Protected;
        suspects.push(Suspect::new(kind, "golden.txt", String::new(), ""));
    }
    Observed {
        files_changed: usize::from(start.tree != files.tree()),
        trees: (start.tree.clone(), files.tree()),
        fingerprints,
        files: Vec::new(),
        plan: plan(night, id),
        edits: Edits::default(),
        suspects,
        checkpoint: None,
    }
}

fn end_loop(
    night: &mut Night,
    id: &str,
    call: CallEnd,
    signals: Signals,
    cut: Option<Cut>,
) -> Result<(), Crash> {
    night.witness.loop_ends(&night.scene);
    let ended = Loop {
        call,
        signals,
        cut,
        ..Loop::default()
    };
    night.record(id, Event::LoopEnded(ended))
}

fn fail(
    night: &mut Night,
    id: &str,
    start: &CallStart,
    failure: Failure,
    call: CallEnd,
) -> Result<(), Crash> {
    let attempt = Attempt {
        now: night.now,
        resumed: start.resumed,
        can_fall_back: false,
        jitter: night.random.f64(),
    };
    let remedy = Some(remedy(&failure, night.state.jobs[id].streak, attempt, &Utc));
    let failed = Event::CallFailed {
        failure,
        remedy,
        call,
    };
    night.record(id, failed)
}

fn answer(night: &mut Night, id: &str, question: Question) -> Result<(), Crash> {
    let event = match question {
        Question::Split => return plan_subtasks(night, id),
        Question::Research => Event::PhaseStarted {
            phase: Phase::Plan,
            findings: Some("The cart is in lib.".to_owned()),
        },
        Question::Review => Event::Reviewed(Review {
            passed: !night.once_in(3),
            explanations: Vec::new(),
            gaps: Vec::new(),
        }),
        Question::Breakage => proof::review(night, id),
        Question::Join | Question::Request => unreachable!("no scene asks that"),
    };
    night.record(id, event)
}

fn reject(night: &mut Night, id: &str) -> Result<(), Crash> {
    let rejection = Rejection {
        complaint: String::new(),
        answer: String::new(),
    };
    night.record(id, Event::AnswerRejected(rejection))
}

pub(super) fn plan_subtasks(night: &mut Night, id: &str) -> Result<(), Crash> {
    let subtask = |number: usize| Subtask {
        id: format!("{id}-part{}", night.queue.len() + number),
        ..Subtask::default()
    };
    let subtasks = (0..night.random.usize(1..=2)).map(subtask).collect();
    night.record(id, Event::SubtasksPlanned { subtasks })
}
