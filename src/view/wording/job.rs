//! Why a job's finish is refused, why a job ends, and what to type next.

use ralph::policy::budget::Cap;
use ralph::policy::check::{Checked, Occasion};
use ralph::policy::conclusion::{Conclusion, Stuck};
use ralph::policy::event::{Blockage, Merge, Objection};
use ralph::policy::failure::Kind;
use ralph::policy::gate::Refusal;
use ralph::policy::plan::Plan;
use ralph::policy::proof::Trial;
use ralph::policy::rules::Work;
use ralph::policy::tasks::PartResult;
use ralph::text::{self, count};
use ralph::wording::{Explanation, JobContext};

use super::{explain, finish, run};
use crate::view::{questions, words};

/// How many items, errors or denials an ending lists.
const SHOWN: usize = 5;
const CONFLICTS_SHOWN: usize = 20;
const MAX_GAP_BYTES: usize = 300;
/// How much is quoted of the message of a worker that is blocked.
const MAX_MESSAGE_BYTES: usize = 600;

const MEND_THE_TASK: &str = "mend the task or its check, then retry it";
const OVERRULE: &str =
    "look at the work with `ralph report`; `ralph accept` overrules the reviewer at the next run";

pub(super) fn refusal(refusal: Refusal, at: &JobContext) -> Explanation {
    let because = |why: &str| explain(why, "");
    match refusal {
        Refusal::FailedCheck => match &at.job.check {
            Some(check) => {
                because(&words::check_verdict(&check.summary)).with(words::check_evidence(check))
            }
            None => because("the check fails"),
        },
        Refusal::OpenItems => {
            if let Some(fault) = &at.plan.fault {
                return because(&format!("the plan cannot be read in full ({fault})"));
            }
            let open = count(at.plan.open().count(), "required item");
            because(&format!("the plan has {open} still open")).with(open_items(at.plan))
        }
        Refusal::Suspects => because("some changes are suspect, and must be undone")
            .with(at.suspects.iter().map(|suspect| suspect.text.clone())),
        Refusal::Message => because("a message is waiting for the worker"),
        Refusal::Followup => because("the work is otherwise finished, so the follow-up is due"),
        Refusal::Review => because("a reviewer found gaps in the work").with(gaps(at)),
        Refusal::Conflict => conflict(at),
        Refusal::Commit => objection(at),
        Refusal::Unproven => finish::unproven(at),
        Refusal::Holdout => because(&holdout_fails(at)),
    }
}

fn objection(at: &JobContext) -> Explanation {
    match &at.job.sitting.objection {
        Some(Objection::Hook { output }) => {
            let said = text::line(&text::ends(output, MAX_GAP_BYTES / 2), MAX_GAP_BYTES);
            explain(format!("a git hook refuses the commit: {said}"), "")
        }
        _ => explain("the work cannot be committed", ""),
    }
}

fn waits_to_land(at: &JobContext) -> Explanation {
    let Some(Blockage { branch, cause }) = &at.job.sitting.blockage else {
        return Explanation::default();
    };
    explain(
        format!("its work waits on the branch {branch}, since {cause}"),
        format!("commit or stash what is in its way; then `ralph merge {branch}` lands it"),
    )
}

/// Shows how the check differs between a worktree and the checkout.
fn worktree_unfit(at: &JobContext) -> Explanation {
    let mut details = Vec::new();
    if let Some(check) = &at.job.check {
        details.push(format!(
            "in the worktree, {}",
            words::check_verdict(&check.summary)
        ));
        details.extend(words::check_evidence(check));
    }
    if let Some(check) = &at.job.sitting.unfit_beside {
        details.push(format!(
            "in your checkout, {}",
            words::check_verdict(&check.summary)
        ));
    }
    explain(
        "the worktree lacks something that the check needs, so no call was made",
        "list the ignored files that it needs in `.worktreeinclude`, set `worktree_setup` to a \
         command that makes them, or commit what is not committed; then run again",
    )
    .with(details)
}

fn conflict(at: &JobContext) -> Explanation {
    let base = at.base_branch.unwrap_or_default();
    let (why, paths) = match &at.job.sitting.merge {
        Some(Merge::Nested { folders }) => (
            "these folders are git repositories of their own, and cannot be merged: remove each \
             one's .git and `git rm --cached` it, or make it a submodule"
                .to_owned(),
            &folders[..],
        ),
        Some(Merge::Conflict { files, .. }) => (
            format!(
                "merging {base} into your branch left conflicts: keep the intent of both sides \
                 in these files, remove the markers, and commit"
            ),
            &files[..],
        ),
        Some(Merge::Clean { .. }) | None => (format!("{base} cannot be merged"), &[][..]),
    };
    explain(why, "").with(text::some_of(paths.iter().cloned(), CONFLICTS_SHOWN))
}

