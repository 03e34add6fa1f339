//! Does the steps of a job in the fake world, and records the events that the real driver would.

mod calls;
mod checks;
mod landing;
mod proof;

use chrono::TimeDelta;
use ralph::policy::Time;
use ralph::policy::breaker::Thresholds;
use ralph::policy::check::Occasion;
use ralph::policy::conclusion::End;
use ralph::policy::event::{Cut, Event, Facts, Finish, Hook, JobEnd, JobStart, Refused};
use ralph::policy::job::OpenStep;
use ralph::policy::next::next;
use ralph::policy::plan::Count;
use ralph::policy::proof::Trial;
use ralph::policy::rules::Rules;
use ralph::policy::step::Step;
use ralph::policy::suspects::{CHECKOUT, Suspect};
use ralph::policy::tasks::{Status, Task};

use self::calls::Call;
pub use self::checks::run_check;
use super::files::Files;
use super::night::{Crash, Night, ending};
use super::scene::{Way, task};

pub struct Job {
    rules: Rules,
    /// The step that is under way, and when it ends by itself.
    under_way: Option<(UnderWay, Time)>,
}

enum UnderWay {
    Call(Call),
    Check(Occasion),
    Trial(Trial),
    Hook(Hook),
    Merge,
    Landing(Finish),
}

pub enum Turn {
    Acted,
    /// It can do nothing, at the latest until this time.
    Waits(Option<Time>),
    /// It has ended, or rests.
    Left,
}

impl Job {
    pub fn new(rules: Rules) -> Self {
        let under_way = None;
        Self { rules, under_way }
    }

    pub fn id(&self) -> &str {
        &self.rules.job
    }

    fn begin(&mut self, step: UnderWay, seconds: i64, night: &Night) {
        self.under_way = Some((step, night.now + TimeDelta::seconds(seconds)));
    }
}

/// Asks the core for the job's next step, and does it.
pub fn take_a_turn(night: &mut Night, job: &mut Job) -> Result<Turn, Crash> {
    let id = &job.id().to_owned();
    let step = next(&night.state, &job.rules, night.now);
    let is_in_a_trial = night.swapped.contains_key(id);
    let only_watches = matches!(step, Step::Continue | Step::Cancel(_));
    assert!(
        only_watches || !is_in_a_trial,
        "{step:?} with files swapped"
    );
    match step {
        Step::Start { afresh } => start(night, id, afresh)?,
        Step::Recover => recover(night, id)?,
        Step::Observe => observe(night, id)?,
        Step::Check(occasion) => {
            job.begin(UnderWay::Check(occasion), night.random.i64(1..120), night);
            let command = String::new();
            night.record(id, Event::CheckStarted { occasion, command })?;
        }
        Step::Trial(trial) => proof::start(night, job, trial)?,
        Step::Weigh => proof::weigh(night, &job.rules)?,
        Step::Hook(hook) => {
            job.begin(UnderWay::Hook(hook), night.random.i64(1..30), night);
            night.record(id, Event::HookStarted { hook })?;
        }
        Step::Call(plan) => calls::start_loop(night, job, plan)?,
        Step::Ask {
            question,
            allowance,
        } => calls::start_question(night, job, question, allowance)?,
        Step::Refuse { refusal, counts } => {
            let refused = Refused {
                refusal,
                reason: String::new(),
                details: Vec::new(),
                counts,
            };
            night.record(id, Event::Refused(refused))?;
        }
        Step::AnnounceBreaker => {
            let to = night.state.jobs[id].tally.breaker();
            let reason = String::new();
            night.record(id, Event::BreakerChanged { to, reason })?;
        }
        Step::LiftBreaker(_) => {
            let reason = String::new();
            night.record(id, Event::BreakerLifted { reason })?;
        }
        Step::Mark(status) => mark(night, id, status)?,
        Step::Refine => calls::plan_subtasks(night, id)?,
        Step::CommitItems => landing::commit(night, id)?,
        Step::TakeInBase => {
            job.begin(UnderWay::Merge, 1, night);
            night.record(id, Event::MergeStarted)?;
        }
        Step::Land(pass) => landing::start(night, job, pass)?,
        Step::Record(event) => {
            if matches!(*event, Event::WaitStarted(_)) {
                night.witness.sights.insert("a wait");
            }
            night.record(id, *event)?;
        }
        Step::Wait(until) => return Ok(Turn::Waits(until)),
        Step::HandOut => return hand_out(night, id).map(|()| Turn::Left),
        Step::End(ended) => return end(night, id, &ended).map(|()| Turn::Left),
        Step::Cancel(cut) => complete(night, job, Some(cut))?,
        Step::Continue => match job.under_way {
            Some((_, ends_at)) if night.now < ends_at => return Ok(Turn::Waits(Some(ends_at))),
            _ => complete(night, job, None)?,
        },
    }
    Ok(Turn::Acted)
}

