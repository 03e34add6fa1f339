//! Several machines, which share nothing but the forge.

use ralph::policy::forge::Kind;
use rstest::rstest;
use serde_json::json;

use super::rounds::{BRANCH, ISSUE, in_review};
use crate::kit::forge::{Team, WORK, Who};
use crate::kit::{assert_fields, assert_has, exit};

/// What a job of the workflow runs.
const JOB: &str = "ralph work --issues ralph --issue 1";

/// Has a runner do one loop, and die in the next.
fn dies_in_its_second_loop(team: &Team, first_loop: &str) {
    team.asks_for("Write cart");
    team.world.on_call(1, first_loop);
    team.world.on_call(2, "gate never");
    let run = team.world.start(JOB);
    team.world.await_gate(2);
    team.world.kill_every_process();
    run.kill();
}

#[rstest]
fn a_fresh_runner_carries_on_with_the_files_the_notes_and_the_spend(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    dies_in_its_second_loop(
        &team,
        "echo half > half; going 'The totals are still to do'",
    );

    let runner = team.fresh_runner();
    runner.run(exit::OK, JOB);

    assert_has(&runner.prompt(1), &["The totals are still to do"]);
    assert_eq!(team.file_on(BRANCH, "half"), "half");
    assert_has(
        &team.comment_on(ISSUE),
        &["Ralph: verified", "$0.50", "2 loops"],
    );
    assert_eq!(runner.sh("git ls-remote origin 'refs/ralph/*'"), "");
}

#[test]
fn a_cheat_of_a_dead_runner_is_not_taken_for_the_old_state() {
    let team = Team::on_github();
    dies_in_its_second_loop(&team, "rm tests/0.sh; going");

    team.fresh_runner().start(JOB).outcome();

    assert_fields(&team.pull(), json!({ "draft": true }));
}

#[rstest]
#[case::cost("--max-cost 1")]
#[case::loops("--max-loops 2")]
fn a_cap_counts_what_other_runners_have_spent(#[case] cap: &str) {
    let team = Team::on_github();
    dies_in_its_second_loop(&team, "cost=0.9; touch half; going");

    let calls = [(); 2].map(|()| {
        let mut runner = team.fresh_runner();
        runner
            .set("GITHUB_ACTIONS", "true")
            .always("touch file-$n; going");
        runner.start(&format!("{JOB} {cap}")).outcome();
        runner.calls()
    });

    assert_eq!(calls, [1, 0]);
    assert_has(&team.comment_on(ISSUE), &["out of budget"]);
}

#[test]
fn a_machine_that_takes_an_issue_back_has_what_another_has_added() {
    let team = Team::on_github();
    team.asks_for("Write cart");
    let other = team.fresh_runner();
    team.world.on_call(1, "echo 1 > half; going");
    other.always("echo 2 >> half; going");
    for machine in [&team.world, &other] {
        machine.run(exit::BUDGET, &format!("{WORK} --max-loops 1"));
    }

    team.world.run(exit::OK, WORK);

    assert_eq!(team.file_on(BRANCH, "half"), "1\n2");
    assert_has(&team.description(), &["**Verified", "half"]);
}

#[test]
fn a_runner_that_finds_the_work_complete_only_proves_it() {
    let team = Team::on_github();
    dies_in_its_second_loop(&team, &Team::worker("write cart; going; exit"));
    let runner = team.fresh_runner();
    runner.always("finished");

    runner.run(exit::OK, JOB);

    assert_has(&team.description(), &["**Verified", "tests/cart.sh"]);
}

#[test]
fn a_runner_that_is_out_of_time_pauses_and_the_next_finishes() {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.world.always("echo half > half; sleep 600");

    team.world
        .run(exit::BUDGET, &format!("{JOB} --max-runtime 8s"));
    assert_has(&team.comment_on(ISSUE), &["Ralph: paused"]);

    team.fresh_runner().run(exit::OK, JOB);
    assert_eq!(team.file_on(BRANCH, "half"), "half");
    assert_fields(&team.pull(), json!({ "draft": false }));
}

#[test]
fn rounds_are_counted_across_runners() {
    let team = in_review(Kind::GitHub).unwrap();
    let calls = [(); 2].map(|()| {
        team.hub.set_ci(&team.head(), "test", "failure", "It fails");
        let runner = team.fresh_runner();
        runner.start(&format!("{JOB} --max-retries 1")).outcome();
        runner.calls()
    });
    assert_eq!(calls, [1, 0]);
}

#[test]
fn an_issue_that_another_ralph_is_at_work_on_is_left_to_it() {
    let team = Team::on_github();
    team.asks_for("Write cart");
    team.world.always(&Team::worker("gate go"));
    let run = team.world.start(WORK);
    team.world.await_gate(1);

    let other = team.fresh_runner();
    let console = other.run(exit::OK, WORK);
    team.world.open_gate("go");
    run.ends(exit::OK);

    assert_has(&console, &["another Ralph is at work on it"]);
    assert_eq!((other.calls(), team.hub.pulls().len()), (0, 1));
}

#[test]
fn runners_that_start_at_once_make_one_pull_request_and_one_comment_an_issue() {
    let team = Team::on_github();
    let issues = ["Write a", "Write b", "Write c"].map(|title| team.asks_for(title));
    let runners = [(); 3].map(|()| team.fresh_runner());

    let runs = runners.each_ref().map(|runner| runner.start(WORK));
    for run in runs {
        run.ends(exit::OK);
    }

    assert_eq!(team.hub.pulls().len(), 3);
    for issue in issues {
        assert_has(&team.comment_on(issue), &["Ralph: verified"]);
    }
}

#[test]
fn on_github_the_token_of_a_workflow_is_enough() {
    let mut team = Team::on_github();
    team.asks_for("Write cart");
    team.world
        .set(team.hub.token_variable(), team.hub.actions_token());
    team.world.run(exit::OK, JOB);
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "Say it twice");

    team.world.run(exit::OK, JOB);

    assert_eq!(team.file_on(BRANCH, "cart"), "cart\ncart");
}

#[test]
fn on_gitea_the_token_of_a_workflow_lists_the_issues_and_cannot_open_a_pull_request() {
    let Some(mut team) = Team::start(Kind::Gitea) else {
        return;
    };
    team.asks_for("Write cart");
    team.world.set("GITEA_TOKEN", team.hub.actions_token());
    assert_eq!(
        team.world.json("ralph ci issues --issues ralph"),
        json!([ISSUE])
    );

    let console = team.world.run(exit::STUCK, JOB);

    assert_has(&console, &["the token is not allowed to POST"]);
    assert_eq!(team.file_on(BRANCH, "cart"), "cart");
}

#[test]
fn only_the_issues_that_need_something_are_listed_for_the_matrix() {
    let team = in_review(Kind::GitHub).unwrap();
    let new = team.asks_for("Write a");
    let list = || team.world.json("ralph ci issues --issues ralph");
    assert_eq!(list(), json!([new]));

    team.hub.set_ci(&team.head(), "test", "failure", "It fails");

    assert_eq!(list(), json!([ISSUE, new]));
}
