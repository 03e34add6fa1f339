//! Finds the check of a Python project: which test runner it uses, and how that is started.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Folder, Toolchain};
use crate::text::re;
use crate::{files, folders};

/// Any one of these makes a folder a Python project.
const MANIFESTS: [&str; 8] = [
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "requirements.txt",
    "requirements-dev.txt",
    "tox.ini",
    "pytest.ini",
    "Pipfile",
];
/// The folders, other than packages, that are searched for Python files.
const SOURCE_FOLDERS: [&str; 4] = ["tests", "test", "testing", "src"];
/// The folders in which unittest may have to be told to look.
const TEST_FOLDERS: [&str; 2] = ["tests", "test"];
/// The interpreters of a virtual environment in the project.
const OWN_INTERPRETERS: [&str; 2] = [".venv/bin/python", "venv/bin/python"];
/// The system's interpreter, told to find the project's packages in `src/`.
const PYTHON_WITH_SRC: &str = "PYTHONPATH=src python3";

/// Matches the path of a test file, such as `tests/test_cart.py` or `shop/cart_test.py`.
const TEST_FILE: &str = r"/(?:test[^/]*|[^/]*_test)\.py$";
/// Matches what only pytest runs: `def test_sum():`, `class TestCart:`, or `import pytest`.
const PYTEST_STYLE: &str = r"(?m)^(?:async )?def test|^class Test\w*:|^import pytest";
/// Matches the name of an extra, such as `dev`, that needs no quoting in a command.
const PLAIN_NAME: &str = r"^[\w-]+$";
const MAX_TEST_FILES_READ: usize = 50;
const MAX_TEST_FILE_BYTES: u64 = 1 << 20;

enum TestRunner {
    Pytest,
    /// `start` is the folder of the tests, if discovery would not find it by itself.
    Unittest {
        start: Option<&'static str>,
    },
}

impl TestRunner {
    /// Returns what follows `python -m`.
    fn as_module(&self) -> String {
        match self {
            Self::Pytest => "pytest".into(),
            Self::Unittest { start: None } => "unittest discover".into(),
            Self::Unittest { start: Some(start) } => format!("unittest discover -s {start}"),
        }
    }

    /// Returns the command inside a managed environment, where pytest is a program.
    fn as_command(&self) -> String {
        match self {
            Self::Pytest => "pytest".into(),
            Self::Unittest { .. } => format!("python -m {}", self.as_module()),
        }
    }
}

/// What provides the project's packages.
#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Manager {
    Uv,
    Poetry,
    Pip,
}

/// Returns the toolchain of a folder that has one of Python's manifests.
pub(super) fn detect(folder: &Folder) -> Option<Toolchain> {
    let manifests: Vec<String> = MANIFESTS
        .iter()
        .filter_map(|name| folder.read(name))
        .collect();
    if manifests.is_empty() {
        return None;
    }
    let pyproject = folder.read_toml("pyproject.toml");
    let manager = manager(folder, &pyproject);
    let runner = test_runner(folder, &manifests);
    let check = runner.map(|runner| check(folder, &pyproject, manager, &runner));

    let mut programs = vec![manager.into(), "python", "python3", "pytest"];
    if let Some(check) = &check
        && check.starts_with(PYTHON_WITH_SRC)
    {
        // A permission rule must match from the start of the command.
        programs.push(PYTHON_WITH_SRC);
    }
    Some(Toolchain {
        kind: "python",
        name: project_name(&pyproject),
        check,
        programs,
    })
}

fn project_name(pyproject: &Value) -> Option<String> {
    let standard = pyproject["project"]["name"].as_str();
    let of_poetry = pyproject["tool"]["poetry"]["name"].as_str();
    standard.or(of_poetry).map(String::from)
}

fn manager(folder: &Folder, pyproject: &Value) -> Manager {
    if folder.has("uv.lock") || pyproject["tool"]["uv"].is_object() {
        Manager::Uv
    } else if folder.has("poetry.lock") || pyproject["tool"]["poetry"].is_object() {
        Manager::Poetry
    } else {
        Manager::Pip
    }
}

fn check(folder: &Folder, pyproject: &Value, manager: Manager, runner: &TestRunner) -> String {
    match manager {
        Manager::Uv => match extra_with_pytest(pyproject) {
            Some(extra) => format!("uv run --extra {extra} {}", runner.as_command()),
            None => format!("uv run {}", runner.as_command()),
        },
        Manager::Poetry => format!("poetry run {}", runner.as_command()),
        Manager::Pip => format!("{} -m {}", interpreter(folder), runner.as_module()),
    }
}

/// Returns the set of optional dependencies that holds pytest. uv installs one only if asked.
fn extra_with_pytest(pyproject: &Value) -> Option<&str> {
    let extras = pyproject["project"]["optional-dependencies"].as_object()?;
    for (name, packages) in extras {
        if re!(PLAIN_NAME).is_match(name) && packages.to_string().contains("pytest") {
            return Some(name);
        }
    }
    None
}

fn interpreter(folder: &Folder) -> &'static str {
    if let Some(own) = OWN_INTERPRETERS.into_iter().find(|own| folder.has(own)) {
        return own;
    }
    if folder.has("src") {
        PYTHON_WITH_SRC
    } else {
        "python3"
    }
}

/// Chooses the runner by what the project declares, or else by how its tests are written.
fn test_runner(folder: &Folder, manifests: &[String]) -> Option<TestRunner> {
    let sources = python_files(folder.root);
    let declares_pytest = manifests.iter().any(|text| text.contains("pytest"))
        || folder.has("pytest.ini")
        || folder.has("conftest.py");
    // A JavaScript project may list Python tools, and have no Python code to test.
    let only_lists_tools = sources.is_empty() && folder.has("package.json");
    if declares_pytest && !only_lists_tools {
        return Some(TestRunner::Pytest);
    }

    let tests = read_tests(&sources);
    if tests.is_empty() {
        return None;
    }
    // unittest passes over plain test functions, and would pass with none run.
    let has_test_cases = tests.iter().any(|test| test.contains("TestCase"));
    let needs_pytest = tests.iter().any(|test| re!(PYTEST_STYLE).is_match(test));
    if has_test_cases && !needs_pytest {
        let start = unittest_start(folder);
        return Some(TestRunner::Unittest { start });
    }
    Some(TestRunner::Pytest)
}

/// Returns the folder of the tests, unless it is a package, which unittest finds by itself.
fn unittest_start(folder: &Folder) -> Option<&'static str> {
    let tests = TEST_FOLDERS
        .into_iter()
        .find(|name| folder.root.join(name).is_dir())?;
    if folder.has(&format!("{tests}/__init__.py")) {
        return None;
    }
    Some(tests)
}

/// Returns the Python files in the project's packages and source folders, and at its top.
fn python_files(root: &Path) -> Vec<PathBuf> {
    let at_top = folders::children(root);
    let mut paths = Vec::new();
    for path in &at_top {
        let is_package = path.join("__init__.py").exists();
        if is_package || SOURCE_FOLDERS.iter().any(|name| path.ends_with(name)) {
            paths.extend(files::walk(path));
        }
    }
    paths.extend(at_top);
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "py"));
    paths
}

/// Returns the text of the first test files among `sources`.
fn read_tests(sources: &[PathBuf]) -> Vec<String> {
    sources
        .iter()
        .filter(|path| re!(TEST_FILE).is_match(&path.to_string_lossy()))
        .take(MAX_TEST_FILES_READ)
        .map(|path| files::tail(path, MAX_TEST_FILE_BYTES))
        .collect()
}
