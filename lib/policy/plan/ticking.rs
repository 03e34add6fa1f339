//! Ticks and reopens the items of a plan, and leaves the rest of its text as it is.

use std::collections::BTreeSet;

use super::agenda::Agenda;
use super::{Format, Item, Plan, difference};
use crate::policy::commits::Part;

const HEADING_OF_ADDED_ITEMS: &str = "## Added during the work";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    Done,
    Open,
}

/// Ticks or reopens items. Those that the plan lacks are passed over. An item that is only the
/// heading of its parts is ticked with the last of them, and reopened with any.
pub fn set(text: &str, parts: &[Part], mark: Mark) -> String {
    let plan = Plan::parse(text, &[]);
    let mut places = BTreeSet::from_iter(parts.iter().filter_map(|part| plan.place_of(part)));
    match mark {
        Mark::Done => add_finished_headings(&plan, &mut places),
        Mark::Open => add_parents(&plan, &mut places),
    }
    with_marks(text, &plan, &places, mark)
}

/// Adds each heading whose parts are all done, once the items in these `places` are.
fn add_finished_headings(plan: &Plan, places: &mut BTreeSet<usize>) {
    let agenda = Agenda::of(plan);
    let mut has_open_parts = vec![false; plan.items.len()];
    // Parts come after their parent, so from the end each item's parts are known before it.
    for (place, item) in plan.items.iter().enumerate().rev() {
        if item.is_to_do() && agenda.is_a_heading(place) && !has_open_parts[place] {
            places.insert(place);
        }
        if let Some(parent) = item.parent {
            has_open_parts[parent] |= item.is_to_do() && !places.contains(&place);
        }
    }
}

fn add_parents(plan: &Plan, places: &mut BTreeSet<usize>) {
    for mut place in places.clone() {
        while let Some(parent) = plan.items[place].parent {
            places.insert(parent);
            place = parent;
        }
    }
}

fn with_marks(text: &str, plan: &Plan, places: &BTreeSet<usize>, mark: Mark) -> String {
    let items = places.iter().map(|place| &plan.items[*place]);
    let to_change = items.filter(|item| item.done != (mark == Mark::Done));
    let mut ticks: Vec<_> = to_change.map(|item| &item.tick).collect();
    // In JSON, a task's status may stand behind its subtasks.
    ticks.sort_by_key(|tick| tick.bytes.start);

    let mut marked = String::with_capacity(text.len());
    let mut copied = 0;
    for tick in ticks {
        marked += &text[copied..tick.bytes.start];
        marked += match mark {
            Mark::Done => tick.done,
            Mark::Open => tick.open,
        };
        copied = tick.bytes.end;
    }
    marked + &text[copied..]
}

/// Returns the `owners` plan with what the worker has done to its own copy, which was `given` to it
/// and is now `worked`.
pub fn carry_over(owners: &str, given: &str, worked: &str) -> String {
    if owners == given {
        return worked.to_owned();
    }
    let [owner, before, after] = [owners, given, worked].map(|text| Plan::parse(text, &[]));
    let is_known = |item: &Item| before.items.iter().any(|old| old.text == item.text);
    // A worker may add a remark to an item when it ticks it.
    let gone = difference(&before.items, &after.items);
    let original_of = |item: &Item| {
        let mut gone = gone.iter().copied();
        gone.find(|old| item.text.starts_with(&old.text))
    };

    let mut places = BTreeSet::new();
    for item in difference(after.ticked(), before.ticked()) {
        let original = original_of(item).filter(|_| !is_known(item));
        let text = &original.unwrap_or(item).text;
        let is_the_next = |place: &usize| {
            let own = &owner.items[*place];
            own.text == *text && !own.done && !places.contains(place)
        };
        let place = (0..owner.items.len()).find(is_the_next);
        places.extend(place);
    }
    let mut plan = with_marks(owners, &owner, &places, Mark::Done);
    if owner.format != Format::Markdown {
        return plan;
    }
    let mut added = difference(&after.items, before.items.iter().chain(&owner.items));
    added.retain(|item| original_of(item).is_none());
    if !added.is_empty() {
        plan = format!("{}\n\n{HEADING_OF_ADDED_ITEMS}\n\n", plan.trim_end());
    }
    for item in added {
        let mark = if item.done { 'x' } else { ' ' };
        plan += &format!("- [{mark}] {}\n", item.text);
    }
    plan
}

