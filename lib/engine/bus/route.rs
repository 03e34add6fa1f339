//! An orchestrator's tasks: split among the other agents, sent as their dependencies allow, and joined into one answer.
//! The parts are kept on the bus, so any server can carry on where another stopped.

use anyhow::Result;
use serde_json::json;

use crate::engine::Flow;
use crate::engine::job::Job;
use crate::engine::orchestrator::{rename, unusable};
use crate::policy::event::{Event, Subtask};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::tasks::{Phase, TASK_FAULT};
use crate::room::letter::{Answer, COMPLETED, HEADINGS, Letter};
use crate::room::mailbox::{Claim, Folder};
use crate::room::{Agent, Room};
use crate::text::{self, count};
use crate::{files, templates};

const MAX_PARTS: usize = 6;
/// A task passes through this many orchestrators at most.
const MAX_DEPTH: u32 = 2;
const PART_RESULT: usize = 20_000;

/// The agents that `agent` may pass parts of this task to. With none, it does the work itself.
pub(super) fn team<'a>(room: &'a Room, agent: &Agent, task: &Letter) -> Vec<&'a Agent> {
    let may_take = |other: &&Agent| {
        other.name != agent.name
            && other.name != task.created_by
            && (!other.orchestrator || task.depth + 1 < MAX_DEPTH)
    };
    room.agents
        .iter()
        .filter(|_| agent.orchestrator && task.depth < MAX_DEPTH)
        .filter(may_take)
        .collect()
}

fn parts(claim: &Claim) -> Option<Vec<Subtask>> {
    serde_json::from_str(&files::read(&claim.mailbox.route_file(&claim.name)).ok()??).ok()
}

fn taker<'a>(room: &'a Room, part: &Subtask) -> Option<&'a Agent> {
    room.agent(part.agent.as_deref()?).ok()
}

fn result(room: &Room, part: &Subtask) -> Option<Answer> {
    taker(room, part)?
        .mailbox
        .answer_to(&part.id)
        .filter(|answer| !answer.is_waiting())
}

/// Sends the parts that are due. Returns whether the task can go on: it has no parts, or no more results will come.
pub(super) fn advance(room: &Room, agent: &Agent, claim: &Claim) -> Result<bool> {
    let (Some(parts), Ok(whole)) = (
        parts(claim),
        claim.mailbox.letter(Folder::Working, &claim.name),
    ) else {
        return Ok(true);
    };
    let mut is_over = true;
    for part in parts.iter().filter(|part| result(room, part).is_none()) {
        let needs = parts
            .iter()
            .filter(|other| part.depends_on.contains(&other.id));
        let earlier: Option<Vec<Answer>> = needs
            .map(|other| result(room, other).filter(|answer| answer.status == COMPLETED))
            .collect();
        let (Some(earlier), Some(to)) = (earlier, taker(room, part)) else {
            continue;
        };
        is_over = false;
        if !to.mailbox.has(&format!("{}.md", part.id)) {
            let earlier: Vec<_> = earlier
                .iter()
                .map(|answer| json!({ "agent": answer.completed_by, "text": text::ends(&answer.body, PART_RESULT) }))
                .collect();
            let body = templates::render(
                "task-bus/part.md",
                json!({ "part": part, "whole": text::ends(&whole.body, PART_RESULT), "earlier": earlier }),
            )?;
            to.mailbox.send(&Letter {
                id: part.id.clone(),
                created_by: agent.name.clone(),
                assigned_to: to.name.clone(),
                depth: whole.depth + 1,
                body,
                ..whole.clone()
            })?;
        }
    }
    // A result that came during this pass may have freed a part that was passed over.
    let is_stranded = |part: &Subtask| {
        taker(room, part).is_none()
            || parts.iter().any(|other| {
                part.depends_on.contains(&other.id)
                    && result(room, other).is_none_or(|answer| answer.status != COMPLETED)
            })
    };
    Ok(is_over
        && parts
            .iter()
            .all(|part| result(room, part).is_some() || is_stranded(part)))
}

impl Job {
    /// Splits the task, and gives `None`; or, once its parts are over, gives its ending and the joined answer.
    pub(super) async fn route(
        &mut self,
        room: &Room,
        agent: &Agent,
        claim: &Claim,
        task: &Letter,
        team: &[&Agent],
    ) -> Flow<Option<(Ending, String)>> {
        let Some(parts) = parts(claim) else {
            let about = |other: &Agent| {
                format!(
                    "{}; allowed: {}; forbidden: {}",
                    other.role,
                    other.allowed_work.join(", "),
                    other.forbidden_work.join(", ")
                )
                .replace("; allowed: ;", ";")
                .trim_end_matches("; forbidden: ")
                .to_owned()
            };
            let team: Vec<(String, String)> = team
                .iter()
                .map(|other| (other.name.clone(), about(other)))
                .collect();
            self.site.record(Event::PhaseStarted {
                phase: Phase::Plan,
                findings: None,
            })?;
            let mut subtasks = self
                .split(&task.body, MAX_PARTS, &team)
                .await?
                .map_err(|complaint| unusable(Phase::Plan, &complaint))?;
            // A task's name may come again, and must not find the results of its namesake's parts.
            let stem = text::slug(&format!("{}-{:06x}", task.id, fastrand::u32(..1 << 24)));
            rename(&mut subtasks, |number| format!("{stem}-part{number}"));
            files::replace(
                &claim.mailbox.route_file(&claim.name),
                json!(subtasks).to_string(),
            )?;
            self.site.record(Event::Delegated { subtasks })?;
            return Ok(advance(room, agent, claim).map(|_| None)?);
        };
        if !advance(room, agent, claim)? {
            return Ok(self
                .site
                .record(Event::Delegated { subtasks: parts })
                .map(|()| None)?);
        }
        let results: Vec<_> = parts
            .iter()
            .map(|part| {
                (
                    part,
                    result(room, part).unwrap_or(Answer {
                        status: "not sent".into(),
                        ..Answer::default()
                    }),
                )
            })
            .collect();
        let shown = results.iter().map(|(part, answer)| json!({ "title": part.title, "agent": part.agent, "status": answer.status, "text": text::ends(&answer.body, PART_RESULT) }));
        let question = templates::prompt(
            &room.root,
            "answer.md",
            json!({ "request": task.body, "parts": shown.collect::<Vec<_>>(), "headings": HEADINGS }),
        )?;
        self.site.record(Event::PhaseStarted {
            phase: Phase::Answer,
            findings: None,
        })?;
        let accept = |answer: &str| {
            Some(answer.trim().to_owned())
                .filter(|answer| !answer.is_empty())
                .ok_or("it is empty".into())
        };
        let answer = self
            .ask(Phase::Answer, &question, accept)
            .await?
            .map_err(|complaint| unusable(Phase::Answer, &complaint))?;
        let ending = match results
            .iter()
            .filter(|(_, answer)| answer.status != COMPLETED)
            .count()
        {
            0 => Ending::new(
                Outcome::Unverified,
                "answered",
                format!("the answer joins {}", count(parts.len(), "completed part")),
                "",
            ),
            failed => Ending::new(
                Outcome::Stuck,
                TASK_FAULT,
                format!(
                    "{failed} of its {} did not complete",
                    count(parts.len(), "part")
                ),
                "Mend the cause, and send the task again.",
            ),
        };
        let details = results.iter().map(|(part, answer)| {
            format!(
                "{}, {}: {}",
                part.agent.as_deref().unwrap_or_default(),
                part.id,
                answer.status
            )
        });
        Ok(Some((ending.with(details), answer)))
    }
}
