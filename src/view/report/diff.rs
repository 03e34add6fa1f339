//! Splits a diff into the blocks that the page colours.

use ralph::text;
use serde::Serialize;

/// The starts of git's header lines that add nothing to a file's name.
const HIDDEN_HEADERS: [&str; 5] = [
    "index ",
    "--- a/",
    "+++ b/",
    "--- /dev/null",
    "+++ /dev/null",
];

/// What a line of a diff is. The serialized name is its class in the style sheet.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
enum Kind {
    #[serde(rename = "add")]
    Added,
    #[serde(rename = "del")]
    Deleted,
    #[serde(rename = "same")]
    Unchanged,
    #[serde(rename = "file")]
    FileName,
    /// Any other line, such as a hunk's header.
    #[serde(rename = "meta")]
    Other,
}

/// Consecutive lines of one kind.
#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Block {
    kind: Kind,
    lines: String,
}

/// Splits the output of `git diff` into blocks.
pub(super) fn blocks(diff: &str) -> Vec<Block> {
    let mut blocks: Vec<Block> = Vec::new();
    for line in text::plain(diff).lines() {
        if HIDDEN_HEADERS.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        let kind = kind_of(line);
        let line = match kind {
            Kind::FileName => file_name(line),
            _ => line,
        };
        match blocks.last_mut() {
            Some(block) if block.kind == kind => block.lines.extend(["\n", line]),
            _ => blocks.push(Block {
                kind,
                lines: line.to_owned(),
            }),
        }
    }
    blocks
}

fn kind_of(line: &str) -> Kind {
    match line.chars().next() {
        Some('+') => Kind::Added,
        Some('-') => Kind::Deleted,
        Some(' ') => Kind::Unchanged,
        _ if line.starts_with("diff ") => Kind::FileName,
        _ => Kind::Other,
    }
}

/// Returns the new path of a line such as `diff --git a/old.rs b/new.rs`.
fn file_name(line: &str) -> &str {
    match line.rsplit_once(" b/") {
        Some((_, path)) => path,
        None => line,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_of_one_kind_form_a_block_under_their_files_name() {
        let diff = "\
diff --git a/cart.sh b/cart.sh
index 1111111..2222222 100644
--- a/cart.sh
+++ b/cart.sh
@@ -1,2 +1,3 @@
 total=0
-old
+new
+newer
";
        let blocks = blocks(diff);
        let found: Vec<(Kind, &str)> = blocks
            .iter()
            .map(|block| (block.kind, block.lines.as_str()))
            .collect();
        let expected = [
            (Kind::FileName, "cart.sh"),
            (Kind::Other, "@@ -1,2 +1,3 @@"),
            (Kind::Unchanged, " total=0"),
            (Kind::Deleted, "-old"),
            (Kind::Added, "+new\n+newer"),
        ];
        assert_eq!(found, expected);
    }
}
