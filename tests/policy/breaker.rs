use chrono::TimeDelta;
use proptest::prelude::*;
use ralph::policy::breaker::Breaker::*;
use ralph::policy::breaker::Tally;
use ralph::policy::errors::Errors;
use ralph::policy::limiter::{CallLog, Rate};
use ralph::policy::plan::Edits;

use super::{at, seeded};

/// A loop is letters: n reaches a new state, f flips between two, t ticks an item, x and y end with errors,
/// s gives a short answer, h is a hand-over, and `.` does nothing.
#[test]
fn the_state_follows_from_two_counts() {
    let table = [
        (".", Closed),
        (". .", HalfOpen),
        (". . .", Open),
        (". . n", Closed),
        (". . t . .", HalfOpen),
        ("n s", HalfOpen),
        ("n ns", Closed),
        (". h h h", Closed),
        ("f f f", HalfOpen),
        ("f f f f", Open),
        ("nx nx nx", Closed),
        ("nx nx nx nx", HalfOpen),
        ("nx nx nx nx nx", Open),
        ("nx nx nx tx nx", Closed),
        ("nx ny nx ny nx ny nx ny nx", Open),
        (&["n"; 31].join(" "), Closed),
        (&["n"; 33].join(" "), Open),
    ];
    for (loops, expected) in table {
        let (mut tally, mut state) = (Tally::default(), 0);
        for (number, did) in loops.split(' ').enumerate() {
            let after = if did.contains('n') {
                100 + number as u64
            } else {
                state ^ u64::from(did.contains('f'))
            };
            tally.see_call(
                state,
                after,
                &Edits {
                    ticked: Vec::from_iter(did.contains('t').then(|| number.to_string())),
                    ..Edits::default()
                },
            );
            let errors = did
                .chars()
                .filter(|c| "xy".contains(*c))
                .map(|c| format!("error: {c}!"))
                .collect::<String>();
            tally.close_loop(
                &Errors::of(&errors),
                if did.contains('s') { 10 } else { 1000 },
                did.contains('h'),
            );
            state = after;
        }
        assert_eq!(tally.breaker(), expected, "{loops}");
    }
}

#[test]
fn fewer_errors_than_ever_is_a_step() {
    let mut tally = Tally::default();
    let steps = [5, 5, 4, 6, 4, 3].map(|failures| {
        tally.see_check(false, &Errors::of(&format!("{failures} failed")), false);
        let progress = tally.has_progress();
        tally.close_loop(&Errors::default(), 0, false);
        progress
    });
    assert_eq!(steps, [false, false, true, false, false, true]);
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn never_more_than_n_calls_in_any_hour(limit in 1..20_u32, gaps in prop::collection::vec(0..900_000_i64, 1..120)) {
        let (mut log, mut now, mut starts) = (CallLog::default(), at("2026-01-01T00:00:00Z"), Vec::new());
        for gap in gaps {
            now += TimeDelta::milliseconds(gap);
            let in_hour = |now, slack| starts.iter().filter(|start| now - **start < TimeDelta::hours(1) + TimeDelta::seconds(slack)).count();
            if let Some(until) = log.blocked_until(now, Rate { calls_per_hour: limit, tokens_per_hour: None }) {
                prop_assert!(in_hour(now, 1) >= limit as usize, "a wait with calls to spare");
                now = until;
            }
            prop_assert!(in_hour(now, 0) < limit as usize);
            log.call(now);
            starts.push(now);
        }
    }
}
