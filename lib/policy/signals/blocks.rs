//! Takes a text apart into its prose and its status blocks.

use crate::policy::plan::is_fence;
use crate::text::re;

/// The line that opens a block: `---RALPH_STATUS---` or `RALPH_STATUS:`, perhaps in Markdown.
const OPENING: &str = r"(?i)^[\s*`#]*(?:-{3}\s*RALPH_STATUS\s*-{3}|RALPH_STATUS:)[\s*`]*$";

/// The word on the line that closes a block.
const CLOSING: &str = "END_RALPH_STATUS";

/// A line of a block: `- **STATUS**: COMPLETE`. The groups are the key and the value.
const FIELD: &str = r"^[\s*`-]*([A-Za-z_]+)[*`]*\s*:[*`\s]*(.*)$";

/// How many lines below its opening a block's closing line is looked for.
const MAX_BLOCK_LINES: usize = 20;

/// The parts of a message or a prompt.
#[derive(Default)]
pub(super) struct Parts<'a> {
    /// The lines outside the blocks.
    pub prose: Vec<&'a str>,
    pub blocks: Vec<Block<'a>>,
}

/// A status block, and the prose around it.
pub(super) struct Block<'a> {
    /// The keys and the values, as they are written.
    pub fields: Vec<(&'a str, &'a str)>,
    /// The lines with words between the block above, or the start of the text, and this block.
    pub above: Vec<&'a str>,
    /// The first line with words below this block, unless another block comes first.
    pub below: Option<&'a str>,
}

impl<'a> Parts<'a> {
    pub fn of(text: &'a str) -> Self {
        let lines: Vec<&str> = text.lines().collect();
        let mut parts = Self::default();
        let mut above = Vec::new();
        let mut rest = lines.as_slice();
        while let Some((&line, below)) = rest.split_first() {
            rest = below;
            if re!(OPENING).is_match(line) {
                let (body, after_body) = below.split_at(body_length(below));
                rest = after_body;
                parts.blocks.push(Block {
                    fields: body.iter().copied().filter_map(field).collect(),
                    above: std::mem::take(&mut above),
                    below: None,
                });
            } else if !line.contains(CLOSING) {
                parts.prose.push(line);
                if has_words(line) {
                    above.push(line.trim());
                    if let Some(block) = parts.blocks.last_mut() {
                        block.below.get_or_insert(line.trim());
                    }
                }
            }
        }
        parts
    }
}

/// Returns how many of the lines below a block's opening belong to the block.
///
/// A block that is never closed ends with its last field.
fn body_length(lines: &[&str]) -> usize {
    let next_mark = lines
        .iter()
        .take(MAX_BLOCK_LINES)
        .position(|line| line.contains("RALPH_STATUS"));
    if let Some(length) = next_mark
        && lines[length].contains("END_")
    {
        return length;
    }
    lines
        .iter()
        .take_while(|line| line.trim().is_empty() || field(line).is_some())
        .count()
}

/// Returns the key and the value on a line, if it is a field and does not open another block.
pub(super) fn field(line: &str) -> Option<(&str, &str)> {
    let (_, [key, value]) = re!(FIELD).captures(line)?.extract();
    if key.eq_ignore_ascii_case("ralph_status") {
        return None;
    }
    Some((key, value.trim()))
}

fn has_words(line: &str) -> bool {
    line.contains(char::is_alphabetic) && !is_fence(line)
}
