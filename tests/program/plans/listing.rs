//! `ralph plan` without a request.

use serde_json::json;

use super::{SPEC_KIT, TASK_MASTER, TASKS, with_plan};
use crate::kit::{assert_fields, assert_has, exit};

#[test]
fn a_spec_kit_plan_is_shown_with_what_is_not_counted() {
    let plan = SPEC_KIT.replace("Write a\n", "Write a\n  verify: `test -e a`\n");
    let world = with_plan(TASKS, &plan);
    let shown = world.run(exit::OK, &format!("ralph plan --plan {TASKS}"));
    world.assert_snapshot("plan_of_spec_kit", &shown);
}

#[test]
fn the_json_has_each_items_number_state_and_dependencies() {
    let world = with_plan("tasks.json", TASK_MASTER);

    let listing = world.json("ralph plan --plan tasks.json --json");

    assert_fields(
        &listing,
        json!({ "format": "tasks", "done": 1, "total": 4 }),
    );
    let expected =
        json!({ "number": 3, "text": "2.1: Write b", "state": "open", "depends_on": [1] });
    assert_fields(&listing["items"][2], expected);
    assert_eq!(listing["items"][4]["state"], "optional");
}

#[test]
fn a_plan_with_a_fault_is_shown_as_far_as_it_is_read() {
    let world = with_plan("plan.md", "- [ ] Cart\n```\n- [ ] Taxes\n");
    let shown = world.run(exit::ERROR, "ralph plan --plan plan.md");
    assert_has(
        &shown,
        &["Cart", "line 3", "plan.md, line 2: this code fence"],
    );
}

#[test]
fn an_items_text_cannot_control_the_terminal() {
    let world = with_plan("plan.md", "- [ ] a\x1b[2Jb\n  verify: `c\x1b]0;x\x07`\n");
    assert!(
        !world
            .run(exit::OK, "ralph plan --plan plan.md")
            .contains('\x1b')
    );
}
