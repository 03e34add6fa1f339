//! The report's list of what needs a person.

use ralph::policy::state::State;
use ralph::policy::tools::Denial;
use ralph::text;
use serde::Serialize;

use crate::view::{questions, words};

/// The most entries that the list has.
const MAX_NEEDS: usize = 40;
/// The most bytes that are shown of an open item.
const MAX_ITEM: usize = 300;

/// Why something needs a person. The name is the entry's label.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
enum Kind {
    Question,
    Suspect,
    Open,
    Failed,
}

/// One thing that needs a person.
#[derive(PartialEq, Eq, Serialize)]
pub(super) struct Need {
    label: Kind,
    text: String,
}

/// Collects the needs while a run's events are read.
#[derive(Default)]
pub(super) struct Needs {
    list: Vec<Need>,
    /// The denied tool calls, which matter less than the rest.
    pub denials: Vec<String>,
}

impl Needs {
    /// Adds a denied tool call, unless it is listed already.
    pub(super) fn add_denial(&mut self, denial: &Denial) {
        let text = words::denied_call(denial);
        if self.denials.len() < MAX_NEEDS && !self.denials.contains(&text) {
            self.denials.push(text);
        }
    }

    /// Replaces the plan's open items, since only those of the latest job are still open.
    pub(super) fn set_open_items(&mut self, items: &[String]) {
        self.list.retain(|need| need.label != Kind::Open);
        for item in items {
            self.add(Kind::Open, text::line(item, MAX_ITEM));
        }
    }

    pub(super) fn add_failed_task(&mut self, title: &str, why: &str) {
        self.add(Kind::Failed, format!("{title}: {why}"));
    }

    /// Returns the list, with the open questions and the suspects that still stand at its top.
    pub(super) fn finish(self, state: &State, suspects: &[String]) -> Vec<Need> {
        let questions = state.questions_of_the_run().map(|open| Need {
            label: Kind::Question,
            text: questions::with_choices(&open.query),
        });
        let suspects = suspects.iter().map(|suspect| Need {
            label: Kind::Suspect,
            text: suspect.clone(),
        });
        questions
            .chain(suspects)
            .chain(self.list)
            .take(MAX_NEEDS)
            .collect()
    }

    fn add(&mut self, label: Kind, text: String) {
        self.list.push(Need { label, text });
    }
}
