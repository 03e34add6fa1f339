//! Finds the tasks that are free to take, in the inboxes and in `working/`.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use anyhow::Result;

use super::parts;
use crate::exec::process::is_being_written;
use crate::room::mailbox::{Claim, Folder};
use crate::room::{Agent, Room};

/// A file that changed this recently may still be being written.
const SETTLE: Duration = Duration::from_millis(600);
/// One that is not yet a whole task is given longer.
const SETTLE_IF_BROKEN: Duration = Duration::from_secs(3);
/// A file that cannot be read goes first, since its answer costs nothing.
const RANK_IF_BROKEN: u8 = 0;

/// A task that may be free to take.
pub(super) struct Candidate {
    pub agent: Agent,
    pub file: String,
    /// Its place in line. One that is in `working/` already has none, and goes before all others.
    arrival: Option<Arrival>,
}

/// A lower rank goes first, and of two with the same rank the older.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Arrival {
    rank: u8,
    modified: SystemTime,
}

/// What a file of an inbox was found to be, so that it is not read at every look.
struct KnownFile {
    modified: SystemTime,
    /// It is `None` for a draft.
    rank: Option<u8>,
}

pub(super) struct Inboxes {
    known: HashMap<PathBuf, KnownFile>,
    /// For how long after the last activity the latest look gave reason to expect another task.
    patience: Duration,
    last_activity: Instant,
}

impl Inboxes {
    pub fn new() -> Self {
        Self {
            known: HashMap::new(),
            patience: Duration::ZERO,
            last_activity: Instant::now(),
        }
    }

    pub fn note_activity(&mut self) {
        self.last_activity = Instant::now();
    }

    /// Returns whether a task may yet become free, since its writer or another server is busy.
    pub fn expects_more(&self) -> bool {
        self.last_activity.elapsed() < self.patience
    }

    fn expect_more_for(&mut self, patience: Duration) {
        self.patience = self.patience.max(patience);
    }

    /// Returns the tasks that these agents could work next, the most urgent first.
    pub fn look<'a>(
        &mut self,
        room: &Room,
        agents: impl Iterator<Item = &'a Agent>,
    ) -> Result<Vec<Candidate>> {
        self.patience = Duration::ZERO;
        let mut candidates = Vec::new();
        for agent in agents {
            let candidate = |file, arrival| Candidate {
                agent: agent.clone(),
                file,
                arrival,
            };
            for file in self.resumable(room, agent)? {
                candidates.push(candidate(file, None));
            }
            if let Some((arrival, file)) = self.first_arrival(agent) {
                candidates.push(candidate(file, Some(arrival)));
            }
        }
        candidates.sort_by_key(|candidate| candidate.arrival);
        if candidates.is_empty() {
            self.known.retain(|path, _| path.exists());
        } else {
            // If this server cannot take one now, it will be able to once another has finished.
            self.expect_more_for(Duration::MAX);
        }
        Ok(candidates)
    }

    /// Claims a task. Returns `None` if another server has taken it, or has answered it meanwhile.
    pub fn claim(&mut self, candidate: &Candidate) -> Result<Option<Claim>> {
        let Candidate { agent, file, .. } = candidate;
        let mailbox = &agent.mailbox;
        self.known.remove(&mailbox.path(Folder::Inbox, file));
        let claim = match candidate.arrival {
            Some(_) => mailbox.claim(file)?,
            None => mailbox.reclaim(file),
        };
        Ok(claim.filter(|claim| mailbox.answer(&claim.name).is_none()))
    }

    /// Returns the tasks in `working/` that nobody holds and that wait for nothing.
    fn resumable(&mut self, room: &Room, agent: &Agent) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for file in agent.mailbox.list(Folder::Working) {
            let Some(claim) = agent.mailbox.reclaim(&file) else {
                continue;
            };
            match agent.mailbox.answer(&file) {
                Some(answer) if answer.is_waiting() => {}
                // Its server died between writing the answer and archiving the task.
                Some(answer) if claim.is_answered_by(&answer) => claim.archive()?,
                // It was moved here by hand, under a name that an earlier task had.
                Some(_) => {
                    claim.give_back()?;
                    self.expect_more_for(SETTLE_IF_BROKEN);
                }
                None if parts::send_those_due(room, agent, &file)?.waits_for_results() => {}
                None => files.push(file),
            }
        }
        Ok(files)
    }

    /// Returns the most urgent task of an agent's inbox.
    fn first_arrival(&mut self, agent: &Agent) -> Option<(Arrival, String)> {
        let files = agent.mailbox.list(Folder::Inbox).into_iter();
        let arrivals = files.filter_map(|file| Some((self.arrival(agent, &file)?, file)));
        arrivals.min()
    }

    /// Returns a file's place in line, unless it is a draft or may still be being written.
    fn arrival(&mut self, agent: &Agent, file: &str) -> Option<Arrival> {
        let path = agent.mailbox.path(Folder::Inbox, file);
        let modified = path.metadata().ok()?.modified().ok()?;
        if let Some(known) = self.known.get(&path)
            && known.modified == modified
        {
            return known.rank.map(|rank| Arrival { rank, modified });
        }

        let letter = agent.mailbox.letter(Folder::Inbox, file);
        let settle = match &letter {
            Ok(letter) if !letter.title().is_empty() => SETTLE,
            _ => SETTLE_IF_BROKEN,
        };
        let is_fresh = modified.elapsed().is_ok_and(|age| age < settle);
        if is_fresh || is_being_written(&path) {
            self.expect_more_for(SETTLE_IF_BROKEN + SETTLE);
            return None;
        }
        let rank = match letter {
            Ok(letter) if letter.is_draft => None,
            Ok(letter) => Some(letter.rank()),
            Err(_) => Some(RANK_IF_BROKEN),
        };
        self.known.insert(path, KnownFile { modified, rank });
        rank.map(|rank| Arrival { rank, modified })
    }
}
