//! A control room: the registry of its agents, and where each one's folders are.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use super::mailbox::Mailbox;
use crate::error::problem;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::{self, Entry, Settings, Source, value};
use crate::yaml::{self, Entries, Fault, Mapping};
use crate::{files, text};

pub const REGISTRY: &str = "registry/agents.yaml";

/// The registry's own keys. Any other is a setting, or else the owner's business.
const KEYS: [&str; 10] = [
    "role",
    "docs",
    "data_dir",
    "task_queue",
    "gateway_url",
    "dashboard_url",
    "allowed_work",
    "forbidden_work",
    "workdir",
    "orchestrator",
];
/// These bind a whole server, so one agent cannot have them.
const SERVER_WIDE: [&str; 4] = ["calls_per_hour", "tokens_per_hour", "burst", "until"];

#[derive(Clone, Debug)]
pub struct Agent {
    pub name: String,
    pub role: String,
    pub data_dir: Option<PathBuf>,
    pub workdir: PathBuf,
    pub mailbox: Mailbox,
    /// Its gateway and its dashboard.
    pub urls: Vec<String>,
    pub allowed_work: Vec<String>,
    pub forbidden_work: Vec<String>,
    pub orchestrator: bool,
    settings: Vec<Entry>,
    /// Keys that are neither the registry's nor settings.
    pub unknown: Vec<String>,
}

#[derive(Default, Deserialize)]
pub struct Registry {
    pub agents: Option<Entries<Option<Mapping>>>,
}

#[derive(Clone)]
pub struct Room {
    pub root: PathBuf,
    pub bus: PathBuf,
    pub settings: Settings,
    flags: Vec<Entry>,
    pub agents: Vec<Agent>,
}

/// An agent's name is a folder's and a container's too.
pub fn is_name(name: &str) -> bool {
    text::re!(r"^[A-Za-z0-9][A-Za-z0-9_-]{0,62}$").is_match(name)
}

impl Room {
    /// The room that `folder` is in.
    pub fn find(folder: &Path, flags: &[Entry]) -> Result<Self> {
        let is_room = |root: &&Path| {
            root.join("bus").join(REGISTRY).exists()
                || (root.join("agents").is_dir() && root.join("ralph.toml").exists())
        };
        let mut room = Self::at(folder.ancestors().find(is_room).unwrap_or(folder), flags)?;
        let Some(source) = files::read(&room.registry())? else {
            let hint = "`ralph room init` makes a room; for one whose bus is elsewhere, give `--bus DIR`, or set `bus` in its ralph.toml";
            return Err(problem(
                format!(
                    "there is no control room here: {} is missing",
                    room.registry().display()
                ),
                hint,
            ));
        };
        room.agents = room.parse(&source)?;
        Ok(room)
    }

    /// With no agents read.
    pub fn at(root: &Path, flags: &[Entry]) -> Result<Self> {
        let settings = settings::load(root, flags)?;
        let bus = files::resolve(root, settings.bus.as_deref().unwrap_or("bus"));
        Ok(Self {
            root: root.into(),
            bus,
            settings,
            flags: flags.into(),
            agents: Vec::new(),
        })
    }

    pub fn reload(&self) -> Result<Self> {
        Ok(Self {
            agents: self.parse(&files::read(&self.registry())?.unwrap_or_default())?,
            ..self.clone()
        })
    }

