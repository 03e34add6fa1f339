//! The messages of the commits that Ralph puts on a branch.
//!
//! A message ends with trailers that say whose work it is, so `ralph diff` and `ralph undo` can find
//! an item's commit on any branch:
//!
//! ```text
//! Round discounts half up
//!
//! Ralph-Item: 2. Round discounts half up
//! ```

use serde::{Deserialize, Serialize};

use super::forge::without_breaks;
use super::plan::MAX_ITEM_BYTES;
use crate::text::{self, re};

const ITEM: &str = "Ralph-Item: ";
const TASK: &str = "Ralph-Task: ";
const PROJECT: &str = "Ralph-Project: ";
const UNDOES: &str = "Ralph-Undoes: ";
/// Starts the subject of work that is only being kept.
const UNFINISHED: &str = "Unfinished: ";
const MAX_SUBJECT_BYTES: usize = 72;
/// The start of a subject by the rules of Conventional Commits, such as `fix(cart): `.
const CONVENTIONAL: &str = r"^[a-z]+(?:\([^)]*\))?!?: ";

/// What a commit is the work for.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Part {
    /// An item, with its place in the plan from 1.
    Item {
        number: usize,
        text: String,
    },
    Task {
        id: String,
    },
}

impl Part {
    pub fn item(number: usize, text: &str) -> Self {
        let text = text::line(text, MAX_ITEM_BYTES);
        Self::Item { number, text }
    }

    pub fn task(id: &str) -> Self {
        let id = text::line(id, MAX_ITEM_BYTES);
        Self::Task { id }
    }

    /// Returns whether both name the same work. An item may have moved in the plan, or gained a
    /// remark at its end, but not both.
    pub fn is(&self, other: &Self) -> bool {
        let (Self::Item { number, text }, Self::Item { number: n, text: t }) = (self, other) else {
            return self == other;
        };
        text == t || (number == n && (text.starts_with(t) || t.starts_with(text)))
    }

    fn from_trailer(line: &str) -> Option<Self> {
        if let Some(id) = line.strip_prefix(TASK) {
            return Some(Self::task(id));
        }
        let (number, text) = line.strip_prefix(ITEM)?.split_once(". ")?;
        Some(Self::item(number.parse().ok()?, &without_breaks(text)))
    }

