//! A scripted model on loopback. It speaks the APIs of Claude Code, Hermes and Codex, and makes them run real tools.

use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

pub const GOING: &str = "Worked on it\n---RALPH_STATUS---\nSTATUS: IN_PROGRESS\nEXIT_SIGNAL: false\n---END_RALPH_STATUS---";
pub const DONE: &str =
    "All done\n---RALPH_STATUS---\nSTATUS: COMPLETE\nEXIT_SIGNAL: true\n---END_RALPH_STATUS---";

/// One request of the agent's main conversation.
#[derive(Clone)]
pub struct Ask {
    /// Ralph's latest message.
    pub prompt: String,
    /// The tool calls since that message.
    pub step: usize,
    pub body: Value,
}

pub enum Say {
    Text(String),
    /// With this many tokens of context.
    Large(String, u64),
    Shell(String),
    Refuse(u16, String),
    /// Begins a reply, and never goes on.
    Stall,
}

pub fn text(text: impl ToString) -> Say {
    Say::Text(text.to_string())
}

pub fn shell(command: impl ToString) -> Say {
    Say::Shell(command.to_string())
}

pub struct Model {
    pub url: String,
    asks: Arc<Mutex<Vec<Ask>>>,
}

/// Serves each connection on a thread of its own, and returns the address.
pub fn serve(handle: impl Fn(&str, &[u8], &mut TcpStream) + Send + Sync + 'static) -> String {
    let (listener, handle) = (TcpListener::bind("127.0.0.1:0").unwrap(), Arc::new(handle));
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let handle = handle.clone();
            std::thread::spawn(move || {
                request(&mut stream).map(|(path, body)| handle(&path, &body, &mut stream))
            });
        }
    });
    url
}

fn request(stream: &mut TcpStream) -> Option<(String, Vec<u8>)> {
    let (mut bytes, mut chunk) = (Vec::new(), [0; 65536]);
    loop {
        let size = stream.read(&mut chunk).ok().filter(|size| *size > 0)?;
        bytes.extend(&chunk[..size]);
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut head = httparse::Request::new(&mut headers);
        if let httparse::Status::Complete(start) = head.parse(&bytes).ok()? {
            let length = head
                .headers
                .iter()
                .find(|header| header.name.eq_ignore_ascii_case("content-length"));
            if bytes.len()
                >= start
                    + length.map_or(Some(0), |header| {
                        String::from_utf8_lossy(header.value).parse().ok()
                    })?
            {
                return Some((head.path?.into(), bytes[start..].into()));
            }
        }
    }
}

pub fn respond(stream: &mut TcpStream, status: u16, kind: &str, body: impl AsRef<[u8]>) {
    let head = format!(
        "HTTP/1.1 {status} X\r\ncontent-type: {kind}\r\ncontent-length: {}\r\nx-should-retry: false\r\nconnection: close\r\n\r\n",
        body.as_ref().len()
    );
    let _ = stream.write_all(&[head.as_bytes(), body.as_ref()].concat());
}

/// Holds the connection until the other side gives up.
pub fn stall(stream: &mut TcpStream, kind: &str) {
    let _ = write!(stream, "HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n\r\n")
        .and_then(|()| stream.read(&mut [0]));
}

fn ask(body: Value) -> Ask {
    let (mut prompt, mut step) = (String::new(), 0);
    for message in body["messages"]
        .as_array()
        .or(body["input"].as_array())
        .into_iter()
        .flatten()
    {
        let blocks = message["content"]
            .as_array()
            .cloned()
            .unwrap_or_else(|| vec![json!({ "text": message["content"] })]);
        step += usize::from(
            message["tool_calls"].is_array()
                || message["type"] == "function_call"
                || blocks.iter().any(|block| block["type"] == "tool_use"),
        );
        let mut texts = blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .filter(|_| message["role"] == "user");
        if let Some(own) = texts.rfind(|text| {
            ["# From Ralph", "## The request", "## Your answer"]
                .iter()
                .any(|mark| text.contains(mark))
        }) {
            (prompt, step) = (own.into(), 0);
        }
    }
    Ask { prompt, step, body }
}

