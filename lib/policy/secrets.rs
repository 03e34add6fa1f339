//! Recognises secrets in text, by their shape or by the name that they are given.

use std::ops::Range;

use crate::text::re;

#[derive(Debug, PartialEq)]
pub struct Secret {
    pub at: Range<usize>,
    /// What it is or is called. Never its value.
    pub name: String,
}

pub fn is_secret_name(name: &str) -> bool {
    re!(r"(?i)(?:^|[_-]|api)(?:keys?|pat|pass|auth|dsn)(?:$|[_-])|token$|secret|passw|passphrase|credential|authorization|cookie|webhook").is_match(name)
}

/// In YAML, the whole value of each key with a secret's name: the rest of its line, and the lines indented under it.
fn in_config(text: &str) -> impl Iterator<Item = Secret> {
    let mut taken = 0;
    re!(r#"(?m)^([ -]*)["']?([\w.-]+)["']?:(?:[ \t]+|$)(.*)"#).captures_iter(text).filter_map(move |found| {
        let value = found.get(3).filter(|value| value.start() >= taken && is_secret_name(&found[2]))?;
        let is_under = |line: &&str| {
            line.len() - line.trim_start_matches([' ', '-']).len() > found[1].len()
                && (value.is_empty() || !line.trim_start().starts_with('-'))
        };
        let under: usize =
            text[value.end()..].split('\n').skip(1).take_while(is_under).map(|line| line.len() + 1).sum();
        let at = value.start()..value.end() + under;
        let is_blank =
            re!(r#"(?i)^(?:""|''|~|null|true|false|\[\]|\{\}|["']?\$\{\w+\}["']?|(?:ctrl|alt)\+.+)?\s*(?:#.*)?$"#)
                .is_match(&text[at.clone()]);
        taken = at.end;
        // A value on the lines below keeps its line break, which YAML needs after the colon.
        let start = if value.is_empty() { at.end - text[at.clone()].trim_start().len() } else { at.start };
        (!is_blank).then(|| Secret { at: start..at.end, name: format!("`{}`", &found[2]) })
    })
}

/// In `is_config` text, any value under a secret's name counts. In prose it must also look like one.
pub fn find(text: &str, is_config: bool) -> Vec<Secret> {
    let shapes = re!(concat!(
        r"(?-u:\b)(?:sk-[A-Za-z0-9_-]{16,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}",
        r"|(?:xox[abprs]|xapp)-[A-Za-z0-9-]{10,}|AKIA[0-9A-Z]{16}|AIza[A-Za-z0-9_-]{30,}|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}|[0-9]{8,10}:[A-Za-z0-9_-]{35}",
        r"|eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}|Bearer +([A-Za-z0-9._~+/=-]{16,})|[a-z]+://[^ \n:/@]*:([^ \n@/$<]+)@",
        r"|(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([A-Za-z0-9/_-]+))|-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z ]*-----|\z)",
        r#"|[?&][a-z_]*(?:key|token|secret)=([\w.~+/=-]{6,})|--(?:api-key|token|password|secret)["', =]+([\w.~+/=-]{6,})"#
    ));
    let shaped = shapes.captures_iter(text).filter_map(|found| {
        Some(Secret {
            at: found.iter().flatten().last()?.range(),
            name: "a key or token".into(),
        })
    });
    let named = re!(concat!(
        r#"([A-Za-z0-9_-]*(?i-u:api[_-]?key|[_-]key|token|secret|password|passwd|passphrase|credentials?|authorization))["'`*]*[ \t]*[:=][ \t]*"#,
        r#"(?:[|>][+-]?\n[ \t]+(.+)|"([^"\n]*)"|'([^'\n]*)'|`?((?:Bearer |Basic )?[^\s,}`]+))"#
    ));
    let named = named.captures_iter(text).filter_map(|found| {
        let (name, value) = (&found[1], found.iter().flatten().last()?);
        let is_blank =
            re!(r"(?i)^(?:$|[$<\[{(/~#*]|\./|\.\.\.|xxx|your[_-]|ctrl\+|(?:true|false|null|none|tbd|todo|changeme)$)")
                .is_match(value.as_str());
        let has = |kind: fn(&u8) -> bool| value.as_str().as_bytes().iter().any(kind);
        let is_random = value.len() >= 8
            && !value.as_str().contains(' ')
            && (value.len() >= 24 || has(u8::is_ascii_digit))
            && !re!("^[A-Z_]+$").is_match(value.as_str());
        (!is_blank && (is_config || is_random)).then(|| Secret { at: value.range(), name: format!("`{name}`") })
    });
    let mut all: Vec<Secret> = in_config(text)
        .filter(|_| is_config)
        .chain(named)
        .chain(shaped)
        .collect();
    all.sort_by_key(|secret| secret.at.start);
    all.dedup_by(|later, earlier| {
        let overlaps = later.at.start < earlier.at.end;
        earlier.at.end = if overlaps {
            earlier.at.end.max(later.at.end)
        } else {
            earlier.at.end
        };
        overlaps
    });
    all
}

/// Whether a file, by its path, is one that holds secrets or that a backup has no use for.
pub fn is_private_file(path: &str) -> bool {
    re!(r"(?i)(?:^|/)(?:\.env[^/]*|[^/]*\.env|auth\.json|sessions/.*|logs/.*|state\.db[^/]*|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.npmrc|[^/]*\.(?:pem|key|p12|pfx|before-restore)|(?:[^/]*[._-])?(?:tokens?|credentials?|secrets?)(?:\.(?:json|txt|ya?ml|pickle))?)$")
        .is_match(path)
}
