//! Reads the assignments of a `.ralphrc`, which is a shell script, without running any of it.

mod statements;
#[cfg(test)]
mod tests;
mod word;

use std::collections::HashMap;

pub(super) use self::statements::Statement;
use super::Environment;
use crate::text::re;

/// `NAME=value`, `export NAME=value` or `export NAME`.
const ASSIGNMENT: &str =
    r"(?s)^(?<export>export +)?(?<name>[A-Za-z_][A-Za-z0-9_]*)(?: *=(?<value>.*))?$";

/// The start of a conditional, a loop or a function: `if [ -n "$CI" ]` or `setup() {`.
const BLOCK_START: &str = r"(?:^|; *)(?:if|case|for|while|until) |\(\) *\{";

/// The end of a conditional, a loop or a function: `fi` or `; done`.
const BLOCK_END: &str = r"(?:^|; *)(?:fi|esac|done|\})(?:$|[ ;])";

/// The value that a script gives to a variable.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Assignment {
    pub name: String,
    pub value: String,
    pub line: usize,
    /// Whether a program that the script started would see the variable.
    pub is_exported: bool,
}

/// What was read from a script.
#[derive(Debug)]
pub(super) struct Script {
    /// The last assignment to each variable, in the order of their lines.
    pub assignments: Vec<Assignment>,
    /// The statements that only a shell could interpret.
    pub skipped: Vec<Statement>,
}

/// Reads a script. `$NAME` means an earlier assignment, or else a variable of `environment`.
///
/// What stands inside a conditional, a loop or a function may or may not apply, so it is skipped.
pub(super) fn parse(source: &str, environment: Environment) -> Script {
    let mut variables = Variables {
        assigned: HashMap::new(),
        environment,
    };
    let mut skipped = Vec::new();
    let mut open_blocks = 0;
    for statement in statements::split(source) {
        if open_blocks == 0
            && let Some(assignment) = read_assignment(&statement, &variables)
        {
            variables.assign(assignment);
            continue;
        }
        let starts = re!(BLOCK_START).find_iter(&statement.text).count();
        let ends = re!(BLOCK_END).find_iter(&statement.text).count();
        open_blocks = (open_blocks + starts).saturating_sub(ends);
        skipped.push(statement);
    }
    let mut assignments: Vec<Assignment> = variables.assigned.into_values().collect();
    assignments.sort_by_key(|assignment| assignment.line);
    Script {
        assignments,
        skipped,
    }
}

/// Returns what a statement assigns, if it is an assignment and its value needs no shell.
fn read_assignment(statement: &Statement, variables: &Variables) -> Option<Assignment> {
    let found = re!(ASSIGNMENT).captures(&statement.text)?;
    let name = &found["name"];
    let says_export = found.name("export").is_some();
    let value = match found.name("value") {
        Some(word) => word::expand(word.as_str().trim_start(), &|name| variables.get(name))?,
        None if says_export => variables.get(name).unwrap_or_default(),
        None => return None,
    };
    Some(Assignment {
        name: name.to_owned(),
        value,
        line: statement.line,
        is_exported: says_export || variables.is_exported(name),
    })
}

/// The variables as they stand at some line of a script.
struct Variables<'a> {
    assigned: HashMap<String, Assignment>,
    environment: Environment<'a>,
}

impl Variables<'_> {
    fn get(&self, name: &str) -> Option<String> {
        match self.assigned.get(name) {
            Some(assignment) => Some(assignment.value.clone()),
            None => (self.environment)(name),
        }
    }

    /// As in a shell, a variable that is exported stays so, and `PATH` is from the start.
    fn is_exported(&self, name: &str) -> bool {
        match self.assigned.get(name) {
            Some(assignment) => assignment.is_exported,
            None => name == "PATH",
        }
    }

    fn assign(&mut self, assignment: Assignment) {
        self.assigned.insert(assignment.name.clone(), assignment);
    }
}
