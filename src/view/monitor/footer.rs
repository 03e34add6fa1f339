//! The monitor's last row: the list of keys, the answer to a key, or a message being typed.

use ralph::engine::control::Arrival;
use ralph::policy::steering::Delivery;
use ralph::text;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::{Line, Span};
use ratatui::widgets::Paragraph;

use super::{Draft, Screen};
use crate::view::words;

const KEYS: &str = "p pause  r resume  s steer  x stop  X stop now  d diff  l live  ↑↓  q quit";
/// The most bytes that are shown of a notice, or of the end of a draft.
const MAX_TEXT: usize = 400;

/// Returns the notice that confirms a message, and says when it will reach the worker.
pub fn message_sent(arrival: Arrival) -> String {
    format!("sent; it arrives {}", words::arrival(arrival))
}

pub(super) fn draw(frame: &mut Frame, area: Rect, screen: &Screen) {
    if let Some(draft) = &screen.draft {
        draw_draft(frame, area, draft);
    } else if let Some(notice) = &screen.notice {
        frame.render_widget(Line::from(text::line(notice, MAX_TEXT)).yellow(), area);
    } else {
        frame.render_widget(Line::from(KEYS).dim(), area);
    }
}

/// Draws the end of the draft, with the cursor after it.
fn draw_draft(frame: &mut Frame, area: Rect, draft: &Draft) {
    let prompt = format!("{} (Tab: mode, Enter: send)> ", mode_name(draft.delivery));
    let start = draft.text.len().saturating_sub(MAX_TEXT);
    let end_of_text = &draft.text[draft.text.ceil_char_boundary(start)..];
    let typed = text::plain(end_of_text).replace('\n', " ");
    let line = Line::from(vec![prompt.bold(), Span::raw(typed)]);

    let width = line.width() as u16;
    let last_column = area.width.saturating_sub(1);
    let scrolled_columns = width.saturating_sub(last_column);
    frame.render_widget(Paragraph::new(line).scroll((0, scrolled_columns)), area);
    frame.set_cursor_position((width.min(last_column), area.y));
}

fn mode_name(delivery: Delivery) -> &'static str {
    match delivery {
        Delivery::Steer => "steer",
        Delivery::Collect => "collect",
        Delivery::Followup => "followup",
        Delivery::Interrupt => "interrupt",
    }
}
