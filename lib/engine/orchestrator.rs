//! Complex tasks, in four phases: research, plan, execute, verify. The subtasks run as ordinary jobs, so the third
//! phase is the scheduler's; this job is taken up again when they are over.

use serde::Deserialize;
use serde_json::json;

use super::ask::{self, Complaint};
use super::job::Job;
use super::{Flow, endings};
use crate::policy::event::{Event, Occasion, Subtask};
use crate::policy::gate::{Checked, Proposal};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::plan::Plan;
use crate::policy::shell;
use crate::policy::tasks::{self, OUT_OF_RETRIES, Phase, Status, TASK_FAULT};
use crate::text::{self, count};
use crate::{templates, worker};

const MAX_SUBTASKS: usize = 12;
const FINDINGS: usize = 20_000;

#[derive(Deserialize)]
struct Split {
    subtasks: Vec<Subtask>,
}

/// Reads a model's list of subtasks, and numbers them from 1. With `agents`, each must go to one of them.
pub(super) fn accept_subtasks(
    answer: &str,
    sizes: std::ops::RangeInclusive<usize>,
    agents: &[&str],
) -> Result<Vec<Subtask>, Complaint> {
    let Split { mut subtasks } = ask::parse(answer)?;
    if !sizes.contains(&subtasks.len()) {
        return Err(format!(
            "it has {}, and must have {} to {}",
            count(subtasks.len(), "subtask"),
            sizes.start(),
            sizes.end()
        ));
    }
    for (place, task) in subtasks.iter_mut().enumerate() {
        task.id = if task.id.is_empty() {
            (place + 1).to_string()
        } else {
            task.id.clone()
        };
        task.title = text::line(&task.title, 200);
        task.verify = task.verify.take().filter(|check| !check.trim().is_empty());
        if task.title.is_empty() {
            return Err(format!("subtask `{}` has no title", task.id));
        }
        if !agents.is_empty()
            && task
                .agent
                .as_deref()
                .is_none_or(|agent| !agents.contains(&agent))
        {
            return Err(format!(
                "the `agent` of subtask `{}` must be one of {}",
                task.id,
                agents.join(", ")
            ));
        }
    }
    if let Some(fault) = tasks::fault(
        subtasks
            .iter()
            .map(|task| (task.id.as_str(), &task.depends_on[..])),
    ) {
        return Err(fault);
    }
    let ids: Vec<String> = subtasks.iter().map(|task| task.id.clone()).collect();
    rename(&mut subtasks, |id| {
        (ids.iter().take_while(|known| *known != id).count() + 1).to_string()
    });
    Ok(subtasks)
}

pub fn rename(subtasks: &mut [Subtask], name: impl Fn(&str) -> String) {
    subtasks
        .iter_mut()
        .flat_map(|task| task.depends_on.iter_mut().chain([&mut task.id]))
        .for_each(|id| *id = name(id));
}

pub(super) fn unusable(phase: Phase, complaint: &str) -> Ending {
    Ending::new(
        Outcome::Stuck,
        TASK_FAULT,
        format!(
            "the {} phase gave no usable answer: {complaint}",
            phase.name()
        ),
        "reword the task, then retry it",
    )
}

impl Job {
    /// Takes a complex task as far as it can go by itself. `Ok` means that `state().subtasks` must now be worked.
    /// `earlier` is how many subtasks the queue holds for it already.
    pub(super) async fn orchestrate(&mut self, earlier: usize) -> Flow<()> {
        self.first_check().await?;
        let phase = self.state().phase;
        match phase {
            None | Some(Phase::Research) => self.research().await?,
            Some(Phase::Plan) => {}
            _ => return self.verify_parts(earlier).await,
        }
        let request = self.request()?;
        let subtasks = self
            .split(&request, MAX_SUBTASKS, &[])
            .await?
            .map_err(|complaint| unusable(Phase::Plan, &complaint))?;
        self.delegate(subtasks, earlier)
    }

    async fn research(&mut self) -> Flow<()> {
        self.site.record(Event::PhaseStarted {
            phase: Phase::Research,
            findings: None,
        })?;
        let question = templates::prompt(
            &self.site.run.project.layout.root,
            "research.md",
            json!({ "request": self.request()?.trim() }),
        )?;
        let accept = |answer: &str| {
            Some(text::ends(answer.trim(), FINDINGS))
                .filter(|report| !report.is_empty())
                .ok_or("it is empty".into())
        };
        let findings = self
            .ask(Phase::Research, &question, accept)
            .await?
            .map_err(|complaint| unusable(Phase::Research, &complaint))?;
        Ok(self.site.record(Event::PhaseStarted {
            phase: Phase::Plan,
            findings: Some(findings),
        })?)
    }

