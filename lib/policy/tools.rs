//! Watches the tool calls inside one call: for a model going round in circles, and for silence.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Time, between};

const WINDOW: usize = 30;
pub const WARN_AT: usize = 10;
pub const END_AT: usize = 20;
/// How long a tool may run without its closing event, unless its input asks for longer.
const TOOL_ALLOWANCE: Duration = Duration::from_secs(30 * 60);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tool {
    pub id: String,
    pub name: String,
    /// The command, path or pattern, on one line.
    pub detail: String,
    /// A digest of the name and the input.
    pub input: u64,
    pub timeout_ms: u64,
}

impl Tool {
    pub fn describe(&self) -> String {
        format!("{} {}", self.name, self.detail)
            .trim_end()
            .to_owned()
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    pub what: String,
    /// The `allowed_tools` rule that would allow it. Empty if it was the user's own hook that denied it.
    pub rule: String,
}

impl Denial {
    pub fn describe(&self) -> String {
        match self.rule.as_str() {
            "" => format!("denied: {}, by the `before_tool` hook", self.what),
            rule => format!(
                "denied: {}; allowed_tools = [{rule:?}] would allow it",
                self.what
            ),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// When a hook was last heard. `None`: hooks are off, or this worker has none.
    pub heard: Option<Time>,
    pub calls: u64,
    /// Tools that started and have not reported their end.
    pub running: Vec<Tool>,
    pub latest: Option<Tool>,
    recent: VecDeque<u64>,
}

impl Activity {
    pub fn start(&mut self, tool: &Tool) {
        // A denied tool never reports its end. Trying the very same again shows that it is over.
        if let Some(denied) = self
            .running
            .iter()
            .find(|open| open.input == tool.input)
            .map(|open| open.id.clone())
        {
            self.end(&denied, tool.input);
        }
        self.calls += 1;
        self.running.insert(0, tool.clone());
        self.running.truncate(WINDOW);
        self.latest = Some(tool.clone());
    }

    /// `outcome` is a digest of the name, the input and the result.
    pub fn end(&mut self, id: &str, outcome: u64) {
        self.running.retain(|tool| tool.id != id);
        self.recent.push_front(outcome);
        self.recent.truncate(WINDOW);
    }

    /// How many of the recent tool calls were the same as the latest, in tool, input and result.
    pub fn repeats(&self) -> usize {
        self.recent
            .iter()
            .filter(|outcome| Some(*outcome) == self.recent.front())
            .count()
    }

    /// Whether a call that gave its last sign of life at `alive` has hung. `over` tells whether a tool that never
    /// reported its end is known to be over.
    pub fn has_hung(
        &self,
        alive: Time,
        now: Time,
        limit: Duration,
        over: impl Fn(&Tool) -> bool,
    ) -> bool {
        let silence = between(self.heard.map_or(alive, |heard| heard.max(alive)), now);
        let allowance = |tool: &Tool| TOOL_ALLOWANCE.max(Duration::from_millis(tool.timeout_ms));
        silence >= limit
            && self
                .running
                .iter()
                .all(|tool| silence >= limit + allowance(tool) || over(tool))
    }
}
