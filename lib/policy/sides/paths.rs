//! What a file's path says about it, by the customs of the common languages.

use super::check::is_source;
use crate::text::re;

/// A folder of tests or of their data: `tests/`, `__snapshots__/`, `Shop.Tests/`.
const TEST_FOLDER: &str = concat!(
    r"(?:^|/)(?:tests?|spec|e2e|cypress|fixtures|goldens?|testsuite|unittests",
    r"|expected|testing|mocks",
    r"|__(?:tests?|snapshots|mocks|fixtures)__|[^/]+[._-]tests|proptest-regressions",
    r"|test[_-]?(?:data|cases|fixtures|helpers?|support|utils?))/",
);

/// The name of a file of tests: `test_cart.py`, `cart.spec.ts`, `cart_test.go`, `run-tests.sh`.
const TEST_FILE: &str = concat!(
    r"^(?:test[_-].+|(?:run)?tests?(?:\.[a-z]+)?|conftest\.py|setuptests\.[a-z]+)$",
    r"|[._-](?:tests?|test-d)\.[a-z]+$|[.-](?:spec|cy)\.[cm]?[jt]sx?$|_spec\.(?:rb|lua)$",
    r"|\.(?:bats|feature|t)$",
    r"|(?:^|[._-])test[_-]?(?:utils?|helpers?|support|setup|data|fixtures?)\.",
    r"|\.(?:fixtures?|mocks?)\.|^expected\.",
);

/// The path of a test's data, unless it is source code: `snapshots/cart.txt`, `expected_total.csv`.
const TEST_DATA: &str = r"(?:^|/)(?:snapshots/|expected[^/]*$)";

/// A path that is called like an output or an example: `examples/cart.md`, `total.out`.
const OUTPUT_OR_EXAMPLE: &str = concat!(
    r"(?:^|/)(?:examples?|samples?|cases)/",
    r"|(?:^|[^a-z])(?:out|outputs?|stdout|stderr|results?|want|answers?|baselines?)(?:$|[^a-z])",
);

/// A folder whose files make up the product, be they code or text.
const PRODUCT_FOLDER: &str = concat!(
    r"(?:^|/)(?:src|lib|app|templates?|prompts?|assets|content|static|public|resources|views",
    r"|pages|_?posts|locales|emails|skills)/",
);

/// The same where only a capital marks the word: `CartTest.java`, but not `Latest.java`.
const TEST_CLASS_FILE: &str = r"[a-z0-9](?:Tests?|IT)\.(?:java|kt|scala|groovy|cs|swift|php|cpp)$";

/// The same for Rust. Its tests are found by parsing, so no guess is made at `test_names.rs`.
const RUST_TEST_FILE: &str = r"^(?:tests?|test_?(?:helpers?|support|utils?))\.rs$";

/// The name of a file that holds what a test expects: `cart.snap`, `total.expected.json`.
const EXPECTATION_FILE: &str = r"\.(?:snap|snapshot|ambr|golden|expected|approved)(?:\.[a-z]+)?$";

/// The path of a runner's configuration, or of a file that it loads unasked.
const RUNNER_CONFIGURATION: &str = concat!(
    r"(?:^|/)(?:",
    // Python
    r"\.?pytest\.(?:ini|toml)|tox\.(?:ini|toml)|noxfile\.py|\.coveragerc",
    r"|(?:site|user)customize\.py",
    // JavaScript
    r"|(?:jest|vitest)[.-](?:[^/]+\.)?(?:config|setup|workspace|projects|preset)\.[^/]+",
    r"|(?:vite|ava|playwright|cypress)\.config\.[^/]+|karma\.conf\.[^/]+|node\.config\.json",
    r"|\.(?:mocha|nyc|c8|tap|npm|yarn)rc[^/]*|bunfig\.toml|\.env\.test[^/]*",
    // Rust and others
    r"|\.config/nextest\.toml|\.cargo/config(?:\.toml)?|\.rspec|phpunit\.xml[^/]*",
    r")$",
);

/// A Python module that would be imported in place of the runner: `pytest.py`.
const RUNNER_SHADOW: &str = r"^(?:src/)?(?:_?pytest|pluggy|unittest|doctest)(?:\.pyc?$|/)";

