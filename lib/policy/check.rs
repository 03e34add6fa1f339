//! What a check's result means, above all where the check was red before the work began.

use serde::{Deserialize, Serialize};

use super::claims::Proposal;
use super::errors::Errors;
use super::proof::{CommandRun, Comparison, Rigour, Runs, RunsId};
use super::results::Totals;

/// Why a check is run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Occasion {
    /// Before the job's first call, to learn the baseline.
    First,
    /// In the user's checkout, to learn whether a worktree's red baseline is red there too.
    Checkout,
    /// To judge a proposed finish.
    Proposal(Proposal),
    /// After a loop, for `verify_each_loop`.
    Feedback,
    /// On the tree that several tasks left behind.
    Whole,
    /// The setup of a worktree, which is run as a check is, but judges nothing.
    Setup,
    /// On what `ralph merge` or `ralph undo` has made. No journal keeps it.
    Morning,
    /// As a part of a trial, which has events of its own.
    Trial,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Checked {
    /// No `verify` is set.
    #[default]
    NoCheck,
    NotRun,
    Passed,
    Failed,
    /// It fails, but only with errors that it showed before the task.
    NoWorse,
}

/// The project's commands that failed in a check, each with its errors.
pub type RedCommands = Vec<(String, Errors)>;

/// One run of a job's commands.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Check {
    pub occasion: Occasion,
    #[serde(flatten)]
    pub summary: CheckSummary,
    /// The tree that was checked, as the check left it.
    #[serde(default)]
    pub tree: String,
    pub log: String,
    /// Both ends of the failed command's output.
    pub output: String,
    pub errors: Errors,
    pub red: RedCommands,
    /// The untracked files that the check wrote. They are no part of the work.
    #[serde(rename = "litter")]
    pub artifacts: Vec<String>,
    /// The results of its commands and their tests.
    #[serde(default)]
    pub runs: Option<RunsId>,
    /// The first of the tests that failed. A command that gives no names stands for its tests.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed_tests: Vec<String>,
    /// The tests that failed, and passed when their command was run once more.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flaky: Vec<String>,
    /// For a check in the user's checkout: whether it shows that the job's worktree lacks something.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub faults_the_worktree: bool,
}

/// How a check went, in brief.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CheckSummary {
    pub result: Checked,
    /// The command that failed, or else all of them.
    pub command: String,
    /// `None` if it ran out of time.
    pub exit_code: Option<i32>,
    pub seconds: f64,
    /// The tests of all its commands, if any of those gave results.
    #[serde(default)]
    pub tests: Option<Totals>,
}

impl Check {
    /// Makes a check of these commands in which nothing has failed so far.
    pub fn passing(occasion: Occasion, command: String) -> Self {
        Self {
            occasion,
            summary: CheckSummary {
                result: Checked::Passed,
                command,
                exit_code: Some(0),
                seconds: 0.0,
                tests: None,
            },
            tree: String::new(),
            log: String::new(),
            output: String::new(),
            errors: Errors::default(),
            red: Vec::new(),
            artifacts: Vec::new(),
            runs: None,
            failed_tests: Vec::new(),
            flaky: Vec::new(),
            faults_the_worktree: false,
        }
    }

    pub fn passed(&self) -> bool {
        self.summary.result == Checked::Passed
    }
}

/// The project's check as it was before a job's work.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Baseline {
    pub passed: bool,
    pub red: RedCommands,
    /// Whether `red` has been compared with the same check in the user's checkout.
    pub is_confirmed: bool,
    /// The results of its commands and their tests. Format 1 of the journal has none.
    pub runs: Option<RunsId>,
}

impl Baseline {
    /// Returns whether a command was red before the work, and is provably no worse in this `run`,
    /// in which it printed these `errors`. `before` holds the baseline's own runs.
    pub fn excuses(&self, run: &CommandRun, errors: &Errors, before: &Runs, proof: Rigour) -> bool {
        // A command that was killed fails in the same way whatever the code does.
        let was_red = self.red.iter().any(|(known, _)| *known == run.script);
        if !was_red || !run.has_ended_by_itself() {
            return false;
        }
        let earlier = before.of(&run.script);
        match earlier.map_or(Comparison::Unknown, |earlier| run.compared_with(earlier)) {
            Comparison::NoWorse => return true,
            // The trials find out whether those tests would still pass.
            Comparison::LacksTests => return proof != Rigour::Off,
            Comparison::Worse => return false,
            Comparison::Unknown => {}
        }
        // So does one that could not start, ran no test, or printed nothing.
        let says_what_failed = !run.could_not_start() && !run.found_no_test() && !errors.is_empty();
        says_what_failed && self.had(&run.script, errors)
    }

    /// Returns whether a later check shows any failure that the baseline did not.
    pub(super) fn is_worsened_by(&self, later: &RedCommands) -> bool {
        later
            .iter()
            .any(|(command, errors)| !self.had(command, errors))
    }

