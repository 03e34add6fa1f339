//! Recognises secrets in text, by their shape or by the name that they are given.

use std::ops::Range;

use regex::{Captures, Match};

use crate::text::re;

/// The name of a variable or key that holds a secret, such as `OPENAI_API_KEY` or `smtp_pass`.
const SECRET_NAME: &str = concat!(
    r"(?i)",
    // These are short, so they count only as words of their own: `pat`, but not `path`.
    r"(?:^|[_-]|api)(?:keys?|pat|pass|auth|dsn)(?:$|[_-])",
    // This counts only at the end, which leaves out `max_tokens`.
    r"|token$",
    r"|secret|passw|passphrase|credential|authorization|cookie|webhook",
);

/// A secret that its shape gives away. Where an alternative has a group, only that is the secret.
const SECRET_SHAPE: &str = concat!(
    // The first alternatives must start a word.
    r"(?-u:\b)(?:",
    // Keys of OpenAI and Anthropic, such as `sk-ant-…`.
    r"sk-[A-Za-z0-9_-]{16,}",
    // Keys of Stripe, such as `sk_live_…`.
    r"|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    // Tokens of GitHub and GitLab, such as `ghp_…`.
    r"|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}",
    // Tokens of Slack, such as `xoxb-…`.
    r"|(?:xox[abprs]|xapp)-[A-Za-z0-9-]{10,}",
    // Keys of AWS and Google: `AKIA…` and `AIza…`.
    r"|AKIA[0-9A-Z]{16}|AIza[A-Za-z0-9_-]{30,}",
    // Tokens of Hugging Face, npm and Groq, such as `hf_…`.
    r"|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}",
    // Tokens of Telegram bots, such as `123456789:…`.
    r"|[0-9]{8,10}:[A-Za-z0-9_-]{35}",
    // JSON Web Tokens, which have three parts: `eyJ….….…`.
    r"|eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}",
    // The token in an HTTP header: `Bearer …`.
    r"|Bearer +([A-Za-z0-9._~+/=-]{16,})",
    // The password in an address, such as `postgres://me:…@db`.
    r"|[a-z]+://[^ \n:/@]*:([^ \n@/$<]+)@",
    // The path of a webhook, such as `hooks.slack.com/services/…`.
    r"|(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([A-Za-z0-9/_-]+)",
    r")",
    // A private key in PEM form, up to its closing line or else the end of the text.
    r"|-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
    // A parameter in an address, such as `?api_key=…`.
    r"|[?&][a-z_]*(?:key|token|secret)=([\w.~+/=-]{6,})",
    // The value of a flag, such as `--token …`.
    r#"|--(?:api-key|token|password|secret)["', =]+([\w.~+/=-]{6,})"#,
);

/// A value that is given a secret's name, such as `DB_PASSWORD=…` or `"token": "…"`.
const ASSIGNMENT: &str = concat!(
    // The first group is the name.
    r"([A-Za-z0-9_-]*(?i-u:api[_-]?key|[_-]key|token|secret",
    r"|password|passwd|passphrase|credentials?|authorization))",
    // Closing quotes or Markdown's emphasis may come before the colon or the equals sign.
    r#"["'`*]*[ \t]*[:=][ \t]*"#,
    // The value is the first line of a YAML block,
    r"(?:[|>][+-]?\n[ \t]+(.+)",
    // or a quoted string,
    r#"|"([^"\n]*)"|'([^'\n]*)'"#,
    // or one word, perhaps after the scheme of an HTTP header.
    r"|`?((?:Bearer |Basic )?[^\s,}`]+))",
);

/// An assigned value that only stands in for a secret, such as `$KEY`, `your-key` or `changeme`.
const PLACEHOLDER: &str = concat!(
    r"(?i)^(?:$",
    // It starts as a variable, a template, a path, a comment, a mask or a key binding does.
    r"|[$<\[{(/~#*]|\./|\.\.\.|xxx|your[_-]|ctrl\+",
    r"|(?:true|false|null|none|tbd|todo|changeme)$)",
);

/// The name of an environment variable, such as `OPENAI_API_KEY`.
const VARIABLE_NAME: &str = "^[A-Z_]+$";

/// A line of YAML with a key, such as `  - token: abc`. The groups are the indentation, the key and
/// the rest of the line.
const YAML_ENTRY: &str = r#"(?m)^([ -]*)["']?([\w.-]+)["']?:(?:[ \t]+|$)(.*)"#;

