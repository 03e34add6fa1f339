//! What a verb works with: the hold on the project, and a slot in which to check a commit.

use std::rc::Rc;

use anyhow::Result;
use tempfile::TempDir;

use super::change::take_hold;
use crate::engine::checks;
use crate::engine::folder::Folder;
use crate::engine::hold::Hold;
use crate::engine::ready;
use crate::engine::run::Run;
use crate::exec::keeper::{self, GitKeeper};
use crate::folders;
use crate::landing::JobWork;
use crate::landing::Place;
use crate::landing::committing::Staging;
use crate::landing::worktrees::{Setup, Worktree, Worktrees};
use crate::policy::check::{Baseline, Check, Occasion};
use crate::policy::event::{Event, RUN};
use crate::policy::proof::{Rigour, Runs};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;

/// How the project's check stands on the files that a verb has made.
pub enum Verdict {
    NoCheck,
    Passes(Check),
    /// It fails, but with no error that it did not show without the work.
    NoWorse(Check),
    Fails(Check),
    /// It fails without the work too, but only for something that the worktree lacks.
    CannotTell(Check),
}

impl Verdict {
    pub fn is_bad(&self) -> bool {
        matches!(self, Self::Fails(_) | Self::CannotTell(_))
    }
}

pub(super) struct Session {
    /// The hold on the project, with its real journal.
    pub hold: Hold,
    /// A verb is no run, so the events of its checks go to a journal that is thrown away.
    pub run: Rc<Run>,
    pub worktrees: Worktrees,
    git_keeper: GitKeeper,
    _scratch: TempDir,
}

impl Session {
    pub async fn open(
        project: Project,
        mut settings: Settings,
        listener: Rc<dyn Listener>,
    ) -> Result<Self> {
        let git_keeper = keeper::guard_git()?;
        let hold = take_hold(&project).await?;
        settings.follow_the_plan_of(&hold.journal.state.run.start, &project.layout.root);
        // An earlier verb that was killed has left its own.
        let parent = project.repo.store.join("verbs");
        let _ = std::fs::remove_dir_all(&parent);
        folders::create(&parent)?;
        let scratch = TempDir::new_in(parent)?;
        let throwaway = Hold {
            output_folder: hold.output_folder.clone(),
            ..Hold::of_scratch(scratch.path())?
        };
        Ok(Self {
            hold,
            worktrees: Worktrees::of(&project)?,
            run: Run::new(throwaway, project, settings, listener),
            git_keeper,
            _scratch: scratch,
        })
    }

    /// Tidies up after a verb, whatever its result.
    pub async fn close<T>(self, result: Result<T>) -> Result<T> {
        let parked = self.worktrees.park().await;
        self.git_keeper.dismiss().await;
        result.and_then(|value| parked.map(|()| value))
    }

    /// Checks what is checked out in a slot. If the check fails, it is held against the commit
    /// `without`, which lacks the work in question.
    pub async fn check_in(&self, slot: &Place, without: &str) -> Result<Verdict> {
        if self.run.settings.verify.is_empty() {
            return Ok(Verdict::NoCheck);
        }
        let (check, runs) = self
            .check(&mut ready::open(&self.run, RUN, slot).await?)
            .await?;
        if check.passed() {
            return Ok(Verdict::Passes(check));
        }
        if let Some(worktree) = &slot.worktree {
            self.worktrees.fill(worktree, without).await?;
        }
        let (earlier, before) = self
            .check(&mut ready::open(&self.run, RUN, slot).await?)
            .await?;
        let baseline = Baseline {
            red: earlier.red,
            ..Baseline::default()
        };
        let is_excused = |(script, errors): &(String, _)| {
            let run = runs.of(script);
            run.is_some_and(|run| baseline.excuses(run, errors, &before, Rigour::Off))
        };
        Ok(if !check.red.iter().all(is_excused) {
            Verdict::Fails(check)
        } else if self.lacks_something(slot).await? {
            Verdict::CannotTell(check)
        } else {
            Verdict::NoWorse(check)
        })
    }

    /// Returns whether a check that is red in a slot may be so only there.
    async fn lacks_something(&self, slot: &Place) -> Result<bool> {
        let setup = slot.worktree.as_ref().map(|one| one.note().setup);
        if setup == Some(Setup::Failed) {
            return Ok(true);
        }
        let mut checkout = Folder::of_checkout(&self.run, RUN).await?;
        let (check, _) = self.check(&mut checkout).await?;
        Ok(check.passed())
    }

    /// Runs the project's check in a folder.
    pub async fn check(&self, folder: &mut Folder) -> Result<(Check, Runs)> {
        let Run {
            settings, recorder, ..
        } = &*self.run;
        let commands = checks::of_project(settings);
        let request = checks::Request::new(Occasion::Morning, &commands);
        folder.workspace.snapshot().await?;
        recorder.record(RUN, request.started(recorder))?;
        let (check, runs) = checks::run(&self.run, folder, &request).await?;
        recorder.record(RUN, Event::CheckEnded(check.clone()))?;
        Ok((check, runs))
    }

    /// Opens the folder of a worktree that holds work, as it is.
    pub async fn look_into(&self, worktree: &Worktree) -> Result<Look> {
        let project = Project::of(self.worktrees.layout_in(worktree)).await?;
        let settings = &self.run.settings;
        let mut folder = Folder::open(&self.run, RUN, &project, settings, Vec::new()).await?;
        let artifacts = &self.hold.journal.state.check_artifacts;
        folder.workspace.inherit_check_artifacts(artifacts).await?;
        let place = Place {
            task: String::new(),
            project,
            worktree: Some(worktree.clone()),
            notices: Vec::new(),
            unjudged_since: None,
            last_finish: None,
        };
        Ok(Look { place, folder })
    }

    /// Returns the worktree of a branch, unless its folder is gone.
    pub fn worktree_with_files(&self, branch: &str) -> Option<Worktree> {
        let worktree = self.worktrees.of_branch(branch);
        worktree.filter(|one| one.top.exists())
    }

    /// Returns the uncommitted work in the worktree of a branch.
    pub async fn uncommitted_on(&self, branch: &str) -> Result<Vec<String>> {
        let Some(worktree) = self.worktree_with_files(branch) else {
            return Ok(Vec::new());
        };
        let look = self.look_into(&worktree).await?;
        look.staging().uncommitted_work().await
    }
}

/// A worktree that is opened by a verb.
pub(super) struct Look {
    place: Place,
    folder: Folder,
}

impl Look {
    pub fn staging(&self) -> Staging<'_> {
        Staging::of(JobWork {
            item: None,
            place: &self.place,
            folder: &self.folder,
            title: "",
        })
    }
}
