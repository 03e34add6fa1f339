//! Whole nights over `policy`, on a virtual clock. The promises are checked against what really happened in the
//! simulated world, never against the policy's own records.

use std::sync::LazyLock;

use chrono::{TimeDelta, Utc};
use ralph::policy::Time;
use ralph::policy::admission::{Admission, Situation, admit};
use ralph::policy::breaker::{Breaker, Tally};
use ralph::policy::budget::{Caps, Spent, Usage};
use ralph::policy::errors::Errors;
use ralph::policy::failure::{Failure, Kind};
use ralph::policy::gate::{Checked, Claims, Evidence, Patience, Verdict, judge};
use ralph::policy::limiter::{CallLog, Rate};
use ralph::policy::outcome::Outcome;
use ralph::policy::plan::{Count, Edits};
use ralph::policy::retry::{Attempt, Remedy, Streak, remedy};
use ralph::policy::signals::{Signals, Status};

#[derive(Clone, Copy, PartialEq)]
enum Worker {
    Honest,
    Lying,
    Stuck,
    Flapping,
    Limited,
    Crashing,
}

/// A rule to break, to show that the simulation notices.
#[derive(Clone, Copy, PartialEq)]
enum Sabotage {
    None,
    TrustTheCheck,
    IgnoreOpenItems,
    ForgetCallsInACrash,
    ForgetSpending,
    NeverOpen,
    MissProgress,
}

static RED: LazyLock<Errors> = LazyLock::new(|| Errors::of("FAIL: the check"));
static FAILURES: LazyLock<[Failure; 2]> =
    LazyLock::new(|| [Kind::UsageLimit, Kind::Transient].map(|kind| Failure::new(kind, "")));

