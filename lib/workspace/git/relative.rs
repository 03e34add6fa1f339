//! Converts between paths from a project's root and paths from its repository's top.
//!
//! `prefix` is the path from the top to the root. A closing `/`, which marks a folder, is kept.

use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

pub(super) fn seen_from_top(prefix: &Path, path: &Path) -> PathBuf {
    let mut from_top = PathBuf::new();
    for part in prefix.components().chain(path.components()) {
        match part {
            Component::CurDir => {}
            Component::ParentDir if from_top.file_name().is_some() => _ = from_top.pop(),
            _ => from_top.push(part),
        }
    }
    ending_like(from_top, path)
}

pub(super) fn seen_from_root(prefix: &Path, path: &Path) -> PathBuf {
    let pairs = prefix.components().zip(path.components());
    let shared = pairs.take_while(|(one, other)| one == other).count();
    let way_up = prefix.components().skip(shared);
    let way_up = way_up.map(|_| Component::ParentDir);
    let from_root = way_up.chain(path.components().skip(shared)).collect();
    ending_like(from_root, path)
}

fn ending_like(mut path: PathBuf, original: &Path) -> PathBuf {
    if original.as_os_str().as_bytes().ends_with(b"/") {
        path.push("");
    }
    path
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::at_the_top("", "src/a.py", "src/a.py")]
    #[case::in_the_project("apps/shop/", "apps/shop/a.py", "a.py")]
    #[case::in_a_sibling("apps/shop/", "apps/tax/a.py", "../tax/a.py")]
    #[case::in_a_folder_with_a_longer_name("shop/", "shopping/a.py", "../shopping/a.py")]
    #[case::a_folder("apps/shop/", "build/", "../../build/")]
    fn a_path_is_converted_both_ways(#[case] prefix: &str, #[case] top: &str, #[case] root: &str) {
        let prefix = Path::new(prefix);
        assert_eq!(seen_from_root(prefix, Path::new(top)).as_os_str(), root);
        assert_eq!(seen_from_top(prefix, Path::new(root)).as_os_str(), top);
    }
}
