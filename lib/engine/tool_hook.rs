//! What runs inside a call, in a process of its own, each time the worker's CLI uses a tool: it tells the journal,
//! applies the guard rails, the tool-loop guard and the user's hooks, and hands over waiting messages.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::hooks;
use super::site::Site;
use crate::exec::process::{Program, RALPH};
use crate::journal::Journal;
use crate::policy::event::Event;
use crate::policy::shell;
use crate::policy::steering::Delivery;
use crate::policy::tools::{Denial, END_AT, Tool, WARN_AT};
use crate::project::layout::{NESTED, QUEUE};
use crate::worker::claude_hooks::{Answer, Heard, Moment};
use crate::{files, text};

#[derive(Serialize, Deserialize)]
struct Setup {
    store: PathBuf,
    job: String,
    root: PathBuf,
    guarded: Vec<String>,
    /// What the worker may not delete.
    files: Vec<String>,
    before_tool: Option<String>,
    after_tool: Option<String>,
    timeout: Duration,
}

/// Returns the shell command for the CLI to run.
pub(super) fn install(site: &Site) -> Result<String> {
    let (settings, layout) = (&site.settings, &site.project.layout);
    let names_rm = |file: &String| {
        settings
            .allowed_tools
            .iter()
            .any(|rule| rule.starts_with("Bash(rm ") && rule.contains(file.as_str()))
    };
    let mut own = site.project.scope(settings).control;
    own.extend([NESTED, QUEUE, ".git", ".git/ralph"].map(Into::into));
    own.retain(|file| !names_rm(file));
    let setup = Setup {
        store: site.run.store.clone(),
        job: site.job.clone(),
        root: layout.root.clone(),
        guarded: settings.guarded.clone(),
        files: own,
        before_tool: settings.before_tool.clone(),
        after_tool: settings.after_tool.clone(),
        timeout: settings.hook_timeout,
    };
    let path = site.scratch.join("hook.json");
    files::publish(&path, serde_json::to_string(&setup)?)?;
    Ok(text::shell_words(&[
        &RALPH.display().to_string(),
        "__hook",
        &path.display().to_string(),
    ]))
}

/// Takes one event from the CLI, and returns the reply to print, if any.
pub async fn answer(setup: &Path, event: &[u8]) -> Result<Option<String>> {
    let setup: Setup = serde_json::from_slice(&std::fs::read(setup)?)?;
    let heard = Heard(serde_json::from_str(&String::from_utf8_lossy(event))?);
    // The guard rails hold even if the journal cannot be written.
    let mut hook = Hook {
        journal: Journal::open(&setup.store).ok(),
        setup,
        heard,
    };
    let answer = match hook.heard.moment() {
        Some(Moment::SessionStart) => hook
            .record(Event::HooksHeard {
                transcript: hook.heard.transcript(),
            })
            .and(None),
        Some(Moment::BeforeTool(tool)) => hook.before(tool).await,
        Some(Moment::AfterTool(tool, outcome)) => hook.after(&tool, outcome).await,
        None => None,
    };
    Ok(answer.map(|answer| hook.heard.answer(&answer)))
}

struct Hook {
    setup: Setup,
    heard: Heard,
    journal: Option<Journal>,
}

impl Hook {
    fn record(&mut self, event: Event) -> Option<()> {
        self.journal
            .as_mut()?
            .append(&self.setup.job, event, &mut |_, _| {})
            .ok()
    }

    async fn before(&mut self, tool: Tool) -> Option<Answer> {
        self.record(Event::ToolStarted(tool.clone()));
        let setup = &self.setup;
        let violation = self
            .heard
            .command()
            .and_then(|command| shell::violation(command, &setup.guarded, &setup.files));
        let denial = match violation {
            Some(shell::Violation { forbidden, rule }) => {
                let why = match forbidden {
                    shell::Forbidden::Command(command) => {
                        format!("`{command}` can destroy or publish work")
                    }
                    shell::Forbidden::Deleting(file) => format!("Ralph needs `{file}`"),
                };
                Some((format!("Ralph denies this: {why}. Go on without it."), rule))
            }
            None => self
                .user_hook("before_tool", setup.before_tool.clone())
                .await
                .map(|why| (why, String::new())),
        };
        if let Some((_, rule)) = &denial {
            self.record(Event::ToolDenied(Denial {
                what: tool.describe(),
                rule: rule.clone(),
            }));
            self.record(Event::ToolEnded {
                id: tool.id.clone(),
                outcome: tool.input,
            });
        }
        // A model can also go round in circles on a tool that is denied, which never gets to `after`.
        let circling = self.circling(&tool, END_AT);
        circling.or(denial.map(|(why, _)| Answer::Deny(why)))
    }

