//! Tells failed calls apart. Only a CLI's own failure text comes here, never a model's prose.

use serde::{Deserialize, Serialize};

use super::Time;
use crate::text::{self, re};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A limit that lifts by itself.
    UsageLimit,
    /// A limit that a person must lift.
    SpendLimit,
    Transient,
    Auth,
    SessionUnusable,
    BadLaunch,
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure {
    pub kind: Kind,
    /// The CLI's own words.
    pub text: String,
    /// The reset time, if a structured field gave one. It outranks any in the text.
    pub resets: Option<Time>,
    /// Another model may well work.
    pub one_model: bool,
}

impl Failure {
    pub fn new(kind: Kind, text: &str) -> Self {
        let one_model = match kind {
            Kind::UsageLimit | Kind::SpendLimit => re!(
                r"(?i-u)\b(opus|sonnet|haiku|fable)\b[ -~]{0,20}limit|(another|different) model"
            )
            .is_match(text),
            Kind::Transient => re!(r"(?i-u)overloaded|\b529\b|high (load|demand)").is_match(text),
            _ => false,
        };
        Self {
            kind,
            text: text::line(text, 600),
            resets: None,
            one_model,
        }
    }

    /// Classifies by family of wording, and by the HTTP `status` where the CLI gives it. A status alone cannot tell
    /// a usage limit from a busy server, nor a full context from a bad request, so those two families go first.
    pub fn classify(text: &str, status: Option<u64>) -> Self {
        let text = &text::ends(text, 8000);
        let status = status.or_else(|| {
            let found = re!(r"(?i-u)\b(?:error|http|status|code|rejected)[: (]+([45][0-9]{2})\b")
                .captures(text)?;
            found[1].parse().ok()
        });
        let kind = limit(text).or_else(|| is_session_fault(text).then_some(Kind::SessionUnusable));
        let by_status = || match status? {
            401 | 403 => Some(Kind::Auth),
            402 => Some(Kind::SpendLimit),
            404 => Some(Kind::BadLaunch),
            413 => Some(Kind::SessionUnusable),
            408 | 409 | 429 | 500..=599 => Some(Kind::Transient),
            _ => None,
        };
        let mut failure = Self::new(
            kind.or_else(by_status).unwrap_or_else(|| by_wording(text)),
            text,
        );
        failure.one_model |= status == Some(529);
        failure
    }
}

fn limit(text: &str) -> Option<Kind> {
    if re!(r"(?i-u)not your usage limit|context (limit|window)|per[ -]min|tokens per|(retry|length|size) limit")
        .is_match(text)
    {
        return None;
    }
    let is_timed = super::reset::is_stated(text);
    if is_timed
        && re!(r"(?i-u)(token|hit|message) limit|limit hit|allowance|used up|out of messages")
            .is_match(text)
    {
        return Some(Kind::UsageLimit);
    }
    let capped = re!(concat!(
        r"(?i-u)\b(hit|reached|exceeded|exhausted|used up|used all( of)?) (your|the)\b[ -~]{0,60}\b(limits?|cap|quota|allowance|allocation)\b",
        r"|\b(usage|spend(ing)?|session|daily|weekly|monthly|hour|budget) (limits?|cap|quota|allocation)\b",
        r"|\b(limit|cap|quota) (has been |was |is )?(reached|exceeded|exhausted)|\bout of (extra )?(usage|credits?)",
        r"|credit balance|credits? (are )?required|insufficient[ _](credits?|quota|funds|balance)"
    ));
    let paid = re!(
        r"(?i-u)spend|credit|monthly|allocation|billing|balance|funds|quota|budget|admin|extra usage"
    );
    let per_request = re!(r"(?i-u)rate[ _]limit").is_match(text)
        && !re!(r"(?i-u)usage|\bresets?\b").is_match(text);
    if !capped.is_match(text) || per_request || re!(r"(?i-u)token limit").is_match(text) {
        None
    } else if is_timed || !paid.is_match(text) {
        Some(Kind::UsageLimit)
    } else {
        Some(Kind::SpendLimit)
    }
}

fn is_session_fault(text: &str) -> bool {
    re!(concat!(
        r"(?i-u)(prompt|input|conversation|request) (is )?too (long|large)|context[ _](limit|exceed|length|window)|maximum (context|length)",
        r"|during compaction|tool use concurrency|tool_use`? ids|unexpected `?tool_use_id|no (conversation|rollout) found",
        r"|session not found|(failed|unable) to resume|--resume requires|session id [ -~]* already in use"
    ))
    .is_match(text)
}

fn by_wording(text: &str) -> Kind {
    let bad_launch = re!(concat!(
        r"(?i-u)unknown (option|command|model)|(unrecognized|unexpected|invalid) (argument|option|model)|cannot be (launched|used with)",
        r"|error: [ -~]*--[a-z]|selected model|model[ -~]{0,60}(not found|not exist|not available)|not available (with|on) ",
        r"|directory no longer exists|ralph: cannot start"
    ));
    let auth = re!(concat!(
        r"(?i-u)not (logged|signed) in|/login|authenticat|api[ _-]?key|auth token|oauth|unauthorized|(login|token|credentials?) (has |have )?(expired|revoked)",
        r"|organization has (been )?disabled|isn't configured|invalid credentials"
    ));
    let transient = re!(concat!(
        r"(?i-u)overloaded|temporar|rate[ _]limit|too many requests|server[ -](side|error)|timed? ?out|mid-response|stopped arriving|may be incomplete",
        r"|connect|network|internet|can't reach|unavailable|bad gateway|malformed response|socket|fetch failed|try again|high (load|demand)",
        r"|\bE(CONN[A-Z]+|NOTFOUND|HOSTUNREACH|NETUNREACH|AI_AGAIN|PIPE)\b"
    ));
    [
        (bad_launch, Kind::BadLaunch),
        (auth, Kind::Auth),
        (transient, Kind::Transient),
    ]
    .into_iter()
    .find_map(|(family, kind)| family.is_match(text).then_some(kind))
    .unwrap_or(Kind::Unknown)
}
