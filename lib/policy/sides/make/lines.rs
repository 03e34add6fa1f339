//! Reads a Makefile into its lines, and takes the words that are code out of each.

use std::collections::BTreeSet;

use super::is_compiled;
use crate::text::re;

/// A line that sets a variable: `SRC += tax.c`. The groups are its start, its name and its value.
const ASSIGNMENT: &str = r"^(\s*(?:export +|override +)?([\w.-]+)\s*[:?+!]*=)(.*)";

/// The first line of a rule: `app: a.o`. The groups are its start, its targets, its prerequisites.
const RULE: &str = r"^(([^\s:#=][^:#=]*)::?)([^;#=]*)$";

/// A command that builds: `$(CC) -c a.c`. The groups are its program and its plain arguments.
const BUILD: &str = concat!(
    r"^(\t[\s@]*(?:\$[({](?:CC|CXX|FC|AS|AR|LD|RM|(?:COMPILE|LINK)\.\w+)[)}]",
    r"|(?:cc|c\+\+|gcc|g\+\+|clang|clang\+\+|gfortran|javac|ar|rm|mkdir)))(\s[^;&|<>`#]*)",
);

/// The option that says where a compiler writes. The group is that file.
const OUTPUT: &str = r"\s-o\s*(\S+)";

/// The program of a command that removes files.
const REMOVAL: &str = r"(?i)\brm\b";

/// The variables that name a rule's own files. `$<` would pass for a redirection.
const OWN_FILES: &str = r"\$[<@^?]";

/// A word that stands for files: an object, or a variable.
const OBJECT_OR_VARIABLE: &str = r"\.(?:o|obj|lo|a|d)$|^\$[({][\w.-]+[)}]$";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Role {
    /// Or a blank line.
    Comment,
    Assignment,
    Rule,
    /// A command of a rule that does nothing but compile, link or tidy up.
    Build,
    OtherCommand,
    Other,
}

/// A line, with those that continue it.
pub struct Line {
    pub text: String,
    pub role: Role,
    /// The variable that it sets, or the targets of the rule that it belongs to.
    pub owner: String,
    /// What stands before its list of files. If it has no such list, this is all of it.
    start: String,
    /// The words of that list which are not code.
    words: Vec<String>,
    pub code_words: Vec<String>,
    /// What follows the list, such as `&& ./app`.
    end: String,
}

/// Reads a text with plain line ends.
pub fn parse(text: &str, code_words: &BTreeSet<&str>) -> Vec<Line> {
    let mut lines = Vec::new();
    let mut targets = String::new();
    for found in re!(r"(?m)^(?:.*\\\n)*.*\n?").find_iter(text) {
        if found.is_empty() {
            continue;
        }
        let mut line = Line::read(found.as_str().trim_end_matches('\n'), &targets);
        match line.role {
            Role::Rule => targets.clone_from(&line.owner),
            Role::Assignment => targets.clear(),
            // Such a line may start a rule as well: `test: app # Runs all.`
            Role::Other if line.text.contains(':') => targets.clear(),
            _ => {}
        }
        let is_code = |word: &String| code_words.contains(word.as_str());
        (line.code_words, line.words) = line.words.into_iter().partition(is_code);
        lines.push(line);
    }
    lines
}

impl Line {
    /// `targets` are those of the rule above it.
    fn read(text: &str, targets: &str) -> Self {
        let joined = text.replace("\\\n", " ");
        let line = |role, owner: &str, start: &str, list: &str| Self {
            text: text.to_owned(),
            role,
            owner: owner.trim().to_owned(),
            start: start.to_owned(),
            words: list.split_whitespace().map(str::to_owned).collect(),
            code_words: Vec::new(),
            end: joined[start.len() + list.len()..].trim().to_owned(),
        };

        if joined.trim().is_empty() || joined.starts_with('#') {
            line(Role::Comment, "", &joined, "")
        } else if joined.starts_with('\t') {
            // The mask has the length of what it hides, so positions stay true.
            let masked = re!(OWN_FILES).replace_all(&joined, "__");
            let Some(found) = re!(BUILD).captures(&masked) else {
                return line(Role::OtherCommand, targets, &joined, "");
            };
            let (start, list) = joined[..found[0].len()].split_at(found[1].len());
            let does_more = found[0].len() < joined.len() || list.contains("shell ");
            let role = if does_more {
                Role::OtherCommand
            } else {
                Role::Build
            };
            line(role, targets, start, list)
        } else if let Some(found) = re!(ASSIGNMENT).captures(&joined) {
            // In a value such as `sh run.sh`, one more word could change what is run.
            let is_file = |word: &str| is_compiled(word) || re!(OBJECT_OR_VARIABLE).is_match(word);
            if found[3].split_whitespace().all(is_file) {
                line(Role::Assignment, &found[2], &found[1], &found[3])
            } else {
                line(Role::Assignment, &found[2], &joined, "")
            }
        } else if let Some(found) = re!(RULE).captures(&joined) {
            line(Role::Rule, &found[2], &found[1], &found[3])
        } else {
            line(Role::Other, "", &joined, "")
        }
    }

    /// Whether it is like `SRC += tax.c`.
    pub fn only_adds_code(&self) -> bool {
        self.start.ends_with("+=") && self.words.is_empty() && !self.code_words.is_empty()
    }

    /// Whether it is a command that may do more than make its rule's target or these files.
    pub fn does_more_than_build(&self, files: &BTreeSet<&str>) -> bool {
        let is_own = |output: &str| output == "$@" || files.contains(output);
        let mut outputs = re!(OUTPUT).captures_iter(&self.text);
        match self.role {
            Role::Build => {
                re!(REMOVAL).is_match(&self.start) || !outputs.all(|found| is_own(&found[1]))
            }
            Role::OtherCommand => true,
            _ => false,
        }
    }

    /// Returns what it shares with the same line of another version.
    pub fn key(&self) -> (Role, &str, &str) {
        (self.role, &self.owner, &self.start)
    }

    /// Returns its text with these code words in place of its own.
    pub fn text_with(&self, code_words: &[String]) -> String {
        let parts = [&self.start]
            .into_iter()
            .chain(&self.words)
            .chain(code_words);
        let parts: Vec<&str> = parts.chain([&self.end]).map(String::as_str).collect();
        parts.join(" ").trim_end().to_owned()
    }

    /// Returns its text with the code of the same line of another version, if that has the line.
    pub fn with_code_of(&self, other: Option<&Self>) -> String {
        let code_words = other.map_or(&[][..], |other| &other.code_words);
        if self.code_words.is_empty() && code_words.is_empty() {
            return self.text.clone();
        }
        match other {
            Some(other) if other.text_with(&[]) == self.text_with(&[]) => other.text.clone(),
            _ => self.text_with(code_words),
        }
    }
}
