use rstest::rstest;

use super::*;

fn task(id: &str, status: Status, depends_on: &[&str]) -> Task {
    Task {
        status,
        depends_on: depends_on.iter().map(|id| id.to_string()).collect(),
        ..Task::new(id, id)
    }
}

fn part_of(parent: &str, status: Status) -> Task {
    Task {
        parent: Some(parent.into()),
        ..task("part", status, &[])
    }
}

fn ready_ids(tasks: &[Task]) -> Vec<&str> {
    let ready = ready(tasks, &[]).into_iter();
    ready.map(|task| task.id.as_str()).collect()
}

#[test]
fn the_most_urgent_goes_first_and_among_equals_one_that_was_cut_off() {
    let urgent = Task {
        priority: 0,
        ..task("urgent", Status::Pending, &[])
    };
    let tasks = [
        task("usual", Status::Pending, &[]),
        task("cut_off", Status::Verifying, &[]),
        urgent,
    ];
    assert_eq!(ready_ids(&tasks), ["urgent", "cut_off", "usual"]);
}

#[rstest]
#[case::completed(Status::Completed, &["second"])]
#[case::pending(Status::Pending, &["first"])]
#[case::failed(Status::Failed, &[])]
fn a_task_waits_until_its_dependency_is_completed(#[case] first: Status, #[case] ids: &[&str]) {
    let second = task("second", Status::Pending, &["first"]);
    assert_eq!(ready_ids(&[task("first", first, &[]), second]), ids);
}

#[rstest]
#[case::pending(Status::Pending, "part")]
#[case::completed(Status::Completed, "whole")]
#[case::failed(Status::Failed, "whole")]
fn a_complex_task_waits_until_its_subtasks_are_over(#[case] part: Status, #[case] id: &str) {
    let whole = task("whole", Status::InProgress, &[]);
    assert_eq!(ready_ids(&[whole, part_of("whole", part)]), [id]);
}

#[test]
fn the_subtasks_of_a_failed_task_do_not_start() {
    let whole = task("whole", Status::Failed, &[]);
    assert!(ready_ids(&[whole, part_of("whole", Status::Pending)]).is_empty());
}

#[rstest]
#[case::sound(&[("a", ""), ("b", "a"), ("c", "a b")], "")]
#[case::twice(&[("a", ""), ("a", "")], "the id `a` is used twice")]
#[case::unknown(&[("a", "x")], "`a` depends on `x`, and there is no such task")]
#[case::cycle(&[("a", "b"), ("b", "c"), ("c", "b")], "the dependencies form a cycle: b → c → b")]
fn a_fault_in_the_dependencies_is_named(#[case] graph: &[(&str, &str)], #[case] expected: &str) {
    let to_task = |(id, needs): &(&str, &str)| {
        let needs: Vec<&str> = needs.split_whitespace().collect();
        task(id, Status::Pending, &needs)
    };
    let tasks: Vec<Task> = graph.iter().map(to_task).collect();
    let fault = queue_fault(&tasks).map(|fault| fault.to_string());
    assert_eq!(fault.unwrap_or_default(), expected);
}
