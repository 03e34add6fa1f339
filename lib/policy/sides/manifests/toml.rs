//! Transplants entries between two versions of a TOML file.

use std::collections::BTreeSet;

use toml_edit::{ArrayOfTables, DocumentMut, Item, Table, TableLike};

use super::{KeyPath, layout};

pub fn transplant(host: &str, donor: &str, entries: &[KeyPath]) -> Option<String> {
    let mut mix: DocumentMut = host.parse().ok()?;
    let donor: DocumentMut = donor.parse().ok()?;
    for keys in entries {
        transplant_entry(mix.as_table_mut(), donor.as_table(), keys);
    }
    Some(layout::with_line_ends(
        &mix.to_string(),
        layout::line_end(host),
    ))
}

fn transplant_entry(host: &mut dyn TableLike, donor: &dyn TableLike, keys: &[&str]) {
    match keys {
        [] => {}
        [key] => replace(host, key, donor.get(key)),
        ["*", inner @ ..] => {
            let entries = host.iter().chain(donor.iter());
            let keys: BTreeSet<String> = entries.map(|(key, _)| key.to_owned()).collect();
            for key in keys {
                descend(host, donor, &key, inner);
            }
        }
        [key, inner @ ..] => descend(host, donor, key, inner),
    }
}

fn replace(host: &mut dyn TableLike, key: &str, donated: Option<&Item>) {
    match (host.get_mut(key), donated) {
        (_, None) => _ = host.remove(key),
        (Some(own), Some(donated)) if meaning(own) == meaning(donated) => {}
        (_, Some(donated)) => _ = host.insert(key, donated.clone()),
    }
}

fn meaning(item: &Item) -> Option<toml::Table> {
    let mut document = DocumentMut::new();
    document.insert("item", item.clone());
    toml::from_str(&document.to_string()).ok()
}

/// Transplants the entry `inner` of the table at `key`.
fn descend(host: &mut dyn TableLike, donor: &dyn TableLike, key: &str, inner: &[&str]) {
    let donated = donor.get(key);
    if let Some(targets) = host.get_mut(key).and_then(Item::as_array_of_tables_mut) {
        if let Some(donated) = donated.and_then(Item::as_array_of_tables) {
            transplant_by_name(targets, donated, &inner[1..]);
        }
        return;
    }

    let empty = Table::new();
    let donated = donated.and_then(Item::as_table_like).unwrap_or(&empty);
    if let Some(own) = host.get_mut(key) {
        if let Some(own) = own.as_table_like_mut() {
            transplant_entry(own, donated, inner);
        }
        return;
    }

    let mut added = Table::new();
    added.set_implicit(true);
    transplant_entry(&mut added, donated, inner);
    if !added.is_empty() {
        host.insert(key, Item::Table(added));
    }
}

/// Transplants an entry between the tables that have the same name, such as two `[[bin]]`.
fn transplant_by_name(host: &mut ArrayOfTables, donor: &ArrayOfTables, keys: &[&str]) {
    fn name(table: &Table) -> Option<&str> {
        table.get("name")?.as_str()
    }
    for own in host.iter_mut() {
        if let Some(donated) = donor.iter().find(|table| name(table) == name(own)) {
            transplant_entry(own, donated, keys);
        }
    }
}
