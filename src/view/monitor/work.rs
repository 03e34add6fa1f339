//! The part of the monitor that lists the work: the plan's items, or the tasks.

use ralph::policy::plan::Item;
use ralph::policy::proof::{ItemProof, Standing};
use ralph::policy::tasks;
use ralph::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::style::Stylize;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Paragraph, Row, Table};

use super::{Snapshot, rows_below_title, section};
use crate::view::status::{Status, TaskRow};
use crate::view::tasks::{STATUS_COLUMNS, status_cells};
use crate::view::{proof, words};

/// The most bytes that are shown of a plan's item.
const MAX_ITEM: usize = 400;

type Cells = [String; STATUS_COLUMNS.len()];

/// Draws as many of the plan's items as fit, from the last one that was ticked.
pub(super) fn draw_plan(frame: &mut Frame, area: Rect, snapshot: &Snapshot) {
    let items = &snapshot.files.plan.items;
    let room = rows_below_title(area);
    let first_open = items.iter().take_while(|item| item.done).count();
    let last_page = items.len().saturating_sub(room);
    let first_shown = first_open.saturating_sub(1).min(last_page);
    let shown: Text = items[first_shown..]
        .iter()
        .take(room)
        .map(|item| item_line(item, &snapshot.state.proof.items))
        .collect();
    let title = format!("Plan {}", words::fraction(snapshot.status.plan));
    frame.render_widget(Paragraph::new(shown).block(section(&title)), area);
}

/// Shows an item, and what proves it once that is known.
fn item_line(item: &Item, proofs: &[ItemProof]) -> Line<'static> {
    let checkbox = if item.done { "[x]" } else { "[ ]" };
    let mut text = Span::from(format!("{checkbox} {}", text::line(&item.text, MAX_ITEM)));
    if item.done || item.optional {
        text = text.dim();
    }
    let Some(proof) = proofs
        .iter()
        .find(|proof| item.done && proof.text == item.text)
    else {
        return Line::from(text);
    };
    let evidence = Span::from(format!("  {}", proof::evidence(proof)));
    let evidence = match proof.standing {
        Standing::Witnessed => evidence.green(),
        Standing::Unproven => evidence.yellow(),
        Standing::Exempt | Standing::NoChange => evidence,
    };
    Line::from(vec![text, evidence])
}

/// Draws as many tasks as fit, with those that matter most at the top.
pub(super) fn draw_tasks(frame: &mut Frame, area: Rect, status: &Status) {
    let mut tasks: Vec<&TaskRow> = status.tasks.iter().collect();
    tasks.sort_by_key(|task| rank(task.status));
    let rows: Vec<Cells> = tasks
        .into_iter()
        .take(area.height.into())
        .map(|task| status_cells(task).map(|cell| words::excerpt(&cell)))
        .collect();

    let widths = column_widths(&rows, area.width);
    let title = format!("Tasks {}", words::fraction(status.plan));
    let table = Table::new(rows.into_iter().map(Row::new), widths)
        .header(Row::new(STATUS_COLUMNS).dim())
        .block(section(&title));
    frame.render_widget(table, area);
}

/// Orders tasks: those under way, then the failed, the pending and the completed.
fn rank(status: tasks::Status) -> u8 {
    if status.is_under_way() {
        0
    } else if status.has_failed() {
        1
    } else if !status.is_over() {
        2
    } else {
        3
    }
}

/// Fits each column to its widest cell, up to a third of the table. The last takes what is left.
fn column_widths(rows: &[Cells], table_width: u16) -> Vec<Constraint> {
    let mut widths = Vec::new();
    for column in 0..STATUS_COLUMNS.len() - 1 {
        let cell_widths = rows.iter().map(|row| Span::raw(&row[column]).width());
        let widest = cell_widths.fold(STATUS_COLUMNS[column].len(), usize::max) as u16;
        widths.push(Constraint::Length(widest.min(table_width / 3)));
    }
    widths.push(Constraint::Fill(1));
    widths
}
