//! Makes a control room, and registers agents in it.

mod add;
mod documents;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use serde_json::json;

pub use self::add::{NewAgent, add};
pub(super) use self::documents::DOCUMENTS;
use super::Room;
use crate::project::settings::Entry;
use crate::written::Written;

/// `ralph room init`: makes a room without agents in `root`, and commits its files.
pub async fn init(root: &Path, flags: &[Entry]) -> Result<Written> {
    fs::create_dir_all(root.join("agents"))
        .with_context(|| format!("cannot create {}", root.display()))?;
    let room = Room::without_agents(&root.canonicalize()?, flags)?;

    let values = json!({ "bus": room.settings.bus });
    let mut written = Written::at(&room.root);
    written.template("README.md", "room/README.md", &values)?;
    written.template(".gitignore", "room/gitignore", &values)?;
    written.template("ralph.toml", "room/ralph.toml", &values)?;
    written.file(&room.relative(&room.registry()), "agents:\n")?;
    written.commit().await?;
    Ok(written)
}
