//! Adds an accepted draft to a project, and loses nothing that the project has.

use std::path::Path;

use anyhow::Result;

use super::folder::{BLANK, RequestFile, Start, request_file, start_of};
use super::{Draft, plan_file};
use crate::authoring::detect::detect;
use crate::authoring::enable;
use crate::authoring::planner::Request;
use crate::authoring::scaffold::{self, Seed};
use crate::engine::allowing;
use crate::error::problem;
use crate::files;
use crate::policy::plan::{Format, Plan};
use crate::project::Project;
use crate::project::layout::SETTINGS_FILES;
use crate::project::settings::{self, Settings};
use crate::text::re;
use crate::written::Written;

/// Stands for the new items while they are not known yet.
const ANY_SECTION: &str = "## Any\n\n- [ ] item";

/// What accepting a draft has done.
pub struct Accepted {
    pub written: Written,
    /// The files that were there, and have been added to.
    pub changed: Vec<String>,
    /// The path of the plan.
    pub plan: String,
    /// Whether only a flag chose that plan, so that a run needs the flag too.
    pub is_plan_a_flag: bool,
    /// How many items the plan has gained.
    pub items: usize,
}

/// The project that a plan is made for.
pub(super) struct Destination {
    project: Project,
    settings: Settings,
    start: Start,
    /// The path of the plan, from the root.
    plan: String,
    /// The check that a run has when no flag gives one.
    kept_checks: Vec<String>,
    request_file: Option<RequestFile>,
}

impl Destination {
    /// Looks at the project. It is an error if items could not be added to it, so that no call is
    /// wasted.
    pub fn find(
        project: &Project,
        settings: &Settings,
        source: &str,
        request: &Request,
    ) -> Result<Self> {
        let mut project = project.clone();
        let start = start_of(&project.layout, settings, source)?;
        if start == Start::EmptyFolder {
            project.layout.base = "";
        }
        let layout = &project.layout;
        let kept_checks = match settings.is_a_flag("verify") {
            true => settings::load(&layout.root, &[])?.verify,
            false => settings.verify.clone(),
        };
        let destination = Self {
            start,
            plan: layout.plan_in_use(settings),
            kept_checks,
            request_file: request_file(layout, source, request),
            settings: settings.clone(),
            project,
        };
        destination.plan_with(ANY_SECTION)?;
        Ok(destination)
    }

    pub fn needs_goal(&self) -> bool {
        matches!(self.start, Start::EmptyFolder | Start::BlankPrompt)
    }

    pub fn existing_plan(&self) -> Option<String> {
        let exists = self.root().join(&self.plan).exists();
        exists.then(|| self.plan.clone())
    }

    pub fn kept_checks(&self) -> &[String] {
        &self.kept_checks
    }

    pub fn request_file(&self) -> Option<&str> {
        Some(&self.request_file.as_ref()?.path)
    }

    /// Refuses a draft that would leave a run nothing to do.
    pub fn check(&self, draft: &Draft) -> Result<()> {
        let plan = self.items_of(draft);
        if let Some(fault) = &plan.fault {
            let cause = format!("in the proposal's Markdown, {fault}");
            return Err(problem(cause, fault.kind.remedy()));
        }
        if plan.open().next().is_none() {
            let hint = "give it a line such as `- [ ] Add the cart`";
            return Err(problem("the proposal has no open item", hint));
        }
        if self.needs_goal() && draft.goal.is_empty() {
            let hint = "say what to build, as in goal = \"A shop\"";
            return Err(problem("the proposal has no goal", hint));
        }
        self.plan_with(&draft.section).map(drop)
    }

    /// Adds a draft to the project. The files are read again, since their owner may have edited
    /// them during the planning.
    pub async fn write(&self, draft: &Draft) -> Result<Accepted> {
        self.check(draft)?;
        let mut new_files = Vec::new();
        let mut changed = Vec::new();

        let plan = self.plan_with(&draft.section)?;
        if self.existing_plan().is_some() {
            files::rewrite(&self.root().join(&self.plan), &plan)?;
            changed.push(self.plan.clone());
        } else {
            new_files.push((self.plan.as_str(), plan.as_bytes()));
        }
        if let Some(file) = &self.request_file
            && let Some(text) = &file.text
        {
            new_files.push((&file.path, text.as_bytes()));
        }
        if self.start == Start::BlankPrompt {
            changed.push(self.fill_in_goal(&draft.goal)?);
        }
        changed.extend(self.amend_settings(draft)?);
        changed.dedup();

        Ok(Accepted {
            written: self.create_files(draft, &new_files).await?,
            changed,
            plan: self.plan.clone(),
            is_plan_a_flag: self.settings.is_a_flag("plan"),
            items: self.items_of(draft).items.len(),
        })
    }

