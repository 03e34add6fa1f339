//! Tells whether two jobs can share one opened worker.
//!
//! Opening a worker may run its CLI, which is slow, so a run keeps its workers by their identity.
//! That must hold everything that [`open`](super::open) reads, or a job would get a worker that was
//! set up for another. Other settings, such as the model, reach the worker with each call.

use std::path::Path;

use crate::project::settings::Settings;

/// Returns a key that is equal for two settings only if they open the same worker.
pub fn identity(settings: &Settings, root: &Path) -> String {
    let read_by_open = (
        super::chosen(settings),
        // These three decide which program is found, and the environment that it gets.
        &settings.command,
        &settings.exports,
        root,
        // These two decide the form of the claude worker's output.
        &settings.output_format,
        settings.live,
        // A dry run does not ask the CLI what it supports.
        settings.dry_run,
    );
    format!("{read_by_open:?}")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn identity_after(change: fn(&mut Settings)) -> String {
        let mut settings = Settings::default();
        change(&mut settings);
        identity(&settings, Path::new("/project"))
    }

    #[rstest]
    #[case::worker(|settings: &mut Settings| settings.worker = Some("codex".into()))]
    #[case::command(|settings: &mut Settings| settings.command.push("wrapper".into()))]
    #[case::exports(|settings: &mut Settings| settings.exports.push(("A".into(), "1".into())))]
    #[case::output_format(|settings: &mut Settings| settings.output_format = "text".into())]
    #[case::live(|settings: &mut Settings| settings.live = true)]
    #[case::dry_run(|settings: &mut Settings| settings.dry_run = true)]
    fn a_setting_that_open_reads_changes_the_identity(#[case] change: fn(&mut Settings)) {
        assert_ne!(identity_after(change), identity_after(|_| {}));
    }

    #[test]
    fn jobs_with_different_models_share_a_worker() {
        let with_model = identity_after(|settings| settings.model = Some("opus".into()));

        assert_eq!(with_model, identity_after(|_| {}));
    }
}
