//! What the commands that act on a run print.

use ralph::engine::control::Arrival;
use ralph::engine::rollback::RolledBack;
use ralph::policy::effort::Effort;
use ralph::policy::event::Event;
use ralph::text::{self, count};
use ralph::workspace::checkpoints::Checkpoint;

use crate::view::console::{self, say, show};
use crate::view::lines::{self, Line};
use crate::view::status::RunLock;
use crate::view::words;

const MAX_CHECKPOINT_NAME: usize = 80;

/// Confirms an order, in the words that the run itself uses for it.
pub fn order_given(order: &Event) {
    if let Some(line) = lines::of_order(order) {
        show(&line);
    }
}

/// Says that there is no run to stop.
pub fn already_stopped() {
    say("Stopped", "already: no run is under way here");
}

/// Confirms a new thinking level, and says for which run it holds.
pub fn effort_set(effort: Effort, lock: RunLock) {
    let run = match lock {
        RunLock::Held => "this run",
        RunLock::Free => "the next run",
    };
    let level = effort.name();
    let text = format!("{level} from the next loop on, to the end of {run}");
    say("Effort", text);
}

/// Confirms a message, and says when it will reach the worker.
pub fn message_sent(arrival: Arrival) {
    say("Sent", format!("it arrives {}", words::arrival(arrival)));
}

/// Lists the suspect changes that a person has let stand.
pub fn accepted(changes: &[String]) {
    if changes.is_empty() {
        say("Accepted", "nothing: no change is suspect");
        return;
    }
    let text = "these stand; run again to finish, after `ralph task retry ID` for a task";
    show(&Line::good("Accepted", text).with(changes));
}

/// Confirms `--reset-session`.
pub fn session_reset(lock: RunLock) {
    let text = match lock {
        RunLock::Held => "reset asked for: the worker writes its hand-over notes in the next loop",
        RunLock::Free => "reset: the next loop starts a new one",
    };
    say("Session", text);
}

/// Says what a rollback did.
pub fn restored(checkpoint: &str, rolled_back: &RolledBack) {
    let files = count(rolled_back.files, "file");
    let checkpoint = text::line(checkpoint, MAX_CHECKPOINT_NAME);
    let undo = rolled_back.undo;
    let text = format!(
        "{files} to checkpoint {checkpoint}; `ralph --rollback {undo}` undoes that. \
         Commits and the index are as they were"
    );
    say("Restored", text);
}

/// Prints a table of the checkpoints.
pub fn checkpoints(checkpoints: &[Checkpoint]) {
    let rows = checkpoints.iter().map(|checkpoint| {
        [
            checkpoint.number.to_string(),
            words::clock(checkpoint.at),
            checkpoint.label.clone(),
            checkpoint.name.clone(),
        ]
    });
    console::table(["Checkpoint", "Made", "Holds the files", "Ref"], rows);
}
