//! The bash tools' names for settings, in `.ralphrc` and in the environment.

use anyhow::Result;

use super::ralphrc::Rc;
use super::{Entry, Form, KEYS, Raw, Settings, Source, USUAL_LANES, value};
use crate::error::problem;
use crate::text;

#[derive(Clone, Copy)]
enum Unit {
    Same,
    Minutes,
    Seconds,
    /// Zero means no limit.
    Limit,
}

/// Old name, setting, unit. Of two names for one setting, the later wins.
const NAMES: &[(&str, &str, Unit)] = &[
    ("MAX_CALLS_PER_HOUR", "calls_per_hour", Unit::Same),
    ("MAX_TOKENS_PER_HOUR", "tokens_per_hour", Unit::Limit),
    ("CLAUDE_TIMEOUT_MINUTES", "timeout", Unit::Minutes),
    ("CLAUDE_OUTPUT_FORMAT", "output_format", Unit::Same),
    ("CLAUDE_ALLOWED_TOOLS", "allowed_tools", Unit::Same),
    ("ALLOWED_TOOLS", "allowed_tools", Unit::Same),
    ("CLAUDE_USE_CONTINUE", "session_continuity", Unit::Same),
    ("SESSION_CONTINUITY", "session_continuity", Unit::Same),
    ("CLAUDE_SESSION_EXPIRY_HOURS", "session_expiry", Unit::Same),
    ("SESSION_EXPIRY_HOURS", "session_expiry", Unit::Same),
    ("VERBOSE_PROGRESS", "verbose", Unit::Same),
    ("RALPH_VERBOSE", "verbose", Unit::Same),
    ("CLAUDE_CODE_CMD", "command", Unit::Same),
    ("CLAUDE_MODEL", "model", Unit::Same),
    ("CLAUDE_EFFORT", "effort", Unit::Same),
    ("CB_NO_PROGRESS_THRESHOLD", "idle_loops", Unit::Same),
    ("CB_SAME_ERROR_THRESHOLD", "repeat_loops", Unit::Same),
    ("CB_COOLDOWN_MINUTES", "cooldown", Unit::Minutes),
    ("CB_AUTO_RESET", "auto_reset_circuit", Unit::Same),
    ("OPTIONAL_SECTIONS", "optional_sections", Unit::Same),
    ("ENABLE_NOTIFICATIONS", "notify", Unit::Same),
    ("DRY_RUN", "dry_run", Unit::Same),
    ("LIVE_SHOW_TOOL_ARGS", "show_tool_args", Unit::Same),
    ("MAX_CONSECUTIVE_TEST_LOOPS", "test_loops", Unit::Same),
    ("MAX_CONSECUTIVE_DONE_SIGNALS", "done_loops", Unit::Same),
    ("PROMPT_FILE", "prompt", Unit::Same),
    ("LIVE_OUTPUT", "live", Unit::Same),
    ("MAX_ITERATIONS", "max_tasks", Unit::Limit),
    ("MAX_IDLE_SECONDS", "task_timeout", Unit::Seconds),
    ("CONTINUOUS_MODE", "continuous", Unit::Same),
];

const RC_ONLY: [&str; 4] = [
    "MAX_CONSECUTIVE_TEST_LOOPS",
    "MAX_CONSECUTIVE_DONE_SIGNALS",
    "PROMPT_FILE",
    "LIVE_OUTPUT",
];

/// Generated files hold these. The bash tool's loop never read them, or Ralph does their job anyway.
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

/// For a flag or key of the bash tool that asks for something Ralph lacks: what that is, and the nearest thing.
pub fn lacking(name: &str) -> Option<(&'static str, &'static str)> {
    let name = name
        .trim_start_matches('-')
        .to_lowercase()
        .replace('-', "_");
    let any = |prefixes: &str| prefixes.split(' ').any(|prefix| name.starts_with(prefix));
    if name != "sandbox_writable" && any("sandbox_ sync_ e2b_") {
        Some((
            "Docker and E2B sandboxes",
            "`--sandbox` runs the worker and the check under bubblewrap",
        ))
    } else if any(
        "github_issue comment_ auto_close close_summary create_pr link_issue draft_pr create_followups followup_label add_label add_completion_labels",
    ) {
        Some((
            "GitHub issue lifecycle",
            "`gh issue view N | ralph-import -` imports an issue, and an `on_end` hook can run `gh` with `ralph report --markdown`",
        ))
    } else if any(
        "github_ exclude_label select repo include_comments generate_plan no_generate_plan completeness_threshold auto_approve",
    ) {
        Some((
            "GitHub issue import",
            "`gh issue view N | ralph-import -` imports one issue, and `ralph-enable --from github` a label's",
        ))
    } else if any("queue_ process_queue resume_queue") {
        Some((
            "batch queue of the bash tool",
            "`ralph task add` fills Ralph's own queue, and `ralph work` takes it to its end",
        ))
    } else if name == "ralph_shell_init_file" {
        Some((
            "shell init file, since it runs no file as shell",
            "set `command` to the worker's full path, or `export PATH=…` in .ralphrc",
        ))
    } else {
        None
    }
}

/// A sandbox that was asked for must be given or refused, never skipped.
pub fn refuse_sandbox(provider: &str, place: &str) -> anyhow::Error {
    problem(
        format!(
            "Ralph has no `{}` sandbox ({place}), and will not run the worker on the host instead",
            text::line(provider, 80)
        ),
        "remove it and use `--sandbox` alone, which runs the worker and the check under bubblewrap",
    )
}

pub(super) fn apply_environment(
    settings: &mut Settings,
    environment: &dyn Fn(&str) -> Option<String>,
) -> Result<()> {
    apply(settings, &|name| {
        let value = environment(name).filter(|_| !RC_ONLY.contains(&name))?;
        Some((value, Source::Environment(name.into())))
    })
}

