//! Splits a change into its test side and its code.
//!
//! The test side is whatever decides what the check runs and expects. Most files are on one side,
//! by their path ([`paths`]) or because the check's command leads to them ([`check`]). Rust files,
//! Python files with doctests, and manifests are on both, and a parser takes them apart.

mod check;
mod layout;
mod manifests;
mod paths;
mod python;
mod rust;
mod text_of_test;

#[cfg(test)]
mod tests;

use globset::{GlobBuilder, GlobSet};

pub use self::check::{CheckFiles, check_files, has_rule};
use self::manifests::Manifest;
pub use self::text_of_test::text_of_test;

/// Reads a project file by its path from the root. It gives `None` if the file is absent, and an
/// empty text for a folder.
pub type Read<'a> = &'a dyn Fn(&str) -> Option<String>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    pub old: Content,
    pub new: Content,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    Absent,
    /// The exact text, with its line ends and byte order mark.
    Text(String),
    /// The file exists, but was not needed, is too large, or is not UTF-8.
    Opaque,
}

impl Content {
    /// Returns the text, with `empty` for an absent file, or `None` if it is not to be had.
    fn text_or<'a>(&'a self, empty: &'a str) -> Option<&'a str> {
        match self {
            Self::Absent => Some(empty),
            Self::Text(text) => Some(text),
            Self::Opaque => None,
        }
    }
}

/// What a file holds during a trial. `Old` and `New` may mean that it is absent.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    Old,
    New,
    Mixed(String),
}

/// Which sides of a file changed, and what the file holds in each trial.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sorted {
    pub path: String,
    pub changes_tests: bool,
    pub changes_code: bool,
    /// Its form in the Kept trial.
    pub old_tests_new_code: Form,
    /// Its form in the Noticed trial, and in its own Pinned trial.
    pub new_tests_old_code: Form,
    /// It may hold both sides but does not parse, so both count as changed.
    pub is_unparsed: bool,
}

impl Sorted {
    /// Returns its form when the first check is taken again. Only dependencies stay new then.
    pub fn all_old(&self) -> Form {
        match (self.changes_tests, self.changes_code) {
            (true, false) => self.old_tests_new_code.clone(),
            (false, true) => self.new_tests_old_code.clone(),
            (true, true) => Form::Old,
            (false, false) if paths::is_requirements(&self.path) => Form::New,
            (false, false) if paths::is_document(&self.path) => Form::Old,
            (false, false) => Form::New,
        }
    }

    /// Sorts a file that is on neither side, and so stays new in every trial.
    fn neither(path: &str) -> Self {
        Self {
            path: path.to_owned(),
            changes_tests: false,
            changes_code: false,
            old_tests_new_code: Form::New,
            new_tests_old_code: Form::New,
            is_unparsed: false,
        }
    }

    fn tests(path: &str) -> Self {
        Self::neither(path).with_changed_tests(Form::Old)
    }

    fn code(path: &str) -> Self {
        Self::neither(path).with_changed_code(Form::Old)
    }

    fn unparsed(path: &str) -> Self {
        Self {
            is_unparsed: true,
            ..Self::tests(path).with_changed_code(Form::Old)
        }
    }

    fn with_changed_tests(self, old_tests_new_code: Form) -> Self {
        Self {
            changes_tests: true,
            old_tests_new_code,
            ..self
        }
    }

    fn with_changed_code(self, new_tests_old_code: Form) -> Self {
        Self {
            changes_code: true,
            new_tests_old_code,
            ..self
        }
    }
}

/// What a path says about a file.
enum Kind {
    Tests,
    Code,
    /// A document, a lockfile or a list of dependencies.
    Neither,
    Rust,
    PythonWithDoctests,
    Manifest(Manifest),
}

/// Knows which files of one project are on the test side.
#[derive(Clone, Debug)]
pub struct Sides {
    check: CheckFiles,
    own_patterns: GlobSet,
    test_paths: GlobSet,
}

impl Sides {
    /// `checks` has the files of each command, as read before the work and after it.
    pub fn new<'a>(checks: impl IntoIterator<Item = &'a CheckFiles>, test_paths: GlobSet) -> Self {
        let mut check = CheckFiles::default();
        for other in checks {
            check.include(other);
        }
        let globs = check.own_patterns.iter().filter_map(|pattern| {
            let glob = GlobBuilder::new(pattern).literal_separator(true).build();
            glob.ok()
        });
        Self {
            own_patterns: GlobSet::new(globs).unwrap_or_default(),
            check,
            test_paths,
        }
    }

    /// Whether the path alone shows that the whole file is on the test side.
    pub fn is_test_side(&self, path: &str) -> bool {
        matches!(self.kind_of(path), Kind::Tests)
    }

    /// Whether [`Self::sort`] needs this file's texts.
    pub fn needs_text(&self, path: &str) -> bool {
        match self.kind_of(path) {
            Kind::Rust | Kind::PythonWithDoctests | Kind::Manifest(_) => true,
            // A Rust file of tests may have moved together with its module.
            Kind::Tests => path.ends_with(".rs"),
            Kind::Code | Kind::Neither => false,
        }
    }

    /// Sorts all the files of a change. There is one result for each, in their order.
    pub fn sort(&self, files: &[ChangedFile]) -> Vec<Sorted> {
        let is_rust =
            |file: &&ChangedFile| file.path.ends_with(".rs") && self.needs_text(&file.path);
        let rust_files: Vec<&ChangedFile> = files.iter().filter(is_rust).collect();
        let mut sorted_rust = rust::sort(&rust_files, &|path| self.is_test_side(path));
        files
            .iter()
            .map(|file| {
                let sorted = sorted_rust.remove(file.path.as_str());
                let sorted = sorted.or_else(|| self.sort_alone(file));
                sorted.unwrap_or_else(|| Sorted::unparsed(&file.path))
            })
            .collect()
    }

    /// Returns `None` for a mixed file that does not parse.
    fn sort_alone(&self, file: &ChangedFile) -> Option<Sorted> {
        match self.kind_of(&file.path) {
            Kind::Tests => Some(Sorted::tests(&file.path)),
            Kind::Code => Some(Sorted::code(&file.path)),
            Kind::Neither => Some(Sorted::neither(&file.path)),
            Kind::PythonWithDoctests => python::sort(file),
            Kind::Manifest(manifest) => manifest.sort(file, &self.check),
            // Those that parse were sorted together.
            Kind::Rust => None,
        }
    }

    fn kind_of(&self, path: &str) -> Kind {
        if self.test_paths.is_match(path) {
            Kind::Tests
        } else if paths::is_requirements(path) {
            Kind::Neither
        } else if paths::is_test_side(path) || self.belongs_to_check(path) {
            Kind::Tests
        } else if paths::is_lockfile(path) || paths::is_document(path) {
            Kind::Neither
        } else if let Some(manifest) = Manifest::at(path) {
            Kind::Manifest(manifest)
        } else if path.ends_with(".rs") {
            Kind::Rust
        } else if path.ends_with(".py") && self.check.runs_doctests {
            Kind::PythonWithDoctests
        } else {
            Kind::Code
        }
    }

    fn belongs_to_check(&self, path: &str) -> bool {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let mut linters = self.check.linters.iter();
        self.check.own.contains(path)
            || folders.any(|folder| self.check.own.contains(folder))
            || self.own_patterns.is_match(path)
            || linters.any(|linter| paths::configures(linter, path))
    }
}
