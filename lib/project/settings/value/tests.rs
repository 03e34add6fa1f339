use rstest::rstest;

use super::*;

fn raw(text: &str) -> Raw {
    Raw::Text(text.to_owned())
}

#[test]
fn a_comma_belongs_to_a_command() {
    assert_eq!(commands(&raw("cut -f 1,2")).unwrap(), ["cut -f 1,2"]);
}

#[test]
fn a_list_is_split_at_commas_outside_brackets() {
    let items = list(&raw("Read, Bash(echo a,b), ,*.{c,h}")).unwrap();
    assert_eq!(items, ["Read", "Bash(echo a,b)", "*.{c,h}"]);
}

#[test]
fn a_command_line_is_split_as_by_a_shell() {
    assert_eq!(words(&raw("agent 'a b'")).unwrap(), ["agent", "a b"]);
}

#[test]
fn a_command_line_with_an_open_quote_is_refused() {
    assert!(words(&raw("agent 'a b")).is_err());
}

#[rstest]
#[case::a_tool("Read", true)]
#[case::a_tool_with_a_pattern("Bash(npm run *)", true)]
#[case::a_server_s_tool("mcp__server__tool", true)]
#[case::everything("*", true)]
#[case::a_misspelling("Raed", false)]
#[case::a_bare_command("npm test", false)]
#[case::two_rules_without_a_comma("mcp__a mcp__b", false)]
fn a_permission_rule_names_a_tool(#[case] rule: &str, #[case] is_valid: bool) {
    assert_eq!(tools(&raw(rule)).is_ok(), is_valid);
}

#[rstest]
#[case::yes("Yes", Some(true))]
#[case::zero("0", Some(false))]
#[case::another_word("maybe", None)]
fn a_switch_takes_the_usual_words(#[case] text: &str, #[case] expected: Option<bool>) {
    assert_eq!(switch(&raw(text)).ok(), expected);
}

#[rstest]
#[case::digits("1_000", Some(1_000))]
#[case::thousands("500k", Some(500_000))]
#[case::millions("2M", Some(2_000_000))]
#[case::zero("0", None)]
#[case::a_fraction("1.5", None)]
#[case::too_large("99999999999999999M", None)]
fn an_amount_is_a_whole_number_above_zero(#[case] text: &str, #[case] expected: Option<u64>) {
    assert_eq!(amount(&raw(text)).ok(), expected);
}

#[rstest]
#[case::with_the_sign("$2.50", Some(2.5))]
#[case::zero("0", None)]
#[case::infinite("inf", None)]
#[case::not_a_number("nan", None)]
fn dollars_are_finite_and_above_zero(#[case] text: &str, #[case] expected: Option<f64>) {
    assert_eq!(dollars(&raw(text)).ok(), expected);
}

#[rstest]
#[case::two_units("1h 30m", Some(90))]
#[case::a_capital_m_is_minutes("15M", Some(15))]
#[case::no_unit("15", None)]
#[case::zero("0s", None)]
#[case::over_a_year("367d", None)]
fn a_duration_has_a_unit(#[case] text: &str, #[case] minutes: Option<u64>) {
    assert_eq!(duration(&raw(text)).ok(), minutes.map(Duration::from_mins));
}

#[test]
fn a_pause_may_be_zero() {
    assert_eq!(pause(&raw("0s")), Ok(Duration::ZERO));
}

#[test]
fn a_bare_session_expiry_is_hours() {
    assert_eq!(hours(&raw("2")), Ok(Duration::from_hours(2)));
}

#[rstest]
#[case::zero("0", None)]
#[case::the_least("1", Some(1))]
#[case::the_most("120", Some(120))]
#[case::too_many("121", None)]
#[case::more_with_a_unit("3h", Some(180))]
fn a_bare_timeout_is_minutes(#[case] text: &str, #[case] minutes: Option<u64>) {
    let expected = minutes.map(Duration::from_mins);
    assert_eq!(call_timeout(&raw(text)).ok(), expected);
}

#[rstest]
#[case::twenty_four_hours("19:00", NaiveTime::from_hms_opt(19, 0, 0))]
#[case::twelve_hours("7pm", NaiveTime::from_hms_opt(19, 0, 0))]
#[case::with_more_words("7pm tomorrow", None)]
fn a_time_of_day_stands_alone(#[case] text: &str, #[case] expected: Option<NaiveTime>) {
    assert_eq!(time_of_day(&raw(text)).ok(), expected);
}
