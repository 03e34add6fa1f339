//! The words of each ending: what happened, why, and what to type next.

use crate::journal::lines::clock;
use crate::policy::Time;
use crate::policy::breaker::Breaker;
use crate::policy::event::{CallStart, Check};
use crate::policy::failure::{Failure, Kind};
use crate::policy::gate::{Checked, Evidence, Proposal, Refusal};
use crate::policy::job::JobState;
use crate::policy::outcome::{Ending, Outcome, WORKER_FAILED};
use crate::policy::plan::Plan;
use crate::policy::suspects::Suspect;
use crate::text::{self, count};
use crate::worker::Worker;

pub fn open_items(plan: &Plan) -> Vec<String> {
    text::some_of(
        plan.open()
            .map(|item| format!("open: {}", text::line(&item.text, 200))),
        5,
    )
}

pub fn finished(
    proposal: Proposal,
    evidence: &Evidence,
    proven: bool,
    check: Option<&Check>,
    plan: &Plan,
    reviewed: bool,
) -> Ending {
    let claim = match evidence.plan.total {
        0 => proposal.describe().into(),
        1 => "the one item is ticked".into(),
        total => format!("all {total} items are ticked"),
    };
    let why = match check {
        Some(check) if proven => format!("{claim} and {} passes on this tree", check.command),
        Some(check) if check.result == Checked::NoWorse => {
            format!("{claim}, but {}", check.verdict())
        }
        Some(check) => {
            format!(
                "{claim}, but no file changed and {} passed before too, so it proves nothing",
                check.command
            )
        }
        None => format!("{claim}, but no `verify` is set, so nothing proves it"),
    };
    let weak = (proven && evidence.passed_before && !reviewed)
        .then(|| "the check passed before the work too, so it is weak evidence; `--review` adds a reviewer".into());
    let optional = plan
        .items
        .iter()
        .filter(|item| item.optional && !item.done)
        .map(|item| format!("optional, left open: {}", text::line(&item.text, 200)));
    let next = match check {
        Some(_) => "`ralph report` shows what changed in each loop",
        None => {
            "look at the work with `ralph report`; set `verify` in ralph.toml to have the next finish proven"
        }
    };
    let outcome = if proven {
        Outcome::Verified
    } else {
        Outcome::Unverified
    };
    Ending::new(outcome, proposal.exit_reason(), why, next)
        .with(weak)
        .with(text::some_of(optional, 5))
}

pub fn needs_review(suspects: &[Suspect], check: Option<&Check>) -> Ending {
    let passes = check.map_or("the worker is done".into(), |check| {
        format!("{} passes", check.command)
    });
    let why = format!(
        "{passes}, but a person must look at {}",
        count(suspects.len(), "suspect change")
    );
    let next = "see them with `ralph report`; undo them or run `ralph accept`, then run again";
    Ending::new(Outcome::NeedsReview, "needs_review", why, next)
        .with(suspects.iter().map(|suspect| suspect.text.clone()))
}

/// `cooldown`: this is a start that the open breaker refuses until then.
pub fn stuck(job: &JobState, plan: &Plan, cooldown: Option<Time>) -> Ending {
    let is_blocked =
        job.claims.is_blocked() || (cooldown.is_none() && job.tally.breaker() != Breaker::Open);
    let why = match cooldown {
        Some(_) => {
            format!(
                "the breaker is still open ({}), and nothing has changed; no call was made",
                job.tally.reason()
            )
        }
        None if is_blocked => "the worker says that it is blocked, and needs a person".into(),
        None => job.tally.reason(),
    };
    let mut details = Vec::new();
    let refused = job
        .refused
        .as_ref()
        .filter(|refused| refused.refusal != Refusal::FailedCheck);
    details.extend(refused.map(|refused| format!("its finish was refused: {}", refused.reason)));
    match job.check.as_ref().filter(|check| !check.passed()) {
        Some(check) => details.extend([check.verdict()].into_iter().chain(check.evidence())),
        None => details.extend(
            job.errors
                .examples
                .iter()
                .filter(|error| refused.is_none_or(|refused| refused.reason != **error))
                .take(5)
                .cloned(),
        ),
    }
    details.extend(text::some_of(
        job.denials.iter().map(|denial| denial.describe()),
        5,
    ));
    let said = if is_blocked || job.claims.last.question {
        text::line(&job.message, 600)
    } else {
        job.recent.back().cloned().unwrap_or_default()
    };
    details.extend((!said.is_empty()).then(|| format!("the last loop: {said}")));
    let reason = match (job.denials.is_empty(), is_blocked) {
        (false, _) => "permission_denied",
        (_, true) => "blocked",
        _ => "stagnation_detected",
    };
    let wait = cooldown
        .map(|until| format!(", or wait until {}", clock(until)))
        .unwrap_or_default();
    let next = format!(
        "mend the cause, the prompt or the plan, or send a hint with `ralph steer \"…\"`, and run again; or use `ralph --reset-circuit`{wait}"
    );
    Ending::new(Outcome::Stuck, reason, why, next)
        .with(details)
        .with(open_items(plan))
}

pub fn failed(failure: &Failure, worker: &dyn Worker, call: &CallStart) -> Ending {
    let (reason, what, remedy) = match failure.kind {
        Kind::Auth => (
            "not_signed_in",
            "the worker is not signed in",
            worker.sign_in(),
        ),
        Kind::SpendLimit => (
            "spend_limit",
            "the account cannot spend more",
            "raise its limit or add credit",
        ),
        Kind::BadLaunch => (
            "bad_launch",
            "the worker refuses to start",
            "check `model`, `command` and the worker's version with `ralph doctor`",
        ),
        Kind::SessionUnusable => (
            "session_unusable",
            "even a new session is refused",
            "shorten the prompt",
        ),
        Kind::Transient | Kind::UsageLimit => (
            "unreachable",
            "calls have failed for 6 hours",
            "check the network and the provider's status",
        ),
        Kind::Unknown => (
            WORKER_FAILED,
            "the worker failed three times running",
            "mend the cause",
        ),
    };
    let why = format!(
        "{what}: in loop {}, `{}` said \"{}\"",
        call.number,
        worker.name(),
        failure.text
    );
    Ending::new(
        Outcome::Error,
        reason,
        why,
        format!("{remedy}, then run the same command again; it carries on from here"),
    )
    .with([format!("full output: {}", call.stdout)])
}
