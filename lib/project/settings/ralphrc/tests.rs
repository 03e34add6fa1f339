use proptest::prelude::*;
use rstest::rstest;

use super::*;
use crate::awkward;

fn script(source: &str) -> Script {
    parse(source, &|name| match name {
        "HOME" => Some("/home/ana".to_owned()),
        "EMPTY" => Some(String::new()),
        _ => None,
    })
}

fn last_assignment(source: &str) -> Assignment {
    script(source).assignments.pop().unwrap()
}

#[rstest]
#[case::a_comment("A=a#b # c", "a#b")]
#[case::a_semicolon_at_the_end("A=a;", "a")]
#[case::single_quotes(r"A='$HOME \ #'", r"$HOME \ #")]
#[case::double_quotes(r#"A="$HOME \" \n""#, r#"/home/ana " \n"#)]
#[case::an_escaped_space(r"A=a\ b", "a b")]
#[case::a_quote_over_two_lines("A='a\nb'", "a\nb")]
#[case::a_continued_line("A=a\\\nb", "ab")]
#[case::the_home_folder("A=~/bin", "/home/ana/bin")]
#[case::an_earlier_variable("B=1\nA=${B}0", "10")]
#[case::an_unset_variable("A=a$UNSET", "a")]
#[case::a_lone_dollar("A=5$", "5$")]
#[case::a_fallback("A=${UNSET:-b}", "b")]
#[case::a_fallback_for_an_empty_variable("A=${EMPTY:-b}", "b")]
#[case::a_fallback_without_a_colon("A=${EMPTY-b}", "")]
fn a_value_is_what_a_shell_would_give(#[case] source: &str, #[case] value: &str) {
    assert_eq!(last_assignment(source).value, value);
}

#[rstest]
#[case::a_command("source ~/.profile")]
#[case::a_substitution("A=$(date)")]
#[case::backticks("A=`date`")]
#[case::a_variable_for_one_command("A=1 make")]
#[case::a_pattern("A=${HOME%/*}")]
#[case::an_open_quote("A='a")]
fn what_needs_a_shell_is_skipped(#[case] source: &str) {
    let script = script(source);
    assert_eq!(script.assignments, []);
    assert_eq!(script.skipped[0].text, source);
}

#[test]
fn an_assignment_inside_a_conditional_is_skipped() {
    let source = "\
A=1
if [ -n \"$CI\" ]; then
  A=2
fi
B=$A
";
    assert_eq!(last_assignment(source).value, "1");
}

#[test]
fn an_apostrophe_in_prose_does_not_swallow_the_next_line() {
    assert_eq!(last_assignment("Ana's settings\nA=1").line, 2);
}

#[rstest]
#[case::a_plain_assignment("A=1", false)]
#[case::an_export("export A=1", true)]
#[case::an_export_afterwards("A=1\nexport A", true)]
#[case::an_export_before("export A=1\nA=2", true)]
#[case::the_path("PATH=/bin", true)]
fn a_variable_is_exported_as_in_a_shell(#[case] source: &str, #[case] is_exported: bool) {
    assert_eq!(last_assignment(source).is_exported, is_exported);
}

#[test]
fn a_value_cannot_double_without_end() {
    let source = format!("A=a\n{}", "A=$A$A\n".repeat(64));
    assert_eq!(last_assignment(&source).value.len(), 32 * 1024);
}

#[test]
fn parsing_takes_linear_time() {
    awkward::assert_linear(|text| drop(script(text)));
}

proptest! {
    #![proptest_config(awkward::config())]

    #[test]
    fn whatever_is_read_has_a_line_of_the_script(source in awkward::text()) {
        let script = script(&source);
        let assigned = script.assignments.iter().map(|assignment| assignment.line);
        let skipped = script.skipped.iter().map(|statement| statement.line);
        for line in assigned.chain(skipped) {
            prop_assert!((1..=source.lines().count()).contains(&line));
        }
    }
}
