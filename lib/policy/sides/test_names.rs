//! Learns from the names of a check's tests which files hold tests, whatever those are called.

use std::collections::BTreeSet;

use super::paths;
use crate::policy::results::{SEPARATOR, without_case};

/// The tests that pytest's plugins make of every source file: `shop.py::mypy`.
const LINTER_TESTS: [&str; 10] = [
    "mypy",
    "mypy-status",
    "ruff",
    "format",
    "flake8",
    "flake-8",
    "pylint",
    "pycodestyle",
    "black",
    "isort",
];

/// The files that start the name of a test, other than a doctest.
#[derive(Clone, Debug, Default)]
pub struct NamedFiles(BTreeSet<String>);

impl NamedFiles {
    pub fn new<'a>(tests: impl IntoIterator<Item = &'a str>, runs_doctests: bool) -> Self {
        let files = tests
            .into_iter()
            .filter_map(|test| file_of(test, runs_doctests));
        Self(files.map(str::to_owned).collect())
    }

    /// A runner that is started in `web/` may call `web/checks/cart.js` just `checks/cart.js`.
    pub fn contains(&self, path: &str) -> bool {
        let endings = path.match_indices('/').map(|(slash, _)| &path[slash + 1..]);
        let mut with_a_folder = endings.filter(|ending| ending.contains('/'));
        self.0.contains(path) || with_a_folder.any(|ending| self.0.contains(ending))
    }
}

/// Returns the file of a test, unless such a test stands among code as a rule.
fn file_of(test: &str, runs_doctests: bool) -> Option<&str> {
    let (file, rest) = test.split_once(SEPARATOR)?;
    let name = without_case(rest);
    let stands_among_code = match file.rsplit_once('.')? {
        (_, "rs") => rest.contains("[doctest") || paths::is_in_product_folder(file),
        (module, "py") => {
            // A doctest is named after what it documents: `shop.total`, or the module `shop`.
            let is_the_module = module.trim_end_matches("/__init__").ends_with(name);
            let is_doctest = name.contains('.') || (runs_doctests && is_the_module);
            let last_part = name.rsplit(SEPARATOR).next().unwrap_or(name);
            is_doctest || LINTER_TESTS.contains(&last_part.to_lowercase().as_str())
        }
        _ => rest.contains("[doctest"),
    };
    (!stands_among_code).then_some(file)
}
