//! `Step::Weigh`: gathers the results of a finish, and records what the core makes of them.

use anyhow::Result;

use super::change::{self, SortedWork};
use super::held;
use crate::engine::driver::job::Job;
use crate::engine::driver::observe;
use crate::policy::event::Event;
use crate::policy::plan::MAX_ITEM_BYTES;
use crate::policy::proof::{
    self, Case, Findings, HeldCase, LastFinish, Namesakes, PlanItem, Rigour, Runs, Trial, Weighing,
};
use crate::policy::suspects::{Kind, Suspect};
use crate::source::Request;
use crate::text;
use crate::wording::Phrase;

pub(in crate::engine::driver) async fn weigh(job: &Job) -> Result<()> {
    let work = change::of_the_job(job).await?;
    let last = job.last_runs()?;
    let change = work.for_the_core(job, &last).await?;
    let held = held_cases(job, &work).await?;
    let finish = last_finish(job, &work, &held, &last).await?;
    let plan = plan_items(job).await?;
    let case = Case {
        rigour: job.rules.proof,
        title: text::head(&job.task.title, MAX_ITEM_BYTES),
        is_a_change: job.rules.is_a_change,
        plan,
        request: request_digest(job)?,
        ledger: job.state().ledger.clone(),
        change,
        first: job.first_runs(),
        last,
        kept: runs_of(job, Trial::Kept)?,
        noticed: runs_of(job, Trial::Noticed)?,
        held,
        finish,
    };
    // There may be very many tests, and other jobs must not wait for them.
    let weighing = tokio::task::spawn_blocking(move || proof::weigh(&case)).await?;

    let mut events = Vec::new();
    if let Weighing::Found(findings) = &weighing {
        events.extend(update_suspects(job, findings));
    }
    events.push(Event::Weighed(weighing));
    job.run.recorder.decide(job.id(), |_| events)
}

fn runs_of(job: &Job, trial: Trial) -> Result<Option<Runs>> {
    let state = job.state();
    let result = state.sitting.inquiry.result_of(trial);
    let id = result.and_then(|result| result.runs);
    id.map(|id| job.runs.load(id)).transpose()
}

async fn held_cases(job: &Job, work: &SortedWork) -> Result<Vec<HeldCase>> {
    let finishes = job.state().ledger.held.clone();
    let mut cases = Vec::new();
    for (place, held) in finishes.iter().enumerate() {
        // A tree that git has collected can hold nothing any longer.
        let before = work.between(job, &held.old, &held.tree).await;
        cases.push(if !before.is_ok_and(|before| before.changes_tests()) {
            HeldCase::SameAsOld
        } else if held::work_since(job, work, held).await?.changes_tests() {
            HeldCase::Different(runs_of(job, Trial::Held(place))?)
        } else {
            HeldCase::SameAsNew
        });
    }
    Ok(cases)
}

async fn last_finish(
    job: &Job,
    work: &SortedWork,
    held: &[HeldCase],
    last: &Runs,
) -> Result<Option<LastFinish>> {
    let ledger = job.state().ledger.clone();
    let place = ledger.finish_that_has_stood();
    let Some(place) = place.filter(|place| held[*place].has_tests_of_its_own()) else {
        return Ok(None);
    };
    let finish = &ledger.held[place];
    let of_the_base = work.between(job, &finish.old, &ledger.old).await?;
    let of_the_round = held::work_since(job, work, finish).await?;
    let runs = match of_the_round.files.is_empty() {
        true => Some(last.clone()),
        false => runs_of(job, Trial::Finish(place))?,
    };
    let namesakes = Namesakes::among(runs.iter().chain([last]));
    Ok(Some(LastFinish {
        edits_of_the_base: of_the_base.test_edits(job, &namesakes).await?,
        edits_of_the_round: of_the_round.test_edits(job, &namesakes).await?,
        runs,
    }))
}

async fn plan_items(job: &Job) -> Result<Vec<PlanItem>> {
    let old = job.state().ledger.old.clone();
    let mut items = PlanItem::all_of(&job.plan()?, &job.plan_in(&old).await?);
    for item in &mut items {
        // The ledger has the items in the form in which the journal names them.
        item.text = text::head(&item.text, MAX_ITEM_BYTES);
    }
    Ok(items)
}

/// Returns a digest of all that the reviewer is told of the request.
fn request_digest(job: &Job) -> Result<u64> {
    let state = job.state();
    let messages = state.inbox.all().iter().map(|message| &*message.text);
    let request = match job.request {
        Request::Prompt => observe::request_digest(job),
        _ => text::digest(job.what_was_asked()?),
    };
    let messages: Vec<&str> = messages.collect();
    Ok(text::digest(format!("{request} {messages:?}")))
}

/// Makes the job's broken tests a suspect once it is settled that nobody asked for that, and drops
/// an earlier such suspect that the trials no longer show.
fn update_suspects(job: &Job, findings: &Findings) -> Option<Event> {
    let is_settled = findings.excuse.is_some() || job.rules.proof == Rigour::Strict;
    if findings.has_unexcused_breakage() && !is_settled {
        return None;
    }
    let standing = job.run.state().suspects_of(&job.state()).to_vec();
    let (own, mut suspects): (Vec<Suspect>, Vec<Suspect>) = standing
        .iter()
        .cloned()
        .partition(|suspect| suspect.is_of_trials_of(job.id()));
    if findings.has_unexcused_breakage() {
        suspects.push(Suspect {
            told: own.iter().any(|suspect| suspect.told),
            ..suspect_of(job, findings)
        });
    }
    (suspects != standing).then_some(Event::SuspectsChanged { suspects })
}

fn suspect_of(job: &Job, findings: &Findings) -> Suspect {
    // Code, too, can keep tests from running.
    let files = match &findings.test_files[..] {
        [] => &findings.code_files,
        test_files => test_files,
    };
    let path = files.first().map_or("", String::as_str);
    let text = job.phrase(Phrase::BrokenTests(findings));
    Suspect {
        job: Some(job.id().to_owned()),
        more_paths: files.iter().skip(1).cloned().collect(),
        ..Suspect::new(Kind::BrokenTests, path, text, &job.state().ledger.old)
    }
}
