//! Gives each witness to the items that it speaks for.
//!
//! An item's work is what the loop that ticked it did, with the loops before it that ticked
//! nothing. A goal or a task is one item, whose work is the whole job.
//!
//! The ledger keeps the loops in spans, each of which ends with a tick. For example:
//!
//! | span | loops | ticks | is the work of |
//! |---|---|---|---|
//! | 0 | 1, 2 | A | A |
//! | 1 | 3 | B, C | B and C |
//! | 2 | 4, after the check refused a finish | | B and C |
//! | 3 | 5, after the worker heard that C lacks a witness | | whichever item it assigns |

use std::collections::{BTreeMap, BTreeSet};
use std::iter::zip;
use std::ops::Range;

use super::assignment;
use super::change::{Change, SpanEdits};
use super::findings::{ItemProof, Origin, Standing, Witness};
use super::ledger::{Ledger, Span};
use crate::policy::plan::{Item, Plan, agenda};
use crate::policy::signals::WorkType;

/// The most files, witnesses and changed tests that are listed for one item.
const MAX_LISTED_FOR_AN_ITEM: usize = 20;

/// An item of the plan as it stands.
#[derive(Clone, Debug)]
pub struct PlanItem {
    pub text: String,
    /// Whether it is ticked and required.
    pub needs_proof: bool,
}

impl PlanItem {
    /// Returns the items of `plan`. One that the `old` plan required stays so, even if the worker
    /// has marked it as optional. One that is only the heading of its parts is proven by them.
    pub fn all_of(plan: &Plan, old: &Plan) -> Vec<Self> {
        let was_required = |item: &Item| {
            let was_optional = old
                .items
                .iter()
                .any(|old| old.optional && old.text == item.text);
            !was_optional && old.open().any(|old| item.text.contains(&old.text))
        };
        let has_parts = zip(&old.items, agenda::has_parts(&old.items));
        let headings = has_parts.filter_map(|(item, has_parts)| has_parts.then_some(&item.text));
        let headings: BTreeSet<&String> = headings.collect();
        let as_plan_item = |item: &Item| Self {
            text: item.text.clone(),
            needs_proof: item.done
                && !headings.contains(&item.text)
                && (!item.optional || was_required(item)),
        };
        plan.items.iter().map(as_plan_item).collect()
    }
}

/// An item that this job must prove.
struct Claim<'a> {
    /// Its place in the plan, from 1, if it is there.
    number: Option<usize>,
    text: &'a str,
    /// Whether it is a goal or a task, or a plan in which the job has ticked nothing.
    is_the_whole: bool,
    /// Whether it may be done with no change to any file, as a question is.
    may_change_nothing: bool,
    /// Whether its only witnesses are those that the worker has named.
    is_assigned: bool,
    /// The spans of the ledger that hold its work.
    spans: Range<usize>,
    /// Its type of work, if that needs no witness.
    exemption: Option<WorkType>,
    files: BTreeSet<&'a String>,
    witnesses: Vec<&'a Witness>,
}

