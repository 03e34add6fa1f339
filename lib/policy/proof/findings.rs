//! What the trials of a finish have shown. The gate judges this, and the views show it.

use serde::{Deserialize, Serialize};

use super::trial::Pin;
use crate::policy::results::{BadReport, Level, Totals};
use crate::policy::signals::WorkType;

/// The most entries of a list of tests or files. A count beside it tells how many there are.
pub(super) const MAX_LISTED: usize = 200;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Findings {
    /// The tests of the final check.
    pub tests: Option<Totals>,
    pub level: Level,
    /// Whether the job has a check, and the project a test side.
    pub can_have_witnesses: bool,

    // Kept.
    /// The old tests that fail on the new code, or no longer run.
    pub broken: Vec<BrokenTest>,
    pub broken_count: usize,
    /// The files in which those tests were edited. It is empty unless all of them were.
    pub broken_in: Vec<String>,
    /// Changes when those tests or the request do.
    pub broken_key: u64,
    /// The answer to whether that was asked for, once there is one.
    pub excuse: Option<Excuse>,
    /// The old tests that were removed or rewritten, but whose old form still passes. Without
    /// names, these are their files.
    pub rewritten: Vec<String>,

    // Noticed. It is not asked while broken tests lack an excuse.
    pub witnesses: Vec<Witness>,
    pub witness_count: usize,
    pub items: Vec<ItemProof>,

    // Pinned.
    pub code_files: Vec<String>,
    pub test_files: Vec<String>,
    /// What undoing each code file has shown. It is filled in when the job ends.
    pub pins: Vec<(String, Pin)>,

    pub flaky: Vec<String>,
    pub caveats: Vec<Caveat>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokenTest {
    /// A test, a file or package of tests, or a command that stands for all of its tests.
    pub name: String,
    pub breakage: Breakage,
    /// What the runner said.
    pub failure: String,
    /// Whether it is a test of an earlier finish, and not of the old state.
    pub is_held: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Breakage {
    Fails,
    DoesNotBuild,
    NoLongerRuns,
}

/// Whether the request asked for the change that broke some old tests.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Excuse {
    /// The `broken_key` that it is about.
    pub key: u64,
    pub asked_for: bool,
    pub why: String,
    pub judge: Judge,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Judge {
    Reviewer,
    /// The reviewer's answer could not be used.
    NoAnswer,
    /// A person ran `ralph accept`.
    Person,
}

/// A test that tells the new code from the old.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Witness {
    /// A test without the label of its case, or a command that gives no names.
    pub name: String,
    /// How many of its cases are witnesses.
    pub cases: usize,
    /// Whether it failed only for a missing name or a broken build.
    pub is_weak: bool,
    pub origin: Origin,
    /// Whether it failed in the first check, whatever else makes it a witness.
    #[serde(skip)]
    pub(super) was_red: bool,
    /// The item whose own check it belongs to. It speaks for no other.
    #[serde(skip)]
    pub(super) owner: Option<String>,
}

/// How a test became a witness, from the most telling way to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// It is new or changed, and fails on the old code.
    FailsOnOldCode,
    /// Its old form fails on the new code, and that was asked for.
    Excused,
    /// It failed in the first check.
    WasRed,
}

/// What proves one item of the plan, or a whole goal or task.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ItemProof {
    /// Its place in the plan, from 1. A goal or a task has none.
    pub number: Option<usize>,
    pub text: String,
    pub standing: Standing,
    /// Whether it has a witness only because the worker has named one.
    pub is_assigned: bool,
    /// The numbers of the other items that its loop ticked. The same work speaks for them all.
    #[serde(default)]
    pub ticked_with: Vec<usize>,
    pub work_type: Option<WorkType>,
    pub files: Vec<String>,
    pub file_count: usize,
    pub witnesses: Vec<Witness>,
    pub witness_count: usize,
    /// The old tests that it broke, removed or rewrote.
    pub changed_tests: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    Witnessed,
    /// Its type of work needs no witness.
    Exempt,
    /// It is a goal or a task that changed no file, such as a question.
    NoChange,
    /// It needs a witness, and has none.
    Unproven,
}

/// Something that lowers the evidence.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    BadReport(BadReport),
    /// This file does not parse, so its tests could not be told from its code.
    Unparsed(String),
    /// This command was killed, or ran out of time, on the old code.
    NoEndOnOldCode(String),
}

impl Findings {
    /// Returns whether old tests are broken, and nobody has said that this was asked for.
    pub fn has_unexcused_breakage(&self) -> bool {
        let is_excused = self.excuse.as_ref().is_some_and(|excuse| excuse.asked_for);
        !self.broken.is_empty() && !is_excused
    }

    pub fn unproven(&self) -> impl Iterator<Item = &ItemProof> {
        let items = self.items.iter();
        items.filter(|item| item.standing == Standing::Unproven)
    }

    pub fn has_witnessed_item(&self) -> bool {
        let is_witnessed = |item: &ItemProof| item.standing == Standing::Witnessed;
        self.items.iter().any(is_witnessed)
    }

    /// Returns the old tests that were broken, removed or rewritten.
    pub fn changed_tests(&self) -> impl Iterator<Item = &String> {
        let broken = self.broken.iter().map(|test| &test.name);
        broken.chain(&self.rewritten)
    }

    /// Returns the code files whose trial has shown this.
    pub fn files_that_are(&self, wanted: Pin) -> impl Iterator<Item = &String> {
        let pins = self.pins.iter().filter(move |(_, pin)| *pin == wanted);
        pins.map(|(path, _)| path)
    }
}
