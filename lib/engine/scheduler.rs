//! Does the steps of a run, from its start to its end. Each task becomes a job of the driver's.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use chrono::Utc;
use tokio::task::{self, JoinSet};

use super::announcer::Announcer;
use super::run::{Engine, Run, halt_for};
use super::{checkout, driver, hooks, submission};
use crate::exec::{keeper, process};
use crate::landing::Landing;
use crate::landing::branches::Branches;
use crate::policy::between;
use crate::policy::event::{Event, Mode, RUN, RunEnd};
use crate::policy::outcome::Ending;
use crate::policy::scheduler::{self, Offer, RunConclusion, RunStep};
use crate::policy::tasks::Task;
use crate::roster;
use crate::source::Source;
use crate::wording::{Moment, Notice, Phrase, RunContext};
use crate::workspace::snapshot::Exact;

/// How often the journal is read, and a source with nothing to give is asked again.
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// How often the journal is read during a long wait, which should cost next to nothing.
const LOOK_WHILE_RESTING: Duration = Duration::from_millis(500);
/// For how many failed tasks the run's ending names the branch that keeps their work.
const KEPT_BRANCHES_NAMED: usize = 20;

/// Records a run's start, works the source's tasks, and records how it ended.
pub(super) async fn perform(
    run: &Rc<Run>,
    source: Rc<dyn Source>,
    landing: Rc<dyn Landing>,
) -> Result<Ending> {
    let git_keeper = keeper::guard_git()?;
    let start = run.record_start(&*source, &*landing)?;
    if run.lock.is_some() && run.state().run.start.mode != Mode::Question {
        // A run that cannot be listed works all the same.
        let _ = roster::enter(&run.project.layout.root, &run.store, &run.output_folder);
    }
    let watcher = task::spawn_local(keep_up(run.clone()));
    let mut awake = None;
    if run.settings.keep_awake {
        awake = process::keep_awake(&run.project.layout.root);
    }
    run.logs.prune(run, 0).await;
    hooks::on_start(run, &start).await;
    let announcer = Announcer::start(run).await;

    let engine = Engine {
        run: run.clone(),
        source,
        landing,
    };
    let conclusion = Scheduler::new(&engine).work().await;
    if let Err(error) = engine.landing.close().await {
        let notice = Notice::WorktreeKept(format!("{error:#}"));
        run.recorder.notice(RUN, &notice)?;
    }
    // A stop that has come by now must not be taken for one that is aimed at `on_end`.
    run.catch_up();
    let end = record_end(&engine, &conclusion).await?;
    announcer.finish(&end.ending).await;
    hooks::on_end(run, &end).await;

    watcher.abort();
    git_keeper.dismiss().await;
    if let Some(mut keeper) = awake {
        // Waiting closes its pipe, which ends it.
        let _ = keeper.wait().await;
    }
    Ok(end.ending)
}

/// Takes in a person's orders whatever the jobs are busy with, so that nothing delays a stop.
async fn keep_up(run: Rc<Run>) {
    loop {
        let pause = run.rest().map_or(LOOK_EVERY, |_| LOOK_WHILE_RESTING);
        tokio::time::sleep(pause).await;
        run.catch_up();
    }
}

struct Scheduler<'a> {
    engine: &'a Engine,
    jobs: JoinSet<Result<()>>,
    /// The id of each running job, by the id of its task in the runtime.
    running: HashMap<task::Id, String>,
    /// The offered tasks that could not be taken since the last wait.
    passed_over: Vec<String>,
}

impl<'a> Scheduler<'a> {
    fn new(engine: &'a Engine) -> Self {
        Self {
            engine,
            jobs: JoinSet::new(),
            running: HashMap::new(),
            passed_over: Vec::new(),
        }
    }

    /// Works until the run has a conclusion, and no job is running.
    async fn work(mut self) -> RunConclusion {
        let error = match self.take_steps().await {
            Ok(conclusion) => return conclusion,
            Err(error) => error,
        };
        let halt = halt_for(&error);
        // This tells the jobs to come to rest. If it cannot be written, neither can their events.
        let recorder = &self.engine.run.recorder;
        let (outcome, reason) = halt.outcome_and_reason();
        let ending = recorder.wording().halt(&halt).into_ending(outcome, reason);
        let _ = recorder.record(RUN, Event::Halted(ending));
        self.jobs.join_all().await;
        RunConclusion::Halt(halt)
    }

    async fn take_steps(&mut self) -> Result<RunConclusion> {
        let Engine { run, source, .. } = self.engine;
        checkout::warn_of_uncommitted_changes(self.engine).await?;
        source.open()?;
        run.catch_up();
        loop {
            match self.next()? {
                RunStep::Start(id) => self.start(id)?,
                RunStep::Refill => self.refill().await?,
                RunStep::Inspect => checkout::inspect(self.engine).await?,
                RunStep::AwaitAnswer(wait) => {
                    run.recorder.record(RUN, Event::WaitStarted(wait))?;
                    hooks::on_wait_for_an_answer(run, wait).await;
                }
                RunStep::Wait => self.wait().await?,
                RunStep::End(conclusion) => return Ok(conclusion),
            }
        }
    }

