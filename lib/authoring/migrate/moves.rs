//! Tells Ralph's files from the project's own.

use std::path::Path;

use anyhow::Result;

use crate::folders::{children, name_of};
use crate::project::layout::{GENERATED, NESTED};
use crate::text::re;
use crate::workspace::git::Git;
use crate::{files, globs};

/// Each path that the plan, the notes and the prompt may have, and its name under `.ralph/`. The
/// prompt comes last, because it decides the layout.
const CONTROL_FILES: [(&str, &str); 6] = [
    ("@fix_plan.md", "fix_plan.md"),
    ("fix_plan.md", "fix_plan.md"),
    (".ralph/@fix_plan.md", "fix_plan.md"),
    ("@AGENT.md", "AGENT.md"),
    (".ralph/@AGENT.md", "AGENT.md"),
    ("PROMPT.md", "PROMPT.md"),
];
/// The pathspecs that keep a search out of Ralph's own files.
const NOT_RALPHS_FILES: [&str; 7] = [
    ":!specs",
    ":!logs",
    ":!.ralph*",
    ":!PROMPT.md",
    ":!*fix_plan.md",
    ":(exclude)@AGENT.md",
    ":!ralph.toml",
];
/// Matches the path of a document, such as `specs/cart.md`.
const DOCUMENT: &str = r"(?i)\.(?:md|txt|gitkeep)$";
/// Matches `"status": "executing"` and the like, which the bash tool puts in `progress.json`.
const PROGRESS_STATUS: &str = r#""status": *"(?:executing|completed|failed)""#;
const MAX_STATUS_BYTES: u64 = 1 << 20;
const MAX_PROGRESS_BYTES: u64 = 4096;

/// One file that goes under `.ralph/`.
pub(super) struct Move {
    /// Its path from the project's root.
    pub(super) from: String,
    /// Its path from `.ralph/`.
    pub(super) to: String,
    pub(super) kind: FileKind,
}

/// What a file is, which decides how it is moved.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileKind {
    /// The prompt, the plan or the notes. The paths in its text are brought up to date.
    Control,
    /// A document in `specs/`, which is copied as it is.
    Spec,
    /// A log or a status that a run wrote. If `.ralph/` has one already, that one stays.
    Generated,
}

impl Move {
    fn new(from: &str, to: &str, kind: FileKind) -> Self {
        Self {
            from: from.into(),
            to: to.into(),
            kind,
        }
    }
}

/// Returns whether the prompt, the plan or the notes are still at the project's root.
fn is_flat(root: &Path) -> bool {
    CONTROL_FILES
        .iter()
        .any(|(from, _)| !from.starts_with(NESTED) && root.join(from).is_file())
}

/// Returns the moves of the plan, the notes and the prompt.
pub(super) fn control_files(root: &Path, prompt: &str) -> Vec<Move> {
    let mut moves = Vec::new();
    for (from, to) in CONTROL_FILES {
        if root.join(from).is_file() {
            moves.push(Move::new(from, to, FileKind::Control));
        }
    }
    // A plain AGENT.md is the project's own, unless it is the only one that the prompt can mean.
    let names_missing_notes = prompt.contains("@AGENT.md") && !root.join("@AGENT.md").exists();
    if names_missing_notes && root.join("AGENT.md").is_file() && is_flat(root) {
        moves.push(Move::new("AGENT.md", "AGENT.md", FileKind::Control));
    }
    moves
}

/// Returns whether `specs/` moves too. It does if the prompt names it, it holds only documents,
/// and nothing else in the project refers to it.
pub(super) async fn takes_specs(root: &Path, prompt: &str) -> bool {
    if !is_flat(root) || !prompt.contains("specs/") {
        return false;
    }
    let holds_only_documents = files::walk(&root.join("specs"))
        .iter()
        .all(|path| re!(DOCUMENT).is_match(&path.to_string_lossy()));
    holds_only_documents && !project_mentions(root, "specs/").await
}

/// Returns whether a text file of the project's own holds `words`.
async fn project_mentions(root: &Path, words: &str) -> bool {
    let mut search = vec!["grep", "--no-index", "--exclude-standard", "-qIF"];
    search.extend([words, "--"]);
    search.extend(NOT_RALPHS_FILES);
    matches!(Git::at(root, search).succeeds().await, Ok(true))
}

/// Returns the moves of all files in `specs/`.
pub(super) fn specs(root: &Path) -> Vec<Move> {
    let mut moves = Vec::new();
    for path in files::walk(&root.join("specs")) {
        let name = path.strip_prefix(root).unwrap_or(&path).to_string_lossy();
        moves.push(Move::new(&name, &name, FileKind::Spec));
    }
    moves
}

/// Returns the moves of the files that runs have written, at the root and in `logs/`.
pub(super) fn generated_files(root: &Path) -> Result<Vec<Move>> {
    let patterns = GENERATED.map(|pattern| format!("/{pattern}"));
    let generated = globs::glob_set(&patterns).map_err(anyhow::Error::msg)?;
    let mut moves = Vec::new();
    for folder in ["", "logs/"] {
        for path in children(&root.join(folder)) {
            let name = format!("{folder}{}", name_of(&path));
            if generated.is_match(&name) && was_written_by_ralph(&name, &path) {
                moves.push(Move::new(&name, &name, FileKind::Generated));
            }
        }
    }
    Ok(moves)
}

/// Looks into the files whose names are so common that a project may have its own.
fn was_written_by_ralph(name: &str, path: &Path) -> bool {
    match name {
        "status.json" => files::tail(path, MAX_STATUS_BYTES).contains("loop_count"),
        "progress.json" => re!(PROGRESS_STATUS).is_match(&files::tail(path, MAX_PROGRESS_BYTES)),
        _ => path.is_file(),
    }
}
