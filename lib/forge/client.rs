//! Sends requests to a forge, off the engine's thread, and sorts their failures.
//!
//! The token goes only to URLs that are built here from the API's base. A redirect is followed only
//! to download a log, and then without the token.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;
use ureq::config::RedirectAuthHeaders;
use ureq::http::{Method, Request};

use super::reply::Reply;
use super::{ForgeError, Location, Result, Token};
use crate::{http, text};

const TIMEOUT: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause before each further try of a read.
const PAUSES: [Duration; 2] = [Duration::from_millis(300), Duration::from_secs(1)];
/// No further try starts later than this after the first.
const RETRY_WINDOW: Duration = Duration::from_secs(4);
const MAX_REPLY_BYTES: u64 = 32 * 1024 * 1024;
const MAX_DOWNLOAD_BYTES: u64 = 256 * 1024 * 1024;
pub(super) const MAX_LOG_BYTES: usize = 64 * 1024;
const MAX_MESSAGE_BYTES: usize = 400;
const MAX_LOG_REDIRECTS: u32 = 3;
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// Makes text safe as one segment of a path, or as a value in a query.
pub(super) fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

#[derive(Clone)]
pub(super) struct Client {
    pub location: Location,
    token: Token,
    agent: Agent,
}

#[derive(Clone)]
struct Call {
    method: Method,
    url: String,
    body: Option<Value>,
    is_log: bool,
}

impl Call {
    fn get(url: &str) -> Self {
        Self {
            method: Method::GET,
            url: url.to_owned(),
            body: None,
            is_log: false,
        }
    }
}

impl Client {
    pub fn new(location: Location, token: Token) -> Self {
        let config = http::client()
            .http_status_as_error(false)
            .max_redirects(0)
            .redirect_auth_headers(RedirectAuthHeaders::Never)
            .timeout_global(Some(TIMEOUT))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            // A write cannot be repeated, so it must not meet a connection that has gone stale.
            .max_idle_age(Duration::from_secs(2))
            .user_agent(concat!("ralph/", env!("CARGO_PKG_VERSION")));
        Self {
            location,
            token,
            agent: config.build().into(),
        }
    }

    /// Returns the URL of a path below the repository, such as `/issues/3`.
    pub fn url(&self, path: &str) -> String {
        let Location {
            api, owner, name, ..
        } = &self.location;
        format!("{api}/repos/{owner}/{name}{path}")
    }

