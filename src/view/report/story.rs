//! Gathers a run's events into the values that the report's templates show.

use std::collections::BTreeSet;

use ralph::policy::budget::Spent;
use ralph::policy::check::{Check, Checked, Occasion};
use ralph::policy::event::{Event, JobEnd, Loop, Record, RunStart};
use ralph::policy::state::State;
use ralph::policy::{Time, between, tasks};
use ralph::text::{self, quantity, seconds};
use serde::Serialize;

use super::loops::{self, Chart, LoopStory};
use super::needs::{Need, Needs};
use super::reading::ReadingList;
use super::tasks::TaskStory;
use super::timeline::{Interval, Lane, Timeline};
use crate::view::lines::{self, Line, Tone};
use crate::view::state::ending;
use crate::view::status::{RunLock, Status};
use crate::view::{overview, proof, quota, words};

/// The kinds of event that a story is made from. The others need not be read from the journal.
pub const EVENT_KINDS: [&str; 16] = [
    "run_started",
    "run_ended",
    "job_ended",
    "loop_ended",
    "check_ended",
    "call_failed",
    "answered",
    "wait_started",
    "refused",
    "notice",
    "reviewed",
    "trial_ended",
    "breakage_reviewed",
    "task_changed",
    "message_sent",
    "breaker_changed",
];
/// Formats the run's start, such as `Sunday 1 March 2026, 14:02`.
const DATE_FORMAT: &str = "%A %-d %B %Y, %H:%M";
/// How many different warnings are listed.
const MAX_WARNINGS: usize = 40;
/// The most bytes that are shown of a warning, or of the worker and its check.
const MAX_SENTENCE: usize = 600;
/// The most bytes that are shown of a task's id.
const MAX_TASK_ID: usize = 80;
/// A run counts as at least this long, since the timeline divides by its length.
const MIN_RUN_SECONDS: f64 = 0.001;
/// A part of any advice to read the report, which the report itself leaves out.
const READ_THE_REPORT: &str = "`ralph report`";

/// Everything that the report shows.
#[derive(Serialize)]
pub struct Story {
    project: String,
    began: String,
    /// The worker, its model and the check.
    worker: String,
    headline: Line,
    /// What to type next, if anything.
    next: String,
    figures: Vec<Figure>,
    #[serde(flatten)]
    evidence: Evidence,
    /// Says so if the files have changed since the proof.
    out_of_date: Option<&'static str>,
    reading: ReadingList,
    needs: Vec<Need>,
    denials: Vec<String>,
    warnings: Vec<String>,
    tasks: Vec<TaskStory>,
    lanes: Vec<Lane>,
    duration: String,
    charts: Vec<Chart>,
    loops: Vec<LoopStory>,
    /// Each file that any loop changed.
    files: BTreeSet<String>,
}

/// A number in the report's header.
#[derive(Serialize)]
struct Figure {
    name: String,
    value: String,
}

/// What speaks for the outcome: the latest check and the latest review.
#[derive(Default, Serialize)]
struct Evidence {
    check: Option<Line>,
    check_output: String,
    /// How the reviewer explains each requirement.
    explanations: Vec<String>,
}

impl Story {
    /// Returns the git trees from before and after each loop.
    pub fn loop_trees(&self) -> Vec<(String, String)> {
        self.loops.iter().map(|one| one.trees.clone()).collect()
    }

    pub fn mark_out_of_date(&mut self) {
        self.out_of_date = Some(proof::OUT_OF_DATE);
        if self.headline.tone == Tone::Good {
            self.headline.tone = Tone::Caution;
        }
    }

    /// Gives each loop its diff. `diffs` is in the order of [`Story::loop_trees`].
    pub fn set_diffs(&mut self, diffs: &[String]) {
        for (one, diff) in self.loops.iter_mut().zip(diffs) {
            one.set_diff(diff);
        }
    }
}

