//! Projects of the bash tool, which run as they are.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{PLAN, World, assert_has, exit};

const RALPHRC: &str = indoc! {r#"
    # Generated
    PROJECT_NAME="shop"
    MAX_CALLS_PER_HOUR="${MAX_CALLS_PER_HOUR:-40}"  # a comment
    CLAUDE_TIMEOUT_MINUTES=15
    ALLOWED_TOOLS="Write,Read,Edit,Bash(git add *)"
    ALLOWED_TOOLS="$ALLOWED_TOOLS,\
    Bash(npm *)"
    export GREETING='hi there'
    CLAUDE_MODEL=$(touch ran)
    AUTO_CLOSE=true
"#};

/// The layouts of the bash tool: the folder of its files, and the path of the plan.
const FLAT: (&str, &str) = (".", "@fix_plan.md");
const NESTED_WITH_AT: (&str, &str) = (".ralph", ".ralph/@fix_plan.md");
const NESTED: (&str, &str) = (".ralph", ".ralph/fix_plan.md");

/// Makes a project in one of the layouts, with [`RALPHRC`]. Its worker writes down `GREETING`.
fn project((folder, plan): (&str, &str)) -> World {
    let world = World::repository(&[
        (&format!("{folder}/PROMPT.md"), "Go."),
        (plan, PLAN),
        (".ralphrc", RALPHRC),
    ]);
    world.always(&format!(r#"echo "$GREETING" > greeting; step {plan}"#));
    world
}

#[rstest]
#[case::flat(FLAT, "old-id\n")]
#[case::nested_with_at(NESTED_WITH_AT, "old-id")]
#[case::nested(NESTED, r#"{"session_id": "old-id"}"#)]
fn each_layout_keeps_its_session_and_gets_its_files_in_the_usual_place(
    #[case] layout: (&str, &str),
    #[case] session_file: &str,
) {
    let world = project(layout);
    let (folder, _) = layout;
    world.write(&format!("{folder}/.claude_session_id"), session_file);
    world.sh("git add -A && git commit -qm session");

    world.run(exit::OK, "ralph -v -t 30 --output-format json");

    assert_has(&world.args(1), &["--resume\nold-id"]);
    let status = world.read(&format!("{folder}/status.json"));
    assert_has(&status, &["graceful_exit", "completed"]);
    let metrics = world.read(&format!("{folder}/logs/metrics.jsonl"));
    assert_has(&metrics, &[r#""loop":3,"#]);
}

#[rstest]
#[case::flat(FLAT)]
#[case::nested_with_at(NESTED_WITH_AT)]
#[case::nested(NESTED)]
fn ralphrc_gives_settings_and_exports_variables(#[case] layout: (&str, &str)) {
    let world = project(layout);

    let console = world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_has(&console, &["40 calls an hour"]);
    assert_has(&world.args(1), &["\nBash(npm *)\n"]);
    assert_eq!(world.read("greeting"), "hi there\n");
}

#[test]
fn ralphrc_is_never_run_as_shell() {
    let world = project(FLAT);

    let console = world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_has(&console, &[".ralphrc:9 is ignored"]);
    assert!(!world.has("ran"));
}

#[test]
fn a_feature_in_ralphrc_that_ralph_lacks_is_named() {
    let world = project(NESTED);

    let console = world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_has(&console, &["Ralph has no GitHub issue lifecycle"]);
}
