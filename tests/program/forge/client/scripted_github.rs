//! The scripted GitHub notices what GitHub's description does not allow.

use std::panic::{AssertUnwindSafe, catch_unwind};

use ralph::policy::forge::Kind;
use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::assert_has;
use crate::kit::forge::{Hub, Who};

fn validated_hub() -> Option<Hub> {
    Hub::start(Kind::GitHub).filter(|hub| hub.github().is_validated())
}

fn is_refused(hub: &Hub, method: &str, path: &str, body: Value) -> bool {
    catch_unwind(AssertUnwindSafe(|| hub.call(Who::Bot, method, path, body))).is_err()
}

#[rstest]
#[case::path("GET", "/tickets", Value::Null, "no such operation")]
#[case::method("PUT", "/issues", Value::Null, "no such operation")]
#[case::parameter("GET", "/issues?limit=5", Value::Null, "no parameter `limit`")]
#[case::choice("GET", "/issues?state=new", Value::Null, "state cannot be")]
#[case::missing_field("POST", "/issues", json!({}), "lacks `title`")]
#[case::unknown_field("PUT", "/pulls/1/merge", json!({ "Do": "merge" }), "no field `Do`")]
#[case::wrong_type("POST", "/issues/1/comments", json!({ "body": 1 }), "body cannot be 1")]
fn a_wrong_request_is_a_violation(
    #[case] method: &str,
    #[case] path: &str,
    #[case] body: Value,
    #[case] expected: &str,
) {
    let Some(hub) = validated_hub() else { return };

    assert!(is_refused(&hub, method, path, body));

    assert_has(&hub.github().take_violations().concat(), &[expected]);
}

#[rstest]
#[case::unknown_field(json!({ "is_draft": true }), "no field `is_draft`")]
#[case::choice(json!({ "state": "merged" }), "state cannot be")]
#[case::time(json!({ "updated_at": "today" }), "updated_at cannot be")]
#[case::deep_inside(json!({ "head": { "repo": { "id": "1" } } }), "head.repo.id cannot be")]
fn a_wrong_reply_is_a_violation(#[case] pull: Value, #[case] expected: &str) {
    let Some(hub) = validated_hub() else { return };

    let violation = hub.github().check_reply("/repos/ana/shop/pulls/1", pull);

    assert_has(&violation.unwrap_err(), &[expected]);
}

#[test]
fn a_violation_fails_the_test_even_if_the_client_carries_on() {
    let Some(hub) = validated_hub() else { return };
    assert!(is_refused(&hub, "GET", "/tickets", Value::Null));

    assert!(catch_unwind(AssertUnwindSafe(|| drop(hub))).is_err());
}
