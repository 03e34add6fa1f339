use rstest::rstest;

use super::*;
use crate::policy::budget::Caps;
use crate::policy::check::Occasion;
use crate::policy::event::{Event, RUN};
use crate::policy::outcome::Outcome;
use crate::policy::proof::Tally;
use crate::policy::suspects::{Kind, Suspect};
use crate::policy::testing::{Night, assert_is};

fn step(night: &Night, offer: &Offer, running: usize) -> RunStep {
    let rules = RunRules {
        lanes: 2,
        max_tasks: Some(2),
        checks_checkout: true,
        failures: Failures::default(),
    };
    next(&night.state, &rules, offer, running, night.now)
}

fn ready(ids: &[&str]) -> Offer {
    Offer {
        ready: ids.iter().map(|id| id.to_string()).collect(),
        outlook: Outlook::Open,
    }
}

fn all_completed() -> Offer {
    Offer {
        ready: Vec::new(),
        outlook: Outlook::QueueOver(QueueSummary {
            total: 2,
            completed: 2,
        }),
    }
}

fn outcome(night: &Night) -> Outcome {
    match step(night, &all_completed(), 0) {
        RunStep::End(conclusion) => conclusion.outcome_and_reason().0,
        other => panic!("the run goes on with {other:?}"),
    }
}

#[rstest]
#[case::a_free_lane(1, true)]
#[case::every_lane_busy(2, false)]
fn a_task_starts_only_in_a_free_lane(#[case] running: usize, #[case] starts: bool) {
    let step = step(&Night::with(Caps::default()), &ready(&["a"]), running);
    assert_eq!(matches!(step, RunStep::Start(_)), starts);
}

#[test]
fn at_max_tasks_only_a_task_that_is_under_way_starts() {
    let mut night = Night::with(Caps::default());
    night.record("a", Event::TaskTaken);
    night.record("b", Event::TaskTaken);
    assert_is!(step(&night, &ready(&["c", "b"]), 0), RunStep::Start(id) if id == "b");
    assert_is!(step(&night, &ready(&["c"]), 0), RunStep::End(_));
}

#[test]
fn a_run_ends_only_when_its_jobs_have_come_to_rest() {
    let mut night = Night::with(Caps::default());
    night.record(RUN, Event::StopAsked { now: true });
    assert_is!(step(&night, &ready(&["a"]), 1), RunStep::Wait);
    assert_is!(step(&night, &ready(&["a"]), 0), RunStep::End(_));
}

#[rstest]
#[case::one_is_verified(Tally { verified: 1, unproven: 0 }, true)]
#[case::none_is(Tally { verified: 0, unproven: 0 }, false)]
#[case::one_lacks_a_witness(Tally { verified: 2, unproven: 1 }, false)]
fn a_queue_is_verified_if_one_task_is_and_none_lacks_a_witness(
    #[case] tally: Tally,
    #[case] is_verified: bool,
) {
    let mut night = Night::with(Caps::default());
    night.state.proof.tally = tally;
    night.check(RUN, Occasion::Whole, Checked::Passed, "tree");
    assert_eq!(outcome(&night).is_verified(), is_verified);
}

#[test]
fn a_queue_is_verified_only_by_a_check_of_the_whole() {
    let mut night = Night::with(Caps::default());
    night.state.proof.tally.verified = 1;
    assert_is!(step(&night, &all_completed(), 0), RunStep::Inspect);
    night.check(RUN, Occasion::Whole, Checked::Failed, "tree");
    assert_eq!(outcome(&night), Outcome::Unverified);
    night.check(RUN, Occasion::Whole, Checked::Passed, "tree");
    assert!(outcome(&night).is_verified());
}

#[rstest]
#[case::a_green_check(Checked::Passed)]
#[case::a_check_that_was_red_all_along(Checked::Failed)]
fn a_suspect_in_the_checkout_holds_up_a_completed_queue(#[case] check: Checked) {
    let mut night = Night::with(Caps::default());
    let suspects = vec![Suspect::new(
        Kind::Protected,
        "golden.txt",
        String::new(),
        "",
    )];
    night.record(RUN, Event::SuspectsChanged { suspects });
    night.check(RUN, Occasion::Whole, check, "tree");
    assert_eq!(outcome(&night), Outcome::NeedsReview);
}
