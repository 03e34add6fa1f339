//! No input makes a parser panic, or take more than linear time.

use std::hint::black_box;

use proptest::prelude::*;
use serde_json::{Value, json};

use crate::authoring::import::outline;
use crate::awkward;
use crate::policy::errors::Errors;
use crate::policy::failure::Failure;
use crate::policy::plan::Plan;
use crate::policy::{Time, answers, reset, secrets, shell, sides, signals};
use crate::room::letter;
use crate::worker::splitter::Splitter;

type Parser = fn(&str);

const PARSERS: [(&str, Parser); 13] = [
    ("plan", |text| _ = black_box(Plan::parse(text, &[]))),
    ("signals", |text| {
        _ = black_box(signals::read(text, &Value::Null, &["a\nb"]))
    }),
    ("errors", |text| _ = black_box(Errors::of(text))),
    ("failure", |text| {
        _ = black_box(Failure::classify(text, None))
    }),
    ("reset", |text| {
        _ = black_box(reset::stated(text, Time::UNIX_EPOCH, &chrono::Utc))
    }),
    ("shell", |text| {
        _ = black_box((shell::violation(text, &[], &[]), shell::allows(&[], text)))
    }),
    ("test", |text| _ = black_box(sides::text_of_test("a", text))),
    ("makefile", |text| {
        let read = |path: &str| (path == "Makefile").then(|| text.to_owned());
        black_box(sides::check_files("make test", &read));
    }),
    ("secrets", |text| _ = black_box(secrets::find(text, true))),
    ("splitter", |text| {
        Splitter::default().feed(text.as_bytes(), drop)
    }),
    ("letter", |text| _ = black_box(letter::Letter::parse(text))),
    ("outline", |text| _ = black_box(outline::items(text))),
    ("answer", |text| {
        _ = black_box(answers::parse::<Value>(text))
    }),
];

#[test]
fn no_parser_takes_more_than_linear_time() {
    for (name, parse) in PARSERS {
        println!("trying the parser `{name}`");
        awkward::assert_linear(parse);
    }
}

/// Returns events as a CLI may print them: as one array, or as lines with warnings between them.
fn printed(events: &[Value], as_array: bool) -> String {
    if as_array {
        return json!(events).to_string();
    }
    let line = |event| format!("a warning\n{event}\n");
    events.iter().map(line).collect()
}

proptest! {
    #![proptest_config(awkward::config())]

    #[test]
    fn no_input_panics(text in awkward::text()) {
        for (_, parse) in PARSERS {
            parse(&text);
        }
    }

    #[test]
    fn events_are_found_wherever_a_read_ends(
        texts in prop::collection::vec(awkward::text(), 1..4),
        read_size in 1..50_usize,
        as_array: bool,
    ) {
        let events: Vec<Value> = texts.iter().map(|text| json!({ "type": text })).collect();
        let mut splitter = Splitter::default();
        let mut found = Vec::new();
        for piece in printed(&events, as_array).as_bytes().chunks(read_size) {
            splitter.feed(piece, |event| found.push(event));
        }
        prop_assert_eq!(found, events);
    }
}
