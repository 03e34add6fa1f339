//! The report's entry for a task.

use ralph::policy::event::JobEnd;
use ralph::policy::tasks::Status;
use ralph::text;
use serde::Serialize;

use crate::view::lines::Tone;
use crate::view::words;

/// The most bytes that are shown of a task's result, or of why it failed.
const MAX_WHY: usize = 300;

/// How a task went.
#[derive(Serialize)]
pub(super) struct TaskStory {
    pub(super) id: String,
    pub(super) title: String,
    status: Status,
    tone: Tone,
    cost: String,
    /// The worker's result if the task was finished, or else the reason why it was not.
    pub(super) why: String,
}

impl TaskStory {
    pub(super) fn new(id: &str, title: &str, status: Status) -> Self {
        Self {
            id: id.to_owned(),
            title: words::excerpt(title),
            status,
            tone: tone_of(status),
            cost: String::new(),
            why: String::new(),
        }
    }

    pub(super) fn set_status(&mut self, status: Status) {
        self.status = status;
        self.tone = tone_of(status);
    }

    /// Notes what the task's job cost, and what came of it.
    pub(super) fn end(&mut self, end: &JobEnd) {
        let why = if end.ending.outcome.is_finish() {
            &end.result
        } else {
            &end.ending.why
        };
        self.why = text::line(why, MAX_WHY);
        self.cost = words::total_cost(&end.spent);
    }
}

fn tone_of(status: Status) -> Tone {
    if status == Status::Completed {
        Tone::Good
    } else if status.has_failed() {
        Tone::Bad
    } else {
        Tone::Caution
    }
}
