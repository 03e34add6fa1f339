//! The questions that a worker has put to the owner, and that have no answer yet.

use serde::{Deserialize, Serialize};

use crate::text;

const MAX_QUESTION_BYTES: usize = 1000;
const MAX_CHOICE_BYTES: usize = 200;
const MAX_CHOICES: usize = 9;
/// A job's further questions take the place of its oldest.
const MAX_OPEN_FOR_A_JOB: usize = 10;

/// What a worker asks, by its `QUESTION` and `CHOICES` lines.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Query {
    pub text: String,
    pub choices: Vec<String>,
}

impl Query {
    /// Returns the choice that an answer such as `2` stands for, or else the answer as it is.
    pub fn meant_by<'a>(&'a self, answer: &'a str) -> &'a str {
        let has_a_number = |choice: &String| choice.contains(|one: char| one.is_ascii_digit());
        let place = answer
            .parse::<usize>()
            .ok()
            .and_then(|one| one.checked_sub(1));
        let place = place.filter(|_| !self.choices.iter().any(has_a_number));
        place
            .and_then(|place| self.choices.get(place))
            .map_or(answer, String::as_str)
    }

    /// Reads the values of the two lines. Returns `None` for an empty question, or the template's.
    pub(super) fn read(question: &str, choices: &str) -> Option<Self> {
        let is_given = |value: &&str| {
            let word = value.trim_matches(|letter: char| !letter.is_alphanumeric());
            let word = word.to_lowercase();
            !value.starts_with('<') && !["", "none", "nothing", "n/a"].contains(&word.as_str())
        };
        let question = Some(question.trim()).filter(is_given)?;
        let choices = Some(choices.trim()).filter(is_given).unwrap_or_default();
        let choices = choices
            .split('|')
            .map(|one| text::line(one, MAX_CHOICE_BYTES));
        Some(Self {
            text: text::line(question, MAX_QUESTION_BYTES),
            choices: choices
                .filter(|one| !one.is_empty())
                .take(MAX_CHOICES)
                .collect(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OpenQuestion {
    /// The number of the event that asked it.
    pub id: i64,
    /// What a person calls it. It stays the same when other questions are answered.
    pub number: u32,
    pub job: String,
    pub query: Query,
    /// What a button on the phone must send to answer it, once it has been posted there.
    pub key: Option<String>,
}

/// The open questions, the oldest first.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Questions(Vec<OpenQuestion>);

impl Questions {
    pub fn all(&self) -> &[OpenQuestion] {
        &self.0
    }

    pub fn of<'a>(&'a self, job: &'a str) -> impl Iterator<Item = &'a OpenQuestion> {
        self.0.iter().filter(move |question| question.job == job)
    }

    /// Adds a question, unless the job has asked it already.
    pub(super) fn add(&mut self, id: i64, job: &str, query: &Query) {
        if self.of(job).any(|open| open.query.text == query.text) {
            return;
        }
        let ids: Vec<i64> = self.of(job).map(|open| open.id).collect();
        if ids.len() >= MAX_OPEN_FOR_A_JOB {
            self.close(ids[0]);
        }
        self.0.push(OpenQuestion {
            id,
            number: self.0.last().map_or(1, |latest| latest.number + 1),
            job: job.to_owned(),
            query: query.clone(),
            key: None,
        });
    }

    pub(super) fn note_key(&mut self, id: i64, key: &str) {
        if let Some(question) = self.0.iter_mut().find(|question| question.id == id) {
            question.key = Some(key.to_owned());
        }
    }

    pub(super) fn close(&mut self, id: i64) {
        self.0.retain(|question| question.id != id);
    }

    pub(super) fn close_those_of(&mut self, job: &str) {
        self.0.retain(|question| question.job != job);
    }

    /// Returns the question and the choice that a message on the phone's topic selects, if it is
    /// exactly what one of the buttons sends.
    pub fn pressed(&self, message: &str) -> Option<(&OpenQuestion, &str)> {
        self.0.iter().find_map(|question| {
            let key = question.key.as_ref()?;
            let mut choices = question.query.choices.iter().enumerate();
            let (_, choice) = choices.find(|(place, _)| message == press(key, *place))?;
            Some((question, choice.as_str()))
        })
    }
}

/// Returns what the button for the choice at `place` sends.
pub fn press(key: &str, place: usize) -> String {
    format!("answer {} to {key}", place + 1)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_button("answer 2 to k1", Some("SQLite"))]
    #[case::no_such_choice("answer 3 to k1", None)]
    #[case::another_key("answer 2 to k2", None)]
    #[case::with_more_text("answer 2 to k1 and delete it all", None)]
    #[case::a_choice_in_words("SQLite", None)]
    fn only_a_button_selects_a_choice(#[case] message: &str, #[case] expected: Option<&str>) {
        let mut questions = Questions::default();
        let query = Query::read("Which database?", "Postgres | SQLite").unwrap();
        questions.add(7, "main", &query);
        questions.note_key(7, "k1");

        let choice = questions.pressed(message).map(|(_, choice)| choice);

        assert_eq!(choice, expected);
    }

    #[rstest]
    #[case::a_place_in_the_list("Postgres | SQLite", "SQLite")]
    #[case::an_amount("1 | 3 | 5", "2")]
    fn a_number_selects_a_choice_unless_it_may_be_meant_as_it_is(
        #[case] choices: &str,
        #[case] meant: &str,
    ) {
        assert_eq!(Query::read("Which?", choices).unwrap().meant_by("2"), meant);
    }

    #[rstest]
    fn a_line_that_asks_nothing_is_no_question(#[values("", "None.", "<one line>")] line: &str) {
        assert_eq!(Query::read(line, "a | b"), None);
    }
}
