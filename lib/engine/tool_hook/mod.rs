//! What runs inside a call, in a process of its own, each time the worker's CLI uses a tool.
//!
//! It tells the journal, applies the guard rails and the guard against tool loops, runs the user's
//! tool hooks, and hands over the messages that wait. `permission` answers for a person where the
//! CLI would ask one.

mod permission;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::folder::Folder;
use crate::exec::hook::{Trouble, UserHook};
use crate::exec::process::{Program, RALPH};
use crate::files::any_path;
use crate::journal::Journal;
use crate::policy::event::Event;
use crate::policy::shell;
use crate::policy::steering::Delivery;
use crate::policy::tools::{Denial, END_AT, Tool, WARN_AT};
use crate::project::layout::{NESTED, QUEUE};
use crate::wording::{Notice, ToWorker, Wording};
use crate::worker::claude_hooks::{Answer, Heard, Moment};
use crate::worker::{UsersSettings, allowed_rules};
use crate::{files, text};

/// The exit code with which a `before_tool` hook denies a tool on purpose.
const DENIES: i32 = 2;

/// What the hook's process must know about its job. It is passed in a file.
#[derive(Serialize, Deserialize)]
struct Setup {
    #[serde(with = "any_path")]
    store: PathBuf,
    job: String,
    #[serde(with = "any_path")]
    root: PathBuf,
    /// The top of the project's repository.
    #[serde(with = "any_path")]
    top: PathBuf,
    /// The rules that allow the worker's commands, and the user's own that hold some back.
    rules: Vec<String>,
    forbidding_rules: Vec<String>,
    /// The commands that the worker may not run.
    guarded: Vec<String>,
    /// The files that the worker may not delete.
    files: Vec<String>,
    before_tool: Option<String>,
    after_tool: Option<String>,
    timeout: Duration,
}

/// Writes a job's setup, and returns the shell command for its worker's CLI to run.
pub(super) fn install(folder: &Folder, store: &Path) -> Result<String> {
    let settings = &folder.settings;
    let may_be_removed = |file: &String| {
        let names_it = |rule: &String| rule.starts_with("Bash(rm ") && rule.contains(file);
        settings.allowed_tools.iter().any(names_it)
    };
    let mut files = folder.project.scope(settings).control;
    files.extend([NESTED, QUEUE, ".git", ".git/ralph"].map(String::from));
    files.retain(|file| !may_be_removed(file));

    let setup = Setup {
        store: store.to_owned(),
        job: folder.job.clone(),
        root: folder.root().to_owned(),
        top: folder.project.repo.top().to_owned(),
        rules: allowed_rules(settings),
        forbidding_rules: UsersSettings::of(folder.root()).forbidding_rules(),
        guarded: settings.guarded.clone(),
        files,
        before_tool: settings.before_tool.clone(),
        after_tool: settings.after_tool.clone(),
        timeout: settings.hook_timeout,
    };
    let path = folder.scratch().join("hook.json");
    files::publish(&path, serde_json::to_string(&setup)?)?;
    let ralph = RALPH.display().to_string();
    let path = path.display().to_string();
    Ok(text::shell_words(&[&ralph, "__hook", &path]))
}

/// Takes one event from the CLI, and returns the reply to print, if there is one.
pub async fn answer(setup: &Path, event: &[u8], wording: &dyn Wording) -> Result<Option<String>> {
    let setup: Setup = serde_json::from_slice(&std::fs::read(setup)?)?;
    let mut hook = Hook {
        heard: Heard(serde_json::from_str(&String::from_utf8_lossy(event))?),
        // The guard rails hold even if the journal cannot be opened.
        journal: Journal::open(&setup.store).ok(),
        setup,
        wording,
    };
    let answer = match hook.heard.moment() {
        Some(Moment::SessionStart) => {
            let transcript = hook.heard.transcript();
            hook.record(Event::HooksHeard { transcript });
            None
        }
        Some(Moment::BeforeTool(tool)) => hook.before(&tool).await,
        Some(Moment::AfterTool(tool, outcome)) => hook.after(&tool, outcome).await,
        Some(Moment::PermissionRequest(tool)) => hook.decide_for_a_person(&tool),
        Some(Moment::EndWithTasksLeft(tasks)) => Some(Answer::Remind(
            wording.to_worker(ToWorker::TasksStillRun(&tasks)),
        )),
        None => None,
    };
    Ok(answer.map(|answer| hook.heard.answer(&answer)))
}

struct Hook<'a> {
    setup: Setup,
    heard: Heard,
    journal: Option<Journal>,
    wording: &'a dyn Wording,
}

/// Why a tool is denied.
struct Objection {
    /// What the worker is told.
    why: String,
    /// The rule that would allow it. It is empty if the user's own hook objects.
    rule: String,
}

