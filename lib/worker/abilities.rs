//! What a worker's CLI can do, and the settings that depend on it.

use anyhow::Result;

use super::Worker;
use crate::error::problem;
use crate::project::settings::Settings;

/// What a worker's CLI can do.
#[derive(Clone, Copy, Debug, Default)]
pub struct Abilities {
    /// It runs a command of Ralph's before and after each tool.
    pub hooks: bool,
    /// It lets Ralph choose the id of a new session.
    pub names_sessions: bool,
    /// Its output is JSON events. Otherwise it is text, and the live view shows it as it comes.
    pub streams_events: bool,
    /// It prints those events as they happen, even without `live`.
    pub always_streams: bool,
    pub reports_quota: bool,
    pub has_permission_modes: bool,
    pub reports_cost: bool,
    pub reports_tokens: bool,
    pub limits_turns: bool,
    /// It can make a call that changes no file.
    pub read_only: bool,
}

/// A setting that works only if the worker has a certain ability.
struct Need {
    setting: &'static str,
    is_met: fn(Abilities) -> bool,
    /// What is wrong with a worker that lacks the ability.
    lack: &'static str,
    /// What the user can do instead.
    remedy: &'static str,
}

const NEEDS: [Need; 9] = [
    Need {
        setting: "max_quota",
        is_met: |abilities| abilities.reports_quota,
        lack: "does not report its quota",
        remedy: "use the claude worker",
    },
    Need {
        setting: "fresh_by",
        is_met: |abilities| abilities.reports_quota,
        lack: "does not report its quota",
        remedy: "end the run in time with `until`",
    },
    Need {
        setting: "permission_mode",
        is_met: |abilities| abilities.has_permission_modes,
        lack: "has no such modes",
        remedy: "use the claude worker",
    },
    Need {
        setting: "max_cost",
        is_met: |abilities| abilities.reports_cost,
        lack: "does not report a dependable cost",
        remedy: "cap the run with `max_loops` or `max_runtime`",
    },
    Need {
        setting: "max_tokens",
        is_met: |abilities| abilities.reports_tokens,
        lack: "does not report tokens",
        remedy: "cap the run with `max_loops` or `max_runtime`",
    },
    Need {
        setting: "tokens_per_hour",
        is_met: |abilities| abilities.reports_tokens,
        lack: "does not report tokens",
        remedy: "use `calls_per_hour`",
    },
    Need {
        setting: "max_turns",
        is_met: |abilities| abilities.limits_turns,
        lack: "cannot limit its turns",
        remedy: "bound a call with `timeout`",
    },
    Need {
        setting: "before_tool",
        is_met: |abilities| abilities.hooks,
        lack: "has no tool hooks",
        remedy: "use the claude worker",
    },
    Need {
        setting: "after_tool",
        is_met: |abilities| abilities.hooks,
        lack: "has no tool hooks",
        remedy: "use the claude worker",
    },
];

/// Fails if the user gave a setting that the worker cannot honour.
pub fn check_abilities(worker: &dyn Worker, settings: &Settings) -> Result<()> {
    let name = worker.name();
    let abilities = worker.abilities();
    for Need {
        setting,
        is_met,
        lack,
        remedy,
    } in NEEDS
    {
        if settings.given.contains_key(setting) && !is_met(abilities) {
            return Err(problem(
                format!(
                    "`{setting}` cannot be honoured: the {name} worker, as it is set up, {lack}"
                ),
                format!("remove `{setting}`, or {remedy}"),
            ));
        }
    }
    Ok(())
}
