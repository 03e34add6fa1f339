use rstest::rstest;
use serde_json::{Value, json};

use crate::policy::plan::{Count, FaultKind, Format, Plan};

fn parse(document: &Value) -> Plan {
    Plan::parse(&format!("{document:#}"), &["later".into()])
}

#[rstest]
#[case::stories(json!({ "userStories": [{ "title": "a", "passes": true }, { "title": "b", "passes": false }] }))]
#[case::a_bare_list(json!([{ "description": "a", "passes": true }, { "description": "b" }]))]
#[case::other_spellings(json!({ "user_stories": [{ "Title": "a", "Passes": "TRUE" }, { "name": "b", "passes": null }] }))]
#[case::another_flag(json!([{ "title": "a", "complete": true }, { "title": "b", "complete": false }]))]
#[case::an_open_subtask(json!({ "tasks": [{ "title": "a", "status": "done", "subtasks": [{ "title": "b", "status": "pending" }] }] }))]
#[case::tasks(json!({ "tasks": [{ "title": "a", "status": "done" }, { "title": "b", "status": "review" }] }))]
#[case::tagged(json!({ "master": { "tasks": [{ "title": "a", "status": "done" }, { "title": "b" }] } }))]
fn what_is_finished_stays_so_and_all_else_is_open(#[case] document: Value) {
    assert_eq!(parse(&document).count(), Count { done: 1, total: 2 });
}

#[rstest]
#[case::deferred(json!({ "tasks": [{ "title": "a", "status": "deferred" }] }))]
#[case::parts_of_a_cancelled_task(json!({ "tasks": [{ "title": "a", "status": "cancelled", "subtasks": [{ "title": "b" }] }] }))]
#[case::marked(json!([{ "title": "a", "optional": true }]))]
#[case::in_an_optional_list(json!({ "later": { "tasks": [{ "title": "a" }] } }))]
fn work_that_is_set_aside_is_optional(#[case] document: Value) {
    let plan = parse(&document);
    assert!(!plan.items.is_empty());
    assert_eq!(plan.count(), Count::default());
}

#[test]
fn a_story_has_its_id_its_criteria_and_its_check() {
    let plan = parse(&json!({ "userStories": [{
        "id": "US-1",
        "title": "Cart",
        "description": "As a buyer",
        "acceptanceCriteria": ["It adds up", "It rounds"],
        "verify": "make cart",
        "passes": false,
    }] }));

    let item = &plan.items[0];
    assert_eq!((plan.format, &*item.text), (Format::Stories, "US-1: Cart"));
    assert_eq!(
        item.details,
        "As a buyer\n\nAcceptance criteria:\n- It adds up\n- It rounds"
    );
    assert_eq!(item.check.as_deref(), Some("make cart"));
}

#[test]
fn a_subtask_without_a_status_is_finished_with_its_task() {
    let task =
        json!({ "id": 1, "title": "a", "status": "done", "subtasks": [{ "id": 1, "title": "b" }] });
    let plan = parse(&json!({ "tasks": [task] }));
    assert_eq!((&*plan.items[1].text, plan.items[1].done), ("1.1: b", true));
}

#[rstest]
#[case::a_comma_too_many("{\"tasks\": [\n{},]}", 2, None)]
#[case::another_shape("{\"epics\": []}", 1, Some(FaultKind::NoList))]
#[case::no_title("{\"tasks\": [\n\"a\"]}", 2, Some(FaultKind::NoTitle))]
#[case::no_list("{\"tasks\":\n{}}", 2, Some(FaultKind::NotAList("tasks".into())))]
#[case::an_unknown_id(
    "[\n{\"title\": \"a\", \"dependsOn\": [7]}]",
    2,
    Some(FaultKind::UnknownDependency("7".into()))
)]
#[case::a_cycle(
    "[\n{\"id\": 1, \"title\": \"a\", \"dependsOn\": [1]}]",
    2,
    Some(FaultKind::Cycle)
)]
fn a_shape_that_cannot_be_read_is_named_with_its_line(
    #[case] text: &str,
    #[case] line: usize,
    #[case] kind: Option<FaultKind>,
) {
    let fault = Plan::parse(text, &[]).fault.unwrap();
    assert_eq!(fault.line, line);
    match kind {
        Some(kind) => assert_eq!(fault.kind, kind),
        None => assert!(matches!(fault.kind, FaultKind::NotJson(_))),
    }
}

#[test]
fn subtasks_without_end_are_refused() {
    let (opening, closing) = (r#"[{"title": "a", "subtasks": "#, "}]");
    let text = format!("{}[]{}", opening.repeat(5000), closing.repeat(5000));
    assert_eq!(
        Plan::parse(&text, &[]).fault.unwrap().kind,
        FaultKind::TooDeep
    );
}
