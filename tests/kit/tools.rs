//! The programs on a test's PATH, and skipping a test whose program is not installed.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use super::World;

/// All that is on a test's PATH, besides what the test adds. No agent CLI is among them.
const BASIC_TOOLS: &str = "\
    sh bash env git cat sed awk grep mkdir rm mv cp ln ls touch sleep head tail tr wc sort cut \
    chmod date dirname basename uname id printf true false test find xargs yes setsid which \
    readlink mktemp tee pwd echo";

/// Finds a program on the PATH of the machine.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    which::which(name).ok()
}

/// Announces that the running test is skipped, and returns `None` for it to return on.
///
/// CI sets `RALPH_TEST_SKIP_NOTHING`, which makes the test fail instead.
pub fn skip<T>(why: &str) -> Option<T> {
    let may_skip = std::env::var_os("RALPH_TEST_SKIP_NOTHING").is_none();
    assert!(may_skip, "{why}");

    // The test harness would capture `eprintln!`, and hide it because the test passes.
    let thread = std::thread::current();
    let test = thread.name().unwrap_or_default();
    let _ = writeln!(std::io::stderr(), "skipped {test}: {why}");
    None
}

impl World {
    pub(super) fn link_basic_tools(&self) {
        for name in BASIC_TOOLS.split_whitespace() {
            if let Some(path) = find_tool(name) {
                self.link(name, &path);
            }
        }
    }

    /// Puts one of the machine's programs on the PATH. If it is missing, the test is skipped.
    pub fn needs(&self, name: &str) -> Option<()> {
        let Some(path) = find_tool(name) else {
            return skip(&format!("{name} is not installed"));
        };
        self.link(name, &path);
        Some(())
    }

    /// Puts a link to a program on the PATH.
    pub fn link(&self, name: &str, to: &Path) {
        symlink(to, self.vacate(name)).unwrap();
    }

    /// Puts a shell script on the PATH.
    pub fn program(&self, name: &str, script: &str) {
        let path = self.vacate(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Takes a name off the PATH, and returns its place there. Writing through an old link would
    /// overwrite the machine's own program.
    fn vacate(&self, name: &str) -> PathBuf {
        let path = self.path(&format!("../bin/{name}"));
        let _ = fs::remove_file(&path);
        path
    }
}
