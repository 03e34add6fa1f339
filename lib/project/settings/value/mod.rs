//! Parsers for the value of one setting, whichever source it came from.

#[cfg(test)]
mod tests;

use std::path::PathBuf;
use std::time::Duration;

use chrono::NaiveTime;

use crate::globs::glob_set;
use crate::ntfy::Topic;
use crate::policy::effort::Effort;
use crate::policy::forge::Kind;
use crate::policy::proof::Rigour;
use crate::raw::Raw;
use crate::text::re;

/// A parsed value, or what was expected instead, in words that can follow "give".
pub type Parsed<T> = Result<T, String>;

/// A permission rule of Claude Code: `Read`, `Bash(npm *)` or `mcp__server__tool`.
const TOOL_RULE: &str = r"(?x)^(?:
    \*
    | mcp__[^\ ]+
    | [A-Z][A-Za-z]+ \( (?s:.+) \)
    | Read | Write | Edit | MultiEdit | NotebookEdit | NotebookRead
    | Glob | Grep | LS | LSP
    | Bash | BashOutput | KillShell | Monitor
    | WebFetch | WebSearch
    | Agent | Task[A-Za-z]* | TodoWrite | Workflow
    | Skill | SlashCommand | ToolSearch
    | EnterWorktree | CronCreate | ScheduleWakeup | RemoteTrigger | ListAgents
)$";

const PERMISSION_MODES: [&str; 7] = [
    "acceptEdits",
    "auto",
    "bypassPermissions",
    "default",
    "dontAsk",
    "manual",
    "plan",
];

/// A text that is nothing but a time of day: `07:00` or `7 am`.
const CLOCK_TIME: &str = r"(?i-u)^[0-9: ]+(?:[ap]m)?$";

/// The longest time that any setting may give, which is a leap year.
const MAX_SECONDS: u64 = 366 * 24 * 60 * 60;

/// The most minutes that `timeout` takes as a bare number, as in the bash tool.
const MAX_BARE_MINUTES: i64 = 120;

/// Parses one text that is not blank, and trims it.
pub fn text(raw: &Raw) -> Parsed<String> {
    match raw {
        Raw::List(_) => Err("one value, not a list".into()),
        Raw::Text(text) if text.trim().is_empty() => Err("some text".into()),
        Raw::Text(text) => Ok(text.trim().into()),
    }
}

/// Parses the path of a file, which need not exist.
pub fn path(raw: &Raw) -> Parsed<PathBuf> {
    Ok(text(raw)?.into())
}

/// Parses one text or a list of them, without the blank ones. Commas belong to the text.
pub fn commands(raw: &Raw) -> Parsed<Vec<String>> {
    let items = match raw {
        Raw::Text(text) => std::slice::from_ref(text),
        Raw::List(items) => items,
    };
    Ok(trimmed(items.iter().map(String::as_str)))
}

/// Parses a list whose items may also be separated by commas: `Read, Bash(echo a,b)`.
pub fn list(raw: &Raw) -> Parsed<Vec<String>> {
    let texts = commands(raw)?;
    let items = texts.iter().flat_map(|text| split_outside_brackets(text));
    Ok(trimmed(items))
}

