//! The pure decisions, by tables and by seeded properties.

mod parsers;
mod reading;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ralph::policy::Time;

fn at(time: &str) -> Time {
    time.parse().unwrap()
}

fn seeded(cases: u32) -> ProptestConfig {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..Config::default()
    }
}
