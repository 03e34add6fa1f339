//! Puts the tests of one version of a Rust file, the donor, on the code of another, the host.

use std::collections::{BTreeMap, HashMap, VecDeque};

use super::doctests::{doctests_in, with_doctests};
use super::outline::{Body, COMMENT, Item, MODULE_DOCS};

/// The doctests of the items at each path. Several items can share one, such as `impl` blocks.
type Doctests<'a> = HashMap<String, VecDeque<Vec<Vec<&'a str>>>>;

/// Returns the host's code with the donor's tests and doctests.
pub fn graft(host: &Body, donor: &Body, line_end: &str) -> Body {
    let mut doctests = Doctests::new();
    for (path, item) in donor.items_by_path() {
        let own = doctests_in(&item.text);
        if !item.is_test && !own.is_empty() {
            doctests.entry(path).or_default().push_back(own);
        }
    }
    let mut mix = graft_items(host, donor, line_end);
    graft_doctests(&mut mix, "", &mut doctests, line_end);
    mix
}

/// Puts an item that changed sides on the same side in both versions, so that no mix has it twice.
///
/// Tests that lost their attributes are still tests. A helper that the code took over is code.
pub fn agree_on_sides(old: &mut Body, new: &mut Body) {
    let old_places = places_by_key(old);
    for (key, places) in places_by_key(new) {
        let (Some([old_place]), [new_place]) = (old_places.get(&key).map(Vec::as_slice), &*places)
        else {
            continue;
        };
        let old_item = &mut old.items[*old_place];
        let new_item = &mut new.items[*new_place];
        if old_item.is_test != new_item.is_test {
            let is_test = old_item.is_test && is_still_test(old_item, new_item);
            old_item.is_test = is_test;
            new_item.is_test = is_test;
        }
        if !old_item.is_test
            && let (Some(old_body), Some(new_body)) = (&mut old_item.body, &mut new_item.body)
        {
            agree_on_sides(old_body, new_body);
        }
    }
}

fn is_still_test(old: &Item, new: &Item) -> bool {
    let has_condition = new.tokens.contains("# [cfg") || new.tokens.contains("# [path");
    let may_be_hidden = old.declared_module().is_some() && (has_condition || new.body.is_some());
    old.holds_test_cases() || may_be_hidden
}

fn places_by_key(body: &Body) -> HashMap<String, Vec<usize>> {
    let mut places = HashMap::<String, Vec<usize>>::new();
    for (place, item) in body.items.iter().enumerate() {
        places.entry(item.key.clone()).or_default().push(place);
    }
    places
}

/// Returns, for each of the donor's items, the place of the same item among the host's.
fn counterparts(host: &Body, donor: &Body) -> Vec<Option<usize>> {
    let mut places = HashMap::<(&str, bool), VecDeque<usize>>::new();
    for (place, item) in host.items.iter().enumerate() {
        if item.key != COMMENT {
            places
                .entry((&item.key, item.is_test))
                .or_default()
                .push_back(place);
        }
    }
    let items = donor.items.iter();
    items
        .map(|item| {
            places
                .get_mut(&(item.key.as_str(), item.is_test))?
                .pop_front()
        })
        .collect()
}

fn graft_items(host: &Body, donor: &Body, line_end: &str) -> Body {
    let counterparts = counterparts(host, donor);
    let twins: HashMap<usize, &Item> = counterparts
        .iter()
        .zip(&donor.items)
        .filter_map(|(place, item)| Some(((*place)?, item)))
        .collect();
    let mut additions = additions(host, donor, &counterparts);

    let mut items = Vec::new();
    for place in 0..=host.items.len() {
        for added in additions.remove(&place).unwrap_or_default() {
            let indent = host.items.first().unwrap_or(added).indent();
            items.push(added.fitted(indent, line_end));
        }
        if let Some(own) = host.items.get(place) {
            items.extend(graft_item(own, twins.get(&place).copied(), line_end));
        }
    }

    let frame = if host.items.is_empty() && !items.is_empty() {
        donor
    } else {
        host
    };
    Body {
        opening: frame.opening.clone(),
        closing: frame.closing.clone(),
        items,
    }
}

/// Returns what becomes of one of the host's items, given the donor's version of it.
fn graft_item(own: &Item, twin: Option<&Item>, line_end: &str) -> Option<Item> {
    let mut item = own.clone();
    if own.is_test {
        let twin = twin?;
        if twin.all_tokens() != own.all_tokens() {
            item = twin.fitted(own.indent(), line_end);
            item.gap = own.gap.clone();
        }
    } else if let Some(body) = &own.body {
        let empty = Body::default();
        let donor = twin.and_then(|twin| twin.body.as_ref()).unwrap_or(&empty);
        let mut mix = graft_items(body, donor, line_end);
        if mix.items.is_empty() && !body.items.is_empty() {
            mix.closing.clear();
        }
        item.body = Some(mix);
    }
    Some(item)
}

/// Returns the donor's tests that the host lacks, by the place of the item that they go before.
fn additions<'a>(
    host: &Body,
    donor: &'a Body,
    counterparts: &[Option<usize>],
) -> BTreeMap<usize, Vec<&'a Item>> {
    let last_code = donor
        .items
        .iter()
        .rposition(|item| !item.is_test && item.key != COMMENT);
    // No item may stand before a module's own comments and attributes.
    let is_preamble = |item: &Item| item.key == MODULE_DOCS || item.key.starts_with('#');
    let first_free = host
        .items
        .iter()
        .rposition(is_preamble)
        .map_or(0, |last| last + 1);

    let mut additions = BTreeMap::<usize, Vec<&Item>>::new();
    let mut after_previous = 0;
    for (index, item) in donor.items.iter().enumerate() {
        if let Some(place) = counterparts[index] {
            after_previous = place + 1;
            continue;
        }
        let has_module_doctests = item.key == MODULE_DOCS && !doctests_in(&item.text).is_empty();
        if !item.is_test && !has_module_doctests {
            continue;
        }
        let place = if is_preamble(item) {
            first_free
        } else if last_code.is_none_or(|last| index > last) {
            host.items.len()
        } else {
            after_previous.max(first_free)
        };
        additions.entry(place).or_default().push(item);
    }
    additions
}

fn graft_doctests(body: &mut Body, parent: &str, doctests: &mut Doctests, line_end: &str) {
    for item in body.items.iter_mut().filter(|item| !item.is_test) {
        let path = format!("{parent}{}", item.key);
        let donated = doctests.get_mut(&path).and_then(VecDeque::pop_front);
        let donated = donated.unwrap_or_default();
        if donated != doctests_in(&item.text) {
            item.text = with_doctests(item, &donated, line_end);
        }
        if let Some(inner) = &mut item.body {
            graft_doctests(inner, &format!("{path}/"), doctests, line_end);
        }
    }
    // A comment may have held nothing but a doctest.
    body.items.retain(|item| !item.text.is_empty());
}