    pub fn registry(&self) -> PathBuf {
        self.bus.join(REGISTRY)
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    /// The room as a project, whose journal is its first server's.
    pub async fn project(&self) -> Result<Project> {
        Project::of(Layout {
            root: self.root.clone(),
            base: ".ralph/",
        })
        .await
    }

    pub fn parse(&self, source: &str) -> Result<Vec<Agent>> {
        let agents = yaml::parse::<Option<Registry>>(source).and_then(|registry| {
            let entries = registry
                .and_then(|registry| registry.agents)
                .unwrap_or_default()
                .0
                .into_iter();
            entries
                .map(|(name, fields)| {
                    self.agent_of(
                        name.value,
                        name.referenced.line() as usize,
                        &fields.value.unwrap_or_default(),
                        source,
                    )
                })
                .collect()
        });
        agents.map_err(|fault| {
            problem(
                format!(
                    "cannot read {}:{}: {}",
                    self.relative(&self.registry()),
                    fault.line,
                    fault.what
                ),
                "mend that line",
            )
        })
    }

    fn agent_of(
        &self,
        name: String,
        line: usize,
        fields: &Mapping,
        source: &str,
    ) -> Result<Agent, Fault> {
        if !is_name(&name) {
            return Err(Fault {
                line,
                what: format!(
                    "`{}` is no name for an agent: use letters, digits, - and _",
                    text::line(&name, 80)
                ),
            });
        }
        let (word, list) = (
            |key| fields.get(source, key, value::text),
            |key| {
                fields
                    .get(source, key, value::commands)
                    .map(Option::unwrap_or_default)
            },
        );
        let (mut settings, mut unknown) = (Vec::new(), Vec::new());
        for key in fields
            .0
            .iter()
            .map(|(key, _)| key.value.to_lowercase())
            .filter(|key| !KEYS.contains(&key.as_str()))
        {
            let (line, raw) = (fields.line(&key), fields.raw(source, &key));
            if SERVER_WIDE.contains(&key.as_str()) {
                return Err(Fault {
                    line,
                    what: format!("`{key}` binds a whole server: set it in the room's ralph.toml"),
                });
            } else if settings::KEYS.iter().any(|known| known.name == key) {
                settings.extend(raw.map(|raw| Entry {
                    key,
                    raw,
                    source: Source::File(format!("{}:{line}", self.relative(&self.registry()))),
                }));
            } else {
                unknown.push(key);
            }
        }
        let role = word("role")?.unwrap_or_default();
        Ok(Agent {
            data_dir: word("data_dir")?.map(|path| files::resolve(&self.root, &path)),
            workdir: files::resolve(
                &self.root,
                &word("workdir")?.unwrap_or(format!("workspaces/{name}")),
            ),
            mailbox: Mailbox::at(
                self.queue_folder(&word("task_queue")?.unwrap_or(format!("tasks/{name}"))),
            ),
            urls: [word("gateway_url")?, word("dashboard_url")?]
                .into_iter()
                .flatten()
                .collect(),
            allowed_work: list("allowed_work")?,
            forbidden_work: list("forbidden_work")?,
            orchestrator: fields
                .get(source, "orchestrator", value::switch)?
                .unwrap_or(
                    name.ends_with("orchestrator")
                        || role.to_lowercase().starts_with("orchestrator"),
                ),
            name,
            role,
            settings,
            unknown,
        })
    }

    /// A registry may give the path from the bus, from the room, or as a container sees it.
    fn queue_folder(&self, path: &str) -> PathBuf {
        let (given, last) = (
            files::resolve(&self.bus, path),
            Path::new(path).file_name().unwrap_or_default(),
        );
        [
            given.clone(),
            self.root.join(path),
            self.bus.join("tasks").join(last),
        ]
        .into_iter()
        .find(|folder| folder.is_dir())
        .unwrap_or(given)
    }

    pub fn agent(&self, name: &str) -> Result<&Agent> {
        self.agents
            .iter()
            .find(|agent| agent.name == name)
            .ok_or_else(|| {
                let nearest =
                    text::nearest(name, self.agents.iter().map(|agent| agent.name.as_str()));
                problem(
                    format!(
                        "there is no agent `{}` in the registry",
                        text::line(name, 80)
                    ),
                    nearest.map_or("`ralph room add` registers one".into(), |name| {
                        format!("the nearest is `{name}`")
                    }),
                )
            })
    }

    /// Weakest first: the room's, those of the agent's folder, its entry in the registry, and flags.
    pub fn settings_of(&self, agent: &Agent) -> Result<Settings> {
        let mut settings = self.settings.clone();
        // The room's caps bind the server. An agent's bind each of its tasks.
        settings.forget_caps();
        settings.apply_project_files(&agent.workdir)?;
        settings.apply(&agent.settings)?;
        settings.apply(
            &self
                .flags
                .iter()
                .filter(|flag| !flag.key.starts_with("max_"))
                .cloned()
                .collect::<Vec<_>>(),
        )?;
        if let Some(home) = agent
            .data_dir
            .as_ref()
            .filter(|home| home.join("config.yaml").exists())
        {
            settings
                .exports
                .push(("HERMES_HOME".into(), home.display().to_string()));
            settings.sandbox_writable.push(home.display().to_string());
        }
        Ok(settings)
    }
}
