//! The CI of a commit, and the logs of its checks.

use ralph::forge::Forge;
use ralph::policy::forge::{CiState, Kind};
use rstest::rstest;
use serde_json::json;

use super::{ok, sign_in, start};
use crate::kit::forge::Who::{Bot, Maintainer};
use crate::kit::{assert_has, until};

fn failed_logs(forge: &dyn Forge, commit: &str) -> Vec<String> {
    let ci = ok(forge.ci(commit));
    let failed = ci.checks_that_are(CiState::Failed);
    failed.map(|check| ok(forge.log(commit, check))).collect()
}

#[rstest]
fn ci_is_the_latest_result_of_each_check(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let commit = hub.commit(Bot, "ralph/cart", "cart", "");
    let state = || ok(forge.ci(&commit)).state();
    assert_eq!(state(), CiState::None);

    hub.set_ci(&commit, "test", "pending", "");
    assert_eq!(state(), CiState::Pending);

    hub.set_ci(&commit, "test", "failure", "no totals");
    hub.set_status(&commit, "lint", "failure", "a long line");
    assert_eq!(failed_logs(&*forge, &commit), ["a long line", "no totals"]);

    hub.set_ci(&commit, "test", "success", "");
    hub.set_status(&commit, "lint", "success", "");
    assert_eq!(state(), CiState::Green);
}

#[rstest]
fn a_failure_among_more_checks_than_fit_a_page_is_seen(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let commit = hub.commit(Bot, "ralph/cart", "cart", "");
    hub.set_ci(&commit, "first", "failure", "no totals");
    for number in 0..100 {
        hub.set_ci(&commit, &format!("check {number}"), "success", "");
    }

    assert_eq!(ok(forge.ci(&commit)).checks.len(), 101);
    assert_eq!(failed_logs(&*forge, &commit), ["no totals"]);
}

#[rstest]
#[case::failed("failure", CiState::Failed)]
#[case::cancelled("cancelled", CiState::Green)]
fn another_workflows_job_of_the_same_name_replaces_only_a_cancelled_one(
    #[case] older: &str,
    #[case] expected: CiState,
) {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    let commit = hub.commit(Bot, "ralph/cart", "cart", "");
    hub.github().add_job(&commit, "linux", "test", older, "");
    hub.github()
        .add_job(&commit, "macos", "test", "success", "");

    assert_eq!(ok(forge.ci(&commit)).state(), expected);
}

#[test]
fn only_the_end_of_a_long_log_is_kept() {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    let commit = hub.commit(Bot, "ralph/cart", "cart", "");
    let log = "a test passed\n".repeat(50_000) + "no totals";
    hub.set_ci(&commit, "test", "failure", &log);

    assert_eq!(
        failed_logs(&*forge, &commit),
        [&log[log.len() - 64 * 1024..]]
    );
}

#[test]
fn the_log_of_a_gitea_job_is_read_from_its_page_or_by_the_owner() {
    let Some((hub, forge)) = start(Kind::Gitea) else {
        return;
    };
    let job = hub.start_gitea_job();
    let commit = job.commit.clone();
    job.fail("no totals");
    until("the job has failed", || {
        ok(forge.ci(&commit)).state() == CiState::Failed
    });

    assert_has(&failed_logs(&*forge, &commit)[0], &["no totals"]);

    hub.call(Maintainer, "PATCH", "", json!({ "private": true }));
    let owner = sign_in(&hub, &hub.token(Maintainer));
    assert_has(&failed_logs(&*owner, &commit)[0], &["no totals"]);
}