/// A YAML value that holds no secret.
const HARMLESS_YAML_VALUE: &str = concat!(
    // It is empty or a constant,
    r#"(?i)^(?:""|''|~|null|true|false|\[\]|\{\}"#,
    // or a variable such as `${KEY}`, or a key binding such as `ctrl+b`.
    r#"|["']?\$\{\w+\}["']?|(?:ctrl|alt)\+.+)?"#,
    // A comment may follow.
    r"\s*(?:#.*)?$",
);

/// The path of a file that holds secrets, or that a backup has no use for.
const PRIVATE_FILE: &str = concat!(
    r"(?i)(?:^|/)(?:",
    // Files of variables, such as `.env.local` or `prod.env`.
    r"\.env[^/]*|[^/]*\.env",
    // An agent's sign-in and history.
    r"|auth\.json|sessions/.*|logs/.*|state\.db[^/]*",
    // SSH keys, and the sign-ins of other tools.
    r"|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.npmrc",
    // Keys and certificates such as `server.pem`, and the copies that a restore leaves.
    r"|[^/]*\.(?:pem|key|p12|pfx|before-restore)",
    // Files that are named for what they hold, such as `google_token.json`.
    r"|(?:[^/]*[._-])?(?:tokens?|credentials?|secrets?)(?:\.(?:json|txt|ya?ml|pickle))?",
    r")$",
);

/// In prose, a shorter value is not taken for a secret.
const MIN_SECRET_BYTES: usize = 8;
/// In prose, a value this long is taken for a secret even if it has no digit.
const LONG_SECRET_BYTES: usize = 24;

/// A secret that was found in a text.
#[derive(Debug, PartialEq)]
pub struct Secret {
    /// The bytes of the text that hold its value.
    pub at: Range<usize>,
    /// What it is or is called. This is never its value.
    pub name: String,
}

impl Secret {
    fn named(name: &str, at: Range<usize>) -> Self {
        Self {
            at,
            name: format!("`{name}`"),
        }
    }
}

/// The kind of text that is searched.
#[derive(Clone, Copy, PartialEq)]
enum TextKind {
    Config,
    Prose,
}

/// Whether a variable or key of this name would hold a secret.
pub fn is_secret_name(name: &str) -> bool {
    re!(SECRET_NAME).is_match(name)
}

/// Whether a file, by its path, is one that holds secrets or that a backup has no use for.
pub fn is_private_file(path: &str) -> bool {
    re!(PRIVATE_FILE).is_match(path)
}

/// Returns the secrets in a text, in order and without overlaps.
///
/// In a configuration, any value under a secret's name counts. In prose it must also look like one.
pub fn find(text: &str, is_config: bool) -> Vec<Secret> {
    let mut secrets = Vec::new();
    if is_config {
        secrets.extend(find_in_yaml(text));
        secrets.extend(find_assigned(text, TextKind::Config));
    } else {
        secrets.extend(find_assigned(text, TextKind::Prose));
    }
    secrets.extend(find_by_shape(text));
    merge_overlapping(secrets)
}

fn find_by_shape(text: &str) -> impl Iterator<Item = Secret> {
    re!(SECRET_SHAPE).captures_iter(text).map(|found| Secret {
        at: last_group(&found).range(),
        name: "a key or token".to_owned(),
    })
}

/// Finds the values that are assigned to a secret's name.
fn find_assigned(text: &str, kind: TextKind) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for found in re!(ASSIGNMENT).captures_iter(text) {
        let name = &found[1];
        let value = last_group(&found);
        if re!(PLACEHOLDER).is_match(value.as_str()) {
            continue;
        }
        if kind == TextKind::Config || looks_random(value.as_str()) {
            secrets.push(Secret::named(name, value.range()));
        }
    }
    secrets
}

/// Returns the last group that took part in a match, or the whole match if none did.
fn last_group<'text>(found: &Captures<'text>) -> Match<'text> {
    found.iter().flatten().last().unwrap_or(found.get_match())
}

/// Whether a value looks like a key or password, and not like words or a variable's name.
fn looks_random(value: &str) -> bool {
    let has_digit = value.bytes().any(|byte| byte.is_ascii_digit());
    value.len() >= MIN_SECRET_BYTES
        && !value.contains(' ')
        && (has_digit || value.len() >= LONG_SECRET_BYTES)
        && !re!(VARIABLE_NAME).is_match(value)
}

