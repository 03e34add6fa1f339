//! The user's project: where its files are, its settings, its queue, and its git repository.

pub(crate) mod dependencies;
pub mod layout;
pub mod queue;
pub mod settings;

use std::path::Path;

use anyhow::Result;

use self::layout::{GENERATED, Layout, QUEUE, QUEUE_VIEWS, RALPHRC, SETTINGS_FILES};
use self::settings::Settings;
use crate::workspace::git::Repo;
use crate::workspace::snapshot::Scope;

/// The temporary files through which the queue and its views are replaced.
const QUEUE_TEMPORARIES: [&str; 2] = ["tasks/.ralph-tmp*", ".ralph-tmp*"];

/// A folder that Ralph works in.
#[derive(Clone, Debug)]
pub struct Project {
    pub layout: Layout,
    pub repo: Repo,
}

impl Project {
    /// Returns the project that `folder` is in.
    pub async fn find(folder: &Path) -> Result<Self> {
        Self::of(Layout::find(folder)).await
    }

    /// Returns the project that has this layout.
    pub async fn of(layout: Layout) -> Result<Self> {
        let repo = Repo::locate(&layout.root).await?;
        Ok(Self { layout, repo })
    }

    /// Returns the name of the project's folder.
    pub fn name(&self) -> String {
        let name = self.layout.root.file_name().unwrap_or_default();
        name.to_string_lossy().into_owned()
    }

    /// Makes the folder of Ralph's journal and locks, and has git ignore Ralph's own files.
    pub async fn prepare(&self) -> Result<()> {
        self.repo.prepare(&self.generated()).await
    }

    /// Returns which of the project's files are Ralph's own, which are instructions rather than
    /// work, and which are protected.
    pub fn scope(&self, settings: &Settings) -> Scope {
        let mut generated = self.generated();
        if self.layout.root.join(QUEUE).exists() {
            generated.push(QUEUE.to_owned());
            generated.extend(QUEUE_TEMPORARIES.map(String::from));
            generated.extend(QUEUE_VIEWS.map(String::from));
        }
        let mut control = vec![
            self.layout.prompt_in_use(settings),
            self.layout.plan(),
            self.layout.agent_file(),
            RALPHRC.to_owned(),
        ];
        control.extend(SETTINGS_FILES.map(String::from));
        control.extend(settings.plan.clone());
        Scope {
            generated,
            control,
            protect: settings.protect.clone(),
        }
    }

    /// Returns the patterns of Ralph's own files, from the root.
    fn generated(&self) -> Vec<String> {
        let base = self.layout.base;
        let patterns = GENERATED.iter().map(|pattern| format!("{base}{pattern}"));
        patterns.collect()
    }
}
