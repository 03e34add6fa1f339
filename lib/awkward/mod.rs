//! Awkward texts, for the tests of parsers.

mod parsers;

use std::time::Duration;

use nix::time::{ClockId, clock_gettime};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// Fragments that mean something to one parser or another.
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

/// Makes a property test try the same cases on every run.
pub(crate) fn config() -> ProptestConfig {
    ProptestConfig {
        cases: 1500,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Generates a jumble of the fragments, with a few random characters among them.
pub(crate) fn text() -> impl Strategy<Value = String> {
    let fragment = prop::sample::select(&PIECES[..]).prop_map(String::from);
    let piece = prop_oneof![4 => fragment, 1 => ".{0,3}"];
    prop::collection::vec(piece, 0..40).prop_map(|pieces| pieces.concat())
}

/// Fails if a parser takes more than linear time on any fragment, or mix of them, that is repeated.
pub(crate) fn assert_linear(parse: impl Fn(&str)) {
    const MIXES: usize = 10;
    const ATTEMPTS: usize = 3;

    let mut random = fastrand::Rng::with_seed(7);
    let mut pieces = PIECES.map(String::from).to_vec();
    for _ in 0..MIXES {
        let mix = [(); 3].map(|()| PIECES[random.usize(..PIECES.len())]);
        pieces.push(mix.concat());
    }
    for piece in pieces {
        let is_linear = (0..ATTEMPTS).any(|_| grows_linearly(&parse, &piece));
        assert!(is_linear, "the parser is slow on {piece:?}");
    }
}

/// Compares this thread's processor time on two sizes, so a slow or busy machine changes nothing.
/// With 16 times the input, a linear parser takes 16 times as long, and a quadratic one 256 times.
fn grows_linearly(parse: impl Fn(&str), piece: &str) -> bool {
    const CLOCK_NOISE: Duration = Duration::from_micros(200);

    let now = || Duration::from(clock_gettime(ClockId::CLOCK_THREAD_CPUTIME_ID).unwrap());
    let cost = |bytes: usize| {
        let text = piece.repeat(bytes / piece.len());
        let start = now();
        parse(&text);
        now() - start
    };
    cost(16_000) < (cost(1_000) + CLOCK_NOISE) * 64
}
