use std::os::unix::fs::symlink;

use rstest::rstest;
use tempfile::TempDir;

use super::*;

/// Returns a new folder, and the path of a file in it that holds `content`.
fn file_with(content: impl AsRef<[u8]>) -> (TempDir, PathBuf) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("file.md");
    fs::write(&path, content).unwrap();
    (folder, path)
}

#[test]
fn a_missing_file_is_no_error() {
    let (folder, path) = file_with("");
    assert_eq!(read(&folder.path().join("other.md")).unwrap(), None);
    assert_eq!(read(&path.join("below-a-file.md")).unwrap(), None);
}

#[test]
fn every_kind_of_line_end_is_read_as_a_line_feed() {
    let (_folder, path) = file_with("a\r\nb\rc\n");
    assert_eq!(read(&path).unwrap().unwrap(), "a\nb\nc\n");
}

#[test]
fn utf_16_without_a_byte_order_mark_is_refused() {
    let (_folder, path) = file_with(b"a\0b\0");
    assert!(read(&path).unwrap_err().to_string().contains("is not text"));
}

#[test]
fn a_huge_file_is_refused() {
    let (_folder, path) = file_with("");
    appending(&path).unwrap().set_len(17 << 20).unwrap();
    let error = read(&path).unwrap_err();
    assert!(error.to_string().ends_with("is larger than 16 MB"));
}

#[test]
fn a_tail_is_the_end_of_the_file() {
    let (_folder, path) = file_with("0123456789");
    assert_eq!(tail(&path, 3), "789");
}

#[test]
fn a_replaced_file_keeps_its_permissions() {
    let (_folder, path) = file_with("old");
    fs::set_permissions(&path, Permissions::from_mode(0o700)).unwrap();
    replace(&path, "new").unwrap();
    let mode = fs::metadata(&path).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o700);
}

#[test]
fn replacing_a_link_changes_its_target() {
    let (folder, target) = file_with("old");
    let link = folder.path().join("link.md");
    symlink(&target, &link).unwrap();
    replace(&link, "new").unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), "new");
}

#[test]
fn creating_leaves_an_existing_file_alone() {
    let (_folder, path) = file_with("old");
    assert!(!create(&path, "new").unwrap());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
}

#[rstest]
#[case::unix("old\n", "new\n")]
#[case::windows("old\r\n", "new\r\n")]
fn a_rewritten_file_keeps_its_line_ends(#[case] before: &str, #[case] after: &str) {
    let (_folder, path) = file_with(before);
    rewrite(&path, "new\n").unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), after);
}

#[test]
fn a_file_in_another_encoding_is_not_rewritten() {
    let (_folder, path) = file_with(b"caf\xe9");
    rewrite(&path, "new").unwrap_err();
    assert_eq!(fs::read(&path).unwrap(), b"caf\xe9");
}

/// The stored digest of a project's specifications depends on this order.
#[test]
fn a_walk_is_sorted_by_path() {
    let folder = TempDir::new().unwrap();
    let paths = ["Z", "a/z", "a-b", "b/c/d"].map(|name| folder.path().join(name));
    for path in paths.iter().rev() {
        append(path, "").unwrap();
    }
    assert!(paths.is_sorted());
    assert_eq!(walk(folder.path()), paths);
}

#[test]
fn a_walk_lists_a_link_without_following_it() {
    let folder = TempDir::new().unwrap();
    let link = folder.path().join("loop");
    symlink(folder.path(), &link).unwrap();
    assert_eq!(walk(folder.path()), [link]);
}

#[test]
fn a_link_that_leads_out_is_not_inside() {
    let (_outside, target) = file_with("");
    let (root, _file) = file_with("");
    symlink(target, root.path().join("link.md")).unwrap();
    assert!(inside(root.path(), "file.md").is_some());
    assert_eq!(inside(root.path(), "link.md"), None);
}

#[test]
fn a_path_is_resolved_from_its_folder() {
    assert_eq!(resolve(Path::new("/a/b"), "../c"), Path::new("/a/c"));
}

#[test]
fn removing_the_last_file_removes_its_folders_but_not_the_root() {
    let root = TempDir::new().unwrap();
    let path = root.path().join("a/b/file.md");
    append(&path, "").unwrap();
    remove(root.path(), &path).unwrap();
    assert_eq!(fs::read_dir(root.path()).unwrap().count(), 0);
}

#[test]
fn a_taken_name_gets_a_number() {
    let (folder, path) = file_with("");
    assert_eq!(unused(path), folder.path().join("2-file.md"));
}
