//! Writes one turn of the model in each of the three APIs.

use serde_json::{Value, json};

use super::OUTPUT_TOKENS;

/// One successful answer of the model.
pub(super) struct Turn {
    pub id: String,
    /// The model's name, as the request gave it.
    pub model: Value,
    pub content: Content,
    pub input_tokens: u64,
}

pub(super) enum Content {
    Text(String),
    /// A call of the agent's shell tool, with this command.
    Shell(String),
    /// A call of a tool that only Claude Code has, by its name and its input.
    Tool(&'static str, Value),
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    /// Anthropic's Messages API, which Claude Code uses.
    Messages,
    /// OpenAI's Chat Completions API, which Hermes uses.
    Chat,
    /// OpenAI's Responses API, which Codex uses.
    Responses,
}

/// A turn in both of the forms in which a client can ask for it.
struct Reply {
    whole: Value,
    events: Vec<Value>,
}

impl Api {
    /// Returns the API that is served at this path.
    pub fn at(path: &str) -> Self {
        if path.contains("/responses") {
            Self::Responses
        } else if path.contains("/chat/") {
            Self::Chat
        } else {
            Self::Messages
        }
    }

    /// Returns the turn as one JSON document.
    pub fn whole_reply(self, turn: &Turn) -> String {
        self.reply(turn).whole.to_string()
    }

    /// Returns the turn as server-sent events.
    pub fn streamed_reply(self, turn: &Turn) -> String {
        let mut stream = String::new();
        for event in self.reply(turn).events {
            if let Some(kind) = event["type"].as_str() {
                stream += &format!("event: {kind}\n");
            }
            stream += &format!("data: {event}\n\n");
        }
        if self == Self::Chat {
            stream += "data: [DONE]\n\n";
        }
        stream
    }

    fn reply(self, turn: &Turn) -> Reply {
        match self {
            Self::Messages => messages_reply(turn),
            Self::Chat => chat_reply(turn),
            Self::Responses => responses_reply(turn),
        }
    }
}

/// A content block of the Messages API. A stream sends it `empty`, and then fills it by a `delta`.
struct Block {
    whole: Value,
    empty: Value,
    delta: Value,
    stop_reason: &'static str,
}

fn messages_block(turn: &Turn) -> Block {
    match &turn.content {
        Content::Text(text) => Block {
            whole: json!({ "type": "text", "text": text }),
            empty: json!({ "type": "text", "text": "" }),
            delta: json!({ "type": "text_delta", "text": text }),
            stop_reason: "end_turn",
        },
        Content::Shell(command) => tool_use(turn, "Bash", &json!({ "command": command })),
        Content::Tool(name, input) => tool_use(turn, name, input),
    }
}

fn tool_use(turn: &Turn, name: &str, input: &Value) -> Block {
    Block {
        whole: json!({ "type": "tool_use", "id": turn.id, "name": name, "input": input }),
        empty: json!({ "type": "tool_use", "id": turn.id, "name": name, "input": {} }),
        delta: json!({ "type": "input_json_delta", "partial_json": input.to_string() }),
        stop_reason: "tool_use",
    }
}

fn messages_reply(turn: &Turn) -> Reply {
    let block = messages_block(turn);
    let mut message = json!({
        "id": turn.id,
        "type": "message",
        "role": "assistant",
        "model": turn.model,
        "content": [],
        "stop_reason": null,
        "usage": { "input_tokens": turn.input_tokens, "output_tokens": OUTPUT_TOKENS },
    });
    let events = vec![
        json!({ "type": "message_start", "message": message }),
        json!({ "type": "content_block_start", "index": 0, "content_block": block.empty }),
        json!({ "type": "content_block_delta", "index": 0, "delta": block.delta }),
        json!({ "type": "content_block_stop", "index": 0 }),
        json!({
            "type": "message_delta",
            "delta": { "stop_reason": block.stop_reason },
            "usage": { "output_tokens": OUTPUT_TOKENS },
        }),
        json!({ "type": "message_stop" }),
    ];
    message["content"] = json!([block.whole]);
    message["stop_reason"] = json!(block.stop_reason);
    Reply {
        whole: message,
        events,
    }
}

fn chat_message(turn: &Turn) -> Value {
    match &turn.content {
        Content::Text(text) => json!({ "role": "assistant", "content": text }),
        Content::Tool(..) => unreachable!("only the Messages API has that tool"),
        Content::Shell(command) => json!({
            "role": "assistant",
            "content": "",
            "tool_calls": [{
                "index": 0,
                "id": turn.id,
                "type": "function",
                "function": {
                    "name": "terminal",
                    "arguments": json!({ "command": command }).to_string(),
                },
            }],
        }),
    }
}

fn chat_reply(turn: &Turn) -> Reply {
    let message = chat_message(turn);
    let reason = match turn.content {
        Content::Text(_) => "stop",
        Content::Shell(_) | Content::Tool(..) => "tool_calls",
    };
    let usage = json!({
        "prompt_tokens": turn.input_tokens,
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": turn.input_tokens + OUTPUT_TOKENS,
    });
    let completion = |choices: Value| {
        json!({
            "id": turn.id,
            "model": "scripted",
            "choices": choices,
            "usage": usage,
        })
    };
    Reply {
        whole: completion(json!([{ "index": 0, "message": message, "finish_reason": reason }])),
        events: vec![
            completion(json!([{ "index": 0, "delta": message }])),
            completion(json!([{ "index": 0, "delta": {}, "finish_reason": reason }])),
            completion(json!([])),
        ],
    }
}

fn responses_item(turn: &Turn) -> Value {
    match &turn.content {
        Content::Text(text) => json!({
            "type": "message",
            "id": turn.id,
            "role": "assistant",
            "content": [{ "type": "output_text", "text": text }],
        }),
        Content::Tool(..) => unreachable!("only the Messages API has that tool"),
        Content::Shell(command) => json!({
            "type": "function_call",
            "call_id": turn.id,
            "name": "exec_command",
            "arguments": json!({ "cmd": command }).to_string(),
        }),
    }
}

fn responses_reply(turn: &Turn) -> Reply {
    let response = json!({
        "id": turn.id,
        "usage": {
            "input_tokens": turn.input_tokens,
            "output_tokens": OUTPUT_TOKENS,
            "total_tokens": turn.input_tokens + OUTPUT_TOKENS,
        },
    });
    let events = vec![
        json!({ "type": "response.created", "response": { "id": turn.id } }),
        json!({ "type": "response.output_item.done", "item": responses_item(turn) }),
        json!({ "type": "response.completed", "response": response }),
    ];
    Reply {
        whole: response,
        events,
    }
}
