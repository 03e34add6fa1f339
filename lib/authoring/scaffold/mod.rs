//! Writes a project's first files, and never over one that is there.

mod item;
mod settings_file;

use std::path::Path;

use anyhow::Result;
use serde_json::{Value, json};

pub use self::item::{Item, Priority};
pub(super) use self::item::{MAX_COMMAND_BYTES, escape_blanks, one_line};
pub(super) use self::settings_file::{set_checks, write_settings};
use crate::error::problem;
use crate::project::layout::{Layout, PLACEHOLDER};
use crate::project::settings::Settings;
use crate::written::Written;
use crate::{files, folders, text};

const MAX_NAME_BYTES: usize = 200;

/// What a project starts from. An empty goal or plan becomes a blank for its owner to fill.
#[derive(Default)]
pub struct Seed {
    pub name: String,
    pub goal: String,
    pub items: Vec<Item>,
    /// The commands for the setting `verify`.
    pub checks: Vec<String>,
    /// The permission rules for the setting `allowed_tools`.
    pub tools: Vec<String>,
}

/// `ralph-setup`: makes a project in `folder`, named after it, and commits its files.
///
/// `extra` holds the names and contents of more files for that commit.
pub async fn setup(
    folder: &Path,
    seed: Seed,
    settings: &Settings,
    extra: &[(&str, &[u8])],
) -> Result<Written> {
    let layout = prepare_folder(folder)?;
    let seed = Seed {
        name: folders::name_of(&layout.root),
        ..seed
    };

    let mut written = Written::at(&layout.root);
    for (name, content) in extra {
        written.file(name, content)?;
    }
    write_project_files(&mut written, &layout, &seed, settings)?;
    if !written.created.iter().any(|name| name == "README.md") {
        written.file("README.md", format!("# {}\n", seed.name))?;
    }
    written.commit().await?;
    Ok(written)
}

/// Writes those of a project's files that it lacks, and commits nothing.
pub(super) fn write(layout: &Layout, seed: &Seed, settings: &Settings) -> Result<Written> {
    let mut written = Written::at(&layout.root);
    write_project_files(&mut written, layout, seed, settings)?;
    Ok(written)
}

/// Makes `folder` if need be, and returns its layout: flat, unless it has a nested one already.
fn prepare_folder(folder: &Path) -> Result<Layout> {
    if folder.as_os_str().is_empty() || folder.is_file() {
        return Err(problem(
            format!("`{}` cannot be a project's folder", folder.display()),
            "give the name of a new folder",
        ));
    }
    folders::create(folder)?;
    let nested = Layout {
        root: folder.canonicalize()?,
        base: ".ralph/",
    };
    if nested.root.join(nested.prompt()).exists() {
        Ok(nested)
    } else {
        Ok(Layout { base: "", ..nested })
    }
}

fn write_project_files(
    written: &mut Written,
    layout: &Layout,
    seed: &Seed,
    settings: &Settings,
) -> Result<()> {
    let values = json!({
        "name": text::line(&seed.name, MAX_NAME_BYTES),
        "goal": goal_or_blank(&seed.goal),
        "base": layout.base,
        "plan": layout.plan(),
        "agent": layout.agent_file(),
        "checks": seed.checks,
        "sections": plan_sections(&seed.items),
    });
    written.template(&layout.plan(), "project/fix_plan.md", &values)?;
    written.template(&layout.agent_file(), "project/AGENT.md", &values)?;
    if files::walk(&layout.own("specs")).is_empty() {
        let readme = format!("{}specs/README.md", layout.base);
        written.template(&readme, "project/specs.md", ())?;
    }
    write_settings(written, &seed.checks, &seed.tools, settings)?;
    written.template(&layout.prompt(), "project/PROMPT.md", &values)
}

fn goal_or_blank(goal: &str) -> String {
    if goal.is_empty() {
        let what = "what to build, for whom, in which language, and how you will know that it \
                    is done";
        return blank(what);
    }
    escape_blanks(goal.trim())
}

/// Returns a title and its items for each priority, as the plan's template takes them.
fn plan_sections(items: &[Item]) -> Vec<Value> {
    let mut sections = Vec::new();
    for priority in Priority::ALL {
        let members = items.iter().filter(|item| item.priority == priority);
        let mut members: Vec<String> = members.map(Item::markdown).collect();
        if items.is_empty() && priority == Priority::High {
            let what = "the first small piece of work, and then a line for each further one";
            members.push(format!("- [ ] {}", blank(what)));
        }
        sections.push(json!({ "title": priority.heading(), "items": members }));
    }
    sections
}

/// Returns a blank that asks the owner to write `what`. No run starts while one is left.
fn blank(what: &str) -> String {
    format!("{PLACEHOLDER} {what}]]")
}
