//! Reads what a failed command printed, in bounded memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::policy::check::CommandFailure;
use crate::policy::errors::says_not_installed;
use crate::{files, text};

/// How much of a failed check's output the worker gets.
const EXCERPT_BYTES: usize = 12_000;
/// A longer line is read in pieces.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// The part of a check's log that one command wrote.
pub(super) struct Output {
    file: File,
    path: PathBuf,
}

impl Output {
    /// Takes all that is written to a log from now on.
    pub fn from_here_on(path: &Path) -> Result<Self> {
        let mut file = File::open(path)?;
        file.seek(SeekFrom::End(0))?;
        let path = path.to_owned();
        Ok(Self { file, path })
    }

    /// Returns the failure that the whole output shows, and both ends of that output.
    pub fn read_failure(self, exit_code: Option<i32>) -> (CommandFailure, String) {
        let mut failure = CommandFailure {
            exit_code,
            ..CommandFailure::default()
        };
        let mut reader = BufReader::new(self.file);
        let mut excerpt = String::new();
        let mut size = 0;
        while let Some(line) = next_line(&mut reader) {
            failure.errors.scan(line.trim_end());
            failure.lacks_something |= says_not_installed(&line);
            if size <= EXCERPT_BYTES {
                excerpt += &line;
            }
            size += line.len();
        }
        if size > EXCERPT_BYTES {
            excerpt += &files::tail(&self.path, EXCERPT_BYTES as u64);
        }
        let excerpt = text::ends(&excerpt, EXCERPT_BYTES);
        (failure, text::plain(excerpt.trim_end()))
    }
}

fn next_line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let mut limited = reader.take(MAX_LINE_BYTES);
    let read = limited.read_until(b'\n', &mut line).ok()?;
    (read > 0).then(|| String::from_utf8_lossy(&line).into_owned())
}
