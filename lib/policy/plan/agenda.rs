//! The order in which a plan's items are worked, and which of them may be worked side by side.

use std::collections::HashMap;

use super::{Fault, FaultKind, Item, Order, Plan};

/// A plan's items in their working order: by priority, then as the file has them, and each after
/// its dependencies and its parts.
pub struct Agenda<'a> {
    items: &'a [Item],
    turns: Vec<Turn>,
    /// Whether each item has parts that are required.
    has_parts: Vec<bool>,
}

/// One item's place on the agenda.
pub struct Turn {
    /// The item's place in the plan, from 0.
    pub item: usize,
    /// How many of the first turns it waits for.
    pub after: usize,
    /// The places of the further items that it waits for.
    pub needs: Vec<usize>,
}

impl<'a> Agenda<'a> {
    pub fn of(plan: &'a Plan) -> Self {
        let items = &plan.items[..];
        let mut needs = all_needs(items);
        let (order, _) = working_order(items, &needs);
        let mut group_starts = HashMap::new();
        let mut turns = Vec::new();
        for (position, item) in order.into_iter().enumerate() {
            let after = match items[item].order {
                Order::InTurn => position,
                Order::InGroup(group) => *group_starts.entry(group).or_insert(position),
                Order::Free => 0,
            };
            let needs = std::mem::take(&mut needs[item]);
            turns.push(Turn { item, after, needs });
        }
        Self {
            items,
            turns,
            has_parts: has_parts(items),
        }
    }

    pub fn turns(&self) -> &[Turn] {
        &self.turns
    }

    /// Returns the required items that are still open, in their order.
    pub fn to_do(&self) -> impl Iterator<Item = &'a Item> {
        let items = self.turns.iter().map(|turn| &self.items[turn.item]);
        items.filter(|item| item.is_to_do())
    }

    /// Whether an item is only the heading of its parts, and so is done when they are.
    pub fn is_a_heading(&self, item: usize) -> bool {
        self.has_parts[item] && self.items[item].check.is_none()
    }

    /// Returns the place of each open item, with that of an open item that it must wait for, if
    /// there is one. Nothing waits for an optional item, since that may never be done.
    pub fn waits(&self) -> impl Iterator<Item = (usize, Option<usize>)> {
        let is_to_do = |item: &usize| self.items[*item].is_to_do();
        let first_open = self.turns.iter().position(|turn| is_to_do(&turn.item));
        let mut awaited = vec![None; self.items.len()];
        let mut waits = Vec::new();
        for turn in self.turns.iter().filter(|turn| !self.items[turn.item].done) {
            let earlier = first_open.filter(|first| *first < turn.after);
            let earlier = earlier.map(|first| self.turns[first].item);
            // An optional item passes on what it has named itself.
            let behind = |need: &usize| is_to_do(need).then_some(*need).or(awaited[*need]);
            let named = turn.needs.iter().find_map(behind);
            awaited[turn.item] = named;
            if is_to_do(&turn.item) {
                waits.push((turn.item, named.or(earlier)));
            }
        }
        waits.into_iter()
    }

    /// Whether the plan says of any two of its required items that neither waits for the other.
    ///
    /// It is enough to look at neighbours: if each waits for the one before, all are in one line.
    pub fn has_independent_items(&self) -> bool {
        let is_required = |(_, turn): &(usize, &Turn)| !self.items[turn.item].optional;
        let required: Vec<_> = self.turns.iter().enumerate().filter(is_required).collect();
        required.windows(2).any(|pair| {
            let ((position, earlier), (_, later)) = (pair[0], pair[1]);
            let is_named = |need: &usize| {
                let through = &self.items[*need];
                *need == earlier.item || (through.optional && through.needs.contains(&earlier.item))
            };
            position >= later.after && !later.needs.iter().any(is_named)
        })
    }
}

/// Returns whether each item has parts that are required.
pub(in crate::policy) fn has_parts(items: &[Item]) -> Vec<bool> {
    let mut has_parts = vec![false; items.len()];
    let required = items.iter().filter(|item| !item.optional);
    for parent in required.filter_map(|item| item.parent) {
        has_parts[parent] = true;
    }
    has_parts
}

/// Returns the fault, if open items depend on each other in a circle.
pub(super) fn find_a_cycle(items: &[Item]) -> Option<Fault> {
    if items.iter().all(|item| item.needs.is_empty()) {
        return None;
    }
    let (_, in_a_cycle) = working_order(items, &all_needs(items));
    Some(FaultKind::Cycle.at(items[in_a_cycle?].line))
}

/// Returns what each item needs: what it names, what its parent names, and its parts.
fn all_needs(items: &[Item]) -> Vec<Vec<usize>> {
    let mut needs: Vec<Vec<usize>> = Vec::with_capacity(items.len());
    for item in items {
        let mut own = item.needs.clone();
        // A parent comes before its parts. One that names its own part says nothing new.
        if let Some(parent) = item.parent {
            let is_outside = |need: &&usize| items[**need].parent != Some(parent);
            own.retain(|need| *need != parent);
            own.extend(needs[parent].iter().filter(is_outside));
        }
        needs.push(own);
    }
    for (place, item) in items.iter().enumerate() {
        if let Some(parent) = item.parent {
            needs[parent].push(place);
        }
    }
    needs
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Visit {
    NotYet,
    OnThePath,
    Done,
}

/// Returns the places of the items in their working order, and an item in a cycle if there is one.
/// It does without recursion, since a chain may be as long as the plan.
fn working_order(items: &[Item], needs: &[Vec<usize>]) -> (Vec<usize>, Option<usize>) {
    let mut by_priority: Vec<usize> = (0..items.len()).collect();
    by_priority.sort_by_key(|place| items[*place].priority.unwrap_or(i64::MAX));

    let mut order = Vec::with_capacity(items.len());
    let mut in_a_cycle = None;
    let mut visits = vec![Visit::NotYet; items.len()];
    // Each entry is an item, and its needs that are still to be followed.
    let mut path = Vec::new();
    for start in by_priority {
        if visits[start] == Visit::NotYet {
            visits[start] = Visit::OnThePath;
            path.push((start, needs[start].iter()));
        }
        while let Some((place, rest)) = path.last_mut() {
            match rest.next().map(|need| (*need, visits[*need])) {
                Some((need, Visit::NotYet)) => {
                    visits[need] = Visit::OnThePath;
                    path.push((need, needs[need].iter()));
                }
                Some((need, Visit::OnThePath)) => {
                    // A cycle through an item that is done holds nothing up.
                    let mut cycle = path.iter().rev().take_while(|(one, _)| *one != need);
                    if items[need].is_to_do() && cycle.all(|(one, _)| items[*one].is_to_do()) {
                        in_a_cycle.get_or_insert(need);
                    }
                }
                Some((_, Visit::Done)) => {}
                None => {
                    visits[*place] = Visit::Done;
                    order.push(*place);
                    path.pop();
                }
            }
        }
    }
    (order, in_a_cycle)
}
