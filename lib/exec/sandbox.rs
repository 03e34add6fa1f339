//! Runs a program under bubblewrap, with the whole machine readable and little of it writable.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::process::{self, Program};
use crate::error::problem;
use crate::project::settings::Settings;
use crate::text;
use crate::workspace::git::Repo;

pub struct Sandbox {
    prefix: Program,
}

impl Sandbox {
    /// Proves that the sandbox starts. `state` is where the worker keeps its own files.
    pub async fn open(settings: &Settings, repo: &Repo, state: Vec<PathBuf>) -> Result<Self> {
        let Some(bwrap) = process::which("bwrap", &repo.root, None) else {
            return Err(problem(
                "the sandbox needs bubblewrap, and `bwrap` is not installed",
                "install the `bubblewrap` package; it is for Linux only, so on macOS run Ralph in a container or a virtual machine",
            ));
        };
        let home = std::env::home_dir().unwrap_or_default();
        let extra = settings
            .sandbox_writable
            .iter()
            .map(|path| crate::files::resolve(&repo.root, path));
        let own: Vec<PathBuf> = state.into_iter().chain(extra).collect();
        for folder in own
            .iter()
            .filter(|path| !path.exists() && path.extension().is_none())
        {
            std::fs::create_dir_all(folder)?;
        }

        let mut prefix = Program::default().with(&[
            &bwrap.display().to_string(),
            "--ro-bind",
            "/",
            "/",
            "--dev",
            "/dev",
            "--cap-drop",
            "ALL",
        ]);
        let mut mount = |how: &str, path: &Path| {
            let path = path.canonicalize().map(|path| path.display().to_string());
            prefix.words.extend(
                path.into_iter()
                    .flat_map(|path| [how.to_owned(), path.clone(), path]),
            );
        };
        let temporary = [Path::new("/tmp").to_owned(), std::env::temp_dir()];
        temporary.iter().for_each(|folder| mount("--bind", folder));
        if !temporary.iter().any(|folder| folder.starts_with(&home)) {
            mount("--ro-bind", &home);
        }
        [&repo.root, &repo.common_dir, &repo.git_dir, &repo.store]
            .into_iter()
            .chain(&own)
            .for_each(|path| mount("--bind", path));
        // A git hook written in the sandbox would later run outside it.
        mount("--ro-bind", &repo.common_dir.join("hooks"));

        let sandbox = Self { prefix };
        let trial = process::capture(
            &sandbox.wrap(Program::shell("true")),
            &repo.root,
            Duration::from_secs(20),
        )
        .await?;
        if trial.code != Some(0) {
            return Err(problem(
                format!(
                    "the sandbox cannot start: {}",
                    text::line(&trial.stderr, 300)
                ),
                "bubblewrap needs user namespaces, which containers and some distributions turn off",
            ));
        }
        Ok(sandbox)
    }

    pub fn wrap(&self, program: Program) -> Program {
        Program {
            words: self.prefix.with(&["--"]).with(&program.words).words,
            ..program
        }
    }
}
