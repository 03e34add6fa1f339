//! The differences between trees as text, for the report, the monitor and the reviewer.

use anyhow::Result;
use tokio::io::{AsyncBufReadExt, AsyncReadExt};

use super::git::Repo;
use super::secrets;

/// Git echoes a line that names no object, so this marks where each patch begins.
const SEPARATOR: &str = "#next\n";
/// A longer line is cut here.
const MAX_LINE_BYTES: u64 = 4096;

/// Returns the patch between each pair of trees, cut at `max` bytes, from one run of git. A patch
/// is empty if git has since collected one of its trees. The project's secrets are masked.
pub async fn patches(repo: &Repo, pairs: &[(String, String)], max: usize) -> Result<Vec<String>> {
    let mut input = String::new();
    for (from, to) in pairs {
        input += &format!("{SEPARATOR}{from} {to}\n");
    }
    let diff = repo.git(["diff-tree", "--stdin", "-p", "-M"]);
    let diff = diff.args(["--no-color", "--no-ext-diff"]);
    let (mut git, mut output) = diff.input(input).stream()?;

    let mut patches: Vec<String> = Vec::new();
    let mut is_at_line_start = true;
    loop {
        let mut piece = Vec::new();
        let mut limited = (&mut output).take(MAX_LINE_BYTES);
        if limited.read_until(b'\n', &mut piece).await? == 0 {
            break;
        }
        if is_at_line_start {
            if piece == SEPARATOR.as_bytes() {
                patches.push(String::new());
            } else if let Some(patch) = patches.last_mut() {
                add_line(patch, &piece, max);
            }
        }
        is_at_line_start = piece.ends_with(b"\n");
    }
    git.wait().await?;
    patches.resize(pairs.len(), String::new());
    let mask = secrets::of_project(repo);
    Ok(patches
        .iter()
        .map(|patch| mask.over_a_diff(patch))
        .collect())
}

fn add_line(patch: &mut String, line: &[u8], max: usize) {
    // Before the patch itself, git repeats the ids of the two trees.
    let has_begun = !patch.is_empty() || line.starts_with(b"diff ");
    if !has_begun || patch.len() >= max {
        return;
    }
    patch.push_str(&String::from_utf8_lossy(line));
    if !line.ends_with(b"\n") {
        patch.push_str("…\n");
    }
    if patch.len() >= max {
        patch.push_str("… the rest of this diff is left out\n");
    }
}
