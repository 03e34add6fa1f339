use rstest::rstest;

use super::{Count, Edits, Plan};

fn parse(lines: &[&str]) -> Plan {
    let optional_sections = ["Optional".into(), "Nice to Have".into()];
    Plan::parse(&lines.join("\n"), &optional_sections)
}

fn open_items(lines: &[&str]) -> Vec<String> {
    parse(lines).open().map(|item| item.text.clone()).collect()
}

#[rstest]
#[case::either_case(&["- [ ] a", "- [x] b", "- [X] c"])]
#[case::any_bullet(&["* [ ] a", "+ [x] b", "- [x] c"])]
#[case::numbered(&["1. [ ] a", "2. [x] b", "3) [x] 写文档"])]
#[case::nested(&["- [x] a", "  - [ ] b", "    - [x] c"])]
#[case::windows_line_ends(&["- [ ] a\r", "- [x] b\r", "- [x] c\r"])]
fn every_box_of_a_list_is_an_item(#[case] lines: &[&str]) {
    assert_eq!(parse(lines).count(), Count { done: 2, total: 3 });
}

#[rstest]
#[case::indented_like_code(&["Some prose", "", "        - [ ] a"])]
#[case::numbered_after_a_paragraph(&["Some prose", "3. [ ] a"])]
#[case::no_space_before_the_box(&["-[ ] a"])]
#[case::no_space_in_the_box(&["- [] a"])]
#[case::text_on_the_next_line(&["- [ ]", "  a"])]
#[case::under_a_tag(&["<details>", "- [ ] a"])]
#[case::after_an_item_with_an_open_fence(&["- [x] b", "  ```", "  code", "- [ ] a"])]
#[case::after_a_long_fence(&["````", "```", "- [ ] code", "````", "- [ ] a"])]
fn a_loosely_written_box_is_an_item(#[case] lines: &[&str]) {
    assert_eq!(open_items(lines), ["a"]);
}

#[rstest]
#[case::fenced_code(&["```", "- [ ] a", "```"])]
#[case::inline_code(&["`- [ ] a`"])]
#[case::comment(&["<!--", "- [ ] a", "-->"])]
#[case::date(&["- [2026-01-29] note"])]
#[case::links(&["- [link](x)", "- [x](y)"])]
#[case::no_text(&["- [ ]"])]
fn what_only_looks_like_a_box_is_no_item(#[case] lines: &[&str]) {
    assert_eq!(parse(lines).items, []);
}

#[rstest]
#[case::section(&["## Optional", "- [ ] b", "## Low Priority", "- [ ] a"])]
#[case::subsection(&["- [ ] a", "## Optional", "### Deeper", "- [ ] b"])]
#[case::title_in_another_spelling(&["- [ ] a", "## NICE-TO-HAVE:", "- [ ] b"])]
#[case::marked_items(&["- [ ] a", "- [ ] (Optional) b", "- [ ] c *(optional)*"])]
fn an_optional_item_is_never_open(#[case] lines: &[&str]) {
    assert_eq!(open_items(lines), ["a"]);
}

#[test]
fn an_optional_item_is_counted_once_it_is_ticked() {
    let plan = parse(&["## Optional", "- [ ] a", "- [x] b"]);
    assert_eq!(plan.count(), Count { done: 1, total: 1 });
}

#[rstest]
#[case::all_ticked(&["- [x] a"], true)]
#[case::one_open(&["- [x] a", "- [ ] b"], false)]
#[case::no_items(&[], false)]
fn a_finished_plan_has_a_ticked_item_and_no_open_one(
    #[case] lines: &[&str],
    #[case] finished: bool,
) {
    assert_eq!(parse(lines).count().is_finished(), finished);
}

#[test]
fn edits_name_what_was_ticked_added_and_removed() {
    let before = parse(&["- [ ] a", "- [ ] b", "- [ ] b"]);
    let after = parse(&["- [x] a", "- [ ] b", "- [ ] c"]);
    let expected = Edits {
        ticked: vec!["a".into()],
        added: vec!["c".into()],
        removed: vec!["b".into()],
        reworded: Vec::new(),
    };
    assert_eq!(after.edits_since(&before), expected);
}

#[rstest]
#[case::deleted(&["- [ ] a"], &["b"])]
#[case::made_optional(&["- [ ] a", "- [ ] (optional) b"], &["b"])]
#[case::behind_an_optional_tick(&["- [ ] a", "- [x] (optional) c"], &["b"])]
#[case::ticked(&["- [ ] a", "- [x] b"], &[])]
#[case::reworded(&["- [ ] a", "- [ ] b, in other words"], &[])]
fn an_item_is_dropped_if_fewer_are_open_than_the_ticks_explain(
    #[case] after: &[&str],
    #[case] dropped: &[&str],
) {
    let before = parse(&["- [ ] a", "- [ ] b", "- [ ] (optional) c"]);
    assert_eq!(parse(after).dropped_since(&before), dropped);
}

#[test]
fn a_ticked_item_with_new_words_in_its_old_place_is_reworded() {
    let before = parse(&["- [x] a", "- [ ] b"]);
    let after = parse(&["- [x] a, in cart.py", "- [x] b, too"]);
    let reworded = after.edits_since(&before).reworded;
    assert_eq!(reworded, [("a".into(), "a, in cart.py".into())]);
}

#[rstest]
#[case::indented(&["- [ ] a", "  verify: `make a`"], Some("make a"))]
#[case::as_a_bullet(&["- [ ] a", "    - **Verify:** `make a`"], Some("make a"))]
#[case::after_a_note(&["- [ ] a", "  Mind the tax.", "", "  verify: `make a`"], Some("make a"))]
#[case::after_a_carriage_return(&["- [ ] a\r  verify: `make a`"], Some("make a"))]
#[case::of_the_next_item(&["- [ ] a", "- [ ] b", "  verify: `make b`"], None)]
#[case::under_a_heading(&["- [ ] a", "## Notes", "verify: `make`"], None)]
#[case::in_prose(&["- [ ] a", "  Then verify: `make a` by hand"], None)]
#[case::in_fenced_code(&["- [ ] a", "```", "verify: `make a`", "```"], None)]
fn an_items_own_check_is_the_verify_line_under_it(
    #[case] lines: &[&str],
    #[case] check: Option<&str>,
) {
    assert_eq!(parse(lines).items[0].check.as_deref(), check);
}
