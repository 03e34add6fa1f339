//! Writes a project's first `ralph.toml`.

use anyhow::Result;
use serde_json::json;

use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::{Settings, Source};
use crate::text;
use crate::written::Written;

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
