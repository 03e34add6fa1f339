//! Finds a project's repository, and runs `git` in it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, bail};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};

use crate::error::problem;
use crate::{files, text};

#[derive(Clone, Debug)]
pub struct Repo {
    /// The project's folder, which may be below the repository's top.
    pub root: PathBuf,
    pub git_dir: PathBuf,
    /// The git directory that all worktrees share.
    pub common_dir: PathBuf,
    /// The path from the repository's top to the root, ending in `/` unless empty.
    pub prefix: String,
    /// The folder is no repository, so Ralph keeps one for it in the user's state directory.
    pub private: bool,
    /// Where the journal and Ralph's working files are.
    pub store: PathBuf,
}

impl Repo {
    /// A repository for `root` that lives in `store`.
    pub fn private(root: &Path, store: &Path) -> Self {
        let git_dir = store.join("git");
        Self {
            root: root.into(),
            common_dir: git_dir.clone(),
            git_dir,
            prefix: String::new(),
            private: true,
            store: store.into(),
        }
    }

    /// Writes nothing, so that looking at a project leaves no trace.
    pub async fn locate(root: &Path) -> Result<Self> {
        let private = state_folder(root).map(|store| Self::private(root, &store));
        let asked = [
            "rev-parse",
            "--absolute-git-dir",
            "--git-common-dir",
            "--show-prefix",
        ];
        let answer = match Git::at(root, asked).text().await {
            Err(error) if !error.to_string().contains("not a git repository") => return Err(error),
            answer => answer.unwrap_or_default(),
        };
        let mut lines = answer.lines();
        if let (Some(git_dir), Some(common_dir)) = (lines.next(), lines.next()) {
            let prefix = lines.next().unwrap_or_default().to_owned();
            let store = Path::new(git_dir).join("ralph").join(if prefix.is_empty() {
                String::new()
            } else {
                text::slug(&prefix)
            });
            let ignored = !prefix.is_empty()
                && Git::at(root, ["check-ignore", "-q", "."])
                    .succeeds()
                    .await?;
            // A worker may run `git init` in a folder that was none; its job goes on where it was.
            let began_private =
                !store.exists() && private.as_ref().is_some_and(|repo| repo.store.exists());
            if !ignored && !began_private {
                let common_dir = root.join(common_dir).canonicalize()?;
                return Ok(Self {
                    root: root.into(),
                    git_dir: git_dir.into(),
                    common_dir,
                    prefix,
                    private: false,
                    store,
                });
            }
        }
        private.ok_or_else(|| {
            problem(
                "this folder is no git repository, and there is no home folder for Ralph's state",
                "run `git init`, or set HOME",
            )
        })
    }

    /// Makes the store, and has git ignore `patterns` (relative to the root) without touching a tracked file.
    pub async fn prepare(&self, patterns: &[String]) -> Result<()> {
        std::fs::create_dir_all(&self.store)
            .with_context(|| format!("cannot create {}", self.store.display()))?;
        let exclude = self.common_dir.join("info/exclude");
        if self.private && !self.git_dir.join("HEAD").exists() {
            Git::at(&self.store, ["init", "-q", "--bare", "git"])
                .run()
                .await?;
            files::append(&exclude, "node_modules/\ntarget/\n__pycache__/\n.venv/\n")?;
        }
        let present = files::read(&exclude)?.unwrap_or_default();
        let lines = patterns
            .iter()
            .map(|pattern| format!("/{}{pattern}", literal_pattern(&self.prefix)));
        let missing: Vec<String> = lines
            .filter(|line| !present.lines().any(|old| old == line))
            .collect();
        if !missing.is_empty() {
            files::append(
                &exclude,
                &format!("\n# Ralph's own files\n{}\n", missing.join("\n")),
            )?;
        }
        Ok(())
    }

    pub fn git<S: AsRef<OsStr>>(&self, args: impl IntoIterator<Item = S>) -> Git {
        let git = Git::at(&self.root, args);
        if self.private {
            git.env("GIT_DIR", &self.git_dir)
                .env("GIT_WORK_TREE", &self.root)
        } else {
            git
        }
    }

    /// The checked-out branch; `None` on a detached HEAD.
    pub async fn branch(&self) -> Result<Option<String>> {
        Ok(self
            .git(["symbolic-ref", "-q", "--short", "HEAD"])
            .text()
            .await
            .ok())
    }

    pub async fn commit_of(&self, revision: &str) -> Result<Option<String>> {
        Ok(self
            .git([
                "rev-parse",
                "-q",
                "--verify",
                "--end-of-options",
                &format!("{revision}^{{commit}}"),
            ])
            .text()
            .await
            .ok())
    }