pub(super) fn ending(conclusion: &Conclusion, at: &JobContext) -> Explanation {
    match conclusion {
        Conclusion::Finished(pass) => finish::finished(*pass, at),
        Conclusion::Joined(_) => {
            let parts = count(at.parts.len(), "completed part");
            explain(format!("the answer joins {parts}"), "").with(at.parts.iter().map(part))
        }
        Conclusion::Answered => explain("the worker answered", ""),

        Conclusion::SuspectsStand => {
            run::suspects_stand(at.suspects, at.job.current_check(), "the worker is done")
        }
        Conclusion::Unproven => {
            let mut unproven = finish::unproven(at);
            unproven.why += ", and the proof is strict";
            unproven.next = "add the tests, or let the work finish unverified with \
                             `ralph accept`; then run again"
                .to_owned();
            unproven
        }
        Conclusion::HoldoutFails => explain(
            format!("{}, for the second time", holdout_fails(at)),
            "run the `holdout` command to see why; mend the work, or overrule it with \
             `ralph accept`; then run again",
        ),
        Conclusion::ReviewFindsGaps => {
            let reviews = count(at.job.failed_reviews, "review");
            let why = format!("the reviewer still finds gaps, after {reviews}");
            explain(why, OVERRULE).with(gaps(at))
        }
        Conclusion::ReviewUnusable => {
            let why = format!("the reviewer gave no usable answer: {}", complaint(at));
            explain(why, OVERRULE)
        }
        Conclusion::ReviewerFailed => {
            let failure = calls_fail(Kind::Unknown, at).why;
            explain(format!("there is no review, since {failure}"), OVERRULE)
        }
        Conclusion::NeedsApproval => explain("the worker waits for a person's approval", ""),
        Conclusion::WaitsToLand => waits_to_land(at),
        Conclusion::WorktreeUnfit => worktree_unfit(at),

        Conclusion::Stuck(cause) => stuck(*cause, at),
        Conclusion::NeedsAnswer => needs_answer(at),
        Conclusion::OutOfRetries => out_of_retries(at),
        Conclusion::GapsRemain => gaps_remain(at),
        Conclusion::AnswerUnusable(_) if at.rules.work == Work::Question => explain(
            format!(
                "the worker's answer cannot be used, twice over: {}",
                complaint(at)
            ),
            "try again, or with another `--model`",
        ),
        Conclusion::AnswerUnusable(phase) => explain(
            format!(
                "the {} phase gave no usable answer: {}",
                phase.name(),
                complaint(at)
            ),
            "reword the task, then retry it",
        ),
        Conclusion::PartFailed(id) => explain(
            format!("its subtask `{id}` failed"),
            "mend that, then retry this task",
        ),
        Conclusion::PartsIncomplete(incomplete) => {
            let parts = count(at.parts.len(), "part");
            let why = format!("{incomplete} of its {parts} did not complete");
            explain(why, "Mend the cause, and send the task again.").with(at.parts.iter().map(part))
        }
        Conclusion::OwnCapReached(cap) => {
            let why = match cap {
                Cap::TaskTime(_) => run::cap_reached(*cap),
                _ => format!("the task's {}", run::cap_reached(*cap)),
            };
            explain(why, "raise the cap or split the task, then retry it")
        }
        Conclusion::CallsFail(kind) => calls_fail(*kind, at),
        Conclusion::Halt(halt) => run::halt(halt),
    }
}

fn needs_answer(at: &JobContext) -> Explanation {
    let question = at.questions.of(&at.rules.job).next();
    let question = question.map(|open| questions::with_choices(&open.query));
    explain(
        format!(
            "the worker is blocked, and asks: {}",
            question.unwrap_or_default()
        ),
        format!(
            "{}; then the same command carries on",
            questions::HOW_TO_ANSWER
        ),
    )
    .with(open_items(at.plan))
}

fn stuck(stuck: Stuck, at: &JobContext) -> Explanation {
    let trouble = words::breaker_reason(&at.job.tally);
    let mut next = "mend the cause, the prompt or the plan, or send a hint with \
                    `ralph steer \"…\"`, and run again; or use `ralph --reset-circuit`"
        .to_owned();
    let why = if let Some(until) = stuck.refused_until {
        next += &format!(", or wait until {}", words::clock(until));
        format!("the breaker is still open ({trouble}), and nothing has changed; no call was made")
    } else if stuck.is_blocked {
        "the worker says that it is blocked, and needs a person".to_owned()
    } else {
        trouble
    };
    explain(why, next)
        .with(what_went_wrong(at))
        .with(text::some_of(
            at.job.denials.iter().map(words::denial),
            SHOWN,
        ))
        .with(last_words(stuck, at))
        .with(open_items(at.plan))
}

