//! `ralph room check`: finds what will hurt later.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::compose;
use super::setup::DOCUMENTS;
use crate::error::explain;
use crate::policy::secrets;
use crate::project::settings::KEYS;
use crate::room::mailbox::{FOLDERS, INBOX, WORKING, is_letter};
use crate::room::{Agent, Room};
use crate::{files, text};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub place: String,
    pub problem: String,
    pub remedy: String,
}

struct Checker<'a> {
    room: &'a Room,
    findings: BTreeSet<Finding>,
}

pub fn findings(room: &Room) -> Vec<Finding> {
    let mut checker = Checker {
        room,
        findings: BTreeSet::new(),
    };
    for agent in &room.agents {
        checker.entry(agent);
        checker.documents(agent);
        checker.mailbox(agent);
    }
    checker.strangers();
    checker.shared();
    checker.secrets(&room.root);
    if !room.bus.starts_with(&room.root) {
        checker.secrets(&room.bus);
    }
    checker.findings.into_iter().collect()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

impl Checker<'_> {
    fn add(
        &mut self,
        path: &Path,
        line: Option<usize>,
        problem: impl Into<String>,
        remedy: impl Into<String>,
    ) {
        let place =
            self.room.relative(path) + &line.map(|line| format!(":{line}")).unwrap_or_default();
        self.findings.insert(Finding {
            place,
            problem: problem.into(),
            remedy: remedy.into(),
        });
    }

    fn entry(&mut self, agent: &Agent) {
        let (room, registry, name) = (self.room, self.room.registry(), &agent.name);
        let errors = [
            room.settings_of(agent)
                .err()
                .map(|error| (registry.clone(), error)),
            compose::read(room, agent)
                .err()
                .map(|error| (compose::file(room, agent), error)),
        ];
        for (path, error) in errors.into_iter().flatten() {
            let (cause, hint) = explain(&error);
            self.add(&path, None, cause, hint.unwrap_or_default());
        }
        for key in &agent.unknown {
            if let Some(meant) = KEYS
                .iter()
                .map(|key| key.name)
                .find(|known| known.len() > 4 && strsim::damerau_levenshtein(known, key) <= 1)
            {
                self.add(
                    &registry,
                    None,
                    format!("`{key}` of {name} is no setting, and has no effect"),
                    format!("write `{meant}`"),
                );
            }
        }
        if !agent.workdir.is_dir() && !agent.workdir.starts_with(&room.root) {
            self.add(
                &registry,
                None,
                format!(
                    "the `workdir` of {name}, {}, does not exist",
                    agent.workdir.display()
                ),
                "create it, or correct the entry",
            );
        }
        for port in compose::ports(room, agent)
            .iter()
            .filter(|port| !port.is_loopback)
        {
            self.add(
                &port.place,
                None,
                format!("port {} of {name} is open beyond loopback", port.number),
                "bind it to 127.0.0.1, and reach it through an SSH tunnel",
            );
        }
    }

    fn documents(&mut self, agent: &Agent) {
        let blank = text::re!(
            r"<[a-z]+(?:-[a-z]+)*-name>|(?-u:\b)TBD(?-u:\b)|TODO *(?:$|[:|])|^Describe what this agent|^ *- *$|^- [A-Za-z ]+: *$|\[\[WRITE:"
        );
        for (document, _) in DOCUMENTS {
            let path = self
                .room
                .root
                .join("agents")
                .join(&agent.name)
                .join(document);
            let Some(text) = files::read(&path)
                .ok()
                .flatten()
                .filter(|text| !text.trim().is_empty())
            else {
                self.add(
                    &path,
                    None,
                    format!(
                        "{} is registered, but this document is missing or empty",
                        agent.name
                    ),
                    "write it, or remove the agent from the registry",
                );
                continue;
            };
            let lines: Vec<&str> = text.lines().collect();
            let opens_a_list =
                |at: usize| lines.get(at + 1).is_some_and(|next| next.starts_with(' '));
            let blanks: Vec<usize> = (0..lines.len())
                .filter(|at| {
                    blank.is_match(lines[*at]) && !(lines[*at].ends_with(':') && opens_a_list(*at))
                })
                .collect();
            if let Some(first) = blanks.first() {
                self.add(
                    &path,
                    Some(first + 1),
                    format!(
                        "the form is unfilled on {}",
                        text::count(blanks.len(), "line")
                    ),
                    "fill in each blank, or delete its line",
                );
            }
        }
    }

    fn mailbox(&mut self, agent: &Agent) {
        let mailbox = &agent.mailbox;
        let missing: Vec<&str> = FOLDERS
            .into_iter()
            .filter(|folder| !mailbox.0.join(folder).is_dir())
            .collect();
        if !missing.is_empty() {
            self.add(
                &mailbox.0,
                None,
                format!(
                    "the queue of {} is missing {}/",
                    agent.name,
                    missing.join("/, ")
                ),
                "create them, or correct `task_queue` in the registry",
            );
        }
        for name in mailbox.list(WORKING) {
            let waits = mailbox
                .answer(&name)
                .is_some_and(|answer| answer.is_waiting())
                || mailbox.route_file(&name).exists();
            if !waits && !crate::journal::lock::is_held(&mailbox.path(WORKING, &name)) {
                self.add(
                    &mailbox.path(WORKING, &name),
                    None,
                    "this task is stuck in working/: no server holds it",
                    format!("`ralph room serve {}` takes it up again", agent.name),
                );
            }
        }
        for path in children(&mailbox.0.join(INBOX)) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if !name.starts_with('.') && (!is_letter(&name) || path.is_symlink() || path.is_dir()) {
                self.add(
                    &path,
                    None,
                    "this is no Markdown file, so no server takes it",
                    "make it a plain file whose name ends in .md",
                );
            }
        }
    }

    /// Folders that the registry does not know.
    fn strangers(&mut self) {
        let room = self.room;
        for folder in children(&room.root.join("agents")).filter(|folder| {
            folder.is_dir()
                && !room
                    .agents
                    .iter()
                    .any(|agent| folder.ends_with(&agent.name))
        }) {
            self.add(
                &folder,
                None,
                "this agent is not in the registry",
                "register it with `ralph room add`, which keeps its documents, or remove the folder",
            );
        }
        for folder in children(&room.bus.join("tasks")).filter(|folder| {
            folder.is_dir() && !room.agents.iter().any(|agent| agent.mailbox.0 == *folder)
        }) {
            self.add(
                &folder,
                None,
                "this queue is no registered agent's, so nobody works it",
                "name it as an agent's `task_queue`, or remove it",
            );
        }
    }

    fn shared(&mut self) {
        let room = self.room;
        let mut users = BTreeMap::<String, BTreeSet<&str>>::new();
        for agent in &room.agents {
            let ports = compose::ports(room, agent)
                .into_iter()
                .map(|port| format!("port {}", port.number));
            let data = compose::data_folders(room, agent)
                .into_iter()
                .map(|folder| {
                    format!(
                        "the data folder {}",
                        room.relative(&folder.canonicalize().unwrap_or(folder))
                    )
                });
            for thing in ports
                .chain(data)
                .chain([format!("the queue {}", room.relative(&agent.mailbox.0))])
            {
                users.entry(thing).or_default().insert(&agent.name);
            }
        }
        for (thing, names) in users.into_iter().filter(|(_, names)| names.len() > 1) {
            let names = Vec::from_iter(names).join(" and ");
            self.add(
                &room.registry(),
                None,
                format!("{thing} is used twice: by {names}"),
                "give each its own, in the registry and in its docker-compose.yml",
            );
        }
    }

    /// Secrets belong in the agents' data folders, and their work is their own business.
    fn secrets(&mut self, folder: &Path) {
        let room = self.room;
        for path in children(folder).filter(|path| {
            !path.is_symlink() && !path.ends_with(".git") && !path.ends_with(".ralph")
        }) {
            if path.is_dir()
                && !room
                    .agents
                    .iter()
                    .any(|agent| agent.workdir == path || agent.data_dir.as_ref() == Some(&path))
            {
                self.secrets(&path);
            } else if let Some(text) = path
                .is_file()
                .then(|| files::read(&path).ok().flatten())
                .flatten()
                .filter(|text| !text.contains('\0'))
            {
                for secret in secrets::find(&text, false).into_iter().take(20) {
                    let line = text[..secret.at.start].matches('\n').count() + 1;
                    self.add(
                        &path,
                        Some(line),
                        format!("a secret's value stands here ({})", secret.name),
                        "move it to the .env of the agent's data folder, and rotate it if it was ever committed",
                    );
                }
            }
        }
    }
}
