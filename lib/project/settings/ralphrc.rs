//! Reads a `.ralphrc`: the assignments of a shell script, without running any of it.

use std::collections::HashMap;
use std::iter::Peekable;
use std::str::Chars;

use crate::text::re;

/// Keeps `A=$A$A`, repeated, from filling memory.
const MAX_VALUE: usize = 32 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Assignment {
    pub name: String,
    pub value: String,
    pub line: usize,
    pub exported: bool,
}

#[derive(Debug, Default, PartialEq)]
pub struct Rc {
    pub assignments: Vec<Assignment>,
    /// Lines that only a shell could interpret: their number and text.
    pub skipped: Vec<(usize, String)>,
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

pub fn parse(source: &str, environment: Lookup) -> Rc {
    let mut rc = Rc::default();
    let mut known = HashMap::<String, Assignment>::new();
    let mut depth = 0_usize;
    for (line, statement) in statements(source) {
        let lookup = |name: &str| {
            known
                .get(name)
                .map(|earlier| earlier.value.clone())
                .or_else(|| environment(name))
        };
        let parsed = re!(r"(?s)^(export +)?([A-Za-z_][A-Za-z0-9_]*)(?: *=(.*))?$")
            .captures(&statement)
            .filter(|_| depth == 0);
        let assignment = parsed.and_then(|found| {
            let name = found[2].to_owned();
            let value = match found.get(3) {
                Some(value) => expand(value.as_str().trim_start(), &lookup)?,
                None => found.get(1).map(|_| lookup(&name).unwrap_or_default())?,
            };
            let exported =
                found.get(1).is_some() || known.get(&name).is_some_and(|earlier| earlier.exported);
            Some(Assignment {
                name,
                value,
                line,
                exported,
            })
        });
        match assignment {
            Some(assignment) => drop(known.insert(assignment.name.clone(), assignment)),
            None => {
                // What stands inside a conditional may or may not apply, so none of it does.
                let opens = re!(r"(?:^|; *)(?:if|case|for|while|until) |\(\) *\{")
                    .find_iter(&statement)
                    .count();
                let closes = re!(r"(?:^|; *)(?:fi|esac|done|\})(?:$|[ ;])")
                    .find_iter(&statement)
                    .count();
                depth = (depth + opens).saturating_sub(closes);
                rc.skipped.push((line, statement));
            }
        }
    }
    rc.assignments = known.into_values().collect();
    rc.assignments.sort_by_key(|assignment| assignment.line);
    rc
}

/// Each logical line without its comment, with the number of the line it starts on.
fn statements(source: &str) -> Vec<(usize, String)> {
    let mut found = Vec::new();
    let (mut current, mut start, mut quote) = (String::new(), 1, None);
    for (index, line) in source.lines().enumerate() {
        if current.is_empty() {
            start = index + 1;
        }
        let mut escaped = false;
        for c in line.chars() {
            match (escaped, quote, c) {
                (false, None, '#') if current.is_empty() || current.ends_with([' ', '\t']) => break,
                // An apostrophe in a stray line of prose opens nothing.
                (false, None, '\'' | '"') if current.bytes().take(200).any(|byte| byte == b'=') => {
                    quote = Some(c)
                }
                (false, Some(open), _) if c == open => quote = None,
                _ => {}
            }
            escaped = !escaped && c == '\\' && quote != Some('\'');
            current.push(c);
        }
        match (escaped, quote) {
            (true, _) => drop(current.pop()),
            (_, Some(_)) => current.push('\n'),
            _ => found.push((start, std::mem::take(&mut current).trim().to_owned())),
        }
    }
    found.push((start, current.trim().to_owned()));
    found.retain(|(_, statement)| !statement.is_empty());
    found
}

/// One shell word's value, or `None` if it takes a shell to tell.
fn expand(word: &str, lookup: Lookup) -> Option<String> {
    let word = word.strip_suffix(';').unwrap_or(word);
    let (mut value, word) = match word.strip_prefix('~') {
        Some(rest) if rest.is_empty() || rest.starts_with('/') => (lookup("HOME")?, rest),
        _ => (String::new(), word),
    };
    let (mut chars, mut quote) = (word.chars().peekable(), None);
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => value.push(c),
            (None, '\'' | '"') => quote = Some(c),
            (_, '\\')
                if quote.is_none() || chars.peek().is_some_and(|next| "$`\"\\".contains(*next)) =>
            {
                value.push(chars.next()?)
            }
            (_, '$') => value.push_str(&variable(&mut chars, lookup)?),
            (_, '`') | (None, ' ' | '\t' | ';' | '&' | '|' | '(' | ')' | '<' | '>') => return None,
            _ => value.push(c),
        }
        if value.len() > MAX_VALUE {
            return None;
        }
    }
    quote.is_none().then_some(value)
}

/// What follows a `$`: `NAME`, `{NAME}` or `{NAME:-fallback}`.
fn variable(chars: &mut Peekable<Chars>, lookup: Lookup) -> Option<String> {
    let braced = chars.next_if_eq(&'{').is_some();
    let name: String =
        std::iter::from_fn(|| chars.next_if(|c| c.is_ascii_alphanumeric() || *c == '_')).collect();
    if name.is_empty() {
        return (!braced && chars.peek() != Some(&'(')).then(|| "$".into());
    }
    let value = lookup(&name);
    let rest: String = if braced {
        chars.take_while(|c| *c != '}').collect()
    } else {
        String::new()
    };
    let (value, fallback) = match rest.strip_prefix(':') {
        _ if rest.is_empty() => return Some(value.unwrap_or_default()),
        Some(rest) => (value.filter(|value| !value.is_empty()), rest),
        None => (value, rest.as_str()),
    };
    let fallback = fallback
        .strip_prefix(['-', '='])
        .filter(|fallback| !fallback.contains("${"))?;
    value.or_else(|| expand(&format!("\"{}\"", fallback.trim_matches('"')), lookup))
}
