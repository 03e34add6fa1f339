//! Takes the items of a document that is a plan already, as a run would read them.

use std::collections::HashMap;

use crate::authoring::scaffold::{Item, Priority};
use crate::policy::plan::agenda::Agenda;
use crate::policy::plan::{self, Format, Order, Plan};
use crate::project::settings::Settings;
use crate::text::re;

/// The list of Task Master's that is required. The tasks under its other tags are optional.
const MAIN_TAG: &str = "master";
/// Matches the member with which a story or a task says whether it is done.
const STATE_IN_JSON: &str = r#"(?i)"(?:passes|status)"\s*:"#;
/// Matches the mark of an item that may run beside its neighbours, with the space before it.
const PARALLEL_MARK: &str = r"(?i) ?[\[(]P[\])]";
/// Matches the line under an item that holds its check.
const CHECK_LINE: &str = r"(?i)^\W*verify\W*:\W*`";
/// Matches a line that says when its item is done: `- Done when: it adds up`, `proof: a test`.
const CRITERION_LINE: &str = r"(?i)^\W*(?:proof|done[ _]when|acceptance[a-z _]*)\**:\**\s*(\S.*)";

/// Reads a document as a plan, if it is one.
///
/// Requirements may have a few boxes too. So Markdown that `has_other_entries`, which are no boxes,
/// is a plan only if it has a planning tool's form: numbered tasks, or commands that check them.
pub(super) fn parse(text: &str, has_other_entries: bool) -> Option<Plan> {
    let mut optional_sections = Settings::default().optional_sections;
    let mut plan = Plan::parse(text, &optional_sections);
    if plan.lists.iter().any(|tag| tag == MAIN_TAG) {
        optional_sections.extend(plan.lists.into_iter().filter(|tag| tag != MAIN_TAG));
        plan = Plan::parse(text, &optional_sections);
    }
    let is_a_plan = if plan.format == Format::Markdown {
        let labelled = plan.items.iter().filter(|item| item.label.is_some());
        let is_numbered = labelled.count() * 2 > plan.items.len();
        !has_other_entries || is_numbered || !plan.checks.is_empty()
    } else {
        re!(STATE_IN_JSON).is_match(text)
    };
    (is_a_plan && !plan.items.is_empty()).then_some(plan)
}

/// Returns a plan's items in the order in which they are worked. `priorities` holds the priority
/// that the headings give to each line of its file.
pub(super) fn items(plan: &Plan, priorities: &HashMap<usize, Priority>) -> Vec<Item> {
    let mut items = Vec::new();
    let mut previous = Order::InTurn;
    for turn in Agenda::of(plan).turns() {
        let original = &plan.items[turn.item];
        let mut item = convert(original);
        item.priority = match original.optional {
            true => Priority::Optional,
            false => priorities.get(&original.line).copied().unwrap_or_default(),
        };
        if item.priority != Priority::Optional {
            // The heading between two groups is gone, so an item without the mark must part them.
            let joins_another_group = matches!(
                (previous, original.order),
                (Order::InGroup(earlier), Order::InGroup(own)) if earlier != own
            );
            previous = original.order;
            if joins_another_group {
                item.text = re!(PARALLEL_MARK).replace(&item.text, "").trim().into();
            }
        }
        items.push(item);
    }
    items
}

fn convert(original: &plan::Item) -> Item {
    let mut item = Item::new(&original.text);
    item.done = original.done;
    item.check = original.check.clone();
    item.check.take_if(|check| !Item::can_hold(check));
    for line in original.details.lines() {
        if let Some(found) = re!(CRITERION_LINE).captures(line)
            && item.done_when.is_empty()
        {
            item.done_when = found[1].into();
        } else if !re!(CHECK_LINE).is_match(line) {
            item.details += line.trim_start().trim_start_matches("details:");
            item.details.push('\n');
        }
    }
    item
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::super::outline::items;
    use super::*;

    fn texts(document: &str) -> Vec<String> {
        items(document).into_iter().map(|item| item.text).collect()
    }

    #[rstest]
    #[case::numbered_tasks("- Use Rust\n- [ ] T001 Cart", &["T001 Cart"])]
    #[case::boxes_and_notes("- [~] Cart\n  - in red\n\n## Notes\n- Be kind", &["Cart"])]
    #[case::requirements_with_a_box("- Cart\n- [ ] Taxes", &["Cart", "Taxes"])]
    fn only_in_a_plan_are_the_boxes_the_only_items(#[case] text: &str, #[case] expected: &[&str]) {
        assert_eq!(texts(text), expected);
    }

    #[test]
    fn only_the_main_tag_of_task_master_is_required() {
        let list = r#"{"tasks": [{"id": 1, "title": "Cart", "status": "pending"}]}"#;
        let items = items(&format!(r#"{{"master": {list}, "spike": {list}}}"#));
        let priorities: Vec<Priority> = items.iter().map(|item| item.priority).collect();
        assert_eq!(priorities, [Priority::High, Priority::Optional]);
    }

    #[test]
    fn the_groups_of_two_sections_stay_apart() {
        let plan = "- [ ] T1 [P] a\n## Next\n- [ ] T2 [P] b\n- [ ] T3 [P] c";
        assert_eq!(texts(plan), ["T1 [P] a", "T2 b", "T3 [P] c"]);
    }

    #[test]
    fn an_item_keeps_its_priority_its_proof_and_its_check() {
        let plan = "## Should have\n- [ ] Cart\n  proof: it adds up\n  verify: `make cart`";
        let expected = Item {
            done_when: "it adds up".into(),
            check: Some("make cart".into()),
            priority: Priority::Medium,
            ..Item::new("Cart")
        };
        assert_eq!(items(plan), [expected]);
    }
}
