//! Reads the arguments and the configuration of test runners.

use super::super::paths;
use super::commands::option_values;
use super::{Place, Search, names};
use crate::text::re;

const PYTHON_RUNNERS: [&str; 4] = ["pytest", "py.test", "unittest", "doctest"];
const OTHER_RUNNERS: [&str; 8] = [
    "jest", "vitest", "mocha", "ava", "tap", "bats", "rspec", "prove",
];

const PYTEST_CONFIGURATIONS: [&str; 6] = [
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
];

/// The JavaScript runners' configuration files, each with every ending in [`MODULE_ENDINGS`].
const JAVASCRIPT_CONFIGURATIONS: [&str; 4] =
    ["jest.config", "vitest.config", "vite.config", ".mocharc"];
const MODULE_ENDINGS: [&str; 8] = ["", ".js", ".ts", ".mjs", ".cjs", ".mts", ".tsx", ".json"];

/// Options whose value is a file that configures the runner, or that it loads before the tests.
const FILE_OPTIONS: [&str; 9] = [
    "-c",
    "--config",
    "--config-file",
    "-r",
    "--require",
    "--import",
    "--setupFiles",
    "--setupFilesAfterEnv",
    "--globalSetup",
];

/// An option that takes no value, so that a path may follow it: `-q`, `--test`.
const FLAG: &str = r"^(?:-[qvxsb]+|--(?:test|verbose|quiet|run|ci|doctest-modules|.*=.*))$";

/// A setting that names modules which run with the tests. The group is a string or a list.
const SETUP_SETTING: &str = concat!(
    r"\b(?:setupFiles(?:AfterEnv)?|global(?:Setup|Teardown)|test(?:Environment|Runner|Sequencer",
    r"|ResultsProcessor)|runner|reporters|preset|snapshot(?:Serializers|Resolver)|require)",
    r#"["']?\s*:\s*(\[[^\]]*\]|[^\n,]*["'][^\n]*)"#,
);

/// A string in quotes. The group is its text.
const STRING: &str = r#"["'`]([^"'`]+)["'`]"#;

/// What makes a runner look for doctests in modules.
const DOCTEST_OPTION: &str = r"--doctest-modules|--xdoctest|DocTestSuite|doctest\.testmod";

/// The option that has pytest run text files as doctests. The group is their pattern.
const DOCTEST_GLOB: &str = r#"--doctest-glob[= ]+\\?["']?([\w*.-]+)"#;

/// The option that has pytest load a plugin. The group is its module.
const PLUGIN_OPTION: &str = r#"(?:^|[\s"'=])-p[\s"',]*([\w.]+)"#;

pub fn is_runner(name: &str) -> bool {
    PYTHON_RUNNERS.contains(&name) || OTHER_RUNNERS.contains(&name)
}

pub fn note_doctest_options(search: &mut Search, text: &str) {
    search.found.runs_doctests |= re!(DOCTEST_OPTION).is_match(text);
    for glob in re!(DOCTEST_GLOB).captures_iter(text) {
        search.found.own_patterns.insert(format!("**/{}", &glob[1]));
    }
}

pub fn follow(search: &mut Search, runner: &str, arguments: &[&str], place: &Place) {
    let mut configurations = Vec::new();
    for file in option_values(arguments, &FILE_OPTIONS) {
        let is_manifest =
            ["pyproject.toml", "setup.cfg", "package.json"].contains(&paths::file_name(file));
        if !is_manifest {
            configurations.extend(add_module(search, file, place));
        }
    }
    match runner {
        "pytest" | "py.test" => {
            configurations.push(arguments.join(" "));
            read_pytest_configuration(search, configurations, place);
        }
        "jest" | "vitest" | "mocha" => read_javascript_configuration(search, configurations, place),
        _ => {}
    }

    let mut previous = "";
    for word in arguments {
        let may_be_value = previous.starts_with('-') && !re!(FLAG).is_match(previous);
        if !word.starts_with('-') && !may_be_value {
            add_operand(search, runner, word, place);
        }
        previous = word;
    }
}

/// Notes a file or folder that the runner is told to run.
fn add_operand(search: &mut Search, runner: &str, word: &str, place: &Place) {
    // `tests/test_cart.py::test_total` names a file, and `@arguments.txt` a file of arguments.
    let word = word
        .split("::")
        .next()
        .unwrap_or(word)
        .trim_start_matches('@');
    let Some(path) = place.path(word) else {
        return;
    };
    if runner == "doctest" && path.ends_with(".py") {
        search.found.runs_doctests = true;
        return;
    }
    let module_file = format!("{}.py", path.replace('.', "/"));
    let is_module = runner == "unittest" && search.text(&module_file).is_some();
    let path = if is_module { module_file } else { path };

    match search.text(&path) {
        Some(text) => {
            let may_be_code =
                text.is_empty() || (search.found.runs_doctests && path.ends_with(".py"));
            if !may_be_code || names::is_checking(paths::file_name(&path)) {
                search.add_own(path);
            }
        }
        None if path.contains('*') => search.add_own(path),
        None => {
            // These runners take a word that is no path as a pattern or a dotted name.
            let takes_patterns = matches!(runner, "jest" | "vitest" | "unittest");
            let is_path = !takes_patterns || (word.contains('/') && names::is_source(word));
            if is_path && (paths::is_test_side(&path) || paths::is_test_side(&format!("{path}/"))) {
                search.add_missing(place);
            }
        }
    }
}

fn read_pytest_configuration(search: &mut Search, mut texts: Vec<String>, place: &Place) {
    for file in PYTEST_CONFIGURATIONS {
        texts.extend(search.text_at(place, file));
    }
    for line in texts.iter().flat_map(|text| text.lines()) {
        if line.trim_start().starts_with('#') {
            continue;
        }
        note_doctest_options(search, line);
        for plugin in re!(PLUGIN_OPTION).captures_iter(line) {
            let file = format!("{}.py", plugin[1].replace('.', "/"));
            add_module(search, &file, place);
        }
    }
}

fn read_javascript_configuration(search: &mut Search, mut texts: Vec<String>, place: &Place) {
    texts.extend(
        search
            .text_at(place, "package.json")
            .map(test_settings_of_package),
    );
    for name in JAVASCRIPT_CONFIGURATIONS {
        texts.extend(add_module(search, name, place));
    }
    for text in &texts {
        for setting in re!(SETUP_SETTING).captures_iter(text) {
            for string in re!(STRING).captures_iter(&setting[1]) {
                add_module(search, string[1].trim_start_matches("<rootDir>/"), place);
            }
        }
    }
}

/// Leaves out the rest of a `package.json`, where `require` names the package's own code.
fn test_settings_of_package(text: String) -> String {
    let package: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    format!("{:#}\n{:#}", package["jest"], package["mocha"])
}

/// Notes the file that `name` stands for, with or without its ending, and returns its text.
fn add_module(search: &mut Search, name: &str, place: &Place) -> Option<String> {
    MODULE_ENDINGS.iter().find_map(|ending| {
        let file = format!("{name}{ending}");
        let text = search
            .text_at(place, &file)
            .filter(|text| !text.is_empty())?;
        search.add_own_at(place, &file);
        Some(text)
    })
}
