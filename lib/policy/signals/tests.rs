use rstest::rstest;
use serde_json::{Value, json};

use super::{Reading, Signals, Status, read};

const DONE: &str = "\
---RALPH_STATUS---
STATUS: COMPLETE
EXIT_SIGNAL: true
---END_RALPH_STATUS---
";

const GOING_ON: &str = "\
---RALPH_STATUS---
STATUS: IN_PROGRESS
EXIT_SIGNAL: false
---END_RALPH_STATUS---
";

/// Reads a message to a worker whose prompt holds no block.
fn reading(message: &str) -> Reading {
    read(message, &Value::Null, &["Build the cart.\nThen test it."])
}

/// Returns a prompt that quotes an earlier report, and shows the block that it asks for.
fn prompt() -> String {
    format!(
        "\
# Build the cart
The part before yours reported:
Done.
{DONE}
Work on your own part only.
When finished, print:
{DONE}
Never push.
"
    )
}

fn signals_after(prompt: &str, message: &str) -> Signals {
    read(message, &Value::Null, &[prompt]).signals
}

#[rstest]
#[case::plain(DONE.into())]
#[case::in_a_fence(format!("```\n{DONE}```"))]
#[case::in_lower_case(DONE.replace("COMPLETE", "complete"))]
#[case::windows_line_ends(DONE.replace('\n', "\r\n"))]
#[case::never_closed("RALPH_STATUS:\n  EXIT_SIGNAL: true".into())]
#[case::with_a_line_that_is_no_field(DONE.replace("STATUS: COMPLETE", "FILES MODIFIED: 2"))]
#[case::as_json(r#"{"exit_signal": true}"#.into())]
fn a_status_block_says_done(#[case] message: String) {
    assert!(reading(&message).signals.says_done());
}

#[rstest]
#[case::status(json!({ "status": "COMPLETE" }))]
#[case::metadata(json!({ "metadata": { "completion_status": "complete" } }))]
fn the_json_fields_say_done(#[case] fields: Value) {
    assert!(read("", &fields, &[]).signals.says_done());
}

#[rstest]
#[case::completion_wording("Everything is done and finished.".into())]
#[case::field_in_a_sentence("I will not say EXIT_SIGNAL: true yet.".into())]
#[case::against_the_block(format!("Setup is complete.\n{GOING_ON}"))]
fn prose_never_says_done(#[case] message: String) {
    assert!(!reading(&message).signals.says_done());
}

#[test]
fn only_the_last_block_counts() {
    let signals = reading(&format!("{DONE}{GOING_ON}")).signals;
    assert_eq!(signals.status, Some(Status::InProgress));
    assert_eq!(signals.exit_signal, Some(false));
}

#[test]
fn a_value_that_lists_its_choices_is_no_answer() {
    let template = DONE
        .replace("COMPLETE", "COMPLETE | BLOCKED")
        .replace("true", "true | false");
    assert_eq!(reading(&template).signals, Signals::default());
}

#[test]
fn a_block_that_is_announced_for_later_is_no_signal() {
    let message = format!("When I am, I will print:\n```text\n{DONE}```\nFor now I go on.");
    assert!(!reading(&message).signals.says_done());
}

#[rstest]
#[case::bare("")]
#[case::same_sentence_above("Done.\n")]
#[case::same_lines_above("Added the report page.\n\nAll tests pass.\n")]
#[case::same_label_above("**Status report:**\n")]
#[case::same_heading_above("## Status\n")]
#[case::same_fence_above("```text\n")]
fn a_report_counts_though_the_prompt_quotes_one_just_like_it(
    #[case] above: &str,
    #[values("", "Now build the checkout.")] rest_of_prompt: &str,
) {
    let report = format!("{above}{DONE}");
    let prompt = format!("The part before yours reported:\n{report}{rest_of_prompt}");
    assert!(signals_after(&prompt, &report).says_done());
}

