//! Follows the fenced code blocks of a Markdown document.

use super::markdown::Checkbox;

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
            && Checkbox::on(content).is_some()
    }
}

fn indentation(line: &str) -> usize {
    line.len() - line.trim_start().len()
}
