//! `ralph task` and `ralph decompose`.

use crate::view::lines::{Line, Tone};
use crate::view::words;
use anyhow::Result;
use ralph::authoring::decompose;
use ralph::engine::queue::results;
use ralph::error::problem;
use ralph::journal::{Journal, lock};
use ralph::policy::event::Event;
use ralph::policy::tasks::{self, Status, Task, USUAL_PRIORITY};
use ralph::project::Project;
use ralph::project::queue::{self, Queue};
use ralph::text::{self, count};
use serde_json::json;

use crate::args::Flags;
use crate::args::task::{AddArgs, TaskCommand};
use crate::view::console::{self, Console, err, out, say, show};

impl AddArgs {
    fn into_task(mut self) -> Result<Task> {
        let agent = self
            .more
            .pop_if(|word| ["worker", "orchestrator"].contains(&word.to_lowercase().as_str()));
        let priority = self
            .more
            .pop_if(|word| word.starts_with(['P', 'p']) && tasks::priority(word).is_ok())
            .and_then(|word| tasks::priority(&word).ok());
        if let Some(extra) = self.more.get(1) {
            return Err(problem(
                format!(
                    "`{}` is neither a priority nor an agent",
                    text::line(extra, 80)
                ),
                "give: \"title\" [\"description\"] [P0…P9] [worker|orchestrator]",
            ));
        }
        let trimmed = |text: Option<String>| {
            text.map(|text| text.trim().to_owned())
                .filter(|text| !text.is_empty())
        };
        Ok(Task {
            title: trimmed(Some(self.title))
                .ok_or_else(|| problem("a task needs a title", "say in a few words what to do"))?,
            description: trimmed(self.description.or(self.more.pop())).unwrap_or_default(),
            priority: self.priority.or(priority).unwrap_or(USUAL_PRIORITY),
            complex: self
                .agent
                .or(agent)
                .is_some_and(|agent| agent.eq_ignore_ascii_case("orchestrator")),
            verify_cmd: trimmed(self.verify),
            depends_on: self
                .depends_on
                .into_iter()
                .filter_map(|id| trimmed(Some(id)))
                .collect(),
            max_retries: self.max_retries,
            file: trimmed(self.file),
            worker: self.worker,
            model: trimmed(self.model),
            effort: self.effort.map(|effort| effort.name().into()),
            max_cost: self.max_cost,
            ..Task::default()
        })
    }
}

pub fn table<'a>(tasks: impl IntoIterator<Item = &'a Task>) {
    let rows = tasks.into_iter().map(|task| {
        [
            task.id.clone(),
            task.status.name().into(),
            format!("P{}", task.priority),
            task.title.clone(),
            task.depends_on.join(", "),
        ]
    });
    console::table(["Task", "State", "Priority", "Title", "Depends on"], rows);
}

