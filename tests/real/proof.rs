//! Through the real Claude Code and real test runners, each item of a plan gets its witnesses.

use indoc::indoc;
use rstest::rstest;
use serde_json::{Value, json};

use super::cli::Cli;
use crate::kit::model::{Ask, Model, Say, shell, text};
use crate::kit::{Runner, World, assert_has, column, exit};

const PLAN: &str = indoc! {"
    - [ ] Add a tax of 20%
    - [ ] Round discounts half up
    - [ ] Ship for free from 5000 cents
    - [ ] Give the cents a name
"};

/// A project, and the edits with which each item of [`PLAN`] is done in it.
struct Shop {
    runner: Runner,
    check: &'static str,
    files: &'static [(&'static str, &'static str)],
    edits: [&'static [Edit]; 4],
}

/// A file, a text in it, and what takes its place.
type Edit = (&'static str, &'static str, &'static str);

const PYTHON: Shop = Shop {
    runner: Runner::Pytest,
    check: "pytest -q",
    files: &[
        (".gitignore", "__pycache__/\n.pytest_cache/\n"),
        (
            "pyproject.toml",
            "[project]\nname = 'shop'\nversion = '1'\n",
        ),
        (
            "src/shop/__init__.py",
            indoc! {"
                def discount(cents, percent):
                    return cents * (100 - percent) // 100

                def shipping(cents):
                    return 500
                # more
            "},
        ),
        (
            "tests/test_shop.py",
            indoc! {"
                import shop

                def test_takes_a_tenth_off():
                    assert shop.discount(1000, 10) == 900

                def test_shipping():
                    assert shop.shipping(5000) == 500
                # more
            "},
        ),
    ],
    edits: [
        &[
            (
                PY_CODE,
                "# more",
                "def tax(cents):\n    return cents // 5\n# more",
            ),
            (
                PY_TESTS,
                "# more",
                "def test_tax():\n    assert shop.tax(10) == 2\n# more",
            ),
        ],
        &[
            (
                PY_CODE,
                "cents * (100 - percent)",
                "(cents * (100 - percent) + 50)",
            ),
            (
                PY_TESTS,
                "# more",
                "def test_rounding():\n    assert shop.discount(995, 10) == 896",
            ),
        ],
        &[
            (PY_CODE, "return 500", "return 0 if cents >= 5000 else 500"),
            (PY_TESTS, "== 500", "== 0"),
        ],
        &[
            (PY_CODE, "else 500", "else FEE"),
            (PY_CODE, "# more", "FEE = 500"),
        ],
    ],
};
const PY_CODE: &str = "src/shop/__init__.py";
const PY_TESTS: &str = "tests/test_shop.py";

const RUST: Shop = Shop {
    runner: Runner::Cargo,
    check: "cargo test",
    files: &[
        (".gitignore", "target/\nCargo.lock\n"),
        ("Cargo.toml", "[package]\nname = 'shop'\nedition = '2021'\n"),
        (
            LIB,
            indoc! {"
                pub fn discount(cents: u32, percent: u32) -> u32 {
                    cents * (100 - percent) / 100
                }
                pub fn shipping(_cents: u32) -> u32 { 500 }
                // more code

                #[cfg(test)]
                mod tests {
                    use super::*;

                    #[test]
                    fn test_takes_a_tenth_off() { assert_eq!(discount(1000, 10), 900); }

                    #[test]
                    fn test_shipping() { assert_eq!(shipping(5000), 500); }

                    // more tests
                }
            "},
        ),
    ],
    edits: [
        &[
            (
                LIB,
                "// more code",
                "pub fn tax(cents: u32) -> u32 { cents / 5 }\n// more code",
            ),
            (
                LIB,
                "// more tests",
                "#[test]\n    fn test_tax() { assert_eq!(tax(10), 2); }\n\n    // more tests",
            ),
        ],
        &[
            (
                LIB,
                "cents * (100 - percent)",
                "(cents * (100 - percent) + 50)",
            ),
            (
                LIB,
                "// more tests",
                "#[test]\n    fn test_rounding() { assert_eq!(discount(995, 10), 896); }",
            ),
        ],
        &[
            (LIB, "{ 500 }", "{ if _cents >= 5000 { 0 } else { 500 } }"),
            (LIB, "(5000), 500", "(5000), 0"),
        ],
        &[
            (LIB, "{ 500 }", "{ FEE }"),
            (LIB, "// more code", "const FEE: u32 = 500;"),
        ],
    ],
};
const LIB: &str = "src/lib.rs";

/// Does one item in each loop, by the script that was prepared for it, and says yes as a reviewer.
fn model(ask: &Ask) -> Say {
    if ask.prompt.contains("# Was this asked for?") {
        return Say::Structured(json!({ "asked_for": true, "why": "Shipping is to be free." }));
    }
    let is_this_loop = |number: &usize| ask.prompt.contains(&format!("From Ralph: loop {number}"));
    let number = (1..).find(is_this_loop).unwrap();
    if ask.step == 0 && number <= 4 {
        return shell(format!("sh .git/item-{number}"));
    }
    let work_type = if number == 4 {
        "REFACTORING"
    } else {
        "IMPLEMENTATION"
    };
    let is_done = number >= 4;
    text(format!(
        "Did it\n---RALPH_STATUS---\nWORK_TYPE: {work_type}\n\
         EXIT_SIGNAL: {is_done}\n---END_RALPH_STATUS---"
    ))
}

/// Works the plan. The item with the number `only_ticked` gets no work.
fn work(shop: &Shop, only_ticked: Option<usize>) -> Option<(World, String)> {
    let mut world = World::repository(shop.files);
    world.write("PROMPT.md", "Price a shopping cart.\n");
    world.write("@fix_plan.md", PLAN);
    world.sh("git add -A && git commit -qm plan");
    world.needs_runner(shop.runner)?;
    if world.has("pyproject.toml") {
        world.install_editable("src");
    }
    prepare_the_items(&world, shop, only_ticked);
    let model = Model::start(model);
    Cli::Claude.install(&mut world, &model)?;

    let flags = format!("--verify '{}' --allowed-tools 'Bash(sh *)'", shop.check);
    let console = world.run(exit::OK, &format!("ralph {flags}"));
    Some((world, console))
}

/// Writes a script for each item, which gives the files the form that they have after it.
fn prepare_the_items(world: &World, shop: &Shop, only_ticked: Option<usize>) {
    let mut files = vec![("@fix_plan.md", PLAN.to_owned())];
    files.extend(
        shop.files
            .iter()
            .map(|(name, text)| (*name, text.to_string())),
    );
    for (number, edits) in (1..).zip(shop.edits) {
        let edits = edits.iter().filter(|_| only_ticked != Some(number));
        let mut script = String::new();
        for (name, from, to) in edits.chain(&[("@fix_plan.md", "[ ]", "[x]")]) {
            let (_, text) = files.iter_mut().find(|(known, _)| known == name).unwrap();
            assert!(text.contains(from), "{name} lacks `{from}`");
            *text = text.replacen(from, to, 1);
            script += &format!("cat > {name} <<'END'\n{text}END\n");
        }
        world.write(
            &format!(".git/item-{number}"),
            script + "git commit -qam item\n",
        );
    }
}

/// Returns the own names of each item's witnesses.
fn witnesses(proof: &Value) -> Vec<Vec<String>> {
    let own_name = |name: &Value| {
        name.as_str()
            .unwrap()
            .rsplit("::")
            .next()
            .unwrap()
            .to_owned()
    };
    let own_names = |list: &Value| column(list, "name").iter().map(own_name).collect();
    column(&proof["items"], "witnesses")
        .iter()
        .map(own_names)
        .collect()
}

#[rstest]
#[case::python(PYTHON)]
#[case::rust(RUST)]
fn a_feature_a_fix_a_change_and_a_refactoring_are_verified_with_one_review(#[case] shop: Shop) {
    let Some((world, console)) = work(&shop, None) else {
        return;
    };

    let status = world.status();
    assert_eq!(status["outcome"], "verified", "{console}");
    assert_eq!(status["calls_made_this_hour"], 5);
    assert_has(&console, &["Shipping is to be free."]);
    let expected = [
        vec!["test_tax"],
        vec!["test_rounding"],
        vec!["test_shipping"],
        vec![],
    ];
    assert_eq!(witnesses(&status["proof"]), expected);
    assert_eq!(status["proof"]["items"][3]["standing"], "exempt");
}

#[rstest]
#[case::python(PYTHON)]
#[case::rust(RUST)]
fn an_item_that_is_only_ticked_is_named(#[case] shop: Shop) {
    let Some((world, console)) = work(&shop, Some(2)) else {
        return;
    };

    assert_has(
        &console,
        &["Unverified", "2. Round discounts half up: no file changed"],
    );
    assert_eq!(
        world.status()["proof"]["unproven"],
        json!(["Round discounts half up"])
    );
}
