//! Ticks and reopens the items of a plan, and leaves the rest of its text as it is.

use super::{Fences, Item, Plan, difference};
use crate::text::re;

/// A line with a box. The groups are what is in the box, and the text beside it.
const BOX: &str = r"^[\s>]*(?:[-*+]|[0-9]+[.)])\s*\[(\s*[xX]?\s*)\]\s*(.*?)\s*$";
const HEADING_OF_ADDED_ITEMS: &str = "## Added during the work";

/// Ticks the first open item that has this text.
fn tick(markdown: &str, text: &str) -> String {
    with_mark(markdown, text, true, |is_done| !is_done)
}

/// Ticks or reopens the item that has this text, after `earlier` others that have it too.
pub fn mark(markdown: &str, text: &str, earlier: usize, done: bool) -> String {
    let mut places = 0..;
    with_mark(markdown, text, done, |_| places.next() == Some(earlier))
}

/// Marks the first item with this text that `is_meant`, which is told whether the item is done.
fn with_mark(
    markdown: &str,
    text: &str,
    done: bool,
    mut is_meant: impl FnMut(bool) -> bool,
) -> String {
    let mut lines: Vec<String> = markdown.split('\n').map(str::to_owned).collect();
    let mut fences = Fences::default();
    for number in 0..lines.len() {
        let is_code = fences.hides(&lines[number]);
        let Some(found) = re!(BOX).captures(&lines[number]).filter(|_| !is_code) else {
            continue;
        };
        // The text of an item may start on the line below its box.
        let own_text = match (&found[2], lines.get(number + 1)) {
            ("", Some(below)) => below.trim(),
            (beside, _) => beside,
        };
        let is_done = !found[1].trim().is_empty();
        if own_text == text && is_meant(is_done) {
            let mark = found.get(1).map_or(0..0, |mark| mark.range());
            lines[number].replace_range(mark, if done { "x" } else { " " });
            break;
        }
    }
    lines.join("\n")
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
    let original_of = |item: &Item| {
        let mut gone = difference(&before.items, &after.items).into_iter();
        gone.find(|old| item.text.starts_with(&old.text))
    };

    let mut plan = owners.to_owned();
    for item in difference(after.ticked(), before.ticked()) {
        let original = original_of(item).filter(|_| !is_known(item));
        plan = tick(&plan, &original.unwrap_or(item).text);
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
    #[case::the_next_of_two("- [X] b\n- [ ] b\n", "- [X] b\n- [x] b\n")]
    #[case::text_below("- [ ]\n  b\n", "- [x]\n  b\n")]
    #[case::absent("- [ ] bb\n", "- [ ] bb\n")]
    fn only_the_box_of_the_item_changes(#[case] plan: &str, #[case] expected: &str) {
        assert_eq!(tick(plan, "b"), expected);
    }

    #[test]
    fn of_two_items_with_one_text_the_one_in_its_place_is_reopened() {
        let plan = mark("- [x] b\n- [x] a\n- [x] b\n", "b", 1, false);
        assert_eq!(plan, "- [x] b\n- [x] a\n- [ ] b\n");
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
