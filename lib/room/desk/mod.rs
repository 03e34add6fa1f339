//! What a person does with the bus from outside a server: sends tasks, reads results, and
//! approves or rejects requests.

mod approval;
mod standing;

use anyhow::Result;
use chrono::Local;

pub use self::approval::{approve, reject};
pub use self::standing::{Standing, standings};
use super::letter::{Answer, Letter};
use super::mailbox::Folder;
use super::{Agent, MAX_QUOTED_BYTES, Room};
use crate::error::problem;
use crate::text;

/// The random part of a task's id has six hexadecimal digits.
const MAX_ID_SUFFIX: u32 = 0xff_ffff;

/// Puts a letter in an agent's inbox under a new id, and returns that id.
pub fn send(room: &Room, agent: &Agent, letter: Letter) -> Result<String> {
    if letter.title().is_empty() {
        let hint = "say what the agent should do";
        return Err(problem("the task has no text", hint));
    }
    check_mailbox(room, agent)?;
    let letter = Letter {
        id: new_id(),
        assigned_to: agent.name.clone(),
        created_by: given_or(letter.created_by, "user"),
        requested_by: given_or(letter.requested_by, "user"),
        priority: given_or(letter.priority, "normal"),
        ..letter
    };
    agent.mailbox.send(&letter)?;
    Ok(letter.id)
}

/// Refuses a mailbox that does not exist, unless it is on the bus, where sending makes it.
fn check_mailbox(room: &Room, agent: &Agent) -> Result<()> {
    let folder = agent.mailbox.root();
    if folder.is_dir() || folder.starts_with(&room.bus) {
        return Ok(());
    }
    let name = &agent.name;
    let folder = folder.display();
    Err(problem(
        format!("the `task_queue` of {name}, {folder}, does not exist"),
        "create it, or correct the registry",
    ))
}

/// Returns an id such as `TASK-2026-04-30-150101-3fa9c2`.
fn new_id() -> String {
    let time = Local::now().format("%Y-%m-%d-%H%M%S");
    let suffix = fastrand::u32(..=MAX_ID_SUFFIX);
    format!("TASK-{time}-{suffix:06x}")
}

fn given_or(given: String, default: &str) -> String {
    if given.is_empty() {
        default.into()
    } else {
        given
    }
}

/// Returns the answers in the room's outboxes, the oldest first. With `wanted`, which is an
/// agent's name or a task's id, it returns only the answers of that agent or to that task.
pub fn results(room: &Room, wanted: Option<&str>) -> Result<Vec<Answer>> {
    let mut answers = Vec::new();
    for agent in &room.agents {
        for name in agent.mailbox.list(Folder::Outbox) {
            let Some(answer) = agent.mailbox.answer(&name) else {
                continue;
            };
            if wanted.is_none_or(|wanted| wanted == agent.name || wanted == answer.task_id) {
                answers.push(answer);
            }
        }
    }
    if let Some(wanted) = wanted
        && answers.is_empty()
        && room.agent(wanted).is_err()
    {
        let wanted = text::line(wanted, MAX_QUOTED_BYTES);
        return Err(problem(
            format!("`{wanted}` is no agent, and no task with a result"),
            "`ralph room results` lists them all",
        ));
    }
    answers.sort_by(|one, other| one.completed_at.cmp(&other.completed_at));
    Ok(answers)
}
