//! Splits Rust files into their tests and their code.
//!
//! [`parse`] reads each version into an [`outline`], and [`graft`] puts the tests of one on the
//! code of the other. The files of a change are sorted together, since one may declare another as
//! a test module ([`modules`]), and tests may move between them ([`moves`]).

mod attributes;
mod doctests;
mod file;
mod graft;
mod modules;
mod moves;
mod nesting;
mod outline;
mod parse;

use std::collections::{BTreeSet, HashMap};

use self::file::RustFile;
use self::modules::test_modules;
pub use self::modules::within;
use self::moves::Origin;
use super::{ChangedFile, Content, Form, Sorted, layout, paths};

/// The key of the attribute that makes a whole module one of tests.
const TESTS_ONLY: &str = "#![cfg(test)]";

/// The most pairs of a deleted file and another file between which moves are looked for.
const MAX_COMPARED: usize = 20_000;

/// The old and the new path of a test module whose parent was renamed, both without `.rs`.
type MovedModule = (String, String);

/// Sorts the changed Rust files, by path. Those that may be mixed and do not parse are left out.
pub fn sort<'a>(
    changes: &[&'a ChangedFile],
    is_test_side: &dyn Fn(&str) -> bool,
) -> HashMap<&'a str, Sorted> {
    let mut files: Vec<RustFile> = changes
        .iter()
        .filter(|change| !is_test_side(&change.path))
        .filter_map(|change| RustFile::parse(change))
        .collect();
    let declared = declared_test_modules(&files);
    let is_declared = |path: &str| declared.iter().any(|module| within(module, path).is_some());

    let mut sorted = HashMap::new();
    for change in changes {
        if is_test_side(&change.path) || is_declared(&change.path) {
            sorted.insert(change.path.as_str(), Sorted::tests(&change.path));
        }
    }
    for file in files.iter().filter(|file| file.is_all_tests()) {
        sorted.insert(&file.change.path, Sorted::tests(&file.change.path));
    }
    files.retain(|file| !sorted.contains_key(file.change.path.as_str()));

    for moved in follow_moves(&mut files) {
        sorted.extend(sort_moved_module(&moved, changes));
    }
    sorted.extend(
        files
            .iter()
            .map(|file| (file.change.path.as_str(), file.sort())),
    );
    sorted
}

/// The test side of one version of a Rust file.
pub struct Tests {
    /// Where its test modules are, as paths without `.rs`.
    pub modules: Vec<String>,
    pub text: String,
}

/// Returns `None` if the source does not parse.
pub fn tests_in(path: &str, source: &str) -> Option<Tests> {
    let body = parse::parse(source)?;
    let items = body.items_by_path().into_iter();
    let tests = items.filter(|(_, item)| item.is_test);
    Some(Tests {
        modules: test_modules(path, &body),
        text: tests.map(|(_, item)| item.whole_text()).collect(),
    })
}

/// Sorts a document whose examples run as doctests. The prose around them is on neither side.
pub fn sort_document(file: &ChangedFile) -> Option<Sorted> {
    let as_comment = |content: &Content| -> Option<String> {
        let text = layout::clean(content.text_or("")?);
        Some(text.lines().map(|line| format!("//! {line}\n")).collect())
    };
    let old = as_comment(&file.old)?;
    let new = as_comment(&file.new)?;
    if doctests::doctests_in(&old) == doctests::doctests_in(&new) {
        Some(Sorted::neither(&file.path))
    } else {
        Some(Sorted::tests(&file.path))
    }
}

fn declared_test_modules(files: &[RustFile]) -> BTreeSet<String> {
    let mut modules = BTreeSet::new();
    for file in files {
        modules.extend(test_modules(&file.change.path, &file.old));
        modules.extend(test_modules(&file.change.path, &file.new));
    }
    modules
}

