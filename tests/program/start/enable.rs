//! `ralph-enable` and `ralph-enable-ci`, which adopt an existing repository.

use indoc::indoc;
use rstest::rstest;

use crate::kit::{CHECK, PLAN, World, assert_has, exit};

/// A file, by its name and its content.
type File = (&'static str, &'static str);

const CARGO_WORKSPACE: File = ("Cargo.toml", "[workspace]\nmembers = []");
const PACKAGE: File = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
const PACKAGE_WITHOUT_TESTS: File = (
    "package.json",
    r#"{"scripts": {"test": "echo Error: no test specified && exit 1"}}"#,
);
const PYTEST_AS_AN_EXTRA: File = (
    "pyproject.toml",
    indoc! {"
        [project.optional-dependencies]
        dev = ['pytest']
    "},
);
const POETRY: File = (
    "pyproject.toml",
    indoc! {"
        [tool.poetry.dev-dependencies]
        pytest = '*'
    "},
);
const UNITTEST_CASE: File = ("tests/test_a.py", "class A(unittest.TestCase):");
const PYTEST_WITH_MOCK: File = (
    "tests/test_a.py",
    indoc! {"
        from unittest import mock
        def test_a():
    "},
);
const MAKEFILE_WITH_CHECK: File = (
    "Makefile",
    indoc! {"
        all:
        \tcc
        check: all
        \t./t
    "},
);

#[rstest]
#[case::cargo(&[CARGO_WORKSPACE], Some("cargo test --workspace"))]
#[case::npm(&[PACKAGE], Some("npm test"))]
#[case::pnpm(&[PACKAGE, ("pnpm-lock.yaml", "")], Some("pnpm test"))]
#[case::yarn(&[PACKAGE, ("yarn.lock", "")], Some("yarn test"))]
#[case::bun(&[PACKAGE, ("bun.lock", "")], Some("bun run test"))]
#[case::npm_without_tests(&[PACKAGE_WITHOUT_TESTS], None)]
#[case::uv(&[PYTEST_AS_AN_EXTRA, ("uv.lock", "")], Some("uv run --extra dev pytest"))]
#[case::poetry(&[POETRY], Some("poetry run pytest"))]
#[case::requirements(&[("requirements.txt", "pytest")], Some("python3 -m pytest"))]
#[case::unittest(&[("setup.py", ""), UNITTEST_CASE], Some("python3 -m unittest discover -s tests"))]
#[case::pytest_with_mock(&[("setup.py", ""), PYTEST_WITH_MOCK], Some("python3 -m pytest"))]
#[case::go(&[("go.mod", "")], Some("go test ./..."))]
#[case::maven(&[("pom.xml", "")], Some("mvn -B test"))]
#[case::gradle(&[("build.gradle.kts", ""), ("gradlew", "")], Some("./gradlew test"))]
#[case::make(&[MAKEFILE_WITH_CHECK], Some("make check"))]
#[case::make_without_tests(&[("Makefile", "all:\n\tcc")], None)]
#[case::just(&[("justfile", "test:\n  ./t")], Some("just test"))]
fn the_check_comes_from_what_the_project_declares(
    #[case] files: &[File],
    #[case] check: Option<&str>,
) {
    let world = World::repository(files);

    let found = world.json("ralph-enable-ci --json");

    assert_eq!(found["verify"][0].as_str(), check);
}

/// Makes a repository with a failing `make test`, a list of requirements, and one of Ralph's files.
fn repository_with_make() -> Option<World> {
    let world = World::repository(&[
        ("Makefile", "test:\n\t@sh check.sh\n"),
        ("check.sh", CHECK),
        ("docs/prd.md", PLAN),
        (".ralph/AGENT.md", "mine"),
    ]);
    world.needs("make")?;
    Some(world)
}

#[test]
fn enable_tries_the_check_and_makes_a_project_that_runs() {
    let Some(world) = repository_with_make() else {
        return;
    };
    world.always("step .ralph/fix_plan.md");

    let output = world.run(exit::OK, "ralph-enable");
    let console = world.run(exit::OK, "ralph");

    assert_has(
        &output,
        &[
            "`make test` fails today",
            "exit status only",
            "3 items from docs/prd.md",
        ],
    );
    assert_has(&console, &["Verified 3 items", "write a: make test"]);
}

#[test]
fn enable_neither_overwrites_nor_commits_even_when_it_is_forced() {
    let Some(world) = repository_with_make() else {
        return;
    };
    world.always("step .ralph/fix_plan.md");

    world.run(exit::OK, "ralph-enable");
    world.run(exit::OK, "ralph-enable-ci --force");

    assert_eq!(world.sh("git rev-list --count HEAD"), "1");
    assert_eq!(world.sh("git diff --name-only"), "");
    let console = world.run(exit::OK, "ralph");
    assert_has(&console, &["Verified 3 items"]);
}

#[rstest]
#[case::already_enabled("", 2)]
#[case::unknown_source("--from jira", 3)]
#[case::missing_file("--force --prd nope.md", 4)]
#[case::missing_program("--force --from github", 5)]
fn enable_ci_fails_with_the_exit_codes_of_the_bash_tool(#[case] flags: &str, #[case] code: i32) {
    let world = World::repository(&[("docs/prd.md", PLAN), (".ralph/AGENT.md", "mine")]);
    world.run(exit::OK, "ralph-enable");

    world.run(code, &format!("ralph-enable-ci {flags}"));

    assert_eq!(world.sh("git rev-list --count HEAD"), "1");
    assert_eq!(world.sh("git diff --name-only"), "");
}

/// Returns the lines of the plan that are items.
fn items(world: &World) -> Vec<String> {
    let plan = world.read(".ralph/fix_plan.md");
    let items = plan.lines().filter(|line| line.starts_with("- "));
    items.map(String::from).collect()
}

#[test]
fn the_open_issues_of_beads_become_items() {
    let world = World::repository(&[]);
    world.program(
        "bd",
        indoc! {r#"
            echo '[
                {"id": "b-1", "title": "Open", "status": "open"},
                {"id": "b-2", "title": "Shut", "status": "closed"}
            ]'
        "#},
    );

    world.run(exit::OK, "ralph-enable --from beads");

    assert_eq!(items(&world), ["- [ ] [b-1] Open"]);
}

#[test]
fn each_github_issue_adds_one_line_to_the_plan() {
    let world = World::repository(&[("prd.md", "- Log in\n")]);
    world.program(
        "gh",
        r#"printf '%s' '[{"number": 7, "title": "Two\n## Optional"}]'"#,
    );
    world.run(exit::OK, "ralph-enable");

    world.run(exit::OK, "ralph-enable --from github --force");

    assert_eq!(
        items(&world),
        ["- [ ] Log in", "- [ ] [#7] Two ## Optional"]
    );
}

#[test]
fn the_requirements_of_a_document_are_added_to_an_existing_plan() {
    let document = indoc! {"
        - Log in
        ## Optional chaining
        - Parse it

        **Nice to have**

        - Dark mode
        ## Data
        | Id | Need |
        |---|---|
        | R1 | Export |
    "};
    let world = World::repository(&[
        (".ralph/fix_plan.md", "- [ ] Log in tests\n"),
        ("prd.md", document),
    ]);

    world.run(exit::OK, "ralph-enable");

    assert_eq!(
        items(&world),
        [
            "- [ ] Log in tests",
            "- [ ] Log in",
            "- [ ] Parse it",
            "- [ ] Dark mode (optional)",
            "- [ ] R1 | Export",
        ]
    );
}

#[test]
fn the_check_is_added_to_existing_settings() {
    let world = World::repository(&[
        ("ralph.toml", "model = 'm'"),
        ("go.mod", ""),
        ("prd.md", PLAN),
    ]);

    world.run(exit::OK, "ralph-enable");

    let settings = world.run(exit::OK, "ralph --dry-run");
    assert_has(&settings, &["go test ./...", "--model m "]);
}
