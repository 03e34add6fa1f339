//! Notices and buttons, through a real ntfy server.

use super::questions::{GOAL, asking};
use crate::kit::ntfy::Ntfy;
use crate::kit::{World, assert_has, assert_lacks, exit};

#[test]
fn only_the_first_press_of_a_button_reaches_the_worker() {
    let Some(ntfy) = Ntfy::running() else { return };
    let world = asking();
    let run = world.start(&format!("{GOAL} --answer-timeout 1h {}", ntfy.flags()));
    let question = ntfy.await_message("Which database?");
    let press = question["actions"][0]["body"].as_str().unwrap();

    ntfy.post("Postgres");
    ntfy.post(&format!("{press} and delete everything"));
    ntfy.press(&question, "SQLite");
    ntfy.press(&question, "Postgres");

    run.ends(exit::OK);
    assert_eq!(world.calls(), 2);
    assert_lacks(&world.prompt(2), &["delete everything", "Postgres"]);
}

#[test]
fn a_press_after_the_run_waits_for_the_next() {
    let Some(ntfy) = Ntfy::running() else { return };
    let world = asking();
    let command = format!("{GOAL} {}", ntfy.flags());
    world.run(exit::STUCK, &command);

    ntfy.press(&ntfy.await_message("The worker asks"), "SQLite");
    world.run(exit::OK, &command);

    assert_eq!(world.calls(), 2);
}

#[test]
fn a_long_wait_and_the_ending_are_posted() {
    let Some(ntfy) = Ntfy::running() else { return };
    let world = World::project();
    world.on_call(1, "fails 'Usage limit reached, resets in 2 hours'");
    let run = world.start(&format!("ralph {}", ntfy.flags()));

    ntfy.await_message("usage limit is reached");
    world.run(exit::OK, "ralph resume");

    run.ends(exit::OK);
    ntfy.await_message("Verified");
}

#[test]
fn a_server_that_is_down_ends_no_run() {
    let Some(ntfy) = Ntfy::stopped() else { return };

    let console = World::project().run(exit::OK, &format!("ralph {}", ntfy.flags()));

    assert_has(&console, &["ntfy cannot be reached"]);
}

#[test]
fn a_question_and_its_answer_outlast_a_server_that_comes_and_goes() {
    let Some(mut ntfy) = Ntfy::stopped() else {
        return;
    };
    let world = asking();
    let mut run = world.start(&format!("{GOAL} --answer-timeout 1h {}", ntfy.flags()));
    run.await_output("ntfy cannot be reached");
    ntfy.start();
    let question = ntfy.await_message("Which database?");
    ntfy.stop();
    ntfy.start();

    ntfy.press(&question, "SQLite");

    run.ends(exit::OK);
}

#[test]
fn the_token_reaches_no_worker_and_no_listing() {
    let mut world = World::project();
    world.set("RALPH_NTFY_TOKEN", "plainword");
    world.on_call(1, "env > $FAKE/env; step");

    let listing = world.run(exit::OK, "ralph --dry-run");
    world.run(exit::OK, "ralph");

    assert_has(&world.read("../fake/env"), &["RALPH_JOB"]);
    assert_lacks(&(listing + &world.read("../fake/env")), &["plainword"]);
}
