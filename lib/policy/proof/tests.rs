use rstest::rstest;

use super::*;
use crate::policy::results::{TestVerdict, Totals};
use crate::policy::suspects::Revision;

/// Makes the run of one command from words. A name is a test that passed, `!name` one that failed,
/// `?name` one that lacks a name, and `-name` one that was skipped. `~start` did not build.
fn run(words: &str) -> Runs {
    let mut run = silent(0).0.remove(0);
    let mut totals = Totals::default();
    for word in words.split_whitespace() {
        let (verdict, count) = match &word[..1] {
            "~" => {
                run.results.unbuilt.insert(word[1..].to_owned());
                continue;
            }
            "!" => (TestVerdict::Failed, &mut totals.failed),
            "?" => (TestVerdict::LacksAName, &mut totals.failed),
            "-" => (TestVerdict::Skipped, &mut totals.skipped),
            _ => (TestVerdict::Passed, &mut totals.passed),
        };
        *count += 1;
        let name = word.trim_start_matches(['!', '?', '-']);
        run.results.tests.insert(name.to_owned(), verdict);
    }
    run.results.totals = Some(totals);
    run.exit_code = Some(i32::from(
        totals.failed > 0 || !run.results.unbuilt.is_empty(),
    ));
    Runs(vec![run])
}

/// Makes the run of a command that gives only its exit code.
fn silent(exit_code: i32) -> Runs {
    Runs(vec![CommandRun {
        script: "check".into(),
        exit_code: Some(exit_code),
        ..CommandRun::default()
    }])
}

fn totals_of(words: &str) -> Runs {
    let mut runs = run(words);
    runs.0[0].results.tests.clear();
    runs
}

fn exiting(mut runs: Runs, exit_code: Option<i32>) -> Runs {
    runs.0[0].exit_code = exit_code;
    runs
}

/// Makes the case of a goal that has changed one file of code.
fn code_only(first: Runs, last: Runs) -> Case {
    let code = ChangedPath {
        path: "cart.py".into(),
        changes_code: true,
        ..ChangedPath::default()
    };
    let mut case = Case {
        first,
        last,
        ..Case::default()
    };
    case.change.files.push(code);
    case
}

/// Makes the case of a goal that has also written the test `new`.
fn with_tests(first: Runs, last: Runs) -> Case {
    let mut case = code_only(first, last);
    case.change.files.push(ChangedPath {
        path: "test_cart.py".into(),
        changes_tests: true,
        ..ChangedPath::default()
    });
    case.change.tests.files.push(Revision {
        path: "test_cart.py".into(),
        old: String::new(),
        new: "def new():\n    pass\n".into(),
    });
    case
}

#[track_caller]
fn found(case: &Case) -> Findings {
    match weigh(case) {
        Weighing::Found(findings) => *findings,
        Weighing::Needs(trial) => panic!("it needs the trial {trial:?}"),
    }
}

fn needed(case: &Case) -> Option<Trial> {
    match weigh(case) {
        Weighing::Found(_) => None,
        Weighing::Needs(trial) => Some(trial),
    }
}

fn broken(case: &Case) -> Vec<String> {
    let findings = found(case);
    findings.broken.into_iter().map(|test| test.name).collect()
}

/// Returns the witnesses, each with a `?` after it if it is weak.
fn witnesses(case: &Case) -> Vec<String> {
    let show = |one: Witness| format!("{}{}", one.name, if one.is_weak { "?" } else { "" });
    found(case).witnesses.into_iter().map(show).collect()
}

#[test]
fn the_trials_come_in_order_and_only_if_the_test_side_has_changed() {
    assert_eq!(needed(&code_only(run("!a"), run("a"))), None);
    let mut case = with_tests(run("a"), run("a new"));
    assert_eq!(needed(&case), Some(Trial::Kept));
    case.kept = Some(run("a"));
    assert_eq!(needed(&case), Some(Trial::Noticed));
}

#[test]
fn kept_is_skipped_where_there_were_no_tests() {
    let case = with_tests(exiting(run(""), Some(5)), run("new"));
    assert_eq!(needed(&case), Some(Trial::Noticed));
}