    fn root(&self) -> &Path {
        &self.project.layout.root
    }

    fn items_of(&self, draft: &Draft) -> Plan {
        Plan::parse(&draft.section, &self.settings.optional_sections)
    }

    /// Returns the text that the plan has once a section is added.
    fn plan_with(&self, section: &str) -> Result<String> {
        let path = self.root().join(&self.plan);
        let plan = files::read(&path)?.unwrap_or_default();
        files::check_lossless(&path)?;
        self.check_takes_items(&plan)?;
        plan_file::extended(&plan, section, &self.settings.optional_sections).ok_or_else(|| {
            problem(
                format!("items at the end of {} would not be counted", self.plan),
                "close the code fence or the comment that is open there",
            )
        })
    }

    fn check_takes_items(&self, text: &str) -> Result<()> {
        let name = &self.plan;
        let plan = Plan::parse(text, &[]);
        if plan.format != Format::Markdown || files::is_json(Path::new(name)) {
            return Err(problem(
                format!("the plan {name} is JSON, and Ralph adds items only to Markdown"),
                "add the work with the tool that made it, or choose another with `--plan FILE`",
            ));
        }
        if Path::new(name).is_absolute() {
            let cause = format!("the plan {name} lies outside the project");
            return Err(problem(cause, "choose a file in the project"));
        }
        match plan.fault {
            Some(fault) => Err(problem(format!("{name}, {fault}"), fault.kind.remedy())),
            None => Ok(()),
        }
    }

    /// Puts the goal in place of the prompt's blank. Returns the prompt's path.
    fn fill_in_goal(&self, goal: &str) -> Result<String> {
        let layout = &self.project.layout;
        let prompt = layout.read_prompt(&self.settings)?;
        let goal = scaffold::escape_blanks(goal);
        let filled = re!(BLANK).replace(&prompt, regex::NoExpand(&goal));
        let name = layout.prompt_in_use(&self.settings);
        files::rewrite(&self.root().join(&name), &filled)?;
        Ok(name)
    }

    /// Adds the check and the rules to the project's settings file, if it has one. Returns the
    /// file's name once for each change.
    fn amend_settings(&self, draft: &Draft) -> Result<Vec<String>> {
        let mut changed = Vec::new();
        let Some(name) = self.settings_file() else {
            return Ok(changed);
        };
        if !draft.checks.is_empty() {
            scaffold::set_checks(&self.root().join(name), &draft.checks)?;
            changed.push(name.to_owned());
        }
        if !draft.tools.is_empty() {
            allowing::add(&self.project, &draft.tools)?;
            changed.push(name.to_owned());
        }
        Ok(changed)
    }

    /// Returns the strongest of the project's settings files.
    fn settings_file(&self) -> Option<&'static str> {
        let mut names = SETTINGS_FILES.into_iter();
        names.rfind(|name| self.root().join(name).exists())
    }

    /// Writes `new_files`, and whatever else a run needs and the project lacks.
    async fn create_files(&self, draft: &Draft, new_files: &[(&str, &[u8])]) -> Result<Written> {
        let layout = &self.project.layout;
        let mut settings = self.settings.clone();
        if !draft.checks.is_empty() {
            settings.verify = draft.checks.clone();
        }
        let name = detect(self.root()).name;
        let seed = Seed {
            name: name.unwrap_or_else(|| self.project.name()),
            goal: draft.goal.clone(),
            checks: draft.checks.clone(),
            tools: draft.tools.clone(),
            ..Seed::default()
        };
        if self.start == Start::EmptyFolder && self.project.repo.private {
            return scaffold::setup(self.root(), seed, &settings, new_files).await;
        }

        let mut written = Written::at(self.root());
        for (name, content) in new_files {
            written.file(name, content)?;
        }
        let more = match self.start {
            Start::EmptyFolder => scaffold::write(layout, &seed, &settings)?.created,
            Start::NotEnabled => enable::write(layout, seed, &settings)?.created,
            Start::BlankPrompt | Start::Ready => Vec::new(),
        };
        written.created.extend(more);
        let has_settings = !draft.checks.is_empty() || !draft.tools.is_empty();
        if has_settings && self.settings_file().is_none() {
            scaffold::write_settings(&mut written, &draft.checks, &draft.tools, &settings)?;
        }
        Ok(written)
    }
}
