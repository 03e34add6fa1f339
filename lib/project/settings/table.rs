//! The table of settings. Flags, environment variables, keys in files and the manual's list all
//! derive from it.
//!
//! A row gives a setting's help, name, type and default, then the function of [`value`] that parses
//! it, and the form of its flag. The help is one line, since `--help` prints it.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use chrono::NaiveTime;

use super::key::{Form, Group, Key};
use super::{Raw, Source, value};
use crate::ntfy::Topic;
use crate::policy::effort::Effort;
use crate::policy::forge::Kind;
use crate::policy::proof::Rigour;
use crate::policy::shell;

/// Defines [`Settings`], its defaults, [`KEYS`] and `Settings::set` from the rows of the table.
macro_rules! settings {
    ($(
        $group:ident {$(
            #[doc = $help:literal]
            $name:ident: $type:ty = $default:expr, parse: $parse:ident, flag: $form:expr;
        )*}
    )*) => {
        /// The settings of a run, fixed when it starts.
        #[derive(Clone, Debug)]
        pub struct Settings {
            $($(#[doc = $help] pub $name: $type,)*)*
            /// Each setting that some source gave: its value as written, and that source.
            pub given: BTreeMap<&'static str, (String, Source)>,
            /// The commands that destroy or publish work, without those that the user allowed.
            pub guarded: Vec<String>,
            /// The variables that `.ralphrc` exports to the worker.
            pub exports: Vec<(String, String)>,
            /// What was ignored while the settings were read, and why.
            pub warnings: Vec<String>,
        }

        impl Default for Settings {
            fn default() -> Self {
                Self {
                    $($($name: $default,)*)*
                    given: BTreeMap::new(),
                    guarded: shell::still_guarded(&[]),
                    exports: Vec::new(),
                    warnings: Vec::new(),
                }
            }
        }

        /// Every setting, in the order of the help.
        pub const KEYS: &[Key] = {
            use Form::{Many, One, Switch};
            &[$($(
                Key {
                    name: stringify!($name),
                    form: $form,
                    group: Group::$group,
                    help: $help.trim_ascii(),
                },
            )*)*]
        };

        impl Settings {
            /// Parses `raw` into the field `name`. An error says what was expected instead.
            pub(super) fn set(&mut self, name: &str, raw: &Raw) -> value::Parsed<()> {
                match name {
                    $($(stringify!($name) => self.$name = value::$parse(raw)?.into(),)*)*
                    _ => return Err("a known setting".into()),
                }
                Ok(())
            }
        }
    };
}

fn usual_optional_sections() -> Vec<String> {
    let headings = ["Optional", "Future", "Future Enhancements", "Nice to Have"];
    headings.map(String::from).to_vec()
}

settings! {
    Job {
        /// The command that proves the work; with several, all must pass
        verify: Vec<String> = Vec::new(),
            parse: commands, flag: Many("COMMAND");
        /// Work toward this text, with no prompt or plan file
        goal: Option<String> = None,
            parse: text, flag: One("TEXT");
        /// The prompt file [default: PROMPT.md]
        prompt: Option<PathBuf> = None,
            parse: path, flag: One("FILE");
        /// The plan to work where it lies: Markdown, prd.json or tasks.json [default: Ralph's own]
        plan: Option<String> = None,
            parse: text, flag: One("FILE");
        /// The longest that one check may run [default: 10m]
        verify_timeout: Duration = Duration::from_mins(10),
            parse: duration, flag: One("TIME");
        /// Also check after each loop that changed files, as feedback
        verify_each_loop: bool = false,
            parse: switch, flag: Switch;
        /// Files that the worker may not change without a person's review
        protect: Vec<String> = Vec::new(),
            parse: globs, flag: Many("GLOB");
        /// JUnit XML files that the check writes
        test_report: Vec<String> = Vec::new(),
            parse: globs, flag: Many("GLOB");
        /// More files that decide what the check runs and expects; a glob that starts with ! takes files out
        test_paths: Vec<String> = Vec::new(),
            parse: globs, flag: Many("GLOB");
        /// on, strict or off: whether a finish must pass the old tests, and have a test that notices it [default: on]
        proof: Rigour = Rigour::On,
            parse: rigour, flag: One("LEVEL");
        /// The time for finding out which changed files no test notices [default: 5m]
        proof_time: Duration = Duration::from_mins(5),
            parse: pause, flag: One("TIME");
        /// A last check that is kept from the worker
        holdout: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Plan headings whose items may stay open [default: Optional, Future, Future Enhancements, Nice to Have]
        optional_sections: Vec<String> = usual_optional_sections(),
            parse: list, flag: Many("LIST");
        /// Before a finish stands, have a read-only reviewer hold the work against the request
        review: bool = false,
            parse: switch, flag: Switch;
        /// Work in a git worktree and on a branch of its own, and leave the checkout alone
        worktree: bool = false,
            parse: switch, flag: Switch;
        /// Do the run on this new branch
        branch: Option<String> = None,
            parse: text, flag: One("NAME");
    }
    Worker {
        /// claude, hermes, codex or command [default: claude]
        worker: Option<String> = None,
            parse: worker, flag: One("NAME");
        /// The program to start instead of the worker's usual one
        command: Vec<String> = Vec::new(),
            parse: words, flag: One("COMMAND");
        /// The model [default: the worker's own]
        model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// The thinking level: off, minimal, low, medium, high, xhigh or max
        effort: Option<Effort> = None,
            parse: effort, flag: One("LEVEL");
        /// Takes over while only the usual model is limited or overloaded
        fallback_model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// The model for the breaker's second chance
        escalate_model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// Permission rules to add to the defaults, such as "Bash(npm *)"
        allowed_tools: Vec<String> = Vec::new(),
            parse: tools, flag: Many("LIST");
        /// Claude Code's own mode: acceptEdits, auto, bypassPermissions, default, dontAsk, manual or plan [default: acceptEdits]
        permission_mode: String = "acceptEdits".into(),
            parse: permission_mode, flag: One("MODE");
        /// Turn the worker's permission checks off
        skip_permissions: bool = false,
            parse: switch, flag: Switch;
        /// Run the worker and the check under bubblewrap
        sandbox: bool = false,
            parse: switch, flag: Switch;
        /// More paths that the sandbox may write to
        sandbox_writable: Vec<String> = Vec::new(),
            parse: commands, flag: Many("PATH");
        /// What to ask Claude Code for: json or text [default: json]
        output_format: String = "json".into(),
            parse: output_format, flag: One("FORMAT");
        /// Continue the worker's session from loop to loop [default: true]
        session_continuity: bool = true,
            parse: switch, flag: Switch;
        /// The age at which a session ends; a bare number is hours [default: 24h]
        session_expiry: Duration = Duration::from_hours(24),
            parse: hours, flag: One("TIME");
    }
    Limits {
        /// Dollars that a run may spend
        max_cost: Option<f64> = None,
            parse: dollars, flag: One("DOLLARS");
        /// Loops that a run may take
        max_loops: Option<u64> = None,
            parse: amount, flag: One("N");
        /// Tokens that a run may use, cached ones included
        max_tokens: Option<u64> = None,
            parse: amount, flag: One("N");
        /// The longest that a run may take, waits included [default: 48h]
        max_runtime: Duration = Duration::from_hours(48),
            parse: duration, flag: One("TIME");
        /// Stop when the local clock next shows this time, such as 07:00
        until: Option<NaiveTime> = None,
            parse: time_of_day, flag: One("HH:MM");
        /// Make no call while the 5-hour or the weekly window of a subscription is past this share, such as 0.8
        max_quota: Option<f64> = None,
            parse: share, flag: One("SHARE");
        /// Start no 5-hour window that would still be running at this time, such as 09:00
        fresh_by: Option<NaiveTime> = None,
            parse: time_of_day, flag: One("HH:MM");
        /// Go on with paid overage when a subscription's quota is used up
        overage: bool = false,
            parse: switch, flag: Switch;
        /// How long to wait for the answer to a question, when no other work can go on
        answer_timeout: Option<Duration> = None,
            parse: duration, flag: One("TIME");
        /// Calls in any 60 minutes [default: 100]
        calls_per_hour: u32 = 100,
            parse: number, flag: One("N");
        /// Calls that may start back to back; lower it to spread them over the hour [default: calls_per_hour]
        burst: Option<u32> = None,
            parse: number, flag: One("N");
        /// Uncached tokens in any 60 minutes
        tokens_per_hour: Option<u64> = None,
            parse: amount, flag: One("N");
        /// The longest that one call may run; a bare number is minutes, 1 to 120 [default: 60m]
        timeout: Duration = Duration::from_mins(60),
            parse: call_timeout, flag: One("TIME");
        /// The longest silence in a call while no tool runs [default: 15m for Claude Code, else none]
        idle_timeout: Option<Duration> = None,
            parse: duration, flag: One("TIME");
        /// Model turns in one call
        max_turns: Option<u32> = None,
            parse: number, flag: One("N");
    }
    BreakerAndGate {
        /// Loops in a row without progress that open the breaker [default: 3]
        idle_loops: u32 = 3,
            parse: number, flag: One("N");
        /// Loops with the same errors that open the breaker [default: 5]
        repeat_loops: u32 = 5,
            parse: number, flag: One("N");
        /// Loops without a step before the worker is told to split its item [default: 10]
        stall_loops: u32 = 10,
            parse: number, flag: One("N");
        /// How long an open breaker refuses a start with nothing changed [default: 30m]
        cooldown: Duration = Duration::from_mins(30),
            parse: pause, flag: One("TIME");
        /// Close an open breaker at the start
        auto_reset_circuit: bool = false,
            parse: switch, flag: Switch;
        /// Loops in a row that say done and so propose a finish [default: 2]
        done_loops: u32 = 2,
            parse: number, flag: One("N");
        /// Loops in a row that only test and so propose a finish [default: 3]
        test_loops: u32 = 3,
            parse: number, flag: One("N");
    }
    Queue {
        /// Tasks to work at once, each in a git worktree; a bare flag means 3 [default: one, in the checkout]
        parallel: Option<u32> = None,
            parse: number, flag: One("N");
        /// Makes a worktree ready, in place of the install that the lock file calls for
        worktree_setup: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Tasks that a run may start [default: 100]
        max_tasks: u32 = 100,
            parse: number, flag: One("N");
        /// The time that a task may spend in calls and checks [default: 1h]
        task_timeout: Duration = Duration::from_mins(60),
            parse: duration, flag: One("TIME");
        /// How often a refused task goes back to its worker, a review may find gaps, and a pull request gets a round [default: 3]
        max_retries: u32 = 3,
            parse: retries, flag: One("N");
        /// When the queue is empty, look for more tasks instead of ending
        continuous: bool = false,
            parse: switch, flag: Switch;
        /// With --continuous: a command that prints new tasks, a title a line, or adds them itself
        generate: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// The model for a complex task's research
        research_model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// The model that splits a request into subtasks
        plan_model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// The model for a complex task's subtasks
        execute_model: Option<String> = None,
            parse: text, flag: One("MODEL");
        /// The reviewer's model
        review_model: Option<String> = None,
            parse: text, flag: One("MODEL");
    }
    Forge {
        /// End by pushing Ralph's branch and opening a pull request; a later run sees that through
        pr: bool = false,
            parse: switch, flag: Switch;
        /// Work toward this issue of origin's forge
        issue: Option<u64> = None,
            parse: issue, flag: One("N");
        /// Take each open issue that has this label to a pull request of its own
        issues: Option<String> = None,
            parse: text, flag: One("LABEL");
        /// Merge a pull request once it is verified, CI is green and the repository's rules allow it
        merge: bool = false,
            parse: switch, flag: Switch;
        /// github or gitea, for a host that Ralph does not know
        forge: Option<Kind> = None,
            parse: forge, flag: One("KIND");
        /// The forge's address, if origin's does not show it
        forge_url: Option<String> = None,
            parse: text, flag: One("URL");
        /// How often a run asks the forge what is new [default: 15s]
        poll_interval: Duration = Duration::from_secs(15),
            parse: duration, flag: One("TIME");
    }
    Room {
        /// The folder of the room's task bus [default: bus]
        bus: Option<String> = None,
            parse: text, flag: One("DIR");
    }
    Output {
        /// Stream the worker's text and tool calls
        live: bool = false,
            parse: switch, flag: Switch;
        /// Show each tool's command, path or pattern in the live view
        show_tool_args: bool = false,
            parse: switch, flag: Switch;
        /// Show sessions, checkpoints, tool calls and, with --live, reasoning
        verbose: bool = false,
            parse: switch, flag: Switch;
        /// A desktop notice when the run ends or the worker asks a question
        notify: bool = false,
            parse: switch, flag: Switch;
        /// The ntfy topic that is told of endings, long waits and questions
        ntfy: Option<Topic> = None,
            parse: topic, flag: One("URL");
        /// The access token for that topic
        ntfy_token: Option<String> = None,
            parse: text, flag: One("TOKEN");
        /// Show the settings, the command line and the prompt; make no call
        dry_run: bool = false,
            parse: switch, flag: Switch;
        /// Keep the machine awake during a run [default: true]
        keep_awake: bool = true,
            parse: switch, flag: Switch;
        /// Checkpoints to keep [default: 200]
        keep_checkpoints: u32 = 200,
            parse: number, flag: One("N");
        /// Megabytes of call and check logs to keep [default: 500]
        keep_logs_mb: u32 = 500,
            parse: number, flag: One("N");
    }
    Hooks {
        /// Runs when a run starts
        on_start: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs before each loop; its output joins the message
        before_loop: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs before each tool call; exit 2 denies the tool, with stderr as the reason
        before_tool: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs after each tool call
        after_tool: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs after each loop
        after_loop: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs when a wait begins
        on_wait: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// Runs when a run ends
        on_end: Option<String> = None,
            parse: text, flag: One("COMMAND");
        /// The longest that a hook may run [default: 30s]
        hook_timeout: Duration = Duration::from_secs(30),
            parse: duration, flag: One("TIME");
    }
}
