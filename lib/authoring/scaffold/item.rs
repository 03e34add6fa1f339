//! An item for a new plan, and how it is written in Markdown.

use serde::Deserialize;

use crate::project::layout::PLACEHOLDER;
use crate::text;

const MAX_ITEM_BYTES: usize = 20_000;
/// The console shows a line of this size whole.
pub(in crate::authoring) const MAX_COMMAND_BYTES: usize = 800;

/// The section of the plan that an item goes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    #[default]
    #[serde(alias = "High")]
    High,
    #[serde(alias = "Medium")]
    Medium,
    #[serde(alias = "Low")]
    Low,
    #[serde(alias = "Optional")]
    Optional,
}

impl Priority {
    pub(super) const ALL: [Self; 4] = [Self::High, Self::Medium, Self::Low, Self::Optional];

    pub(super) fn heading(self) -> &'static str {
        match self {
            Self::High => "High Priority",
            Self::Medium => "Medium Priority",
            Self::Low => "Low Priority",
            Self::Optional => "Optional",
        }
    }
}

/// An item for a new plan.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Item {
    pub text: String,
    /// What else the worker must know.
    pub details: String,
    /// How one can tell that it is done, if that is known.
    pub done_when: String,
    /// Its own check: a command that an item [can hold](Item::can_hold).
    pub check: Option<String>,
    pub priority: Priority,
    /// Whether its source had ticked it already.
    pub done: bool,
    /// Whether it may run beside its neighbours that have this mark too.
    pub is_parallel: bool,
}

impl Item {
    /// Makes an open item of high priority.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    /// Returns whether a command can be shown, and written under an item, exactly as it would run.
    pub(in crate::authoring) fn can_hold(command: &str) -> bool {
        let is_shown_whole = command.len() <= MAX_COMMAND_BYTES && text::plain(command) == command;
        is_shown_whole && !command.contains(['\n', '`']) && !command.contains("<!--")
    }

    /// Returns the item's box and the lines below it. Each of its texts stays on one line, behind
    /// words of Ralph's, so that none can pass for another item or for a check.
    pub(in crate::authoring) fn markdown(&self) -> String {
        let tick = if self.done { 'x' } else { ' ' };
        let mark = if self.is_parallel { "[P] " } else { "" };
        let mut lines = vec![format!("- [{tick}] {mark}{}", one_line(&self.text))];
        for (label, text) in [("details", &self.details), ("proof", &self.done_when)] {
            let text = one_line(text);
            if !text.is_empty() {
                lines.push(format!("  {label}: {text}"));
            }
        }
        if let Some(check) = &self.check {
            lines.push(format!("  verify: `{check}`"));
        }
        lines.join("\n")
    }
}

/// Keeps text that came from elsewhere from being read as a blank.
pub(in crate::authoring) fn escape_blanks(text: &str) -> String {
    text.replace(PLACEHOLDER, "[[ WRITE:")
}

/// Returns the text as one line of a plan, which opens no comment and holds no blank.
pub(in crate::authoring) fn one_line(text: &str) -> String {
    let line = text::line(text, MAX_ITEM_BYTES);
    escape_blanks(&line.replace("<!--", "&lt;!--"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;
    use crate::policy::plan::Plan;

    #[rstest]
    #[case::an_item("a\n- [x] b")]
    #[case::a_check("a\n  verify: `touch b`")]
    #[case::only_a_check("verify: `touch b`")]
    #[case::a_fence("```")]
    #[case::a_comment("<!-- a")]
    fn no_text_adds_an_item_or_a_check_or_hides_one(#[case] text: &str) {
        let item = Item {
            details: text.into(),
            done_when: text.into(),
            ..Item::new(text)
        };
        let plan = Plan::parse(&format!("{}\n- [ ] next\n", item.markdown()), &[]);
        assert_eq!(plan.items.len(), 2);
        assert_eq!(plan.items[0].check, None);
    }
}
