//! Follows a check's command to the files that it consists of.
//!
//! Nothing is run. [`script`] reads a shell script into its commands, and [`commands`] says what
//! each adds. Some lead on to other scripts: through [`programs`] that they start, or [`tasks`] of
//! npm, make and the like. [`runners`] reads the arguments and configuration of test runners.

mod commands;
mod makefile;
mod names;
mod programs;
mod runners;
mod script;
mod tasks;
mod words;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::makefile::{default_goal, has_rule};
pub use self::names::{is_checking, is_source};
use super::{Read, layout, paths};

/// The most nodes of shell syntax, and the most files, that are looked at for one command.
const MAX_STEPS: usize = 50_000;
const MAX_READS: usize = 2_000;

/// How many scripts and tasks may be between the command and a file.
const MAX_DEPTH: usize = 12;

/// A larger file is not looked into.
const MAX_FILE_BYTES: usize = 1 << 20;

/// Stands for the project's root in a path that a script works out.
const ROOT: &str = "/<root>";

/// What one shell command of a check consists of.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CheckFiles {
    /// Its scripts and Makefiles, their helpers, the texts that it runs as doctests, and the files
    /// and folders that it compares output with. The program under test is not among them.
    pub own: BTreeSet<String>,
    /// Globs for more such files, where it goes through several: `cases/*.out`.
    pub own_patterns: BTreeSet<String>,
    /// The names of the `package.json` scripts that it reaches, in any package.
    pub package_scripts: BTreeSet<String>,
    /// The linters that it runs, whose configuration decides what it expects.
    pub linters: BTreeSet<String>,
    /// It runs the doctests of Python modules.
    pub runs_doctests: bool,
    /// A script, a task or a test that the command itself names does not exist.
    pub is_incomplete: bool,
}

impl CheckFiles {
    /// Adds what another command consists of.
    pub(super) fn include(&mut self, other: &Self) {
        self.own.extend(other.own.iter().cloned());
        self.own_patterns.extend(other.own_patterns.iter().cloned());
        self.package_scripts
            .extend(other.package_scripts.iter().cloned());
        self.linters.extend(other.linters.iter().cloned());
        self.runs_doctests |= other.runs_doctests;
        self.is_incomplete |= other.is_incomplete;
    }
}

/// Returns what a command consists of, as far as its text and the files that `read` gives can tell.
pub fn check_files(command: &str, read: Read) -> CheckFiles {
    let mut search = Search {
        read,
        found: CheckFiles::default(),
        followed: BTreeSet::new(),
        written: BTreeSet::new(),
        has_run_generator: false,
        nesting: 0,
        steps: 0,
        reads: 0,
    };
    let place = Place {
        folder: String::new(),
        script_folder: String::new(),
        depth: 0,
        is_entry: true,
    };
    script::follow(&mut search, command, &place);
    search.found
}

/// Where a command stands.
#[derive(Clone)]
struct Place {
    /// The working folder, from the root. A `*` in it stands for a part that is not known.
    folder: String,
    /// The folder of the script that holds the command.
    script_folder: String,
    /// How many scripts and tasks lie between it and the check's command.
    depth: usize,
    /// It is the check's command, or in a task that stands for it, such as `npm test`.
    is_entry: bool,
}

impl Place {
    /// Returns the path from the root that a word names, unless it lies outside the project.
    fn path(&self, word: &str) -> Option<String> {
        match word.strip_prefix(ROOT) {
            Some(rest) => paths::join("", rest.trim_start_matches('/')),
            None => paths::join(&self.folder, word),
        }
    }

    fn in_folder(&self, word: &str) -> Self {
        Self {
            folder: self.path(word).unwrap_or_else(|| "*".to_owned()),
            ..self.clone()
        }
    }

    /// Returns the place of the commands in a task of this name.
    fn in_task(&self, name: &str) -> Self {
        Self {
            depth: self.depth + 1,
            is_entry: self.is_entry && (self.depth == 0 || names::is_checking(name)),
            ..self.clone()
        }
    }
}

struct Search<'a> {
    read: Read<'a>,
    found: CheckFiles,
    /// The scripts and tasks that were looked into.
    followed: BTreeSet<String>,
    /// The files that the check writes.
    written: BTreeSet<String>,
    /// A command so far may have made scripts or Makefiles, as `cmake` does.
    has_run_generator: bool,
    nesting: usize,
    steps: usize,
    reads: usize,
}

impl Search<'_> {
    /// Returns a file's text with plain line ends. That of a huge file is empty.
    fn text(&mut self, path: &str) -> Option<String> {
        self.reads += 1;
        if path.is_empty() || path.contains('*') || self.reads > MAX_READS {
            return None;
        }
        let text = (self.read)(path)?;
        Some(if text.len() > MAX_FILE_BYTES {
            String::new()
        } else {
            layout::clean(&text)
        })
    }

    /// Returns the text of the file that a word names.
    fn text_at(&mut self, place: &Place, word: &str) -> Option<String> {
        self.text(&place.path(word)?)
    }

    /// Notes that a file, a folder or a pattern is the check's own.
    fn add_own(&mut self, path: String) {
        if path.is_empty() || self.written.contains(&path) {
            return;
        }
        if !path.contains('*') {
            self.found.own.insert(path);
        } else if names::is_narrow_pattern(&path) {
            self.found.own_patterns.insert(path.replace("**", "*"));
        }
    }

    fn add_own_at(&mut self, place: &Place, word: &str) {
        if let Some(path) = place.path(word) {
            self.add_own(path);
        }
    }

    /// Notes that something which a command at `place` names does not exist.
    fn add_missing(&mut self, place: &Place) {
        let is_certain =
            !self.has_run_generator && !place.folder.contains('*') && self.reads <= MAX_READS;
        self.found.is_incomplete |= place.depth == 0 && is_certain;
    }

    /// Whether this script or task is met for the first time.
    fn is_first_visit(&mut self, place: &Place, name: &str) -> bool {
        place.depth <= MAX_DEPTH && self.followed.insert(format!("{}:{name}", place.folder))
    }
}
