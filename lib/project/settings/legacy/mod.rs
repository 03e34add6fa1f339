//! Reads the settings that are given by the bash tool's names, in `.ralphrc` or in the environment.

mod lacking;
mod names;

use std::path::Path;

use anyhow::Result;

pub use self::lacking::{lacking, refuse_sandbox};
use self::names::{
    Conversion, LINEAR_MODE, MAX_CONCURRENT_AGENTS, RALPHRC_ONLY, SANDBOX_PROVIDER, VARIABLES,
};
use super::ralphrc::{self, Assignment, Statement};
use super::{Entry, Environment, Raw, Settings, Source, USUAL_LANES, value};
use crate::error::problem;
use crate::project::layout::RALPHRC;
use crate::{files, text};

/// The most bytes of an ignored statement that its warning quotes.
const MAX_STATEMENT: usize = 60;

/// The timeout that stands in for none.
const NO_TIMEOUT: &str = "365d";

/// The bash tool's generated list allows these without a path, which Claude Code takes to mean
/// anywhere. Its users mean the project, and that is allowed already.
const UNBOUNDED_EDITS: [&str; 4] = ["Write", "Edit", "MultiEdit", "NotebookEdit"];

/// The value of one of the bash tool's variables, and where it was set.
struct Variable {
    value: String,
    source: Source,
}

/// Finds one of the bash tool's variables by its name.
type Lookup<'a> = &'a dyn Fn(&str) -> Option<Variable>;

/// Applies the bash tool's variables that are set in the environment.
pub(super) fn apply_environment(settings: &mut Settings, environment: Environment) -> Result<()> {
    apply_variables(settings, &|name| {
        if RALPHRC_ONLY.contains(&name) {
            return None;
        }
        Some(Variable {
            value: environment(name)?,
            source: Source::Environment(name.to_owned()),
        })
    })
}

/// Applies the `.ralphrc` of the project at `root`, with a warning for each line without effect.
pub(super) fn apply_ralphrc(
    settings: &mut Settings,
    root: &Path,
    environment: Environment,
) -> Result<()> {
    let Some(source) = files::read(&root.join(RALPHRC))? else {
        return Ok(());
    };
    let script = ralphrc::parse(&source, environment);
    for statement in &script.skipped {
        if statement.text.contains(SANDBOX_PROVIDER) {
            return Err(refuse_sandbox(&statement.text, &place(statement.line)));
        }
        settings.warnings.push(skipped_warning(statement));
    }
    for assignment in &script.assignments {
        if assignment.is_exported {
            let export = (assignment.name.clone(), assignment.value.clone());
            settings.exports.push(export);
        }
        settings.warnings.extend(no_effect_warning(assignment));
    }
    apply_variables(settings, &|name| assigned(&script.assignments, name))
}

/// Returns the last value that `name` is given, in any letter case. A blank one counts as unset.
fn assigned(assignments: &[Assignment], name: &str) -> Option<Variable> {
    let last = assignments
        .iter()
        .rfind(|assignment| assignment.name.eq_ignore_ascii_case(name))?;
    if last.value.trim().is_empty() {
        return None;
    }
    Some(Variable {
        value: last.value.clone(),
        source: Source::File(place(last.line)),
    })
}

fn place(line: usize) -> String {
    format!("{RALPHRC}:{line}")
}

fn skipped_warning(statement: &Statement) -> String {
    format!(
        "{} is ignored, since Ralph reads assignments and runs no shell: {}",
        place(statement.line),
        text::line(&statement.text, MAX_STATEMENT)
    )
}

