//! Masks secret values in what Ralph writes for people to read.

use serde_json::Value;

use super::secrets;
use crate::text::re;

pub const MASKED: &str = "[secret]";
/// A shorter value would be found in ordinary text.
const MIN_VALUE_BYTES: usize = 6;

/// The path of a file that exists to hold secrets, such as `.env.local` or `id_rsa`.
const SECRETS_FILE: &str =
    r"(?:^|/)(?:\.env(?:\.[^/]*)?|[^/]*\.env|\.netrc|id_(?:rsa|dsa|ecdsa|ed25519))$";
/// The end of the name of a file that only shows how to write one, such as `.env.example`.
const SAMPLE_FILE: &str = r"(?:example|sample|template|dist|defaults?|schema)(?:\.env)?$";
/// A value that is no secret whatever its name is: a path, a variable or a word such as `password`.
const PLAIN_VALUE: &str = r"^(?:[/$~].*|\./.*|[a-zA-Z]{0,11})$";

/// The fields of an event that hold what a worker or a check has said. No decision needs a secret
/// from them.
const FIELDS_WITH_FOREIGN_TEXT: [&str; 18] = [
    "answer",
    "asked",
    "assumptions",
    "choices",
    "detail",
    "details",
    "examples",
    "explanations",
    "failure",
    "findings",
    "gaps",
    "message",
    "output",
    "reason",
    "result",
    "summary",
    "what",
    "why",
];

/// Returns whether a file, by its path, is one whose whole purpose is to hold secrets.
pub fn holds_secrets(path: &str) -> bool {
    re!(SECRETS_FILE).is_match(path) && !re!(SAMPLE_FILE).is_match(path)
}

/// Returns the password of an address such as `postgres://shop:PASSWORD@host/db`.
fn password_in(address: &str) -> Option<&str> {
    let (_scheme, rest) = address.split_once("://")?;
    let (login, _host) = rest.split('/').next()?.rsplit_once('@')?;
    login.split_once(':').map(|(_user, password)| password)
}

/// Masks the values that it has learned, and whatever has the shape of a secret.
#[derive(Clone, Debug, Default)]
pub struct Mask {
    values: Vec<String>,
}

impl Mask {
    /// Learns a variable's value if its name is that of a secret, and any password in an address.
    pub fn learn(&mut self, name: &str, value: &str) {
        if secrets::is_secret_name(name) {
            self.learn_a_value(value);
        }
        if let Some(password) = password_in(value) {
            self.learn_a_value(password);
        }
    }

    pub fn learn_a_value(&mut self, value: &str) {
        if value.len() >= MIN_VALUE_BYTES && !re!(PLAIN_VALUE).is_match(value) {
            self.values.push(value.to_owned());
        }
    }

    /// Learns from a file whose lines are such as `export API_KEY="…"`.
    pub fn learn_from_a_file(&mut self, text: &str) {
        for (name, value) in text.lines().filter_map(|line| line.split_once('=')) {
            let (value, _comment) = value.split_once(" #").unwrap_or((value, ""));
            let name = name.split_whitespace().last().unwrap_or_default();
            self.learn(name, value.trim().trim_matches(['"', '\'']));
        }
    }

    pub fn over(&self, text: &str) -> String {
        let mut text = text.to_owned();
        if text.len() < MIN_VALUE_BYTES {
            return text;
        }
        for value in &self.values {
            text = text.replace(value, MASKED);
        }
        for secret in secrets::find(&text, false).into_iter().rev() {
            text.replace_range(secret.at, MASKED);
        }
        text
    }

    /// Does as [`over`](Self::over), and also masks every line of a file that holds secrets.
    pub fn over_a_diff(&self, diff: &str) -> String {
        let mut masked = String::new();
        let mut file_holds_secrets = false;
        let mut is_in_a_hunk = false;
        for line in diff.split_inclusive('\n') {
            if line.starts_with("diff --git ") {
                file_holds_secrets = holds_secrets(line.trim_end().trim_end_matches('"'));
                is_in_a_hunk = false;
            }
            is_in_a_hunk |= line.starts_with("@@");
            if !file_holds_secrets || !is_in_a_hunk {
                masked += line;
            } else if let Some(sign @ ("+" | "-")) = line.get(..1) {
                masked += &format!("{sign}{MASKED}\n");
            }
        }
        self.over(&masked)
    }

    /// Masks the foreign text in an event, which is given as JSON.
    pub fn over_an_event(&self, event: &mut Value) {
        self.over_json(event, false);
    }

    fn over_json(&self, json: &mut Value, is_foreign: bool) {
        match json {
            Value::String(text) if is_foreign => *text = self.over(text),
            Value::Array(items) => {
                for item in items {
                    self.over_json(item, is_foreign);
                }
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    let is_listed = FIELDS_WITH_FOREIGN_TEXT.contains(&name.as_str());
                    // The words of a failed call are a field of its `failure`.
                    self.over_json(field, is_listed || (is_foreign && name == "text"));
                }
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::plain(".env", true)]
    #[case::for_one_stage("api/.env.local", true)]
    #[case::a_sample(".env.example", false)]
    #[case::source_code("src/env.rs", false)]
    fn a_file_of_secrets_is_known_by_its_path(#[case] path: &str, #[case] expected: bool) {
        assert_eq!(holds_secrets(path), expected);
    }

    #[rstest]
    #[case::quoted("export DB_PASSWORD='blue-horse' # mine", "got [secret] on 8080")]
    #[case::in_an_address("DB=postgres://shop:blue-horse@db:5432/a", "got [secret] on 8080")]
    #[case::no_secret_name("ANIMAL=blue-horse", "got blue-horse on 8080")]
    #[case::too_short("PIN_SECRET=8080", "got blue-horse on 8080")]
    fn the_value_of_a_secret_is_masked_wherever_it_stands(#[case] file: &str, #[case] shown: &str) {
        let mut mask = Mask::default();
        mask.learn_from_a_file(file);
        assert_eq!(mask.over("got blue-horse on 8080"), shown);
    }

    #[test]
    fn a_diff_shows_no_line_of_a_file_of_secrets() {
        let diff = "diff --git a/.env b/.env\n@@ -1 +1,2 @@\n A=old\n+B=new\n\
                    diff --git a/a b/a\n@@ -0,0 +1 @@\n+C=seen\n";
        let expected = "diff --git a/.env b/.env\n+[secret]\n\
                        diff --git a/a b/a\n@@ -0,0 +1 @@\n+C=seen\n";
        assert_eq!(Mask::default().over_a_diff(diff), expected);
    }
}