/// Gives the tests of each deleted file to the files that they moved to.
///
/// Say `cart.rs` is deleted, and most of its code is in the added `basket.rs`, its *successor*.
///
/// - If some of its tests are found again by name, in any file, [`hand_over`] shares them out.
/// - If none is, as when all were renamed, the whole of the old `cart.rs` counts as the old
///   `basket.rs`. A line `#[cfg(test)] mod tests;` in it means that `cart/tests.rs` has moved to
///   `basket/tests.rs`. Such pairs are returned.
fn follow_moves(files: &mut [RustFile]) -> Vec<MovedModule> {
    let (deleted, mut others): (Vec<_>, Vec<_>) =
        files.iter_mut().partition(|file| file.is_deleted());
    let most = MAX_COMPARED / others.len().max(1);
    let mut moved_modules = Vec::new();
    for file in deleted.into_iter().take(most) {
        // Where tests in several files share a name, the likeliest file is asked first.
        let name = paths::file_name(&file.change.path);
        others.sort_by_key(|other| paths::file_name(&other.change.path) != name);

        let origin = Origin::new(&file.old);
        file.have_tests_moved_away = hand_over(&origin, &mut others);
        let is_successor = |other: &RustFile| other.is_added() && origin.is_renamed_to(&other.new);
        let Some(successor) = others.iter_mut().find(|other| is_successor(other)) else {
            continue;
        };
        if file.have_tests_moved_away {
            origin.add_code(successor.with_moved_tests.get_or_insert_default());
        } else if successor.with_moved_tests.is_none() {
            let from = test_modules(&file.change.path, &file.old);
            let to = test_modules(&successor.change.path, &file.old);
            moved_modules.extend(from.into_iter().zip(to));
            successor.with_moved_tests = Some(file.old.clone());
            file.have_tests_moved_away = true;
        }
    }
    moved_modules
}

/// Hands the tests of a deleted file to the files that gained them. Returns whether any did.
///
/// Say the deleted `shop.rs` had the tests `adds`, `rounds` and `refunds`. Now `cart.rs` has an
/// `adds`, and `tax.rs` has a `rounds`. Each gets the old form of its test, for Kept to run.
/// No file has `refunds`, so it goes to `cart.rs`, the first heir, and cannot vanish unseen.
fn hand_over(origin: &Origin, others: &mut [&mut RustFile]) -> bool {
    let mut handed = BTreeSet::new();
    let mut first_heir = None;
    for (place, other) in others.iter_mut().enumerate() {
        if !origin.has_unclaimed_test_in(&other.new, &handed) {
            continue;
        }
        let mut old = other.old_tests().clone();
        let keys = origin.hand_over(&mut old, &other.new, other.line_end());
        if !keys.is_empty() {
            handed.extend(keys);
            other.with_moved_tests = Some(old);
            first_heir.get_or_insert(place);
        }
    }
    let Some(heir) = first_heir.map(|place| &mut others[place]) else {
        return false;
    };
    let line_end = heir.line_end();
    let old = heir.with_moved_tests.get_or_insert_default();
    origin.add_the_rest(old, &handed, line_end);
    true
}

/// Sorts the files of a test module that moved with its parent: the old text goes to the new path.
fn sort_moved_module<'a>(
    (from, to): &MovedModule,
    changes: &[&'a ChangedFile],
) -> Vec<(&'a str, Sorted)> {
    let mut sorted = Vec::new();
    for deleted in changes
        .iter()
        .filter(|change| change.new == Content::Absent)
    {
        let (Some(rest), Content::Text(old_text)) = (within(from, &deleted.path), &deleted.old)
        else {
            continue;
        };
        let new_path = format!("{to}{rest}");
        let Some(added) = changes.iter().find(|change| change.path == new_path) else {
            continue;
        };
        if added.old != Content::Absent {
            continue;
        }
        // The old code looks for its tests at the old path.
        let left_behind = Sorted::code(&deleted.path);
        let mut arrived = Sorted::neither(&added.path);
        if added.new.text_or("").map(layout::clean) != Some(layout::clean(old_text)) {
            arrived = arrived.with_changed_tests(Form::Mixed(old_text.clone()));
        }
        sorted.push((deleted.path.as_str(), left_behind));
        sorted.push((added.path.as_str(), arrived));
    }
    sorted
}
