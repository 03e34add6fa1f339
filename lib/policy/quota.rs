//! A subscription's quota: how much of it is used, and which calls the owner's settings allow.
//!
//! The provider counts use in two windows, of five hours and of a week. A window starts with the
//! first call after the last one has ended. Once either is full, an account may go on at a price,
//! which is called overage.

use chrono::TimeDelta;
use serde::{Deserialize, Serialize};

use super::Time;
use super::budget::{Usage, round};
use super::retry::RESET_MARGIN;
use super::wait::{Wait, WaitKind};

const SHORT_WINDOW: TimeDelta = TimeDelta::hours(5);
/// Two reports whose reset times differ by less than this are of the same window.
pub(super) const DRIFT: TimeDelta = TimeDelta::minutes(1);
const FULL: f64 = 1.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Window {
    /// The share that is used, from 0 to 1.
    pub used: f64,
    pub resets: Time,
}

/// One report on an account's quota.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    pub seen_at: Time,
    pub five_hour: Option<Window>,
    pub seven_day: Option<Window>,
    /// Until when calls are paid overage, if they are.
    pub overage_until: Option<Time>,
}

/// What the owner allows a run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct QuotaRules {
    pub max_share: Option<f64>,
    pub fresh_by: Option<Time>,
    pub allows_overage: bool,
}

/// The quota as a run knows it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Standing {
    pub latest: Quota,
    /// By how much each window has grown during the run's own calls.
    pub five_hour_used: f64,
    pub seven_day_used: f64,
    /// The cost of the run's calls that ended on overage.
    pub overage_usd: f64,
    /// Whether `latest` is from one of its own calls. Growth since any other may be anybody's.
    #[serde(default)]
    is_own: bool,
}

impl Standing {
    pub fn is_known(&self) -> bool {
        self.latest != Quota::default()
    }

    /// Counts a call that has just ended.
    pub(crate) fn pay_for(&mut self, usage: Usage, now: Time) {
        if self.latest.is_on_overage(now) {
            self.overage_usd = round(self.overage_usd + usage.cost_usd.unwrap_or(0.0));
        }
    }

    /// Takes in a report. With `is_own`, it comes from one of this run's calls.
    pub(super) fn see(&mut self, report: Quota, is_own: bool) {
        let before = self.latest;
        if std::mem::replace(&mut self.is_own, is_own) && is_own {
            self.five_hour_used =
                round(self.five_hour_used + growth(before.five_hour, report.five_hour));
            self.seven_day_used =
                round(self.seven_day_used + growth(before.seven_day, report.seven_day));
        }
        self.latest = Quota {
            five_hour: report.five_hour.or(before.five_hour),
            seven_day: report.seven_day.or(before.seven_day),
            ..report
        };
    }
}

fn growth(before: Option<Window>, after: Option<Window>) -> f64 {
    match before.zip(after) {
        Some((before, after)) if after.resets > before.resets + DRIFT => after.used,
        Some((before, after)) => (after.used - before.used).max(0.0),
        None => 0.0,
    }
}

impl Quota {
    pub fn is_on_overage(&self, now: Time) -> bool {
        self.overage_until.is_some_and(|until| now < until)
    }
}

impl QuotaRules {
    /// Returns the waits that a quota calls for. Some may be over.
    pub(super) fn waits(&self, quota: &Quota) -> Vec<Wait> {
        let wait = |resets: Time, reason| Wait {
            until: resets + RESET_MARGIN,
            reason,
        };
        let mut waits = Vec::new();
        for window in [quota.five_hour, quota.seven_day].into_iter().flatten() {
            let is_past_its_share = self.max_share.is_some_and(|most| window.used >= most);
            // The next call in a full window may be paid for.
            let is_full = window.used >= FULL && !self.allows_overage;
            if is_past_its_share {
                waits.push(wait(window.resets, WaitKind::Quota));
            }
            if is_full {
                waits.push(wait(window.resets, WaitKind::UsageLimit));
            }
        }
        if let Some(until) = quota.overage_until.filter(|_| !self.allows_overage) {
            waits.push(wait(until, WaitKind::Overage));
        }
        waits
    }

    /// Returns the time of `fresh_by`, if a request at `at` may start a window that lasts past it.
    pub(super) fn spoiled_by_a_request(&self, quota: &Quota, at: Time) -> Option<Time> {
        let is_in_a_window = quota.five_hour.is_some_and(|window| at < window.resets);
        let is_too_late = |fresh_by: &Time| at < *fresh_by && at + SHORT_WINDOW > *fresh_by;
        self.fresh_by
            .filter(is_too_late)
            .filter(|_| !is_in_a_window)
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn hour(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::hours(number)
    }

    fn quota(used: f64, resets_at: i64) -> Quota {
        let resets = hour(resets_at);
        Quota {
            five_hour: Some(Window { used, resets }),
            ..Quota::default()
        }
    }

    #[rstest]
    #[case::below_its_share(0.79, Some(0.8), false, None)]
    #[case::past_its_share(0.8, Some(0.8), false, Some(WaitKind::Quota))]
    #[case::full(1.0, None, false, Some(WaitKind::UsageLimit))]
    #[case::full_with_overage_on(1.0, None, true, None)]
    #[case::the_share_holds_with_overage_on(0.9, Some(0.8), true, Some(WaitKind::Quota))]
    fn a_window_holds_up_calls(
        #[case] used: f64,
        #[case] max_share: Option<f64>,
        #[case] allows_overage: bool,
        #[case] expected: Option<WaitKind>,
    ) {
        let rules = QuotaRules {
            max_share,
            allows_overage,
            ..QuotaRules::default()
        };
        let waits = rules.waits(&quota(used, 3));
        assert_eq!(waits.first().map(|wait| wait.reason), expected);
    }

    #[rstest]
    #[case::a_new_window_would_end_in_time(4, 1, false)]
    #[case::a_new_window_would_last(5, 1, true)]
    #[case::a_window_is_running(5, 6, false)]
    #[case::the_time_has_passed(10, 1, false)]
    fn no_window_is_started_that_lasts_past_nine(
        #[case] now: i64,
        #[case] resets_at: i64,
        #[case] is_refused: bool,
    ) {
        let rules = QuotaRules {
            fresh_by: Some(hour(9)),
            ..QuotaRules::default()
        };
        let spoiled = rules.spoiled_by_a_request(&quota(0.1, resets_at), hour(now));
        assert_eq!(spoiled.is_some(), is_refused);
    }

    #[test]
    fn a_run_has_used_what_its_own_calls_added_in_each_window() {
        let mut standing = Standing::default();
        standing.see(quota(0.5, 3), true);
        standing.see(quota(0.6, 3), true);
        standing.see(quota(0.9, 3), false);
        standing.see(quota(0.95, 3), true);
        standing.see(quota(0.2, 8), true);

        assert_eq!(standing.five_hour_used, 0.3);
    }
}
