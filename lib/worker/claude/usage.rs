//! Works out what a call to Claude Code used.
//!
//! A result counts in two ways. Its `usage` is always the call's own. Its `modelUsage` and
//! `total_cost_usd` are totals, which newer releases carry on across `--resume`.

use serde_json::Value;

use crate::policy::budget::Usage;
use crate::worker::Reply;

/// The keys under which an object gives its counts of tokens.
struct TokenKeys {
    uncached: &'static [&'static str],
    cached: &'static [&'static str],
}

/// The keys of a `usage` object.
const USAGE_KEYS: TokenKeys = TokenKeys {
    uncached: &["input_tokens", "output_tokens"],
    cached: &["cache_read_input_tokens", "cache_creation_input_tokens"],
};

/// The keys of a `usage` object that count input.
const INPUT_KEYS: TokenKeys = TokenKeys {
    uncached: &["input_tokens"],
    ..USAGE_KEYS
};

/// The keys of one model's entry in `modelUsage`.
const MODEL_KEYS: TokenKeys = TokenKeys {
    uncached: &["inputTokens", "outputTokens"],
    cached: &["cacheReadInputTokens", "cacheCreationInputTokens"],
};

/// Fills in the reply's usage, totals and context window from the CLI's result. `earlier_totals`
/// are the session's before this call, if the CLI may have carried them on.
pub(super) fn account(reply: &mut Reply, result: &Value, earlier_totals: Option<Usage>) {
    let own = own_usage(result);
    let totals = totals(result);
    reply.usage = match earlier_totals {
        Some(earlier) if holds_both(totals, earlier, own) => totals.since(earlier),
        // The totals cover every model that the call used, so they can be the fuller count.
        _ if totals.tokens > own.tokens => totals,
        _ => Usage {
            cost_usd: totals.cost_usd,
            ..own
        },
    };
    reply.totals = (totals.tokens > 0).then_some(totals);
    if let Some(context) = &mut reply.context {
        context.window = context_window(result);
    }
}

/// Returns the input tokens in a message's `usage` object.
pub(super) fn input_of(usage: &Value) -> Usage {
    read_tokens(usage, &INPUT_KEYS)
}

/// Adds the tokens of `more` to `sum`, and leaves its cost as it is.
pub(super) fn add_tokens(sum: &mut Usage, more: Usage) {
    sum.tokens = sum.tokens.saturating_add(more.tokens);
    sum.cached_tokens = sum.cached_tokens.saturating_add(more.cached_tokens);
}

/// Whether `totals` are running totals, which shows in their being large enough to hold both the
/// earlier calls and this one.
fn holds_both(totals: Usage, earlier: Usage, own: Usage) -> bool {
    earlier.tokens > 0
        && totals.tokens >= earlier.tokens.saturating_add(own.tokens)
        && totals.cost_usd >= earlier.cost_usd
}

fn own_usage(result: &Value) -> Usage {
    let usage = if result["usage"].is_object() {
        &result["usage"]
    } else {
        &result["metadata"]["usage"]
    };
    read_tokens(usage, &USAGE_KEYS)
}

fn totals(result: &Value) -> Usage {
    let cost = result["total_cost_usd"].as_f64();
    let mut totals = Usage {
        cost_usd: cost.filter(|cost| *cost >= 0.0),
        ..Usage::default()
    };
    for model in models(result) {
        add_tokens(&mut totals, read_tokens(model, &MODEL_KEYS));
    }
    totals
}

/// Returns the context window of the model that read the most, which is taken to be the main one.
fn context_window(result: &Value) -> Option<u64> {
    let tokens_read = |model: &&Value| sum_of(model, &["inputTokens", "cacheReadInputTokens"]);
    let busiest = models(result).max_by_key(tokens_read)?;
    let window = busiest["contextWindow"].as_u64()?;
    (window > 0).then_some(window)
}

/// Returns each model's entry in `modelUsage`.
fn models(result: &Value) -> impl Iterator<Item = &Value> {
    let by_name = result["modelUsage"].as_object();
    by_name.into_iter().flat_map(|by_name| by_name.values())
}

fn read_tokens(object: &Value, keys: &TokenKeys) -> Usage {
    let cached_tokens = sum_of(object, keys.cached);
    Usage {
        cost_usd: None,
        tokens: sum_of(object, keys.uncached).saturating_add(cached_tokens),
        cached_tokens,
    }
}

fn sum_of(object: &Value, keys: &[&str]) -> u64 {
    let counts = keys.iter().filter_map(|key| object[key].as_u64());
    counts.fold(0, u64::saturating_add)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::running_totals(110, 10)]
    #[case::too_few_to_hold_the_earlier_calls(109, 109)]
    #[case::no_totals(0, 10)]
    fn earlier_calls_are_not_counted_again(#[case] total: u64, #[case] expected: u64) {
        let earlier = Usage {
            tokens: 100,
            ..Usage::default()
        };
        let result = json!({
            "usage": { "input_tokens": 10 },
            "modelUsage": { "sonnet": { "inputTokens": total } },
        });
        let mut reply = Reply::default();

        account(&mut reply, &result, Some(earlier));

        assert_eq!(reply.usage.tokens, expected);
    }
}
