use crate::kit::{World, assert_has};

/// Sends a message in the middle of the first call. Returns the calls whose prompt held it.
fn send(mode: &str) -> (World, Vec<usize>) {
    let world = World::project();
    world.on_call(
        1,
        "hook SessionStart; gate go; hook PostToolUse; hook PostToolUse; step",
    );
    let run = world.start("ralph");
    world.await_gate(1);
    world.run(0, &format!("ralph steer --mode {mode} 'mind $(the) tabs'"));
    if mode != "interrupt" {
        world.open_gate("go");
    }
    run.ends(0);
    let heard = (1..=world.calls())
        .filter(|call| world.prompt(*call).contains("mind $(the) tabs"))
        .collect();
    (world, heard)
}

#[test]
fn steer_arrives_once_with_a_tool_result() {
    let (world, heard) = send("steer");
    assert_eq!(
        (
            world.read("../fake/calls/1/hooks").matches("tabs").count(),
            heard
        ),
        (1, vec![])
    );
}

#[test]
fn collect_arrives_in_the_next_loop() {
    let (world, heard) = send("collect");
    assert_eq!(
        (world.read("../fake/calls/1/hooks"), heard),
        (String::new(), vec![2])
    );
}

#[test]
fn a_followup_is_one_more_loop() {
    assert_eq!(send("followup").1, [4]);
}

#[test]
fn an_interrupt_ends_the_call_and_keeps_the_session() {
    let (world, heard) = send("interrupt");
    assert_eq!(heard, [2]);
    assert!(
        world.prompt(2).starts_with("# The owner interrupted")
            && world.args(2).contains("--resume")
    );
}

#[test]
fn a_message_waits_for_a_run_and_is_repeated_to_each_session() {
    let world = World::project();
    assert_has(
        &world.run(0, "ralph steer 'mind the tabs' --effort max"),
        &["the next run"],
    );
    world.run(0, "ralph --no-continue");
    assert_has(&world.prompt(3), &["said earlier", "mind the tabs"]);
    assert_has(&world.args(1), &["--effort\nmax"]);
}

#[test]
fn pause_and_stop_wait_for_the_call_and_stop_now_does_not() {
    let world = World::project();
    world.always("gate $n.go; step");
    world.run(1, "ralph pause");
    let mut run = world.start("ralph");
    world.await_gate(1);
    world.run(0, "ralph pause");
    world.run(0, "ralph --reset-session");
    world.open_gate("1.go");
    run.await_output("Loop 1");
    assert_eq!(
        (&world.status()["paused"], world.calls()),
        (&true.into(), 1)
    );
    world.run(0, "ralph resume");
    world.await_gate(2);
    assert_has(&world.prompt(2), &["hand-over notes"]);
    world.run(0, "ralph stop");
    world.open_gate("2.go");
    assert_has(&run.ends(130), &["2/3 items"]);

    let run = world.start("ralph");
    world.await_gate(3);
    world.run(0, "ralph stop --now");
    run.ends(130);
    assert!(!world.has("c"));
}
