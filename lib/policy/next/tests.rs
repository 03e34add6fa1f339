use chrono::TimeDelta;
use rstest::rstest;

use crate::policy::budget::Caps;
use crate::policy::check::{Checked, Occasion};
use crate::policy::conclusion::{Conclusion, End};
use crate::policy::event::{Cut, Event, Finish, Merge, RUN, Refused};
use crate::policy::gate::Refusal;
use crate::policy::rules::{Orchestration, Parts, Refusals, Rules, Work};
use crate::policy::steering::Delivery;
use crate::policy::step::{Question, Step};
use crate::policy::tasks::Phase;
use crate::policy::testing::{Night, assert_is, rules};

const JOB: &str = "cart";

fn merging(job: &str) -> Rules {
    Rules {
        takes_in_base: true,
        is_in_a_worktree: true,
        ..rules(job)
    }
}

fn split(parts: Parts) -> Rules {
    let orchestration = Orchestration {
        researches: true,
        joins_results: false,
        parts,
    };
    Rules {
        work: Work::Split(orchestration),
        ..rules(JOB)
    }
}

fn steer(night: &mut Night, mode: Delivery) {
    let message = Event::MessageSent {
        text: "mind the tabs".into(),
        mode,
        task: None,
        live: true,
    };
    night.record(RUN, message);
}

/// Returns a night whose job has claimed a finish, and has passed its check.
fn night_at_the_finish() -> Night {
    let mut night = Night::with_job(JOB);
    night.claim_a_finish(JOB, "after");
    night.check(JOB, Occasion::Feedback, Checked::Passed, "after");
    night
}

/// Records that the work has landed, as a commit or else in place, and that Ralph then died.
fn land_and_die(night: &mut Night, commit: Option<&str>) {
    let Step::Land(pass) = night.next(&rules(JOB)) else {
        panic!("it does not land");
    };
    let commit = commit.map(str::to_owned);
    let onto = None;
    night.record(JOB, Event::LandingStarted(Finish { pass, onto, commit }));
    night.record(JOB, Event::LeftInPlace);
    night.start_run(Caps::default());
    night.start_job(JOB);
}

#[test]
fn a_job_is_started_observed_and_checked_before_its_first_call() {
    let mut night = Night::with(Caps::default());
    assert_is!(night.next(&rules(JOB)), Step::Start { afresh: false });
    night.start_job(JOB);
    assert_is!(night.next(&rules(JOB)), Step::Observe);
    night.observe(JOB, "before");
    assert_is!(night.next(&rules(JOB)), Step::Check(Occasion::First));
    night.check(JOB, Occasion::First, Checked::Failed, "before");
    assert_is!(night.next(&rules(JOB)), Step::Call(_));
}

#[test]
fn a_claim_is_checked_and_not_believed() {
    let mut night = Night::with_job(JOB);
    night.claim_a_finish(JOB, "after");
    assert_is!(night.next(&rules(JOB)), Step::Check(Occasion::Proposal(_)));
}

#[test]
fn work_that_passes_its_check_lands_as_verified() {
    let step = night_at_the_finish().next(&rules(JOB));
    assert_is!(step, Step::Land(pass) if pass.outcome().is_verified());
}

#[test]
fn a_check_of_another_tree_proves_nothing() {
    let mut night = night_at_the_finish();
    night.observe(JOB, "changed by a hook");
    assert_is!(night.next(&rules(JOB)), Step::Check(Occasion::Proposal(_)));
}

#[test]
fn a_message_that_comes_after_the_check_holds_up_the_finish() {
    let mut night = night_at_the_finish();
    steer(&mut night, Delivery::Collect);
    let step = night.next(&rules(JOB));
    assert_is!(
        step,
        Step::Refuse {
            refusal: Refusal::Message,
            counts: false
        }
    );
}

#[test]
fn a_crash_after_the_last_refusal_gives_no_further_retry() {
    let rules = Rules {
        refusals: Refusals::UseUpRetries,
        max_retries: 0,
        ..rules(JOB)
    };
    let mut night = Night::with_job(JOB);
    night.claim_a_finish(JOB, "after");
    let refused = Refused {
        refusal: Refusal::FailedCheck,
        reason: String::new(),
        details: Vec::new(),
        counts: true,
    };
    night.record(JOB, Event::Refused(refused));
    night.start_run(Caps::default());
    night.start_job(JOB);
    night.observe(JOB, "after");
    let step = night.next(&rules);
    assert_is!(
        step,
        Step::End(End {
            conclusion: Conclusion::OutOfRetries,
            ..
        })
    );
}

