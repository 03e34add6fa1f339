//! The narrow reviewer, who says whether the request asked for the change that broke old tests.
//!
//! It hears nothing that the worker wrote in words. So the prompt and the plan that it is shown are
//! those of the old state.

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::json;

use super::change::{self, SortedWork};
use super::held;
use crate::engine::checks;
use crate::engine::driver::job::Job;
use crate::policy::event::Event;
use crate::policy::proof::{Excuse, Findings, Held, Judge};
use crate::policy::sides::Form;
use crate::policy::{answers, request};
use crate::source::Request;
use crate::worker::Reply;
use crate::workspace::patches;
use crate::workspace::snapshot::Edit;
use crate::{templates, text};

/// The form of the answer, for a CLI that can hold a model to one.
pub(in crate::engine::driver) const SCHEMA: &str = concat!(
    r#"{"type":"object","#,
    r#""properties":{"asked_for":{"type":"boolean"},"why":{"type":"string"}},"#,
    r#""required":["asked_for","why"]}"#,
);

const MAX_DIFF_BYTES: usize = 60_000;
const MAX_PLAN_BYTES: usize = 30_000;
const MAX_WHY_BYTES: usize = 600;

#[derive(Deserialize)]
struct Answer {
    asked_for: bool,
    #[serde(default)]
    why: String,
}

pub(in crate::engine::driver) async fn question(job: &Job) -> Result<String> {
    let findings = job.state().findings().cloned();
    let findings = findings.context("there are no broken tests to ask about")?;
    let old = job.state().ledger.old.clone();
    let mut plan = None;
    if let Some(plan_file) = &job.watch.plan_file {
        plan = job.folder.workspace.text_in(&old, plan_file).await?;
    }
    let request = request_in(job, &old).await?;
    let diff = diff_of_the_test_side(job, &findings).await?;
    let state = job.state();
    let messages = state.inbox.all().iter().map(|message| &message.text);
    let values = json!({
        "request": request.trim(),
        "plan": plan.map(|plan| text::ends(plan.trim(), MAX_PLAN_BYTES)),
        "messages": messages.collect::<Vec<_>>(),
        "check": checks::name(&job.checks, &job.run.recorder),
        "broken": findings.broken,
        "more": findings.broken_count - findings.broken.len(),
        "code_files": findings.code_files,
        "diff": diff.trim_end(),
    });
    templates::prompt(&job.templates, "breakage.md", values)
}

async fn request_in(job: &Job, tree: &str) -> Result<String> {
    if !matches!(job.request, Request::Prompt) {
        return job.what_was_asked();
    }
    let prompt = job.folder.project.layout.prompt_in_use(job.settings());
    match job.folder.workspace.text_in(tree, &prompt).await? {
        Some(text) => Ok(request::without_instructions(&text)),
        // It lies outside the project, or a chosen plan does without.
        None => job.what_was_asked(),
    }
}

/// Returns how the tests differ from their old form, and from the form in which held ones failed.
async fn diff_of_the_test_side(job: &Job, findings: &Findings) -> Result<String> {
    let work = change::of_the_job(job).await?;
    let mut pairs = vec![trees_around_the_tests(job, &work).await?];
    let is_broken = |test: &String| {
        findings
            .broken
            .iter()
            .any(|one| one.is_held && one.name == *test)
    };
    let refused = job.state().ledger.held.clone();
    let has_broken_any = findings.broken.iter().any(|one| one.is_held);
    let is_concerned =
        |held: &&Held| held.tests.iter().any(is_broken) || (held.has_stood && has_broken_any);
    for held in refused.iter().filter(is_concerned) {
        let since = held::work_since(job, &work, held).await?;
        pairs.push(trees_around_the_tests(job, &since).await?);
    }
    let max_each = MAX_DIFF_BYTES / pairs.len();
    let patches = patches(&job.folder.project.repo, &pairs, max_each).await?;
    Ok(patches.concat())
}

/// Returns two trees that differ in their test side alone.
async fn trees_around_the_tests(job: &Job, work: &SortedWork) -> Result<(String, String)> {
    let workspace = &job.folder.workspace;
    let mut edits = Vec::new();
    for (change, sorted) in &work.files {
        match &sorted.old_tests_new_code {
            Form::New => {}
            Form::Old => edits.push(Edit::undoing(change)),
            Form::Mixed(text) => edits.push(workspace.edit_to(change, text.as_bytes()).await?),
        }
    }
    let new = &work.trees.1;
    Ok((workspace.edited(new, &edits).await?, new.clone()))
}

/// Reads the answer. One that cannot be used counts as a no, and is not asked for again.
pub(in crate::engine::driver) fn read(job: &Job, reply: &Reply) -> Event {
    let structured = serde_json::from_value(reply.fields["structured_output"].clone());
    let answer: Result<Answer, _> = structured.or_else(|_| answers::parse(&reply.text));
    let (judge, asked_for, why) = match answer {
        Ok(answer) => (Judge::Reviewer, answer.asked_for, answer.why),
        Err(complaint) => (Judge::NoAnswer, false, complaint),
    };
    Event::BreakageReviewed(Excuse {
        key: job.state().ledger.broken.unwrap_or_default(),
        asked_for,
        why: text::line(&why, MAX_WHY_BYTES),
        judge,
    })
}
