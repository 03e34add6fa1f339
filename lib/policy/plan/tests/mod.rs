mod json;
mod order;

use rstest::rstest;

use super::{Count, Edits, FaultKind, Plan, WhyUncounted};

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
#[case::tilde("- [~] a")]
#[case::slash("- [/] a")]
#[case::dash("- [-] a")]
#[case::a_letter("- [b] a")]
#[case::a_word("- [WIP] a")]
#[case::two_words("- [In Review] a")]
#[case::a_share("- [50%] a")]
#[case::a_cross("- ❌ a")]
#[case::a_picture_in_the_box("- [🚧] a")]
#[case::a_picture_for_the_box("- ⬜ a")]
#[case::a_picture_without_a_bullet("☐ a")]
#[case::a_heading("### [ ] a")]
#[case::no_bullet("[ ] a")]
#[case::a_pasted_bullet("•\u{a0}[\u{a0}] a")]
#[case::bold("- **[ ]** a")]
#[case::quoted("> - [ ] a")]
#[case::a_row("| [ ] | a |")]
#[case::a_row_with_a_picture("| a | ⬜ |")]
fn a_mark_that_is_no_tick_is_open(#[case] line: &str) {
    assert_eq!(open_items(&[line]), ["a"]);
}

#[rstest]
fn a_label_in_front_of_a_box_is_part_of_the_text(
    #[values("T001", "API:", "**API:**")] label: &str,
) {
    assert_eq!(
        open_items(&[&format!("- {label} [ ] a")]),
        [format!("{label} a")]
    );
}

#[rstest]
#[case::in_a_list_of_boxes(&["- [x] a", "- 🚧 b", "- ✅ c"], 3)]
#[case::in_a_plan_of_pictures(&["- ✅ a", "## Next", "- 🚧 b"], 2)]
#[case::in_a_list_of_their_own(&["- [x] a", "", "**Criteria**:", "- ✅ b", "- ⏳ c"], 1)]
#[case::under_an_item(&["- [ ] a", "  - ❌ b"], 1)]
#[case::a_cross_under_a_picture(&["- ⬜ a", "  - ❌ no eval", "  - ✅ agreed"], 1)]
#[case::in_a_heading(&["## ✅ Criteria", "- [ ] a"], 1)]
#[case::in_notes(&["- ⬜ a", "## Notes", "- 🔄 b"], 1)]
#[case::beside_other_marks(&["- [~] a", "## Next", "- 🚧 b"], 1)]
#[case::beside_a_legend(&["- ☐ a", "## Next", "- 🚧 b", "## Legend", "- [?] unclear"], 2)]
#[case::above_its_details(&["- ✅ a", "  - b", "- ✅ c"], 2)]
#[case::among_bare_entries(&["- ✅ a", "- b"], 0)]
fn a_picture_marks_an_item_unless_it_decorates_a_note(
    #[case] lines: &[&str],
    #[case] items: usize,
) {
    assert_eq!(parse(lines).items.len(), items);
}

#[rstest]
#[case::in_a_box("- [✅] a")]
#[case::with_a_selector("- [✔\u{fe0f}] a")]
#[case::for_the_box("- ✅ a")]
#[case::without_a_bullet("☑ a")]
fn a_tick_may_be_a_picture(#[case] line: &str) {
    assert_eq!(parse(&[line]).count(), Count { done: 1, total: 1 });
}

#[rstest]
#[case::a_legend(&["- [P] tasks = different files"], WhyUncounted::Note)]
#[case::a_legend_of_boxes(&["- [ ] = not begun"], WhyUncounted::Note)]
#[case::a_note(&["## Notes", "- [P] marks what is independent"], WhyUncounted::Note)]
#[case::a_ticked_note(&["## Notes", "- ✅ it builds"], WhyUncounted::Note)]
#[case::a_tag(&["- [Story] names the story"], WhyUncounted::NoBox)]
#[case::a_word(&["- TODO: a"], WhyUncounted::NoBox)]
#[case::code(&["```", "- [ ] a", "```"], WhyUncounted::InCode)]
#[case::a_comment(&["<!--", "- [ ] a", "-->"], WhyUncounted::InAComment)]
#[case::no_text(&["- [ ]"], WhyUncounted::NoText)]
fn a_line_that_only_looks_like_an_item_is_listed(
    #[case] lines: &[&str],
    #[case] why: WhyUncounted,
) {
    let plan = parse(lines);
    assert_eq!(plan.count(), Count::default());
    assert_eq!(plan.uncounted[0].why, why);
}

