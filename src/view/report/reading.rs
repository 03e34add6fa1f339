//! The report's reading list: what was asked, what proves each item, and what is left to read.

use ralph::policy::event::{JobEnd, Loop};
use ralph::policy::proof::{Findings, ItemProof, Origin, Pin, Standing, Witness};
use ralph::text;
use serde::Serialize;

use crate::view::lines::{Line, Tone};
use crate::view::{proof, words};

/// The most rows, things to read, and assumptions that a report lists.
const MAX_LISTED: usize = 500;
/// The most bytes that are shown of a request.
const MAX_ASKED: usize = 4000;
const MAX_NAME: usize = 400;

#[derive(Default, Serialize)]
pub(super) struct ReadingList {
    /// The request of a plan or a goal. That of a task is its row.
    asked: String,
    rows: Vec<Row>,
    to_read: Vec<Line>,
    assumptions: Vec<Assumption>,
}

/// One item or task, with what proves it.
#[derive(Serialize)]
struct Row {
    name: String,
    label: &'static str,
    tone: Tone,
    /// Its witnesses in brief, or why it has none.
    evidence: String,
    witnesses: Vec<WitnessEntry>,
    more_witnesses: usize,
    files: Vec<String>,
    more_files: usize,
    changed_tests: Vec<String>,
}

#[derive(Serialize)]
struct WitnessEntry {
    name: String,
    /// Why it is a witness.
    why: &'static str,
}

#[derive(Serialize)]
struct Assumption {
    /// The loop in which it was made.
    place: String,
    text: String,
}

impl ReadingList {
    pub(super) fn has_rows(&self) -> bool {
        !self.rows.is_empty()
    }

    pub(super) fn add_loop(&mut self, name: &str, ended: &Loop) {
        for text in &ended.assumptions {
            let is_known = self.assumptions.iter().any(|known| known.text == *text);
            if !is_known && self.assumptions.len() < MAX_LISTED {
                self.assumptions.push(Assumption {
                    place: name.to_owned(),
                    text: text.clone(),
                });
            }
        }
    }

    /// Takes in the end of a plan or a goal. It replaces that of an earlier run.
    pub(super) fn end_plan(&mut self, end: &JobEnd) {
        self.asked = text::plain(&text::head(&end.asked, MAX_ASKED));
        // A start that finds the work finished has nothing to add.
        if let Some(findings) = &end.proof
            && (end.spent.loops > 0 || end.files_changed > 0)
        {
            self.rows.clear();
            self.to_read.clear();
            self.add(findings);
        }
    }

    /// Takes in the end of a task. A failed one has its place among what needs a person.
    pub(super) fn end_task(&mut self, end: &JobEnd) {
        if let Some(findings) = &end.proof
            && end.ending.outcome.is_finish()
            && self.rows.len() < MAX_LISTED
        {
            self.add(findings);
        }
    }

    fn add(&mut self, findings: &Findings) {
        self.rows.extend(findings.items.iter().map(Row::of));
        self.to_read.extend(to_read(findings));
        self.rows.truncate(MAX_LISTED);
        self.to_read.truncate(MAX_LISTED);
    }
}

impl Row {
    fn of(item: &ItemProof) -> Self {
        let (label, tone) = match item.standing {
            Standing::Witnessed => ("Proven", Tone::Good),
            Standing::Exempt => ("Exempt", Tone::Detail),
            Standing::NoChange => ("No change", Tone::Detail),
            Standing::Unproven => ("Unproven", Tone::Caution),
        };
        let excerpts = |names: &[String]| names.iter().map(|name| words::excerpt(name)).collect();
        Self {
            name: proof::item_name(item, MAX_NAME),
            label,
            tone,
            evidence: proof::evidence(item),
            witnesses: item.witnesses.iter().map(WitnessEntry::of).collect(),
            more_witnesses: item.witness_count - item.witnesses.len(),
            files: excerpts(&item.files),
            more_files: item.file_count - item.files.len(),
            changed_tests: excerpts(&item.changed_tests),
        }
    }
}

impl WitnessEntry {
    fn of(witness: &Witness) -> Self {
        let why = match (witness.origin, witness.is_weak) {
            (Origin::FailsOnOldCode, false) => "fails on the old code",
            (Origin::FailsOnOldCode, true) => "cannot run on the old code",
            (Origin::Excused, _) => "its old form no longer passes",
            (Origin::WasRed, _) => "failed before the work",
        };
        let name = proof::witness(witness);
        Self { name, why }
    }
}

/// Lists what no test speaks for, the most pressing first.
pub fn to_read(findings: &Findings) -> Vec<Line> {
    let mut lines = Vec::new();
    for item in findings.unproven() {
        lines.push(Line::caution("Unproven", proof::item_row(item)));
    }
    for item in findings.items.iter().filter(|item| item.is_assigned) {
        lines.push(Line::caution("Assigned", proof::item_row(item)));
    }
    for text in proof::ticked_together(findings) {
        lines.push(Line::caution("Together", text));
    }
    if !findings.broken.is_empty() {
        let broken = Line::caution("Broken", proof::broken_tests(findings));
        lines.push(broken.with([proof::excuse(findings)]));
    }
    for path in findings.files_that_are(Pin::Unpinned) {
        lines.push(Line::caution("Unpinned", proof::unpinned(path)));
    }
    if !findings.flaky.is_empty() {
        lines.push(Line::caution("Flaky", proof::flaky(&findings.flaky)));
    }
    for caveat in &findings.caveats {
        lines.push(Line::caution("Evidence", proof::caveat(caveat)));
    }
    let is_exempt = |item: &&ItemProof| item.standing == Standing::Exempt;
    for item in findings.items.iter().filter(is_exempt) {
        lines.push(Line::verbose("Exempt", proof::item_row(item)));
    }
    if !findings.rewritten.is_empty() {
        let text = "these tests were removed or rewritten, and their old form still passes";
        lines.push(Line::verbose("Rewritten", text).with(&findings.rewritten));
    }
    let unknown = Vec::from_iter(findings.files_that_are(Pin::Unknown));
    if !unknown.is_empty() {
        let text = "undoing one of these stops the tests from running, so it is not known \
                    whether a test notices its change";
        lines.push(Line::verbose("Unknown", text).with(unknown));
    }
    let untried = Vec::from_iter(findings.code_files.iter().skip(findings.pins.len()));
    if !findings.pins.is_empty() && !untried.is_empty() {
        let text = "`proof_time` was spent before these had their trial";
        lines.push(Line::verbose("Not tried", text).with(untried));
    }
    lines
}
