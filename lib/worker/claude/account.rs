//! Which account Claude Code is signed in to, and what it reports of that account's quota.

use std::path::Path;

use serde_json::Value;

use super::release::Release;
use crate::exec::process::Program;
use crate::policy::Time;
use crate::policy::quota::{Quota, Window};
use crate::policy::retry::WAIT_WITHOUT_RESET_TIME;
use crate::text;
use crate::worker::{Billing, installation};

const API_KEY_VARIABLE: &str = "ANTHROPIC_API_KEY";
/// The variables that choose among the logins of one user.
const LOGIN_VARIABLES: [&str; 2] = ["CLAUDE_CONFIG_DIR", "CLAUDE_CODE_OAUTH_TOKEN"];
/// A larger timestamp is in milliseconds. As seconds, it would be after the year 5000.
const MAX_TIMESTAMP_SECONDS: i64 = 100_000_000_000;

pub(super) struct Account {
    /// Whether the CLI has answered `auth status`, as only a recent, real one does.
    pub has_answered: bool,
    pub billing: Option<Billing>,
    /// Tells this login from the user's others.
    pub id: u64,
}

impl Account {
    pub async fn ask(program: &Program, release: &Release, root: &Path) -> Self {
        let mut status = Value::Null;
        if release.has_auth_status() {
            let answer = installation::ask(program, &["auth", "status"], root).await;
            status = serde_json::from_str(&answer).unwrap_or_default();
        }
        let variable = |name| program.variable(name);
        let has_key = variable(API_KEY_VARIABLE).is_some_and(|key| !key.is_empty());
        let key = has_key.then(|| Billing::ApiKey(API_KEY_VARIABLE.to_owned()));
        let login = (
            LOGIN_VARIABLES.map(variable),
            &status["email"],
            &status["orgId"],
        );
        Self {
            has_answered: status.is_object(),
            billing: billing_in(&status).or(key),
            id: text::digest(format!("{login:?}")),
        }
    }

    pub fn may_be_a_subscription(&self) -> bool {
        matches!(self.billing, None | Some(Billing::Subscription(_)))
    }
}

fn billing_in(status: &Value) -> Option<Billing> {
    let field = |key: &str| status[key].as_str().map(text::excerpt);
    if let Some(provider) = field("apiProvider").filter(|name| name != "firstParty") {
        return Some(Billing::Provider(provider));
    }
    let source = field("apiKeySource").filter(|source| source != "none");
    match (field("authMethod")?.as_str(), source) {
        ("none", _) => None,
        (_, Some(source)) => Some(Billing::ApiKey(source)),
        ("api_key", None) => Some(Billing::ApiKey(API_KEY_VARIABLE.to_owned())),
        ("api_key_helper", None) => Some(Billing::ApiKey("apiKeyHelper".to_owned())),
        _ => Some(Billing::Subscription(field("subscriptionType"))),
    }
}

/// Reads the `rate_limit_info` of an event. Returns `None` if that says nothing of the quota.
pub(super) fn quota_in(report: &Value, now: Time) -> Option<Quota> {
    let window = |name: &str| {
        // A report may also give figures for only the window that it is about.
        let only_this = Some(report).filter(|report| report["rateLimitType"] == name);
        let figures = report["unifiedWindows"].get(name).or(only_this)?;
        Some(Window {
            used: figures["utilization"].as_f64()?,
            resets: reset_in(figures)?,
        })
    };
    let overage_until = reset_in(report).unwrap_or(now + WAIT_WITHOUT_RESET_TIME);
    let quota = Quota {
        seen_at: now,
        five_hour: window("five_hour"),
        seven_day: window("seven_day"),
        overage_until: is_on_overage(report).then_some(overage_until),
    };
    let has_figures = quota.five_hour.or(quota.seven_day).is_some();
    (has_figures || report.get("isUsingOverage").is_some()).then_some(quota)
}

pub(super) fn is_on_overage(report: &Value) -> bool {
    report["isUsingOverage"] == true
}

/// Reads `resetsAt`, which is a Unix timestamp in either seconds or milliseconds.
pub(super) fn reset_in(report: &Value) -> Option<Time> {
    let timestamp = report["resetsAt"].as_i64()?;
    let seconds = if timestamp > MAX_TIMESTAMP_SECONDS {
        timestamp / 1000
    } else {
        timestamp
    };
    Time::from_timestamp(seconds, 0)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::seconds(1_800_000_000)]
    #[case::milliseconds(1_800_000_000_999)]
    fn a_reset_time_is_read_in_either_unit(#[case] timestamp: i64) {
        let report = json!({ "resetsAt": timestamp });
        assert_eq!(reset_in(&report), Time::from_timestamp(1_800_000_000, 0));
    }

    #[rstest]
    #[case::a_login(json!({ "authMethod": "oauth_token" }), Some(Billing::Subscription(None)))]
    #[case::a_helper(
        json!({ "authMethod": "api_key_helper" }),
        Some(Billing::ApiKey("apiKeyHelper".into()))
    )]
    #[case::a_cloud(json!({ "apiProvider": "bedrock" }), Some(Billing::Provider("bedrock".into())))]
    #[case::signed_out(json!({ "authMethod": "none" }), None)]
    fn the_status_says_what_is_billed(#[case] status: Value, #[case] billing: Option<Billing>) {
        assert_eq!(billing_in(&status), billing);
    }
}