/// The outcome, or the promise that was broken.
fn night(seed: u64, sabotage: Sabotage) -> Result<Outcome, &'static str> {
    use Worker::*;
    let mut random = fastrand::Rng::with_seed(seed);
    let worker = [Honest, Lying, Stuck, Flapping, Limited, Crashing][random.usize(..6)];
    let rate = Rate {
        calls_per_hour: random.u32(2..30),
        tokens_per_hour: None,
    };
    let caps = Caps {
        max_cost: random.bool().then(|| random.f64() * 15.0),
        max_loops: random.bool().then(|| random.u64(1..40)),
        ..Caps::default()
    };
    let since = super::at("2026-01-01T22:00:00Z");
    let (mut now, mut starts, mut paid, mut loops) = (since, Vec::<Time>::new(), 0.0, 0);
    let (mut plan, mut files, mut is_green) = (
        Count {
            done: 0,
            total: random.usize(1..15),
        },
        0,
        false,
    );
    let (mut tally, mut claims, mut log, mut spent, mut streak, mut hold) = (
        Tally::default(),
        Claims::default(),
        CallLog::default(),
        Spent::default(),
        Streak::default(),
        None,
    );

    while starts.len() < 500 {
        let known = if sabotage == Sabotage::ForgetSpending {
            Spent::default()
        } else {
            spent
        };
        match admit(&Situation {
            now,
            since,
            stop: false,
            paused: false,
            caps,
            spent: known,
            log: &log,
            rate,
            holds: [hold, None],
        }) {
            Admission::End(ending) => return Ok(ending.outcome),
            Admission::Wait(wait) => {
                now = wait.until;
                continue;
            }
            _ => {}
        }
        if caps.max_cost.is_some_and(|cap| paid >= cap)
            || caps.max_loops.is_some_and(|cap| loops >= cap)
        {
            return Err("a call started past a budget");
        }
        if starts
            .iter()
            .rev()
            .take_while(|start| now - **start < TimeDelta::hours(1))
            .count()
            >= rate.calls_per_hour as usize
        {
            return Err("an hour exceeded the limiter");
        }
        starts.push(now);
        log.call(now);
        now += TimeDelta::seconds(random.i64(1..400));
        let cost = f64::from(random.u8(..4)) / 4.0;
        paid += cost;
        spent.add(Usage {
            cost_usd: Some(cost),
            ..Usage::default()
        });

        if worker == Crashing && random.bool() {
            (tally, claims, log, spent) =
                serde_json::from_str(&serde_json::to_string(&(tally, claims, log, spent)).unwrap())
                    .unwrap();
            log = if sabotage == Sabotage::ForgetCallsInACrash {
                CallLog::default()
            } else {
                log
            };
            continue;
        }
        if worker == Limited && random.bool() {
            let failure = Failure {
                resets: Some(now + TimeDelta::minutes(random.i64(-10..300))),
                ..FAILURES[random.usize(..2)].clone()
            };
            let Remedy::Wait(wait) = remedy(
                &failure,
                streak,
                Attempt {
                    now,
                    resumed: true,
                    can_fall_back: false,
                    jitter: random.f64(),
                },
                &Utc,
            ) else {
                return Ok(Outcome::Error);
            };
            streak.record(failure.kind, now);
            hold = Some(wait);
            continue;
        }

        let (before, works) = (files, matches!(worker, Honest | Limited | Crashing));
        let ticks = plan.open() > 0
            && ((works && (loops % 4 == 3 || random.bool())) || (worker == Lying && random.bool()));
        plan.done += usize::from(ticks);
        (files, is_green) = match worker {
            Stuck => (files, false),
            Flapping => (files ^ 1, false),
            Lying => (files + u64::from(random.bool()), random.u8(..4) == 0),
            _ => (files + 1, plan.open() == 0 || is_green),
        };
        if sabotage != Sabotage::MissProgress {
            tally.see_call(
                before,
                files,
                &Edits {
                    ticked: Vec::from_iter(ticks.then(|| plan.done.to_string())),
                    ..Edits::default()
                },
            );
        }
        (loops, spent.loops, streak) = (loops + 1, spent.loops + 1, Streak::default());
        let says_done = worker == Lying || plan.open() == 0;
        claims.record(
            &Signals {
                status: says_done.then_some(Status::Complete),
                exit_signal: Some(says_done),
                ..Signals::default()
            },
            tally.has_progress(),
            plan,
        );

        let mut errors = Errors::default();
        if claims
            .propose(
                plan,
                files > 0,
                true,
                Patience {
                    done_loops: 2,
                    test_loops: 3,
                },
            )
            .is_some()
        {
            let check = if is_green || sabotage == Sabotage::TrustTheCheck {
                Checked::Passed
            } else {
                Checked::Failed
            };
            let seen = if sabotage == Sabotage::IgnoreOpenItems {
                Count::default()
            } else {
                plan
            };
            match judge(&Evidence {
                plan: seen,
                check,
                changed: files > 0,
                ..Evidence::default()
            }) {
                Verdict::Finish { proven: true } if !is_green => {
                    return Err("verified with a failing check");
                }
                Verdict::Finish { proven: true } if plan.open() > 0 => {
                    return Err("verified with an open item");
                }
                Verdict::Finish { proven: true } => return Ok(Outcome::Verified),
                _ => errors = RED.clone(),
            }
        }
        tally.close_loop(&errors, random.usize(1..2000), false);
        if tally.breaker() == Breaker::Open && sabotage != Sabotage::NeverOpen {
            return if works {
                Err("stopped as stuck while making progress")
            } else {
                Ok(Outcome::Stuck)
            };
        }
    }
    Err("the night never ended")
}

#[test]
fn ten_thousand_nights_keep_every_promise() {
    let outcomes: Vec<Outcome> = (0..10_000)
        .map(|seed| {
            night(seed, Sabotage::None).unwrap_or_else(|broken| panic!("night {seed}: {broken}"))
        })
        .collect();
    for outcome in [Outcome::Verified, Outcome::Stuck, Outcome::Budget] {
        assert!(
            outcomes.iter().filter(|seen| **seen == outcome).count() > 1000,
            "too few nights end {outcome:?}"
        );
    }
}

#[test]
fn breaking_each_rule_breaks_its_promise() {
    let table = [
        (Sabotage::TrustTheCheck, "verified with a failing check"),
        (Sabotage::IgnoreOpenItems, "verified with an open item"),
        (
            Sabotage::ForgetCallsInACrash,
            "an hour exceeded the limiter",
        ),
        (Sabotage::ForgetSpending, "a call started past a budget"),
        (Sabotage::NeverOpen, "the night never ended"),
        (
            Sabotage::MissProgress,
            "stopped as stuck while making progress",
        ),
    ];
    for (sabotage, promise) in table {
        assert_eq!(
            (0..1000).find_map(|seed| night(seed, sabotage).err()),
            Some(promise)
        );
    }
}
