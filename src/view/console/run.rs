//! Shows a run as it goes: a lasting line for each event, and a bottom line that is redrawn.

use std::cell::{Cell, OnceCell};
use std::io::{IsTerminal, Write};
use std::path::Path;
use std::rc::Rc;
use std::time::{Duration, Instant};

use chrono::Utc;
use indicatif::{ProgressBar, ProgressStyle};
use ralph::policy::event::{Event, Mode, Record};
use ralph::policy::outcome::{Ending, Outcome};
use ralph::policy::run::Row;
use ralph::policy::state::State;
use ralph::project::settings::Settings;
use ralph::recorder::Listener;
use ralph::text;
use ralph::wording::Wording;
use ralph::worker::Live;
use ralph::workspace::own_output;

use super::{Format, LABEL_WIDTH, err, error, indent, out, remark};
use crate::view::files::Views;
use crate::view::lines::{self, Line, Tone};
use crate::view::wording::English;
use crate::view::words;

/// The layout of the bottom line, in indicatif's syntax: a label, then the text.
const BOTTOM_LINE: &str = "{prefix:>12.cyan.bold} {wide_msg}";
/// The most bytes that the bottom line shows of a task's id.
const MAX_TASK_ID: usize = 40;
/// The most bytes that the bottom line shows of what a job is doing.
const MAX_ACTIVITY: usize = 70;
/// How often `progress.json` is written during a call that reports nothing.
const PROGRESS_EVERY: Duration = Duration::from_secs(10);
const BELL: &str = "\x07";

/// Prints a run's events on stderr, and as JSON on stdout if that is asked for. It also keeps the
/// files beside the prompt up to date.
pub struct Console {
    settings: Settings,
    format: Format,
    /// The bottom line, which is drawn only on a terminal.
    bottom_line: ProgressBar,
    views: OnceCell<Views>,
    progress_written_at: Cell<Instant>,
}

impl Console {
    /// Makes a console that the engine can share among its jobs.
    pub fn new(settings: &Settings, json: bool) -> Rc<Self> {
        let style = ProgressStyle::with_template(BOTTOM_LINE).expect("the template is valid");
        Rc::new(Self {
            settings: settings.clone(),
            format: Format::from_flag(json),
            bottom_line: ProgressBar::no_length().with_style(style),
            views: OnceCell::new(),
            progress_written_at: Cell::new(Instant::now()),
        })
    }

    /// Prints how the run ended, and what to type next.
    fn show_ending(&self, ending: &Ending, line: &Line, state: &State) {
        self.bottom_line.finish_and_clear();
        // The command that asked a question reports its answer, or its failure.
        if state.run.start.mode == Mode::Question {
            return;
        }
        if ending.outcome == Outcome::Error {
            error(&ending.why, &line.details, Some(&ending.next));
            return;
        }
        err("");
        remark(line);
        remark(&Line::good("Next", &ending.next));
    }
}

impl Listener for Console {
    fn wording(&self) -> &dyn Wording {
        &English
    }

    fn open(&self, folder: &Path) {
        let folder = folder.to_owned();
        self.views.get_or_init(|| Views { folder });
    }

    fn event(&self, record: &Record, state: &State) {
        if matches!(record.event, Event::RunStarted(_)) {
            announce_first_lines(record, state);
        }
        if let Some(views) = self.views.get() {
            views.update(record, state);
        }
        if self.format == Format::Json {
            out(json_line(record));
        }
        let Some(line) = lines::in_run(record, state) else {
            return;
        };
        if let Event::RunEnded(end) = &record.event {
            self.show_ending(&end.ending, &line, state);
        } else if line.tone != Tone::Detail || self.settings.verbose {
            self.bottom_line.suspend(|| remark(&line));
        }
    }

    fn live(&self, job: &str, live: &Live, state: &State) {
        let Some(text) = lines::live_text(live, &self.settings) else {
            return;
        };
        if let Some(views) = self.views.get() {
            views.live(job, &text, state);
        }
        if !self.settings.live {
            return;
        }
        let prefix = lines::task_prefix(job, state).unwrap_or_default();
        self.bottom_line.suspend(|| {
            for line in text.lines() {
                err(indent(&format!("{prefix}{line}")));
            }
        });
    }

    fn bell(&self) {
        let _ = write!(std::io::stderr(), "{BELL}");
    }

    /// Redraws the bottom line, for the job that has done something most recently.
    fn tick(&self, state: &State) {
        if let Some(views) = self.views.get()
            && self.progress_written_at.get().elapsed() >= PROGRESS_EVERY
        {
            self.progress_written_at.set(Instant::now());
            views.progress(state);
        }
        if !std::io::stderr().is_terminal() {
            return;
        }
        let (doing, message) = match state.run.running().max_by_key(|row| row.since) {
            Some(row) => {
                let doing = lines::doing(row, state);
                let message = bottom_text(&doing.text, row, state);
                (doing, message)
            }
            None => {
                let Some(wait) = &state.run.awaits_answer else {
                    return;
                };
                let waiting = lines::waiting(wait, Utc::now());
                let message = waiting.text.clone();
                (waiting, message)
            }
        };
        if message != self.bottom_line.message() {
            self.bottom_line.set_prefix(doing.label);
            self.bottom_line.set_message(message);
        }
    }
}

fn json_line(record: &Record) -> String {
    serde_json::to_string(record).unwrap_or_default()
}

/// Tells snapshots how this run's output begins, so that they know a file that it is sent to.
fn announce_first_lines(start: &Record, state: &State) {
    let mut first_lines = vec![json_line(start)];
    if let Some(line) = lines::in_run(start, state) {
        first_lines.push(format!("{:>LABEL_WIDTH$} {}", line.label, line.text));
    }
    own_output::announce(first_lines);
}

/// Adds to what a job is doing how many jobs are running, and the cost so far.
fn bottom_text(doing: &str, row: &Row, state: &State) -> String {
    let mut message = String::new();
    let running = state.run.running().count();
    if running > 1 {
        let id = text::line(&row.id, MAX_TASK_ID);
        message += &format!("{running} running; {id}: ");
    }
    message += &text::head(doing, MAX_ACTIVITY);
    let spent = &state.run.spent;
    if spent.cost_usd > 0.0 {
        message += &format!("  {} so far", words::total_cost(spent));
    }
    message
}

/// Shows nothing. A dry run uses it.
pub struct Silent;

impl Listener for Silent {
    fn wording(&self) -> &dyn Wording {
        &English
    }

    fn open(&self, _: &Path) {}
    fn event(&self, _: &Record, _: &State) {}
    fn live(&self, _: &str, _: &Live, _: &State) {}
    fn bell(&self) {}
    fn tick(&self, _: &State) {}
}
