//! The runs that have to do with a forge: for its issues, and for a branch's pull request.

use std::rc::Rc;

use anyhow::Result;

use super::run::Run;
use super::submission::{self, WorkOnABranch};
use super::{morning, scheduler};
use crate::error::problem;
use crate::forge::Origin;
use crate::landing::branches::Branch;
use crate::landing::own_branch::{begun_branch, instructions};
use crate::landing::pull_request::{Desk, PullRequests};
use crate::policy::event::RUN;
use crate::policy::outcome::Ending;
use crate::policy::plan::Plan;
use crate::policy::plan::ticking::{self, Mark};
use crate::project::Project;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::source::issues::{self, IssueSource, Scope};
use crate::wording::Notice;

/// Takes issues to their pull requests, and sees those through.
pub async fn work_issues(
    project: Project,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
    scope: Scope,
) -> Result<Ending> {
    (settings.pr, settings.goal, settings.plan) = (true, None, None);
    let origin = Origin::connect(&project, &settings).await?;
    let hold = morning::take_hold(&project).await?;
    let run = Run::new(hold, project, settings, listener);
    // What cannot work at all is refused before any issue is claimed.
    run.worker(&run.settings).await?;
    let desk = Desk {
        base: origin.repository.default_branch.clone(),
        recorder: run.recorder.clone(),
        origin,
    };
    work_cases(&run, Rc::new(desk), scope).await
}

async fn work_cases(run: &Rc<Run>, desk: Rc<Desk>, scope: Scope) -> Result<Ending> {
    let landing = Rc::new(PullRequests::new(&run.project, desk).await?);
    let source = IssueSource::new(landing.clone(), &run.project, &run.settings, scope);
    scheduler::perform(run, Rc::new(source), landing).await
}

/// Signs in to the forge if the settings need it, and makes an issue that they name the goal.
/// Returns the forge if the work is to end in a pull request.
pub(super) async fn sign_in(
    project: &Project,
    settings: &mut Settings,
    listener: &dyn Listener,
) -> Result<Option<Origin>> {
    if !settings.involves_a_forge() {
        return Ok(None);
    }
    if settings.issue.is_some() && (settings.is_a_flag("goal") || settings.is_a_flag("plan")) {
        let cause = "`--issue` says what the work is, and so does `--goal` or `--plan`";
        return Err(problem(cause, "give one of them"));
    }
    let origin = Origin::connect(project, settings).await?;
    if let Some(number) = settings.issue {
        let (goal, stranger) = issues::goal_of(&origin, number).await?;
        (settings.goal, settings.plan) = (Some(goal), None);
        let warning =
            stranger.map(|login| listener.wording().notice(&Notice::StrangersIssue(login)));
        settings.warnings.extend(warning);
    }
    // Only a branch of Ralph's own is ever pushed.
    settings.worktree |= settings.opens_pull_requests();
    Ok(settings.opens_pull_requests().then_some(origin))
}

/// Has the run hand in the branch of `job` at its end. But if that has been done, and no work has
/// come up since, this sees the pull request through in place of the run, and returns how that ends.
pub(super) async fn submit_or_see_through(
    run: &Rc<Run>,
    origin: Option<Origin>,
    job: &str,
    has_new_tasks: bool,
) -> Result<Option<Ending>> {
    let Some(origin) = origin else {
        return Ok(None);
    };
    let begun = begun_branch(&run.project, &run.settings, job).await?;
    let desk = submission::desk_for(run, origin, begun.as_ref()).await?;
    let last = begun.as_ref().and_then(|branch| branch.submission.clone());
    let finished = last.filter(|last| last.ending.outcome.is_finish());
    let (Some(branch), Some(finished)) = (begun.clone(), finished) else {
        return submit_at_the_end(run, desk, begun.as_ref()).await;
    };
    let has_moved = run.project.repo.tip_of(&branch.name).await? != Some(finished.commit);
    if has_new_tasks || has_moved || has_new_items(run, &branch).await? {
        return submit_at_the_end(run, desk, Some(&branch)).await;
    }

    let name = branch.name.clone();
    let number = match finished.pull.filter(|_| finished.is_handed_in) {
        Some(number) => number,
        None => submission::submit(run, &desk, branch).await?,
    };
    let scope = Scope::Pull {
        number,
        branch: name.clone(),
        goal: WorkOnABranch::read(run, &name)?.asked(),
    };
    let ending = work_cases(run, desk.clone(), scope).await?;
    submission::notice_a_merge(run, &desk, &name, number).await?;
    Ok(Some(ending))
}

async fn submit_at_the_end(
    run: &Run,
    desk: Rc<Desk>,
    begun: Option<&Branch>,
) -> Result<Option<Ending>> {
    if let Some(branch) = begun {
        submission::catch_up(run, &desk, branch).await?;
    }
    let start = begun.map_or("HEAD", |branch| &branch.start);
    let unpushed = submission::unpushed(run, &desk, start).await?;
    if unpushed > 0 {
        run.recorder
            .notice(RUN, &Notice::UnpushedCommits(unpushed))?;
    }
    run.desk.replace(Some(desk));
    Ok(None)
}

/// Returns whether the owner's plan has open items that are done neither on a branch, nor in the
/// copy of the plan that its worktree has.
async fn has_new_items(run: &Run, branch: &Branch) -> Result<bool> {
    let (project, settings) = (&run.project, &run.settings);
    if !branch.is_for_a_plan() {
        return Ok(false);
    }
    let owners = instructions::plan_with_the_work(project, branch)?;
    let items = instructions::items_so_far(project, branch).await?;
    let ticked = ticking::set(&owners, &items, Mark::Done);
    Ok(Plan::parse(&ticked, &settings.optional_sections)
        .count()
        .open()
        > 0)
}
