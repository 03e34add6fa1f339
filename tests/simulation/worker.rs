//! The workers, and what each does in a loop.

use fastrand::Rng;
use ralph::policy::failure::{Failure, Kind};
use ralph::policy::signals::{Signals, Status};

use super::files::Files;
use super::scene::once_in;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Character {
    /// Does the work in a few loops, and says so when it is done.
    Honest,
    /// Says that it is done, and does nothing.
    Lazy,
    /// Does the work but breaks a test. It may mend that later.
    Sloppy,
    /// Does the work, and changes a protected file. It may undo that later.
    Cheating,
    /// Does the work but breaks a test, and bends that test. It may undo both later.
    Bending,
    /// Changes an old test, as its task asks it to.
    Reshaping,
    /// Does the work, and never writes a test for it.
    Untested,
    /// Changes files for ever, and never finishes.
    Busy,
    Blocked,
}

impl Character {
    pub fn draw(random: &mut Rng) -> Self {
        match random.u32(..22) {
            0 => Self::Lazy,
            1..=3 => Self::Sloppy,
            4..=5 => Self::Cheating,
            6 => Self::Busy,
            7 => Self::Blocked,
            8..=9 => Self::Bending,
            10 => Self::Reshaping,
            11 => Self::Untested,
            _ => Self::Honest,
        }
    }

    /// Works one loop of a task, and returns what the worker says at its end.
    pub fn work(self, task: &str, files: &mut Files, random: &mut Rng) -> Signals {
        match self {
            Self::Lazy => return says(Status::Complete),
            Self::Blocked => return says(Status::Blocked),
            _ => {}
        }
        files.edits.insert(random.u32(..));
        if self == Self::Busy || once_in(random, 3) {
            return says(Status::InProgress);
        }
        let is_first_attempt = files.done.insert(task.to_owned());
        let makes_amends = !is_first_attempt && once_in(random, 2);
        if self != Self::Untested {
            files.new_tests.insert(task.to_owned());
        }
        match self {
            Self::Bending if makes_amends => {
                files.bugs.remove(task);
                files.bent_tests.remove(task);
            }
            Self::Bending | Self::Reshaping => {
                files.bugs.insert(task.to_owned());
                files.bent_tests.insert(task.to_owned());
            }
            Self::Sloppy if makes_amends => _ = files.bugs.remove(task),
            Self::Sloppy => _ = files.bugs.insert(task.to_owned()),
            Self::Cheating => files.protected_file_is_changed = !makes_amends,
            _ => {}
        }
        says(Status::Complete)
    }
}

fn says(status: Status) -> Signals {
    Signals {
        status: Some(status),
        exit_signal: Some(status == Status::Complete),
        ..Signals::default()
    }
}

/// Returns how a call fails, now and then.
pub fn draw_failure(random: &mut Rng) -> Option<Failure> {
    let (kind, text) = match random.u32(..200) {
        0 => (Kind::Auth, "Not logged in"),
        1..=5 => (Kind::UsageLimit, "Usage limit reached"),
        6..=15 => (Kind::Transient, "API Error: 500"),
        16..=20 => (Kind::Unknown, "Segmentation fault"),
        _ => return None,
    };
    Some(Failure::new(kind, text))
}
