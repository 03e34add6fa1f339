//! Requests for permission, and `ralph allow`.

use rstest::rstest;

use crate::kit::{World, assert_has, assert_lacks, exit};

/// Makes a project whose latest run has been denied three commands.
fn denied() -> World {
    let world = World::project();
    world.always(
        "hook PermissionRequest 'A=1 curl x | yq .'; hook PreToolUse 'git push'
         hook PermissionRequest 'echo x > ../f'; going",
    );
    world.run(exit::BUDGET, "ralph --max-loops 1");
    world
}

#[test]
fn the_list_has_each_missing_rule_and_what_no_rule_can_help() {
    let list = denied().run(exit::OK, "ralph allow");

    assert_has(
        &list,
        &[
            "Bash(curl *)",
            "Bash(yq *)",
            "no rule can help: ../f is outside",
        ],
    );
}

#[test]
fn the_advised_rules_do_allow_the_command() {
    let world = denied();

    world.run(exit::OK, "ralph allow 1 2");
    world.run(exit::BUDGET, "ralph --max-loops 1");

    assert_lacks(&world.hook_answers(1), &[r#""allow""#]);
    assert_has(&world.hook_answers(2), &[r#""allow""#]);
}

#[test]
fn all_leaves_out_what_can_publish_work() {
    let world = denied();

    world.run(exit::OK, "ralph allow --all");

    assert_has(&world.read("ralph.toml"), &["Bash(yq *)"]);
    assert_lacks(&world.read("ralph.toml"), &["git push"]);
}

#[rstest]
#[case::a_list(
    "# mine\r\nAllowed-Tools = [\"Read\"]\r\n",
    "# mine\r\nAllowed-Tools = [\"Read\", \"WebFetch\"]\r\n"
)]
#[case::one_text(
    "allowed_tools = \"Read\"\n",
    "allowed_tools = [\"Read\", \"WebFetch\"]\n"
)]
#[case::above_a_table(
    "[hooks]\non_end = \"true\"\n",
    "allowed_tools = [\"WebFetch\"]\n[hooks]\non_end = \"true\"\n"
)]
fn a_rule_joins_the_file_as_it_is_written(#[case] before: &str, #[case] after: &str) {
    let world = World::project();
    world.write("ralph.toml", before);

    world.run(exit::OK, "ralph allow WebFetch");

    assert_eq!(world.read("ralph.toml"), after);
}

#[test]
fn a_number_that_is_not_in_the_list_is_refused() {
    assert_has(
        &denied().run(exit::ERROR, "ralph allow 9"),
        &["neither a rule nor a number"],
    );
}

#[test]
fn a_permission_mode_is_passed_through() {
    let world = World::project();

    world.run(exit::OK, "ralph --permission-mode dontask");

    assert_has(&world.args(1), &["--permission-mode\ndontAsk\n"]);
}
