//! `ralph-import`: turns a requirements document into a project. Nothing is written until all of it is known.

pub mod document;
mod docx;
pub mod outline;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use self::document::Document;
use super::scaffold::{self, Item, Priority, Seed};
use crate::engine::Listener;
use crate::engine::ask::{self, Complaint};
use crate::error::problem;
use crate::policy::tasks::Phase;
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::templates;
use crate::workspace::git::Repo;
use crate::written::Written;

/// About what a model can read at once.
pub(super) const MAX_FOR_A_MODEL: usize = 500_000;
const EXTRACTED: &str = "specs/requirements.md";

pub struct Imported {
    pub written: Written,
    pub items: usize,
    /// The document's list entries that are in none of the model's items. They stand under Optional.
    pub uncovered: usize,
}

#[derive(Deserialize)]
struct Answer {
    goal: String,
    items: Vec<Item>,
}

fn accept(answer: &str) -> Result<Answer, Complaint> {
    let answer: Answer = ask::parse(answer)?;
    if answer.goal.trim().is_empty()
        || answer
            .items
            .iter()
            .all(|item| item.priority == Priority::Optional)
    {
        return Err("it must have a `goal`, and at least one item that is not optional".into());
    }
    match answer
        .items
        .iter()
        .position(|item| item.text.trim().is_empty() || item.done_when.trim().is_empty())
    {
        Some(place) => Err(format!(
            "item {} lacks its `text` or its `done_when`",
            place + 1
        )),
        None => Ok(answer),
    }
}

/// Without a `listener` for a worker's call, the document's own lists become the plan.
pub async fn import(
    source: &str,
    folder: Option<PathBuf>,
    mut settings: Settings,
    listener: Option<Rc<dyn Listener>>,
) -> Result<Imported> {
    let document = document::read(source)?;
    // The worker runs in other folders, where a relative path to it would lead nowhere.
    for word in settings
        .command
        .iter_mut()
        .filter(|word| Path::new(word).is_file() && word.contains(['/', '.']))
    {
        *word = std::path::absolute(&word)?.display().to_string();
    }
    let folder = folder.unwrap_or_else(|| {
        Path::new(&document.name)
            .file_stem()
            .unwrap_or_default()
            .into()
    });
    let present = Layout::at(&folder);
    if folder.is_file()
        || [present.prompt(), present.plan(), EXTRACTED.into()]
            .iter()
            .any(|name| folder.join(name).exists())
    {
        return Err(problem(
            format!(
                "{} exists already, and an import overwrites nothing",
                folder.display()
            ),
            "give another NAME; or add the document's tasks to that project with `ralph-enable --force --prd FILE`",
        ));
    }
    let (mut items, mut uncovered) = (outline::items(&document.text), 0);
    let mut goal = format!(
        "Build what `{EXTRACTED}` asks for. The plan holds its lists; its prose counts too, so add to the plan whatever that requires."
    );
    if let Some(listener) = listener {
        let answer = ask_for_plan(&document, &items, settings.clone(), listener).await?;
        let covered: HashSet<usize> = answer
            .items
            .iter()
            .flat_map(|item| item.covers.clone())
            .collect();
        let rest = items
            .into_iter()
            .zip(1..)
            .filter(|(_, number)| !covered.contains(number));
        let rest: Vec<Item> = rest
            .map(|(item, _)| Item {
                priority: Priority::Optional,
                ..Item::new(format!(
                    "From the document, in no item above: {}",
                    item.text
                ))
            })
            .collect();
        (goal, uncovered, items) = (
            format!(
                "{}\n\nThe whole of the requirements is in `{EXTRACTED}`.",
                answer.goal.trim()
            ),
            rest.len(),
            [answer.items, rest].concat(),
        );
    } else if items.iter().all(|item| item.priority == Priority::Optional) {
        return Err(problem(
            "the document has no list of things to do",
            "leave out `--no-model`, so that the worker plans it; or give it a list",
        ));
    }
    let is_ours = crate::text::re!(
        r"(?i)^(?:\.|PROMPT\.md$|@?fix_plan\.md$|@AGENT\.md$|ralph\.toml$|specs$|logs$)"
    )
    .is_match(&document.name)
        || folder.join(&document.name).exists();
    let kept = if is_ours {
        format!("specs/source-{}", document.name)
    } else {
        document.name.clone()
    };
    let (count, seed) = (
        items.len() - uncovered,
        Seed {
            goal,
            items,
            checks: settings.verify.clone(),
            ..Seed::default()
        },
    );
    let written = scaffold::setup(
        &folder,
        seed,
        &settings,
        &[
            (EXTRACTED, document.text.as_bytes()),
            (&kept, &document.bytes),
        ],
    )
    .await?;
    Ok(Imported {
        written,
        items: count,
        uncovered,
    })
}

async fn ask_for_plan(
    document: &Document,
    listed: &[Item],
    settings: Settings,
    listener: Rc<dyn Listener>,
) -> Result<Answer> {
    if document.text.len() > MAX_FOR_A_MODEL {
        return Err(problem(
            "the document's text is over 500 kB, which is more than a model reads at once",
            "import it in parts, or with `--no-model`",
        ));
    }
    let listed: Vec<String> = listed
        .iter()
        .map(|item| crate::text::head(&item.text, 120))
        .collect();
    let question = templates::render(
        "prompts/import.md",
        json!({ "listed": listed, "document": document.text }),
    )?;
    let scratch = tempfile::tempdir()?;
    let empty = scratch.path().join("import");
    std::fs::create_dir(&empty)?;
    let project = Project {
        layout: Layout::at(&empty),
        repo: Repo::private(&empty, scratch.path()),
    };
    ask::once(project, settings, listener, async |job| {
        job.ask(Phase::Plan, &question, accept).await
    })
    .await
}
