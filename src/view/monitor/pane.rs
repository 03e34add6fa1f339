//! The monitor's lower pane, which shows the feed, a diff or a job's live output.

use ralph::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Text};
use ratatui::widgets::Paragraph;

use super::{Feed, Pane, Screen, Snapshot, labelled, rows_below_title, section};
use crate::view::console::LABEL_WIDTH;
use crate::view::words;

/// The most bytes that are shown of one line of a diff or of live output.
const MAX_LINE: usize = 1000;
/// The most bytes that the pane's title shows of a job's id.
const MAX_JOB_ID: usize = 60;
/// A detail in the feed stands under the text, which follows the time and the label.
const DETAIL_INDENT: usize = "00:00:00".len() + LABEL_WIDTH + 1;

/// Draws the pane, and limits the screen's scrolling to what it holds.
pub(super) fn draw(frame: &mut Frame, area: Rect, snapshot: &Snapshot, screen: &mut Screen) {
    let (title, lines) = match &screen.pane {
        Pane::Feed => ("Feed".to_owned(), feed_lines(snapshot.feed)),
        Pane::Diff(diff) => ("The last loop's diff".to_owned(), diff_lines(diff)),
        Pane::Live(_) => {
            let job = text::line(screen.followed_job(snapshot.state), MAX_JOB_ID);
            let title = format!("Live: {job} (Tab: next job)");
            (title, live_lines(&snapshot.live_output))
        }
    };

    let room = rows_below_title(area);
    let hidden = lines.len().saturating_sub(room);
    screen.scroll = screen.scroll.min(hidden);
    let first_shown = match screen.pane {
        Pane::Diff(_) => screen.scroll,
        Pane::Feed | Pane::Live(_) => hidden - screen.scroll,
    };
    let shown: Text = lines.into_iter().skip(first_shown).take(room).collect();
    frame.render_widget(Paragraph::new(shown).block(section(&title)), area);
}

fn feed_lines(feed: &Feed) -> Vec<Line<'static>> {
    let mut lines = Vec::new();
    for entry in feed.last(Feed::CAPACITY) {
        let mut line = labelled(&entry.line);
        let time = words::local_time(entry.at, "%H:%M:%S");
        line.spans.insert(0, time.dim());
        lines.push(line);
        for detail in &entry.line.details {
            lines.push(Line::from(format!("{:DETAIL_INDENT$}{detail}", "")));
        }
    }
    lines
}

fn diff_lines(diff: &str) -> Vec<Line<'static>> {
    if diff.is_empty() {
        return vec![Line::from("The last loop changed no file.").dim()];
    }
    text::plain(diff).lines().map(diff_line).collect()
}

fn diff_line(line: &str) -> Line<'static> {
    let shown = shortened(line);
    match line.chars().next() {
        Some('+') => shown.green(),
        Some('-') => shown.red(),
        Some(' ') => shown,
        _ => shown.dim(),
    }
}

fn live_lines(output: &str) -> Vec<Line<'static>> {
    let output = text::plain(output);
    if output.is_empty() {
        let text = "Nothing yet. Claude Code streams its text only in a run with --live.";
        return vec![Line::from(text)];
    }
    output.lines().map(shortened).collect()
}

fn shortened(line: &str) -> Line<'static> {
    Line::from(text::head(line, MAX_LINE))
}
