//! Warnings and notes.

use ralph::exec::hook::Trouble;
use ralph::text::{self, span};
use ralph::wording::{Notice, WhyInOrder, WhyLeftOut};
use ralph::worker::Billing;

use crate::view::{proof, words};

const UNCOMMITTED_FILES_SHOWN: usize = 3;
const RESTORED_FILES_SHOWN: usize = 5;
const MAX_STDERR_BYTES: usize = 300;

pub(super) fn text(notice: &Notice) -> String {
    match notice {
        Notice::PassedOn(text) => text.clone(),
        Notice::JournalSetAside(path) => format!(
            "the journal was damaged, and is kept as {}; counts, waits and suspects start anew",
            path.display()
        ),
        Notice::Billing(Billing::Subscription(plan)) => {
            let plan = plan
                .as_ref()
                .map_or(String::new(), |plan| format!(" ({plan})"));
            format!("calls use your subscription{plan}; costs are what the API would charge")
        }
        Notice::Billing(Billing::ApiKey(payer) | Billing::Provider(payer)) => {
            format!("calls are billed through {payer}, not to a subscription")
        }
        Notice::OnOverage => "the quota is used up, and calls are now paid overage, \
                              as `overage` allows; `max_cost` caps the run"
            .into(),
        Notice::NtfyFails(cause) => format!(
            "ntfy cannot be reached or refuses ({cause}); the run goes on, and tries again. \
             Check `ntfy` and `ntfy_token`"
        ),
        Notice::ForgeIsAway { cause, wait } => format!("{cause}; trying again in {}", span(*wait)),
        Notice::CaseChanged(number, record) => {
            format!("#{number}: {}", super::forge::standing(record))
        }
        Notice::CaseUnreadable(number, cause) => format!("#{number} is passed over: {cause}"),
        Notice::StrangersIssue(login) => format!(
            "the issue was written by {login}, who has no write access; it is taken as it stands now"
        ),
        Notice::NoLabelledIssue(label) => {
            format!("no open issue has the label `{}`", text::plain(label))
        }
        Notice::NothingToHandIn => "no file has changed, so there is no pull request".into(),
        Notice::UnpushedCommits(commits) => format!(
            "the pull request will also publish {} of yours that its base on `origin` lacks",
            text::count(*commits, "commit")
        ),
        Notice::InOrder(why) => format!("`--parallel` has no effect: {}", in_order(why)),
        Notice::PermissionsUnchecked => "permission checks are off, with no sandbox: \
                                         the worker can do anything that you can"
            .into(),
        Notice::Uncommitted {
            paths,
            is_work_done_elsewhere,
        } => {
            let paths = list(paths, UNCOMMITTED_FILES_SHOWN);
            let consequence = if *is_work_done_elsewhere {
                "a worktree starts without them, and nothing merges over them"
            } else {
                "the worker may commit them, unless it works elsewhere with `--worktree`"
            };
            format!("the checkout has uncommitted changes ({paths}); {consequence}")
        }
        Notice::EditsOfTheOwner(paths) => {
            let paths = list(paths, RESTORED_FILES_SHOWN);
            format!("{paths} changed while no tool of the worker ran, so that edit is yours")
        }
        Notice::QueueRestored => {
            "the queue's file was reset or deleted during the call; Ralph has put it back".into()
        }
        Notice::LeftOut(file) => {
            let why = match file.why {
                WhyLeftOut::Secrets => "such a file holds secrets",
                WhyLeftOut::Huge => "it is larger than 50 MB",
                WhyLeftOut::Instructions => "it is the plan, or one of Ralph's own files",
                WhyLeftOut::Untracked => "git does not track it; your own copy lacks the edit",
            };
            format!("{} is left out of the commit, since {why}", file.path)
        }
        Notice::SetAside(folder) => words::set_aside(folder),
        Notice::SubmoduleMissing { path, cause } => format!(
            "the worktree lacks the submodule {path} ({cause}); \
             `git submodule update --init` in your checkout provides it"
        ),
        Notice::UnpricedCall => {
            "a call did not report its cost, so `max_cost` cannot count it".into()
        }
        Notice::InstructionsRestored(paths) => {
            let paths = list(paths, RESTORED_FILES_SHOWN);
            format!("the worker deleted {paths}; Ralph has put that back")
        }
        Notice::AskingAgain(complaint) => {
            format!("the answer cannot be used ({complaint}); asking once more")
        }
        Notice::CheckLeftOut { check, title } => {
            let check = words::quoted(&[check]);
            format!(
                "the check {check} for \"{title}\" is left out: `allowed_tools` does not allow it"
            )
        }
        Notice::HookTrouble { hook, trouble } => {
            format!("the `{hook}` hook {}", hook_trouble(trouble))
        }
        Notice::RedOnlyInTheWorktree => "the check fails in the worktree as it does not in your \
             checkout, and nothing merges until it passes; if it needs files that git ignores, \
             set `worktree_setup` to a command that makes them"
            .into(),
        Notice::UnfinishedWork(jobs) => format!(
            "the files hold unfinished work ({}) that no trial has judged; \
             any test that it changed now counts as an old test",
            list(jobs, UNCOMMITTED_FILES_SHOWN)
        ),
        Notice::BadReport(report) => proof::bad_report(report),
        Notice::EditsMerged(paths) => {
            let paths = list(paths, RESTORED_FILES_SHOWN);
            format!("{paths} changed during a trial; that is merged into the new version")
        }
        Notice::HoldoutInSight(places) => format!(
            "the worker can read `holdout`, which lies in the project ({}); \
             give it as a flag or in RALPH_HOLDOUT, and keep its files elsewhere",
            list(places, RESTORED_FILES_SHOWN)
        ),
        Notice::WorktreeKept(cause) => format!("its worktree is kept, since {cause}"),
        Notice::QueueBroken(cause) => format!("{cause}; no task starts until that is mended"),
        Notice::TaskKeepsReturning(status) => format!(
            "it ended as {} twice, and is pending again; `ralph task retry` starts it once more",
            status.name()
        ),
        Notice::QueueRefilled => "the queue has new tasks".into(),
        Notice::QueueIdle => "the queue is empty; waiting, at no cost, for `ralph task add`".into(),
        Notice::RegistryBroken(cause) => format!("{cause}; the agents stay as they were"),
        Notice::AgentSetAside(agent) => {
            format!("{agent} is no longer served, and its inbox waits for the next server")
        }
        Notice::AwaitsApproval {
            agent,
            task,
            request,
        } => format!(
            "{agent} waits for approval: {}; `ralph room approve {task}` carries it on",
            request.trim_end_matches('.')
        ),
    }
}

fn in_order(why: &WhyInOrder) -> String {
    match why {
        WhyInOrder::IsAGoal => "a goal is one job; `ralph plan \"…\"` splits it into items".into(),
        WhyInOrder::NoMarks(plan) => format!(
            "{plan} marks no items as independent, so they run in order; \
             put `[P]` before neighbours that are, or give them a line `depends on: …`"
        ),
        WhyInOrder::HasBegunOn(branch) => {
            format!("the plan has begun in order on {branch}, and carries on there")
        }
    }
}

fn list(paths: &[String], most: usize) -> String {
    text::some_of(paths.iter().cloned(), most).join(", ")
}

fn hook_trouble(trouble: &Trouble) -> String {
    match trouble {
        Trouble::Failed { code, stderr } => match text::line(stderr, MAX_STDERR_BYTES).as_str() {
            "" => format!("failed with exit code {code}"),
            said => format!("failed with exit code {code}: {said}"),
        },
        Trouble::TimedOut(limit) => {
            format!("was ended, unfinished; its timeout is {}", span(*limit))
        }
        Trouble::Stopped => "was ended by a stop".into(),
        Trouble::CannotStart(cause) => format!("could not start: {cause}"),
    }
}
