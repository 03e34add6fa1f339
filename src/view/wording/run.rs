//! Why a run ends, and what to type next.

use std::collections::BTreeSet;

use ralph::policy::budget::Cap;
use ralph::policy::check::Check;
use ralph::policy::conclusion::Halt;
use ralph::policy::event::Mode;
use ralph::policy::outcome::Outcome;
use ralph::policy::proof::Rigour;
use ralph::policy::run::FailedTask;
use ralph::policy::scheduler::{QueueSummary, RunConclusion, Served};
use ralph::policy::state::State;
use ralph::policy::suspects::{CHECKOUT, Suspect};
use ralph::text::{self, count, quantity, span};
use ralph::wording::{Explanation, RunContext};

use super::{explain, finish};
use crate::view::{proof, questions, words};

/// What to do after a finish that no check has proven.
pub(super) const SET_A_CHECK: &str = "look at the work with `ralph report`; set `verify` in ralph.toml to have the next finish proven";
/// How many failed tasks are listed, and how many that could not start.
const TASKS_SHOWN: usize = 20;

/// How the endings speak of a run's tasks.
struct Terms {
    noun: &'static str,
    /// How to carry on, and how to do so for work that waits to land.
    again: &'static str,
    again_to_land: &'static str,
    /// How to see why a task has failed, and how to have it tried again.
    cause: &'static str,
    retry: &'static str,
}

impl Terms {
    fn of(state: &State) -> Self {
        match state.run.start.mode {
            Mode::Items => Self {
                noun: "item",
                again: "the same command",
                again_to_land: "the next start with `--parallel`",
                cause: "`ralph report`",
                retry: "run the same command again",
            },
            _ => Self {
                noun: "task",
                again: "`ralph work`",
                again_to_land: "the next `ralph work --parallel`",
                cause: "`ralph task show ID`",
                retry: "`ralph task retry ID` and `ralph work`",
            },
        }
    }

    /// Says how to have something mended that no single task has broken.
    fn add_one_that_mends_it(&self) -> String {
        let article = if self.noun == "task" { "a" } else { "an" };
        format!("add {article} {} that mends it", self.noun)
    }
}

pub(super) fn halt(halt: &Halt) -> Explanation {
    match halt {
        Halt::Stopped => explain(
            "on request; the work so far is kept",
            "the same command carries on from here",
        ),
        Halt::CapReached(cap) => {
            let flag = setting_of(*cap).replace('_', "-");
            let next =
                format!("the same command carries on with a fresh budget; `--{flag}` sets it");
            explain(cap_reached(*cap), next)
        }
        Halt::WaitOutlasts(wait, cap) => {
            let (until, reason) = (words::clock(wait.until), words::wait_reason(wait.reason));
            let setting = setting_of(*cap);
            explain(
                format!("{reason}, and the wait until {until} would outlast `{setting}`"),
                "the same command carries on after that time",
            )
        }
        Halt::WindowWouldLast(fresh_by) => explain(
            format!(
                "another call may use up the 5-hour window that `fresh_by` keeps for {}",
                words::clock(*fresh_by)
            ),
            "the same command carries on after that time, or at once without `fresh_by`",
        ),
        Halt::Error(fault) => explain(&fault.cause, &fault.hint).with(fault.details.clone()),
        Halt::TakenOver(ending) => explain(&ending.why, &ending.next).with(ending.details.clone()),
    }
}

fn setting_of(cap: Cap) -> &'static str {
    match cap {
        Cap::Cost { .. } => "max_cost",
        Cap::Tokens { .. } => "max_tokens",
        Cap::Loops(_) => "max_loops",
        Cap::Runtime(_) => "max_runtime",
        Cap::Until => "until",
        Cap::Tasks(_) => "max_tasks",
        Cap::TaskTime(_) => "task_timeout",
    }
}

pub(super) fn cap_reached(cap: Cap) -> String {
    let amount = match cap {
        Cap::Cost { spent, cap } => {
            format!("{} spent of {}", words::dollars(spent), words::dollars(cap))
        }
        Cap::Tokens { used, cap } => format!("{} tokens used of {}", quantity(used), quantity(cap)),
        Cap::Loops(loops) => count(loops, "loop"),
        Cap::Runtime(time) | Cap::TaskTime(time) => span(time),
        Cap::Until => "the time to stop has come".into(),
        Cap::Tasks(tasks) => count(tasks, "task"),
    };
    let reached = format!("`{}` was reached ({amount})", setting_of(cap));
    match cap {
        Cap::TaskTime(_) => reached,
        Cap::Tasks(_) => format!("{reached} before the queue was finished"),
        _ => format!("{reached} before the work was finished"),
    }
}

