//! Finds the branch that a run carries on with, or makes one that is named after the work.

use anyhow::Result;

use super::instructions;
use crate::error::problem;
use crate::landing::base::head_to_start_from;
use crate::landing::branches::{Branch, Branches, Kind, Wish};
use crate::policy::event::MAIN;
use crate::project::Project;
use crate::project::settings::Settings;

const MAX_NAME_BYTES: usize = 40;

/// Returns the branch on which a job has begun, unless the settings want it to work elsewhere.
///
/// Work that has begun on a branch carries on there, even without the setting. In the checkout it
/// would all be done, and paid for, once more.
pub async fn begun_branch(
    project: &Project,
    settings: &Settings,
    job: &str,
) -> Result<Option<Branch>> {
    let is_turned_off = !settings.worktree && settings.given.contains_key("worktree");
    let is_for_the_checkout = !settings.worktree && settings.branch.is_some();
    if is_turned_off || is_for_the_checkout {
        return Ok(None);
    }
    for branch in Branches::of(&project.repo).all() {
        let is_its_own = branch.kind == Kind::Own && branch.job == job && !branch.is_merged();
        let is_wanted = match &settings.branch {
            Some(name) => *name == branch.name,
            None if branch.plan != settings.plan => false,
            None => job != MAIN || instructions::is_the_same_work(project, &branch)?,
        };
        if is_its_own && is_wanted && project.repo.tip_of(&branch.name).await?.is_some() {
            return Ok(Some(branch));
        }
    }
    Ok(None)
}

/// Returns the branch for a job, or `None` if the job is to work in the user's checkout. `title`
/// says what the work is.
pub async fn branch_for(
    project: &Project,
    settings: &Settings,
    job: &str,
    title: &str,
) -> Result<Option<Branch>> {
    if let Some(begun) = begun_branch(project, settings, job).await? {
        return Ok(Some(begun));
    }
    if !settings.worktree {
        return Ok(None);
    }

    let start = head_to_start_from(&project.repo).await?;
    if let Some(name) = &settings.branch
        && project.repo.tip_of(name).await?.is_some()
    {
        let cause = format!("there is a branch `{name}` already");
        return Err(problem(cause, "give `--branch` a new name"));
    }
    // No text of an issue becomes a path.
    let usual = match settings.issue {
        Some(number) => format!("ralph/issue-{number}"),
        None => name_after(title),
    };
    let wish = Wish {
        name: &settings.branch.clone().unwrap_or(usual),
        kind: Kind::Own,
        job,
        plan: settings.plan.as_deref(),
        start: &start,
        may_exist: false,
    };
    Branches::of(&project.repo).create(wish).await.map(Some)
}

/// Makes a branch's name of the first words of a title.
fn name_after(title: &str) -> String {
    let title = title.to_lowercase();
    let words = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let mut name = String::new();
    for word in words.filter(|word| !word.is_empty()) {
        if name.len() + word.len() > MAX_NAME_BYTES {
            break;
        }
        name += &format!("{word}-");
    }
    match name.trim_end_matches('-') {
        "" => "ralph/work".to_owned(),
        name => format!("ralph/{name}"),
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain("Round discounts half up", "ralph/round-discounts-half-up")]
    #[case::marks("Fix `../a; rm -rf` @{u}", "ralph/fix-a-rm-rf-u")]
    #[case::long(&"abcdefghi ".repeat(9), "ralph/abcdefghi-abcdefghi-abcdefghi-abcdefghi")]
    #[case::no_latin_letter("割引", "ralph/work")]
    fn a_branch_is_named_after_the_work(#[case] title: &str, #[case] name: &str) {
        assert_eq!(name_after(title), name);
    }
}
