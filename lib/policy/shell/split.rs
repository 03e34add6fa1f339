//! Splits a command line into its simple commands.

use crate::text::re;

/// The characters that end a simple command, unless they are quoted.
const SEPARATORS: [char; 7] = [';', '&', '|', '\n', '(', ')', '`'];

/// A word that can stand before a program's name: `CI=1`, `then`, `sudo`.
const PREAMBLE: &str = concat!(
    r"^(?:[A-Za-z_][A-Za-z0-9_]*=",
    r"|(?:!|\{|\}|if|then|else|elif|fi|while|until|do|done|time|env|exec|command|sudo)$)",
);

/// The start of a here-document: `<<'EOF'`. The group is the word that ends it.
const HERE_DOCUMENT: &str = r#"<<-? *['"]?([A-Za-z_]+)"#;

/// Returns the simple commands of a command line, each as its words.
///
/// No command is empty, and its first word is the program: assignments and keywords are left out.
pub fn commands(line: &str) -> Vec<Vec<String>> {
    let script = without_here_documents(line);
    split_at_separators(&script)
        .iter()
        .map(|command| program_and_arguments(command))
        .filter(|words| !words.is_empty())
        .collect()
}

/// Removes the bodies of here-documents, which are data.
fn without_here_documents(script: &str) -> String {
    let mut kept = Vec::new();
    let mut lines = script.lines();
    while let Some(line) = lines.next() {
        kept.push(line);
        let Some(start) = re!(HERE_DOCUMENT).captures(line) else {
            continue;
        };
        for body_line in lines.by_ref() {
            if body_line.trim() == &start[1] {
                break;
            }
        }
    }
    kept.join("\n")
}

fn split_at_separators(script: &str) -> Vec<String> {
    let mut commands = Vec::new();
    let mut command = String::new();
    let mut quoting = Quoting::default();
    for character in script.chars() {
        // The `&` of `2>&1` separates nothing.
        let is_redirection = character == '&' && command.ends_with(['>', '<']);
        if SEPARATORS.contains(&character) && !is_redirection && !quoting.is_active() {
            commands.push(std::mem::take(&mut command));
        } else {
            quoting.advance(character);
            command.push(character);
        }
    }
    commands.push(command);
    commands
}

/// Follows a script's quotes and backslashes, a character at a time.
#[derive(Default)]
struct Quoting {
    open_quote: Option<char>,
    after_backslash: bool,
}

impl Quoting {
    /// Whether the next character is quoted.
    fn is_active(&self) -> bool {
        self.after_backslash || self.open_quote.is_some()
    }

    fn advance(&mut self, character: char) {
        if self.after_backslash {
            self.after_backslash = false;
            return;
        }
        match (self.open_quote, character) {
            (None, '\'' | '"') => self.open_quote = Some(character),
            (Some(quote), _) if character == quote => self.open_quote = None,
            (None | Some('"'), '\\') => self.after_backslash = true,
            _ => {}
        }
    }
}

fn program_and_arguments(command: &str) -> Vec<String> {
    let words = match shlex::split(command) {
        Some(words) => words,
        // A quote is left open.
        None => command.split_whitespace().map(String::from).collect(),
    };
    words
        .into_iter()
        .skip_while(|word| re!(PREAMBLE).is_match(word))
        .collect()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::commands;

    #[rstest]
    #[case::list("a; b && c | d", &["a", "b", "c", "d"])]
    #[case::substitution("a $(b) `c`", &["a", "b", "c"])]
    #[case::keywords_and_assignments("if CI=1 a; then sudo b; fi", &["a", "b"])]
    #[case::quoted_separators(r#"a 'b; c' "d \" | e" f\;g"#, &["a"])]
    #[case::redirection("a 2>&1", &["a"])]
    #[case::here_document("a <<'EOF'\nb\nEOF\nc", &["a", "c"])]
    #[case::open_quote("a 'b", &["a"])]
    fn each_command_starts_with_its_program(#[case] line: &str, #[case] expected: &[&str]) {
        let commands = commands(line);
        let programs: Vec<&str> = commands.iter().map(|words| words[0].as_str()).collect();
        assert_eq!(programs, expected);
    }
}
