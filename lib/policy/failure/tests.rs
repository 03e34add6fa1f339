use rstest::rstest;
use serde_json::{Value, json};

use super::{Failure, Kind};

/// Messages of Claude Code, each with its `text` and its `kind`. The kind `none` is no failure.
const KNOWN_MESSAGES: &str = include_str!("../../../tests/data/claude-messages.json");

#[test]
fn every_known_message_has_its_kind() {
    let messages: Vec<Value> = serde_json::from_str(KNOWN_MESSAGES).unwrap();
    for message in messages.iter().filter(|message| message["kind"] != "none") {
        let text = message["text"].as_str().unwrap();
        let kind = Failure::classify(text, None).kind;
        assert_eq!(json!(kind), message["kind"], "{text}");
    }
}

#[rstest]
#[case::unauthorized(401, Kind::Auth)]
#[case::payment_required(402, Kind::SpendLimit)]
#[case::not_found(404, Kind::BadLaunch)]
#[case::too_large(413, Kind::SessionUnusable)]
#[case::too_many_requests(429, Kind::Transient)]
#[case::server_error(503, Kind::Transient)]
#[case::bad_request(400, Kind::Unknown)]
fn the_status_decides_when_the_wording_is_new(#[case] status: u64, #[case] kind: Kind) {
    assert_eq!(Failure::classify("Something new", Some(status)).kind, kind);
}

#[rstest]
#[case::usage_limit("You've hit your limit", 429, Kind::UsageLimit)]
#[case::full_context("Prompt is too long", 400, Kind::SessionUnusable)]
fn a_limit_or_a_full_context_outranks_the_status(
    #[case] text: &str,
    #[case] status: u64,
    #[case] kind: Kind,
) {
    assert_eq!(Failure::classify(text, Some(status)).kind, kind);
}

#[rstest]
#[case::busy_server("Server is temporarily limiting requests (not your usage limit)")]
#[case::rate_of_requests("Rate limit reached")]
#[case::retries("retry limit exceeded")]
fn a_limit_that_is_not_the_account_s_is_a_passing_fault(#[case] text: &str) {
    assert_eq!(Failure::classify(text, Some(429)).kind, Kind::Transient);
}

#[rstest]
#[case::without_a_time("Spending cap reached", Kind::SpendLimit)]
#[case::with_a_time("Spending cap reached, resets 4pm", Kind::UsageLimit)]
fn a_limit_on_money_lifts_by_itself_only_if_it_says_when(#[case] text: &str, #[case] kind: Kind) {
    assert_eq!(Failure::classify(text, None).kind, kind);
}

#[rstest]
#[case::limit_of_one_model("Opus weekly limit reached", None, true)]
#[case::overloaded("Overloaded", None, true)]
#[case::overloaded_by_status("Something new", Some(529), true)]
#[case::limit_of_the_account("Weekly limit reached", None, false)]
#[case::network("fetch failed", None, false)]
fn only_some_failures_concern_one_model(
    #[case] text: &str,
    #[case] status: Option<u64>,
    #[case] one_model: bool,
) {
    assert_eq!(Failure::classify(text, status).one_model, one_model);
}

#[rstest]
#[case::a_race_for_the_login(
    "Failed to refresh OAuth token: another Claude Code process is refreshing it",
    Kind::Transient
)]
#[case::a_locked_keychain("Failed to refresh OAuth token: the Keychain is locked", Kind::Auth)]
#[case::capacity(
    "Selected model is at capacity. Please try a different model.",
    Kind::Transient
)]
#[case::a_quota(
    "API Error: 429 Quota exceeded. Please try again later.",
    Kind::Transient
)]
#[case::a_teams_limit("You've hit your organization's monthly spend limit", Kind::UsageLimit)]
fn what_passes_by_itself_does_not_end_the_night(#[case] text: &str, #[case] kind: Kind) {
    assert_eq!(Failure::classify(text, None).kind, kind);
}