    fn next(&self) -> Result<RunStep> {
        let Engine { run, source, .. } = self.engine;
        let rules = source.rules();
        let running: Vec<String> = self.running.values().cloned().collect();
        // With every lane busy there is no need to read the source.
        let mut offer = Offer::default();
        if running.len() < rules.lanes {
            offer = source.offer(&running)?;
            let is_free = |id: &String| !running.contains(id) && !self.passed_over.contains(id);
            offer.ready.retain(is_free);
        }
        let (state, now) = (run.state(), Utc::now());
        Ok(scheduler::next(&state, &rules, &offer, running.len(), now))
    }

    fn start(&mut self, offered: String) -> Result<()> {
        let Some(task) = self.engine.source.take(&offered)? else {
            self.passed_over.push(offered);
            return Ok(());
        };
        let id = task.id.clone();
        self.engine.run.recorder.record(&id, Event::TaskTaken)?;
        let job = self.jobs.spawn_local(work_task(self.engine.clone(), task));
        self.running.insert(job.id(), id);
        Ok(())
    }

    async fn refill(&self) -> Result<()> {
        if let Some(question) = self.engine.source.refill().await? {
            let task = question.task.clone();
            driver::work(self.engine, &task, Ok(question)).await?;
        }
        Ok(())
    }

    /// Waits until a job has come to rest, or it is time to look at the source again.
    async fn wait(&mut self) -> Result<()> {
        self.passed_over.clear();
        self.engine.source.keep_watch();
        let run = &self.engine.run;
        let rest = run.rest();
        tokio::select! {
            Some(joined) = self.jobs.join_next_with_id() => match joined {
                Ok((id, result)) => {
                    self.running.remove(&id);
                    result
                }
                Err(panic) => std::panic::resume_unwind(panic.into_panic()),
            },
            () = tokio::time::sleep(rest.unwrap_or(LOOK_EVERY)) => Ok(()),
            () = run.recorder.next_event(), if rest.is_some() => Ok(()),
        }
    }
}

async fn work_task(engine: Engine, task: Task) -> Result<()> {
    let assignment = engine.source.assign(&task).await;
    driver::work(&engine, &task, assignment).await
}

async fn record_end(engine: &Engine, conclusion: &RunConclusion) -> Result<RunEnd> {
    let run = &engine.run;
    let tasks = engine.source.close();
    let kept_branches = kept_branches(engine, conclusion, &tasks).await;
    let checkpoint = checkpoint_before_the_break(run, conclusion).await?;
    let is_branch_empty = is_own_branch_empty(engine).await;

    let explain = |conclusion: &RunConclusion| {
        let context = RunContext {
            state: &run.state(),
            tasks: &tasks,
            kept_branches: &kept_branches,
            checkpoint,
            is_branch_empty,
        };
        let explanation = run.recorder.wording().run_ending(conclusion, &context);
        let (outcome, reason) = conclusion.outcome_and_reason();
        explanation.into_ending(outcome, reason)
    };
    let desk = run.desk.take();
    let mut handed_in = Ok(());
    if let (Some(desk), Some(branch)) = (desk, engine.landing.own_branch()) {
        handed_in = submission::hand_in(run, &desk, branch, &explain(conclusion)).await;
    }
    // The ending is worded once more, since it now names the pull request.
    let ending = match handed_in {
        Ok(()) => explain(conclusion),
        Err(error) => explain(&RunConclusion::Halt(halt_for(&error))),
    };

    let state = run.state();
    let end = RunEnd {
        ending,
        spent: state.run.spent,
        seconds: between(state.run.since, Utc::now()).as_secs_f64(),
        files_changed: state.run.files_changed,
    };
    drop(state);
    run.recorder.record(RUN, Event::RunEnded(end.clone()))?;
    Ok(end)
}

/// Returns whether the run has a branch of its own, and that is known to hold no change.
async fn is_own_branch_empty(engine: &Engine) -> bool {
    let branches = Branches::of(&engine.run.project.repo);
    let name = engine.landing.own_branch();
    match name.and_then(|name| branches.named(name)) {
        Some(branch) => branches.holds_no_change(&branch).await.unwrap_or(false),
        None => false,
    }
}

/// Returns the ids of failed tasks, each with the branch that keeps its work.
async fn kept_branches(
    engine: &Engine,
    conclusion: &RunConclusion,
    tasks: &[Task],
) -> Vec<(String, String)> {
    let mut kept = Vec::new();
    if matches!(
        conclusion,
        RunConclusion::TasksFailed(_) | RunConclusion::TasksWaitToLand(_)
    ) {
        let failed = tasks.iter().filter(|task| task.status.has_failed());
        for task in failed.take(KEPT_BRANCHES_NAMED) {
            if let Ok(Some(branch)) = engine.landing.kept_branch(&task.id).await {
                kept.push((task.id.clone(), branch));
            }
        }
    }
    kept
}

/// Saves the files from before a task that has broken the checkout, for the user to go back to.
async fn checkpoint_before_the_break(run: &Run, conclusion: &RunConclusion) -> Result<Option<u64>> {
    let RunConclusion::CheckoutBroken(task) = conclusion else {
        return Ok(None);
    };
    let label = run.recorder.phrase(Phrase::Checkpoint {
        task: None,
        moment: Moment::BeforeTask(&task.id),
    });
    let checkpoints = run.checkpoints(&run.project.repo).await?;
    let (tree, modes) = (task.base.clone(), None);
    checkpoints
        .save(&Exact { tree, modes }, &label)
        .await
        .map(Some)
}
