//! A run in memory, for the tests of the core's rules.

use std::time::Duration;

use chrono::TimeDelta;

use super::Time;
use super::budget::{Caps, Usage};
use super::check::{Check, Checked, Occasion};
use super::claims::Patience;
use super::errors::Errors;
use super::event::{
    CallEnd, CallStart, Event, Facts, JobStart, Loop, Observed, RUN, Record, RunStart,
};
use super::limiter::Rate;
use super::next::next;
use super::proof::Rigour;
use super::rules::{Failures, Refusals, Rules, Work};
use super::signals::{Signals, Status};
use super::state::State;
use super::step::Step;
use super::suspects::CHECKOUT;

/// The start of some day.
pub const MIDNIGHT: Time = Time::from_timestamp(1_800_057_600, 0).unwrap();

/// Returns the rules of a goal that has a check, and needs no trials.
pub fn rules(job: &str) -> Rules {
    Rules {
        job: job.into(),
        worker: "claude".into(),
        work: Work::Loops,
        patience: Patience {
            done_loops: 2,
            test_loops: 3,
        },
        must_change_files: true,
        is_a_change: false,
        starts_with_the_base: false,
        has_check: true,
        excuses_old_errors: false,
        proof: Rigour::Off,
        proof_time: Duration::from_mins(5),
        has_holdout: false,
        needs_review: false,
        takes_in_base: false,
        is_in_a_worktree: false,
        commits_items: false,
        refusals: Refusals::CountForTheBreaker,
        max_retries: 1,
        caps: Caps::default(),
        max_busy_time: None,
        cooldown: Duration::from_mins(30),
        auto_reset_circuit: false,
        failures: Failures::default(),
        failed_part: None,
        call_timeout: Duration::from_hours(1),
        session_expiry: Some(Duration::from_hours(24)),
        lanes: 1,
        has_quota: false,
        may_ask_approval: false,
        checks_each_loop: false,
        hooks: Vec::new(),
        reports_status: false,
    }
}

/// A state, and the clock by which its events are recorded.
pub struct Night {
    pub state: State,
    pub now: Time,
}

impl Night {
    /// Starts a run with these caps.
    pub fn with(caps: Caps) -> Self {
        let mut night = Self {
            state: State::default(),
            now: MIDNIGHT,
        };
        night.start_run(caps);
        night
    }

    /// Starts a run, and in it a job whose first check has failed.
    pub fn with_job(job: &str) -> Self {
        let mut night = Self::with(Caps::default());
        night.start_job(job);
        night.check(job, Occasion::First, Checked::Failed, "before");
        night
    }

    pub fn start_run(&mut self, caps: Caps) {
        let start = RunStart {
            continued: self.state.run.is_open(),
            caps,
            rate: Rate {
                calls_per_hour: 100,
                tokens_per_hour: None,
            },
            ..RunStart::default()
        };
        self.record(RUN, Event::RunStarted(start));
    }

    pub fn record(&mut self, job: &str, event: Event) {
        self.state.apply(&Record {
            seq: self.state.seq + 1,
            at: self.now,
            run: self.state.run_of(&event),
            job: job.into(),
            event,
        });
    }

    pub fn pass(&mut self, seconds: i64) {
        self.now += TimeDelta::seconds(seconds);
    }

    pub fn next(&self, rules: &Rules) -> Step {
        next(&self.state, rules, self.now)
    }

    pub fn start_job(&mut self, job: &str) {
        let start = JobStart {
            held: None,
            worker: "claude".into(),
            workspace: Some(CHECKOUT.into()),
            ..JobStart::default()
        };
        self.record(job, Event::JobStarted(start));
    }

    pub fn observe(&mut self, job: &str, tree: &str) {
        let facts = Facts {
            tree: tree.into(),
            ..Facts::default()
        };
        self.record(job, Event::FactsObserved(facts));
    }

    /// Records a check of a tree, and that the files are still that tree.
    pub fn check(&mut self, job: &str, occasion: Occasion, result: Checked, tree: &str) {
        let errors = Errors::of("FAIL: the tax is wrong");
        let mut red = Vec::new();
        if result != Checked::Passed {
            red.push(("make test".to_owned(), errors.clone()));
        }
        let mut check = Check::passing(occasion, String::new());
        check.summary.result = result;
        check.summary.seconds = 1.0;
        check.tree = tree.into();
        check.errors = errors;
        check.red = red;
        self.record(job, Event::CheckEnded(check));
        self.observe(job, tree);
    }

    pub fn start_call(&mut self, job: &str, allowance: Option<f64>) {
        let start = CallStart {
            allowance,
            ..CallStart::default()
        };
        self.record(job, Event::CallStarted(start));
    }

    /// Records a loop that costs a dollar, changes the files to `tree`, and says that it is done.
    pub fn claim_a_finish(&mut self, job: &str, tree: &str) {
        self.start_call(job, None);
        let call = CallEnd {
            usage: Usage {
                cost_usd: Some(1.0),
                ..Usage::default()
            },
            observed: Some(Observed {
                fingerprints: (0, crate::text::digest(tree)),
                ..Observed::default()
            }),
            ..CallEnd::default()
        };
        let signals = Signals {
            status: Some(Status::Complete),
            exit_signal: Some(true),
            ..Signals::default()
        };
        let ended = Loop {
            call,
            signals,
            ..Loop::default()
        };
        self.record(job, Event::LoopEnded(ended));
        self.observe(job, tree);
    }
}

/// Asserts that a value matches a pattern, and shows the value if it does not.
macro_rules! assert_is {
    ($value:expr, $pattern:pat $(if $guard:expr)? $(,)?) => {
        match $value {
            $pattern $(if $guard)? => {}
            other => panic!("expected {}, and got {other:?}", stringify!($pattern)),
        }
    };
}
pub(super) use assert_is;
