//! The commits that Ralph leaves on its own branches.

use indoc::{formatdoc, indoc};
use rstest::rstest;

use super::{
    BRANCH, IN_A_SLOT, WORKER, add_hook, files_on, finished_shop, one_task, shop, subjects,
};
use crate::kit::{World, assert_has, assert_lacks, exit};

const REFUSES_BAD: &str =
    "! git diff --cached --name-only | grep -x bad || { echo 'no bad file' >&2; exit 1; }";

#[test]
fn an_item_has_one_commit_with_its_own_files_and_its_witnesses() {
    let world = finished_shop();

    let commit = world.sh(&format!(
        "git show --format='%an%n%B' --name-only {BRANCH}^"
    ));

    assert_has(
        &commit,
        &[
            "Test\nwrite b\n\nWitnesses of item 2",
            "\nb\nindex\ntests/b.sh",
        ],
    );
    assert_lacks(&commit, &["fix_plan"]);
}

#[test]
fn the_workers_own_commits_stay_within_reach() {
    let world = finished_shop();

    let kept = world.sh("git log --no-walk --format=%s --glob=refs/ralph/worker | xargs");

    assert_eq!(kept, "wip wip wip");
}

#[test]
fn items_that_one_loop_ticks_share_a_commit() {
    let world = shop();
    world.on_call(1, &format!("({WORKER}) >/dev/null\n{WORKER}"));

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(
        subjects(&world, &format!("main..{BRANCH}")),
        ["write a; write b", "write c"]
    );
}

#[test]
fn what_mends_a_refused_finish_joins_the_last_commit() {
    let world = shop();
    world.on_call(3, &format!("echo false > tests/z.sh\n{WORKER}"));
    world.on_call(4, "echo true > tests/z.sh; finished");

    world.run(exit::OK, "ralph --worktree --proof off");

    assert_eq!(subjects(&world, &format!("main..{BRANCH}")).len(), 3);
    assert_eq!(world.sh(&format!("git show {BRANCH}:tests/z.sh")), "true");
}

#[test]
fn a_task_is_one_commit_though_the_base_has_moved() {
    let world = World::with_tasks("- {id: a, title: Add a}\n- {id: b, title: Add b}");
    world.always("gate go; touch $RALPH_JOB; git add -A; git commit -qm wip; finished");
    let run = world.start("ralph work --parallel");
    world.await_gate(1);
    world.await_gate(2);
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(
        world.sh("git log --format='%an %s' | sort | xargs"),
        "Test Add a Test Add b Test start"
    );
}

#[rstest]
#[case::an_item("ralph --worktree", BRANCH)]
#[case::a_task(IN_A_SLOT, "main")]
fn the_words_of_a_hook_that_refuses_go_to_the_worker(#[case] command: &str, #[case] branch: &str) {
    let world = one_task();
    world.write("PROMPT.md", "Work.\n");
    world.write("@fix_plan.md", "- [ ] write a\n");
    add_hook(&world, "pre-commit", REFUSES_BAD);
    world.on_call(1, "touch a bad; tick; finished");
    world.on_call(2, "rm bad; finished");

    world.run(exit::OK, command);

    assert_eq!(world.calls_told("no bad file"), [2]);
    assert_eq!(files_on(&world, branch), "a tasks/queue.md");
}

#[test]
fn nothing_merges_while_a_hook_refuses_and_the_work_is_kept() {
    let world = one_task();
    add_hook(&world, "pre-commit", REFUSES_BAD);
    world.always("touch bad; finished");

    assert_has(&world.run(exit::STUCK, IN_A_SLOT), &["no bad file"]);

    assert_eq!(subjects(&world, "main"), ["start"]);
    assert_eq!(files_on(&world, "ralph/a"), "bad tasks/queue.md");
}

