//! The setting `test_paths`, by which a user puts files on the test side or takes them off.

use globset::GlobSet;

use crate::globs::glob_set;

#[derive(Clone, Debug, Default)]
pub struct TestPaths(Vec<Pattern>);

#[derive(Clone, Debug)]
struct Pattern {
    files: GlobSet,
    /// It starts with `!`.
    takes_off: bool,
}

impl TestPaths {
    /// Compiles the patterns. An error says what was expected instead.
    pub fn new(patterns: &[String]) -> Result<Self, String> {
        let mut compiled = Vec::new();
        for pattern in patterns {
            let glob = pattern.strip_prefix('!').unwrap_or(pattern);
            compiled.push(Pattern {
                files: glob_set(&[glob.to_owned()])?,
                takes_off: pattern.starts_with('!'),
            });
        }
        Ok(Self(compiled))
    }

    /// Whether the user has a file on the test side, if any pattern says. As in `.gitignore`, the
    /// last one that matches decides.
    pub(super) fn is_test_side(&self, path: &str) -> Option<bool> {
        let last = self
            .0
            .iter()
            .rfind(|pattern| pattern.files.is_match(path))?;
        Some(!last.takes_off)
    }
}
