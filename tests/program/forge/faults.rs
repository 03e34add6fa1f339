//! A forge that fails, people who change their minds, and `kill -9`.

use std::time::Duration;

use ralph::policy::forge::Kind;
use rstest::rstest;

use super::rounds::{BRANCH, ISSUE, in_review};
use crate::kit::forge::{Fault, LABEL, Team, WORK, Who};
use crate::kit::{assert_has, exit, kills, until};

#[rstest]
#[case::a_rate_limit(1, "POST /pulls", Fault::RateLimit(1))]
#[case::an_outage(4, "GET /issues", Fault::Status(503))]
#[case::a_pull_request_without_a_reply(1, "POST /pulls", Fault::DropAfter)]
#[case::a_comment_without_a_reply(1, "POST /comments", Fault::DropAfter)]
#[case::a_lost_network(2, "PATCH", Fault::DropBefore)]
fn a_passing_fault_is_waited_out(
    #[case] times: usize,
    #[case] matching: &str,
    #[case] fault: Fault,
) {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.hub.inject(times, matching, fault);

    team.world.run(exit::OK, WORK);

    assert_eq!((team.hub.pulls().len(), team.world.calls()), (1, 1));
    assert_has(&team.comment_on(ISSUE), &["Ralph: verified"]);
}

#[rstest]
fn a_bad_token_is_refused_before_any_call(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(mut team) = Team::start(kind) else {
        return;
    };
    team.world
        .set(team.hub.token_variable(), "expired-long-ago");

    let console = team.world.run(exit::ERROR, WORK);

    assert_has(&console, &[team.hub.token_variable()]);
    assert_eq!(team.world.calls(), 0);
}

#[rstest]
fn work_whose_token_has_expired_is_handed_in_later_without_another_call(
    #[values(WORK, "ralph --pr --goal 'Write cart'")] line: &str,
    #[values("", "POST /pulls")] refused: &str,
) {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.world.always(&Team::worker("gate go"));
    let run = team.world.start(line);
    team.world.await_gate(1);
    team.hub.inject(usize::MAX, refused, Fault::BadToken);
    team.world.open_gate("go");
    assert_has(&run.ends(exit::ERROR), &["GH_TOKEN"]);

    team.hub.heal();
    team.world.run(exit::OK, line);

    assert_has(&team.description(), &["**Verified"]);
    assert_eq!(team.world.calls(), 1);
}

#[rstest]
fn a_branch_that_takes_no_push_is_a_clear_ending_with_the_work_kept(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    team.asks_for("Write cart");
    team.hub.protect(BRANCH);

    team.world.run(exit::STUCK, WORK);

    assert_has(
        &team.comment_on(ISSUE),
        &["Ralph: failed", "refuses the push"],
    );
    assert_ne!(team.world.sh("git log --all --format=%h -- cart"), "");
}

#[rstest]
#[case::closed(|team: &Team| team.hub.close(Who::Maintainer, ISSUE), "closed")]
#[case::unlabelled(|team: &Team| team.hub.unlabel(Who::Maintainer, ISSUE, LABEL), "lost its label")]
fn an_issue_that_is_withdrawn_ends_after_the_loop_with_the_work_kept(
    #[case] withdraw: fn(&Team),
    #[case] why: &str,
    #[values("going", "finished")] answer: &str,
) {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.world.always(&Team::worker(&format!(
        "write cart; gate go; {answer}; exit"
    )));
    let run = team.world.start(WORK);
    team.world.await_gate(1);

    withdraw(&team);
    team.world.open_gate("go");
    let console = run.ends(exit::OK);

    assert_has(&console, &[why]);
    assert_has(&team.comment_on(ISSUE), &["paused", why]);
    assert_eq!((team.hub.pulls().len(), team.world.calls()), (0, 1));
    assert_ne!(team.world.sh("git log --all --format=%h -- cart"), "");
}

#[rstest]
fn a_pull_request_that_a_person_closes_stays_closed_until_the_label_is_added_again(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = in_review(kind) else { return };
    team.hub.close(Who::Maintainer, team.pull_number());

    team.world.run(exit::OK, WORK);
    assert_eq!(team.pull()["state"], "closed");
    assert_has(&team.comment_on(ISSUE), &["the pull request was closed"]);

    team.labels_again(ISSUE);
    team.world.run(exit::OK, WORK);
    assert_eq!(team.hub.pulls()[1]["head"]["ref"], "ralph/issue-1-try-2");
}

#[test]
fn after_kills_at_any_moment_each_issue_has_one_pull_request_and_one_comment() {
    const LONGEST_PAUSE_MS: u64 = 700;
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..kills().div_ceil(5) {
        let team = Team::on_github();
        let issues = [team.asks_for("Write a"), team.asks_for("Write b")];
        for _ in 0..5 {
            team.hub.take_requests();
            let run = team.world.start(&format!("{WORK} --parallel 2"));
            until("it has begun", || !team.hub.take_requests().is_empty());
            std::thread::sleep(Duration::from_millis(random.u64(..LONGEST_PAUSE_MS)));
            team.world.kill_every_process();
            run.kill();
        }

        team.world.run(exit::OK, WORK);

        assert_eq!(team.hub.pulls().len(), 2);
        for issue in issues {
            assert_has(&team.comment_on(issue), &["Ralph: verified"]);
        }
    }
}

#[rstest]
fn a_kill_while_the_forge_is_written_to_doubles_nothing(
    #[values("POST /comments", "POST /pulls", "PATCH /comments")] write: &str,
) {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.hub.inject(1, write, Fault::DropAfter);
    let run = team.world.start(WORK);
    let is_the_write = |line: &String| write.split(' ').all(|word| line.contains(word));
    until("it is written", || {
        team.hub.take_requests().iter().any(is_the_write)
    });
    team.world.kill_every_process();
    run.kill();

    team.world.run(exit::OK, WORK);

    assert_eq!((team.hub.pulls().len(), team.world.calls()), (1, 1));
    assert_has(&team.comment_on(ISSUE), &["Ralph: verified"]);
}

#[test]
fn a_pull_request_that_is_deleted_counts_as_closed() {
    let Some(team) = in_review(Kind::Gitea) else {
        return;
    };
    let path = format!("/issues/{}", team.pull_number());
    team.hub
        .call(Who::Maintainer, "DELETE", &path, serde_json::Value::Null);

    team.world.run(exit::OK, WORK);

    assert_has(&team.comment_on(ISSUE), &["the pull request was closed"]);
}
