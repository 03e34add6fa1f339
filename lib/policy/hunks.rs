//! Merges two changes of a file, even where they touch.
//!
//! Git calls it a conflict when two changes are on neighbouring lines. But the items of a plan often
//! add to the end of the same file, one after the other, and each of them can be taken out.

use std::ops::Range;

use crate::text::re;

/// The head of a hunk, such as `@@ -3,2 +3,0 @@`. A count of 1 is left out.
const HEAD: &str = r"(?m)^@@ -([0-9]+)(?:,([0-9]+))? \+([0-9]+)(?:,([0-9]+))? @@";

/// Some lines of a file, and those of another version that take their place. Lines count from 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Hunk {
    old: Range<usize>,
    new: Range<usize>,
}

/// A version of a file, and the hunks that lead to it.
type Side<'a> = (&'a [u8], &'a [Hunk]);

/// Reads the hunks of a diff that has no lines of context.
pub fn parse(diff: &str) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for head in re!(HEAD).captures_iter(diff) {
        let number = |group| {
            head.get(group)
                .and_then(|found| found.as_str().parse().ok())
        };
        let lines = |start: usize, count: usize| match count {
            // A hunk without lines names the line before it.
            0 => start..start,
            _ => start - 1..start - 1 + count,
        };
        hunks.push(Hunk {
            old: lines(number(1).unwrap_or(1), number(2).unwrap_or(1)),
            new: lines(number(3).unwrap_or(1), number(4).unwrap_or(1)),
        });
    }
    hunks
}

/// Returns `base` with the changes of both sides, unless they have a line in common.
pub fn merge(base: &[u8], one: Side, other: Side) -> Option<Vec<u8>> {
    let mut replacements = Vec::new();
    for (content, hunks) in [one, other] {
        let lines = lines_of(content);
        for hunk in hunks {
            replacements.push((hunk.old.clone(), lines.get(hunk.new.clone())?.concat()));
        }
    }
    replacements.sort_by_key(|(old, _)| (old.start, old.end));

    let base = lines_of(base);
    let mut merged = Vec::new();
    let mut done = 0;
    for (old, text) in replacements {
        // The range runs backwards, and so has no lines, if this hunk overlaps the one before.
        merged.extend(base.get(done..old.start)?.concat());
        merged.extend(text);
        done = old.end;
    }
    merged.extend(base.get(done..)?.concat());
    Some(merged)
}

fn lines_of(content: &[u8]) -> Vec<&[u8]> {
    content.split_inclusive(|byte| *byte == b'\n').collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// Each case changes `a b c`, from which the other side has taken `b` and `c`.
    #[rstest]
    #[case::added_right_after("a\nb\nc\nd\n", "@@ -3,0 +4 @@", Some("a\nd\n"))]
    #[case::added_right_before("a\nd\nb\nc\n", "@@ -1,0 +2 @@", Some("a\nd\n"))]
    #[case::the_neighbour_changed("A\nb\nc\n", "@@ -1 +1 @@", Some("A\n"))]
    #[case::added_in_between("a\nb\nd\nc\n", "@@ -2,0 +3 @@", None)]
    #[case::one_of_them_changed("a\nb\nC\n", "@@ -3 +3 @@", None)]
    fn changes_that_touch_merge_and_those_that_overlap_do_not(
        #[case] later: &str,
        #[case] diff: &str,
        #[case] expected: Option<&str>,
    ) {
        let undoing = parse("@@ -2,2 +1,0 @@");
        let going_on = parse(diff);

        let merged = merge(
            b"a\nb\nc\n",
            (b"a\n", &undoing),
            (later.as_bytes(), &going_on),
        );

        assert_eq!(merged.as_deref(), expected.map(str::as_bytes));
    }
}
