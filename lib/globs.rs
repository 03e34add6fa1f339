//! File patterns, as users write them in settings such as `protect`.

/// As in `.gitignore`, a pattern covers what is under it, and one with no slash matches at any depth.
pub fn glob_set(patterns: &[String]) -> Result<globset::GlobSet, String> {
    let mut set = globset::GlobSetBuilder::new();
    for pattern in patterns.iter().flat_map(|pattern| glob_forms(pattern)) {
        let glob = globset::GlobBuilder::new(&pattern)
            .literal_separator(true)
            .build();
        set.add(
            glob.map_err(|error| format!("a glob such as tests/golden/** ({})", error.kind()))?,
        );
    }
    set.build().map_err(|error| error.to_string())
}

pub fn glob_forms(pattern: &str) -> [String; 2] {
    let pattern = pattern.trim_end_matches('/');
    let anywhere = if pattern.contains('/') { "" } else { "**/" };
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    [
        format!("{anywhere}{pattern}"),
        format!("{anywhere}{pattern}/**"),
    ]
}
