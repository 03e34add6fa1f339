//! Where a command may read and write: in the project, and in temporary files.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::{Judged, Obstacle};
use crate::globs::glob_set;

/// The files and folders that make other tools run code, and that the CLI has a person change.
const PROTECTED: [&str; 10] = [
    ".git",
    ".claude",
    ".vscode",
    ".idea",
    ".husky",
    ".devcontainer",
    ".cargo",
    ".mcp.json",
    ".npmrc",
    ".pre-commit-config.yaml",
];
const DEVICES: [&str; 4] = ["/dev/null", "/dev/stdin", "/dev/stdout", "/dev/stderr"];
/// The characters with which the shell makes several paths of one word.
const PATTERN: [char; 4] = ['*', '?', '[', '{'];
const USUAL_TEMPORARY_FOLDER: &str = "/tmp";

/// What the files on disk can tell.
pub trait Disk {
    /// Returns a path without links and without `..`. It need not exist.
    fn real(&self, path: &Path) -> PathBuf;
    fn has(&self, path: &Path) -> bool;
}

/// All of these paths are real ones.
pub struct Places<'a> {
    /// The project's own folder.
    pub root: &'a Path,
    /// The top of its repository.
    pub top: &'a Path,
    pub home: &'a Path,
    /// The value of `TMPDIR`, if that is set.
    pub temporary: Option<&'a Path>,
    /// The files that Ralph needs, from the root.
    pub ralphs_files: &'a [String],
    pub disk: &'a dyn Disk,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Write,
    Remove,
}

impl Places<'_> {
    /// Returns the variables of a new shell whose values are known.
    pub(super) fn variables(&self) -> HashMap<String, String> {
        let known = [("HOME", Some(self.home)), ("TMPDIR", self.temporary)];
        let with_value = |(name, path): (&str, Option<&Path>)| {
            Some((name.to_owned(), path?.to_str()?.to_owned()))
        };
        known.into_iter().filter_map(with_value).collect()
    }

    /// Returns a path that stands for any that `mktemp` may make.
    pub(super) fn any_temporary_file(&self) -> String {
        format!("{USUAL_TEMPORARY_FOLDER}/tmp.XXXXXXXXXX")
    }

    /// Returns why a tool that works in `folder` may not write a file, if it may not.
    pub fn obstacle_to_writing(&self, path: &str, folder: &Path) -> Option<Obstacle> {
        self.judge(path, folder, Access::Write).err()
    }

    /// Judges the use of a path, as it is written, by a command that runs in `folder`.
    pub(super) fn judge(&self, written: &str, folder: &Path, access: Access) -> Judged {
        if DEVICES.contains(&written) {
            return Ok(());
        }
        let outside = || Obstacle::Outside(written.to_owned());
        let fixed = fixed_start(written, access)?;
        let path = self.disk.real(&folder.join(fixed));
        let Ok(inside) = path.strip_prefix(self.top) else {
            // The pattern of a search may look like a path.
            let is_no_file = access == Access::Read && !self.disk.has(&path);
            let names_it = Path::new(written).is_absolute() || self.is_temporary(folder);
            let is_temporary = names_it && self.is_temporary(&path);
            return (is_no_file || is_temporary)
                .then_some(())
                .ok_or_else(outside);
        };
        // Some file systems ignore the case of letters.
        let is_named = |name: &&str| inside.iter().any(|part| part.eq_ignore_ascii_case(name));
        let is_protected = access != Access::Read && PROTECTED.iter().any(is_named);
        let takes_ralphs_files =
            access == Access::Remove && self.has_ralphs_files(&path, &written[fixed.len()..]);
        if is_protected || takes_ralphs_files {
            return Err(Obstacle::Protected(written.to_owned()));
        }
        Ok(())
    }

    /// Returns whether a file that Ralph needs is at `path` or, with a `pattern`, among its matches there.
    fn has_ralphs_files(&self, path: &Path, pattern: &str) -> bool {
        let matcher = glob_set(&[format!("/{pattern}")]);
        self.ralphs_files.iter().any(|file| {
            let file = self.root.join(file);
            file.strip_prefix(path).is_ok_and(|below| {
                pattern.is_empty() || matcher.as_ref().map_or(true, |set| set.is_match(below))
            })
        })
    }

    /// The project or the home may lie in a temporary folder too. What is around them is no scratch.
    pub(super) fn is_temporary(&self, path: &Path) -> bool {
        let usual = self.disk.real(Path::new(USUAL_TEMPORARY_FOLDER));
        [self.temporary, Some(&usual)]
            .into_iter()
            .flatten()
            .any(|folder| {
                let entry = path
                    .strip_prefix(folder)
                    .ok()
                    .and_then(|below| below.iter().next());
                entry.map(|name| folder.join(name)).is_some_and(|entry| {
                    !self.top.starts_with(&entry) && !self.home.starts_with(&entry)
                })
            })
    }
}

/// Returns the folders of a word before any pattern, if all that the pattern matches lies in those.
fn fixed_start(written: &str, access: Access) -> Judged<&str> {
    // This is some user's home. The word for the own one has been replaced by now.
    if written.starts_with('~') && access != Access::Read {
        return Err(Obstacle::Outside(written.to_owned()));
    }
    let Some(first) = written.find(PATTERN) else {
        return Ok(written);
    };
    let start = written[..first].rfind('/').map_or(0, |slash| slash + 1);
    let (fixed, pattern) = written.split_at(start);
    // A name that starts as `.coverage*` does can be neither `..` nor a protected one.
    let name_starts = written[start..first].to_lowercase();
    let mut unwanted = PROTECTED.iter().chain(&[".."]);
    if !pattern.contains('/') && !unwanted.any(|name| name.starts_with(&name_starts)) {
        return Ok(fixed);
    }
    let leads_elsewhere = ["..", "/.", "{.", ",.", "{/", ",/", "~"];
    let may_lead_elsewhere =
        pattern.starts_with('.') || leads_elsewhere.iter().any(|part| pattern.contains(part));
    if may_lead_elsewhere && access != Access::Read {
        return Err(Obstacle::Computed);
    }
    Ok(fixed)
}
