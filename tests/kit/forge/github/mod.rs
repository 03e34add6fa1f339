//! A scripted GitHub Enterprise Server with one repository, whose git is real.
//!
//! Every REST request and reply is held to GitHub's published description, in `openapi`. GraphQL
//! is no part of that description, so the three operations that Ralph uses are not checked.

mod checks;
mod git;
mod issues;
mod openapi;
mod pulls;
mod routes;
mod state;

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use self::git::Bare;
use self::openapi::Description;
use self::state::State;
use super::Who;
use crate::kit::http::{Request, respond, response, serve_requests};

pub(super) const NAME: &str = "shop";
pub(super) const ACTIONS_LOGIN: &str = "github-actions[bot]";
const API: &str = "/api/v3";
const REPOSITORY: &str = "/maintainer/shop";

pub(super) fn token_of(login: &str) -> String {
    format!(
        "ghp_{:016x}0123456789abcdefghij",
        ralph::text::digest(login)
    )
}

pub struct GitHub {
    state: Mutex<State>,
    bare: Arc<Bare>,
    description: Option<&'static Description>,
    violations: Mutex<Vec<String>>,
}

/// A request to the API by someone who is signed in.
struct Call {
    login: &'static str,
    method: String,
    /// The path below the API's base.
    path: String,
    query: HashMap<String, String>,
    body: Value,
}

impl Call {
    fn query(&self, name: &str) -> Option<&str> {
        self.query.get(name).map(String::as_str)
    }

    fn text(&self, field: &str) -> String {
        self.body[field].as_str().unwrap_or_default().to_owned()
    }
}

struct Reply {
    status: u16,
    headers: Vec<String>,
    /// Null for a reply with no body.
    body: Value,
}

impl Reply {
    fn new(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body,
        }
    }

    fn failure(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "message": message }))
    }

    fn not_found() -> Self {
        Self::failure(404, "Not Found")
    }

    fn invalid(message: &str) -> Self {
        let errors = json!([{ "code": "custom", "message": message }]);
        Self::new(
            422,
            json!({ "message": "Validation Failed", "errors": errors }),
        )
    }

    fn into_bytes(mut self) -> Vec<u8> {
        self.headers
            .push(format!("date: {}", chrono::Utc::now().to_rfc2822()));
        let body = match self.body {
            Value::Null => String::new(),
            body => body.to_string(),
        };
        response(self.status, "application/json", &self.headers, body)
    }
}

impl GitHub {
    pub(super) fn start() -> Arc<Self> {
        let bare = Arc::new(Bare::new());
        let github = Arc::new(Self {
            state: Mutex::new(State::new(Arc::clone(&bare))),
            bare,
            description: Description::installed(),
            violations: Mutex::default(),
        });
        let weak = Arc::downgrade(&github);
        github.state().log_store = serve_requests(move |request, stream| {
            if let Some(github) = weak.upgrade() {
                respond(stream, 200, "text/plain", github.stored_log(request));
            }
        });
        github
    }

    /// Returns whether GitHub's description is installed, so that violations are noticed.
    pub fn is_validated(&self) -> bool {
        self.description.is_some()
    }

    /// Returns the violations so far, which then no longer fail the test.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut self.violations.lock().unwrap())
    }

    /// Returns what would be wrong with a reply of 200 to a GET of this path below the API's base.
    pub fn check_reply(&self, path: &str, mut body: Value) -> Result<(), String> {
        let operation = self.description.unwrap().operation("GET", path)?;
        operation.complete_and_check_reply(200, &mut body)
    }

    /// Makes this a repository whose plan has no draft pull requests.
    pub fn refuse_drafts(&self) {
        self.state().allows_drafts = false;
    }

    pub(super) fn protect(&self, branch: &str) {
        self.bare.protect(branch);
    }

    pub(super) fn answer(&self, request: &Request) -> Vec<u8> {
        let login = signed_in_as(request);
        let (path, query) = request.target();
        if path.starts_with(&format!("{REPOSITORY}.git/")) {
            return self.answer_git(request, login);
        }
        let Some(login) = login else {
            return Reply::failure(401, "Bad credentials").into_bytes();
        };

        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let call = Call {
            login,
            method: request.method.clone(),
            path: path.strip_prefix(API).unwrap_or(path).to_owned(),
            query: pairs
                .map(|(name, value)| (decode(name), decode(value)))
                .collect(),
            body: serde_json::from_slice(&request.body).unwrap_or_default(),
        };
        self.state().web = format!("http://{}", request.header("host"));
        if path == "/api/graphql" {
            return self.state().graphql(&call).into_bytes();
        }
        let reply = self.answer_rest(&call).unwrap_or_else(|violation| {
            let violation = format!("{} {}: {violation}", request.method, request.path);
            self.violations.lock().unwrap().push(violation.clone());
            Reply::failure(400, &violation)
        });
        reply.into_bytes()
    }

    fn answer_rest(&self, call: &Call) -> Result<Reply, String> {
        let find = |it: &'static Description| it.operation(&call.method, &call.path);
        let operation = self.description.map(find).transpose()?;
        if let Some(operation) = &operation {
            operation.check_request(&call.query, &call.body)?;
        }
        let reply = self.state().route(call);
        let mut reply = reply.ok_or("the scripted GitHub has no such operation")?;
        if let Some(operation) = &operation {
            operation.complete_and_check_reply(reply.status, &mut reply.body)?;
        }
        Ok(reply)
    }

    fn answer_git(&self, request: &Request, login: Option<&str>) -> Vec<u8> {
        if !request.path.contains("git-receive-pack") {
            return self.bare.serve(request);
        }
        let Some(login) = login else {
            let challenge = r#"www-authenticate: Basic realm="GitHub""#.to_owned();
            return response(401, "text/plain", &[challenge], "Sign in to push.");
        };
        if !state::can_write(login) {
            return response(403, "text/plain", &[], "Permission denied.");
        }
        let mut state = self.state();
        let reply = self.bare.serve(request);
        state.follow_branches();
        reply
    }

    /// GitHub keeps logs on another host, which must never get a token.
    fn stored_log(&self, request: &Request) -> String {
        if !request.header("authorization").is_empty() {
            let violation = "a token was sent to the host of the logs".to_owned();
            self.violations.lock().unwrap().push(violation);
        }
        self.state().log_of(request.path.trim_start_matches('/'))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn signed_in_as(request: &Request) -> Option<&'static str> {
    let (scheme, credentials) = request.header("authorization").split_once(' ')?;
    let mut token = credentials.to_owned();
    if scheme.eq_ignore_ascii_case("basic") {
        let pair = String::from_utf8(BASE64_STANDARD.decode(credentials).ok()?).ok()?;
        token = pair.split_once(':')?.1.to_owned();
    }
    let mut logins = Who::ALL.map(Who::login).into_iter().chain([ACTIONS_LOGIN]);
    logins.find(|login| token_of(login) == token)
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}
