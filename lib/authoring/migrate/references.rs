//! Brings the paths in a text up to date, when Ralph's files have moved under `.ralph/`.

use regex::Captures;

use crate::text::re;

/// Matches an old path of one of Ralph's files, such as `@fix_plan.md` or `./specs/`.
const OLD_PATH: &str = concat!(
    // The path is not the end of a longer one, such as `docs/specs/`.
    r"(?<before>^|[^\w./@-])(?:\./)?",
    r"(?<mark>\.ralph/@|@|)",
    r"(?<name>fix_plan\.md|AGENT\.md|PROMPT\.md|specs/)",
);

/// Where a project keeps its `specs/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Specs {
    AtRoot,
    Nested,
}

/// Returns the text with the new path of each moved file. A second update changes nothing more.
pub(super) fn update(text: &str, specs: Specs) -> String {
    let updated = re!(OLD_PATH).replace_all(text, |found: &Captures| {
        let name = &found["name"];
        let stays = match name {
            "specs/" => specs == Specs::AtRoot,
            // A plain AGENT.md is the project's own.
            "AGENT.md" => found["mark"].is_empty(),
            _ => false,
        };
        if stays {
            found[0].to_owned()
        } else {
            format!("{}.ralph/{name}", &found["before"])
        }
    });
    updated.into_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::the_plan("Read @fix_plan.md.", "Read .ralph/fix_plan.md.")]
    #[case::the_notes("`@AGENT.md`", "`.ralph/AGENT.md`")]
    #[case::a_nested_name_with_a_mark(".ralph/@AGENT.md", ".ralph/AGENT.md")]
    #[case::from_the_current_folder("cat ./PROMPT.md", "cat .ralph/PROMPT.md")]
    #[case::the_specs("See specs/cart.md", "See .ralph/specs/cart.md")]
    fn an_old_path_is_updated(#[case] old: &str, #[case] new: &str) {
        assert_eq!(update(old, Specs::Nested), new);
    }

    #[rstest]
    #[case::a_new_path(".ralph/fix_plan.md")]
    #[case::the_end_of_a_longer_path("docs/specs/cart.md")]
    #[case::the_projects_own_notes("AGENT.md")]
    fn any_other_path_stays(#[case] text: &str) {
        assert_eq!(update(text, Specs::Nested), text);
    }

    #[test]
    fn specs_that_did_not_move_keep_their_path() {
        assert_eq!(update("specs/cart.md", Specs::AtRoot), "specs/cart.md");
    }
}
