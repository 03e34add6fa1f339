//! The project's check, which fails one test for each bug.

use ralph::policy::check::{Baseline, Check, CheckSummary, Checked, CommandFailure, Occasion};
use ralph::policy::errors::Errors;
use ralph::policy::event::{Event, RUN};
use ralph::policy::rules::Rules;

use crate::simulation::night::{Crash, Night};

const COMMAND: &str = "make test";

pub(super) fn end(night: &mut Night, rules: &Rules, occasion: Occasion) -> Result<(), Crash> {
    let id = &rules.job;
    let check = if occasion == Occasion::Checkout {
        run_check(night, RUN, occasion, None)
    } else {
        let baseline = night.state.jobs[id].baseline.clone();
        let baseline = baseline.filter(|_| rules.excuses_old_errors);
        run_check(night, id, occasion, baseline)
    };
    night.record(id, Event::CheckEnded(check))
}

/// Checks a job's files. The failures of the `baseline` are excused.
pub fn run_check(
    night: &mut Night,
    job: &str,
    occasion: Occasion,
    baseline: Option<Baseline>,
) -> Check {
    let files = night.files_of(job).clone();
    let is_in_a_worktree = job != RUN && night.scene.merges();
    let mut output = String::new();
    if is_in_a_worktree && night.scene.worktrees_lack_a_module {
        output += "FAIL: the suite cannot be loaded";
    } else {
        for bug in &files.bugs {
            output += &format!("FAIL: the test of {bug} is wrong\n");
        }
    }
    let failure = CommandFailure {
        exit_code: Some(1),
        errors: Errors::of(&output),
        lacks_something: false,
    };

    let mut red = Vec::new();
    let mut result = Checked::Passed;
    if output.is_empty() {
        night.witness.check_passes(&files);
    } else {
        red.push((COMMAND.to_owned(), failure.errors.clone()));
        result = match baseline {
            Some(baseline) if baseline.excuses(COMMAND, &failure) => Checked::NoWorse,
            _ => Checked::Failed,
        };
    }
    Check {
        occasion,
        summary: CheckSummary {
            result,
            command: COMMAND.to_owned(),
            exit_code: Some(red.len() as i32),
            seconds: 1.0,
        },
        tree: files.tree(),
        log: String::new(),
        output,
        errors: failure.errors,
        red,
        artifacts: Vec::new(),
    }
}
