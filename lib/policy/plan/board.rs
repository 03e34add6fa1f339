//! A plan's items as tasks, for a run that works them side by side.

use std::collections::HashMap;

use super::agenda::Agenda;
use super::{Item, MAX_ITEM_BYTES, Plan};
use crate::policy::tasks::{Status, Task};
use crate::text;

/// How many words of an item's text its task's id has, if the item has no label.
const WORDS_IN_AN_ID: usize = 2;
const MAX_ID_START_BYTES: usize = 20;

/// Returns a task for each item that is ticked or required, in their working order. A heading,
/// which has no work of its own, gets none. An open task depends on one that it must wait for.
pub fn tasks(plan: &Plan) -> Vec<Task> {
    let agenda = Agenda::of(plan);
    let ids = ids(&plan.items);
    let waits: HashMap<usize, Option<usize>> = agenda.waits().collect();
    let mut ranks = vec![0; plan.items.len()];
    for (rank, turn) in agenda.turns().iter().enumerate() {
        ranks[turn.item] = rank;
    }

    let mut tasks = Vec::new();
    for (place, item) in plan.items.iter().enumerate() {
        if agenda.is_a_heading(place) || (item.optional && !item.done) {
            continue;
        }
        let awaited = waits.get(&place).copied().flatten();
        let task = Task {
            status: match item.done {
                true => Status::Completed,
                false => Status::Pending,
            },
            verify_cmd: item.check.clone(),
            depends_on: Vec::from_iter(awaited.map(|other| ids[other].clone())),
            item: Some(place + 1),
            ..Task::new(&ids[place], &text::line(&item.text, MAX_ITEM_BYTES))
        };
        tasks.push((ranks[place], task));
    }
    tasks.sort_by_key(|(rank, _)| *rank);
    tasks.into_iter().map(|(_, task)| task).collect()
}

/// Returns an id for each item, such as `T012-9f2a` or `parse-sizes-01c4`.
///
/// It ends in a digest of the text, and holds no number. So a task keeps its branch when items are
/// added above it, and is not taken for the task of another plan.
pub fn ids(items: &[Item]) -> Vec<String> {
    let mut taken = HashMap::<String, usize>::new();
    let mut ids = Vec::new();
    for item in items {
        let digest = text::digest(&item.text) as u16;
        let id = format!("{}-{digest:04x}", start_of_the_id(item));
        let count = taken.entry(id.clone()).or_default();
        *count += 1;
        ids.push(match count {
            1 => id,
            later => format!("{id}-{later}"),
        });
    }
    ids
}

fn start_of_the_id(item: &Item) -> String {
    let (name, most_words) = match &item.label {
        Some(label) => (label.clone(), usize::MAX),
        None => (item.text.replace("[P]", "").to_lowercase(), WORDS_IN_AN_ID),
    };
    let words = name.split(|character: char| !character.is_ascii_alphanumeric());
    let words = words.filter(|word| !word.is_empty()).take(most_words);
    let mut start = words.collect::<Vec<_>>().join("-");
    start.truncate(MAX_ID_START_BYTES);
    match start.trim_end_matches('-') {
        "" => "item".to_owned(),
        start => start.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ids_of(text: &str) -> Vec<String> {
        let tasks = tasks(&Plan::parse(text, &[]));
        tasks.into_iter().map(|task| task.id).collect()
    }

    #[test]
    fn a_task_keeps_its_id_when_an_item_is_added_above_it() {
        assert_eq!(ids_of("- [ ] b")[0], ids_of("- [ ] a\n- [ ] b")[1]);
    }

    #[test]
    fn items_with_one_text_have_ids_of_their_own() {
        let ids = ids_of("- [ ] Run the tests\n- [ ] Run the tests");
        assert_eq!(ids[1], format!("{}-2", ids[0]));
    }

    #[test]
    fn an_id_is_safe_as_the_name_of_a_branch() {
        for id in ids_of("- [ ] 1.2 a\n- [ ] [P] ../; rm\n- [ ] 割引") {
            assert_eq!(text::slug(&id), id);
        }
    }
}
