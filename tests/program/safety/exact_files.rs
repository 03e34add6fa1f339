//! A checkpoint holds the files just as they were, within the stated limits.

use rstest::rstest;

use crate::kit::{World, exit};

const DESCRIBE_NOTES: &str = "ls -l notes | cut -c1-10; cat notes | tr '\\r' R";

#[rstest]
#[case::private("chmod 600 notes", "rm notes")]
#[case::private_with_only_the_mode_changed("chmod 600 notes", "chmod 644 notes; touch a")]
#[case::made_private("", "chmod 600 notes; touch a")]
#[case::crlf(
    r"echo '* text=auto' > .gitattributes; printf 'one\r\n' > notes",
    "echo two > notes"
)]
#[case::lf_where_git_wants_crlf("echo '* text eol=crlf' > .gitattributes", "echo two > notes")]
#[case::skip_worktree(
    "git update-index --skip-worktree notes; echo mine > notes",
    "echo two > notes"
)]
#[case::assume_unchanged(
    "git update-index --assume-unchanged notes; echo mine > notes",
    "rm notes"
)]
fn a_rollback_brings_back_the_bytes_and_the_mode(#[case] owner: &str, #[case] worker: &str) {
    let world = World::repository(&[("notes", "one\n")]);
    world.sh(owner);
    let before = world.sh(DESCRIBE_NOTES);
    world.always(&format!("{worker}; finished"));
    world.run(exit::OK, "ralph --goal Tidy");

    world.run(exit::OK, "ralph --rollback 1");

    assert_eq!(world.sh(DESCRIBE_NOTES), before);
}

#[test]
fn a_file_that_the_owner_saves_during_a_check_is_in_a_checkpoint() {
    let world = World::repository(&[]);
    world.always("rm idea; touch a; finished");
    world.run(
        exit::OK,
        "ralph --goal Tidy --verify '[ -e a ] || echo mine > idea'",
    );

    world.run(exit::OK, "ralph --rollback 2");

    assert_eq!(world.read("idea"), "mine\n");
}

#[test]
fn an_untracked_file_that_grows_past_the_limit_is_no_longer_copied() {
    let world = World::repository(&[]);
    world.on_call(1, "echo small > data; going");
    world.on_call(2, "head -c 53000000 /dev/zero >> data; touch a; finished");

    world.run(exit::OK, "ralph --goal Collect");

    assert_eq!(world.sh("git show refs/ralph/checkpoints/3:data"), "small");
}

#[test]
fn a_check_that_floods_its_log_keeps_both_ends_within_the_limit() {
    let world = World::repository(&[]);
    world.always("touch a; finished");
    let check = "echo first; yes | head -c 9000000; echo last";

    world.run(
        exit::OK,
        &format!("ralph --goal A --keep-logs-mb 1 --verify '{check}'"),
    );

    let log = world.sh("cat .ralph/logs/verify-goal-*-1.log");
    assert!(log.starts_with("first") && log.ends_with("last"));
    assert!(log.len() <= 1 << 20, "{}", log.len());
}
