//! A git worktree and a branch for each parallel task, and the way back into the base branch.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result};
use tokio::sync::{Mutex, OwnedMutexGuard};

use crate::error::problem;
use crate::project::Project;
use crate::project::layout::{Layout, QUEUE, QUEUE_VIEWS};
use crate::text;
use crate::workspace::git::{Git, Repo, records, state_folder};
use crate::workspace::snapshot::Workspace;

const LOCK_PATIENCE: Duration = Duration::from_secs(20);
/// Written whenever a check has ended in a worktree.
const CHECKED: &str = "ralph-checked";

fn changed_at(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata()
        .and_then(|meta| meta.modified())
        .ok()
}

/// The branch that the user has checked out, which finished tasks are merged into.
pub struct Base {
    project: Project,
    pub branch: String,
    /// Outside the git directory, where agents refuse to edit, and outside the project, where its tools would look.
    folder: PathBuf,
    /// One task at a time takes in the base, is checked, and moves it.
    turn: std::sync::Arc<Mutex<()>>,
    /// Git adds and removes worktrees one at a time.
    admin: Mutex<()>,
}

pub struct Worktree {
    base: Rc<Base>,
    pub branch: String,
    top: PathBuf,
    pub project: Project,
}

pub enum Merge {
    /// The branch holds the base at `base`.
    Clean { base: String },
    /// The files are left with their conflict markers. `again`: they are an earlier merge's, never resolved.
    Conflict { files: Vec<String>, again: bool },
    /// These folders are repositories of their own, whose files git would leave behind.
    Nested(Vec<String>),
}

