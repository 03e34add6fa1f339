//! The queue as a run holds it: parsed once, and again only when someone else changes the file.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::items::Items;
use super::{Document, Queue, parse, unsound, with_tasks};
use crate::files;
use crate::policy::tasks::{self, GraphFault, Status, Task};

/// A new state for a task.
#[derive(Clone, Debug, PartialEq)]
pub struct Mark {
    pub status: Status,
    /// `None` keeps the count that the task has.
    pub retry_count: Option<u32>,
    /// Why the task failed. `None` clears an earlier error.
    pub error: Option<String>,
}

impl Mark {
    fn applied_to(&self, task: &Task) -> Task {
        Task {
            status: self.status,
            retry_count: self.retry_count.unwrap_or(task.retry_count),
            error: self.error.clone(),
            ..task.clone()
        }
    }
}

/// A queue file that stays parsed between uses.
///
/// Every use reads the file's bytes and compares them with those that were parsed. Times and sizes
/// would miss an edit that keeps the size and falls in the same tick of the clock.
pub struct OpenQueue {
    queue: Queue,
    cache: RefCell<Option<Snapshot>>,
    /// The marks that are not in the file yet, oldest first, each with its task's id.
    unwritten: RefCell<VecDeque<(String, Mark)>>,
}

impl OpenQueue {
    /// Opens a queue. Nothing is read until it is used.
    pub fn new(queue: Queue) -> Self {
        Self {
            queue,
            cache: RefCell::default(),
            unwritten: RefCell::default(),
        }
    }

    /// Returns the tasks that the file holds at this moment. A missing file holds none.
    ///
    /// A duplicate id, an unknown dependency or a cycle is an error. Drop the list before the next
    /// [`mark`](Self::mark), which otherwise has to copy it.
    pub fn tasks(&self) -> Result<Rc<Vec<Task>>> {
        self.write_marks()?;
        let snapshot = self.take_current()?;
        let tasks = match &snapshot.fault {
            Some(fault) => Err(unsound(fault)),
            None => Ok(Rc::clone(&snapshot.tasks)),
        };
        self.cache.replace(Some(snapshot));
        tasks
    }

    /// Writes a task's new state to the file. A task that its owner has deleted stays deleted.
    ///
    /// If this fails, as it does while the file is not valid YAML, the mark is kept, and each later
    /// use of the queue writes it first.
    pub fn mark(&self, id: &str, mark: &Mark) -> Result<()> {
        let entry = (id.to_owned(), mark.clone());
        self.unwritten.borrow_mut().push_back(entry);
        self.write_marks()
    }

    /// Changes the tasks as [`Queue::edit`] does, which parses the whole file.
    pub fn edit<T>(&self, change: impl FnOnce(&mut Vec<Task>) -> Result<T>) -> Result<T> {
        self.write_marks()?;
        self.queue.edit(change)
    }

    fn write_marks(&self) -> Result<()> {
        let mut unwritten = self.unwritten.borrow_mut();
        while let Some((id, mark)) = unwritten.front() {
            let _lock = self.queue.lock()?;
            let marked = self.take_current()?.mark(&self.queue.path, id, mark)?;
            self.cache.replace(Some(marked));
            unwritten.pop_front();
        }
        Ok(())
    }

    /// Returns a snapshot of the file as it is, and leaves the cache empty. The caller puts the
    /// snapshot back, so a write that fails cannot leave one there that differs from the file.
    fn take_current(&self) -> Result<Snapshot> {
        let bytes = files::read_bytes(&self.queue.path)?.unwrap_or_default();
        if let Some(snapshot) = self.cache.take()
            && snapshot.bytes == bytes
        {
            return Ok(snapshot);
        }
        let text = files::decode(&self.queue.path, &bytes)?;
        Ok(Snapshot::new(bytes, parse(text)?))
    }
}

/// One version of the file, with what was parsed from it.
struct Snapshot {
    bytes: Vec<u8>,
    items: Items,
    tasks: Rc<Vec<Task>>,
    /// What is wrong with the tasks' ids and dependencies, which no mark changes.
    fault: Option<GraphFault>,
}

impl Snapshot {
    fn new(bytes: Vec<u8>, document: Document) -> Self {
        Self {
            bytes,
            items: Items::new(document.text, document.list),
            fault: tasks::queue_fault(&document.tasks),
            tasks: Rc::new(document.tasks),
        }
    }

    /// Marks each task that has this id, writes the file, and returns the new version.
    fn mark(mut self, path: &Path, id: &str, mark: &Mark) -> Result<Self> {
        let mut changes = Vec::new();
        for (index, task) in self.tasks.iter().enumerate() {
            if task.id != id {
                continue;
            }
            let marked = mark.applied_to(task);
            if marked != *task {
                changes.push((index, marked));
            }
        }
        if changes.is_empty() {
            return Ok(self);
        }
        for (index, marked) in changes {
            self = self.with_task(index, marked)?;
        }
        self.bytes = files::encode_like(path, &self.bytes, self.items.text())?;
        files::replace(path, &self.bytes)?;
        Ok(self)
    }

    /// Changes one task in the text and in the list. The whole text is parsed only if the task's
    /// own lines are not enough.
    fn with_task(mut self, index: usize, new: Task) -> Result<Self> {
        if let Some(lines) = self.items.edited_lines(index, &self.tasks[index], &new) {
            self.items.replace(index, &lines);
            Rc::make_mut(&mut self.tasks)[index] = new;
            return Ok(self);
        }
        let document = parse(self.items.text().to_owned())?;
        let mut wanted = Rc::unwrap_or_clone(self.tasks);
        wanted[index] = new;
        Ok(Self::new(self.bytes, with_tasks(&document, &wanted)?))
    }
}
