//! `ralph-migrate`, which moves the files of a flat project under `.ralph/`.

use rstest::rstest;

use crate::kit::{PLAN, World, assert_has, exit};

const PROMPT: &str = "Follow @fix_plan.md, `@AGENT.md` and specs/*, not docs/specs/x.";

/// Makes a flat project, which also has files of its own in the places that Ralph uses.
fn flat_project() -> World {
    World::repository(&[
        ("PROMPT.md", PROMPT),
        ("@fix_plan.md", PLAN),
        ("@AGENT.md", ""),
        ("specs/a.md", ""),
        ("logs/ralph.log", ""),
        ("logs/app.log", ""),
        ("examples/a.py", ""),
        ("status.json", r#"{"mine": 1}"#),
    ])
}

/// Lists the files of the project in order, without those of git and of the backup.
fn files(world: &World) -> Vec<String> {
    let found = world.sh("find . -type f ! -path './.git/*' ! -path './.ralph_backup*' | cut -c3-");
    let mut files: Vec<String> = found.lines().map(String::from).collect();
    files.sort();
    files
}

/// What a migration that was interrupted has done so far.
const HALF_DONE: &str = "mkdir .ralph; cp @fix_plan.md .ralph/fix_plan.md; mv specs .ralph/";

#[rstest]
#[case::from_the_start("true")]
#[case::after_an_interruption(HALF_DONE)]
fn only_ralphs_files_are_moved_and_only_once(#[case] done_before: &str) {
    let world = flat_project();
    world.sh(done_before);

    world.run(exit::OK, "ralph-migrate");
    let second_time = world.run(exit::OK, "ralph-migrate");

    assert_has(&second_time, &["migrated already"]);
    assert_eq!(
        files(&world),
        [
            ".ralph/AGENT.md",
            ".ralph/PROMPT.md",
            ".ralph/fix_plan.md",
            ".ralph/logs/ralph.log",
            ".ralph/specs/a.md",
            "examples/a.py",
            "logs/app.log",
            "ralph.toml",
            "status.json",
        ]
    );
}

#[rstest]
#[case::from_the_start("true")]
#[case::after_an_interruption(HALF_DONE)]
fn the_paths_in_the_prompt_follow_and_the_original_is_backed_up(#[case] done_before: &str) {
    let world = flat_project();
    world.sh(done_before);

    world.run(exit::OK, "ralph-migrate");

    assert_eq!(
        world.read(".ralph/PROMPT.md"),
        "Follow .ralph/fix_plan.md, `.ralph/AGENT.md` and .ralph/specs/*, not docs/specs/x."
    );
    assert_eq!(world.sh("cat .ralph_backup_*/PROMPT.md"), PROMPT);
}

#[rstest]
#[case::from_the_start("true")]
#[case::after_an_interruption(HALF_DONE)]
fn a_migrated_project_runs(#[case] done_before: &str) {
    let world = flat_project();
    world.sh(done_before);
    world.always("step .ralph/fix_plan.md");

    world.run(exit::OK, "ralph-migrate");

    world.run(exit::OK, "ralph");
}

#[test]
fn specs_that_the_project_uses_stay_where_they_are() {
    let world = World::repository(&[
        ("PROMPT.md", "Read specs/."),
        ("specs/a.md", ""),
        ("app.py", "open('specs/a.md')"),
    ]);

    world.run(exit::OK, "ralph-migrate");

    assert!(world.has("specs/a.md"));
    assert_eq!(world.read(".ralph/PROMPT.md"), "Read specs/.");
}
