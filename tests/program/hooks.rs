use crate::kit::{World, assert_has};

#[test]
fn each_hook_gets_its_event_and_none_ends_the_run() {
    let world = World::project();
    let record = ["on_start", "after_tool", "on_wait", "on_end"]
        .map(|hook| format!("{hook} = 'cat >> $FAKE/events'\n"))
        .concat();
    world.write("ralph.toml", format!("[hooks]\ntimeout = '1s'\n{record}before_loop = 'echo the weather'\nafter_loop = 'test -e b && exit 7; sleep 600'"));
    world.on_call(1, "hook PostToolUse make; fails 'API Error: 500'");
    assert_has(
        &world.run(0, "ralph"),
        &[
            "`after_loop` hook was ended",
            "`after_loop` hook failed with exit code 7",
        ],
    );
    assert_has(&world.prompt(2), &["the weather"]);
    let events: Vec<serde_json::Value> = world
        .read("../fake/events")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert_eq!(
        events
            .iter()
            .map(|event| event["hook"].as_str().unwrap())
            .collect::<Vec<_>>(),
        ["on_start", "after_tool", "on_wait", "on_end"]
    );
    assert_eq!(
        (&events[1]["tool_input"]["command"], &events[3]["outcome"]),
        (&"make".into(), &"unverified".into())
    );
}

#[test]
fn before_tool_denies_by_exit_2_or_by_breaking() {
    for (hook, denial) in [
        ("true", None),
        ("echo not today >&2; exit 2", Some("not today")),
        ("no-such-program", Some("exit code 127")),
    ] {
        let world = World::project();
        world.always("hook PreToolUse; going");
        world.run(4, &format!("ralph --max-loops 1 --before-tool '{hook}'"));
        let answer = world.read("../fake/calls/1/hooks");
        assert!(
            denial.map_or(answer.is_empty(), |reason| answer.contains("\"deny\"")
                && answer.contains(reason)),
            "{hook}: {answer}"
        );
    }
    assert_has(
        &World::project().run(1, "ralph --before-tool true --worker command --command cat"),
        &["has no tool hooks"],
    );
}

#[test]
fn an_ending_is_notified() {
    let world = World::project();
    world.program("notify-send", "echo \"$@\" > $FAKE/notice");
    world.run(0, "ralph --notify");
    assert_has(&world.read("../fake/notice"), &["Ralph: shop", "Verified"]);
}
