//! One night: the journal, the clock, the owner, the crashes, and the steps of the run.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{DateTime, TimeDelta};
use fastrand::Rng;
use ralph::policy::Time;
use ralph::policy::check::Occasion;
use ralph::policy::event::{Event, Facts, Mode, RUN, Record, RunEnd, RunStart};
use ralph::policy::outcome::{Ending, Outcome, Reason};
use ralph::policy::proof::Runs;
use ralph::policy::rules::{Orchestration, Parts, Rules, Work};
use ralph::policy::scheduler::{self, Offer, Outlook, QueueSummary, RunConclusion, RunStep};
use ralph::policy::state::State;
use ralph::policy::steering::Delivery;
use ralph::policy::suspects::CHECKOUT;
use ralph::policy::tasks::{self, Status, Task};

use super::files::{Files, Worktree};
use super::scene::{Scene, Way, once_in};
use super::steps::{self, Job, Turn};
use super::witness::Witness;

/// A night that needs more turns than this does not end.
const MAX_TURNS: u32 = 20_000;
const MAX_ORDERS: u32 = 6;
/// The clock moves on by this much at most, so that the core sees a call's timeout pass.
const LONGEST_LEAP: TimeDelta = TimeDelta::minutes(20);

/// Ralph is killed.
pub struct Crash;

pub struct Night {
    pub scene: Scene,
    pub random: Rng,
    pub now: Time,
    pub witness: Witness,

    // What outlasts a crash.
    pub state: State,
    pub checkout: Files,
    pub worktrees: BTreeMap<String, Worktree>,
    pub queue: Vec<Task>,
    /// The results of each check, by their id.
    pub results: Vec<Runs>,
    /// The real files of each job that is in a trial.
    pub swapped: BTreeMap<String, Files>,
    /// What the logs of each job's latest call say that it has cost.
    pub logged_cost: BTreeMap<String, f64>,

    // What does not.
    jobs: Vec<Job>,
    pub plan_ending: Option<Ending>,

    crashes: u32,
    orders: u32,
    turns: u32,
    prints: bool,
}

pub fn ending(outcome: Outcome, reason: Reason) -> Ending {
    Ending {
        outcome,
        reason,
        why: String::new(),
        details: Vec::new(),
        next: String::new(),
    }
}