pub(super) struct Attribution<'a> {
    pub title: &'a str,
    pub is_a_change: bool,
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
            self.give(witness, &mut claims);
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
            .map(|claim| claim.proof(&claims, &changed_in))
            .collect()
    }

    /// Gives a witness to the item whose own check it is, or else to each that it speaks for.
    fn give(&self, witness: &'a Witness, claims: &mut [Claim<'a>]) {
        if let Some(owner) = &witness.owner {
            // A worker may add a remark to an item when it ticks it.
            let same = claims.iter().position(|claim| claim.text == owner);
            let longer = claims
                .iter()
                .position(|claim| claim.text.starts_with(owner));
            if let Some(place) = same.or(longer) {
                claims[place].witnesses.push(witness);
            }
            return;
        }
        let spans = self.spans_that_wrote(&witness.name);
        for claim in claims.iter_mut().filter(|claim| !claim.files.is_empty()) {
            if witness.was_red || claim.has_work_in(&spans) {
                claim.witnesses.push(witness);
            }
        }
    }

    /// Returns the items that the job has ticked, in the order of the plan. One that has left the
    /// plan since is still among them.
    fn claims_of_the_plan(&self) -> Vec<Claim<'a>> {
        let spans = &self.ledger.spans;
        let mut last_ticked_in = BTreeMap::new();
        for (place, span) in spans.iter().enumerate() {
            last_ticked_in.extend(span.ticked.iter().map(|text| (text, place)));
        }

        let mut claims = Vec::new();
        for (text, own) in last_ticked_in {
            let place = self.plan.iter().position(|item| item.text == *text);
            if place.is_some_and(|place| !self.plan[place].needs_proof) {
                continue;
            }
            let work = work_around(own, spans);
            claims.push(Claim {
                number: place.map(|place| place + 1),
                text,
                is_the_whole: false,
                may_change_nothing: false,
                is_assigned: false,
                exemption: spans[own].work_type.filter(|kind| kind.needs_no_witness()),
                files: self.files_of(work.clone()),
                spans: work,
                witnesses: Vec::new(),
            });
        }
        claims.sort_by_key(|claim| claim.number.unwrap_or(usize::MAX));
        claims
    }

    fn claim_of_the_whole(&self) -> Claim<'a> {
        let spans = &self.ledger.spans;
        let is_exempt = !spans.iter().any(|span| span.implements);
        let work_type = spans.last().and_then(|span| span.work_type);
        Claim {
            number: None,
            text: self.title,
            is_the_whole: true,
            may_change_nothing: !self.is_a_change,
            is_assigned: false,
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
        let mut places = self.spans_where(|span| span.tests.touch(test));
        if places.is_empty() {
            places = self.spans_where(|span| span.tests.include_file_of(test));
        }
        if places.is_empty() {
            places = self.spans_where(|span| !span.tests.is_empty());
        }
        if places.is_empty() {
            places = self.spans_where(|span| !span.files.is_empty());
        }
        places
    }

    fn spans_where(&self, holds: impl Fn(&SpanEdits) -> bool) -> Vec<usize> {
        let spans = &self.change.spans;
        (0..spans.len())
            .filter(|place| holds(&spans[*place]))
            .collect()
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
    fn has_work_in(&self, spans: &[usize]) -> bool {
        self.is_the_whole || spans.iter().any(|span| self.spans.contains(span))
    }

    fn standing(&self) -> Standing {
        if !self.witnesses.is_empty() {
            Standing::Witnessed
        } else if self.files.is_empty() && self.may_change_nothing {
            Standing::NoChange
        } else if self.exemption.is_some() && !self.files.is_empty() {
            Standing::Exempt
        } else {
            Standing::Unproven
        }
    }

    /// Returns the numbers of the other items that have this one's work, unless something speaks
    /// for this one alone.
    fn ticked_with(&self, all: &[Claim]) -> Vec<usize> {
        let has_own_check = self.witnesses.iter().any(|one| one.owner.is_some());
        if has_own_check || self.is_assigned || self.standing() == Standing::Unproven {
            return Vec::new();
        }
        let together = all.iter().filter(|other| other.spans == self.spans);
        let others = together.filter(|other| other.number != self.number);
        first_few(others.filter_map(|other| other.number.as_ref()))
    }

    /// `changed_in` has each changed test, with the spans that changed it.
    fn proof(&self, all: &[Claim], changed_in: &[(&String, Vec<usize>)]) -> ItemProof {
        let changed = changed_in
            .iter()
            .filter(|(_, spans)| self.has_work_in(spans));
        ItemProof {
            number: self.number,
            text: self.text.to_owned(),
            standing: self.standing(),
            is_assigned: self.is_assigned,
            ticked_with: self.ticked_with(all),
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
                claim.is_assigned |= claim.witnesses.is_empty();
                claim.witnesses.push(witness);
            }
        }
    }
}
