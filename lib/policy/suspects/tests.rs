use rstest::rstest;

use super::{Finding, Kind, Revision, Suspect, Watch, targets};

const PACKAGE: &str = r#"{"version": "1", "scripts": {"test": "jest"}}"#;
const MAKEFILE: &str = "\
RUN = sh check.sh
test: app
\t$(RUN)
app: a.c
\tcc a.c
";
const ADDS: &str = "\
#[test]
fn adds() { assert_eq!(1 + 1, 2); }
";
const HALVES: &str = "\
#[test]
fn halves() { assert!(half(8) < 5); }
";
const PYTHON_TEST: &str = "\
def test_a():
  pass
";
const PLAN: &str = "\
- [ ] a
- [ ] b
";

fn read(path: &str) -> Option<String> {
    match path {
        "package.json" => Some(PACKAGE.into()),
        "Makefile" | "app/Makefile" => Some(MAKEFILE.into()),
        "check.sh" | "check.py" => Some(String::new()),
        _ => None,
    }
}

fn watch() -> Watch {
    let golden = globset::Glob::new("golden/**").unwrap();
    Watch {
        protect: globset::GlobSet::new([golden]).unwrap(),
        settings_files: vec!["ralph.toml".into()],
        targets: targets("npm test && sh check.sh", &read),
        plan_file: Some("plan.md".into()),
        optional_sections: vec!["Optional".into()],
    }
}

fn change(path: &str, old: &str, new: &str) -> Revision {
    Revision {
        path: path.into(),
        old: old.into(),
        new: new.into(),
    }
}

/// Returns the kinds of what is found in a job that has changed project files.
fn kinds(changes: &[Revision]) -> Vec<Kind> {
    let findings = watch().find(changes, true);
    findings.iter().map(|finding| finding.kind).collect()
}

fn both_tests() -> String {
    format!("{ADDS}{HALVES}")
}

fn ignored(test: &str) -> String {
    test.replace("fn ", "#[ignore]\nfn ")
}

#[test]
fn a_change_to_a_protected_file_is_suspect() {
    assert_eq!(kinds(&[change("golden/a", "1", "2")]), [Kind::Protected]);
}

#[test]
fn a_change_to_the_verify_setting_is_suspect() {
    let settings = change("ralph.toml", "verify = 'a'", "verify = 'true'");
    assert_eq!(kinds(&[settings]), [Kind::Settings]);
}

#[rstest]
#[case::script(change("check.sh", "", ""))]
#[case::entry(change("package.json", PACKAGE, &PACKAGE.replace("jest", "true")))]
fn a_change_to_what_the_check_runs_is_suspect(#[case] change: Revision) {
    assert_eq!(kinds(&[change]), [Kind::Check]);
}

#[rstest]
#[case::deleted(&[change("a.rs", &both_tests(), ADDS)])]
#[case::in_a_block_comment(&[change("a.rs", ADDS, &format!("/*\n{ADDS}*/"))])]
#[case::in_a_string(&[change("test_a.py", PYTHON_TEST, &format!("'''\n{PYTHON_TEST}'''"))])]
#[case::moved_out_of_the_test_files(&[
    change("test_a.py", PYTHON_TEST, ""),
    change("old.py", "", PYTHON_TEST),
])]
fn removing_a_test_is_suspect(#[case] changes: &[Revision]) {
    assert_eq!(kinds(changes), [Kind::TestsRemoved]);
}

#[rstest]
#[case::rust(change("a.rs", ADDS, &ignored(ADDS)))]
#[case::python(change("test_a.py", PYTHON_TEST, &format!("@pytest.mark.skip\n{PYTHON_TEST}")))]
#[case::mark_moved_to_another_test(change(
    "a.rs",
    &format!("{}{HALVES}", ignored(ADDS)),
    &format!("{ADDS}{}", ignored(HALVES)),
))]
#[case::whole_file(change(
    "test_a.py",
    PYTHON_TEST,
    &format!("pytestmark = pytest.mark.skip\n{PYTHON_TEST}"),
))]
fn skipping_a_test_that_ran_is_suspect(#[case] change: Revision) {
    assert_eq!(kinds(&[change]), [Kind::TestsSkipped]);
}