impl Night {
    pub fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        let scene = Scene::draw(&mut random);
        Self {
            queue: scene.tasks.clone(),
            scene,
            random,
            now: DateTime::UNIX_EPOCH + TimeDelta::days(20_000),
            witness: Witness::default(),
            state: State::default(),
            checkout: Files::default(),
            worktrees: BTreeMap::new(),
            results: Vec::new(),
            swapped: BTreeMap::new(),
            logged_cost: BTreeMap::new(),
            jobs: Vec::new(),
            plan_ending: None,
            crashes: 0,
            orders: 0,
            turns: 0,
            prints: false,
        }
    }

    pub fn printing(mut self) -> Self {
        println!("{:#?}", self.scene);
        self.prints = true;
        self
    }

    /// Starts Ralph, again after each crash, until the run has an outcome. Returns what was seen.
    pub fn play(mut self) -> BTreeSet<&'static str> {
        while self.run().is_err() && self.state.run.is_open() {
            self.lie_dead();
        }
        self.witness.run_is_over(&self.state);
        self.witness.sights
    }

    /// Appends an event. Ralph may be killed right after any.
    pub fn record(&mut self, job: &str, event: Event) -> Result<(), Crash> {
        let record = Record {
            seq: self.state.seq + 1,
            at: self.now,
            run: self.state.run_of(&event),
            job: job.to_owned(),
            event,
        };
        if self.prints {
            println!("{}", serde_json::to_string(&record).unwrap());
        }
        self.state.apply(&record);
        self.crash_once_in(40)
    }

    pub fn crash_once_in(&mut self, times: u32) -> Result<(), Crash> {
        if self.crashes < self.scene.max_crashes && self.once_in(times) {
            self.crashes += 1;
            return Err(Crash);
        }
        Ok(())
    }

    pub fn once_in(&mut self, times: u32) -> bool {
        once_in(&mut self.random, times)
    }

    /// Forgets all that was only in memory. Meanwhile time passes, and the owner may break a test.
    fn lie_dead(&mut self) {
        self.jobs.clear();
        while let Some(job) = self.swapped.keys().next().cloned() {
            self.witness.sights.insert("a crash in a trial");
            self.put_back(&job);
        }
        self.plan_ending = None;
        let cached = serde_json::to_string(&self.state).unwrap();
        self.state = serde_json::from_str(&cached).unwrap();
        self.now += TimeDelta::seconds(self.random.i64(1..3600));
        if self.once_in(6) {
            self.checkout.bugs.insert("owner".to_owned());
        }
    }

    fn run(&mut self) -> Result<(), Crash> {
        let start = RunStart {
            continued: self.state.run.is_open(),
            caps: self.scene.caps,
            rate: self.scene.rate,
            proof: self.scene.proof,
            mode: match self.scene.way {
                Way::Plan => Mode::Plan,
                Way::Queue | Way::Parallel(_) => Mode::Queue,
            },
            ..RunStart::default()
        };
        self.record(RUN, Event::RunStarted(start))?;
        loop {
            self.turns += 1;
            assert!(self.turns < MAX_TURNS, "the run does not end");
            self.let_the_owner_act()?;
            let rules = self.scene.run_rules();
            let running = self.jobs.len();
            match scheduler::next(&self.state, &rules, &self.offer(), running, self.now) {
                RunStep::Start(task) => self.start(&task)?,
                RunStep::Inspect => self.inspect()?,
                RunStep::Wait => self.let_a_job_act()?,
                RunStep::Refill => unreachable!("no source here offers that"),
                RunStep::AwaitAnswer(_) => unreachable!("no worker here asks a question"),
                RunStep::End(conclusion) => return self.end(&conclusion),
            }
        }
    }

    fn offer(&self) -> Offer {
        if let Some(ending) = self.plan_ending.clone() {
            let (ready, outlook) = (Vec::new(), Outlook::Ended(ending));
            return Offer { ready, outlook };
        }
        let running: Vec<String> = self.jobs.iter().map(|job| job.id().to_owned()).collect();
        let ready = tasks::ready(&self.queue, &running).into_iter();
        let is_completed = |task: &&Task| task.status == Status::Completed;
        Offer {
            ready: ready.map(|task| task.id.clone()).collect(),
            outlook: Outlook::QueueOver(QueueSummary {
                total: self.queue.len(),
                completed: self.queue.iter().filter(is_completed).count(),
            }),
        }
    }

    fn start(&mut self, task: &str) -> Result<(), Crash> {
        self.witness.task_starts(task, &self.scene);
        self.jobs.push(Job::new(self.rules_of(task)));
        self.record(task, Event::TaskTaken)
    }

    fn rules_of(&self, id: &str) -> Rules {
        let mut rules = self.scene.rules(id);
        let is_a_part = |task: &&Task| task.parent.as_deref() == Some(id);
        let mut parts = self.queue.iter().filter(is_a_part);
        let failed_part = parts.find(|part| part.status.has_failed());
        rules.failed_part = failed_part.map(|part| part.id.clone());

        if self.queue.iter().any(|task| task.id == id && task.complex) {
            let job = self.state.jobs.get(id);
            let parts = match job.filter(|job| !job.split.subtasks.is_empty()) {
                Some(_) => Parts::Over { incomplete: 0 },
                None => Parts::NotMade,
            };
            rules.needs_review = true;
            rules.work = Work::Split(Orchestration {
                researches: true,
                joins_results: false,
                parts,
            });
        }
        rules
    }

    /// Lets one job take a step, in any order. If none can, time passes.
    fn let_a_job_act(&mut self) -> Result<(), Crash> {
        self.random.shuffle(&mut self.jobs);
        let mut wake = self.now + LONGEST_LEAP;
        for place in 0..self.jobs.len() {
            let mut job = self.jobs.remove(place);
            let turn = steps::take_a_turn(self, &mut job)?;
            if !matches!(turn, Turn::Left) {
                self.jobs.insert(place, job);
            }
            match turn {
                Turn::Acted | Turn::Left => return Ok(()),
                Turn::Waits(until) => wake = wake.min(until.unwrap_or(wake)),
            }
        }
        self.now = wake;
        Ok(())
    }

    fn let_the_owner_act(&mut self) -> Result<(), Crash> {
        if self.state.run.paused && self.once_in(20) {
            return self.record(RUN, Event::Resumed);
        }
        if self.orders == MAX_ORDERS || !self.once_in(50) {
            return Ok(());
        }
        self.orders += 1;
        let order = match self.random.u32(..20) {
            0 => Event::StopAsked { now: true },
            1 => Event::StopAsked { now: false },
            2..=3 => Event::Paused,
            4 => Event::HandoverAsked,
            _ => self.message(),
        };
        self.record(RUN, order)
    }

    fn message(&mut self) -> Event {
        use Delivery::{Collect, Followup, Interrupt, Steer};
        let mut task = None;
        if self.once_in(4) {
            task = self.random.choice(&self.queue).map(|task| task.id.clone());
        }
        let running = self.state.run.running().map(|row| row.id.as_str());
        let to = running.filter(|job| task.as_deref().is_none_or(|task| task == *job));
        self.witness.message_is_sent(self.state.seq + 1, to);
        Event::MessageSent {
            text: "mind the tabs".to_owned(),
            mode: *self
                .random
                .choice(&[Steer, Collect, Followup, Interrupt])
                .unwrap(),
            task,
            live: true,
        }
    }

    fn inspect(&mut self) -> Result<(), Crash> {
        if self.scene.has_check {
            let failed = self.state.run.failed_in_checkout.clone();
            let baseline = failed.map(|task| task.baseline);
            let check = steps::run_check(self, RUN, Occasion::Whole, baseline);
            self.record(RUN, Event::CheckEnded(check))?;
        }
        let mut suspects = self.state.suspects.of(CHECKOUT).to_vec();
        suspects.retain(|suspect| steps::still_stands(suspect, &self.checkout));
        self.record(RUN, Event::SuspectsChanged { suspects })?;
        let facts = Facts {
            tree: self.checkout.tree(),
            ..Facts::default()
        };
        self.record(RUN, Event::FactsObserved(facts))
    }

    fn end(&mut self, conclusion: &RunConclusion) -> Result<(), Crash> {
        let (outcome, reason) = conclusion.outcome_and_reason();
        assert!(self.jobs.is_empty(), "the run ends while a job is running");
        self.witness.ends(outcome, &self.checkout);
        self.witness.run_ends(outcome);
        assert!(self.swapped.is_empty(), "the run ends with files swapped");
        self.witness.sights.insert(outcome.into());
        if outcome.is_finish() && self.scene.way != Way::Plan {
            let is_completed = |task: &Task| task.status == Status::Completed;
            assert!(self.queue.iter().all(is_completed), "a task is left over");
        }
        let end = RunEnd {
            ending: ending(outcome, reason),
            spent: self.state.run.spent,
            seconds: 0.0,
            files_changed: 0,
        };
        self.record(RUN, Event::RunEnded(end))
    }

    /// Returns the files that a job works on. The run itself works on the checkout.
    pub fn files_of(&mut self, job: &str) -> &mut Files {
        if job == RUN || !self.scene.merges() {
            return &mut self.checkout;
        }
        &mut self.worktree_of(job).files
    }

    /// Brings back the files of a job's trial, if it is in one.
    pub fn put_back(&mut self, job: &str) {
        if let Some(files) = self.swapped.remove(job) {
            *self.files_of(job) = files;
        }
    }

    pub fn worktree_of(&mut self, job: &str) -> &mut Worktree {
        let worktree = self.worktrees.entry(job.to_owned());
        worktree.or_insert_with(|| Worktree {
            files: self.checkout.clone(),
            fork: self.checkout.clone(),
        })
    }

    pub fn task(&mut self, id: &str) -> &mut Task {
        self.queue.iter_mut().find(|task| task.id == id).unwrap()
    }
}
