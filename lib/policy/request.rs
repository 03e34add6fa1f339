//! Tells what a prompt asks for from how it tells the worker to go about it.

use super::plan::Fences;
use crate::text::re;

/// A heading: `## Goal`. The groups are its marks and its title.
const HEADING: &str = r"^(#{1,6})\s+(.*)";

/// The titles under which Ralph's prompt, and the bash tool's, give the worker its routine.
const ROUTINE: &str = concat!(
    r"(?i)^\W*(?:how to work|key principles|(?:testing|execution) guidelines|status reporting",
    r"|exit scenarios|protected files)\b",
);

/// Returns a prompt without its sections on how to work. A reviewer would take each of their steps
/// for a requirement.
pub fn without_instructions(prompt: &str) -> String {
    let mut kept = String::new();
    let mut fences = Fences::default();
    let mut routine_level = None;
    for line in prompt.lines() {
        if !fences.hides(line)
            && let Some(heading) = re!(HEADING).captures(line)
        {
            let level = heading[1].len();
            routine_level = routine_level.filter(|outer| level > *outer);
            if routine_level.is_none() && re!(ROUTINE).is_match(&heading[2]) {
                routine_level = Some(level);
            }
        }
        if routine_level.is_none() {
            kept += line;
            kept.push('\n');
        }
    }
    kept
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::last_section("## Goal\nA\n## How to work\n1. B\n", "## Goal\nA\n")]
    #[case::with_a_subsection("## How to Work\n### B\nC\n## Goal\nA\n", "## Goal\nA\n")]
    #[case::heading_in_code("## How to work\n```\n# B\n```\nC\n", "")]
    #[case::no_such_section("Round half up.\n", "Round half up.\n")]
    fn the_workers_routine_is_left_out(#[case] prompt: &str, #[case] request: &str) {
        assert_eq!(without_instructions(prompt), request);
    }
}