/// Returns whether the `owners` plan still asks for any of the work that the `given` one did.
pub fn is_the_same_work(owners: &str, given: &str) -> bool {
    let [now, then] = [owners, given].map(|text| Plan::parse(text, &[]));
    let is_still_there = |old: &Item| now.items.iter().any(|item| item.text == old.text);
    then.open().next().is_none() || then.open().any(is_still_there)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain("- [ ] a\n- [ ] b\n", "- [ ] a\n- [x] b\n")]
    #[case::numbered_and_tight("2) []b  \n", "2) [x]b  \n")]
    #[case::not_in_code("```\n- [ ] b\n```\n* [ ] b", "```\n- [ ] b\n```\n* [x] b")]
    #[case::not_in_a_comment("<!--\n- [ ] b\n-->\n- [ ] b", "<!--\n- [ ] b\n-->\n- [x] b")]
    #[case::text_below("- [ ]\n  b\n", "- [x]\n  b\n")]
    #[case::absent("- [ ] a\n", "- [ ] a\n")]
    #[case::mixed_line_ends("- [ ] a\r\n- [ ] b\r- [ ] c\n", "- [ ] a\r\n- [x] b\r- [ ] c\n")]
    #[case::another_mark("- [~] b", "- [x] b")]
    #[case::a_picture("- ⬜ b", "- ✅ b")]
    #[case::a_picture_among_boxes("- [x] a\n# B\n- ⬜ b", "- [x] a\n# B\n- ☑ b")]
    #[case::a_picture_among_notes("- ⬜ b\n- a note", "- ☑ b\n- a note")]
    #[case::a_heading("### [ ] b", "### [x] b")]
    #[case::a_table("| b | [ ] |", "| b | [x] |")]
    #[case::a_story(
        r#"[{"title":"b", "passes" : false}]"#,
        r#"[{"title":"b", "passes" : true}]"#
    )]
    #[case::no_state(r#"[{"title":"b"}]"#, r#"[{"passes": true, "title":"b"}]"#)]
    #[case::a_task(
        r#"{"tasks":[{"title":"b","status":"in-progress"}]}"#,
        r#"{"tasks":[{"title":"b","status":"done"}]}"#
    )]
    fn only_the_box_of_the_item_changes(#[case] plan: &str, #[case] expected: &str) {
        assert_eq!(set(plan, &[Part::item(2, "b")], Mark::Done), expected);
    }

    #[rstest]
    #[case::a_mark_for_parallel_work("- [P] a\n\n## Next\n- 🚧 b")]
    #[case::nested_pictures("- ⬜ a\n  - ⬜ b\n- ⬜ c")]
    #[case::a_picture_in_notes("- ⬜ a\n## Notes\n- ⬜ b")]
    fn ticking_every_item_leaves_the_same_items(#[case] open: &str) {
        let before = Plan::parse(open, &[]);
        let parts = Vec::from_iter(before.parts().map(|(part, _)| part));

        let after = Plan::parse(&set(open, &parts, Mark::Done), &[]);

        assert_eq!(after.count().done, before.items.len());
        assert_eq!(after.items.len(), before.items.len());
    }

    #[test]
    fn of_two_items_with_one_text_the_one_in_its_place_is_reopened() {
        let plan = set(
            "- [x] b\n- [x] a\n- [x] b\n",
            &[Part::item(3, "b")],
            Mark::Open,
        );
        assert_eq!(plan, "- [x] b\n- [x] a\n- [ ] b\n");
    }

    #[test]
    fn a_heading_is_ticked_with_its_last_required_part_and_reopened_with_it() {
        let open = "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ] 1.2 c\n  - [ ]* 1.3 d\n";
        let last = [Part::item(3, "1.2 c")];

        let done = set(open, &last, Mark::Done);

        assert_eq!(
            done,
            "- [x] 1. a\n  - [x] 1.1 b\n  - [x] 1.2 c\n  - [ ]* 1.3 d\n"
        );
        assert_eq!(set(&done, &last, Mark::Open), open);
    }

    #[test]
    fn a_heading_stays_open_while_a_part_is() {
        let plan = "- [ ] 1. a\n  - [ ] 1.1 b\n  - [ ] 1.2 c\n";
        let ticked = set(plan, &[Part::item(2, "1.1 b")], Mark::Done);
        assert_eq!(ticked, "- [ ] 1. a\n  - [x] 1.1 b\n  - [ ] 1.2 c\n");
    }

    #[rstest]
    #[case::a_tick("- [x] a\n", "- [x] a\n- [ ] mine\n")]
    #[case::a_tick_with_a_remark("- [x] a (done)\n", "- [x] a\n- [ ] mine\n")]
    #[case::a_new_item(
        "- [ ] a\n- [x] more\n",
        "- [ ] a\n- [ ] mine\n\n## Added during the work\n\n- [x] more\n"
    )]
    fn the_workers_edits_join_the_owners(#[case] worked: &str, #[case] expected: &str) {
        let owners = "- [ ] a\n- [ ] mine\n";
        assert_eq!(carry_over(owners, "- [ ] a\n", worked), expected);
    }
}
