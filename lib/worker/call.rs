//! A request to a worker, and the ways in which its prompt is handed over.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::files;
use crate::policy::effort::Effort;
use crate::policy::session::Session;
use crate::project::settings::Settings;

/// The longest text that is passed as one argument. Linux refuses 128 KiB.
const MAX_ARGUMENT_BYTES: usize = 120_000;

/// One request to a worker.
#[derive(Clone, Debug)]
pub struct Call<'a> {
    pub settings: &'a Settings,
    /// Ralph's standing instructions, which are the same in every call of a session.
    pub protocol: &'a str,
    /// What this call asks for.
    pub message: &'a str,
    /// A folder for this job's temporary files.
    pub scratch: &'a Path,
    /// The session to continue. Without one, the call starts a new session.
    pub resume: Option<&'a Session>,
    /// The id for a new session, for a CLI that lets Ralph choose it.
    pub new_session: &'a str,
    pub model: Option<&'a str>,
    pub effort: Option<Effort>,
    /// The most dollars that the call may spend.
    pub cost_left: Option<f64>,
    /// Whether the worker must leave every file as it is.
    pub read_only: bool,
    /// The JSON schema of the answer, for a CLI that can hold a model to one.
    pub schema: Option<&'a str>,
    /// The shell command that reports tool events to Ralph.
    pub hook: &'a str,
    /// Files that the worker's edit tools must leave alone.
    pub off_limits: &'a [String],
    /// The top of the monorepo that the project is in, whose other files the worker may edit too.
    pub rest_of_repository: Option<&'a Path>,
    /// The git directories that a commit writes to.
    pub git_dirs: &'a [PathBuf],
}

impl Call<'_> {
    /// Writes a file in the scratch folder, and returns its path.
    pub(super) fn write_scratch_file(&self, name: &str, content: &str) -> Result<PathBuf> {
        let path = self.scratch.join(name);
        files::publish(&path, content)?;
        Ok(path)
    }

    /// Writes `prompt` to a file, and returns its path.
    pub(super) fn prompt_file(&self, prompt: &str) -> Result<PathBuf> {
        self.write_scratch_file("message.md", prompt)
    }

    /// Returns `prompt` as an argument or, if it cannot be one, a request to read it from a file.
    pub(super) fn prompt_argument(&self, prompt: &str) -> Result<String> {
        if prompt.len() <= MAX_ARGUMENT_BYTES && !prompt.contains('\0') {
            return Ok(prompt.to_owned());
        }
        let file = self.prompt_file(prompt)?;
        Ok(format!(
            "Your instructions are too long to pass directly. \
             Read the whole of {} now, and follow it.",
            file.display()
        ))
    }
}
