//! The control room: a folder that describes a team of agents, and the task bus between them.
//!
//! ```text
//! ralph.toml                  the settings that all agents share
//! agents/NAME/                each agent's documents and its compose file
//! bus/registry/agents.yaml    the registry, which says who the agents are
//! bus/tasks/NAME/             each agent's mailbox
//! ```

mod agent;
pub mod backup;
pub mod check;
pub mod compose;
pub mod desk;
pub mod letter;
pub mod mailbox;
mod registry;
pub mod servers;
pub mod setup;

use std::path::{Path, PathBuf};

use anyhow::Result;

pub use self::agent::Agent;
use crate::error::problem;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::{self, Entry, Settings};
use crate::yaml::Fault;
use crate::{files, text};

/// The path of the registry, from the bus.
const REGISTRY: &str = "registry/agents.yaml";
/// The path of the bus, from the room, unless the setting `bus` gives another.
const DEFAULT_BUS: &str = "bus";
/// How much of a name or an id an error repeats.
const MAX_QUOTED_BYTES: usize = 80;

/// A control room, with the agents that its registry had when it was read.
#[derive(Clone)]
pub struct Room {
    pub root: PathBuf,
    /// The folder that holds the registry and the mailboxes.
    pub bus: PathBuf,
    /// The room's own settings. [`Room::settings_of`] gives an agent's.
    pub settings: Settings,
    pub agents: Vec<Agent>,
    /// The settings from the command line, which are stronger than an agent's own.
    flags: Vec<Entry>,
}

impl Room {
    /// Opens the room that `folder` is in.
    pub fn find(folder: &Path, flags: &[Entry]) -> Result<Self> {
        let root = folder.ancestors().find(|above| is_room(above));
        let mut room = Self::without_agents(root.unwrap_or(folder), flags)?;
        let registry = room.registry();
        let Some(source) = files::read(&registry)? else {
            let registry = registry.display();
            return Err(problem(
                format!("there is no control room here: {registry} is missing"),
                "`ralph room init` makes a room; for one whose bus is elsewhere, give \
                 `--bus DIR`, or set `bus` in its ralph.toml",
            ));
        };
        room.agents = registry::parse(&room, &source)?;
        Ok(room)
    }

    /// Reads the settings of the room at `root`, but not its registry, which need not exist.
    fn without_agents(root: &Path, flags: &[Entry]) -> Result<Self> {
        let settings = settings::load(root, flags)?;
        let bus = settings.bus.as_deref().unwrap_or(DEFAULT_BUS);
        Ok(Self {
            root: root.into(),
            bus: files::resolve(root, bus),
            settings,
            agents: Vec::new(),
            flags: flags.into(),
        })
    }

    /// Returns the room with its registry read afresh. Its settings stay as they are.
    pub fn reload(&self) -> Result<Self> {
        let source = files::read(&self.registry())?.unwrap_or_default();
        Ok(Self {
            agents: registry::parse(self, &source)?,
            ..self.clone()
        })
    }

    /// Returns the path of the registry.
    pub fn registry(&self) -> PathBuf {
        self.bus.join(REGISTRY)
    }

    /// Returns a path as it is shown to a person: from the room's root, if it is in the room.
    pub fn relative(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        relative.display().to_string()
    }

    /// Returns the room as a project. That project's journal is the first server's.
    pub async fn project(&self) -> Result<Project> {
        let layout = Layout {
            root: self.root.clone(),
            base: ".ralph/",
        };
        Project::of(layout).await
    }

    /// Finds an agent by its name. The error suggests the nearest name that there is.
    pub fn agent(&self, name: &str) -> Result<&Agent> {
        if let Some(agent) = self.agents.iter().find(|agent| agent.name == name) {
            return Ok(agent);
        }
        let known = self.agents.iter().map(|agent| agent.name.as_str());
        let hint = match text::nearest(name, known) {
            Some(nearest) => format!("the nearest is `{nearest}`"),
            None => "`ralph room add` registers one".into(),
        };
        let name = text::line(name, MAX_QUOTED_BYTES);
        let cause = format!("there is no agent `{name}` in the registry");
        Err(problem(cause, hint))
    }

    /// Returns the settings for an agent's tasks. Their sources are, from the weakest: the room,
    /// the agent's `workdir`, its entry in the registry, and the command line.
    pub fn settings_of(&self, agent: &Agent) -> Result<Settings> {
        // The caps of the room and of the command line bind the whole server. Only an agent's own
        // caps bind each of its tasks.
        let mut settings = self.settings.clone();
        settings.forget_caps();
        let mut flags = self.flags.clone();
        flags.retain(|flag| !flag.key.starts_with("max_"));

        settings.apply_project_files(&agent.workdir)?;
        settings.apply(&agent.settings)?;
        settings.apply(&flags)?;

        if let Some(home) = agent.hermes_home() {
            let home = home.display().to_string();
            settings.exports.push(("HERMES_HOME".into(), home.clone()));
            settings.sandbox_writable.push(home);
        }
        Ok(settings)
    }

    /// Returns the folder that holds the documents of the agent `name`.
    fn documents_of(&self, name: &str) -> PathBuf {
        self.root.join("agents").join(name)
    }

    /// Returns the error for a fault in one of the room's YAML files.
    fn unreadable(&self, file: &Path, fault: &Fault) -> anyhow::Error {
        let file = self.relative(file);
        let cause = format!("cannot read {file}:{}: {}", fault.line, fault.what);
        problem(cause, "mend that line")
    }
}

/// Returns whether `folder` is the root of a room. One whose bus is elsewhere is known by its
/// other files.
fn is_room(folder: &Path) -> bool {
    if folder.join(DEFAULT_BUS).join(REGISTRY).exists() {
        return true;
    }
    folder.join("agents").is_dir() && folder.join("ralph.toml").exists()
}
