//! Holds a proposed finish against the evidence, gathering it from the cheapest to the dearest.

use anyhow::Result;

use super::job::Job;
use super::{Flow, endings};
use crate::landing::worktree::Merge;
use crate::policy::errors::Errors;
use crate::policy::event::{Check, Event, Occasion, Refused};
use crate::policy::gate::{Checked, Evidence, Proposal, Refusal, Verdict, judge};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::plan::Plan;
use crate::policy::steering::Stage;
use crate::policy::tasks::{OUT_OF_RETRIES, Status, TASK_FAULT};
use crate::text::{self, count};

impl Job {
    /// Ends the job if a finish is proposed and stands. If it is refused, returns the refusal's errors.
    pub(super) async fn gate(&mut self) -> Flow<Option<Errors>> {
        let plan = self.plan()?;
        // A task may be a question, whose answer changes no file.
        let changed = self.state().changed || self.terms.is_some();
        let proposal = self.state().claims.propose(
            plan.count(),
            changed,
            !self.checks.is_empty(),
            self.site.settings.patience(),
        );
        let Some(proposal) = proposal else {
            return Ok(None);
        };
        // The ticks of an earlier finish say nothing of a new request, until the worker has answered it.
        let answered = self.loop_number() > 1
            && self.state().cut.is_none()
            && self.state().claims.is_an_answer(&self.state().message);
        if proposal == Proposal::PlanComplete && !answered && self.has_new_request() {
            return Ok(None);
        }
        self.set_status(Status::Verifying)?;
        self.reconsider_suspects().await?;
        let refused = self.try_finish(proposal, &plan).await?;

        let mut errors = self
            .checked
            .as_ref()
            .filter(|_| refused.refusal == Refusal::FailedCheck)
            .map(|check| check.errors.clone())
            .unwrap_or_default();
        if matches!(
            refused.refusal,
            Refusal::OpenItems | Refusal::Suspects | Refusal::Review
        ) {
            errors.add_refusal(&refused.reason);
            errors
                .examples
                .push(crate::text::line(&refused.reason, 200));
        }
        self.site.record(Event::Refused(refused.clone()))?;
        if let Some(terms) = self
            .terms
            .as_ref()
            .filter(|terms| self.state().refusals > terms.max_retries)
        {
            let why = format!(
                "{}, after {}",
                refused.reason,
                count(terms.max_retries + 1, "attempt")
            );
            return Err(Ending::new(
                Outcome::Stuck,
                OUT_OF_RETRIES,
                why,
                "mend the task or its check, then retry it",
            )
            .with(refused.details));
        }
        self.set_status(Status::VerifyRetry)?;
        Ok(Some(errors))
    }

    /// A person may have undone a suspect change since the last call.
    async fn reconsider_suspects(&mut self) -> Result<()> {
        let (standing, changed) = (self.state().suspects.clone(), self.state().changed);
        if standing.is_empty() {
            return Ok(());
        }
        let tree = self.site.tree().await?;
        let suspects = self.still_suspect(&standing, &tree, changed).await?;
        if suspects == standing {
            Ok(())
        } else {
            self.site.record(Event::SuspectsChanged { suspects })
        }
    }