    /// Git collects objects that nothing refers to, in time.
    pub async fn has(&self, object: &str) -> Result<bool> {
        self.git(["cat-file", "-e", object]).succeeds().await
    }

    /// The paths with uncommitted changes.
    pub async fn dirty(&self) -> Result<Vec<String>> {
        let status = self
            .git([
                "--no-optional-locks",
                "status",
                "--porcelain",
                "--no-renames",
                "-z",
                ".",
            ])
            .run()
            .await?;
        let paths = records(&status).filter_map(|record| record.get(3 + self.prefix.len()..));
        Ok(paths
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }
}

/// A folder of Ralph's for the project at `root`, in the user's state directory.
pub fn state_folder(root: &Path) -> Option<PathBuf> {
    let folders = directories::ProjectDirs::from("", "", "ralph")?;
    let name = format!("{:016x}", text::digest(root.as_os_str().as_bytes()));
    Some(
        folders
            .state_dir()
            .unwrap_or(folders.data_local_dir())
            .join("projects")
            .join(name),
    )
}

/// A path as an ignore pattern that matches only itself.
pub fn literal_pattern(path: &str) -> String {
    text::re!(r"[\\*?\[ ]")
        .replace_all(path, r"\$0")
        .into_owned()
}

/// The NUL-terminated records of a `-z` listing.
pub fn records(listing: &[u8]) -> impl Iterator<Item = &[u8]> {
    listing
        .split(|byte| *byte == 0)
        .filter(|record| !record.is_empty())
}

/// One run of `git`.
pub struct Git {
    command: Command,
    input: Vec<u8>,
}

impl Git {
    pub fn at<S: AsRef<OsStr>>(folder: &Path, args: impl IntoIterator<Item = S>) -> Self {
        let mut command = Command::new("git");
        // A group of its own keeps Ctrl-C from ending git in the middle of a write.
        command
            .current_dir(folder)
            .process_group(0)
            .env("LC_ALL", "C")
            .env("GIT_TERMINAL_PROMPT", "0");
        // If Ralph is killed, a progress line written to its closed pipe would end git in mid-checkout.
        command.env("GIT_PROGRESS_DELAY", "100000");
        for name in crate::exec::GIT_LOCATION_VARIABLES {
            command.env_remove(name);
        }
        for setting in [
            "core.hooksPath=/dev/null",
            "core.fsmonitor=false",
            "core.safecrlf=false",
            "core.quotePath=false",
            "gc.auto=0",
            "maintenance.auto=false",
            "commit.gpgSign=false",
        ] {
            command.args(["-c", setting]);
        }
        command.args(args);
        crate::exec::keeper::mark_git(&mut command);
        Self {
            command,
            input: Vec::new(),
        }
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = input.into();
        self
    }

    /// Signs commits as Ralph, so that they need no identity of the user's.
    pub fn as_ralph(self) -> Self {
        ["AUTHOR", "COMMITTER"].iter().fold(self, |git, role| {
            git.env(&format!("GIT_{role}_NAME"), "Ralph")
                .env(&format!("GIT_{role}_EMAIL"), "ralph@localhost")
        })
    }

    /// Starts git with its output piped, for callers that must not hold all of it.
    pub fn stream(mut self, stderr: Stdio) -> Result<Child> {
        let stdin = if self.input.is_empty() {
            Stdio::null()
        } else {
            Stdio::piped()
        };
        let mut child = self
            .command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .map_err(|error| {
                problem(
                    format!("cannot run `git`: {error}"),
                    "install git, and check that the project's folder still exists",
                )
            })?;
        if let Some(mut stdin) = child.stdin.take() {
            // If git stops reading, its exit status tells why.
            tokio::spawn(async move { stdin.write_all(&self.input).await });
        }
        Ok(child)
    }

    pub async fn run(self) -> Result<Vec<u8>> {
        let output = self.stream(Stdio::piped())?.wait_with_output().await?;
        if !output.status.success() {
            let said = if output.stderr.is_empty() {
                output.stdout
            } else {
                output.stderr
            };
            bail!(
                "git failed: {}",
                text::line(&String::from_utf8_lossy(&said), 600)
            );
        }
        Ok(output.stdout)
    }

    pub async fn text(self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.run().await?)
            .trim_end_matches('\n')
            .to_owned())
    }

    pub async fn succeeds(self) -> Result<bool> {
        Ok(self.run().await.is_ok())
    }
}
