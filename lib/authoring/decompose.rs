//! `ralph decompose`: has the worker split a request, and queues the parts.

use std::path::Path;
use std::rc::Rc;

use anyhow::Result;

use super::MAX_QUESTION_BYTES;
use super::import::document;
use crate::engine::question::ask_for_subtasks;
use crate::error::problem;
use crate::policy::event::Subtask;
use crate::policy::tasks::{Task, USUAL_PRIORITY};
use crate::project::Project;
use crate::project::queue::{Queue, new_id};
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::{files, text};

const MAX_SUBTASKS: usize = 30;
/// How much of the whole request each part's file repeats.
const MAX_QUOTED_BYTES: usize = 30_000;
/// Matches one word that has a slash or a file extension, such as `docs/prd` or `prd.md`.
const PATH_LIKE: &str = r"^[!-~]*(?:/|\.[a-z]{2,4}$)[!-~]*$";

/// Asks the worker to split a request. Returns the request's text, and its parts.
///
/// `source` is a URL, a file, `-` for stdin, or the request itself.
pub async fn split(
    project: &Project,
    source: &str,
    mut settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<(String, Vec<Subtask>)> {
    let request = read_request(source)?;
    // A queue that cannot be read would waste the call.
    Queue::of(project).read()?;
    // A dry run of this command makes the call too. It only queues nothing.
    settings.dry_run = false;
    let subtasks =
        ask_for_subtasks(project.clone(), settings, listener, &request, MAX_SUBTASKS).await?;
    Ok((request, subtasks))
}

fn read_request(source: &str) -> Result<String> {
    let request = if names_a_document(source) {
        document::read(source)?.text
    } else {
        source.trim().into()
    };
    if request.is_empty() || request.len() > MAX_QUESTION_BYTES {
        return Err(problem(
            "a request must hold some text, and at most 500 kB",
            "say what to build, or give a document that does",
        ));
    }
    Ok(request)
}

/// Returns whether `source` names a document. A mistyped path counts, so that it gives an error,
/// and is not taken for the request.
fn names_a_document(source: &str) -> bool {
    source == document::STDIN
        || document::is_url(source)
        || Path::new(source).is_file()
        || text::re!(PATH_LIKE).is_match(source)
}

/// Writes a file under `tasks/` for each subtask, and queues it. Returns the new tasks.
pub fn queue(project: &Project, request: &str, subtasks: Vec<Subtask>) -> Result<Vec<Task>> {
    Queue::of(project).edit(|queued| {
        let prefix = new_id(queued);
        let mut added = Vec::new();
        for subtask in &subtasks {
            let id = format!("{prefix}-{}", subtask.id);
            let file = format!("tasks/{id}.md");
            let path = project.layout.root.join(&file);
            files::create(&path, task_file(subtask, request))?;

            let earlier = subtask.depends_on.iter();
            added.push(Task {
                id,
                title: subtask.title.clone(),
                priority: USUAL_PRIORITY,
                file: Some(file),
                verify_cmd: subtask.verify.as_ref().map(|check| check.trim().into()),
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
    let description = subtask.description.trim();
    let quoted = text::ends(request.trim(), MAX_QUOTED_BYTES).replace('\n', "\n> ");
    format!("# {title}\n\n{description}\n\n## The request that this is one part of\n\n> {quoted}\n")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::names_a_document;

    #[rstest]
    #[case::stdin("-", true)]
    #[case::a_url("https://example.com/prd", true)]
    #[case::a_missing_file("no-such-file.md", true)]
    #[case::a_sentence_with_a_path("Rewrite src/cart.rs", false)]
    #[case::a_word("refactor", false)]
    fn a_document_is_told_from_a_request(#[case] source: &str, #[case] expected: bool) {
        assert_eq!(names_a_document(source), expected);
    }
}
