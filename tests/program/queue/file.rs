//! Reading and editing the queue's file, which belongs to the user.

use std::collections::HashSet;

use indoc::indoc;
use rstest::rstest;
use serde_json::json;

use crate::kit::{World, assert_fields, assert_has, exit};

const QUEUE_FILE: &str = "tasks/queue.md";

/// A queue with prose, comments, an unknown field, odd spellings, and a fence inside a description.
const HANDWRITTEN: &str = indoc! {"
    # 我的队列

    Notes.

    ```yaml
    tasks:
      # first
      - id: 007
        title: 写文档 # why
        Status: In_Progress  # stale
        priority: p2
        owner: [ana]

      - id: b
        title: B
        description: |
          ```
          status: x
          ```
    ```

    The end.
"};

/// [`HANDWRITTEN`], once its first task is completed and its second has failed.
const HANDWRITTEN_AFTER_EDITS: &str = indoc! {r#"
    # 我的队列

    Notes.

    ```yaml
    tasks:
      # first
      - id: 007
        title: 写文档 # why
        Status: completed  # stale
        priority: p2
        owner: [ana]

      - id: b
        title: B
        description: |
          ```
          status: x
          ```
        status: failed
        error: "no: way"
    ```

    The end.
"#};

fn with_windows_line_ends(text: &str) -> String {
    text.replace('\n', "\r\n")
}

fn handwritten_queue() -> World {
    World::repository(&[(QUEUE_FILE, &with_windows_line_ends(HANDWRITTEN))])
}

#[test]
fn the_next_task_is_the_first_pending_one() {
    let world = handwritten_queue();

    let next = world.json("ralph task next --json");

    assert_eq!(next["id"], "b");
}

#[test]
fn an_edit_keeps_all_that_the_owner_wrote() {
    let world = handwritten_queue();

    world.run(exit::OK, "ralph task complete 007");
    world.run(exit::OK, "ralph task fail b 'no: way'");

    let expected = with_windows_line_ends(HANDWRITTEN_AFTER_EDITS);
    assert_eq!(world.read(QUEUE_FILE), expected);
}

#[test]
fn a_retry_makes_a_failed_task_pending() {
    let world = handwritten_queue();
    world.run(exit::OK, "ralph task complete 007");
    world.run(exit::OK, "ralph task fail b 'no: way'");

    world.run(exit::OK, "ralph task retry b");

    assert_eq!(world.task_statuses(), ["completed", "pending"]);
}

#[test]
fn an_added_task_has_the_fields_that_were_given() {
    let world = handwritten_queue();
    world.run(exit::OK, "ralph task complete 007");

    let id = world.run(
        exit::OK,
        "ralph task add 'A $(title)' 'Say more' p0 orchestrator \
         --verify 'test -e x' --depends-on 007",
    );

    assert_fields(
        &world.json("ralph task next --json"),
        json!({ "id": id.trim(), "description": "Say more", "complex": true }),
    );
    assert_eq!(world.task_statuses(), ["completed", "pending", "pending"]);
}

#[test]
fn fifty_adds_at_once_lose_none() {
    let world = World::empty();

    let adds: Vec<_> = (0..50)
        .map(|number| world.start(&format!("ralph task add t{number}")))
        .collect();
    let ids: HashSet<String> = adds.into_iter().map(|add| add.ends(exit::OK)).collect();

    assert_eq!(ids.len(), 50);
    assert_eq!(world.task_statuses().len(), 50);
}

#[rstest]
#[case::invalid_yaml(
    indoc! {"
        - title: a
        - title: b
           status: [
    "},
    "queue.md:4"
)]
#[case::unknown_status(
    indoc! {"
        - title: a
          status: finished
    "},
    "queue.md:3: `status` cannot be `finished`"
)]
#[case::stray_word(
    indoc! {"
        - title: a
        oops
        - title: b
    "},
    "queue.md:3"
)]
#[case::stray_fence(
    indoc! {"
        - title: a
        ```
        - title: b
    "},
    "queue.md:3: the list ends here"
)]
fn a_queue_that_cannot_be_read_is_named_by_its_line_and_never_rewritten(
    #[case] tasks: &str,
    #[case] cause: &str,
) {
    let world = World::with_tasks(tasks);

    let error = world.run(exit::ERROR, "ralph work");
    world.run(exit::ERROR, "ralph task add more");

    assert_has(&error, &[cause]);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[rstest]
#[case::no_title("- id: a", "no `title`")]
#[case::repeated_id(
    indoc! {"
        - {id: a, title: a}
        - {id: a, title: b}
    "},
    "`a` is used twice"
)]
#[case::unknown_dependency("- {id: a, title: a, depends_on: z}", "`z`, and there is no such task")]
#[case::circle(
    indoc! {"
        - {id: a, title: a, depends_on: [b]}
        - {id: b, title: b, depends_on: [a]}
    "},
    "a → b → a"
)]
fn a_queue_that_makes_no_sense_is_not_worked(#[case] tasks: &str, #[case] cause: &str) {
    let world = World::with_tasks(tasks);

    let error = world.run(exit::ERROR, "ralph work");

    assert_has(&error, &[cause]);
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn a_queue_that_is_not_utf_8_is_not_worked() {
    let world = World::with_tasks("");
    world.write(QUEUE_FILE, b"tasks:\n- title: caf\xe9\n");

    let error = world.run(exit::ERROR, "ralph work");

    assert_has(&error, &["save it as UTF-8"]);
    assert_eq!(world.calls(), 0);
}

#[rstest]
#[case::a_list_after_it(indoc! {"
    LIST
    ## Notes
    - remember
"})]
#[case::a_line_that_looks_like_a_field(indoc! {"
    LIST
    Status: late
"})]
#[case::a_heading_that_looks_like_its_key(indoc! {"
    Tasks:

    ```yaml
    LIST```
"})]
#[case::an_example_before_it(indoc! {"
    ## Format
    ```
    tasks:
    - title: x
    ```
    ## Queue
    LIST"
})]
fn prose_around_the_list_changes_nothing(#[case] page: &str) {
    let list = indoc! {"
        tasks:
        - id: 001
          title: a
          status:  # later
        - title: b
          depends-on: [001]
          verify: ['false', 'a || true']
    "};
    let world = World::repository(&[(QUEUE_FILE, &page.replace("LIST", list))]);

    world.run(exit::OK, "ralph task complete 001");

    let next = world.json("ralph task next --json");
    assert_eq!(next["verify_cmd"], "(false) && (a || true)");
    assert_has(&world.read(QUEUE_FILE), &["status: completed  # later"]);
}

#[rstest]
#[case::only_prose(indoc! {"
    # Queue - mine

    - a note
"})]
#[case::a_null_list("tasks: null\n")]
fn adding_to_a_file_without_tasks_makes_one_list(#[case] page: &str) {
    let world = World::repository(&[(QUEUE_FILE, page)]);

    world.run(exit::OK, "ralph task add a");

    assert_eq!(world.task_statuses(), ["pending"]);
    assert_eq!(world.read(QUEUE_FILE).matches("tasks:").count(), 1);
}