/// Reads events in their order, and then makes a [`Story`] of them.
#[derive(Default)]
pub struct StoryBuilder {
    first_event_at: Option<Time>,
    /// When the first of the reported runs started, and how.
    start: Option<(Time, RunStart)>,
    spent: Spent,
    evidence: Evidence,
    reading: ReadingList,
    needs: Needs,
    warnings: Vec<String>,
    tasks: Vec<TaskStory>,
    timeline: Timeline,
    loops: Vec<LoopStory>,
}

impl StoryBuilder {
    /// Takes in the next event.
    pub fn add(&mut self, record: &Record) {
        self.add_to_timeline(record);
        let job = &record.job;
        match &record.event {
            Event::RunStarted(start) => {
                self.start.get_or_insert((record.at, start.clone()));
            }
            Event::LoopEnded(ended) => self.add_loop(job, ended),
            Event::JobEnded(end) => self.end_job(job, end),
            Event::TaskChanged { title, status } => self.change_task(job, title, *status),
            Event::Notice { warning, text } if *warning => self.add_warning(text),
            Event::Notice { .. } | Event::RunEnded(_) => {}
            Event::CheckEnded(check) => {
                self.evidence.check = Some(check_line(check, !self.loops.is_empty()));
                self.evidence.check_output = check.output.clone();
                self.add_after_loop(record);
            }
            Event::Reviewed(review) => {
                self.evidence.explanations = review.explanations.clone();
                self.add_after_loop(record);
            }
            Event::Answered { call, .. } | Event::CallFailed { call, .. } => {
                self.spent.add(call.usage);
                self.add_after_loop(record);
            }
            _ => self.add_after_loop(record),
        }
    }

    /// Makes the story. `state` is the state after the last event.
    pub fn finish(self, project: &str, state: &State, lock: RunLock) -> Story {
        let status = Status::of(state, lock);
        let first_event_at = self.first_event_at.unwrap_or(state.at);
        let run_time = between(first_event_at, state.run.alive_at);
        let run_seconds = run_time.as_secs_f64().max(MIN_RUN_SECONDS);
        let duration = seconds(run_seconds);
        let files: BTreeSet<String> = self
            .loops
            .iter()
            .flat_map(|one| one.files.clone())
            .collect();
        let (began, worker) = match &self.start {
            Some((at, start)) => (words::local_time(*at, DATE_FORMAT), worker_and_check(start)),
            None => (String::new(), String::new()),
        };
        let mut headline = overview::headline(state, &status);
        // The reading list says all that the details of a finish do.
        if self.reading.has_rows() && ending(state).is_some_and(|end| end.outcome.is_finish()) {
            headline.details.clear();
        }

        Story {
            project: words::excerpt(project),
            began,
            worker,
            headline,
            next: next_step(state),
            figures: self.figures(state, &status, &duration, files.len()),
            evidence: self.evidence,
            out_of_date: None,
            reading: self.reading,
            denials: self.needs.denials.clone(),
            needs: self.needs.finish(state, &status.suspects),
            warnings: self.warnings,
            tasks: self.tasks,
            lanes: self.timeline.finish(run_seconds),
            duration,
            charts: loops::charts(&self.loops),
            loops: self.loops,
            files,
        }
    }

    fn has_tasks(&self) -> bool {
        match &self.start {
            Some((_, start)) => start.mode.has_tasks(),
            None => false,
        }
    }

    fn add_to_timeline(&mut self, record: &Record) {
        let run_began = *self.first_event_at.get_or_insert(record.at);
        let Some(interval) = Interval::of(record, run_began) else {
            return;
        };
        let lane = if !self.has_tasks() {
            String::new()
        } else if record.job.is_empty() {
            "the whole".into()
        } else {
            text::line(&record.job, MAX_TASK_ID)
        };
        self.timeline.add(lane, interval);
    }

