//! A scripted model on loopback. It speaks the APIs that Claude Code, Hermes and Codex use, and can
//! make them run real tools.

mod api;
mod ask;

use std::net::TcpStream;
use std::sync::{Arc, Mutex};

use indoc::indoc;
use serde_json::{Value, json};

use self::api::{Api, Content, Turn};
pub use self::ask::Ask;
use super::http::respond_with;
pub use super::http::{respond, serve, stall};

/// A final message which says that work remains.
pub const GOING: &str = indoc! {"
    Worked on it
    ---RALPH_STATUS---
    STATUS: IN_PROGRESS
    EXIT_SIGNAL: false
    ---END_RALPH_STATUS---"
};

/// A final message which claims that the work is done.
pub const DONE: &str = indoc! {"
    All done
    ---RALPH_STATUS---
    STATUS: COMPLETE
    EXIT_SIGNAL: true
    ---END_RALPH_STATUS---"
};

/// The tokens that the model reports for a request, unless it answers with [`Say::Large`].
pub const INPUT_TOKENS: u64 = 1000;
/// The tokens that the model reports for each answer.
pub const OUTPUT_TOKENS: u64 = 50;

const JSON: &str = "application/json";
const EVENT_STREAM: &str = "text/event-stream";

/// What the model does with one request.
pub enum Say {
    /// Ends its turn with this text.
    Text(String),
    /// Ends its turn with this text, and reports a context of this many tokens.
    Large(String, u64),
    /// Asks the agent to run this shell command.
    Shell(String),
    /// Gives this answer through Claude Code's tool for a `--json-schema`.
    Structured(Value),
    /// Calls this tool of Claude Code's, with this input.
    Tool(&'static str, Value),
    /// Does as the first says, and adds these lines to the head of its response.
    WithHeaders(Box<Say>, Vec<String>),
    /// Fails with this HTTP status and message.
    Refuse(u16, String),
    /// Begins a reply, and never goes on.
    Stall,
}

/// Short for [`Say::Text`].
pub fn text(text: impl ToString) -> Say {
    Say::Text(text.to_string())
}

/// Short for [`Say::Shell`].
pub fn shell(command: impl ToString) -> Say {
    Say::Shell(command.to_string())
}

/// A running model, and its record of what it was asked.
pub struct Model {
    pub url: String,
    asks: Arc<Mutex<Vec<Ask>>>,
}

impl Model {
    /// Starts a model that answers the agent's main conversation by the script. The agent's other
    /// requests, such as for a title, get a stock answer and are not recorded.
    pub fn start(script: impl Fn(&Ask) -> Say + Send + Sync + 'static) -> Self {
        let asks = Arc::new(Mutex::new(Vec::new()));
        let record = Arc::clone(&asks);
        let url = serve(move |path, body, stream| {
            let body: Value = serde_json::from_slice(body).unwrap_or_default();
            if body.is_null() || path.contains("count_tokens") {
                answer_lookup(stream);
                return;
            }

            let ask = Ask::from_body(body);
            let say = if ask.is_main_conversation() {
                record.lock().unwrap().push(ask.clone());
                script(&ask)
            } else {
                text("ok")
            };
            answer(stream, Api::at(path), &ask, say, &[]);
        });
        Self { url, asks }
    }

    /// Returns the requests of the main conversation so far, oldest first.
    pub fn asks(&self) -> Vec<Ask> {
        self.asks.lock().unwrap().clone()
    }
}

/// Answers a request for a count of tokens or for the list of models. One body serves both.
fn answer_lookup(stream: &mut TcpStream) {
    let body = json!({ "input_tokens": 100, "data": [{ "id": "scripted" }] });
    respond(stream, 200, JSON, body.to_string());
}

/// Does what the script said, in the form of the API that was asked.
fn answer(stream: &mut TcpStream, api: Api, ask: &Ask, say: Say, headers: &[String]) {
    let (content, input_tokens) = match say {
        Say::Text(text) => (Content::Text(text), INPUT_TOKENS),
        Say::Large(text, tokens) => (Content::Text(text), tokens),
        Say::Shell(command) => (Content::Shell(command), INPUT_TOKENS),
        Say::Structured(answer) => (Content::Tool("StructuredOutput", answer), INPUT_TOKENS),
        Say::Tool(name, input) => (Content::Tool(name, input), INPUT_TOKENS),
        Say::WithHeaders(say, headers) => return answer(stream, api, ask, *say, &headers),
        Say::Refuse(status, message) => return refuse(stream, status, &message),
        Say::Stall => return stall(stream, EVENT_STREAM),
    };
    let turn = Turn {
        id: format!("id_{}", fastrand::u64(..)),
        model: ask.body["model"].clone(),
        content,
        input_tokens,
    };
    if ask.body["stream"] == true {
        respond_with(
            stream,
            200,
            EVENT_STREAM,
            headers,
            api.streamed_reply(&turn),
        );
    } else {
        respond(stream, 200, JSON, api.whole_reply(&turn));
    }
}

fn refuse(stream: &mut TcpStream, status: u16, message: &str) {
    let kind = match status {
        401 => "authentication_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        _ => "invalid_request_error",
    };
    let body = json!({ "type": "error", "error": { "type": kind, "message": message } });
    respond(stream, status, JSON, body.to_string());
}