/// Says that suspect changes stand. `check` is the check that has passed, and `claim` is what can
/// be said without one.
pub(super) fn suspects_stand(
    suspects: &[Suspect],
    check: Option<&Check>,
    claim: &str,
) -> Explanation {
    let good_news = match check {
        Some(check) if check.passed() => format!("{} passes", check.summary.command),
        _ => claim.to_owned(),
    };
    let changes = count(suspects.len(), "suspect change");
    explain(
        format!("{good_news}, but a person must look at {changes}"),
        "see them with `ralph report`; undo them or run `ralph accept`, then run again",
    )
    .with(suspects.iter().map(|suspect| suspect.text.clone()))
}

pub(super) fn ending(conclusion: &RunConclusion, run: &RunContext) -> Explanation {
    let check = run.state.run.check.as_ref();
    let terms = Terms::of(run.state);
    let all_completed = format!("every {} is completed", terms.noun);
    match conclusion {
        RunConclusion::Halt(Halt::CapReached(cap @ Cap::Cost { .. }))
            if run.state.run.start.mode == Mode::Issues =>
        {
            explain(
                cap_reached(*cap),
                "the same command carries on, except with an issue that has cost that much alone; \
                 `--max-cost` sets both caps",
            )
        }
        RunConclusion::Halt(cause) => halt(cause),
        RunConclusion::QueueEmpty => explain(
            "the queue has no tasks",
            "`ralph task add \"a title\"` adds one",
        ),
        RunConclusion::QueueFinished(summary, _) | RunConclusion::CheckFails { summary, .. } => {
            queue_completed(*summary, run)
        }
        RunConclusion::SuspectsStand => {
            let suspects = run.state.suspects.of(CHECKOUT);
            suspects_stand(suspects, check, &all_completed)
        }
        RunConclusion::HoldoutFails => {
            let fails = finish::holdout_fails(run.state.run.holdout.as_ref());
            explain(
                format!("{all_completed}, but {fails}"),
                format!(
                    "run the `holdout` command to see why; then {}",
                    terms.add_one_that_mends_it()
                ),
            )
        }
        RunConclusion::TasksFailed(summary) => tasks_failed(*summary, run),
        RunConclusion::TasksWaitToLand(summary) => tasks_wait_to_land(*summary, run),
        RunConclusion::CheckoutBroken(task) => checkout_broken(task, run),
        RunConclusion::IssuesDone(summary) => issues_done(*summary, run),
        RunConclusion::InboxesEmpty(summary) => inboxes_empty(*summary),
    }
}

/// Adds the open questions to a run's ending, so that every notice of it shows them.
pub(super) fn with_its_questions(mut ending: Explanation, run: &RunContext) -> Explanation {
    let open: Vec<_> = run.state.questions_of_the_run().collect();
    let Some(first) = open.first() else {
        return ending;
    };
    if !ending.why.contains(&first.query.text) {
        ending.why += &format!(". {}", questions::sentence(&first.query));
        ending.next = format!("{}; {}", questions::HOW_TO_ANSWER, ending.next);
    }
    ending.with(
        open[1..]
            .iter()
            .map(|other| questions::sentence(&other.query)),
    )
}

/// Adds to a run's ending that its work waits on a branch, if it does.
pub(super) fn with_its_branch(
    mut ending: Explanation,
    conclusion: &RunConclusion,
    run: &RunContext,
) -> Explanation {
    let Some(branch) = &run.state.run.start.branch else {
        return ending;
    };
    let (outcome, _) = conclusion.outcome_and_reason();
    if outcome.is_finish() && run.is_branch_empty {
        let ticks = "so the plan in your checkout keeps its open boxes".to_owned();
        let has_items = run.state.run.start.mode == Mode::Items;
        return ending
            .with([format!("the branch {branch} has no change to merge")])
            .with(has_items.then_some(ticks));
    }
    if outcome.is_finish() {
        ending.next = "`ralph diff` shows the work, `ralph report` what proves it, and \
                       `ralph merge` lands it"
            .to_owned();
    }
    let has_work = outcome != Outcome::Error || run.state.run.spent.loops > 0;
    ending.with(has_work.then(|| format!("the work was done on the branch {branch}")))
}

