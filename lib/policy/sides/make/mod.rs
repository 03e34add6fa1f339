//! Splits a Makefile of the check into the building of the code, and the rest.
//!
//! A source file that is added, removed or renamed must be entered in the Makefile, and the old
//! Makefile cannot build the new code. So these are code:
//!
//! - the words that name such a file or its object: `tax.c` in `SRC = shop.c tax.c`;
//! - the rules that compile only those: `tax.o: tax.c`.
//!
//! All else is test side, such as a list of suites, or a flag.

mod lines;
mod sources;

use std::collections::{BTreeSet, HashMap, VecDeque};

use self::lines::{Line, Role};
pub use self::sources::{Sources, is_compiled};
use super::check::default_goal;
use super::{ChangedFile, Content, Form, Sorted, layout};

/// One version of a Makefile, taken apart.
#[derive(Default)]
struct Version {
    /// The lines that are not wholly code.
    lines: Vec<Line>,
    /// Lines such as `SRC += tax.c`.
    additions: Vec<Line>,
    /// The lines of the rules that are code.
    rules: Vec<Line>,
}

pub fn sort(file: &ChangedFile, sources: &Sources) -> Sorted {
    let (Content::Text(old_text), Content::Text(new_text)) = (&file.old, &file.new) else {
        return Sorted::tests(&file.path);
    };
    let old_clean = layout::clean(old_text);
    let new_clean = layout::clean(new_text);
    let old = Version::parse(&old_clean, &sources.removed_words(&old_clean, &new_clean));
    let new = Version::parse(&new_clean, &sources.added_words(&old_clean, &new_clean));

    // A rule that is put first changes what a plain `make` does, whatever that rule builds.
    let has_same_goal = default_goal(&old_clean) == default_goal(&new_clean);
    if !has_same_goal || !(old.has_code() || new.has_code()) {
        return Sorted::tests(&file.path);
    }
    if old.test_side() == new.test_side() {
        return Sorted::code(&file.path);
    }
    let old_tests_new_code = layout::laid_out_like(old_text, &old.with_code_of(&new));
    let new_tests_old_code = layout::laid_out_like(new_text, &new.with_code_of(&old));
    Sorted::neither(&file.path)
        .with_changed_tests(Form::Mixed(old_tests_new_code))
        .with_changed_code(Form::Mixed(new_tests_old_code))
}

impl Version {
    fn parse(text: &str, code_words: &BTreeSet<&str>) -> Self {
        let lines = lines::parse(text, code_words);
        let doing_more = lines
            .iter()
            .filter(|line| line.does_more_than_build(code_words));
        let doing_more: BTreeSet<String> = doing_more.map(|line| line.owner.clone()).collect();
        let only_compiles = |targets: &str| {
            let mut words = targets.split_whitespace();
            !targets.is_empty()
                && words.all(|target| code_words.contains(target))
                && !doing_more.contains(targets)
        };

        let mut version = Self::default();
        for line in lines {
            match line.role {
                Role::Rule | Role::Build if only_compiles(&line.owner) => version.rules.push(line),
                Role::Assignment if line.only_adds_code() => version.additions.push(line),
                _ => version.lines.push(line),
            }
        }
        version
    }

    fn has_code(&self) -> bool {
        let has_code_words = self.lines.iter().any(|line| !line.code_words.is_empty());
        has_code_words || !self.additions.is_empty() || !self.rules.is_empty()
    }

    /// Returns the test side in a form that ignores comments and layout.
    fn test_side(&self) -> Vec<(&str, String)> {
        let lines = self.lines.iter().filter(|line| line.role != Role::Comment);
        lines
            .map(|line| (line.owner.as_str(), line.text_with(&[])))
            .collect()
    }

    /// Returns the text of this version with the donor's code in place of its own.
    fn with_code_of(&self, donor: &Self) -> String {
        let mut counterparts: HashMap<_, VecDeque<&Line>> = HashMap::new();
        for line in &donor.lines {
            counterparts.entry(line.key()).or_default().push_back(line);
        }
        let mut additions: HashMap<&str, Vec<&str>> = HashMap::new();
        for line in &donor.additions {
            additions.entry(&line.owner).or_default().push(&line.text);
        }

        let mut mix = Vec::new();
        for line in &self.lines {
            let counterpart = counterparts
                .get_mut(&line.key())
                .and_then(VecDeque::pop_front);
            mix.push(line.with_code_of(counterpart));
            if line.role == Role::Assignment {
                let added = additions.remove(line.owner.as_str()).unwrap_or_default();
                mix.extend(added.into_iter().map(str::to_owned));
            }
        }
        // What adds to a variable that is set nowhere must come before the rules that use it.
        let is_left = |line: &&Line| additions.contains_key(line.owner.as_str());
        let first = donor.additions.iter().filter(is_left);
        let first = first.map(|line| line.text.clone());
        let last = donor.rules.iter().map(|line| line.text.clone());
        first
            .chain(mix)
            .chain(last)
            .map(|line| line + "\n")
            .collect()
    }
}
