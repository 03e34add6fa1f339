//! One member of a room's team.

use std::path::{Path, PathBuf};

use super::mailbox::Mailbox;
use crate::project::settings::Entry;
use crate::text::re;

/// Matches a name such as `hermes-dev`, which is safe for a folder and for a container.
const NAME: &str = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$";

/// An agent, as its entry in the registry describes it.
#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    /// What it is for. An orchestrator chooses between agents by this.
    pub role: String,
    /// The folder of its configuration, its memories and its secrets.
    pub data_dir: Option<PathBuf>,
    /// The folder that it works in.
    pub workdir: PathBuf,
    pub mailbox: Mailbox,
    pub allowed_work: Vec<String>,
    pub forbidden_work: Vec<String>,
    /// Whether it splits its tasks among the other agents.
    pub orchestrator: bool,
    /// The addresses of its gateway and its dashboard.
    pub(super) urls: Vec<String>,
    /// The settings that its entry gives.
    pub(super) settings: Vec<Entry>,
    /// The keys of its entry that are neither the registry's own nor settings.
    pub(super) unknown_keys: Vec<String>,
}

impl Agent {
    /// Returns the data folder, if that holds a configuration for the Hermes worker.
    pub(super) fn hermes_home(&self) -> Option<&Path> {
        let folder = self.data_dir.as_deref()?;
        if !folder.join("config.yaml").exists() {
            return None;
        }
        Some(folder)
    }
}

/// Returns whether an agent may be called `name`.
pub(super) fn is_valid_name(name: &str) -> bool {
    re!(NAME).is_match(name)
}
