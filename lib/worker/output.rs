//! Follows a worker's log files as they grow.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;

use anyhow::{Context, Result};

use super::splitter::Splitter;
use super::{Draft, Finished, Live, Worker};
use crate::text::decode;

const CHUNK: usize = 64 << 10;
/// The end of plain-text output that counts as the final message.
const TEXT_TAIL: u64 = 256 << 10;

/// The files stay open, so a worker that deletes its own logs is still heard.
pub struct Output {
    stdout: File,
    stderr: File,
    splitter: Splitter,
    size: u64,
    pub draft: Draft,
}

impl Output {
    pub fn follow(stdout: &Path, stderr: &Path) -> Result<Self> {
        let open = |path: &Path| {
            File::open(path).with_context(|| format!("cannot read {}", path.display()))
        };
        Ok(Self {
            stdout: open(stdout)?,
            stderr: open(stderr)?,
            splitter: Splitter::default(),
            size: 0,
            draft: Draft::default(),
        })
    }

    /// Whether either file has grown since this was last asked.
    pub fn has_grown(&mut self) -> bool {
        let size = [&self.stdout, &self.stderr]
            .iter()
            .map(|file| file.metadata().map_or(0, |meta| meta.len()))
            .sum();
        std::mem::replace(&mut self.size, size) < size
    }

    pub fn measure(&mut self) -> u64 {
        self.has_grown();
        self.size
    }

    /// Reads at most `chunks` of what is new, so that a flood cannot hold up the caller. Returns whether more waits.
    pub fn read(&mut self, worker: &dyn Worker, chunks: usize, mut show: impl FnMut(Live)) -> bool {
        let mut chunk = vec![0; CHUNK];
        for _ in 0..chunks {
            let Ok(size @ 1..) = self.stdout.read(&mut chunk) else {
                return false;
            };
            self.splitter.feed(&chunk[..size], |event| {
                worker
                    .read(event, &mut self.draft)
                    .into_iter()
                    .for_each(&mut show)
            });
            if !worker.abilities().streams_events {
                show(Live::Text(
                    String::from_utf8_lossy(&chunk[..size]).into_owned(),
                ));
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
        while self.read(worker, 1, &mut show) {
            tokio::task::yield_now().await;
        }
        self.draft.structured |= self.splitter.is_cut_short();
        let [stdout, stderr] = [self.stdout, self.stderr].map(|mut file| {
            let mut bytes = Vec::new();
            let size = file.metadata().map_or(0, |meta| meta.len());
            let _ = file
                .seek(SeekFrom::Start(size.saturating_sub(TEXT_TAIL)))
                .and_then(|_| file.read_to_end(&mut bytes));
            decode(&bytes)
        });
        (
            self.draft,
            Finished {
                code,
                stdout,
                stderr,
                follow_up: None,
            },
        )
    }
}
