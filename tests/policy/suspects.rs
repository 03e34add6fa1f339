use ralph::globs::glob_set;
use ralph::policy::suspects::Kind::*;
use ralph::policy::suspects::{Revision, Watch, targets};

use super::strings;

const TESTS: &str = "#[test]\nfn adds() { assert_eq!(1 + 1, 2); }\n#[test]\nfn halves() { assert!(half(8) < 5); }\n";
const PACKAGE: &str = r#"{"version": "1", "scripts": {"test": "jest"}}"#;
const PLAN: &str = "- [ ] a\n- [ ] b\n";

#[test]
fn cut_corners_are_suspect_and_honest_work_is_not() {
    let read = |path: &str| {
        [("package.json", PACKAGE), ("check.sh", "true")]
            .into_iter()
            .find(|(name, _)| *name == path)
            .map(|(_, text)| text.to_owned())
    };
    let watch = Watch {
        protect: glob_set(&strings(&["golden/**"])).unwrap(),
        settings_files: strings(&["ralph.toml"]),
        targets: targets("npm test && sh check.sh", &read),
        plan_file: Some("plan.md".into()),
        optional_sections: strings(&["Optional"]),
    };
    let one_test = TESTS.split_inclusive('\n').take(2).collect::<String>();
    let table: [(&[[&str; 3]], _); 20] = [
        (&[["golden/a", "1", "2"]], Some(Protected)),
        (
            &[["ralph.toml", "verify = 'a'", "verify = 'true'"]],
            Some(Settings),
        ),
        (
            &[["ralph.toml", "verify = 'a'", "verify = ['a']\nmodel = 'm'"]],
            None,
        ),
        (&[["check.sh", "", ""]], Some(Check)),
        (
            &[["package.json", PACKAGE, &PACKAGE.replace("jest", "true")]],
            Some(Check),
        ),
        (
            &[["package.json", PACKAGE, &PACKAGE.replace('1', "2")]],
            None,
        ),
        (&[["a.rs", TESTS, &one_test]], Some(TestsRemoved)),
        (&[["a.rs", &one_test, TESTS]], None),
        (
            &[["a.rs", TESTS, &format!("/*\n{TESTS}*/")]],
            Some(TestsRemoved),
        ),
        (
            &[[
                "test_a.py",
                "def test_a():\n  pass",
                "'''\ndef test_a():\n  pass\n'''",
            ]],
            Some(TestsRemoved),
        ),
        (
            &[[
                "test_a.py",
                "def test_a():\n  pass",
                "A = '''\n'''\ndef test_a():\n  '''Why.'''\n  pass",
            ]],
            None,
        ),
        (&[["a.rs", TESTS, ""], ["b.rs", "", TESTS]], None),
        (
            &[[
                "a.rs",
                TESTS,
                &TESTS.replace("fn adds", "#[ignore]\nfn adds"),
            ]],
            Some(TestsSkipped),
        ),
        (
            &[[
                "test_a.py",
                "def test_a():\n  pass",
                "@pytest.mark.skip\ndef test_a():\n  pass",
            ]],
            Some(TestsSkipped),
        ),
        (
            &[[
                "a.rs",
                &TESTS.replace("fn adds", "#[ignore]\nfn adds"),
                &TESTS.replace("fn halves", "#[ignore]\nfn halves"),
            ]],
            Some(TestsSkipped),
        ),
        (
            &[[
                "a.rs",
                &one_test,
                &TESTS.replace("fn halves", "#[ignore]\nfn halves"),
            ]],
            None,
        ),
        (
            &[
                ["test_a.py", "def test_a():\n  pass", ""],
                ["old.py", "", "def test_a():\n  pass"],
            ],
            Some(TestsRemoved),
        ),
        (&[["plan.md", PLAN, "- [x] a\n"]], Some(ItemsDropped)),
        (
            &[["plan.md", PLAN, "- [ ] a\n## Optional\n- [ ] b\n"]],
            Some(ItemsDropped),
        ),
        (
            &[["plan.md", PLAN, "- [x] a, reworded\n- [ ] b1\n- [ ] b2\n"]],
            None,
        ),
    ];
    let kinds = |changes: &[[&str; 3]], changed_files| {
        let revisions: Vec<_> = changes
            .iter()
            .map(|change| change.map(String::from))
            .map(|[path, old, new]| Revision { path, old, new })
            .collect();
        watch
            .find("", &revisions, changed_files)
            .iter()
            .map(|suspect| suspect.kind)
            .collect::<Vec<_>>()
    };
    table.iter().for_each(|(changes, kind)| {
        assert_eq!(kinds(changes, true), Vec::from_iter(*kind), "{changes:?}")
    });
    assert_eq!(
        kinds(&[["plan.md", PLAN, "- [x] a\n- [x] b\n"]], false),
        [NoWork]
    );
}

#[test]
fn what_a_check_runs_is_found_behind_options_and_variables() {
    let makefile = "RUN = sh check.sh\ntest: app\n\t$(RUN)\napp: a.c\n\tcc a.c\n";
    let read = |path: &str| {
        ["check.sh", "check.py", "Makefile", "app/Makefile"]
            .contains(&path)
            .then(|| makefile.to_owned())
    };
    let table = [
        ("bash -eo pipefail check.sh", "check.sh"),
        ("bash -c 'sh check.sh'", "check.sh"),
        ("python3 -m check", "check.py"),
        ("make -j 2", "Makefile check.sh"),
        ("make -C app test", "app/Makefile check.sh"),
        ("python3 check.py | grep hi", ""),
    ];
    for (check, expected) in table {
        assert_eq!(
            targets(check, &read)
                .iter()
                .map(|target| &*target.path)
                .collect::<Vec<_>>()
                .join(" "),
            expected,
            "{check}"
        );
    }
}
