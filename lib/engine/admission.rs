//! Waits until a job may make its next call. This is the only place where a run sleeps between calls.

use std::cell::Cell;
use std::num::NonZeroU32;
use std::sync::Arc;
use std::time::{Duration, Instant};

use chrono::Utc;
use governor::clock::Clock;
use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::job::Job;
use super::{Flow, Run};
use crate::exec::process::TICK;
use crate::exec::stop;
use crate::policy::admission::{Admission, Situation, Wait, WaitKind, admit};
use crate::policy::budget::Caps;
use crate::policy::event::Event;
use crate::policy::outcome::Ending;
use crate::project::settings::Settings;

/// A burst of starts gets throttled, so parallel calls start this far apart.
const STAGGER: Duration = Duration::from_millis(200);

/// Lets one call through at a time.
pub(super) struct Turnstile {
    gate: Arc<Mutex<()>>,
    pace: DefaultDirectRateLimiter,
    last_start: Cell<Option<Instant>>,
}

/// Held from the decision until the call is in the journal, so that two jobs cannot both take the hour's last call.
pub(super) type Permit = OwnedMutexGuard<()>;

impl Turnstile {
    pub fn new(settings: &Settings) -> Self {
        let positive = |n: u32| NonZeroU32::new(n).unwrap_or(NonZeroU32::MIN);
        let quota = Quota::per_hour(positive(settings.calls_per_hour))
            .allow_burst(positive(settings.burst.unwrap_or(settings.calls_per_hour)));
        Self {
            gate: Arc::default(),
            pace: RateLimiter::direct(quota),
            last_start: Cell::new(None),
        }
    }
}

impl Run {
    /// `is_loop`: the call will count against `max_loops`, as will those that are under way.
    pub(super) fn admission(&self, holds: [Option<Wait>; 2], is_loop: bool) -> Admission {
        if let Some(ending) = self.halt.borrow().clone() {
            return Admission::End(ending);
        }
        let state = self.state();
        let (run, mut spent) = (&state.run, state.run.spent);
        let under_way = run
            .running()
            .filter_map(|row| state.jobs.get(&row.id)?.call.as_ref())
            .filter(|call| call.start.phase.is_none());
        spent.loops += under_way.count() as u64;
        admit(&Situation {
            now: Utc::now(),
            since: run.since,
            stop: run.stop.is_some() || stop::requests() > 0,
            paused: run.paused,
            caps: Caps {
                max_loops: run.start.caps.max_loops.filter(|_| is_loop),
                ..run.start.caps
            },
            spent,
            log: &state.log,
            rate: run.start.rate,
            holds,
        })
    }

    /// The ending that a stop or a cap calls for, if any.
    pub(super) fn may_go_on(&self) -> Flow<()> {
        match self.admission([None; 2], true) {
            Admission::End(ending) => Err(ending),
            _ => Ok(()),
        }
    }
}

impl Job {
    pub(super) async fn admit(&mut self, is_loop: bool) -> Flow<Permit> {
        let run = self.site.run.clone();
        let (mut announced, mut pacing) = (None, None::<Wait>);
        loop {
            let permit = run.turnstile.gate.clone().lock_owned().await;
            run.poll();
            let limit = run
                .state()
                .accounts
                .get(self.worker.name())
                .and_then(|account| account.limit);
            let own = [self.state().backoff, pacing]
                .into_iter()
                .flatten()
                .max_by_key(|wait| wait.until);
            let others_in_call = run.state().jobs.values().any(|job| job.call.is_some());
            let too_soon = others_in_call
                && run
                    .turnstile
                    .last_start
                    .get()
                    .is_some_and(|last| last.elapsed() < STAGGER);
            let wait = match (
                run.admission([limit, own], is_loop),
                self.over_its_own_limits(),
            ) {
                (Admission::End(ending), _) | (_, Some(ending)) => return Err(ending),
                (Admission::Wait(wait), _) => Some(wait),
                (Admission::Go, _) if !too_soon => match run.turnstile.pace.check() {
                    Ok(()) => {
                        run.turnstile.last_start.set(Some(Instant::now()));
                        return Ok(permit);
                    }
                    Err(not_yet) => {
                        let until =
                            Utc::now() + not_yet.wait_time_from(run.turnstile.pace.clock().now());
                        Some(*pacing.insert(Wait {
                            until,
                            reason: WaitKind::Pacing,
                        }))
                    }
                },
                _ => None,
            };
            drop(permit);
            if wait != announced {
                announced = wait;
                let event = wait.map_or(Event::WaitEnded, Event::WaitStarted);
                self.site.record(event.clone())?;
                if wait.is_some() {
                    run.hook(
                        "on_wait",
                        &self.site.settings.on_wait,
                        &self.site.job,
                        &event,
                    )
                    .await;
                }
            }
            self.site.touch();
            // Short steps against the wall clock, so that a laptop that slept wakes on time.
            tokio::time::sleep(TICK).await;
        }
    }

    fn over_its_own_limits(&self) -> Option<Ending> {
        let state = self.state();
        self.terms
            .as_ref()?
            .limit_reached(state.busy_seconds, &state.spent)
    }
}