/// Returns a warning if an assignment turns on a feature that Ralph lacks, or sets an unknown
/// variable that the worker does not get either.
fn no_effect_warning(assignment: &Assignment) -> Option<String> {
    let name = assignment.name.to_uppercase();
    if names::known().any(|known| known == name) {
        return None;
    }
    let is_off = matches!(assignment.value.as_str(), "" | "false");
    let reason = match lacking(&name) {
        Some(_) if is_off => return None,
        Some((feature, instead)) => format!("Ralph has no {feature}; {instead}"),
        None if assignment.is_exported => return None,
        None => {
            let nearest = text::nearest(&name, names::known()).unwrap_or_default();
            format!("it is unknown; the nearest key is {nearest}")
        }
    };
    Some(format!(
        "{} at {} has no effect: {reason}",
        assignment.name,
        place(assignment.line)
    ))
}

fn apply_variables(settings: &mut Settings, lookup: Lookup) -> Result<()> {
    if let Some(provider) = lookup(SANDBOX_PROVIDER)
        && provider.value != "none"
    {
        let place = format!("{SANDBOX_PROVIDER}, {}", provider.source);
        return Err(refuse_sandbox(&provider.value, &place));
    }
    for &(name, key, conversion) in VARIABLES {
        let Some(variable) = lookup(name) else {
            continue;
        };
        if let Some(raw) = convert(&variable, conversion, &mut settings.warnings) {
            settings.apply_entry(&Entry {
                key: key.to_owned(),
                raw,
                source: variable.source,
            })?;
        }
    }
    apply_parallel(settings, lookup)
}

/// Returns the value for a variable's setting, or `None` if the setting should stay as it is.
fn convert(variable: &Variable, conversion: Conversion, warnings: &mut Vec<String>) -> Option<Raw> {
    let word = variable.value.trim();
    let is_number = word.parse::<u32>().is_ok();
    let text = match conversion {
        Conversion::Limit if word == "0" => return None,
        Conversion::Command if word == "claude" => return None,
        Conversion::Tools => return Some(Raw::List(usable_tools(variable, warnings))),
        Conversion::Switch => word.eq_ignore_ascii_case("true").to_string(),
        Conversion::Timeout if word == "0" => NO_TIMEOUT.to_owned(),
        Conversion::Timeout | Conversion::Minutes if is_number => format!("{word}m"),
        Conversion::Seconds if is_number => format!("{word}s"),
        _ => variable.value.clone(),
    };
    Some(Raw::Text(text))
}

fn usable_tools(list: &Variable, warnings: &mut Vec<String>) -> Vec<String> {
    let rules = value::list(&Raw::Text(list.value.clone())).unwrap_or_default();
    let mut usable = Vec::new();
    for rule in rules {
        if !value::is_tool_rule(&rule) {
            let source = &list.source;
            warnings.push(format!(
                "the tool `{rule}` ({source}) is unknown, and left out"
            ));
        } else if !UNBOUNDED_EDITS.contains(&rule.as_str()) {
            usable.push(rule);
        }
    }
    usable
}

/// Sets `parallel` as the bash queue does. `LINEAR_MODE=true` means one task at a time, whatever
/// number of agents is given. `LINEAR_MODE=false` without a number means the usual one.
fn apply_parallel(settings: &mut Settings, lookup: Lookup) -> Result<()> {
    let mut agents = lookup(MAX_CONCURRENT_AGENTS);
    if let Some(linear_mode) = lookup(LINEAR_MODE) {
        if is_linear(&linear_mode)? {
            settings.parallel = None;
            settings.given.remove("parallel");
            return Ok(());
        }
        agents.get_or_insert(Variable {
            value: USUAL_LANES.to_owned(),
            source: linear_mode.source,
        });
    }
    let Some(agents) = agents else {
        return Ok(());
    };
    settings.apply_entry(&Entry {
        key: "parallel".to_owned(),
        raw: Raw::Text(agents.value),
        source: agents.source,
    })
}

fn is_linear(linear_mode: &Variable) -> Result<bool> {
    value::switch(&Raw::Text(linear_mode.value.clone())).map_err(|expected| {
        problem(
            format!("{LINEAR_MODE} ({}) is no switch", linear_mode.source),
            format!("give {expected}"),
        )
    })
}
