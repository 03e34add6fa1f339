//! A run's way to its journal. Each event is stored, folded into the state, and then shown.

use std::cell::{Ref, RefCell};
use std::path::Path;
use std::rc::Rc;

use anyhow::Result;
use tokio::sync::Notify;
use tokio::sync::futures::Notified;

use crate::journal::Journal;
use crate::policy::event::{Event, Record};
use crate::policy::state::State;
use crate::wording::{Notice, Phrase, Wording};
use crate::worker::Live;

/// Whoever shows a run as it goes.
pub trait Listener {
    fn wording(&self) -> &dyn Wording;
    /// Is told, before the run's first event, in which folder files such as `status.json` go.
    fn open(&self, folder: &Path);
    /// Is told of each event, with the state that follows from it.
    fn event(&self, record: &Record, state: &State);
    /// Is told what a job's worker has just said or done.
    fn live(&self, job: &str, live: &Live, state: &State);
    /// Gets a person's attention, when there is no other way.
    fn bell(&self);
    /// Is called several times a second.
    fn tick(&self, state: &State);
}

/// All of a run's jobs share one recorder, on one thread. So none of them may hold on to the
/// [`state`](Self::state) while it waits or records.
pub(crate) struct Recorder {
    journal: RefCell<Journal>,
    pub listener: Rc<dyn Listener>,
    on_event: Notify,
}

impl Recorder {
    pub fn new(journal: Journal, listener: Rc<dyn Listener>) -> Self {
        Self {
            journal: RefCell::new(journal),
            listener,
            on_event: Notify::new(),
        }
    }

    pub fn journal(&self) -> Ref<'_, Journal> {
        self.journal.borrow()
    }

    pub fn state(&self) -> Ref<'_, State> {
        Ref::map(self.journal(), |journal| &journal.state)
    }

    pub fn wording(&self) -> &dyn Wording {
        self.listener.wording()
    }

    pub fn phrase(&self, phrase: Phrase) -> String {
        self.wording().phrase(phrase)
    }

    pub fn record(&self, job: &str, event: Event) -> Result<()> {
        self.decide(job, |_| vec![event])
    }

    /// Appends the events that `decide` makes of the very latest state, all or none of them. No
    /// other process can append anything in between.
    pub fn decide(&self, job: &str, decide: impl FnOnce(&State) -> Vec<Event>) -> Result<()> {
        let mut journal = self.journal.borrow_mut();
        journal.decide(job, &mut |record, state| self.show(record, state), decide)
    }

    pub fn notice(&self, job: &str, notice: &Notice) -> Result<()> {
        let event = Event::Notice {
            warning: notice.is_warning(),
            text: self.wording().notice(notice),
        };
        self.record(job, event)
    }

    /// Takes in what other processes have appended: a person's orders, and the worker's tool calls.
    pub fn catch_up(&self) {
        // A journal that cannot be read will fail the next write too, which reports it.
        let _ = self
            .journal
            .borrow_mut()
            .catch_up(&mut |record, state| self.show(record, state));
        self.listener.tick(&self.state());
    }

    /// Returns a future that is ready once there has been another event.
    pub fn next_event(&self) -> Notified<'_> {
        self.on_event.notified()
    }

    fn show(&self, record: &Record, state: &State) {
        self.listener.event(record, state);
        self.on_event.notify_waiters();
    }
}
