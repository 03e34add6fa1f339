//! Gives each witness to the items that it speaks for.
//!
//! An item's work is what the loop that ticked it did, with the loops before it that ticked
//! nothing. A goal or a task is one item, whose work is the whole job.

use std::collections::BTreeSet;
use std::ops::Range;

use super::assignment;
use super::change::{Change, SpanEdits};
use super::findings::{ItemProof, Origin, Standing, Witness};
use super::ledger::{Ledger, Span};
use crate::policy::signals::WorkType;

/// The most files, witnesses and changed tests that are listed for one item.
const MAX_LISTED_FOR_AN_ITEM: usize = 20;

/// A required item that is ticked in the plan as it stands.
#[derive(Clone, Debug)]
pub struct PlanItem {
    /// Its place in the plan, from 1.
    pub number: usize,
    pub text: String,
}

/// An item that this job must prove.
struct Claim<'a> {
    number: Option<usize>,
    text: &'a str,
    /// The spans of the ledger that hold its work.
    spans: Range<usize>,
    /// Its type of work, if that needs no witness.
    exemption: Option<WorkType>,
    files: BTreeSet<&'a String>,
    witnesses: Vec<&'a Witness>,
}

pub(super) struct Attribution<'a> {
    pub title: &'a str,
    pub plan: &'a [PlanItem],
    pub ledger: &'a Ledger,
    pub change: &'a Change,
}

impl<'a> Attribution<'a> {
    /// Returns what proves each item that the job has ticked.
    pub fn items(&self, witnesses: &'a [Witness], changed_tests: &[&String]) -> Vec<ItemProof> {
        let mut claims = self.claims_of_the_plan();
        if claims.is_empty() {
            claims.push(self.claim_of_the_whole());
        }
        for witness in witnesses {
            let spans = self.spans_that_wrote(&witness.name);
            for claim in &mut claims {
                if claim.is_witnessed_by(witness, &spans) {
                    claim.witnesses.push(witness);
                }
            }
        }
        for line in &self.ledger.assignments {
            assign(line, &mut claims, witnesses);
        }
        self.give_late_witnesses(&mut claims, witnesses);

        let changed_in: Vec<(&String, Vec<usize>)> = changed_tests
            .iter()
            .map(|test| (*test, self.spans_that_wrote(test)))
            .collect();
        claims
            .iter()
            .map(|claim| claim.proof(&changed_in))
            .collect()
    }

    fn claims_of_the_plan(&self) -> Vec<Claim<'a>> {
        let spans = &self.ledger.spans;
        let mut claims = Vec::new();
        for item in self.plan {
            let Some(own) = spans
                .iter()
                .rposition(|span| span.ticked.contains(&item.text))
            else {
                continue;
            };
            let work = work_around(own, spans);
            claims.push(Claim {
                number: Some(item.number),
                text: &item.text,
                exemption: spans[own].work_type.filter(|kind| kind.needs_no_witness()),
                files: self.files_of(work.clone()),
                spans: work,
                witnesses: Vec::new(),
            });
        }
        claims
    }

    fn claim_of_the_whole(&self) -> Claim<'a> {
        let spans = &self.ledger.spans;
        let is_exempt = !spans.iter().any(|span| span.implements);
        let work_type = spans.last().and_then(|span| span.work_type);
        Claim {
            number: None,
            text: self.title,
            spans: 0..spans.len(),
            exemption: work_type.filter(|_| is_exempt),
            files: self.change.files.iter().map(|file| &file.path).collect(),
            witnesses: Vec::new(),
        }
    }

    fn files_of(&self, spans: Range<usize>) -> BTreeSet<&'a String> {
        let edits = self.change.spans.get(spans).unwrap_or_default();
        edits.iter().flat_map(|span| &span.files).collect()
    }

    /// Returns the spans that added or changed a test. Where its text is not to be found, as for a
    /// command or a golden file, less and less exact signs are used.
    fn spans_that_wrote(&self, test: &str) -> Vec<usize> {
        let signs: [&dyn Fn(&SpanEdits) -> bool; 4] = [
            &|span| span.tests.touch(test),
            &|span| span.tests.include_file_of(test),
            &|span| !span.tests.is_empty(),
            &|span| !span.files.is_empty(),
        ];
        for sign in signs {
            let spans = self.change.spans.iter().enumerate();
            let found = spans.filter(|(_, span)| sign(span));
            let places: Vec<usize> = found.map(|(place, _)| place).collect();
            if !places.is_empty() {
                return places;
            }
        }
        Vec::new()
    }

    /// If a single item lacks a witness, one that was written after the worker heard so is its.
    fn give_late_witnesses(&self, claims: &mut [Claim<'a>], witnesses: &'a [Witness]) {
        let is_unproven = |claim: &&mut Claim| claim.standing() == Standing::Unproven;
        let mut unproven: Vec<&mut Claim> = claims.iter_mut().filter(is_unproven).collect();
        let [claim] = &mut unproven[..] else {
            return;
        };
        let spans = &self.ledger.spans;
        let is_late = |place: &usize| spans[*place].is_late && spans[*place].ticked.is_empty();
        for witness in witnesses
            .iter()
            .filter(|witness| witness.origin != Origin::WasRed)
        {
            if self.spans_that_wrote(&witness.name).iter().any(is_late) {
                claim.witnesses.push(witness);
            }
        }
        if !claim.witnesses.is_empty() {
            for place in (0..spans.len()).filter(is_late) {
                claim.files.extend(self.files_of(place..place + 1));
            }
        }
    }
}