impl Hook<'_> {
    /// Records an event if that can be done. The run itself reports a journal that fails.
    fn record(&mut self, event: Event) {
        if let Some(journal) = &mut self.journal {
            let _ = journal.append(&self.setup.job, event, &mut |_, _| {});
        }
    }

    async fn before(&mut self, tool: &Tool) -> Option<Answer> {
        if self.heard.starts_an_agent_elsewhere() {
            return Some(Answer::Deny(
                self.wording.to_worker(ToWorker::AgentElsewhere),
            ));
        }
        self.record(Event::ToolStarted(tool.clone()));
        let objection = match self.objection_of_the_guard_rails() {
            Some(objection) => Some(objection),
            None => self.objection_of_the_user().await,
        };
        if let Some(objection) = &objection {
            self.record(Event::ToolDenied(Denial {
                what: tool.describe(),
                rule: objection.rule.clone(),
                why: None,
            }));
            self.record(Event::ToolEnded {
                id: tool.id.clone(),
                outcome: tool.input,
            });
        }
        // A model can also go round in circles on a denied tool, which never gets to `after`.
        if self.repeats() >= END_AT {
            return Some(Answer::EndCall(self.report_tool_loop(tool)));
        }
        objection.map(|objection| Answer::Deny(objection.why))
    }

    async fn after(&mut self, tool: &Tool, outcome: u64) -> Option<Answer> {
        if let Some(command) = self.setup.after_tool.clone()
            && let Err(trouble) = self.run_user_hook("after_tool", &command).await
        {
            self.warn_of("after_tool", trouble);
        }
        let id = tool.id.clone();
        self.record(Event::ToolEnded { id, outcome });

        if self.repeats() >= END_AT {
            return Some(Answer::EndCall(self.report_tool_loop(tool)));
        }
        let mut texts = Vec::new();
        if self.repeats() == WARN_AT {
            texts.push(self.report_tool_loop(tool));
        }
        texts.extend(self.take_messages());
        (!texts.is_empty()).then(|| Answer::Tell(texts.join("\n\n")))
    }

    fn objection_of_the_guard_rails(&self) -> Option<Objection> {
        let command = self.heard.command()?;
        let violation = shell::violation(command, &self.setup.guarded, &self.setup.files)?;
        let denied = ToWorker::Forbidden(&violation.forbidden);
        Some(Objection {
            why: self.wording.to_worker(denied),
            rule: violation.rule,
        })
    }

    /// A `before_tool` hook that goes wrong denies the tool too, since it may be a guard.
    async fn objection_of_the_user(&mut self) -> Option<Objection> {
        let command = self.setup.before_tool.clone()?;
        let why = match self.run_user_hook("before_tool", &command).await.err()? {
            Trouble::Failed { code, stderr } if code == DENIES => {
                self.wording.to_worker(ToWorker::DeniedByHook(&stderr))
            }
            trouble => self.warn_of("before_tool", trouble),
        };
        let rule = String::new();
        Some(Objection { why, rule })
    }

    async fn run_user_hook(&self, name: &str, command: &str) -> Result<String, Trouble> {
        let mut event = self.heard.0.clone();
        event["job"] = self.setup.job.as_str().into();
        let hook = UserHook {
            name,
            program: Program::shell(command),
            event,
            folder: &self.setup.root,
            limit: self.setup.timeout,
        };
        hook.run().await
    }

    /// Warns the user of a hook that went wrong, and returns the warning.
    fn warn_of(&mut self, hook: &str, trouble: Trouble) -> String {
        let hook = hook.to_owned();
        let text = self.wording.notice(&Notice::HookTrouble { hook, trouble });
        self.record(Event::Notice {
            warning: true,
            text: text.clone(),
        });
        text
    }

    /// Returns how often the latest tool call has been made, with the same result.
    fn repeats(&self) -> usize {
        let journal = self.journal.as_ref();
        let job = journal.and_then(|journal| journal.state.jobs.get(&self.setup.job));
        let call = job.and_then(|job| job.call.as_ref());
        call.map_or(0, |call| call.activity.repeats())
    }

    /// Records a tool loop, and returns what the worker is told about it.
    fn report_tool_loop(&mut self, tool: &Tool) -> String {
        let repeats = self.repeats();
        self.record(Event::ToolLoop {
            tool: tool.describe(),
            repeats,
            ends_call: repeats >= END_AT,
        });
        self.wording.to_worker(ToWorker::ToolLoop { repeats })
    }

    /// Takes the messages that wait. Tools run side by side, and only one hook may get them.
    fn take_messages(&mut self) -> Option<String> {
        if self.heard.is_subagent() {
            return None;
        }
        let id = &self.setup.job;
        let mut messages = Vec::new();
        let taken = self.journal.as_mut()?.decide(id, &mut |_, _| {}, |state| {
            if let Some(job) = state.jobs.get(id)
                && job.loop_under_way().is_some()
            {
                messages.extend(job.inbox.waiting_as(Delivery::Steer).cloned());
            }
            if messages.is_empty() {
                return Vec::new();
            }
            let ids = messages.iter().map(|message| message.id).collect();
            vec![Event::MessagesDelivered { ids }]
        });
        if taken.is_err() || messages.is_empty() {
            return None;
        }
        Some(self.wording.to_worker(ToWorker::Steering(&messages)))
    }
}
