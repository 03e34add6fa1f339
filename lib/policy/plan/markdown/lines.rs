//! Splits Markdown into lines, and tells which of them are code or comments.

use super::starts_with_a_box;
use crate::policy::plan::{Fault, FaultKind, Fences};

pub(super) struct Line<'a> {
    /// Its number, from 1.
    pub number: usize,
    /// Where it starts in the document.
    pub offset: usize,
    /// Its text, without the line break.
    pub text: &'a str,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Visibility {
    Shown,
    Code,
    Comment,
}

/// Returns the lines, and the fence or comment that hides items because it is never closed.
pub(super) fn split(markdown: &str) -> (Vec<Line<'_>>, Option<Fault>) {
    let mut lines = Vec::new();
    let mut code = CodeBlocks::default();
    let mut comment: Option<Comment> = None;
    for (number, (offset, text)) in (1..).zip(with_offsets(markdown)) {
        let visibility = if comment.is_none() && code.hides(number, text) {
            Visibility::Code
        } else if comment.is_some() || text.trim_start().starts_with("<!--") {
            let open = comment.get_or_insert(Comment {
                line: number,
                hides_a_box: false,
            });
            open.hides_a_box |= starts_with_a_box(text);
            comment.take_if(|_| text.contains("-->"));
            Visibility::Comment
        } else {
            Visibility::Shown
        };
        lines.push(Line {
            number,
            offset,
            text,
            visibility,
        });
    }
    let open_comment = comment.filter(|comment| comment.hides_a_box);
    let open_comment = open_comment.map(|comment| FaultKind::OpenComment.at(comment.line));
    (lines, code.fault().or(open_comment))
}

/// Returns each line with its offset. A line ends at `\n`, at `\r\n` or at a lone `\r`.
fn with_offsets(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    lines.map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

struct Comment {
    line: usize,
    hides_a_box: bool,
}

/// Follows the code blocks, to find one that lacks its closing fence.
///
/// The opening fence of a later block may seem to close it. Then that block's closing fence seems
/// to open another, which is still open at the end.
#[derive(Default)]
struct CodeBlocks {
    fences: Fences,
    /// The line of the latest opening fence, and whether its block shows Markdown.
    opened: (usize, bool),
    /// The opening line of the latest block that has hidden a box.
    hides_a_box: Option<usize>,
    /// The opening line of such a block, inside which another block has begun.
    runs_into_another: Option<usize>,
}

impl CodeBlocks {
    fn hides(&mut self, number: usize, line: &str) -> bool {
        let was_open = self.fences.is_open();
        let begins_another = self.fences.would_open_a_like_block(line);
        let is_hidden = self.fences.hides(line);
        let (opened_at, shows_markdown) = self.opened;
        if !was_open && is_hidden {
            let line = line.trim_end();
            self.opened = (number, line.ends_with("markdown") || line.ends_with("md"));
        } else if is_hidden && starts_with_a_box(line) {
            self.hides_a_box = Some(opened_at);
        } else if begins_another && !shows_markdown && self.hides_a_box == Some(opened_at) {
            self.runs_into_another.get_or_insert(opened_at);
        }
        is_hidden
    }

    fn fault(&self) -> Option<Fault> {
        let open_at_the_end = self.hides_a_box.filter(|_| self.fences.is_open());
        let line = self.runs_into_another.or(open_at_the_end)?;
        Some(FaultKind::OpenFence.at(line))
    }
}