    fn add_loop(&mut self, job: &str, ended: &Loop) {
        self.spent.add(ended.call.usage);
        for denial in &ended.denials {
            self.needs.add_denial(denial);
        }
        let name = if self.has_tasks() {
            format!("{}, loop {}", text::line(job, MAX_TASK_ID), ended.number)
        } else {
            format!("Loop {}", ended.number)
        };
        self.reading.add_loop(&name, ended);
        self.loops.push(LoopStory::new(name, job, ended));
    }

    /// Adds an event's line to the latest loop of its job.
    fn add_after_loop(&mut self, record: &Record) {
        // With only one job, an event of the whole run is that job's too.
        let is_for_any_job = record.job.is_empty() && !self.has_tasks();
        let mut loops = self.loops.iter_mut();
        if let Some(latest) = loops.rfind(|one| is_for_any_job || one.job == record.job)
            && let Some(line) = lines::describe(record)
        {
            latest.add_after(line);
        }
    }

    fn change_task(&mut self, id: &str, title: &str, status: tasks::Status) {
        match self.tasks.iter_mut().rfind(|task| task.id == id) {
            Some(task) => task.set_status(status),
            None => self.tasks.push(TaskStory::new(id, title, status)),
        }
    }

    fn end_job(&mut self, id: &str, end: &JobEnd) {
        self.needs.set_open_items(&end.open_items);
        if self.has_tasks() {
            self.reading.end_task(end);
        } else {
            self.reading.end_plan(end);
        }
        let Some(task) = self.tasks.iter_mut().rfind(|task| task.id == id) else {
            return;
        };
        task.end(end);
        if tasks::Status::after(&end.ending).has_failed() {
            self.needs.add_failed_task(&task.title, &task.why);
        }
    }

    fn add_warning(&mut self, warning: &str) {
        let warning = text::line(warning, MAX_SENTENCE);
        if self.warnings.len() < MAX_WARNINGS && !self.warnings.contains(&warning) {
            self.warnings.push(warning);
        }
    }

    fn figures(
        &self,
        state: &State,
        status: &Status,
        duration: &str,
        files_changed: usize,
    ) -> Vec<Figure> {
        let mut figures = Vec::new();
        let mut add = |name: &str, value| {
            let name = name.to_owned();
            figures.push(Figure { name, value });
        };
        if status.plan.total > 0 {
            let name = if status.tasks.is_empty() {
                "Items"
            } else {
                "Tasks"
            };
            add(name, words::fraction(status.plan));
        }
        add("Loops", self.loops.len().to_string());
        add("Time", duration.to_owned());
        let cost = words::total_cost(&self.spent);
        // The figure's name says "Cost" already.
        add("Cost", cost.trim_start_matches("cost ").to_owned());
        add("Tokens", quantity(self.spent.tokens));
        add("Files", files_changed.to_string());
        let standing = &state.run.quota;
        for (name, window, used_by_run) in quota::windows(standing) {
            add(&format!("Quota, {name}"), quota::percent(window.used));
            add(&format!("This run, {name}"), quota::percent(used_by_run));
        }
        if standing.overage_usd > 0.0 {
            add(
                "Paid overage",
                format!("up to {}", words::dollars(standing.overage_usd)),
            );
        }
        figures
    }
}

fn worker_and_check(start: &RunStart) -> String {
    let worker = words::worker(start);
    let text = if start.verify.is_empty() {
        format!("{worker}, no check")
    } else {
        format!("{worker}, checked by {}", words::quoted(&start.verify))
    };
    text::line(&text, MAX_SENTENCE)
}

fn check_line(check: &Check, follows_work: bool) -> Line {
    let label = match check.occasion {
        Occasion::First | Occasion::Checkout if !follows_work => "Before the work",
        _ => "Last check",
    };
    let verdict = words::check_verdict(&check.summary);
    match check.summary.result {
        Checked::Passed => Line::good(label, verdict),
        _ => Line::bad(label, verdict),
    }
}

fn next_step(state: &State) -> String {
    match ending(state) {
        Some(ending) if !ending.next.contains(READ_THE_REPORT) => ending.next.clone(),
        _ => String::new(),
    }
}
