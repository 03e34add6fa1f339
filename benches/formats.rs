//! Reading a large plan in each format, in this process, as a run does after each loop.

use std::hint::black_box;

use ralph::policy::plan::Plan;
use serde_json::{Value, json};

use crate::measure::{median_time, milliseconds, report};

const TEXT: &str = "Add the model, with `code` and a few more words, in src/models/item.py";
const ITEMS_IN_A_GROUP: usize = 10;

/// Makes a plan with this many items.
type Generator = fn(usize) -> String;

const FORMATS: [(&str, Generator); 7] = [
    ("a task list", task_list),
    ("spec-kit", spec_kit),
    ("Kiro", kiro),
    ("OpenSpec", openspec),
    ("ralphex", ralphex),
    ("prd.json", stories),
    ("Task Master", task_master),
];

pub fn reading_each_format() {
    for (name, generate) in FORMATS {
        let time_for = |items: usize| {
            let text = generate(items);
            assert_eq!(Plan::parse(&text, &[]).count().total, items, "{name}");
            milliseconds(median_time(5, || _ = black_box(Plan::parse(&text, &[]))))
        };
        report(
            &format!("Reading {name} with 10,000 items, and with 100,000"),
            format!("{}, {}", time_for(10_000), time_for(100_000)),
        );
    }
}

/// Joins what `item` writes for each item, given the number of its group and its place in that.
fn in_groups(items: usize, item: impl Fn(usize, usize) -> String) -> String {
    let write = |place| item(place / ITEMS_IN_A_GROUP + 1, place % ITEMS_IN_A_GROUP);
    (0..items).map(write).collect()
}

fn task_list(items: usize) -> String {
    in_groups(items, |_, _| format!("- [ ] {TEXT}\n"))
}

fn spec_kit(items: usize) -> String {
    in_groups(items, |phase, place| match place {
        0 => format!("\n## Phase {phase}\n\n- [ ] T{phase}0 {TEXT}\n"),
        9 => format!("- [ ] T{phase}9 [US1] {TEXT} (depends on T{phase}1, T{phase}2)\n"),
        _ => format!("- [ ] T{phase}{place} [P] [US1] {TEXT}\n"),
    })
}

fn kiro(items: usize) -> String {
    in_groups(items, |task, place| match place {
        0 => format!("- [ ] {task}. {TEXT}\n"),
        _ => format!("  - [ ] {task}.{place} {TEXT}\n    - {TEXT}\n    - _Requirements: 1.2_\n\n"),
    })
}

fn openspec(items: usize) -> String {
    in_groups(items, |group, place| match place {
        0 => format!("\n## {group}. Group\n\n- [ ] {group}.0 {TEXT}\n"),
        _ => format!("- [ ] {group}.{place} {TEXT}\n"),
    })
}

fn ralphex(items: usize) -> String {
    in_groups(items, |task, place| match place {
        0 => format!("\n### Task {task}: The model\n\n- [ ] {TEXT}\n"),
        _ => format!("- [ ] {TEXT}\n"),
    })
}

fn stories(items: usize) -> String {
    let story = |number: usize| {
        json!({
            "id": format!("US-{number}"),
            "title": "Add the model",
            "description": TEXT,
            "acceptanceCriteria": ["It has a name", "The tests pass"],
            "priority": number,
            "passes": false,
            "notes": "",
        })
    };
    let stories = Value::from_iter((0..items).map(story));
    format!("{:#}", json!({ "userStories": stories }))
}

fn task_master(items: usize) -> String {
    let entry = |id: usize| {
        json!({
            "id": id,
            "title": "Add the model",
            "description": TEXT,
            "status": "pending",
            "dependencies": Vec::from_iter((id > 1).then(|| id - 1)),
        })
    };
    let task = |id| {
        let mut task = entry(id);
        task["subtasks"] = (1..ITEMS_IN_A_GROUP).map(entry).collect();
        task
    };
    let tasks = Value::from_iter((1..=items / ITEMS_IN_A_GROUP).map(task));
    format!("{:#}", json!({ "master": { "tasks": tasks } }))
}
