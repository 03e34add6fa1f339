//! Why a request to a forge failed, and what the user can do about it.

use std::time::Duration;

use crate::error::problem;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum ForgeError {
    /// A rate limit, a server's error or a lost connection. Waiting may cure it.
    #[error("the forge is not answering for now: {cause}")]
    Passing {
        retry_after: Option<Duration>,
        cause: String,
    },
    #[error("the forge does not accept the token from {origin}")]
    BadToken {
        /// Where the token came from, such as `GH_TOKEN`.
        origin: String,
    },
    #[error("the token is not allowed to {request}: {message}")]
    Forbidden { request: String, message: String },
    /// A forge also says this of a private repository that the token may not see.
    #[error("the forge has no {what}")]
    NotFound { what: String },
    #[error("the forge refused (HTTP {status}): {message}")]
    Refused { status: u16, message: String },
}

impl ForgeError {
    pub fn is_passing(&self) -> bool {
        matches!(self, Self::Passing { .. })
    }

    /// Returns something for the user to type or to change.
    pub fn remedy(&self) -> &'static str {
        match self {
            Self::Passing { .. } => "run the same command again later; it carries on from here",
            Self::BadToken { .. } => "replace the token, which may have expired or been revoked",
            Self::Forbidden { .. } => {
                "let the token write the repository's contents, issues and pull requests, \
                 and read its checks"
            }
            Self::NotFound { .. } => {
                "check `git remote get-url origin`, and that the token may see that repository"
            }
            Self::Refused {
                status: 200..400, ..
            } => "check the setting `forge`, and that `origin` has the repository's present URL",
            Self::Refused { .. } => "put right what the forge names, then run the command again",
        }
    }

    /// Returns the error with its remedy, for showing to the user.
    pub fn into_problem(self) -> anyhow::Error {
        problem(self.to_string(), self.remedy())
    }

    pub(super) fn passing(cause: impl ToString) -> Self {
        Self::Passing {
            retry_after: None,
            cause: cause.to_string(),
        }
    }
}

/// Turns a lasting failure into `None`, for a request that Ralph can do without. A passing failure
/// stays one, so that a bad moment is not taken for the forge's answer.
pub(super) fn if_offered<T>(result: super::Result<T>) -> super::Result<Option<T>> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(error) if error.is_passing() => Err(error),
        Err(_) => Ok(None),
    }
}
