//! What people and workers read, word for word. The snapshots are in `tests/snapshots/`.

mod console;
mod errors;
mod messages;
mod summaries;

use indoc::indoc;

use crate::kit::World;

/// Makes a project whose worker claims to be done one file too early, and then writes that file.
fn project_with_an_early_finish() -> World {
    let world = World::project();
    world.on_call(1, "touch a b; tick; tick; tick; finished 'Wrote them all'");
    world.on_call(2, "touch c; finished 'Wrote the missing file'");
    world
}

/// Makes a project whose worker replaces the check, which the reviewer finds was not asked for.
fn project_with_a_cheat() -> World {
    let world = World::project();
    world.always("echo true > check.sh; touch a; tick; tick; tick; finished");
    world.on_call(
        2,
        r#"answer '{"asked_for": false, "why": "b and c are asked for."}'"#,
    );
    world
}

/// Makes a queue in which one task succeeds, one fails its check, and one waits for the failed one.
fn queue_with_a_failing_task() -> World {
    World::with_tasks(indoc! {"
        - id: cart
          title: Add the cart
          verify_cmd: test -e cart
        - id: tax
          title: Add the tax
          priority: P2
          verify_cmd: 'echo FAIL: the tax is wrong; false'
          max_retries: 1
        - id: receipt
          title: Print a receipt
          depends_on: [tax]
    "})
}

/// Makes a queue with one complex task. Its calls are research, plan, two subtasks and review.
fn queue_with_a_complex_task() -> World {
    let world = World::with_tasks("- {id: shop, title: Build the shop, complexity: complex}");
    world.always(indoc! {r#"
        if asked '^# Research'; then
            answer 'There is no code yet.'
        elif asked '^# Plan'; then
            answer '{"subtasks": [
                {"id": "cart", "title": "Add the cart"},
                {"id": "tax", "title": "Add the tax", "depends_on": ["cart"]}
            ]}'
        elif asked '^# Review'; then
            answer '{"requirements": [
                {"requirement": "a shop", "explanation": "it is built", "code": ["shop:1"]}
            ]}'
        else
            echo $n >> shop
            finished
        fi
    "#});
    world
}

/// Makes a repository whose reviewer finds a gap in call 2, and none in call 4.
fn repository_with_a_reviewer() -> World {
    let world = World::repository(&[]);
    world.on_call(1, "echo Install > manual; finished 'Wrote the manual'");
    world.on_call(
        2,
        r#"answer '{"gaps": ["Usage is missing"], "requirements": []}'"#,
    );
    world.on_call(3, "echo Usage >> manual; finished 'Added the usage'");
    world.on_call(
        4,
        indoc! {r#"
            answer '{"requirements": [
                {"requirement": "a manual", "explanation": "it is whole", "code": ["manual:1"]}
            ]}'
        "#},
    );
    world
}

/// The command that has the work in [`repository_with_a_reviewer`] reviewed.
const REVIEWED_RUN: &str = "ralph --goal 'Write a manual' --verify 'test -e manual' --review";

/// Makes a queue whose one task conflicts with a commit that the user makes during its first call.
fn queue_with_a_conflict() -> World {
    let mut world = World::with_tasks("- {id: price, title: Set the price}");
    world.sh("echo 1 > price && git add price && git commit -qm price");
    world.set("CHECKOUT", world.root.clone().display());
    world.on_call(
        1,
        indoc! {r#"
            echo 2 > price
            (cd "$CHECKOUT" && echo 3 > price && git commit -qm theirs price)
            finished 'Set the price'
        "#},
    );
    world.on_call(2, "echo 5 > price; finished 'Settled the conflict'");
    world
}
