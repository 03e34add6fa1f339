//! Finds a project's repository, and runs `git` in it.

mod command;
mod repo;

use std::borrow::Cow;

pub use self::command::Git;
pub use self::repo::Repo;
pub(crate) use self::repo::state_folder;
use crate::text::re;

/// Matches a character that has a meaning in a pattern of `.gitignore`.
const PATTERN_CHARACTER: &str = r"[\\*?\[ ]";

/// Returns a path as an ignore pattern that matches only that path.
pub(super) fn literal_pattern(path: &str) -> Cow<'_, str> {
    re!(PATTERN_CHARACTER).replace_all(path, r"\$0")
}

/// Splits what git prints with `-z` into its records.
pub(crate) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    let records = listing.split(|byte| *byte == 0);
    records.filter(|record| !record.is_empty())
}

/// Splits what git prints with `-z` into paths.
pub(super) fn paths(listing: &[u8]) -> Vec<String> {
    let to_text = |path| String::from_utf8_lossy(path).into_owned();
    records(listing).map(to_text).collect()
}
