//! Splits a shell script into its statements.

/// How far into a statement the `=` of an assignment is looked for.
const MAX_NAME: usize = 200;

/// One line of a script without its comment, or several that a quote or a `\` joins.
#[derive(Debug, PartialEq)]
pub struct Statement {
    /// The number of the line on which it starts.
    pub line: usize,
    pub text: String,
}

/// Returns the statements of a script that are not blank.
pub(super) fn split(source: &str) -> Vec<Statement> {
    let mut statements = Vec::new();
    let mut current = Unfinished::default();
    for (index, line) in source.lines().enumerate() {
        if current.text.is_empty() {
            current.line = index + 1;
        }
        if current.add_line(line) == LineEnd::EndsStatement {
            statements.extend(current.finish());
            current = Unfinished::default();
        }
    }
    statements.extend(current.finish());
    statements
}

#[derive(PartialEq)]
enum LineEnd {
    EndsStatement,
    Continues,
}

/// A statement that is being read.
#[derive(Default)]
struct Unfinished {
    line: usize,
    text: String,
    open_quote: Option<char>,
}

impl Unfinished {
    /// Adds a line up to its comment.
    fn add_line(&mut self, line: &str) -> LineEnd {
        let mut characters = line.chars();
        while let Some(character) = characters.next() {
            match (self.open_quote, character) {
                (None, '#') if self.is_between_words() => break,
                (None | Some('"'), '\\') => match characters.next() {
                    Some(escaped) => self.text.extend(['\\', escaped]),
                    None => return LineEnd::Continues,
                },
                // Outside an assignment, a quote may be an apostrophe in a stray line of prose.
                (None, '\'' | '"') if self.is_assignment() => {
                    self.open_quote = Some(character);
                    self.text.push(character);
                }
                (Some(quote), _) if character == quote => {
                    self.open_quote = None;
                    self.text.push(character);
                }
                _ => self.text.push(character),
            }
        }
        if self.open_quote.is_none() {
            return LineEnd::EndsStatement;
        }
        self.text.push('\n');
        LineEnd::Continues
    }

    fn is_between_words(&self) -> bool {
        self.text.is_empty() || self.text.ends_with([' ', '\t'])
    }

    fn is_assignment(&self) -> bool {
        self.text.bytes().take(MAX_NAME).any(|byte| byte == b'=')
    }

    fn finish(self) -> Option<Statement> {
        let text = self.text.trim();
        if text.is_empty() {
            return None;
        }
        Some(Statement {
            line: self.line,
            text: text.to_owned(),
        })
    }
}
