//! How a queue ends when nothing more can start.

use super::Work;
use crate::engine::site::Site;
use crate::engine::{Flow, check};
use crate::policy::event::{Occasion, RUN};
use crate::policy::outcome::{Ending, Outcome};
use crate::policy::tasks::{Status, Task};
use crate::text::{self, count};

impl Work {
    pub(super) async fn finish(&self, tasks: &[Task]) -> Flow<Ending> {
        let completed = tasks
            .iter()
            .filter(|task| task.status == Status::Completed)
            .count();
        if completed < tasks.len() {
            return Ok(self.with_failures(tasks, completed).await);
        }
        if tasks.is_empty() {
            return Ok(Ending::new(
                Outcome::Unverified,
                "queue_empty",
                "the queue has no tasks",
                "`ralph task add \"a title\"` adds one",
            ));
        }
        let claim = if completed == 1 {
            "the one task is completed".into()
        } else {
            format!("all {completed} tasks are completed")
        };
        let commands: Vec<_> = check::of_project(&self.run.settings).collect();
        if commands.is_empty() {
            let checked = tasks
                .iter()
                .filter(|task| task.verify_cmd.is_some())
                .count();
            let why = format!(
                "{claim}, {checked} with a check of its own, but no `verify` is set, so nothing proves the whole"
            );
            return Ok(Ending::new(
                Outcome::Unverified,
                "queue_complete",
                why,
                "look at the work with `ralph report`; set `verify` in ralph.toml to have the next finish proven",
            ));
        }
        let mut site = Site::open(
            &self.run,
            RUN,
            self.run.project.clone(),
            self.run.settings.clone(),
            Vec::new(),
        )
        .await?;
        let check = site.check(Occasion::Whole, &commands, None).await?;
        Ok(match check.passed() {
            true => Ending::new(
                Outcome::Verified,
                "queue_complete",
                format!("{claim} and {} passes on this tree", check.command),
                "`ralph report` shows what each task changed",
            ),
            // If it passed for the last task, it was not red to begin with: something that it needs was not merged.
            false => Ending::new(
                if self.was_green.get() {
                    Outcome::Stuck
                } else {
                    Outcome::Unverified
                },
                "check_failing",
                format!("{claim}, but {}", check.verdict()),
                "add a task that mends it, and run `ralph work` again",
            )
            .with(check.evidence()),
        })
    }

    async fn with_failures(&self, tasks: &[Task], completed: usize) -> Ending {
        let failed: Vec<&Task> = tasks
            .iter()
            .filter(|task| task.status.has_failed())
            .collect();
        let mut details = Vec::new();
        for task in failed.iter().take(20) {
            let branch = format!("ralph/{}", text::slug(&task.id));
            let kept = self
                .run
                .project
                .repo
                .commit_of(&format!("refs/heads/{branch}"))
                .await
                .ok()
                .flatten()
                .map(|_| format!("; its work is on the branch {branch}"));
            details.push(format!(
                "{} `{}`: {}{}",
                task.status.name(),
                task.id,
                task.error.as_ref().unwrap_or(&task.title),
                kept.unwrap_or_default()
            ));
        }
        let blocked = tasks
            .iter()
            .filter(|task| !task.status.is_over())
            .map(|task| {
                format!(
                    "not started `{}`: it needs {}",
                    task.id,
                    task.depends_on
                        .iter()
                        .chain(&task.parent)
                        .cloned()
                        .collect::<Vec<_>>()
                        .join(", ")
                )
            });
        let why = format!(
            "{} failed; {completed} of {} are completed",
            count(failed.len(), "task"),
            tasks.len()
        );
        let next = "`ralph task show ID` gives the cause; mend it, then `ralph task retry ID` and `ralph work`";
        Ending::new(Outcome::Stuck, "tasks_failed", why, next)
            .with(details)
            .with(text::some_of(blocked, 20))
    }
}
