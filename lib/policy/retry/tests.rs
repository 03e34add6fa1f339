use chrono::{TimeDelta, Utc};
use rstest::rstest;

use super::{Attempt, Remedy, Streak, remedy};
use crate::policy::Time;
use crate::policy::failure::{Failure, Kind};
use crate::policy::wait::{Wait, WaitKind};

fn now() -> Time {
    "2026-01-01T15:02:00Z".parse().unwrap()
}

/// Returns a call in a new session, with no fallback model, that waits as long as it may.
fn attempt() -> Attempt {
    Attempt {
        now: now(),
        resumed: false,
        can_fall_back: false,
        jitter: 1.0,
    }
}

fn resumed_attempt() -> Attempt {
    Attempt {
        resumed: true,
        ..attempt()
    }
}

fn streak(kind: Kind, failures: u32, minutes_ago: i64) -> Streak {
    let mut streak = Streak::default();
    for _ in 0..failures {
        streak.record(kind, now() - TimeDelta::minutes(minutes_ago));
    }
    streak
}

fn decide(text: &str, streak: Streak, attempt: Attempt) -> Remedy {
    remedy(&Failure::classify(text, None), streak, attempt, &Utc)
}

fn retry_in(seconds: i64) -> Remedy {
    Remedy::Wait(Wait {
        until: now() + TimeDelta::seconds(seconds),
        reason: WaitKind::Retry,
    })
}

fn today_at(time: &str) -> Time {
    format!("2026-01-01T{time}Z").parse().unwrap()
}

fn limited_until(time: &str) -> Remedy {
    Remedy::Wait(Wait {
        until: today_at(time),
        reason: WaitKind::UsageLimit,
    })
}

#[rstest]
#[case::local_time("You've hit your limit · resets 4pm")]
#[case::offset("Daily token limit reached · resets 6pm (UTC+2)")]
#[case::zone("You are out of messages until 8 AM PST")]
#[case::delay("You've hit your limit · resets in 58 minutes")]
fn a_usage_limit_is_waited_out_until_just_after_its_reset_time(#[case] text: &str) {
    let remedy = decide(text, Streak::default(), attempt());
    assert_eq!(remedy, limited_until("16:00:05"));
}

#[test]
fn a_reset_time_in_a_field_outranks_the_text() {
    let mut failure = Failure::classify("You've hit your limit · resets 4pm", None);
    failure.resets = Some(today_at("17:00:00"));
    let remedy = remedy(&failure, Streak::default(), attempt(), &Utc);
    assert_eq!(remedy, limited_until("17:00:05"));
}

#[rstest]
#[case::time_of_day("resets 3pm", Streak::default())]
#[case::date("resets Jan 1 at 2pm", Streak::default())]
#[case::after_waiting_it_out("resets 2pm", streak(Kind::UsageLimit, 1, 90))]
fn a_reset_time_that_has_just_passed_is_tried_again_soon(
    #[case] resets: &str,
    #[case] streak: Streak,
) {
    let text = format!("You've hit your limit · {resets}");
    assert_eq!(decide(&text, streak, attempt()), limited_until("15:07:00"));
}

#[test]
fn a_usage_limit_without_a_time_is_tried_again_in_a_quarter_of_an_hour() {
    let remedy = decide("You've hit your limit", Streak::default(), attempt());
    assert_eq!(remedy, limited_until("15:17:00"));
}

#[rstest]
#[case::first(0, 2)]
#[case::fourth(3, 16)]
#[case::last_doubling(7, 256)]
#[case::at_the_cap(8, 300)]
#[case::far_beyond_the_cap(500, 300)]
fn the_wait_after_a_passing_fault_doubles_up_to_five_minutes(
    #[case] earlier: u32,
    #[case] seconds: i64,
) {
    let streak = streak(Kind::Transient, earlier, 1);
    assert_eq!(
        decide("API Error: 500", streak, attempt()),
        retry_in(seconds)
    );
}

#[test]
fn jitter_takes_off_half_of_the_wait_at_most() {
    let attempt = Attempt {
        jitter: 0.0,
        ..attempt()
    };
    let streak = streak(Kind::Transient, 3, 1);
    assert_eq!(decide("API Error: 500", streak, attempt), retry_in(8));
}

#[rstest]
#[case::just_under(359, retry_in(300))]
#[case::six_hours(360, Remedy::GiveUp)]
fn a_passing_fault_is_retried_for_six_hours(#[case] minutes: i64, #[case] expected: Remedy) {
    let streak = streak(Kind::Transient, 50, minutes);
    assert_eq!(decide("API Error: 500", streak, attempt()), expected);
}

#[test]
fn a_usage_limit_starts_the_count_of_passing_faults_again() {
    let mut streak = streak(Kind::Transient, 50, 360);
    streak.record(Kind::UsageLimit, now());
    assert_eq!(decide("API Error: 500", streak, attempt()), retry_in(2));
}

#[rstest]
#[case::not_signed_in("Not logged in")]
#[case::no_credit("Credit balance is too low")]
#[case::bad_option("error: unknown option '--effort'")]
fn a_failure_that_cannot_heal_is_not_retried(#[case] text: &str) {
    assert_eq!(decide(text, Streak::default(), attempt()), Remedy::GiveUp);
}

#[rstest]
#[case::first(0, retry_in(2))]
#[case::second(1, Remedy::GiveUp)]
fn an_expired_login_is_retried_once(#[case] earlier: u32, #[case] expected: Remedy) {
    let streak = streak(Kind::Auth, earlier, 1);
    assert_eq!(
        decide("OAuth token has expired", streak, attempt()),
        expected
    );
}

#[rstest]
#[case::resumed(resumed_attempt(), Remedy::DropSession)]
#[case::new_session(attempt(), Remedy::GiveUp)]
fn an_unusable_session_is_dropped_if_it_was_resumed(
    #[case] attempt: Attempt,
    #[case] expected: Remedy,
) {
    let remedy = decide("Prompt is too long", Streak::default(), attempt);
    assert_eq!(remedy, expected);
}

#[rstest]
#[case::first(0, resumed_attempt(), retry_in(2))]
#[case::second(1, attempt(), retry_in(4))]
#[case::second_in_a_resumed_session(1, resumed_attempt(), Remedy::DropSession)]
#[case::third(2, attempt(), Remedy::GiveUp)]
fn an_unknown_failure_gets_three_attempts_and_the_last_in_a_new_session(
    #[case] earlier: u32,
    #[case] attempt: Attempt,
    #[case] expected: Remedy,
) {
    let streak = streak(Kind::Unknown, earlier, 1);
    assert_eq!(decide("Something new", streak, attempt), expected);
}

#[rstest]
#[case::limit("Opus weekly limit reached · resets 4pm", "16:00:05")]
#[case::overload("API Error: 529 Overloaded", "15:17:00")]
fn the_fallback_model_stands_in_while_one_model_fails(#[case] text: &str, #[case] until: &str) {
    let attempt = Attempt {
        can_fall_back: true,
        ..attempt()
    };
    let until = today_at(until);
    let remedy = decide(text, Streak::default(), attempt);
    assert_eq!(remedy, Remedy::Fallback { until });
}
