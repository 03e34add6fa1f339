//! What the planner's commands print: its questions, its proposal, and what that cost.

use console::{Term, measure_text_width};
use ralph::authoring::plan::{Accepted, Draft};
use ralph::authoring::planner::{Caveat, Question};
use ralph::policy::budget::Spent;
use ralph::text::{self, count};

use crate::view::console::{LABEL_WIDTH, out, say, show};
use crate::view::lines::Line;
use crate::view::{start, words};

/// How much of a refused rule, or of an item's text, a warning quotes.
const MAX_QUOTED_BYTES: usize = 80;
const WIDTH_OFF_A_TERMINAL: usize = 100;

/// Why a proposal is not written.
#[derive(Clone, Copy)]
pub enum Unwritten {
    Declined,
    DryRun,
    NobodyToAsk,
}

/// Puts one of the planner's questions, and leaves the cursor where the answer goes.
pub fn question(question: &Question, number: usize, total: usize) {
    out("");
    let label = format!("{number} of {total}");
    let assumption = match question.assumption.as_str() {
        "" => "Enter leaves it to the planner".to_owned(),
        assumption => format!("Enter assumes: {assumption}"),
    };
    show(&Line::caution(label, &question.text).with([assumption]));
    cursor();
}

/// Shows all that accepting would write. `kept_checks` are those that the project has already.
pub fn draft(draft: &Draft, kept_checks: &[String]) {
    out("");
    block("Goal", &draft.goal);
    // The heading says nothing that the label does not.
    let lines = draft.section.lines();
    let body: Vec<&str> = lines.skip_while(|line| line.starts_with('#')).collect();
    block("Plan", body.join("\n").trim());
    out("");
    if draft.checks.is_empty() && !kept_checks.is_empty() {
        say("Check", format!("stays {}", whole(kept_checks)));
    } else if draft.checks.is_empty() {
        let text = "there is no `verify`, so a finish will be unverified";
        show(&Line::caution("Warning", text));
    }
    grants(&draft.checks, &draft.tools);
    caveats(&draft.caveats);
}

/// Prints a text of several lines under one label.
fn block(label: &str, text: &str) {
    let size = Term::stdout().size_checked();
    let width = size.map_or(WIDTH_OFF_A_TERMINAL, |(_, columns)| usize::from(columns));
    let room = width.saturating_sub(LABEL_WIDTH + 1);
    let mut rows = text.lines().flat_map(|line| wrapped(line, room));
    if let Some(first) = rows.next() {
        show(&Line::good(label, first).with(rows));
    }
}

/// Breaks a line between its words. The further rows of an item, or of a line below one, are
/// indented, so that none looks like a line of its own.
fn wrapped(line: &str, room: usize) -> Vec<String> {
    let hanging = if line.starts_with(['-', ' ', '`']) {
        "    "
    } else {
        ""
    };
    let mut rows = Vec::new();
    let mut row = String::new();
    for word in line.split_inclusive(' ') {
        let fits = measure_text_width(&row) + measure_text_width(word.trim_end()) <= room;
        if !fits && !row.trim().is_empty() {
            rows.push(row.trim_end().to_owned());
            row = hanging.to_owned();
        }
        row.push_str(word);
    }
    rows.push(row);
    rows
}

/// Shows each command that Ralph is to run, and each rule that the worker is to get, unshortened.
pub fn grants(checks: &[String], tools: &[String]) {
    let checks: Vec<String> = checks.iter().map(|check| format!("`{check}`")).collect();
    block("Check", &checks.join("\n"));
    block("Tools", &tools.join("\n"));
}

fn whole(commands: &[String]) -> String {
    format!("`{}`", commands.join("`, `"))
}

/// Says what was left out of a proposal, and what its checks lack.
pub fn caveats(caveats: &[Caveat]) {
    let quoted = |text: &str| text::line(text, MAX_QUOTED_BYTES);
    for caveat in caveats {
        let text = match caveat {
            Caveat::GuardedCheck(check) => format!(
                "the check `{}` is left out: it would destroy or publish work",
                quoted(check)
            ),
            Caveat::ForbiddenCheck { check, item } => format!(
                "the check `{}` for \"{}\" is left out: `allowed_tools` does not allow it",
                quoted(check),
                quoted(item)
            ),
            Caveat::RefusedRule(rule) => format!(
                "the rule `{}` is left out: a model may not grant that; you can, in `allowed_tools`",
                quoted(rule)
            ),
            Caveat::NotInstalled(program) => {
                format!("a check needs `{program}`, which is not installed; install it first")
            }
        };
        show(&Line::caution("Warning", text));
    }
}

/// Asks what is to become of the proposal, and leaves the cursor where the answer goes.
pub fn ask_for_verdict(spent: &Spent) {
    let choices = "y accepts, e edits, n declines; or say what to change";
    let cost = words::total_cost(spent);
    show(&Line::caution(
        "Accept?",
        format!("{choices} ({cost} so far)"),
    ));
    cursor();
}

fn cursor() {
    eprint!("{:>LABEL_WIDTH$} ", ">");
}

/// Says that a change has come to nothing.
pub fn draft_stands() {
    say("Kept", "the proposal above, as it was");
}

/// Says what the planner's calls cost, if there were any.
pub fn cost(spent: &Spent) {
    if spent.calls > 0 {
        let calls = count(spent.calls, "call");
        say("Cost", format!("{} for {calls}", words::total_cost(spent)));
    }
}

/// Reports what accepting a proposal wrote.
pub fn accepted(accepted: &Accepted) {
    start::created(&accepted.written);
    if !accepted.changed.is_empty() {
        say("Changed", accepted.changed.join(", "));
    }
    let items = count(accepted.items, "item");
    say("Planned", format!("{items} in {}", accepted.plan));
    let flag = match accepted.is_plan_a_flag {
        true => format!(" --plan {}", text::shell_words(&[&accepted.plan])),
        false => String::new(),
    };
    say(
        "Next",
        format!("`ralph{flag}` works the plan, and `ralph plan{flag}` shows it"),
    );
}

/// Says that nothing was written, and how to get further.
pub fn unwritten(why: Unwritten) {
    say("Nothing", "was written");
    let next = match why {
        Unwritten::Declined => return,
        Unwritten::DryRun => "leave out `--dry-run` to plan again, and accept",
        Unwritten::NobodyToAsk => {
            "run it on a terminal to accept or change a proposal; \
             `--yes` plans again, and accepts"
        }
    };
    say("Next", next);
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn a_long_item_goes_on_in_indented_rows() {
        let rows = wrapped("- [ ] Add the cart and its totals", 18);
        assert_eq!(rows, ["- [ ] Add the cart", "    and its totals"]);
    }
}
