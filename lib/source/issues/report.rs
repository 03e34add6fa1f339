//! Tells the forge what has come of a job, and does for a case what needs no worker.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Shared;
use super::look::{Look, caps_of_a_case};
use super::request::to_answer;
use crate::error::{explain, to_fault};
use crate::exec::stop;
use crate::landing::pull_request::{Case, Description, Section};
use crate::policy::conclusion::Scope;
use crate::policy::event::{JobEnd, RUN};
use crate::policy::forge::record::{
    Awaits, Delivered, PullLink, Record, Stage, Subject, mark_of_a_reply,
};
use crate::policy::forge::triage::Action;
use crate::policy::forge::{Feedback, Merge, MergeStyle, PullState, reply_to};
use crate::policy::outcome::Outcome;
use crate::text;
use crate::wording::{ForTheForge, Notice, PullContent, Withdrawal};

const MAX_REPLY_BYTES: usize = 2000;
/// The replies are kept in the record, which must fit into a comment.
const MAX_BYTES_OF_ALL_REPLIES: usize = 12_000;
const MAX_WHY_BYTES: usize = 1500;
const MAX_WHY_LINES: usize = 6;

/// Brings the pull request and the comment up to date with a job's ending.
pub(super) async fn conclude(
    shared: &Shared,
    look: &Look,
    case: &Case,
    end: &JobEnd,
) -> Result<()> {
    if case.withdrawal() == Some(Withdrawal::TakenOver) {
        return Ok(());
    }
    case.count_the_cost();
    note_the_ending(shared, case, end);
    if stop::requests() > 0 && !end.ending.outcome.is_finish() {
        // The next run takes the case up whether or not the forge hears of this.
        let _ = let_go(case).await;
        return Ok(());
    }
    if let Err(error) = hand_in(shared, look, case, end).await {
        if to_fault(&error).scope == Scope::Run {
            return Err(error);
        }
        let (cause, hint) = explain(&error);
        case.change(|record| {
            record.stage = Stage::Failed;
            record.why = lines(shared, [&cause].into_iter().chain(&hint));
        });
    }
    let_go(case).await?;
    post_the_replies(shared, look, &case.record()).await
}

/// Saves the record with no runner. Until then, other machines leave the case alone.
async fn let_go(case: &Case) -> Result<()> {
    case.change(|record| record.runner = None);
    case.save().await
}

fn note_the_ending(shared: &Shared, case: &Case, end: &JobEnd) {
    let ending = &end.ending;
    let state = shared.desk.recorder.state();
    let question = state
        .questions
        .of(&case.task())
        .last()
        .map(|open| open.query.clone());
    let caps = caps_of_a_case(&shared.settings);
    case.change(|record| {
        record.why = lines(shared, [&ending.why].into_iter().chain(&ending.details));
        record.stage = Record::stage_after(ending, question.is_some());
        record.question = question.filter(|_| record.stage == Stage::Asking);
        if case.withdrawal().is_some() {
            record.stage = Stage::Paused;
        } else if ending.outcome == Outcome::Budget && record.is_out_of_budget(&caps) {
            record.stage = Stage::OutOfBudget;
        }
    });
}

fn lines<'a>(shared: &Shared, all: impl Iterator<Item = &'a String>) -> Vec<String> {
    let line = |text: &String| shared.desk.origin.masked(&text::line(text, MAX_WHY_BYTES));
    all.take(MAX_WHY_LINES).map(line).collect()
}

/// Puts the job's work, finished or not, into the pull request. With no change there is none.
async fn hand_in(shared: &Shared, look: &Look, case: &Case, end: &JobEnd) -> Result<()> {
    let (task, outcome) = (case.task(), end.ending.outcome);
    let pushed = match outcome.is_finish() {
        true => shared.landing.pushed_by(&task)?,
        false => shared.landing.push_unfinished(&task, case, end).await?,
    };
    if let Some(commit) = &pushed {
        case.change(|record| record.delivered = Some(Delivered::of(commit, outcome)));
    }
    let record = case.record();
    // A pull request keeps its description while a round only pauses.
    let has_come_to_rest = record.stage != Stage::Paused && outcome != Outcome::Stopped;
    let mut state = None;
    if pushed.is_some() || (record.pull.is_some() && has_come_to_rest) {
        state = Some(publish(shared, look, case, end).await?);
    }
    if !outcome.is_finish() {
        return Ok(());
    }

    let replies = replies(shared, look, &record, &end.result);
    case.change(|record| {
        record.stage = match state {
            None => Stage::Unchanged,
            Some(PullState::Open) if !shared.settings.merge => Stage::InReview(Awaits::Review),
            Some(PullState::Open) if outcome.is_verified() => Stage::InReview(Awaits::Ci),
            Some(PullState::Open) => Stage::InReview(Awaits::Proof),
            Some(PullState::Closed) => Stage::Closed,
            Some(PullState::Merged) => Stage::Merged,
        };
        if state.is_none() {
            record.why = lines(shared, [&end.result].into_iter());
        }
        record.replies = replies;
        record.heeded.append(&mut record.heeding);
        record.notes.clear();
    });
    shared.landing.tidy_up_after(&task, case).await
}

