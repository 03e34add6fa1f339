//! All that Ralph prints. A run's lines go to stderr, and stdout is kept for what was asked for.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::rc::Rc;

use crate::view::lines::{self, Line, Tone};
use crate::view::words;
use console::Style;
use indicatif::{ProgressBar, ProgressStyle};
use ralph::engine::Listener;
use ralph::policy::event::{Event, Mode, Record};
use ralph::policy::outcome::Outcome;
use ralph::policy::state::State;
use ralph::project::settings::Settings;
use ralph::text;
use ralph::worker::Live;

const LABEL: usize = 12;

/// A reader that has gone away is no error.
pub fn out(text: impl Display) {
    let _ = writeln!(std::io::stdout(), "{text}");
}

pub fn err(text: impl Display) {
    let _ = writeln!(std::io::stderr(), "{text}");
}

pub fn json(value: &impl serde::Serialize) {
    out(serde_json::to_string_pretty(value).unwrap_or_default());
}

pub fn error(cause: &str, details: &[String], hint: Option<&str>) {
    let label = |word: &str, style: Style| style.bold().for_stderr().apply_to(word.to_owned());
    err(format!(
        "{} {}",
        label("error:", Style::new().red()),
        text::plain(cause)
    ));
    details
        .iter()
        .for_each(|detail| err(format!("       {}", text::line(detail, 1000))));
    hint.into_iter()
        .filter(|hint| !hint.is_empty())
        .for_each(|hint| {
            err(format!(
                "  {} {}",
                label("hint:", Style::new()),
                text::plain(hint)
            ))
        });
}

fn laid_out(line: &Line, style: Style) -> String {
    let style = match line.tone {
        Tone::Good => style.green().bold(),
        Tone::Caution => style.yellow().bold(),
        Tone::Bad => style.red().bold(),
        Tone::Detail => style.dim(),
    };
    let details: String = line
        .details
        .iter()
        .map(|detail| format!("\n{:LABEL$} {detail}", ""))
        .collect();
    format!(
        "{:>LABEL$} {}{details}",
        style.apply_to(&line.label),
        line.text
    )
}

/// One line of a command's answer.
pub fn show(line: &Line) {
    out(laid_out(line, Style::new()));
}

pub fn say(label: &str, text: impl AsRef<str>) {
    show(&Line::new(Tone::Good, label, text));
}

/// One line beside a command's answer.
pub fn remark(line: &Line) {
    err(laid_out(line, Style::new().for_stderr()));
}

/// Prints rows under a heading, each column as wide as its widest cell.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let rows: Vec<[String; N]> = [heading.map(Into::into)]
        .into_iter()
        .chain(
            rows.into_iter()
                .map(|row| row.map(|cell| text::line(&cell, 200))),
        )
        .collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter()
            .map(|row| console::measure_text_width(&row[column]))
            .max()
            .unwrap_or(0)
    });
    let padded = |row: &[String; N]| {
        row.iter()
            .zip(widths)
            .map(|(cell, width)| console::pad_str(cell, width + 2, console::Alignment::Left, None))
            .collect::<String>()
            .trim_end()
            .to_owned()
    };
    out(rows.iter().map(padded).collect::<Vec<_>>().join("\n"));
}

/// Shows a run as it goes.
pub struct Console {
    settings: Settings,
    json: bool,
    /// The bottom line. Off a terminal it is never drawn.
    progress: ProgressBar,
}

impl Console {
    pub fn new(settings: &Settings, json: bool) -> Rc<Self> {
        let style = ProgressStyle::with_template("{prefix:>12.cyan.bold} {wide_msg}")
            .unwrap_or_else(|_| ProgressStyle::default_spinner());
        Rc::new(Self {
            settings: settings.clone(),
            json,
            progress: ProgressBar::no_length().with_style(style),
        })
    }
}

impl Listener for Console {
    fn event(&self, record: &Record, state: &State) {
        if self.json {
            out(serde_json::to_string(record).unwrap_or_default());
        }
        let Some(line) = lines::in_run(record, state)
            .filter(|line| line.tone != Tone::Detail || self.settings.verbose)
        else {
            return;
        };
        let Event::RunEnded(end) = &record.event else {
            return self.progress.suspend(|| remark(&line));
        };
        self.progress.finish_and_clear();
        match end.ending.outcome {
            _ if state.run.start.mode == Mode::Question => {}
            Outcome::Error => error(&end.ending.why, &line.details, Some(&end.ending.next)),
            _ => {
                err("");
                remark(&line);
                remark(&Line::new(Tone::Good, "Next", &end.ending.next));
            }
        }
    }

    fn live(&self, job: &str, live: &Live, state: &State) {
        let Some(shown) = live.render(&self.settings).filter(|_| self.settings.live) else {
            return;
        };
        let task = if state.run.start.mode.has_tasks() {
            format!("[{}] ", text::line(job, 80))
        } else {
            String::new()
        };
        self.progress.suspend(|| {
            shown
                .lines()
                .for_each(|line| err(format!("{:LABEL$} {task}{line}", "")))
        });
    }

    fn bell(&self) {
        let _ = write!(std::io::stderr(), "\x07");
    }

    fn tick(&self, state: &State) {
        let Some(row) = state
            .run
            .running()
            .max_by_key(|row| row.since)
            .filter(|_| std::io::stderr().is_terminal())
        else {
            return;
        };
        let (label, doing) = lines::doing(row, state.jobs.get(&row.id), state.run.paused);
        let others = Some(state.run.running().count())
            .filter(|jobs| *jobs > 1)
            .map(|jobs| format!("{jobs} running; {}: ", text::line(&row.id, 40)));
        let spent = Some(state.run.spent)
            .filter(|spent| spent.cost_usd > 0.0)
            .map(|spent| format!("  {} so far", words::total_cost(&spent)));
        let message = format!(
            "{}{}{}",
            others.unwrap_or_default(),
            text::head(&doing, 70),
            spent.unwrap_or_default()
        );
        if message != self.progress.message() {
            self.progress.set_prefix(label);
            self.progress.set_message(message);
        }
    }
}

/// For a run that only pretends.
pub struct Silent;

impl Listener for Silent {
    fn event(&self, _: &Record, _: &State) {}
    fn live(&self, _: &str, _: &Live, _: &State) {}
    fn bell(&self) {}
    fn tick(&self, _: &State) {}
}
