use rstest::rstest;

use super::Breaker::*;
use super::*;

/// One loop of a worker.
#[derive(Clone, Copy)]
enum Did {
    Nothing,
    NothingAndSaidLittle,
    HandOver,
    /// Undid its last change, or made it again.
    Flip,
    Edit,
    EditAndSaidLittle,
    EditAndFail(&'static str),
    Tick,
}
use Did::*;

const TAX: Did = EditAndFail("error: the tax is wrong");
const CART: Did = EditAndFail("error: the cart is wrong");

fn breaker_after(loops: &[Did]) -> Breaker {
    let mut tally = Tally::default();
    let mut fingerprint = 0;
    for (number, did) in loops.iter().enumerate() {
        let after = match did {
            Edit | EditAndSaidLittle | EditAndFail(_) => 100 + number as u64,
            Flip => fingerprint ^ 1,
            _ => fingerprint,
        };
        let mut edits = Edits::default();
        if matches!(did, Tick) {
            edits.ticked.push(format!("item {number}"));
        }
        tally.see_call(fingerprint, after, &edits);
        fingerprint = after;

        let said_little = matches!(did, NothingAndSaidLittle | EditAndSaidLittle);
        tally.close_loop(&Judgement {
            errors: match did {
                EditAndFail(line) => Errors::of(line),
                _ => Errors::default(),
            },
            output: if said_little { 10 } else { 1000 },
            excused: matches!(did, HandOver),
        });
    }
    tally.breaker()
}

#[rstest]
#[case::one(&[Nothing], Closed)]
#[case::two(&[Nothing; 2], HalfOpen)]
#[case::three(&[Nothing; 3], Open)]
#[case::ended_by_an_edit(&[Nothing, Nothing, Edit], Closed)]
#[case::ended_by_a_tick(&[Nothing, Nothing, Tick, Nothing, Nothing], HalfOpen)]
fn three_idle_loops_in_a_row_open_it(#[case] loops: &[Did], #[case] expected: Breaker) {
    assert_eq!(breaker_after(loops), expected);
}

#[rstest]
#[case::without_progress(&[Edit, NothingAndSaidLittle], HalfOpen)]
#[case::with_progress(&[Edit, EditAndSaidLittle], Closed)]
fn an_idle_loop_whose_output_dwindled_counts_twice(
    #[case] loops: &[Did],
    #[case] expected: Breaker,
) {
    assert_eq!(breaker_after(loops), expected);
}

#[test]
fn a_hand_over_raises_no_count() {
    assert_eq!(breaker_after(&[Nothing, HandOver, HandOver]), Closed);
}

#[test]
fn flipping_between_two_states_is_no_progress() {
    assert_eq!(breaker_after(&[Flip; 4]), Open);
}

#[rstest]
#[case::three(&[TAX; 3], Closed)]
#[case::four(&[TAX; 4], HalfOpen)]
#[case::five(&[TAX; 5], Open)]
#[case::a_step_between(&[TAX, TAX, TAX, Tick, TAX], Closed)]
#[case::alternating(&[TAX, CART, TAX, CART, TAX, CART, TAX, CART, TAX], Open)]
fn five_loops_with_the_same_errors_open_it(#[case] loops: &[Did], #[case] expected: Breaker) {
    assert_eq!(breaker_after(loops), expected);
}

#[rstest]
#[case::just_past_the_limit(&[Edit; 31], Closed)]
#[case::three_loops_past_it(&[Edit; 33], Open)]
fn edits_alone_stop_counting_after_a_long_stall(#[case] loops: &[Did], #[case] expected: Breaker) {
    assert_eq!(breaker_after(loops), expected);
}

#[test]
fn fewer_errors_than_ever_is_a_step() {
    let mut tally = Tally::default();
    let progress = [5, 5, 4, 6, 4, 3].map(|failures| {
        tally.see_check(false, &Errors::of(&format!("{failures} failed")));
        let progress = tally.has_progress();
        tally.close_loop(&Judgement::default());
        progress
    });
    assert_eq!(progress, [false, false, true, false, false, true]);
}
