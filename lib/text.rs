//! Small pure helpers for text that came from a user, a model or a tool.

use std::time::Duration;

/// A `&'static Regex`, compiled on first use.
macro_rules! re {
    ($pattern:expr) => {{
        static RE: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("a literal pattern"));
        &*RE
    }};
}
pub(crate) use re;

/// Bytes as text. A byte order mark selects UTF-16; invalid bytes become U+FFFD; line ends become `\n`.
pub fn decode(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.replace("\r\n", "\n")
}

/// FNV-1a. Digests are stored in journals, so the function must never change.
pub fn digest(bytes: impl AsRef<[u8]>) -> u64 {
    bytes
        .as_ref()
        .iter()
        .fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
            (hash ^ u64::from(*byte)).wrapping_mul(0x100_0000_01b3)
        })
}

/// The text without escape sequences, control characters or direction overrides. Line breaks stay.
pub fn plain(text: &str) -> String {
    let unsafe_char =
        |c: char| c.is_control() || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    if !text.chars().any(|c| c != '\n' && unsafe_char(c)) {
        return text.to_owned();
    }
    re!(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?)")
        .replace_all(text, "")
        .replace('\t', "    ")
        .replace(|c| c != '\n' && unsafe_char(c), "")
}

/// At most `max` bytes from the start, marked where it was cut.
pub fn head(text: &str, max: usize) -> String {
    if text.len() <= max {
        text.to_owned()
    } else {
        format!("{}…", &text[..text.floor_char_boundary(max)])
    }
}

/// At most `max` bytes, taken from both ends: a report opens with the cause and closes with the verdict.
pub fn ends(text: &str, max: usize) -> String {
    if text.len() <= max {
        return text.to_owned();
    }
    let (start, end) = (
        text.floor_char_boundary(max / 3),
        text.ceil_char_boundary(text.len() - max * 2 / 3),
    );
    format!("{}\n[…]\n{}", &text[..start], &text[end..])
}

/// One safe line of at most `max` bytes.
pub fn line(text: &str, max: usize) -> String {
    head(
        &plain(&head(text.trim(), max * 8))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" "),
        max,
    )
}

/// A name that is safe as a file name and as part of a branch name. Different inputs give different names.
pub fn slug(text: &str) -> String {
    let safe: String = text
        .chars()
        .take(64)
        .map(|c| {
            if c.is_ascii_alphanumeric() || c == '_' {
                c
            } else {
                '-'
            }
        })
        .collect();
    match safe.trim_matches('-') {
        same if same == text && !same.is_empty() => safe,
        "" => format!("{:08x}", digest(text) as u32),
        part => format!("{part}-{:08x}", digest(text) as u32),
    }
}

/// `1 loop`, `2 loops`.
pub fn count(n: impl TryInto<u64>, noun: &str) -> String {
    match n.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        n => format!("{n} {noun}s"),
    }
}

/// `18s`, `4m 02s`, `2h 05m`.
pub fn span(duration: Duration) -> String {
    match duration.as_secs() {
        0 if duration.as_millis() >= 100 => format!("0.{}s", duration.as_millis() / 100),
        s @ 0..60 => format!("{s}s"),
        s @ 60..3600 => format!("{}m {:02}s", s / 60, s % 60),
        s => format!("{}h {:02}m", s / 3600, s % 3600 / 60),
    }
}

/// `span`, of seconds.
pub fn seconds(seconds: f64) -> String {
    span(Duration::try_from_secs_f64(seconds).unwrap_or_default())
}

/// `950`, `412k`, `1.2M`.
pub fn quantity(n: u64) -> String {
    match n {
        0..1_000 => n.to_string(),
        1_000..10_000 => format!("{:.1}k", n as f64 / 1e3),
        10_000..1_000_000 => format!("{}k", n / 1_000),
        _ => format!("{:.1}M", n as f64 / 1e6),
    }
}

/// The candidate that `word` most likely misspells.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = head(word, 100).to_lowercase();
    let likeness = |candidate: &&str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates
        .into_iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}

/// The first `most` items, and how many more there are.
pub fn some_of(items: impl IntoIterator<Item = String>, most: usize) -> Vec<String> {
    let mut items = items.into_iter();
    let mut shown: Vec<String> = items.by_ref().take(most).collect();
    let more = items.count();
    shown.extend((more > 0).then(|| format!("and {more} more")));
    shown
}

/// A command line as a user could type it.
pub fn shell_words<S: AsRef<str>>(words: &[S]) -> String {
    shlex::Quoter::new()
        .allow_nul(true)
        .join(words.iter().map(AsRef::as_ref))
        .unwrap_or_default()
}