    fn trailer(&self) -> String {
        match self {
            Self::Item { number, text } => format!("{ITEM}{number}. {text}"),
            Self::Task { id } => format!("{TASK}{id}"),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    pub subject: String,
    pub body: String,
    pub parts: Vec<Part>,
    /// The project's folder in its repository. It is empty at the top.
    pub project: String,
    /// The commit whose work this one takes out again.
    pub undoes: Option<String>,
}

impl Message {
    /// Makes the message for the work with this title. What does not fit the subject is in the body.
    pub fn titled(title: &str) -> Self {
        let title = text::line(title, MAX_ITEM_BYTES);
        let subject = shorten(&title);
        let body = if subject == title { "" } else { &title };
        Self {
            body: body.to_owned(),
            subject,
            ..Self::default()
        }
    }

    /// Makes the message for items that were ticked together.
    pub fn of_items(parts: Vec<Part>) -> Self {
        let texts = parts.iter().filter_map(|part| match part {
            Part::Item { text, .. } => Some(text.as_str()),
            Part::Task { .. } => None,
        });
        let title = texts.collect::<Vec<_>>().join("; ");
        Self {
            subject: shorten(&title),
            parts,
            ..Self::default()
        }
    }

    pub fn unfinished(title: &str) -> Self {
        Self::titled(&format!("{UNFINISHED}{title}"))
    }

    /// Returns the subject, without the word that marks work as unfinished.
    pub fn title(&self) -> &str {
        self.subject.trim_start_matches(UNFINISHED)
    }

    pub fn is_unfinished(&self) -> bool {
        self.subject.starts_with(UNFINISHED)
    }

    /// Reads the subject and the trailers of a message. It leaves the body out.
    pub fn parse(message: &str) -> Self {
        let value_of = |key| message.lines().find_map(|line| line.strip_prefix(key));
        Self {
            subject: message.lines().next().unwrap_or_default().to_owned(),
            body: String::new(),
            parts: message.lines().filter_map(Part::from_trailer).collect(),
            project: value_of(PROJECT).unwrap_or_default().to_owned(),
            undoes: value_of(UNDOES).map(str::to_owned),
        }
    }

    pub fn text(&self) -> String {
        let mut trailers: Vec<String> = self.parts.iter().map(Part::trailer).collect();
        trailers.extend(self.undoes.iter().map(|commit| format!("{UNDOES}{commit}")));
        if !self.project.is_empty() {
            trailers.push(format!("{PROJECT}{}", self.project));
        }
        let trailers = trailers.join("\n");
        let mut paragraphs = vec![self.subject.as_str(), self.body.trim(), &trailers];
        paragraphs.retain(|paragraph| !paragraph.is_empty());
        paragraphs.join("\n\n") + "\n"
    }
}

/// Returns a message with one more paragraph below its subject, unless it has that already.
pub fn with_paragraph(message: &str, paragraph: &str) -> String {
    if message.contains(paragraph) {
        return message.to_owned();
    }
    let (subject, rest) = message.split_once('\n').unwrap_or((message, ""));
    let joined = format!("{subject}\n\n{paragraph}\n\n{}", rest.trim());
    joined.trim_end().to_owned() + "\n"
}

/// Returns a subject in the form of the project's `latest` ones. If most of those follow
/// Conventional Commits, it does too, with the type that the worker has given its own commit.
pub fn in_the_usual_form(subject: &str, latest: &[String], workers: Option<&str>) -> String {
    let conventional = re!(CONVENTIONAL);
    let following = latest.iter().filter(|one| conventional.is_match(one));
    if following.count() * 2 <= latest.len() || conventional.is_match(subject) {
        return subject.to_owned();
    }
    let (first_word, rest) = subject.split_at(subject.find(' ').unwrap_or(subject.len()));
    let first_word = first_word.to_lowercase();
    let kind = match workers.and_then(|workers| conventional.find(workers)) {
        Some(kind) => kind.as_str(),
        None if first_word == "fix" => "fix: ",
        None => "feat: ",
    };
    shorten(format!("{kind}{first_word}{rest}").trim_end_matches('.'))
}

/// Cuts a title down to a subject, between two words.
fn shorten(title: &str) -> String {
    if title.len() <= MAX_SUBJECT_BYTES {
        return title.to_owned();
    }
    let start = &title[..title.floor_char_boundary(MAX_SUBJECT_BYTES - 1)];
    let (words, _) = start.rsplit_once(' ').unwrap_or((start, ""));
    format!("{words}…")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[test]
    fn a_message_is_read_back_though_a_hook_and_the_proof_have_added_to_it() {
        let message = Message {
            project: "apps/shop".into(),
            ..Message::of_items(vec![Part::item(1, "Add 2. tax"), Part::item(3, "Round")])
        };

        let text = with_paragraph(&(message.text() + "Change-Id: I1\n"), "Witnesses: t");

        assert_eq!(Message::parse(&text), message);
        assert!(text.starts_with("Add 2. tax; Round\n\nWitnesses: t\n\nRalph-Item: 1."));
    }

    #[test]
    fn a_long_title_is_cut_between_words_and_kept_whole_in_the_body() {
        let title = "word ".repeat(20);
        let message = Message::titled(&title);
        assert_eq!(message.subject, format!("{}…", "word ".repeat(14).trim()));
        assert_eq!(message.body, title.trim());
    }

    #[rstest]
    #[case::no_convention("Start", None, "Add VAT.")]
    #[case::conventional("chore: start", None, "feat: add VAT")]
    #[case::the_workers_type("chore: start", Some("fix(tax): wip"), "fix(tax): add VAT")]
    fn a_subject_has_the_projects_form(
        #[case] latest: &str,
        #[case] workers: Option<&str>,
        #[case] expected: &str,
    ) {
        let subject = in_the_usual_form("Add VAT.", &[latest.to_owned()], workers);
        assert_eq!(subject, expected);
    }

    #[rstest]
    #[case::moved(5, "Add tax", true)]
    #[case::with_a_remark(2, "Add tax (done)", true)]
    #[case::another_that_starts_alike(3, "Add tax rates", false)]
    #[case::another_in_its_place(2, "Round", false)]
    fn an_item_is_known_again(#[case] number: usize, #[case] text: &str, #[case] same: bool) {
        assert_eq!(Part::item(2, "Add tax").is(&Part::item(number, text)), same);
    }
}
