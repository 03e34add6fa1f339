//! What the user's own settings for Claude Code say, as far as Ralph must respect it.

use std::path::Path;

use serde_json::Value;

use crate::files;
use crate::worker::installation;

const IN_A_PROJECT: [&str; 2] = [".claude/settings.json", ".claude/settings.local.json"];

/// The content of each of the files, the weakest first.
pub struct UsersSettings(Vec<Value>);

impl UsersSettings {
    /// Reads those that hold in a project. The CLI itself reports a file that is broken.
    pub fn of(root: &Path) -> Self {
        let own = installation::state_folder("CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
        let paths = [own]
            .into_iter()
            .chain(IN_A_PROJECT.map(|name| root.join(name)));
        let texts = paths.filter_map(|path| files::read(&path).ok().flatten());
        Self(
            texts
                .filter_map(|text| serde_json::from_str(&text).ok())
                .collect(),
        )
    }

    pub(super) fn turn_hooks_off(&self) -> bool {
        let mut choices = self
            .0
            .iter()
            .filter_map(|file| file["disableAllHooks"].as_bool());
        choices.next_back() == Some(true)
    }

    /// Returns the rules for what must not run, or not without a person.
    pub fn forbidding_rules(&self) -> Vec<String> {
        let lists = self.0.iter().flat_map(|file| {
            let permissions = &file["permissions"];
            [&permissions["deny"], &permissions["ask"]]
        });
        let rules = lists.filter_map(Value::as_array).flatten();
        rules.filter_map(Value::as_str).map(str::to_owned).collect()
    }
}
