//! Works out the value of one shell word, with its quotes, escapes, variables and `~`.
//!
//! Each function here returns `None` where only a shell could tell the value.

use std::iter::Peekable;
use std::str::Chars;

use crate::project::settings::Environment;

/// The most bytes that a value may have. It keeps `A=$A$A`, repeated, from filling the memory.
const MAX_VALUE: usize = 32 * 1024;

/// Outside quotes, each of these ends a word, so the statement is more than an assignment.
const WORD_ENDS: &str = " \t;&|()<>";

/// Between double quotes, a backslash escapes only these.
const ESCAPABLE_IN_QUOTES: &str = "$`\"\\";

/// Returns the value of the word after an `=`.
pub(super) fn expand(word: &str, variables: Environment) -> Option<String> {
    let word = word.strip_suffix(';').unwrap_or(word);
    let mut characters = word.chars().peekable();
    let mut value = String::new();
    if word == "~" || word.starts_with("~/") {
        characters.next();
        value = variables("HOME")?;
    }

    let mut open_quote = None;
    while let Some(character) = characters.next() {
        match (open_quote, character) {
            (Some(quote), _) if character == quote => open_quote = None,
            (Some('\''), _) => value.push(character),
            (None, '\'' | '"') => open_quote = Some(character),
            (None, '\\') => value.push(characters.next()?),
            (Some(_), '\\') => {
                let escaped = characters.next_if(|next| ESCAPABLE_IN_QUOTES.contains(*next));
                value.push(escaped.unwrap_or('\\'));
            }
            (_, '$') => value.push_str(&expand_dollar(&mut characters, variables)?),
            (_, '`') => return None,
            (None, _) if WORD_ENDS.contains(character) => return None,
            _ => value.push(character),
        }
        if value.len() > MAX_VALUE {
            return None;
        }
    }
    match open_quote {
        Some(_) => None,
        None => Some(value),
    }
}

/// Reads what follows a `$`, which is `NAME`, `{NAME}` or `{NAME:-fallback}`, and returns its
/// value.
fn expand_dollar(characters: &mut Peekable<Chars>, variables: Environment) -> Option<String> {
    match characters.peek() {
        Some('(') => None,
        Some('{') => {
            characters.next();
            expand_braces(characters, variables)
        }
        Some(next) if is_in_name(next) => {
            let name = read_name(characters);
            Some(variables(&name).unwrap_or_default())
        }
        _ => Some("$".to_owned()),
    }
}

/// Reads what follows a `${`, up to the `}`, and returns its value.
fn expand_braces(characters: &mut Peekable<Chars>, variables: Environment) -> Option<String> {
    let name = read_name(characters);
    if name.is_empty() {
        return None;
    }
    let mut value = variables(&name);
    let modifier: String = characters.take_while(|next| *next != '}').collect();
    if modifier.is_empty() {
        return Some(value.unwrap_or_default());
    }

    // With a colon, the fallback also stands in for a variable that is set but empty.
    let after_colon = modifier.strip_prefix(':');
    if after_colon.is_some() && value.as_deref() == Some("") {
        value = None;
    }
    let fallback = after_colon.unwrap_or(&modifier).strip_prefix(['-', '='])?;
    if fallback.contains("${") {
        return None;
    }
    if value.is_some() {
        return value;
    }
    let quoted = format!("\"{}\"", fallback.trim_matches('"'));
    expand(&quoted, variables)
}

fn read_name(characters: &mut Peekable<Chars>) -> String {
    let mut name = String::new();
    while let Some(character) = characters.next_if(is_in_name) {
        name.push(character);
    }
    name
}

fn is_in_name(character: &char) -> bool {
    character.is_ascii_alphanumeric() || *character == '_'
}
