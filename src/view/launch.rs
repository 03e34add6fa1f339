//! What Ralph prints when it starts a run elsewhere.

use crate::view::console::{err, say};

/// The label of a run's first line, with the space that follows it.
const STARTING: &str = "Starting ";

/// Returns whether a run's console output shows that it has begun.
pub fn shows_start(console_output: &str) -> bool {
    console_output.contains(STARTING)
}

/// Says which process a detached run is, and where its output goes.
pub fn detached(pid: u32, log: &str) {
    let text = format!("process {pid} runs on; its console is {log}");
    say("Detached", text);
    say(
        "Next",
        "`ralph-monitor` watches it, and `ralph stop` ends it",
    );
}

/// Repeats what a detached run printed before it failed to start.
pub fn failed_to_start(console_output: &str) {
    err(console_output.trim_end());
}

/// Says how to see a run that was started in tmux.
pub fn started_in_tmux(session: &str) {
    let text = format!("in the tmux session {session}; `tmux attach -t {session}` shows it");
    say("Started", text);
}
