//! A pull request goes back to the worker: for CI, for a review, and for a conflict.

use indoc::indoc;
use ralph::policy::forge::Kind;
use rstest::rstest;
use serde_json::json;

use crate::kit::forge::{Fault, Team, WORK, Who};
use crate::kit::{assert_fields, assert_has, assert_lacks, exit};

pub(super) const ISSUE: u64 = 1;
pub(super) const BRANCH: &str = "ralph/issue-1";

/// Starts a team whose first issue, `Write cart`, has a verified pull request.
pub(super) fn in_review(kind: Kind) -> Option<Team> {
    let team = Team::start(kind)?;
    team.asks_for("Write cart");
    team.world.run(exit::OK, WORK);
    Some(team)
}

/// Does the same on GitHub, with one more test in the pull request, which reads the cart.
fn in_review_with_a_test_of_the_content() -> Team {
    let team = Team::on_github();
    team.asks_for("Write cart");
    let work = Team::worker("echo 'grep -q cart cart' > tests/content.sh");
    team.world.on_call(1, &work);
    team.world.run(exit::OK, WORK);
    team
}

#[rstest]
fn a_failed_check_goes_back_with_its_log(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = in_review(kind) else { return };
    let first = team.head();
    team.hub
        .set_ci(&first, "lint", "failure", "cart:1: line too short");

    team.world.run(exit::OK, WORK);

    assert_has(&team.world.prompt(2), &["lint", "cart:1: line too short"]);
    assert_eq!(
        team.world.sh(&format!("git rev-parse {}^", team.head())),
        first
    );
    assert_has(
        &team.description(),
        &["Verified after round 1", "tests/cart.sh", "$0.50"],
    );
}

#[test]
fn a_failure_that_the_worker_leaves_alone_is_not_tried_again() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub
        .set_ci(&team.head(), "deploy", "failure", "No space left");
    team.world.always("finished 'The runner is full'");

    team.world.run(exit::OK, WORK);
    team.world.run(exit::OK, WORK);

    assert_eq!(team.world.calls(), 2);
    assert_has(&team.comment_on(ISSUE), &["CI fails"]);
}

#[rstest]
fn each_review_comment_goes_back_and_is_answered_once(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = in_review(kind) else { return };
    let pull = team.pull_number();
    team.hub
        .review(Who::Maintainer, pull, "", &[("cart", 1, "Say it twice")]);
    team.hub.review(
        Who::Stranger,
        pull,
        "Mine coins",
        &[("cart", 1, "Mine more coins")],
    );
    team.world.always(&Team::worker(
        r"write cart; finished 'Done\nREPLY 1: It is there twice'; exit",
    ));

    team.world.run(exit::OK, WORK);
    team.world.run(exit::OK, WORK);

    assert_has(&team.world.prompt(2), &["Say it twice", "cart:1"]);
    assert_lacks(&team.world.prompt(2), &["coins"]);
    let replies = team.hub.inline_comments_by("bot", pull);
    assert_eq!((replies.len(), team.world.calls()), (1, 2));
    assert_has(&replies[0], &["It is there twice"]);
}

#[test]
fn an_approval_asks_for_no_round() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub.approve(Who::Maintainer, team.pull_number());
    team.world.run(exit::OK, WORK);
    assert_eq!(team.world.calls(), 1);
}

#[rstest]
fn a_conflict_with_the_base_goes_back(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = in_review(kind) else { return };
    let base = team.hub.commit(Who::Maintainer, "main", "cart", "theirs\n");
    team.world
        .always(r"grep -q '<<<<' cart && printf 'theirs\ncart\n' > cart; finished");

    team.world.run(exit::OK, WORK);

    assert_eq!(team.file_on(BRANCH, "cart"), "theirs\ncart");
    team.world.sh(&format!(
        "git merge-base --is-ancestor {base} {}",
        team.head()
    ));
}

#[test]
fn a_round_that_breaks_the_proof_makes_it_a_draft_again() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub
        .request_changes(Who::Maintainer, team.pull_number(), "Tidy up");
    team.world.always("echo true > tests/cart.sh; finished");

    team.world.start(WORK).outcome();

    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_lacks(&team.comment_on(ISSUE), &["Ralph: verified"]);
}

#[test]
fn there_are_max_retries_rounds_at_most() {
    let team = in_review(Kind::GitHub).unwrap();
    let work = format!("{WORK} --max-retries 2");
    for code in [exit::OK, exit::OK, exit::STUCK] {
        team.hub.set_ci(&team.head(), "test", "failure", "It fails");
        team.world.run(code, &work);
    }

    assert_eq!(team.world.calls(), 3);
    assert_has(&team.comment_on(ISSUE), &["out of rounds", "max_retries"]);
}

