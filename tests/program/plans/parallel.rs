//! `ralph --parallel`: a plan's items as tasks.

use std::time::Duration;

use indoc::indoc;
use rstest::rstest;
use serde_json::json;

use super::{OPENSPEC, SPEC_KIT, TASK_MASTER, TASKS, order, with_plan, worker};
use crate::kit::{assert_fields, assert_has, assert_lacks, column, exit, kills, until};

const START: &str = "ralph --parallel 3 --plan specs/001-receipts/tasks.md";

/// Returns a spec-kit plan with all its required items ticked.
fn ticked(plan: &str) -> String {
    let all = plan.replace("- [ ] T", "- [x] T");
    all.replace("- [x] T002", "- [ ] T002")
}

#[test]
fn marked_items_run_side_by_side_and_the_rest_in_order() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.always(&worker("case $name in b|c|d) gate go ;; esac"));

    let run = world.start(START);
    (2..=4).for_each(|call| world.await_gate(call));
    let statuses = column(&world.status()["tasks"], "status");
    world.open_gate("go");
    let console = run.ends(exit::OK);

    let busy = "in_progress";
    assert_eq!(statuses, ["completed", busy, busy, busy, "pending"]);
    assert!(order(&world).starts_with('a') && order(&world).ends_with('e'));
    assert_has(&console, &["Verified all 5 items", "5 witnesses"]);
    assert_fields(
        &world.status(),
        json!({ "plan": { "done": 5, "total": 5 } }),
    );
}

#[rstest]
#[case::plain(|text: &str| text.as_bytes().to_vec())]
#[case::from_windows(|text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes())]
#[case::utf_16(|text: &str| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect())]
fn the_plan_differs_afterwards_only_in_its_boxes(#[case] saved: fn(&str) -> Vec<u8>) {
    let world = with_plan(TASKS, "");
    world.write(TASKS, saved(SPEC_KIT));

    world.run(exit::OK, START);

    let bytes = std::fs::read(world.path(TASKS)).unwrap();
    assert_eq!(bytes, saved(&ticked(SPEC_KIT)));
}

#[test]
fn a_task_is_set_to_done_with_its_last_subtask_and_costs_no_call() {
    let world = with_plan("tasks.json", TASK_MASTER);

    world.run(exit::OK, "ralph --plan tasks.json --parallel");

    let done = TASK_MASTER.replacen("\"pending\"", "\"done\"", 2);
    assert_eq!(
        world.read("tasks.json"),
        done.replace("in-progress", "done")
    );
    assert_eq!(world.calls(), 2);
    assert_has(&world.prompt(1), &["2: Build the receipt"]);
}

#[test]
fn specs_that_are_not_committed_reach_each_worker() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.write("specs/001-receipts/spec.md", "A receipt has a total.");
    world.run(exit::OK, START);
    assert_eq!(world.calls_told("A receipt has a total.").len(), 5);
}

#[test]
fn a_plan_without_marks_says_so_and_runs_in_order() {
    let world = with_plan("tasks.md", OPENSPEC);
    let console = world.run(
        exit::BUDGET,
        "ralph --plan tasks.md --parallel --max-loops 1",
    );
    assert_has(&console, &["tasks.md marks no items as independent"]);
    assert!(world.has("b"));
}

#[test]
fn the_setting_in_a_file_leaves_a_plan_in_order() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.write("ralph.toml", format!("parallel = 3\nplan = '{TASKS}'\n"));
    let console = world.run(exit::BUDGET, "ralph --max-loops 1");
    assert_lacks(&console, &["side by side", "`--parallel`"]);
    assert_has(&world.prompt(1), &["## Open items"]);
}

#[test]
fn a_failed_item_stays_open_with_those_that_wait_for_it_until_the_next_start() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.always(&worker("[ $name != c ] || { going; exit; }"));

    let console = world.run(exit::STUCK, START);

    assert_has(
        &console,
        &[
            "1 item failed; 3 of 5",
            "not started `T006",
            "it needs T004",
        ],
    );
    assert_has(
        &world.read(TASKS),
        &["[x] T003", "[ ] T004", "[x] T005", "[ ] T006"],
    );
    world.always(&worker(""));
    world.run(exit::OK, START);
    assert_eq!(world.read(TASKS), ticked(SPEC_KIT));
}

#[test]
fn an_item_that_changes_nothing_is_not_verified() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.always(&worker("[ $name != c ] || { finished; exit; }"));

    let console = world.run(exit::OK, START);

    assert_has(&console, &["Unverified", "no witness: T004"]);
}

#[test]
fn a_worker_can_change_neither_the_plan_nor_its_items_check() {
    let plan = "- [ ] [P] Write a\n  verify: `test -e never`\n- [ ] [P] Write b\n";
    let world = with_plan("plan.md", plan);
    let tampers = r"sed -e 's/test -e never/true/' -e 's/\[ \]/[x]/' plan.md > next; mv next plan.md
        git commit -qam mine";
    world.always(&worker(tampers));

    world.run(exit::STUCK, "ralph --plan plan.md --parallel");

    assert_eq!(
        world.read("plan.md"),
        plan.replace("[ ] [P] Write b", "[x] [P] Write b")
    );
    assert_eq!(world.sh("git log --format=%s -- plan.md"), "start");
}

