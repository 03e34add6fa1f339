//! Errors that tell the user what to do about them.

use crate::policy::conclusion::{Fault, Scope};

/// What SQLite and the operating system say when the disk is full. These are matched as text,
/// since the error may have come through git's output.
const DISK_FULL_MESSAGES: [&str; 2] = ["disk is full", "No space left"];

const DISK_FULL_HINT: &str =
    "free some disk space, then run the same command again; it carries on from here";

/// A cause in the user's terms, with its remedy.
#[derive(Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Problem {
    pub cause: String,
    /// Something to type or to change.
    pub hint: String,
}

/// Makes an error whose hint [`explain`] finds again, whatever context is added on the way up.
pub fn problem(cause: impl Into<String>, hint: impl Into<String>) -> anyhow::Error {
    anyhow::Error::new(Problem {
        cause: cause.into(),
        hint: hint.into(),
    })
}

/// Returns an error's whole chain of causes on one line, and its remedy if one is known.
pub fn explain(error: &anyhow::Error) -> (String, Option<String>) {
    let cause = format!("{error:#}");
    if let Some(problem) = error.downcast_ref::<Problem>() {
        return (cause, Some(problem.hint.clone()));
    }
    if DISK_FULL_MESSAGES.iter().any(|words| cause.contains(words)) {
        return (cause, Some(DISK_FULL_HINT.to_owned()));
    }
    (cause, None)
}

/// Returns an error as the core knows it. Unless it was marked as one task's, it concerns the run.
pub(crate) fn to_fault(error: &anyhow::Error) -> Fault {
    if let Some(fault) = error.downcast_ref::<Fault>() {
        return fault.clone();
    }
    let (cause, hint) = explain(error);
    Fault {
        scope: Scope::Run,
        cause,
        hint: hint.unwrap_or_default(),
        details: Vec::new(),
    }
}

/// Marks an error as one that fails a task, and not the run.
pub(crate) fn of_one_task(error: anyhow::Error) -> anyhow::Error {
    anyhow::Error::new(Fault {
        scope: Scope::Task,
        ..to_fault(&error)
    })
}

#[cfg(test)]
mod tests {
    use anyhow::anyhow;

    use super::*;

    #[test]
    fn a_hint_survives_added_context() {
        let error = problem("it is empty", "fill it").context("cannot start");
        let (cause, hint) = explain(&error);
        assert_eq!(cause, "cannot start: it is empty");
        assert_eq!(hint.as_deref(), Some("fill it"));
    }

    #[test]
    fn a_full_disk_gets_a_hint_whoever_reports_it() {
        let (_, hint) = explain(&anyhow!("git said: No space left on device"));
        assert_eq!(hint.as_deref(), Some(DISK_FULL_HINT));
    }

    #[test]
    fn no_hint_is_guessed_for_an_unknown_error() {
        let (_, hint) = explain(&anyhow!("it broke"));
        assert_eq!(hint, None);
    }
}
