//! A worker that asks, and `ralph answer`.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{World, assert_has, exit};

/// Asks until it has heard of `SQLite`, and then finishes.
pub(super) const ASKS: &str = indoc! {"
    if asked 'SQLite (This'; then touch $RALPH_JOB.txt; finished
    else asks 'Which database?' 'Postgres | SQLite'; fi
"};
pub(super) const GOAL: &str = "ralph --goal store --verify true --proof off";

pub(super) fn asking() -> World {
    let world = World::project();
    world.always(ASKS);
    world
}

#[test]
fn without_a_timeout_the_run_ends_stuck_and_every_view_has_the_question() {
    let world = asking();

    let hook = r#"--on-end 'echo "$RALPH_SUMMARY" > $FAKE/notice'"#;
    let console = world.run(exit::STUCK, &format!("{GOAL} {hook}"));

    assert_eq!(world.status()["question"], "Which database?");
    let views = ["status", "monitor", "report -o -", "ps", "answer"];
    let views = views.map(|view| world.run(exit::OK, &format!("ralph {view}")));
    for view in views
        .iter()
        .chain([&console, &world.read("../fake/notice")])
    {
        assert_has(view, &["Which database?"]);
    }
}

#[test]
fn an_answer_waits_for_the_next_run() {
    let world = asking();
    world.run(exit::STUCK, GOAL);

    world.run(exit::OK, "ralph answer SQLite");
    world.run(exit::OK, GOAL);

    assert_eq!(world.calls(), 2);
    assert!(world.status()["question"].is_null());
}

#[rstest]
fn an_answer_resumes_a_run_that_waits(#[values("", "--worktree")] flag: &str) {
    let world = asking();
    let mut run = world.start(&format!("{GOAL} {flag} --answer-timeout 1h"));
    run.await_output("needs an answer");

    world.run(exit::OK, "ralph answer SQLite");

    run.ends(exit::OK);
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_wait_for_an_answer_ends_at_its_timeout() {
    let world = asking();

    world.run(exit::STUCK, &format!("{GOAL} --answer-timeout 1s"));

    assert_eq!(world.calls(), 1);
}

#[rstest]
#[case("resume", exit::STUCK)]
#[case("stop", exit::STOPPED)]
fn a_person_can_end_the_wait_for_an_answer(#[case] order: &str, #[case] code: i32) {
    let world = asking();
    let mut run = world.start(&format!("{GOAL} --answer-timeout 1h"));
    run.await_output("needs an answer");

    world.run(exit::OK, &format!("ralph {order}"));

    run.ends(code);
}

#[test]
fn the_other_items_of_a_plan_go_on() {
    let world = World::project();
    world.on_call(1, "asks 'Which database?'");
    world.on_call(4, "status 'Only that is left' BLOCKED false");

    world.run(exit::STUCK, "ralph");

    assert_eq!(world.calls_told("- Which database?"), [2, 3, 4]);
    assert_eq!(world.status()["plan"]["done"], 2);
}

#[rstest]
fn the_other_tasks_go_on_and_the_answer_brings_back_the_one_that_asked(
    #[values("", "--parallel 1")] flag: &str,
) {
    let world = World::with_tasks(
        "- {id: a, title: A}\n- {id: b, title: B}\n- {id: c, title: C, depends_on: [a]}",
    );
    world.always(&format!(
        "if [ $RALPH_JOB = a ]; then {ASKS} else touch $RALPH_JOB; finished; fi"
    ));
    let mut run = world.start(&format!("ralph work {flag} --answer-timeout 1h"));
    run.await_output("needs an answer");
    assert!(world.has("b"));

    world.run(exit::OK, "ralph answer SQLite");

    run.ends(exit::OK);
    assert_eq!(world.task_statuses(), ["completed"; 3]);
}

#[test]
fn of_several_questions_an_answer_must_name_one() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    world.always(ASKS);
    world.run(exit::STUCK, "ralph work");

    assert_has(&world.run(exit::ERROR, "ralph answer SQLite"), &["--to"]);
    world.run(exit::OK, "ralph answer --to b SQLite");
    world.run(exit::STUCK, "ralph work");

    assert_eq!(world.task_statuses(), ["failed", "completed"]);
}

#[test]
fn an_answer_to_no_question_is_refused() {
    assert_has(
        &World::project().run(exit::ERROR, "ralph answer yes"),
        &["ralph steer"],
    );
}

#[test]
fn a_question_keeps_its_number_when_another_is_answered() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}\n- {id: c, title: C}");
    world.always(ASKS);
    world.run(exit::STUCK, "ralph work");

    world.run(exit::OK, "ralph answer --to 1 SQLite");
    world.run(exit::OK, "ralph answer --to 2 SQLite");

    assert_eq!(world.status()["questions"][0]["job"], "c");
}

#[test]
fn a_task_that_asks_with_its_work_half_done_in_the_checkout_gets_its_answer() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.on_call(1, &format!("touch broken; {ASKS}"));
    world.on_call(2, &format!("rm broken; {ASKS}"));
    let mut run =
        world.start("ralph work --verify 'test ! -e broken' --proof off --answer-timeout 1h");
    run.await_output("needs an answer");

    world.run(exit::OK, "ralph answer SQLite");

    run.ends(exit::OK);
}
