//! Through the real Claude Code, one sentence becomes a plan, and the plan becomes proven work.

use std::sync::atomic::{AtomicUsize, Ordering};

use indoc::indoc;
use serde_json::json;

use super::cli::Cli;
use crate::kit::model::{DONE, GOING, Model, Say, shell, text};
use crate::kit::{Runner, World, assert_has, assert_lacks, column, exit};

const PROPOSAL: &str = indoc! {r#"
    {
      "goal": "A command-line tool that converts units.",
      "assumptions": ["It is written in JavaScript"],
      "verify": ["node --test"],
      "tools": ["Bash(sh ../work.sh *)"],
      "items": [
        {"id": "a", "text": "Set up the tests, and convert lengths",
         "done_when": "a test turns 2 km into 2000 m", "depends_on": []},
        {"id": "b", "text": "Convert weights", "done_when": "a test turns 3 kg into 3000 g",
         "depends_on": ["a"]}
      ]
    }
"#};

/// Does the next item, with its test, ticks it and commits.
const WORK: &str = indoc! {r#"
    if [ ! -e units.js ]; then
        item='Set up'
        echo 'exports.metres = (km) => km * 1000;' > units.js
        cat > units.test.js <<'END'
    const { test } = require("node:test");
    const assert = require("node:assert");
    const units = require("./units.js");
    test("lengths", () => assert.equal(units.metres(2), 2000));
    END
    else
        item='Convert weights'
        echo 'exports.grams = (kg) => kg * 1000;' >> units.js
        echo 'test("weights", () => assert.equal(units.grams(3), 3000));' >> units.test.js
    fi
    sed "s/\[ \] $item/[x] $item/" @fix_plan.md > next && mv next @fix_plan.md
    git add -A && git commit -qm "$item"
"#};

/// A planner that first looks around and tries to write, and a worker that does an item a loop.
fn model() -> Model {
    let loops = AtomicUsize::new(0);
    Model::start(
        move |ask| match (ask.prompt.contains("# Plan the work"), ask.step) {
            (true, 0) => Say::Tool("Glob", json!({ "pattern": "**/*" })),
            (true, 1) => shell("touch early"),
            (true, _) => text(PROPOSAL),
            (false, 0) => shell("sh ../work.sh"),
            (false, _) if loops.fetch_add(1, Ordering::SeqCst) == 0 => text(GOING),
            (false, _) => text(DONE),
        },
    )
}

#[test]
fn a_sentence_in_an_empty_folder_ends_verified_with_witnesses() {
    let mut world = World::empty();
    let model = model();
    if Cli::Claude.install(&mut world, &model).is_none()
        || world.needs_runner(Runner::Node).is_none()
    {
        return;
    }
    world.write("../work.sh", WORK);

    let planning = world.run(exit::OK, "ralph plan --yes 'a CLI that converts units'");
    assert_has(&planning, &["It is written in JavaScript", "node --test"]);
    assert_lacks(&world.sh("ls"), &["early"]);
    let console = world.run(exit::OK, "ralph");

    let status = world.status();
    assert_eq!(status["outcome"], "verified", "{console}");
    let witnesses = column(&status["proof"]["items"], "witnesses");
    assert_has(&witnesses[0].to_string(), &["lengths"]);
    assert_has(&witnesses[1].to_string(), &["weights"]);
}