#[rstest]
#[case::a_fence(&["```", "- [ ] b"], FaultKind::OpenFence)]
#[case::a_fence_before_a_block(&["```", "- [ ] b", "```sh", "ls", "```"], FaultKind::OpenFence)]
#[case::a_fence_before_a_bare_block(&["```", "- [ ] b", "```", "ls", "```"], FaultKind::OpenFence)]
#[case::a_comment(&["<!--", "- [ ] b"], FaultKind::OpenComment)]
#[case::a_box_at_the_end(&["- b [ ]"], FaultKind::StrayBox)]
#[case::a_box_in_html(&[r#"<input type="checkbox"> b"#], FaultKind::StrayBox)]
fn what_hides_an_item_is_named_and_allows_no_finish(
    #[case] rest: &[&str],
    #[case] kind: FaultKind,
) {
    let plan = parse(&[&["- [x] a"], rest].concat());
    assert_eq!(plan.fault, Some(kind.at(2)));
    assert!(!plan.count().is_finished());
}

#[test]
fn a_fence_that_is_never_closed_is_no_fault_if_it_hides_nothing() {
    assert_eq!(parse(&["- [x] a", "```", "code"]).fault, None);
}

#[test]
fn the_validation_commands_are_the_plans_checks() {
    let plan = parse(&[
        "## Validation Commands",
        "- `make test`",
        "### Task 1: A",
        "- `ls`",
    ]);
    assert_eq!(plan.checks, ["make test"]);
}

#[test]
fn the_lines_under_an_item_are_its_details() {
    let plan = parse(&[
        "- [ ] a",
        "  - Mind the tax",
        "",
        "  _Requirements: 1.2_",
        "",
        "Prose",
    ]);
    assert_eq!(
        plan.items[0].details,
        "  - Mind the tax\n\n  _Requirements: 1.2_"
    );
}

#[rstest]
#[case("## Parser (optional arguments)")]
#[case("## Parser (optional, required and repeated arguments)")]
#[case("## Make the timeout (optional) configurable")]
fn a_heading_that_only_speaks_of_something_optional_is_required(#[case] heading: &str) {
    assert_eq!(open_items(&[heading, "- [ ] a"]), ["a"]);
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
#[case::starred(&["- [ ] a", "- [ ]* 3.1 b", "- [ ] 3.2* c"])]
#[case::a_remark_in_the_heading(&["- [ ] a", "### Tests (OPTIONAL - only if asked) ⚠️", "- [ ] b"])]
#[case::a_remark_on_priority(&["- [ ] a", "## Release (Priority: P4 - OPTIONAL)", "- [ ] b"])]
#[case::a_remark_before_the_title(&["- [ ] a", "## Phase 3 (Optional): Polish", "- [ ] b"])]
#[case::underlined_heading(&["- [ ] a", "", "Optional", "--------", "- [ ] b"])]
#[case::part_of_an_optional_item(&["- [ ] a", "- [ ]* 2. b", "  - [ ] 2.1 c"])]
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

#[rstest]
#[case::a_list("# A\nIn cents\n- [ ] a\n  more\n- [ ] b", "In cents")]
#[case::headings("# A\nIn cents\n## [ ] a\nOnly for a\n## [ ] b", "In cents")]
#[case::a_comment_in_code("# A\nRun\n```\n# it\n```\n- [ ] b", "Run\n```\n# it\n```")]
#[case::no_heading("In cents\n\n- [ ] b", "In cents")]
fn an_item_is_introduced_by_the_top_of_its_section(#[case] source: &str, #[case] expected: &str) {
    let plan = parse(&[source]);
    let last = plan.items.last().unwrap();
    assert_eq!(plan.introduction_to(last, source), expected);
}
