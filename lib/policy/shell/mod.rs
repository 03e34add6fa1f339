//! What a shell command would run, and whether a worker may run it.
//!
//! This reads commands as people and models write them. It is a guard rail, not a sandbox.

pub mod approval;
mod guards;
mod permissions;
mod pipes;
mod split;

pub use self::guards::{Forbidden, GUARDED, Violation, names, still_guarded, violation};
pub use self::permissions::{allows, rule_prefix, rules_for};
pub use self::pipes::with_honest_pipes;
pub use self::split::commands;

/// Returns the name of a program without its folder: `git` for `/usr/bin/git`.
pub(super) fn program_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

pub(super) fn is_shell(program: &str) -> bool {
    matches!(program_name(program), "sh" | "bash" | "zsh" | "dash")
}

/// Parses a script. What does not parse becomes error nodes in the tree.
pub(super) fn syntax_tree(script: &str) -> Option<tree_sitter::Tree> {
    let mut parser = tree_sitter::Parser::new();
    let grammar = tree_sitter_bash::LANGUAGE.into();
    parser.set_language(&grammar).ok()?;
    parser.parse(script, None)
}
