//! Tells background tasks that the model waits for from those that it has forgotten.
//!
//! The CLI stays until every such task has ended, and marks none as a server. So the model's words
//! decide. A turn that ends without a status block is waiting. One that ends with it is reminded of
//! its tasks once, by the `Stop` hook, and then waits only if it says so.

use serde_json::Value;

use crate::policy::signals::has_block;
use crate::worker::claude_hooks::WAITING;

/// The tools with which a model stops a background task.
const STOPPING_TOOLS: [&str; 2] = ["TaskStop", "KillShell"];

#[derive(Debug, Default)]
pub(super) struct Farewell {
    /// The model's latest text with a status block, unless it has gone on working since.
    text: Option<String>,
}

impl Farewell {
    /// Takes in one block of a message of the model's.
    pub fn see(&mut self, block: &Value) {
        if let Some(text) = block["text"].as_str() {
            if text.contains("RALPH_STATUS") && has_block(text) {
                self.text = Some(text.to_owned());
            } else if text.trim_start().starts_with(WAITING) {
                self.text = None;
            }
        } else if block["name"]
            .as_str()
            .is_some_and(|tool| !STOPPING_TOOLS.contains(&tool))
        {
            self.text = None;
        }
    }

    pub fn is_said(&self) -> bool {
        self.text.is_some()
    }

    /// Returns a turn's result with the status block before it, if a reminder has come between.
    pub fn before(&self, result: &str) -> Option<String> {
        let text = self.text.as_ref().filter(|_| !has_block(result))?;
        Some(format!("{text}\n\n{result}"))
    }
}
