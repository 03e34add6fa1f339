//! The source files that a change adds and removes, and the words of a Makefile that name them.

use std::collections::BTreeSet;

use super::super::check::is_checking;
use super::super::{ChangedFile, Content, paths};
use crate::text::re;

/// The ending of a file that a Makefile lists in order to build it.
const COMPILED: &str = r"(?i)\.(?:c|cc|cpp|cxx|h|hh|hpp|m|mm|s|asm|cu|f|f90|java|go|ml|y|l)$";

/// The ending of what a compiler makes of a source.
const OBJECT: &str = r"\.(?:o|obj|lo|d)$";

/// A word that can be nothing but a path, perhaps with variables: `$(BUILD)/tax.o`.
const PATH: &str = r"^(?:[\w.]|\$[({]\w+[)}])(?:[\w./+-]|\$[({]\w+[)}])*$";

/// What shows that a source is a program or a suite of its own.
const ENTRY_POINT: &str = r"\b(?:main|TEST\w*|START_TEST|Test)\s*\(";

/// Each set has the names of files, and their stems, which stand for their objects.
#[derive(Default)]
pub struct Sources {
    added: BTreeSet<String>,
    removed: BTreeSet<String>,
}

pub fn is_compiled(path: &str) -> bool {
    re!(COMPILED).is_match(path)
}

impl Sources {
    /// `code` has the files of a change that are not on the test side.
    pub fn new<'a>(code: impl IntoIterator<Item = &'a ChangedFile>) -> Self {
        let mut sources = Self::default();
        for file in code {
            // A suite may pass for code by its path. Dropping it from a list must still be seen.
            if !is_compiled(&file.path) || is_checking(paths::folder_of(&file.path)) {
                continue;
            }
            let names = match (&file.old, &file.new) {
                (Content::Absent, _) => &mut sources.added,
                (Content::Text(text), Content::Absent) if !re!(ENTRY_POINT).is_match(text) => {
                    &mut sources.removed
                }
                _ => continue,
            };
            let name = paths::file_name(&file.path);
            names.insert(name.to_owned());
            names.extend(name.rsplit_once('.').map(|(stem, _)| stem.to_owned()));
        }
        sources
    }

    /// Returns the words that only the new Makefile has, and that name an added file.
    pub(super) fn added_words<'a>(&self, old: &str, new: &'a str) -> BTreeSet<&'a str> {
        words_that_name(&self.added, new, old)
    }

    /// Returns the words that only the old Makefile has, and that name a removed file.
    pub(super) fn removed_words<'a>(&self, old: &'a str, new: &str) -> BTreeSet<&'a str> {
        words_that_name(&self.removed, old, new)
    }
}

fn words_that_name<'a>(names: &BTreeSet<String>, text: &'a str, other: &str) -> BTreeSet<&'a str> {
    let in_other = words_of(other);
    let mut words = words_of(text);
    words.retain(|word| {
        let name = paths::file_name(word);
        let name_or_stem = re!(OBJECT).replace(name, "");
        let is_a_file = is_compiled(name) || name_or_stem != name;
        is_a_file
            && names.contains(&*name_or_stem)
            && re!(PATH).is_match(word)
            && !paths::is_test_side(word)
            && !in_other.contains(word)
    });
    words
}

fn words_of(text: &str) -> BTreeSet<&str> {
    let parts_words = |sign: char| sign.is_whitespace() || ":=;&\\".contains(sign);
    text.split(parts_words).collect()
}