#[test]
fn an_item_that_the_owner_adds_meanwhile_is_worked_too() {
    let plan = "- [ ] [P] Write a\n- [ ] [P] Write b\n";
    let world = with_plan("plan.md", plan);
    world.always(&worker("[ $name != b ] || gate go"));
    let run = world.start("ralph --plan plan.md --parallel");
    until("a is ticked", || world.read("plan.md").contains("[x]"));

    // Their editor still has the plan as it was.
    world.write("plan.md", format!("- [ ] Write c\n{plan}"));
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.calls(), 3);
    assert_lacks(&world.read("plan.md"), &["[ ]"]);
}

#[test]
fn an_item_is_undone_by_its_label_and_then_done_again() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.run(exit::OK, START);

    world.run(exit::OK, "ralph undo T004");
    assert!(!world.has("c"));
    assert_has(&world.read(TASKS), &["[ ] T004"]);

    world.run(exit::OK, START);
    assert!(world.has("c"));
}

#[test]
fn on_a_branch_of_its_own_the_owners_plan_is_ticked_by_the_merge() {
    let world = with_plan(TASKS, SPEC_KIT);
    world.run(exit::BUDGET, &format!("{START} --worktree --max-tasks 2"));
    world.run(exit::OK, &format!("ralph --plan {TASKS}"));
    assert_eq!((world.calls(), &*world.read(TASKS)), (5, SPEC_KIT));

    world.run(exit::OK, "ralph merge");

    assert_eq!(world.read(TASKS), ticked(SPEC_KIT));
}

#[test]
fn the_status_follows_the_branch_over_runs_and_an_undo() {
    let world = with_plan(
        "plan.md",
        "- [ ] [P] Write a\n- [ ] [P] Write b\n- [ ] [P] Write c\n",
    );
    let start = "ralph --plan plan.md --parallel --worktree";
    world.run(exit::BUDGET, &format!("{start} --max-tasks 1"));
    world.run(exit::OK, "ralph --plan plan.md");
    let status = world.run(exit::OK, "ralph --status");
    assert_has(&status, &["3/3"]);
    assert_lacks(&status, &["Out of date"]);

    let undone = world.run(exit::OK, "ralph undo 2");

    assert_has(&undone, &["`ralph --plan plan.md` does it anew"]);
    assert_has(
        &world.run(exit::OK, "ralph --status"),
        &["2/3", "Out of date"],
    );
}

#[test]
fn ralphs_own_plan_runs_side_by_side_too() {
    let world = with_plan("@fix_plan.md", "- [ ] [P] Write a\n- [ ] [P] Write b\n");
    let prompt = indoc! {"
        # Goal
        A shop.
        ## How to work
        Tick the item.
    "};
    world.write("PROMPT.md", prompt);

    world.run(exit::OK, "ralph --parallel");

    assert_has(&world.prompt(1), &["A shop."]);
    assert_lacks(&world.prompt(1), &["Tick the item."]);
}

#[test]
fn each_item_lands_once_however_often_ralph_is_killed() {
    let mut random = fastrand::Rng::with_seed(14);
    for _ in 0..kills().div_ceil(10) {
        let world = with_plan(TASKS, SPEC_KIT);
        for moment in ["Loop", "Merged", "Merged"] {
            let mut run = world.start(START);
            run.await_output(moment);
            std::thread::sleep(Duration::from_millis(random.u64(..30)));
            world.kill_every_process();
            run.kill();
            if world.read(TASKS).contains("[x] T005") {
                break;
            }
        }

        world.run(exit::OK, START);

        assert_eq!(world.read(TASKS), ticked(SPEC_KIT));
        assert_eq!(world.sh("git rev-list --count HEAD"), "6");
    }
}

#[test]
fn an_items_check_that_a_later_item_breaks_allows_no_finish() {
    let plan = "- [ ] [P] Write a\n  verify: `test -e a && test ! -e c`\n- [ ] [P] Write b\n- [ ] Write c\n";
    let world = with_plan("plan.md", plan);

    for _ in 0..3 {
        let console = world.run(exit::STUCK, "ralph --plan plan.md --parallel");

        let (_, ending) = console.rsplit_once("Stuck").unwrap();
        assert_has(ending, &["test ! -e c"]);
    }
    world.sh("git rm -q c tests/c.sh && git commit -qm 'Mend it by hand'");
    world.run(exit::OK, "ralph --plan plan.md --parallel");
}

#[test]
fn an_items_broken_check_is_still_named_after_other_work() {
    let plan = "- [ ] [P] Write a\n  verify: `test -e a && test ! -e c`\n- [ ] [P] Write b\n- [ ] Write c\n";
    let world = with_plan("plan.md", plan);
    world.run(exit::STUCK, "ralph --plan plan.md --parallel");
    world.start("ralph --goal 'Write d'").outcome();

    let console = world.run(exit::OK, "ralph --plan plan.md --parallel");

    assert_has(&console, &["Unverified", "test ! -e c"]);
}

#[test]
fn each_worker_is_told_what_stands_above_the_items_of_its_section() {
    let plan = "# Old\nIn euros\n# New\nDecided: cents\n\n- [ ] [P] Write a\n- [ ] [P] Write b\n";
    let world = with_plan("plan.md", plan);

    world.run(exit::OK, "ralph --plan plan.md --parallel");

    assert_eq!(world.calls_told("Decided: cents"), [1, 2]);
    assert!(world.calls_told("In euros").is_empty());
}
