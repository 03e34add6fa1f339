//! Tells apart tests that have the same own name, such as `cart::tests::empty` and
//! `tax::tests::empty`.
//!
//! A source file shows only a test's own name. Where several tests have that name, the file holds
//! those whose groups fit its path best.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::runs::Runs;
use crate::policy::results::{own_name, without_case};

/// Folders that are in so many paths and names that they tell nothing.
const COMMON_FOLDERS: [&str; 3] = ["src", "test", "tests"];

/// The whole names of the tests, by their own name. It is cheap to clone.
#[derive(Clone, Debug, Default)]
pub struct Namesakes(Arc<BTreeMap<String, BTreeSet<String>>>);

/// How well a test's name fits a file. An earlier field outweighs all later ones.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Fit {
    starts_with_the_path: bool,
    words_of_the_file_name: usize,
    words_of_the_folders: usize,
    /// Whether each of its groups is named in the path or in the file, as a class or a module is.
    has_only_known_groups: bool,
}

impl Namesakes {
    pub fn among<'a>(checks: impl IntoIterator<Item = &'a Runs>) -> Self {
        let commands = checks.into_iter().flat_map(|runs| &runs.0);
        let mut by_own_name: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for test in commands.flat_map(|run| run.results.tests.keys()) {
            let namesakes = by_own_name.entry(own_name(test).to_owned()).or_default();
            namesakes.insert(without_case(test).to_owned());
        }
        by_own_name.retain(|_, tests| tests.len() > 1);
        Self(Arc::new(by_own_name))
    }

    /// Returns whether a file that has the own name of a test may hold this very test.
    pub(super) fn may_be_in(&self, test: &str, path: &str, source: &str) -> bool {
        let Some(namesakes) = self.0.get(own_name(test)) else {
            return true;
        };
        let own_fit = Fit::of(test, path, source);
        let fits_better = |other: &String| Fit::of(other, path, source) > own_fit;
        !namesakes.iter().any(fits_better)
    }
}

impl Fit {
    fn of(test: &str, path: &str, source: &str) -> Self {
        let groups = without_case(test).strip_suffix(own_name(test));
        let groups = words(groups.unwrap_or_default());
        let (folders, file_name) = path.rsplit_once('/').unwrap_or(("", path));
        let mut folders = words(folders);
        folders.retain(|folder| !COMMON_FOLDERS.contains(folder));
        let is_known = |word: &&str| path.contains(word) || source.contains(word);
        Self {
            starts_with_the_path: test.starts_with(path),
            words_of_the_file_name: groups.intersection(&words(file_name)).count(),
            words_of_the_folders: groups.intersection(&folders).count(),
            has_only_known_groups: groups.iter().all(is_known),
        }
    }
}

fn words(text: &str) -> BTreeSet<&str> {
    let parts = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    parts.filter(|part| !part.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::by_path("tests/test_a.py", "tests/test_a.py::t", "tests/unit/test_a.py::t")]
    #[case::by_module("src/dot.rs", "heck::dot::tests::t", "heck::train::tests::t")]
    #[case::by_folder("src/dot/tests.rs", "heck::dot::tests::t", "heck::tests::t")]
    #[case::by_package("cart/a_test.go", "shop/cart::t", "shop/tax::t")]
    #[case::in_the_root("src/lib.rs", "shop::tests::t", "shop::tax::tests::t")]
    #[case::a_snapshot("__snapshots__/a.test.js.snap", "a.test.js::t", "b.test.js::t")]
    fn a_file_holds_the_namesake_that_fits_it_best(
        #[case] path: &str,
        #[case] here: &str,
        #[case] elsewhere: &str,
    ) {
        let source = "use shop; mod tests {}";
        assert!(Fit::of(here, path, source) > Fit::of(elsewhere, path, source));
    }

    #[test]
    fn namesakes_in_two_classes_of_a_file_fit_it_alike() {
        let fit = |test| Fit::of(test, "test_a.py", "class One: ...\nclass Two: ...");
        assert!(fit("test_a.py::One::t") == fit("test_a.py::Two::t"));
    }
}
