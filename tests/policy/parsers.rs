//! No input makes a parser panic, or take more than linear time.

use std::hint::black_box;
use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use proptest::prelude::*;
use ralph::authoring::import::outline;
use ralph::policy::errors::Errors;
use ralph::policy::failure::Failure;
use ralph::policy::plan::Plan;
use ralph::policy::{reset, secrets, shell, signals, suspects, test_files};
use ralph::room::letter;
use ralph::worker::splitter::Splitter;
use serde_json::Value;

use super::{at, seeded};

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
        _ = black_box(reset::stated(
            text,
            at("2026-01-01T00:00:00Z"),
            &chrono::Utc,
        ))
    }),
    ("shell", |text| {
        _ = black_box((shell::violation(text, &[], &[]), shell::allows(&[], text)))
    }),
    ("tests", |text| {
        _ = black_box(test_files::group_skips("a_test.rs", text))
    }),
    ("makefile", |text| {
        _ = black_box(suspects::entry("Makefile", text, "test"))
    }),
    ("secrets", |text| _ = black_box(secrets::find(text, true))),
    ("splitter", |text| {
        Splitter::default().feed(text.as_bytes(), drop)
    }),
    ("letter", |text| _ = black_box(letter::Letter::parse(text))),
    ("outline", |text| _ = black_box(outline::items(text))),
    ("answer", |text| {
        _ = black_box(ralph::policy::answers::parse::<Value>(text))
    }),
];

const PIECES: [&str; 34] = [
    "\n",
    "\r\n",
    " ",
    "- [ ] a\n",
    "- ",
    "# ",
    "```",
    "---\n",
    "---RALPH_STATUS---\n",
    "STATUS: ",
    "error: ",
    "99999999999 failed",
    "resets ",
    "25:61pm",
    "in 9d",
    "{",
    "}",
    "{\"a\":",
    "[",
    "\"",
    "'",
    "\\",
    "${A:-",
    "A=$A",
    "<<E\n",
    "; ",
    "  - title: x\n",
    "token: ",
    "#[test]\nfn a",
    "test:",
    "写",
    "🎉",
    "\u{1b}[",
    "<!--",
];

fn awkward_text() -> impl Strategy<Value = String> {
    prop::collection::vec(
        prop_oneof![4 => prop::sample::select(&PIECES[..]).prop_map(String::from), 1 => ".{0,3}"],
        0..40,
    )
    .prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn no_input_panics(text in awkward_text()) {
        PARSERS.iter().for_each(|(_, parse)| parse(&text));
    }

    #[test]
    fn events_are_found_wherever_a_read_ends(texts in prop::collection::vec(awkward_text(), 1..4), size in 1..50_usize, as_array: bool) {
        let events: Vec<Value> = texts.iter().map(|text| serde_json::json!({ "type": text })).collect();
        let output = if as_array { Value::from(events.clone()).to_string() } else { events.iter().map(|event| format!("a warning\n{event}\n")).collect() };
        let (mut splitter, mut found) = (Splitter::default(), Vec::new());
        output.as_bytes().chunks(size).for_each(|chunk| splitter.feed(chunk, |event| found.push(event)));
        prop_assert_eq!(found, events);
    }
}

/// Compares this thread's processor time on two sizes, so a slow or busy machine changes nothing.
/// With 16 times the input, a linear parser takes 16 times as long, and a quadratic one 256 times.
#[test]
fn no_parser_takes_more_than_linear_time() {
    let now = || Duration::from(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).unwrap());
    let mut random = fastrand::Rng::with_seed(7);
    let mixed: Vec<String> = (0..10)
        .map(|_| {
            (0..3)
                .map(|_| PIECES[random.usize(..PIECES.len())])
                .collect()
        })
        .collect();
    for (name, parse) in PARSERS {
        for piece in PIECES.into_iter().chain(mixed.iter().map(String::as_str)) {
            let cost = |bytes: usize| {
                let (text, start) = (piece.repeat(bytes / piece.len()), now());
                parse(&text);
                now() - start
            };
            let is_linear = || cost(16_000) < (cost(1000) + Duration::from_micros(200)) * 64;
            assert!((0..3).any(|_| is_linear()), "{name} is slow on {piece:?}");
        }
    }
}