    async fn after(&mut self, tool: &Tool, outcome: u64) -> Option<Answer> {
        self.user_hook("after_tool", self.setup.after_tool.clone())
            .await;
        self.record(Event::ToolEnded {
            id: tool.id.clone(),
            outcome,
        });
        match self.circling(tool, WARN_AT) {
            Some(Answer::Tell(warning)) => Some(Answer::Tell(
                [warning]
                    .into_iter()
                    .chain(self.messages())
                    .collect::<Vec<_>>()
                    .join("\n\n"),
            )),
            Some(end) => Some(end),
            None => self.messages().map(Answer::Tell),
        }
    }

    /// Warns of, or ends, a tool loop that has reached at least `from` repeats.
    fn circling(&mut self, tool: &Tool, from: usize) -> Option<Answer> {
        let repeats = self
            .journal
            .as_ref()?
            .state
            .jobs
            .get(&self.setup.job)?
            .call
            .as_ref()?
            .activity
            .repeats();
        let ends_call = repeats >= END_AT;
        if repeats < from || (!ends_call && repeats != WARN_AT) {
            return None;
        }
        self.record(Event::ToolLoop {
            tool: tool.describe(),
            repeats,
            ends_call,
        });
        let said = format!(
            "Ralph: you have made this same tool call {repeats} times, with the same result each time."
        );
        Some(if ends_call {
            Answer::EndCall(said)
        } else {
            Answer::Tell(format!(
                "{said} Stop repeating it and try something else; at {END_AT} the call is ended."
            ))
        })
    }

    /// Takes the waiting messages. Tools run side by side, and only one of their hooks may get them.
    fn messages(&mut self) -> Option<String> {
        let (job, mut texts) = (&self.setup.job, Vec::new());
        let journal = self
            .journal
            .as_mut()
            .filter(|_| !self.heard.is_subagent())?;
        let taken = journal.decide(job, &mut |_, _| {}, |state| {
            let in_loop = state.jobs.get(job).filter(|job| {
                job.call
                    .as_ref()
                    .is_some_and(|call| call.start.phase.is_none())
            });
            let ids: Vec<i64>;
            (ids, texts) = in_loop
                .into_iter()
                .flat_map(|job| job.inbox.waiting_as(Delivery::Steer))
                .map(|message| (message.id, message.wording()))
                .unzip();
            if ids.is_empty() {
                Vec::new()
            } else {
                vec![Event::MessagesDelivered { ids }]
            }
        });
        (taken.is_ok() && !texts.is_empty()).then(|| format!("The owner of this run has just sent you a message through Ralph. Act on it before anything else:\n\n{}", texts.join("\n\n")))
    }

    /// Runs a user's hook. Returns why it objects or failed, if it did.
    async fn user_hook(&mut self, name: &str, command: Option<String>) -> Option<String> {
        let (mut event, limit) = (self.heard.0.clone(), self.setup.timeout);
        event["job"] = self.setup.job.as_str().into();
        let ran = hooks::invoke(
            Program::shell(&command?),
            name,
            event,
            &self.setup.root,
            limit,
        )
        .await;
        match &ran {
            Ok(ran) if ran.code == Some(2) && name == "before_tool" => Some(format!(
                "The project's `before_tool` hook denies this: {}",
                text::head(ran.stderr.trim(), 4000)
            )),
            _ => hooks::trouble(name, &ran, limit).inspect(|text| {
                self.record(Event::Notice {
                    warning: true,
                    text: text.clone(),
                });
            }),
        }
    }
}