#[rstest]
#[case::and_stages_it("git add a")]
#[case::and_fails("exit 1")]
fn what_a_hook_rewrites_is_checked_before_it_lands(#[case] then: &str) {
    let world = one_task();
    let format = format!("grep -q tidy a || {{ echo tidy > a; {then}; }}");
    add_hook(&world, "pre-commit", &format);

    world.run(
        exit::OK,
        &format!("{IN_A_SLOT} --proof off --verify 'cat a >> $FAKE/seen; true'"),
    );

    assert_eq!(world.sh("git show main:a"), "tidy");
    // The second line is from the last check, in the checkout.
    assert_eq!(world.read("../fake/seen"), "tidy\ntidy\n");
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_project_that_wants_a_certain_subject_gets_the_workers() {
    let world = one_task();
    add_hook(&world, "commit-msg", "grep -q '^feat: ' $1");
    world.always("touch a; git add a; git commit -qm 'feat: add a'; finished");

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(subjects(&world, "main"), ["start", "feat: add a"]);
}

#[test]
fn hooks_in_a_folder_that_git_ignores_are_run_too() {
    let world = one_task();
    world.write(".hooks/.gitignore", "*\n");
    world.write(".hooks/pre-commit", "#!/bin/sh\ntouch $FAKE/hooked\n");
    world.sh("chmod +x .hooks/pre-commit; git config core.hooksPath .hooks");

    world.run(exit::OK, IN_A_SLOT);

    assert!(world.has("../fake/hooked"));
}

/// Has git sign with a program that does as `script` says, and then answers as gpg does.
fn sign_with(world: &World, script: &str) {
    let gpg = formatdoc! {r"
        {script}
        cat >/dev/null
        printf '\n[GNUPG:] SIG_CREATED \n' >&2
        printf -- '-----BEGIN PGP SIGNATURE-----\nsigned\n-----END PGP SIGNATURE-----\n'
    "};
    world.program("gpg", &gpg);
    world.sh("git config commit.gpgsign true");
}

#[test]
fn every_commit_is_signed_from_the_night_to_the_merge() {
    let world = shop();
    sign_with(&world, "");
    world.run(exit::OK, "ralph --worktree");
    world.run(exit::OK, "ralph undo 2");
    world.sh("git commit -q --allow-empty --no-gpg-sign -m own");

    world.run(exit::OK, "ralph merge");

    for range in [format!("main~3..{BRANCH}"), "main~2..main".to_owned()] {
        assert_eq!(
            world.sh(&format!("git log --format=raw {range} | grep -c ^gpgsig")),
            "2"
        );
    }
}

#[test]
fn a_key_that_cannot_sign_is_noticed_before_any_call() {
    let world = shop();
    sign_with(&world, "exit 1");

    assert_has(
        &world.run(exit::ERROR, "ralph --worktree"),
        &["cannot commit as you"],
    );

    assert_eq!(world.calls(), 0);
}

#[test]
fn a_pushed_commit_is_never_rewritten() {
    let world = shop();
    world.run(exit::BUDGET, "ralph --worktree --max-loops 2");
    world.sh(&formatdoc! {"
        git init -q --bare ../remote
        git remote add origin ../remote
        git push -q origin {BRANCH}
    "});

    world.run(exit::OK, "ralph --worktree");
    world.run(exit::OK, "ralph undo 1");

    world.sh(&format!(
        "git merge-base --is-ancestor origin/{BRANCH} {BRANCH}"
    ));
    assert_eq!(
        subjects(&world, &format!("origin/{BRANCH}..{BRANCH}")),
        ["write c", "Revert \"write a\""]
    );
}

#[rstest]
#[case::secrets("echo KEY=1 > .env", ".env")]
#[case::secrets_that_it_has_committed("echo KEY=1 > .env; git add -A; git commit -qm env", ".env")]
#[case::a_dump("head -c 53000000 /dev/zero > dump", "dump")]
fn a_file_that_no_repository_should_get_is_left_out_named_and_kept(
    #[case] work: &str,
    #[case] file: &str,
) {
    let world = one_task();
    world.always(&format!("{work}; touch a; finished"));

    let console = world.run(exit::OK, IN_A_SLOT);

    assert_eq!(files_on(&world, "main"), "a tasks/queue.md");
    assert_has(&console, &[&format!("{file} is left out"), "are kept in"]);
    assert_has(&world.sh(&format!("find ~ -name {file}")), &["left-out/a-"]);
}

#[test]
fn a_link_to_dependencies_is_never_part_of_the_work() {
    let world = one_task();
    world.write(".gitignore", "node_modules/\n");
    world.sh("git add -A; git commit -qm ignore; mkdir ../modules; ln -s ../modules node_modules");
    world.always(indoc! {r#"
        ln -s "$RALPH_CHECKOUT/node_modules" node_modules
        touch a
        git add -A && git commit -qm all
        finished
    "#});

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(files_on(&world, "main"), ".gitignore a tasks/queue.md");
}

#[test]
fn a_task_does_not_land_if_its_check_needs_a_file_that_is_left_out() {
    let world = World::with_tasks("- {id: a, title: A, verify_cmd: 'test -e test.env'}");
    world.always("touch a test.env; finished");

    let (code, _) = world.start(IN_A_SLOT).outcome();

    assert_ne!(code, exit::OK);
    assert!(!world.has("a"));
}

#[test]
fn the_owners_secrets_are_not_copied_over_a_file_that_the_branch_tracks() {
    let world = shop();
    world.sh("echo KEY=sample > .env; git add .env; git commit -qm sample");
    world.run(exit::BUDGET, "ralph --worktree --max-loops 1");
    world.sh("git rm -q .env; git commit -qm gone; echo KEY=real > .env");

    world.run(exit::OK, "ralph");

    assert_eq!(world.sh(&format!("git show {BRANCH}:.env")), "KEY=sample");
}

#[test]
fn subjects_follow_conventional_commits_where_the_project_does() {
    let world = shop();
    world.sh("git commit -q --amend -m 'chore: start'");

    world.run(exit::OK, "ralph --worktree");

    assert_eq!(
        subjects(&world, &format!("main..{BRANCH}")),
        ["feat: write a", "feat: write b", "feat: write c"]
    );
}
