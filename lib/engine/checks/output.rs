//! Reads what a command printed, in bounded memory.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::policy::errors::{Errors, says_not_installed};
use crate::{files, text};

/// How much of a failed check's output the worker gets.
const EXCERPT_BYTES: usize = 12_000;
/// A longer line is read in pieces.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// The part of a check's log that one command wrote.
pub(super) struct Output {
    file: File,
    start: u64,
    path: PathBuf,
}

/// What the output of a failed command shows.
#[derive(Default)]
pub(super) struct Failure {
    pub errors: Errors,
    /// Whether it says that a program or a dependency is missing.
    pub lacks_something: bool,
    /// Both of its ends.
    pub excerpt: String,
}

impl Output {
    /// Takes all that is written to a log from now on.
    pub fn from_here_on(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let start = file.metadata()?.len();
        let path = path.to_owned();
        Ok(Self { file, start, path })
    }

    /// Reads the output from its start.
    pub fn reader(&self) -> Result<BufReader<&File>> {
        let mut reader = BufReader::new(&self.file);
        reader.seek(SeekFrom::Start(self.start))?;
        Ok(reader)
    }

    pub fn read_failure(&self) -> Result<Failure> {
        let mut failure = Failure::default();
        let mut reader = self.reader()?;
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
        failure.excerpt = text::plain(text::ends(&excerpt, EXCERPT_BYTES).trim_end());
        Ok(failure)
    }
}

fn next_line(reader: &mut impl BufRead) -> Option<String> {
    let mut line = Vec::new();
    let mut limited = reader.take(MAX_LINE_BYTES);
    let read = limited.read_until(b'\n', &mut line).ok()?;
    (read > 0).then(|| String::from_utf8_lossy(&line).into_owned())
}
