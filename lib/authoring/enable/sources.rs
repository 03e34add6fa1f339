//! The places from which an existing repository can get the first items of its plan.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::authoring::import::{document, outline};
use crate::authoring::scaffold::Item;
use crate::error::problem;
use crate::exec::process::{self, Program};
use crate::folders::{children, name_of};
use crate::text;
use crate::workspace::git::Git;

/// The limit that stands for "all issues", since `gh` must be given a number.
const ALL_ISSUES: usize = 100_000;
const TRACKER_TIMEOUT: Duration = Duration::from_secs(60);
const MAX_COMPLAINT_BYTES: usize = 300;
/// The folders that are searched for a requirements document, each with its direct subfolders.
const DOCUMENT_FOLDERS: [&str; 4] = ["docs", "specs", ".", "requirements"];
/// Matches a file name such as `PRD.md` or `api-spec-v2.md`, and not `inspect.md`.
const DOCUMENT_NAME: &str = r"(?i)(?:^|[^a-z])(?:prd|requirements|spec).*\.md$";

/// A source of items for the plan.
#[derive(Clone, Debug, PartialEq)]
pub enum ItemSource {
    /// The open issues of the beads tracker.
    Beads,
    /// The open GitHub issues that have a label.
    Github { label: String },
    /// The lists of a requirements document.
    Document(PathBuf),
}

impl ItemSource {
    /// Returns the program that this source needs, if it is not installed.
    pub fn missing_program(&self, root: &Path) -> Option<&'static str> {
        let program = match self {
            Self::Beads => "bd",
            Self::Github { .. } => "gh",
            Self::Document(_) => return None,
        };
        match which::which_in(program, env::var_os("PATH"), root) {
            Ok(_) => None,
            Err(_) => Some(program),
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
pub async fn sources(root: &Path, label: &str) -> Vec<ItemSource> {
    let mut sources = Vec::new();
    if root.join(".beads").exists() {
        sources.push(ItemSource::Beads);
    }
    if is_on_github(root).await {
        let label = label.into();
        sources.push(ItemSource::Github { label });
    }
    if let Some(path) = find_document(root) {
        sources.push(ItemSource::Document(path));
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

fn names_requirements(file_name: &str) -> bool {
    text::re!(DOCUMENT_NAME).is_match(file_name)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;

    use super::*;

    #[rstest]
    #[case::of_beads(json!({ "id": "bd-7", "title": "Fix it" }), Some("[bd-7] Fix it"))]
    #[case::of_github(json!({ "number": 12, "title": "Fix it" }), Some("[#12] Fix it"))]
    #[case::closed(json!({ "id": "bd-7", "title": "Fix it", "status": "closed" }), None)]
    fn an_open_issue_becomes_an_item(#[case] issue: Value, #[case] text: Option<&str>) {
        assert_eq!(open_item(&issue), text.map(Item::new));
    }

    #[rstest]
    #[case::prd("PRD.md", true)]
    #[case::a_word_in_the_middle("api-spec-v2.md", true)]
    #[case::part_of_a_word("inspect.md", false)]
    #[case::pythons_packages("requirements.txt", false)]
    fn a_requirements_document_is_known_by_its_name(#[case] name: &str, #[case] expected: bool) {
        assert_eq!(names_requirements(name), expected);
    }
}
