//! Reads what the user asks for: the prompt, the plan and the specifications.

use std::fs;

use anyhow::Result;

use super::{Layout, PLACEHOLDER, PROMPT, QUEUE, chosen_plan};
use crate::error::problem;
use crate::policy::commits::Part;
use crate::policy::plan::Plan;
use crate::policy::plan::ticking::{self, Mark};
use crate::project::settings::Settings;
use crate::{files, text};

/// The folders that hold a project's specifications.
const SPEC_FOLDERS: [&str; 2] = ["specs", ".ralph/specs"];

impl Layout {
    /// Reads the plan. A missing one has no items.
    pub fn read_plan(&self, settings: &Settings) -> Result<Plan> {
        let text = files::read(&self.root.join(self.plan_in_use(settings)))?;
        Ok(Plan::parse(
            &text.unwrap_or_default(),
            &settings.optional_sections,
        ))
    }

    /// Reads the plan, and refuses one that could hide work.
    pub fn read_sound_plan(&self, settings: &Settings) -> Result<Plan> {
        let name = self.plan_in_use(settings);
        if settings.plan.is_some() {
            self.check_that_it_is_there(&name)?;
        }
        let plan = self.read_plan(settings)?;
        if let Some(fault) = &plan.fault {
            return Err(problem(format!("{name}, {fault}"), fault.kind.remedy()));
        }
        if settings.plan.is_some() && plan.items.is_empty() {
            return Err(chosen_plan::no_items(&name, &plan));
        }
        Ok(plan)
    }

    /// Ticks or reopens items in the plan of this name. Those that it lacks are passed over.
    pub(crate) fn mark_items(&self, plan: &str, items: &[Part], mark: Mark) -> Result<()> {
        files::edit(&self.root.join(plan), |text| {
            ticking::set(text, items, mark)
        })
    }

    /// Returns what the worker is asked for in each loop.
    pub fn read_request(&self, settings: &Settings) -> Result<String> {
        match &settings.plan {
            Some(name) => self.request_for(name, settings),
            None => self.read_prompt(settings),
        }
    }

    /// Reads the prompt. A missing or blank one is an error.
    pub fn read_prompt(&self, settings: &Settings) -> Result<String> {
        let name = self.prompt_in_use(settings);
        let Some(text) = files::read(&self.root.join(&name))? else {
            return Err(self.missing_prompt(settings, &name));
        };
        if text.trim().is_empty() {
            return Err(problem(
                format!("{name} is empty"),
                "write in it what the worker should build",
            ));
        }
        Ok(text)
    }

    fn missing_prompt(&self, settings: &Settings, name: &str) -> anyhow::Error {
        let is_chosen = settings.prompt.is_some();
        let hint = if is_chosen {
            "check the path given as `--prompt`".to_owned()
        } else if self.root.join(QUEUE).exists() {
            "`ralph work` takes the tasks of tasks/queue.md".to_owned()
        } else if let Some(found) = self.plans_of_other_tools().first() {
            let path = text::shell_words(&[found]);
            format!("`ralph --plan {path}` works the plan that lies there")
        } else {
            "`ralph plan \"…\"` makes a plan, `ralph-enable` adopts this folder, \
             `ralph-setup NAME` makes a new project, and `ralph --goal \"…\"` needs no files"
                .to_owned()
        };
        // A folder that is no project counts as nested, but its owner has never seen `.ralph/`.
        let has_base = self.own("").exists();
        let name = if is_chosen || has_base { name } else { PROMPT };
        let root = self.root.display();
        problem(format!("there is no {name} in {root}"), hint)
    }

    /// Refuses a prompt or a plan that still has the template's blanks.
    pub fn check_written(&self, settings: &Settings) -> Result<()> {
        let mut unwritten = Vec::new();
        if self.read_request(settings)?.contains(PLACEHOLDER) {
            unwritten.push(format!("the goal in {}", self.prompt_in_use(settings)));
        }
        let plan = self.read_sound_plan(settings)?;
        if plan.open().any(|item| item.text.contains(PLACEHOLDER)) {
            unwritten.push(format!("the items in {}", self.plan_in_use(settings)));
        }
        if unwritten.is_empty() {
            return Ok(());
        }

        let mut hint = format!("replace each {PLACEHOLDER} …]] with your own words");
        if settings.verify.is_empty() {
            hint.push_str(
                "; set `verify` in ralph.toml to the command that proves the work, \
                 such as verify = \"cargo test\"",
            );
        }
        hint.push_str("; then run `ralph` again");
        let unwritten = unwritten.join(" and ");
        let cause = format!("the template is not filled in yet: write {unwritten}");
        Err(problem(cause, hint))
    }

    /// Returns a digest of the prompt and the specifications, to notice that the user changed them.
    /// Journals store it, so the way it is computed must stay.
    pub fn request_digest(&self, settings: &Settings) -> u64 {
        // Rotating makes the order of the files count, and keeps equal files from cancelling out.
        const ROTATION: u32 = 7;

        let mut paths = vec![self.root.join(self.prompt_in_use(settings))];
        for folder in SPEC_FOLDERS {
            paths.extend(files::walk(&self.root.join(folder)));
        }
        let mut digest = 0_u64;
        for path in paths {
            let content = fs::read(path).unwrap_or_default();
            digest = digest.rotate_left(ROTATION) ^ text::digest(content);
        }
        digest
    }
}
