//! `ralph decompose`: has the planner split a request, and queues the parts.

use std::rc::Rc;

use anyhow::Result;

use super::planner::{Brief, Caveat, Planner, ProposedItem, Purpose, Request};
use crate::policy::answers;
use crate::policy::budget::Spent;
use crate::policy::event::Subtask;
use crate::policy::tasks::{Task, USUAL_PRIORITY};
use crate::project::Project;
use crate::project::queue::{Queue, new_id};
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::{files, text};

/// How much of the whole request each part's file repeats.
const MAX_QUOTED_BYTES: usize = 30_000;

/// A request and its parts, which are not queued yet.
pub struct Split {
    request: String,
    /// Their ids count from 1.
    pub subtasks: Vec<Subtask>,
    pub caveats: Vec<Caveat>,
    pub spent: Spent,
}

/// Asks the planner to split a request.
///
/// `source` is a URL, a file, `-` for stdin, or the request itself.
pub async fn split(
    project: &Project,
    source: &str,
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Split> {
    let brief = Brief {
        purpose: Purpose::Queue,
        request: Request::read(source)?.text,
        ..Brief::default()
    };
    // A queue that cannot be read would waste the call.
    Queue::of(project).read()?;
    let mut planner = Planner::new(project.clone(), settings, listener);
    let proposal = planner.propose(&brief).await?;

    let mut subtasks: Vec<Subtask> = proposal.items.into_iter().map(subtask).collect();
    answers::rename(&mut subtasks, |number| number.to_string());
    Ok(Split {
        request: brief.request,
        subtasks,
        caveats: proposal.caveats,
        spent: planner.spent,
    })
}

fn subtask(item: ProposedItem) -> Subtask {
    let mut description = item.details;
    if !item.done_when.is_empty() {
        description += &format!("\n\nProof: {}", item.done_when);
    }
    Subtask {
        id: item.id,
        title: text::line(&item.text, answers::MAX_TITLE_BYTES),
        description: description.trim().into(),
        depends_on: item.depends_on.unwrap_or_default(),
        verify: item.check,
        agent: None,
    }
}

/// Writes a file under `tasks/` for each subtask, and queues it. Returns the new tasks.
pub fn queue(project: &Project, split: &Split) -> Result<Vec<Task>> {
    Queue::of(project).edit(|queued| {
        let prefix = new_id(queued);
        let mut added = Vec::new();
        for subtask in &split.subtasks {
            let id = format!("{prefix}-{}", subtask.id);
            let file = format!("tasks/{id}.md");
            let path = project.layout.root.join(&file);
            files::create(&path, task_file(subtask, &split.request))?;

            let earlier = subtask.depends_on.iter();
            added.push(Task {
                id,
                title: subtask.title.clone(),
                priority: USUAL_PRIORITY,
                file: Some(file),
                verify_cmd: subtask.verify.clone(),
                depends_on: earlier.map(|number| format!("{prefix}-{number}")).collect(),
                ..Task::default()
            });
        }
        queued.extend_from_slice(&added);
        Ok(added)
    })
}

/// Returns the text of a subtask's file, which ends with the whole request as a quotation.
fn task_file(subtask: &Subtask, request: &str) -> String {
    let title = &subtask.title;
    let description = &subtask.description;
    let quoted = text::ends(request.trim(), MAX_QUOTED_BYTES).replace('\n', "\n> ");
    format!("# {title}\n\n{description}\n\n## The request that this is one part of\n\n> {quoted}\n")
}
