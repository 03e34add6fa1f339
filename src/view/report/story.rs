//! A run's events, gathered into what the report's templates show.

use crate::view::lines::{self, Line, Tone};
use crate::view::overview;
use crate::view::status::Status;
use crate::view::words;
use anyhow::Result;
use chrono::Local;
use ralph::journal::Journal;
use ralph::policy::budget::Spent;
use ralph::policy::event::{CallEnd, Event, Loop, Occasion, Record};
use ralph::policy::{Time, between, tasks};
use ralph::text::{self, count, quantity, seconds};
use serde::Serialize;

const KINDS: [&str; 14] = [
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
    "task_changed",
    "message_sent",
    "breaker_changed",
];
const MOST_NEEDS: usize = 40;

#[derive(Default, Serialize)]
pub struct Story {
    project: String,
    began: String,
    worker: String,
    headline: Option<Line>,
    next: String,
    figures: Vec<(&'static str, String)>,
    /// The latest check, and a reviewer's explanations.
    evidence: Option<Line>,
    check_output: String,
    explanations: Vec<String>,
    needs: Vec<(&'static str, String)>,
    warnings: Vec<String>,
    lanes: Vec<Lane>,
    span: String,
    tasks: Vec<TaskStory>,
    pub loops: Vec<LoopStory>,
    /// The dearest loop, and the largest.
    peaks: (String, String),
    files: Vec<String>,
}

#[derive(Serialize)]
struct Lane {
    name: String,
    spans: Vec<Span>,
}

/// `start` and `length` are seconds while the events are read, and percent of the run after.
#[derive(Serialize)]
struct Span {
    kind: &'static str,
    title: String,
    start: f64,
    length: f64,
}

#[derive(Default, Serialize)]
struct TaskStory {
    id: String,
    title: String,
    status: &'static str,
    cost: String,
    why: String,
}

#[derive(Default, Serialize)]
pub struct LoopStory {
    name: String,
    summary: String,
    facts: String,
    message: String,
    files: Vec<String>,
    plan: Vec<(&'static str, String)>,
    /// What followed it: checks, a refusal, the breaker.
    after: Vec<Line>,
    checkpoint: Option<u64>,
    cost: f64,
    tokens: f64,
    diff: Vec<(&'static str, String)>,
    #[serde(skip)]
    job: String,
    #[serde(skip)]
    pub trees: (String, String),
}

impl LoopStory {
    fn of(job: &str, is_task: bool, ended: &Loop) -> Self {
        let (seen, usage) = (
            ended.call.observed.clone().unwrap_or_default(),
            ended.call.usage,
        );
        let edits = [
            ("Ticked", seen.edits.ticked),
            ("Added", seen.edits.added),
            ("Removed", seen.edits.removed),
        ];
        Self {
            name: if is_task {
                format!("{}, loop {}", text::line(job, 80), ended.number)
            } else {
                format!("Loop {}", ended.number)
            },
            summary: ended.summary.clone(),
            facts: format!(
                "{} · {} · {} · {} tokens",
                count(seen.files_changed, "file"),
                seconds(ended.call.seconds),
                words::call_cost(&usage),
                quantity(usage.tokens)
            ),
            message: Some(text::plain(&text::ends(&ended.message, 6000)))
                .filter(|message| *message != ended.summary)
                .unwrap_or_default(),
            files: seen
                .files
                .iter()
                .map(|file| text::line(file, 300))
                .collect(),
            plan: edits
                .into_iter()
                .flat_map(|(how, items)| {
                    items
                        .into_iter()
                        .map(move |item| (how, text::line(&item, 300)))
                })
                .collect(),
            checkpoint: seen.checkpoint,
            cost: usage.cost_usd.unwrap_or(0.0),
            tokens: usage.tokens as f64,
            job: job.into(),
            trees: seen.trees,
            ..Self::default()
        }
    }

    /// Takes a diff in, as runs of lines of one kind.
    pub fn show(&mut self, diff: &str) {
        for line in text::plain(diff).lines().filter(|line| {
            ![
                "index ",
                "--- a/",
                "+++ b/",
                "--- /dev/null",
                "+++ /dev/null",
            ]
            .iter()
            .any(|head| line.starts_with(head))
        }) {
            let kind = [("+", "add"), ("-", "del"), (" ", "same"), ("diff ", "file")]
                .into_iter()
                .find(|(mark, _)| line.starts_with(mark))
                .map_or("meta", |(_, kind)| kind);
            let line = if kind == "file" {
                line.rsplit_once(" b/").map_or(line, |(_, path)| path)
            } else {
                line
            };
            match self.diff.last_mut().filter(|(last, _)| *last == kind) {
                Some((_, lines)) => lines.extend(["\n", line]),
                None => self.diff.push((kind, line.into())),
            }
        }
    }
}

struct Teller {
    story: Story,
    began: Option<Time>,
    has_tasks: bool,
    spent: Spent,
}

impl Story {
    /// Covers the latest run that made a call, and any after it.
    pub fn tell(journal: &Journal, project: String, alive: bool) -> Result<Self> {
        let mut teller = Teller {
            story: Self {
                project: text::line(&project, 200),
                ..Self::default()
            },
            began: None,
            has_tasks: false,
            spent: Spent::default(),
        };
        journal.visit(&KINDS, journal.last_working_run()?, |record| {
            teller.hear(&record)
        })?;
        let (
            Teller {
                mut story,
                began,
                spent,
                ..
            },
            state,
        ) = (teller, &journal.state);
        let status = Status::of(state, alive, &[], chrono::Utc::now());
        story.headline = overview::lines(state, &status, Default::default())
            .into_iter()
            .next();
        story.next = state
            .run
            .end
            .as_ref()
            .map(|end| end.ending.next.clone())
            .filter(|next| !next.starts_with("`ralph report`"))
            .unwrap_or_default();
        story.needs.splice(
            ..0,
            status
                .suspects
                .iter()
                .map(|suspect| ("Suspect", suspect.clone())),
        );
        story.needs.truncate(MOST_NEEDS);

        let total = between(began.unwrap_or(state.at), state.run.alive_at)
            .as_secs_f64()
            .max(0.001);
        for span in story.lanes.iter_mut().flat_map(|lane| &mut lane.spans) {
            span.start = (span.start / total * 100.0).clamp(0.0, 100.0);
            span.length = (span.length / total * 100.0).min(100.0 - span.start);
        }
        let (cost, tokens) = story
            .loops
            .iter()
            .fold((0.0_f64, 0.0_f64), |(cost, tokens), one| {
                (cost.max(one.cost), tokens.max(one.tokens))
            });
        story.peaks = (
            if cost > 0.0 {
                words::dollars(cost)
            } else {
                String::new()
            },
            if tokens > 0.0 {
                quantity(tokens as u64)
            } else {
                String::new()
            },
        );
        story.loops.iter_mut().for_each(|one| {
            (one.cost, one.tokens) = (
                one.cost / cost.max(1e-9) * 100.0,
                one.tokens / tokens.max(1.0) * 100.0,
            )
        });
        story.files = Vec::from_iter(
            story
                .loops
                .iter()
                .flat_map(|one| one.files.clone())
                .collect::<std::collections::BTreeSet<_>>(),
        );
        story.span = seconds(total);
        let plan = (status.plan.total > 0).then(|| {
            (
                if status.tasks.is_empty() {
                    "Items"
                } else {
                    "Tasks"
                },
                format!("{}/{}", status.plan.done, status.plan.total),
            )
        });
        let figures = [
            ("Loops", story.loops.len().to_string()),
            ("Time", story.span.clone()),
            ("Cost", words::total_cost(&spent)),
            ("Tokens", quantity(spent.tokens)),
            ("Files", story.files.len().to_string()),
        ];
        story.figures = plan.into_iter().chain(figures).collect();
        Ok(story)
    }
}

impl Teller {
    fn hear(&mut self, record: &Record) {
        let (began, line) = (
            *self.began.get_or_insert(record.at),
            lines::describe(record),
        );
        let title = line
            .as_ref()
            .map(|line| format!("{}: {}", line.label, line.text))
            .unwrap_or_default();
        let now = between(began, record.at).as_secs_f64();
        let mut call = |kind, call: &CallEnd| {
            self.spent.add(call.usage);
            Some((kind, now - call.seconds, call.seconds))
        };
        let span = match &record.event {
            Event::LoopEnded(Loop { call: ended, .. }) | Event::Answered { call: ended, .. } => {
                call("work", ended)
            }
            Event::CallFailed { call: ended, .. } => call("failed", ended),
            Event::CheckEnded(check) => Some((
                if check.passed() { "passed" } else { "failed" },
                now - check.seconds,
                check.seconds,
            )),
            Event::WaitStarted(wait) => {
                Some(("wait", now, between(record.at, wait.until).as_secs_f64()))
            }
            _ => None,
        };
        if let Some((kind, start, length)) = span {
            let name = if self.has_tasks {
                text::line(
                    if record.job.is_empty() {
                        "the whole"
                    } else {
                        &record.job
                    },
                    80,
                )
            } else {
                String::new()
            };
            let title = if let Event::CheckEnded(check) = &record.event {
                words::check_verdict(check)
            } else {
                title
            };
            let lanes = &mut self.story.lanes;
            let at = lanes
                .iter()
                .rposition(|lane| lane.name == name)
                .unwrap_or_else(|| {
                    lanes.push(Lane {
                        name,
                        spans: Vec::new(),
                    });
                    lanes.len() - 1
                });
            lanes[at].spans.push(Span {
                kind,
                title,
                start,
                length,
            });
        }
        self.note(record, line);
    }

    fn note(&mut self, record: &Record, line: Option<Line>) {
        let story = &mut self.story;
        let mut need = |label, text: String| {
            if story.needs.len() < MOST_NEEDS && !story.needs.contains(&(label, text.clone())) {
                story.needs.push((label, text));
            }
        };
        match &record.event {
            Event::RunStarted(start) if story.began.is_empty() => {
                story.began = record
                    .at
                    .with_timezone(&Local)
                    .format("%A %-d %B %Y, %H:%M")
                    .to_string();
                let check = if start.verify.is_empty() {
                    "no check".into()
                } else {
                    format!("checked by {}", words::quoted(&start.verify))
                };
                story.worker = text::line(
                    &format!(
                        "{}{}, {check}",
                        start.worker,
                        start
                            .model
                            .as_ref()
                            .map(|model| format!(" ({model})"))
                            .unwrap_or_default()
                    ),
                    600,
                );
                self.has_tasks = start.mode.has_tasks();
            }
            Event::LoopEnded(ended) => {
                ended
                    .denials
                    .iter()
                    .for_each(|denial| need("Denied", words::denied_call(denial)));
                return story
                    .loops
                    .push(LoopStory::of(&record.job, self.has_tasks, ended));
            }
            Event::JobEnded(end) => {
                story.needs.retain(|(label, _)| *label != "Open");
                story.needs.extend(
                    end.open_items
                        .iter()
                        .map(|item| ("Open", text::line(item, 300))),
                );
                if let Some(task) = story.tasks.iter_mut().rfind(|task| task.id == record.job) {
                    (task.cost, task.why) = (
                        words::total_cost(&end.spent),
                        text::line(
                            if end.ending.outcome.is_finish() {
                                &end.result
                            } else {
                                &end.ending.why
                            },
                            300,
                        ),
                    );
                    story.needs.extend(
                        tasks::Status::after(&end.ending)
                            .has_failed()
                            .then(|| ("Failed", format!("{}: {}", task.title, task.why))),
                    );
                }
                return;
            }
            Event::TaskChanged { title, status } => {
                match story.tasks.iter_mut().rfind(|task| task.id == record.job) {
                    Some(task) => task.status = status.name(),
                    None => story.tasks.push(TaskStory {
                        id: record.job.clone(),
                        title: text::line(title, 200),
                        status: status.name(),
                        ..TaskStory::default()
                    }),
                }
                return;
            }
            Event::CheckEnded(check) => {
                story.evidence = Some(Line::new(
                    if check.passed() {
                        Tone::Good
                    } else {
                        Tone::Bad
                    },
                    if check.occasion == Occasion::First {
                        "Before the work"
                    } else {
                        "Last check"
                    },
                    words::check_verdict(check),
                ));
                story.check_output.clone_from(&check.output);
            }
            Event::Reviewed { explanations, .. } => story.explanations.clone_from(explanations),
            Event::Notice { warning, text } => {
                let text = text::line(text, 600);
                return story.warnings.extend(
                    (*warning
                        && story.warnings.len() < MOST_NEEDS
                        && !story.warnings.contains(&text))
                    .then_some(text),
                );
            }
            Event::RunStarted(_) | Event::RunEnded(_) => return,
            _ => {}
        }
        if let Some(last) = story
            .loops
            .iter_mut()
            .rfind(|one| one.job == record.job || (record.job.is_empty() && !self.has_tasks))
            .filter(|last| last.after.len() < 20)
        {
            last.after.extend(line);
        }
    }
}
