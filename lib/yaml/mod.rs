//! Reads the YAML that people write, and edits it in place so that their comments and layout stay.

mod edit;
mod mapping;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde::de::DeserializeOwned;

pub use self::edit::{Edit, edited, inline};
pub use self::mapping::{Entries, Mapping};
use crate::text::{self, re};

/// The place that the parser puts in its messages: ` at line 3, column 7`.
const PLACE_IN_MESSAGE: &str = r" at line [0-9]+,? column [0-9]+";

/// The most bytes of the parser's message that a fault keeps.
const MAX_MESSAGE: usize = 200;

/// The start of a document with front matter, such as `---\ntitle: A\n---\n`.
const FRONT_MATTER: &str = r"(?sx) \A
    (?: [\ \t]* (?: \# [^\n]* )? \n )*  # Blank lines and a title may come first.
    --- [\ \t]* \n
    (?<matter> .*? \n )??
    --- [\ \t]* (?: \n | \z )
";

/// Why a text is not the YAML that was expected, and where.
#[derive(Debug)]
pub struct Fault {
    /// The number of the line, counted from 1.
    pub line: usize,
    pub what: String,
}

/// Parses a YAML document. Only `true` and `false` are booleans, so a title can be `No`.
pub fn parse<T: DeserializeOwned>(source: &str) -> Result<T, Fault> {
    // The parser's default budget is too small for a long queue. A file's size is limited where it
    // is read.
    let options = serde_saphyr::options! {
        budget: None,
        strict_booleans: true,
        with_snippet: false,
    };
    serde_saphyr::from_str_with_options(source, options).map_err(|error| fault_of(&error, source))
}

/// Takes the place out of the parser's message, since the source may be only a part of its file.
fn fault_of(error: &serde_saphyr::Error, source: &str) -> Fault {
    let line = error.location().map_or(1, |location| location.line());
    let line = line.max(1) as usize;
    let message = error.to_string();
    let without_place = re!(PLACE_IN_MESSAGE).replace_all(&message, "");
    let brief = text::line(&without_place, MAX_MESSAGE);
    Fault {
        line,
        what: text::with_hidden_cause(&brief, source, line),
    }
}

/// Splits a Markdown document into the place of its YAML front matter and the text below that.
pub fn front_matter(document: &str) -> Option<(Range<usize>, &str)> {
    let found = re!(FRONT_MATTER).captures(document)?;
    let matter = match found.name("matter") {
        Some(matter) => matter.range(),
        None => 0..0,
    };
    let body = &document[found.get_match().end()..];
    Some((matter, body))
}
