//! `ralph room serve`: the inboxes of a control room, as a source for the scheduler.

mod route;
mod task;

use crate::room::servers::{serving_lock, stores};
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::scheduler::{Source, schedule};
use super::{Flow, Hold, Listener, Run};
use crate::exec::process;
use crate::journal::lock::Lock;
use crate::journal::views::Views;
use crate::policy::event::{Mode, RUN};
use crate::policy::outcome::{Ending, NEEDS_APPROVAL, Outcome};
use crate::policy::plan::Count;
use crate::room::letter::COMPLETED;
use crate::room::mailbox::{Claim, Folder};
use crate::room::{Agent, Room};
use crate::text::{self, count};

/// A file that changed this recently may still be being written; and for longer, if it is not yet a whole task.
const SETTLE: Duration = Duration::from_millis(600);
const SETTLE_BROKEN: Duration = Duration::from_secs(3);
const LANES: u32 = 4;

struct Server {
    run: Rc<Run>,
    room: RefCell<Rc<Room>>,
    registry_changed: Cell<Option<SystemTime>>,
    /// Empty for all.
    names: Vec<String>,
    once: bool,
    serving: RefCell<HashMap<String, Lock>>,
    /// What each file of an inbox was found to be, and when it had last changed.
    seen: RefCell<HashMap<PathBuf, (SystemTime, Option<u8>)>>,
    /// A task may become free to take: its writer or another server is busy. And since when nothing else happened.
    expecting: Cell<Option<Duration>>,
    quiet_since: Cell<Instant>,
    results: RefCell<BTreeMap<&'static str, u32>>,
    all_verified: Cell<bool>,
    /// Agents whose worker cannot run, with why. Their inboxes are left alone, until the registry changes.
    down: RefCell<BTreeMap<String, Ending>>,
}

/// A claimed task, and the right to its agent's folder.
struct Taken {
    agent: Agent,
    claim: Claim,
    _workdir: Lock,
}

pub async fn serve(
    room: Room,
    names: Vec<String>,
    once: bool,
    listener: Rc<dyn Listener>,
) -> Result<Ending> {
    for name in &names {
        room.agent(name)?;
    }
    let project = room.project().await?;
    project.prepare().await?;
    let mut free =
        stores(&project.repo.store).filter_map(|store| Hold::try_take(&store).transpose());
    let hold = free
        .next()
        .transpose()?
        .ok_or_else(|| anyhow::anyhow!("the room has too many servers"))?;
    drop(free);
    let views = Views {
        folder: if hold.store == project.repo.store {
            project.layout.own("")
        } else {
            hold.store.clone()
        },
    };
    let run = Run::new(hold, project, views, room.settings.clone(), listener);
    let server = Server {
        run: run.clone(),
        room: Rc::new(room).into(),
        registry_changed: Cell::default(),
        names,
        once,
        serving: RefCell::default(),
        seen: RefCell::default(),
        expecting: Cell::default(),
        quiet_since: Instant::now().into(),
        results: RefCell::default(),
        all_verified: true.into(),
        down: RefCell::default(),
    };
    let lanes = run.settings.parallel.unwrap_or(LANES) as usize;
    run.perform(Mode::Bus, Count::default(), async {
        Ok(schedule(&run, Rc::new(server), lanes).await)
    })
    .await
}

impl Server {
    /// The room, read again if its registry has changed.
    fn room(&self) -> Result<Rc<Room>> {
        let room = self.room.borrow().clone();
        let changed = room
            .registry()
            .metadata()
            .and_then(|meta| meta.modified())
            .ok();
        if self.registry_changed.replace(changed) == changed {
            return Ok(room);
        }
        self.down.borrow_mut().clear();
        match room.reload() {
            Ok(new) => *self.room.borrow_mut() = Rc::new(new),
            Err(error) => self
                .run
                .warn(RUN, format!("{error:#}; the agents stay as they were"))?,
        }
        let (room, mut serving) = (self.room.borrow().clone(), self.serving.borrow_mut());
        serving.retain(|name, _| room.agent(name).is_ok());
        for agent in self
            .served(&room)
            .filter(|agent| !serving.contains_key(&agent.name))
            .collect::<Vec<_>>()
        {
            serving.insert(
                agent.name.clone(),
                Lock::wait_for(&serving_lock(&self.run.store, &agent.name))?,
            );
        }
        Ok(room)
    }

