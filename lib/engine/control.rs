//! What a person can do to a project from outside its run. Each order is an event in the journal.

use std::path::PathBuf;

use anyhow::Result;

use crate::error::problem;
use crate::exec::keeper;
use crate::journal::{Journal, lock};
use crate::policy::event::{Event, MAIN, RUN, Record};
use crate::policy::job::{JobState, OpenCall};
use crate::policy::questions::OpenQuestion;
use crate::policy::session::SessionEnd;
use crate::policy::state::State;
use crate::policy::steering::Delivery;
use crate::project::Project;
use crate::room::servers::stores;
use crate::wording::{ToWorker, Wording};

const MAX_MESSAGE_BYTES: usize = 100_000;

/// Is told of each event that is appended while no run is there to show it.
pub type Unattended = Box<dyn Fn(&Record, &State)>;

/// When a message will reach the worker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arrival {
    AfterTheWork,
    InTheNextRun,
    WhenItsTaskStarts,
    Now,
    WithTheNextToolResult,
    InTheNextLoop,
}

/// A project's journal, opened to give orders.
pub struct Control {
    journal: Journal,
    store: PathBuf,
    unattended: Unattended,
    /// Whether a run is under way.
    pub is_live: bool,
}

impl Control {
    pub async fn open(project: &Project, unattended: Unattended) -> Result<Self> {
        let store = project.repo.store.clone();
        let journal = Journal::open(&store)?;
        let is_held = lock::is_running(&store);
        if !is_held {
            project.prepare().await?;
        }
        Ok(Self {
            is_live: is_held && journal.state.run.is_open(),
            journal,
            store,
            unattended,
        })
    }

    pub fn state(&self) -> &State {
        &self.journal.state
    }

    pub fn send(&mut self, job: &str, event: Event) -> Result<()> {
        self.journal.append(job, event, &mut |record, state| {
            if !self.is_live {
                (self.unattended)(record, state);
            }
        })
    }

    /// Sends a message to the job `task`, or else to every job.
    pub fn steer(&mut self, text: &str, mode: Delivery, task: Option<&str>) -> Result<Arrival> {
        refuse_if_empty_or_huge(text)?;
        let message = Event::MessageSent {
            text: text.trim().to_owned(),
            mode,
            task: task.map(str::to_owned),
            live: self.is_live,
        };
        self.send(RUN, message)?;
        Ok(self.arrival(mode, task))
    }

    /// Answers an open question.
    pub fn answer(
        &mut self,
        question: &OpenQuestion,
        answer: &str,
        wording: &dyn Wording,
    ) -> Result<()> {
        refuse_if_empty_or_huge(answer)?;
        let (is_live, unattended) = (self.is_live, &self.unattended);
        let mut is_taken = false;
        let mut show = |record: &Record, state: &State| {
            if !is_live {
                unattended(record, state);
            }
        };
        self.journal.decide(&question.job, &mut show, |state| {
            let events = events_of_an_answer(state, question, answer.trim(), wording, is_live);
            is_taken = !events.is_empty();
            events
        })?;
        if !is_taken {
            let cause = "that question has just been answered";
            return Err(problem(
                cause,
                "`ralph steer` sends the worker any further words",
            ));
        }
        Ok(())
    }

    fn arrival(&self, mode: Delivery, task: Option<&str>) -> Arrival {
        let state = self.state();
        let rows = state.run.running();
        let rows = rows.filter(|row| task.is_none_or(|task| task == row.id));
        let jobs: Vec<&JobState> = rows.filter_map(|row| state.jobs.get(&row.id)).collect();
        let calls: Vec<&OpenCall> = jobs.iter().filter_map(|job| job.loop_under_way()).collect();
        let has_hooks = |call: &&OpenCall| call.activity.heard.is_some();
        match mode {
            Delivery::Followup => Arrival::AfterTheWork,
            _ if !self.is_live => Arrival::InTheNextRun,
            _ if jobs.is_empty() => Arrival::WhenItsTaskStarts,
            Delivery::Interrupt if !calls.is_empty() => Arrival::Now,
            Delivery::Steer if calls.iter().any(has_hooks) => Arrival::WithTheNextToolResult,
            _ => Arrival::InTheNextLoop,
        }
    }

