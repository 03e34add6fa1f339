//! The reviewer's question and answer, for a job's finish and for `ralph review`.
//!
//! The reviewer is a read-only session that did not do the work. It holds the diff against the
//! request, and must explain how each requirement is met.

use std::path::{Component, Path};
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use super::question;
use super::whereabouts::project_with_the_work;
use crate::error::problem;
use crate::journal::Journal;
use crate::policy::answers::{self, Complaint};
use crate::policy::event::{Event, JobEnd, Record, Review};
use crate::policy::step::Question;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::wording::{Phrase, Wording};
use crate::workspace::git::Repo;
use crate::workspace::patches;
use crate::{files, templates, text};

// How much the reviewer is shown of the diff, of the plan, and of the worker's last message.
const MAX_DIFF_BYTES: usize = 100_000;
const MAX_ITEMS: usize = 300;
const MAX_RESULT_BYTES: usize = 8000;

const MAX_GAPS: usize = 20;
const MAX_SENTENCE_BYTES: usize = 1000;

/// What the reviewer is told, besides the diff.
#[derive(Default)]
pub(super) struct Subject {
    pub request: String,
    /// The items that are said to be done.
    pub items: Vec<String>,
    /// What the worker said in each loop, in brief.
    pub story: Vec<String>,
    /// The whole of what it said last.
    pub result: String,
    /// How Ralph's own check went.
    pub check: Option<String>,
}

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

/// Reviews the work of the latest run that finished any, after the fact. It changes no outcome.
pub async fn review_last_finish(
    project: Project,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Review> {
    let ends = last_finishes(&project)?;
    let work: Vec<_> = ends.iter().map(|end| end.work.clone()).collect();
    let diff = diff(&project.repo, &work).await?;
    if diff.is_empty() {
        let cause = "there is no finished work to review here";
        return Err(problem(
            cause,
            "`ralph` works the plan, and `ralph work` the queue",
        ));
    }

    let state = Journal::existing(&project.repo.store)?.map(|journal| journal.state);
    let project = project_with_the_work(&project, &state.unwrap_or_default()).await?;
    let root = project.layout.root.clone();
    let text = question(&root, &subject_of(&ends), &diff)?;
    let speaker = listener.clone();
    let read = move |answer: &str| {
        let review = read(answer, &root, &diff, speaker.wording())?;
        Ok((review, Vec::new()))
    };
    question::ask_as(Question::Review, project, settings, listener, text, read).await
}

/// Returns the jobs that changed files and finished, of the latest run that has any.
fn last_finishes(project: &Project) -> Result<Vec<JobEnd>> {
    let Some(journal) = Journal::existing(&project.repo.store)? else {
        return Ok(Vec::new());
    };
    let mut ends = Vec::new();
    let mut latest_run = 0;
    journal.visit(&["job_ended"], 0, |record: Record| {
        if let Event::JobEnded(end) = record.event
            && end.ending.outcome.is_finish()
            && end.files_changed > 0
        {
            if record.run != latest_run {
                ends.clear();
                latest_run = record.run;
            }
            ends.push(end);
        }
    })?;
    Ok(ends)
}

fn subject_of(ends: &[JobEnd]) -> Subject {
    let mut subject = Subject::default();
    for end in ends {
        // Format 1 of the journal has only the title.
        let asked = if end.asked.is_empty() {
            &end.title
        } else {
            &end.asked
        };
        subject.request += &format!("{asked}\n\n");
        let items = end.proof.iter().flat_map(|proof| &proof.items);
        let of_the_plan = items.filter(|item| item.number.is_some());
        subject
            .items
            .extend(of_the_plan.map(|item| item.text.clone()));
        subject.result += &format!("{}\n\n", end.result);
        subject.check = Some(format!("the work ended so: {}", end.ending.why));
    }
    subject
}

/// Returns the diff between each pair of trees.
pub(super) async fn diff(repo: &Repo, work: &[(String, String)]) -> Result<String> {
    let max_each = MAX_DIFF_BYTES / work.len().max(1);
    Ok(patches(repo, work, max_each).await?.concat())
}

/// `root` is the project whose own version of the prompt is used, if it has one.
pub(super) fn question(root: &Path, subject: &Subject, diff: &str) -> Result<String> {
    let mut request = subject.request.trim().to_owned();
    if !subject.items.is_empty() {
        let items = text::some_of(subject.items.iter().cloned(), MAX_ITEMS);
        request += "\n\nThe plan's items, all said to be done:\n\n- ";
        request += &items.join("\n- ");
    }
    // The last loop is shown whole.
    let earlier_loops = subject.story.split_last().map(|(_, earlier)| earlier);
    let values = json!({
        "request": request,
        "earlier_loops": earlier_loops,
        "result": text::ends(subject.result.trim(), MAX_RESULT_BYTES),
        "check": subject.check,
        "diff": diff.trim_end(),
    });
    templates::prompt(root, "verify.md", values)
}

/// Reads the reviewer's answer. A requirement for which it can show no code is a gap.
pub(super) fn read(
    answer: &str,
    root: &Path,
    diff: &str,
    wording: &dyn Wording,
) -> Result<Review, Complaint> {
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
        let is_shown = |place: &String| is_a_place_in_the_work(place, root, diff);
        if !explanation.trim().is_empty() && found.code.iter().any(is_shown) {
            let places = found.code.join(", ");
            let sentence = format!("{}: {explanation} ({places})", found.requirement);
            explanations.push(text::line(&sentence, MAX_SENTENCE_BYTES));
        } else {
            gaps.push(wording.phrase(Phrase::Unexplained(&found.requirement)));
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
        // In a monorepo, the diff names its files from the repository's top.
        _ => diff.contains(&format!("\n+++ b/{}\n", path.display())),
    }
}
