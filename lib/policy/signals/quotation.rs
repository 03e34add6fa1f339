//! Tells the worker's own status block from one that it only quotes.
//!
//! That a block is also in the prompt proves nothing. Models copy the prompt's example word for
//! word when they mean it, and a prompt may quote an earlier report that reads just like this one.
//! So a block is a quotation only if the prose around it shows that.

use super::blocks::{Block, Parts};
use crate::text::re;

/// A line that announces a block for later: `When I am done, I will print:`.
const ANNOUNCEMENT: &str = r"(?i-u)\b(will|would|'ll|not yet|example)\b(?u:.)*:$";

/// A line that tells its reader to give a block, which no report of finished work does.
const INSTRUCTION: &str = concat!(
    r"(?i)",
    // A verb that starts a clause, or follows a word such as `must`: `When finished, print`
    r"(?:^\W*|[,.:;]\W*\s|\b(?:must|should|always|then|and|please) )",
    r"(?:print|output|emit|write|say|give|send|reply|respond|answer|report|include|use|end|finish)\b",
    // The rest of the line points at the block: `:`, ` your reply with this block.`
    r"(?:.*:[*_]*$|.*\b(?:this|these|following|below)\b)",
    // `### Example 2: the project is complete`
    r"|^\W*(?:for )?(?:example|template)\b",
);

/// Returns the message without any whole copy of a text that was `sent`.
///
/// A text of one line is left in, because it holds no block and may well be a few common words.
pub(super) fn without_echoes(message: &str, sent: &[&str]) -> String {
    let mut message = message.replace("\r\n", "\n");
    for text in sent {
        let text = text.trim().replace("\r\n", "\n");
        if text.contains('\n') {
            message = message.replace(&text, "");
        }
    }
    message
}

/// Returns the last of a message's blocks that is no quotation.
pub(super) fn last_own_block<'a, 'text>(
    blocks: &'a [Block<'text>],
    sent: &[&str],
) -> Option<&'a Block<'text>> {
    let prompts: Vec<Parts> = sent.iter().map(|text| Parts::of(text)).collect();
    blocks.iter().rfind(|block| {
        let is_echo = prompts.iter().any(|prompt| is_echo_of(block, prompt));
        !is_echo && !is_announced_for_later(block)
    })
}

/// Whether the line above announces the block, and the message goes on below it.
fn is_announced_for_later(block: &Block) -> bool {
    let Some(introduction) = block.above.last() else {
        return false;
    };
    block.below.is_some() && re!(ANNOUNCEMENT).is_match(introduction)
}

/// Whether the block is part of a passage that was copied from `prompt`.
fn is_echo_of(block: &Block, prompt: &Parts) -> bool {
    if let Some(first) = prompt.blocks.first()
        && repeats_all_up_to(block, first)
    {
        return true;
    }
    let mut originals = prompt.blocks.iter();
    originals.any(|original| repeats_passage_around(block, original))
}

/// Whether the message repeats all the prose above `original`, and then that block.
fn repeats_all_up_to(block: &Block, original: &Block) -> bool {
    block.fields == original.fields
        && !original.above.is_empty()
        && block.above.ends_with(&original.above)
}

/// Whether the message repeats `original` with the line above it, and is not a report of its own:
/// that line is an instruction, or the message goes on as the prompt does.
fn repeats_passage_around(block: &Block, original: &Block) -> bool {
    let introduction = block.above.last();
    if block.fields != original.fields || introduction != original.above.last() {
        return false;
    }
    let goes_on_alike = block.below.is_some() && block.below == original.below;
    goes_on_alike || introduction.is_some_and(|line| re!(INSTRUCTION).is_match(line))
}