/// What follows a linter's name in the name of its configuration: `rc.json`, `.toml`.
const CONFIGURATION_ENDING: &str =
    r"^(?:ignore|rc(?:\.[a-z]+)?|\.?config\.[a-z]+|\.(?:toml|ini|json|ya?ml))?$";

/// A list of Python packages: `requirements-dev.txt`, `requirements/test.txt`.
const REQUIREMENTS: &str = r"(?:^|[/_-])(?:requirements|constraints)(?:[^/]*|/[^/]+)\.(?:txt|in)$";

/// The name of a lockfile, or of a manifest that holds nothing but dependencies.
const LOCKFILE: &str = concat!(
    r"\.lock[b]?$|^(?:package-lock\.json|npm-shrinkwrap\.json|pnpm-(?:lock|workspace)\.yaml",
    r"|go\.(?:mod|sum|work|work\.sum)|pylock\.toml|pipfile|gemfile|packages\.lock\.json)$",
);

/// The path of a document wherever it lies. A `docs/` folder further down may well be code, such
/// as a web route.
const DOCUMENT: &str = concat!(
    r"^docs?/|(?:^|/)(?:readme|licen[cs]e(?:-[a-z0-9]+)?|copying|notice|authors|contributors",
    r"|contributing|changelog|changes|news|agents|claude)(?:\.(?:txt|md|markdown|rst|adoc))?$",
);

/// The ending of a file of prose. It is a document, unless it is part of the product.
const PROSE: &str = r"\.(?:md|markdown|rst|adoc)$";

/// Returns the last part of a path.
pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Returns all but the last part of a path. That is empty for a file in the root.
pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Returns `relative`, as seen from `folder`, as a path from the root, unless it lies outside.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with(['/', '~']) {
        return None;
    }
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ => parts.push(part),
        }
    }
    Some(parts.join("/"))
}

pub fn is_test_side(path: &str) -> bool {
    let lower_path = path.to_lowercase();
    re!(TEST_FOLDER).is_match(&lower_path)
        || re!(RUNNER_CONFIGURATION).is_match(&lower_path)
        || re!(RUNNER_SHADOW).is_match(&lower_path)
        || re!(TEST_CLASS_FILE).is_match(path)
        || (re!(TEST_DATA).is_match(&lower_path) && !is_source(&lower_path))
        || is_test_name(file_name(&lower_path))
}

fn is_test_name(name: &str) -> bool {
    if name.ends_with(".rs") {
        re!(RUST_TEST_FILE).is_match(name)
    } else {
        re!(EXPECTATION_FILE).is_match(name)
            || (re!(TEST_FILE).is_match(name) && !is_document(name))
    }
}

/// Whether a path is the configuration of this linter: `.eslintrc.json` for `eslint`.
pub fn configures(linter: &str, path: &str) -> bool {
    let name = file_name(path).trim_start_matches('.');
    let ending = name.strip_prefix(linter.trim_end_matches("-lint"));
    ending.is_some_and(|ending| re!(CONFIGURATION_ENDING).is_match(ending))
}

pub fn is_requirements(path: &str) -> bool {
    re!(REQUIREMENTS).is_match(&path.to_lowercase())
}

pub fn is_lockfile(path: &str) -> bool {
    re!(LOCKFILE).is_match(&file_name(path).to_lowercase())
}

pub fn is_document(path: &str) -> bool {
    let path = path.to_lowercase();
    re!(DOCUMENT).is_match(&path) || (re!(PROSE).is_match(&path) && !is_in_product_folder(&path))
}

pub fn is_in_product_folder(path: &str) -> bool {
    re!(PRODUCT_FOLDER).is_match(path)
}

/// Whether a file holds what a test expects, given that a test names it.
pub fn may_be_golden(path: &str) -> bool {
    let path = path.to_lowercase();
    re!(OUTPUT_OR_EXAMPLE).is_match(&path)
        && !is_source(&path)
        && !is_in_product_folder(&path)
        && !re!(DOCUMENT).is_match(&path)
}

pub fn is_markdown(path: &str) -> bool {
    path.ends_with(".md")
}

pub fn is_makefile(path: &str) -> bool {
    re!(r"(?i)(?:^|/)(?:gnu)?makefile$|\.mk$").is_match(path)
}

pub fn is_javascript(path: &str) -> bool {
    re!(r"\.[cm]?[jt]sx?$").is_match(path)
}
