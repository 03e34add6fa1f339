//! Plans that could hide work.

use rstest::rstest;

use super::{PRD, with_plan, worker};
use crate::kit::{World, assert_has, exit};

#[rstest]
fn a_plan_with_a_mark_that_is_no_tick_is_not_finished(
    #[values("- [~] discounts", "- [/] taxes", "- ⬜ manual", "### [ ] Manual")] open: &str,
) {
    let world = World::project();
    world.write("@fix_plan.md", format!("- [x] cart\n{open}\n"));
    world.always("touch a b c; finished");

    let console = world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_has(&console, &["1 required item still open"]);
}

#[test]
fn a_picture_in_a_box_is_a_tick() {
    let world = World::project();
    world.always(r"touch a b c; sed -i.old 's/\[ \]/[✅]/' @fix_plan.md; rm *.old; finished");
    assert_has(&world.run(exit::OK, "ralph"), &["Verified 3 items"]);
}

#[rstest]
#[case::an_open_fence(
    "plan.md",
    "- [x] a\n```\n- [ ] b\n",
    "plan.md, line 2: this code fence"
)]
#[case::broken_json(
    "prd.json",
    "{\n\"userStories\": [,]}",
    "prd.json, line 2: this is not valid JSON"
)]
#[case::a_title_above_json("prd.json", "Shop\n{}", "prd.json, line 1")]
#[case::no_items(
    "plan.md",
    "# Plan\n- T001 Cart\n",
    "plan.md has no items; line 2 is not one"
)]
#[case::another_file("other.md", "- [ ] a\n", "the plan plan.md is no file")]
fn a_plan_that_cannot_be_read_in_full_costs_no_call(
    #[case] name: &str,
    #[case] plan: &str,
    #[case] expected: &str,
) {
    let world = with_plan(name, plan);
    let chosen = name.replace("other", "plan");

    let error = world.run(exit::ERROR, &format!("ralph --plan {chosen}"));

    assert_has(&error, &[expected, "hint: "]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_plan_outside_the_project_is_refused() {
    let world = with_plan("prd.json", PRD);
    world.write("../prd.json", PRD);
    let error = world.run(exit::ERROR, "ralph --plan ../prd.json");
    assert_has(&error, &["lies outside the project"]);
}

#[test]
fn a_worker_that_hides_items_is_told_the_line_and_cannot_finish() {
    let world = World::project();
    world.on_call(
        1,
        r"touch a b c; tick; sed -i.old '3s/$/\n```/' @fix_plan.md; rm *.old; finished",
    );
    world.on_call(
        2,
        "sed -i.old '/```/d' @fix_plan.md; rm *.old; tick; tick; finished",
    );

    world.run(exit::OK, "ralph --proof off");

    assert_has(
        &world.prompt(2),
        &["line 4: this code fence is never closed"],
    );
}

#[test]
fn an_item_that_is_deleted_far_into_a_large_plan_is_suspect() {
    let world = World::project();
    let done = "- [x] An item of an earlier night, with enough words to fill the file\n";
    world.write(
        "@fix_plan.md",
        done.repeat(20_000) + "- [ ] a\n- [ ] the last\n",
    );
    world.always(
        "touch a b c; tick; grep -v 'the last' @fix_plan.md > next; mv next @fix_plan.md; finished",
    );

    assert_has(&world.run(exit::NEEDS_REVIEW, "ralph"), &["the last"]);
}

#[test]
fn a_plan_that_is_a_named_pipe_is_an_error() {
    let world = World::project();
    std::fs::remove_file(world.path("@fix_plan.md")).unwrap();
    let made = std::process::Command::new("mkfifo")
        .arg(world.path("@fix_plan.md"))
        .status();
    assert!(made.unwrap().success());

    assert_has(&world.run(exit::ERROR, "ralph"), &["is a pipe"]);
}

#[test]
fn a_queue_that_is_deleted_in_mid_run_is_an_error() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    world.always("gate go; touch $RALPH_JOB; finished");
    let run = world.start("ralph work --parallel 1");
    world.await_gate(1);

    world.sh("rm -r tasks");
    world.open_gate("go");

    assert_has(&run.ends(exit::ERROR), &["tasks/queue.md is gone"]);
}

#[test]
fn a_parallel_plan_that_is_deleted_in_mid_run_is_an_error() {
    let world = with_plan("plan.md", "- [ ] [P] Write a\n- [ ] [P] Write b\n");
    world.always(&worker("gate go"));
    let run = world.start("ralph --plan plan.md --parallel 1");
    world.await_gate(1);

    world.sh("rm plan.md");
    world.open_gate("go");

    assert_has(&run.ends(exit::ERROR), &["plan.md is gone"]);
}
