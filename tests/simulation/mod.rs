//! Whole nights in memory, decided by the very core and scheduler that users run.
//!
//! Only the world is fake. `scene` draws a night from a seed, `night` stands in for the engine's
//! scheduler and `steps` for its driver, and `witness` holds what happens against Ralph's promises.
//!
//! ```sh
//! RALPH_SIMULATION_SEEDS=10000 cargo test simulation
//! RALPH_SIMULATION_SEED=42 cargo test simulation -- --nocapture   # prints that night's events
//! ```

mod files;
mod night;
mod scene;
mod steps;
mod witness;
mod worker;

use std::collections::BTreeSet;
use std::panic;

use self::night::Night;

const USUAL_SEEDS: u64 = 1000;

/// What some night of the usual seeds must come to, or the simulation shows too little.
const EXPECTED_SIGHTS: [&str; 18] = [
    "verified",
    "unverified",
    "stuck",
    "budget",
    "needs_review",
    "stopped",
    "error",
    "a merge",
    "a conflict",
    "a split",
    "a wait",
    "a trial",
    "a crash in a trial",
    "a bent test",
    "an excused test",
    "a recovered landing",
    "a refused commit",
    "a blocked landing",
];

fn number_from(variable: &str) -> Option<u64> {
    let value = std::env::var(variable).ok()?;
    Some(value.parse().expect("it must be a number"))
}

#[test]
fn every_night_keeps_the_promises() {
    if let Some(seed) = number_from("RALPH_SIMULATION_SEED") {
        Night::new(seed).printing().play();
        return;
    }
    let mut sights = BTreeSet::new();
    for seed in 0..number_from("RALPH_SIMULATION_SEEDS").unwrap_or(USUAL_SEEDS) {
        match panic::catch_unwind(|| Night::new(seed).play()) {
            Ok(seen) => sights.extend(seen),
            Err(_) => panic!("replay this night with RALPH_SIMULATION_SEED={seed}"),
        }
    }
    for sight in EXPECTED_SIGHTS {
        assert!(sights.contains(sight), "no night has shown {sight}");
    }
}