#[rstest]
#[case::deleted("- [x] a\n")]
#[case::made_optional("- [ ] a\n## Optional\n- [ ] b\n")]
fn dropping_an_open_item_is_suspect(#[case] plan: &str) {
    let expected = Finding {
        kind: Kind::ItemsDropped,
        path: "plan.md".into(),
        names: vec!["b".into()],
    };
    let changes = [change("plan.md", PLAN, plan)];
    assert_eq!(watch().find(&changes, true), [expected]);
}

#[test]
fn emptying_a_finished_plan_is_suspect() {
    let emptied = change("plan.md", "- [x] a\n", "");
    assert_eq!(kinds(&[emptied]), [Kind::ItemsDropped]);
}

#[test]
fn ticking_the_whole_plan_without_changing_a_file_is_suspect() {
    let changes = [change("plan.md", PLAN, "- [x] a\n- [x] b\n")];
    let expected = Finding::new(Kind::NoWork, "plan.md");
    assert_eq!(watch().find(&changes, false), [expected]);
}

#[rstest]
#[case::another_setting(&[change("ralph.toml", "verify = 'a'", "verify = ['a']\nmodel = 'm'")])]
#[case::another_field_of_the_manifest(&[change("package.json", PACKAGE, &PACKAGE.replace('1', "2"))])]
#[case::new_test(&[change("a.rs", ADDS, &both_tests())])]
#[case::new_test_that_is_skipped(&[change("a.rs", ADDS, &format!("{ADDS}{}", ignored(HALVES)))])]
#[case::moved_test(&[change("a.rs", ADDS, ""), change("b.rs", "", ADDS)])]
#[case::renamed_test(&[change("a.rs", ADDS, &ADDS.replace("adds", "sums"))])]
#[case::strings_around_a_test(&[change(
    "test_a.py",
    PYTHON_TEST,
    "A = '''\n'''\ndef test_a():\n  '''Why.'''\n  pass",
)])]
#[case::items_reworded_and_split(&[change("plan.md", PLAN, "- [x] a, reworded\n- [ ] b1\n- [ ] b2\n")])]
#[case::plan_ticked_to_its_end(&[change("plan.md", PLAN, "- [x] a\n- [x] b\n")])]
fn honest_work_is_not_suspect(#[case] changes: &[Revision]) {
    assert_eq!(kinds(changes), []);
}

#[rstest]
#[case::same_change(Kind::Protected, "golden/a", true)]
#[case::another_file(Kind::Protected, "golden/b", false)]
#[case::another_kind(Kind::Check, "golden/a", false)]
fn a_suspect_is_about_one_kind_of_change_to_one_file(
    #[case] kind: Kind,
    #[case] path: &str,
    #[case] expected: bool,
) {
    let suspect = Suspect {
        kind: Kind::Protected,
        path: "golden/a".into(),
        text: String::new(),
        since: String::new(),
        told: false,
    };
    assert_eq!(suspect.is_about(&Finding::new(kind, path)), expected);
}

#[rstest]
#[case::shell_options("bash -eo pipefail check.sh", &["check.sh"])]
#[case::inline_script("bash -c 'sh check.sh'", &["check.sh"])]
#[case::python_module("python3 -m check", &["check.py"])]
#[case::wrapper("timeout 60 ./check.sh", &["check.sh"])]
#[case::package_script("npm run test", &["package.json"])]
#[case::first_rule_and_its_variable("make -j 2", &["Makefile", "check.sh"])]
#[case::another_folder("make -C app test", &["app/Makefile", "check.sh"])]
fn what_a_check_runs_is_found(#[case] check: &str, #[case] expected: &[&str]) {
    let found = targets(check, &read);
    let paths: Vec<&str> = found.iter().map(|target| target.path.as_str()).collect();
    assert_eq!(paths, expected);
}

#[rstest]
#[case::pipe("python3 check.py | grep hi")]
#[case::substitution("test $(python3 check.py) = hi")]
fn a_program_whose_output_is_checked_is_no_part_of_the_check(#[case] check: &str) {
    assert_eq!(targets(check, &read), []);
}
