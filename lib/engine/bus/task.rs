//! Takes one claimed task of the bus through its job, to its result.

use std::rc::Rc;

use anyhow::{Context, Result};
use serde_json::json;

use super::{Server, route};
use crate::engine::Flow;
use crate::engine::job::{Job, Spec, Terms};
use crate::policy::event::{Event, RUN};
use crate::policy::outcome::{Ending, NEEDS_APPROVAL, Outcome, WORKER_FAILED};
use crate::policy::tasks::{Status, TASK_FAULT};
use crate::project::Project;
use crate::project::layout::Layout;
use crate::room::letter::{Answer, COMPLETED, FAILED, HEADINGS, Letter, Sections, WAITING};
use crate::room::mailbox::{Claim, Folder};
use crate::room::{Agent, Room};
use crate::templates;
use crate::text::{self, count};

/// Why a task that could be read cannot be worked, if it cannot.
fn fault(task: &Letter, agent: &Agent, room: &Room) -> Option<String> {
    let to = text::line(&task.assigned_to, 80);
    if !text::re!(r"^\w[\w .#:-]{0,127}$").is_match(&task.id) || task.id.contains("..") {
        Some("its `task_id` is not valid: it may hold only letters, digits and . - _, and 128 at most".into())
    } else if !to.is_empty()
        && !room
            .agents
            .iter()
            .any(|known| known.name.eq_ignore_ascii_case(&to))
    {
        Some(format!("it is assigned to `{to}`, an unknown agent"))
    } else if !to.is_empty() && !agent.name.eq_ignore_ascii_case(&to) {
        Some(format!(
            "it is assigned to `{to}`, but lies in the inbox of `{}`",
            agent.name
        ))
    } else {
        task.title()
            .is_empty()
            .then(|| "it has no text that says what to do".into())
    }
}

impl Server {
    pub(super) async fn take(&self, agent: &Agent, claim: Claim) -> Flow<()> {
        let (room, stem) = (
            self.room()?,
            claim
                .name
                .rsplit_once('.')
                .map_or(&*claim.name, |(stem, _)| stem)
                .to_owned(),
        );
        let job = format!("{}/{stem}", agent.name);
        let read = claim
            .mailbox
            .letter(Folder::Working, &claim.name)
            .map(|task| Letter {
                id: if task.id.is_empty() {
                    text::slug(&stem)
                } else {
                    task.id.clone()
                },
                ..task
            });
        let (id, title) = read.as_ref().map_or((stem.clone(), stem), |task| {
            (text::line(&task.id, 200), task.title())
        });
        let refuse = |why: String, next: &str| {
            self.run.warn(&job, &why).map(|()| {
                Answer::new(
                    &id,
                    &agent.name,
                    FAILED,
                    "",
                    Sections {
                        result: why,
                        next_action: next.into(),
                        ..Sections::default()
                    },
                )
            })
        };
        let answer = match read.and_then(|task| fault(&task, agent, &room).map_or(Ok(task), Err)) {
            Err(why) => refuse(
                format!("The task cannot be worked: {why}."),
                "Mend the task, which is in archive/, and put it in the inbox again.",
            )?,
            Ok(task) => match self.open(&room, agent, &job, &task).await {
                Err(error) => {
                    let ending = Ending::from(error);
                    self.set_aside(agent, &ending)?;
                    refuse(
                        format!("The agent cannot start: {}.", ending.why),
                        &ending.next,
                    )?
                }
                Ok(mut job) => match self.work(&room, agent, &claim, &task, &mut job).await {
                    Ok(Some(answer)) => answer,
                    Ok(None) => return Ok(()),
                    Err(ending) => {
                        claim.give_back()?;
                        return Err(ending);
                    }
                },
            },
        };
        claim.answer(&answer)?;
        let (key, status) = match answer.status.as_str() {
            COMPLETED => (COMPLETED, Status::Completed),
            WAITING => (WAITING, Status::Pending),
            _ => ("failed", Status::Failed),
        };
        *self.results.borrow_mut().entry(key).or_default() += 1;
        self.all_verified.update(|all| all && answer.verified);
        self.run
            .record(&job, Event::TaskChanged { title, status })?;
        if answer.is_waiting() {
            let text = format!(
                "{} waits for approval: {}; `ralph room approve {id}` carries it on",
                agent.name,
                answer.summary()
            );
            self.run.warn(&job, &text)?;
            self.run.notify(&text).await;
            self.run
                .hook(
                    "on_wait",
                    &self.run.settings.on_wait,
                    &job,
                    &json!({ "event": "approval_needed", "outcome": NEEDS_APPROVAL, "why": text, "task_id": id }),
                )
                .await;
        }
        Ok(())
    }

