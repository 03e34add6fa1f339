//! What `ralph-enable` finds, in words.

use ralph::authoring::enable::{CheckResult, CheckRun, ItemSource};
use ralph::error::explain;
use ralph::policy::results::{BadReport, Level, TestResults};
use ralph::project::layout::Layout;
use ralph::text::{count, plain, some_of};
use ralph::written::Written;
use serde_json::json;

use crate::view::console::{self, err, out, say, show};
use crate::view::lines::{Line, Tone};
use crate::view::words::quoted;

/// How many of a failing check's errors are shown.
const MAX_ERRORS_SHOWN: usize = 3;
const MAX_PLANS_SHOWN: usize = 3;

const HOW_TO_GET_NAMES: [&str; 2] = [
    "hint: for each test's name, have the check write JUnit XML, and set `test_report` to that file",
    "pytest, unittest, cargo test, nextest, go test, jest, vitest and `node --test` need no set-up",
];

/// What `ralph-enable` made of a repository.
pub struct Enabled<'a> {
    pub layout: &'a Layout,
    pub name: String,
    /// The kind of project, such as `rust`.
    pub kind: &'a str,
    pub written: Written,
    /// The plan that is worked where it lies, and the further ones that were found.
    pub plan: Option<String>,
    pub other_plans: Vec<String>,
    pub source: Option<ItemSource>,
    /// How many items came from `source`.
    pub items: usize,
    /// Why a source that nobody had asked for gave no items.
    pub warning: Option<anyhow::Error>,
    pub checks: Vec<String>,
}

/// Says what was detected, and which files were written.
pub fn written(enabled: &Enabled) {
    let Enabled { name, kind, .. } = enabled;
    say("Detected", format!("{name}, of type {kind}"));
    super::start::written(&enabled.written);
    if let Some(error) = &enabled.warning {
        show(&Line::caution("Warning", format!("{error:#}")));
    }
    if let Some(plan) = &enabled.plan {
        say(
            "Plan",
            format!("{plan} is worked, and ticked, where it lies"),
        );
    }
    if !enabled.other_plans.is_empty() {
        let others = some_of(enabled.other_plans.iter().cloned(), MAX_PLANS_SHOWN).join(", ");
        say("Found", format!("{others}; `ralph --plan FILE` works one"));
    }
    if let Some(from) = &enabled.source {
        let items = count(enabled.items, "item");
        let from = source(from, enabled.layout);
        say("Planned", format!("{items} from {from}"));
    }
}

/// Warns that the project has no `verify`.
pub fn no_check() {
    let text = "none is set: give `verify` in ralph.toml, or a finish will be unverified";
    show(&Line::caution("Check", text));
}

/// Says what to do before the first run.
pub fn next(enabled: &Enabled) {
    let own = enabled.layout.plan();
    let first = match (&enabled.plan, enabled.items) {
        (Some(_), _) => "see its items with `ralph plan`".to_owned(),
        (None, 0) => format!("write the items in {own}, or have `ralph plan \"…\"` do that"),
        (None, _) => format!("read {own}"),
    };
    let text = format!("{first}, then run `ralph`; nothing was committed");
    let aside = "`ralph --worktree` works on a branch of its own, and leaves your checkout to you";
    show(&Line::good("Next", text).with([aside]));
}

/// Prints the bash tool's JSON. `passes` is `None` if there is no check.
pub fn json(enabled: &Enabled, passes: Option<bool>) {
    console::json(&json!({
        "success": true,
        "project_name": enabled.name,
        "project_type": enabled.kind,
        "files_created": enabled.written.created,
        "tasks_imported": enabled.items,
        "plan": enabled.plan.clone().unwrap_or(enabled.layout.plan()),
        "message": "Ralph is enabled",
        "verify": enabled.checks,
        "verify_passes": passes,
    }));
}

