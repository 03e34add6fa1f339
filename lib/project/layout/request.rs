//! Reads what the user asks for: the prompt, the plan and the specifications.

use std::fs;

use anyhow::Result;

use super::{Layout, PLACEHOLDER, PROMPT, QUEUE};
use crate::error::problem;
use crate::policy::plan::Plan;
use crate::project::settings::Settings;
use crate::{files, text};

/// The folders that hold a project's specifications.
const SPEC_FOLDERS: [&str; 2] = ["specs", ".ralph/specs"];

impl Layout {
    /// Reads the plan. A missing one has no items.
    pub fn read_plan(&self, settings: &Settings) -> Result<Plan> {
        let text = files::read(&self.root.join(self.plan()))?.unwrap_or_default();
        Ok(Plan::parse(&text, &settings.optional_sections))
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
            "check the path given as `--prompt`"
        } else if self.root.join(QUEUE).exists() {
            "`ralph work` takes the tasks of tasks/queue.md"
        } else {
            "`ralph-setup NAME` makes a new project, `ralph-enable` adopts this folder, \
             and `ralph --goal \"…\"` needs no files"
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
        if self.read_prompt(settings)?.contains(PLACEHOLDER) {
            unwritten.push(format!("the goal in {}", self.prompt_in_use(settings)));
        }
        let plan = self.read_plan(settings)?;
        if plan.open().any(|item| item.text.contains(PLACEHOLDER)) {
            unwritten.push(format!("the items in {}", self.plan()));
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
