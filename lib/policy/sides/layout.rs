//! Line ends, byte order marks and indentation, which a mix takes from the file that it is made of.

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// Returns the byte order mark, which may be empty, and the rest.
pub fn split_mark(text: &str) -> (&str, &str) {
    match text.strip_prefix(BYTE_ORDER_MARK) {
        Some(rest) => (BYTE_ORDER_MARK, rest),
        None => ("", text),
    }
}

/// Returns the text with `\n` line ends and no byte order mark, for comparing.
pub fn clean(text: &str) -> String {
    with_line_ends(split_mark(text).1, "\n")
}

/// Returns what ends the first line.
pub fn line_end(text: &str) -> &'static str {
    match text.split_once('\n') {
        Some((line, _)) if line.ends_with('\r') => "\r\n",
        _ => "\n",
    }
}

pub fn with_line_ends(text: &str, line_end: &str) -> String {
    text.replace("\r\n", "\n").replace('\n', line_end)
}

/// Returns the white space at the start of a text.
pub fn leading_space(text: &str) -> &str {
    &text[..text.len() - text.trim_start().len()]
}

/// Returns what follows the last line break.
pub fn last_line(text: &str) -> &str {
    text.rsplit('\n').next().unwrap_or(text)
}

/// Returns the text with the indentation `from` turned into `to`, on all lines but the first.
pub fn shifted(text: &str, from: &str, to: &str, line_end: &str) -> String {
    let text = with_line_ends(text, "\n");
    let mut lines = text.split('\n').peekable();
    let mut shifted = lines.next().unwrap_or_default().to_owned();
    while let Some(line) = lines.next() {
        shifted.push_str(line_end);
        let is_blank = line.is_empty() && lines.peek().is_some();
        match line.strip_prefix(from) {
            Some(rest) if !is_blank => shifted.extend([to, rest]),
            _ => shifted.push_str(line),
        }
    }
    shifted
}

/// Returns a text with the byte order mark and the line ends of `model`.
pub fn laid_out_like(model: &str, text: &str) -> String {
    let (mark, _) = split_mark(model);
    format!("{mark}{}", with_line_ends(text, line_end(model)))
}
