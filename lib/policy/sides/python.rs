//! Splits a Python file into its doctests and its code.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use tree_sitter::{Node, Parser};

use super::{ChangedFile, Content, Form, Sorted, layout};
use crate::text::re;

/// An example in a docstring: a line that starts with `>>>`, and those up to the next blank one.
const EXAMPLE: &str = r"(?m)^[ \t]*>>>.*(?:\n[ \t]*\S.*)*";

/// A string literal. The groups are its opening, its contents and its closing.
const LITERAL: &str = r#"(?s)^([a-zA-Z]*(?:"""|'''|"|'))(.*?)("""|'''|"|')$"#;

/// A file, with the docstring of the module and of each class and function, by dotted name.
struct Module<'a> {
    source: &'a str,
    /// Where there is no docstring, the range is empty and lies where one would go.
    docstrings: BTreeMap<String, Range<usize>>,
}

/// Returns `None` if the file may hold doctests and does not parse.
pub fn sort(file: &ChangedFile) -> Option<Sorted> {
    let old_source = file.old.text_or("")?;
    let new_source = file.new.text_or("")?;
    if !old_source.contains(">>>") && !new_source.contains(">>>") {
        return Some(Sorted::code(&file.path));
    }
    let old = Module::parse(old_source)?;
    let new = Module::parse(new_source)?;
    if old.all_examples() == new.all_examples() {
        return Some(Sorted::code(&file.path));
    }

    let old_tests_new_code = match file.new {
        Content::Absent => Form::New,
        _ => Form::Mixed(new.with_doctests_of(&old)),
    };
    let new_tests_old_code = match file.old {
        Content::Absent => Form::Old,
        _ => Form::Mixed(old.with_doctests_of(&new)),
    };
    if let Form::Mixed(text) = &new_tests_old_code
        && layout::clean(text) == layout::clean(new_source)
    {
        return Some(Sorted::tests(&file.path));
    }
    let sorted = Sorted::neither(&file.path).with_changed_tests(old_tests_new_code);
    Some(sorted.with_changed_code(new_tests_old_code))
}

impl<'a> Module<'a> {
    fn parse(source: &'a str) -> Option<Self> {
        let mut parser = Parser::new();
        let grammar = tree_sitter_python::LANGUAGE.into();
        parser.set_language(&grammar).ok()?;
        let tree = parser.parse(source, None)?;
        let root = tree.root_node();
        if root.has_error() {
            return None;
        }

        let mut docstrings = BTreeMap::from([(String::new(), docstring_of(root))]);
        let mut pending = vec![(root, String::new())];
        while let Some((node, mut name)) = pending.pop() {
            if matches!(node.kind(), "class_definition" | "function_definition") {
                let own_name = &source[node.child_by_field_name("name")?.byte_range()];
                name = format!("{name}.{own_name}");
                let docstring = docstring_of(node.child_by_field_name("body")?);
                // A name is defined again by overloads and setters, which seldom have a docstring.
                if docstrings.get(&name).is_none_or(Range::is_empty) {
                    docstrings.insert(name.clone(), docstring);
                }
            }
            // Doctest does not look inside functions.
            if !matches!(node.kind(), "function_definition" | "expression_statement") {
                let mut cursor = node.walk();
                let children = node.named_children(&mut cursor);
                pending.extend(children.map(|child| (child, name.clone())));
            }
        }
        Some(Self { source, docstrings })
    }

    /// Returns a docstring with its quotes, or an empty text.
    fn docstring(&self, name: &str) -> &'a str {
        let range = self.docstrings.get(name).cloned();
        &self.source[range.unwrap_or_default()]
    }

    fn all_examples(&self) -> BTreeSet<(&String, Vec<String>)> {
        self.docstrings
            .keys()
            .map(|name| (name, examples_in(self.docstring(name))))
            .filter(|(_, examples)| !examples.is_empty())
            .collect()
    }

    /// Returns the source with the donor's docstring wherever their examples differ.
    fn with_doctests_of(&self, donor: &Module) -> String {
        let line_end = layout::line_end(self.source);
        let mut places: Vec<_> = self.docstrings.iter().collect();
        places.sort_by_key(|(_, range)| range.start);

        let mut mix = String::new();
        let mut copied = 0;
        for (name, range) in places {
            let own = self.docstring(name);
            let donated = donor.docstring(name);
            if examples_in(own) == examples_in(donated) {
                continue;
            }
            mix.push_str(&self.source[copied..range.start]);
            copied = range.end;
            if donated.is_empty() {
                mix.push_str(&without_examples(own));
            } else {
                mix.push_str(&layout::with_line_ends(donated, line_end));
            }
            if own.is_empty() {
                mix.push_str(&self.separator_before(range.start));
            }
        }
        mix + &self.source[copied..]
    }

    /// Returns what parts a new statement from the one that starts at `position`.
    fn separator_before(&self, position: usize) -> String {
        let (_, before) = layout::split_mark(layout::last_line(&self.source[..position]));
        if before.trim().is_empty() {
            format!("{}{before}", layout::line_end(self.source))
        } else {
            "; ".to_owned()
        }
    }
}

fn docstring_of(body: Node) -> Range<usize> {
    let mut cursor = body.walk();
    let mut statements = body.named_children(&mut cursor);
    let Some(first) = statements.find(|node| node.kind() != "comment") else {
        return body.end_byte()..body.end_byte();
    };
    let is_docstring = first.kind() == "expression_statement"
        && first.child_count() == 1
        && first.child(0).is_some_and(|node| node.kind() == "string");
    if is_docstring {
        first.byte_range()
    } else {
        first.start_byte()..first.start_byte()
    }
}

/// Returns the lines of a docstring's examples, without their indentation.
fn examples_in(docstring: &str) -> Vec<String> {
    let Some(literal) = re!(LITERAL).captures(docstring) else {
        return Vec::new();
    };
    let mut lines = Vec::new();
    for example in re!(EXAMPLE).find_iter(&literal[2]) {
        let indent = layout::leading_space(example.as_str());
        for line in example.as_str().lines() {
            let line = line.strip_prefix(indent).unwrap_or(line);
            lines.push(line.trim_end().to_owned());
        }
    }
    lines
}

fn without_examples(docstring: &str) -> String {
    let Some(literal) = re!(LITERAL).captures(docstring) else {
        return docstring.to_owned();
    };
    let (_, [opening, contents, closing]) = literal.extract();
    let prose = re!(EXAMPLE).replace_all(contents, "");
    format!("{opening}{prose}{closing}")
}
