//! The bash tool's variables, and the setting that each one stands for.

use Conversion::{Command, Limit, Minutes, Seconds, Switch, Timeout, Tools, Unchanged};

/// How the value of a variable becomes the value of its setting.
#[derive(Clone, Copy)]
pub(super) enum Conversion {
    Unchanged,
    /// Anything but `true` means off.
    Switch,
    /// A bare number is minutes.
    Minutes,
    /// A bare number is seconds.
    Seconds,
    /// A bare number is minutes, and zero means no timeout.
    Timeout,
    /// Zero leaves the setting as it is.
    Limit,
    /// `claude`, which generated files hold, leaves the setting as it is.
    Command,
    /// Unknown tools are left out with a warning.
    Tools,
}

/// Asks for a Docker or E2B sandbox, unless it is `none`.
pub(super) const SANDBOX_PROVIDER: &str = "SANDBOX_PROVIDER";

/// Whether the queue is worked one task at a time.
pub(super) const LINEAR_MODE: &str = "LINEAR_MODE";

/// How many of the queue's tasks are worked at once.
pub(super) const MAX_CONCURRENT_AGENTS: &str = "MAX_CONCURRENT_AGENTS";

/// Each variable with its setting. Of two variables for one setting, the later wins.
pub(super) const VARIABLES: &[(&str, &str, Conversion)] = &[
    ("MAX_CALLS_PER_HOUR", "calls_per_hour", Unchanged),
    ("MAX_TOKENS_PER_HOUR", "tokens_per_hour", Limit),
    ("CLAUDE_TIMEOUT_MINUTES", "timeout", Timeout),
    ("CLAUDE_OUTPUT_FORMAT", "output_format", Unchanged),
    ("CLAUDE_ALLOWED_TOOLS", "allowed_tools", Tools),
    ("ALLOWED_TOOLS", "allowed_tools", Tools),
    ("CLAUDE_USE_CONTINUE", "session_continuity", Switch),
    ("SESSION_CONTINUITY", "session_continuity", Switch),
    ("CLAUDE_SESSION_EXPIRY_HOURS", "session_expiry", Unchanged),
    ("SESSION_EXPIRY_HOURS", "session_expiry", Unchanged),
    ("VERBOSE_PROGRESS", "verbose", Switch),
    ("RALPH_VERBOSE", "verbose", Switch),
    ("CLAUDE_CODE_CMD", "command", Command),
    ("CLAUDE_MODEL", "model", Unchanged),
    ("CLAUDE_EFFORT", "effort", Unchanged),
    ("CB_NO_PROGRESS_THRESHOLD", "idle_loops", Unchanged),
    ("CB_SAME_ERROR_THRESHOLD", "repeat_loops", Unchanged),
    ("CB_COOLDOWN_MINUTES", "cooldown", Minutes),
    ("CB_AUTO_RESET", "auto_reset_circuit", Switch),
    ("OPTIONAL_SECTIONS", "optional_sections", Unchanged),
    ("ENABLE_NOTIFICATIONS", "notify", Switch),
    ("DRY_RUN", "dry_run", Switch),
    ("LIVE_SHOW_TOOL_ARGS", "show_tool_args", Unchanged),
    ("MAX_CONSECUTIVE_TEST_LOOPS", "test_loops", Unchanged),
    ("MAX_CONSECUTIVE_DONE_SIGNALS", "done_loops", Unchanged),
    ("PROMPT_FILE", "prompt", Unchanged),
    ("LIVE_OUTPUT", "live", Switch),
    ("MAX_ITERATIONS", "max_tasks", Limit),
    ("MAX_IDLE_SECONDS", "task_timeout", Seconds),
    ("CONTINUOUS_MODE", "continuous", Unchanged),
];

/// The variables that count in `.ralphrc`, but not in the environment.
pub(super) const RALPHRC_ONLY: [&str; 4] = [
    "MAX_CONSECUTIVE_TEST_LOOPS",
    "MAX_CONSECUTIVE_DONE_SIGNALS",
    "PROMPT_FILE",
    "LIVE_OUTPUT",
];

/// Generated files hold these. Either the bash tool's loop never reads them, or Ralph does their
/// job without being asked.
const WITHOUT_EFFECT: [&str; 16] = [
    "PROJECT_NAME",
    "PROJECT_TYPE",
    "PROJECT_ROOT",
    "TASK_SOURCES",
    "GITHUB_TASK_LABEL",
    "BEADS_FILTER",
    "CB_OUTPUT_DECLINE_THRESHOLD",
    "CB_PERMISSION_DENIAL_THRESHOLD",
    "TEST_PERCENTAGE_THRESHOLD",
    "FIX_PLAN_FILE",
    "AGENT_FILE",
    "ENABLE_BACKUP",
    "CLAUDE_AUTO_UPDATE",
    "CLAUDE_MIN_VERSION",
    "RALPH_HOME",
    "RALPH_JSONL_SAFE_MAX_BYTES",
];

/// Returns every variable that a `.ralphrc` may set without a warning.
pub(super) fn known() -> impl Iterator<Item = &'static str> {
    let with_a_setting = VARIABLES.iter().map(|(name, ..)| *name);
    with_a_setting.chain(WITHOUT_EFFECT).chain([
        SANDBOX_PROVIDER,
        LINEAR_MODE,
        MAX_CONCURRENT_AGENTS,
    ])
}