/// Points to the pull request of a run that has only one.
pub(super) fn with_its_pull_request(
    mut ending: Explanation,
    conclusion: &RunConclusion,
    run: &RunContext,
) -> Explanation {
    let [url] = &run.state.run.pull_requests[..] else {
        return ending;
    };
    if matches!(conclusion, RunConclusion::IssuesDone(_)) {
        return ending;
    }
    if conclusion.outcome_and_reason().0.is_finish() {
        ending.next = "review it; the same command later takes up its CI, its comments and any \
                       conflict, and with `--merge` merges it"
            .to_owned();
    }
    ending.with([format!("the pull request is {url}")])
}

fn issues_done(summary: Served, run: &RunContext) -> Explanation {
    let Served {
        completed, failed, ..
    } = summary;
    let why = match (completed, failed) {
        (0, 0) => "nothing needed the worker".to_owned(),
        (_, 0) => format!("{} finished", count(completed, "job")),
        _ => format!(
            "{} finished, and {failed} left for a person",
            count(completed, "job")
        ),
    };
    let cases = run.tasks.iter();
    let cases = cases.map(|case| format!("{}: {}", case.id, case.description));
    let next = "Ralph's comment on each says how it stands; the same command later takes up \
                replies, CI and reviews";
    explain(why, next).with(text::some_of(cases, TASKS_SHOWN))
}

fn tasks_wait_to_land(summary: QueueSummary, run: &RunContext) -> Explanation {
    let terms = Terms::of(run.state);
    let waiting = &run.state.run.waiting_to_land;
    let lines = waiting
        .iter()
        .map(|(id, end)| format!("`{id}`: {}", end.why));
    let QueueSummary { total, completed } = summary;
    let tasks = count(waiting.len(), &format!("finished {}", terms.noun));
    let first = waiting.values().next().map_or("", |ending| &ending.next);
    explain(
        format!("{tasks} cannot be merged yet; {completed} of {total} are completed"),
        format!("{first}, and so does {}", terms.again_to_land),
    )
    .with(text::some_of(lines, TASKS_SHOWN))
    .with(tasks_failed(summary, run).details)
}

fn queue_completed(summary: QueueSummary, run: &RunContext) -> Explanation {
    let terms = Terms::of(run.state);
    let noun = terms.noun;
    let claim = match summary.completed {
        1 => format!("the one {noun} is completed"),
        all => format!("all {all} {noun}s are completed"),
    };
    match &run.state.run.check {
        Some(check) if check.passed() => {
            let passes = format!("{claim} and {} passes on this tree", check.summary.command);
            let why = format!("{passes}{}", proof_of_the_queue(run.state));
            explain(
                why,
                format!("`ralph report` shows what proves each {noun}, and what to read"),
            )
            .with(to_read(run.state))
        }
        Some(check) => explain(
            format!("{claim}, but {}", words::check_verdict(&check.summary)),
            format!(
                "{}, and run {} again",
                terms.add_one_that_mends_it(),
                terms.again
            ),
        )
        .with(words::check_evidence(check)),
        None => {
            let checked = run.tasks.iter().filter(|task| task.verify_cmd.is_some());
            let why = format!(
                "{claim}, {} with a check of its own, but no `verify` is set, \
                 so nothing proves the whole",
                checked.count()
            );
            explain(why, SET_A_CHECK)
        }
    }
}

/// Returns what follows the news that a queue's check passes.
fn proof_of_the_queue(state: &State) -> String {
    let summary = &state.proof;
    let noun = Terms::of(state).noun;
    let tree = state.run.inspected.as_deref().unwrap_or_default();
    if state.run.start.proof == Rigour::Off {
        "; proof is off, so no test was tried".to_owned()
    } else if summary.proves(tree) {
        format!(", with {}", proof::witnesses(summary.witness_count))
    } else if summary.tally.unproven > 0 {
        format!(
            ", but no test notices {}",
            count(summary.tally.unproven, noun)
        )
    } else if summary.tally.is_witnessed() {
        format!(", but {}", proof::OUT_OF_DATE)
    } else {
        format!(", but no {noun} has a witness")
    }
}