/// Finds the whole value of each YAML key with a secret's name: the rest of its line, and the lines
/// that are indented under it.
fn find_in_yaml(text: &str) -> Vec<Secret> {
    let mut secrets = Vec::new();
    let mut previous_end = 0;
    for entry in re!(YAML_ENTRY).captures_iter(text) {
        let key_indentation = entry[1].len();
        let key = &entry[2];
        let rest_of_line = last_group(&entry);
        let is_inside_previous = rest_of_line.start() < previous_end;
        if is_inside_previous || !is_secret_name(key) {
            continue;
        }

        let end = end_of_yaml_value(text, rest_of_line, key_indentation);
        previous_end = end;
        let mut value = &text[rest_of_line.start()..end];
        if re!(HARMLESS_YAML_VALUE).is_match(value) {
            continue;
        }
        if rest_of_line.is_empty() {
            // A value on the lines below keeps its line break, which YAML needs after the colon.
            value = value.trim_start();
        }
        secrets.push(Secret::named(key, end - value.len()..end));
    }
    secrets
}

/// Returns the offset at which the value that starts with `rest_of_line` ends.
fn end_of_yaml_value(text: &str, rest_of_line: Match, key_indentation: usize) -> usize {
    let mut end = rest_of_line.end();
    for line in text[end..].split('\n').skip(1) {
        // A dash counts as indentation, since a list may stand level with its key.
        let indentation = line.len() - line.trim_start_matches([' ', '-']).len();
        // A list cannot continue a value that began on the key's line.
        let is_other_item = !rest_of_line.is_empty() && line.trim_start().starts_with('-');
        if indentation <= key_indentation || is_other_item {
            break;
        }
        end += "\n".len() + line.len();
    }
    end
}

/// Sorts secrets by their start, and joins those that overlap under the name of the first.
fn merge_overlapping(mut secrets: Vec<Secret>) -> Vec<Secret> {
    secrets.sort_by_key(|secret| secret.at.start);
    let mut merged: Vec<Secret> = Vec::new();
    for secret in secrets {
        match merged.last_mut() {
            Some(earlier) if secret.at.start < earlier.at.end => {
                earlier.at.end = earlier.at.end.max(secret.at.end);
            }
            _ => merged.push(secret),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_key("OPENAI_API_KEY", true)]
    #[case::a_short_word("GITHUB_PAT", true)]
    #[case::part_of_a_longer_word("PATH", false)]
    #[case::a_count_of_tokens("max_tokens", false)]
    fn a_secret_is_known_by_its_name(#[case] name: &str, #[case] expected: bool) {
        assert_eq!(is_secret_name(name), expected);
    }

    #[rstest]
    #[case::variables("app/.env.local", true)]
    #[case::named_for_a_token("google_token.json", true)]
    #[case::source_code("src/token.rs", false)]
    fn a_private_file_is_known_by_its_path(#[case] path: &str, #[case] expected: bool) {
        assert_eq!(is_private_file(path), expected);
    }

    #[rstest]
    #[case::a_key(&format!("sk-ant-{}", "a1".repeat(12)), 1)]
    #[case::an_assignment("DB_PASSWORD=hunter2hunter2", 1)]
    #[case::in_an_address("postgres://me:pass@db/x", 1)]
    #[case::a_name_in_a_table("| `API_KEY` | in .env |", 0)]
    #[case::a_variable("API_KEY=${API_KEY}", 0)]
    #[case::prose("token: see the vault", 0)]
    #[case::a_count_of_tokens("max_tokens: 100000000", 0)]
    fn a_secret_is_a_value_and_not_its_name(#[case] text: &str, #[case] found: usize) {
        assert_eq!(find(text, false).len(), found);
    }

    #[rstest]
    #[case::with_spaces("password: a X b")]
    #[case::like_a_path("smtp_pass: /X")]
    #[case::a_block("secret: |\n  a\n  X")]
    #[case::on_the_next_line("token:\n  X")]
    #[case::a_list("api_keys:\n- X")]
    #[case::a_header("Y-Auth: $X")]
    #[case::an_argument("args: [--api-key, XXXXXX]")]
    #[case::in_a_query("url: http://h/?key=XXXXXX")]
    #[case::a_private_key("a: -----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nX")]
    fn the_whole_of_a_secret_in_a_configuration_is_found(#[case] text: &str) {
        let secrets = find(text, true);
        for (place, _) in text.match_indices('X') {
            assert!(secrets.iter().any(|secret| secret.at.contains(&place)));
        }
    }

    #[rstest]
    #[case::a_number("max_tokens: 5")]
    #[case::a_key_of_the_keyboard("record_key: ctrl+b")]
    #[case::a_variable("api_key: ${KEY}")]
    #[case::an_empty_value("token: ''")]
    fn an_ordinary_value_in_a_configuration_is_no_secret(#[case] text: &str) {
        assert_eq!(find(text, true), []);
    }
}