/// Ends the step that is under way. As in the real driver, a merge and a landing are never cut.
fn complete(night: &mut Night, job: &mut Job, cut: Option<Cut>) -> Result<(), Crash> {
    let (step, _) = job.under_way.take().expect("a step is under way");
    let id = job.id();
    match step {
        UnderWay::Call(call) => calls::end(night, id, call, cut),
        UnderWay::Merge => landing::take_in_base(night, id),
        UnderWay::Landing(finish) => landing::land(night, id, &finish),
        _ if cut.is_some() => {
            night.put_back(id);
            night.record(id, Event::StepAbandoned)
        }
        UnderWay::Trial(trial) => proof::end(night, id, trial),
        UnderWay::Check(occasion) => checks::end(night, &job.rules, occasion),
        UnderWay::Hook(hook) => {
            // A hook such as a formatter may change the files, and may break them.
            if night.once_in(10) {
                night.files_of(id).bugs.insert(format!("hook of {id}"));
            }
            let output = String::new();
            night.record(id, Event::HookEnded { hook, output })
        }
    }
}

fn start(night: &mut Night, id: &str, afresh: bool) -> Result<(), Crash> {
    let workspace = match night.scene.way {
        Way::Parallel(_) => id,
        Way::Plan | Way::Queue => CHECKOUT,
    };
    let earlier_base = night.state.jobs.get(id).map(|job| job.base.clone());
    let start = JobStart {
        held: None,
        worker: "claude".to_owned(),
        parent: night.task(id).parent.clone(),
        workspace: Some(workspace.to_owned()),
        base: earlier_base.unwrap_or(night.files_of(id).tree()),
        thresholds: Thresholds::default(),
        afresh,
        refusals: night.task(id).retry_count,
        ..JobStart::default()
    };
    night.record(id, Event::JobStarted(start))
}

fn recover(night: &mut Night, id: &str) -> Result<(), Crash> {
    let job = &night.state.jobs[id];
    match (job.call.clone(), job.open_step.clone()) {
        (Some(call), _) => calls::recover(night, id, &call.start),
        (_, Some(OpenStep::Landing(finish))) => landing::recover(night, id, &finish),
        _ => night.record(id, Event::StepAbandoned),
    }
}

fn plan(night: &mut Night, id: &str) -> Count {
    if night.scene.way != Way::Plan {
        return Count::default();
    }
    let done = usize::from(night.files_of(id).done.contains(id));
    Count { done, total: 1 }
}

/// Returns whether the change that a suspect is about has not been undone.
pub fn still_stands(suspect: &Suspect, files: &Files) -> bool {
    match &suspect.job {
        Some(job) => files.bent_tests.contains(job),
        None => files.protected_file_is_changed,
    }
}

fn observe(night: &mut Night, id: &str) -> Result<(), Crash> {
    let files = night.files_of(id).clone();
    let mut suspects = night.state.suspects_of(&night.state.jobs[id]).to_vec();
    if !suspects.iter().all(|one| still_stands(one, &files)) {
        suspects.retain(|one| still_stands(one, &files));
        night.record(id, Event::SuspectsChanged { suspects })?;
    }
    let ledger = &night.state.jobs[id].ledger;
    if !night.scene.merges() && ledger.seen != files.tree() {
        let mut old = Files::of_tree(&ledger.old);
        old.take_in(&Files::of_tree(&ledger.seen), &files);
        let (tree, changes_work) = (old.tree(), true);
        night.record(id, Event::OldStateMoved { tree, changes_work })?;
    }
    let facts = Facts {
        tree: files.tree(),
        plan: plan(night, id),
        has_new_request: false,
        fingerprint: Some(ralph::text::digest(files.tree())),
    };
    night.record(id, Event::FactsObserved(facts))
}

fn mark(night: &mut Night, id: &str, status: Status) -> Result<(), Crash> {
    let retries = night.state.jobs[id].refusals;
    night.task(id).status = status;
    night.task(id).retry_count = retries;
    let title = String::new();
    night.record(id, Event::TaskChanged { title, status })
}

fn hand_out(night: &mut Night, id: &str) -> Result<(), Crash> {
    let split = night.state.jobs[id].split.clone();
    let subtasks = split.planned.unwrap_or(split.subtasks);
    for subtask in &subtasks {
        if !night.queue.iter().any(|task| task.id == subtask.id) {
            night.queue.push(Task {
                parent: Some(id.to_owned()),
                ..task(&subtask.id)
            });
        }
    }
    night.witness.sights.insert("a split");
    night.crash_once_in(10)?;
    night.record(id, Event::Delegated { subtasks })
}

fn end(night: &mut Night, id: &str, end: &End) -> Result<(), Crash> {
    let merged = night.witness.merged_by(id).cloned();
    let files = merged.unwrap_or(night.files_of(id).clone());
    night.witness.ends(end.outcome, &files);
    night
        .witness
        .task_ends(id, end.outcome, &files, &night.scene);

    let ending = ending(end.outcome, end.reason);
    let status = Status::after(&ending);
    // The real queue is marked later, and put right from the journal if Ralph dies in between.
    if night.scene.way == Way::Plan {
        night.plan_ending = Some(ending.clone());
    } else {
        night.task(id).status = status;
        if status == Status::Completed {
            night.witness.task_is_completed(id, &night.scene);
        }
    }
    let record = JobEnd {
        files_changed: usize::from(files.tree() != night.state.jobs[id].base),
        fingerprint: ralph::text::digest(files.tree()),
        closed: end.closes,
        spent: night.state.jobs[id].spent,
        work: (String::new(), files.tree()),
        proof: night.state.jobs[id].whole_findings().map(Box::new),
        ..JobEnd::new("", ending)
    };
    night.record(id, Event::JobEnded(record))
}
