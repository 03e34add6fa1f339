//! Reads a request to the model, in whichever API it came.

use serde_json::Value;

/// Every message that Ralph writes has one of these headings. They tell it apart from the text
/// that the agent itself adds in the user's name.
const RALPH_HEADINGS: [&str; 3] = ["# From Ralph", "## The request", "## Your answer"];

/// One request of the agent to the model.
#[derive(Clone)]
pub struct Ask {
    /// Ralph's latest message.
    pub prompt: String,
    /// How many tool calls the model has made since that message.
    pub step: usize,
    /// The whole request.
    pub body: Value,
}

impl Ask {
    pub(super) fn from_body(body: Value) -> Self {
        let mut prompt = String::new();
        let mut step = 0;
        for message in messages(&body) {
            if let Some(text) = text_from_ralph(message) {
                prompt = text.to_owned();
                step = 0;
            } else if is_tool_call(message) {
                step += 1;
            }
        }
        Self { prompt, step, body }
    }

    /// Returns whether this is the conversation that does the work: it has tools, and Ralph spoke.
    pub(super) fn is_main_conversation(&self) -> bool {
        !elements(&self.body["tools"]).is_empty() && !self.prompt.is_empty()
    }

    /// Returns the whole request as text, for searching.
    pub fn transcript(&self) -> String {
        self.body.to_string()
    }
}

/// Returns the conversation, which the Responses API calls `input`.
fn messages(body: &Value) -> &[Value] {
    elements(body.get("messages").unwrap_or(&body["input"]))
}

fn is_tool_call(message: &Value) -> bool {
    let blocks = elements(&message["content"]);
    message["tool_calls"].is_array()
        || message["type"] == "function_call"
        || blocks.iter().any(|block| block["type"] == "tool_use")
}

/// Returns the last text in the message that Ralph wrote.
fn text_from_ralph(message: &Value) -> Option<&str> {
    if message["role"] != "user" {
        return None;
    }
    let texts = match &message["content"] {
        Value::Array(blocks) => blocks.iter().map(|block| &block["text"]).collect(),
        text => vec![text],
    };
    texts
        .into_iter()
        .filter_map(Value::as_str)
        .rfind(|text| RALPH_HEADINGS.iter().any(|heading| text.contains(heading)))
}

/// Returns the elements of an array. Any other value has none.
fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
