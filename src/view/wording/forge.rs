//! What Ralph writes on a forge, and how it says that a case stands.
//!
//! Every text from elsewhere goes through [`inline`], so it is one line with no markup of its own.

use ralph::policy::budget::Spent;
use ralph::policy::forge::record::{Awaits, Distrust, Record, Stage};
use ralph::policy::proof::{ItemProof, Standing};
use ralph::templates::escape_markdown;
use ralph::text::{self, count, short_id};
use ralph::wording::{ForTheForge, PullContent, Withdrawal};

use crate::view::report::to_read;
use crate::view::{proof, words};

const MAX_LINE_BYTES: usize = 1500;
const MAX_CELL_BYTES: usize = 300;
const MAX_GOAL_LINES: usize = 20;
const MAX_LISTED: usize = 40;
const MAX_WITNESSES: usize = 5;

const LABEL_IT_AGAIN: &str = "take the label off and add it again";

pub(super) fn text(what: ForTheForge) -> String {
    match what {
        ForTheForge::Comment(record) => comment(record),
        ForTheForge::Pull(content) => pull(content),
        ForTheForge::Reply { text: "", commit } => {
            let commit = short_id(commit);
            format!("**Ralph**, at {commit}: the worker was given this, and wrote no reply.")
        }
        ForTheForge::Reply { text, commit } => {
            let lines: Vec<String> = text.lines().map(inline).collect();
            format!("**Ralph**, at {}: {}", short_id(commit), lines.join("\n"))
        }
    }
}

fn inline(text: &str) -> String {
    escape_markdown(&text::line(text, MAX_LINE_BYTES))
}

fn cell(text: &str) -> String {
    // A bar ends a cell even inside backticks.
    escape_markdown(&text::line(text, MAX_CELL_BYTES).replace('|', "¦"))
}

fn bullets<'a>(lines: impl IntoIterator<Item = &'a String>) -> String {
    let lines = text::some_of(lines.into_iter().map(|line| inline(line)), MAX_LISTED);
    lines.iter().map(|line| format!("- {line}\n")).collect()
}

pub(super) fn withdrawal(withdrawal: Withdrawal) -> &'static str {
    match withdrawal {
        Withdrawal::IssueClosed => "the issue has been closed",
        Withdrawal::Unlabelled => "the issue has lost its label",
        Withdrawal::PullClosed => "its pull request is no longer open",
        Withdrawal::NotOnOffer => "it is closed, or lacks the label",
        Withdrawal::TakenOver => "another Ralph is at work on it",
    }
}

/// Says in one line how a case stands, for the console.
pub(super) fn standing(record: &Record) -> String {
    let mut line = state(record, str::to_owned);
    let tells_why = matches!(record.stage, Stage::Failed | Stage::Paused);
    if tells_why && record.distrust.is_none() && !record.why.is_empty() {
        line += &format!(": {}", text::line(&record.why.join("; "), MAX_CELL_BYTES));
    }
    line.extend(record.pull.iter().map(|pull| format!(" ({})", pull.url)));
    line
}

/// Says how a case stands. `quoted` is applied to words from elsewhere.
fn state(record: &Record, quoted: fn(&str) -> String) -> String {
    if let Some(distrust) = record.distrust {
        let why = match distrust {
            Distrust::Labeller => "its label was not added by someone with write access",
            Distrust::Edited => "it has been edited since it was labelled",
            Distrust::PerhapsEdited => "it may have been edited since it was labelled",
        };
        return format!("needs the label again, since {why}");
    }
    let is_verified = record
        .delivered
        .as_ref()
        .is_some_and(|last| last.is_verified);
    let work = if is_verified {
        "verified"
    } else {
        "not verified"
    };
    match &record.stage {
        Stage::New | Stage::Working if record.round > 0 => {
            format!("working on round {} of the pull request", record.round)
        }
        Stage::New | Stage::Working => "working".into(),
        Stage::Paused => "paused".into(),
        Stage::Asking => "waiting for the answer to a question".into(),
        Stage::Failed => "failed".into(),
        Stage::Unchanged => "finished without a change, so there is no pull request".into(),
        Stage::InReview(awaits) => format!("{work}, and {}", awaited(awaits, quoted)),
        Stage::OutOfRounds => "out of rounds, and the pull request still needs work".into(),
        Stage::OutOfBudget => "out of budget, with work still to do".into(),
        Stage::Closed => "stopped, since the pull request was closed".into(),
        Stage::Merged => "merged".into(),
    }
}

fn awaited(awaits: &Awaits, quoted: fn(&str) -> String) -> String {
    match awaits {
        Awaits::Review => "waiting for review".into(),
        Awaits::Proof => {
            "left for a person to merge: it is a draft, or its last commit is not proven".into()
        }
        Awaits::Ci => "waiting for CI to be green".into(),
        Awaits::MendedCi => "CI fails for a cause that the worker has not mended".into(),
        Awaits::Rules(words) => format!("waiting for the repository's rules: {}", quoted(words)),
        Awaits::OtherBase => "left alone, since it has been given another base".into(),
    }
}

