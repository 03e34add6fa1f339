//! A client for ntfy, a service that passes messages on a topic to a phone. Its calls block.

use std::io::{BufRead, BufReader, Read};
use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use ureq::http::Uri;
use ureq::{Agent, RequestBuilder};

use crate::{http, text};

/// The variable of the setting `ntfy_token`, which no worker or check is given.
pub(crate) const TOKEN_VARIABLE: &str = "RALPH_NTFY_TOKEN";
/// The server refuses a message with more buttons, and makes a file of a longer text.
const MAX_BUTTONS: usize = 3;
const MAX_MESSAGE_BYTES: usize = 1500;
const MAX_LABEL_BYTES: usize = 100;
const MAX_TOPIC_BYTES: usize = 64;
/// No line that the server sends about a message is longer.
const MAX_LINE_BYTES: u64 = 64 * 1024;
const TIMEOUT: Duration = Duration::from_secs(5);
/// A connection can die in silence, as when a laptop sleeps, so it is made anew after this time.
const LONGEST_CONNECTION: Duration = Duration::from_mins(2);
const USUAL_PRIORITY: u8 = 3;
const HIGH_PRIORITY: u8 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Topic {
    server: String,
    name: String,
}

impl Topic {
    /// Reads an address such as `https://ntfy.sh/shop`.
    pub fn at(address: &str) -> Option<Self> {
        let address = address.trim_end_matches('/');
        let uri: Uri = address.parse().ok()?;
        let (server, name) = address.rsplit_once('/')?;
        let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
        let is_a_topic = matches!(uri.scheme_str(), Some("http" | "https"))
            && uri.path().len() > 1
            && name.len() <= MAX_TOPIC_BYTES
            && name.bytes().all(is_allowed);
        is_a_topic.then(|| Self {
            server: server.to_owned(),
            name: name.to_owned(),
        })
    }
}

pub(crate) struct Post {
    pub title: String,
    pub text: String,
    /// Whether a person is needed.
    pub is_urgent: bool,
    pub buttons: Vec<Button>,
}

pub(crate) struct Button {
    pub label: String,
    /// What a press posts to the topic.
    pub sends: String,
}

#[derive(Clone)]
pub(crate) struct Client {
    agent: Agent,
    topic: Topic,
    authorization: Option<String>,
}

impl Client {
    pub fn new(topic: Topic, token: Option<&str>) -> Self {
        let config = http::client()
            .max_redirects(0)
            .timeout_connect(Some(TIMEOUT))
            .timeout_global(Some(TIMEOUT));
        Self {
            agent: config.build().new_agent(),
            topic,
            authorization: token.map(|token| format!("Bearer {token}")),
        }
    }

    /// Sends a post, as several messages if it has more buttons than one may have.
    pub fn publish(&self, post: &Post) -> Result<()> {
        let mut groups: Vec<&[Button]> = post.buttons.chunks(MAX_BUTTONS).collect();
        if groups.is_empty() {
            groups.push(&[]);
        }
        for (number, buttons) in (1..).zip(&groups) {
            let mut title = text::line(&post.title, MAX_LABEL_BYTES);
            if groups.len() > 1 {
                title += &format!(" ({number} of {})", groups.len());
            }
            let message = json!({
                "topic": self.topic.name,
                "title": title,
                "message": text::head(&post.text, MAX_MESSAGE_BYTES),
                "priority": if post.is_urgent { HIGH_PRIORITY } else { USUAL_PRIORITY },
                "actions": buttons.iter().map(|one| self.action(one)).collect::<Vec<_>>(),
            });
            let request = self.agent.post(format!("{}/", self.topic.server));
            let response = self.signed(request).send(message.to_string())?;
            let status = response.status();
            anyhow::ensure!(status.is_success(), "http status: {status}");
        }
        Ok(())
    }

    /// The phone adds no login of its own to a button's request, so the button carries the token.
    fn action(&self, button: &Button) -> Value {
        let mut headers = json!({ "Priority": "min" });
        if let Some(authorization) = &self.authorization {
            headers["Authorization"] = authorization.as_str().into();
        }
        json!({
            "action": "http",
            "label": text::line(&button.label, MAX_LABEL_BYTES),
            "url": self.address(),
            "method": "POST",
            "headers": headers,
            "body": button.sends,
            "clear": true,
        })
    }

    /// Returns the texts of the messages that the server still has.
    pub fn earlier_messages(&self) -> Result<Vec<String>> {
        let mut messages = Vec::new();
        self.read("poll=1", TIMEOUT, |message| {
            messages.extend(message);
            true
        })?;
        Ok(messages)
    }

    /// Passes on those texts and each new one, until the connection ends or `hear` returns false.
    /// A mere sign of life from the server is passed as `None`.
    pub fn listen(&self, hear: impl FnMut(Option<String>) -> bool) -> Result<()> {
        self.read("since=all", LONGEST_CONNECTION, hear)
    }

    fn read(
        &self,
        query: &str,
        limit: Duration,
        mut hear: impl FnMut(Option<String>) -> bool,
    ) -> Result<()> {
        let request = self.agent.get(format!("{}/json?{query}", self.address()));
        let request = self.signed(request).config().timeout_global(Some(limit));
        let mut lines = BufReader::new(request.build().call()?.into_body().into_reader());
        loop {
            let mut line = Vec::new();
            if (&mut lines)
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut line)?
                == 0
            {
                return Ok(());
            }
            let event: Value = serde_json::from_slice(&line).unwrap_or_default();
            if !hear(event["message"].as_str().map(str::to_owned)) {
                return Ok(());
            }
        }
    }

    fn address(&self) -> String {
        format!("{}/{}", self.topic.server, self.topic.name)
    }

    fn signed<Body>(&self, request: RequestBuilder<Body>) -> RequestBuilder<Body> {
        match &self.authorization {
            Some(authorization) => request.header("Authorization", authorization),
            None => request,
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain("https://ntfy.sh/shop", true)]
    #[case::below_a_path("http://nas:8080/ntfy/shop/", true)]
    #[case::no_topic("https://ntfy", false)]
    #[case::only_a_topic("shop", false)]
    #[case::with_a_query("https://ntfy.sh/shop?auth=x", false)]
    fn an_address_names_a_server_and_a_topic(#[case] address: &str, #[case] is_valid: bool) {
        assert_eq!(Topic::at(address).is_some(), is_valid);
    }
}
