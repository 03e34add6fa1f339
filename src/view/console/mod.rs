//! Printing. What a command was asked for goes to stdout, and everything else to stderr.

mod run;
mod table;

use std::fmt::Display;
use std::io::Write;

use console::Style;
use ralph::policy::forge::defuse_workflow_commands;
use ralph::text;
use serde::Serialize;

pub use self::run::{Console, Silent};
pub use self::table::table;
use crate::view::lines::{Line, Tone};

/// Labels are aligned to the right of a column of this width.
pub const LABEL_WIDTH: usize = 12;
/// The most bytes that are shown of one detail of an error.
const MAX_ERROR_DETAIL: usize = 1000;

/// Whom a command's answer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    /// Sentences and tables, for a person.
    Text,
    /// JSON, for a script.
    Json,
}

impl Format {
    /// Returns the format that the `--json` flag selects.
    pub fn from_flag(json: bool) -> Self {
        if json { Self::Json } else { Self::Text }
    }
}

/// Prints a line on stdout. A closed pipe, as in `ralph --status | head`, is no error.
pub fn out(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{}", without_commands(text));
}

/// Prints a line on stderr.
pub fn err(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{}", without_commands(text));
}

/// The runner of a workflow takes orders from what a step prints, which may quote anyone.
fn without_commands(text: impl Display) -> String {
    let text = text.to_string();
    match std::env::var_os("GITHUB_ACTIONS") {
        Some(_) => defuse_workflow_commands(&text),
        None => text,
    }
}

/// Prints a value on stdout, as indented JSON.
pub fn json(value: &impl Serialize) {
    out(serde_json::to_string_pretty(value).unwrap_or_default());
}

/// Prints one line of a command's answer, on stdout.
pub fn show(line: &Line) {
    out(lay_out(line, Style::new()));
}

/// Prints one line of a command's answer that is good or ordinary news.
pub fn say(label: &str, text: impl AsRef<str>) {
    show(&Line::good(label, text));
}

/// Prints a line that is no part of a command's answer, on stderr.
pub fn remark(line: &Line) {
    err(lay_out(line, Style::new().for_stderr()));
}

/// Prints an error's cause, its details and its remedy, on stderr.
pub fn error(cause: &str, details: &[String], hint: Option<&str>) {
    let bold = Style::new().for_stderr().bold();
    let error_label = bold.clone().red().apply_to("error:");
    err(format!("{error_label} {}", text::plain(cause)));
    for detail in details {
        err(format!("       {}", text::line(detail, MAX_ERROR_DETAIL)));
    }
    if let Some(hint) = hint
        && !hint.is_empty()
    {
        err(format!(
            "  {} {}",
            bold.apply_to("hint:"),
            text::plain(hint)
        ));
    }
}

/// Sets a line under its coloured label. `stream` decides whether colours are used at all.
fn lay_out(line: &Line, stream: Style) -> String {
    let style = match line.tone {
        Tone::Good => stream.green().bold(),
        Tone::Caution => stream.yellow().bold(),
        Tone::Bad => stream.red().bold(),
        Tone::Detail => stream.dim(),
    };
    let label = style.apply_to(&line.label);
    let mut rows = vec![format!("{label:>LABEL_WIDTH$} {}", line.text)];
    rows.extend(line.details.iter().map(|detail| indent(detail)));
    rows.join("\n")
}

/// Moves a text to the right of the labels' column.
fn indent(text: &str) -> String {
    format!("{:LABEL_WIDTH$} {text}", "")
}