fn trimmed<'a>(items: impl Iterator<Item = &'a str>) -> Vec<String> {
    items
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Splits a text at the commas that are not inside `(…)` or `{…}`.
fn split_outside_brackets(text: &str) -> Vec<&str> {
    let mut items = Vec::new();
    let mut item_start = 0;
    let mut depth = 0_i32;
    for (offset, character) in text.char_indices() {
        match character {
            '(' | '{' => depth += 1,
            ')' | '}' => depth -= 1,
            ',' if depth <= 0 => {
                items.push(&text[item_start..offset]);
                item_start = offset + 1;
            }
            _ => {}
        }
    }
    items.push(&text[item_start..]);
    items
}

/// Parses a program and its arguments, from a command line or from a list of words.
pub fn words(raw: &Raw) -> Parsed<Vec<String>> {
    let words = match raw {
        Raw::Text(text) => shlex::split(text).unwrap_or_default(),
        Raw::List(words) => words.clone(),
    };
    if words.is_empty() {
        return Err("a program and its arguments, with every quote closed".into());
    }
    Ok(words)
}

/// Parses file patterns such as `tests/golden/**`.
pub fn globs(raw: &Raw) -> Parsed<Vec<String>> {
    let patterns = commands(raw)?;
    glob_set(&patterns)?;
    Ok(patterns)
}

/// Parses a list of Claude Code's permission rules.
pub fn tools(raw: &Raw) -> Parsed<Vec<String>> {
    let rules = list(raw)?;
    match rules.iter().find(|rule| !is_tool_rule(rule)) {
        Some(rule) => Err(format!(
            "tools such as Read, WebFetch, Bash(npm *) or mcp__server__tool, which `{rule}` is not"
        )),
        None => Ok(rules),
    }
}

/// Whether a text is one permission rule that Claude Code knows.
pub(super) fn is_tool_rule(rule: &str) -> bool {
    re!(TOOL_RULE).is_match(rule)
}

/// Parses a thinking level such as `high`.
pub fn effort(raw: &Raw) -> Parsed<Effort> {
    text(raw)?.parse()
}

/// Parses the name of a kind of worker.
pub fn worker(raw: &Raw) -> Parsed<String> {
    one_of(raw, &["claude", "hermes", "codex", "command"])
}

/// Parses the format to ask Claude Code for.
pub fn output_format(raw: &Raw) -> Parsed<String> {
    one_of(raw, &["json", "text"])
}

/// Parses one of Claude Code's permission modes, in any letter case.
pub fn permission_mode(raw: &Raw) -> Parsed<String> {
    let word = text(raw)?.replace(['-', '_'], "");
    let mode = PERMISSION_MODES
        .iter()
        .find(|mode| mode.eq_ignore_ascii_case(&word));
    let mode = mode.ok_or_else(|| format!("one of {}", PERMISSION_MODES.join(", ")))?;
    Ok((*mode).to_owned())
}

/// Parses the address of an ntfy topic.
pub fn topic(raw: &Raw) -> Parsed<Topic> {
    let expected = "the address of a topic, such as https://ntfy.sh/a-name-that-nobody-guesses";
    Topic::at(&text(raw)?).ok_or(expected.into())
}

/// Parses a share above 0 and up to 1: `0.8` or `80%`.
pub fn share(raw: &Raw) -> Parsed<f64> {
    let text = text(raw)?;
    let share = match text.strip_suffix('%') {
        Some(percent) => percent.trim().parse().map(|percent: f64| percent / 100.0),
        None => text.parse(),
    };
    match share {
        Ok(share) if share > 0.0 && share <= 1.0 => Ok(share),
        _ => Err("a share above 0 and up to 1, such as 0.8 or 80%".into()),
    }
}

/// Parses how much a finish must show: `strict`, or a word for on or off.
pub fn rigour(raw: &Raw) -> Parsed<Rigour> {
    match switch(raw) {
        Ok(true) => Ok(Rigour::On),
        Ok(false) => Ok(Rigour::Off),
        Err(_) => one_of(raw, &["on", "strict", "off"]).map(|_| Rigour::Strict),
    }
}

pub fn forge(raw: &Raw) -> Parsed<Kind> {
    Ok(
        match one_of(raw, &["github", "gitea", "forgejo"])?.as_str() {
            "github" => Kind::GitHub,
            _ => Kind::Gitea,
        },
    )
}

/// Parses the number of an issue: `318` or `#318`.
pub fn issue(raw: &Raw) -> Parsed<u64> {
    let number = text(raw)?.trim_start_matches('#').parse().ok();
    let number = number.filter(|number| *number > 0);
    number.ok_or_else(|| "the number of an issue, such as 318".into())
}

fn one_of(raw: &Raw, choices: &[&str]) -> Parsed<String> {
    let word = text(raw).unwrap_or_default().to_lowercase();
    if choices.contains(&word.as_str()) {
        Ok(word)
    } else {
        Err(format!("one of {}", choices.join(", ")))
    }
}

/// Parses `true` or `false`, or another usual word for either.
pub fn switch(raw: &Raw) -> Parsed<bool> {
    let word = text(raw).unwrap_or_default().to_lowercase();
    match word.as_str() {
        "true" | "yes" | "on" | "1" => Ok(true),
        "false" | "no" | "off" | "0" => Ok(false),
        _ => Err("true or false".into()),
    }
}

/// Parses a whole number above zero: `40`, `1_000`, `500k` or `2M`.
pub fn amount(raw: &Raw) -> Parsed<u64> {
    let text = text(raw)?.replace('_', "");
    let (digits, scale) = if let Some(digits) = text.strip_suffix(['k', 'K']) {
        (digits, 1_000)
    } else if let Some(digits) = text.strip_suffix(['m', 'M']) {
        (digits, 1_000_000)
    } else {
        (text.as_str(), 1)
    };
    let number = digits.parse::<u64>().ok();
    match number.and_then(|number| number.checked_mul(scale)) {
        Some(amount) if amount > 0 => Ok(amount),
        _ => Err("a whole number of at least 1".into()),
    }
}

/// Parses an [`amount`] that fits in 32 bits.
pub fn number(raw: &Raw) -> Parsed<u32> {
    u32::try_from(amount(raw)?).map_err(|_| format!("a whole number from 1 to {}", u32::MAX))
}

/// Parses a count that may be zero.
pub fn retries(raw: &Raw) -> Parsed<u32> {
    let count = text(raw)?.parse();
    count.map_err(|_| "a whole number, 0 or more".into())
}

/// Parses an amount of money above zero: `20` or `$2.50`.
pub fn dollars(raw: &Raw) -> Parsed<f64> {
    match text(raw)?.trim_start_matches('$').parse::<f64>() {
        Ok(amount) if amount.is_finite() && amount > 0.0 => Ok(amount),
        _ => Err("an amount of dollars above 0, such as 20 or 2.50".into()),
    }
}

/// Parses a time with its unit, which may be zero: `0s` or `1h 30m`.
pub fn pause(raw: &Raw) -> Parsed<Duration> {
    // humantime reads `M` as months, which nobody means here.
    let text = text(raw)?.to_lowercase();
    match humantime::parse_duration(&text) {
        Ok(duration) if duration.as_secs() <= MAX_SECONDS => Ok(duration),
        _ => Err("a time with its unit, such as 90s, 15m or 8h, of a year at most".into()),
    }
}

/// Parses a time with its unit, above zero.
pub fn duration(raw: &Raw) -> Parsed<Duration> {
    let duration = pause(raw)?;
    if duration.is_zero() {
        return Err("a time above zero, such as 90s, 15m or 8h".into());
    }
    Ok(duration)
}

/// Parses a [`duration`] in which a bare number means hours.
pub fn hours(raw: &Raw) -> Parsed<Duration> {
    match text(raw)?.parse::<u32>() {
        Ok(hours) => duration(&Raw::Text(format!("{hours}h"))),
        Err(_) => duration(raw),
    }
}

/// Parses a [`duration`] in which a bare number means minutes.
pub fn call_timeout(raw: &Raw) -> Parsed<Duration> {
    match text(raw)?.parse::<i64>() {
        Ok(minutes @ 1..=MAX_BARE_MINUTES) => Ok(Duration::from_mins(minutes.unsigned_abs())),
        Ok(_) => Err(format!(
            "minutes from 1 to {MAX_BARE_MINUTES}, or a time with its unit, such as 90s or 3h"
        )),
        Err(_) => duration(raw),
    }
}

/// Parses a time on the clock: `07:00` or `7am`.
pub fn time_of_day(raw: &Raw) -> Parsed<NaiveTime> {
    let text = text(raw)?;
    match crate::policy::reset::clock(&text) {
        Some(time) if re!(CLOCK_TIME).is_match(&text) => Ok(time),
        _ => Err("a time of day, such as 07:00 or 7am".into()),
    }
}
