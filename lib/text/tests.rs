use rstest::rstest;

use super::*;

#[rstest]
#[case::utf_8("é\n".as_bytes())]
#[case::utf_8_with_a_mark(b"\xef\xbb\xbf\xc3\xa9\n")]
#[case::utf_16_little_endian(b"\xff\xfe\xe9\0\n\0")]
#[case::utf_16_big_endian(b"\xfe\xff\0\xe9\0\n")]
#[case::windows_line_ends("é\r\n".as_bytes())]
fn a_text_reads_the_same_however_it_was_saved(#[case] bytes: &[u8]) {
    assert_eq!(decode(bytes), "é\n");
}

#[rstest]
#[case::nothing("", 0xcbf2_9ce4_8422_2325)]
#[case::a_word("foobar", 0x8594_4171_f739_67e8)]
fn the_digest_is_fnv_1a(#[case] text: &str, #[case] expected: u64) {
    assert_eq!(digest(text), expected);
}

#[rstest]
#[case::a_colour("\x1b[31mred\x1b[0m", "red")]
#[case::a_window_title("\x1b]0;title\x07text", "text")]
#[case::a_direction_override("a\u{202e}b", "ab")]
#[case::a_tab_and_a_line_break("a\tb\nc", "a    b\nc")]
fn plain_text_cannot_steer_a_terminal(#[case] text: &str, #[case] expected: &str) {
    assert_eq!(plain(text), expected);
}

#[rstest]
#[case::it_fits(6, "写写")]
#[case::inside_a_character(5, "写…")]
fn a_head_is_cut_between_characters(#[case] max: usize, #[case] expected: &str) {
    assert_eq!(head("写写", max), expected);
}

#[test]
fn ends_keeps_more_of_the_end_than_of_the_start() {
    assert_eq!(ends("0123456789", 6), "01\n[…]\n6789");
}

#[test]
fn a_line_has_single_spaces_for_any_white_space() {
    assert_eq!(line("  one\n\ttwo   three\n", 80), "one two three");
}

#[test]
fn a_safe_name_is_its_own_slug() {
    assert_eq!(slug("task-1_b"), "task-1_b");
}

#[test]
fn a_slug_cannot_leave_its_folder() {
    assert!(slug("../a/b").starts_with("a-b-"));
}

#[rstest]
#[case::different_marks("a/b", "a b")]
#[case::no_safe_character("写", "读")]
fn different_names_get_different_slugs(#[case] one: &str, #[case] other: &str) {
    assert_ne!(slug(one), slug(other));
}

#[rstest]
#[case::none(0, "0 loops")]
#[case::one(1, "1 loop")]
#[case::two(2, "2 loops")]
fn only_a_count_of_one_is_singular(#[case] number: u64, #[case] expected: &str) {
    assert_eq!(count(number, "loop"), expected);
}

#[rstest]
#[case::under_a_tenth(0.09, "0s")]
#[case::under_a_second(0.45, "0.4s")]
#[case::under_a_minute(59.9, "59s")]
#[case::a_minute(60.0, "1m 00s")]
#[case::under_an_hour(3599.0, "59m 59s")]
#[case::hours(7500.0, "2h 05m")]
#[case::negative(-1.0, "0s")]
fn a_time_has_at_most_two_units(#[case] time: f64, #[case] expected: &str) {
    assert_eq!(seconds(time), expected);
}

#[rstest]
#[case::hundreds(999, "999")]
#[case::thousands(1_500, "1.5k")]
#[case::hundreds_of_thousands(412_900, "412k")]
#[case::millions(1_200_000, "1.2M")]
fn a_quantity_has_at_most_three_digits(#[case] number: u64, #[case] expected: &str) {
    assert_eq!(quantity(number), expected);
}

#[test]
fn the_nearest_word_is_found_in_any_letter_case() {
    let found = nearest("MAX_COTS", ["max_loops", "max_cost", "model"]);
    assert_eq!(found, Some("max_cost"));
}

#[test]
fn the_items_that_are_not_shown_are_counted() {
    let items = ["a", "b", "c"].map(String::from);
    assert_eq!(some_of(items, 1), ["a", "and 2 more"]);
}
