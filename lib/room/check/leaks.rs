//! Searches a room's files for the values of secrets.

use std::path::Path;

use super::{Defect, Finding};
use crate::files;
use crate::folders::children;
use crate::policy::secrets;
use crate::room::Room;

const MAX_FINDINGS_PER_FILE: usize = 20;

pub(super) fn findings(room: &Room) -> Vec<Finding> {
    let mut findings = in_folder(room, &room.root);
    if !room.bus.starts_with(&room.root) {
        findings.extend(in_folder(room, &room.bus));
    }
    findings
}

fn in_folder(room: &Room, folder: &Path) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in children(folder) {
        if path.is_symlink() || path.ends_with(".git") || path.ends_with(".ralph") {
            continue;
        }
        if path.is_file() {
            findings.extend(in_file(&path));
        } else if path.is_dir() && !belongs_to_an_agent(room, &path) {
            findings.extend(in_folder(room, &path));
        }
    }
    findings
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