    /// Lets the suspect changes stand, and the gaps that a reviewer has found. Returns them.
    pub fn accept(&mut self) -> Result<Vec<String>> {
        let mut accepted = awaiting_a_person(self.state());
        if !accepted.is_empty() {
            self.send(RUN, Event::Accepted)?;
        }
        // Each further server of a room has a journal of its own.
        let others = stores(&self.store).skip(1);
        for store in others.take_while(|store| store.exists()) {
            let mut journal = Journal::open(&store)?;
            let there = awaiting_a_person(&journal.state);
            if !there.is_empty() {
                journal.append(RUN, Event::Accepted, &mut |_, _| {})?;
                accepted.extend(there);
            }
        }
        Ok(accepted)
    }

    pub fn reset_circuit(&mut self) -> Result<()> {
        self.send(RUN, Event::CircuitReset)?;
        if !self.is_live {
            self.end_sessions(SessionEnd::ManualCircuitReset)?;
        }
        Ok(())
    }

    /// Ends the worker's session. During a run, the worker first writes its hand-over notes.
    pub fn reset_session(&mut self) -> Result<()> {
        if self.is_live {
            return self.send(RUN, Event::HandoverAsked);
        }
        self.end_sessions(SessionEnd::ManualResetFlag)
    }

    fn end_sessions(&mut self, reason: SessionEnd) -> Result<()> {
        let mut jobs = Vec::new();
        for (id, job) in &self.state().jobs {
            if job.session.is_some() && id != MAIN {
                jobs.push(id.clone());
            }
        }
        // The bash tool's history lists a reset even if there was no session.
        jobs.push(MAIN.to_owned());
        for job in jobs {
            self.send(&job, Event::SessionEnded { reason })?;
        }
        Ok(())
    }
}

fn refuse_if_empty_or_huge(text: &str) -> Result<()> {
    if text.trim().is_empty() || text.len() > MAX_MESSAGE_BYTES {
        return Err(problem(
            "a message must hold some text, and at most 100 kB",
            "put a long text in a file of the project, and name that file",
        ));
    }
    Ok(())
}

/// Returns the events that answer a question, or none if it is no longer open.
pub(super) fn events_of_an_answer(
    state: &State,
    question: &OpenQuestion,
    answer: &str,
    wording: &dyn Wording,
    live: bool,
) -> Vec<Event> {
    let id = question.id;
    if !state.questions.all().iter().any(|open| open.id == id) {
        return Vec::new();
    }
    let message = Event::MessageSent {
        text: wording.to_worker(ToWorker::Answer {
            question: &question.query.text,
            answer,
        }),
        mode: Delivery::Steer,
        task: Some(question.job.clone()),
        live,
    };
    vec![Event::QuestionAnswered { id }, message]
}

/// Describes each suspect change that stands, and each ending that only a person can overrule.
fn awaiting_a_person(state: &State) -> Vec<String> {
    let suspects = state.suspects.all();
    let mut texts: Vec<String> = suspects.map(|suspect| suspect.text.clone()).collect();
    for job in state.jobs.values() {
        if let Some(ending) = &job.ending
            && ending.reason.can_be_overruled()
            && !job.overruled.contains(&ending.reason)
        {
            texts.push(ending.why.clone());
        }
    }
    texts
}

/// The runs that are under way in a project. A room can have several.
pub struct Runs(Vec<Journal>);

impl Runs {
    /// Returns the runs that can take this order. A run that has its outcome can take only a
    /// `stop --now`, which ends its `on_end` hook.
    pub fn that_can_take(order: &Event, project: &Project) -> Result<Self> {
        let is_urgent = matches!(order, Event::StopAsked { now: true });
        let mut journals = Vec::new();
        for store in stores(&project.repo.store).take_while(|store| store.exists()) {
            if lock::is_running(&store) {
                journals.push(Journal::open(&store)?);
            }
        }
        journals.retain(|journal| is_urgent || journal.state.run.is_open());
        Ok(Self(journals))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn give(&mut self, order: &Event) -> Result<()> {
        if self.is_empty() {
            let hint = "start one with `ralph`";
            return Err(problem("no run is under way here", hint));
        }
        for journal in &mut self.0 {
            journal.append(RUN, order.clone(), &mut |_, _| {})?;
        }
        Ok(())
    }
}

/// Ends whatever a run has left running that was killed along with its keepers.
pub fn end_what_a_dead_run_has_left(project: &Project) -> Result<()> {
    for store in stores(&project.repo.store).take_while(|store| store.exists()) {
        if let Some(journal) = Journal::existing(&store)?
            && journal.state.run.is_open()
            && !lock::is_running(&store)
        {
            keeper::sweep_dead_run(&journal.state.run.start.token);
        }
    }
    Ok(())
}
