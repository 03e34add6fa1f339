//! `ralph --worktree`.

use serde_json::json;

use super::{BRANCH, WORKER, files_on, finished_shop, shop, subjects, worktree};
use crate::kit::{PLAN, World, assert_fields, assert_has, exit};

const ITEMS: [&str; 3] = ["write a", "write b", "write c"];

fn own_commits(world: &World) -> Vec<String> {
    subjects(world, &format!("main..{BRANCH}"))
}

#[test]
fn the_owner_can_edit_commit_and_switch_branches_meanwhile() {
    let world = shop();
    world.on_call(2, &format!("gate go\n{WORKER}"));
    let run = world.start("ralph --worktree");
    world.await_gate(2);

    world.sh("git switch -qc mine && touch own && git add own && git commit -qm own");
    world.write("index", "half done");
    world.open_gate("go");

    assert_has(&run.ends(exit::OK), &["Verified", BRANCH, "`ralph merge`"]);
    assert_eq!(world.sh("git status --porcelain -b"), "## mine\n M index");
    assert_eq!(world.read("@fix_plan.md"), PLAN);
    assert_eq!(own_commits(&world), ITEMS);
}

#[test]
fn status_and_steering_work_from_the_checkout() {
    let world = shop();
    world.on_call(2, &format!("gate go\n{WORKER}"));
    let run = world.start("ralph --worktree");
    world.await_gate(2);

    let status = world.status();
    world.run(exit::OK, "ralph steer 'mind the gap'");
    world.open_gate("go");
    run.ends(exit::OK);

    let plan = json!({ "done": 1, "total": 3 });
    assert_fields(&status, json!({ "plan": plan, "branch": BRANCH }));
    assert_eq!(world.calls_told("mind the gap"), [3]);
}

#[test]
fn the_proof_is_held_against_the_worktree_and_not_the_checkout() {
    let world = finished_shop();
    world.write("index", "mine");
    assert_eq!(world.status()["proof"]["out_of_date"], false);

    world.sh(&format!("echo more >> {}/a", worktree(&world)));

    assert_eq!(world.status()["proof"]["out_of_date"], true);
}

#[rstest::rstest]
fn a_second_start_carries_on(#[values("ralph --worktree", "ralph")] second_start: &str) {
    let world = shop();
    world.run(exit::BUDGET, "ralph --worktree --max-loops 1");

    assert_has(&world.run(exit::OK, second_start), &["Verified 3 items"]);

    assert_eq!(world.calls(), 3);
    assert_eq!(own_commits(&world), ITEMS);
}

#[test]
fn an_item_that_the_owner_adds_between_two_starts_is_worked_too() {
    let world = finished_shop();
    world.write("@fix_plan.md", format!("{PLAN}- [ ] write d\n"));

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(world.calls(), 4);
    assert_eq!(own_commits(&world)[3], "write d");
}

#[test]
fn another_plan_gets_another_branch() {
    let world = finished_shop();
    world.write("@fix_plan.md", "- [ ] write z\n");

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(subjects(&world, "main..ralph/write-z"), ["write z"]);
}

#[test]
fn instructions_that_are_not_committed_reach_the_worker_and_no_commit() {
    let world = World::repository(&[("app", "")]);
    world.write(".ralph/PROMPT.md", "Follow the spec.\n");
    world.write(".ralph/fix_plan.md", "- [ ] write a\n");
    world.write(".ralph/specs/a.md", "from the spec\n");
    world.always("cp .ralph/specs/a.md a; tick .ralph/fix_plan.md; git add -A; finished");

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(files_on(&world, BRANCH), "a app");
    assert_eq!(world.sh(&format!("git show {BRANCH}:a")), "from the spec");
}

#[test]
fn work_that_is_not_finished_is_kept_in_a_commit_that_the_next_start_replaces() {
    let world = shop();
    world.on_call(2, "echo half > b; going");
    world.run(exit::BUDGET, "ralph --worktree --max-loops 2");
    assert_eq!(own_commits(&world), ["write a", "Unfinished: write b"]);

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(own_commits(&world), ITEMS);
}

#[test]
fn a_commit_that_a_person_makes_on_the_branch_stays() {
    let world = shop();
    world.run(exit::BUDGET, "ralph --worktree --max-loops 1");
    let folder = worktree(&world);
    world.sh(&format!(
        "cd {folder}; touch own; git add own; git commit -qm own"
    ));

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(
        own_commits(&world),
        ["write a", "own", "write b", "write c"]
    );
}

#[test]
fn a_goal_is_one_commit_on_a_branch_that_is_named_after_it() {
    let world = World::repository(&[("app", "")]);
    world.always("touch a; finished");

    world.run(exit::OK, "ralph --worktree --goal 'Fix the login'");

    assert_eq!(
        subjects(&world, "main..ralph/fix-the-login"),
        ["Fix the login"]
    );
    assert!(!world.has("a"));
}

#[test]
fn a_queue_gets_one_branch_with_a_commit_for_each_task() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");

    let console = world.run(exit::OK, "ralph work --worktree --verify 'test -e tasks'");
    assert_has(&console, &["the work was done on the branch ralph/tasks-a"]);
    assert!(!world.has("a"));
    world.run(exit::OK, "ralph merge");

    assert_eq!(subjects(&world, "main"), ["start", "A", "B"]);
}

#[test]
fn a_rollback_restores_the_worktree_and_not_the_checkout() {
    let world = finished_shop();
    world.write("index", "mine");

    world.run(exit::OK, "ralph --rollback 2");

    assert_eq!(
        world.sh(&format!("cat {}/index | xargs", worktree(&world))),
        "start a"
    );
    assert_eq!(world.read("index"), "mine");
}

#[test]
fn a_start_in_a_dirty_checkout_suggests_it() {
    let world = shop();
    world.write("index", "mine\n");

    assert_has(&world.run(exit::OK, "ralph"), &["`--worktree`"]);
}
