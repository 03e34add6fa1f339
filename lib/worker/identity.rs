use std::path::Path;

use crate::project::settings::Settings;

/// Returns a key that is equal for two settings only if they open the same worker.
pub fn identity(settings: &Settings, root: &Path) -> String {
    format!(
        "{:?}",
        (
            super::chosen(settings),
            &settings.command,
            &settings.exports,
            &settings.output_format,
            settings.live,
            settings.dry_run,
            root
        )
    )
}
