//! Lists the issues that need anything, for a dry run and for a workflow's matrix.

use std::cmp::Reverse;

use anyhow::Result;

use super::look::{Look, Looker, Scope};
use super::runner::{self, Presence};
use crate::error::to_fault;
use crate::forge::{Origin, Patience};
use crate::policy::conclusion;
use crate::policy::forge::record::{Awaits, Stage, Subject};
use crate::policy::forge::triage::Action;
use crate::project::Project;
use crate::project::settings::Settings;

/// An issue that needs something of Ralph.
pub struct Due {
    pub number: u64,
    pub title: String,
    pub action: Action,
}

/// The issues that are due, the most urgent first, and why some could not be looked at.
#[derive(Default)]
pub struct Listing {
    pub due: Vec<Due>,
    pub errors: Vec<anyhow::Error>,
}

/// Looks at each issue of a scope. It changes nothing on the forge.
pub async fn due(project: &Project, settings: &Settings, scope: &Scope) -> Result<Listing> {
    let origin = &Origin::connect(project, settings).await?;
    let looker = Looker {
        origin,
        project,
        settings,
        scope,
        base: &origin.repository.default_branch,
        is_asked_for: scope.label().is_none(),
        answered: &[],
    };
    let is_free = |look: &Look| match look.presence(settings) {
        Presence::Gone => true,
        Presence::Elsewhere => runner::may_take_over(origin),
        Presence::Alive => false,
    };

    let mut listing = Listing::default();
    let mut looks = Vec::new();
    for number in Patience::BRIEF
        .with(async || numbers(origin, scope).await)
        .await?
    {
        let look = async || looker.look(Subject::Issue(number)).await;
        match Patience::BRIEF.with(look).await {
            Ok(look) => looks.extend(look.filter(Look::needs_anything).filter(is_free)),
            Err(error) if to_fault(&error).scope == conclusion::Scope::Task => {
                listing
                    .errors
                    .push(error.context(format!("issue #{number}")));
            }
            Err(error) if looks.is_empty() => return Err(error),
            // What has been found before a rate limit can still be worked.
            Err(error) => {
                listing.errors.push(error);
                break;
            }
        }
    }
    looks.sort_by_key(|look| (place_among_the_refused(look), look.subject.number()));
    listing.due.extend(looks.iter().map(|look| Due {
        number: look.subject.number(),
        title: look.title(),
        action: look.action,
    }));
    Ok(listing)
}

/// Returns the numbers of the issues, beginning with the one that has changed last.
async fn numbers(origin: &Origin, scope: &Scope) -> Result<Vec<u64>> {
    let base = &origin.repository.default_branch;
    origin.remote.fetch(&[base, "ralph/"]).await?;
    Ok(match scope {
        Scope::Labelled(label) => {
            let mut issues = origin.forge.labelled_issues(label).await?;
            issues.sort_by_key(|issue| Reverse(issue.updated_at));
            issues.iter().map(|issue| issue.number).collect()
        }
        Scope::Issue(number, _) => vec![*number],
        Scope::Pull { .. } => Vec::new(),
    })
}

/// A merge that the rules have refused is due until they allow it, and must not keep other issues
/// from a runner. So those come last, and of them first the one that has had the latest review.
fn place_among_the_refused(look: &Look) -> Option<impl Ord + use<>> {
    let is_refused = matches!(look.record.stage, Stage::InReview(Awaits::Rules(_)));
    let pull = look.pull.as_ref().filter(|_| is_refused)?;
    Some(Reverse(pull.updated_at))
}
