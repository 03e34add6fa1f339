//! Parses one setting's value, whichever source it came from. An error says what was expected.

use std::path::PathBuf;
use std::time::Duration;

use chrono::NaiveTime;

use crate::globs::glob_set;
use crate::policy::effort::Effort;
use crate::text::re;

#[derive(Clone, Debug, PartialEq)]
pub enum Raw {
    Text(String),
    List(Vec<String>),
}

impl std::fmt::Display for Raw {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Text(text) => out.write_str(text),
            Self::List(items) => out.write_str(&items.join(", ")),
        }
    }
}

type Parsed<T> = Result<T, String>;

pub fn effort(raw: &Raw) -> Parsed<Effort> {
    text(raw)?.parse()
}

pub fn text(raw: &Raw) -> Parsed<String> {
    match raw {
        Raw::Text(text) if !text.trim().is_empty() => Ok(text.trim().into()),
        Raw::Text(_) => Err("some text".into()),
        Raw::List(_) => Err("one value, not a list".into()),
    }
}

pub fn path(raw: &Raw) -> Parsed<PathBuf> {
    text(raw).map(Into::into)
}

/// One text, or a list of them. Commas belong to the text.
pub fn commands(raw: &Raw) -> Parsed<Vec<String>> {
    let items = match raw {
        Raw::Text(text) => std::slice::from_ref(text),
        Raw::List(items) => items,
    };
    Ok(items
        .iter()
        .map(|item| item.trim().to_owned())
        .filter(|item| !item.is_empty())
        .collect())
}

/// Items separated by commas outside brackets.
pub fn list(raw: &Raw) -> Parsed<Vec<String>> {
    let mut depth = 0_i32;
    let mut separates = |c: char| {
        depth += i32::from("({".contains(c)) - i32::from(")}".contains(c));
        c == ',' && depth <= 0
    };
    let texts = commands(raw)?;
    commands(&Raw::List(
        texts
            .iter()
            .flat_map(|text| {
                text.split(&mut separates)
                    .map(Into::into)
                    .collect::<Vec<_>>()
            })
            .collect(),
    ))
}

pub fn words(raw: &Raw) -> Parsed<Vec<String>> {
    let words = match raw {
        Raw::Text(text) => shlex::split(text),
        Raw::List(words) => Some(words.clone()),
    };
    words
        .filter(|words| !words.is_empty())
        .ok_or("a program and its arguments, with every quote closed".into())
}

pub fn globs(raw: &Raw) -> Parsed<Vec<String>> {
    let globs = commands(raw)?;
    glob_set(&globs).map(|_| globs)
}

pub fn tools(raw: &Raw) -> Parsed<Vec<String>> {
    let known = re!(concat!(
        r"^(?:\*|mcp__[^ ]+|[A-Z][A-Za-z]+\((?s:.+)\)|Write|Read|Edit|MultiEdit|Glob|Grep|LS|Task[A-Za-z]*|Agent|TodoWrite|Web(?:Fetch|Search)",
        r"|Bash(?:Output)?|KillShell|Notebook(?:Edit|Read)|Skill|SlashCommand|Monitor|ToolSearch|Workflow|LSP)$"
    ));
    let rules = list(raw)?;
    match rules.iter().find(|rule| !known.is_match(rule)) {
        Some(rule) => Err(format!(
            "tools such as Read, WebFetch, Bash(npm *) or mcp__server__tool, which `{rule}` is not"
        )),
        None => Ok(rules),
    }
}

fn one_of(raw: &Raw, choices: &[&str]) -> Parsed<String> {
    let word = text(raw)
        .ok()
        .map(|word| word.to_lowercase())
        .filter(|word| choices.contains(&word.as_str()));
    word.ok_or_else(|| format!("one of {}", choices.join(", ")))
}

pub fn worker(raw: &Raw) -> Parsed<String> {
    one_of(raw, &["claude", "hermes", "codex", "command"])
}

pub fn output_format(raw: &Raw) -> Parsed<String> {
    one_of(raw, &["json", "text"])
}

pub fn switch(raw: &Raw) -> Parsed<bool> {
    match text(raw).unwrap_or_default().to_lowercase().as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("true or false".into()),
    }
}

/// `40`, `500k`, `2M`.
pub fn amount(raw: &Raw) -> Parsed<u64> {
    let text = text(raw)?.replace('_', "");
    let scaled = |suffix: [char; 2], scale: u64| {
        text.strip_suffix(suffix)?
            .parse::<u64>()
            .ok()?
            .checked_mul(scale)
    };
    let amount = text
        .parse()
        .ok()
        .or_else(|| scaled(['k', 'K'], 1_000))
        .or_else(|| scaled(['m', 'M'], 1_000_000));
    amount
        .filter(|amount| *amount > 0)
        .ok_or("a whole number of at least 1".into())
}

pub fn number(raw: &Raw) -> Parsed<u32> {
    u32::try_from(amount(raw)?).map_err(|_| format!("a whole number from 1 to {}", u32::MAX))
}

pub fn retries(raw: &Raw) -> Parsed<u32> {
    text(raw)?
        .parse()
        .map_err(|_| "a whole number, 0 or more".into())
}

pub fn dollars(raw: &Raw) -> Parsed<f64> {
    let amount = text(raw)?.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|amount| amount.is_finite() && *amount > 0.0)
        .ok_or("an amount of dollars above 0, such as 20 or 2.50".into())
}

/// A duration that may be zero.
pub fn pause(raw: &Raw) -> Parsed<Duration> {
    let text = text(raw)?;
    // humantime reads `M` as months, which nobody means here.
    let duration = humantime::parse_duration(&text.to_lowercase()).ok();
    duration
        .filter(|duration| duration.as_secs() <= 366 * 86_400)
        .ok_or("a time with its unit, such as 90s, 15m or 8h, of a year at most".into())
}

pub fn duration(raw: &Raw) -> Parsed<Duration> {
    Some(pause(raw)?)
        .filter(|duration| !duration.is_zero())
        .ok_or("a time above zero, such as 90s, 15m or 8h".into())
}

pub fn hours(raw: &Raw) -> Parsed<Duration> {
    let text = text(raw)?;
    duration(&Raw::Text(if text.parse::<u32>().is_ok() {
        text + "h"
    } else {
        text
    }))
}

pub fn call_timeout(raw: &Raw) -> Parsed<Duration> {
    match text(raw)?.parse::<i64>() {
        Ok(minutes @ 1..=120) => Ok(Duration::from_secs(minutes.unsigned_abs() * 60)),
        Ok(_) => Err("minutes from 1 to 120, or a time with its unit, such as 90s or 3h".into()),
        Err(_) => duration(raw),
    }
}

pub fn time_of_day(raw: &Raw) -> Parsed<NaiveTime> {
    let text = text(raw)?;
    let whole = re!(r"(?i-u)^[0-9: ]+(?:[ap]m)?$").is_match(&text);
    crate::policy::reset::clock(&text)
        .filter(|_| whole)
        .ok_or("a time of day, such as 07:00 or 7am".into())
}
