//! Adds a section of new items to the text of a plan.

use crate::policy::plan::Plan;
use crate::project::layout::PLACEHOLDER;

const TITLE: &str = "# Plan";

/// Returns the plan with the section at its end, and without the template's blank item.
///
/// Returns `None` if the section's items would not count there as they do alone, as after a code
/// fence that is never closed.
pub(super) fn extended(plan: &str, section: &str, optional_sections: &[String]) -> Option<String> {
    let open_items = |text: &str| Plan::parse(text, optional_sections).open().count();
    let kept: Vec<&str> = plan.lines().filter(|line| !is_blank_item(line)).collect();
    let kept = kept.join("\n");
    let kept = match kept.trim_end() {
        "" => TITLE,
        text => text,
    };
    let expected = open_items(kept) + open_items(section);

    // Only a heading of the first level ends a section such as `# Optional`.
    let at_the_first_level = section.replacen("## ", "# ", 1);
    [section, &at_the_first_level]
        .map(|section| format!("{kept}\n\n{section}\n"))
        .into_iter()
        .find(|whole| open_items(whole) == expected)
}

/// Whether a line is an item that is nothing but a blank: `- [ ] [[WRITE: the first piece]]`.
fn is_blank_item(line: &str) -> bool {
    let text = line.trim().strip_prefix("- [ ] ");
    text.is_some_and(|text| text.starts_with(PLACEHOLDER) && text.ends_with("]]"))
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::no_plan("", Some("# Plan\n\n## New"))]
    #[case::after_items("- [x] a\n- [ ] b", Some("- [x] a\n- [ ] b\n\n## New"))]
    #[case::for_a_blank("# Mine\n- [ ] [[WRITE: it]]\n", Some("# Mine\n\n## New"))]
    #[case::out_of_an_optional_part("# Later\n- [ ] a\n", Some("# Later\n- [ ] a\n\n# New"))]
    #[case::in_an_open_fence("- [ ] a\n```\n", None)]
    fn new_items_go_where_they_count(#[case] plan: &str, #[case] start: Option<&str>) {
        let whole = extended(plan, "## New\n- [ ] c", &["Later".into()]);
        assert_eq!(whole, start.map(|start| format!("{start}\n- [ ] c\n")));
    }
}
