//! A worktree has what its check needs, with nothing to configure.

use indoc::indoc;
use rstest::rstest;

use super::{IN_A_SLOT, files_on, one_task, shop};
use crate::kit::{Runner, World, assert_has, exit};

fn three_tasks() -> World {
    World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}\n- {id: c, title: C}")
}

fn commit_files(world: &World, files: &[(&str, &str)]) {
    for (name, content) in files {
        world.write(name, content);
    }
    world.sh("git add -A && git commit -qm files");
}

/// Makes a queue in a project with this lock file. Its package manager only notes how it was run.
fn node_project(lock_file: &str, manager: &str) -> World {
    let world = three_tasks();
    commit_files(
        &world,
        &[
            (".gitignore", "node_modules/\n"),
            ("package.json", "{}"),
            (lock_file, "1"),
        ],
    );
    world.program(manager, "echo $* >> $FAKE/installs; mkdir -p node_modules");
    world
}

#[rstest]
#[case::by_default(None, ".env api/.env.local")]
#[case::as_listed(Some("# keys\r\n/keys/*.pem\r\n!old.pem\r\n"), "keys/new.pem")]
fn ignored_files_are_copied_and_never_committed(#[case] list: Option<&str>, #[case] copied: &str) {
    let world = one_task();
    commit_files(&world, &[(".gitignore", ".env*\nkeys/\nnode_modules/\n")]);
    for file in [
        ".env",
        "api/.env.local",
        "keys/new.pem",
        "keys/old.pem",
        "node_modules/x/.env",
    ] {
        world.write(file, "secret");
    }
    list.inspect(|list| world.write(".worktreeinclude", list));
    world.always("git ls-files -o | xargs > $FAKE/seen; touch a; git add -f .; finished");

    world.run(exit::OK, IN_A_SLOT);

    assert_eq!(world.read("../fake/seen").trim(), copied);
    assert_eq!(files_on(&world, "main"), ".gitignore a tasks/queue.md");
}

#[rstest]
#[case("package-lock.json", "npm", "ci")]
#[case("pnpm-lock.yaml", "pnpm", "install --frozen-lockfile")]
#[case("yarn.lock", "yarn", "install --frozen-lockfile")]
#[case("bun.lock", "bun", "install --frozen-lockfile")]
#[case("uv.lock", "uv", "sync --frozen")]
fn dependencies_are_installed_once_as_the_lock_file_says(
    #[case] lock_file: &str,
    #[case] manager: &str,
    #[case] arguments: &str,
) {
    let world = node_project(lock_file, manager);

    world.run(exit::BUDGET, &format!("{IN_A_SLOT} --max-tasks 2"));
    world.always("test -d node_modules && touch c; finished");
    world.run(exit::OK, IN_A_SLOT);

    let installs = world.read("../fake/installs");
    assert_eq!(installs.lines().count(), 1);
    assert!(installs.starts_with(arguments), "{installs}");
    assert!(world.has("c"));
}

#[test]
fn a_changed_lock_file_is_installed_before_the_check() {
    let world = node_project("package-lock.json", "npm");
    world.program(
        "npm",
        "mkdir -p node_modules; cp package-lock.json node_modules/installed",
    );
    world.on_call(2, "echo 2 > package-lock.json; finished");
    let check =
        "[ $RALPH_SLOT = 0 ] || [ $(cat node_modules/installed) = $(cat package-lock.json) ]";

    world.run(exit::OK, &format!("{IN_A_SLOT} --verify '{check}'"));

    assert_eq!(world.calls(), 3);
}

#[test]
fn worktree_setup_takes_the_place_of_the_install_and_knows_the_checkout() {
    let world = node_project("package-lock.json", "npm");

    world.run(
        exit::OK,
        &format!("{IN_A_SLOT} --worktree-setup 'echo $RALPH_CHECKOUT >> $FAKE/installs'"),
    );

    assert_eq!(
        world.read("../fake/installs").trim(),
        world.root.to_str().unwrap()
    );
}

#[test]
fn what_an_earlier_task_has_left_does_not_reach_the_next_but_for_caches() {
    let world = World::with_tasks(
        "- {id: a, title: A, verify_cmd: 'false', max_retries: 0}\n- {id: b, title: B}",
    );
    commit_files(&world, &[(".gitignore", "cache\n")]);
    world.on_call(1, "touch a cache; finished");
    world.on_call(2, "ls | xargs > $FAKE/seen; finished");

    world.run(exit::STUCK, IN_A_SLOT);

    assert_eq!(world.read("../fake/seen"), "cache tasks\n");
}