impl Model {
    pub fn start(script: impl Fn(&Ask) -> Say + Send + Sync + 'static) -> Self {
        let asks = Arc::new(Mutex::new(Vec::new()));
        let heard = asks.clone();
        let url = serve(move |path, body, stream| {
            let ask = ask(serde_json::from_slice(body).unwrap_or_default());
            if ask.body.is_null() || path.contains("count_tokens") {
                return respond(
                    stream,
                    200,
                    "application/json",
                    json!({ "input_tokens": 100, "data": [{ "id": "scripted" }] }).to_string(),
                );
            }
            let is_main = ask.body["tools"]
                .as_array()
                .is_some_and(|tools| !tools.is_empty())
                && !ask.prompt.is_empty();
            heard.lock().unwrap().extend(is_main.then(|| ask.clone()));
            let (words, command, tokens) = match if is_main { script(&ask) } else { text("ok") } {
                Say::Text(words) => (words, None, 1000),
                Say::Large(words, tokens) => (words, None, tokens),
                Say::Shell(command) => (String::new(), Some(command), 1000),
                Say::Refuse(status, message) => {
                    let kind = [
                        (401, "authentication_error"),
                        (429, "rate_limit_error"),
                        (529, "overloaded_error"),
                    ]
                    .into_iter()
                    .find(|(known, _)| *known == status);
                    let error = json!({ "type": "error", "error": { "type": kind.map_or("invalid_request_error", |(_, kind)| kind), "message": message } });
                    return respond(stream, status, "application/json", error.to_string());
                }
                Say::Stall => return stall(stream, "text/event-stream"),
            };
            let api = if path.contains("/responses") {
                responses
            } else if path.contains("/chat/") {
                chat
            } else {
                messages
            };
            let (whole, events) = api(
                &ask.body,
                &format!("id_{}", fastrand::u64(..)),
                &words,
                command,
                tokens,
            );
            let event = |event: &Value| {
                format!(
                    "{}data: {event}\n\n",
                    event["type"]
                        .as_str()
                        .map(|kind| format!("event: {kind}\n"))
                        .unwrap_or_default()
                )
            };
            match ask.body["stream"] == true {
                true => respond(
                    stream,
                    200,
                    "text/event-stream",
                    events.iter().map(event).collect::<String>()
                        + if path.contains("/chat/") {
                            "data: [DONE]\n\n"
                        } else {
                            ""
                        },
                ),
                false => respond(stream, 200, "application/json", whole.to_string()),
            }
        });
        Self { url, asks }
    }

    pub fn asks(&self) -> Vec<Ask> {
        self.asks.lock().unwrap().clone()
    }
}

fn messages(
    body: &Value,
    id: &str,
    words: &str,
    command: Option<String>,
    tokens: u64,
) -> (Value, Vec<Value>) {
    let (block, opening, delta, stop) = match command.map(|command| json!({ "command": command })) {
        Some(input) => {
            let block = |input: &Value| json!({ "type": "tool_use", "id": id, "name": "Bash", "input": input });
            (
                block(&input),
                block(&json!({})),
                json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
                "tool_use",
            )
        }
        None => (
            json!({ "type": "text", "text": words }),
            json!({ "type": "text", "text": "" }),
            json!({ "type": "text_delta", "text": words }),
            "end_turn",
        ),
    };
    let message = |content: Value, stop: Value| json!({ "id": id, "type": "message", "role": "assistant", "model": body["model"], "content": content, "stop_reason": stop, "usage": { "input_tokens": tokens, "output_tokens": 50 } });
    let events = vec![
        json!({ "type": "message_start", "message": message(json!([]), Value::Null) }),
        json!({ "type": "content_block_start", "index": 0, "content_block": opening }),
        json!({ "type": "content_block_delta", "index": 0, "delta": delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({ "type": "message_delta", "delta": { "stop_reason": stop }, "usage": { "output_tokens": 50 } }),
        json!({ "type": "message_stop" }),
    ];
    (message(json!([block]), stop.into()), events)
}

fn chat(
    _: &Value,
    id: &str,
    words: &str,
    command: Option<String>,
    tokens: u64,
) -> (Value, Vec<Value>) {
    let (mut message, stop) = (
        json!({ "role": "assistant", "content": words }),
        if command.is_some() {
            "tool_calls"
        } else {
            "stop"
        },
    );
    if let Some(command) = command {
        message["tool_calls"] = json!([{ "index": 0, "id": id, "type": "function", "function": { "name": "terminal", "arguments": json!({ "command": command }).to_string() } }]);
    }
    let usage =
        json!({ "prompt_tokens": tokens, "completion_tokens": 50, "total_tokens": tokens + 50 });
    let reply = |choices: Value| json!({ "id": id, "model": "scripted", "choices": choices, "usage": usage });
    let events = [
        json!([{ "index": 0, "delta": message }]),
        json!([{ "index": 0, "delta": {}, "finish_reason": stop }]),
        json!([]),
    ]
    .map(reply);
    (
        reply(json!([{ "index": 0, "message": message, "finish_reason": stop }])),
        events.into(),
    )
}

fn responses(
    _: &Value,
    id: &str,
    words: &str,
    command: Option<String>,
    tokens: u64,
) -> (Value, Vec<Value>) {
    let item = match command {
        Some(command) => {
            json!({ "type": "function_call", "call_id": id, "name": "exec_command", "arguments": json!({ "cmd": command }).to_string() })
        }
        None => {
            json!({ "type": "message", "id": id, "role": "assistant", "content": [{ "type": "output_text", "text": words }] })
        }
    };
    let response = json!({ "id": id, "usage": { "input_tokens": tokens, "output_tokens": 50, "total_tokens": tokens + 50 } });
    let events = vec![
        json!({ "type": "response.created", "response": { "id": id } }),
        json!({ "type": "response.output_item.done", "item": item }),
        json!({ "type": "response.completed", "response": response }),
    ];
    (response, events)
}
