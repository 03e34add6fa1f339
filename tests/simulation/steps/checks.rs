//! The project's check. It has an old test for each possible bug, and those that tasks have added.

use ralph::policy::check::{Baseline, Check, Checked, Occasion};
use ralph::policy::errors::Errors;
use ralph::policy::event::{Event, RUN};
use ralph::policy::proof::{CommandRun, Runs};
use ralph::policy::results::{TestResults, TestVerdict, Totals};
use ralph::policy::rules::Rules;

use crate::simulation::files::Files;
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
    let mut run = CommandRun {
        script: COMMAND.to_owned(),
        ..CommandRun::default()
    };
    if job != RUN && night.scene.merges() && night.scene.worktrees_lack_a_module {
        run.output = "FAIL: the suite cannot be loaded".to_owned();
    } else {
        run.results = results(night, &files);
        let failures = run
            .failed_tests()
            .map(|test| format!("FAIL: {test} is wrong\n"));
        run.output = failures.collect();
    }
    run.exit_code = Some(i32::from(!run.output.is_empty()));

    let mut check = Check::passing(occasion, COMMAND.to_owned());
    check.tree = files.tree();
    check.errors = Errors::of(&run.output);
    if run.passed() {
        night.witness.check_passes(&files, occasion);
    } else {
        let excuses = |baseline: Baseline| {
            let before = &night.results[baseline.runs.unwrap() as usize];
            baseline.excuses(&run, &check.errors, before, night.scene.proof)
        };
        check.summary.result = match baseline.is_some_and(excuses) {
            true => Checked::NoWorse,
            false => Checked::Failed,
        };
        check.red.push((COMMAND.to_owned(), check.errors.clone()));
    }
    let runs = Runs(vec![run]);
    check.failed_tests = runs.failures();
    check.runs = Some(night.results.len() as u64);
    night.results.push(runs);
    check
}

fn results(night: &Night, files: &Files) -> TestResults {
    let mut bugs = vec!["owner".to_owned()];
    for task in &night.queue {
        bugs.extend([task.id.clone(), format!("hook of {}", task.id)]);
    }
    let old_tests = bugs.into_iter().map(|bug| {
        let passes = !files.bugs.contains(&bug) || files.bent_tests.contains(&bug);
        (format!("no bug of {bug}"), passes)
    });
    let new_tests = files.new_tests.iter();
    let new_tests = new_tests.map(|task| (format!("work of {task}"), files.done.contains(task)));

    let mut results = TestResults::default();
    let mut totals = Totals::default();
    for (name, passes) in old_tests.chain(new_tests) {
        let (verdict, count) = match passes {
            true => (TestVerdict::Passed, &mut totals.passed),
            false => (TestVerdict::Failed, &mut totals.failed),
        };
        *count += 1;
        results.tests.insert(name, verdict);
    }
    results.totals = Some(totals);
    results
}
