//! How tasks are added to a queue file, and changed in it.

use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::awkward;

fn task(id: &str) -> Task {
    Task {
        id: id.to_owned(),
        title: id.to_uppercase(),
        ..Task::default()
    }
}

fn add(fixture: &Fixture, task: Task) -> Result<()> {
    fixture.queue.edit(|tasks| {
        tasks.push(task);
        Ok(())
    })
}

#[test]
fn the_first_task_starts_the_file() {
    let fixture = Fixture::new("");
    fs::remove_file(&fixture.queue.path).unwrap();
    add(&fixture, task("a")).unwrap();
    let expected = "\
# Task queue

```yaml
tasks:
  - id: a
    title: A
    status: pending
    priority: P0
    agent: worker
    retry_count: 0
```
";
    assert_eq!(fixture.text(), expected);
}

#[rstest]
#[case::an_empty_list("tasks: [] # none\n", "tasks: # none\n  - id: b\n")]
#[case::no_list("# Queue", "# Queue\ntasks:\n  - id: b\n")]
#[case::indented("tasks:\n    - title: A\n", "tasks:\n    - title: A\n    - id: b\n")]
#[case::in_brackets("tasks: [{title: A},]\n", "tasks: [{title: A}, {\"")]
fn a_new_task_follows_the_style_of_the_list(#[case] before: &str, #[case] start: &str) {
    let fixture = Fixture::new(before);
    add(&fixture, task("b")).unwrap();
    assert!(fixture.text().starts_with(start), "{}", fixture.text());
}

#[test]
fn a_change_that_breaks_a_sound_queue_is_not_made() {
    let text = "tasks:\n- {id: a, title: A}\n";
    let fixture = Fixture::new(text);
    let error = add(&fixture, task("a")).unwrap_err();
    assert!(format!("{error:#}").contains("the id `a` is used twice"));
    assert_eq!(fixture.text(), text);
}

#[test]
fn a_retry_takes_in_only_the_subtasks_that_failed() {
    let text = "\
tasks:
- {id: big, title: Big, status: failed}
- {id: a, title: A, parent: big, status: completed}
- {id: b, title: B, parent: big, status: failed}
- {id: c, title: C, status: failed}
";
    let mut tasks = Fixture::new(text).queue.read().unwrap();
    retry(&mut tasks, "big");
    let pending = tasks.iter().filter(|task| task.status == Status::Pending);
    let ids: Vec<&str> = pending.map(|task| task.id.as_str()).collect();
    assert_eq!(ids, ["big", "b"]);
}

const LAYOUTS: &[&str] = &[
    "",
    "tasks: []\n",
    "tasks:\n- title: a\n  description: |\n    b\n\n# c\n",
    "```yaml\ntasks:\n  - {title: a}\n```\n",
    "tasks: [{title: a}]",
];

proptest! {
    #![proptest_config(awkward::config())]

    #[test]
    fn any_text_survives_being_written(
        text in awkward::text(),
        layout in prop::sample::select(LAYOUTS),
    ) {
        let text = format!("x{text}x");
        let document = Document::parse(layout.to_owned()).unwrap();
        let mut wanted = document.tasks.clone();
        for task in &mut wanted {
            task.status = Status::Failed;
            task.error = Some(text.clone());
        }
        wanted.push(Task { title: text, ..task("new") });

        let written = Document::parse(document.with(&wanted)).unwrap();
        prop_assert_eq!(written.tasks, wanted);
    }
}
