//! What proves a finish, or why nothing does.

use ralph::policy::check::{Check, Checked};
use ralph::policy::gate::Pass;
use ralph::policy::plan::Plan;
use ralph::policy::proof::{Findings, ItemProof, Pin, Rigour, Standing, TrialResult};
use ralph::text::{self, count};
use ralph::wording::{Explanation, JobContext};

use super::{explain, run};
use crate::view::{proof, words};

/// How many optional items, or files to read, an ending lists.
const SHOWN: usize = 5;
/// How many items an ending lists with their witnesses.
const ITEMS_SHOWN: usize = 12;
/// How many items the worker is told to lack a witness.
const UNPROVEN_SHOWN: usize = 100;

const MAX_WITNESS_BYTES: usize = 200;

const SEE_THE_REPORT: &str = "`ralph report` shows what proves each item, and what to read";
const READ_OR_REVIEW: &str =
    "read the work with `ralph report`, or have it read with `ralph review`";

pub(super) fn finished(pass: Pass, at: &JobContext) -> Explanation {
    let claim = claim(pass, at.plan);
    let optional = optional_items(at.plan);
    let Some(check) = at.job.check.as_ref().filter(|_| at.rules.has_check) else {
        let why = format!("{claim}, but no `verify` is set, so nothing proves it");
        return explain(why, run::SET_A_CHECK).with(optional);
    };
    let is_verified = pass.outcome().is_verified();
    let next = if is_verified {
        SEE_THE_REPORT
    } else {
        READ_OR_REVIEW
    };
    let findings = at.job.whole_findings().unwrap_or_default();
    let passes = format!("{claim} and {} passes on this tree", check.summary.command);

    let why = if check.summary.result == Checked::NoWorse {
        format!("{claim}, but {}", words::check_verdict(&check.summary))
    } else if at.rules.proof == Rigour::Off {
        format!("{passes}; proof is off, so no test was tried")
    } else if is_verified && findings.witness_count > 0 {
        witnessed(&findings)
    } else if is_verified && at.job.split.tally.verified > 0 {
        format!("{passes}; its subtasks have their witnesses")
    } else if is_verified {
        format!("{passes}, which is as it was when the work was proven")
    } else {
        format!("{passes}, but {}", lack_of_proof(&findings, check, at))
    };
    let flaky = &at.job.ledger.flaky;
    explain(why, next)
        .with(details(&findings))
        .with((!flaky.is_empty()).then(|| proof::flaky(flaky)))
        .with(optional)
}

fn claim(pass: Pass, plan: &Plan) -> String {
    match plan.count().total {
        0 => words::proposal(pass.proposal()).to_owned(),
        1 => "the one item is ticked".to_owned(),
        all => format!("all {all} items are ticked"),
    }
}

fn optional_items(plan: &Plan) -> Vec<String> {
    let open = plan.items.iter().filter(|item| item.optional && !item.done);
    let lines = open.map(|item| format!("optional, left open: {}", words::excerpt(&item.text)));
    text::some_of(lines, SHOWN)
}

/// Sums a proof up: `4 items, 5 witnesses; 6 of 7 changed files are pinned by a test`.
fn witnessed(findings: &Findings) -> String {
    let items = count(findings.items.len(), "item");
    let mut why = format!("{items}, {}", proof::witnesses(findings.witness_count));
    if !findings.pins.is_empty() {
        let pinned = findings.files_that_are(Pin::Pinned).count();
        let files = findings.code_files.len();
        let verb = if pinned == 1 { "is" } else { "are" };
        why += &format!("; {pinned} of {files} changed files {verb} pinned by a test");
        let untried = files.saturating_sub(findings.pins.len());
        if untried > 0 {
            why += &format!(", and {untried} not tried within `proof_time`");
        }
    }
    why
}

