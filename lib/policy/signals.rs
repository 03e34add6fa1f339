//! What the worker says about its work, read from its final message alone.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::{self, re};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    InProgress,
    Complete,
    Blocked,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Signals {
    pub status: Option<Status>,
    pub exit_signal: Option<bool>,
    /// The prose speaks of being finished. On its own that is never a claim.
    pub completion_wording: bool,
    pub tests_passing: bool,
    pub only_tested: bool,
    pub question: bool,
    /// The worker stopped before an action that a person must approve.
    pub needs_approval: bool,
}

impl Signals {
    pub fn says_done(&self) -> bool {
        self.status == Some(Status::Complete) || self.exit_signal == Some(true)
    }

    fn set(&mut self, key: &str, value: &str) {
        // A value that lists its choices is the template, not an answer.
        if value.contains('|') {
            return;
        }
        let value = value
            .to_ascii_lowercase()
            .replace("in progress", "in_progress");
        let word = value
            .split(|c: char| !c.is_ascii_alphabetic() && c != '_')
            .find(|word| !word.is_empty());
        match (key.to_ascii_lowercase().as_str(), word.unwrap_or_default()) {
            ("status" | "completion_status", "complete" | "completed") => {
                self.status = Some(Status::Complete)
            }
            ("status" | "completion_status", "in_progress") => {
                self.status = Some(Status::InProgress)
            }
            ("status", "blocked") => self.status = Some(Status::Blocked),
            ("exit_signal", word @ ("true" | "false")) => self.exit_signal = Some(word == "true"),
            ("tests_status", word) => self.tests_passing = word == "passing",
            ("work_type", word) => self.only_tested = matches!(word, "testing" | "test_only"),
            ("needs_approval" | "needs_user_approval", word) => {
                self.needs_approval = word == "true"
            }
            _ => {}
        }
    }

    fn set_json(&mut self, object: &Value) {
        for fields in [&object["metadata"], object]
            .into_iter()
            .filter_map(Value::as_object)
        {
            for (key, value) in fields {
                match value {
                    Value::String(word) if word.len() < 40 => self.set(key, word),
                    Value::Bool(flag) => self.set(key, &flag.to_string()),
                    _ => {}
                }
            }
        }
    }
}

/// A final message, taken apart.
#[derive(Debug, Default)]
pub struct Reading {
    pub signals: Signals,
    /// The message without its status blocks.
    pub prose: String,
    pub summary: String,
}

/// Reads a final `message`. `fields` is the JSON object that carried it, if any. `sent` is what the worker was
/// given: an echo of that is no signal.
pub fn read(message: &str, fields: &Value, sent: &[&str]) -> Reading {
    let mut message = message.replace("\r\n", "\n");
    for echo in sent
        .iter()
        .map(|sent| sent.trim())
        .filter(|sent| sent.contains('\n'))
    {
        message = message.replace(echo, "");
    }
    let mut signals = Signals::default();
    signals.set_json(fields);
    if let Ok(object @ Value::Object(_)) = serde_json::from_str(&message) {
        signals.set_json(&object);
        message = object["summary"].as_str().unwrap_or(&message).to_owned();
    }

    let lines: Vec<&str> = message.lines().collect();
    let (mut prose, mut last, mut at) = (Vec::new(), None, 0);
    while at < lines.len() {
        if re!(r"(?i)^[\s*`#]*(?:-{3}\s*RALPH_STATUS\s*-{3}|RALPH_STATUS:)[\s*`]*$")
            .is_match(lines[at])
        {
            let inside = |line: &&&str| line.trim().is_empty() || field(line).is_some();
            let closed = lines[at + 1..]
                .iter()
                .take(20)
                .position(|line| line.contains("RALPH_STATUS"))
                .filter(|length| lines[at + 1 + length].contains("END_"));
            let end = at
                + 1
                + closed.unwrap_or_else(|| lines[at + 1..].iter().take_while(inside).count());
            last = Some(at..end);
            at = end;
        } else {
            prose.extend(Some(lines[at]).filter(|line| !line.contains("END_RALPH_STATUS")));
            at += 1;
        }
    }

    let mut recommendation = "";
    if let Some(block) = last.filter(|block| !is_quoted(&lines, block, sent)) {
        for (key, value) in lines[block].iter().skip(1).filter_map(|line| field(line)) {
            signals.set(key, value);
            if key.eq_ignore_ascii_case("recommendation") {
                recommendation = value;
            }
        }
    }
    let prose = re!(r"(?m)^```\w*\s*\n```\s*$")
        .replace_all(&prose.join("\n"), "")
        .trim()
        .to_owned();
    signals.completion_wording =
        speaks_of_completion(&prose) || speaks_of_completion(recommendation);
    signals.question = !signals.says_done() && asks(&prose);
    let first = prose
        .lines()
        .find(|line| !line.starts_with(['#', '`']) && line.chars().any(char::is_alphanumeric));
    Reading {
        signals,
        summary: text::line(first.unwrap_or(recommendation), 200),
        prose,
    }
}

fn field(line: &str) -> Option<(&str, &str)> {
    let (_, [key, value]) = re!(r"^[\s*`-]*([A-Za-z_]+)[*`]*\s*:[*`\s]*(.*)$")
        .captures(line)?
        .extract();
    (!key.eq_ignore_ascii_case("ralph_status")).then_some((key, value.trim()))
}

/// Models copy a prompt's example block word for word when they mean it, so a block is a quotation only if the
/// prompt's line of prose above it came along too, or if that line announces it for later and the message goes on.
fn is_quoted(lines: &[&str], block: &std::ops::Range<usize>, sent: &[&str]) -> bool {
    let lead = lines[..block.start]
        .iter()
        .rposition(|line| line.chars().any(char::is_alphabetic));
    lead.is_some_and(|lead| {
        let passage = lines[lead..block.end].join("\n");
        let announces = re!(r"(?i-u)\b(will|would|'ll|not yet|example)\b").is_match(lines[lead])
            && lines[lead].trim_end().ends_with(':');
        let goes_on = lines[block.end..]
            .iter()
            .any(|line| line.chars().any(char::is_alphabetic) && !line.contains("END_RALPH"));
        (announces && goes_on) || sent.iter().any(|sent| sent.contains(passage.trim()))
    })
}

fn speaks_of_completion(prose: &str) -> bool {
    let finished =
        re!(r"(?i-u)\b(done|completed?|finished|ready for review|nothing (left |more )?to do)\b");
    let negated = re!(r"(?i-u)\b(not|yet|until|when|once|almost|nearly|partly)\b|n't");
    prose
        .split(['.', '\n', ';'])
        .any(|sentence| finished.is_match(sentence) && !negated.is_match(sentence))
}

fn asks(prose: &str) -> bool {
    re!(r"(?i-u)\b((should|shall) I|(would|could|do|can) you|which (approach|option|one)|(how|what) should|what do you think)\b(?u:.)*\?|\b(please (confirm|clarify)|need clarification|your preference|(awaiting|waiting for) your)\b")
        .is_match(prose)
}
