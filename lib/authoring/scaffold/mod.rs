//! Writes a project's first files, and never over one that is there.

mod settings_file;

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(super) use self::settings_file::write_settings;
use crate::error::problem;
use crate::project::layout::{Layout, PLACEHOLDER};
use crate::project::settings::Settings;
use crate::written::Written;
use crate::{files, folders, text};

const MAX_ITEM_BYTES: usize = 20_000;
const MAX_NAME_BYTES: usize = 200;

/// The section of the plan that an item goes in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    #[default]
    #[serde(alias = "High")]
    High,
    #[serde(alias = "Medium")]
    Medium,
    #[serde(alias = "Low")]
    Low,
    #[serde(alias = "Optional")]
    Optional,
}

impl Priority {
    const ALL: [Self; 4] = [Self::High, Self::Medium, Self::Low, Self::Optional];

    fn heading(self) -> &'static str {
        match self {
            Self::High => "High Priority",
            Self::Medium => "Medium Priority",
            Self::Low => "Low Priority",
            Self::Optional => "Optional",
        }
    }
}

/// An item for a new plan. A model that plans an import answers with these, as JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub text: String,
    /// How one can tell that it is done, if that is known.
    pub done_when: String,
    pub priority: Priority,
    /// Whether its source had ticked it already. A model cannot say so.
    #[serde(skip_deserializing)]
    pub done: bool,
    /// The numbers, from 1, of the document's list entries that it takes care of.
    pub covers: Vec<usize>,
}

impl Item {
    /// Makes an open item of high priority.
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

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
    let mut items = items.to_vec();
    for item in &mut items {
        item.text = one_line(&item.text);
        item.done_when = one_line(&item.done_when);
    }
    if items.is_empty() {
        let first = blank("the first small piece of work, and then a line for each further one");
        items.push(Item::new(first));
    }

    let mut sections = Vec::new();
    for priority in Priority::ALL {
        let members: Vec<&Item> = items
            .iter()
            .filter(|item| item.priority == priority)
            .collect();
        sections.push(json!({ "title": priority.heading(), "items": members }));
    }
    sections
}

/// Returns a blank that asks the owner to write `what`. No run starts while one is left.
fn blank(what: &str) -> String {
    format!("{PLACEHOLDER} {what}]]")
}

/// Keeps text that came from elsewhere from being read as a blank.
fn escape_blanks(text: &str) -> String {
    text.replace(PLACEHOLDER, "[[ WRITE:")
}

/// Returns the text as one line of a plan, which opens no comment and holds no blank.
pub(super) fn one_line(text: &str) -> String {
    let line = text::line(text, MAX_ITEM_BYTES);
    escape_blanks(&line.replace("<!--", "&lt;!--"))
}
