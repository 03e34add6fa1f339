//! Reads a Rust file into its outline.

use std::ops::Range;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use quote::ToTokens;
use syn::parse::{ParseStream, Parser};
use syn::{AttrStyle, Attribute};

use super::super::layout;
use super::outline::{Body, COMMENT, Item, MODULE_DOCS};
use super::{attributes, nesting};
use crate::text::re;

/// The start of an item that has a name, in tokens. The groups are its kind and its name.
const NAMED_ITEM: &str = concat!(
    r#"^(?:(?:const|async|unsafe|default|extern|"[^"]*") )*"#,
    r"(fn|mod|struct|enum|union|trait|type|const|static|macro_rules) (?:! |mut )?([\w#]+)",
);

/// The tokens of a call of a macro that is given tests: `proptest! { #[test] ... }`.
const MACRO_WITH_TESTS: &str = r"(?s)^[\w: ]+! ?[({\[].*# \[test\]";

/// What may follow an item on its last line.
const TRAILING_COMMENT: &str = r"^[ \t]*//[^\r\n]*";

/// The parser's stack, which is ample for all that [`nesting`] lets through.
const STACK_BYTES: usize = 256 << 20;

/// Returns the outline of a source without a byte order mark, or `None` if it does not parse.
pub fn parse(source: &str) -> Option<Body> {
    // A thread of its own also frees the copy of the source that `proc_macro2` keeps for spans.
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().stack_size(STACK_BYTES);
        let parser = builder.spawn_scoped(scope, || parse_file(source)).ok()?;
        parser.join().ok()?
    })
}

fn parse_file(source: &str) -> Option<Body> {
    // A comment of the same length stands in for a `#!` line, so that positions stay true.
    let tokens: TokenStream = match source.strip_prefix("#!/") {
        Some(rest) => format!("// {rest}").parse().ok()?,
        None => source.parse().ok()?,
    };
    if nesting::is_too_deep(tokens.clone()) {
        return None;
    }
    let file: syn::File = syn::parse2(tokens).ok()?;
    let items = module_items(&file.attrs, &file.items)?;
    Some(body(source, 0..source.len(), items))
}

/// An item that is yet to be given its text.
struct Found {
    item: Item,
    range: Range<usize>,
    /// What lies between its braces, and the items there.
    inside: Option<(Range<usize>, Vec<Found>)>,
}

fn module_items(attrs: &[Attribute], items: &[syn::Item]) -> Option<Vec<Found>> {
    let mut found = Vec::new();
    for attribute in attrs {
        if matches!(attribute.style, AttrStyle::Inner(_)) && !attribute.path().is_ident("doc") {
            found.push(inner_attribute(attribute)?);
        }
    }
    for item in items {
        found.push(module_item(item)?);
    }
    Some(found)
}

fn inner_attribute(attribute: &Attribute) -> Option<Found> {
    let tokens = attribute.to_token_stream();
    let is_for_tests_only = attributes::is_for_tests_only(attribute);
    let key = if is_for_tests_only {
        super::TESTS_ONLY.to_owned()
    } else {
        tokens.to_string()
    };
    Some(Found {
        item: Item {
            key,
            is_test: is_for_tests_only || attributes::depends_on_tests(attribute),
            tokens: tokens.to_string(),
            ..Item::default()
        },
        range: range_of(tokens)?,
        inside: None,
    })
}

fn module_item(item: &syn::Item) -> Option<Found> {
    let members: Option<Vec<Found>> = match item {
        syn::Item::Mod(syn::ItemMod {
            attrs,
            content: Some((_, items)),
            ..
        }) => module_items(attrs, items),
        syn::Item::Impl(block) => block.items.iter().map(leaf).collect(),
        syn::Item::Trait(block) => block.items.iter().map(leaf).collect(),
        _ => return leaf(item),
    };
    let members = members?;

    let mut tokens: Vec<TokenTree> = item.to_token_stream().into_iter().collect();
    let braces = match tokens.pop()? {
        TokenTree::Group(group) if group.delimiter() == Delimiter::Brace => group,
        _ => return None,
    };
    let mut found = leaf(&TokenStream::from_iter(tokens))?;
    let holds_tests = members.iter().any(|member| member.item.is_test);
    found.item.is_test |= holds_tests && matches!(&*found.item.key, "mod tests" | "mod test");
    found.item.is_test |= members
        .iter()
        .any(|member| member.item.key == super::TESTS_ONLY);
    let braces = braces.span().byte_range();
    found.range.end = braces.end;
    found.inside = Some((braces.start + 1..braces.end - 1, members));
    Some(found)
}

