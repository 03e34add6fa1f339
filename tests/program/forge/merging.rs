//! `--merge`.

use ralph::policy::forge::Kind;
use rstest::rstest;

use super::rounds::{BRANCH, ISSUE, in_review};
use crate::kit::forge::{Team, WORK, Who};
use crate::kit::{assert_has, exit, until};

/// Runs with `--merge`, and returns whether the pull request is merged then.
fn merges(team: &Team) -> bool {
    team.world.run(exit::OK, &format!("{WORK} --merge"));
    !team.pull()["merged_at"].is_null()
}

#[rstest]
fn verified_work_is_merged_only_once_ci_is_green(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = in_review(kind) else { return };
    assert!(!merges(&team));
    team.hub.set_ci(&team.head(), "test", "pending", "");
    assert!(!merges(&team));

    team.hub.set_ci(&team.head(), "test", "success", "");

    assert!(merges(&team));
    assert_eq!(team.file_on("main", "cart"), "cart");
    assert_has(&team.comment_on(ISSUE), &["Ralph: merged"]);
}

#[test]
fn nothing_is_merged_unasked() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub.set_ci(&team.head(), "test", "success", "");
    team.world.run(exit::OK, WORK);
    assert_eq!(team.pull()["state"], "open");
}

#[test]
fn green_ci_on_an_earlier_commit_is_not_enough() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub.set_ci(&team.head(), "test", "success", "");
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "Say it twice");

    assert!(!merges(&team));
    assert!(!merges(&team));
}

#[test]
fn a_commit_that_ralph_has_not_proven_is_left_to_a_person() {
    let team = in_review(Kind::GitHub).unwrap();
    let theirs = team.hub.commit(Who::Maintainer, BRANCH, "mine", "mine");
    team.hub.set_ci(&theirs, "test", "success", "");

    assert!(!merges(&team));
    assert_has(&team.comment_on(ISSUE), &["left for a person"]);
}

#[test]
fn unverified_work_is_not_merged() {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.world.always("touch cart; finished");
    team.world.run(exit::OK, WORK);
    team.hub.set_ci(&team.head(), "test", "success", "");

    assert!(!merges(&team));
}

#[rstest]
fn a_protected_branch_waits_for_its_rules(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = in_review(kind) else { return };
    team.hub.protect("main");
    team.hub.set_ci(&team.head(), "test", "success", "");

    assert!(!merges(&team));
    assert_has(&team.comment_on(ISSUE), &["the repository's rules"]);

    team.hub.approve(Who::Maintainer, team.pull_number());
    until("it is merged", || merges(&team));
}

#[test]
fn a_merge_that_waits_for_the_rules_is_listed_after_other_work() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub.protect("main");
    team.hub.set_ci(&team.head(), "test", "success", "");
    assert!(!merges(&team));
    let new = team.asks_for("Write a");

    let listed = team.world.json("ralph ci issues --issues ralph --merge");

    assert_eq!(listed, serde_json::json!([new, ISSUE]));
}
