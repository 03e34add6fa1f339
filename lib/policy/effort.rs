//! How hard a model thinks before it answers.

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantNames};

/// A thinking level, from the lowest to the highest. Each worker uses the nearest that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[derive(EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[strum(parse_err_ty = String, parse_err_fn = expected_names)]
pub enum Effort {
    Off,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    /// Returns the level as the `effort` setting spells it.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Returns the error for a word that is no level, which says what was expected.
fn expected_names(_word: &str) -> String {
    format!("one of {}", Effort::VARIANTS.join(", "))
}

#[cfg(test)]
mod tests {
    use super::Effort;

    #[test]
    fn a_level_is_read_in_any_case() {
        assert_eq!("XHigh".parse(), Ok(Effort::Xhigh));
    }

    #[test]
    fn an_unknown_level_is_answered_with_the_known_ones() {
        let error = "hard".parse::<Effort>().unwrap_err();
        assert_eq!(error, "one of off, minimal, low, medium, high, xhigh, max");
    }
}