    /// Forgets each failure that the user's checkout does not share. Such a failure comes from
    /// the worktree lacking something, so a task could break anything behind it unseen.
    pub(super) fn confirm(&mut self, in_checkout: &RedCommands) {
        self.red.retain(|(command, here)| {
            let there = in_checkout.iter().find(|(other, _)| other == command);
            // The errors cannot be compared one by one, since some of them name the folder.
            there.is_some_and(|(_, there)| there.overlaps(here) && here.weight <= there.weight)
        });
        self.is_confirmed = true;
    }

    fn had(&self, command: &str, errors: &Errors) -> bool {
        self.red
            .iter()
            .any(|(known, before)| known == command && errors.nothing_new_since(before))
    }
}

/// How the files of the user's checkout stand to those of a worktree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Files {
    Same,
    Different,
}

/// Returns whether a command fails in a worktree only because that lacks something. If the files
/// differ, a plain failure shows nothing: the user may have mended it, and not committed that.
pub fn faults_the_worktree(in_worktree: &Runs, in_checkout: &Runs, files: Files) -> bool {
    in_checkout.0.iter().any(|there| {
        let Some(here) = in_worktree.of(&there.script).filter(|here| !here.passed()) else {
            return false;
        };
        let starts_only_there = here.could_not_start() && !there.could_not_start();
        starts_only_there || (there.passed() && files == Files::Same)
    })
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const OLD_FAILURE: &str = "FAILED test_tax";
    const NEW_FAILURE: &str = "FAILED test_cart";

    fn red(output: &str) -> RedCommands {
        vec![("pytest".into(), Errors::of(output))]
    }

    fn baseline() -> Baseline {
        Baseline {
            red: red(OLD_FAILURE),
            ..Baseline::default()
        }
    }

    /// Returns a run that gives no test results.
    fn run(script: &str, exit_code: Option<i32>) -> CommandRun {
        CommandRun {
            script: script.into(),
            exit_code,
            ..CommandRun::default()
        }
    }

    fn excuses(baseline: &Baseline, run: &CommandRun, output: &str) -> bool {
        baseline.excuses(run, &Errors::of(output), &Runs::default(), Rigour::On)
    }

    #[rstest]
    #[case::the_same_failure(Some(1), OLD_FAILURE, true)]
    #[case::highest_ordinary_exit_code(Some(125), OLD_FAILURE, true)]
    #[case::a_new_failure(Some(1), NEW_FAILURE, false)]
    #[case::nothing_printed(Some(1), "", false)]
    #[case::not_executable(Some(126), OLD_FAILURE, false)]
    #[case::not_found(Some(127), OLD_FAILURE, false)]
    #[case::killed(Some(137), OLD_FAILURE, false)]
    #[case::out_of_time(None, OLD_FAILURE, false)]
    fn a_red_baseline_excuses_only_a_check_that_ran_and_is_no_worse(
        #[case] exit_code: Option<i32>,
        #[case] output: &str,
        #[case] excused: bool,
    ) {
        let run = run("pytest", exit_code);
        assert_eq!(excuses(&baseline(), &run, output), excused);
    }

    #[test]
    fn a_missing_dependency_is_never_excused() {
        let run = CommandRun {
            lacks_something: true,
            ..run("pytest", Some(1))
        };
        assert!(!excuses(&baseline(), &run, OLD_FAILURE));
    }

    #[test]
    fn a_worktree_with_more_failures_than_the_checkout_excuses_none() {
        let in_worktree = format!("{OLD_FAILURE}\n{NEW_FAILURE}");
        let mut baseline = Baseline {
            red: red(&in_worktree),
            ..Baseline::default()
        };
        baseline.confirm(&red(OLD_FAILURE));
        assert!(!excuses(&baseline, &run("pytest", Some(1)), &in_worktree));
    }

    #[rstest]
    #[case::green_on_the_same_files(1, 0, Files::Same, true)]
    #[case::green_on_other_files(1, 0, Files::Different, false)]
    #[case::red_in_both(1, 1, Files::Same, false)]
    #[case::starts_only_in_the_checkout(127, 1, Files::Different, true)]
    #[case::a_script_that_is_yet_to_be_written(127, 127, Files::Same, false)]
    fn a_worktree_is_at_fault_only_if_the_checkout_shows_it(
        #[case] here: i32,
        #[case] there: i32,
        #[case] files: Files,
        #[case] expected: bool,
    ) {
        let [here, there] = [here, there].map(|code| Runs(vec![run("pytest", Some(code))]));
        assert_eq!(faults_the_worktree(&here, &there, files), expected);
    }

    #[test]
    fn one_command_does_not_excuse_another() {
        assert!(!excuses(&baseline(), &run("mypy", Some(1)), OLD_FAILURE));
    }

    #[rstest]
    #[case::red_there_too(red(OLD_FAILURE), true)]
    #[case::green_there(Vec::new(), false)]
    #[case::red_there_for_another_cause(red(NEW_FAILURE), false)]
    fn a_worktrees_failure_counts_only_if_the_checkout_shares_it(
        #[case] in_checkout: RedCommands,
        #[case] excused: bool,
    ) {
        let mut baseline = baseline();
        baseline.confirm(&in_checkout);
        let run = run("pytest", Some(1));
        assert_eq!(excuses(&baseline, &run, OLD_FAILURE), excused);
    }
}
