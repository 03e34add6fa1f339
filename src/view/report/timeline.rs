//! The report's timeline: a lane for each task, with a span for each call, check, trial and wait.

use ralph::policy::check::Checked;
use ralph::policy::event::{Event, Record};
use ralph::policy::{Time, between};
use serde::Serialize;

use crate::view::{lines, words};

/// What was going on during a span. The serialized name is its class in the style sheet.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    Work,
    Passed,
    Failed,
    Trial,
    Wait,
}

/// A stretch of time, in seconds since the run began.
pub(super) struct Interval {
    kind: Kind,
    title: String,
    start: f64,
    length: f64,
}

impl Interval {
    /// Returns the stretch of time that an event reports, if it reports one.
    pub(super) fn of(record: &Record, run_began: Time) -> Option<Self> {
        let (kind, length) = match &record.event {
            Event::LoopEnded(ended) => (Kind::Work, ended.call.seconds),
            Event::Answered { call, .. } => (Kind::Work, call.seconds),
            Event::CallFailed { call, .. } => (Kind::Failed, call.seconds),
            Event::CheckEnded(check) if check.summary.result == Checked::Passed => {
                (Kind::Passed, check.summary.seconds)
            }
            Event::CheckEnded(check) => (Kind::Failed, check.summary.seconds),
            Event::TrialEnded(end) => (Kind::Trial, end.result.seconds),
            Event::WaitStarted(wait) => (Kind::Wait, between(record.at, wait.until).as_secs_f64()),
            _ => return None,
        };
        // A wait is recorded when it starts, and everything else when it ends.
        let recorded = between(run_began, record.at).as_secs_f64();
        let start = match kind {
            Kind::Wait => recorded,
            _ => recorded - length,
        };
        Some(Self {
            kind,
            title: title(record),
            start,
            length,
        })
    }

    fn into_span(self, run_seconds: f64) -> Span {
        let left = (self.start / run_seconds * 100.0).clamp(0.0, 100.0);
        let width = (self.length / run_seconds * 100.0).min(100.0 - left);
        Span {
            kind: self.kind,
            title: self.title,
            left,
            width,
        }
    }
}

/// Returns the text that a browser shows when the pointer rests on an event's span.
fn title(record: &Record) -> String {
    if let Event::CheckEnded(check) = &record.event {
        return words::check_verdict(&check.summary);
    }
    match lines::describe(record) {
        Some(line) => format!("{}: {}", line.label, line.text),
        None => String::new(),
    }
}

/// An interval as it is drawn. `left` and `width` are percentages of the whole run.
#[derive(Serialize)]
struct Span {
    kind: Kind,
    title: String,
    left: f64,
    width: f64,
}

/// One row of the timeline.
#[derive(Serialize)]
pub(super) struct Lane {
    /// The task's id. It is empty in a run without tasks.
    name: String,
    spans: Vec<Span>,
}

/// Collects each lane's intervals while a run's events are read.
#[derive(Default)]
pub(super) struct Timeline {
    lanes: Vec<(String, Vec<Interval>)>,
}

impl Timeline {
    /// Adds an interval to the lane of that name, which is made if it is new.
    pub(super) fn add(&mut self, lane: String, interval: Interval) {
        match self.lanes.iter_mut().rfind(|(name, _)| *name == lane) {
            Some((_, intervals)) => intervals.push(interval),
            None => self.lanes.push((lane, vec![interval])),
        }
    }

    /// Returns the lanes, scaled to the length of the run.
    pub(super) fn finish(self, run_seconds: f64) -> Vec<Lane> {
        let mut lanes = Vec::new();
        for (name, intervals) in self.lanes {
            let spans = intervals
                .into_iter()
                .map(|interval| interval.into_span(run_seconds))
                .collect();
            lanes.push(Lane { name, spans });
        }
        lanes
    }
}