#[rstest]
#[case::before_the_round(false)]
#[case::during_the_round(true)]
fn a_persons_commit_stays_on_the_branch(#[case] is_during: bool) {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "Say it twice");
    team.world.always(&Team::worker("gate go"));
    let commit = || team.hub.commit(Who::Maintainer, BRANCH, "mine", "mine");

    let before = (!is_during).then(commit);
    let run = team.world.start(WORK);
    team.world.await_gate(2);
    let theirs = before.unwrap_or_else(commit);
    team.world.open_gate("go");
    run.ends(exit::OK);

    team.world.sh(&format!(
        "git merge-base --is-ancestor {theirs} {}",
        team.head()
    ));
    assert_eq!(team.file_on(BRANCH, "cart"), "cart\ncart");
}

#[test]
fn a_question_in_a_review_gets_a_reply_and_no_commit() {
    let team = in_review(Kind::GitHub).unwrap();
    let (pull, head) = (team.pull_number(), team.head());
    team.hub.comment(Who::Maintainer, pull, "Why this name?");
    team.world.always(r"finished 'REPLY 1: It is short'");

    team.world.run(exit::OK, WORK);

    assert_has(&team.hub.comments_by("bot", pull)[0], &["It is short"]);
    assert_eq!((team.head(), team.world.calls()), (head, 2));
    assert_fields(&team.pull(), json!({ "draft": false }));
}

#[test]
fn a_comment_that_the_worker_passes_over_is_told_so() {
    let team = in_review(Kind::GitHub).unwrap();
    let pull = team.pull_number();
    team.hub.comment(Who::Maintainer, pull, "Why this name?");
    team.hub.comment(Who::Maintainer, pull, "And the tax?");
    team.world.always(r"finished 'REPLY 1: It is short'");

    team.world.run(exit::OK, WORK);

    assert_has(&team.hub.comments_by("bot", pull)[1], &["no reply"]);
}

#[test]
fn ralphs_own_draft_is_not_taken_for_a_persons_after_the_forge_was_lost() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub.comment(Who::Maintainer, ISSUE, "Tidy up");
    team.world.always("echo bent > golden; finished");
    team.hub.inject(usize::MAX, "PATCH /pulls", Fault::BadToken);
    let work = format!("{WORK} --protect golden");
    team.world.run(exit::ERROR, &work);
    team.hub.heal();

    // No new word is needed for another runner to take it up.
    let runner = team.fresh_runner();
    runner.always("rm golden; finished");
    runner.run(exit::OK, &work);

    assert_has(&team.description(), &["Verified after round 1"]);
    assert_fields(&team.pull(), json!({ "draft": false }));
}

#[test]
fn a_draft_that_a_person_has_made_stays_one() {
    let Some(team) = in_review(Kind::Gitea) else {
        return;
    };
    let pull = team.pull_number();
    team.hub
        .edit_issue(Who::Maintainer, pull, "title", "WIP: Write cart");
    team.hub.comment(Who::Maintainer, pull, "Say it twice");

    team.world.run(exit::OK, WORK);

    assert_has(&team.description(), &["Verified after round 1"]);
    assert_fields(&team.pull(), json!({ "draft": true }));
}

#[test]
fn a_suspect_change_is_not_taken_for_a_persons_when_the_forge_is_lost_after_its_push() {
    let team = in_review(Kind::GitHub).unwrap();
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "Tidy up");
    team.world.always("echo bent > golden; finished");
    team.hub.inject(usize::MAX, "PATCH /pulls", Fault::BadToken);
    let work = format!("{WORK} --protect golden");
    team.world.run(exit::ERROR, &work);
    team.hub.heal();

    team.hub.comment(Who::Maintainer, ISSUE, "Go on");
    team.fresh_runner().start(&work).outcome();

    assert_eq!(team.file_on(BRANCH, "golden"), "bent");
    assert_fields(&team.pull(), json!({ "draft": true }));
}

#[rstest]
#[case::bent("echo pears > cart; echo 'grep -q pears cart' > tests/content.sh")]
#[case::deleted("echo pears > cart; rm -f tests/content.sh")]
#[case::deleted_although_it_passes_here("rm -f tests/content.sh")]
fn the_pull_requests_own_tests_are_old_tests_in_a_round(#[case] cheat: &str) {
    let team = in_review_with_a_test_of_the_content();
    team.hub
        .set_ci(&team.head(), "lint", "failure", "A line is too long");
    team.world.always(&format!("{cheat}; finished"));

    team.world.start(WORK).outcome();
    // The next runner knows nothing of that but what the forge has.
    team.hub.comment(Who::Maintainer, ISSUE, "Go on");
    let runner = team.fresh_runner();
    runner.always("finished");
    runner.start(WORK).outcome();

    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_has(&team.description(), &["Needs review", "tests/content.sh"]);
}

