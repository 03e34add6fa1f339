//! Small pure helpers for text that came from a user, a model or a tool.

#[cfg(test)]
mod tests;

use std::time::Duration;

/// Gives a `&'static Regex` for a constant pattern, which is compiled on first use.
macro_rules! re {
    ($pattern:expr) => {{
        static RE: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a literal pattern"));
        &*RE
    }};
}
pub(crate) use re;

/// A terminal's control sequence, such as the colour `ESC [31m`, or its command, such as the window
/// title `ESC ]0;title BEL`.
const ESCAPE_SEQUENCE: &str = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)";

/// The most bytes of a value that an error message quotes.
const MAX_EXCERPT: usize = 80;

/// The most characters of a text that its slug keeps.
const MAX_SLUG: usize = 64;

/// Turns bytes into text with `\n` line ends. A byte order mark selects UTF-16, and invalid bytes
/// become U+FFFD.
pub fn decode(bytes: &[u8]) -> String {
    let (text, _encoding, _had_errors) = encoding_rs::UTF_8.decode(bytes);
    text.replace("\r\n", "\n")
}

/// Returns the 64-bit FNV-1a hash. Digests are stored in journals, so this must never change.
pub fn digest(bytes: impl AsRef<[u8]>) -> u64 {
    const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const PRIME: u64 = 0x100_0000_01b3;

    let mut hash = OFFSET_BASIS;
    for byte in bytes.as_ref() {
        hash ^= u64::from(*byte);
        hash = hash.wrapping_mul(PRIME);
    }
    hash
}

/// Makes text safe to show in a terminal, by removing escape sequences, control characters and
/// direction overrides. Line breaks stay, and tabs become spaces.
pub fn plain(text: &str) -> String {
    if !text.contains(is_unsafe_to_show) {
        return text.to_owned();
    }
    re!(ESCAPE_SEQUENCE)
        .replace_all(text, "")
        .replace('\t', "    ")
        .replace(is_unsafe_to_show, "")
}

fn is_unsafe_to_show(character: char) -> bool {
    match character {
        '\n' => false,
        // These change the direction in which the text after them is shown.
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => true,
        _ => character.is_control(),
    }
}

/// Returns at most `max` bytes from the start, and an ellipsis if there was more.
pub fn head(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let end = text.floor_char_boundary(max);
    format!("{}…", &text[..end])
}

/// Returns at most `max` bytes: a third from the start, and the rest from the end. A tool's output
/// tends to open with the cause and close with the verdict.
pub fn ends(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let cut_start = text.floor_char_boundary(max / 3);
    let cut_end = text.ceil_char_boundary(text.len() - max * 2 / 3);
    format!("{}\n[…]\n{}", &text[..cut_start], &text[cut_end..])
}

/// Returns the text as one line of at most `max` bytes that is safe to show.
pub fn line(text: &str, max: usize) -> String {
    // Only the start is cleaned, since the text may be huge. Cleaning shrinks it, so take extra.
    const EXTRA_FACTOR: usize = 8;

    let start = head(text.trim(), max * EXTRA_FACTOR);
    let safe = plain(&start);
    let words: Vec<&str> = safe.split_whitespace().collect();
    head(&words.join(" "), max)
}

/// Returns a value as a short [`line`], for quoting in an error message.
pub(crate) fn excerpt(value: &str) -> String {
    line(value, MAX_EXCERPT)
}

/// Returns a name that is safe as a file name and as part of a branch name.
///
/// A name that had to be changed ends in a digest, so that different texts get different names.
pub fn slug(text: &str) -> String {
    let start: String = text.chars().take(MAX_SLUG).collect();
    let is_unsafe = |character: char| !character.is_ascii_alphanumeric() && character != '_';
    let dashed = start.replace(is_unsafe, "-");
    let safe = dashed.trim_matches('-');

    let short_digest = digest(text) as u32;
    if safe.is_empty() {
        format!("{short_digest:08x}")
    } else if safe == text {
        text.to_owned()
    } else {
        format!("{safe}-{short_digest:08x}")
    }
}

/// Returns as much of a commit's id as people read.
pub fn short_id(commit: &str) -> &str {
    const LENGTH: usize = 8;
    commit.get(..LENGTH).unwrap_or(commit)
}

/// Writes a number with its noun: `1 loop`, `2 loops`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        number => format!("{number} {noun}s"),
    }
}

/// Writes a length of time in at most two units: `0.4s`, `18s`, `4m 02s`, `2h 05m`.
pub fn span(duration: Duration) -> String {
    let hours = duration.as_secs() / 3600;
    let minutes = duration.as_secs() / 60 % 60;
    let seconds = duration.as_secs() % 60;
    let tenths = duration.subsec_millis() / 100;
    if hours > 0 {
        format!("{hours}h {minutes:02}m")
    } else if minutes > 0 {
        format!("{minutes}m {seconds:02}s")
    } else if seconds == 0 && tenths > 0 {
        format!("0.{tenths}s")
    } else {
        format!("{seconds}s")
    }
}

/// Writes a number of seconds as a [`span`].
pub fn seconds(seconds: f64) -> String {
    span(Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

/// Writes a large number briefly: `950`, `1.5k`, `412k`, `1.2M`.
pub fn quantity(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..10_000 => format!("{:.1}k", number as f64 / 1e3),
        10_000..1_000_000 => format!("{}k", number / 1_000),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Returns the candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    // Comparing takes quadratic time, and no real name is longer than this.
    const MAX_WORD: usize = 100;

    let word = head(word, MAX_WORD).to_lowercase();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates
        .into_iter()
        .max_by(|left, right| likeness(left).total_cmp(&likeness(right)))
}

/// Returns the first `most` items, followed by `and 3 more` if there are more.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    let more = items.count();
    if more > 0 {
        shown.push(format!("and {more} more"));
    }
    shown
}

/// Joins a program and its arguments into a command line that a user could type.
pub fn shell_words<S: AsRef<str>>(words: &[S]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    let words = words.iter().map(AsRef::as_ref);
    quoter.join(words).unwrap_or_default()
}

/// Returns the number, counted from 1, of the line that holds the byte at `offset`.
pub(crate) fn line_number(text: &str, offset: usize) -> usize {
    let before = text.bytes().take(offset);
    before.filter(|byte| *byte == b'\n').count() + 1
}

/// Adds to a parser's message that the line it refused has a no-break space, if it has one. Text
/// that is copied from a web page often does, and no editor shows it.
pub(crate) fn with_hidden_cause(message: &str, source: &str, line_number: usize) -> String {
    const NO_BREAK_SPACES: [char; 3] = ['\u{a0}', '\u{2007}', '\u{202f}'];

    let line = source.lines().nth(line_number - 1).unwrap_or_default();
    if line.contains(NO_BREAK_SPACES) {
        format!("{message} (the line has a no-break space; type a plain space in its place)")
    } else {
        message.to_owned()
    }
}

/// Returns each line, with its line break, and the offset at which it starts.
pub(crate) fn lines_with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut next_start = 0;
    text.split_inclusive('\n').map(move |line| {
        let start = next_start;
        next_start += line.len();
        (start, line)
    })
}

/// Returns the number of bytes of white space that a line starts with.
pub(crate) fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
