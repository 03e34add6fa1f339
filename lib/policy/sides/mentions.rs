//! Learns the side of a changed file from the old sources that mention it.
//!
//! - `#[cfg(test)] mod shop_tests;` makes all of `shop_tests.rs` test side.
//! - `#![doc = include_str!("../README.md")]` makes that file's examples doctests.
//! - `open("examples/out.md")` in a test makes that file a golden one.
//!
//! The last holds only for a file that is called like an output or an example. Tests also name
//! settings, schemas and templates, and changing those is the work.

use std::collections::BTreeSet;

use super::{layout, paths, rust};
use crate::text::re;

/// The endings of the sources that may mention a file.
pub const MENTIONING_ENDINGS: [&str; 17] = [
    "rs", "py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "go", "rb", "php", "java", "kt",
    "c", "cpp", "sh",
];

/// An attribute that takes documentation from a file. The group is that file's path.
const INCLUDED_DOCS: &str = r#"\bdoc\s*=\s*include_str!\s*\(\s*"([^"]+)""#;

/// The end of a string that may be a path. The group is the last part of that.
const QUOTED_FILE_NAME: &str = r#"["'`/]([\w.-]+\.\w+)["'`]"#;

#[derive(Clone, Debug, Default)]
pub struct Mentions {
    /// Rust modules that are built for tests only, as paths without `.rs`.
    test_modules: BTreeSet<String>,
    /// The files that Rust takes documentation from.
    included_docs: BTreeSet<String>,
    /// The file names that tests have in strings.
    named_by_tests: BTreeSet<String>,
}

/// Returns texts of which a source has at least one, if it tells anything about this file.
pub fn search_terms(path: &str) -> Vec<String> {
    let name = paths::file_name(path).to_owned();
    if let Some(module) = path.strip_suffix(".rs") {
        let declarations = module.split('/').map(|part| format!("mod {part};"));
        // This is how a `#[path]` attribute ends.
        declarations.chain([format!("{name}\"]")]).collect()
    } else if paths::is_markdown(path) || paths::may_be_golden(path) {
        vec![name]
    } else {
        Vec::new()
    }
}

impl Mentions {
    /// Reads a source that is all tests.
    pub fn read_tests(&mut self, text: &str) {
        let names = re!(QUOTED_FILE_NAME).captures_iter(text);
        let names = names.map(|found| found[1].to_owned());
        self.named_by_tests.extend(names);
    }

    /// Reads a Rust file that may hold both tests and code.
    pub fn read_rust(&mut self, path: &str, text: &str) {
        for found in re!(INCLUDED_DOCS).captures_iter(text) {
            let included = paths::join(paths::folder_of(path), &found[1]);
            self.included_docs.extend(included);
        }
        if let Some(tests) = rust::tests_in(path, &layout::clean(text)) {
            self.test_modules.extend(tests.modules);
            self.read_tests(&tests.text);
        }
    }

    pub fn is_test_side(&self, path: &str) -> bool {
        let mut modules = self.test_modules.iter();
        let is_named = self.named_by_tests.contains(paths::file_name(path));
        modules.any(|module| rust::within(module, path).is_some())
            || (is_named && paths::may_be_golden(path))
    }

    pub fn holds_doctests(&self, path: &str) -> bool {
        self.included_docs.contains(path)
    }
}
