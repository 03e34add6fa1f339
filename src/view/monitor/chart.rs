//! The monitor's chart of what each loop has cost.

use ralph::policy::budget::Usage;
use ralph::policy::state::State;
use ralph::text::quantity;
use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::widgets::Sparkline;

use super::section;
use crate::view::words;

/// A sparkline takes whole numbers, so costs are charted in millionths of a dollar.
const UNITS_PER_DOLLAR: f64 = 1e6;
/// A wide bar takes two columns, and a third as a gap.
const WIDE_BAR_COLUMNS: usize = 3;

/// Draws each loop's cost, or its tokens if no loop has a price.
pub(super) fn draw(frame: &mut Frame, area: Rect, state: &State) {
    let loops = &state.run.loops;
    let costs: Vec<u64> = loops.iter().map(cost_units).collect();
    let tokens: Vec<u64> = loops.iter().map(|usage| usage.tokens).collect();
    let (title, values) = if peak(&costs) > 0 {
        let dollars = words::dollars(peak(&costs) as f64 / UNITS_PER_DOLLAR);
        (format!("Cost by loop, max {dollars}"), costs)
    } else {
        let most = quantity(peak(&tokens));
        (format!("Tokens by loop, max {most}"), tokens)
    };
    let chart = Sparkline::default()
        .data(columns(&values, area.width.into()))
        .cyan()
        .block(section(&title));
    frame.render_widget(chart, area);
}

fn cost_units(usage: &Usage) -> u64 {
    (usage.cost_usd.unwrap_or(0.0) * UNITS_PER_DOLLAR) as u64
}

fn peak(values: &[u64]) -> u64 {
    values.iter().copied().max().unwrap_or(0)
}

/// Returns each column's height: wide bars if all fit, or else one column for each latest value.
fn columns(values: &[u64], width: usize) -> Vec<u64> {
    if values.len() * WIDE_BAR_COLUMNS <= width {
        return values.iter().flat_map(|&value| [value, value, 0]).collect();
    }
    let older = values.len().saturating_sub(width);
    values[older..].to_vec()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::wide_bars_fit(9, &[1, 1, 0, 2, 2, 0, 3, 3, 0])]
    #[case::only_narrow_bars_fit(8, &[1, 2, 3])]
    #[case::only_the_latest_fit(2, &[2, 3])]
    fn bars_are_as_wide_as_the_room_allows(#[case] width: usize, #[case] expected: &[u64]) {
        assert_eq!(columns(&[1, 2, 3], width), expected);
    }
}
