//! File patterns, as users write them in settings such as `protect`.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

/// Compiles patterns into one matcher. An error says what was expected instead.
///
/// As in `.gitignore`, a pattern covers everything under what it names, and a pattern with no slash
/// matches at any depth.
pub fn glob_set(patterns: &[String]) -> Result<GlobSet, String> {
    let mut set = GlobSetBuilder::new();
    for form in patterns.iter().flat_map(|pattern| glob_forms(pattern)) {
        let glob = GlobBuilder::new(&form)
            .literal_separator(true)
            .build()
            .map_err(|error| format!("a glob such as tests/golden/** ({})", error.kind()))?;
        set.add(glob);
    }
    set.build().map_err(|error| error.to_string())
}

/// Returns the two globs that a pattern stands for: what it names, and everything under that.
pub(crate) fn glob_forms(pattern: &str) -> [String; 2] {
    let pattern = pattern.trim_end_matches('/');
    let named = if pattern.contains('/') {
        let from_root = pattern.trim_start_matches("./").trim_start_matches('/');
        from_root.to_owned()
    } else {
        format!("**/{pattern}")
    };
    let under = format!("{named}/**");
    [named, under]
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_name_matches_at_any_depth("*.snap", "tests/ui/a.snap", true)]
    #[case::a_folder_covers_its_files("golden/", "tests/golden/a/b.txt", true)]
    #[case::a_path_starts_at_the_root("tests/golden", "lib/tests/golden", false)]
    #[case::a_leading_slash_means_the_root("/Makefile", "docs/Makefile", false)]
    #[case::a_leading_dot_is_dropped("./Makefile", "Makefile", true)]
    #[case::a_star_stays_in_its_folder("tests/*.rs", "tests/ui/a.rs", false)]
    fn patterns_match_as_in_gitignore(
        #[case] pattern: &str,
        #[case] path: &str,
        #[case] matches: bool,
    ) {
        let set = glob_set(&[pattern.to_owned()]).unwrap();
        assert_eq!(set.is_match(path), matches);
    }

    #[test]
    fn a_broken_pattern_is_refused_with_an_example() {
        let expected = glob_set(&["tests/[".to_owned()]).unwrap_err();
        assert!(expected.starts_with("a glob such as tests/golden/**"));
    }
}
