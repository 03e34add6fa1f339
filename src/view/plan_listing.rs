//! A plan as Ralph reads it.

use ralph::policy::plan::agenda::{Agenda, Turn};
use ralph::policy::plan::{Count, Format, Item, Order, Plan, Uncounted, WhyUncounted};
use ralph::text::{self, count};
use serde::Serialize;

use crate::view::console::{self, out};
use crate::view::words;

/// How much of an item's text, and of a command, is shown.
const MAX_TEXT_BYTES: usize = 2000;

/// The field names are the keys of `ralph plan --json`.
#[derive(Serialize)]
pub struct Listing<'a> {
    file: String,
    format: Format,
    #[serde(flatten)]
    count: Count,
    verify: &'a [String],
    /// Whether `--parallel` would run any items side by side.
    parallel: bool,
    items: Vec<Row<'a>>,
    uncounted: &'a [Uncounted],
}

#[derive(Serialize)]
struct Row<'a> {
    number: usize,
    line: usize,
    text: &'a str,
    state: State,
    verify: Option<&'a str>,
    /// The numbers of the items that the plan says it needs, and of its parts.
    depends_on: Vec<usize>,
    /// The number of an item that it also waits for, as it does for all that are worked before that.
    after: Option<usize>,
    /// Whether it waits for all the items above it, as items usually do.
    #[serde(skip)]
    is_in_turn: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum State {
    Done,
    Open,
    Optional,
}

impl<'a> Listing<'a> {
    pub fn of(plan: &'a Plan, file: String, verify: &'a [String]) -> Self {
        let agenda = Agenda::of(plan);
        let turns = agenda.turns();
        // For each count of first turns, the number of the last required item among them.
        let mut last_required = vec![None];
        let mut items = Vec::new();
        for (position, turn) in turns.iter().enumerate() {
            let item = &plan.items[turn.item];
            items.push(Row::of(item, turn, last_required[turn.after]));
            let own = (!item.optional).then_some(turn.item + 1);
            last_required.push(own.or(last_required[position]));
        }
        items.sort_by_key(|row| row.number);
        Self {
            file,
            format: plan.format,
            count: plan.count(),
            verify,
            parallel: agenda.has_independent_items(),
            items,
            uncounted: &plan.uncounted,
        }
    }

    pub fn print_json(&self) {
        console::json(self);
    }

    pub fn print(&self) {
        let mut lines = vec![self.summary(), String::new()];
        let width = self.items.len().to_string().len();
        for row in &self.items {
            let (number, state): (_, &str) = (row.number, row.state.into());
            let start = format!("{number:>width$}  {state:8}  ");
            let indentation = " ".repeat(start.len() + 2);
            lines.push(start + &text::line(row.text, MAX_TEXT_BYTES));
            lines.extend(row.remarks().map(|remark| format!("{indentation}{remark}")));
        }
        if !self.uncounted.is_empty() {
            lines.extend([String::new(), "Not counted as items:".to_owned()]);
        }
        for Uncounted { line, text, why } in self.uncounted {
            let (why, text) = (why_uncounted(*why), words::excerpt(text));
            lines.push(format!("  line {line}, {why}: {text}"));
        }
        out(lines.join("\n"));
    }

    fn summary(&self) -> String {
        let with = |state| self.items.iter().filter(|row| row.state == state).count();
        let mut summary = format!(
            "{}: {}; {} done, {} open, {} optional",
            text::plain(&self.file),
            count(self.items.len(), "item"),
            with(State::Done),
            with(State::Open),
            with(State::Optional),
        );
        summary += &match self.verify {
            [] => "\nNo `verify` is set.".to_owned(),
            commands => format!("\nThe check is {}.", words::quoted(commands)),
        };
        if self.parallel {
            summary += "\nSome items are independent: `--parallel` runs them side by side.";
        }
        summary
    }
}

impl<'a> Row<'a> {
    fn of(item: &'a Item, turn: &Turn, after: Option<usize>) -> Self {
        let number = turn.item + 1;
        let mut depends_on: Vec<usize> = turn.needs.iter().map(|place| place + 1).collect();
        depends_on.sort_unstable();
        depends_on.dedup();
        Self {
            number,
            line: item.line,
            text: &item.text,
            state: match (item.done, item.optional) {
                (true, _) => State::Done,
                (false, true) => State::Optional,
                (false, false) => State::Open,
            },
            verify: item.check.as_deref(),
            depends_on,
            after,
            is_in_turn: item.order == Order::InTurn && item.priority.is_none(),
        }
    }

    fn remarks(&self) -> impl Iterator<Item = String> {
        let check = self.verify.map(|own| text::line(own, MAX_TEXT_BYTES));
        let check = check.map(|own| format!("verify: `{own}`"));
        let numbers: Vec<String> = self.depends_on.iter().map(usize::to_string).collect();
        let needs = (!numbers.is_empty()).then(|| format!("depends on {}", numbers.join(", ")));
        let order = match self.after {
            _ if self.is_in_turn || self.state != State::Open || needs.is_some() => None,
            Some(after) => Some(format!("may start after {after}")),
            None => Some("may start at once".to_owned()),
        };
        [check, needs, order].into_iter().flatten()
    }
}

fn why_uncounted(why: WhyUncounted) -> &'static str {
    match why {
        WhyUncounted::InCode => "in a code block",
        WhyUncounted::InAComment => "in a comment",
        WhyUncounted::Note => "a note",
        WhyUncounted::NoText => "a box without text",
        WhyUncounted::NoBox => "without a box",
    }
}
