//! Tells failed calls apart. Only a CLI's own failure text comes here, never a model's prose.

mod patterns;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

use super::{Time, reset};
use crate::text::{self, re};

/// The most bytes of a failure's text that are searched.
const MAX_SEARCHED_BYTES: usize = 8000;
/// The most bytes of it that are kept.
const MAX_KEPT_BYTES: usize = 600;
/// The HTTP status with which Anthropic's API says that a model is overloaded.
const STATUS_OVERLOADED: u64 = 529;

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A limit that lifts by itself.
    UsageLimit,
    /// A limit that a person must lift.
    SpendLimit,
    /// A passing fault of the network or the server.
    Transient,
    /// The worker is not signed in, or its key was refused.
    Auth,
    /// The session cannot be resumed, or its context is full.
    SessionUnusable,
    /// The CLI could not start, or refused its arguments or its model.
    BadLaunch,
    Unknown,
}

/// A failed call.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    /// The CLI's own words.
    pub text: String,
    /// When a limit lifts, if a structured field said so. It outranks any time in the text.
    pub resets: Option<Time>,
    /// The failure concerns one model, so another may well work.
    pub one_model: bool,
}

impl Failure {
    /// Makes a failure whose kind is known.
    pub fn new(kind: Kind, text: &str) -> Self {
        let one_model = match kind {
            Kind::UsageLimit | Kind::SpendLimit => re!(patterns::ONE_MODEL_LIMIT).is_match(text),
            Kind::Transient => re!(patterns::OVERLOADED).is_match(text),
            _ => false,
        };
        Self {
            kind,
            text: text::line(text, MAX_KEPT_BYTES),
            resets: None,
            one_model,
        }
    }

    /// Makes a failure from the CLI's words, and from the HTTP `status` if the CLI gives one.
    pub fn classify(text: &str, status: Option<u64>) -> Self {
        let text = text::ends(text, MAX_SEARCHED_BYTES);
        let status = status.or_else(|| status_in(&text));
        let mut failure = Self::new(kind_of(&text, status), &text);
        if status == Some(STATUS_OVERLOADED) {
            failure.one_model = true;
        }
        failure
    }
}

fn status_in(text: &str) -> Option<u64> {
    let found = re!(patterns::HTTP_STATUS).captures(text)?;
    found[1].parse().ok()
}

fn kind_of(text: &str, status: Option<u64>) -> Kind {
    if re!(patterns::PASSES_AFTER_ALL).is_match(text) {
        return Kind::Transient;
    }
    // A status cannot tell a usage limit from a busy server, or a full context from a bad request.
    // So the wording of those two goes first.
    if let Some(limit) = kind_of_limit(text) {
        return limit;
    }
    if re!(patterns::SESSION_UNUSABLE).is_match(text) {
        return Kind::SessionUnusable;
    }
    match status {
        Some(401 | 403) => Kind::Auth,
        Some(402) => Kind::SpendLimit,
        Some(404) => Kind::BadLaunch,
        Some(413) => Kind::SessionUnusable,
        Some(408 | 409 | 429 | 500..=599) => Kind::Transient,
        _ if re!(patterns::BAD_LAUNCH).is_match(text) => Kind::BadLaunch,
        _ if re!(patterns::AUTH).is_match(text) => Kind::Auth,
        _ if re!(patterns::TRANSIENT).is_match(text) => Kind::Transient,
        _ => Kind::Unknown,
    }
}

/// Returns which of the account's limits the text speaks of, if it speaks of one.
fn kind_of_limit(text: &str) -> Option<Kind> {
    if re!(patterns::NOT_AN_ACCOUNT_LIMIT).is_match(text) {
        return None;
    }
    let has_reset_time = reset::is_stated(text);
    if has_reset_time && re!(patterns::LIMIT_IF_TIMED).is_match(text) {
        return Some(Kind::UsageLimit);
    }
    if !re!(patterns::LIMIT_REACHED).is_match(text) || is_limit_on_requests(text) {
        return None;
    }
    if !has_reset_time && re!(patterns::QUOTA_OF_THE_MOMENT).is_match(text) {
        return Some(Kind::Transient);
    }
    let may_lift = has_reset_time || re!(patterns::ORGANISATIONS_LIMIT).is_match(text);
    if !may_lift && re!(patterns::MONEY).is_match(text) {
        return Some(Kind::SpendLimit);
    }
    Some(Kind::UsageLimit)
}

/// Whether the limit is on the rate or the size of requests, and so not on the account's usage.
fn is_limit_on_requests(text: &str) -> bool {
    if re!(patterns::TOKEN_LIMIT).is_match(text) {
        return true;
    }
    re!(patterns::RATE_LIMIT).is_match(text) && !re!(patterns::USAGE_OR_RESET).is_match(text)
}