fn leaf(item: &impl ToTokens) -> Option<Found> {
    let split = |input: ParseStream| {
        let attrs = input.call(Attribute::parse_outer)?;
        input.parse::<syn::Visibility>()?;
        Ok((attrs, input.parse::<TokenStream>()?.to_string()))
    };
    let tokens = item.to_token_stream();
    let (attrs, rest) = split.parse2(tokens.clone()).ok()?;
    let is_test_case =
        attrs.iter().any(attributes::makes_a_test) || re!(MACRO_WITH_TESTS).is_match(&rest);
    let key = match re!(NAMED_ITEM).captures(&rest) {
        Some(named) => format!("{} {}", &named[1], &named[2]),
        None => rest,
    };
    Some(Found {
        item: Item {
            key: layout::clean(&key),
            is_test: is_test_case || attrs.iter().any(attributes::is_for_tests_only),
            is_test_case,
            tokens: layout::clean(&tokens.to_string()),
            ..Item::default()
        },
        range: range_of(tokens)?,
        inside: None,
    })
}

fn range_of(tokens: TokenStream) -> Option<Range<usize>> {
    let mut ranges = tokens.into_iter().map(|token| token.span().byte_range());
    let first = ranges.next()?;
    let end = ranges.last().map_or(first.end, |last| last.end);
    Some(first.start..end)
}

/// Shares out all the text in `range` among the items, the comments and the gaps between them.
fn body(source: &str, range: Range<usize>, found: Vec<Found>) -> Body {
    let mut items = Vec::new();
    let mut position = range.start;
    for Found {
        mut item,
        range: own,
        inside,
    } in found
    {
        let start = own.start - attached_comments(&source[position..own.start]);
        let trailing = re!(TRAILING_COMMENT).find(&source[own.end..range.end]);
        let end = own.end + trailing.map_or(0, |comment| comment.len());
        item.gap = take_comment(&source[position..start], &mut items);
        item.text = source[start..end].to_owned();
        if let Some((inner, members)) = inside {
            item.text = source[start..inner.start].to_owned();
            item.closing = source[inner.end..end].to_owned();
            item.body = Some(body(source, inner, members));
        }
        items.push(item);
        position = end;
    }
    let closing = take_comment(&source[position..range.end], &mut items);

    // The first item needs a gap too, in case a mix puts another before it.
    let second_gap = items.get(1).map(|second| second.gap.clone());
    let mut opening = String::new();
    if let Some(first) = items.first_mut() {
        let line_end = layout::line_end(source);
        let blank_line = format!("{line_end}{line_end}{}", first.indent());
        opening = std::mem::replace(&mut first.gap, second_gap.unwrap_or(blank_line));
    }
    Body {
        opening,
        items,
        closing,
    }
}

/// Returns how many bytes at the end of `before` are comment lines right above the next item.
fn attached_comments(before: &str) -> usize {
    let mut lines = before.split_inclusive('\n').rev().peekable();
    let indent = lines.next_if(|line| !line.ends_with('\n') && line.trim().is_empty());
    let mut passed = indent.map_or(0, str::len);
    let mut length = 0;
    for line in lines {
        let text = line.trim_start();
        if !text.starts_with("//") || text.starts_with(MODULE_DOCS) || text.contains("*/") {
            break;
        }
        length = passed + text.len();
        passed += line.len();
    }
    length
}

/// Adds the comments in the text between two items as an item, and returns the white space left.
fn take_comment(between: &str, items: &mut Vec<Item>) -> String {
    let comment = between.trim();
    if comment.is_empty() {
        return between.to_owned();
    }
    let gap = layout::leading_space(between);
    let key = if comment.contains(MODULE_DOCS) {
        MODULE_DOCS
    } else {
        COMMENT
    };
    items.push(Item {
        key: key.to_owned(),
        gap: gap.to_owned(),
        text: comment.to_owned(),
        ..Item::default()
    });
    between[gap.len() + comment.len()..].to_owned()
}
