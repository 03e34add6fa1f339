//! The inboxes of a control room's agents.
//!
//! Several servers may work one room, each with a journal of its own. So all that another server
//! needs to carry a task on is kept on the bus, and a claim on a task is a lock on its file.

mod assign;
mod inbox;
mod parts;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use anyhow::{Context, Result};
use async_trait::async_trait;

use self::inbox::{Candidate, Inboxes};
use super::{Alert, Assignment, Ended, Source};
use crate::journal::lock::Lock;
use crate::policy::conclusion::Conclusion;
use crate::policy::event::{Event, Mode, RUN, Subtask};
use crate::policy::outcome::Ending;
use crate::policy::plan::Count;
use crate::policy::rules::{Failures, OwnErrors};
use crate::policy::scheduler::{Offer, Outlook, RunRules, Served};
use crate::policy::tasks::{Status, Task};
use crate::recorder::Recorder;
use crate::room::letter::{Answer, COMPLETED, FAILED, Letter, WAITING};
use crate::room::mailbox::{Claim, Folder};
use crate::room::servers::serving_lock;
use crate::room::{Agent, Room};
use crate::text;
use crate::wording::{BusResult, Notice, Phrase};

/// How many tasks a server works at once, unless `parallel` says otherwise.
const USUAL_LANES: u32 = 4;
const MAX_ID_BYTES: usize = 200;
/// Any error fails only the task that meets it, and a task that has failed has its answer.
const FAILURES: Failures = Failures {
    own_errors: OwnErrors::All,
    are_final: true,
};

/// What a server is asked to do.
pub struct Service {
    /// The agents to serve. With none, it serves them all.
    pub agents: Vec<String>,
    /// Whether it ends once their inboxes are empty.
    pub once: bool,
}

pub(crate) struct BusSource {
    recorder: Rc<Recorder>,
    service: Service,
    /// The folder of this server's journal.
    store: PathBuf,
    /// The folder of the locks that all the room's servers share.
    shared_store: PathBuf,
    room: RefCell<Rc<Room>>,
    registry_modified: Cell<Option<SystemTime>>,
    /// The lock that shows each agent as served, by its name.
    serving: RefCell<HashMap<String, Lock>>,
    /// The agents whose worker cannot run, with why. Their inboxes wait until the registry changes.
    set_aside: RefCell<BTreeMap<String, Ending>>,
    inboxes: RefCell<Inboxes>,
    /// The tasks of the latest offer.
    offered: RefCell<Vec<Candidate>>,
    /// The tasks that are being worked, by the ids of their jobs.
    held: RefCell<HashMap<String, Held>>,
    summary: RefCell<Served>,
}

/// A task that this server has claimed.
struct Held {
    agent: Agent,
    claim: Claim,
    /// The task, or why its file cannot be read.
    letter: Result<Letter, String>,
    /// The id that its answer gives.
    task_id: String,
    /// Only one task at a time works in a folder, or each would be judged by the other's changes.
    _workdir: Lock,
}

impl BusSource {
    pub fn new(
        recorder: Rc<Recorder>,
        room: Room,
        service: Service,
        store: &Path,
        shared_store: &Path,
    ) -> Self {
        Self {
            recorder,
            service,
            store: store.to_owned(),
            shared_store: shared_store.to_owned(),
            room: RefCell::new(Rc::new(room)),
            registry_modified: Cell::default(),
            serving: RefCell::default(),
            set_aside: RefCell::default(),
            inboxes: RefCell::new(Inboxes::new()),
            offered: RefCell::default(),
            held: RefCell::default(),
            summary: RefCell::default(),
        }
    }

    fn room(&self) -> Rc<Room> {
        self.room.borrow().clone()
    }

