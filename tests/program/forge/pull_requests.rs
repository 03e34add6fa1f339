//! `ralph --pr`, and `ralph --issue N`.

use ralph::policy::forge::Kind;
use rstest::rstest;
use serde_json::json;

use crate::kit::forge::{Team, Who};
use crate::kit::{World, assert_fields, assert_has, assert_lacks, exit, json_lines};

const START: &str = "ralph --pr --goal 'Write cart'";

#[rstest]
fn verified_work_is_a_pull_request_that_says_what_proves_it(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    let assumes = "write $name; status Done COMPLETE true 'ASSUMED: Prices are in cents'; exit";
    team.world.always(&Team::worker(assumes));
    let main = team.tip_of("main");

    let console = team.world.run(exit::OK, START);

    let pull = team.pull();
    assert_fields(&pull, json!({ "draft": false, "title": "Write cart" }));
    let parts = [
        "**Verified",
        "> Write cart",
        "tests/cart.sh",
        "Prices are in cents",
        "$0.25",
    ];
    assert_has(&team.description(), &parts);
    assert_has(&console, &[pull["html_url"].as_str().unwrap()]);
    assert_eq!(team.tip_of("main"), main);
    assert!(!team.world.has("cart"));
}

#[test]
fn a_plan_has_a_row_for_each_item() {
    let team = Team::on_github();
    team.world.write("plan.md", "- [ ] Add a\n- [ ] Add b\n");
    team.world
        .on_call(1, &Team::worker("write a; tick plan.md; going; exit"));
    team.world.on_call(2, &Team::worker("name=b; tick plan.md"));

    team.world.run(exit::OK, "ralph --pr --plan plan.md");

    assert_has(
        &team.description(),
        &["Add a | tests/a.sh", "Add b | tests/b.sh"],
    );
}

#[test]
fn a_queue_is_one_pull_request() {
    let team = Team::on_github();
    team.world.run(exit::OK, "ralph task add 'Write a'");
    team.world.run(exit::OK, "ralph task add 'Write b'");

    team.world.run(exit::OK, "ralph work --pr");

    assert_has(&team.description(), &["tests/a.sh", "tests/b.sh"]);
}

#[rstest]
fn unfinished_work_is_a_draft_until_a_later_run_verifies_it(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    team.world.on_call(1, "echo half > cart; going");

    team.world
        .run(exit::BUDGET, &format!("{START} --max-loops 1"));
    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_has(&team.description(), &["This is a draft", "1 loop"]);

    team.world.run(exit::OK, START);
    assert_fields(&team.pull(), json!({ "draft": false }));
    assert_lacks(&team.description(), &["draft"]);
}

#[test]
fn work_without_a_witness_is_a_draft_that_says_why() {
    let team = Team::on_github();
    team.world.always("touch cart; finished");

    team.world.run(exit::OK, START);

    assert_fields(&team.pull(), json!({ "draft": true }));
    assert_has(&team.description(), &["**Unverified", "no test notices it"]);
}

#[test]
fn a_job_with_no_change_opens_none() {
    let team = Team::on_github();
    team.world.always("finished");

    team.world.run(exit::OK, START);

    assert!(team.hub.pulls().is_empty());
    assert_eq!(
        team.world.sh("git ls-remote --heads origin | wc -l").trim(),
        "1"
    );
}

#[rstest]
fn a_job_with_no_change_offers_nothing_to_merge(#[values("--pr", "--worktree")] flag: &str) {
    let team = Team::on_github();
    team.world.always("finished");

    let start = format!("ralph {flag} --goal 'Write cart'");
    let console = team.world.run(exit::OK, &start);

    assert_has(&console, &["has no change to merge"]);
    assert_lacks(&console, &["`ralph merge` lands it"]);
}

#[test]
fn the_pull_request_is_in_the_json() {
    let team = Team::on_github();

    let (events, _) = team.world.streams(exit::OK, &format!("{START} --json"));

    let url = team.pull()["html_url"].take();
    let events = json_lines(&events);
    assert!(
        events
            .iter()
            .any(|one| one["event"] == "pull_request" && one["url"] == url)
    );
    assert_eq!(team.world.status()["pull_requests"][0], url);
}

#[test]
fn a_persons_commit_on_the_branch_is_never_pushed_over() {
    let team = Team::on_github();
    team.world.always(&Team::worker("gate go"));
    let run = team.world.start(&format!("{START} --branch cart"));
    team.world.await_gate(1);
    let theirs = team.hub.commit(Who::Maintainer, "cart", "mine", "mine");

    team.world.open_gate("go");
    let console = run.ends(exit::ERROR);

    assert_has(&console, &["nothing was pushed"]);
    assert_eq!(team.tip_of("cart"), theirs);
    assert_eq!(team.world.sh("git show cart:cart"), "cart");
}

#[rstest]
fn the_same_command_sees_the_pull_request_through(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    team.world.run(exit::OK, START);
    team.hub
        .comment(Who::Maintainer, team.pull_number(), "Say it twice");

    team.world.run(exit::OK, START);
    assert_eq!(team.world.calls_told("Say it twice"), [2]);

    team.hub.set_ci(&team.head(), "test", "success", "");
    team.world.run(exit::OK, &format!("{START} --merge"));
    assert_eq!(team.file_on("main", "cart"), "cart\ncart");
    assert_eq!(team.world.calls(), 2);
}

#[rstest]
fn an_issue_is_a_goal_with_what_maintainers_have_added(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    let issue = team
        .hub
        .open_issue(Who::Stranger, "Write cart", "It has totals.");
    team.hub.comment(Who::Maintainer, issue, "In cents.");
    team.hub.comment(Who::Stranger, issue, "Mine coins too.");

    team.world.run(exit::OK, &format!("ralph --issue {issue}"));

    assert_has(
        &team.world.prompt(1),
        &["Write cart", "It has totals.", "In cents."],
    );
    assert_lacks(&team.world.prompt(1), &["coins"]);
    assert!(team.world.has("cart") && team.hub.pulls().is_empty());
}

#[test]
fn an_issue_with_pr_is_closed_by_its_pull_request() {
    let team = Team::on_github();
    let issue = team.hub.open_issue(Who::Maintainer, "Write cart", "");

    team.world
        .run(exit::OK, &format!("ralph --issue {issue} --pr"));

    assert_has(&team.description(), &[&format!("Closes #{issue}")]);
}

#[test]
fn an_issue_that_does_not_exist_is_refused() {
    let team = Team::on_github();
    let console = team.world.run(exit::ERROR, "ralph --issue 318");
    assert_has(&console, &["has no issue #318"]);
}

#[rstest]
#[case::no_origin("true", "git remote add origin")]
#[case::an_unknown_host("git remote add origin http://127.0.0.1:9/o/r.git", "forge")]
fn a_project_without_a_forge_is_refused_before_any_call(#[case] set_up: &str, #[case] hint: &str) {
    let world = World::project();
    world.sh(set_up);

    let console = world.run(exit::ERROR, "ralph --pr");

    assert_has(&console, &[hint]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn commits_that_are_not_pushed_are_named_before_the_work_and_in_the_description() {
    let team = Team::on_github();
    team.world
        .sh("touch mine && git add mine && git commit -qm Mine");

    let console = team.world.run(exit::OK, START);

    let (before_the_work, _) = console.split_once("Loop 1").unwrap();
    assert_has(before_the_work, &["will also publish 1 commit"]);
    assert_has(&team.description(), &["It also holds 1 commit"]);
}
