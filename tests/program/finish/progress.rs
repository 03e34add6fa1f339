//! Which changes to the project count as work.

use rstest::rstest;

use crate::kit::{CHECK, PLAN, RALPH, World, assert_has, exit};

#[rstest]
#[case::without_a_repository("true", ".")]
#[case::without_a_commit("git init -q", ".")]
#[case::in_a_subfolder("git init -q", "deep/er")]
fn changed_files_are_progress(#[case] preparation: &str, #[case] folder: &str) {
    let mut world = World::empty();
    world.sh(&format!("{preparation}; mkdir -p {folder}"));
    world.root.push(folder);
    world.write("PROMPT.md", "Go.");
    world.write("@fix_plan.md", PLAN);
    world.write("check.sh", CHECK);
    // Four loops that tick nothing would open the breaker, if their changes went unseen.
    world.always("if [ $n -lt 5 ]; then echo $n >> notes; going; else step; fi");

    let console = world.run(exit::OK, "ralph --verify 'sh check.sh'");

    assert_has(&console, &["7 loops"]);
}

#[test]
fn a_file_that_a_check_wrote_is_work_once_it_is_committed() {
    let world = World::repository(&[]);
    world.always("echo $n >> lock; finished");

    let first = world.run(exit::OK, "ralph --goal First --verify 'touch lock'");
    let second = world.run(exit::OK, "ralph --goal Second --verify 'touch lock'");
    world.sh("git add lock && git commit -qm lock");
    let third = world.run(exit::OK, "ralph --goal Third --verify 'touch lock'");

    assert_has(&first, &["0 files changed"]);
    assert_has(&second, &["0 files changed"]);
    assert_has(&third, &["1 file changed"]);
}

#[rstest]
#[case::redirected("> run.log 2>&1")]
#[case::piped("2>&1 | tee run.log")]
fn ralphs_own_output_in_the_project_is_no_progress(#[case] redirection: &str) {
    let world = World::project();
    world.always("going");

    world.sh(&format!("{RALPH} {redirection}; true"));

    assert_eq!(world.calls(), 3);
}
