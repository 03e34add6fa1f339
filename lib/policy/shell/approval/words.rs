//! Works out what a word of a command stands for, and judges the commands inside it.

use tree_sitter::Node;

use super::{Judged, Obstacle, Shell};

/// A word's text after the shell has expanded it, or `None` if that is known only when it runs.
pub(super) type Word = Option<String>;

/// Stands for `$!`, which names the latest of the script's own background commands.
const OWN_JOB: &str = "%%";

/// The starts of the names of variables that choose which programs run, or what they load.
const STEERING_PREFIXES: [&str; 4] = ["GIT_", "LD_", "DYLD_", "BASH"];
const STEERING_VARIABLES: [&str; 14] = [
    "PATH",
    "path",
    "CDPATH",
    "ENV",
    "IFS",
    "HOME",
    "PWD",
    "SHELL",
    "SHELLOPTS",
    "PS4",
    "TMPDIR",
    "EDITOR",
    "PAGER",
    "XDG_CONFIG_HOME",
];
/// With these values, a pager or an editor does nothing.
const IDLE_PROGRAMS: [&str; 3] = ["", "cat", "true"];

impl Shell<'_> {
    pub(super) fn word(&mut self, node: Node, source: &str) -> Judged<Word> {
        let Some(mut text) = self.expanded(node, source)? else {
            return Ok(None);
        };
        if text == "~" || text.starts_with("~/") {
            let Some(home) = self.value_of("HOME") else {
                return Ok(None);
            };
            text.replace_range(..1, &home);
        }
        let words = shlex::split(&text).filter(|words| words.len() == 1);
        Ok(words.and_then(|mut words| words.pop()))
    }

    /// Returns a word as it is written, with each expansion replaced by its value.
    fn expanded(&mut self, node: Node, source: &str) -> Judged<Word> {
        let written = &source[node.byte_range()];
        match node.kind() {
            "raw_string" | "$" | "\"" => Ok(Some(written.to_owned())),
            "string_content" => {
                // In double quotes, `<(` is plain text.
                refuse_hidden_commands(&written.replace(['<', '>'], " "))?;
                Ok(Some(written.to_owned()))
            }
            "word" | "number" | "variable_name" | "extglob_pattern" | "regex" => {
                refuse_hidden_commands(written).map(|()| Some(written.to_owned()))
            }
            "string" | "concatenation" | "command_name" => self.joined(node, source),
            "simple_expansion" | "expansion" => self.variable(written),
            "command_substitution" | "process_substitution" => {
                self.in_a_subshell(|shell| shell.children(node, source))?;
                let inner = written.trim_matches(['$', '(', ')', '`', ' ']);
                Ok(match inner {
                    "pwd" => self.value_of("PWD"),
                    "git rev-parse --show-toplevel" => self.top_of_the_repository(),
                    "mktemp" | "mktemp -d" => Some(self.may.places.any_temporary_file()),
                    _ => None,
                })
            }
            "ansi_c_string" | "brace_expression" => Ok(None),
            "arithmetic_expansion" if !written.contains(['=', '[']) => {
                refuse_hidden_commands(written.trim_start_matches('$')).map(|()| None)
            }
            _ => Err(Obstacle::Syntax),
        }
    }

    fn joined(&mut self, node: Node, source: &str) -> Judged<Word> {
        let mut text = Some(String::new());
        let mut end = node.start_byte();
        for part in node.children(&mut node.walk()) {
            let between = &source[end..part.start_byte()];
            let value = self.expanded(part, source)?;
            text = text.zip(value).map(|(text, value)| text + between + &value);
            end = part.end_byte();
        }
        Ok(text)
    }

    /// Takes `$NAME`, `${NAME}`, or a form with more in its braces.
    fn variable(&self, written: &str) -> Judged<Word> {
        // The grammar counts the spaces before a variable in a string as a part of it.
        let variable = written.trim_start();
        let spaces = &written[..written.len() - variable.len()];
        let name = variable
            .trim_start_matches(['$', '{'])
            .trim_end_matches('}');
        refuse_hidden_commands(name)?;
        if name.contains('=') || name.contains("@P") {
            return Err(Obstacle::Syntax);
        }
        Ok(self.value_of(name).map(|value| format!("{spaces}{value}")))
    }

    /// Returns a variable's value, if it is certain and reads the same in quotes and without.
    fn value_of(&self, name: &str) -> Word {
        let value = match (name, &self.folders[..]) {
            ("!", _) => OWN_JOB,
            ("PWD", [only]) => only.to_str()?,
            _ => self.variables.get(name)?,
        };
        if_plain(value)
    }

    /// In a submodule git would name another folder, so this is known only at the project's root.
    fn top_of_the_repository(&self) -> Word {
        let places = &self.may.places;
        let is_at_the_root = self.folders == [places.root];
        if_plain(places.top.to_str().filter(|_| is_at_the_root)?)
    }

    /// Takes in that a variable is set, or may be.
    pub(super) fn assign(&mut self, name: &str, value: Word) -> Judged {
        refuse_if_steering(name, value.as_deref())?;
        match value {
            Some(value) => self.variables.insert(name.to_owned(), value),
            None => self.variables.remove(name),
        };
        Ok(())
    }
}

fn if_plain(value: &str) -> Word {
    let is_plain = |letter: char| letter.is_alphanumeric() || "_-+./:@%*".contains(letter);
    (!value.is_empty() && value.chars().all(is_plain)).then(|| value.to_owned())
}

pub(super) fn refuse_if_steering(name: &str, value: Option<&str>) -> Judged {
    let is_steering = STEERING_VARIABLES.contains(&name)
        || STEERING_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix));
    let is_turned_off = (name.ends_with("PAGER") || name.ends_with("EDITOR"))
        && value.is_some_and(|value| IDLE_PROGRAMS.contains(&value));
    if is_steering && !is_turned_off {
        return Err(Obstacle::Variable(name.to_owned()));
    }
    Ok(())
}

/// The grammar leaves some text unparsed in which the shell would still run a command.
pub(super) fn refuse_hidden_commands(text: &str) -> Judged {
    let unescaped = text
        .replace("\\\\", "")
        .replace("\\`", "")
        .replace("\\$", "");
    if ["`", "$(", "<(", ">("]
        .iter()
        .any(|start| unescaped.contains(start))
    {
        return Err(Obstacle::Syntax);
    }
    Ok(())
}