pub fn run(project: &Project, command: TaskCommand, as_json: bool) -> Result<u8> {
    let queue = Queue::of(project);
    let answer = |task: &Task, plain: &dyn Fn()| {
        if as_json {
            console::json(task)
        } else {
            plain()
        }
    };
    let change = |id: &str, change: &dyn Fn(&mut Vec<Task>) -> Result<()>| -> Result<()> {
        let journal = Journal::existing(&project.repo.store)?
            .filter(|_| lock::is_running(&project.repo.store));
        if journal
            .as_ref()
            .is_some_and(|journal| journal.state.run.running().any(|row| row.id == id))
        {
            return Err(problem(
                format!("`{id}` is running, so its run decides how it ends"),
                "guide it with `ralph steer --task ID \"…\"`, or end the run with `ralph stop` first",
            ));
        }
        let task = queue.edit(|tasks| {
            let task = change(tasks).and_then(|()| queue::find(tasks, id).cloned())?;
            if let Some(mut journal) = journal {
                journal.append(
                    id,
                    Event::TaskChanged {
                        title: task.title.clone(),
                        status: task.status,
                    },
                    &mut |_, _| {},
                )?;
            }
            Ok(task)
        })?;
        answer(&task, &|| {
            say("Task", format!("{id} is {}", task.status.name()))
        });
        Ok(())
    };
    let mark = |id: &str, status, error: Option<String>| {
        change(id, &|tasks| {
            queue::find(tasks, id).map(|task| (task.status, task.error) = (status, error.clone()))
        })
    };
    match command {
        TaskCommand::Add(add) => {
            let task = add.into_task()?;
            let task = queue.edit(|tasks| {
                task.depends_on
                    .iter()
                    .try_for_each(|id| queue::find(tasks, id).map(drop))?;
                tasks.push(Task {
                    id: queue::new_id(tasks),
                    ..task
                });
                Ok(tasks[tasks.len() - 1].clone())
            })?;
            answer(&task, &|| out(&task.id));
        }
        TaskCommand::List => {
            let tasks = queue.read()?;
            if as_json {
                console::json(&tasks)
            } else {
                table(&tasks)
            }
            queue::check(&tasks)?;
        }
        TaskCommand::Next => {
            let tasks = queue.read()?;
            queue::check(&tasks)?;
            let running: Vec<String> = tasks
                .iter()
                .filter(|task| task.status.is_under_way())
                .map(|task| task.id.clone())
                .collect();
            match tasks::ready(
                &tasks,
                if lock::is_running(&project.repo.store) {
                    &running
                } else {
                    &[]
                },
            )
            .first()
            {
                Some(task) => answer(task, &|| {
                    out(text::line(
                        &format!("{} P{} {}", task.id, task.priority, task.title),
                        400,
                    ))
                }),
                None if as_json => out("null"),
                None => err("no task is ready"),
            }
        }
        TaskCommand::Show { id } => {
            show_task(project, queue::find(&mut queue.read()?, &id)?, as_json)?
        }
        TaskCommand::Complete { id } => mark(&id, Status::Completed, None)?,
        TaskCommand::Fail { id, reason } => mark(
            &id,
            Status::Failed,
            Some(text::line(&reason, 2000)).filter(|reason| !reason.is_empty()),
        )?,
        TaskCommand::Retry { id } => change(&id, &|tasks| {
            queue::retry(tasks, &id);
            Ok(())
        })?,
    }
    Ok(0)
}

fn show_task(project: &Project, task: &Task, as_json: bool) -> Result<()> {
    let journal = Journal::existing(&project.repo.store)?;
    let ended = journal
        .map(|journal| results(&journal, |id| if id == task.id { usize::MAX } else { 0 }))
        .transpose()?
        .and_then(|mut all| all.remove(&task.id));
    if as_json {
        let mut whole = json!(task);
        (whole["result"], whole["ending"], whole["spent"]) = ended
            .map(|ended| (json!(ended.result), json!(ended.ending), json!(ended.spent)))
            .unwrap_or_default();
        console::json(&whole);
        return Ok(());
    }
    show(
        &Line::new(Tone::Good, "Task", format!("{}: {}", task.id, task.title))
            .with(task.description.lines()),
    );
    let kind = if task.complex { ", complex" } else { "" };
    show(
        &Line::new(
            if task.status.has_failed() {
                Tone::Bad
            } else {
                Tone::Good
            },
            "State",
            format!("{}, P{}{kind}", task.status.name(), task.priority),
        )
        .with(&task.error),
    );
    let fields = [
        ("Check", task.verify_cmd.clone()),
        ("Depends on", Some(task.depends_on.join(", "))),
        ("Part of", task.parent.clone()),
        ("File", task.file.clone()),
    ];
    fields
        .into_iter()
        .filter_map(|(label, value)| Some((label, value.filter(|value| !value.is_empty())?)))
        .for_each(|(label, value)| say(label, value));
    if let Some(ended) = ended {
        show(
            &Line::new(ended.ending.outcome.into(), "Ended", &ended.ending.why)
                .with(&ended.ending.details)
                .with([format!(
                    "{}, {}",
                    count(ended.spent.loops, "loop"),
                    words::total_cost(&ended.spent)
                )]),
        );
        out(format!("\n{}", text::plain(&ended.result)));
    }
    Ok(())
}

pub async fn decompose(source: &str, flags: &Flags) -> Result<u8> {
    let (project, settings) = super::project_with(flags).await?;
    let (dry_run, console) = (settings.dry_run, Console::new(&settings, false));
    let (request, subtasks) = decompose::split(&project, source, settings, console).await?;
    if dry_run {
        for task in &subtasks {
            let after = (!task.depends_on.is_empty())
                .then(|| format!("after {}", task.depends_on.join(", ")));
            show(
                &Line::new(Tone::Good, &task.id, &task.title)
                    .with(task.description.lines())
                    .with(after)
                    .with(task.verify.iter().map(|check| format!("check: {check}"))),
            );
        }
        say("Dry run", "nothing was written or queued");
    } else {
        table(&decompose::queue(&project, &request, subtasks)?);
        say("Next", "read their files in tasks/, then run `ralph work`");
    }
    Ok(0)
}
