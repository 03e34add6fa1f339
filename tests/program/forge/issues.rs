//! `ralph work --issues LABEL`.

use ralph::policy::forge::Kind;
use rstest::rstest;
use serde_json::json;

use crate::kit::forge::{Team, WORK, Who};
use crate::kit::{assert_fields, assert_has, assert_lacks, exit, until};

#[rstest]
fn each_labelled_issue_becomes_its_own_pull_request(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    let issues = [team.asks_for("Write a"), team.asks_for("Write b")];
    team.hub
        .open_issue(Who::Maintainer, "Write c", "It has no label.");

    team.world.run(exit::OK, WORK);

    let pulls = team.hub.pulls();
    assert_eq!(pulls.len(), 2);
    for (issue, pull) in issues.iter().zip(&pulls) {
        assert_eq!(pull["head"]["ref"], format!("ralph/issue-{issue}"));
        assert_has(
            pull["body"].as_str().unwrap(),
            &[&format!("Closes #{issue}")],
        );
        let link = pull["html_url"].as_str().unwrap();
        assert_has(&team.comment_on(*issue), &["Ralph: verified", link]);
    }
    assert_lacks(pulls[1]["body"].as_str().unwrap(), &["tests/a.sh"]);
    assert_eq!(team.world.sh("git status --porcelain"), "");
}

#[test]
fn a_second_run_with_nothing_new_calls_and_writes_nothing() {
    let team = Team::on_github();
    team.asks_for("Write a");
    team.world.run(exit::OK, WORK);
    team.hub.take_requests();

    team.world.run(exit::OK, WORK);

    let mut writes = team.hub.take_requests();
    writes.retain(|line| !line.starts_with("GET") && !line.contains("graphql"));
    assert_eq!((team.world.calls(), writes), (1, vec![]));
}

#[test]
fn issues_run_side_by_side_and_each_says_so() {
    let team = Team::on_github();
    let issues = [team.asks_for("Write a"), team.asks_for("Write b")];
    team.world.always(&Team::worker("gate go"));

    let run = team.world.start(&format!("{WORK} --parallel 2"));
    (1..=2).for_each(|call| team.world.await_gate(call));
    let comments = issues.map(|issue| team.comment_on(issue));
    team.world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(comments, ["**Ralph: working.**"; 2]);
    assert_eq!(team.hub.pulls().len(), 2);
}

#[test]
fn a_continuous_run_takes_a_new_issue_and_sees_it_through() {
    let team = Team::on_github();
    let run = team
        .world
        .start(&format!("{WORK} --continuous --merge --poll-interval 1s"));
    until("it has polled", || {
        team.hub
            .take_requests()
            .iter()
            .any(|it| it.contains("/pulls"))
    });

    let issue = team.asks_for("Write a");
    until("there is a pull request", || !team.hub.pulls().is_empty());
    team.hub.set_ci(&team.head(), "test", "success", "");
    until("it is merged", || team.comment_on(issue).contains("merged"));

    team.world.run(exit::OK, "ralph stop");
    run.ends(exit::STOPPED);
}

#[rstest]
fn a_question_goes_to_the_issue_and_a_maintainers_reply_answers_it(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    let issue = team.asks_for("Write a");
    team.world
        .on_call(1, "asks 'Which currency?' 'euro | pound'");

    team.world.run(exit::STUCK, WORK);
    assert_has(&team.comment_on(issue), &["Which currency?", "2. pound"]);

    team.hub.comment(Who::Stranger, issue, "Shells");
    team.world.run(exit::OK, WORK);
    assert_eq!(team.world.calls(), 1);

    team.hub.comment(Who::Maintainer, issue, "Guilders");
    team.world.run(exit::OK, WORK);
    assert_has(&team.world.prompt(2), &["Which currency?", "Guilders"]);
    assert_has(&team.comment_on(issue), &["Ralph: verified"]);
}

#[test]
fn a_question_can_be_answered_on_the_machine_too() {
    let team = Team::on_github();
    team.asks_for("Write a");
    team.world.on_call(1, "asks 'Which currency?'");
    team.world.run(exit::STUCK, WORK);

    team.world.run(exit::OK, "ralph answer 1 Guilders");
    team.world.run(exit::OK, WORK);

    assert_has(&team.world.prompt(2), &["Guilders"]);
}

#[test]
fn an_issue_that_cannot_be_done_says_why_and_holds_up_no_other() {
    let team = Team::on_github();
    let hopeless = team.asks_for("Write a");
    team.asks_for("Write b");
    let gives_up = "[ $name != a ] || { status 'The bank has no API' BLOCKED false; exit; }";
    team.world.always(&Team::worker(gives_up));

    let console = team.world.run(exit::STUCK, WORK);

    assert_has(
        &team.comment_on(hopeless),
        &["Ralph: failed", "The bank has no API"],
    );
    assert_has(&console, &["#1", "The bank has no API"]);
    assert_fields(&team.pull(), json!({ "title": "Write b" }));
}

#[test]
fn a_failed_issue_costs_nothing_more_until_a_maintainer_speaks() {
    let team = Team::on_github();
    let issue = team.asks_for("Write a");
    team.world.always("touch half; going");
    team.world.run(exit::STUCK, WORK);
    assert_fields(&team.pull(), json!({ "draft": true }));
    let calls = team.world.calls();

    team.world.always(&Team::worker(""));
    assert_has(
        &team.world.run(exit::OK, WORK),
        &["Up to date", "#1: failed"],
    );
    assert_eq!(team.world.calls(), calls);

    team.hub
        .comment(Who::Maintainer, issue, "Try the other way");
    team.world.run(exit::OK, WORK);
    assert_fields(&team.pull(), json!({ "draft": false }));
}

#[test]
fn an_issue_that_needs_no_change_opens_no_pull_request() {
    let team = Team::on_github();
    let issue = team.asks_for("Write a");
    team.world.always("finished 'It is there already'");

    team.world.run(exit::OK, WORK);

    assert_has(
        &team.comment_on(issue),
        &["without a change", "It is there already"],
    );
    assert!(team.hub.pulls().is_empty());
}

#[test]
fn a_dry_run_lists_the_issues_and_touches_nothing() {
    let team = Team::on_github();
    let issue = team.asks_for("Write a");

    let console = team.world.run(exit::OK, &format!("{WORK} --dry-run"));

    assert_has(&console, &["#1", "Write a"]);
    assert!(team.hub.comments_by("bot", issue).is_empty());
}

#[test]
fn an_issue_that_has_spent_the_cap_leaves_the_next_run_to_the_others() {
    let team = Team::on_github();
    let costly = team.asks_for("Write a");
    team.asks_for("Write b");
    team.world.always(&Team::worker(
        "[ $name != a ] || { cost=0.6; touch $n; going; exit; }",
    ));
    let work = format!("{WORK} --max-cost 1");

    team.world.run(exit::BUDGET, &work);
    team.world.run(exit::OK, &work);

    assert_eq!(team.world.calls_told("Write b"), [3]);
    assert_has(&team.comment_on(costly), &["out of budget", "$1.20"]);

    team.hub.comment(Who::Maintainer, costly, "Go on");
    assert_has(&team.world.run(exit::OK, &work), &["out of budget"]);
}

#[test]
fn a_label_that_no_issue_has_is_named() {
    let team = Team::on_github();
    let console = team.world.run(exit::OK, "ralph work --issues ralhp");
    assert_has(&console, &["no open issue has the label `ralhp`"]);
}
