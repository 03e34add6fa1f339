//! Decides which kind of file each changed one is, and hands it to the parser for that kind.

use globset::{GlobBuilder, GlobSet};

use super::make::{self, Sources};
use super::manifests::Manifest;
use super::mentions::Mentions;
use super::test_names::NamedFiles;
use super::{ChangedFile, CheckFiles, Sorted, TestPaths, paths, python, rust, vitest};

/// What is known of a file before its text is read.
enum Kind {
    Tests,
    Code,
    /// A document, a lockfile or a list of dependencies.
    Neither,
    Rust,
    /// A document that Rust takes in as documentation, so that its examples run.
    DocumentWithDoctests,
    PythonWithDoctests,
    /// JavaScript or TypeScript in which tests ran, though its path does not say so.
    ScriptWithTests,
    /// One that the check uses.
    Makefile,
    Manifest(Manifest),
}

/// Knows which files of one project are on the test side.
#[derive(Clone, Debug)]
pub struct Sides {
    check: CheckFiles,
    own_patterns: GlobSet,
    test_paths: TestPaths,
    named_files: NamedFiles,
    mentions: Mentions,
}

impl Sides {
    /// `checks` has the files of each command, and `tests` the names of their tests, both from
    /// before the work and after it.
    pub fn new<'a>(
        checks: impl IntoIterator<Item = &'a CheckFiles>,
        tests: impl IntoIterator<Item = &'a str>,
        test_paths: TestPaths,
    ) -> Self {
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
            named_files: NamedFiles::new(tests, check.runs_doctests),
            mentions: Mentions::default(),
            check,
            test_paths,
        }
    }

    /// Whether [`Self::read_old_source`] can learn anything from this file.
    pub fn may_mention_tests(&self, path: &str) -> bool {
        matches!(
            self.kind_of(path),
            Kind::Tests | Kind::Rust | Kind::ScriptWithTests
        )
    }

    /// Learns what a source, as it was before the work, says about other files.
    pub fn read_old_source(&mut self, path: &str, text: &str) {
        match self.kind_of(path) {
            Kind::Rust => self.mentions.read_rust(path, text),
            Kind::Tests | Kind::ScriptWithTests => self.mentions.read_tests(text),
            _ => {}
        }
    }

    /// Whether a file is known to be on the test side without reading it.
    pub fn is_test_side(&self, path: &str) -> bool {
        matches!(self.kind_of(path), Kind::Tests | Kind::Makefile)
    }

    /// Whether [`Self::sort`] needs this file's texts.
    pub fn needs_text(&self, path: &str) -> bool {
        match self.kind_of(path) {
            // A Rust file of tests may have moved together with its module.
            Kind::Tests => path.ends_with(".rs"),
            // A source that a Makefile no longer lists may have been a suite.
            Kind::Code => make::is_compiled(path),
            Kind::Neither => false,
            _ => true,
        }
    }

    /// Sorts all the files of a change. There is one result for each, in their order.
    pub fn sort(&self, files: &[ChangedFile]) -> Vec<Sorted> {
        let is_rust =
            |file: &&ChangedFile| file.path.ends_with(".rs") && self.needs_text(&file.path);
        let rust_files: Vec<&ChangedFile> = files.iter().filter(is_rust).collect();
        let mut sorted_rust = rust::sort(&rust_files, &|path| self.is_test_side(path));
        let is_code = |file: &&ChangedFile| matches!(self.kind_of(&file.path), Kind::Code);
        let sources = Sources::new(files.iter().filter(is_code));
        files
            .iter()
            .map(|file| {
                let sorted = sorted_rust.remove(file.path.as_str());
                let sorted = sorted.or_else(|| self.sort_alone(file, &sources));
                sorted.unwrap_or_else(|| Sorted::unparsed(&file.path))
            })
            .collect()
    }

    /// Returns `None` for a mixed file that does not parse.
    fn sort_alone(&self, file: &ChangedFile, sources: &Sources) -> Option<Sorted> {
        match self.kind_of(&file.path) {
            Kind::Tests => Some(Sorted::tests(&file.path)),
            Kind::Code => Some(Sorted::code(&file.path)),
            Kind::Neither => Some(Sorted::neither(&file.path)),
            Kind::PythonWithDoctests => python::sort(file),
            Kind::DocumentWithDoctests => rust::sort_document(file),
            Kind::ScriptWithTests => vitest::sort(file),
            Kind::Makefile => Some(make::sort(file, sources)),
            Kind::Manifest(manifest) => manifest.sort(file, &self.check),
            // Those that parse were sorted together.
            Kind::Rust => None,
        }
    }

    fn kind_of(&self, path: &str) -> Kind {
        match self.test_paths.is_test_side(path) {
            Some(true) => Kind::Tests,
            Some(false) => self.kind_off_the_test_side(path),
            None if paths::is_requirements(path) => Kind::Neither,
            None => self
                .kind_on_the_test_side(path)
                .unwrap_or_else(|| self.kind_off_the_test_side(path)),
        }
    }

    /// Returns `None` if nothing says that the file belongs to the tests.
    fn kind_on_the_test_side(&self, path: &str) -> Option<Kind> {
        if paths::is_test_side(path) || self.belongs_to_check(path) {
            Some(if paths::is_makefile(path) {
                Kind::Makefile
            } else {
                Kind::Tests
            })
        } else if self.named_files.contains(path) {
            Some(if paths::is_javascript(path) {
                Kind::ScriptWithTests
            } else {
                Kind::Tests
            })
        } else {
            self.mentions.is_test_side(path).then_some(Kind::Tests)
        }
    }

    fn kind_off_the_test_side(&self, path: &str) -> Kind {
        if self.mentions.holds_doctests(path) && paths::is_markdown(path) {
            Kind::DocumentWithDoctests
        } else if paths::is_requirements(path)
            || paths::is_lockfile(path)
            || paths::is_document(path)
        {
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
