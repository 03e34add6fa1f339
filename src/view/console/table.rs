//! Tables of plain text.

use console::{Alignment, measure_text_width, pad_str};

use super::out;
use crate::view::words;

/// The spaces between two columns.
const GAP: usize = 2;

/// Prints rows under a heading, with each column as wide as its widest cell.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) {
    let mut all_rows = vec![heading.map(String::from)];
    for row in rows {
        all_rows.push(row.map(|cell| words::excerpt(&cell)));
    }
    out(lay_out(&all_rows));
}

fn lay_out<const N: usize>(rows: &[[String; N]]) -> String {
    let mut widths = [0; N];
    for row in rows {
        for (width, cell) in widths.iter_mut().zip(row) {
            *width = measure_text_width(cell).max(*width);
        }
    }
    let lines: Vec<String> = rows.iter().map(|row| pad_row(row, &widths)).collect();
    lines.join("\n")
}

fn pad_row(row: &[String], widths: &[usize]) -> String {
    let mut line = String::new();
    for (cell, width) in row.iter().zip(widths) {
        line += &pad_str(cell, width + GAP, Alignment::Left, None);
    }
    line.trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_as_wide_as_its_widest_cell_on_screen() {
        let rows = [["Id", "State"], ["日本語", "done"]].map(|row| row.map(String::from));
        let expected = "\
Id      State
日本語  done";
        assert_eq!(lay_out(&rows), expected);
    }
}
