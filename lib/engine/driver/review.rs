//! The reviewer's question and answer, and `Step::Refine`, which turns gaps into subtasks.
//!
//! The reviewer is a read-only session that did not do the work. It holds the diff against the
//! request, and must explain how each requirement is met.

use std::path::{Component, Path};

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::end::work_trees;
use super::job::Job;
use crate::policy::answers::{self, Complaint};
use crate::policy::check::Checked;
use crate::policy::event::{Event, Review, Subtask};
use crate::wording::Phrase;
use crate::workspace::patches;
use crate::{files, templates, text};

// How much the reviewer is shown of the diff, of the plan, and of the worker's last message.
const MAX_DIFF_BYTES: usize = 100_000;
const MAX_ITEMS_BYTES: usize = 30_000;
const MAX_RESULT_BYTES: usize = 8000;

const MAX_GAPS: usize = 20;
const MAX_SENTENCE_BYTES: usize = 1000;
/// How much of a failed check's output the subtask that mends it is given.
const MAX_OUTPUT_BYTES: usize = 4000;

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    gaps: Vec<String>,
    requirements: Vec<Requirement>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirement {
    requirement: String,
    explanation: Option<String>,
    /// Where it is met, each as `path` or `path:line`.
    code: Vec<String>,
}

/// Returns the job's work as a diff. That of a task that was split includes its subtasks'.
pub(super) async fn diff(job: &Job) -> Result<String> {
    let split = job.state().split.clone();
    let mut work = split.work;
    if split.subtasks.is_empty() || split.has_own_loop {
        work.push(work_trees(job).await?);
    }
    let max_each = MAX_DIFF_BYTES / work.len().max(1);
    let patches = patches(&job.folder.project.repo, &work, max_each).await?;
    Ok(patches.concat())
}

pub(super) fn question(job: &Job, diff: &str) -> Result<String> {
    let mut request = job.request_text()?;
    let mut ticked = String::new();
    for item in job.plan()?.items.iter().filter(|item| item.done) {
        ticked += &format!("\n- {}", item.text);
    }
    if !ticked.is_empty() {
        request += "\n\nThe plan's items, all said to be done:\n";
        request += &text::head(&ticked, MAX_ITEMS_BYTES);
    }
    let values = json!({
        "request": request.trim(),
        "result": text::ends(&job.state().message, MAX_RESULT_BYTES),
        "diff": diff.trim_end(),
    });
    templates::prompt(&job.templates, "verify.md", values)
}

/// Reads the reviewer's answer. A requirement for which it can show no code is a gap.
pub(super) fn read(job: &Job, answer: &str, diff: &str) -> Result<Review, Complaint> {
    let Answer {
        mut gaps,
        requirements,
    } = answers::parse(answer)?;
    if requirements.is_empty() && gaps.is_empty() {
        return Err("it explains no requirement".into());
    }
    let mut explanations = Vec::new();
    for found in requirements {
        let explanation = found.explanation.unwrap_or_default();
        let is_shown = |place: &String| is_a_place_in_the_work(place, job.folder.root(), diff);
        if !explanation.trim().is_empty() && found.code.iter().any(is_shown) {
            let places = found.code.join(", ");
            let sentence = format!("{}: {explanation} ({places})", found.requirement);
            explanations.push(text::line(&sentence, MAX_SENTENCE_BYTES));
        } else {
            gaps.push(job.phrase(Phrase::Unexplained(&found.requirement)));
        }
    }
    let gaps = gaps.iter().map(|gap| text::line(gap, MAX_SENTENCE_BYTES));
    let gaps: Vec<String> = gaps.filter(|gap| !gap.is_empty()).take(MAX_GAPS).collect();
    Ok(Review {
        passed: gaps.is_empty(),
        explanations,
        gaps,
    })
}

/// Returns whether `path` or `path:line` is in the project, or was deleted by the work.
fn is_a_place_in_the_work(place: &str, root: &Path, diff: &str) -> bool {
    let place = place.trim().trim_matches('`');
    let (path, lines) = place.split_once(':').unwrap_or((place, ""));
    // A question is met by the worker's answer, and changes no file.
    if path == "answer" && diff.is_empty() {
        return true;
    }
    if diff.contains(&format!("--- a/{path}\n+++ /dev/null")) {
        return true;
    }
    let path = Path::new(path);
    let path = path.strip_prefix(root).unwrap_or(path);
    let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
    if !path.components().all(stays_inside) {
        return false;
    }
    // Of a range such as `12-40`, the first line is enough.
    let first_line = lines.split(|letter: char| !letter.is_ascii_digit()).next();
    let first_line: usize = first_line.unwrap_or_default().parse().unwrap_or(0);
    match files::read(&root.join(path)) {
        Ok(Some(text)) => text.lines().count() >= first_line,
        _ => false,
    }
}

/// Plans one subtask for a check that fails, or else one for each of the reviewer's gaps.
pub(super) fn refine(job: &Job) -> Result<()> {
    let mut subtasks = Vec::new();
    for (number, gap) in (1..).zip(gaps(job)).take(job.splitting.most) {
        subtasks.push(Subtask {
            id: job.splitting.id(number),
            title: job.phrase(Phrase::CloseGap(&gap)),
            description: gap,
            verify: job.task.verify_cmd.clone(),
            ..Subtask::default()
        });
    }
    job.record(Event::SubtasksPlanned { subtasks })
}

fn gaps(job: &Job) -> Vec<String> {
    let state = job.state();
    if let Some(check) = state.current_check()
        && check.summary.result == Checked::Failed
    {
        let verdict = job.phrase(Phrase::CheckVerdict(&check.summary));
        let output = text::ends(&check.output, MAX_OUTPUT_BYTES);
        return vec![format!("{verdict}\n\n{output}")];
    }
    let review = state.sitting.review.as_ref();
    review.map(|review| review.gaps.clone()).unwrap_or_default()
}
