//! The reviewer: a read-only session that did not do the work holds the diff against the request, and must explain
//! how each requirement is met.

use std::path::{Component, Path};

use serde::Deserialize;
use serde_json::json;

use super::job::Job;
use super::{Flow, ask};
use crate::policy::event::{Event, Refused};
use crate::policy::gate::Refusal;
use crate::policy::outcome::{Ending, Outcome, REVIEW, WORKER_FAILED};
use crate::policy::tasks::Phase;
use crate::workspace::snapshot::patches;
use crate::{files, templates, text};

const DIFF: usize = 100_000;
const MAX_GAPS: usize = 20;

#[derive(Deserialize)]
struct Review {
    #[serde(default)]
    gaps: Vec<String>,
    requirements: Vec<Requirement>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Requirement {
    requirement: String,
    explanation: Option<String>,
    code: Vec<String>,
}

/// Whether `path` or `path:line` is in the project, or was deleted by the work.
fn points_at_something(pointer: &str, root: &Path, diff: &str) -> bool {
    let (path, place) = pointer
        .trim()
        .trim_matches('`')
        .split_once(':')
        .unwrap_or((pointer.trim(), ""));
    let inside = Path::new(path)
        .strip_prefix(root)
        .unwrap_or(Path::new(path));
    let line: usize = place
        .split(|c: char| !c.is_ascii_digit())
        .next()
        .and_then(|digits| digits.parse().ok())
        .unwrap_or(0);
    let is_there = || {
        files::read(&root.join(inside))
            .ok()
            .flatten()
            .is_some_and(|text| text.lines().count() >= line)
    };
    (diff.is_empty() && path == "answer")
        || diff.contains(&format!("--- a/{path}\n+++ /dev/null"))
        || (inside
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
            && is_there())
}

fn unsettled(why: impl Into<String>) -> Ending {
    Ending::new(
        Outcome::NeedsReview,
        REVIEW,
        why,
        "look at the work with `ralph report`; `ralph accept` overrules the reviewer at the next run",
    )
}

impl Job {
    /// The gaps in the work between each pair of trees. A reviewer that fails is no pass: it ends the job.
    pub(super) async fn review(&mut self, work: &[(String, String)]) -> Flow<Vec<String>> {
        let (root, plan) = (self.site.project.layout.root.clone(), self.plan()?);
        let diff = patches(&self.site.project.repo, work, DIFF / work.len().max(1))
            .await?
            .concat();
        let items: String = plan
            .items
            .iter()
            .filter(|item| item.done)
            .map(|item| format!("\n- {}", item.text))
            .collect();
        let request = if items.is_empty() {
            self.request()?
        } else {
            format!(
                "{}\n\nThe plan's items, all said to be done:\n{}",
                self.request()?,
                text::head(&items, 30_000)
            )
        };
        let values = json!({ "request": request.trim(), "result": text::ends(&self.state().message, 8000), "diff": diff.trim_end() });
        let question = templates::prompt(&self.site.run.project.layout.root, "verify.md", values)?;
        let accept = |answer: &str| {
            let review: Review = ask::parse(answer)?;
            if review.requirements.is_empty() && review.gaps.is_empty() {
                Err("it explains no requirement".into())
            } else {
                Ok(review)
            }
        };
        let review = match self.ask(Phase::Verify, &question, accept).await {
            Ok(review) => review.map_err(|complaint| {
                unsettled(format!("the reviewer gave no usable answer: {complaint}"))
            })?,
            Err(ending) if ending.reason == WORKER_FAILED => {
                return Err(unsettled(format!(
                    "there is no review, since {}",
                    ending.why
                )));
            }
            Err(ending) => return Err(ending),
        };
        let (mut gaps, mut explanations) = (review.gaps, Vec::new());
        for Requirement {
            requirement,
            explanation,
            code,
        } in review.requirements
        {
            match explanation.filter(|words| {
                !words.trim().is_empty()
                    && code
                        .iter()
                        .any(|pointer| points_at_something(pointer, &root, &diff))
            }) {
                Some(words) => explanations.push(text::line(
                    &format!("{requirement}: {words} ({})", code.join(", ")),
                    1000,
                )),
                None => gaps.push(format!(
                    "the reviewer cannot explain, from the code, how this is met: {requirement}"
                )),
            }
        }
        let gaps: Vec<String> = gaps
            .iter()
            .map(|gap| text::line(gap, 1000))
            .filter(|gap| !gap.is_empty())
            .take(MAX_GAPS)
            .collect();
        self.site.record(Event::Reviewed {
            passed: gaps.is_empty(),
            explanations,
            gaps: gaps.clone(),
        })?;
        Ok(gaps)
    }

    /// For `--review`: gaps go back to the worker, `max_retries` times at most.
    pub(super) async fn review_own_work(&mut self) -> Flow<Option<Refused>> {
        let work = self.work_trees().await?;
        if work.0 == work.1 && self.state().spent.loops == 0 {
            return Ok(None);
        }
        let gaps = self.review(&[work]).await?;
        let most = self
            .terms
            .as_ref()
            .map_or(self.site.settings.max_retries, |terms| terms.max_retries);
        match self.state().failed_reviews {
            _ if gaps.is_empty() => Ok(None),
            reviews if reviews > most => Err(unsettled(format!(
                "the reviewer still finds gaps, after {}",
                text::count(reviews, "review")
            ))
            .with(gaps)),
            _ => Ok(Some(Refused {
                refusal: Refusal::Review,
                reason: "a reviewer found gaps in the work".into(),
                details: gaps,
                counts: true,
            })),
        }
    }
}