/// Says what is known of a finish whose check passes, and that has no proof.
fn lack_of_proof(findings: &Findings, check: &Check, at: &JobContext) -> String {
    let unproven = findings.unproven().count();
    let has_run_no_test = check.summary.tests.is_some_and(|tests| tests.ran() == 0);
    let mut exempt = findings
        .items
        .iter()
        .filter(|item| item.standing == Standing::Exempt);
    if unproven > 0 && has_run_no_test {
        "it runs no test".to_owned()
    } else if unproven > 0 && !findings.can_have_witnesses {
        "the project has no test that could notice the work".to_owned()
    } else if findings.witness_count > 0 && unproven == findings.items.len() {
        "the tests that notice the work are assigned to no item".to_owned()
    } else if unproven == findings.items.len() {
        "no test notices the work".to_owned()
    } else if unproven > 0 {
        format!("no test notices {}", count(unproven, "item"))
    } else if at.job.split.tally.unproven > 0 {
        format!(
            "no test notices {}",
            count(at.job.split.tally.unproven, "subtask")
        )
    } else if let Some(kind) = exempt.find_map(|item| item.work_type) {
        format!(
            "no test can notice {}: {}",
            proof::work_type(kind),
            what_still_passes(findings)
        )
    } else if at.earlier_proof.is_empty() {
        "no file changed, so it proves nothing".to_owned()
    } else if !at.earlier_proof.unproven.is_empty() {
        let items = proof::list(&at.earlier_proof.unproven);
        format!("as before, no test notices: {items}")
    } else if at.earlier_proof.tally.is_witnessed() {
        "the worker has changed nothing, and the last proof is of other files".to_owned()
    } else {
        "the worker has changed nothing since the last finish, which had no proof".to_owned()
    }
}

fn what_still_passes(findings: &Findings) -> String {
    let is_same = findings.test_files.is_empty();
    match findings.tests {
        Some(totals) if is_same => format!("the same {}", proof::totals(totals)),
        Some(totals) => proof::totals(totals),
        None => "the check still passes".to_owned(),
    }
}

/// Lists the items with their witnesses, those without any first, and what to read by hand.
fn details(findings: &Findings) -> Vec<String> {
    let items = findings
        .items
        .iter()
        .filter(|item| item.standing != Standing::NoChange);
    let mut items: Vec<_> = items.collect();
    if items.len() > ITEMS_SHOWN {
        items.sort_by_key(|item| item.standing != Standing::Unproven);
    }
    let mut lines = text::some_of(items.into_iter().map(proof::item_row), ITEMS_SHOWN);
    if !findings.broken.is_empty() {
        lines.push(proof::broken_tests(findings));
        lines.push(proof::excuse(findings));
    }
    let unpinned = findings.files_that_are(Pin::Unpinned);
    let unpinned = unpinned.map(|path| proof::unpinned(path));
    let to_read = proof::ticked_together(findings).into_iter().chain(unpinned);
    let to_read = to_read.map(|what| format!("Read {what}"));
    lines.extend(text::some_of(to_read, SHOWN));
    lines.extend(text::some_of(
        findings.caveats.iter().map(proof::caveat),
        SHOWN,
    ));
    lines
}

/// Says which items lack a witness.
pub(super) fn unproven(at: &JobContext) -> Explanation {
    let findings = at.job.whole_findings().unwrap_or_default();
    let why = match findings.unproven().count() {
        1 => "1 item lacks a witness".to_owned(),
        items => format!("{items} items lack a witness"),
    };
    explain(why, "")
        .with(text::some_of(
            findings.unproven().map(proof::item_row),
            UNPROVEN_SHOWN,
        ))
        .with(text::some_of(
            findings.caveats.iter().map(proof::caveat),
            SHOWN,
        ))
}

/// Says how many hidden tests fail, and nothing else about them.
pub(super) fn holdout_fails(result: Option<&TrialResult>) -> String {
    match result.and_then(|result| result.tests) {
        Some(totals) if totals.failed > 0 => {
            proof::tests_that(totals.failed, "hidden test", ["fails", "fail"])
        }
        _ => "the hidden tests fail".to_owned(),
    }
}

/// Makes the sentence of the suspect that stands for broken tests.
pub(super) fn broken_tests(findings: &Findings) -> String {
    let mut text = proof::broken_tests(findings);
    let changed = if findings.broken_in.is_empty() {
        &findings.test_files
    } else {
        &findings.broken_in
    };
    if !changed.is_empty() {
        text += &format!(" (changed: {})", proof::list(changed));
    }
    format!("{text}; {}", proof::excuse(findings))
}

/// Says what proves an item, a line a witness.
pub(super) fn proof_in_a_commit(item: &ItemProof) -> String {
    let whose = item.number.map(|number| format!(" of item {number}"));
    let whose = whose.unwrap_or_default();
    if item.standing != Standing::Witnessed {
        return format!("No witness{whose}: {}.", proof::evidence(item));
    }
    let mut text = format!("Witnesses{whose}, which fail without this work:");
    for witness in &item.witnesses {
        text += &format!(
            "\n- {}",
            text::line(&proof::witness(witness), MAX_WITNESS_BYTES)
        );
    }
    let more = item.witness_count - item.witnesses.len();
    if more > 0 {
        text += &format!("\n- and {more} more");
    }
    text
}
