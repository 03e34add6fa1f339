//! The worker's session, which continues from loop to loop.

use crate::kit::{World, assert_has, assert_lacks, exit};

#[test]
fn the_second_loop_resumes_the_session_of_the_first() {
    let world = World::project();

    world.run(exit::BUDGET, "ralph --max-loops 2");

    let status = world.status();
    let session = status["session_id"].as_str().unwrap();
    assert_has(&world.args(2), &[&format!("--resume\n{session}")]);
    assert_has(&world.read(".claude_session_id"), &[session]);
}

#[test]
fn an_expired_session_is_replaced_and_the_history_gives_each_reason() {
    let world = World::project();
    world.run(exit::BUDGET, "ralph --max-loops 2");

    world.run(exit::OK, "ralph --session-expiry 1ms");

    assert_has(&world.args(3), &["--session-id"]);
    let history = world.read(".ralph_session_history");
    assert_has(&history, &["session_expired", "project_complete"]);
}

#[test]
fn no_continue_resumes_no_session() {
    let world = World::project();

    world.run(exit::OK, "ralph --no-continue");

    assert_lacks(&world.args(2), &["--resume"]);
}