    /// Returns only if the finish is refused.
    async fn try_finish(&mut self, proposal: Proposal, plan: &Plan) -> Flow<Refused> {
        let worktree = self.terms.as_ref().and_then(|terms| terms.worktree.clone());
        let mut wants_review = self.site.settings.review && !self.state().review_waived;
        // Other tasks wait while this is held, so a review comes before it.
        let mut merged = None;
        loop {
            self.site.run.poll();
            let evidence = self.evidence(plan);
            let verdict = judge(&evidence);
            if let Some(worktree) = worktree.as_ref().filter(|_| {
                merged.is_none()
                    && !wants_review
                    && matches!(verdict, Verdict::RunCheck | Verdict::Finish { .. })
            }) {
                let (turn, before) = (worktree.turn().await, self.site.tree().await?);
                let merge = worktree
                    .take_in_base(&self.site.workspace, &self.title)
                    .await
                    .map_err(task_fault)?;
                self.site.touch();
                if self.site.tree().await? != before {
                    self.checked = None;
                }
                match merge {
                    Merge::Clean { base } => merged = Some((turn, base)),
                    Merge::Nested(folders) => {
                        let reason = "these folders are git repositories of their own, and cannot be merged: remove each one's .git and `git rm --cached` it, or make it a submodule".into();
                        return Ok(Refused {
                            refusal: Refusal::Conflict,
                            reason,
                            details: folders,
                            counts: true,
                        });
                    }
                    Merge::Conflict { files, again } => {
                        let reason = format!(
                            "merging {} into your branch left conflicts: keep the intent of both sides in these files, remove the markers, and commit",
                            worktree.base_branch()
                        );
                        return Ok(Refused {
                            refusal: Refusal::Conflict,
                            reason,
                            details: text::some_of(files, 20),
                            counts: again,
                        });
                    }
                }
                continue;
            }
            match verdict {
                Verdict::RunCheck => drop(self.run_check(Occasion::Proposal(proposal)).await?),
                Verdict::Refuse(refusal) => return Ok(self.refusal(refusal, plan)),
                Verdict::NeedsReview => {
                    return Err(endings::needs_review(
                        &self.state().suspects,
                        self.checked.as_ref(),
                    ));
                }
                Verdict::Finish { .. } if wants_review => {
                    wants_review = false;
                    if let Some(refused) = self.review_own_work().await? {
                        return Ok(refused);
                    }
                }
                Verdict::Finish { proven } => {
                    if let (Some(worktree), Some((_turn, base))) = (&worktree, merged.take()) {
                        // The check may have rewritten tracked files, and it passed with them as they are now.
                        worktree
                            .save(&self.site.workspace, &self.title)
                            .await
                            .map_err(task_fault)?;
                        let Some(commit) = worktree.land(&base).await.map_err(task_fault)? else {
                            continue;
                        };
                        self.landed_on = Some(base);
                        self.site.record(Event::Merged {
                            branch: worktree.branch.clone(),
                            commit,
                        })?;
                    }
                    return Err(endings::finished(
                        proposal,
                        &evidence,
                        proven,
                        self.checked.as_ref(),
                        plan,
                        self.site.settings.review,
                    ));
                }
            }
        }
    }

    pub(super) fn evidence(&self, plan: &Plan) -> Evidence {
        let state = self.state();
        Evidence {
            plan: plan.count(),
            check: if self.checks.is_empty() {
                Checked::NoCheck
            } else {
                self.checked
                    .as_ref()
                    .map_or(Checked::NotRun, |check| check.result)
            },
            passed_before: state.first.as_ref().is_some_and(|first| first.passed),
            changed: state.changed || !state.parts.is_empty(),
            suspects: state.suspects.len(),
            untold_suspects: state
                .suspects
                .iter()
                .filter(|suspect| !suspect.told)
                .count(),
            messages: state.inbox.at(Stage::Waiting).count(),
            followups: state.inbox.at(Stage::Held).count(),
        }
    }

    pub(super) async fn run_check(&mut self, occasion: Occasion) -> Flow<Check> {
        let red = self.terms.as_ref().map(|_| {
            self.state()
                .first
                .as_ref()
                .map(|first| first.red.clone())
                .unwrap_or_default()
        });
        let check = self
            .site
            .check(occasion, &self.checks, red.as_deref())
            .await?;
        self.terms
            .iter()
            .filter_map(|terms| terms.worktree.as_ref())
            .try_for_each(|worktree| worktree.note_check())?;
        // What the check wrote is no part of the work, so the work's digest may differ now.
        (self.checked, self.known_state) = (Some(check.clone()), None);
        Ok(check)
    }

    fn refusal(&self, refusal: Refusal, plan: &Plan) -> Refused {
        let (reason, details) = match (refusal, &self.checked) {
            (Refusal::FailedCheck, Some(check)) => (check.verdict(), check.evidence()),
            (Refusal::OpenItems, _) => (
                format!(
                    "the plan has {} still open",
                    count(plan.open().count(), "required item")
                ),
                endings::open_items(plan),
            ),
            (Refusal::Suspects, _) => (
                "some changes are suspect, and must be undone".into(),
                self.state()
                    .suspects
                    .iter()
                    .map(|suspect| suspect.text.clone())
                    .collect(),
            ),
            (Refusal::Followup, _) => (
                "the work is otherwise finished, so the follow-up is due".into(),
                Vec::new(),
            ),
            _ => ("a message is waiting for the worker".into(), Vec::new()),
        };
        Refused {
            refusal,
            reason,
            details,
            counts: !matches!(refusal, Refusal::Message | Refusal::Followup),
        }
    }
}

/// An error that fails this task, and not the run.
pub(super) fn task_fault(error: anyhow::Error) -> Ending {
    Ending {
        reason: TASK_FAULT.into(),
        ..error.into()
    }
}
