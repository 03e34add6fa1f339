//! Chooses whether a plan is worked as one job, or with a task for each item.

use anyhow::Result;

use super::run::Run;
use crate::landing::own_branch::begun_branch;
use crate::policy::event::{ITEMS, MAIN, Mode};
use crate::policy::plan::Plan;
use crate::policy::plan::agenda::Agenda;
use crate::wording::{Notice, WhyInOrder};

pub(super) enum Manner {
    /// The notice says why, if `--parallel` has asked for the other.
    AsOneJob(Option<Notice>),
    ItemByItem,
}

/// Only the flag makes a plan parallel. Work that has begun carries on in the manner in which it
/// began, since its branches and its proof so far belong to that manner.
pub(super) async fn choose(run: &Run) -> Result<Manner> {
    let (project, settings) = (&run.project, &run.settings);
    let is_asked_for = settings.is_a_flag("parallel");
    let in_order = |why| Manner::AsOneJob(is_asked_for.then_some(Notice::InOrder(why)));
    if settings.goal.is_some() {
        return Ok(in_order(WhyInOrder::IsAGoal));
    }
    if has_begun_item_by_item(run)? || begun_branch(project, settings, ITEMS).await?.is_some() {
        return Ok(Manner::ItemByItem);
    }
    if !is_asked_for {
        return Ok(Manner::AsOneJob(None));
    }
    if let Some(branch) = begun_branch(project, settings, MAIN).await? {
        return Ok(in_order(WhyInOrder::HasBegunOn(branch.name)));
    }
    let plan = project.layout.read_plan(settings)?;
    let is_finished = plan.count().is_finished();
    Ok(if is_finished && !has_own_checks(&plan) {
        Manner::AsOneJob(None)
    } else if is_finished || Agenda::of(&plan).has_independent_items() {
        Manner::ItemByItem
    } else {
        in_order(WhyInOrder::NoMarks(project.layout.plan_in_use(settings)))
    })
}

/// Returns whether the latest run has left this plan half done, item by item. `--worktree=false`
/// asks for the checkout all the same.
fn has_begun_item_by_item(run: &Run) -> Result<bool> {
    let settings = &run.settings;
    let last = &run.state().run;
    let is_finished = last
        .end
        .as_ref()
        .is_some_and(|end| end.ending.outcome.is_finish());
    let is_the_same_plan = last.start.plan_file == settings.plan && last.start.branch.is_none();
    let is_half_done = last.start.mode == Mode::Items && is_the_same_plan && !is_finished;
    let chooses_a_place = settings.is_a_flag("worktree") || settings.worktree;
    if !is_half_done || chooses_a_place {
        return Ok(false);
    }
    let plan = run.project.layout.read_plan(settings)?;
    Ok(plan.count().open() > 0 || has_own_checks(&plan))
}

/// With all items ticked, their own checks may still fail on the whole.
fn has_own_checks(plan: &Plan) -> bool {
    plan.items.iter().any(|item| item.check.is_some())
}
