//! Recognises the files that Ralph's own output is sent to.

/// Notes the text that the console is about to print for the start of a run.
pub fn announce(_text: &str) {}