#[rstest]
#[case::all_pass(run("a !b"), run("a b"), &[])]
#[case::one_fails(run("a !b"), run("a !b"), &["b"])]
#[case::one_is_skipped(run("a b"), run("a -b"), &["b"])]
#[case::one_is_gone(run("a b"), run("a"), &["b"])]
#[case::one_was_skipped_before(run("a -b"), run("a"), &[])]
#[case::a_case_is_gone(run("a[1] a[2]"), run("a[1]"), &["a"])]
#[case::labels_of_cases_differ(run("a[0x1]"), run("a[0x2]"), &[])]
#[case::one_has_moved(run("cart::a"), run("shop::a"), &[])]
#[case::a_file_does_not_build(run("x::a y::b y::c"), run("x::a ~y::"), &["y"])]
#[case::nothing_builds(run("a b"), run("~"), &["check"])]
#[case::fewer_by_totals(totals_of("a b"), totals_of("a"), &["check"])]
#[case::no_results_any_more(run("a"), silent(0), &["check"])]
#[case::a_title_holds_a_date(run("on_12"), run("on_13"), &[])]
#[case::red_for_its_coverage(run("a"), exiting(run("a"), Some(1)), &[])]
#[case::red_with_only_a_status(silent(1), silent(1), &["check"])]
fn kept_names_the_old_tests_that_fail_or_no_longer_run(
    #[case] first: Runs,
    #[case] kept: Runs,
    #[case] expected: &[&str],
) {
    let mut case = with_tests(first, run("a b new"));
    case.kept = Some(kept);
    case.noticed = Some(run("a b !new"));
    assert_eq!(broken(&case), expected);
}

#[rstest]
#[case::exits_early(run("a !b"), run("a"), &["b"])]
#[case::hides_a_failure(run("a !b"), exiting(run("a !b"), Some(0)), &["b"])]
#[case::always_hid_it(exiting(run("!b"), Some(0)), exiting(run("!b"), Some(0)), &[])]
#[case::as_red_as_before(run("a !b"), run("a !b"), &[])]
fn with_no_trial_the_last_check_is_held_to_kept(
    #[case] first: Runs,
    #[case] last: Runs,
    #[case] expected: &[&str],
) {
    assert_eq!(broken(&code_only(first, last)), expected);
}

#[rstest]
#[case::a_test(run("a !b"), run("a b"), &["b"])]
#[case::a_missing_name(run("?b"), run("b"), &["b?"])]
#[case::a_file_that_did_not_build(run("x::a ~y::"), run("x::a y::b"), &["y::b?"])]
#[case::the_whole_check(silent(1), silent(0), &["check"])]
#[case::by_totals(totals_of("!a"), totals_of("a"), &["check"])]
#[case::green_all_along(run("a"), run("a"), &[])]
#[case::a_timeout(exiting(run("!a"), None), run("a"), &[])]
#[case::a_check_that_runs_no_test(silent(1), run(""), &[])]
fn what_failed_in_the_first_check_is_a_witness(
    #[case] first: Runs,
    #[case] last: Runs,
    #[case] expected: &[&str],
) {
    assert_eq!(witnesses(&code_only(first, last)), expected);
}

#[test]
fn a_first_check_that_could_not_start_is_tried_again_on_the_old_code() {
    let mut case = code_only(silent(127), silent(0));
    assert_eq!(needed(&case), Some(Trial::Noticed));
    case.noticed = Some(silent(0));
    assert_eq!(witnesses(&case), [""; 0]);
}

#[rstest]
#[case::fails(run("a !new"), &["new"])]
#[case::only_an_old_test_fails(run("!a new"), &[])]
#[case::passes_anyway(run("a new"), &[])]
#[case::is_skipped(run("a -new"), &[])]
#[case::does_not_build(run("~"), &["new?"])]
#[case::is_gone_with_its_module(run("a"), &["new?"])]
#[case::hangs(exiting(run("a !new"), None), &[])]
fn a_new_test_is_a_witness_if_it_fails_on_the_old_code(
    #[case] noticed: Runs,
    #[case] expected: &[&str],
) {
    let mut case = with_tests(run("a"), run("a new"));
    case.kept = Some(run("a"));
    case.noticed = Some(noticed);
    assert_eq!(witnesses(&case), expected);
}

