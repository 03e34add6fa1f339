//! Tells the user once that a source cannot be read.

use std::cell::RefCell;

use anyhow::Result;

use crate::policy::event::RUN;
use crate::recorder::Recorder;
use crate::wording::Notice;

/// What the user was last told is wrong with a source's file, until that is mended.
#[derive(Default)]
pub(super) struct Complaint(RefCell<Option<String>>);

impl Complaint {
    /// Returns what was read. If that has failed, the user is told why, unless they know.
    pub fn unless_sound<T>(&self, read: Result<T>, recorder: &Recorder) -> Option<T> {
        let complaint = read.as_ref().err().map(|error| format!("{error:#}"));
        let earlier = self.0.replace(complaint.clone());
        if let Some(complaint) = complaint
            && earlier.as_ref() != Some(&complaint)
        {
            // A journal that cannot be written fails the run's next step.
            let _ = recorder.notice(RUN, &Notice::QueueBroken(complaint));
        }
        read.ok()
    }
}