pub(super) fn apply_rc(settings: &mut Settings, rc: Rc) -> Result<()> {
    let place = |line: usize| format!(".ralphrc:{line}");
    for (line, statement) in &rc.skipped {
        if statement.contains("SANDBOX_PROVIDER") {
            return Err(refuse_sandbox(statement, &place(*line)));
        }
        let statement = text::line(statement, 60);
        settings.warnings.push(format!(
            "{} is ignored, since Ralph reads assignments and runs no shell: {statement}",
            place(*line)
        ));
    }
    for assignment in &rc.assignments {
        let name = assignment.name.to_uppercase();
        let known = NAMES
            .iter()
            .map(|(name, ..)| *name)
            .chain(WITHOUT_EFFECT)
            .chain(["SANDBOX_PROVIDER", "LINEAR_MODE", "MAX_CONCURRENT_AGENTS"]);
        // As in a shell, a variable that is exported already stays so.
        let is_exported = assignment.exported || assignment.name == "PATH";
        if is_exported {
            settings
                .exports
                .push((assignment.name.clone(), assignment.value.clone()));
        }
        let is_off = ["", "false"].contains(&assignment.value.as_str());
        let remark = match lacking(&name) {
            _ if known.clone().any(|known| known == name) => continue,
            Some((feature, nearest)) if !is_off => format!("Ralph has no {feature}; {nearest}"),
            None if !is_exported => {
                format!(
                    "it is unknown; the nearest key is {}",
                    text::nearest(&name, known).unwrap_or_default()
                )
            }
            _ => continue,
        };
        settings.warnings.push(format!(
            "{} at {} has no effect: {remark}",
            assignment.name,
            place(assignment.line)
        ));
    }
    apply(settings, &|name| {
        let found = rc
            .assignments
            .iter()
            .rfind(|assignment| assignment.name.eq_ignore_ascii_case(name))?;
        (!found.value.trim().is_empty())
            .then(|| (found.value.clone(), Source::File(place(found.line))))
    })
}

fn is_switch(key: &str) -> bool {
    KEYS.iter()
        .any(|known| known.name == key && known.form == Form::Switch && known.group != "The queue")
}

fn apply(settings: &mut Settings, lookup: &dyn Fn(&str) -> Option<(String, Source)>) -> Result<()> {
    if let Some((provider, source)) =
        lookup("SANDBOX_PROVIDER").filter(|(provider, _)| provider != "none")
    {
        return Err(refuse_sandbox(
            &provider,
            &format!("SANDBOX_PROVIDER, {source}"),
        ));
    }
    for (name, key, unit) in NAMES {
        let Some((value, source)) = lookup(name) else {
            continue;
        };
        let raw = match (*key, unit, value.trim()) {
            (_, Unit::Limit, "0") | ("command", _, "claude") => continue,
            // To the bash tool, a switch is off unless it is `true`.
            (_, _, word) if is_switch(key) && *key != "show_tool_args" => {
                Raw::Text(word.eq_ignore_ascii_case("true").to_string())
            }
            ("timeout", _, "0") => Raw::Text("365d".into()),
            (_, Unit::Minutes, minutes) if minutes.parse::<u32>().is_ok() => {
                Raw::Text(format!("{minutes}m"))
            }
            (_, Unit::Seconds, seconds) if seconds.parse::<u32>().is_ok() => {
                Raw::Text(format!("{seconds}s"))
            }
            ("allowed_tools", ..) => Raw::List(tools(&value, &source, &mut settings.warnings)),
            _ => Raw::Text(value),
        };
        settings.apply(&[Entry {
            key: (*key).into(),
            raw,
            source,
        }])?;
    }
    apply_lanes(settings, lookup)
}

/// The queue scripts work one task at a time unless `LINEAR_MODE` is false or a number of agents is given.
fn apply_lanes(
    settings: &mut Settings,
    lookup: &dyn Fn(&str) -> Option<(String, Source)>,
) -> Result<()> {
    let linear =
        lookup("LINEAR_MODE").map(|(value, source)| match value::switch(&Raw::Text(value)) {
            Ok(linear) => Ok((linear, source)),
            Err(expected) => Err(problem(
                format!("LINEAR_MODE ({source}) is no switch"),
                format!("give {expected}"),
            )),
        });
    match (linear.transpose()?, lookup("MAX_CONCURRENT_AGENTS")) {
        (Some((true, _)), _) => {
            settings.parallel = None;
            settings.given.remove("parallel");
            Ok(())
        }
        (_, Some((lanes, source))) => settings.apply(&[Entry {
            key: "parallel".into(),
            raw: Raw::Text(lanes),
            source,
        }]),
        (Some((_, source)), _) => settings.apply(&[Entry {
            key: "parallel".into(),
            raw: Raw::Text(USUAL_LANES.into()),
            source,
        }]),
        _ => Ok(()),
    }
}

/// The bash tool's generated list has a bare `Write` and `Edit`, which Claude Code takes to mean "anywhere". Its
/// users mean the project, and that is allowed already.
fn tools(list: &str, source: &Source, warnings: &mut Vec<String>) -> Vec<String> {
    let mut rules = value::list(&Raw::Text(list.into())).unwrap_or_default();
    rules.retain(|rule| {
        let valid = value::tools(&Raw::Text(rule.clone())).is_ok();
        warnings.extend(
            (!valid).then(|| format!("the tool `{rule}` ({source}) is unknown, and left out")),
        );
        valid && !["Write", "Edit", "MultiEdit", "NotebookEdit"].contains(&rule.as_str())
    });
    rules
}
