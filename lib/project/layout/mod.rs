//! Where a project keeps its prompt, its plan and Ralph's own files.
//!
//! There are two layouts. The flat one has them at the project's root, and the nested one has them
//! under `.ralph/`.

mod chosen_plan;
mod request;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use super::settings::Settings;

/// The folder of the nested layout.
pub const NESTED: &str = ".ralph";

/// The queue of tasks.
pub const QUEUE: &str = "tasks/queue.md";

/// The files that show what the queue's tasks learned, and how each one ended.
pub const QUEUE_VIEWS: [&str; 2] = ["CONTEXT.md", "PROGRESS.md"];

/// The project's settings files, the weaker first.
pub const SETTINGS_FILES: [&str; 2] = [".ralph/ralph.toml", "ralph.toml"];

/// The bash tool's settings file.
pub(crate) const RALPHRC: &str = ".ralphrc";

/// What starts a blank in a template, which its owner must fill in.
pub const PLACEHOLDER: &str = "[[WRITE:";

const PROMPT: &str = "PROMPT.md";
const FLAT_BASE: &str = "";
const NESTED_BASE: &str = ".ralph/";

/// A folder that has any of these is the root of a project.
const ROOT_MARKERS: [&str; 7] = [
    PROMPT,
    "@fix_plan.md",
    "ralph.toml",
    RALPHRC,
    ".ralph/PROMPT.md",
    ".ralph/status.json",
    QUEUE,
];

/// What Ralph or the bash tool writes beside the prompt. These are never the project's work.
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

/// The root of a project, and which layout it has.
#[derive(Clone, Debug)]
pub struct Layout {
    pub root: PathBuf,
    /// The folder of the prompt and of Ralph's own files, from the root: `""` or `".ralph/"`.
    pub base: &'static str,
}

impl Layout {
    /// Returns the layout of the project that `folder` is in. That is the nearest one, up to the
    /// top of the git repository, or else `folder` itself.
    pub fn find(folder: &Path) -> Self {
        let repository = folder.ancestors().find(|above| above.join(".git").exists());
        let top = repository.unwrap_or(folder);
        for candidate in folder.ancestors() {
            if ROOT_MARKERS
                .iter()
                .any(|name| candidate.join(name).exists())
            {
                return Self::at(candidate);
            }
            if candidate == top {
                break;
            }
        }
        Self::at(folder)
    }

    /// Returns the layout of the project at `root`. It is flat if the root has a prompt, a plan or
    /// a queue, and `.ralph/` has no prompt.
    pub fn at(root: &Path) -> Self {
        let flat = Self {
            root: root.to_owned(),
            base: FLAT_BASE,
        };
        let nested = Self {
            root: root.to_owned(),
            base: NESTED_BASE,
        };
        let has = |name: &str| root.join(name).is_file();
        let has_flat_files = has(&flat.prompt()) || has(&flat.plan()) || has(QUEUE);
        if has_flat_files && !has(&nested.prompt()) {
            flat
        } else {
            nested
        }
    }

    /// Returns the path of one of Ralph's own files, such as `status.json`.
    pub fn own(&self, name: &str) -> PathBuf {
        self.root.join(self.base).join(name)
    }

    /// Returns a path as it is shown to the user: from the root, if it is under the root.
    pub fn relative(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.root).unwrap_or(path);
        relative.display().to_string()
    }

    /// Returns the path of the usual prompt file, from the root.
    pub fn prompt(&self) -> String {
        self.first_existing(&[PROMPT])
    }

    /// Returns the path of the prompt file that the settings choose, from the root.
    pub fn prompt_in_use(&self, settings: &Settings) -> String {
        match &settings.prompt {
            Some(path) => self.relative(&self.root.join(path)),
            None => self.prompt(),
        }
    }

    /// Returns the path of the plan that the settings choose, from the root.
    pub fn plan_in_use(&self, settings: &Settings) -> String {
        self.plan_or_own(settings.plan.as_deref())
    }

    /// Returns the `chosen` plan, or else the path of Ralph's own.
    pub fn plan_or_own(&self, chosen: Option<&str>) -> String {
        chosen.map_or_else(|| self.plan(), str::to_owned)
    }

    /// Returns the path of Ralph's own plan, from the root.
    pub fn plan(&self) -> String {
        match self.base {
            FLAT_BASE => self.first_existing(&["@fix_plan.md", "fix_plan.md"]),
            _ => self.first_existing(&["fix_plan.md", "@fix_plan.md"]),
        }
    }

    /// Returns the path of the file that tells the worker how to build and test, from the root.
    pub fn agent_file(&self) -> String {
        match self.base {
            FLAT_BASE => self.first_existing(&["@AGENT.md"]),
            _ => self.first_existing(&["AGENT.md", "@AGENT.md"]),
        }
    }

    /// Returns the path of the first of `names` that exists, or else of the first of them.
    fn first_existing(&self, names: &[&str]) -> String {
        let found = names.iter().find_map(|name| self.spelling_on_disk(name));
        let name = found.as_deref().unwrap_or(names[0]);
        format!("{}{name}", self.base)
    }

    /// Returns the name that a file beside the prompt has, which may differ from `name` in case.
    fn spelling_on_disk(&self, name: &str) -> Option<String> {
        if self.own(name).exists() {
            return Some(name.to_owned());
        }
        let entries = fs::read_dir(self.own("")).ok()?.flatten();
        entries
            .filter_map(|entry| entry.file_name().into_string().ok())
            .find(|file_name| file_name.eq_ignore_ascii_case(name))
    }
}