    /// The planning phase. `agents` are the names and descriptions of those to share the work between, if any.
    pub async fn split(
        &mut self,
        request: &str,
        most: usize,
        agents: &[(String, String)],
    ) -> Flow<Result<Vec<Subtask>, Complaint>> {
        let values = json!({
            "request": request.trim(),
            "findings": self.state().findings,
            "most": most,
            "agents": agents.iter().map(|(name, about)| format!("{name}: {about}")).collect::<Vec<_>>(),
            "rules": worker::allowed_rules(&self.site.settings),
        });
        let question = templates::prompt(&self.site.run.project.layout.root, "plan.md", values)?;
        let names: Vec<&str> = agents.iter().map(|(name, _)| name.as_str()).collect();
        let mut answer = self
            .ask(Phase::Plan, &question, |answer| {
                accept_subtasks(answer, 1..=most, &names)
            })
            .await?;
        if let Ok(subtasks) = &mut answer {
            self.drop_forbidden_checks(subtasks)?;
        }
        Ok(answer)
    }

    /// A check that a model wrote is a command, and may do no more than the worker itself may.
    pub(super) fn drop_forbidden_checks(&self, subtasks: &mut [Subtask]) -> anyhow::Result<()> {
        let settings = &self.site.settings;
        let rules = worker::allowed_rules(settings);
        let is_allowed = |check: &str| {
            (settings.skip_permissions || shell::allows(&rules, check))
                && shell::violation(check, &settings.guarded, &[]).is_none()
        };
        for task in subtasks {
            if let Some(check) = task.verify.take_if(|check| !is_allowed(check)) {
                self.site.run.warn(
                    &self.site.job,
                    format!(
                        "the check `{}` for \"{}\" is left out: `allowed_tools` does not allow it",
                        text::line(&check, 200),
                        task.title
                    ),
                )?;
            }
        }
        Ok(())
    }

    /// Gives the subtasks their lasting ids, and records them.
    fn delegate(&self, mut subtasks: Vec<Subtask>, earlier: usize) -> Flow<()> {
        rename(&mut subtasks, |number| {
            format!(
                "{}-part{}",
                self.site.job,
                earlier + number.parse().unwrap_or(0)
            )
        });
        Ok(self.site.record(Event::Delegated { subtasks })?)
    }

    /// The task's own check, then the reviewer. What either finds becomes the next round of subtasks.
    async fn verify_parts(&mut self, earlier: usize) -> Flow<()> {
        self.site.record(Event::PhaseStarted {
            phase: Phase::Verify,
            findings: None,
        })?;
        self.set_status(Status::Verifying)?;
        let check = if self.checks.is_empty() {
            None
        } else {
            Some(self.run_check(Occasion::Whole).await?)
        };
        let parts = self.state().parts.clone();
        let gaps = match check
            .as_ref()
            .filter(|check| check.result == Checked::Failed)
        {
            Some(check) => vec![format!(
                "{}\n\n{}",
                check.verdict(),
                text::ends(&check.output, 4000)
            )],
            None if self.state().review_waived => Vec::new(),
            None => self.review(&parts).await?,
        };
        if gaps.is_empty() {
            let (plan, proven) = (
                Plan::default(),
                check.as_ref().is_some_and(|check| check.passed()),
            );
            return Err(endings::finished(
                Proposal::ProjectComplete,
                &self.evidence(&plan),
                proven,
                check.as_ref(),
                &plan,
                true,
            ));
        }
        let (round, terms) = (self.state().fix_rounds, self.terms.as_ref());
        if terms.is_none_or(|terms| round >= terms.max_retries) {
            let why = format!("gaps remain after {} of refinement", count(round, "round"));
            return Err(Ending::new(
                Outcome::Stuck,
                OUT_OF_RETRIES,
                why,
                "mend the task or its check, then retry it",
            )
            .with(gaps.iter().map(|gap| text::line(gap, 300))));
        }
        let own_check = terms
            .and_then(|terms| terms.check.clone())
            .map(|(script, _)| script);
        let refinements = gaps
            .iter()
            .take(MAX_SUBTASKS)
            .enumerate()
            .map(|(place, gap)| Subtask {
                id: (place + 1).to_string(),
                title: format!(
                    "Close a gap: {}",
                    text::line(gap.lines().next().unwrap_or_default(), 100)
                ),
                description: gap.clone(),
                verify: own_check.clone(),
                ..Subtask::default()
            });
        self.delegate(refinements.collect(), earlier)
    }
}
