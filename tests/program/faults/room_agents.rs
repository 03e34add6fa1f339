//! Each agent of a room is worked with its own settings, and never with another's.

use indoc::indoc;

use crate::kit::{World, exit};

/// Stands in for `hermes`. It records the home of each call under the agent's name, and keeps its
/// session in that home, as Hermes does.
const FAKE_HERMES: &str = indoc! {r#"
    home=${HERMES_HOME:-$HOME/.hermes}
    case "$1 $2" in
    "chat --help") ;;
    chat*)
        mkdir -p "$home"
        echo "$home" > "$FAKE/home-of-${RALPH_JOB%/*}"
        block='---RALPH_STATUS---\nSTATUS: COMPLETE\nEXIT_SIGNAL: true\n---END_RALPH_STATUS---'
        printf '{"messages": [{"role": "assistant", "content": "All done\\n%s"}]}' "$block" \
            > "$home/session-$$"
        echo "session_id: session-$$" >&2
        ;;
    "sessions export") cat "$home/$4" ;;
    *) echo "Hermes Agent v0.19.0" ;;
    esac
"#};

/// Makes a room with these agents, given by name and flags, and sends each of them a task.
fn room_with_a_task_for_each(agents: &[(&str, &str)]) -> World {
    let world = World::empty();
    world.program("hermes", FAKE_HERMES);
    world.run(exit::OK, "ralph room init");
    for (name, flags) in agents {
        world.run(
            exit::OK,
            &format!("ralph room add {name} --role Works {flags}"),
        );
        world.run(exit::OK, &format!("ralph room send {name} 'Do your part'"));
    }
    world
}

#[track_caller]
fn assert_home(world: &World, agent: &str, folder: &str) {
    let recorded = world.read(&format!("../fake/home-of-{agent}"));
    assert_eq!(recorded.trim_end(), world.path(folder).to_str().unwrap());
}

#[test]
fn two_hermes_agents_each_use_their_own_home() {
    let agents = [("ana", "--worker hermes"), ("ben", "--worker hermes")];
    let world = room_with_a_task_for_each(&agents);
    world.write("data/ana/config.yaml", "model: small\n");
    world.write("data/ben/config.yaml", "model: large\n");

    world.run(exit::OK, "ralph room serve --once");

    assert_home(&world, "ana", "data/ana");
    assert_home(&world, "ben", "data/ben");
}

#[test]
fn a_hermes_agent_without_a_home_borrows_none() {
    let agents = [("ana", "--worker hermes"), ("ben", "--worker hermes")];
    let world = room_with_a_task_for_each(&agents);
    world.write("data/ana/config.yaml", "model: small\n");

    world.run(exit::OK, "ralph room serve --once");

    assert_home(&world, "ana", "data/ana");
    assert_home(&world, "ben", "../home/.hermes");
}

#[test]
fn two_agents_with_one_worker_each_use_their_own_command_and_model() {
    let world = room_with_a_task_for_each(&[
        (
            "ana",
            "--worker claude --command 'claude --ana' --model small",
        ),
        (
            "ben",
            "--worker claude --command 'claude --ben' --model large",
        ),
    ]);
    let worker = indoc! {r#"
        grep -x -e --ana -e --ben -e small -e large $call/args > "$FAKE/${RALPH_JOB%/*}"
        finished
    "#};
    world.always(worker);

    world.run(exit::OK, "ralph room serve --once");

    assert_eq!(world.read("../fake/ana"), "--ana\nsmall\n");
    assert_eq!(world.read("../fake/ben"), "--ben\nlarge\n");
}
