//! How the tasks are read from a queue file.

use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::awkward;

fn read(text: &str) -> Vec<Task> {
    Document::parse(text.to_owned()).unwrap().tasks
}

/// Reads a task that has these fields beside its title.
fn task_with(fields: &str) -> Task {
    read(&format!("tasks:\n- title: A\n  {fields}\n")).remove(0)
}

#[rstest]
#[case::notes_below("LIST\n## Notes\n- remember\n")]
#[case::prose_below("LIST\nStatus: late\n")]
#[case::a_rule_below("LIST---\n- remember\n")]
#[case::an_introduction("Tasks:\n\n```yaml\nLIST```\n")]
#[case::an_example_above("## Format\n```\ntasks:\n- title: x\n```\n## Queue\nLIST")]
fn text_around_the_list_changes_nothing(#[case] layout: &str) {
    let list = "\
tasks:
- title: A
## Later
- title: B
";
    assert_eq!(read(&layout.replace("LIST", list)), read(list));
    assert_eq!(read(list).len(), 2);
}

#[rstest]
#[case::no_list("# Queue\n- title: A\n", 2, "there is no YAML `tasks:` list")]
#[case::a_checkbox("- [ ] A\n", 1, "there is no YAML `tasks:` list")]
#[case::two_lists("tasks:\n- title: A\ntasks:\n", 3, "a second `tasks:` list")]
#[case::a_stray_task("tasks:\nsoon\n- title: A\n", 2, "the list ends here")]
#[case::no_title("# Queue\ntasks:\n- id: a\n", 3, "this task has no `title`")]
#[case::a_wrong_value("\ntasks:\n- title: A\n  priority: x\n", 4, "`priority` cannot")]
fn a_fault_names_its_line_in_the_file(#[case] text: &str, #[case] line: usize, #[case] what: &str) {
    let fault = Document::parse(text.to_owned()).err().unwrap();
    assert!(fault.what.starts_with(what), "{}", fault.what);
    assert_eq!(fault.line, line);
}

#[rstest]
#[case::by_its_agent("agent: Orchestrator", true)]
#[case::by_its_complexity("complexity: complex", true)]
#[case::by_a_switch("orchestrator: yes", true)]
#[case::for_a_worker("agent: worker", false)]
fn a_task_may_ask_for_the_orchestrator(#[case] fields: &str, #[case] complex: bool) {
    assert_eq!(task_with(fields).complex, complex);
}

#[test]
fn several_checks_must_all_pass() {
    let task = task_with("verify: [make, 'a || true']");
    assert_eq!(task.verify_cmd.as_deref(), Some("(make) && (a || true)"));
}

#[rstest]
#[case::a_bare_number("verify_timeout: 120")]
#[case::with_a_unit("verify_timeout: 2m")]
fn a_check_s_timeout_is_read_as_seconds(#[case] fields: &str) {
    assert_eq!(task_with(fields).verify_timeout, Some(120.0));
}

/// Journals store these ids.
#[test]
fn a_missing_id_is_made_from_the_title_and_numbered() {
    let tasks = read("tasks: [{title: foobar}, {title: foobar}]");
    assert_eq!(tasks[0].id, "task-f73967e8");
    assert_eq!(tasks[1].id, "task-f73967e8-2");
}

#[test]
fn reading_takes_linear_time() {
    awkward::assert_linear(|text| drop(Document::parse(format!("tasks:\n{text}"))));
}

proptest! {
    #![proptest_config(awkward::config())]

    #[test]
    fn any_text_is_a_fault_or_is_kept_as_it_is(list in awkward::text()) {
        let text = format!("tasks:\n{list}\n");
        match Document::parse(text.clone()) {
            Ok(document) => prop_assert_eq!(document.with(&document.tasks), text),
            Err(fault) => prop_assert!(!fault.what.is_empty()),
        }
    }
}
