//! Reads a line `WITNESS: ITEM = TEST`, as models really write it.

use crate::policy::results::{own_name, without_case};
use crate::text::re;

/// An item's number at the start of its words: `2`, `#2`, `item 2`, `2. Round half up`.
const NUMBER: &str = r"^(?:item )?#?([0-9]+)(?:$|[.):] | \()";

/// Where a line goes on to another item: the `, 2 =` of `1 = test_a, 2 = test_b`.
const NEXT_ITEM: &str = r"[,;]\s*((?i-u:item )?#?[0-9]+\s*=)";
/// A remark after a test's name: `(in tests/test_cart.py)`.
const REMARK: &str = r"\s+\([^()]*\)\.?\s*$";

/// Returns each way to read a line as an item and its tests. Either may hold an equals sign or a
/// colon, so there may be several, and the caller keeps those that name something.
pub(super) fn readings(line: &str) -> Vec<(&str, &str)> {
    let mut readings = Vec::new();
    for part in parts_by_item(line) {
        let signs = part.match_indices('=').chain(part.match_indices(": "));
        readings.extend(signs.map(|(place, _)| (&part[..place], &part[place + 1..])));
    }
    readings
}

fn parts_by_item(line: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for found in re!(NEXT_ITEM).captures_iter(line) {
        if let (Some(whole), Some(item)) = (found.get(0), found.get(1)) {
            parts.push(&line[start..whole.start()]);
            start = item.start();
        }
    }
    parts.push(&line[start..]);
    parts
}

/// Returns the place among `items` of the one that `words` mean, by its text, its number or a part
/// of its text. Words that fit several mean none.
pub(super) fn find_item(words: &str, items: &[(Option<usize>, &str)]) -> Option<usize> {
    let words = plain(words);
    if let Some(place) = items.iter().position(|(_, text)| plain(text) == words) {
        return Some(place);
    }
    if let Some(found) = re!(NUMBER).captures(&words) {
        let wanted = found[1].parse().ok()?;
        return items.iter().position(|(number, _)| *number == Some(wanted));
    }
    let fits = |place: &usize| plain(items[*place].1).contains(&words);
    let places: Vec<usize> = (0..items.len()).filter(fits).collect();
    match places[..] {
        [place] if !words.is_empty() => Some(place),
        _ => None,
    }
}

/// Returns whether `words`, which may list several tests, name this one.
pub(super) fn names(words: &str, test: &str) -> bool {
    let test = plain(test);
    let is_meant = |words: &str| {
        let words = plain(words);
        // Runners differ in what they put between a test and its group.
        let before = without_case(&words).strip_suffix(own_name(&test));
        before.is_some_and(|group| group.is_empty() || group.ends_with([':', '.', '/', ' ']))
    };
    let is_meant = |words: &str| is_meant(words) || is_meant(&re!(REMARK).replace(words, ""));
    is_meant(words) || words.split(',').any(is_meant)
}

/// Returns words in lower case, without the quotes and the markup around them.
fn plain(words: &str) -> String {
    let bare = words.replace(['`', '"', '*'], "");
    bare.trim().to_lowercase()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_sign("1 = a", &[("1 ", " a")])]
    #[case::a_colon("item 1: x.py::a", &[("item 1", " x.py::a")])]
    #[case::two_items("1 = a, b; #2 = c", &[("1 ", " a, b"), ("#2 ", " c")])]
    fn a_line_is_split_into_items_and_tests(#[case] line: &str, #[case] read: &[(&str, &str)]) {
        assert_eq!(readings(line), read);
    }

    #[rstest]
    #[case::number("3", Some(1))]
    #[case::number_in_words("Item 3", Some(1))]
    #[case::number_and_text("3. Round up", Some(1))]
    #[case::text("`round half UP`", Some(1))]
    #[case::part_of_the_text("discounts", Some(0))]
    #[case::text_that_fits_two("round", None)]
    #[case::number_of_no_item("2", None)]
    #[case::nothing(" ", None)]
    fn an_item_is_found_by_its_number_or_its_text(
        #[case] words: &str,
        #[case] place: Option<usize>,
    ) {
        let items = [(Some(1), "Round 2 discounts"), (Some(3), "Round half up")];
        assert_eq!(find_item(words, &items), place);
    }

    #[rstest]
    #[case::whole(" tests/test_cart.py::test_total", true)]
    #[case::own_name("`test_total`", true)]
    #[case::with_a_case("test_total[1-2]", true)]
    #[case::dotted("tests.test_cart.test_total", true)]
    #[case::in_a_list("test_tax, test_total", true)]
    #[case::with_a_remark("`test_total` (in tests/test_cart.py)", true)]
    #[case::longer_name("my_test_total", false)]
    #[case::its_file("tests/test_cart.py", false)]
    fn a_test_is_known_by_its_own_name(#[case] words: &str, #[case] is_named: bool) {
        assert_eq!(names(words, "tests/test_cart.py::test_total"), is_named);
    }
}