impl Base {
    pub async fn open(project: &Project) -> Result<Rc<Self>> {
        let repo = &project.repo;
        let refuse = |cause: &str, remedy: &str| {
            problem(
                format!("parallel tasks merge into a branch, but {cause}"),
                format!("{remedy}, or leave out `--parallel`"),
            )
        };
        if repo.private {
            return Err(refuse(
                "this folder is no git repository",
                "run `git init` and commit",
            ));
        }
        if let Some(mark) = [
            "rebase-merge",
            "rebase-apply",
            "MERGE_HEAD",
            "CHERRY_PICK_HEAD",
        ]
        .iter()
        .find(|mark| repo.git_dir.join(mark).exists())
        {
            return Err(refuse(
                &format!("a rebase, merge or cherry-pick is under way ({mark})"),
                "finish or abort it",
            ));
        }
        let branch = repo
            .branch()
            .await?
            .ok_or_else(|| refuse("HEAD is detached", "check a branch out with `git switch`"))?;
        repo.commit_of("HEAD")
            .await?
            .ok_or_else(|| refuse("the repository has no commit yet", "make a first commit"))?;
        if repo.commit_of("refs/heads/ralph").await?.is_some() {
            return Err(refuse(
                "a branch named `ralph` leaves no room for theirs, `ralph/ID`",
                "rename it",
            ));
        }
        // The git of a run that was killed finishes its merge by itself.
        let (lock, began) = (repo.git_dir.join("index.lock"), Instant::now());
        while lock.exists() {
            if began.elapsed() > LOCK_PATIENCE {
                return Err(refuse(
                    "git's index is locked",
                    &format!("remove {} if no git is running", lock.display()),
                ));
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        let folder = state_folder(&repo.root)
            .context("there is no home folder for the worktrees")?
            .join("worktrees");
        Ok(Rc::new(Self {
            project: project.clone(),
            branch,
            folder,
            turn: std::sync::Arc::default(),
            admin: Mutex::default(),
        }))
    }

    async fn commit(&self) -> Result<String> {
        let commit = self
            .project
            .repo
            .commit_of(&format!("refs/heads/{}", self.branch))
            .await?;
        commit.with_context(|| format!("the branch {} is gone", self.branch))
    }

    /// The task's worktree: the one that an earlier run left, or a new one, on the task's branch if that exists.
    pub async fn worktree(self: &Rc<Self>, task: &str) -> Result<Worktree> {
        let (repo, name) = (&self.project.repo, text::slug(task));
        let (top, branch) = (self.folder.join(&name), format!("ralph/{name}"));
        let _admin = self.admin.lock().await;
        if !(top.join(".git").exists() && Git::at(&top, ["rev-parse", "HEAD"]).succeeds().await?) {
            if top.exists() {
                crate::files::rename(
                    &top,
                    &top.with_extension(format!("left-{}", chrono::Utc::now().timestamp())),
                )?;
            }
            let path = top.display().to_string();
            match repo.commit_of(&format!("refs/heads/{branch}")).await? {
                Some(_) => repo.git(["worktree", "add", "-q", "-f", "-f", &path, &branch]),
                None => repo.git([
                    "worktree",
                    "add",
                    "-q",
                    "-f",
                    "-f",
                    "-b",
                    &branch,
                    &path,
                    &self.commit().await?,
                ]),
            }
            .run()
            .await?;
        }
        let root = top
            .canonicalize()?
            .join(repo.prefix.trim_end_matches('/'))
            .components()
            .collect::<PathBuf>();
        std::fs::create_dir_all(&root)?;
        let project = Project::of(Layout {
            root,
            base: self.project.layout.base,
        })
        .await?;
        Ok(Worktree {
            base: self.clone(),
            branch,
            top,
            project,
        })
    }
}

impl Worktree {
    fn repo(&self) -> &Repo {
        &self.project.repo
    }

    pub fn base_branch(&self) -> &str {
        &self.base.branch
    }

    /// A file that lives and dies with the worktree.
    pub fn private_file(&self, name: &str) -> PathBuf {
        self.repo().git_dir.join(name)
    }

    pub async fn turn(&self) -> OwnedMutexGuard<()> {
        self.base.turn.clone().lock_owned().await
    }

    /// The last commit that the branch and the base have in common.
    pub async fn fork(&self) -> Result<String> {
        self.repo()
            .git(["merge-base", "HEAD", &self.base.commit().await?])
            .text()
            .await
    }

    pub async fn is_behind(&self) -> Result<bool> {
        Ok(self.fork().await? != self.base.commit().await?)
    }

    pub fn note_check(&self) -> Result<()> {
        Ok(std::fs::write(self.private_file(CHECKED), "")?)
    }

    /// Commits all that the worker left uncommitted, on the task's branch.
    pub async fn save(&self, workspace: &Workspace, message: &str) -> Result<()> {
        let repo = self.repo();
        let is_ahead = async || {
            repo.git(["merge-base", "--is-ancestor", &self.branch, "HEAD"])
                .succeeds()
                .await
        };
        if repo.branch().await?.as_ref() != Some(&self.branch) {
            anyhow::ensure!(
                is_ahead().await?,
                "the worker has left the branch {} in {}",
                self.branch,
                self.top.display()
            );
            repo.git(["checkout", "-q", "-B", &self.branch])
                .run()
                .await?;
        }
        repo.git(["add", "-u", ":/"]).run().await?;
        let untracked = repo
            .git(["ls-files", "-z", "-o", "--exclude-standard", ":/"])
            .run()
            .await?;
        // A file that a check made, such as a lock file, is work once the worker has changed it.
        let checked = changed_at(&self.private_file(CHECKED));
        let was_taken_over = |path: &str| {
            workspace.check_artifacts.contains(path)
                && checked.is_some()
                && changed_at(&repo.root.join(path)) > checked
        };
        let is_work = |path: &str| !workspace.is_noise(path) || was_taken_over(path);
        let work: Vec<&[u8]> = records(&untracked)
            .filter(|path| is_work(&String::from_utf8_lossy(path)))
            .collect();
        if !work.is_empty() {
            repo.git([
                "--literal-pathspecs",
                "add",
                "--pathspec-from-file=-",
                "--pathspec-file-nul",
            ])
            .input(work.join(&0))
            .run()
            .await?;
        }
        self.commit(message).await
    }

    async fn commit(&self, message: &str) -> Result<()> {
        let repo = self.repo();
        if repo.git_dir.join("MERGE_HEAD").exists()
            || !repo.git(["diff", "--cached", "--quiet"]).succeeds().await?
        {
            repo.git(["commit", "-q", "-m", &text::line(message, 200)])
                .as_ralph()
                .run()
                .await?;
        }
        Ok(())
    }

    /// Commits the work, without any change to the queue's files, and merges the base into it.
    pub async fn take_in_base(&self, workspace: &Workspace, message: &str) -> Result<Merge> {
        let (repo, base) = (self.repo(), self.base.commit().await?);
        // Ralph merges by commit id, so these markers are its own merge's and no file's proper content.
        let mut unresolved = self.names(&["-G^>>>>>>> [0-9a-f]{40}", &base]).await?;
        // A conflict in a binary file, or between a change and a deletion, has no markers.
        let merged = changed_at(&self.private_file("MERGE_HEAD"));
        let is_untouched = |path: &String| {
            changed_at(&repo.root.join(path)).is_some_and(|changed| Some(changed) <= merged)
        };
        unresolved.extend(
            self.names(&["--diff-filter=U"])
                .await?
                .into_iter()
                .filter(|path| is_untouched(path) && !unresolved.contains(path))
                .collect::<Vec<_>>(),
        );
        if !unresolved.is_empty() {
            return Ok(Merge::Conflict {
                files: unresolved,
                again: true,
            });
        }
        self.save(workspace, message).await?;
        let nested = self.nested().await?;
        if !nested.is_empty() {
            return Ok(Merge::Nested(nested));
        }
        let fork = self.fork().await?;
        let touched = self
            .names(&[&[fork.as_str(), "--", QUEUE], &QUEUE_VIEWS[..]].concat())
            .await?;
        if !touched.is_empty() {
            repo.git(
                ["restore", "--staged", "--worktree", "--source", &fork, "--"]
                    .into_iter()
                    .chain(touched.iter().map(String::as_str)),
            )
            .run()
            .await?;
            self.commit("Leave the queue's files as they were").await?;
        }
        let subject = format!("Merge {} into {}", self.base.branch, self.branch);
        let merge = [
            "merge",
            "-q",
            "--ff",
            "--no-edit",
            "--no-autostash",
            "--no-verify-signatures",
            "-m",
            &subject,
            &base,
        ];
        match repo.git(merge).as_ralph().run().await {
            Ok(_) => Ok(Merge::Clean { base }),
            Err(error) => match self.names(&["--diff-filter=U"]).await? {
                files if files.is_empty() => Err(error).with_context(|| {
                    format!("cannot merge {} into {}", self.base.branch, self.branch)
                }),
                files => Ok(Merge::Conflict {
                    files,
                    again: false,
                }),
            },
        }
    }

    /// The repositories that the branch has gained, other than submodules.
    async fn nested(&self) -> Result<Vec<String>> {
        let declared = crate::files::read(&self.top.join(".gitmodules"))?.unwrap_or_default();
        let mut added = self
            .names(&["--diff-filter=A", &self.fork().await?, "HEAD"])
            .await?;
        added.retain(|path| {
            self.repo()
                .root
                .join(path)
                .symlink_metadata()
                .is_ok_and(|meta| meta.is_dir())
                && !declared.contains(path.as_str())
        });
        Ok(added)
    }

    async fn names(&self, diff: &[&str]) -> Result<Vec<String>> {
        let listing = self
            .repo()
            .git(
                ["diff", "--name-only", "--no-renames", "--relative", "-z"]
                    .iter()
                    .chain(diff),
            )
            .run()
            .await?;
        Ok(records(&listing)
            .map(|path| String::from_utf8_lossy(path).into_owned())
            .collect())
    }

    /// Fast-forwards the base, if it is still at `from`, to this branch. Returns the commit; `None` if it has moved.
    pub async fn land(&self, from: &str) -> Result<Option<String>> {
        let (
            Base {
                project, branch, ..
            },
            head,
        ) = (
            &*self.base,
            self.repo()
                .commit_of("HEAD")
                .await?
                .context("the worktree has no commit")?,
        );
        if self.base.commit().await? != from {
            return Ok(None);
        }
        let order = match project.repo.branch().await? {
            Some(current) if current == *branch => project.repo.git([
                "merge",
                "-q",
                "--ff-only",
                "--no-autostash",
                "--no-overwrite-ignore",
                &head,
            ]),
            _ => project.repo.git(["branch", "-q", "-f", branch, &head]),
        };
        order.run().await.with_context(|| {
            format!(
                "cannot move {branch} to the task's work, which stays on {}",
                self.branch
            )
        })?;
        Ok(Some(head))
    }

    /// Removes the worktree, whose work must have been saved, and the branch if the base holds all of it.
    pub async fn remove(&self) -> Result<()> {
        if let Some(nested) = self.nested().await?.first() {
            anyhow::bail!(
                "{} is a repository of its own",
                self.repo().root.join(nested).display()
            );
        }
        let (repo, _admin) = (&self.base.project.repo, self.base.admin.lock().await);
        repo.git([
            Path::new("worktree"),
            Path::new("remove"),
            Path::new("--force"),
            &self.top,
        ])
        .run()
        .await?;
        if repo
            .git([
                "merge-base",
                "--is-ancestor",
                &format!("refs/heads/{}", self.branch),
                &self.base.commit().await?,
            ])
            .succeeds()
            .await?
        {
            repo.git(["branch", "-q", "-D", &self.branch]).run().await?;
        }
        Ok(())
    }
}
