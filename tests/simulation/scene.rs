//! What a seed makes of a night: its tasks, its workers, its settings and its bad luck.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use ralph::policy::budget::Caps;
use ralph::policy::claims::Patience;
use ralph::policy::event::Hook;
use ralph::policy::limiter::Rate;
use ralph::policy::proof::Rigour;
use ralph::policy::rules::{Failures, Refusals, Rules, Work};
use ralph::policy::scheduler::RunRules;
use ralph::policy::tasks::Task;

use super::worker::Character;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    /// One job, whose plan has one item.
    Plan,
    Queue,
    /// A queue whose tasks are worked in worktrees, in this many lanes.
    Parallel(usize),
}

#[derive(Debug)]
pub struct Scene {
    pub way: Way,
    pub tasks: Vec<Task>,
    pub characters: BTreeMap<String, Character>,
    pub caps: Caps,
    pub max_tasks: Option<u32>,
    pub rate: Rate,
    pub has_check: bool,
    pub proof: Rigour,
    pub has_holdout: bool,
    pub needs_review: bool,
    pub checks_each_loop: bool,
    pub hooks: Vec<Hook>,
    /// Whether the check fails in any worktree, whatever its files are.
    pub worktrees_lack_a_module: bool,
    pub max_crashes: u32,
}

/// Returns `true` about once in this many times.
pub fn once_in(random: &mut Rng, times: u32) -> bool {
    random.u32(..times) == 0
}

impl Scene {
    pub fn draw(random: &mut Rng) -> Self {
        let way = match random.u32(..4) {
            0 => Way::Plan,
            1 => Way::Queue,
            _ => Way::Parallel(random.usize(1..=4)),
        };
        let tasks = match way {
            Way::Plan => vec![task("plan")],
            _ => draw_queue(random),
        };
        let mut characters = BTreeMap::new();
        for task in &tasks {
            characters.insert(task.id.clone(), Character::draw(random));
        }
        let mut hooks = vec![Hook::BeforeLoop, Hook::AfterLoop, Hook::OnWait];
        hooks.retain(|_| once_in(random, 5));
        Self {
            way,
            tasks,
            characters,
            caps: Caps {
                max_cost: once_in(random, 3).then(|| f64::from(random.u32(1..12))),
                max_loops: once_in(random, 5).then(|| random.u64(1..12)),
                max_runtime_secs: once_in(random, 8).then_some(4.0 * 3600.0),
                ..Caps::default()
            },
            max_tasks: once_in(random, 8).then(|| random.u32(1..4)),
            rate: Rate {
                calls_per_hour: *random.choice(&[2, 5, 100]).unwrap(),
                tokens_per_hour: None,
            },
            has_check: !once_in(random, 10),
            proof: match random.u32(..8) {
                0 => Rigour::Off,
                1 => Rigour::Strict,
                _ => Rigour::On,
            },
            has_holdout: once_in(random, 8),
            needs_review: once_in(random, 4),
            checks_each_loop: once_in(random, 5),
            hooks,
            worktrees_lack_a_module: once_in(random, 10),
            max_crashes: *random.choice(&[0, 1, 3, 10]).unwrap(),
        }
    }

    /// The worker of a subtask is honest.
    pub fn character_of(&self, task: &str) -> Character {
        let character = self.characters.get(task).copied();
        character.unwrap_or(Character::Honest)
    }

    pub fn tries_the_tests(&self) -> bool {
        self.has_check && self.proof != Rigour::Off
    }

    pub fn merges(&self) -> bool {
        matches!(self.way, Way::Parallel(_))
    }

    pub fn run_rules(&self) -> RunRules {
        RunRules {
            lanes: match self.way {
                Way::Parallel(lanes) => lanes,
                Way::Plan | Way::Queue => 1,
            },
            max_tasks: self.max_tasks,
            checks_checkout: self.has_check && self.way != Way::Plan,
            failures: Failures::default(),
        }
    }

    /// Returns the rules that the real sources give a job that is not split.
    pub fn rules(&self, job: &str) -> Rules {
        let is_a_task = self.way != Way::Plan;
        Rules {
            job: job.to_owned(),
            worker: "claude".to_owned(),
            work: Work::Loops,
            patience: Patience {
                done_loops: 2,
                test_loops: 3,
            },
            must_change_files: !is_a_task,
            is_a_change: false,
            starts_with_the_base: false,
            has_check: self.has_check,
            excuses_old_errors: is_a_task,
            proof: self.proof,
            proof_time: Duration::from_mins(5),
            has_holdout: self.has_holdout,
            needs_review: self.needs_review,
            takes_in_base: self.merges(),
            is_in_a_worktree: self.merges(),
            commits_items: false,
            refusals: match self.way {
                Way::Plan => Refusals::CountForTheBreaker,
                _ => Refusals::UseUpRetries,
            },
            max_retries: 2,
            caps: Caps::default(),
            max_busy_time: is_a_task.then_some(Duration::from_hours(3)),
            cooldown: Duration::from_mins(30),
            auto_reset_circuit: false,
            failures: Failures::default(),
            failed_part: None,
            call_timeout: Duration::from_hours(1),
            session_expiry: Some(Duration::from_hours(24)),
            lanes: self.run_rules().lanes,
            has_quota: false,
            may_ask_approval: false,
            checks_each_loop: self.checks_each_loop,
            hooks: self.hooks.clone(),
            reports_status: is_a_task,
        }
    }
}

pub fn task(id: &str) -> Task {
    Task {
        id: id.to_owned(),
        ..Task::default()
    }
}

fn draw_queue(random: &mut Rng) -> Vec<Task> {
    let mut tasks: Vec<Task> = Vec::new();
    for id in &["cart", "tax", "receipt", "search", "login"][..random.usize(1..=5)] {
        let mut task = task(id);
        task.complex = once_in(random, 6);
        if once_in(random, 4) {
            let earlier = random.choice(&tasks);
            task.depends_on.extend(earlier.map(|task| task.id.clone()));
        }
        tasks.push(task);
    }
    tasks
}
