//! Recognises secrets in text, by their shape or by the name that they are given.

use std::ops::Range;

use crate::text::re;

#[derive(Debug, PartialEq)]
pub struct Secret {
    pub at: Range<usize>,
    /// What it is or is called. Never its value.
    pub name: String,
}

/// In `is_config` text, any value under a secret's name counts. In prose it must also look like one.
pub fn find(text: &str, is_config: bool) -> Vec<Secret> {
    let shapes = re!(concat!(
        r"(?-u:\b)(?:sk-[A-Za-z0-9_-]{16,}|[sr]k_(?:live|test)_[A-Za-z0-9]{16,}|gh[pousr]_[A-Za-z0-9]{20,}|github_pat_[A-Za-z0-9_]{20,}|glpat-[A-Za-z0-9_-]{16,}",
        r"|(?:xox[abprs]|xapp)-[A-Za-z0-9-]{10,}|AKIA[0-9A-Z]{16}|AIza[A-Za-z0-9_-]{30,}|(?:hf|npm|gsk)_[A-Za-z0-9]{30,}|[0-9]{8,10}:[A-Za-z0-9_-]{35}",
        r"|eyJ[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}\.[A-Za-z0-9_-]{10,}|Bearer +([A-Za-z0-9._~+/=-]{16,})|[a-z]+://[^ \n:/@]*:([^ \n@/$<]+)@",
        r"|(?:hooks\.slack\.com/services|discord\.com/api/webhooks)/([A-Za-z0-9/_-]+))|-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?"
    ));
    let shaped = shapes
        .captures_iter(text)
        .filter_map(|found| Some(Secret { at: found.iter().flatten().last()?.range(), name: "a key or token".into() }));
    let named = re!(concat!(
        r#"([A-Za-z0-9_-]*(?i-u:api[_-]?key|[_-]key|token|secret|password|passwd|passphrase|credentials?|authorization))["'`*]*[ \t]*[:=][ \t]*"#,
        r#"(?:[|>][+-]?\n[ \t]+(.+)|"([^"\n]*)"|'([^'\n]*)'|`?((?:Bearer |Basic )?[^\s,}`]+))"#
    ));
    let named = named.captures_iter(text).filter_map(|found| {
        let (name, value) = (&found[1], found.iter().flatten().last()?);
        let is_blank =
            re!(r"(?i)^(?:$|[$<\[{(/~#*]|\./|\.\.\.|xxx|your[_-]|(?:true|false|null|none|tbd|todo|changeme)$)")
                .is_match(value.as_str());
        let has = |kind: fn(&u8) -> bool| value.as_str().as_bytes().iter().any(kind);
        let is_random = value.len() >= 8
            && !value.as_str().contains(' ')
            && (value.len() >= 24 || has(u8::is_ascii_digit))
            && has(u8::is_ascii_lowercase);
        (!is_blank && (is_config || is_random)).then(|| Secret { at: value.range(), name: format!("`{name}`") })
    });
    let mut all: Vec<Secret> = named.chain(shaped).collect();
    all.sort_by_key(|secret| secret.at.start);
    all.dedup_by(|later, earlier| {
        let overlaps = later.at.start < earlier.at.end;
        earlier.at.end = if overlaps { earlier.at.end.max(later.at.end) } else { earlier.at.end };
        overlaps
    });
    all
}

/// Whether a file, by its path, is one that holds secrets or that a backup has no use for.
pub fn is_private_file(path: &str) -> bool {
    re!(r"(?i)(?:^|/)(?:\.env[^/]*|[^/]*\.env|auth\.json|sessions/.*|logs/.*|state\.db[^/]*|id_(?:rsa|dsa|ecdsa|ed25519)|\.netrc|\.npmrc|[^/]*\.(?:pem|key|p12|pfx|before-restore)|(?:[^/]*[._-])?(?:tokens?|credentials?|secrets?)(?:\.(?:json|txt|ya?ml|pickle))?)$")
        .is_match(path)
}