/// Says what a maintainer can do to move a case on.
fn way_on(record: &Record) -> Option<String> {
    let has_a_label = record
        .taken
        .is_some_and(|taken| taken.labelled_at.is_some());
    let renew = match has_a_label {
        true => LABEL_IT_AGAIN,
        false => "run Ralph's command for it again",
    };
    Some(match record.stage {
        _ if record.distrust.is_some() => {
            format!("To approve it as it stands, someone with write access can {LABEL_IT_AGAIN}.")
        }
        Stage::Asking => "A reply from someone with write access answers it.".into(),
        Stage::Failed => format!(
            "A comment from someone with write access has Ralph try again. \
             For a fresh budget too, {renew}."
        ),
        Stage::Unchanged => "A comment from someone with write access has Ralph look again.".into(),
        Stage::Paused => "The next run carries on from here.".into(),
        Stage::OutOfRounds if !has_a_label => "For more, raise `max_retries`.".into(),
        Stage::OutOfRounds => format!("For more, raise `max_retries`, or {LABEL_IT_AGAIN}."),
        Stage::OutOfBudget => {
            format!("To go on, raise the cap, or {renew}.")
        }
        Stage::Closed => format!("Reopen it; or for a new one, {LABEL_IT_AGAIN}."),
        Stage::Merged => format!("If more is needed, reopen the issue, and {LABEL_IT_AGAIN}."),
        _ => return None,
    })
}

fn comment(record: &Record) -> String {
    let mut paragraphs = vec![format!("**Ralph: {}.**", state(record, inline))];
    let is_trusted = record.distrust.is_none();
    match (&record.stage, &record.question) {
        (Stage::Asking, Some(question)) if is_trusted => {
            paragraphs.push(format!("> Question: {}", inline(&question.text)));
            let choice = |(number, text): (_, &String)| format!("{number}. {}\n", inline(text));
            paragraphs.push((1..).zip(&question.choices).map(choice).collect());
        }
        (Stage::Failed | Stage::Paused | Stage::Unchanged, _) if is_trusted => {
            paragraphs.push(bullets(&record.why));
        }
        _ => {}
    }
    paragraphs.extend(way_on(record));
    paragraphs.extend(
        record
            .pull
            .iter()
            .map(|pull| format!("Pull request: {}", pull.url)),
    );
    if record.spent.calls > 0 {
        paragraphs.push(format!("<sub>{}</sub>", cost(&record.spent, record.round)));
    }
    joined(&paragraphs)
}

fn cost(spent: &Spent, round: u32) -> String {
    let mut parts = vec![words::total_cost(spent), count(spent.loops, "loop")];
    parts.extend((round > 0).then(|| count(round, "round")));
    parts.join(" · ")
}

fn joined(paragraphs: &[String]) -> String {
    let trimmed = paragraphs.iter().map(|paragraph| paragraph.trim());
    let kept: Vec<&str> = trimmed.filter(|paragraph| !paragraph.is_empty()).collect();
    kept.join("\n\n")
}

fn pull(content: &PullContent) -> String {
    let ending = content.ending;
    let label = words::outcome_label(ending.outcome);
    let after = match content.round {
        0 => String::new(),
        round => format!(" after round {round}"),
    };
    let mut paragraphs = vec![format!("**{label}{after}:** {}", inline(&ending.why))];
    if !ending.outcome.is_verified() {
        paragraphs.push("This is a draft, since Ralph has not verified it.".to_owned());
        paragraphs.push(bullets(&ending.details));
    }

    if content.foreign_commits > 0 {
        let commits = count(content.foreign_commits, "commit");
        paragraphs.push(format!(
            "It also holds {commits} from before Ralph's work, which nothing here proves."
        ));
    }

    let mut section = |title: &str, body: String| {
        if !body.is_empty() {
            paragraphs.push(format!("### {title}\n\n{body}"));
        }
    };
    section("Goal", goal(content.asked));
    section("What proves it", table(content));
    section("Still open", bullets(content.open_items));
    section("To read by hand", bullets(&reading_list(content)));
    section("What the worker assumed", bullets(content.assumptions));
    section("Cost", cost(&content.spent, content.round));
    joined(&paragraphs)
}

fn goal(asked: &str) -> String {
    let lines = asked
        .lines()
        .map(|line| line.trim_start_matches('#').trim());
    let lines = lines.filter(|line| !line.is_empty()).map(inline);
    let lines = text::some_of(lines, MAX_GOAL_LINES);
    lines.iter().map(|line| format!("> {line}\n")).collect()
}

fn table(content: &PullContent) -> String {
    let items = content.findings.iter().flat_map(|findings| &findings.items);
    let rows = text::some_of(items.map(row), MAX_LISTED);
    match rows.is_empty() {
        true => String::new(),
        false => format!(
            "| Item | Witnesses | Files |\n|---|---|---|\n{}",
            rows.join("\n")
        ),
    }
}

fn row(item: &ItemProof) -> String {
    let witnesses = match item.standing {
        Standing::Witnessed => {
            let names = item.witnesses.iter().map(|one| cell(&proof::witness(one)));
            text::some_of(names, MAX_WITNESSES).join(", ")
        }
        _ => cell(&proof::evidence(item)),
    };
    let files = text::some_of(item.files.iter().map(|path| cell(path)), MAX_WITNESSES);
    let name = cell(&proof::item_name(item, MAX_CELL_BYTES));
    format!("| {name} | {witnesses} | {} |", files.join(", "))
}

fn reading_list(content: &PullContent) -> Vec<String> {
    let lines = content
        .findings
        .iter()
        .flat_map(|findings| to_read(findings));
    let in_words = lines.map(|line| {
        let details = line.details.iter().map(|detail| format!("; {detail}"));
        format!(
            "{}: {}{}",
            line.label,
            line.text,
            details.collect::<String>()
        )
    });
    in_words.collect()
}
