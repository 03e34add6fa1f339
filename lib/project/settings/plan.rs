//! What follows for the settings from a plan that they name.

use std::path::Path;

use anyhow::Result;
use serde_json::Value;

use super::Settings;
use crate::error::problem;
use crate::files;
use crate::policy::event::RunStart;
use crate::policy::plan::Plan;

const STATE_OF_TASK_MASTER: &str = ".taskmaster/state.json";
/// The tag of Task Master's that is worked, unless its `state.json` names another.
const USUAL_TAG: &str = "master";

impl Settings {
    /// Chooses between a plan and a goal, and finds the plan's file.
    pub(super) fn settle_the_plan(&mut self, root: &Path) -> Result<()> {
        let is_a_flag = self.is_a_flag("plan");
        if is_a_flag && self.is_a_flag("goal") {
            let cause = "`--plan` and `--goal` each say what the work is";
            return Err(problem(cause, "give one of them"));
        }
        let Some(given) = self.plan.take() else {
            return Ok(());
        };
        if self.goal.is_some() && !is_a_flag {
            return Ok(());
        }
        self.goal = None;
        // The shell completes a path from the current folder, and a settings file has it from the
        // project's root.
        let from_here = std::fs::canonicalize(&given).ok().filter(|_| is_a_flag);
        let path = from_here.unwrap_or_else(|| files::resolve(root, &given));
        let path = path.canonicalize().unwrap_or(path);
        let real_root = root.canonicalize().unwrap_or_else(|_| root.to_owned());
        let name = path.strip_prefix(real_root).unwrap_or(&path);
        self.choose_plan(root, name.display().to_string());
        Ok(())
    }

    /// Takes the plan that a run worked, which may have been a flag of that run alone.
    pub fn follow_the_plan_of(&mut self, run: &RunStart, root: &Path) {
        if let Some(name) = &run.plan_file
            && !self.is_a_flag("plan")
        {
            self.choose_plan(root, name.clone());
        }
    }

    /// Takes in what the plan says about how it is worked. One that cannot be read is refused
    /// later, by the commands that need it.
    fn choose_plan(&mut self, root: &Path, name: String) {
        let path = root.join(&name);
        self.plan = Some(name);
        let text = files::read(&path).ok().flatten().unwrap_or_default();
        let Plan { checks, lists, .. } = Plan::parse(&text, &[]);
        for check in checks {
            if !self.is_a_flag("verify") && !self.verify.contains(&check) {
                self.verify.push(check);
            }
        }
        if lists.len() > 1 {
            // By naming another tag there, a worker would set its own work aside.
            self.protect.push(STATE_OF_TASK_MASTER.to_owned());
        }
        let wanted = [current_tag(&path), Some(USUAL_TAG.to_owned())];
        if let Some(tag) = wanted.iter().flatten().find(|tag| lists.contains(tag)) {
            let others = lists.iter().filter(|other| *other != tag);
            self.optional_sections.extend(others.cloned());
        }
    }
}

/// Task Master keeps its tasks in `.taskmaster/tasks/`, and the tag that is in use one folder up.
fn current_tag(plan: &Path) -> Option<String> {
    let state = files::read(&plan.parent()?.with_file_name("state.json")).ok()??;
    let state: Value = serde_json::from_str(&state).ok()?;
    Some(state["currentTag"].as_str()?.to_owned())
}
