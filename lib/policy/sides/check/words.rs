//! Works out the value of a word of a shell script, with a `*` for each part that is not known.

use std::collections::HashMap;

use tree_sitter::Node;

use super::{Place, ROOT};
use crate::text::re;

/// A use of a variable: `$name`, `${name%.in}`. The groups are its name, an operator and its text.
const EXPANSION: &str = r"^\$\{?(\w+|.)(?:\[.\])?(:?[-=]|%%?)?([^}]*)\}?$";

/// The text of a script that finds its own folder. The group is a path onward from there.
const OWN_FOLDER: &str = r#"dirname[^)]*\)"?((?:/\.\.)*)|^\$\{(?:0|BASH_SOURCE[^%]*)%/\*\}()$"#;

/// The most bytes of one word, since a variable can double at each assignment.
const MAX_WORD_BYTES: usize = 4096;

/// The state of a shell at one point of a script.
#[derive(Clone)]
pub struct Shell<'a> {
    pub script: &'a str,
    pub place: Place,
    pub variables: HashMap<String, String>,
}

impl<'a> Shell<'a> {
    pub fn source_of(&self, node: Node) -> &'a str {
        &self.script[node.byte_range()]
    }

    /// Returns the words that a node stands for. An unquoted variable may hold several.
    pub fn words(&self, node: Node) -> Vec<String> {
        let value = self.value(node);
        if matches!(node.kind(), "simple_expansion" | "expansion")
            || self.source_of(node).contains("[@]")
        {
            value.split_whitespace().map(String::from).collect()
        } else {
            vec![value]
        }
    }

    pub fn value(&self, node: Node) -> String {
        let source = self.source_of(node);
        if source.len() > MAX_WORD_BYTES {
            return "*".to_owned();
        }
        let mut cursor = node.walk();
        let parts = node
            .named_children(&mut cursor)
            .map(|part| self.value(part));
        let value = match node.kind() {
            "string" | "concatenation" | "command_name" => parts.collect(),
            "array" => parts.collect::<Vec<_>>().join(" "),
            "raw_string" => source.trim_matches('\'').to_owned(),
            "simple_expansion" | "expansion" | "command_substitution" => {
                self.expand(source.trim()).unwrap_or_else(|| "*".to_owned())
            }
            "process_substitution" => "-".to_owned(),
            _ => source.to_owned(),
        };
        if value.len() > MAX_WORD_BYTES {
            "*".to_owned()
        } else {
            value
        }
    }

    fn expand(&self, source: &str) -> Option<String> {
        if let Some(found) = re!(OWN_FOLDER).captures(source) {
            let (_, [onward]) = found.extract();
            return Some(format!("{ROOT}/{}{onward}", self.place.script_folder));
        }
        if source.contains("--show-toplevel") {
            return Some(ROOT.to_owned());
        }
        if matches!(source, "$PWD" | "${PWD}" | "$(pwd)") {
            return Some(format!("{ROOT}/{}", self.place.folder));
        }

        let found = re!(EXPANSION).captures(source)?;
        let value = self.variables.get(&found[1]).map(String::as_str);
        let operand = &found[3];
        let value = match found.get(2).map(|operator| operator.as_str()) {
            Some("%" | "%%") => value?.strip_suffix(operand)?,
            Some(_) => value.unwrap_or(operand),
            None => value.filter(|_| operand.is_empty())?,
        };
        Some(value.to_owned())
    }
}
