//! Draws the monitor: the run at a glance, its plan or tasks beside a chart, a pane, and the keys.

mod chart;
mod feed;
mod footer;
mod pane;
mod work;

use ralph::policy::state::State;
use ralph::policy::steering::Delivery;
use ralph::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line as TextLine, Span, Text};
use ratatui::widgets::{Block, Borders};

pub use self::feed::Feed;
pub use self::footer::message_sent;
use crate::view::console::{self, LABEL_WIDTH};
use crate::view::lines::{Line, Tone};
use crate::view::state::focused_id;
use crate::view::status::{ProjectFiles, Status};
use crate::view::{overview, questions, words};

/// The most bytes that the title shows of the project's name, and of the worker's.
const MAX_NAME: usize = 80;
const MAX_OVERVIEW_ROWS: usize = 9;
/// A screen with fewer rows than this gives all its room to the overview first.
const SMALL_SCREEN_ROWS: u16 = 16;
/// The rows of the task table that hold no task: its title and its headings.
const WORK_HEADER_ROWS: u16 = 2;
const MIN_WORK_ROWS: u16 = 4;
const MIN_PANE_ROWS: u16 = 2;
/// On a screen with fewer columns than this, the table of tasks leaves no room for the chart.
const WIDE_SCREEN_COLUMNS: u16 = 120;
/// The columns between the plan and the chart.
const CHART_GAP: u16 = 2;
/// How many lines of the feed are printed when stdout is no terminal.
const FEED_LINES_PRINTED: usize = 8;

/// What the monitor knows of the project at one moment.
pub struct Snapshot<'a> {
    pub project_name: String,
    pub state: &'a State,
    pub status: Status,
    pub files: &'a ProjectFiles,
    pub feed: &'a Feed,
    /// Why the journal cannot be read.
    pub journal_error: Option<&'a str>,
    /// The end of the followed job's live log, if the pane shows it.
    pub live_output: String,
}

/// What the user has chosen to see, and is typing.
#[derive(Default)]
pub struct Screen {
    pub pane: Pane,
    /// How many lines the pane is scrolled: from the start in a diff, and otherwise from the end.
    pub scroll: usize,
    pub draft: Option<Draft>,
    /// The answer to the last key. It takes the place of the list of keys.
    pub notice: Option<String>,
}

/// What the lower part of the screen shows.
#[derive(Default)]
pub enum Pane {
    #[default]
    Feed,
    /// The last loop's diff.
    Diff(String),
    /// A job's live output. With `None`, it follows the job in focus.
    Live(Option<String>),
}

/// A message that is being typed.
#[derive(Default)]
pub struct Draft {
    pub text: String,
    pub delivery: Delivery,
}

impl Screen {
    /// Returns the id of the job whose live output is shown, or would be.
    pub fn followed_job<'a>(&'a self, state: &'a State) -> &'a str {
        match &self.pane {
            Pane::Live(Some(job)) => job,
            _ => focused_id(state),
        }
    }
}

/// Prints the monitor's content once, for a stdout that is no terminal.
pub fn print(snapshot: &Snapshot) {
    let cooldown = snapshot.files.settings.cooldown;
    overview::print(snapshot.state, &snapshot.status, cooldown);
    console::out("");
    for entry in snapshot.feed.last(FEED_LINES_PRINTED) {
        console::show(&entry.line);
    }
}

/// Draws the whole screen. It also limits the screen's scrolling to what the pane holds.
pub fn draw(frame: &mut Frame, snapshot: &Snapshot, screen: &mut Screen) {
    let area = frame.area();
    let overview = overview_lines(snapshot, area.width);
    let rows = row_heights(snapshot, overview.len(), area.height);
    let [title_area, overview_area, work_area, pane_area, footer_area] =
        Layout::vertical(rows).areas(area);

    frame.render_widget(title(snapshot), title_area);
    let overview: Text = overview.iter().map(labelled).collect();
    frame.render_widget(overview, overview_area);
    draw_work_and_chart(frame, work_area, snapshot);
    pane::draw(frame, pane_area, snapshot, screen);
    footer::draw(frame, footer_area, screen);
}

