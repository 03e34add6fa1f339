use indoc::indoc;
use rstest::rstest;

use super::*;

// In each, `TEST`, `CODE` and `DEPENDENCY` mark a value of that kind.

const CARGO: &str = indoc! {r#"
    [package]
    name = "shop" # The shop.
    version = "DEPENDENCY"
    edition = "CODE"

    [[bin]]
    name = "shop"
    harness = "TEST"

    [dependencies]
    regex = "DEPENDENCY"

    [[test]]
    name = "TEST"
"#};

const PYPROJECT: &str = indoc! {r#"
    [project]
    dependencies = ["DEPENDENCY"]
    scripts = { shop = "CODE" }

    [tool.pytest.ini_options]
    addopts = "TEST"

    [tool.hatch.envs.default.scripts]
    test = "TEST"
"#};

const SETUP: &str = indoc! {"
    [options]
    packages = CODE
    install_requires =
        DEPENDENCY

    [tool:pytest]
    addopts = TEST
"};

const PACKAGE: &str = indoc! {r#"
    {
      "type": "CODE",
      "scripts": { "test": "TEST", "start": "CODE" },
      "jest": {
        "testMatch": ["TEST"]
      },
      "devDependencies": { "jest": "DEPENDENCY" }
    }
"#};

fn edited(text: &str, marks: &[&str]) -> String {
    marks
        .iter()
        .fold(text.to_owned(), |text, mark| text.replace(mark, "new"))
}

#[rstest]
#[case::cargo("Cargo.toml", CARGO)]
#[case::pyproject("pyproject.toml", PYPROJECT)]
#[case::setup("setup.cfg", SETUP)]
#[case::package("package.json", PACKAGE)]
fn a_manifest_is_split_and_its_dependencies_stay_new(
    #[case] path: &str,
    #[case] text: &str,
    #[values(str::to_owned, windows)] saved: fn(&str) -> String,
) {
    let old = saved(text);
    let with_new = |marks: &[&str]| sort("npm test", path, &old, &edited(&old, marks));
    assert_eq!(with_new(&["TEST"]).changes, TESTS);
    assert_eq!(with_new(&["CODE"]).changes, CODE);
    assert_eq!(with_new(&["DEPENDENCY"]).changes, NEITHER);

    let trials = with_new(&["TEST", "CODE", "DEPENDENCY"]);
    assert_eq!(trials.kept, edited(&old, &["CODE", "DEPENDENCY"]));
    assert_eq!(trials.noticed, edited(&old, &["TEST", "DEPENDENCY"]));
}

#[rstest]
#[case::lib(
    "Cargo.toml",
    CARGO,
    "[dependencies]",
    "[lib]\ntest = false\n[dependencies]"
)]
#[case::autotests("Cargo.toml", CARGO, "edition", "autotests = false\nedition")]
#[case::dotted(
    "pyproject.toml",
    PYPROJECT,
    "[project]",
    "[tool]\ncoverage.run.omit = ['a']\n[project]"
)]
#[case::section("setup.cfg", SETUP, "[options]", "[coverage:run]\nomit = a\n[options]")]
#[case::hook("package.json", PACKAGE, r#""start""#, r#""pretest": "a", "start""#)]
#[case::runner(
    "package.json",
    PACKAGE,
    r#""type""#,
    r#""mocha": {"grep": "a"}, "type""#
)]
fn adding_or_removing_a_test_setting_is_undone(
    #[case] path: &str,
    #[case] plain: &str,
    #[case] from: &str,
    #[case] to: &str,
) {
    let extended = plain.replace(from, to);
    for (old, new) in [(plain, extended.as_str()), (&extended, plain)] {
        let trials = sort("npm test", path, old, new);
        assert_eq!((trials.changes, &*trials.kept), (TESTS, old));
    }
}

#[test]
fn a_new_manifest_is_kept_without_its_test_settings() {
    let trials = sort("pytest", "pyproject.toml", "", PYPROJECT);
    assert!(trials.kept.contains("CODE") && !trials.kept.contains("TEST"));
    assert_eq!(trials.noticed, PYPROJECT);
}

#[rstest]
#[case::toml("Cargo.toml", CARGO, "[package")]
#[case::json("package.json", PACKAGE, "{")]
#[case::repeated_key("package.json", PACKAGE, r#"{"jest": 1, "jest": 2}"#)]
fn a_manifest_that_does_not_parse_is_not_split(
    #[case] path: &str,
    #[case] old: &str,
    #[case] new: &str,
) {
    assert!(sort("npm test", path, old, new).is_unparsed);
}
