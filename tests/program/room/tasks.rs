//! One task's way from the inbox to its result.

use indoc::indoc;
use rstest::rstest;
use serde_json::json;

use super::{first_agent, room, task_file};
use crate::kit::{assert_fields, assert_has, column, exit, until};

#[test]
fn a_sender_can_wait_for_the_result_which_has_every_section() {
    let world = room(&["dev"]);
    let mut server = world.start("ralph room serve");
    server.await_output("Starting");

    let result = world.run(exit::OK, "ralph room send dev 'Make it' --wait");

    assert_has(
        &result,
        &[
            "# Result\n\nThe answer",
            "# Work Performed",
            "# Findings",
            "workspaces/dev/made",
            "# Risks / Assumptions",
            "# Recommended Next Action",
        ],
    );
}

#[test]
fn the_front_matter_of_a_result_says_who_did_it_and_that_it_is_verified() {
    let world = room(&["dev --verify 'test -e made'"]);
    world.run(exit::OK, "ralph room send dev 'Make it'");

    world.run(exit::OK, "ralph room serve --once");

    assert_has(
        &world.sh("cat bus/tasks/dev/outbox/*"),
        &[
            "completed_by: dev",
            "status: completed",
            "needs_user_approval: false",
            "verified: true",
        ],
    );
}

#[test]
fn the_worker_is_told_its_role_and_what_it_may_not_do() {
    let world = room(&["dev --forbid deploys"]);
    world.run(exit::OK, "ralph room send dev 'Make it'");

    world.run(exit::OK, "ralph room serve --once");

    assert_has(
        &world.prompt(1),
        &["Your role: Works", "never do: deploys", "Make it"],
    );
}

#[test]
fn a_finished_task_is_archived_and_counted_and_leaves_the_room_sound() {
    let world = room(&["dev --verify 'test -e made'"]);
    let _server = world.start("ralph room serve");

    world.run(exit::OK, "ralph room send dev 'Make it'");

    until("it is archived", || first_agent(&world)["finished"] == 1);
    assert_fields(
        &first_agent(&world),
        json!({ "served": true, "cost_usd": 0.25, "waiting": 0 }),
    );
    world.run(exit::OK, "ralph room check");
}

#[rstest]
#[case::no_front_matter("Do it.".into(), "no front matter")]
#[case::invalid_yaml(task_file("a", "x: ["), "broken at line")]
#[case::unknown_agent(task_file("a", "assigned_to: nobody"), "unknown agent")]
#[case::a_path_for_an_id(task_file("../../x", ""), "`task_id` is not valid")]
fn a_bad_task_gets_a_result_that_says_why_and_the_server_goes_on(
    #[case] bad: String,
    #[case] cause: &str,
) {
    let world = room(&["dev"]);
    world.write("bus/tasks/dev/inbox/bad.md", &bad);
    world.write("bus/tasks/dev/inbox/good.md", task_file("good", ""));

    world.run(exit::STUCK, "ralph room serve --once");

    assert_has(&world.read("bus/tasks/dev/outbox/bad.md"), &[cause]);
    assert_eq!(world.read("bus/tasks/dev/archive/bad.md"), bad);
    assert_has(
        &world.read("bus/tasks/dev/outbox/good.md"),
        &["status: completed"],
    );
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_task_that_was_saved_on_windows_is_worked_and_archived_as_it_is() {
    let world = room(&["dev"]);
    let lines = task_file("好", "Priority: HIGH").replace('\n', "\r\n");
    let task = format!("\u{feff}\n{lines}");
    world.write("bus/tasks/dev/inbox/windows.md", &task);

    world.run(exit::OK, "ralph room serve --once");

    assert_has(
        &world.read("bus/tasks/dev/outbox/windows.md"),
        &["status: completed"],
    );
    assert_eq!(world.read("bus/tasks/dev/archive/windows.md"), task);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_still_being_written_is_left_alone() {
    use std::fs::File;
    use std::io::Write;

    let world = room(&["dev"]);
    let mut file = File::create(world.path("bus/tasks/dev/inbox/slow.md")).unwrap();
    file.write_all(task_file("slow", "").as_bytes()).unwrap();
    let _server = world.start("ralph room serve");
    world.run(exit::OK, "ralph room send dev 'A later one' --wait");

    file.write_all(b"And this.\n").unwrap();
    drop(file);

    until("it is answered", || {
        world.has("bus/tasks/dev/outbox/slow.md")
    });
    assert_has(&world.prompt(2), &["And this."]);
}

#[test]
fn a_file_name_that_comes_again_is_a_new_task() {
    let world = room(&["dev"]);

    for (id, folder) in [("one", "inbox"), ("two", "inbox"), ("three", "working")] {
        world.write(
            &format!("bus/tasks/dev/{folder}/daily.md"),
            task_file(id, ""),
        );
        world.run(exit::OK, "ralph room serve --once");
        let result = world.run(exit::OK, &format!("ralph room results {id}"));
        assert_has(&result, &["completed"]);
    }

    assert_eq!(first_agent(&world)["finished"], 3);
}

/// An orchestrator gives one part to the first agent that it is offered, and a later part to `dev`.
const DELEGATING_WORKER: &str = indoc! {r#"
    offered=$(sed -n 's/^- \([a-z0-9]*\): Works.*/\1/p' $call/prompt | head -1)
    if [ -n "$offered" ]; then
        answer '{"subtasks": [
            {"id": "a", "title": "A", "agent": "'$offered'"},
            {"id": "b", "title": "B", "agent": "dev", "depends_on": ["a"]}
        ]}'
    elif asked '^# One answer'; then
        answer Joined
    else
        finished Leaf
    fi
"#};

#[test]
fn orchestrators_cannot_pass_work_around_for_ever() {
    let world = room(&[
        "o1 --orchestrator",
        "o2 --orchestrator",
        "o3 --orchestrator",
        "dev",
    ]);
    world.always(DELEGATING_WORKER);
    let id = world.run(exit::OK, "ralph room send o1 Everything");

    world.run(exit::OK, "ralph room serve --once");

    let result = world.run(exit::OK, &format!("ralph room results {id}"));
    assert_has(&result, &["completed", "Joined"]);
    let agents = world.json("ralph room list --json");
    assert_eq!(column(&agents, "finished"), [1, 1, 0, 3]);
}

#[test]
fn a_part_is_given_the_result_of_the_part_that_it_depends_on() {
    let world = room(&["lead --orchestrator", "dev"]);
    world.always(DELEGATING_WORKER);
    world.run(exit::OK, "ralph room send lead Everything");

    world.run(exit::OK, "ralph room serve --once");

    assert_has(&world.prompt(3), &["result of an earlier part", "Leaf"]);
}
