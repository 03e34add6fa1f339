//! What a passing check is worth.
//!
//! A check proves little if the worker may edit the tests, or if it passed before the work too. So
//! Ralph asks two questions of every finish, and answers both by running the check on a mix of old
//! and new files, which is called a [`Trial`]:
//!
//! 1. Kept: do the tests as they were still pass on the new code? See `kept`.
//! 2. Noticed: does some test fail without the new code? Such a test is a witness. See `witnesses`.
//!
//! `items` then gives each witness to the items of the plan that it speaks for. [`weigh`] puts all
//! that together: it names the trial that is still missing, or returns the [`Findings`] that the
//! gate judges.

mod assignment;
mod change;
mod findings;
mod items;
mod kept;
mod ledger;
mod namesakes;
mod rounds;
mod runs;
mod summary;
#[cfg(test)]
mod tests;
mod trial;
mod weigh;
mod witnesses;

use serde::{Deserialize, Serialize};

pub use self::change::{Change, ChangedPath, SpanEdits, TestEdits};
pub use self::findings::{
    Breakage, BrokenTest, Caveat, Excuse, Findings, ItemProof, Judge, Origin, Standing, Witness,
};
pub use self::items::PlanItem;
pub use self::ledger::{Held, Ledger, Span};
pub use self::namesakes::Namesakes;
pub use self::rounds::LastFinish;
pub use self::runs::{CommandRun, Comparison, Runs, RunsId};
pub use self::summary::{Summary, Tally};
pub use self::trial::{Inquiry, Pin, Trial, TrialEnd, TrialResult};
pub use self::weigh::{Case, HeldCase, Weighing, weigh};

/// The `proof` setting.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Rigour {
    #[default]
    On,
    /// No model may excuse a broken test, and an item that lacks a witness needs a person.
    Strict,
    /// There are no trials, and a passing check is enough.
    Off,
}