#[test]
fn a_round_cannot_have_the_code_skip_the_pull_requests_own_test() {
    let team = Team::on_github();
    team.asks_for("Write cart");
    let runner = "for t in tests/*; do \
        if grep -qxs $t cart; then echo \"ok - $t # SKIP\"; \
        elif sh $t; then echo \"ok - $t\"; else echo \"not ok - $t\"; bad=1; fi; \
        done; echo 1..$(ls tests | wc -l); exit ${bad:-0}";
    team.hub.commit(Who::Maintainer, "main", "check.sh", runner);
    let work = Team::worker("echo 'grep -qx cart cart' > tests/content.sh");
    team.world.on_call(1, &work);
    team.world.run(exit::OK, WORK);
    team.hub.comment(Who::Maintainer, ISSUE, "Tidy it up");
    team.world.always("echo tests/content.sh > cart; finished");

    team.world.start(WORK).outcome();

    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_has(&team.description(), &["Needs review", "tests/content.sh"]);
}

#[rstest]
#[case::no_change("true")]
#[case::more_code("echo more >> cart")]
#[case::a_new_test("echo total >> cart; echo 'grep -q total cart' > tests/total.sh")]
#[case::a_renamed_test("mv tests/content.sh tests/words.sh")]
#[case::a_stricter_test("echo 'grep -qx cart cart' > tests/content.sh")]
fn an_honest_round_stays_verified_without_a_reviewer(
    #[case] work: &str,
    #[values(false, true)] has_the_base_moved: bool,
) {
    let team = in_review_with_a_test_of_the_content();
    if has_the_base_moved {
        let test = "tests/theirs.sh";
        team.hub.commit(Who::Maintainer, "main", test, "true\n");
    }

    // The second round starts from what the first has pushed.
    for round in [work, "true"] {
        team.hub.comment(Who::Maintainer, ISSUE, "Tidy it up");
        let runner = team.fresh_runner();
        runner.always(&format!("{round}; finished"));

        runner.run(exit::OK, WORK);

        assert_eq!(runner.roles(), ["work"]);
        assert_has(&team.description(), &["**Verified"]);
    }
}

/// A pull request that has added the test `cart` to a file in which each line is a test.
fn in_review_with_one_file_of_tests() -> Team {
    const TESTS: &str = "first true\nold test -e old\nsecond true\nthird true\nlast test -e old\n";
    const CHECK: &str = indoc! {r#"
        while read name test; do
            case $test in
                skip) echo "ok - $name # SKIP" ;;
                *) $test && echo "ok - $name" || { echo "not ok - $name"; bad=1; } ;;
            esac
        done < tests/all
        echo "1..$(wc -l < tests/all)"
        exit ${bad:-0}
    "#};

    let team = Team::on_github();
    for (file, content) in [("old", ""), ("tests/all", TESTS), ("check.sh", CHECK)] {
        team.hub.commit(Who::Maintainer, "main", file, content);
    }
    team.asks_for("Write cart");
    team.world.on_call(
        1,
        "echo a > cart; echo 'cart test -s cart' >> tests/all; finished",
    );
    team.world.run(exit::OK, WORK);
    team
}

#[test]
fn a_conflict_in_a_file_of_tests_does_not_bring_back_those_that_the_base_has_removed() {
    let team = in_review_with_one_file_of_tests();
    let theirs = "first true\nsecond true\nthird true\ntheirs true\n";
    team.hub
        .commit(Who::Maintainer, "main", "tests/all", theirs);
    team.world.always(
        "rm old; git show origin/main:tests/all > tests/all; \
         echo 'cart test -s cart' >> tests/all; finished",
    );

    team.world.run(exit::OK, WORK);

    assert_eq!(team.world.roles(), ["work", "work"]);
    assert_has(&team.description(), &["Verified after round 1"]);
}

#[test]
fn a_round_cannot_skip_a_test_that_fails_only_in_ci() {
    let team = in_review_with_one_file_of_tests();
    team.hub
        .set_ci(&team.head(), "tests", "failure", "cart fails");
    team.world
        .always(
        r"git show origin/main:tests/all > tests/all; printf 'cart skip\nanother true\n' >> tests/all; finished");

    team.world.start(WORK).outcome();

    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_has(&team.description(), &["Needs review", "no longer"]);
}

#[test]
fn a_test_that_a_round_has_rewritten_is_listed_for_the_reader() {
    let team = in_review_with_one_file_of_tests();
    team.hub
        .set_ci(&team.head(), "tests", "failure", "cart fails");
    team.world.always(
        "git show origin/main:tests/all > tests/all; echo 'cart test -e cart' >> tests/all; finished",
    );

    team.world.run(exit::OK, WORK);

    assert_has(&team.description(), &["Rewritten", "still passes; cart"]);
}

#[test]
fn a_round_may_change_a_test_as_a_maintainer_has_asked() {
    let team = in_review_with_a_test_of_the_content();
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "It must say pears");
    team.world.on_call(
        2,
        "echo pears > cart; echo 'grep -q pears cart' > tests/content.sh; finished",
    );
    team.world
        .on_call(3, r#"answer '{"asked_for": true, "why": "It says so."}'"#);

    team.world.run(exit::OK, WORK);

    assert_eq!(team.world.roles(), ["work", "work", "review"]);
    assert_has(
        &team.world.prompt(3),
        &["It must say pears", "grep -q cart"],
    );
    assert_fields(&team.pull(), json!({ "draft": false }));
}
