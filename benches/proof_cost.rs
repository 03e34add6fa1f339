//! What proof costs: more runs of the check, and Ralph's own time in a trial.

use std::time::Duration;

use indoc::indoc;
use serde_json::Value;

use crate::kit::{World, exit, json_lines};
use crate::loops::project_with_files;
use crate::measure::{median, milliseconds, moment, report};

const MANY_FILES: usize = 50_000;

/// A check that runs each script in `tests/`, and counts its own runs.
const COUNTING_CHECK: &str = indoc! {r#"
    echo run >> "$FAKE/checks"
    for file in tests/*.sh; do
        sh "$file" || { echo "FAIL: $file"; bad=1; }
    done
    exit ${bad:-0}
"#};

const DISCOUNT_TEST: &str = "[ \"$(sh src/discount.sh)\" = 896 ]\n";
const BROKEN_DISCOUNT: &str = "echo 895\n";
const WORKING_DISCOUNT: &str = "echo 896\n";

const FIX: &str = "echo 'echo 896' > src/discount.sh";

const FEATURE: &str = indoc! {r#"
    echo 'echo 1200' > src/tax.sh
    echo '[ "$(sh src/tax.sh)" = 1200 ]' > tests/test_tax.sh
"#};

/// Each further code file that changes takes a trial, which gives more times to measure.
const MORE_CHANGES: &str = indoc! {"
    for number in 1 2 3 4 5 6 7 8; do
        echo 'fn changed() {}' >> src/$number/$number.rs
    done
"};

/// Measures the runs of the check in the two commonest finishes, and Ralph's share of a trial.
pub fn cost_of_proof() {
    runs_of_the_check("a red test made green in one file", BROKEN_DISCOUNT, FIX);
    runs_of_the_check("a feature and its new test", WORKING_DISCOUNT, FEATURE);
    share_of_a_trial();
}

fn runs_of_the_check(what: &str, discount: &str, work: &str) {
    let world = project_with_files(1);
    let events = finish(&world, discount, work);

    let runs = world.read("../fake/checks").lines().count();
    let trials = of_kind(&events, "trial_ended").count();
    report(
        &format!("Runs of the check for {what}"),
        format!("{runs}, of which {trials} are trials"),
    );
}

fn share_of_a_trial() {
    let world = project_with_files(MANY_FILES);
    let work = format!("{FEATURE}{MORE_CHANGES}");
    let events = finish(&world, WORKING_DISCOUNT, &work);

    let trials = of_kind(&events, "trial_started").zip(of_kind(&events, "trial_ended"));
    let shares: Vec<Duration> = trials.map(|(start, end)| own_time(start, end)).collect();
    let longest = *shares.iter().max().expect("the finish should take a trial");
    let count = shares.len();
    report(
        &format!("Ralph's own share of a trial, {MANY_FILES} files"),
        format!(
            "{} (the longest of {count}: {})",
            milliseconds(median(shares)),
            milliseconds(longest)
        ),
    );
}

/// Has the worker do a plan of one item in one call, and returns the events of the run.
fn finish(world: &World, discount: &str, work: &str) -> Vec<Value> {
    world.write("@fix_plan.md", "- [ ] Get the prices right\n");
    world.write("check.sh", COUNTING_CHECK);
    world.write("src/discount.sh", discount);
    world.write("tests/test_discount.sh", DISCOUNT_TEST);
    world.sh("git add -A && git -c gc.auto=0 commit -qm prices");
    world.always(&format!("{work}\ntick; finished"));

    let (stdout, _) = world.streams(exit::OK, "ralph --json");

    assert_eq!(world.status()["outcome"], "verified", "{stdout}");
    assert_eq!(world.calls(), 1, "{stdout}");
    json_lines(&stdout)
}

fn of_kind<'a>(events: &'a [Value], kind: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["event"] == kind)
}

/// Returns the time that a trial took, less that of the check's commands.
fn own_time(start: &Value, end: &Value) -> Duration {
    let whole = (moment(end) - moment(start)).to_std().unwrap();
    let commands = Duration::from_secs_f64(end["seconds"].as_f64().unwrap());
    whole.saturating_sub(commands)
}
