//! Searches a room's files for the values of secrets.

use std::path::Path;

use walkdir::WalkDir;

use super::{Defect, Finding};
use crate::files;
use crate::policy::secrets;
use crate::room::Room;

const MAX_FINDINGS_PER_FILE: usize = 20;

/// Returns the secrets in the room and on its bus. Links are not followed.
pub(super) fn findings(room: &Room) -> Vec<Finding> {
    let mut findings = in_folder(room, &room.root);
    if !room.bus.starts_with(&room.root) {
        findings.extend(in_folder(room, &room.bus));
    }
    findings
}

fn in_folder(room: &Room, folder: &Path) -> Vec<Finding> {
    let entries = WalkDir::new(folder)
        .min_depth(1)
        .into_iter()
        .filter_entry(|entry| !is_skipped(room, entry.path()));
    let mut findings = Vec::new();
    for entry in entries.flatten() {
        if entry.file_type().is_file() {
            findings.extend(in_file(entry.path()));
        }
    }
    findings
}

fn is_skipped(room: &Room, path: &Path) -> bool {
    path.ends_with(".git") || path.ends_with(".ralph") || belongs_to_an_agent(room, path)
}

/// Returns whether this is an agent's data folder, where secrets belong, or its `workdir`, which
/// is its own business.
fn belongs_to_an_agent(room: &Room, folder: &Path) -> bool {
    room.agents
        .iter()
        .any(|agent| agent.workdir == folder || agent.data_dir.as_deref() == Some(folder))
}

fn in_file(path: &Path) -> Vec<Finding> {
    let Ok(Some(content)) = files::read(path) else {
        return Vec::new();
    };
    let is_binary = content.contains('\0');
    if is_binary {
        return Vec::new();
    }
    secrets::find(&content, false)
        .into_iter()
        .take(MAX_FINDINGS_PER_FILE)
        .map(|secret| Finding {
            path: path.into(),
            line: Some(content[..secret.at.start].matches('\n').count() + 1),
            defect: Defect::Secret { name: secret.name },
        })
        .collect()
}
