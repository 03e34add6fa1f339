//! What a command finds in its environment, and what stays when it has ended.

use std::fs;

use rstest::rstest;

use super::probe::Project;

/// Returns the value that the probe gives to a variable, for a user who has set `exports`.
fn value_of(
    name: &str,
    project: &Project,
    script: &str,
    exports: &[(&str, &str)],
) -> Option<String> {
    let exports = exports
        .iter()
        .map(|(name, value)| (name.to_string(), value.to_string()));
    let env = project
        .probe(script, &[], &exports.collect::<Vec<_>>())
        .env();
    env.into_iter()
        .find(|(variable, _)| variable == name)
        .map(|(_, value)| value)
}

#[test]
fn the_users_own_variables_are_kept() {
    let exports = [("PYTHONPATH", "first"), ("PYTHONPATH", "src")];

    let path = value_of("PYTHONPATH", &Project::new(), "pytest", &exports);

    assert!(path.unwrap().ends_with("/python:src"));
}

#[rstest]
#[case::makefile("make test", "Makefile", true)]
#[case::included("make test", "out/vars", true)]
#[case::another_folder("cd out && make", "out/Makefile", true)]
#[case::dotenv("pipenv run pytest", ".env", true)]
#[case::named_by_a_flag("uv run --env-file=out/ci pytest", "out/ci", true)]
#[case::document("make test", "README.md", false)]
#[case::unused_script("make test", "deploy.sh", false)]
fn a_variable_that_the_project_may_set_is_left_unset(
    #[values("PYTHONPATH", "NODE_OPTIONS")] variable: &str,
    #[case] script: &str,
    #[case] file: &str,
    #[case] is_left: bool,
) {
    let project = Project::new();
    project.write("Makefile", "include $(ROOT)/out/vars # See README.md\n");
    project.write(file, &format!("{variable}=src\n"));

    assert_eq!(value_of(variable, &project, script, &[]).is_none(), is_left);
}

#[test]
fn a_shim_adds_to_the_value_that_the_check_has_made() {
    let project = Project::new();
    project.write("pytest", "#!/bin/sh\necho \"$PYTHONPATH\"");

    let (output, _) = project.run("PYTHONPATH=$PYTHONPATH:src pytest", &[]);

    assert!(output.stdout.ends_with(b"/python::src\n"), "{output:?}");
}

#[test]
fn a_shim_that_was_remembered_runs_the_real_program_after_the_check() {
    let project = Project::with_cargo();
    project.run("command -v cargo >found", &[]);

    let mut later = project.shell("read -r cargo <found; \"$cargo\" test -q");
    let output = later.output().unwrap();

    let found = fs::read_to_string(project.root.path().join("found")).unwrap();
    assert!(found.ends_with("/shims/cargo/cargo\n"));
    assert!(output.stdout.starts_with(b"got test -q\n"), "{output:?}");
}

#[rstest]
#[case::unset(|_: &Project| String::new())]
#[case::missing(|project: &Project| format!("{}/gone", project.home.path().display()))]
#[case::the_project(|project: &Project| project.root.path().display().to_string())]
fn with_no_home_to_keep_them_there_are_no_shims(#[case] home_of: fn(&Project) -> String) {
    let project = Project::with_cargo();
    let home = home_of(&project);
    let value = |name| value_of(name, &project, "cargo test", &[("HOME", &home)]);

    assert_eq!(value("PATH"), None);
    assert!(value("PYTHONPATH").is_some());
    assert!(!project.root.path().join(".local").exists());
}
