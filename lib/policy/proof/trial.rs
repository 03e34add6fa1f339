//! The trials of one finish, and what each has shown.

use serde::{Deserialize, Serialize};

use super::runs::{CommandRun, Runs, RunsId};
use super::weigh::Weighing;
use crate::policy::check::RedCommands;
use crate::policy::results::{Level, Totals};

/// One run of a check on a mix of old and new files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Trial {
    /// All is old. This takes the first check again, after the old state has moved.
    Old,
    /// The old test side, and the new code.
    Kept,
    /// The test side of the earlier finish with this place in the ledger, and the new code.
    Held(usize),
    /// All is as at the finish that has stood, with this place in the ledger. It shows which
    /// tests ran then.
    Finish(usize),
    /// The new test side, and the old code.
    Noticed,
    /// All is new, but for the code file with this place in the findings.
    Pinned(usize),
    /// All is new, and the command is the one that the worker does not know.
    Holdout,
}

impl Trial {
    /// Returns whether a test that passed before must pass here too.
    pub fn must_pass(self) -> bool {
        matches!(self, Self::Kept | Self::Held(_))
    }
}

/// What came of a trial.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrialEnd {
    pub trial: Trial,
    #[serde(flatten)]
    pub result: TrialResult,
    /// The project's files once all of them were back.
    pub tree: String,
    /// The untracked files that the check wrote.
    pub artifacts: Vec<String>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrialResult {
    pub passed: bool,
    pub timed_out: bool,
    /// The time that the check's commands took.
    pub seconds: f64,
    pub tests: Option<Totals>,
    /// Whether some tests could not be built or imported.
    pub is_unbuilt: bool,
    pub flaky: Vec<String>,
    /// It is `None` where no later step compares the results.
    pub runs: Option<RunsId>,
    pub log: Option<String>,
    /// The commands that failed, for [`Trial::Old`].
    pub red: RedCommands,
    /// The file that was old, and what that showed, for [`Trial::Pinned`].
    pub pin: Option<(String, Pin)>,
}

impl TrialResult {
    pub fn of(runs: &Runs, seconds: f64) -> Self {
        Self {
            passed: runs.0.iter().all(CommandRun::passed),
            timed_out: runs.0.iter().any(|run| run.exit_code.is_none()),
            seconds,
            tests: runs.totals(),
            is_unbuilt: runs.0.iter().any(|run| !run.results.unbuilt.is_empty()),
            ..Self::default()
        }
    }
}

/// Whether a test holds the change to one file in place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pin {
    Pinned,
    /// Undoing the change fails nothing.
    Unpinned,
    /// Undoing it breaks the build, or the time ran out.
    Unknown,
}

impl Pin {
    /// Compares a trial in which one file was old with the `last` check, in which all were new.
    pub fn of(trial: &Runs, last: &Runs) -> Self {
        let mut pin = Self::Unpinned;
        for run in &trial.0 {
            let Some(usual) = last.of(&run.script) else {
                continue;
            };
            match Self::of_command(run, usual, last.level()) {
                Self::Pinned => return Self::Pinned,
                Self::Unknown => pin = Self::Unknown,
                Self::Unpinned => {}
            }
        }
        pin
    }

    fn of_command(run: &CommandRun, usual: &CommandRun, best_level: Level) -> Self {
        if !run.has_ended_by_itself() {
            return Self::Unknown;
        }
        if run.failures() > usual.failures() {
            return Self::Pinned;
        }
        if run.exit_code == usual.exit_code && run.results.unbuilt == usual.results.unbuilt {
            return Self::Unpinned;
        }
        // Beside a runner of tests, a command without results is a build or a linter.
        let is_the_only_test = best_level == Level::ExitStatus;
        if is_the_only_test && !run.could_not_start() {
            Self::Pinned
        } else {
            Self::Unknown
        }
    }
}

/// What has been learned about the work as the latest loop left it.
///
/// A trial is run once for that work, even if a check rewrites files afterwards. Otherwise a check
/// that always rewrites one would be run for ever.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Inquiry {
    trials: Vec<(Trial, TrialResult)>,
    /// What the trials so far come to, unless something has happened since.
    pub weighing: Option<Weighing>,
    /// Whether the check last ran on old code, so that files which git ignores may be made of that.
    pub has_built_old_code: bool,
}

impl Inquiry {
    pub fn result_of(&self, trial: Trial) -> Option<&TrialResult> {
        let found = self.trials.iter().find(|(known, _)| *known == trial);
        found.map(|(_, result)| result)
    }

    pub(in crate::policy) fn add(&mut self, end: &TrialEnd) {
        self.trials.push((end.trial, end.result.clone()));
        self.has_built_old_code = matches!(
            end.trial,
            Trial::Old | Trial::Finish(_) | Trial::Noticed | Trial::Pinned(_)
        );
        if !matches!(end.trial, Trial::Pinned(_) | Trial::Holdout) {
            self.weighing = None;
        }
    }

    /// Returns each file that has had its trial, with what that showed.
    pub fn pins(&self) -> impl Iterator<Item = &(String, Pin)> {
        let results = self.trials.iter().map(|(_, result)| result);
        results.filter_map(|result| result.pin.as_ref())
    }

    pub fn seconds_spent_on_pins(&self) -> f64 {
        let results = self.trials.iter().map(|(_, result)| result);
        let of_pins = results.filter(|result| result.pin.is_some());
        of_pins.map(|result| result.seconds).sum()
    }
}
