//! Every setting, defined once. Flags, environment variables, files and the manual's table all derive from this list.

pub mod legacy;
pub mod ralphrc;
mod sources;
pub mod value;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use chrono::NaiveTime;

pub use self::sources::{Entry, Source, load};
use crate::policy::breaker::Thresholds;
use crate::policy::budget::Caps;
use crate::policy::effort::Effort;
use crate::policy::gate::Patience;
use crate::policy::limiter::Rate;
pub use crate::raw::Raw;

/// What a bare `--parallel` means.
pub const USUAL_LANES: &str = "3";

/// How a setting is given as a flag.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Switch,
    /// Takes one value, named so in the help.
    One(&'static str),
    /// May be repeated.
    Many(&'static str),
}

#[derive(Debug)]
pub struct Key {
    pub name: &'static str,
    pub form: Form,
    pub group: &'static str,
    pub help: &'static str,
}

impl Key {
    /// As its help gives it.
    pub fn default(&self) -> Option<&'static str> {
        self.help.rsplit_once("[default: ")?.1.strip_suffix(']')
    }
}

macro_rules! settings {
    ($($group:literal { $(#[doc = $help:literal] $name:ident: $type:ty = $default:expr, $parse:expr, $form:expr;)* })*) => {
        /// The settings of a run, fixed when it starts.
        #[derive(Clone, Debug)]
        pub struct Settings {
            $($(#[doc = $help] pub $name: $type,)*)*
            /// Each setting that is not at its default: its value as given, and from where.
            pub given: BTreeMap<&'static str, (String, Source)>,
            /// The commands that destroy or publish work, less those that the user named.
            pub guarded: Vec<String>,
            /// Variables that `.ralphrc` exports to the worker.
            pub exports: Vec<(String, String)>,
            pub warnings: Vec<String>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self {
                    $($($name: $default,)*)*
                    given: BTreeMap::new(),
                    guarded: crate::policy::shell::still_guarded(&[]),
                    exports: Vec::new(),
                    warnings: Vec::new(),
                }
            }
        }

        pub const KEYS: &[Key] = {
            use Form::*;
            &[$($(Key { name: stringify!($name), form: $form, group: $group, help: $help.trim_ascii() },)*)*]
        };

        impl Settings {
            /// The error says what was expected instead.
            fn set(&mut self, key: &str, raw: &Raw) -> Result<(), String> {
                use value::*;
                match key {
                    $($(stringify!($name) => self.$name = $parse(raw)?.into(),)*)*
                    _ => return Err("a known setting".into()),
                }
                Ok(())
            }
        }
    };
}

const fn minutes(n: u64) -> Duration {
    Duration::from_secs(n * 60)
}

settings! {
    "The job" {
        /// The command that proves the work; with several, all must pass
        verify: Vec<String> = Vec::new(), commands, Many("COMMAND");
        /// Work toward this text, with no prompt or plan file
        goal: Option<String> = None, text, One("TEXT");
        /// The prompt file [default: PROMPT.md]
        prompt: Option<PathBuf> = None, path, One("FILE");
        /// The longest that one check may run [default: 10m]
        verify_timeout: Duration = minutes(10), duration, One("TIME");
        /// Also check after each loop that changed files, as feedback
        verify_each_loop: bool = false, switch, Switch;
        /// Files that the worker may not change without a person's review
        protect: Vec<String> = Vec::new(), globs, Many("GLOB");
        /// Plan headings whose items may stay open [default: Optional, Future, Future Enhancements, Nice to Have]
        optional_sections: Vec<String> = ["Optional", "Future", "Future Enhancements", "Nice to Have"].map(Into::into).into(), list, Many("LIST");
        /// Before a finish stands, have a read-only reviewer hold the work against the request
        review: bool = false, switch, Switch;
        /// Do the run on this new branch
        branch: Option<String> = None, text, One("NAME");
    }
    "The worker" {
        /// claude, hermes, codex or command [default: claude]
        worker: Option<String> = None, worker, One("NAME");
        /// The program to start instead of the worker's usual one
        command: Vec<String> = Vec::new(), words, One("COMMAND");
        /// The model [default: the worker's own]
        model: Option<String> = None, text, One("MODEL");
        /// The thinking level: off, minimal, low, medium, high, xhigh or max
        effort: Option<Effort> = None, effort, One("LEVEL");
        /// Takes over while only the usual model is limited or overloaded
        fallback_model: Option<String> = None, text, One("MODEL");
        /// The model for the breaker's second chance
        escalate_model: Option<String> = None, text, One("MODEL");
        /// Permission rules to add to the defaults, such as "Bash(npm *)"
        allowed_tools: Vec<String> = Vec::new(), tools, Many("LIST");
        /// Turn the worker's permission checks off
        skip_permissions: bool = false, switch, Switch;
        /// Run the worker and the check under bubblewrap
        sandbox: bool = false, switch, Switch;
        /// More paths that the sandbox may write to
        sandbox_writable: Vec<String> = Vec::new(), commands, Many("PATH");
        /// What to ask Claude Code for: json or text [default: json]
        output_format: String = "json".into(), output_format, One("FORMAT");
        /// Continue the worker's session from loop to loop [default: true]
        session_continuity: bool = true, switch, Switch;
        /// The age at which a session ends; a bare number is hours [default: 24h]
        session_expiry: Duration = minutes(24 * 60), hours, One("TIME");
    }
    "Limits" {
        /// Dollars that a run may spend
        max_cost: Option<f64> = None, dollars, One("DOLLARS");
        /// Loops that a run may take
        max_loops: Option<u64> = None, amount, One("N");
        /// Tokens that a run may use, cached ones included
        max_tokens: Option<u64> = None, amount, One("N");
        /// The longest that a run may take, waits included [default: 48h]
        max_runtime: Duration = minutes(48 * 60), duration, One("TIME");
        /// Stop when the local clock next shows this time, such as 07:00
        until: Option<NaiveTime> = None, time_of_day, One("HH:MM");
        /// Calls in any 60 minutes [default: 100]
        calls_per_hour: u32 = 100, number, One("N");
        /// Calls that may start back to back; lower it to spread them over the hour [default: calls_per_hour]
        burst: Option<u32> = None, number, One("N");
        /// Uncached tokens in any 60 minutes
        tokens_per_hour: Option<u64> = None, amount, One("N");
        /// The longest that one call may run; a bare number is minutes, 1 to 120 [default: 60m]
        timeout: Duration = minutes(60), call_timeout, One("TIME");
        /// The longest silence in a call while no tool runs [default: 15m for Claude Code, else none]
        idle_timeout: Option<Duration> = None, duration, One("TIME");
        /// Model turns in one call
        max_turns: Option<u32> = None, number, One("N");
    }
    "The breaker and the gate" {
        /// Loops in a row without progress that open the breaker [default: 3]
        idle_loops: u32 = 3, number, One("N");
        /// Loops with the same errors that open the breaker [default: 5]
        repeat_loops: u32 = 5, number, One("N");
        /// Loops without a step before the worker is told to split its item [default: 10]
        stall_loops: u32 = 10, number, One("N");
        /// How long an open breaker refuses a start with nothing changed [default: 30m]
        cooldown: Duration = minutes(30), pause, One("TIME");
        /// Close an open breaker at the start
        auto_reset_circuit: bool = false, switch, Switch;
        /// Loops in a row that say done and so propose a finish [default: 2]
        done_loops: u32 = 2, number, One("N");
        /// Loops in a row that only test and so propose a finish [default: 3]
        test_loops: u32 = 3, number, One("N");
    }
    "The queue" {
        /// Tasks to work at once, each in a git worktree; a bare flag means 3 [default: one, in the checkout]
        parallel: Option<u32> = None, number, One("N");
        /// Runs in each new worktree, such as "npm ci"
        worktree_setup: Option<String> = None, text, One("COMMAND");
        /// Tasks that a run may start [default: 100]
        max_tasks: u32 = 100, number, One("N");
        /// The time that a task may spend in calls and checks [default: 1h]
        task_timeout: Duration = minutes(60), duration, One("TIME");
        /// How often a refused task goes back to its worker, and a review may find gaps [default: 3]
        max_retries: u32 = 3, retries, One("N");
        /// When the queue is empty, look for more tasks instead of ending
        continuous: bool = false, switch, Switch;
        /// With --continuous: a command that prints new tasks, a title a line, or adds them itself
        generate: Option<String> = None, text, One("COMMAND");
        /// The model for a complex task's research
        research_model: Option<String> = None, text, One("MODEL");
        /// The model that splits a request into subtasks
        plan_model: Option<String> = None, text, One("MODEL");
        /// The model for a complex task's subtasks
        execute_model: Option<String> = None, text, One("MODEL");
        /// The reviewer's model
        review_model: Option<String> = None, text, One("MODEL");
    }
    "The control room" {
        /// The folder of the room's task bus [default: bus]
        bus: Option<String> = None, text, One("DIR");
    }
    "Output" {
        /// Stream the worker's text and tool calls
        live: bool = false, switch, Switch;
        /// Show each tool's command, path or pattern in the live view
        show_tool_args: bool = false, switch, Switch;
        /// Show sessions, checkpoints, tool calls and, with --live, reasoning
        verbose: bool = false, switch, Switch;
        /// A desktop notice when the run ends
        notify: bool = false, switch, Switch;
        /// Show the settings, the command line and the prompt; make no call
        dry_run: bool = false, switch, Switch;
        /// Keep the machine awake during a run [default: true]
        keep_awake: bool = true, switch, Switch;
        /// Checkpoints to keep [default: 200]
        keep_checkpoints: u32 = 200, number, One("N");
        /// Megabytes of call and check logs to keep [default: 500]
        keep_logs_mb: u32 = 500, number, One("N");
    }
    "Hooks" {
        /// Runs when a run starts
        on_start: Option<String> = None, text, One("COMMAND");
        /// Runs before each loop; its output joins the message
        before_loop: Option<String> = None, text, One("COMMAND");
        /// Runs before each tool call; exit 2 denies the tool, with stderr as the reason
        before_tool: Option<String> = None, text, One("COMMAND");
        /// Runs after each tool call
        after_tool: Option<String> = None, text, One("COMMAND");
        /// Runs after each loop
        after_loop: Option<String> = None, text, One("COMMAND");
        /// Runs when a wait begins
        on_wait: Option<String> = None, text, One("COMMAND");
        /// Runs when a run ends
        on_end: Option<String> = None, text, One("COMMAND");
        /// The longest that a hook may run [default: 30s]
        hook_timeout: Duration = Duration::from_secs(30), duration, One("TIME");
    }
}

impl Settings {
    /// Drops the settings that make sense only for the worker that was chosen so far.
    pub fn forget_worker(&mut self, keep_command: bool) {
        self.command.retain(|_| keep_command);
        (self.model, self.fallback_model, self.escalate_model) = (None, None, None);
        (
            self.research_model,
            self.plan_model,
            self.execute_model,
            self.review_model,
        ) = (None, None, None, None);
    }

    /// The caps on what is spent. Those on time need a clock.
    pub fn caps(&self) -> Caps {
        Caps {
            max_cost: self.max_cost,
            max_tokens: self.max_tokens,
            max_loops: self.max_loops,
            ..Caps::default()
        }
    }

    pub fn forget_caps(&mut self) {
        (self.max_cost, self.max_tokens, self.max_loops) = (None, None, None);
    }

    pub fn rate(&self) -> Rate {
        Rate {
            calls_per_hour: self.calls_per_hour,
            tokens_per_hour: self.tokens_per_hour,
        }
    }

    pub fn thresholds(&self) -> Thresholds {
        Thresholds {
            idle: self.idle_loops,
            repeats: self.repeat_loops,
            stall: self.stall_loops,
        }
    }

    pub fn patience(&self) -> Patience {
        Patience {
            done_loops: self.done_loops,
            test_loops: self.test_loops,
        }
    }

    /// A digest of the settings that bear on the work, to notice that the user changed one.
    pub fn digest(&self) -> u64 {
        let bears = |key: &&Key| key.group != "Output";
        let values: Vec<_> = KEYS
            .iter()
            .filter(bears)
            .filter_map(|key| Some((key.name, &self.given.get(key.name)?.0)))
            .collect();
        crate::text::digest(serde_json::json!(values).to_string())
    }
}
