use rstest::rstest;

use super::*;
use crate::policy::event::{Event, RUN};
use crate::policy::testing::{Night, assert_is, rules};

/// Returns a night with a cap of ten dollars, in which these jobs are running.
fn ten_dollars_for(jobs: &[&str]) -> Night {
    let mut night = Night::with(Caps {
        max_cost: Some(10.0),
        ..Caps::default()
    });
    for job in jobs {
        night.start_job(job);
    }
    night
}

fn admission(night: &Night, job: &str, lanes: usize) -> Admission {
    let rules = Rules {
        lanes,
        ..rules(job)
    };
    let job = &night.state.jobs[job];
    admit(&night.state, job, &rules, Purpose::Loop, night.now)
}

#[rstest]
#[case::the_only_job(&["a"], 1, 10.0)]
#[case::one_of_four(&["a", "b", "c", "d"], 4, 2.5)]
#[case::beside_an_idle_lane(&["a"], 3, 5.0)]
fn a_call_gets_its_share_of_the_cap(
    #[case] jobs: &[&str],
    #[case] lanes: usize,
    #[case] share: f64,
) {
    let night = ten_dollars_for(jobs);
    let admission = admission(&night, "a", lanes);
    assert_is!(admission, Admission::Go { allowance } if allowance == Some(share));
}

#[test]
fn a_call_gets_none_of_what_a_running_call_holds() {
    let mut night = ten_dollars_for(&["a", "b"]);
    night.start_call("b", Some(7.0));
    night.pass(1);
    let admission = admission(&night, "a", 2);
    assert_is!(admission, Admission::Go { allowance } if allowance == Some(3.0));
}

#[test]
fn a_job_waits_while_running_calls_hold_all_the_dollars() {
    let mut night = ten_dollars_for(&["a", "b"]);
    night.start_call("b", Some(10.0));
    night.pass(1);
    assert_is!(admission(&night, "a", 2), Admission::Hold(None));
}

#[test]
fn a_loop_that_is_under_way_counts_against_max_loops() {
    let mut night = Night::with(Caps {
        max_loops: Some(1),
        ..Caps::default()
    });
    night.start_job("a");
    night.start_job("b");
    night.start_call("b", None);
    assert_is!(admission(&night, "a", 2), Admission::End(_));
}

#[test]
fn jobs_that_set_out_together_call_a_moment_apart() {
    let mut night = ten_dollars_for(&["a", "b"]);
    night.start_call("b", Some(1.0));
    let in_a_moment = Some(night.now + STAGGER);
    assert_is!(admission(&night, "a", 2), Admission::Hold(until) if until == in_a_moment);
}

#[test]
fn a_stop_outranks_a_pause() {
    let mut night = ten_dollars_for(&["a"]);
    night.record(RUN, Event::Paused);
    assert_is!(admission(&night, "a", 1), Admission::Hold(None));
    night.record(RUN, Event::StopAsked { now: false });
    assert_is!(admission(&night, "a", 1), Admission::End(_));
}
