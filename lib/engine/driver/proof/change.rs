//! Sorts a job's work into test side and code.

use std::rc::Rc;
use std::sync::Arc;

use anyhow::Result;

use super::mentions;
use crate::engine::driver::job::Job;
use crate::policy::proof::{self, ChangedPath, Namesakes, Runs, SpanEdits, TestEdits};
use crate::policy::sides::{ChangedFile, Content, Form, Sides, Sorted, TestPaths};
use crate::source::Request;
use crate::workspace::snapshot::{Change, Workspace};

/// The files that differ between two trees, each with its sides.
pub(in crate::engine::driver) struct SortedWork {
    pub(super) trees: (String, String),
    pub(super) files: Vec<(Change, Sorted)>,
    sides: Arc<Sides>,
}

/// Returns the job's work as it is. It is sorted once for all the trials of a finish.
pub(super) async fn of_the_job(job: &Job) -> Result<Rc<SortedWork>> {
    let trees = (job.state().ledger.old.clone(), job.tree());
    let known = job.sorted_work.borrow().clone();
    if let Some(work) = known.filter(|work| work.trees == trees) {
        return Ok(work);
    }
    let checks = [job.first_runs(), job.last_runs()?];
    let commands = checks.iter().flat_map(|runs| &runs.0);
    let files = commands.clone().map(|run| &run.files);
    let tests = commands.flat_map(|run| run.results.tests.keys());
    let test_paths = TestPaths::new(&job.settings().test_paths).map_err(anyhow::Error::msg)?;
    let sides = Sides::new(files, tests.map(String::as_str), test_paths);
    let sides = mentions::read_into(sides, job, &trees).await?;
    let work = Rc::new(sort(&job.folder.workspace, Arc::new(sides), trees).await?);
    job.sorted_work.replace(Some(work.clone()));
    Ok(work)
}

async fn sort(
    workspace: &Workspace,
    sides: Arc<Sides>,
    trees: (String, String),
) -> Result<SortedWork> {
    let mut changes = workspace.changes(&trees.0, &trees.1).await?;
    changes.retain(|change| workspace.is_work(&change.path));
    let needs_text = |path: &str| sides.needs_text(path);
    let texts = workspace.exact_texts(&changes, needs_text).await?;

    let content = |id: &Option<String>, text: Option<String>| match id {
        Some(_) => text.map_or(Content::Opaque, Content::Text),
        None => Content::Absent,
    };
    let mut files = Vec::new();
    for (change, (old, new)) in changes.iter().zip(texts) {
        files.push(ChangedFile {
            path: change.path.clone(),
            old: content(&change.old, old),
            new: content(&change.new, new),
        });
    }
    // Parsing many files takes a while, and other jobs must not wait for it.
    let for_the_thread = sides.clone();
    let sorted = tokio::task::spawn_blocking(move || for_the_thread.sort(&files)).await?;
    Ok(SortedWork {
        trees,
        files: changes.into_iter().zip(sorted).collect(),
        sides,
    })
}

impl SortedWork {
    /// Sorts what differs between two other trees in the same way.
    pub(super) async fn between(&self, job: &Job, from: &str, to: &str) -> Result<Self> {
        let trees = (from.to_owned(), to.to_owned());
        sort(&job.folder.workspace, self.sides.clone(), trees).await
    }

    /// Sorts what has changed since an earlier tree of the job.
    pub(super) async fn since(&self, job: &Job, tree: &str) -> Result<Self> {
        self.between(job, tree, &self.trees.1).await
    }

    pub(super) fn changes_tests(&self) -> bool {
        self.files.iter().any(|(_, sorted)| sorted.changes_tests)
    }

    /// Returns the work as the core takes it. `last` is the check that has passed on it.
    pub(super) async fn for_the_core(&self, job: &Job, last: &Runs) -> Result<proof::Change> {
        let path = |(_, sorted): &(Change, Sorted)| ChangedPath {
            path: sorted.path.clone(),
            changes_tests: sorted.changes_tests,
            // A new manifest stays in every trial, so no trial can show what it changes.
            changes_code: sorted.changes_code && sorted.new_tests_old_code != Form::New,
            is_unparsed: sorted.is_unparsed,
        };
        let namesakes = Namesakes::among([&job.first_runs(), last]);
        Ok(proof::Change {
            files: self.files.iter().map(path).collect(),
            tests: self.test_edits(job, &namesakes).await?,
            spans: self.spans(job, &namesakes).await?,
            project_has_tests: !last.0.is_empty() && self.project_has_tests(job, last).await?,
        })
    }

    pub(super) async fn test_edits(&self, job: &Job, namesakes: &Namesakes) -> Result<TestEdits> {
        let of_tests = self.files.iter().filter(|(_, sorted)| sorted.changes_tests);
        let changes: Vec<Change> = of_tests.map(|(change, _)| change.clone()).collect();
        Ok(TestEdits {
            files: job.folder.workspace.revisions(&changes, |_| true).await?,
            namesakes: namesakes.clone(),
        })
    }

    /// Returns what each span of the ledger did. Only the items of a plan need that.
    async fn spans(&self, job: &Job, namesakes: &Namesakes) -> Result<Vec<SpanEdits>> {
        let mut edits = Vec::new();
        if !matches!(job.request, Request::Prompt) {
            return Ok(edits);
        }
        let spans = job.state().ledger.spans.clone();
        for (before, after) in spans.iter().map(|span| &span.trees) {
            // Git collects the trees of loops whose checkpoints are no longer kept.
            let Ok(work) = self.between(job, before, after).await else {
                edits.push(SpanEdits::default());
                continue;
            };
            let paths = work.files.iter().map(|(change, _)| change.path.clone());
            edits.push(SpanEdits {
                files: paths.collect(),
                tests: work.test_edits(job, namesakes).await?,
            });
        }
        Ok(edits)
    }

    async fn project_has_tests(&self, job: &Job, last: &Runs) -> Result<bool> {
        // Listing a large project is slow, and most checks show at once that there are tests.
        let has_run_tests = last.totals().is_some_and(|totals| totals.ran() > 0);
        if has_run_tests || self.changes_tests() {
            return Ok(true);
        }
        let workspace = &job.folder.workspace;
        let paths = workspace.files_in(&self.trees.1).await?;
        let is_a_test = |path: &String| workspace.is_work(path) && self.sides.is_test_side(path);
        Ok(paths.iter().any(is_a_test))
    }
}
