//! Follows a worker's log files as they grow.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};

use super::splitter::Splitter;
use super::{Draft, Finished, Live, Worker};
use crate::text::decode;

/// How much of stdout is read at a time.
const CHUNK_BYTES: usize = 64 * 1024;
/// How much of each file's end is kept as text. For plain-text output, that is the final message.
const TAIL_BYTES: u64 = 256 * 1024;

/// The output of one call. The files stay open, so a worker that deletes its logs is still heard.
pub struct Output {
    stdout: File,
    stderr: File,
    splitter: Splitter,
    /// The size of both files together, when they were last measured.
    size: u64,
    /// The reply, as far as the output has been read.
    pub draft: Draft,
}

impl Output {
    /// Opens the files that a call writes to, to read them from their start.
    pub fn follow(stdout: &Path, stderr: &Path) -> Result<Self> {
        Ok(Self {
            stdout: open(stdout)?,
            stderr: open(stderr)?,
            splitter: Splitter::default(),
            size: 0,
            draft: Draft::default(),
        })
    }

    /// Whether the output has grown since it was last measured, which this does too.
    pub fn has_grown(&mut self) -> bool {
        let size_before = self.size;
        self.measure() > size_before
    }

    /// Returns the number of bytes in both files together.
    pub fn measure(&mut self) -> u64 {
        self.size = file_size(&self.stdout) + file_size(&self.stderr);
        self.size
    }

    /// Reads at most `chunks` of what is new, so that a flood cannot hold up the caller. Returns
    /// whether more may be waiting.
    pub fn read(&mut self, worker: &dyn Worker, chunks: usize, mut show: impl FnMut(Live)) -> bool {
        let mut buffer = vec![0; CHUNK_BYTES];
        for _ in 0..chunks {
            let chunk = match self.stdout.read(&mut buffer) {
                Ok(0) | Err(_) => return false,
                Ok(size) => &buffer[..size],
            };
            self.splitter.feed(chunk, |event| {
                for live in worker.read(event, &mut self.draft) {
                    show(live);
                }
            });
            if !worker.abilities().streams_events {
                show(Live::Text(String::from_utf8_lossy(chunk).into_owned()));
            }
        }
        true
    }

    /// Reads the rest, once the process has exited with `code`.
    pub async fn finish(
        mut self,
        worker: &dyn Worker,
        code: i32,
        mut show: impl FnMut(Live),
    ) -> (Draft, Finished) {
        // Other jobs get a turn after each chunk.
        while self.read(worker, 1, &mut show) {
            tokio::task::yield_now().await;
        }
        // Half an event must not pass for a final message in plain text.
        if self.splitter.is_cut_short() {
            self.draft.structured = true;
        }
        let finished = Finished {
            code,
            stdout: read_tail(self.stdout),
            stderr: read_tail(self.stderr),
            follow_up: None,
        };
        (self.draft, finished)
    }
}

fn open(path: &Path) -> Result<File> {
    File::open(path).with_context(|| format!("cannot read {}", path.display()))
}

fn file_size(file: &File) -> u64 {
    file.metadata().map_or(0, |metadata| metadata.len())
}

/// Returns the end of a file as text, or as much of that as can be read.
fn read_tail(mut file: File) -> String {
    let start = file_size(&file).saturating_sub(TAIL_BYTES);
    let mut bytes = Vec::new();
    if file.seek(SeekFrom::Start(start)).is_ok() {
        let _ = file.read_to_end(&mut bytes);
    }
    decode(&bytes)
}
