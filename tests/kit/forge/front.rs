//! What stands before either server: it counts Ralph's requests, and makes them fail on demand.

use std::io::Write;
use std::sync::{Arc, Mutex};

use chrono::Utc;
use serde_json::json;

use super::{Server, Who};
use crate::kit::http::{Request, response, serve_requests};

#[derive(Clone, Debug)]
pub enum Fault {
    /// A reply with this status, such as 502, whose message quotes the request's token.
    Status(u16),
    /// A 429 with `Retry-After`, in seconds.
    RateLimit(u64),
    /// GitHub's hourly limit: a 403 that names the time, so many seconds on, at which it ends.
    HourlyLimit(i64),
    BadToken,
    /// A redirect to this URL.
    Redirect(String),
    /// The connection is lost before the forge gets the request.
    DropBefore,
    /// The request takes effect, and the connection is lost before the reply.
    DropAfter,
    /// The request takes effect, and the reply's end is lost.
    CutOff,
}

struct Injection {
    times: usize,
    matching: String,
    fault: Fault,
}

pub(super) struct Front {
    server: Server,
    requests: Mutex<Vec<String>>,
    injections: Mutex<Vec<Injection>>,
}

impl Front {
    /// Starts a front, and returns it with its URL.
    pub fn start(server: Server) -> (Arc<Self>, String) {
        let front = Arc::new(Self {
            server,
            requests: Mutex::default(),
            injections: Mutex::default(),
        });
        // The listener never ends, so it must not keep the server's files alive.
        let weak = Arc::downgrade(&front);
        let url = serve_requests(move |request, stream| {
            if let Some(front) = weak.upgrade() {
                let _ = stream.write_all(&front.answer(request));
            }
        });
        (front, url)
    }

    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub fn inject(&self, times: usize, matching: &str, fault: Fault) {
        self.injections.lock().unwrap().push(Injection {
            times,
            matching: matching.to_owned(),
            fault,
        });
    }

    pub fn heal(&self) {
        self.injections.lock().unwrap().clear();
    }

    fn answer(&self, request: &Request) -> Vec<u8> {
        const LOST_BYTES: usize = 10;

        let authorization = request.header("authorization");
        let people = [Who::Maintainer, Who::Stranger].map(|who| self.server.token(who));
        let is_a_persons = people.iter().any(|token| authorization.ends_with(token));
        if is_a_persons || !request.path.starts_with("/api/") {
            return self.pass_on(request);
        }

        let line = format!("{} {}", request.method, request.path);
        self.requests.lock().unwrap().push(line.clone());
        let Some(fault) = self.next_fault(&line) else {
            return self.pass_on(request);
        };
        match fault {
            Fault::Status(status) => failure(status, &[], &format!("Failed for {authorization}")),
            Fault::RateLimit(seconds) => {
                failure(429, &[format!("retry-after: {seconds}")], "Slow down")
            }
            Fault::HourlyLimit(seconds) => {
                let now = Utc::now();
                let headers = [
                    format!("date: {}", now.to_rfc2822()),
                    "x-ratelimit-remaining: 0".to_owned(),
                    format!("x-ratelimit-reset: {}", now.timestamp() + seconds),
                ];
                failure(403, &headers, "API rate limit exceeded")
            }
            Fault::BadToken => failure(401, &[], "Bad credentials"),
            Fault::Redirect(url) => failure(301, &[format!("location: {url}")], "Moved"),
            Fault::DropBefore => Vec::new(),
            Fault::DropAfter => {
                self.pass_on(request);
                Vec::new()
            }
            Fault::CutOff => {
                let mut reply = self.pass_on(request);
                reply.truncate(reply.len() - LOST_BYTES);
                reply
            }
        }
    }

    fn next_fault(&self, line: &str) -> Option<Fault> {
        let mut injections = self.injections.lock().unwrap();
        let injection = injections.iter_mut().find(|injection| {
            let mut words = injection.matching.split_whitespace();
            injection.times > 0 && words.all(|word| line.contains(word))
        })?;
        injection.times -= 1;
        Some(injection.fault.clone())
    }

    fn pass_on(&self, request: &Request) -> Vec<u8> {
        match &self.server {
            Server::GitHub(github) => github.answer(request),
            Server::Gitea(gitea) => gitea.answer(request),
        }
    }
}

fn failure(status: u16, headers: &[String], message: &str) -> Vec<u8> {
    let body = json!({ "message": message }).to_string();
    response(status, "application/json", headers, body)
}