#[test]
fn a_call_that_a_crash_cut_off_is_recovered_first() {
    let mut night = Night::with_job(JOB);
    night.start_call(JOB, None);
    night.start_run(Caps::default());
    night.start_job(JOB);
    assert_is!(night.next(&rules(JOB)), Step::Recover);
}

#[test]
fn work_that_was_merged_before_a_crash_only_ends() {
    let mut night = night_at_the_finish();
    land_and_die(&mut night, Some("3fa9c2"));
    let step = night.next(&rules(JOB));
    assert_is!(
        step,
        Step::End(End {
            conclusion: Conclusion::Finished(_),
            ..
        })
    );
}

#[test]
fn work_that_was_left_in_place_before_a_crash_is_checked_again() {
    let mut night = night_at_the_finish();
    land_and_die(&mut night, None);
    night.observe(JOB, "after");
    assert_is!(night.next(&rules(JOB)), Step::Check(Occasion::Proposal(_)));
}

#[test]
fn a_baseline_that_is_red_in_a_worktree_is_compared_with_the_checkout() {
    let night = Night::with_job(JOB);
    assert_is!(night.next(&merging(JOB)), Step::Check(Occasion::Checkout));
}

#[test]
fn one_job_at_a_time_takes_in_the_base() {
    let mut night = Night::with(Caps::default());
    for job in ["first", "second"] {
        night.start_job(job);
        night.check(job, Occasion::First, Checked::Passed, "before");
        night.claim_a_finish(job, job);
    }
    assert_is!(night.next(&merging("second")), Step::TakeInBase);

    night.record("first", Event::MergeStarted);
    let merge = Merge::Clean { base: "a".into() };
    night.record("first", Event::BaseTakenIn { merge });
    assert_is!(night.next(&merging("second")), Step::Wait(None));
}

#[test]
fn files_that_were_observed_a_while_ago_are_observed_again_before_a_call() {
    let mut night = Night::with_job(JOB);
    night.pass(2);
    assert_is!(night.next(&rules(JOB)), Step::Observe);
}

#[test]
fn a_clock_that_was_set_back_is_recorded() {
    let mut night = Night::with_job(JOB);
    night.now -= TimeDelta::days(1);
    let step = night.next(&rules(JOB));
    assert_is!(step, Step::Record(event) if matches!(*event, Event::ClockSetBack));
}

#[rstest]
#[case::just_in_time(3599, None)]
#[case::at_its_timeout(3600, Some(Cut::Timeout))]
fn a_call_is_cancelled_at_its_timeout(#[case] seconds: i64, #[case] expected: Option<Cut>) {
    let mut night = Night::with_job(JOB);
    night.start_call(JOB, None);
    night.pass(seconds);
    let cut = match night.next(&rules(JOB)) {
        Step::Cancel(cut) => Some(cut),
        _ => None,
    };
    assert_eq!(cut, expected);
}

#[rstest]
#[case::interrupt(Delivery::Interrupt, true)]
#[case::steer(Delivery::Steer, false)]
fn only_an_interrupt_cancels_a_call(#[case] mode: Delivery, #[case] is_cancelled: bool) {
    let mut night = Night::with_job(JOB);
    night.start_call(JOB, None);
    steer(&mut night, mode);
    let step = night.next(&rules(JOB));
    assert_eq!(matches!(step, Step::Cancel(Cut::Interrupt)), is_cancelled);
}

#[test]
fn a_task_is_researched_before_it_is_split() {
    let mut night = Night::with_job(JOB);
    let rules = split(Parts::NotMade);
    for (phase, expected) in [
        (Phase::Research, Question::Research),
        (Phase::Plan, Question::Split),
    ] {
        let findings = None;
        night.record(JOB, Event::PhaseStarted { phase, findings });
        assert_is!(night.next(&rules), Step::Ask { question, .. } if question == expected);
    }
}

#[test]
fn a_split_task_whose_check_fails_gets_a_further_round() {
    let mut night = Night::with_job(JOB);
    let (phase, findings) = (Phase::Verify, None);
    night.record(JOB, Event::PhaseStarted { phase, findings });
    let rules = split(Parts::Over { incomplete: 0 });
    assert_is!(night.next(&rules), Step::Refine);
}
