//! Goes through a shell script, and hands on each command with what becomes of its output.

use std::collections::HashMap;

use tree_sitter::Node;

use super::words::Shell;
use super::{MAX_DEPTH, MAX_STEPS, Place, Search, commands, names, runners};
use crate::policy::shell::syntax_tree;
use crate::text::re;

/// A stage of a pipeline that only shows or saves what it is given.
const VIEWER: &str = r"^(?:tail|tee|cat|head)\b";

/// A command that does something for each line that it is given.
const LOOP_OVER_LINES: &str = r"^(?:while|xargs)\b";

/// A command that looks at its input, which is then the work and not a fixture.
const INSPECTION: &str = r"^(?:grep|wc|head|tail|cat|jq|awk|sed|sort|tr|read|diff|cmp)\b";

/// How deeply syntax may be nested, with that of the scripts which lead to it.
const MAX_NESTING: usize = 150;

/// What becomes of a command's output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Output {
    Shown,
    /// The check looks at it.
    Examined,
    /// It says what else to run.
    Obeyed,
}

pub fn follow(search: &mut Search, script: &str, place: &Place) {
    if place.depth > MAX_DEPTH || search.steps > MAX_STEPS {
        return;
    }
    let Some(tree) = syntax_tree(script) else {
        return;
    };
    runners::note_doctest_options(search, script);
    let shell = Shell {
        script,
        place: place.clone(),
        variables: HashMap::new(),
    };
    let mut walk = Walk { search, shell };
    walk.visit(tree.root_node(), Output::Shown);
}

struct Walk<'a, 'read> {
    search: &'a mut Search<'read>,
    shell: Shell<'a>,
}

impl Walk<'_, '_> {
    fn visit(&mut self, node: Node, output: Output) {
        self.search.steps += 1;
        if self.search.steps > MAX_STEPS || self.search.nesting > MAX_NESTING {
            return;
        }
        self.search.nesting += 1;
        match node.kind() {
            "command" => self.command(node, output),
            "pipeline" => self.pipeline(node, output),
            "redirected_statement" => self.redirected(node, output),
            "for_statement" => self.for_loop(node, output),
            "variable_assignment" => self.assignment(node),
            "list" => self.list(node, output),
            "subshell" => self.subshell(node, output),
            "command_substitution" | "process_substitution" if output == Output::Shown => {
                self.subshell(node, Output::Examined);
            }
            "command_substitution" | "process_substitution" => self.subshell(node, output),
            _ => self.visit_children(node, output),
        }
        self.search.nesting -= 1;
    }

    fn visit_children(&mut self, node: Node, output: Output) {
        for child in node.named_children(&mut node.walk()) {
            self.visit(child, output);
        }
    }

    /// The grammar gives a pipe or a redirection after `a && b` to both, though it is only `b`'s.
    fn list(&mut self, node: Node, output: Output) {
        let mut cursor = node.walk();
        let mut parts = node.named_children(&mut cursor).peekable();
        while let Some(part) = parts.next() {
            let is_last = parts.peek().is_none();
            self.visit(part, if is_last { output } else { Output::Shown });
        }
    }

    fn subshell(&mut self, node: Node, output: Output) {
        let outside = self.shell.place.clone();
        self.visit_children(node, output);
        self.shell.place = outside;
    }

    fn pipeline(&mut self, node: Node, output: Output) {
        let stages: Vec<Node> = node.named_children(&mut node.walk()).collect();
        let mut outputs = Vec::new();
        let mut onward = output;
        for stage in stages.iter().rev() {
            outputs.push(onward);
            let source = self.shell.source_of(*stage);
            if re!(LOOP_OVER_LINES).is_match(source) {
                onward = Output::Obeyed;
            } else if onward == Output::Shown && !re!(VIEWER).is_match(source) {
                onward = Output::Examined;
            }
        }
        for (stage, output) in stages.iter().zip(outputs.iter().rev()) {
            self.visit(*stage, *output);
        }
    }

    fn redirected(&mut self, node: Node, mut output: Output) {
        let body = node.child_by_field_name("body");
        let reader = body.map_or("", |body| self.shell.source_of(body));
        let reader = reader.rsplit(['|', '&']).next().unwrap_or(reader).trim();
        let reader = if re!(LOOP_OVER_LINES).is_match(self.shell.source_of(node)) {
            "while"
        } else {
            reader
        };

        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for redirect in node.children_by_field_name("redirect", &mut node.walk()) {
            let Some(file) = redirect.child_by_field_name("destination") else {
                continue;
            };
            let operator = self
                .shell
                .source_of(redirect)
                .trim_start_matches(['1', '&']);
            let file = self.shell.value(file);
            if operator.starts_with('<') {
                inputs.push(file);
            } else if operator.starts_with('>')
                && !operator.starts_with(">&")
                && file != "/dev/null"
            {
                output = Output::Examined;
                outputs.push(file);
            }
        }

        self.visit_children(node, output);
        let place = &self.shell.place;
        self.search
            .written
            .extend(outputs.iter().filter_map(|file| place.path(file)));
        for file in inputs {
            if names::is_check_data(&file) || !re!(INSPECTION).is_match(reader) {
                self.search.add_own_at(place, &file);
            }
        }
    }

    fn for_loop(&mut self, node: Node, output: Output) {
        let mut values = Vec::new();
        for value in node.children_by_field_name("value", &mut node.walk()) {
            self.visit(value, Output::Obeyed);
            values.extend(self.shell.words(value));
        }
        if values.is_empty() {
            values.push("*".to_owned());
        }
        let variable = node.child_by_field_name("variable");
        let (Some(variable), Some(body)) = (variable, node.child_by_field_name("body")) else {
            return;
        };
        for value in values {
            let name = self.shell.source_of(variable).to_owned();
            self.shell.variables.insert(name, value);
            self.visit(body, output);
        }
    }

    fn assignment(&mut self, node: Node) {
        let name = node.child_by_field_name("name");
        let (Some(name), Some(value)) = (name, node.child_by_field_name("value")) else {
            return;
        };
        let name = self.shell.source_of(name);
        let lists_tests = names::is_checking(name);
        self.visit(
            value,
            if lists_tests {
                Output::Obeyed
            } else {
                Output::Examined
            },
        );
        let value = self.shell.value(value);
        self.shell.variables.insert(name.to_owned(), value);
    }

    fn command(&mut self, node: Node, output: Output) {
        let mut cursor = node.walk();
        let arguments = node.children_by_field_name("argument", &mut cursor);
        let words: Vec<String> = node
            .child_by_field_name("name")
            .and_then(|name| name.named_child(0))
            .into_iter()
            .chain(arguments)
            .flat_map(|word| self.shell.words(word))
            .collect();
        let words: Vec<&str> = words.iter().map(String::as_str).collect();

        let takes_tests = words.iter().any(|word| runners::is_runner(word));
        let substituted = if takes_tests {
            Output::Obeyed
        } else {
            Output::Examined
        };
        self.visit_children(node, substituted);

        match words.as_slice() {
            ["cd" | "pushd", .., folder] => self.shell.place = self.shell.place.in_folder(folder),
            _ => commands::follow(self.search, &words, &self.shell.place, output),
        }
    }
}
