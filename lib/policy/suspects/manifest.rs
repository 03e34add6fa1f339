//! Reads one entry of a manifest: a script of a `package.json`, or a rule of a Makefile or
//! justfile.

use crate::text::re;

/// The first line of a rule: `test unit: app lint`. The groups are its names and its prerequisites.
const RULE: &str = r"^@?([A-Za-z0-9_][^:=#]*)::?((?:[^=].*)?)$";

/// A word in the name of a prerequisite that checks the work: `unit-tests`.
const CHECKING_WORD: &str = "test|check|lint|verify|unit";

/// A command that starts with a variable: `$(RUN) -v`. The groups are the name and the rest.
const LEADING_VARIABLE: &str = r"^\$[({](\w+)[)}](.*)";

/// The most commands that are read of one rule.
const MAX_COMMANDS: usize = 500;

/// Returns the commands of the entry `name` as a shell script, or `None` if there is no such entry.
///
/// A rule's prerequisites become calls in that script. An empty name means the first rule.
pub fn entry(path: &str, source: &str, name: &str) -> Option<String> {
    if path.ends_with(".json") {
        package_script(source, name)
    } else if path.to_lowercase().ends_with("justfile") {
        rule("just", source, name)
    } else {
        rule("make", source, name)
    }
}

/// Returns a script of a `package.json`, with those that npm runs before and after it.
fn package_script(source: &str, name: &str) -> Option<String> {
    let package: serde_json::Value = serde_json::from_str(source).ok()?;
    let scripts = &package["scripts"];
    let script = scripts[name].as_str()?;
    let before = scripts[format!("pre{name}")].as_str().unwrap_or_default();
    let after = scripts[format!("post{name}")].as_str().unwrap_or_default();
    Some([before, script, after].join("\n"))
}

fn rule(program: &str, source: &str, name: &str) -> Option<String> {
    let mut lines = source.lines();
    let prerequisites = lines.find_map(|line| prerequisites_of(name, line))?;

    let mut script = Vec::new();
    // A prerequisite that only builds something is the worker's to change.
    let checks: Vec<&str> = prerequisites
        .split_whitespace()
        .filter(|name| re!(CHECKING_WORD).is_match(name) && !name.contains('.'))
        .collect();
    if !checks.is_empty() {
        script.push(format!("{program} {}", checks.join(" ")));
    }

    let commands = lines
        .take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', '#']))
        .map(|line| line.trim().trim_start_matches('@'))
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    for command in commands.take(MAX_COMMANDS) {
        script.push(expand_leading_variable(command, source));
    }
    Some(script.join("\n"))
}

/// Returns the prerequisites on `line`, if it starts the rule `name`.
fn prerequisites_of<'a>(name: &str, line: &'a str) -> Option<&'a str> {
    let (_, [names, prerequisites]) = re!(RULE).captures(line)?.extract();
    if name.is_empty() || names.split_whitespace().any(|defined| defined == name) {
        Some(prerequisites)
    } else {
        None
    }
}

fn expand_leading_variable(command: &str, source: &str) -> String {
    let Some(found) = re!(LEADING_VARIABLE).captures(command) else {
        return command.to_owned();
    };
    let (_, [variable, rest]) = found.extract();
    let value = source.lines().find_map(|line| value_of(variable, line));
    format!("{}{rest}", value.unwrap_or(variable))
}

/// Returns the value on `line`, if it defines `variable`: `RUN ?= sh check.sh`.
fn value_of<'a>(variable: &str, line: &'a str) -> Option<&'a str> {
    let rest = line.strip_prefix(variable)?;
    rest.trim_start_matches([' ', ':', '?']).strip_prefix('=')
}