async fn publish(shared: &Shared, look: &Look, case: &Case, end: &JobEnd) -> Result<PullState> {
    let record = case.record();
    let (section, closes) = match look.subject {
        Subject::Issue(number) => (Section::Work, Some(number)),
        Subject::Pull(_) => (Section::Round, None),
    };
    let title = look.title();
    let description = Description {
        title: &title,
        section,
        closes,
        content: PullContent {
            asked: &title,
            ending: &end.ending,
            findings: Vec::from_iter(end.proof.as_deref()),
            open_items: &[],
            assumptions: &record.assumptions,
            spent: record.spent,
            round: record.round,
            foreign_commits: 0,
        },
    };
    let known = record.pull.as_ref().map(|link| link.number);
    let (desk, task) = (&shared.desk, case.task());
    let pull = desk
        .publish(&task, &case.branch, known, &description)
        .await?;
    let (number, url) = (pull.number, pull.url);
    case.change(|record| record.pull = Some(PullLink { number, url }));
    Ok(pull.state)
}

/// Returns the worker's reply to each comment that it was given, by that comment's key.
fn replies(
    shared: &Shared,
    look: &Look,
    record: &Record,
    message: &str,
) -> BTreeMap<String, String> {
    let comments: Vec<&Feedback> = to_answer(look, record).collect();
    let max_bytes = MAX_REPLY_BYTES.min(MAX_BYTES_OF_ALL_REPLIES / comments.len().max(1));
    let message = shared.desk.origin.masked(message);
    let reply = |number| text::head(&text::plain(reply_to(number, &message)), max_bytes);
    let numbered = (1..).zip(comments);
    numbered
        .map(|(number, comment)| (comment.key(), reply(number)))
        .collect()
}

/// Posts each reply of the record that the pull request lacks.
pub(super) async fn post_the_replies(shared: &Shared, look: &Look, record: &Record) -> Result<()> {
    let (Some(link), Some(delivered)) = (&record.pull, &record.delivered) else {
        return Ok(());
    };
    let due: Vec<(&Feedback, &String)> = look.unanswered_of(record).collect();
    let (desk, commit) = (&shared.desk, &delivered.commit);
    let forge = &desk.origin.forge;
    let post = async || {
        // An earlier attempt may have posted some, though no answer came.
        let said = forge.feedback(link.number).await?;
        for (feedback, text) in &due {
            let mark = mark_of_a_reply(&feedback.key());
            if !said.iter().any(|one| one.comment.body.starts_with(&mark)) {
                let words = desk.words(ForTheForge::Reply { text, commit });
                forge
                    .reply(link.number, feedback, &format!("{mark}\n{words}"))
                    .await?;
            }
        }
        Ok(())
    };
    match due.is_empty() {
        true => Ok(()),
        false => desk.patiently(post).await,
    }
}

/// Does what a case needs besides the worker. Returns whether that has changed anything.
pub(super) async fn do_the_chores(shared: &Shared, look: &Look) -> Result<bool> {
    let desk = &shared.desk;
    let doubles = async || desk.delete_comments(&look.stored.doubles).await;
    desk.patiently(doubles).await?;
    post_the_replies(shared, look, &look.record).await?;
    let case = look.case(shared);
    if look.action == Action::Merge {
        let stage = merge(shared, look).await?;
        case.change(|record| record.stage = stage);
    }

    let (record, before) = (case.record(), &look.stored.record);
    let has_moved_on = (&record.stage, record.distrust) != (&before.stage, before.distrust);
    if record != *before {
        case.save().await?;
    }
    if has_moved_on {
        let notice = Notice::CaseChanged(look.subject.number(), Box::new(record.clone()));
        desk.recorder.notice(RUN, &notice)?;
    }
    if has_moved_on || shared.scope.is_one_case() {
        shared.note(look, &record);
    }
    Ok(record != *before || look.unanswered_of(&record).next().is_some())
}

/// Merges the very commit that is proven. Returns the stage that this leaves the case in.
async fn merge(shared: &Shared, look: &Look) -> Result<Stage> {
    let Some(pull) = &look.pull else {
        return Ok(look.record.stage.clone());
    };
    let origin = &shared.desk.origin;
    let styles = &origin.repository.merge_styles;
    let style = styles.first().copied().unwrap_or(MergeStyle::Merge);
    // A second attempt finds the pull request merged, and says so.
    let merge = async || {
        Ok(origin
            .forge
            .merge(pull.number, &pull.head_commit, style)
            .await?)
    };
    let refusal = match shared.desk.patiently(merge).await {
        Ok(Merge::Merged) => return Ok(Stage::Merged),
        Ok(Merge::HeadMoved) => return Ok(Stage::InReview(Awaits::Proof)),
        Ok(Merge::NotAllowed(words)) => words,
        Err(error) if to_fault(&error).scope == Scope::Task => explain(&error).0,
        Err(error) => return Err(error),
    };
    Ok(Stage::InReview(Awaits::Rules(text::line(
        &refusal,
        MAX_REPLY_BYTES,
    ))))
}
