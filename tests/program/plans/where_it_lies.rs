//! `ralph --plan FILE`.

use rstest::rstest;
use serde_json::json;

use super::{
    FIND_THE_NAME, KIRO, OPENSPEC, PRD, RALPHEX, SPEC_KIT, TASK_MASTER, TASKS, WRITE_IT, order,
    with_plan,
};
use crate::kit::{World, assert_fields, assert_has, assert_lacks, exit};

/// Ticks the item `Write $name` in any of the plans. With `c`, it ticks the heading above it too.
const TICK: &str = r#"
    sed -i.old -e "/Write $name/s/\[[ -]\]/[x]/" -e "/Write $name/s/\"status\": \"[a-z-]*\"/\"status\": \"done\"/" \
        -e "/\"title\": \"Write $name\",\$/,/passes/s/false/true/" $PLAN
    [ $name != c ] || sed -i.old -e 's/\[ \] 2\. /[x] 2. /' -e 's/^ *"status": "pending"$/"status": "done"/' $PLAN
    rm $PLAN.old
"#;

/// Makes a project whose worker does and ticks one item in each call.
fn worked_in_order(name: &str, plan: &str) -> World {
    let mut world = with_plan(name, plan);
    world.set("PLAN", name);
    world.always(&format!(
        "{FIND_THE_NAME}\n{WRITE_IT}\n{TICK}\nif [ $name = c ]; then finished; else going; fi"
    ));
    world
}

#[rstest]
#[case::kiro(".kiro/specs/receipts/tasks.md", KIRO)]
#[case::openspec("openspec/changes/receipts/tasks.md", OPENSPEC)]
#[case::ralphex("docs/plans/receipts.md", RALPHEX)]
#[case::stories("prd.json", PRD)]
#[case::task_master(".taskmaster/tasks/tasks.json", TASK_MASTER)]
fn the_open_required_items_are_worked_in_their_order(#[case] name: &str, #[case] plan: &str) {
    let world = worked_in_order(name, plan);

    let console = world.run(exit::OK, &format!("ralph --plan {name}"));

    assert_has(&console, &["Verified 2 items"]);
    assert_eq!(order(&world), "bc");
    assert_has(&world.prompt(1), &[name, "Round each line half up"]);
    let count = &world.status()["plan"];
    assert_eq!(count["done"], count["total"]);
}

#[test]
fn the_specs_beside_a_plan_reach_each_new_session_once() {
    let world = worked_in_order(".kiro/specs/receipts/tasks.md", KIRO);
    world.write(".kiro/specs/receipts/Requirements.md", "It SHALL round.");
    world.write(".kiro/specs/other/design.md", "Not this one.");

    world.run(exit::OK, "ralph --plan .kiro/specs/receipts/tasks.md");

    assert_eq!(world.calls_told("It SHALL round."), [1]);
    assert_lacks(&world.prompt(1), &["Not this one."]);
}

#[test]
fn a_path_is_taken_from_the_current_folder() {
    let mut world = with_plan(TASKS, SPEC_KIT);
    world.root.push("specs/001-receipts");
    assert_fields(
        &world.json("ralph plan --plan tasks.md --json"),
        json!({ "file": TASKS }),
    );
}

#[test]
fn the_validation_commands_of_a_plan_are_checks() {
    let world = worked_in_order("plan.md", &RALPHEX.replace("test -e c", "test -e never"));
    let console = world.run(exit::BUDGET, "ralph --plan plan.md --max-loops 2");
    assert_has(&console, &["Refused", "test -e never"]);
}

#[test]
fn taking_out_a_validation_command_is_suspect() {
    let world = with_plan("plan.md", RALPHEX);
    world.always("touch b c; sed -i.old -e '/test -e c/d' -e 's/\\[ \\]/[x]/' plan.md; finished");
    let console = world.run(exit::NEEDS_REVIEW, "ralph --plan plan.md");
    assert_has(&console, &["Validation Commands"]);
}

#[test]
fn the_tag_that_task_master_has_in_use_is_worked() {
    let world = with_plan(".taskmaster/tasks/tasks.json", TASK_MASTER);
    world.write(".taskmaster/state.json", r#"{"currentTag": "mail"}"#);
    let preview = world.run(
        exit::OK,
        "ralph --plan .taskmaster/tasks/tasks.json --dry-run",
    );
    assert_has(&preview, &["tasks.json: 1\n", "1: Write y"]);
}

#[test]
fn setting_a_task_aside_is_suspect() {
    let world = with_plan("tasks.json", TASK_MASTER);
    world.always("touch b; sed -i.old 's/pending\"$/cancelled\"/' tasks.json; finished");
    let console = world.run(exit::NEEDS_REVIEW, "ralph --plan tasks.json");
    assert_has(&console, &["Write b"]);
}

#[test]
fn the_mornings_verbs_know_the_plan_of_the_run() {
    let world = worked_in_order("prd.json", PRD);
    world.run(exit::OK, "ralph --plan prd.json --worktree");
    assert_eq!(world.read("prd.json"), PRD);

    world.run(exit::OK, "ralph merge");
    assert_eq!(world.read("prd.json"), PRD.replace("false", "true"));

    world.run(exit::OK, "ralph undo 3");
    assert_eq!(world.read("prd.json"), PRD.replacen("false", "true", 1));
    assert!(world.has("c") && !world.has("b"));
}

#[test]
fn enabling_points_at_a_plan_and_copies_nothing() {
    let world = worked_in_order("docs/plans/receipts.md", RALPHEX);
    world.sh("git rm -q ralph.toml && git commit -qm plain");

    let console = world.run(exit::OK, "ralph-enable-ci");

    assert_has(&console, &["docs/plans/receipts.md"]);
    assert_eq!(world.sh("git status --porcelain"), "?? ralph.toml");
    world.run(exit::OK, "ralph");
    assert_eq!(order(&world), "bc");
}

#[test]
fn a_start_without_a_prompt_names_the_plan_that_is_there() {
    let world = with_plan(TASKS, SPEC_KIT);
    let error = world.run(exit::ERROR, "ralph");
    assert_has(&error, &[&format!("`ralph --plan {TASKS}`")]);
}

#[test]
fn a_stuck_ending_does_not_pass_the_first_check_off_as_the_latest() {
    let world = with_plan(
        "plan.md",
        "- [ ] Write a\n  verify: `test -e a`\n- [ ] Write b\n",
    );
    world.always("touch a; going");

    let console = world.run(exit::STUCK, "ralph --plan plan.md");

    assert_has(&console, &["before the work, `test -e a` failed"]);
}
