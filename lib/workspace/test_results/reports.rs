//! Finds the files of `test_report`, and tells those that a run wrote from those that it found.

use std::collections::BTreeMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use globset::GlobBuilder;
use walkdir::{DirEntry, WalkDir};

use super::junit;
use super::tally::Tally;
use crate::policy::results::BadReport;
use crate::text;

const MAX_REPORT_BYTES: u64 = 50_000_000;
const MAX_BAD_REPORTS: usize = 20;
const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];
/// A wildcard does not lead into these folders.
const NOT_SEARCHED: [&str; 2] = [".git", "node_modules"];

pub(super) struct Reports {
    root: PathBuf,
    patterns: Vec<String>,
    /// The files that matched before the run.
    existing: BTreeMap<PathBuf, Stamp>,
}

/// Changes whenever a file is written, even with the same bytes or with an old time.
#[derive(PartialEq)]
struct Stamp {
    inode: u64,
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    fn of(file: &Metadata) -> Self {
        Self {
            inode: file.ino(),
            size: file.len(),
            changed: (file.ctime(), file.ctime_nsec()),
        }
    }
}

impl Reports {
    pub fn note_existing(root: &Path, patterns: &[String]) -> Self {
        let existing = patterns.iter().flat_map(|pattern| matches(root, pattern));
        Self {
            root: root.to_owned(),
            patterns: patterns.to_vec(),
            existing: existing.collect(),
        }
    }

    /// Returns the results in the reports that the run wrote, and what is wrong with the others.
    pub fn read(&self, empty: &Tally) -> (Tally, Vec<BadReport>) {
        let mut bad_reports = Vec::new();
        let mut files = BTreeMap::new();
        for pattern in &self.patterns {
            let found = matches(&self.root, pattern);
            if found.is_empty() {
                let pattern = pattern.clone();
                bad_reports.push(BadReport::Missing { pattern });
            }
            files.extend(found);
        }

        let mut tally = empty.clone();
        for (file, stamp) in &files {
            if let Err(bad_report) = self.read_file(file, stamp, &mut tally) {
                bad_reports.push(bad_report);
            }
        }
        // Many old reports must not crowd out one that is broken.
        bad_reports.sort_by_key(|report| matches!(report, BadReport::Stale { .. }));
        bad_reports.truncate(MAX_BAD_REPORTS);
        (tally, bad_reports)
    }

    fn read_file(&self, file: &Path, stamp: &Stamp, tally: &mut Tally) -> Result<(), BadReport> {
        let path = file.strip_prefix(&self.root).unwrap_or(file);
        let path = path.to_string_lossy().into_owned();
        if self.existing.get(file) == Some(stamp) {
            return Err(BadReport::Stale { path });
        }
        if stamp.size > MAX_REPORT_BYTES {
            return Err(BadReport::TooLarge { path });
        }
        let xml = fs::read(file).map(|bytes| text::decode(&bytes));
        let read = xml.ok().and_then(|xml| junit::read(&xml, tally));
        read.ok_or(BadReport::Unreadable { path })
    }
}

/// Returns the files that a glob matches. A folder stands for the XML files below it.
fn matches(root: &Path, pattern: &str) -> Vec<(PathBuf, Stamp)> {
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    let mut parts = pattern.split('/').peekable();
    let mut start = root.to_owned();
    while let Some(literal) = parts.next_if(|part| !part.contains(WILDCARDS)) {
        start.push(literal);
    }
    let mut rest = parts.collect::<Vec<_>>().join("/");
    if rest.is_empty() && start.is_dir() {
        rest = "**/*.xml".to_owned();
    }

    let paths = match rest.as_str() {
        "" => vec![start],
        glob => search(&start, glob),
    };
    let stamped = paths.into_iter().filter_map(|path| {
        let file = fs::metadata(&path).ok().filter(Metadata::is_file)?;
        Some((path, Stamp::of(&file)))
    });
    stamped.collect()
}

fn search(folder: &Path, glob: &str) -> Vec<PathBuf> {
    let Ok(compiled) = GlobBuilder::new(glob).literal_separator(true).build() else {
        return Vec::new();
    };
    let matcher = compiled.compile_matcher();
    let mut walk = WalkDir::new(folder).min_depth(1);
    if !glob.contains("**") {
        walk = walk.max_depth(glob.split('/').count());
    }
    let is_searched =
        |entry: &DirEntry| !NOT_SEARCHED.iter().any(|name| entry.file_name() == *name);
    let entries = walk.into_iter().filter_entry(is_searched).flatten();
    entries
        .map(DirEntry::into_path)
        .filter(|path| {
            path.strip_prefix(folder)
                .is_ok_and(|rest| matcher.is_match(rest))
        })
        .collect()
}
