//! Reads what a user asks for: a sentence, or the document that it names.

use std::path::Path;

use anyhow::Result;

use crate::authoring::import::document;
use crate::error::problem;
use crate::text;

/// About how much text a model can read at once.
pub(in crate::authoring) const MAX_REQUEST_BYTES: usize = 500_000;
/// Matches one word that has a slash or a file extension, such as `docs/prd` or `prd.md`.
const PATH_LIKE: &str = r"^[!-~]*(?:/|\.[a-z]{2,4}$)[!-~]*$";

/// What is to be planned.
pub(in crate::authoring) struct Request {
    pub text: String,
    /// The file name of the document that the text is from, if it is from one.
    pub document: Option<String>,
}

impl Request {
    /// Reads `source`, which is a URL, a file, `-` for stdin, or the request itself.
    pub fn read(source: &str) -> Result<Self> {
        let request = if names_a_document(source) {
            let document = document::read(source)?;
            Self {
                text: document.text,
                document: Some(document.name),
            }
        } else {
            Self {
                text: source.trim().into(),
                document: None,
            }
        };
        if request.text.is_empty() || request.text.len() > MAX_REQUEST_BYTES {
            return Err(problem(
                "a request must hold some text, and at most 500 kB",
                "say what to build, or give a document that does",
            ));
        }
        Ok(request)
    }
}

/// Returns whether `source` names a document. A mistyped path counts, so that it gives an error,
/// and is not taken for the request.
fn names_a_document(source: &str) -> bool {
    source == document::STDIN
        || document::is_url(source)
        || Path::new(source).is_file()
        || text::re!(PATH_LIKE).is_match(source)
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::names_a_document;

    #[rstest]
    #[case::stdin("-", true)]
    #[case::a_url("https://example.com/prd", true)]
    #[case::a_missing_file("no-such-file.md", true)]
    #[case::a_sentence_with_a_path("Rewrite src/cart.rs", false)]
    #[case::a_word("refactor", false)]
    fn a_document_is_told_from_a_request(#[case] source: &str, #[case] expected: bool) {
        assert_eq!(names_a_document(source), expected);
    }
}
