//! An error with a remedy.

use crate::policy::outcome::{Ending, Outcome};

/// A cause in the user's terms, and what to do about it. `src/` finds it in an error's chain and prints the hint.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    pub hint: String,
}

pub fn problem(cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    Problem {
        cause: cause.into(),
        hint: hint.into(),
    }
    .into()
}

impl From<anyhow::Error> for Ending {
    fn from(error: anyhow::Error) -> Self {
        let (cause, hint) = explain(&error);
        Self::new(Outcome::Error, "error", cause, hint.unwrap_or_default())
    }
}

/// The whole cause on one line, and the remedy if there is one.
pub fn explain(error: &anyhow::Error) -> (String, Option<String>) {
    let cause = format!("{error:#}");
    let hint = match error.downcast_ref::<Problem>() {
        Some(problem) => Some(problem.hint.clone()),
        None if cause.contains("disk is full") || cause.contains("No space left") => Some(
            "free some disk space, then run the same command again; it carries on from here".into(),
        ),
        None => None,
    };
    (cause, hint)
}
