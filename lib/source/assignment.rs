//! All that a job is made of.

use std::path::PathBuf;

use super::question::Question;
use super::splitting::Splitting;
use crate::policy::budget::Caps;
use crate::policy::event::Hook;
use crate::policy::rules::{Failures, Refusals, Rules, Work};
use crate::policy::tasks::Task;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::worker;

/// A goal, a workspace, a worker and a check, with the rules that the job goes by.
pub(crate) struct Assignment {
    pub task: Task,
    pub request: Request,
    /// What the owner asked for, if `request` also holds words of Ralph's or of other workers.
    pub asked: Option<String>,
    pub project: Project,
    pub settings: Settings,
    pub rules: Rules,
    /// The files that the worker's edit tools are denied.
    pub off_limits: Vec<String>,
    /// The files of the checkout that each new session is given to read.
    pub specs: Vec<String>,
    pub splitting: Splitting,
    /// The project whose own versions of the prompts are used, if it has any.
    pub templates: PathBuf,
}

/// What the worker is asked for.
pub(crate) enum Request {
    /// What the project's prompt and plan say. They are read again for each loop.
    Prompt,
    Text(String),
    Question(Question),
}

impl Assignment {
    /// Makes the assignment of a job that is the run's only one, such as a plan or a goal.
    pub fn new(task: Task, request: Request, project: Project, settings: Settings) -> Self {
        let rules = Rules {
            job: task.id.clone(),
            worker: worker::chosen(&settings).to_owned(),
            work: Work::Loops,
            patience: settings.patience(),
            must_change_files: true,
            is_a_change: false,
            starts_with_the_base: false,
            has_check: task.verify_cmd.is_some() || !settings.verify.is_empty(),
            excuses_old_errors: false,
            proof: settings.proof,
            proof_time: settings.proof_time,
            has_holdout: settings.holdout.is_some(),
            needs_review: settings.review,
            takes_in_base: false,
            is_in_a_worktree: false,
            commits_items: false,
            refusals: Refusals::CountForTheBreaker,
            max_retries: task.max_retries.unwrap_or(settings.max_retries),
            caps: Caps::default(),
            max_busy_time: None,
            cooldown: settings.cooldown,
            auto_reset_circuit: settings.auto_reset_circuit,
            failures: Failures::default(),
            failed_part: None,
            call_timeout: settings.timeout,
            session_expiry: settings
                .session_continuity
                .then_some(settings.session_expiry),
            lanes: 1,
            has_quota: false,
            may_ask_approval: false,
            checks_each_loop: settings.verify_each_loop,
            hooks: hooks(&settings),
            reports_status: false,
        };
        Self {
            task,
            request,
            asked: None,
            templates: project.layout.root.clone(),
            project,
            settings,
            rules,
            off_limits: Vec::new(),
            specs: Vec::new(),
            splitting: Splitting::default(),
        }
    }

    /// Makes the assignment of one task among many.
    pub fn of_task(task: Task, request: String, project: Project, settings: Settings) -> Self {
        let mut assignment = Self::new(task, Request::Text(request), project, settings);
        let rules = &mut assignment.rules;
        // A task may be a question, whose answer changes no file.
        rules.must_change_files = false;
        // What is wrong with the rest of the project may be another task's to mend.
        rules.excuses_old_errors = true;
        rules.refusals = Refusals::UseUpRetries;
        rules.max_busy_time = Some(assignment.settings.task_timeout);
        rules.reports_status = true;
        assignment
    }
}

/// Returns the hooks that the settings give a command for.
fn hooks(settings: &Settings) -> Vec<Hook> {
    let all = [Hook::BeforeLoop, Hook::AfterLoop, Hook::OnWait];
    let is_set = |hook: &Hook| settings.hook(*hook).is_some();
    all.into_iter().filter(is_set).collect()
}