/// Shares the screen's rows among the title, the overview, the work, the pane and the footer.
fn row_heights(snapshot: &Snapshot, overview_lines: usize, height: u16) -> [Constraint; 5] {
    let mut work_rows = 0;
    let mut pane_rows = 0;
    if height >= SMALL_SCREEN_ROWS {
        let tasks = snapshot.status.tasks.len();
        let entries = tasks.max(snapshot.files.plan.items.len());
        let entries = u16::try_from(entries).unwrap_or(u16::MAX);
        let wanted = entries.saturating_add(WORK_HEADER_ROWS);
        work_rows = wanted.min(height / 4).max(MIN_WORK_ROWS);
        pane_rows = MIN_PANE_ROWS;
    }
    [
        Constraint::Length(1),
        Constraint::Length(overview_lines.min(MAX_OVERVIEW_ROWS) as u16),
        Constraint::Length(work_rows),
        Constraint::Min(pane_rows),
        Constraint::Length(1),
    ]
}

fn title(snapshot: &Snapshot) -> TextLine<'static> {
    let project = text::line(&snapshot.project_name, MAX_NAME);
    let mut worker = words::worker(&snapshot.state.run.start);
    if snapshot.status.running {
        worker += ", running";
    }
    TextLine::from(vec![
        format!("Ralph: {project}  ").bold(),
        text::line(&worker, MAX_NAME).dim(),
    ])
}

fn overview_lines(snapshot: &Snapshot, width: u16) -> Vec<Line> {
    let cooldown = snapshot.files.settings.cooldown;
    let mut lines = overview::lines(snapshot.state, &snapshot.status, cooldown);
    if let Some(error) = snapshot.journal_error {
        lines.insert(0, Line::bad("Journal", error));
    }
    let room = usize::from(width).saturating_sub(LABEL_WIDTH + 1);
    let mut rows = Vec::new();
    for (place, mut line) in lines.into_iter().enumerate() {
        // Why a run ended is worth a second row, and a question two more.
        let mut more_rows = usize::from(place == 0 && !snapshot.status.running);
        if line.label.starts_with(questions::LABEL) {
            more_rows = 2;
        }
        for _ in 0..more_rows {
            if let Some(end) = wrap_point(&line.text, room) {
                let rest = Line::new(Tone::Detail, "", line.text.split_off(end).trim());
                rows.push(std::mem::replace(&mut line, rest));
            }
        }
        rows.push(line);
    }
    rows
}

/// Returns where to break a text that fills `room` bytes: at the last space that fits.
fn wrap_point(text: &str, room: usize) -> Option<usize> {
    text.get(..room)?.rfind(' ')
}

fn draw_work_and_chart(frame: &mut Frame, area: Rect, snapshot: &Snapshot) {
    let has_tasks = !snapshot.status.tasks.is_empty();
    let mut list_area = area;
    if !has_tasks || area.width >= WIDE_SCREEN_COLUMNS {
        let columns = [Constraint::Min(0), Constraint::Length(area.width / 3)];
        let [left, right] = Layout::horizontal(columns).spacing(CHART_GAP).areas(area);
        chart::draw(frame, right, snapshot.state);
        list_area = left;
    }
    if has_tasks {
        work::draw_tasks(frame, list_area, &snapshot.status);
    } else {
        work::draw_plan(frame, list_area, snapshot);
    }
}

/// Sets a line's text beside its coloured label, as the console does.
fn labelled(line: &Line) -> TextLine<'static> {
    let style = match line.tone {
        Tone::Good => Style::new().green().bold(),
        Tone::Caution => Style::new().yellow().bold(),
        Tone::Bad => Style::new().red().bold(),
        Tone::Detail => Style::new().dim(),
    };
    let label = Span::styled(format!("{:>LABEL_WIDTH$} ", line.label), style);
    TextLine::from(vec![label, Span::raw(line.text.clone())])
}

/// Returns the rule above a part of the screen, with its title.
fn section(title: &str) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(Span::styled(format!("{title} "), Style::reset().bold()))
}

/// Returns how many rows a section has below its title.
fn rows_below_title(area: Rect) -> usize {
    usize::from(area.height.saturating_sub(1))
}
