//! Where a project keeps its prompt, its plan and Ralph's own files.

use std::path::{Path, PathBuf};

use anyhow::Result;

use super::settings::Settings;
use crate::error::problem;
use crate::files;
use crate::policy::plan::Plan;
use crate::text::digest;

pub const NESTED: &str = ".ralph";
pub const QUEUE: &str = "tasks/queue.md";
/// What the queue's tasks learned, and how each ended.
pub const QUEUE_VIEWS: [&str; 2] = ["CONTEXT.md", "PROGRESS.md"];
/// Weakest first.
pub const SETTINGS_FILES: [&str; 2] = [".ralph/ralph.toml", "ralph.toml"];
/// A template holds this until its owner has written the real thing.
pub const PLACEHOLDER: &str = "[[WRITE:";

/// What Ralph, or the bash tool before it, writes beside the prompt. These are never the project's work.
pub const GENERATED: [&str; 27] = [
    "status.json",
    "progress.json",
    "live.log",
    "ralph-report.html",
    "ralph-loop.log*",
    ".ralph_notes*.md",
    ".ralph_session",
    ".ralph_session_history",
    ".claude_session_id",
    ".circuit_breaker_state",
    ".circuit_breaker_history",
    ".call_count",
    ".token_count",
    ".last_reset",
    ".exit_signals",
    ".response_analysis",
    ".loop_start_sha",
    ".last_output_length",
    ".json_parse_result",
    "logs/ralph.log*",
    "logs/ralph-console.log",
    "logs/metrics.jsonl*",
    "logs/claude_output_*.log",
    "logs/claude_stderr_*.log",
    "logs/verify-*.log",
    "logs/task-*.log*",
    ".ralph-tmp*",
];

#[derive(Clone, Debug)]
pub struct Layout {
    pub root: PathBuf,
    /// The folder of the prompt and of Ralph's own files, relative to the root: `""` or `".ralph/"`.
    pub base: &'static str,
}

impl Layout {
    /// The project that `folder` is in: the nearest one up to the top of its repository, or else `folder` itself.
    pub fn find(folder: &Path) -> Self {
        let marks = [
            "PROMPT.md",
            "@fix_plan.md",
            "ralph.toml",
            ".ralphrc",
            ".ralph/PROMPT.md",
            ".ralph/status.json",
            QUEUE,
        ];
        let depth = folder
            .ancestors()
            .position(|above| above.join(".git").exists())
            .unwrap_or(0);
        let root = folder
            .ancestors()
            .take(depth + 1)
            .find(|root| marks.iter().any(|mark| root.join(mark).exists()));
        Self::at(root.unwrap_or(folder))
    }

    pub fn at(root: &Path) -> Self {
        let flat = Self {
            root: root.into(),
            base: "",
        };
        let nested = Self {
            root: root.into(),
            base: ".ralph/",
        };
        let has = |file: String| root.join(file).is_file();
        let is_flat = has(flat.prompt()) || has(flat.plan()) || has(QUEUE.into());
        if is_flat && !has(nested.prompt()) {
            flat
        } else {
            nested
        }
    }

    /// One of Ralph's own files.
    pub fn own(&self, name: &str) -> PathBuf {
        self.root.join(self.base).join(name)
    }

    pub fn relative(&self, path: &Path) -> String {
        path.strip_prefix(&self.root)
            .unwrap_or(path)
            .display()
            .to_string()
    }

    /// The first of `names` that exists in any letter case, or else the first.
    fn existing(&self, names: [&str; 2]) -> String {
        let listed = || {
            std::fs::read_dir(self.own(""))
                .into_iter()
                .flatten()
                .flatten()
        };
        let found = names.iter().find_map(|name| {
            let other_case = || {
                listed()
                    .filter_map(|entry| entry.file_name().into_string().ok())
                    .find(|file| file.eq_ignore_ascii_case(name))
            };
            if self.own(name).exists() {
                Some((*name).to_owned())
            } else {
                other_case()
            }
        });
        format!("{}{}", self.base, found.as_deref().unwrap_or(names[0]))
    }

    pub fn prompt(&self) -> String {
        self.existing(["PROMPT.md", "PROMPT.md"])
    }

    pub fn plan(&self) -> String {
        self.existing(if self.base.is_empty() {
            ["@fix_plan.md", "fix_plan.md"]
        } else {
            ["fix_plan.md", "@fix_plan.md"]
        })
    }

    pub fn agent_file(&self) -> String {
        self.existing(if self.base.is_empty() {
            ["@AGENT.md", "@AGENT.md"]
        } else {
            ["AGENT.md", "@AGENT.md"]
        })
    }

    pub fn prompt_in_use(&self, settings: &Settings) -> String {
        settings.prompt.as_ref().map_or_else(
            || self.prompt(),
            |path| self.relative(&self.root.join(path)),
        )
    }

    pub fn read_plan(&self, settings: &Settings) -> Result<Plan> {
        let text = files::read(&self.root.join(self.plan()))?.unwrap_or_default();
        Ok(Plan::parse(&text, &settings.optional_sections))
    }

    /// The prompt's text. A missing, empty or unwritten one is an error.
    pub fn read_prompt(&self, settings: &Settings) -> Result<String> {
        let name = self.prompt_in_use(settings);
        let Some(text) = files::read(&self.root.join(&name))? else {
            let hint = match settings.prompt {
                Some(_) => "check the path given as `--prompt`",
                None if self.root.join(QUEUE).exists() => {
                    "`ralph work` takes the tasks of tasks/queue.md"
                }
                None => {
                    "`ralph-setup NAME` makes a new project, `ralph-enable` adopts this folder, and `ralph --goal \"…\"` needs no files"
                }
            };
            let name = if settings.prompt.is_some() || self.own("").exists() {
                &name
            } else {
                "PROMPT.md"
            };
            return Err(problem(
                format!("there is no {name} in {}", self.root.display()),
                hint,
            ));
        };
        if text.trim().is_empty() {
            return Err(problem(
                format!("{name} is empty"),
                "write in it what the worker should build",
            ));
        }
        Ok(text)
    }

    /// Refuses a prompt or a plan that still holds the template's blanks.
    pub fn check_written(&self, settings: &Settings) -> Result<()> {
        let mut blank = Vec::new();
        if self.read_prompt(settings)?.contains(PLACEHOLDER) {
            blank.push(format!("the goal in {}", self.prompt_in_use(settings)));
        }
        if self
            .read_plan(settings)?
            .open()
            .any(|item| item.text.contains(PLACEHOLDER))
        {
            blank.push(format!("the items in {}", self.plan()));
        }
        if blank.is_empty() {
            return Ok(());
        }
        let check = if settings.verify.is_empty() {
            "; set `verify` in ralph.toml to the command that proves the work, such as verify = \"cargo test\""
        } else {
            ""
        };
        Err(problem(
            format!(
                "the template is not filled in yet: write {}",
                blank.join(" and ")
            ),
            format!(
                "replace each {PLACEHOLDER} …]] with your own words{check}; then run `ralph` again"
            ),
        ))
    }

    /// A digest of the prompt and of `specs/`: what the user asks for, the plan aside.
    pub fn request_digest(&self, settings: &Settings) -> u64 {
        let specs = ["specs", ".ralph/specs"]
            .into_iter()
            .flat_map(|folder| files::walk(&self.root.join(folder)));
        let files = [self.root.join(self.prompt_in_use(settings))]
            .into_iter()
            .chain(specs);
        files.fold(0, |sum: u64, file| {
            sum.rotate_left(7) ^ digest(std::fs::read(file).unwrap_or_default())
        })
    }
}
