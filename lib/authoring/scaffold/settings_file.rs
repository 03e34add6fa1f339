//! Writes a project's first `ralph.toml`, or its first check.

use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;
use toml_edit::{Array, DocumentMut};

use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::{Settings, Source};
use crate::written::Written;
use crate::{files, text};

/// The settings that go into the file when they were given as flags.
const CARRIED_KEYS: [&str; 5] = ["worker", "command", "model", "effort", "calls_per_hour"];

/// Writes `ralph.toml` with the checks, the allowed tools, and the worker that flags chose.
///
/// The owner's own file is left alone. If that has no check, the checks go into the weaker file
/// under `.ralph/`.
pub(in crate::authoring) fn write_settings(
    written: &mut Written,
    checks: &[String],
    tools: &[String],
    settings: &Settings,
) -> Result<()> {
    let [weaker, usual] = SETTINGS_FILES;
    let exists = |name: &str| written.root.join(name).exists();
    let adds_a_check = settings.verify.is_empty() && !checks.is_empty();
    let name = if exists(weaker) || (exists(usual) && adds_a_check) {
        weaker
    } else {
        usual
    };
    let values = json!({ "checks": checks, "tools": tools, "carried": carried_lines(settings) });
    written.template(name, "project/ralph.toml", values)
}

/// Sets `verify` in the settings file at `path`, and leaves the rest of that file as it is.
pub(in crate::authoring) fn set_checks(path: &Path, checks: &[String]) -> Result<()> {
    let parsed = files::read(path)?.unwrap_or_default().parse();
    let mut document: DocumentMut =
        parsed.with_context(|| format!("cannot read {}", path.display()))?;
    // The key may be there with no command, and in any letter case.
    let keys = document.iter().map(|(key, _)| key.to_owned());
    let key = keys.filter(|key| key.eq_ignore_ascii_case("verify")).last();
    document[key.as_deref().unwrap_or("verify")] = toml_edit::value(Array::from_iter(checks));
    files::rewrite(path, &document.to_string())
}

/// Returns a line of TOML, such as `model = "sonnet"`, for each flag that is carried over.
fn carried_lines(settings: &Settings) -> Vec<String> {
    let mut lines = Vec::new();
    for (key, (given, source)) in &settings.given {
        if *source != Source::Flag || !CARRIED_KEYS.contains(key) {
            continue;
        }
        // JSON's strings and numbers are also TOML's.
        let value = if *key == "command" {
            json!(text::shell_words(&settings.command))
        } else if let Ok(number) = given.parse::<u64>() {
            json!(number)
        } else {
            json!(given)
        };
        lines.push(format!("{key} = {value}"));
    }
    lines
}
