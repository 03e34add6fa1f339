//! The commands that the worker is denied, unless the user lifts the ban.

use crate::kit::{World, assert_has, assert_lacks, exit};

/// Makes a project whose worker tries to push, and whose `.ralphrc` would allow that.
fn project_whose_worker_pushes() -> World {
    let world = World::project();
    world.write(
        ".ralphrc",
        r#"ALLOWED_TOOLS="Write,Bash(git push *),Bash(git commit *)""#,
    );
    world.always("hook PreToolUse 'git push'; step");
    world
}

#[test]
fn ralphrc_allows_tools_but_lifts_no_guard_rail() {
    let world = project_whose_worker_pushes();

    world.run(exit::BUDGET, "ralph --max-loops 1");

    let args = world.args(1);
    assert_has(&args, &["\nBash(git commit *)\n"]);
    assert_has(&args, &["--disallowedTools\nBash(git push:*)"]);
    assert_lacks(&args, &["\nWrite\n"]);
    assert_has(&world.hook_answers(1), &["deny"]);
}

#[test]
fn a_flag_lifts_the_one_guard_rail_that_it_names() {
    let world = project_whose_worker_pushes();

    world.run(exit::OK, "ralph --allowed-tools 'Bash(git push *)'");

    assert_has(
        &world.args(1),
        &["--disallowedTools\nBash(git reset --hard:*)"],
    );
    assert_eq!(world.hook_answers(1), "");
}
