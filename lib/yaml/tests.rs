use rstest::rstest;
use serde_json::{Value, json};

use super::*;
use crate::raw::Raw;

fn mapping(source: &str) -> Mapping {
    parse(source).unwrap()
}

fn raw(source: &str, key: &str) -> Option<Raw> {
    mapping(source).raw(source, key)
}

#[test]
fn a_fault_has_its_line_apart_from_its_message() {
    let fault = parse::<Mapping>("a: 1\nb: c: d\n").unwrap_err();
    assert_eq!(fault.line, 2);
    assert!(!fault.what.contains("column"), "{}", fault.what);
}

#[rstest]
#[case::after_the_first_key("- a:\u{a0}1\n  b: 2\n")]
#[case::after_a_later_key("- a: 1\n  b:\u{a0}2\n  c: 3\n")]
#[case::as_indentation("- a: 1\n\u{a0}\u{a0}b: 2\n")]
fn a_fault_names_a_no_break_space(#[case] source: &str) {
    let fault = parse::<Vec<Mapping>>(source).unwrap_err();
    assert!(fault.what.contains("no-break space"), "{fault:?}");
}

#[test]
fn a_no_break_space_before_the_colon_does_not_hide_a_key() {
    assert!(raw("verify\u{a0}: make\n", "verify").is_some());
}

#[rstest]
#[case::a_version("1.10")]
#[case::leading_zeros("001")]
#[case::a_word_for_false("No")]
fn a_value_is_read_as_it_was_typed(#[case] typed: &str) {
    let source = format!("one: {typed}\nlist: [{typed}]\n");
    assert_eq!(raw(&source, "one"), Some(Raw::Text(typed.into())));
    assert_eq!(raw(&source, "list"), Some(Raw::List(vec![typed.into()])));
}

#[rstest]
#[case::nothing("key:\n")]
#[case::null("key: null\n")]
#[case::spaces("key: '  '\n")]
fn a_blank_value_is_absent(#[case] source: &str) {
    assert_eq!(raw(source, "key"), None);
}

#[test]
fn a_key_is_found_in_any_letter_case_and_with_dashes() {
    assert!(raw("Depends-On: a\n", "depends_on").is_some());
}

#[test]
fn a_refused_value_is_quoted_with_its_line() {
    let source = "a: 1\nb: many\n";
    let refuse = |_: &Raw| Err::<(), _>("a number".to_owned());
    let fault = mapping(source).get(source, "b", refuse).unwrap_err();
    assert_eq!(fault.line, 2);
    assert_eq!(fault.what, "`b` cannot be `many`: give a number");
}

#[rstest]
#[case::a_scalar("key: old  # why\n", "key: new  # why\n")]
#[case::a_quoted_scalar("key: 'o d'\nb: 1\n", "key: new\nb: 1\n")]
#[case::no_value("key:  # why\n", "key: new  # why\n")]
#[case::a_block_scalar("key: |\n  a\n\n  b\nb: 1\n", "key: new\nb: 1\n")]
#[case::a_list("key: [a, b]\nb: 1\n", "key: new\nb: 1\n")]
#[case::a_new_key("  a: 1\n# end\n", "  a: 1\n  key: new\n# end\n")]
#[case::between_braces("{a: 1, key: old}\n", "{a: 1, key: new}\n")]
#[case::a_new_key_between_braces("{a: 1}\n", "{key: new, a: 1}\n")]
fn setting_a_key_changes_nothing_else(#[case] before: &str, #[case] after: &str) {
    let edit = mapping(before).set(before, "key", &json!("new"));
    assert_eq!(edited(before, vec![edit]), after);
}

#[test]
fn edits_may_be_given_in_any_order() {
    let edits = vec![(2..3, "C".to_owned()), (0..1, "A".to_owned())];
    assert_eq!(edited("abc", edits), "AbC");
}

#[rstest]
#[case::a_word(json!("in_progress"), "in_progress")]
#[case::a_keyword(json!("No"), r#""No""#)]
#[case::digits(json!("001"), r#""001""#)]
#[case::a_colon(json!("a: b"), r#""a: b""#)]
#[case::a_unicode_line_break(json!("a\u{85}"), r#""a\u0085""#)]
fn a_value_is_quoted_only_where_it_must_be(#[case] value: Value, #[case] expected: &str) {
    assert_eq!(inline(&value), expected);
}

#[rstest]
#[case::at_the_top("---\na: 1\n---\nbody\n", "a: 1\n")]
#[case::below_a_title("# Title\n\n---\na: 1\n---\nbody\n", "a: 1\n")]
#[case::empty("---\n---\nbody\n", "")]
fn front_matter_is_split_from_the_body(#[case] document: &str, #[case] matter: &str) {
    let (place, body) = front_matter(document).unwrap();
    assert_eq!(&document[place], matter);
    assert_eq!(body, "body\n");
}

#[test]
fn rules_below_prose_are_no_front_matter() {
    assert_eq!(front_matter("Prose.\n---\na: 1\n---\n"), None);
}
