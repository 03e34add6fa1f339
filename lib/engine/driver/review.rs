//! What a job shows its reviewer, and `Step::Refine`, which turns gaps into subtasks.

use anyhow::Result;

use super::end::work_trees;
use super::job::Job;
use crate::engine::review::{self, Subject};
use crate::policy::check::Checked;
use crate::policy::event::{Event, Subtask};
use crate::text;
use crate::wording::Phrase;

/// How much of a failed check's output the subtask that mends it is given.
const MAX_OUTPUT_BYTES: usize = 4000;

/// Returns the job's work as a diff. That of a task that was split includes its subtasks', and
/// that of a plan includes its last finish, if nobody has reviewed that.
pub(super) async fn diff(job: &Job) -> Result<String> {
    let split = job.state().split.clone();
    let mut work = split.work;
    work.extend(job.run.state().unreviewed_work_of(job.id()).cloned());
    if split.subtasks.is_empty() || split.has_own_loop {
        work.push(work_trees(job).await?);
    }
    review::diff(&job.folder.project.repo, &work).await
}

pub(super) fn question(job: &Job, diff: &str) -> Result<String> {
    let state = job.state();
    let ticked = job.plan()?.items.into_iter().filter(|item| item.done);
    let check = state.current_check();
    let subject = Subject {
        request: job.what_was_asked()?,
        items: ticked.map(|item| item.text).collect(),
        story: state.story.iter().cloned().collect(),
        result: state.message.clone(),
        check: check.map(|check| job.phrase(Phrase::CheckVerdict(&check.summary))),
    };
    review::question(&job.templates, &subject, diff)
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
