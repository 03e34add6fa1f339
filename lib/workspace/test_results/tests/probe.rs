//! A probe around a real shell, in which scripts stand in for the runners.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Output};

use rstest::rstest;
use tempfile::TempDir;

use super::super::{Probe, Setup};
use super::listing;
use crate::policy::results::{BadReport, TestResults};

const REPORT: &str = "<testsuite name='cart'><testcase name='adds'/></testsuite>";
/// Prints its arguments, and fails after one test that passes.
const CARGO: &str = r#"#!/bin/sh
echo "got $*"
printf 'running 1 test\ntest adds ... ok\ntest result: ok. 1 passed; 0 failed\n'
exit 7
"#;
/// Prints what `go test -v -cover` does.
const GO: &str = r#"#!/bin/sh
printf '=== RUN   TestAdd\nhello\n    a_test.go:5: a log\n--- PASS: TestAdd (0.00s)\nPASS\n'
printf 'coverage: 90.0%%\nok  \tshop\t0.1s\tcoverage: 90.0%%\n'
"#;

pub(super) struct Project {
    pub root: TempDir,
    pub home: TempDir,
    scratch: TempDir,
}

impl Project {
    pub fn new() -> Self {
        let project = Self {
            root: TempDir::new().unwrap(),
            home: TempDir::with_prefix("with a space").unwrap(),
            scratch: TempDir::with_prefix("with a space").unwrap(),
        };
        fs::create_dir(project.root.path().join("out")).unwrap();
        project
    }

    pub fn with_cargo() -> Self {
        let project = Self::new();
        project.write("cargo", CARGO);
        project
    }

    /// Writes a file that can also be run.
    pub fn write(&self, name: &str, content: &str) {
        let path = self.root.path().join(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, Permissions::from_mode(0o755)).unwrap();
    }

    /// Returns the user's variables. The project's folder is the whole PATH.
    pub fn exports(&self) -> Vec<(String, String)> {
        let variables = [
            ("PATH", self.root.path().to_str().unwrap()),
            ("HOME", self.home.path().to_str().unwrap()),
            ("XDG_STATE_HOME", ""),
            ("PYTHONPATH", ""),
            ("NODE_OPTIONS", ""),
        ];
        variables
            .map(|(name, value)| (name.to_owned(), value.to_owned()))
            .into()
    }

    pub fn probe(&self, script: &str, globs: &[&str], exports: &[(String, String)]) -> Probe {
        let globs: Vec<String> = globs.iter().map(|glob| glob.to_string()).collect();
        let setup = Setup {
            script,
            root: self.root.path(),
            scratch: self.scratch.path(),
            exports: &[&self.exports(), exports].concat(),
            report_globs: &globs,
            goes_on_after_a_failure: true,
        };
        Probe::prepare(&setup).unwrap()
    }

    pub fn run(&self, script: &str, globs: &[&str]) -> (Output, TestResults) {
        let probe = self.probe(script, globs, &[]);
        let output = self.shell(script).envs(probe.env()).output().unwrap();
        let results = probe.read(&output.stdout[..]);
        (output, results)
    }

    /// Returns a command as the user would run it, with no probe.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", script]).current_dir(&self.root);
        shell.env_clear().envs(self.exports());
        shell
    }
}

#[test]
fn a_runner_that_is_not_installed_is_still_not_found() {
    let (output, _) = Project::new().run("cargo test", &[]);

    assert_eq!(output.status.code(), Some(127));
}

#[test]
fn a_runner_keeps_its_status_and_gives_names_though_its_output_is_dropped() {
    let (output, results) = Project::with_cargo().run("cargo test >/dev/null", &[]);

    assert_eq!(output.status.code(), Some(7));
    assert_eq!(listing(&results), "Passed adds\n");
}

#[rstest]
#[case("test -q test", "test --no-fail-fast test")]
#[case("+nightly --color never t", "+nightly --color never t --no-fail-fast")]
#[case("test --no-fail-fast", "test --no-fail-fast")]
#[case("nextest run --fail-fast", "nextest run --no-fail-fast")]
#[case("test --no-run", "test --no-run")]
#[case("clippy -q test", "clippy -q test")]
fn only_a_run_of_tests_gets_other_arguments(#[case] given: &str, #[case] passed_on: &str) {
    let (output, _) = Project::with_cargo().run(&format!("cargo {given} 2>&1"), &[]);

    let printed = String::from_utf8(output.stdout).unwrap();
    assert_eq!(printed.lines().next(), Some(&*format!("got {passed_on}")));
}

#[rstest]
#[case::packages("-cover ./...", "ok  \tshop\t0.1s\tcoverage: 90.0%\n")]
#[case::this_folder(
    "-run Add",
    "hello\nPASS\ncoverage: 90.0%\nok  \tshop\t0.1s\tcoverage: 90.0%\n"
)]
fn go_prints_what_it_would_have_without_the_probe(#[case] given: &str, #[case] expected: &str) {
    let project = Project::new();
    project.write("go", GO);

    let (output, results) = project.run(&format!("go test {given}"), &[]);

    assert_eq!(String::from_utf8(output.stdout).unwrap(), expected);
    assert_eq!(listing(&results), "Passed shop::TestAdd\n");
}

#[rstest]
fn a_fresh_report_comes_before_the_runner(
    #[values("out/a.xml", "./out/*.xml", "**/a.xml", "out/")] glob: &str,
) {
    let script = format!("cargo test; echo \"{REPORT}\" >out/a.xml");

    let (_, results) = Project::with_cargo().run(&script, &[glob]);

    assert_eq!(listing(&results), "Passed cart::adds\n");
    assert_eq!(results.bad_reports, []);
}

#[rstest]
#[case::missing(":", "b.xml", BadReport::Missing { pattern: "b.xml".into() })]
#[case::stale(":", "a.xml", BadReport::Stale { path: "a.xml".into() })]
#[case::cut_short("echo '<testsuite>' >a.xml", "a.xml", BadReport::Unreadable { path: "a.xml".into() })]
#[case::huge("echo >>huge.xml", "huge.xml", BadReport::TooLarge { path: "huge.xml".into() })]
fn a_bad_report_is_named_and_the_runner_still_counts(
    #[case] script: &str,
    #[case] glob: &str,
    #[case] expected: BadReport,
) {
    let project = Project::with_cargo();
    fs::write(project.root.path().join("a.xml"), REPORT).unwrap();
    let huge = File::create(project.root.path().join("huge.xml")).unwrap();
    huge.set_len(50_000_000).unwrap();

    let (_, results) = project.run(&format!("{script}; cargo test"), &[glob]);

    assert_eq!(listing(&results), "Passed adds\n");
    assert_eq!(results.bad_reports, [expected]);
}
