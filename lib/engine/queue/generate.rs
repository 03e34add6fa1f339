//! `--continuous`: looks for new tasks when the queue is empty.

use serde_json::json;

use super::Work;
use crate::engine::job::{Job, Spec};
use crate::engine::orchestrator::{accept_subtasks, rename};
use crate::engine::{Flow, hooks};
use crate::exec::process::Program;
use crate::policy::event::{RUN, Subtask};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::tasks::{self, Phase, Task, USUAL_PRIORITY};
use crate::project::queue::new_id;
use crate::{templates, text, worker};

const MOST: usize = 5;
const EARLIER_IN_PROMPT: usize = 200;

fn same(a: &str, b: &str) -> bool {
    text::line(a, 200).trim_end_matches('.').to_lowercase()
        == text::line(b, 200).trim_end_matches('.').to_lowercase()
}

impl Work {
    pub(super) async fn generate(&self, tasks: &[Task]) -> Flow<()> {
        let mut earlier: Vec<String> = self
            .ledger
            .borrow()
            .finished(usize::MAX)
            .iter()
            .filter(|entry| !tasks.iter().any(|task| task.id == entry.id))
            .map(|entry| entry.title.clone())
            .collect();
        earlier.extend(tasks.iter().map(|task| task.title.clone()));
        let mut found = match (&self.run.settings.generate, &self.run.settings.goal) {
            (Some(command), _) => self.run_generator(command).await?,
            (_, Some(goal)) => self.ask_for_tasks(goal, &earlier).await?,
            _ => Vec::new(),
        };
        found.retain(|new| {
            let is_new = !earlier.iter().any(|title| same(title, &new.title));
            earlier.push(new.title.clone());
            is_new
        });
        let kept: Vec<String> = found.iter().map(|task| task.id.clone()).collect();
        found
            .iter_mut()
            .for_each(|task| task.depends_on.retain(|id| kept.contains(id)));
        let has_work = self.queue.edit(|tasks| {
            let stem = new_id(tasks);
            rename(&mut found, |number| format!("{stem}-{number}"));
            tasks.extend(found.iter().map(|new| {
                new.as_task(&Task {
                    priority: USUAL_PRIORITY,
                    ..Task::default()
                })
            }));
            Ok(!tasks::ready(tasks, &[]).is_empty())
        })?;
        Ok(self.run.note(
            RUN,
            if has_work {
                "the queue has new tasks"
            } else {
                "the queue is empty; waiting, at no cost, for `ralph task add`"
            },
        )?)
    }

    async fn run_generator(&self, command: &str) -> Flow<Vec<Subtask>> {
        let limit = self.run.settings.timeout;
        let ran = hooks::invoke(
            Program::shell(command),
            "generate",
            json!({ "event": "queue_empty" }),
            &self.run.project.layout.root,
            limit,
        )
        .await;
        if let Some(trouble) = hooks::trouble("generate", &ran, limit) {
            return Ok(self.run.warn(RUN, trouble).map(|()| Vec::new())?);
        }
        let (printed, queued) = (ran?.stdout, self.tasks()?);
        // A command that calls `ralph task add` prints ids, not titles.
        let titles = printed
            .lines()
            .map(|line| text::line(line.trim().trim_start_matches("- "), 200))
            .filter(|title| !title.is_empty() && !queued.iter().any(|task| task.id == *title));
        Ok(titles
            .zip(1..)
            .take(1000)
            .map(|(title, number): (_, u32)| Subtask {
                id: number.to_string(),
                title,
                ..Subtask::default()
            })
            .collect())
    }

    async fn ask_for_tasks(&self, goal: &str, earlier: &[String]) -> Flow<Vec<Subtask>> {
        let run = &self.run;
        let values = json!({ "goal": goal, "earlier": earlier[earlier.len().saturating_sub(EARLIER_IN_PROMPT)..], "most": MOST, "rules": worker::allowed_rules(&run.settings) });
        let question = templates::prompt(&run.project.layout.root, "generate.md", values)?;
        let mut job = Job::open(run, Spec::question(run)).await?;
        let answer = job
            .ask(Phase::Plan, &question, |answer| {
                accept_subtasks(answer, 0..=MOST, &[])
            })
            .await?;
        let mut found = answer.or_else(|complaint| {
            run.warn(RUN, format!("the worker named no usable task: {complaint}"))
                .map(|()| Vec::new())
        })?;
        job.drop_forbidden_checks(&mut found)?;
        job.end(Ending::new(
            Outcome::Unverified,
            "answered",
            "the worker answered",
            "",
        ))
        .await?;
        Ok(found)
    }
}
