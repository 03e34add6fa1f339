//! Refuses source that is nested deeply enough to overflow the stack of a recursive parser.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// The most tokens that may be waiting for the end of their expression, at all levels together.
const MAX_OPEN_TOKENS: usize = 3_000;

/// How many tokens a pair of brackets counts as for what is inside it.
const BRACKET_WEIGHT: usize = 20;

pub fn is_too_deep(tokens: TokenStream) -> bool {
    let mut pending = vec![(tokens, 0)];
    while let Some((tokens, outside)) = pending.pop() {
        let mut open: usize = 0;
        // A comma does not end generic arguments or a closure's parameters.
        let mut open_lists: usize = 0;
        let mut punctuation = String::new();
        for token in tokens {
            // Attributes, which doc comments are too, stand side by side.
            if matches!(token, TokenTree::Group(_)) && punctuation.ends_with('#') {
                open -= 1;
            } else if matches!(token, TokenTree::Group(_)) && punctuation.ends_with("#!") {
                open -= 2;
            } else {
                open += 1;
            }
            match &token {
                TokenTree::Punct(punct) => punctuation.push(punct.as_char()),
                _ => punctuation.clear(),
            }
            let depth = outside + open + open_lists;
            if depth > MAX_OPEN_TOKENS {
                return true;
            }
            match token {
                TokenTree::Group(group) => {
                    pending.push((group.stream(), depth + BRACKET_WEIGHT));
                    if group.delimiter() == Delimiter::Brace {
                        open = 0;
                    }
                }
                TokenTree::Punct(punct) => match punct.as_char() {
                    ';' => (open, open_lists) = (0, 0),
                    ',' => open = 0,
                    '<' | '|' => open_lists += 1,
                    '>' if !punctuation.ends_with("->") => {
                        open_lists = open_lists.saturating_sub(1)
                    }
                    _ => {}
                },
                TokenTree::Ident(_) | TokenTree::Literal(_) => {}
            }
        }
    }
    false
}
