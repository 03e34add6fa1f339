//! A forge's reply, and what its headers and its body say.

use std::time::Duration;

use chrono::{DateTime, Utc};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::HeaderMap;

use super::{ForgeError, Result};
use crate::policy::{Time, between};

/// What GitHub asks for when a rate limit names no time.
const USUAL_RATE_LIMIT_WAIT: Duration = Duration::from_mins(1);
const LONGEST_WAIT: Duration = Duration::from_hours(1);

pub(super) struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

impl Reply {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    /// Returns the time by the forge's clock, which may differ from this machine's.
    pub fn time(&self) -> Time {
        self.date_in("date").unwrap_or_else(Utc::now)
    }

    pub fn json<T: DeserializeOwned>(&self) -> Result<T> {
        serde_json::from_slice(&self.body).map_err(|error| {
            if error.is_eof() {
                return ForgeError::passing("its reply was cut off");
            }
            // The parser's own message could quote anything that the server sent.
            self.unexpected()
        })
    }

    pub fn unexpected(&self) -> ForgeError {
        ForgeError::Refused {
            status: self.status,
            message: "its reply is not what this API should send".to_owned(),
        }
    }

    pub fn has_next_page(&self) -> bool {
        let links = self.header("link").unwrap_or_default();
        links.contains(r#"rel="next""#)
    }

    fn date_in(&self, name: &str) -> Option<Time> {
        let date = DateTime::parse_from_rfc2822(self.header(name)?).ok()?;
        Some(date.to_utc())
    }

    /// Returns how long the forge asks to be left alone.
    pub fn asked_wait(&self) -> Option<Duration> {
        if let Some(Ok(seconds)) = self.header("retry-after").map(str::parse) {
            return Some(Duration::from_secs(seconds).min(LONGEST_WAIT));
        }
        let mut until = self.date_in("retry-after");
        if until.is_none() && self.header("x-ratelimit-remaining") == Some("0") {
            let reset = self.header("x-ratelimit-reset")?.parse().ok()?;
            until = Time::from_timestamp(reset, 0);
        }
        Some(between(self.time(), until?).min(LONGEST_WAIT))
    }

    pub fn rate_limit(&self) -> ForgeError {
        ForgeError::Passing {
            retry_after: self.asked_wait().or(Some(USUAL_RATE_LIMIT_WAIT)),
            cause: "its rate limit is reached".to_owned(),
        }
    }

    /// Returns the forge's own words for a failure. GitHub puts the telling part under `errors`.
    pub fn message(&self) -> String {
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let details = json["errors"].as_array().into_iter().flatten();
        let details = details.filter_map(|one| one["message"].as_str().or(one.as_str()));
        let parts: Vec<&str> = json["message"]
            .as_str()
            .into_iter()
            .chain(details)
            .collect();
        if parts.is_empty() {
            return "no reason was given".to_owned();
        }
        parts.join(": ")
    }
}