/// Lists what the tasks' proofs have left for a person to read.
fn to_read(state: &State) -> Vec<String> {
    let summary = &state.proof;
    let unproven = summary.unproven.iter();
    let unproven = unproven.map(|task| format!("no witness: {}", words::excerpt(task)));
    let mut lines = text::some_of(unproven, TASKS_SHOWN);
    if !summary.changed_tests.is_empty() {
        lines.push(format!(
            "old tests that changed: {}",
            proof::list(&summary.changed_tests)
        ));
    }
    let unpinned = summary.unpinned.iter();
    let unpinned = unpinned.map(|path| format!("Read {}", proof::unpinned(path)));
    lines.extend(text::some_of(unpinned, TASKS_SHOWN));
    let whole = state.run.check.iter().flat_map(|check| &check.flaky);
    let flaky: BTreeSet<&String> = summary.flaky.iter().chain(whole).collect();
    lines.extend((!flaky.is_empty()).then(|| proof::flaky(flaky)));
    lines
}

fn tasks_failed(summary: QueueSummary, run: &RunContext) -> Explanation {
    let failed = run.tasks.iter().filter(|task| task.status.has_failed());
    let mut details = Vec::new();
    for task in failed.clone().take(TASKS_SHOWN) {
        let cause = task.error.as_ref().unwrap_or(&task.title);
        let mut detail = format!("{} `{}`: {cause}", task.status.name(), task.id);
        if let Some((_, branch)) = run.kept_branches.iter().find(|(id, _)| *id == task.id) {
            detail += &format!("; its work is on the branch {branch}");
        }
        details.push(detail);
    }
    let waiting = &run.state.run.waiting_to_land;
    let held_back = run
        .tasks
        .iter()
        .filter(|task| !task.status.is_over() && !waiting.contains_key(&task.id));
    let held_back = held_back.map(|task| {
        let needs: Vec<String> = task
            .depends_on
            .iter()
            .chain(&task.parent)
            .cloned()
            .collect();
        format!("not started `{}`: it needs {}", task.id, needs.join(", "))
    });

    let suspects = run.state.suspects.all();
    let suspects = suspects.map(|suspect| format!("suspect: {}", suspect.text));
    let suspects = text::some_of(suspects, TASKS_SHOWN);
    let remedy = match suspects[..] {
        [] => "mend it",
        _ => "undo what is suspect or run `ralph accept`",
    };

    let QueueSummary { total, completed } = summary;
    let Terms {
        noun, cause, retry, ..
    } = Terms::of(run.state);
    let failed = count(failed.count(), noun);
    explain(
        format!("{failed} failed; {completed} of {total} are completed"),
        format!("{cause} gives the cause; {remedy}, then {retry}"),
    )
    .with(details)
    .with(suspects)
    .with(text::some_of(held_back, TASKS_SHOWN))
}

fn checkout_broken(task: &FailedTask, run: &RunContext) -> Explanation {
    let check = run.state.run.check.as_ref();
    let command = check.map_or("the check", |check| &check.summary.command);
    let id = &task.id;
    let checkpoint = run.checkpoint.unwrap_or_default();
    explain(
        format!(
            "the failed task `{id}` left {command} failing in the checkout, so the queue stops"
        ),
        format!(
            "`ralph --rollback {checkpoint}` restores the checkpoint from before it; \
             or mend the files; then run `ralph work` again"
        ),
    )
    .with(check.map(words::check_evidence).unwrap_or_default())
}

fn inboxes_empty(summary: Served) -> Explanation {
    let Served {
        completed, failed, ..
    } = summary;
    let explanation = if summary.awaits_approval && failed == 0 {
        explain(
            "a task waits for approval",
            "`ralph room results` shows what for; \
             then `ralph room approve ID` or `ralph room reject ID \"why\"`",
        )
    } else {
        explain(
            format!("the inboxes are empty: {completed} completed, {failed} failed"),
            "`ralph room results` shows the results",
        )
    };
    if summary.left == 0 {
        return explanation;
    }
    let left = count(summary.left, "task");
    explanation.with([format!(
        "{left} in working/ wait for approval, or for another server"
    )])
}
