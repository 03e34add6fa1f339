//! Runs a program under bubblewrap, with the whole machine readable and little of it writable.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::Result;

use super::process::{self, Program};
use super::stop::{self, Interrupted};
use crate::error::problem;
use crate::text;

/// How long bubblewrap may take to run a program that does nothing.
const TRIAL_LIMIT: Duration = Duration::from_secs(20);

/// The places where a program in the sandbox may write, besides the temporary folders.
#[derive(Debug)]
pub struct SandboxPaths<'a> {
    /// The project's folder.
    pub root: &'a Path,
    pub git_dir: &'a Path,
    /// The git directory that all worktrees share. Its hooks stay read-only.
    pub common_dir: &'a Path,
    /// Any other files and folders. A missing one without an extension is created as a folder.
    pub writable: Vec<PathBuf>,
}

/// A sandbox that is known to start.
pub struct Sandbox {
    /// The command line of `bwrap`, up to the program that it runs.
    bwrap: Program,
}

/// What a program in the sandbox may do with a path.
#[derive(Clone, Copy)]
enum Access {
    ReadOnly,
    ReadWrite,
}

impl Sandbox {
    /// Sets the sandbox up, and proves that it starts.
    pub async fn open(paths: &SandboxPaths<'_>) -> Result<Self> {
        let Some(bwrap) = process::which("bwrap", paths.root, None) else {
            return Err(problem(
                "the sandbox needs bubblewrap, and `bwrap` is not installed",
                "install the `bubblewrap` package; it is for Linux only, so on macOS run Ralph \
                 in a container or a virtual machine",
            ));
        };
        for path in &paths.writable {
            if !path.exists() && path.extension().is_none() {
                fs::create_dir_all(path)?;
            }
        }

        let mut sandbox = Self::read_only(&bwrap);
        sandbox.mount_temporary_folders();
        sandbox.mount_project(paths);
        sandbox.prove_it_starts(paths.root).await?;
        Ok(sandbox)
    }

    /// Returns a program that runs `program` in the sandbox.
    pub fn wrap(&self, program: Program) -> Program {
        let mut words = self.bwrap.words.clone();
        words.push("--".to_owned());
        words.extend(program.words);
        Program { words, ..program }
    }

    /// Returns a sandbox in which nothing can be written.
    fn read_only(executable: &Path) -> Self {
        let mut bwrap = Program::default().with(&[executable.to_string_lossy()]);
        bwrap.args(&["--ro-bind", "/", "/"]);
        bwrap.args(&["--dev", "/dev"]);
        bwrap.args(&["--cap-drop", "ALL"]);
        Self { bwrap }
    }

    fn mount_temporary_folders(&mut self) {
        let temporary = [PathBuf::from("/tmp"), env::temp_dir()];
        for folder in &temporary {
            self.mount(folder, Access::ReadWrite);
        }
        // A home inside a temporary folder must not become writable along with it.
        let home = env::home_dir().unwrap_or_default();
        if !temporary.iter().any(|folder| folder.starts_with(&home)) {
            self.mount(&home, Access::ReadOnly);
        }
    }

    fn mount_project(&mut self, paths: &SandboxPaths) {
        for folder in [paths.root, paths.common_dir, paths.git_dir] {
            self.mount(folder, Access::ReadWrite);
        }
        for path in &paths.writable {
            self.mount(path, Access::ReadWrite);
        }
        // A git hook written in the sandbox would later run outside it.
        self.mount(&paths.common_dir.join("hooks"), Access::ReadOnly);
    }

    /// Lays `path` over the earlier mounts, if it exists.
    fn mount(&mut self, path: &Path, access: Access) {
        let Ok(path) = path.canonicalize() else {
            return;
        };
        let path = path.to_string_lossy();
        let flag = match access {
            Access::ReadOnly => "--ro-bind",
            Access::ReadWrite => "--bind",
        };
        self.bwrap.args(&[flag, &path, &path]);
    }

    async fn prove_it_starts(&self, root: &Path) -> Result<()> {
        let program = self.wrap(Program::shell("true"));
        let trial = process::capture(&program, root, TRIAL_LIMIT).await?;
        match trial.code {
            Some(0) => Ok(()),
            None if stop::requests() > 0 => Err(Interrupted.into()),
            _ => {
                let said = text::line(&trial.stderr, 300);
                Err(problem(
                    format!("the sandbox cannot start: {said}"),
                    "bubblewrap needs user namespaces, which containers and some distributions \
                     turn off",
                ))
            }
        }
    }
}
