//! `Step::Ask`: one read-only call, in a session of its own.

use anyhow::Result;
use serde_json::json;
use tempfile::TempDir;

use super::call::{self, CallRequest};
use super::job::Job;
use super::proof::breakage;
use super::review;
use crate::policy::answers::{self, Complaint};
use crate::policy::event::{Cut, Event, Rejection};
use crate::policy::step::{Question, Step};
use crate::policy::tasks::Phase;
use crate::room::letter::HEADINGS;
use crate::source::Request;
use crate::source::splitting::drop_forbidden_checks;
use crate::wording::{Notice, ToWorker};
use crate::worker::Reply;
use crate::{engine, templates, text};

/// How much of what the research found is passed on, and how much of an unusable answer.
const MAX_QUOTED_BYTES: usize = 20_000;
/// How much of an answer the journal keeps.
const MAX_ANSWER_BYTES: usize = 64_000;

pub(super) async fn ask(job: &Job, question: Question) -> Result<()> {
    let mut diff = String::new();
    if question == Question::Review {
        diff = review::diff(job).await?;
    }
    let kind = match &job.request {
        Request::Question(own) => own.kind,
        _ => question,
    };
    let mut request = CallRequest {
        phase: Some(kind.phase()),
        role: role(kind),
        schema: (question == Question::Breakage).then_some(breakage::SCHEMA),
        protocol: templates::render("prompts/read-only.md", ())?,
        message: message(job, question, &diff).await?,
        model: model(job, kind),
        ..CallRequest::default()
    };
    // A worker that cannot be kept from writing gets a copy of the files.
    let copy = TempDir::new()?;
    if !job.worker.abilities().read_only {
        job.folder.workspace.snapshot().await?;
        request.folder = Some(job.folder.workspace.copy_to(copy.path()).await?);
        request.message += &job.wording().to_worker(ToWorker::InACopy);
    }

    // Other jobs have run meanwhile, and may have taken some of the run's dollars.
    let step = job.next();
    let Step::Ask { allowance, .. } = step else {
        return Ok(());
    };
    request.allowance = allowance;
    let Some(result) = call::make(job, &step, &request).await? else {
        return Ok(());
    };
    let call = result.spending();
    if let Some(failure) = result.reply.failure {
        return call::record_failure(job, &result.start, failure, call);
    }
    let phase = kind.phase();
    job.record(Event::Answered { phase, call })?;
    // The job is about to end, and the missing answer is not the worker's fault.
    if matches!(result.cut, Some(Cut::Stop | Cut::Budget)) {
        return Ok(());
    }
    record_answer(job, question, &result.reply, &diff)
}

/// Returns the value of `RALPH_CALL_ROLE`.
fn role(question: Question) -> &'static str {
    match question {
        Question::Review | Question::Breakage => "review",
        Question::Research => "research",
        Question::Split | Question::Request => "plan",
        Question::Join => "answer",
    }
}

fn model(job: &Job, question: Question) -> Option<String> {
    let settings = job.settings();
    let own = match question {
        Question::Research => &settings.research_model,
        Question::Review | Question::Breakage => &settings.review_model,
        Question::Split | Question::Join | Question::Request => &settings.plan_model,
    };
    own.clone().or(settings.model.clone())
}

async fn message(job: &Job, question: Question, diff: &str) -> Result<String> {
    let root = &job.templates;
    let splitting = &job.splitting;
    let mut message = match question {
        Question::Research => {
            let values = json!({ "request": splitting.request.trim() });
            templates::prompt(root, "research.md", values)?
        }
        Question::Split => splitting.question(root, &job.state().split.findings, job.settings())?,
        Question::Review => review::question(job, diff)?,
        Question::Breakage => breakage::question(job).await?,
        Question::Join => {
            let values = json!({
                "request": splitting.request,
                "parts": splitting.results,
                "headings": HEADINGS,
            });
            templates::prompt(root, "answer.md", values)?
        }
        Question::Request => job.request_text()?,
    };
    if let Some(rejection) = job.state().sitting.rejections.last() {
        message += &job.wording().to_worker(ToWorker::Rejected(rejection));
    }
    Ok(message)
}

fn record_answer(job: &Job, question: Question, reply: &Reply, diff: &str) -> Result<()> {
    let (event, notices) = read(job, question, reply, diff).unwrap_or_else(|complaint| {
        let is_first_try = job.state().sitting.rejections.is_empty();
        let notice = is_first_try.then(|| Notice::AskingAgain(complaint.clone()));
        let answer = text::ends(&reply.text, MAX_QUOTED_BYTES);
        let rejection = Rejection { complaint, answer };
        (Event::AnswerRejected(rejection), Vec::from_iter(notice))
    });
    for notice in &notices {
        job.notice(notice)?;
    }
    job.record(event)
}

/// Returns the event that a usable answer makes, and what the user should be told about it.
fn read(
    job: &Job,
    question: Question,
    reply: &Reply,
    diff: &str,
) -> Result<(Event, Vec<Notice>), Complaint> {
    let answer = &reply.text;
    let mut notices = Vec::new();
    let event = match question {
        Question::Research => Event::PhaseStarted {
            phase: Phase::Plan,
            findings: Some(text::ends(answers::prose(answer)?, MAX_QUOTED_BYTES)),
        },
        Question::Split => {
            let mut subtasks = job.splitting.read(answer)?;
            notices = drop_forbidden_checks(&mut subtasks, job.settings());
            Event::SubtasksPlanned { subtasks }
        }
        Question::Review => {
            let root = job.folder.root();
            Event::Reviewed(engine::review::read(answer, root, diff, job.wording())?)
        }
        Question::Breakage => breakage::read(job, reply),
        Question::Join | Question::Request => {
            if let Request::Question(question) = &job.request {
                notices = (question.read)(answer)?;
            }
            let text = text::ends(answers::prose(answer)?, MAX_ANSWER_BYTES);
            Event::AnswerAccepted { text }
        }
    };
    Ok((event, notices))
}
