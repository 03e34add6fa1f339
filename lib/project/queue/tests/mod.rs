mod editing;
mod marking;
mod reading;

use std::fs;

use tempfile::TempDir;

use super::*;

/// A queue file in a folder of its own.
struct Fixture {
    _folder: TempDir,
    queue: Queue,
}

impl Fixture {
    fn new(content: impl AsRef<[u8]>) -> Self {
        let folder = TempDir::new().unwrap();
        let queue = Queue {
            path: folder.path().join("queue.md"),
            lock_path: folder.path().join("queue.lock"),
        };
        fs::write(&queue.path, content).unwrap();
        Self {
            _folder: folder,
            queue,
        }
    }

    fn open(&self) -> OpenQueue {
        OpenQueue::new(self.queue.clone())
    }

    fn write(&self, text: &str) {
        fs::write(&self.queue.path, text).unwrap();
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.queue.path).unwrap()
    }
}