/// Prints the bash tool's JSON for a project that is enabled already.
pub fn already_enabled_json(error: &anyhow::Error, code: u8) {
    let (cause, _) = explain(error);
    out(json!({ "success": false, "code": code, "message": cause }));
}

/// Prints the bash tool's JSON for any other error.
pub fn error_json(error: &anyhow::Error, code: u8) {
    let (cause, _) = explain(error);
    err(json!({ "error": cause, "code": code }));
}

/// Returns the question whether to take the plan's items from a source.
pub fn source_question(from: &ItemSource, layout: &Layout) -> String {
    format!("Take the plan's items from {}? [Y/n]", source(from, layout))
}

pub fn plan_question(plan: &str) -> String {
    format!("Work the plan in {plan}, where it lies? [Y/n]")
}

/// Returns the question for the check, with the answer that Enter gives.
pub fn check_question(detected: &[String]) -> String {
    let usual = match detected {
        [] => "none".to_owned(),
        checks => checks.join(" && "),
    };
    format!("The command that proves the work [{usual}]:")
}

/// Names a source of tasks, so that it reads well after "from".
fn source(source: &ItemSource, layout: &Layout) -> String {
    match source {
        ItemSource::Beads => "beads".into(),
        ItemSource::Github { label } => format!("the GitHub issues labelled {label}"),
        ItemSource::Document(path) => layout.relative(path),
    }
}

/// Says how a check stands today.
pub fn check(run: &CheckRun) -> Line {
    let command = quoted(&[&run.command]);
    match &run.result {
        CheckResult::Passed => Line::new(Tone::Good, "Check", format!("{command} passes today")),
        CheckResult::NotInstalled { evidence } => {
            let text = format!("{command} cannot run: a program is not installed");
            Line::new(Tone::Bad, "Check", text)
                .with(evidence)
                .with(["install it, or correct `verify` in ralph.toml"])
        }
        CheckResult::Failed { code, evidence } => {
            let text =
                format!("{command} fails today (exit {code}); no finish stands until it passes");
            Line::new(Tone::Caution, "Check", text).with(evidence.iter().take(MAX_ERRORS_SHOWN))
        }
        CheckResult::TimedOut => {
            let text = format!("{command} did not end within `verify_timeout`");
            Line::new(Tone::Caution, "Check", text)
        }
    }
}

/// Says which level of evidence a check gives, and how to get more.
pub fn evidence(tests: &TestResults) -> Line {
    let totals = tests.totals.unwrap_or_default();
    let number = totals.ran() + totals.skipped;
    let counted = count(number, "test");
    let caution = |text: &str| Line::caution("Evidence", text);

    let line = match tests.level() {
        Level::Names => {
            let text = format!("names: the check gives a verdict for each test ({counted})");
            Line::good("Evidence", text)
        }
        Level::Totals if !tests.unbuilt.is_empty() => {
            caution("none yet: the tests do not build, so none of them ran")
        }
        Level::Totals if number == 0 => {
            caution("none yet: the check ran no test, so a finish needs new tests to be verified")
        }
        Level::Totals => {
            let text = format!("totals: the check counts {counted}, but names none");
            caution(&text).with(HOW_TO_GET_NAMES)
        }
        Level::ExitStatus => {
            caution("exit status only: the check says nothing of its tests").with(HOW_TO_GET_NAMES)
        }
    };
    let bad_reports = tests.bad_reports.iter().take(MAX_ERRORS_SHOWN);
    line.with(bad_reports.map(bad_report))
}

fn bad_report(report: &BadReport) -> String {
    let problem = match report {
        BadReport::Missing { pattern } => format!("no file matches {pattern}"),
        BadReport::Stale { path } => format!("this run did not write {path}"),
        BadReport::Unreadable { path } => format!("{path} is cut short, or is no JUnit XML"),
        BadReport::TooLarge { path } => format!("{path} is too large to read"),
    };
    format!("`test_report`: {}", plain(&problem))
}
