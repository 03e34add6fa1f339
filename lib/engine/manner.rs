//! Chooses whether a plan is worked as one job, or with a task for each item.

use anyhow::Result;

use crate::landing::own_branch::begun_branch;
use crate::policy::event::{ITEMS, MAIN};
use crate::policy::plan::agenda::Agenda;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::wording::{Notice, WhyInOrder};

pub(super) enum Manner {
    /// The notice says why, if `--parallel` has asked for the other.
    AsOneJob(Option<Notice>),
    ItemByItem,
}

/// Only the flag makes a plan parallel. Work that has begun on a branch of its own carries on in
/// the manner in which it began.
pub(super) async fn choose(project: &Project, settings: &Settings) -> Result<Manner> {
    let is_asked_for = settings.is_a_flag("parallel");
    let in_order = |why| Manner::AsOneJob(is_asked_for.then_some(Notice::InOrder(why)));
    if settings.goal.is_some() {
        return Ok(in_order(WhyInOrder::IsAGoal));
    }
    if begun_branch(project, settings, ITEMS).await?.is_some() {
        return Ok(Manner::ItemByItem);
    }
    if !is_asked_for {
        return Ok(Manner::AsOneJob(None));
    }
    if let Some(branch) = begun_branch(project, settings, MAIN).await? {
        return Ok(in_order(WhyInOrder::HasBegunOn(branch.name)));
    }
    let plan = project.layout.read_plan(settings)?;
    Ok(if plan.count().is_finished() {
        Manner::AsOneJob(None)
    } else if Agenda::of(&plan).has_independent_items() {
        Manner::ItemByItem
    } else {
        in_order(WhyInOrder::NoMarks(project.layout.plan_in_use(settings)))
    })
}
