//! A subscription's quota, in words and as JSON.

use ralph::policy::Time;
use ralph::policy::quota::{Standing, Window};
use serde::Serialize;

use crate::view::words;

/// The value of `quota` in the status.
#[derive(Debug, Serialize)]
pub struct QuotaStatus {
    five_hour: Option<WindowStatus>,
    seven_day: Option<WindowStatus>,
    overage: bool,
    overage_cost_usd: f64,
}

#[derive(Debug, Serialize)]
struct WindowStatus {
    used: f64,
    used_by_run: f64,
    resets_at: String,
}

impl QuotaStatus {
    pub fn of(standing: &Standing, now: Time) -> Option<Self> {
        let status = |window: Window, used_by_run| WindowStatus {
            used: window.used,
            used_by_run,
            resets_at: words::iso(window.resets),
        };
        let latest = standing.latest;
        standing.is_known().then(|| Self {
            five_hour: latest
                .five_hour
                .map(|one| status(one, standing.five_hour_used)),
            seven_day: latest
                .seven_day
                .map(|one| status(one, standing.seven_day_used)),
            overage: latest.is_on_overage(now),
            overage_cost_usd: standing.overage_usd,
        })
    }
}

/// Returns a text such as `5-hour 85% (this run 12%), weekly 40% (this run 1%)`, if there are figures.
pub fn summary(standing: &Standing, now: Time) -> Option<String> {
    let mut parts = Vec::new();
    for (name, window, used_by_run) in windows(standing) {
        let used = if now < window.resets {
            percent(window.used)
        } else {
            "reset".to_owned()
        };
        parts.push(format!("{name} {used} (this run {})", percent(used_by_run)));
    }
    if standing.overage_usd > 0.0 {
        let cost = words::dollars(standing.overage_usd);
        parts.push(format!("up to {cost} of paid overage"));
    }
    (!parts.is_empty()).then(|| parts.join(", "))
}

/// Returns each window that is known, with its name and what the run has used of it.
pub fn windows(standing: &Standing) -> impl Iterator<Item = (&'static str, Window, f64)> {
    let windows = [
        ("5-hour", standing.latest.five_hour, standing.five_hour_used),
        ("weekly", standing.latest.seven_day, standing.seven_day_used),
    ];
    let known = |(name, window, used): (_, Option<Window>, _)| Some((name, window?, used));
    windows.into_iter().filter_map(known)
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}
