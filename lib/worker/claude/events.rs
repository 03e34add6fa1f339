//! Reads Claude Code's JSON events into a draft of the reply, as they arrive.

use chrono::Utc;
use serde_json::Value;

use super::background::Farewell;
use super::{account, usage};
use crate::policy::session::Context;
use crate::text;
use crate::worker::{Draft, Live, claude_hooks};

/// The types of the CLI's events. Any other JSON in the output is not the CLI's.
const EVENT_TYPES: [&str; 6] = [
    "result",
    "assistant",
    "user",
    "system",
    "rate_limit_event",
    "stream_event",
];

/// The model that is named in a message which the CLI wrote itself, to report a failure.
const NO_MODEL: &str = "<synthetic>";

/// The most bytes that are kept of earlier results when another follows them.
const MAX_EARLIER_RESULT_BYTES: usize = 64_000;

/// What must be remembered between events, besides the reply.
#[derive(Debug, Default)]
pub(in crate::worker) struct Memo {
    /// The latest report on the account's usage limit.
    pub(super) rate_limit: Value,
    /// The latest message that the CLI wrote itself.
    pub(super) own_words: String,
    /// The id of the latest request whose tokens were counted.
    counted_request: Value,
    farewell: Farewell,
}

/// Takes one event into the draft, and returns what there is to show of it.
pub(super) fn read(event: Value, draft: &mut Draft) -> Vec<Live> {
    let kind = event["type"].as_str().unwrap_or_default();
    if !EVENT_TYPES.contains(&kind) {
        return Vec::new();
    }
    draft.structured = true;
    if let Some(session) = session_id(&event) {
        draft.reply.session = Some(session);
    }

    match kind {
        "assistant" => return read_message(&event, draft),
        "result" => read_result(event, draft),
        "rate_limit_event" => {
            let report = event.get("rate_limit_info").unwrap_or(&event);
            draft.memo.rate_limit = report.clone();
            return Vec::from_iter(account::quota_in(report, Utc::now()).map(Live::Quota));
        }
        "system" => read_news_of_the_cli(&event, draft),
        _ => {}
    }
    Vec::new()
}

/// Returns the id of the session, from any of the places where an event may have it.
pub(super) fn session_id(event: &Value) -> Option<String> {
    let places = [
        &event["session_id"],
        &event["sessionId"],
        &event["metadata"]["session_id"],
    ];
    let id = places.into_iter().find_map(Value::as_str)?;
    Some(id.to_owned())
}

fn read_news_of_the_cli(event: &Value, draft: &mut Draft) {
    let list = |key: &str| event[key].as_array().into_iter().flatten();
    match event["subtype"].as_str() {
        Some("init") => {
            for server in list("mcp_servers").filter(|server| server["status"] == "failed") {
                let name = text::excerpt(server["name"].as_str().unwrap_or_default());
                let warning =
                    format!("the MCP server `{name}` did not start; its tools are missing");
                draft.reply.warnings.push(warning);
            }
        }
        Some("background_tasks_changed") => {
            draft.has_background_tasks = list("tasks").next().is_some();
            draft.awaits_background_tasks &= draft.has_background_tasks;
        }
        _ => {}
    }
}

/// Keeps a result. More may follow, while subagents or commands are at work in the background.
fn read_result(mut result: Value, draft: &mut Draft) {
    let subagents = |key: &str| result["subagent_stats"][key].as_u64().unwrap_or(0);
    let ended = subagents("completed").saturating_add(subagents("failed"));
    let has_no_subagents = subagents("started_in_background") <= ended;
    let is_waiting = result["is_error"] != true && !draft.memo.farewell.is_said();
    draft.awaits_background_tasks = draft.has_background_tasks && is_waiting;
    draft.complete = has_no_subagents && !draft.awaits_background_tasks;

    let said = result["result"]
        .as_str()
        .filter(|_| result["is_error"] != true);
    let is_the_first = draft.reply.fields.is_null();
    if is_the_first && let Some(whole) = said.and_then(|said| draft.memo.farewell.before(said)) {
        result["result"] = whole.into();
    }

    // A background task's closing remark does not take back what the worker said before it.
    if result["is_error"] != true
        && let Some(earlier) = draft.reply.fields["result"].as_str()
        && let Some(later) = result["result"].as_str()
    {
        let earlier = text::ends(earlier, MAX_EARLIER_RESULT_BYTES);
        result["result"] = format!("{earlier}\n\n{later}").into();
    }
    draft.reply.fields = result;
}

/// Reads a message from the model, and returns what it said and did.
fn read_message(event: &Value, draft: &mut Draft) -> Vec<Live> {
    draft.complete = false;
    draft.awaits_background_tasks = false;
    let message = &event["message"];
    if message["model"] == NO_MODEL {
        let words = message["content"][0]["text"].as_str();
        draft.memo.own_words = words.unwrap_or_default().to_owned();
    }

    // A request's input is the whole conversation, so it measures the context. A subagent's
    // conversation is another one.
    let input = usage::input_of(&message["usage"]);
    let is_subagent = !event["parent_tool_use_id"].is_null();
    if input.tokens > 0 && !is_subagent {
        draft.reply.context = Some(Context {
            tokens: input.tokens,
            window: None,
        });
    }

    // A call that is killed gives no result, so its requests are counted as they pass. The events
    // of one request share an id.
    if draft.memo.counted_request != message["id"] {
        draft.memo.counted_request = message["id"].clone();
        usage::add_tokens(&mut draft.reply.usage, input);
    }

    let blocks = message["content"].as_array().into_iter().flatten();
    if !is_subagent {
        blocks
            .clone()
            .for_each(|block| draft.memo.farewell.see(block));
    }
    blocks.filter_map(read_block).collect()
}

/// Returns what there is to show of one block of a message.
fn read_block(block: &Value) -> Option<Live> {
    let field = |key: &str| block[key].as_str().map(str::to_owned);
    match block["type"].as_str()? {
        "text" => Some(Live::Text(field("text")?)),
        "thinking" => Some(Live::Reasoning(field("thinking")?)),
        "tool_use" => Some(Live::Tool {
            name: field("name")?,
            detail: claude_hooks::detail(&block["input"]),
        }),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_events_of_one_request_are_counted_once() {
        let mut draft = Draft::default();
        for id in ["first", "first", "second"] {
            let message = json!({ "id": id, "usage": { "input_tokens": 10 } });
            read(
                json!({ "type": "assistant", "message": message }),
                &mut draft,
            );
        }

        assert_eq!(draft.reply.usage.tokens, 20);
    }

    #[test]
    fn a_later_result_adds_to_an_earlier_one() {
        let mut draft = Draft::default();
        read(json!({ "type": "result", "result": "Done." }), &mut draft);
        read(json!({ "type": "result", "result": "Noted." }), &mut draft);

        assert_eq!(draft.reply.fields["result"], "Done.\n\nNoted.");
    }
}