    fn served<'a>(&self, room: &'a Room) -> impl Iterator<Item = &'a Agent> {
        let names = &self.service.agents;
        let is_served = move |agent: &&Agent| names.is_empty() || names.contains(&agent.name);
        room.agents.iter().filter(is_served)
    }

    /// Reads the registry again if it has changed, and serves the agents that it now has.
    fn follow_the_registry(&self) -> Result<()> {
        let metadata = self.room().registry().metadata();
        let modified = metadata.and_then(|metadata| metadata.modified()).ok();
        if self.registry_modified.replace(modified) == modified {
            return Ok(());
        }
        self.set_aside.borrow_mut().clear();
        match self.room().reload() {
            Ok(room) => _ = self.room.replace(Rc::new(room)),
            Err(error) => {
                let notice = Notice::RegistryBroken(format!("{error:#}"));
                self.recorder.notice(RUN, &notice)?;
            }
        }
        let room = self.room();
        let mut serving = self.serving.borrow_mut();
        serving.retain(|name, _| room.agent(name).is_ok());
        for agent in self.served(&room) {
            if !serving.contains_key(&agent.name) {
                let lock = Lock::wait_for(&serving_lock(&self.store, &agent.name))?;
                serving.insert(agent.name.clone(), lock);
            }
        }
        Ok(())
    }

    fn is_free(&self, agent: &Agent) -> bool {
        let held = self.held.borrow();
        let is_busy = held.values().any(|task| task.agent.name == agent.name);
        !is_busy && !self.set_aside.borrow().contains_key(&agent.name)
    }

    fn outlook(&self, room: &Room) -> Outlook {
        let set_aside = self.set_aside.borrow();
        let has_run_dry = self.service.once && !self.inboxes.borrow().expects_more();
        let has_nobody_left = set_aside.len() == self.serving.borrow().len();
        match set_aside.values().next() {
            Some(ending) if has_run_dry || has_nobody_left => Outlook::Ended(ending.clone()),
            None if has_run_dry => Outlook::BusOver(self.summary(room)),
            _ => Outlook::Open,
        }
    }

    fn summary(&self, room: &Room) -> Served {
        let mut summary = *self.summary.borrow();
        for Agent { mailbox, .. } in self.served(room) {
            for name in mailbox.list(Folder::Working) {
                summary.left += 1;
                let answer = mailbox.answer(&name);
                summary.awaits_approval |= answer.is_some_and(|answer| answer.is_waiting());
            }
        }
        summary
    }

    /// Leaves an agent's inbox alone, so that a fault that each of its tasks would meet fails only
    /// the first of them.
    fn set_agent_aside(&self, agent: &str, ending: &Ending) -> Result<()> {
        let why = &ending.why;
        let ending = Ending {
            why: self.recorder.phrase(Phrase::AgentCannotWork { agent, why }),
            ..ending.clone()
        };
        self.set_aside.borrow_mut().insert(agent.into(), ending);
        let notice = Notice::AgentSetAside(agent.into());
        self.recorder.notice(RUN, &notice)
    }

    /// Lets go of a task that is no longer worked.
    fn release(&self, job: &str) -> Result<Held> {
        self.inboxes.borrow_mut().note_activity();
        let held = self.held.borrow_mut().remove(job);
        held.with_context(|| format!("the task {job} is not claimed"))
    }

    fn answer(&self, held: &Held, ended: &Ended, status: &str) -> Answer {
        let whole_path = |file: &String| held.agent.workdir.join(file).display().to_string();
        let files: Vec<String> = ended.files.iter().map(whole_path).collect();
        let facts = self.recorder.wording().bus_result(&BusResult {
            task_id: &held.task_id,
            end: ended.end,
            conclusion: ended.conclusion,
            has_started: ended.has_started,
            files: &files,
        });
        let sender = held
            .letter
            .as_ref()
            .map(|letter| letter.created_by.as_str());
        let is_sender = |agent: &Agent| Ok(agent.name.as_str()) == sender;
        let room = self.room();
        let mut orchestrators = room.agents.iter().filter(|agent| agent.orchestrator);
        let message = &ended.end.result;
        Answer {
            verified: ended.end.ending.outcome.is_verified(),
            needs_orchestrator_review: orchestrators.any(is_sender),
            ..Answer::new(&held.task_id, &held.agent.name, status, message, facts)
        }
    }

    fn alert(&self, job: &str, answer: &Answer) -> Result<Alert> {
        let notice = Notice::AwaitsApproval {
            agent: answer.completed_by.clone(),
            task: answer.task_id.clone(),
            request: answer.summary(),
        };
        self.recorder.notice(job, &notice)?;
        Ok(Alert {
            task_id: answer.task_id.clone(),
            text: self.recorder.wording().notice(&notice),
        })
    }
}

/// Returns the id of the job for an agent's file, such as `dev/fix-login`.
fn job_id(agent: &Agent, file: &str) -> String {
    format!("{}/{}", agent.name, stem(file))
}

fn stem(file: &str) -> &str {
    file.rsplit_once('.').map_or(file, |(stem, _)| stem)
}

