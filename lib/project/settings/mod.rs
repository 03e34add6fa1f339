//! The settings of a run.
//!
//! `table` defines each setting once. `sources` gathers their values from flags, the environment
//! and files, and [`value`] parses them. [`legacy`] reads the names that the bash tool uses.

mod key;
pub mod legacy;
mod plan;
mod ralphrc;
mod sources;
mod table;
#[cfg(test)]
mod tests;
mod toml_file;
pub mod value;

pub use self::key::{Form, Group, Key};
pub use self::sources::{Entry, Source, load};
pub use self::table::{KEYS, Settings};
use crate::policy::breaker::Thresholds;
use crate::policy::budget::Caps;
use crate::policy::claims::Patience;
use crate::policy::event::Hook;
use crate::policy::limiter::Rate;
pub use crate::raw::Raw;
use crate::text;

/// The number of tasks at once that a bare `--parallel` asks for.
pub const USUAL_LANES: &str = "3";

/// Looks up an environment variable. Tests pass their own, in place of the process's environment.
type Environment<'a> = &'a dyn Fn(&str) -> Option<String>;

impl Settings {
    /// Drops the command and the models, which suit only the worker that was chosen so far.
    pub fn forget_worker(&mut self) {
        self.command.clear();
        self.forget_models();
    }

    /// Drops every choice of a model.
    pub fn forget_models(&mut self) {
        self.model = None;
        self.fallback_model = None;
        self.escalate_model = None;
        self.research_model = None;
        self.plan_model = None;
        self.execute_model = None;
        self.review_model = None;
    }

    /// Returns the caps on what is spent. It leaves out those on time, which need a clock.
    pub fn caps(&self) -> Caps {
        Caps {
            max_cost: self.max_cost,
            max_tokens: self.max_tokens,
            max_loops: self.max_loops,
            ..Caps::default()
        }
    }

    /// Drops the caps on what is spent.
    pub fn forget_caps(&mut self) {
        self.max_cost = None;
        self.max_tokens = None;
        self.max_loops = None;
    }

    /// Returns whether the work ends in a pull request.
    pub fn opens_pull_requests(&self) -> bool {
        self.pr || self.merge
    }

    /// Returns whether the work comes from an issue, or ends in a pull request.
    pub fn involves_a_forge(&self) -> bool {
        self.issue.is_some() || self.opens_pull_requests()
    }

    /// Returns whether a setting was given on the command line.
    pub fn is_a_flag(&self, name: &str) -> bool {
        matches!(self.given.get(name), Some((_, Source::Flag)))
    }

    /// Returns whether the worker's CLI checks no permission.
    pub fn skips_permissions(&self) -> bool {
        self.skip_permissions || self.permission_mode == "bypassPermissions"
    }

    /// Returns the hourly limits.
    pub fn rate(&self) -> Rate {
        Rate {
            calls_per_hour: self.calls_per_hour,
            tokens_per_hour: self.tokens_per_hour,
        }
    }

    /// Returns the numbers of loops at which the breaker acts.
    pub fn thresholds(&self) -> Thresholds {
        Thresholds {
            idle: self.idle_loops,
            repeats: self.repeat_loops,
            stall: self.stall_loops,
        }
    }

    /// Returns the numbers of loops that propose a finish.
    pub fn patience(&self) -> Patience {
        Patience {
            done_loops: self.done_loops,
            test_loops: self.test_loops,
        }
    }

    /// Returns the command of a hook that is a step of a job, if one is set.
    pub fn hook(&self, hook: Hook) -> Option<&str> {
        match hook {
            Hook::BeforeLoop => self.before_loop.as_deref(),
            Hook::AfterLoop => self.after_loop.as_deref(),
            Hook::OnWait => self.on_wait.as_deref(),
        }
    }

    /// Returns the PATH that the settings give to the programs that Ralph starts, if they give one.
    pub fn exported_path(&self) -> Option<&str> {
        let (_, path) = self.exports.iter().rfind(|(name, _)| name == "PATH")?;
        Some(path)
    }

    /// Returns a digest of the settings that bear on the work, to notice that the user changed one.
    /// Journals store it, so the order and the form of what is digested must stay.
    pub fn digest(&self) -> u64 {
        let mut values = Vec::new();
        for key in KEYS.iter().filter(|key| key.group != Group::Output) {
            if let Some((value, _source)) = self.given.get(key.name) {
                values.push((key.name, value));
            }
        }
        text::digest(serde_json::json!(values).to_string())
    }
}
