//! Checks one agent's entry in the registry, its ports and its mailbox.

use strum::VariantArray;

use super::{Defect, Finding};
use crate::folders::{children, name_of};
use crate::journal::lock;
use crate::project::settings;
use crate::room::mailbox::{Folder, is_letter};
use crate::room::{Agent, Room, compose};

/// Any short word is one edit away from others, so only settings this long count as misspelled.
const MIN_SETTING_LENGTH: usize = 5;

/// Returns what is wrong with the agent, but for its documents.
pub(super) fn findings(room: &Room, agent: &Agent) -> Vec<Finding> {
    let mut findings = unreadable_files(room, agent);
    findings.extend(misspelled_settings(room, agent));
    findings.extend(missing_workdir(room, agent));
    findings.extend(exposed_ports(room, agent));
    findings.extend(missing_folders(agent));
    findings.extend(abandoned_tasks(agent));
    findings.extend(stray_files(agent));
    findings
}

fn unreadable_files(room: &Room, agent: &Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    if let Err(error) = room.settings_of(agent) {
        findings.push(Finding::at(room.registry(), Defect::Unreadable(error)));
    }
    if let Err(error) = compose::read(room, agent) {
        let file = compose::file(room, agent);
        findings.push(Finding::at(file, Defect::Unreadable(error)));
    }
    findings
}

/// Finds the unknown keys that look like settings. Any other is the owner's own note.
fn misspelled_settings(room: &Room, agent: &Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    for key in &agent.unknown_keys {
        if let Some(meant) = setting_one_edit_from(key) {
            let defect = Defect::MisspelledSetting {
                agent: agent.name.clone(),
                key: key.clone(),
                meant,
            };
            findings.push(Finding::at(room.registry(), defect));
        }
    }
    findings
}

fn setting_one_edit_from(key: &str) -> Option<&'static str> {
    settings::KEYS
        .iter()
        .map(|setting| setting.name)
        .filter(|name| name.len() >= MIN_SETTING_LENGTH)
        .find(|name| strsim::damerau_levenshtein(name, key) <= 1)
}

/// Reports a missing `workdir`, unless it is in the room, where a server makes it.
fn missing_workdir(room: &Room, agent: &Agent) -> Option<Finding> {
    if agent.workdir.is_dir() || agent.workdir.starts_with(&room.root) {
        return None;
    }
    let defect = Defect::MissingWorkdir {
        agent: agent.name.clone(),
        workdir: agent.workdir.clone(),
    };
    Some(Finding::at(room.registry(), defect))
}

fn exposed_ports(room: &Room, agent: &Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    for port in compose::ports(room, agent) {
        if !port.is_loopback {
            let defect = Defect::ExposedPort {
                agent: agent.name.clone(),
                port: port.number,
            };
            findings.push(Finding::at(port.place, defect));
        }
    }
    findings
}

fn missing_folders(agent: &Agent) -> Option<Finding> {
    let mut folders = Folder::VARIANTS.to_vec();
    folders.retain(|folder| !agent.mailbox.folder(*folder).is_dir());
    if folders.is_empty() {
        return None;
    }
    let defect = Defect::MissingFolders {
        agent: agent.name.clone(),
        folders,
    };
    Some(Finding::at(agent.mailbox.root(), defect))
}

fn abandoned_tasks(agent: &Agent) -> Vec<Finding> {
    let mailbox = &agent.mailbox;
    let mut findings = Vec::new();
    for name in mailbox.list(Folder::Working) {
        let path = mailbox.path(Folder::Working, &name);
        let answer = mailbox.answer(&name);
        let waits_for_approval = answer.is_some_and(|answer| answer.is_waiting());
        let waits_for_parts = mailbox.route_file(&name).exists();
        if !waits_for_approval && !waits_for_parts && !lock::is_held(&path) {
            let agent = agent.name.clone();
            findings.push(Finding::at(path, Defect::AbandonedTask { agent }));
        }
    }
    findings
}

/// Finds what lies in the inbox, but will never be taken.
fn stray_files(agent: &Agent) -> Vec<Finding> {
    let mut findings = Vec::new();
    for path in children(&agent.mailbox.folder(Folder::Inbox)) {
        let name = name_of(&path);
        if name.starts_with('.') {
            continue;
        }
        if !is_letter(&name) || path.is_symlink() || path.is_dir() {
            findings.push(Finding::at(path, Defect::NotALetter));
        }
    }
    findings
}
