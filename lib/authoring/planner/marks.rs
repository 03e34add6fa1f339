//! Turns the planner's dependencies into a plan's `[P]` marks.
//!
//! Marked items that follow each other may run side by side, and an unmarked one runs alone.

use super::ProposedItem;

/// Returns for each item whether it gets the mark.
pub(super) fn parallel(items: &[ProposedItem]) -> Vec<bool> {
    let mut marks = vec![false; items.len()];
    let mut start = 0;
    while start < items.len() {
        let size = size_of_first_group(&items[start..]);
        if size > 1 {
            marks[start..start + size].fill(true);
            // The item after a group stays unmarked, or it would be read as one of that group.
            start += size;
        }
        start += 1;
    }
    marks
}

/// Counts the items from the first on that have one priority, and do not depend on each other.
fn size_of_first_group(items: &[ProposedItem]) -> usize {
    let joins = |place: &usize| {
        let item = &items[*place];
        let is_needed = |other: &ProposedItem| item.dependencies().contains(&other.id);
        item.depends_on.is_some()
            && item.priority == items[0].priority
            && !items[..*place].iter().any(is_needed)
    };
    (0..items.len()).take_while(joins).count()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    /// Reads `b:a` as the item `b`, which depends on `a`. Without a colon, the planner did not say.
    fn item(word: &str) -> ProposedItem {
        let needs = word.split_once(':').map(|(_, needs)| needs);
        ProposedItem {
            id: word[..1].into(),
            depends_on: needs.map(|needs| needs.chars().map(String::from).collect()),
            ..ProposedItem::default()
        }
    }

    #[rstest]
    #[case::a_chain("a: b:a c:b", "---")]
    #[case::a_fan("a: b:a c:a d:bc", "-PP-")]
    #[case::two_groups_are_kept_apart("a: b: c:a d:a e:b", "PP-PP")]
    #[case::nothing_said("a b c", "---")]
    fn only_independent_neighbours_are_marked(#[case] items: &str, #[case] expected: &str) {
        let items: Vec<ProposedItem> = items.split(' ').map(item).collect();
        let expected: Vec<bool> = expected.chars().map(|mark| mark == 'P').collect();
        assert_eq!(parallel(&items), expected);
    }
}
