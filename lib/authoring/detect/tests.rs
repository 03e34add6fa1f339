use rstest::rstest;

use super::{Detected, detect};
use crate::files;

/// A file's path and its content.
type File = (&'static str, &'static str);

const JEST: File = ("package.json", r#"{"scripts": {"test": "jest"}}"#);
const MAKEFILE: File = ("Makefile", "check:\n\t./test");
const SETUP_PY: File = ("setup.py", "");
const TEST_CASE: File = ("tests/test_a.py", "class A(unittest.TestCase):");

fn detect_in(repository: &[File]) -> Detected {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in repository {
        files::create(&folder.path().join(name), content).unwrap();
    }
    detect(folder.path())
}

#[rstest]
#[case::a_crate(&[("Cargo.toml", "[package]")], "cargo test")]
#[case::a_workspace(&[("Cargo.toml", "[workspace]\nmembers = []")], "cargo test --workspace")]
#[case::go(&[("go.mod", "")], "go test ./...")]
#[case::maven(&[("pom.xml", "")], "mvn -B test")]
#[case::gradle_with_its_wrapper(&[("build.gradle.kts", ""), ("gradlew", "")], "./gradlew test")]
#[case::make(&[MAKEFILE], "make check")]
#[case::just(&[("justfile", "test:\n  ./test")], "just test")]
fn a_manifest_gives_the_check(#[case] repository: &[File], #[case] check: &str) {
    assert_eq!(detect_in(repository).checks, [check]);
}

#[rstest]
#[case::npm(&[JEST], "npm test")]
#[case::pnpm(&[JEST, ("pnpm-lock.yaml", "")], "pnpm test")]
#[case::yarn(&[JEST, ("yarn.lock", "")], "yarn test")]
#[case::bun(&[JEST, ("bun.lock", "")], "bun run test")]
#[case::bun_without_a_script(&[("package.json", "{}"), ("bun.lock", "")], "bun test")]
#[case::another_script(&[("package.json", r#"{"scripts": {"check": "tsc"}}"#)], "npm run check")]
#[case::a_script_that_watches(
    &[("package.json", r#"{"scripts": {"test": "react-scripts test"}}"#)],
    "CI=true npm test"
)]
fn node_is_tested_by_its_package_manager(#[case] repository: &[File], #[case] check: &str) {
    assert_eq!(detect_in(repository).checks, [check]);
}

#[rstest]
#[case::uv(
    &[("pyproject.toml", "[project.optional-dependencies]\ndev = ['pytest']"), ("uv.lock", "")],
    "uv run --extra dev pytest"
)]
#[case::poetry(&[("pyproject.toml", "[tool.poetry.dependencies]\npytest = '*'")], "poetry run pytest")]
#[case::pip(&[("requirements.txt", "pytest")], "python3 -m pytest")]
#[case::own_environment(&[("pytest.ini", ""), (".venv/bin/python", "")], ".venv/bin/python -m pytest")]
#[case::code_in_src(&[("pytest.ini", ""), ("src/a.py", "")], "PYTHONPATH=src python3 -m pytest")]
#[case::test_cases(&[SETUP_PY, TEST_CASE], "python3 -m unittest discover -s tests")]
#[case::a_package_of_tests(&[SETUP_PY, TEST_CASE, ("tests/__init__.py", "")], "python3 -m unittest discover")]
#[case::plain_functions(&[SETUP_PY, TEST_CASE, ("tests/test_b.py", "def test_b():")], "python3 -m pytest")]
fn python_is_tested_by_the_runner_that_it_uses(#[case] repository: &[File], #[case] check: &str) {
    assert_eq!(detect_in(repository).checks, [check]);
}

#[rstest]
#[case::nothing(&[])]
#[case::a_makefile_without_tests(&[("Makefile", "all:\n\tcc")])]
#[case::python_without_tests(&[SETUP_PY])]
#[case::the_script_of_npm_init(&[("package.json", r#"{"scripts": {"test": "echo no test specified"}}"#)])]
fn no_check_is_made_up(#[case] repository: &[File]) {
    assert!(detect_in(repository).checks.is_empty());
}

#[test]
fn each_language_gives_its_check_and_a_task_runner_then_gives_none() {
    let detected = detect_in(&[("go.mod", ""), JEST, MAKEFILE]);
    assert_eq!(detected.kind, "go");
    assert_eq!(detected.checks, ["go test ./...", "npm test"]);
}
