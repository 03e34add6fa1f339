//! Completes the reply once Claude Code has exited, and tells whether the call failed.

use std::mem;

use serde_json::Value;

use super::{Format, account, denials, events, usage};
use crate::policy::budget::Usage;
use crate::policy::failure::{Failure, Kind};
use crate::text::{self, re};
use crate::worker::{Draft, Finished, Reply};

/// A warning about the folder's trust, such as `this workspace has not been trusted`.
const TRUST_WARNING: &str = r"(?i-u)\btrust(ed)?\b";
const MAX_TRUST_WARNINGS: usize = 2;
const MAX_WARNING_BYTES: usize = 400;

/// The type of a limit that holds for one family of models, such as `seven_day_opus`.
const ONE_MODEL_LIMIT: &str = "opus|sonnet|haiku|fable";

/// The characters that a line of JSON can start with.
const JSON_LINE_STARTS: [char; 5] = ['{', '[', '"', '}', ']'];

/// Turns the draft into the reply. `earlier_totals` are the session's before this call, if the CLI
/// may have carried them on.
pub(super) fn complete(
    mut draft: Draft,
    finished: &Finished,
    format: Format,
    earlier_totals: Option<Usage>,
) -> Reply {
    let mut reply = mem::take(&mut draft.reply);
    reply.warnings.extend(trust_warnings(&finished.stderr));

    let mut result = mem::take(&mut reply.fields);
    if !draft.structured && format == Format::Json {
        // The results that Ralph's bash predecessor accepted have no `type`. Such an object counts
        // only if it is the whole output.
        result = serde_json::from_str(&finished.stdout).unwrap_or_default();
        reply.session = events::session_id(&result);
    }

    if result.is_object() {
        usage::account(&mut reply, &result, earlier_totals);
        read_result(&mut reply, &result, &finished.stderr);
    } else if draft.structured || finished.code != 0 || finished.stdout.trim().is_empty() {
        let failure = failure_without_result(&draft, finished);
        // A CLI that refused to start has spent nothing. Otherwise the cost is not known.
        let never_began = !draft.structured && failure.kind != Kind::Unknown;
        reply.usage.cost_usd = (never_began && format == Format::Json).then_some(0.0);
        reply.failure = Some(failure);
    } else {
        reply.text.clone_from(&finished.stdout);
    }

    // On overage a request is "rejected" and yet served, so that explains no failure.
    let rate_limit = &draft.memo.rate_limit;
    if rate_limit["status"] == "rejected"
        && !account::is_on_overage(rate_limit)
        && let Some(failure) = &mut reply.failure
    {
        *failure = usage_limit_failure(rate_limit, &failure.text);
    }
    reply.fields = result;
    reply
}

fn trust_warnings(stderr: &str) -> Vec<String> {
    stderr
        .lines()
        .filter(|line| re!(TRUST_WARNING).is_match(line))
        .take(MAX_TRUST_WARNINGS)
        .map(|line| text::line(line, MAX_WARNING_BYTES))
        .collect()
}

/// Takes the final message, the denials and any failure from the CLI's result.
fn read_result(reply: &mut Reply, result: &Value, stderr: &str) {
    let message = result["result"].as_str().or(result["summary"].as_str());
    reply.text = message.unwrap_or_default().to_owned();
    reply.denials = denials::read(result);

    let subtype = result["subtype"].as_str().unwrap_or_default();
    if subtype == "error_max_turns" {
        reply
            .warnings
            .push("a call was ended at `max_turns`".to_owned());
    }
    // Reaching a cap on turns or cost is flagged as an error, but work was done.
    let reached_cap = subtype.starts_with("error_max_") && !subtype.contains("structured_output");
    let is_error = result["is_error"] == true || subtype.starts_with("error");
    if is_error && !reached_cap {
        let errors = result["errors"].as_array().into_iter().flatten();
        let mut lines: Vec<&str> = errors.filter_map(Value::as_str).collect();
        lines.push(&reply.text);
        let mut said = lines.join("\n");
        if said.trim().is_empty() {
            said = format!("{subtype} {stderr}");
        }
        let http_status = result["api_error_status"].as_u64();
        reply.failure = Some(Failure::classify(&said, http_status));
    }
}

/// Returns the failure of a call that gave no result, from the CLI's own words.
fn failure_without_result(draft: &Draft, finished: &Finished) -> Failure {
    let mut lines: Vec<&str> = finished.stdout.lines().collect();
    if draft.structured {
        // Events hold the model's words, which may mention any error.
        lines.retain(|line| !line.trim_start().starts_with(JSON_LINE_STARTS));
    }
    finished.failure(&[&lines.join("\n"), &draft.memo.own_words, &finished.stderr])
}

/// Returns the failure of a call that the account's usage limit refused.
fn usage_limit_failure(rate_limit: &Value, said: &str) -> Failure {
    let mut failure = Failure::new(Kind::UsageLimit, said);
    failure.resets = account::reset_in(rate_limit);
    let limit_type = rate_limit["rateLimitType"].as_str().unwrap_or_default();
    failure.one_model |= re!(ONE_MODEL_LIMIT).is_match(limit_type);
    failure
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::success(json!({ "subtype": "success" }), false)]
    #[case::a_cap(json!({ "subtype": "error_max_turns", "is_error": true }), false)]
    #[case::no_cap(json!({ "subtype": "error_max_structured_output_retries" }), true)]
    #[case::flagged(json!({ "subtype": "success", "is_error": true }), true)]
    #[case::by_its_subtype(json!({ "subtype": "error_during_execution" }), true)]
    fn an_error_is_a_failure_unless_it_is_a_cap(#[case] result: Value, #[case] fails: bool) {
        let mut reply = Reply::default();

        read_result(&mut reply, &result, "");

        assert_eq!(reply.failure.is_some(), fails);
    }
}
