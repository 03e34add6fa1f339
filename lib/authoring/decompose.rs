//! `ralph decompose`: has the worker split a request, and queues the parts.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::import::{MAX_FOR_A_MODEL, document};
use crate::engine::orchestrator::rename;
use crate::engine::{Listener, ask};
use crate::error::problem;
use crate::policy::event::Subtask;
use crate::policy::tasks::{Task, USUAL_PRIORITY};
use crate::project::Project;
use crate::project::queue::{Queue, new_id};
use crate::project::settings::Settings;
use crate::{files, text};

const MOST: usize = 30;

/// `source` is a URL, a file, `-`, or the request itself. Also returns the request's text.
pub async fn split(
    project: &Project,
    source: &str,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<(String, Vec<Subtask>)> {
    let names_a_document = source == "-"
        || document::is_url(source)
        || Path::new(source).is_file()
        || text::re!(r"^[!-~]*(?:/|\.[a-z]{2,4}$)[!-~]*$").is_match(source);
    let request = if names_a_document {
        document::read(source)?.text
    } else {
        source.trim().into()
    };
    if request.is_empty() || request.len() > MAX_FOR_A_MODEL {
        return Err(problem(
            "a request must hold some text, and at most 500 kB",
            "say what to build, or give a document that does",
        ));
    }
    // A queue that cannot be read would waste the call.
    Queue::of(project).read()?;
    let subtasks = ask::once(
        project.clone(),
        Settings {
            dry_run: false,
            ..settings
        },
        listener,
        async |job| job.split(&request, MOST, &[]).await,
    )
    .await?;
    Ok((request, subtasks))
}

/// Writes a file for each subtask under `tasks/`, and queues it.
pub fn queue(project: &Project, request: &str, mut subtasks: Vec<Subtask>) -> Result<Vec<Task>> {
    Queue::of(project).edit(|tasks| {
        let (stem, mut new) = (new_id(tasks), Vec::new());
        rename(&mut subtasks, |number| format!("{stem}-{number}"));
        for subtask in &subtasks {
            let (file, whole) = (
                format!("tasks/{}.md", subtask.id),
                text::ends(request.trim(), 30_000).replace('\n', "\n> "),
            );
            files::create(
                &project.layout.root.join(&file),
                format!(
                    "# {}\n\n{}\n\n## The request that this is one part of\n\n> {whole}\n",
                    subtask.title,
                    subtask.description.trim()
                ),
            )?;
            new.push(Task {
                description: String::new(),
                ..subtask.as_task(&Task {
                    priority: USUAL_PRIORITY,
                    file: Some(file),
                    ..Task::default()
                })
            });
        }
        tasks.extend(new.iter().cloned());
        Ok(new)
    })
}
