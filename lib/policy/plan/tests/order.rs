use proptest::prelude::*;
use rstest::rstest;
use serde_json::json;

use crate::policy::commits::Part;
use crate::policy::plan::Plan;
use crate::policy::plan::agenda::Agenda;
use crate::policy::plan::ticking::{self, Mark};

/// Works a plan with as many lanes as it can use. Returns the numbers of the items of each round.
fn rounds(text: &str) -> Vec<Vec<usize>> {
    let mut text = text.to_owned();
    let mut rounds = Vec::new();
    loop {
        let plan = Plan::parse(&text, &[]);
        let agenda = Agenda::of(&plan);
        let free = agenda.waits().filter(|(_, other)| other.is_none());
        let numbers: Vec<usize> = free.map(|(place, _)| place + 1).collect();
        if numbers.is_empty() {
            assert_eq!(plan.count().open(), 0, "the plan is stuck:\n{text}");
            return rounds;
        }
        let part = |number: &usize| Part::item(*number, &plan.items[number - 1].text);
        let parts: Vec<Part> = numbers.iter().map(part).collect();
        text = ticking::set(&text, &parts, Mark::Done);
        rounds.push(numbers);
    }
}

#[rstest]
#[case::no_marks(&["- [ ] a", "- [ ] b"], &[&[1][..], &[2]])]
#[case::marks(&["- [ ] a", "- [ ] [P] b", "- [ ] [P] c", "- [ ] d"], &[&[1][..], &[2, 3], &[4]])]
#[case::marks_of_two_phases(&["- [ ] [P] a", "## Next", "- [ ] [P] b"], &[&[1][..], &[2]])]
#[case::a_mark_and_a_dependency(
    &["- [ ] T1 [P] a", "- [ ] T2 [P] [US1] b", "- [ ] T3 [P] c (depends on T1)"],
    &[&[1, 2][..], &[3]]
)]
#[case::a_remark_among_marks(
    &["- [ ] T1 [P] a", "- [ ] T2 b", "- [ ] T3 c (depends on T1)"],
    &[&[1][..], &[2], &[3]]
)]
#[case::by_number(
    &["- [ ] a", "- [ ] b", "  depends on: 1", "- [ ] c", "  - _Depends: 1_", "- [ ] d"],
    &[&[1][..], &[2, 3], &[4]]
)]
#[case::on_a_later_item(&["- [ ] a", "  after: 3", "- [ ] b", "- [ ] c"], &[&[3][..], &[1], &[2]])]
#[case::on_nothing(&["- [ ] a", "- [ ] b", "  depends on: none"], &[&[1, 2][..]])]
#[case::in_words(&["- [ ] [P] a", "- [ ] [P] b (depends on the API)"], &[&[1][..], &[2]])]
#[case::in_the_prose(
    &["- [ ] T1 [P] a", "- [ ] T2 [P] b", "- [ ] T3 [P] c", "## Order", "- T1 blocks T2-T3"],
    &[&[1][..], &[2, 3]]
)]
#[case::past_an_optional_item(&["- [ ]* a", "- [ ] b"], &[&[2][..]])]
#[case::through_an_optional_item(
    &["- [ ] a", "- [ ]* b", "  after: 1", "- [ ] c", "  after: 2"],
    &[&[1][..], &[3]]
)]
#[case::parts_before_their_heading(
    &["- [ ] 1. a", "  - [ ] 1.1 b", "  - [ ] 1.2 c", "- [ ] 2. d"],
    &[&[2][..], &[3], &[4]]
)]
#[case::waves(
    &["- [ ] 1. a", "- [ ] 2. b", "- [ ] 3. c", "## Graph", "```json",
      r#"{"waves": [{"id": 0, "tasks": ["1", "3"]}, {"id": 1, "tasks": ["2"]}]}"#, "```"],
    &[&[1, 3][..], &[2]]
)]
fn items_wait_as_the_markdown_says(#[case] lines: &[&str], #[case] expected: &[&[usize]]) {
    let text = lines.join("\n");
    let is_side_by_side = expected.iter().any(|round| round.len() > 1);

    assert_eq!(rounds(&text), expected);
    let plan = Plan::parse(&text, &[]);
    assert_eq!(Agenda::of(&plan).has_independent_items(), is_side_by_side);
}

#[test]
fn stories_go_one_by_one_by_their_priority() {
    let stories = json!([{ "title": "a" }, { "title": "b", "priority": 2.0 }, { "title": "c", "priority": 1 }]);
    assert_eq!(rounds(&stories.to_string()), [[3], [2], [1]]);
}

#[test]
fn subtasks_wait_for_their_siblings_and_for_what_their_task_needs() {
    let tasks = json!({ "tasks": [
        { "id": 1, "title": "a", "priority": "low", "dependencies": [] },
        { "id": 2, "title": "b", "dependencies": [1], "subtasks": [
            { "id": 1, "title": "c", "dependencies": [] },
            { "id": 2, "title": "d", "dependencies": [1] },
        ] },
        { "id": 3, "title": "e", "priority": "high", "dependencies": [] },
        { "id": 4, "title": "f", "dependencies": ["2"] },
    ] });
    assert_eq!(rounds(&tasks.to_string()), [&[5, 1][..], &[3], &[4], &[6]]);
}

proptest! {
    #[test]
    fn a_plan_without_a_cycle_is_worked_to_its_end_with_each_item_after_what_it_needs(
        shapes in prop::collection::vec((any::<bool>(), prop::option::of(1..9_usize)), 8),
    ) {
        let mut text = String::new();
        for (number, (is_marked, need)) in (1..).zip(&shapes) {
            let mark = if *is_marked { "[P] " } else { "" };
            text += &format!("- [ ] {mark}item {number}\n");
            text.extend(need.map(|need| format!("  depends on: {need}\n")));
        }
        prop_assume!(Plan::parse(&text, &[]).fault.is_none());

        let rounds = rounds(&text);

        let round_of = |number| rounds.iter().position(|round| round.contains(&number));
        for (number, (_, need)) in (1..).zip(&shapes) {
            if let Some(need) = need.filter(|need| *need != number) {
                prop_assert!(round_of(need) < round_of(number), "{text}");
            }
        }
    }
}
