//! The promises to users of release 0.1: its journals open and carry on, and its interface stays.
//!
//! What these tests compare with is in `tests/data/release-0.1/`. It was recorded from the released
//! binaries, by the ignored tests of [`record`], and is not to be edited.

mod fixture;
mod interface;
mod journals;
mod listing;
mod record;
mod scenes;
mod sql;
mod tour;

use std::path::{Path, PathBuf};

/// Returns the path of a file or folder that was recorded from the release.
fn recorded(name: &str) -> PathBuf {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data/release-0.1");
    Path::new(folder).join(name)
}