/// Lists the latest refusal, and the failed check or else the errors that the worker has named.
fn what_went_wrong(at: &JobContext) -> Vec<String> {
    let mut lines = Vec::new();
    if let Some(refused) = &at.job.refused
        && refused.refusal != Refusal::FailedCheck
    {
        lines.push(format!("its finish was refused: {}", refused.reason));
    }
    match &at.job.check {
        Some(check) if !check.passed() => {
            let is_outdated = check.occasion == Occasion::First && at.job.current_check().is_none();
            let when = if is_outdated { "before the work, " } else { "" };
            lines.push(format!("{when}{}", words::check_verdict(&check.summary)));
            lines.extend(words::check_evidence(check));
        }
        _ => lines.extend(at.job.errors.examples.iter().take(SHOWN).cloned()),
    }
    lines
}

/// Quotes the last loop: at length if the worker is blocked or has asked something.
fn last_words(stuck: Stuck, at: &JobContext) -> Option<String> {
    let job = at.job;
    let said = if stuck.is_blocked || job.claims.last.question {
        text::line(&job.message, MAX_MESSAGE_BYTES)
    } else {
        job.recent.back()?.clone()
    };
    (!said.is_empty()).then(|| format!("the last loop: {said}"))
}

fn out_of_retries(at: &JobContext) -> Explanation {
    let attempts = count(at.rules.max_retries + 1, "attempt");
    let Some(refused) = &at.job.refused else {
        return explain(format!("it was refused in {attempts}"), MEND_THE_TASK);
    };
    let why = format!("{}, after {attempts}", refused.reason);
    explain(why, MEND_THE_TASK).with(refused.details.clone())
}

fn gaps_remain(at: &JobContext) -> Explanation {
    let rounds = count(at.job.split.refinements, "round");
    let explanation = explain(
        format!("gaps remain after {rounds} of refinement"),
        MEND_THE_TASK,
    );
    match at.job.current_check() {
        Some(check) if check.summary.result == Checked::Failed => explanation
            .with([words::check_verdict(&check.summary)])
            .with(words::check_evidence(check)),
        _ => explanation.with(gaps(at).iter().map(|gap| text::line(gap, MAX_GAP_BYTES))),
    }
}

fn calls_fail(kind: Kind, at: &JobContext) -> Explanation {
    let (what, remedy) = match kind {
        Kind::Auth => ("the worker is not signed in", at.sign_in),
        Kind::SpendLimit => (
            "the account cannot spend more",
            "raise its limit or add credit",
        ),
        Kind::BadLaunch => (
            "the worker refuses to start",
            "check `model`, `command` and the worker's version with `ralph doctor`",
        ),
        Kind::SessionUnusable => ("even a new session is refused", "shorten the prompt"),
        Kind::Transient | Kind::UsageLimit => (
            "calls have failed for 6 hours",
            "check the network and the provider's status",
        ),
        Kind::Unknown => ("the worker failed three times running", "mend the cause"),
    };
    let next = format!("{remedy}, then run the same command again; it carries on from here");
    let Some((failure, call)) = &at.job.sitting.gave_up else {
        return explain(what, next);
    };
    let (number, worker, said) = (call.number, &call.worker, &failure.text);
    let why = format!("{what}: in loop {number}, `{worker}` said \"{said}\"");
    explain(why, next).with([format!("full output: {}", call.stdout)])
}

fn holdout_fails(at: &JobContext) -> String {
    finish::holdout_fails(at.job.sitting.inquiry.result_of(Trial::Holdout))
}

fn open_items(plan: &Plan) -> Vec<String> {
    let open = plan
        .open()
        .map(|item| format!("open: {}", words::excerpt(&item.text)));
    text::some_of(open, SHOWN)
}

fn gaps(at: &JobContext) -> Vec<String> {
    let review = at.job.sitting.review.as_ref();
    review.map(|review| review.gaps.clone()).unwrap_or_default()
}

/// Returns what was wrong with the latest answer.
fn complaint<'a>(at: &JobContext<'a>) -> &'a str {
    let rejection = at.job.sitting.rejections.last();
    rejection.map_or("", |rejection| &rejection.complaint)
}

fn part(part: &PartResult) -> String {
    format!("{}, {}: {}", part.agent, part.id, part.status)
}
