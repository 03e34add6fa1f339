//! Follows the syntax of a script, and keeps track of its folder and its variables.

use std::path::PathBuf;

use tree_sitter::Node;

use super::places::Access;
use super::words::{Word, refuse_hidden_commands, refuse_if_steering};
use super::{Judged, Obstacle, Shell};
use crate::policy::shell::syntax_tree;

const MAX_SCRIPT_BYTES: usize = 200_000;
/// A script that may be in more folders than this at one point is not followed.
const MAX_FOLDERS: usize = 8;

impl Shell<'_> {
    pub(super) fn script(&mut self, source: &str) -> Judged {
        let tree = Some(source)
            .filter(|_| source.len() <= MAX_SCRIPT_BYTES)
            .and_then(syntax_tree);
        match &tree {
            Some(tree) if !tree.root_node().has_error() => self.visit(tree.root_node(), source),
            _ => Err(Obstacle::Syntax),
        }
    }

    fn visit(&mut self, node: Node, source: &str) -> Judged {
        self.steps_left = self.steps_left.checked_sub(1).ok_or(Obstacle::Syntax)?;
        self.depth_left = self.depth_left.checked_sub(1).ok_or(Obstacle::Syntax)?;
        self.visit_by_its_kind(node, source)?;
        self.depth_left += 1;
        if self.folders.len() > MAX_FOLDERS {
            return Err(Obstacle::Syntax);
        }
        Ok(())
    }

    fn visit_by_its_kind(&mut self, node: Node, source: &str) -> Judged {
        match node.kind() {
            "comment" | "test_operator" | "file_descriptor" => Ok(()),
            "program"
            | "compound_statement"
            | "do_group"
            | "variable_assignments"
            | "negated_command"
            | "test_command"
            | "unary_expression"
            | "binary_expression"
            | "parenthesized_expression"
            | "herestring_redirect" => self.children(node, source),
            "subshell" => self.in_a_subshell(|shell| shell.children(node, source)),
            "if_statement" | "elif_clause" | "else_clause" | "case_statement" | "case_item"
            | "pipeline" => self.each_perhaps(node, source),
            "while_statement" => {
                // The second round starts from whatever the first may have left.
                self.each_perhaps(node, source)?;
                self.each_perhaps(node, source)
            }
            "for_statement" => self.for_loop(node, source),
            "list" => self.chain(node, source),
            "redirected_statement" => self.redirected(node, source),
            "file_redirect" => self.redirection(node, source),
            "heredoc_redirect" => self.here_document(node, source),
            "variable_assignment" => {
                let (name, value) = self.assignment(node, source)?;
                self.assign(name, value)
            }
            "declaration_command" | "unset_command" => self.declaration(node, source),
            "command" => self.simple_command(node, source),
            _ => self.word(node, source).map(drop),
        }
    }

    /// Visits statements that run one after another, whether or not each fails.
    pub(super) fn children(&mut self, node: Node, source: &str) -> Judged {
        for child in node.named_children(&mut node.walk()) {
            if child.next_sibling().is_some_and(|next| next.kind() == "&") {
                self.in_a_subshell(|shell| shell.visit(child, source))?;
            } else {
                self.visit(child, source)?;
            }
            self.allow_for_a_failure();
        }
        Ok(())
    }

    fn each_perhaps(&mut self, node: Node, source: &str) -> Judged {
        for child in node.named_children(&mut node.walk()) {
            self.perhaps(|shell| shell.visit(child, source))?;
        }
        Ok(())
    }

    /// Judges something that may not run. Afterwards, only what holds either way is known.
    fn perhaps(&mut self, judge: impl FnOnce(&mut Self) -> Judged) -> Judged {
        let (folders, variables) = (self.folders.clone(), self.variables.clone());
        judge(self)?;
        self.allow_for_a_failure();
        self.may_also_be_in(folders);
        self.variables
            .retain(|name, value| variables.get(name) == Some(value));
        Ok(())
    }

    /// Judges something that changes neither the script's folder nor its variables.
    pub(super) fn in_a_subshell(&mut self, judge: impl FnOnce(&mut Self) -> Judged) -> Judged {
        let mut inner = self.clone();
        inner.folders_after_a_failure.clear();
        judge(&mut inner)?;
        self.missing_rules = inner.missing_rules;
        self.steps_left = inner.steps_left;
        Ok(())
    }

    fn allow_for_a_failure(&mut self) {
        let folders = std::mem::take(&mut self.folders_after_a_failure);
        self.may_also_be_in(folders);
    }

    fn may_also_be_in(&mut self, folders: Vec<PathBuf>) {
        self.folders.extend(folders);
        self.folders.sort();
        self.folders.dedup();
    }

    /// Visits `a && b` or `a || b`.
    fn chain(&mut self, node: Node, source: &str) -> Judged {
        let mut is_the_first = true;
        for child in node.children(&mut node.walk()) {
            if child.kind() == "||" {
                self.allow_for_a_failure();
            } else if child.is_named() && std::mem::take(&mut is_the_first) {
                self.visit(child, source)?;
            } else if child.is_named()
                && child.prev_sibling().is_some_and(|sign| sign.kind() == "&&")
            {
                self.folders_after_a_failure.extend(self.folders.clone());
                let before = self.variables.clone();
                self.visit(child, source)?;
                self.variables
                    .retain(|name, value| before.get(name) == Some(value));
            } else if child.is_named() {
                self.perhaps(|shell| shell.visit(child, source))?;
            }
        }
        Ok(())
    }

    /// Visits the body once for each value of the loop's variable.
    fn for_loop(&mut self, node: Node, source: &str) -> Judged {
        let name = &source[field(node, "variable")?.byte_range()];
        let mut values = Vec::new();
        for value in node.children_by_field_name("value", &mut node.walk()) {
            values.push(self.word(value, source)?);
        }
        // One word may stand for many, and a round may start where the one before has left off.
        values.push(values.last().cloned().flatten());
        let body = field(node, "body")?;
        for value in values {
            self.perhaps(|shell| {
                shell.assign(name, value)?;
                shell.visit(body, source)
            })?;
        }
        Ok(())
    }

    /// In `a && b > file`, the grammar gives the redirection to the chain, though it is that of `b`.
    fn redirected(&mut self, node: Node, source: &str) -> Judged {
        let body = node.child_by_field_name("body");
        let mut redirections: Vec<Node> = node.named_children(&mut node.walk()).collect();
        redirections.retain(|child| Some(*child) != body);
        let is_a_chain = body.is_some_and(|body| body.kind() == "list");
        let ends_with_cd = |body: &Node| {
            let last = body.named_children(&mut body.walk()).last();
            last.is_none_or(|last| source[last.byte_range()].contains("cd "))
        };
        let mut as_it_starts = self.clone();
        if let Some(body) = body {
            self.visit(body, source)?;
        }
        for redirection in redirections {
            if !is_a_chain || body.as_ref().is_some_and(ends_with_cd) {
                as_it_starts.visit(redirection, source)?;
            }
            self.visit(redirection, source)?;
        }
        Ok(())
    }

    fn redirection(&mut self, node: Node, source: &str) -> Judged {
        let mut cursor = node.walk();
        let sign = node.children(&mut cursor).find(|child| !child.is_named());
        let sign = sign.ok_or(Obstacle::Syntax)?.kind();
        let targets: Vec<Node> = node
            .children_by_field_name("destination", &mut cursor)
            .collect();
        let target = match targets[..] {
            [] => return Ok(()),
            [target] => target,
            // The grammar has taken further arguments of the command for files.
            _ => return Err(Obstacle::Syntax),
        };
        let is_a_stream = sign.ends_with('&') && target.kind() == "number";
        let path = self.word(target, source)?;
        match sign {
            _ if is_a_stream || target.kind() == "process_substitution" => Ok(()),
            "<" => self.use_path(&path, Access::Read),
            _ => self.use_path(&path, Access::Write),
        }
    }

    /// The grammar puts the rest of the line, such as `| tee log`, inside the redirection.
    fn here_document(&mut self, node: Node, source: &str) -> Judged {
        let mut is_quoted = false;
        if node.child_by_field_name("argument").is_some() {
            return Err(Obstacle::Syntax);
        }
        for child in node.named_children(&mut node.walk()) {
            let text = &source[child.byte_range()];
            match child.kind() {
                "heredoc_start" => is_quoted = text.contains(['\'', '"', '\\']),
                "heredoc_body" if !is_quoted => refuse_hidden_commands(text)?,
                "heredoc_body" | "heredoc_end" => {}
                _ => self.perhaps(|shell| shell.visit(child, source))?,
            }
        }
        Ok(())
    }

    fn assignment<'s>(&mut self, node: Node, source: &'s str) -> Judged<(&'s str, Word)> {
        let name = field(node, "name")?;
        if name.kind() != "variable_name" {
            return Err(Obstacle::Syntax);
        }
        let value = match node.child_by_field_name("value") {
            Some(value) => self.word(value, source)?,
            None => Some(String::new()),
        };
        let appends = source[name.end_byte()..].starts_with("+=");
        Ok((&source[name.byte_range()], value.filter(|_| !appends)))
    }

    /// Visits `export`, `unset` and the like. Their options can tie one variable to another.
    fn declaration(&mut self, node: Node, source: &str) -> Judged {
        for child in node.named_children(&mut node.walk()) {
            match child.kind() {
                "variable_assignment" => self.visit(child, source)?,
                "variable_name" => self.assign(&source[child.byte_range()], None)?,
                _ => return Err(Obstacle::Syntax),
            }
        }
        Ok(())
    }

    fn simple_command(&mut self, node: Node, source: &str) -> Judged {
        let mut words = Vec::new();
        for child in node.named_children(&mut node.walk()) {
            match child.kind() {
                "variable_assignment" => {
                    let (name, value) = self.assignment(child, source)?;
                    refuse_if_steering(name, value.as_deref()).or_else(|obstacle| {
                        only_splits_input(name, node, source).ok_or(obstacle)
                    })?;
                }
                "file_redirect" | "herestring_redirect" | "subshell" => {
                    self.visit(child, source)?
                }
                _ => words.push(self.word(child, source)?),
            }
        }
        self.program(&words)
    }

    /// Judges the use of a path from each folder that the script may be in. What a command reads
    /// may be known only when it runs.
    pub(super) fn use_path(&self, path: &Word, access: Access) -> Judged {
        let Some(path) = path else {
            return (access == Access::Read)
                .then_some(())
                .ok_or(Obstacle::Computed);
        };
        for folder in &self.folders {
            self.may.places.judge(path, folder, access)?;
            self.refuse_what_the_user_hides(&folder.join(path), access)?;
        }
        Ok(())
    }
}

/// `IFS= read line` is how a loop reads whole lines.
fn only_splits_input(variable: &str, command: Node, source: &str) -> Option<()> {
    let program = &source[command.child_by_field_name("name")?.byte_range()];
    (variable == "IFS" && program == "read").then_some(())
}

fn field<'tree>(node: Node<'tree>, name: &str) -> Judged<Node<'tree>> {
    node.child_by_field_name(name).ok_or(Obstacle::Syntax)
}
