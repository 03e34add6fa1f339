//! Decides what of a file may go into a backup.

use crate::policy::secrets;
use crate::text::{self, re};
use crate::yaml;

/// What stands in a backup in place of a secret's value.
const REMOVED: &str = "<removed from the backup>";
/// Matches a line of a `.env` file, such as `export API_KEY="abc"`, and captures name and value.
const ENV_LINE: &str = r#"(?m)^ *(?:export +)?(\w+) *= *(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))"#;
/// Matches a value that looks like a key whatever its name, such as 32 hexadecimal digits.
const KEY_LIKE: &str = r"^[\w+=-]{24,}$";
/// A shorter value, such as `true`, would be found in many places where it is no secret.
const MIN_SECRET_BYTES: usize = 6;

/// The secrets in an agent's `.env` and `auth.json`. Neither file goes into a backup, but their
/// values may have been copied into others.
#[derive(Default)]
pub(super) struct KnownSecrets {
    /// What a person must put back into those two files.
    pub(super) names: Vec<String>,
    values: Vec<String>,
}

/// What a backup holds of one file.
#[derive(Debug, PartialEq)]
pub(super) enum Redaction {
    /// The file as it is.
    Unchanged,
    /// The file's text without its secrets. `removed` names them.
    Edited { text: String, removed: String },
    /// Nothing, since the file is a secret as a whole, or cannot be edited.
    LeftOut,
}

impl KnownSecrets {
    /// Takes note of the variables in the text of a `.env` file.
    pub(super) fn add_env(&mut self, env: &str) {
        for line in re!(ENV_LINE).captures_iter(env) {
            let (_, [name, value]) = line.extract();
            self.names.push(format!(".env: {name}"));
            if secrets::is_secret_name(name) || re!(KEY_LIKE).is_match(value) {
                self.add_value(value);
            }
        }
    }

    /// Takes note of the tokens in the text of an `auth.json` file.
    pub(super) fn add_auth(&mut self, auth: &str) {
        self.names.push("auth.json: sign in again".into());
        for secret in secrets::find(auth, true) {
            self.add_value(&auth[secret.at]);
        }
    }

    fn add_value(&mut self, value: &str) {
        if value.len() >= MIN_SECRET_BYTES {
            self.values.push(value.into());
        }
    }

    /// Decides about the file that has the path `name` in the data folder.
    pub(super) fn redact(&self, name: &str, content: &[u8]) -> Redaction {
        if secrets::is_private_file(name) {
            return Redaction::LeftOut;
        }
        let text = text::decode(content);
        let found = secrets::find(&text, name == "config.yaml");
        let has_known_value = self.values.iter().any(|value| text.contains(value));
        if found.is_empty() && !has_known_value {
            return Redaction::Unchanged;
        }
        let is_binary = text.contains('\0');
        let is_key_file = text.trim_start().starts_with("-----BEGIN");
        if is_binary || is_key_file {
            return Redaction::LeftOut;
        }

        let mut names = Vec::new();
        let mut edits = Vec::new();
        for secret in found {
            names.push(secret.name);
            edits.push((secret.at, REMOVED.into()));
        }
        if names.is_empty() {
            names.push("a value of .env".into());
        }
        let mut text = yaml::edited(&text, edits);
        for value in &self.values {
            text = text.replace(value, REMOVED);
        }
        let removed = names.join(", ");
        Redaction::Edited { text, removed }
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn known() -> KnownSecrets {
        let env = "\
export API_KEY='hunter2hunter2'
REGION=europe-west
";
        let mut known = KnownSecrets::default();
        known.add_env(env);
        known
    }

    #[test]
    fn every_variable_is_named_for_the_restore() {
        assert_eq!(known().names, [".env: API_KEY", ".env: REGION"]);
    }

    #[test]
    fn a_value_that_is_no_secret_stays() {
        let redaction = known().redact("memories/a.md", b"We run in europe-west.");
        assert_eq!(redaction, Redaction::Unchanged);
    }

    #[test]
    fn a_secret_that_was_copied_into_a_note_is_removed() {
        let expected = Redaction::Edited {
            text: format!("Use {REMOVED} here."),
            removed: "a value of .env".into(),
        };
        let redaction = known().redact("memories/a.md", b"Use hunter2hunter2 here.");
        assert_eq!(redaction, expected);
    }

    #[rstest]
    #[case::a_private_file("skills/mail/.env", b"A=1")]
    #[case::a_binary_file_with_a_secret("memories/a.db", b"\0hunter2hunter2")]
    fn a_file_is_left_out_whole(#[case] name: &str, #[case] content: &[u8]) {
        assert_eq!(known().redact(name, content), Redaction::LeftOut);
    }
}
