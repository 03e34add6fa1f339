//! The places from which an existing repository can get the first items of its plan.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::authoring::import::{document, outline};
use crate::authoring::scaffold::Item;
use crate::error::problem;
use crate::exec::process::{self, Program, which};
use crate::folders::{children, name_of};
use crate::text;
use crate::workspace::git::Git;

/// The limit that stands for "all issues", since `gh` must be given a number.
const ALL_ISSUES: usize = 100_000;
const TRACKER_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_COMPLAINT_BYTES: usize = 300;
/// The folders that are searched for a requirements document, each with its direct subfolders.
const DOCUMENT_FOLDERS: [&str; 4] = ["docs", "specs", ".", "requirements"];

/// A source of items for the plan.
#[derive(Clone, Debug, PartialEq)]
pub enum Tasks {
    /// The open issues of the beads tracker.
    Beads,
    /// The open GitHub issues that have a label.
    Github { label: String },
    /// The lists of a requirements document.
    Document(PathBuf),
}

impl Tasks {
    /// Returns the program that this source needs, if it is not installed.
    pub fn missing_program(&self, root: &Path) -> Option<&'static str> {
        let program = match self {
            Self::Beads => "bd",
            Self::Github { .. } => "gh",
            Self::Document(_) => return None,
        };
        match which(program, root, None) {
            Some(_) => None,
            None => Some(program),
        }
    }

    /// Returns the source's items. At most `limit` issues are taken from a tracker; 0 means all.
    pub async fn fetch(&self, root: &Path, limit: usize) -> Result<Vec<Item>> {
        let limit = if limit == 0 { ALL_ISSUES } else { limit };
        let command = match self {
            Self::Document(path) => {
                let document = document::read(&path.to_string_lossy())?;
                return Ok(outline::items(&document.text));
            }
            Self::Beads => Program::default().with(&["bd", "list", "--json"]),
            Self::Github { label } => Program::default()
                .with(&["gh", "issue", "list", "--state", "open"])
                .with(&["--label", label])
                .with(&["--limit", &limit.to_string()])
                .with(&["--json", "number,title"]),
        };
        let issues = list_issues(&command, root).await?;
        Ok(issues.iter().filter_map(open_item).take(limit).collect())
    }
}

/// Runs a tracker's command that prints issues as JSON. It may print `null` for none.
async fn list_issues(command: &Program, root: &Path) -> Result<Vec<Value>> {
    let output = process::capture(command, root, TRACKER_TIMEOUT).await?;
    if output.code == Some(0)
        && let Ok(issues) = serde_json::from_str::<Option<Vec<Value>>>(&output.stdout)
    {
        return Ok(issues.unwrap_or_default());
    }
    let program = &command.words[0];
    let complaint = text::line(&output.stderr, MAX_COMPLAINT_BYTES);
    Err(problem(
        format!("`{program}` gave no list of issues: {complaint}"),
        "check that it works here and is signed in, or use `--from none`",
    ))
}

/// Returns the item for an open issue, such as `[bd-7] Fix login` or `[#12] Fix login`.
fn open_item(issue: &Value) -> Option<Item> {
    if issue["status"] == "closed" {
        return None;
    }
    let title = issue["title"].as_str()?;
    let id = match issue["id"].as_str() {
        Some(id) => id.to_owned(),
        None => format!("#{}", issue["number"]),
    };
    Some(Item::new(format!("[{id}] {title}")))
}

/// Returns the sources that this repository has and that can be read here, the likeliest first.
pub async fn sources(root: &Path, label: &str) -> Vec<Tasks> {
    let mut sources = Vec::new();
    if root.join(".beads").exists() {
        sources.push(Tasks::Beads);
    }
    if is_on_github(root).await {
        let label = label.into();
        sources.push(Tasks::Github { label });
    }
    if let Some(path) = find_document(root) {
        sources.push(Tasks::Document(path));
    }
    sources.retain(|source| source.missing_program(root).is_none());
    sources
}

async fn is_on_github(root: &Path) -> bool {
    let origin = Git::at(root, ["remote", "get-url", "origin"]).text().await;
    origin.is_ok_and(|url| url.contains("github.com"))
}

/// Returns a requirements document that the repository seems to have: the first by its path.
pub fn find_document(root: &Path) -> Option<PathBuf> {
    let mut candidates = Vec::new();
    for folder in DOCUMENT_FOLDERS {
        for path in children(&root.join(folder)) {
            candidates.extend(children(&path));
            candidates.push(path);
        }
    }
    candidates
        .into_iter()
        .filter(|path| names_requirements(&name_of(path)))
        .min()
}

/// Returns whether a file name is like `PRD.md` or `api-spec-v2.md`, and not like `inspect.md`.
fn names_requirements(file_name: &str) -> bool {
    text::re!(r"(?i)(?:^|[^a-z])(?:prd|requirements|spec).*\.md$").is_match(file_name)
}
