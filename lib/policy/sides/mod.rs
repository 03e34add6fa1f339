//! Splits a change into its test side and its code.
//!
//! The test side is whatever decides what the check runs and expects. Most files are on one side:
//! by their path ([`paths`], [`test_paths`]), because the check's command leads to them
//! ([`check`]), because tests ran in them ([`test_names`]), or by what other sources say of them
//! ([`mentions`]). Rust files, Python files with doctests, scripts with Vitest's tests in them,
//! Makefiles and manifests are on both, and a parser takes them apart. [`sorting`] weighs all that.

mod check;
mod layout;
mod make;
mod manifests;
mod mentions;
mod paths;
mod python;
mod rust;
mod sorting;
mod test_names;
mod test_paths;
mod text_of_test;
mod vitest;

#[cfg(test)]
mod tests;

pub use self::check::{CheckFiles, check_files, has_rule};
pub use self::mentions::{MENTIONING_ENDINGS, search_terms};
pub use self::sorting::Sides;
pub use self::test_paths::TestPaths;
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