    /// A fault that would fail each of the agent's tasks fails only the one that met it.
    fn set_aside(&self, agent: &Agent, ending: &Ending) -> Result<()> {
        self.down.borrow_mut().insert(
            agent.name.clone(),
            Ending {
                why: format!("{} cannot work: {}", agent.name, ending.why),
                ..ending.clone()
            },
        );
        self.run.warn(
            RUN,
            format!(
                "{} is no longer served, and its inbox waits for the next server",
                agent.name
            ),
        )
    }

    async fn open(&self, room: &Room, agent: &Agent, id: &str, task: &Letter) -> Result<Job> {
        let settings = Rc::new(room.settings_of(agent)?);
        if agent.workdir.starts_with(&room.root) {
            std::fs::create_dir_all(&agent.workdir)?;
        }
        let root = agent
            .workdir
            .canonicalize()
            .with_context(|| format!("its `workdir` {} cannot be used", agent.workdir.display()))?;
        let project = Project::of(Layout::at(&root)).await?;
        project.prepare().await?;
        // Another server may have added checkpoints there since this one last did.
        self.run
            .checkpoints
            .lock()
            .await
            .remove(&project.repo.store);
        let values = json!({
            "name": agent.name,
            "role": agent.role,
            "allowed_work": agent.allowed_work,
            "forbidden_work": agent.forbidden_work,
            "approvals": task.requires_approval_before,
            "headings": HEADINGS,
            "task": task.body,
        });
        let terms = Terms {
            max_retries: settings.max_retries,
            time: settings.task_timeout.min(settings.max_runtime),
            caps: settings.caps(),
            on_bus: true,
            ..Terms::default()
        };
        let request = Some(templates::prompt(&room.root, "agent.md", values)?);
        Job::open(
            &self.run,
            Spec {
                id: id.into(),
                title: task.title(),
                request,
                settings,
                project,
                terms: Some(terms),
            },
        )
        .await
    }

    /// `None`: the task now waits for other agents. An `Err` ends the server, and leaves the task as it was.
    async fn work(
        &self,
        room: &Room,
        agent: &Agent,
        claim: &Claim,
        task: &Letter,
        job: &mut Job,
    ) -> Flow<Option<Answer>> {
        job.set_status(Status::InProgress)?;
        let (mut ending, mut joined) = match route::team(room, agent, task) {
            team if team.is_empty() && !claim.mailbox.route_file(&claim.name).exists() => {
                let Err(ending) = job.work().await;
                (ending, None)
            }
            team => match job.route(room, agent, claim, task, &team).await {
                Ok(None) => return Ok(None),
                Ok(Some((ending, answer))) => (ending, Some(answer)),
                Err(ending) => (ending, None),
            },
        };
        if ending.outcome == Outcome::Error {
            if ![WORKER_FAILED, TASK_FAULT, "session_unusable"].contains(&ending.reason.as_str()) {
                self.set_aside(agent, &ending)?;
            }
            ending.reason = TASK_FAULT.into();
        }
        let end = job.end(ending).await?;
        let status = match Status::after(&end.ending) {
            Status::Pending => return Err(end.ending),
            Status::Completed => COMPLETED,
            _ if end.ending.reason == NEEDS_APPROVAL => WAITING,
            _ => "failed",
        };
        let changes = job
            .site
            .workspace
            .changes(&end.work.0, &end.work.1)
            .await
            .unwrap_or_default();
        let files = changes
            .iter()
            .filter(|change| job.site.workspace.is_work(&change.path))
            .map(|change| agent.workdir.join(&change.path).display().to_string());
        let bullets = |lines: Vec<String>| {
            lines
                .iter()
                .map(|line| format!("- {}\n", text::line(line, 400)))
                .collect::<String>()
        };
        let (why, failed) = (
            format!(
                "{}\n\n{}",
                end.ending.why,
                bullets(end.ending.details.clone())
            ),
            status == "failed",
        );
        let facts = Sections {
            result: if failed {
                format!("The task failed: {why}")
            } else {
                String::new()
            },
            work_performed: format!(
                "{}, {}. {}",
                count(end.spent.calls, "call"),
                end.spent.cost(),
                if failed {
                    String::new()
                } else {
                    format!("Ralph's verdict: {why}")
                }
            ),
            artifacts: bullets(text::some_of(files, 50)),
            next_action: match status {
                WAITING => format!(
                    "`ralph room approve {0}` carries it on, and `ralph room reject {0} \"why\"` ends it.",
                    task.id
                ),
                _ if failed => end.ending.next,
                _ => String::new(),
            },
            ..Sections::default()
        };
        let answer = Answer::new(
            &task.id,
            &agent.name,
            status,
            &joined.take().unwrap_or(end.result),
            facts,
        );
        let needs_orchestrator_review = room
            .agents
            .iter()
            .any(|other| other.orchestrator && other.name == task.created_by);
        Ok(Some(Answer {
            verified: end.ending.outcome == Outcome::Verified,
            needs_orchestrator_review,
            ..answer
        }))
    }
}
