//! Follows the fenced code blocks of a Markdown document.

use super::markdown::starts_with_a_box;
use crate::text::indentation;

const FENCE_CHARACTERS: [char; 2] = ['`', '~'];

/// Whether a line opens or closes a fenced code block.
pub fn is_fence(line: &str) -> bool {
    let line = line.trim_start();
    if line.starts_with("```") {
        // More backticks on the line make it inline code.
        return !line.trim_start_matches('`').contains('`');
    }
    line.starts_with("~~~")
}

/// Tells which lines of a document are code. It must be shown every line, in order.
#[derive(Default)]
pub struct Fences {
    open: Option<OpenBlock>,
}

impl Fences {
    /// Whether this line is code, or a fence.
    pub fn hides(&mut self, line: &str) -> bool {
        self.open.take_if(|block| block.is_left_by(line));
        if let Some(block) = &self.open {
            if block.is_closed_by(line) {
                self.open = None;
            }
            return true;
        }
        if is_fence(line) {
            self.open = Some(OpenBlock::new(line));
            return true;
        }
        false
    }

    /// Whether the lines so far end inside a block.
    pub(super) fn is_open(&self) -> bool {
        self.open.is_some()
    }

    /// Whether this line has the fence of the open block, with the name of a language behind it.
    pub(super) fn would_open_a_like_block(&self, line: &str) -> bool {
        let behind = |block: &OpenBlock| line.trim().strip_prefix(&block.fence);
        let behind = self.open.as_ref().and_then(behind);
        behind.is_some_and(|language| language.starts_with(char::is_alphabetic))
    }
}

/// A code block whose closing fence has not been seen.
struct OpenBlock {
    indentation: usize,
    /// The backticks or tildes that opened it.
    fence: String,
}

impl OpenBlock {
    fn new(line: &str) -> Self {
        let characters = line.trim_start().chars();
        Self {
            indentation: indentation(line),
            fence: characters
                .take_while(|character| FENCE_CHARACTERS.contains(character))
                .collect(),
        }
    }

    fn is_closed_by(&self, line: &str) -> bool {
        let line = line.trim();
        line.starts_with(&self.fence) && line.trim_matches(FENCE_CHARACTERS).is_empty()
    }

    /// Whether the line starts the next item of a list. A block inside an item ends with that item.
    fn is_left_by(&self, line: &str) -> bool {
        let content = line.trim_start();
        indentation(line) < self.indentation
            && content.starts_with(['-', '*', '+'])
            && starts_with_a_box(content)
    }
}
