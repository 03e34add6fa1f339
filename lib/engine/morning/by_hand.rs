//! Takes in the merges that a person has made with git, or on a forge.

use anyhow::Result;

use super::change::Sequel;
use super::finding::unmerged_branches;
use crate::journal::Journal;
use crate::landing::branches::Kind;
use crate::landing::committing::history;
use crate::project::Project;

/// Ticks the plan for each of Ralph's own branches whose work the user's branch has by now. Else
/// that work would be done again, or its ticks would go with its worktree.
pub(super) async fn take_in_merges(project: &Project, journal: &mut Journal) -> Result<()> {
    let repo = &project.repo;
    for (branch, tip) in unmerged_branches(project).await? {
        if branch.kind != Kind::Own || branch.settled == branch.start {
            continue;
        }
        // A person who has the branch itself checked out is only looking at it.
        let is_on_another = repo.branch().await?.is_some_and(|own| own != branch.name);
        if is_on_another
            && let Some(head) = repo.commit_of("HEAD").await?
            && history::is_in_head(repo, &branch.start, &branch.settled).await?
        {
            // A run that was killed may have left work that is in no commit.
            let has_more = tip != branch.settled || branch.was_never_left();
            let sequel = Sequel::of_a_merge(project, branch, &head, has_more).await?;
            sequel.carry_out(project, journal).await?;
        }
    }
    Ok(())
}