#[test]
fn a_command_that_is_red_for_no_test_is_broken_if_its_configuration_has_changed() {
    let mut case = with_tests(run("a"), run("a new"));
    case.change.tests.files.push(Revision::default());
    case.kept = Some(exiting(run("a"), Some(1)));
    assert_eq!(broken(&case), ["check"]);
}

#[test]
fn a_script_that_was_missing_does_not_excuse_the_tests_that_ran_before_it() {
    let mut case = with_tests(run("!a"), run("a"));
    case.first.0[0].files.is_incomplete = true;
    case.kept = Some(run("!a"));
    assert_eq!(broken(&case), ["a"]);
}

#[rstest]
#[case::of_the_project(false, &[])]
#[case::of_the_task(true, &["lint"])]
fn beside_named_tests_only_an_own_command_is_a_witness_as_a_whole(
    #[case] is_own: bool,
    #[case] expected: &[&str],
) {
    let with_a_linter = |exit_code| {
        let mut runs = run("a");
        runs.0.push(CommandRun {
            script: "lint".into(),
            is_own,
            ..silent(exit_code).0.remove(0)
        });
        runs
    };
    assert_eq!(
        witnesses(&code_only(with_a_linter(1), with_a_linter(0))),
        expected
    );
}

#[test]
fn a_parametrised_test_is_one_witness_with_its_count_of_cases() {
    let case = code_only(run("!a[1] !a[2] a[3]"), run("a[1] a[2] a[3]"));
    let witnesses = found(&case).witnesses;
    assert_eq!(witnesses.len(), 1);
    assert_eq!((&*witnesses[0].name, witnesses[0].cases), ("a", 2));
}

/// Makes a case whose old test `a` is broken, with the reviewer's yes.
fn excused() -> Case {
    let mut case = with_tests(run("a"), run(""));
    case.kept = Some(run("!a"));
    case.ledger.excuse = Some(Excuse {
        key: found(&case).broken_key,
        asked_for: true,
        why: String::new(),
        judge: Judge::Reviewer,
    });
    case
}

#[test]
fn an_excused_test_is_a_witness() {
    assert_eq!(witnesses(&excused()), ["a"]);
}

#[rstest]
#[case::another_request(|case: &mut Case| case.request += 1)]
#[case::another_test(|case: &mut Case| case.kept = Some(run("!a !b")))]
#[case::a_strict_proof(|case: &mut Case| case.rigour = Rigour::Strict)]
fn an_excuse_holds_only_for_what_it_was_given(#[case] change: fn(&mut Case)) {
    let mut case = excused();
    change(&mut case);
    assert!(found(&case).has_unexcused_breakage());
}

#[rstest]
#[case::the_same(run("a !b"), Comparison::NoWorse)]
#[case::one_more_passes(run("a !b c"), Comparison::NoWorse)]
#[case::another_fails_instead(run("!a b"), Comparison::Worse)]
#[case::one_is_renamed(run("c !b"), Comparison::LacksTests)]
#[case::no_results(silent(1), Comparison::Worse)]
#[case::red_for_no_test(exiting(run("a b"), Some(1)), Comparison::Unknown)]
fn a_red_run_is_no_worse_if_all_that_passed_still_does(
    #[case] later: Runs,
    #[case] comparison: Comparison,
) {
    assert_eq!(later.0[0].compared_with(&run("a !b").0[0]), comparison);
}

#[rstest]
#[case::a_test_fails(run("!a"), Pin::Pinned)]
#[case::nothing_fails(run("a"), Pin::Unpinned)]
#[case::the_build_breaks(run("~"), Pin::Unknown)]
#[case::out_of_time(exiting(run("!a"), None), Pin::Unknown)]
fn a_file_is_pinned_if_undoing_it_fails_a_test(#[case] trial: Runs, #[case] pin: Pin) {
    assert_eq!(Pin::of(&trial, &run("a")), pin);
}

#[test]
fn a_new_test_does_not_make_its_namesake_in_another_file_a_changed_one() {
    let (old, new) = ("test_tax.py::new", "test_cart.py::new");
    let mut case = with_tests(run(old), run(&format!("{old} {new}")));
    case.change.tests.namesakes = Namesakes::among([&case.last]);
    case.kept = Some(run(old));
    case.noticed = Some(run(&format!("!{old} !{new}")));

    assert_eq!(witnesses(&case), [new]);
    assert_eq!(found(&case).rewritten, [""; 0]);
}