    fn served<'a>(&self, room: &'a Room) -> impl Iterator<Item = &'a Agent> {
        room.agents
            .iter()
            .filter(|agent| self.names.is_empty() || self.names.contains(&agent.name))
    }

    fn expect(&self, patience: Duration) {
        self.expecting.set(self.expecting.get().max(Some(patience)));
    }

    /// The tasks of an inbox that are ready, with their rank and age.
    fn arrivals(&self, agent: &Agent) -> Vec<(u8, SystemTime, String)> {
        let mut seen = self.seen.borrow_mut();
        let ready = agent
            .mailbox
            .list(Folder::Inbox)
            .into_iter()
            .filter_map(|name| {
                let path = agent.mailbox.path(Folder::Inbox, &name);
                let changed = path.metadata().and_then(|meta| meta.modified()).ok()?;
                if let Some((_, rank)) = seen.get(&path).filter(|(then, _)| *then == changed) {
                    return Some(((*rank)?, changed, name));
                }
                let task = agent.mailbox.letter(Folder::Inbox, &name);
                let settle = if task.as_ref().is_ok_and(|task| !task.title().is_empty()) {
                    SETTLE
                } else {
                    SETTLE_BROKEN
                };
                if changed.elapsed().is_ok_and(|age| age < settle)
                    || process::is_being_written(&path)
                {
                    self.expect(SETTLE_BROKEN + SETTLE);
                    return None;
                }
                let rank = task.map_or(Some(0), |task| (!task.is_draft).then(|| task.rank()));
                seen.insert(path, (changed, rank));
                Some((rank?, changed, name))
            });
        ready.collect()
    }

    /// The tasks in `working/` that nobody holds and that wait for nothing.
    fn resumable(&self, room: &Room, agent: &Agent) -> Result<Vec<String>> {
        let mut names = Vec::new();
        for claim in agent
            .mailbox
            .list(Folder::Working)
            .iter()
            .filter_map(|name| agent.mailbox.reclaim(name))
        {
            match agent.mailbox.answer(&claim.name) {
                Some(answer) if answer.is_waiting() => {}
                // Its server died between the result and the archive.
                Some(answer) if claim.is_answered_by(&answer) => claim.archive()?,
                // It was moved here by hand, under a name that an earlier task had.
                Some(_) => claim.give_back().map(|()| self.expect(SETTLE_BROKEN))?,
                None if route::advance(room, agent, &claim)? => names.push(claim.name),
                None => {}
            }
        }
        Ok(names)
    }

    fn ending(&self) -> Ending {
        let (results, room) = (self.results.borrow(), self.room.borrow());
        let said = |status| results.get(status).copied().unwrap_or(0);
        let (completed, failed) = (said(COMPLETED), said("failed"));
        let left: usize = self
            .served(&room)
            .map(|agent| agent.mailbox.list(Folder::Working).len())
            .sum();
        let waits = (left > 0).then(|| {
            format!(
                "{} in working/ wait for approval, or for another server",
                count(left, "task")
            )
        });
        let why = format!("the inboxes are empty: {completed} completed, {failed} failed");
        let next = "`ralph room results` shows the results";
        if let Some(ending) = self.down.borrow().values().next() {
            return ending.clone();
        }
        let needs_approval = |agent: &Agent| {
            agent.mailbox.list(Folder::Working).iter().any(|name| {
                agent
                    .mailbox
                    .answer(name)
                    .is_some_and(|answer| answer.is_waiting())
            })
        };
        match (failed, self.served(&room).any(needs_approval)) {
            (1.., _) => Ending::new(Outcome::Stuck, "tasks_failed", why, next),
            (_, true) => Ending::new(
                Outcome::NeedsReview,
                NEEDS_APPROVAL,
                "a task waits for approval",
                "`ralph room results` shows what for; then `ralph room approve ID` or `ralph room reject ID \"why\"`",
            ),
            _ => Ending::new(
                if completed > 0 && self.all_verified.get() { Outcome::Verified } else { Outcome::Unverified },
                "inboxes_empty",
                why,
                next,
            ),
        }
        .with(waits)
    }
}

impl Source for Server {
    type Task = Taken;

    fn pick(&self, running: &[String]) -> Flow<Option<(String, Taken)>> {
        let (room, mut candidates) = (self.room()?, Vec::new());
        self.expecting.set(None);
        for agent in self.served(&room).filter(|agent| {
            !running.contains(&agent.name) && !self.down.borrow().contains_key(&agent.name)
        }) {
            candidates.extend(
                self.resumable(&room, agent)?
                    .into_iter()
                    .map(|name| (None, name, agent)),
            );
            candidates.extend(
                self.arrivals(agent)
                    .into_iter()
                    .min()
                    .map(|(rank, changed, name)| (Some((rank, changed)), name, agent)),
            );
        }
        candidates.sort_by_key(|(order, ..)| *order);
        for (order, name, agent) in candidates {
            self.run.may_go_on()?;
            self.expect(Duration::MAX);
            // One task at a time in a folder, or each would be judged by the other's changes.
            let folder = self.run.project.repo.store.join(format!(
                "workdirs/{}.lock",
                text::slug(&agent.workdir.to_string_lossy())
            ));
            let Some(workdir) = Lock::take(&folder)? else {
                continue;
            };
            self.seen
                .borrow_mut()
                .remove(&agent.mailbox.path(Folder::Inbox, &name));
            let claim = if order.is_some() {
                agent.mailbox.claim(&name)?
            } else {
                agent.mailbox.reclaim(&name)
            };
            if let Some(claim) = claim.filter(|claim| agent.mailbox.answer(&claim.name).is_none()) {
                return Ok(Some((
                    agent.name.clone(),
                    Taken {
                        agent: agent.clone(),
                        claim,
                        _workdir: workdir,
                    },
                )));
            }
        }
        if running.is_empty() && self.expecting.get().is_none() {
            self.seen.borrow_mut().retain(|path, _| path.exists());
        }
        Ok(None)
    }

    async fn perform(self: Rc<Self>, taken: Taken) -> Flow<()> {
        let worked = self.take(&taken.agent, taken.claim).await;
        self.quiet_since.set(Instant::now());
        worked
    }

    async fn idle(&self) -> Flow<()> {
        let expects_more = self
            .expecting
            .get()
            .is_some_and(|patience| self.quiet_since.get().elapsed() < patience);
        let all_down = !self.down.borrow().is_empty()
            && self.down.borrow().len() == self.serving.borrow().len();
        if all_down || (self.once && !expects_more) {
            Err(self.ending())
        } else {
            self.run.may_go_on()
        }
    }
}
