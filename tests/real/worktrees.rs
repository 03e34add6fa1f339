//! Through the real Claude Code, a night in a worktree of a Node project and of a Python one.

use indoc::indoc;
use rstest::rstest;

use super::cli::Cli;
use crate::kit::model::{Ask, DONE, GOING, Model, Say, shell, text};
use crate::kit::{Runner, World, assert_has, exit};

const ITEMS: [&str; 3] = ["tax", "fee", "tip"];

/// A Node project whose tests need an installed dependency, `.env` and a submodule, and whose hook
/// needs that dependency too.
fn node_shop() -> Option<World> {
    let manifest =
        r#"{"scripts": {"test": "node --test"}, "dependencies": {"cents": "file:cents"}}"#;
    let test = indoc! {"
        const { readFileSync } = require('fs');
        require('node:test')('has what it needs', () => {
            require('cents');
            readFileSync('.env');
            readFileSync('rates/rate');
        });
    "};
    let work = indoc! {r#"
        echo "exports.$1 = () => 1;" > $1.js
        echo "require('node:test')('$1', () => require('../$1').$1());" > test/$1.test.js
    "#};
    let mut world = World::repository(&[
        (".gitignore", "node_modules/\n.env\n"),
        ("package.json", manifest),
        (
            "cents/package.json",
            r#"{"name": "cents", "version": "1.0.0"}"#,
        ),
        ("cents/index.js", ""),
        ("test/needs.test.js", test),
        ("work.sh", work),
    ]);
    world.needs_runner(Runner::Node)?;
    world.write(".env", "API_KEY=placeholder-1234\n");
    world.sh(indoc! {"
        npm install --no-audit --no-fund
        (git init -q ../rates && cd ../rates && echo 19 > rate && git add -A && git commit -qm rate)
        git -c protocol.file.allow=always submodule -q add ../rates rates
        git add -A && git commit -qm dependencies
    "});
    let hook = "#!/bin/sh\nnode -e \"require('cents')\" && echo ran >> $FAKE/hook\n";
    world.write(".git/hooks/pre-commit", hook);
    world.sh("chmod +x .git/hooks/pre-commit");
    Some(world)
}

/// A Python project with its code in `src/`, and an editable install in `.venv`.
fn python_shop() -> Option<World> {
    let work = indoc! {r#"
        echo "def $1(): return 1" > src/shop/$1.py
        printf 'def test_%s():\n    from shop.%s import %s\n' $1 $1 $1 > tests/test_$1.py
    "#};
    let mut world = World::repository(&[
        (".gitignore", ".venv/\n__pycache__/\n.pytest_cache/\n"),
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\n[tool.pytest.ini_options]\n",
        ),
        ("src/shop/__init__.py", ""),
        (
            "tests/test_shop.py",
            "def test_import():\n    import shop\n",
        ),
        ("work.sh", work),
    ]);
    world.needs_runner(Runner::Pytest)?;
    world.sh(indoc! {"
        python3 -m venv --without-pip .venv
        packages=$(echo .venv/lib/*/site-packages)
        cp ../lib/*/site-packages/pytest.pth $packages
        echo $PWD/src > $packages/__editable__.shop-1.pth
    "});
    Some(world)
}

/// Does a task, or the first open item.
fn model(ask: &Ask) -> Say {
    let is_asked_for = |item: &&str| {
        let asked = [format!("- Add {item}"), format!("task: Add {item}")];
        asked
            .iter()
            .any(|line| ask.prompt.lines().any(|own| own.ends_with(line)))
    };
    let item = ITEMS.into_iter().find(is_asked_for).unwrap();
    let is_a_task = ask.prompt.contains("# Your task");
    match ask.step {
        0 if is_a_task => shell(format!("sh work.sh {item}")),
        0 => shell(format!("do-item {item}")),
        _ if is_a_task || item == ITEMS[2] => text(DONE),
        _ => text(GOING),
    }
}

/// Enables the project, with the real CLI as its worker.
fn enable(world: &mut World) -> Option<Model> {
    let model = Model::start(model);
    Cli::Claude.install(world, &model)?;
    world.run(exit::OK, "ralph-enable-ci");
    // These are the scripts by which the scripted model works.
    world.set("RALPH_ALLOWED_TOOLS", "Bash(sh *),Bash(do-item *)");
    Some(model)
}

#[rstest]
fn three_items_give_three_commits_of_which_two_land(
    #[values(node_shop, python_shop)] shop: fn() -> Option<World>,
) {
    let Some(mut world) = shop() else { return };
    let Some(_model) = enable(&mut world) else {
        return;
    };
    let plan = ITEMS.map(|item| format!("- [ ] Add {item}\n")).concat();
    world.write(".ralph/fix_plan.md", plan);
    let do_item = indoc! {r#"
        sh work.sh $1
        sed "s/\[ \] Add $1/[x] Add $1/" .ralph/fix_plan.md > next && mv next .ralph/fix_plan.md
        git add -A && git commit -qm wip
        [ $1 != fee ] || until [ -e $FAKE/go ]; do sleep 0.02; done
    "#};
    world.program("do-item", do_item);

    let mut run = world.start("ralph --worktree");
    run.await_output("Committed Add tax");
    world.sh("git switch -qc mine; echo mine > notes; git add notes; git commit -qm notes");
    world.sh("echo '# half done' >> work.sh");
    world.open_gate("go");
    assert_has(&run.ends(exit::OK), &["Verified 3 items, 3 witnesses"]);
    let commits = world.sh("git log --reverse --format=%s main..ralph/add-tax | xargs");
    assert_eq!(commits, "Add tax Add fee Add tip");

    world.run(exit::OK, "ralph undo 2");
    assert_has(&world.run(exit::OK, "ralph merge"), &["Passed"]);

    let commits = world.sh("git log --reverse --format=%s main..mine | xargs");
    assert_eq!(commits, "notes Add tax Add tip");
    let status = world.sh("git status --porcelain | xargs");
    assert_eq!(status, "M work.sh ?? .ralph/ ?? ralph.toml");
}

#[rstest]
fn a_parallel_queue_needs_no_setting(
    #[values(node_shop, python_shop)] shop: fn() -> Option<World>,
) {
    let Some(mut world) = shop() else { return };
    let Some(_model) = enable(&mut world) else {
        return;
    };
    for item in ITEMS {
        world.run(exit::OK, &format!("ralph task add 'Add {item}'"));
    }

    let console = world.run(exit::OK, "ralph work --parallel 3");

    assert_has(&console, &["Verified all 3 tasks", "3 witnesses"]);
}