/// Returns the spans that hold the work of the items that the span `own` has ticked.
///
/// The loops after the last tick mend a refused finish, so they belong to the last items. But once
/// the worker has heard which items lack a witness, its work may be for any of those.
fn work_around(own: usize, spans: &[Span]) -> Range<usize> {
    let has_ticks = |span: &Span| !span.ticked.is_empty();
    let start = spans[..own].iter().rposition(has_ticks);
    let later = &spans[own + 1..];
    let mut mending = 0;
    if !later.iter().any(has_ticks) {
        mending = later.iter().take_while(|span| !span.is_late).count();
    }
    start.map_or(0, |earlier| earlier + 1)..own + 1 + mending
}

impl Claim<'_> {
    /// `spans` are those that added or changed the witness.
    fn is_witnessed_by(&self, witness: &Witness, spans: &[usize]) -> bool {
        if let Some(owner) = &witness.owner {
            // A worker may add a remark to an item when it ticks it.
            return self.text.starts_with(owner);
        }
        let is_the_whole = self.number.is_none();
        let has_written_it = spans.iter().any(|span| self.spans.contains(span));
        let speaks_for_it = is_the_whole || witness.was_red || has_written_it;
        speaks_for_it && !self.files.is_empty()
    }

    fn standing(&self) -> Standing {
        if !self.witnesses.is_empty() {
            Standing::Witnessed
        } else if self.files.is_empty() && self.number.is_none() {
            Standing::NoChange
        } else if self.exemption.is_some() && !self.files.is_empty() {
            Standing::Exempt
        } else {
            Standing::Unproven
        }
    }

    /// `changed_in` has each changed test, with the spans that changed it.
    fn proof(&self, changed_in: &[(&String, Vec<usize>)]) -> ItemProof {
        let is_its_own = |spans: &[usize]| {
            self.number.is_none() || spans.iter().any(|span| self.spans.contains(span))
        };
        let changed = changed_in.iter().filter(|(_, spans)| is_its_own(spans));
        ItemProof {
            number: self.number,
            text: self.text.to_owned(),
            standing: self.standing(),
            work_type: self.exemption,
            files: first_few(self.files.iter().copied()),
            file_count: self.files.len(),
            witnesses: first_few(self.witnesses.iter().copied()),
            witness_count: self.witnesses.len(),
            changed_tests: first_few(changed.map(|(test, _)| *test)),
        }
    }
}

fn first_few<'a, T: Clone + 'a>(all: impl Iterator<Item = &'a T>) -> Vec<T> {
    all.take(MAX_LISTED_FOR_AN_ITEM).cloned().collect()
}

/// Follows a `WITNESS` line of the worker's, if it names one item and a real witness.
fn assign<'a>(line: &str, claims: &mut [Claim<'a>], witnesses: &'a [Witness]) {
    for (item, tests) in assignment::readings(line) {
        let known: Vec<_> = claims
            .iter()
            .map(|claim| (claim.number, claim.text))
            .collect();
        let Some(place) = assignment::find_item(item, &known) else {
            continue;
        };
        let claim = &mut claims[place];
        for witness in witnesses.iter().filter(|witness| witness.owner.is_none()) {
            if assignment::names(tests, &witness.name) && !claim.witnesses.contains(&witness) {
                claim.witnesses.push(witness);
            }
        }
    }
}
