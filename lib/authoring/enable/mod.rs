//! `ralph-enable`: adopts an existing repository. It overwrites nothing and commits nothing.

mod check;
mod sources;

use std::path::Path;

use anyhow::Result;

pub use self::check::{CheckResult, CheckRun, try_check};
pub use self::sources::{ItemSource, find_document, sources};
use super::scaffold::{self, Item, Priority, Seed};
use crate::files;
use crate::policy::plan::Plan;
use crate::project::layout::{Layout, SETTINGS_FILES};
use crate::project::settings::{Settings, Source};
use crate::written::Written;

/// What marks an item as optional outside a section of optional items.
const OPTIONAL_MARK: &str = " (optional)";

/// Returns the layout for the project at `root`: nested, unless a flat one has prompt and plan.
pub fn layout_at(root: &Path) -> Layout {
    let found = Layout::at(root);
    let exists = |name: String| found.root.join(name).exists();
    if exists(found.prompt()) && exists(found.plan()) {
        return found;
    }
    Layout {
        base: ".ralph/",
        ..found
    }
}

/// Returns whether the project has its prompt, its plan and its notes for the agent.
pub fn is_enabled(layout: &Layout) -> bool {
    [layout.prompt(), layout.plan(), layout.agent_file()]
        .iter()
        .all(|name| layout.root.join(name).exists())
}

/// Writes the files that the project lacks. A plan that is there already gets the new items at
/// its end.
pub fn write(layout: &Layout, seed: Seed, settings: &Settings) -> Result<Written> {
    let plan_path = layout.root.join(layout.plan());
    if let Some(plan) = files::read(&plan_path)?
        && let Some(extended) = extend_plan(&plan, &seed.items)
    {
        files::rewrite(&plan_path, &extended)?;
    }
    let goal = format!(
        "This is an existing project. Work through the plan in `{}`, in the style of the code \
         that is there, and break nothing that works.",
        layout.plan()
    );
    scaffold::write(layout, &Seed { goal, ..seed }, settings)
}

/// Writes the settings with which plain `ralph` works a plan where it lies. That needs no prompt.
pub fn point_at(layout: &Layout, plan: &str, seed: &Seed, settings: &Settings) -> Result<Written> {
    let mut written = Written::at(&layout.root);
    // The plan's own commands are read anew at each start.
    let with_the_plan = Settings {
        plan: Some(plan.to_owned()),
        ..settings.clone()
    };
    let of_the_plan = layout.read_sound_plan(&with_the_plan)?.checks;
    let mut checks = seed.checks.clone();
    checks.retain(|check| !of_the_plan.contains(check));
    scaffold::write_settings(&mut written, &checks, &seed.tools, settings)?;
    if is_pointed_at_a_plan(settings) {
        return Ok(written);
    }
    // The owner's own file is left alone.
    let [weaker, _] = SETTINGS_FILES;
    let name = written.created.last().cloned().unwrap_or(weaker.to_owned());
    let path = layout.root.join(&name);
    let rest = files::read(&path)?.unwrap_or_default();
    let comment = "# The plan, which Ralph works and ticks where it lies.";
    let line = format!("plan = {}", serde_json::json!(plan));
    files::rewrite(&path, &format!("{comment}\n{line}\n\n{rest}"))?;
    if written.created.is_empty() {
        written.created.push(name);
    }
    Ok(written)
}

/// Returns whether the project's settings file names a plan.
pub fn is_pointed_at_a_plan(settings: &Settings) -> bool {
    matches!(
        settings.given.get("plan"),
        Some((_, Source::ProjectFile(_)))
    )
}

/// Returns the plan with a last section for the items that it lacks, or `None` if it has them all.
fn extend_plan(plan: &str, items: &[Item]) -> Option<String> {
    let present = Plan::parse(plan, &[]).items;
    let mut new_lines = String::new();
    for item in items {
        let text = scaffold::one_line(&item.text);
        let is_present = present
            .iter()
            .any(|old| old.text.trim_end_matches(OPTIONAL_MARK) == text);
        if is_present {
            continue;
        }
        let tick = if item.done { 'x' } else { ' ' };
        let mark = match item.priority {
            Priority::Optional => OPTIONAL_MARK,
            _ => "",
        };
        new_lines.push_str(&format!("- [{tick}] {text}{mark}\n"));
    }
    if new_lines.is_empty() {
        return None;
    }
    Some(format!("{}\n\n## Imported\n\n{new_lines}", plan.trim_end()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLAN: &str = "\
- [x] Cart
- [ ] Gift cards (optional)
";

    #[test]
    fn only_new_items_are_added_to_a_plan() {
        let items = ["Cart", "Taxes"].map(Item::new);
        let expected = format!("{PLAN}\n## Imported\n\n- [ ] Taxes\n");
        assert_eq!(extend_plan(PLAN, &items), Some(expected));
    }

    #[test]
    fn a_plan_that_has_all_items_is_left_alone() {
        let items = ["Cart", "Gift cards"].map(Item::new);
        assert_eq!(extend_plan(PLAN, &items), None);
    }
}