    /// Reads a path below the repository.
    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.fetch(&self.url(path)).await?.json()
    }

    pub async fn fetch(&self, url: &str) -> Result<Reply> {
        self.read(Call::get(url)).await
    }

    /// Reads a path that names something just pushed, which a forge may not know for a moment.
    pub async fn fetch_after_push(&self, path: &str) -> Result<Reply> {
        let url = self.url(path);
        for pause in PAUSES {
            match self.fetch(&url).await {
                Err(ForgeError::NotFound { .. }) => tokio::time::sleep(pause).await,
                result => return result,
            }
        }
        self.fetch(&url).await
    }

    /// Downloads a log, and returns its end.
    pub async fn log(&self, url: &str) -> Result<String> {
        let call = Call {
            is_log: true,
            ..Call::get(url)
        };
        let reply = self.read(call).await?;
        let content_type = reply.header("content-type").unwrap_or_default();
        if content_type.starts_with("text/html") {
            // It is the page for signing in.
            let what = "log that the token may read".to_owned();
            return Err(ForgeError::NotFound { what });
        }
        Ok(self.token.hide_in(&text::decode(&reply.body)))
    }

    /// Writes to a path below the repository, once.
    pub async fn write(&self, method: Method, path: &str, body: Value) -> Result<Reply> {
        self.write_to(method, &self.url(path), body).await
    }

    pub async fn write_to(&self, method: Method, url: &str, body: Value) -> Result<Reply> {
        let call = Call {
            method,
            body: Some(body),
            ..Call::get(url)
        };
        self.send(call).await
    }

    pub async fn delete(&self, path: &str) -> Result<Reply> {
        let call = Call {
            method: Method::DELETE,
            ..Call::get(&self.url(path))
        };
        self.send(call).await
    }

    async fn read(&self, call: Call) -> Result<Reply> {
        let start = Instant::now();
        for pause in PAUSES {
            let result = self.send(call.clone()).await;
            let Err(ForgeError::Passing { retry_after, .. }) = &result else {
                return result;
            };
            let pause = pause.max(retry_after.unwrap_or_default());
            if start.elapsed() + pause > RETRY_WINDOW {
                return result;
            }
            tokio::time::sleep(pause).await;
        }
        self.send(call).await
    }

    async fn send(&self, call: Call) -> Result<Reply> {
        let client = self.clone();
        let sending = tokio::task::spawn_blocking(move || {
            let reply = client.exchange(&call);
            let reply =
                reply.map_err(|error| ForgeError::passing(client.quote(&error.to_string())));
            client.judge(&call, reply?)
        });
        sending.await.map_err(ForgeError::passing)?
    }

    fn exchange(&self, call: &Call) -> Result<Reply, ureq::Error> {
        let mut request = Request::builder()
            .method(call.method.clone())
            .uri(&call.url)
            .header("Accept", "application/vnd.github+json, */*");
        if self.is_signed(call) {
            request = request.header("Authorization", self.token.authorization());
        }
        let response = match &call.body {
            Some(body) => {
                let request = request.header("Content-Type", "application/json");
                self.agent.run(request.body(body.to_string())?)?
            }
            None => {
                let redirects = if call.is_log { MAX_LOG_REDIRECTS } else { 0 };
                let request = self.agent.configure_request(request.body(())?);
                self.agent.run(request.max_redirects(redirects).build())?
            }
        };

        let (head, body) = response.into_parts();
        let mut reader = body.into_reader();
        let mut body = Vec::new();
        if call.is_log {
            body = end_of(reader.take(MAX_DOWNLOAD_BYTES))?;
        } else {
            (&mut reader)
                .take(MAX_REPLY_BYTES + 1)
                .read_to_end(&mut body)?;
        }
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            body,
        })
    }

    /// Gitea's web pages take no token, so they get none.
    fn is_signed(&self, call: &Call) -> bool {
        call.body.is_some() || call.url.starts_with(&format!("{}/", self.location.api))
    }

    /// Passes a good reply, and turns any other into its error.
    fn judge(&self, call: &Call, reply: Reply) -> Result<Reply> {
        let status = reply.status;
        if reply.body.len() as u64 > MAX_REPLY_BYTES {
            let message = format!("its reply is over {} MB", MAX_REPLY_BYTES >> 20);
            return Err(ForgeError::Refused { status, message });
        }
        if (200..300).contains(&status) {
            return Ok(reply);
        }

        let message = self.quote(&reply.message());
        let path = call.url.trim_start_matches(&self.location.api);
        let path = path.split('?').next().unwrap_or_default();
        let asked_wait = reply.asked_wait();
        let names_a_limit = asked_wait.is_some() || message.to_lowercase().contains("rate limit");
        if status == 429 || (status == 403 && names_a_limit) {
            return Err(reply.rate_limit());
        }
        Err(match status {
            300..=399 => ForgeError::Refused {
                status,
                message: format!("{path} has moved"),
            },
            401 => ForgeError::BadToken {
                origin: self.token.origin().to_owned(),
            },
            403 => ForgeError::Forbidden {
                request: format!("{} {path}", call.method),
                message,
            },
            404 | 410 => ForgeError::NotFound {
                what: path.to_owned(),
            },
            408 | 500.. => ForgeError::Passing {
                retry_after: asked_wait,
                cause: format!("HTTP {status}: {message}"),
            },
            _ => ForgeError::Refused { status, message },
        })
    }

    /// Makes another's words fit for an error message.
    fn quote(&self, words: &str) -> String {
        text::line(&self.token.hide_in(words), MAX_MESSAGE_BYTES)
    }
}

/// Reads to the end, and keeps only the last [`MAX_LOG_BYTES`].
fn end_of(mut reader: impl Read) -> io::Result<Vec<u8>> {
    let mut kept = Vec::new();
    while (&mut reader)
        .take(MAX_LOG_BYTES as u64)
        .read_to_end(&mut kept)?
        > 0
    {
        kept.drain(..kept.len().saturating_sub(MAX_LOG_BYTES));
    }
    Ok(kept)
}