#[async_trait(?Send)]
impl Source for BusSource {
    fn outline(&self) -> (Mode, Count) {
        (Mode::Bus, Count::default())
    }

    fn rules(&self) -> RunRules {
        RunRules {
            lanes: self.room().settings.parallel.unwrap_or(USUAL_LANES) as usize,
            max_tasks: None,
            checks_checkout: false,
            failures: FAILURES,
        }
    }

    fn offer(&self, _running: &[String]) -> Result<Offer> {
        self.follow_the_registry()?;
        let room = self.room();
        let free_agents = self.served(&room).filter(|agent| self.is_free(agent));
        let candidates = self.inboxes.borrow_mut().look(&room, free_agents)?;
        let ids = candidates
            .iter()
            .map(|task| job_id(&task.agent, &task.file));
        let offer = Offer {
            ready: ids.collect(),
            outlook: self.outlook(&room),
        };
        self.offered.replace(candidates);
        Ok(offer)
    }

    fn take(&self, offered: &str) -> Result<Option<Task>> {
        let candidates = self.offered.take();
        let is_it = |task: &Candidate| job_id(&task.agent, &task.file) == offered;
        let Some(candidate) = candidates.into_iter().find(is_it) else {
            return Ok(None);
        };
        let folder = text::slug(&candidate.agent.workdir.to_string_lossy());
        let lock = self.shared_store.join(format!("workdirs/{folder}.lock"));
        let Some(workdir) = Lock::take(&lock)? else {
            return Ok(None);
        };
        let Some(claim) = self.inboxes.borrow_mut().claim(&candidate)? else {
            return Ok(None);
        };

        let name = stem(&claim.name);
        let mut letter = claim.mailbox.letter(Folder::Working, &claim.name);
        let mut task = Task::new(&job_id(&candidate.agent, &claim.name), name);
        let mut task_id = name.to_owned();
        if let Ok(letter) = &mut letter {
            if letter.id.is_empty() {
                letter.id = text::slug(name);
            }
            task.title = letter.title();
            task_id = text::line(&letter.id, MAX_ID_BYTES);
        }
        let held = Held {
            agent: candidate.agent,
            claim,
            letter,
            task_id,
            _workdir: workdir,
        };
        self.held.borrow_mut().insert(task.id.clone(), held);
        Ok(Some(task))
    }

    async fn assign(&self, task: &Task) -> Result<Assignment> {
        let room = self.room();
        let (agent, file, letter) = {
            let held = self.held.borrow();
            let held = held.get(&task.id).context("the task is not claimed")?;
            (
                held.agent.clone(),
                held.claim.name.clone(),
                held.letter.clone(),
            )
        };
        assign::assignment(&room, &agent, &file, letter, task).await
    }

    fn hand_out(&self, task: &Task, subtasks: &[Subtask]) -> Result<()> {
        // If this fails, the task is still held, and gets that error for its answer.
        if let Some(Held { agent, claim, .. }) = self.held.borrow().get(&task.id) {
            parts::keep(agent, &claim.name, subtasks)?;
            parts::send_those_due(&self.room(), agent, &claim.name)?;
        }
        self.release(&task.id).map(drop)
    }

    async fn conclude(&self, ended: &Ended) -> Result<Option<Alert>> {
        let job = &ended.task.id;
        let ending = &ended.end.ending;
        let held = self.release(job)?;
        if ended.conclusion.would_fail_every_task() {
            self.set_agent_aside(&held.agent.name, ending)?;
        }
        let (word, status) = match (Status::after(ending), ended.conclusion) {
            // It is the server that ends, and the task waits for the next one.
            (Status::Pending, _) => return held.claim.give_back().map(|()| None),
            (_, Conclusion::NeedsApproval) => (WAITING, Status::Pending),
            (Status::Completed, _) => (COMPLETED, Status::Completed),
            _ => (FAILED, Status::Failed),
        };
        let answer = self.answer(&held, ended, word);
        held.claim.answer(&answer)?;
        let title = ended.task.title.clone();
        let changed = Event::TaskChanged { title, status };
        self.recorder.record(job, changed)?;

        match status {
            Status::Completed => self.summary.borrow_mut().add_completed(ended.end),
            Status::Failed => self.summary.borrow_mut().failed += 1,
            _ => return self.alert(job, &answer).map(Some),
        }
        Ok(None)
    }
}
