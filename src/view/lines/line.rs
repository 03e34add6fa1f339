//! The unit of Ralph's output: a label, a text and some details.

use ralph::policy::outcome::Outcome;
use ralph::text;
use serde::Serialize;

/// The most bytes that a line's text, or one of its details, may have.
const MAX_TEXT: usize = 1000;

/// What kind of news a line brings. It decides the colour of the label and the level in the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tone {
    Good,
    Caution,
    Bad,
    /// The console shows such a line only with `--verbose`.
    Detail,
}

impl From<Outcome> for Tone {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Verified(_) => Self::Good,
            Outcome::Unverified | Outcome::Stopped | Outcome::Budget | Outcome::NeedsReview => {
                Self::Caution
            }
            Outcome::Stuck | Outcome::Error => Self::Bad,
        }
    }
}

/// One thing that Ralph says. The text and the details are single lines, and safe for a terminal.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Line {
    pub tone: Tone,
    pub label: String,
    pub text: String,
    /// Further lines, which are shown under the text.
    pub details: Vec<String>,
}

impl Line {
    /// Makes a line without details.
    pub fn new(tone: Tone, label: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self {
            tone,
            label: label.into(),
            text: sanitize(text.as_ref()),
            details: Vec::new(),
        }
    }

    /// Makes a line that brings good or ordinary news.
    pub fn good(label: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Tone::Good, label, text)
    }

    /// Makes a line about a refusal, a wait or a warning.
    pub fn caution(label: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Tone::Caution, label, text)
    }

    /// Makes a line about a failure.
    pub fn bad(label: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Tone::Bad, label, text)
    }

    /// Makes a line that the console shows only with `--verbose`.
    pub fn verbose(label: impl Into<String>, text: impl AsRef<str>) -> Self {
        Self::new(Tone::Detail, label, text)
    }

    /// Adds details. An `Option` adds one or none.
    pub fn with(mut self, details: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for detail in details {
            self.details.push(sanitize(detail.as_ref()));
        }
        self
    }
}

/// Shortens a text, and removes its line breaks and all that could control a terminal.
fn sanitize(text: &str) -> String {
    let shortened = text::head(text, MAX_TEXT);
    text::plain(&shortened).replace('\n', " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_holds_no_escape_sequence_or_line_break() {
        let line = Line::good("Note", "\x1b[31mred\x1b[0m\ntext").with(["one\ntwo\x07"]);
        assert_eq!(line.text, "red text");
        assert_eq!(line.details, ["one two"]);
    }
}
