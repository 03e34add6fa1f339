//! Watches the tools that a worker uses in one call, for repetition and for silence.

use std::collections::VecDeque;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Time, between};

/// How many of the latest tool calls are remembered.
const WINDOW: usize = 30;
/// The worker is warned when this many of them are the same.
pub const WARN_AT: usize = 10;
/// The call is ended when this many of them are the same.
pub const END_AT: usize = 20;
/// How long a tool may run without reporting its end, unless its input asks for longer.
const TOOL_ALLOWANCE: Duration = Duration::from_secs(30 * 60);

/// The words of git's commands that change what is checked out.
const BRANCH_VERBS: [&str; 6] = [
    "checkout",
    "switch",
    "rebase",
    "bisect",
    "branch -",
    "stash branch",
];

/// One use of a tool by the worker.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tool {
    /// The CLI's id for this use, which ties its end to its start.
    pub id: String,
    pub name: String,
    /// The command, path or pattern, on one line.
    pub detail: String,
    /// A digest of the name and the input.
    pub input: u64,
    /// The time limit that the input asks for, or zero.
    pub timeout_ms: u64,
    /// Whether its command may check out another branch.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_switch_branch: bool,
    /// Whether it may leave a process running, which can change files at any later time.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub may_linger: bool,
}

impl Tool {
    /// Notes what the tool's shell command may do.
    pub fn running(mut self, command: &str) -> Self {
        // Searching is slow to prepare, and this runs at each tool call.
        let has_any = |words: &[&str]| words.iter().any(|word| command.contains(word));
        self.may_switch_branch = has_any(&["git ", "gh "]) && has_any(&BRANCH_VERBS);
        let without_others = command
            .replace("&&", "")
            .replace(">&", "")
            .replace("&>", "");
        self.may_linger |= without_others.contains('&') || has_any(&["nohup ", "setsid "]);
        self
    }

    /// Returns the name and the detail, such as `Bash cargo test`.
    pub fn describe(&self) -> String {
        let Self { name, detail, .. } = self;
        format!("{name} {detail}").trim_end().to_owned()
    }

    /// Returns how long this tool may run in silence.
    fn allowance(&self) -> Duration {
        TOOL_ALLOWANCE.max(Duration::from_millis(self.timeout_ms))
    }
}

/// A use of a tool that was not allowed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Denial {
    /// The tool's name and detail.
    pub what: String,
    /// The `allowed_tools` rules that would allow it, with commas between. It is empty if there are
    /// none, or if the user's own hook denied it.
    pub rule: String,
    /// Why no rule can help, if none can.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
}

/// What the worker's hooks have reported during one call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Activity {
    /// When a hook last reported. It is `None` if hooks are off, or if this worker has none.
    pub heard: Option<Time>,
    /// How many tools have started.
    pub calls: u64,
    /// The tools that have started and not reported their end, the latest first.
    pub running: Vec<Tool>,
    /// The tool that started last.
    pub latest: Option<Tool>,
    /// Whether one of the tools may have checked out another branch.
    pub may_have_switched_branch: bool,
    /// The outcomes of the tools that have ended, the latest first.
    recent: VecDeque<u64>,
}

impl Activity {
    /// Records that a tool has started.
    pub fn start(&mut self, tool: &Tool) {
        // A denied tool never reports its end. A second try with the same input shows it is over.
        if let Some(denied) = self.running.iter().find(|other| other.input == tool.input) {
            let id = denied.id.clone();
            self.end(&id, tool.input);
        }
        self.calls += 1;
        self.may_have_switched_branch |= tool.may_switch_branch;
        self.running.insert(0, tool.clone());
        self.running.truncate(WINDOW);
        self.latest = Some(tool.clone());
    }

    /// Records that a tool has ended. `outcome` is a digest of its name, its input and its result.
    pub fn end(&mut self, id: &str, outcome: u64) {
        self.running.retain(|tool| tool.id != id);
        self.recent.push_front(outcome);
        self.recent.truncate(WINDOW);
    }

    /// Counts the recent tool calls that equal the latest one in name, input and result.
    pub fn repeats(&self) -> usize {
        let Some(latest) = self.recent.front() else {
            return 0;
        };
        let repeats = self.recent.iter().filter(|&outcome| outcome == latest);
        repeats.count()
    }

    /// Whether a call has been silent for `limit`, beyond the time that its running tools may take.
    ///
    /// `last_output` is the call's last sign of life other than a hook. `is_over` tells whether a
    /// tool that never reported its end is known to have ended.
    pub fn has_hung(
        &self,
        last_output: Time,
        now: Time,
        limit: Duration,
        is_over: impl Fn(&Tool) -> bool,
    ) -> bool {
        let last_sign_of_life = match self.heard {
            Some(heard) => heard.max(last_output),
            None => last_output,
        };
        let silence = between(last_sign_of_life, now);
        if silence < limit {
            return false;
        }
        let may_be_working = |tool: &Tool| silence < limit + tool.allowance() && !is_over(tool);
        !self.running.iter().any(may_be_working)
    }
}

#[cfg(test)]
mod tests {
    use chrono::TimeDelta;
    use rstest::rstest;

    use super::*;

    const LIMIT: Duration = Duration::from_secs(15 * 60);

    fn minute(number: i64) -> Time {
        Time::UNIX_EPOCH + TimeDelta::minutes(number)
    }

    fn tool(id: &str, timeout_minutes: u64) -> Tool {
        Tool {
            id: id.into(),
            timeout_ms: timeout_minutes * 60_000,
            ..Tool::default()
        }
    }

    fn after_outcomes(outcomes: impl IntoIterator<Item = u64>) -> Activity {
        let mut activity = Activity::default();
        for outcome in outcomes {
            activity.end("any", outcome);
        }
        activity
    }

    #[test]
    fn repeats_count_though_other_calls_come_between_them() {
        assert_eq!(after_outcomes([7, 1, 7, 2, 7]).repeats(), 3);
    }

    #[rstest]
    #[case::last_in_the_window(28, 2)]
    #[case::out_of_the_window(29, 1)]
    fn only_recent_calls_count_as_repeats(#[case] calls_between: u64, #[case] repeats: usize) {
        let outcomes = [0].into_iter().chain(1..=calls_between).chain([0]);
        assert_eq!(after_outcomes(outcomes).repeats(), repeats);
    }

    #[test]
    fn trying_a_denied_tool_again_counts_as_a_repeat() {
        let mut activity = Activity::default();
        for id in ["first", "second", "third"] {
            activity.start(&tool(id, 0));
        }
        assert_eq!(activity.repeats(), 2);
        assert_eq!(activity.running, [tool("third", 0)]);
    }

    #[rstest]
    #[case::no_tool(None, 15)]
    #[case::tool_that_runs(Some(tool("build", 0)), 45)]
    #[case::tool_that_asked_for_longer(Some(tool("build", 60)), 75)]
    #[case::tool_that_is_known_to_be_over(Some(tool("over", 0)), 15)]
    fn a_running_tool_puts_off_the_idle_limit(#[case] running: Option<Tool>, #[case] hung_at: i64) {
        let mut activity = Activity::default();
        activity.running.extend(running);
        let has_hung = |now| activity.has_hung(minute(0), now, LIMIT, |tool| tool.id == "over");
        assert!(!has_hung(minute(hung_at - 1)));
        assert!(has_hung(minute(hung_at)));
    }

    #[test]
    fn a_hook_is_a_sign_of_life() {
        let activity = Activity {
            heard: Some(minute(10)),
            ..Activity::default()
        };
        assert!(!activity.has_hung(minute(0), minute(20), LIMIT, |_| false));
    }
}
