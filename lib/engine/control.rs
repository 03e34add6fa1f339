//! What a person can do to a project from outside its run. Each command is a row in the journal.

use anyhow::Result;

use super::Hold;
use crate::error::problem;
use crate::journal::views::Views;
use crate::journal::{Journal, lock};
use crate::policy::event::{Event, MAIN, RUN};
use crate::policy::outcome::REVIEW;
use crate::policy::state::State;
use crate::policy::steering::Delivery;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::room::servers::stores;
use crate::text::{self, count};
use crate::workspace::checkpoints::{self, Checkpoints};
use crate::workspace::snapshot::Workspace;

const MAX_MESSAGE: usize = 100_000;

pub struct Control {
    journal: Journal,
    views: Views,
    /// A run is under way.
    pub live: bool,
}

impl Control {
    pub async fn open(project: &Project) -> Result<Self> {
        let journal = Journal::open(&project.repo.store)?;
        let live = lock::is_running(&project.repo.store);
        if !live {
            project.prepare().await?;
        }
        Ok(Self {
            live: live && journal.state.run.is_open(),
            journal,
            views: Views {
                folder: project.layout.own(""),
            },
        })
    }

    pub fn state(&self) -> &State {
        &self.journal.state
    }

    /// A living run updates the views itself.
    pub fn send(&mut self, job: &str, event: Event) -> Result<()> {
        let (views, live) = (&self.views, self.live);
        self.journal.append(job, event, &mut |record, state| {
            if !live {
                views.update(record, state);
                views.status(state, false);
            }
        })
    }

    /// Sends a message, and says when it will arrive.
    pub fn steer(
        &mut self,
        text: &str,
        mode: Delivery,
        task: Option<&str>,
    ) -> Result<&'static str> {
        if text.trim().is_empty() || text.len() > MAX_MESSAGE {
            return Err(problem(
                "a message must hold some text, and at most 100 kB",
                "put a long text in a file of the project, and name that file",
            ));
        }
        self.send(
            RUN,
            Event::MessageSent {
                text: text.trim().into(),
                mode,
                task: task.map(Into::into),
                live: self.live,
            },
        )?;
        let state = self.state();
        let takers = || {
            state
                .run
                .running()
                .filter(|row| task.is_none_or(|task| task == row.id))
                .filter_map(|row| state.jobs.get(&row.id))
        };
        let calls = || {
            takers()
                .filter_map(|job| job.call.as_ref())
                .filter(|call| call.start.phase.is_none())
        };
        Ok(match mode {
            Delivery::Followup => "when the work is otherwise finished, as one more loop",
            _ if !self.live => "in the first loop of the next run; none is under way",
            _ if takers().next().is_none() => "when its task starts",
            Delivery::Interrupt if calls().next().is_some() => {
                "now: the running call is ended, and the next begins with it"
            }
            Delivery::Steer if calls().any(|call| call.activity.heard.is_some()) => {
                "with the worker's next tool result, or else in the next loop"
            }
            _ => "in the next loop",
        })
    }

    /// Lets the suspect changes, and the gaps that a reviewer found, stand. Returns them.
    pub fn accept(&mut self) -> Result<Vec<String>> {
        let jobs = self.state().jobs.values();
        let gaps = jobs.clone().filter_map(|job| {
            job.ending
                .as_ref()
                .filter(|ending| ending.reason == REVIEW && !job.review_waived)
        });
        let accepted: Vec<String> = jobs
            .flat_map(|job| &job.suspects)
            .map(|suspect| suspect.text.clone())
            .chain(gaps.map(|ending| ending.why.clone()))
            .collect();
        if !accepted.is_empty() {
            self.send(RUN, Event::Accepted)?;
        }
        Ok(accepted)
    }

    pub fn reset_circuit(&mut self) -> Result<()> {
        self.send(RUN, Event::CircuitReset)?;
        if self.live {
            Ok(())
        } else {
            self.end_sessions("manual_circuit_reset")
        }
    }

    /// During a run, the worker first writes its hand-over notes.
    pub fn reset_session(&mut self) -> Result<()> {
        if self.live {
            self.send(RUN, Event::HandoverAsked)
        } else {
            self.end_sessions("manual_reset_flag")
        }
    }

    fn end_sessions(&mut self, reason: &str) -> Result<()> {
        let others = self
            .state()
            .jobs
            .iter()
            .filter(|(id, job)| *id != MAIN && job.session.is_some())
            .map(|(id, _)| id.clone());
        let jobs: Vec<String> = others.chain([MAIN.into()]).collect();
        jobs.iter().try_for_each(|job| {
            self.send(
                job,
                Event::SessionEnded {
                    reason: reason.into(),
                },
            )
        })
    }
}

/// The runs that are under way in a project. A room can have several.
pub struct Runs(Vec<Journal>);

impl Runs {
    pub fn of(project: &Project) -> Result<Self> {
        let held = stores(&project.repo.store)
            .take_while(|store| store.exists())
            .filter(|store| lock::is_running(store));
        let mut journals = held
            .map(|store| Journal::open(&store))
            .collect::<Result<Vec<_>>>()?;
        journals.retain(|journal| journal.state.run.is_open());
        Ok(Self(journals))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn order(&mut self, event: &Event) -> Result<()> {
        if self.is_empty() {
            return Err(problem(
                "no run is under way here",
                "start one with `ralph`",
            ));
        }
        self.0
            .iter_mut()
            .try_for_each(|journal| journal.append(RUN, event.clone(), &mut |_, _| {}))
    }
}

/// Makes the project's files what they were at a checkpoint, after saving the present as one. Says what it did.
pub async fn roll_back(project: &Project, settings: &Settings, checkpoint: &str) -> Result<String> {
    let hold = Hold::take(project).await?;
    let commit = checkpoints::resolve(&project.repo, checkpoint).await?;
    let scratch = tempfile::tempdir_in(&project.repo.store)?;
    let mut workspace = Workspace::open(
        project.repo.clone(),
        project.scope(settings),
        scratch.path(),
    )
    .await?;
    workspace
        .inherit_check_artifacts(&hold.journal.state.litter)
        .await?;
    // A file that the checkpoint holds may be ignored by now, and is saved too before it is overwritten.
    let incoming = workspace
        .changes(&workspace.snapshot().await?, &commit)
        .await?;
    workspace
        .kept
        .extend(incoming.into_iter().map(|change| change.path));
    let present = workspace.snapshot().await?;
    let label = format!("before the rollback to {}", text::line(checkpoint, 80));
    let undo = Checkpoints::open(&project.repo, settings.keep_checkpoints)
        .await?
        .save(&present, &label)
        .await?;
    let changes = workspace.changes(&present, &commit).await?;
    workspace.restore(&commit, &changes).await?;
    Ok(format!(
        "{} to checkpoint {}; `ralph --rollback {undo}` undoes that. Commits and the index are as they were",
        count(changes.len(), "file"),
        text::line(checkpoint, 80)
    ))
}
