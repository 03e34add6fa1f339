//! How an open queue marks tasks, and notices the edits of others.

use std::rc::Rc;

use rstest::rstest;

use super::*;
use crate::project::queue::items::Items;

fn mark(status: Status) -> Mark {
    Mark {
        status,
        retry_count: None,
        error: None,
    }
}

const TWO_TASKS: &str = "\
tasks:
- id: a
  title: A
- id: b
  title: B
";

const COMMENTED: &str = r#"# Our queue

```yaml
tasks:
  # Urgent
  - id: a
    title: A
    status: pending  # for now
    owner: ana
    verify: make && make test

  - title: 写 B
    description: |
      - not a task
      status: not a field
    error: |
      two
      lines
  - {id: c, title: C}
  -
    id: d
    title: D
```

## Notes
- none
"#;

const ANCHORED: &str = "\
tasks:
- id: a
  title: A
  verify: &check make
- id: b
  title: B
  verify: *check
";

#[rstest]
#[case::plain(TWO_TASKS)]
#[case::commented(COMMENTED)]
#[case::anchored(ANCHORED)]
#[case::in_brackets("tasks: [{title: A},\n  {id: b, title: B}]")]
#[case::windows_line_ends("tasks:\r\n- title: A\r\n- title: B\r\n")]
#[case::same_titles("tasks:\n- title: A\n- title: A\n- title: A\n")]
fn a_mark_writes_what_an_edit_of_the_whole_file_writes(#[case] text: &str) {
    let marked = Fixture::new(text);
    let edited = Fixture::new(text);
    let open = marked.open();
    let failure = Mark {
        status: Status::Failed,
        retry_count: Some(2),
        error: Some("exit 1: \"no\"\n- more".into()),
    };

    for mark in [mark(Status::InProgress), failure, mark(Status::Completed)] {
        for task in edited.queue.read().unwrap() {
            open.mark(&task.id, &mark).unwrap();
            let change = |tasks: &mut Vec<Task>| {
                let task = find(tasks, &task.id)?;
                task.status = mark.status;
                task.retry_count = mark.retry_count.unwrap_or(task.retry_count);
                task.error = mark.error.clone();
                Ok(())
            };
            edited.queue.edit(change).unwrap();

            assert_eq!(marked.text(), edited.text());
            assert_eq!(*open.tasks().unwrap(), marked.queue.read().unwrap());
        }
    }
}

#[test]
fn a_mark_changes_nothing_but_the_state_of_its_task() {
    let fixture = Fixture::new(COMMENTED);
    fixture.open().mark("a", &mark(Status::Completed)).unwrap();
    assert_eq!(fixture.text(), COMMENTED.replace("pending", "completed"));
}

#[test]
fn a_task_in_a_list_without_anchors_is_edited_from_its_own_lines() {
    let document = Document::parse(COMMENTED.into()).unwrap();
    let items = Items::new(document.text, document.list);
    for (index, old) in document.tasks.iter().enumerate() {
        let new = Task {
            status: Status::Completed,
            ..old.clone()
        };
        assert!(items.edited_lines(index, old, &new).is_some(), "{old:?}");
    }
}

#[test]
fn a_mark_that_would_change_another_task_is_refused() {
    let text = "\
tasks:
- {id: a, title: A, status: &usual pending}
- {id: b, title: B, status: *usual}
";
    let fixture = Fixture::new(text);
    let refusal = fixture.open().mark("a", &mark(Status::Completed));
    assert!(refusal.unwrap_err().to_string().contains("cannot edit"));
    assert_eq!(fixture.text(), text);
}

#[test]
fn an_unchanged_file_is_not_parsed_again() {
    let fixture = Fixture::new(TWO_TASKS);
    let open = fixture.open();
    assert!(Rc::ptr_eq(&open.tasks().unwrap(), &open.tasks().unwrap()));
}

#[test]
fn a_mark_leaves_the_other_tasks_parsed() {
    let fixture = Fixture::new(TWO_TASKS);
    let open = fixture.open();
    let title_address = || open.tasks().unwrap()[1].title.as_ptr();
    let before = title_address();
    open.mark("a", &mark(Status::Completed)).unwrap();
    assert_eq!(title_address(), before);
}

#[test]
fn an_edit_that_keeps_the_size_and_the_time_is_seen() {
    let fixture = Fixture::new(TWO_TASKS);
    let open = fixture.open();
    open.tasks().unwrap();

    let file = fs::File::open(&fixture.queue.path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    fixture.write(&TWO_TASKS.replace('B', "X"));
    file.set_modified(modified).unwrap();

    assert_eq!(open.tasks().unwrap()[1].title, "X");
}

#[test]
fn a_mark_keeps_an_edit_made_since_the_last_read() {
    let fixture = Fixture::new(TWO_TASKS);
    let open = fixture.open();
    open.tasks().unwrap();
    fixture.write(&TWO_TASKS.replace('B', "X"));

    open.mark("a", &mark(Status::Completed)).unwrap();

    assert_eq!(fixture.queue.read().unwrap()[1].title, "X");
}

#[test]
fn a_mark_waits_for_a_broken_file_to_be_mended() {
    let fixture = Fixture::new("tasks:\n- title: [\n");
    let open = fixture.open();
    open.mark("a", &mark(Status::Completed)).unwrap_err();

    fixture.write(TWO_TASKS);

    assert_eq!(open.tasks().unwrap()[0].status, Status::Completed);
    assert!(fixture.text().contains("status: completed"));
}

#[test]
fn a_mark_does_not_bring_a_deleted_task_back() {
    let fixture = Fixture::new(TWO_TASKS);
    fixture.open().mark("c", &mark(Status::Failed)).unwrap();
    assert_eq!(fixture.text(), TWO_TASKS);
}

#[test]
fn a_mark_does_not_damage_a_file_in_another_encoding() {
    let bytes = b"tasks:\n- {id: a, title: caf\xe9}\n";
    let fixture = Fixture::new(bytes);
    fixture.open().mark("a", &mark(Status::Failed)).unwrap_err();
    assert_eq!(fs::read(&fixture.queue.path).unwrap(), bytes);
}

#[test]
fn an_open_queue_refuses_an_unknown_dependency() {
    let fixture = Fixture::new("tasks:\n- {id: a, title: A, depends_on: [b]}\n");
    let error = fixture.open().tasks().unwrap_err();
    assert!(error.to_string().contains("`a` depends on `b`"));
}
