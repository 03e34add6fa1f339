use rstest::rstest;

use super::*;

/// The evidence of an honest finish.
fn good() -> Evidence {
    Evidence {
        plan: Count { done: 2, total: 2 },
        check: Checked::Passed,
        trials: Trials::Witnessed,
        ..Evidence::default()
    }
}

fn verdict(evidence: Evidence) -> Verdict {
    judge(Proposal::PlanComplete, &evidence)
}

fn is_proven(evidence: Evidence) -> bool {
    match verdict(evidence) {
        Verdict::Finish(pass) => pass.outcome().is_verified(),
        other => panic!("not a finish: {other:?}"),
    }
}

#[rstest]
#[case::passed(Checked::Passed, true)]
#[case::no_check_is_set(Checked::NoCheck, false)]
#[case::as_red_as_before(Checked::NoWorse, false)]
fn only_a_passing_check_proves_a_finish(#[case] check: Checked, #[case] proven: bool) {
    assert_eq!(is_proven(Evidence { check, ..good() }), proven);
}

#[rstest]
#[case::an_item_lacks_one(Trials::Unproven(Recourse::None))]
#[case::a_refactoring(Trials::NothingToWitness)]
fn a_passing_check_proves_nothing_without_witnesses(#[case] trials: Trials) {
    assert!(!is_proven(Evidence { trials, ..good() }));
}

#[rstest]
#[case::open_item(Evidence { plan: Count { done: 1, total: 2 }, ..good() }, Refusal::OpenItems)]
#[case::red_check(Evidence { check: Checked::Failed, ..good() }, Refusal::FailedCheck)]
#[case::new_suspect(Evidence { suspects: Suspicion::Untold, ..good() }, Refusal::Suspects)]
#[case::message(Evidence { message_waits: true, ..good() }, Refusal::Message)]
#[case::followup(Evidence { followup_waits: true, ..good() }, Refusal::Followup)]
#[case::gaps(Evidence { review: Review::FoundGaps, ..good() }, Refusal::Review)]
#[case::conflict(Evidence { base: Base::Conflicts, ..good() }, Refusal::Conflict)]
#[case::bent_test(Evidence { trials: Trials::Suspect { told: false }, ..good() }, Refusal::Suspects)]
#[case::no_witness(
    Evidence { trials: Trials::Unproven(Recourse::TellTheWorker), ..good() },
    Refusal::Unproven
)]
#[case::hidden_test(Evidence { holdout: Holdout::Fails { told: false }, ..good() }, Refusal::Holdout)]
fn each_fault_refuses_a_finish(#[case] evidence: Evidence, #[case] refusal: Refusal) {
    assert_eq!(verdict(evidence), Verdict::Refuse(refusal));
}

#[rstest]
#[case::suspect(Evidence { suspects: Suspicion::Told, ..good() }, Doubt::Suspects)]
#[case::bent_test(Evidence { trials: Trials::Suspect { told: true }, ..good() }, Doubt::Suspects)]
#[case::hidden_test(Evidence { holdout: Holdout::Fails { told: true }, ..good() }, Doubt::Holdout)]
fn a_fault_that_the_worker_knows_of_needs_a_person(
    #[case] evidence: Evidence,
    #[case] doubt: Doubt,
) {
    assert_eq!(verdict(evidence), Verdict::NeedsPerson(doubt));
}

#[test]
fn no_trial_is_run_before_the_base_is_taken_in() {
    let evidence = Evidence {
        base: Base::NotTakenIn,
        trials: Trials::Lack(Trial::Kept),
        ..good()
    };
    assert_eq!(verdict(evidence), Verdict::NeedsBase);
}

#[test]
fn the_hidden_tests_run_last() {
    let evidence = Evidence {
        pin: Some(Trial::Pinned(0)),
        holdout: Holdout::Due,
        ..good()
    };
    assert_eq!(verdict(evidence), Verdict::NeedsTrial(Trial::Pinned(0)));
}

#[rstest]
#[case::in_place(Base::TakenIn, Review::NotNeeded, Checked::NotRun, Verdict::NeedsCheck)]
#[case::merge_before_check(
    Base::NotTakenIn,
    Review::NotNeeded,
    Checked::NotRun,
    Verdict::NeedsBase
)]
#[case::check_before_review(Base::NotTakenIn, Review::Due, Checked::NotRun, Verdict::NeedsCheck)]
#[case::review_before_merge(Base::NotTakenIn, Review::Due, Checked::Passed, Verdict::NeedsReviewer)]
#[case::merge_after_review(Base::NotTakenIn, Review::Passed, Checked::Passed, Verdict::NeedsBase)]
#[case::merge_with_no_check(
    Base::NotTakenIn,
    Review::NotNeeded,
    Checked::NoCheck,
    Verdict::NeedsBase
)]
fn missing_evidence_is_gathered_in_order(
    #[case] base: Base,
    #[case] review: Review,
    #[case] check: Checked,
    #[case] expected: Verdict,
) {
    let evidence = Evidence {
        base,
        review,
        check,
        ..good()
    };
    assert_eq!(verdict(evidence), expected);
}