#[test]
fn a_copy_of_the_example_counts_under_the_worker_s_own_words() {
    let message = format!("Built the cart.\n{DONE}");
    assert!(signals_after(&prompt(), &message).says_done());
}

#[rstest]
#[case::whole(prompt())]
#[case::twice(prompt().repeat(2))]
#[case::introduced(format!("You told me:\n{}", prompt()))]
#[case::windows_line_ends(prompt().replace('\n', "\r\n"))]
#[case::indented(prompt().replace('\n', "\n  "))]
#[case::without_blank_lines(prompt().replace("\n\n", "\n"))]
#[case::its_start(format!("# Build the cart\nThe part before yours reported:\nDone.\n{DONE}"))]
#[case::its_middle(format!("Done.\n{DONE}\nWork on your own part only."))]
#[case::its_end(format!("When finished, print:\n{DONE}\nNever push."))]
fn an_echo_of_the_prompt_is_no_signal(#[case] message: String) {
    let signals = signals_after(&prompt(), &message);
    assert_eq!(signals.status, None);
    assert_eq!(signals.exit_signal, None);
}

#[rstest]
#[case::verb_after_a_clause("When finished, print:")]
#[case::verb_first("End your reply with this block.")]
#[case::verb_after_must("**Then**: You must output:")]
#[case::example("### Example 2: the project is complete")]
fn a_block_under_the_prompt_s_own_instruction_is_no_signal(#[case] instruction: &str) {
    let passage = format!("{instruction}\n{DONE}");
    let prompt = format!("Build the cart.\n{passage}Never push.");
    assert!(!signals_after(&prompt, &passage).says_done());
}

#[rstest]
#[case::echo_first(format!("{}\nBuilt half.\n{GOING_ON}", prompt()))]
#[case::echo_last(format!("Built half.\n{GOING_ON}{}", prompt()))]
#[case::quotation_last(format!("Built half.\n{GOING_ON}When finished, print:\n{DONE}"))]
fn the_worker_s_own_block_counts_beside_an_echo(#[case] message: String) {
    let signals = signals_after(&prompt(), &message);
    assert_eq!(signals.status, Some(Status::InProgress));
}

#[rstest]
#[case::plain("The cart is done.", true)]
#[case::negated("The cart is not done yet.", false)]
#[case::in_another_sentence("Taxes are not started. The cart is finished.", true)]
fn completion_wording_counts_unless_it_is_taken_back(#[case] prose: &str, #[case] counts: bool) {
    assert_eq!(reading(prose).signals.completion_wording, counts);
}

#[rstest]
#[case::question("Should I use Postgres?".into(), true)]
#[case::request("Please confirm the schema.".into(), true)]
#[case::statement("I should use Postgres.".into(), false)]
#[case::after_finishing(format!("Would you like more?\n{DONE}"), false)]
fn a_question_counts_unless_the_worker_is_done(#[case] message: String, #[case] counts: bool) {
    assert_eq!(reading(&message).signals.question, counts);
}

#[test]
fn the_prose_leaves_out_the_block_and_its_fence() {
    let message = format!("Built the cart.\n```\n{DONE}```");
    assert_eq!(reading(&message).prose, "Built the cart.");
}

#[rstest]
#[case::first_line("# Report\n\nBuilt the cart.\nAnd more.", "Built the cart.")]
#[case::recommendation(
    "RALPH_STATUS:\nRECOMMENDATION: Add taxes",
    "RECOMMENDATION: Add taxes"
)]
#[case::code_span_first("`total` now rounds up.\nAnd more.", "`total` now rounds up.")]
#[case::fenced_code_first("```\nok 3 tests\n```\nBuilt the cart.", "Built the cart.")]
#[case::json(r#"{"summary": "Built the cart."}"#, "Built the cart.")]
fn the_summary_is_the_first_line_of_prose_or_else_the_recommendation(
    #[case] message: &str,
    #[case] summary: &str,
) {
    assert_eq!(reading(message).summary, summary);
}
