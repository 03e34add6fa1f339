//! The user's project: where its files are, its settings, its queue, and its history in git.

pub mod layout;
pub mod queue;
pub mod settings;

use std::path::Path;

use anyhow::Result;

use self::layout::{GENERATED, Layout, QUEUE, QUEUE_VIEWS, SETTINGS_FILES};
use self::settings::Settings;
use crate::workspace::git::Repo;
use crate::workspace::snapshot::Scope;

#[derive(Clone, Debug)]
pub struct Project {
    pub layout: Layout,
    pub repo: Repo,
}

impl Project {
    /// The project that `folder` is in.
    pub async fn find(folder: &Path) -> Result<Self> {
        Self::of(Layout::find(folder)).await
    }

    pub async fn of(layout: Layout) -> Result<Self> {
        Ok(Self {
            repo: Repo::locate(&layout.root).await?,
            layout,
        })
    }

    pub fn name(&self) -> String {
        self.layout
            .root
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned()
    }

    fn generated(&self) -> Vec<String> {
        GENERATED
            .iter()
            .map(|pattern| format!("{}{pattern}", self.layout.base))
            .collect()
    }

    /// Makes Ralph's store, and has git ignore Ralph's own files.
    pub async fn prepare(&self) -> Result<()> {
        self.repo.prepare(&self.generated()).await
    }

    /// Which of the project's files are Ralph's, and which are instructions rather than work.
    pub fn scope(&self, settings: &Settings) -> Scope {
        let mut generated = self.generated();
        if self.layout.root.join(QUEUE).exists() {
            generated.extend(
                [QUEUE, "tasks/.ralph-tmp*", ".ralph-tmp*"]
                    .into_iter()
                    .chain(QUEUE_VIEWS)
                    .map(Into::into),
            );
        }
        let own = [
            self.layout.prompt_in_use(settings),
            self.layout.plan(),
            self.layout.agent_file(),
            ".ralphrc".into(),
        ];
        Scope {
            generated,
            control: own
                .into_iter()
                .chain(SETTINGS_FILES.map(Into::into))
                .collect(),
            protect: settings.protect.clone(),
        }
    }
}