#[rstest]
#[case::in_the_project(
    "python3 -m venv --without-pip .venv; echo $PWD/src > $(echo .venv/lib/*/site-packages)/shop.pth",
    ".venv/bin/python"
)]
#[case::outside_it("echo $PWD/src > $(echo ../lib/*/site-packages)/shop.pth", "python3")]
fn with_an_editable_install_the_check_tests_the_worktrees_code(
    #[case] install: &str,
    #[case] python: &str,
) {
    let mut world = World::with_tasks("- {id: a, title: A, max_retries: 0}");
    let Some(()) = world.needs_runner(Runner::Python) else {
        return;
    };
    let ignored = ".venv/\n__pycache__/\n";
    commit_files(
        &world,
        &[
            (".gitignore", ignored),
            ("pyproject.toml", ""),
            ("src/shop.py", ""),
        ],
    );
    world.sh(install);
    world.always("echo 'raise Exception(\"broken\")' > src/shop.py; finished");

    let console = world.run(
        exit::STUCK,
        &format!("{IN_A_SLOT} --verify '{python} -c \"import shop\"'"),
    );

    assert_has(&console, &["broken"]);
    assert_eq!(world.read("src/shop.py"), "");
}

#[test]
fn requirements_are_installed_into_an_environment_of_the_worktrees_own() {
    let mut world = one_task();
    let Some(()) = world.needs_runner(Runner::Python) else {
        return;
    };
    commit_files(&world, &[("requirements.txt", "six\n")]);
    let pip = "import os, sys; print(sys.prefix, *sys.argv[1:], file=open(os.environ[\"FAKE\"] + \"/pip\", \"w\"))";
    world.sh(&format!(
        "echo '{pip}' > $(echo ../lib/*/site-packages)/pip.py"
    ));

    world.run(exit::OK, IN_A_SLOT);

    assert_has(
        &world.read("../fake/pip"),
        &["slot.1/.venv install -q -r requirements.txt"],
    );
    assert_eq!(
        files_on(&world, "main"),
        "a requirements.txt tasks/queue.md"
    );
}

#[test]
fn a_check_that_is_red_only_in_the_worktree_costs_no_call_until_that_is_mended() {
    let world = shop();
    commit_files(
        &world,
        &[
            (".gitignore", "data.db\n"),
            ("tests/data.sh", "test -e data.db\n"),
        ],
    );
    world.write("data.db", "");

    let error = world.run(exit::ERROR, "ralph --worktree");
    assert_has(
        &error,
        &[
            "FAIL: tests/data.sh",
            "in your checkout",
            ".worktreeinclude",
            "worktree_setup",
        ],
    );
    assert_eq!(world.calls(), 0);

    world.write(".worktreeinclude", "*.db\n");
    assert_has(&world.run(exit::OK, "ralph --worktree"), &["Verified"]);
}

#[test]
fn a_failure_that_the_owner_has_mended_without_a_commit_is_no_fault_of_the_worktree() {
    let world = shop();
    commit_files(&world, &[("tests/early.sh", "test -e a\n")]);
    world.write("tests/early.sh", "true\n");

    world.run(exit::OK, "ralph --worktree");
}

#[test]
fn workers_that_run_side_by_side_have_different_slots() {
    let world = three_tasks();
    world.always("echo $RALPH_SLOT >> $FAKE/slots; gate go; finished");

    let run = world.start("ralph work --parallel 3");
    (1..=3).for_each(|call| world.await_gate(call));
    world.open_gate("go");
    run.ends(exit::OK);

    assert_eq!(world.sh("sort $FAKE/slots | xargs"), "1 2 3");
}

#[test]
fn a_check_that_fails_beside_another_is_run_again_alone() {
    let world = World::with_tasks("- {id: a, title: A}\n- {id: b, title: B}");
    // Whichever check comes first holds the port until another has found it taken.
    let check = indoc! {"
        mkdir $FAKE/port || { echo 'error: port in use'; touch $FAKE/clashed; exit 1; }
        until [ -e $FAKE/clashed ]; do sleep 0.02; done
        rm -r $FAKE/port
    "};
    world.program("serve", check);

    let console = world.run(exit::OK, "ralph work --parallel 2 --verify serve");

    assert!(!console.contains("failed"), "{console}");
}
