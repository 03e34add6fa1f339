//! `ralph-import`: turns a requirements document into a project.
//!
//! Nothing is written until all of it is known, so an import that fails leaves nothing behind.

pub(super) mod document;
pub mod outline;
mod planning;
mod task_list;

use std::path::{self, Path, PathBuf};
use std::rc::Rc;

use anyhow::Result;

use super::planner::Caveat;
use super::scaffold::{self, Item};
use crate::error::problem;
use crate::policy::budget::Spent;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::recorder::Listener;
use crate::text::re;
use crate::written::Written;

/// Where the new project keeps the document's text.
const REQUIREMENTS: &str = "specs/requirements.md";
/// Matches a name that the source cannot keep: a hidden one, or one of Ralph's, as `PROMPT.md`.
const RESERVED_NAME: &str =
    r"(?i)^(?:\.|PROMPT\.md$|@?fix_plan\.md$|@AGENT\.md$|ralph\.toml$|specs$|logs$)";

/// What an import made.
pub struct Imported {
    pub written: Written,
    pub items: Vec<Item>,
    /// How many of the document's list entries are in none of those items. The plan has them
    /// under Optional.
    pub uncovered: usize,
    /// The project's `verify`, which may be empty.
    pub checks: Vec<String>,
    /// The project's `allowed_tools`.
    pub tools: Vec<String>,
    pub caveats: Vec<Caveat>,
    pub spent: Spent,
}

/// Makes a project from the document at `source`, in `folder` or else in one named after it.
///
/// With a `listener` for its call, the planner writes the plan. Without one, no call is made, and
/// the document's own lists become the plan.
pub async fn import(
    source: &str,
    folder: Option<PathBuf>,
    mut settings: Settings,
    listener: Option<Rc<dyn Listener>>,
) -> Result<Imported> {
    let document = document::read(source)?;
    make_paths_absolute(&mut settings.command)?;
    let folder = folder.unwrap_or_else(|| folder_named_after(&document.name));
    check_is_no_project(&folder)?;

    let listed = outline::items(&document.text);
    let planned = match listener {
        Some(listener) => planning::by_planner(&document.text, listed, &settings, listener).await?,
        None => planning::from_lists(listed)?,
    };

    let mut seed = planned.seed;
    if seed.checks.is_empty() {
        seed.checks = settings.verify.clone();
    }
    if seed.checks.is_empty()
        && let Some(plan) = outline::as_a_plan(&document.text)
    {
        seed.checks = plan.checks;
    }
    let planned_items = seed.items.clone();
    let uncovered = planned.uncovered.len();
    seed.items.extend(planned.uncovered);
    let original = path_for_original(&document.name, &folder);
    let extra = [
        (REQUIREMENTS, document.text.as_bytes()),
        (&original, &document.bytes),
    ];
    Ok(Imported {
        items: planned_items,
        uncovered,
        checks: seed.checks.clone(),
        tools: seed.tools.clone(),
        caveats: planned.caveats,
        spent: planned.spent,
        written: scaffold::setup(&folder, seed, &settings, &extra).await?,
    })
}

/// Makes the paths in the worker's command absolute, since the worker runs in other folders.
fn make_paths_absolute(command: &mut [String]) -> Result<()> {
    for word in command {
        if word.contains(['/', '.']) && Path::new(word).is_file() {
            *word = path::absolute(&word)?.display().to_string();
        }
    }
    Ok(())
}

fn folder_named_after(file_name: &str) -> PathBuf {
    let stem = Path::new(file_name).file_stem();
    stem.unwrap_or_default().into()
}

fn check_is_no_project(folder: &Path) -> Result<()> {
    let layout = Layout::at(folder);
    let project_files = [layout.prompt(), layout.plan(), REQUIREMENTS.into()];
    let has_any = project_files.iter().any(|name| folder.join(name).exists());
    if !has_any && !folder.is_file() {
        return Ok(());
    }
    let folder = folder.display();
    Err(problem(
        format!("{folder} exists already, and an import overwrites nothing"),
        "give another NAME; or add the document's tasks to that project with \
         `ralph-enable --force --prd FILE`",
    ))
}

/// Returns where the project keeps the document as it came: under its own name, if that is free.
fn path_for_original(name: &str, folder: &Path) -> String {
    if re!(RESERVED_NAME).is_match(name) || folder.join(name).exists() {
        format!("specs/source-{name}")
    } else {
        name.into()
    }
}
