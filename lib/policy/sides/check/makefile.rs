//! Reads the rules, variables and includes of a Makefile or a justfile.

use std::collections::HashMap;

use regex::Captures;

use crate::text::re;

/// A line that sets a variable: `RUN ?= sh check.sh`. The groups are its name, operator and value.
const ASSIGNMENT: &str = r"^(?:export +|override +)?([\w.-]+)\s*([:?+!]*=)\s*(.*)";

/// A line that reads other files: `include rules.mk`. The group is their names.
const INCLUDE: &str = r"^(?:-?include|sinclude|import\??)\s+(.*)";

/// The first line of a rule: `test unit: app`. The groups are what is before and after the colon.
const RULE: &str = r"^@?([^\s:#][^:#]*)::?([^#]*)";

/// A line of a conditional, which may stand among a rule's commands.
const CONDITIONAL: &str = r"^(?:ifn?eq|ifn?def|else|endif)\b";

/// A use of a variable: `$(RUN)`, `${RUN}`, `{{run}}`. One of the groups is its name.
const VARIABLE: &str = r"\$\$|\$\(([\w.-]+)\)|\$\{([\w.-]+)\}|\{\{ *([\w-]+) *\}\}";

/// A call of a function whose argument can stand for its result. The group is that argument.
const PLAIN_FUNCTION: &str = r"\$\((?:wildcard|sort|strip) ([^()]*)\)";

/// How often variables are put in, since their values may use others.
const EXPANSION_ROUNDS: usize = 4;

/// The most bytes that one such round adds to a line.
const MAX_ADDED_BYTES: usize = 8192;

/// Whether the text of a Makefile or a justfile has a rule of this very name.
pub fn has_rule(text: &str, name: &str) -> bool {
    let mut makefile = Makefile::default();
    makefile.read(text);
    let mut names = makefile.rules.iter().flat_map(|rule| &rule.names);
    names.any(|defined| defined == name)
}

/// Returns the goal that a Makefile with this text makes when none is named.
pub fn default_goal(text: &str) -> Option<String> {
    let mut makefile = Makefile::default();
    makefile.read(text);
    makefile.default_goal()
}

#[derive(Default)]
pub struct Makefile {
    pub rules: Vec<Rule>,
    variables: HashMap<String, String>,
}

pub struct Rule {
    pub names: Vec<String>,
    pub prerequisites: Vec<String>,
    commands: Vec<String>,
}

impl Rule {
    /// Whether it is the rule for `goal`, by its name or by a pattern such as `test-%`.
    pub fn makes(&self, goal: &str) -> bool {
        self.names.iter().any(|name| match name.split_once('%') {
            Some((start, end)) => goal.starts_with(start) && goal.ends_with(end),
            None => name == goal || name.contains('*'),
        })
    }
}

impl Makefile {
    /// Adds the rules and variables of a file, and returns the files that it includes.
    pub fn read(&mut self, text: &str) -> Vec<String> {
        let mut includes = Vec::new();
        let mut is_in_rule = false;
        for line in text.replace("\\\n", " ").lines() {
            let trimmed = line.trim();
            if trimmed.is_empty() || trimmed.starts_with('#') || re!(CONDITIONAL).is_match(line) {
                continue;
            }
            if is_in_rule && line.starts_with([' ', '\t']) {
                self.add_command(trimmed);
                continue;
            }
            is_in_rule = false;
            if let Some(found) = re!(ASSIGNMENT).captures(trimmed) {
                let (_, [name, operator, value]) = found.extract();
                self.assign(name, operator, value);
            } else if let Some(found) = re!(INCLUDE).captures(trimmed) {
                includes.extend(self.words(&found[1]));
            } else if let Some(found) = re!(RULE).captures(line) {
                let (prerequisites, command) = found[2].split_once(';').unwrap_or((&found[2], ""));
                self.rules.push(Rule {
                    names: self.words(&found[1]),
                    prerequisites: self.words(prerequisites),
                    commands: vec![command.to_owned()],
                });
                is_in_rule = true;
            }
        }
        includes
    }

    /// Returns the goal that is made when none is named.
    pub fn default_goal(&self) -> Option<String> {
        let mut names = self.rules.iter().flat_map(|rule| &rule.names);
        let first = names.find(|name| !name.starts_with('.') && !name.contains('%'));
        self.variables.get(".DEFAULT_GOAL").or(first).cloned()
    }

    /// Returns the shell commands that variables take their values from.
    pub fn commands_of_variables(&self) -> Vec<String> {
        let variables = self
            .variables
            .iter()
            .filter(|(_, value)| value.contains("$(shell "));
        let mut commands: Vec<String> = variables
            .map(|(name, value)| format!("{name}={}", self.expand(value)))
            .collect();
        commands.sort();
        commands
    }

    /// Returns the commands of a rule as the shell gets them.
    pub fn commands_of(&self, rule: &Rule, goal: &str) -> Vec<String> {
        let first = rule.prerequisites.first().map_or("", String::as_str);
        let all = rule.prerequisites.join(" ");
        let for_shell = |command: &String| {
            let command = self
                .expand(command)
                .replace("$@", goal)
                .replace("$<", first);
            command.replacen("$^", &all, 1)
        };
        rule.commands.iter().map(for_shell).collect()
    }

    fn add_command(&mut self, line: &str) {
        if let Some(rule) = self.rules.last_mut() {
            rule.commands
                .push(line.trim_start_matches(['@', '-', '+']).to_owned());
        }
    }

    fn assign(&mut self, name: &str, operator: &str, value: &str) {
        let own = self.variables.entry(name.to_owned()).or_default();
        if operator == "+=" {
            own.push(' ');
        } else {
            own.clear();
        }
        // A justfile quotes its values.
        let unquoted = value
            .strip_prefix('"')
            .and_then(|rest| rest.strip_suffix('"'));
        own.push_str(unquoted.unwrap_or(value));
    }

    fn words(&self, text: &str) -> Vec<String> {
        let word = |word: &str| {
            let is_unknown = word.contains('$');
            if is_unknown {
                "*"
            } else {
                word.trim_matches(['"', '\''])
            }
            .to_owned()
        };
        self.expand(text).split_whitespace().map(word).collect()
    }

    fn expand(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for _ in 0..EXPANSION_ROUNDS {
            let mut room = MAX_ADDED_BYTES;
            let value = |found: &Captures| {
                let Some(name) = found.iter().skip(1).flatten().next() else {
                    return found[0].to_owned();
                };
                let value = match (name.as_str(), self.variables.get(name.as_str())) {
                    (_, Some(value)) if value.len() <= room => value.clone(),
                    ("MAKE", _) => "make".to_owned(),
                    ("CURDIR", _) => ".".to_owned(),
                    (name, _) => format!("${{{name}}}"),
                };
                room = room.saturating_sub(value.len());
                value
            };
            text = re!(VARIABLE).replace_all(&text, value).into_owned();
        }
        let text = re!(PLAIN_FUNCTION).replace_all(&text, "$1");
        text.replace("$(shell ", "$(").replace("$$", "$")
    }
}
