//! Projects of the bash tool, and existing repositories.

use crate::kit::{CHECK, PLAN, World, assert_has};

const RALPHRC: &str = r#"# Generated
PROJECT_NAME="shop"
MAX_CALLS_PER_HOUR="${MAX_CALLS_PER_HOUR:-40}"  # a comment
CLAUDE_TIMEOUT_MINUTES=15
ALLOWED_TOOLS="Write,Read,Edit,Bash(git add *)"
ALLOWED_TOOLS="$ALLOWED_TOOLS,\
Bash(npm *)"
export GREETING='hi there'
CLAUDE_MODEL=$(touch ran)
AUTO_CLOSE=true
"#;

#[test]
fn each_layout_of_the_bash_tool_runs_untouched() {
    for (prompt, plan, session) in [
        ("PROMPT.md", "@fix_plan.md", "old-id\n"),
        (".ralph/PROMPT.md", ".ralph/@fix_plan.md", "old-id"),
        (
            ".ralph/PROMPT.md",
            ".ralph/fix_plan.md",
            r#"{"session_id": "old-id"}"#,
        ),
    ] {
        let beside = |name: &str| prompt.replace("PROMPT.md", name);
        let world = World::repository(&[
            (prompt, "Go."),
            (plan, PLAN),
            (".ralphrc", RALPHRC),
            (&beside(".claude_session_id"), session),
        ]);
        world.always(&format!("echo \"$GREETING\" > greeting; step {plan}"));
        assert_has(
            &world.run(0, "ralph -v -t 30 --output-format json"),
            &[
                "40 calls an hour",
                ".ralphrc:9 is ignored",
                "Ralph has no GitHub issue lifecycle",
            ],
        );
        assert_has(&world.args(1), &["--resume\nold-id", "\nBash(npm *)\n"]);
        assert_has(
            &world.read(&beside("status.json")),
            &["graceful_exit", "completed"],
        );
        assert_has(
            &world.read(&beside("logs/metrics.jsonl")),
            &[r#""loop":3,"#],
        );
        assert!(world.read("greeting") == "hi there\n" && !world.has("ran"));
    }
}

#[test]
fn the_check_comes_from_what_the_project_declares() {
    let package = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
    let table: [(&[(&str, &str)], &str); 17] = [
        (
            &[("Cargo.toml", "[workspace]\nmembers = []")],
            "cargo test --workspace",
        ),
        (&[package], "npm test"),
        (&[package, ("pnpm-lock.yaml", "")], "pnpm test"),
        (&[package, ("yarn.lock", "")], "yarn test"),
        (&[package, ("bun.lock", "")], "bun run test"),
        (
            &[(
                "package.json",
                r#"{"scripts": {"test": "echo Error: no test specified && exit 1"}}"#,
            )],
            "",
        ),
        (
            &[
                (
                    "pyproject.toml",
                    "[project.optional-dependencies]\ndev = ['pytest']",
                ),
                ("uv.lock", ""),
            ],
            "uv run --extra dev pytest",
        ),
        (
            &[(
                "pyproject.toml",
                "[tool.poetry.dev-dependencies]\npytest = '*'",
            )],
            "poetry run pytest",
        ),
        (&[("requirements.txt", "pytest")], "python3 -m pytest"),
        (
            &[
                ("setup.py", ""),
                ("tests/test_a.py", "class A(unittest.TestCase):"),
            ],
            "python3 -m unittest discover -s tests",
        ),
        (
            &[
                ("setup.py", ""),
                (
                    "tests/test_a.py",
                    "from unittest import mock\ndef test_a():",
                ),
            ],
            "python3 -m pytest",
        ),
        (&[("go.mod", "")], "go test ./..."),
        (&[("pom.xml", "")], "mvn -B test"),
        (
            &[("build.gradle.kts", ""), ("gradlew", "")],
            "./gradlew test",
        ),
        (
            &[("Makefile", "all:\n\tcc\ncheck: all\n\t./t")],
            "make check",
        ),
        (&[("Makefile", "all:\n\tcc")], ""),
        (&[("justfile", "test:\n  ./t")], "just test"),
    ];
    for (files, check) in table {
        assert_eq!(
            World::repository(files).json("ralph-enable-ci --json")["verify"][0]
                .as_str()
                .unwrap_or_default(),
            check,
            "{files:?}"
        );
    }
}

#[test]
fn enable_tries_the_check_and_neither_overwrites_nor_commits() {
    let world = World::repository(&[
        ("Makefile", "test:\n\t@sh check.sh\n"),
        ("check.sh", CHECK),
        ("docs/prd.md", PLAN),
        (".ralph/AGENT.md", "mine"),
    ]);
    let Some(()) = world.needs("make") else {
        return;
    };
    assert_has(
        &world.run(0, "ralph-enable"),
        &["`make test` fails today", "3 items from docs/prd.md"],
    );
    for (code, flags) in [
        (2, ""),
        (0, "--force"),
        (3, "--from jira"),
        (4, "--force --prd nope.md"),
        (5, "--force --from github"),
    ] {
        world.run(code, &format!("ralph-enable-ci {flags}"));
    }
    assert_eq!(
        world.sh("git rev-list --count HEAD; git diff --name-only"),
        "1"
    );
    world.always("step .ralph/fix_plan.md");
    assert_has(
        &world.run(0, "ralph"),
        &["all 3 items are ticked and `make test` passes"],
    );
}

#[test]
fn tasks_come_from_beads_and_github() {
    let world = World::repository(&[]);
    world.program("bd", r#"echo '[{"id": "b-1", "title": "Open", "status": "open"}, {"id": "b-2", "title": "Shut", "status": "closed"}]'"#);
    world.program(
        "gh",
        r#"printf '%s' '[{"number": 7, "title": "Two\n## Optional"}]'"#,
    );
    world.run(0, "ralph-enable --from beads");
    world.run(0, "ralph-enable --from github --force");
    assert_eq!(
        world.sh("grep '^- ' .ralph/fix_plan.md"),
        "- [ ] [b-1] Open\n- [ ] [#7] Two ## Optional"
    );
}

#[test]
fn migrate_moves_only_ralph_s_files_and_finishes_after_an_interruption() {
    let prompt = "Follow @fix_plan.md, `@AGENT.md` and specs/*, not docs/specs/x.";
    let files = [
        ("PROMPT.md", prompt),
        ("@fix_plan.md", PLAN),
        ("@AGENT.md", ""),
        ("specs/a.md", ""),
        ("logs/ralph.log", ""),
        ("logs/app.log", ""),
        ("examples/a.py", ""),
        ("status.json", "{\"mine\": 1}"),
    ];
    for half_done in [
        "true",
        "mkdir .ralph; cp @fix_plan.md .ralph/fix_plan.md; mv specs .ralph/",
    ] {
        let world = World::repository(&files);
        world.sh(half_done);
        world.run(0, "ralph-migrate");
        assert_has(&world.run(0, "ralph-migrate"), &["migrated already"]);
        let left =
            world.sh("find . -type f ! -path './.git/*' ! -path './.ralph_backup*' | cut -c3- | LC_ALL=C sort | xargs");
        assert_eq!(
            left,
            ".ralph/AGENT.md .ralph/PROMPT.md .ralph/fix_plan.md .ralph/logs/ralph.log .ralph/specs/a.md examples/a.py logs/app.log ralph.toml status.json"
        );
        assert_eq!(
            world.read(".ralph/PROMPT.md"),
            "Follow .ralph/fix_plan.md, `.ralph/AGENT.md` and .ralph/specs/*, not docs/specs/x."
        );
        assert_eq!(world.sh("cat .ralph_backup_*/PROMPT.md"), prompt);
        world.always("step .ralph/fix_plan.md");
        world.run(0, "ralph");
    }
}

#[test]
fn the_doctor_names_each_remedy_and_makes_no_call() {
    let world = World::project();
    assert_has(
        &world.run(0, "ralph doctor"),
        &["2.1.358", "0 of 3 items", "fails today"],
    );
    world.write("ralph.toml", "modle = 'x'");
    world.sh("rm ../bin/claude");
    assert_has(
        &world.run(1, "ralph doctor"),
        &["nearest setting is `model`", "npm install -g"],
    );
    assert_eq!(world.calls(), 0);
}

#[test]
fn migrate_leaves_specs_that_the_project_uses() {
    let world = World::repository(&[
        ("PROMPT.md", "Read specs/."),
        ("specs/a.md", ""),
        ("app.py", "open('specs/a.md')"),
    ]);
    world.run(0, "ralph-migrate");
    assert!(world.has("specs/a.md") && world.read(".ralph/PROMPT.md") == "Read specs/.");
}

#[test]
fn enable_adds_to_what_is_there() {
    let document = "- Log in\n## Optional chaining\n- Parse it\n\n**Nice to have**\n\n- Dark mode\n## Data\n| Id | Need |\n|---|---|\n| R1 | Export |\n";
    let world = World::repository(&[
        ("ralph.toml", "model = 'm'"),
        ("go.mod", ""),
        (".ralph/fix_plan.md", "- [ ] Log in tests\n"),
        ("prd.md", document),
    ]);
    world.run(0, "ralph-enable");
    assert_eq!(
        world.sh("grep '^- ' .ralph/fix_plan.md | cut -c7-"),
        "Log in tests\nLog in\nParse it\nDark mode (optional)\nR1 | Export"
    );
    assert_has(
        &world.run(0, "ralph --dry-run"),
        &["go test ./...", "--model m "],
    );
}

#[test]
fn stats_count_the_bash_tool_s_loops_too() {
    let world = World::project();
    world.write(
        "logs/metrics.jsonl",
        "{\"timestamp\":\"2026-01-31T09:05:00+00:00\",\"loop\":1,\"duration\":42,\"success\":true,\"calls\":1}\n",
    );
    world.run(0, "ralph");
    assert_eq!(world.json("ralph-stats")["total_loops"], 4);
}
