//! A plan that is worked where it lies, as another tool or a person has written it.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde_json::json;

use super::{Layout, PLACEHOLDER};
use crate::error::problem;
use crate::folders::{children, name_of};
use crate::policy::plan::{Format, Plan};
use crate::project::settings::Settings;
use crate::{files, templates, text};

/// The folders in which spec-kit, Kiro and OpenSpec make a folder for each piece of work.
const FOLDERS_OF_FEATURES: [&str; 3] = ["specs", ".kiro/specs", "openspec/changes"];
/// The folder of ralphex's plans. Finished ones move into a folder below it.
const FOLDER_OF_PLANS: &str = "docs/plans";
/// The places in which other plans usually lie.
const USUAL_PLANS: [&str; 7] = [
    "prd.json",
    "scripts/ralph/prd.json",
    "tasks/prd.json",
    ".taskmaster/tasks/tasks.json",
    "tasks/tasks.json",
    "tasks.json",
    "tasks.md",
];

/// The specifications that those tools put beside a plan, those that matter most first.
const SPECS_BESIDE_IT: [&str; 11] = [
    "spec.md",
    "requirements.md",
    "bugfix.md",
    "proposal.md",
    "prd.md",
    "design.md",
    "plan.md",
    "data-model.md",
    "research.md",
    "quickstart.md",
    "progress.txt",
];
/// The folders of further specifications, from the plan's folder.
const SPEC_FOLDERS_BESIDE_IT: [&str; 2] = ["specs", "contracts"];
/// The rules that those tools keep for a whole project, from its root.
const RULES_OF_THE_PROJECT: [&str; 4] = [
    ".specify/memory/constitution.md",
    ".kiro/steering",
    "openspec/project.md",
    ".taskmaster/docs",
];
const MAX_SPECS: usize = 40;

impl Layout {
    /// Returns the plans of other tools that have open items, the latest first.
    pub fn plans_of_other_tools(&self) -> Vec<String> {
        let mut paths: Vec<PathBuf> = USUAL_PLANS.map(|name| self.root.join(name)).into();
        for folder in FOLDERS_OF_FEATURES {
            let features = children(&self.root.join(folder));
            paths.extend(features.iter().map(|feature| feature.join("tasks.md")));
        }
        paths.extend(children(&self.root.join(FOLDER_OF_PLANS)));
        paths.retain(|path| {
            let text = files::read(path).ok().flatten().unwrap_or_default();
            Plan::parse(&text, &[]).open().next().is_some()
        });
        // In a fresh clone all have one time. Their names tend to start with a number or a date.
        paths.sort_by_key(|path| Reverse((files::modified(path), path.clone())));
        paths.iter().map(|path| self.relative(path)).collect()
    }

    /// Returns the specifications that belong to the chosen plan, from the root.
    pub(crate) fn specs_of_the_plan(&self, settings: &Settings) -> Vec<String> {
        let Some(plan) = settings.plan.as_ref().map(|name| self.root.join(name)) else {
            return Vec::new();
        };
        let folder = plan.parent().unwrap_or(&self.root);
        let beside_it = children(folder);
        let mut paths = Vec::new();
        for name in SPECS_BESIDE_IT {
            let is_it = |path: &&PathBuf| name_of(path).eq_ignore_ascii_case(name);
            paths.extend(beside_it.iter().find(is_it).cloned());
        }
        // At the root, folders of these names may hold anything.
        if folder != self.root {
            paths.extend(SPEC_FOLDERS_BESIDE_IT.map(|name| folder.join(name)));
        }
        paths.extend(RULES_OF_THE_PROJECT.map(|name| self.root.join(name)));

        let with_their_files = |path: PathBuf| match path.is_dir() {
            true => files::walk(&path),
            false => vec![path],
        };
        let specs = paths.into_iter().flat_map(with_their_files);
        let specs = specs.filter(|path| *path != plan && path.is_file());
        let names = specs.map(|path| self.relative(&path));
        // A link may lead to a file that is not the project's to show.
        let inside = names.filter(|name| files::inside(&self.root, name).is_some());
        inside.take(MAX_SPECS).collect()
    }

    pub(super) fn check_that_it_is_there(&self, name: &str) -> Result<()> {
        let path = self.root.join(name);
        if !path.exists() || path.is_dir() {
            let found = self.plans_of_other_tools();
            let hint = match text::nearest(name, found.iter().map(String::as_str)) {
                Some(nearest) => format!("there is a plan at {nearest}"),
                None => "give the path of a task list, a prd.json or a tasks.json".to_owned(),
            };
            return Err(problem(format!("the plan {name} is no file"), hint));
        }
        if Path::new(name).is_absolute() {
            let root = self.root.display();
            return Err(problem(
                format!("the plan {name} lies outside the project, {root}"),
                "move it into the project, where Ralph can see what the worker does to it",
            ));
        }
        files::check_lossless(&path).map(drop)
    }

    /// Returns the request for a chosen plan.
    pub(super) fn request_for(&self, name: &str, settings: &Settings) -> Result<String> {
        let values = json!({
            "prompt": self.prompt_if_any(settings)?,
            "plan": name,
            "format": self.read_plan(settings)?.format,
        });
        templates::prompt(&self.root, "chosen-plan.md", values)
    }

    /// Returns the project's prompt, unless it has none or has not filled it in.
    pub(crate) fn prompt_if_any(&self, settings: &Settings) -> Result<String> {
        if settings.prompt.is_some() {
            return Ok(self.read_prompt(settings)?.trim().to_owned());
        }
        let prompt = files::read(&self.root.join(self.prompt()))?;
        let written = prompt.filter(|prompt| !prompt.contains(PLACEHOLDER));
        Ok(written.unwrap_or_default().trim().to_owned())
    }
}

/// Refuses a chosen plan in which Ralph finds no item.
pub(super) fn no_items(name: &str, plan: &Plan) -> anyhow::Error {
    if files::is_json(Path::new(name)) && plan.format == Format::Markdown {
        let cause = format!("{name}, line 1: this is not valid JSON");
        return problem(
            cause,
            "it must begin with `{` or `[`, with nothing before that",
        );
    }
    let mut cause = format!("{name} has no items");
    if let Some(first) = plan.uncounted.first() {
        let text = text::excerpt(&first.text);
        cause += &format!("; line {} is not one: {text}", first.line);
    }
    let path = text::shell_words(&[name]);
    let hint = format!("write each as `- [ ] text`, or have `ralph plan {path}` make a plan of it");
    problem(cause, hint)
}
