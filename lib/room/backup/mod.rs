//! Saves an agent's data without its secrets, as a zip archive, and brings it back.

mod redact;
mod restore;
mod save;

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

pub use self::restore::{OnConflict, restore};
pub use self::save::save;
use super::{Agent, Room};
use crate::error::problem;

/// The file in an archive that lists the secrets that were left out, one a line.
const MANIFEST: &str = "SECRETS-TO-RESTORE.txt";

/// What a backup or a restore did. The fields are the keys of those commands' JSON.
#[derive(Serialize)]
pub struct Summary {
    pub archive: PathBuf,
    /// How many of the agent's files the archive holds.
    pub files: usize,
    /// The names of the secrets that the archive lacks, and that a person must put back.
    pub secrets: Vec<String>,
}

fn data_folder(agent: &Agent) -> Result<&Path> {
    agent.data_dir.as_deref().ok_or_else(|| {
        let cause = format!("{} has no `data_dir`", agent.name);
        problem(cause, "give it one in the registry")
    })
}

/// Returns the folder that an agent's archives go in, unless a person chooses another.
fn backups_folder(room: &Room, agent: &Agent) -> PathBuf {
    room.root.join("backups").join(&agent.name)
}
