//! Tasks that wait for a person's yes or no.

use indoc::indoc;

use super::{room, task_file};
use crate::kit::{World, assert_has, exit};

/// Makes a room in which the tasks `t-one` and `t-two` have each asked for approval, in one call.
fn room_with_two_questions() -> World {
    let world = room(&["dev"]);
    world.program("notify-send", r#"echo "$@" >> $FAKE/notices"#);
    world.always(indoc! {"
        if asked '^# Approval'; then
            finished Published
        else
            status 'May I publish?' BLOCKED false 'NEEDS_APPROVAL: true'
        fi
    "});
    for name in ["one", "two"] {
        let task = task_file(
            &format!("t-{name}"),
            "requires_approval_before: [publishing]",
        );
        world.write(&format!("bus/tasks/dev/inbox/{name}.md"), task);
    }
    world.run(exit::NEEDS_REVIEW, "ralph room serve --once --notify");
    world
}

#[test]
fn a_question_is_put_in_the_outbox_and_notified_and_is_no_fault_of_the_room() {
    let world = room_with_two_questions();

    let result = world.read("bus/tasks/dev/outbox/one.md");

    assert_has(&result, &["needs_user_approval: true"]);
    assert_has(&world.read("../fake/notices"), &["May I publish?"]);
    world.run(exit::OK, "ralph room check");
}

#[test]
fn an_approved_task_goes_on_in_its_session_and_a_rejected_one_ends_without_a_call() {
    let world = room_with_two_questions();

    world.run(exit::OK, "ralph room approve t-one");
    world.run(exit::OK, "ralph room reject t-two 'Not today'");
    world.run(exit::OK, "ralph room serve --once");

    let approved = world.run(exit::OK, "ralph room results t-one");
    let rejected = world.run(exit::OK, "ralph room results t-two");
    assert_has(&approved, &["completed", "Published"]);
    assert_has(&rejected, &["rejected", "Not today"]);
    assert_eq!(world.calls(), 3);
    assert_has(&world.args(3), &["--resume"]);
}

#[test]
fn a_rejected_task_cannot_be_approved() {
    let world = room_with_two_questions();
    world.run(exit::OK, "ralph room reject t-two 'Not today'");

    world.run(exit::ERROR, "ralph room approve t-two");
}
