//! The families of wording with which the CLIs report a failed call.

/// An HTTP status in a message: `API Error: 500`. The group is the number.
pub const HTTP_STATUS: &str = r"(?i-u)\b(?:error|http|status|code|rejected)[: (]+([45][0-9]{2})\b";

/// A limit of the account has been reached.
pub const LIMIT_REACHED: &str = concat!(
    r"(?i-u)",
    // `You've hit your limit`
    r"\b(hit|reached|exceeded|exhausted|used up|used all( of)?) (your|the)\b[ -~]{0,60}",
    r"\b(limits?|cap|quota|allowance|allocation)\b",
    // `Weekly limit`
    r"|\b(usage|spend(ing)?|session|daily|weekly|monthly|hour|budget) (limits?|cap|quota|allocation)\b",
    // `Quota exceeded`, `You're out of extra usage`
    r"|\b(limit|cap|quota) (has been |was |is )?(reached|exceeded|exhausted)",
    r"|\bout of (extra )?(usage|credits?)",
    // `Credit balance is too low`, `insufficient_quota`
    r"|credit balance|credits? (are )?required|insufficient[ _](credits?|quota|funds|balance)",
);

/// Words that mean a usage limit only beside a reset time: `out of messages until 8 AM`.
pub const LIMIT_IF_TIMED: &str =
    r"(?i-u)(token|hit|message) limit|limit hit|allowance|used up|out of messages";

/// A limit on something other than the account: `context window`, `tokens per minute`.
pub const NOT_AN_ACCOUNT_LIMIT: &str = concat!(
    r"(?i-u)not your usage limit|context (limit|window)|per[ -]min|tokens per",
    r"|(retry|length|size) limit",
);

/// A limit on the size of a request: `exceeded the output token limit`.
pub const TOKEN_LIMIT: &str = r"(?i-u)token limit";

/// A limit on the rate of requests: `rate_limit_error`.
pub const RATE_LIMIT: &str = r"(?i-u)rate[ _]limit";

/// Words that make a usage limit of a rate limit: `Rate limit reached, resets 4pm`.
pub const USAGE_OR_RESET: &str = r"(?i-u)usage|\bresets?\b";

/// Words of a limit that paying would lift: `monthly spend limit`.
pub const MONEY: &str =
    r"(?i-u)spend|credit|monthly|allocation|billing|balance|funds|quota|budget|admin|extra usage";

/// A limit on one model: `Opus weekly limit reached`, `switch to another model`.
pub const ONE_MODEL_LIMIT: &str =
    r"(?i-u)\b(opus|sonnet|haiku|fable)\b[ -~]{0,20}limit|(another|different) model";

/// A model that has too much to do: `529 Overloaded`.
pub const OVERLOADED: &str = r"(?i-u)overloaded|\b529\b|high (load|demand)|at capacity";

/// A fault that passes, though its words are those of one that does not.
pub const PASSES_AFTER_ALL: &str = concat!(
    r"(?i-u)",
    // Two processes have raced to renew a login.
    r"another claude code process is refreshing",
    // `Selected model is at capacity`
    r"|\bat capacity",
);

/// A quota on requests, which a busy service lifts soon: `Quota exceeded. Try again later.`
pub const QUOTA_OF_THE_MOMENT: &str = r"(?i-u)quota[ -~]*(try again|retry) later";

/// The limit of a team, which an administrator or the turn of the month lifts.
pub const ORGANISATIONS_LIMIT: &str = r"(?i-u)\borg(ani[sz]ation)?((?u:['’])s)? monthly";

/// A session that cannot go on.
pub const SESSION_UNUSABLE: &str = concat!(
    r"(?i-u)",
    // It is full: `Prompt is too long`
    r"(prompt|input|conversation|request) (is )?too (long|large)",
    r"|context[ _](limit|exceed|length|window)|maximum (context|length)|during compaction",
    // It is damaged: `unexpected tool_use_id`
    r"|tool use concurrency|tool_use`? ids|unexpected `?tool_use_id",
    // It cannot be opened: `No conversation found with session ID`
    r"|no (conversation|rollout) found|session not found|(failed|unable) to resume",
    r"|--resume requires|session id [ -~]* already in use",
);

/// A CLI that cannot start as it was asked to.
pub const BAD_LAUNCH: &str = concat!(
    r"(?i-u)",
    // `error: unknown option '--effort'`
    r"unknown (option|command|model)|(unrecognized|unexpected|invalid) (argument|option|model)",
    r"|cannot be (launched|used with)|error: [ -~]*--[a-z]",
    // `There's an issue with the selected model`
    r"|selected model|model[ -~]{0,60}(not found|not exist|not available)|not available (with|on) ",
    // `ralph: cannot start claude`
    r"|directory no longer exists|ralph: cannot start",
);

/// A missing or refused login: `Not logged in`, `OAuth token has expired`.
pub const AUTH: &str = concat!(
    r"(?i-u)not (logged|signed) in|/login|authenticat|api[ _-]?key|auth token|oauth|unauthorized",
    r"|(login|token|credentials?) (has |have )?(expired|revoked)",
    r"|organization has (been )?disabled|isn't configured|invalid credentials",
);

/// A fault that is likely to pass.
pub const TRANSIENT: &str = concat!(
    r"(?i-u)",
    // The server: `Overloaded`, `502 Bad Gateway`
    r"overloaded|temporar|rate[ _]limit|too many requests|server[ -](side|error)|unavailable",
    r"|bad gateway|try again|high (load|demand)",
    // A reply that was cut short: `Request timed out`
    r"|timed? ?out|mid-response|stopped arriving|may be incomplete|malformed response",
    // The network: `fetch failed`, `ECONNRESET`
    r"|connect|network|internet|can't reach|socket|fetch failed",
    r"|\bE(CONN[A-Z]+|NOTFOUND|HOSTUNREACH|NETUNREACH|AI_AGAIN|PIPE)\b",
);
