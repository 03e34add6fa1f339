//! Recognises a file that this run's console is sent to, as by `ralph > run.log` or `| tee`.
//!
//! Such a file grows while the worker works, and that must not count as the worker's progress.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;
use std::sync::OnceLock;

use crate::text::re;

/// Matches the start of what any run prints: its first line, or its first event as JSON.
const START_OF_A_RUN: &str = r#"\A(?:nohup: .*\n)?(?:    Starting |\{"seq":[0-9]+,"at":)"#;
const START_BYTES: u64 = 200;
/// How far a log is searched for this run's start, which follows those of earlier runs.
const MAX_SEARCHED_BYTES: u64 = 16 << 20;

/// The first line that this run printed, as text and as JSON.
static FIRST_LINES: OnceLock<Vec<String>> = OnceLock::new();

/// Notes the first line that the console prints for this run, in each of its forms.
pub fn announce(first_lines: Vec<String>) {
    FIRST_LINES.get_or_init(|| first_lines);
}

/// Returns whether a file starts as Ralph's output does, and holds this very run's first line.
pub(super) fn is_in(path: &Path) -> bool {
    let Some(first_lines) = FIRST_LINES.get() else {
        return false;
    };
    // Opening anything else, such as a named pipe, could block.
    path.is_file() && starts_like_a_run(path) && has_any_of(path, first_lines)
}

fn starts_like_a_run(path: &Path) -> bool {
    let mut start = Vec::new();
    let read = File::open(path).and_then(|file| file.take(START_BYTES).read_to_end(&mut start));
    read.is_ok() && re!(START_OF_A_RUN).is_match(&String::from_utf8_lossy(&start))
}

fn has_any_of(path: &Path, wanted: &[String]) -> bool {
    let Ok(file) = File::open(path) else {
        return false;
    };
    let lines = BufReader::new(file.take(MAX_SEARCHED_BYTES)).split(b'\n');
    let is_wanted = |line: Vec<u8>| wanted.iter().any(|text| text.as_bytes() == line);
    lines.map_while(Result::ok).any(is_wanted)
}
