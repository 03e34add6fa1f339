//! What a shell command would run, and whether a worker may run it.
//!
//! This reads commands as people and models write them. It is a guard rail, not a sandbox.

mod guards;
mod permissions;
mod split;

pub use self::guards::{Forbidden, GUARDED, Violation, still_guarded, violation};
pub use self::permissions::{allows, rule_prefix, rules_for};
pub use self::split::commands;

/// Returns the name of a program without its folder: `git` for `/usr/bin/git`.
fn program_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

fn is_shell(program: &str) -> bool {
    matches!(program_name(program), "sh" | "bash" | "zsh" | "dash")
}
