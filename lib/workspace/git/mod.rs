//! Finds a project's repository, and runs `git` in it.

mod command;
pub(crate) mod locks;
mod relative;
mod repo;

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

pub use self::command::Git;
pub(crate) use self::command::{RALPHS_EMAIL, RALPHS_IDENTITY};
pub use self::repo::Repo;
pub(crate) use self::repo::{state_folder, users_state_folder};
use crate::text::re;

/// Matches a character that has a meaning in a pattern of `.gitignore`.
const PATTERN_CHARACTER: &str = r"[\\*?\[ ]";

/// Returns a path as an ignore pattern that matches only that path. Where the path was no valid
/// text, the pattern matches any bytes.
pub(crate) fn literal_pattern(path: &str) -> String {
    let escaped = re!(PATTERN_CHARACTER).replace_all(path, r"\$0");
    escaped.replace(char::REPLACEMENT_CHARACTER, "*")
}

/// Reads a path as git prints it, which need not be valid text.
pub(crate) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Joins paths for a command that reads them with `-z --stdin`.
pub(crate) fn as_input(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut input = Vec::new();
    for path in paths {
        input.extend(path.as_ref().as_os_str().as_bytes());
        input.push(0);
    }
    input
}

/// Splits what git prints with `-z` into its records.
pub(crate) fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    let records = listing.split(|byte| *byte == 0);
    records.filter(|record| !record.is_empty())
}

/// Splits what git prints with `-z` into paths.
pub(crate) fn paths(listing: &[u8]) -> Vec<String> {
    let to_text = |path| String::from_utf8_lossy(path).into_owned();
    records(listing).map(to_text).collect()
}
