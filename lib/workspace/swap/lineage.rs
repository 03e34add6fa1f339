//! Tells from which version a changed file was made.
//!
//! An editor that had the file open before the trial still holds the new version, and saves that.
//! Merged as a change to the trial's version, an edit in the worker's own lines would conflict.
//!
//! Texts are compared by their phrases: runs of three words or signs. Layout is left out, so that
//! a formatter cannot make old code look like new.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};

const PHRASE_LENGTH: usize = 3;
/// Besides white space, formatters add, drop and exchange these.
const LAYOUT_SIGNS: &[u8] = b"\"',;()";
const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

/// How often a text has each phrase, by the phrase's hash.
struct Phrases(HashMap<u64, usize>);

/// Returns whether `found` is surely the new version with an edit: it has nothing that only the
/// trial's version has, and is closer to the new one.
pub(super) fn is_edit_of_new(found: &[u8], new: &[u8], trial: &[u8]) -> bool {
    let [found, new, trial] = [found, new, trial].map(Phrases::of);
    let is_old_and_found = |phrase: &u64| {
        let in_new = new.count(phrase);
        trial.count(phrase) > in_new && found.count(phrase) > in_new
    };
    let has_old_code = trial.0.keys().any(is_old_and_found);
    !has_old_code && found.distance(&new) < found.distance(&trial)
}

impl Phrases {
    fn of(text: &[u8]) -> Self {
        let text = text.strip_prefix(BYTE_ORDER_MARK).unwrap_or(text);
        let words = text.chunk_by(|one, next| is_in_word(*one) && is_in_word(*next));
        let words = words.filter(|word| !is_layout(word[0]));
        // Empty words at both ends make what starts or ends the text a phrase too.
        let ending = [&b""[..]; PHRASE_LENGTH - 1];
        let mut phrase = [&b""[..]; PHRASE_LENGTH];

        let mut counts = HashMap::new();
        for word in words.chain(ending) {
            phrase.rotate_left(1);
            phrase[PHRASE_LENGTH - 1] = word;
            let mut hasher = DefaultHasher::new();
            phrase.hash(&mut hasher);
            *counts.entry(hasher.finish()).or_default() += 1;
        }
        Self(counts)
    }

    fn count(&self, phrase: &u64) -> usize {
        self.0.get(phrase).copied().unwrap_or_default()
    }

    /// Returns how many phrases only one of the two has.
    fn distance(&self, other: &Self) -> usize {
        self.surplus_over(other) + other.surplus_over(self)
    }

    fn surplus_over(&self, other: &Self) -> usize {
        let surplus = |(phrase, count): (&u64, &usize)| count.saturating_sub(other.count(phrase));
        self.0.iter().map(surplus).sum()
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

fn is_layout(byte: u8) -> bool {
    byte.is_ascii_whitespace() || LAYOUT_SIGNS.contains(&byte)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    const TRIAL: &str = "def total(a,b): return a-b";
    const NEW: &str = "def total(a, b): return a + b";

    #[rstest]
    #[case::the_new_line_edited("def total(a, b): return a + b + TAX", true)]
    #[case::with_a_mark_and_crlf("\u{feff}def total(a, b):\r\n return a + b + TAX", true)]
    #[case::the_old_line_edited("def total(a,b): return a-b + TAX", false)]
    #[case::the_old_line_formatted("def total(a, b): return a - b", false)]
    #[case::as_close_to_both("def total(a, b): return a * b", false)]
    #[case::the_new_words_beside_the_old("def total(a,b): return a-b or a + b", false)]
    #[case::emptied("", false)]
    fn only_a_text_without_old_code_is_an_edit_of_the_new(
        #[case] found: &str,
        #[case] expected: bool,
    ) {
        let verdict = is_edit_of_new(found.as_bytes(), NEW.as_bytes(), TRIAL.as_bytes());
        assert_eq!(verdict, expected);
    }
}
