//! Approves or rejects what an agent has asked leave to do.
//!
//! While a task waits, its letter stays in `working/`, and its answer holds the agent's request.

use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;

use crate::error::problem;
use crate::room::letter::{Answer, Sections};
use crate::room::mailbox::{Claim, Folder, Mailbox};
use crate::room::{MAX_QUOTED_BYTES, Room};
use crate::{files, text};

/// The `status` of a task whose request a person has turned down.
const REJECTED: &str = "rejected";
const MAX_REASON_BYTES: usize = 2000;
const CLAIM_ATTEMPTS: usize = 50;
const PAUSE_BETWEEN_ATTEMPTS: Duration = Duration::from_millis(20);

/// Adds the approval to the letter of the task `id`, and removes its answer. A server then takes
/// the task up again.
pub fn approve(room: &Room, id: &str) -> Result<()> {
    let (claim, request) = claim_waiting_task(room, id)?;
    let letter = files::read(&claim.path())?.unwrap_or_default();
    files::rewrite(&claim.path(), &with_approval(&letter, &request.body))?;
    fs::remove_file(claim.mailbox.path(Folder::Outbox, &claim.name))?;
    Ok(())
}

/// Ends the task `id` with an answer that gives the `reason`, above the agent's request.
pub fn reject(room: &Room, id: &str, reason: &str) -> Result<()> {
    let (claim, request) = claim_waiting_task(room, id)?;
    let reason = text::line(reason, MAX_REASON_BYTES);
    let facts = Sections {
        result: format!("The owner rejected the request below: {reason}"),
        ..Sections::default()
    };
    let message = without_next_action(&request.body);
    let answer = Answer::new(id, &request.completed_by, REJECTED, message, facts);
    claim.answer(&answer)
}

/// Claims the task `id`, and returns the answer that holds its request.
fn claim_waiting_task(room: &Room, id: &str) -> Result<(Claim, Answer)> {
    for agent in &room.agents {
        for name in agent.mailbox.list(Folder::Working) {
            if let Some(answer) = agent.mailbox.answer(&name)
                && answer.is_waiting()
                && answer.task_id == id
            {
                let claim = claim_with_retries(&agent.mailbox, &name)?;
                return Ok((claim, answer));
            }
        }
    }
    let id = text::line(id, MAX_QUOTED_BYTES);
    Err(problem(
        format!("no task `{id}` waits for approval"),
        "`ralph room results` shows those that do",
    ))
}

/// Tries for about a second, since a server holds a waiting task for an instant to look at it.
fn claim_with_retries(mailbox: &Mailbox, name: &str) -> Result<Claim> {
    for _ in 0..CLAIM_ATTEMPTS {
        if let Some(claim) = mailbox.reclaim(name) {
            return Ok(claim);
        }
        thread::sleep(PAUSE_BETWEEN_ATTEMPTS);
    }
    Err(problem("a server holds that task", "try again"))
}

/// Returns the letter's text with a last section that approves the request, and quotes it.
fn with_approval(letter: &str, request: &str) -> String {
    let mut text = letter.trim_end().to_owned();
    text.push_str("\n\n# Approval\n\n");
    text.push_str("The owner has approved what you asked for below. ");
    text.push_str("Carry it out, and finish the task.\n\n");
    for line in request.lines() {
        text.push_str(&format!("> {line}\n"));
    }
    text
}

/// Returns a request without its last section, which tells the owner to approve or reject it.
fn without_next_action(request: &str) -> &str {
    match request.rsplit_once("# Recommended Next Action") {
        Some((before, _)) => before,
        None => request,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_approval_quotes_the_request_below_the_letter() {
        let expected = "\
Deploy it.

# Approval

The owner has approved what you asked for below. Carry it out, and finish the task.

> # Result
> May I restart the database?
";
        let request = "# Result\nMay I restart the database?";
        assert_eq!(with_approval("Deploy it.\n", request), expected);
    }
}
