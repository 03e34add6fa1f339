//! What the worker did in a job, as far as the proof looks at it.

use super::namesakes::Namesakes;
use super::runs::Runs;
use crate::policy::results::own_name;
use crate::policy::sides::text_of_test;
use crate::policy::suspects::Revision;
use crate::text::digest;

#[derive(Clone, Debug, Default)]
pub struct Change {
    /// The project's files that differ from the old state.
    pub files: Vec<ChangedPath>,
    pub tests: TestEdits,
    /// What each span of the ledger has changed of those files.
    pub spans: Vec<SpanEdits>,
    /// Whether there is a check, and any file of the project is on its test side.
    pub project_has_tests: bool,
}

#[derive(Clone, Debug, Default)]
pub struct ChangedPath {
    pub path: String,
    pub changes_tests: bool,
    pub changes_code: bool,
    /// Whether it may hold both tests and code, but does not parse.
    pub is_unparsed: bool,
}

#[derive(Clone, Debug, Default)]
pub struct SpanEdits {
    pub files: Vec<String>,
    pub tests: TestEdits,
}

/// What has changed on the test side.
#[derive(Clone, Debug, Default)]
pub struct TestEdits {
    /// Both texts of each file whose test side has changed.
    pub files: Vec<Revision>,
    pub namesakes: Namesakes,
}

impl Change {
    pub(super) fn changes_tests(&self) -> bool {
        self.files.iter().any(|file| file.changes_tests)
    }

    pub(super) fn paths(&self, is_wanted: fn(&ChangedPath) -> bool) -> Vec<String> {
        let wanted = self.files.iter().filter(|file| is_wanted(file));
        wanted.map(|file| file.path.clone()).collect()
    }
}

impl TestEdits {
    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns whether the text of a test was added, changed or removed. One that has only moved
    /// to another file was not.
    pub(super) fn touch(&self, test: &str) -> bool {
        let has_only_moved =
            || self.texts_of(test, |file| &file.old) == self.texts_of(test, |file| &file.new);
        self.files_that_edit(test).next().is_some() && !has_only_moved()
    }

    /// Returns the files in which the text of a test is not as it was.
    pub(super) fn files_that_edit(&self, test: &str) -> impl Iterator<Item = &Revision> {
        let name = own_name(test);
        self.files.iter().filter(move |file| {
            let source = if file.new.is_empty() {
                &file.old
            } else {
                &file.new
            };
            text_in(name, &file.old) != text_in(name, &file.new)
                && self.namesakes.may_be_in(test, &file.path, source)
        })
    }

    /// Returns whether a test stands in these files word for word as it did before.
    pub(super) fn only_move(&self, test: &str) -> bool {
        !self.texts_of(test, |file| &file.old).is_empty() && !self.touch(test)
    }

    /// Returns whether a file has changed that is one of the check's own, or names none of the
    /// tests that `last` has run. Such a file may bear on any test, and on what else the check does.
    pub(super) fn include_more_than_tests(&self, last: &Runs) -> bool {
        self.files.iter().any(|file| {
            let is_own = last.0.iter().any(|run| run.files.own.contains(&file.path));
            let mut tests = last.0.iter().flat_map(|run| run.results.tests.keys());
            let is_declared = |test: &String| {
                let name = own_name(test);
                file.new.contains(name) && text_of_test(name, &file.new).is_some()
            };
            is_own || !tests.any(is_declared)
        })
    }

    /// Returns whether one of the files has this path, or is the one that a test's name starts with.
    pub(super) fn include_file_of(&self, test: &str) -> bool {
        self.files.iter().any(|file| test.starts_with(&file.path))
    }

    /// Returns a digest that changes when the new form of a test does. For a test that cannot be
    /// found in these files, such as one that reads a golden file, any of them may be its form.
    pub(super) fn digest_of(&self, test: &str) -> u64 {
        if self.touch(test) {
            return digest(self.texts_of(test, |file| &file.new).concat());
        }
        let changed = self.files.iter().filter(|file| !file.old.is_empty());
        let texts: Vec<&str> = changed.map(|file| &*file.new).collect();
        digest(texts.concat())
    }

    /// Returns the texts of a test and of its namesakes.
    fn texts_of(&self, test: &str, side: fn(&Revision) -> &String) -> Vec<String> {
        let sources = self.files.iter().map(side);
        let mut texts: Vec<String> = sources
            .filter_map(|source| text_in(own_name(test), source))
            .collect();
        texts.sort();
        texts
    }
}

/// Returns what a source has of the tests with this own name.
fn text_in(name: &str, source: &str) -> Option<String> {
    if !source.contains(name) {
        return None;
    }
    text_of_test(name, source).or_else(|| lines_that_name(name, source))
}

/// Returns the lines on which a name stands as a word. That is all there is of a test that a script
/// or a table defines.
fn lines_that_name(name: &str, source: &str) -> Option<String> {
    let is_in_a_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let names_it = |line: &&str| {
        line.match_indices(name).any(|(start, _)| {
            let (before, after) = (&line[..start], &line[start + name.len()..]);
            !before.ends_with(is_in_a_word) && !after.starts_with(is_in_a_word)
        })
    };
    let lines: Vec<&str> = source.lines().filter(names_it).collect();
    (!lines.is_empty()).then(|| lines.join("\n"))
}
