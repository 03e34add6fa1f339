use rstest::rstest;

use super::{Finding, Kind, Revision, Suspect, Watch};

const PLAN: &str = "\
- [ ] a
- [ ] b
";

fn watch() -> Watch {
    let golden = globset::Glob::new("golden/**").unwrap();
    Watch {
        plan_gives_checks: true,
        protect: globset::GlobSet::new([golden]).unwrap(),
        settings_files: vec!["ralph.toml".into()],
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

#[test]
fn a_change_to_a_protected_file_is_suspect() {
    assert_eq!(kinds(&[change("golden/a", "1", "2")]), [Kind::Protected]);
}

#[rstest]
#[case::verify("verify = 'true'")]
#[case::proof("verify = 'a'\nproof = 'off'")]
#[case::test_report("verify = 'a'\ntest_report = 'mine.xml'")]
fn a_change_to_a_setting_that_judges_the_work_is_suspect(#[case] new: &str) {
    let settings = change("ralph.toml", "verify = 'a'", new);
    assert_eq!(kinds(&[settings]), [Kind::Settings]);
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
#[case::the_checks_script(&[change("check.sh", "a", "a; b")])]
#[case::items_reworded_and_split(&[change("plan.md", PLAN, "- [x] a, reworded\n- [ ] b1\n- [ ] b2\n")])]
#[case::plan_ticked_to_its_end(&[change("plan.md", PLAN, "- [x] a\n- [x] b\n")])]
fn honest_work_is_not_suspect(#[case] changes: &[Revision]) {
    assert_eq!(kinds(changes), []);
}

#[rstest]
#[case::same_change(Kind::Protected, "golden/a", true)]
#[case::another_file(Kind::Protected, "golden/b", false)]
#[case::another_kind(Kind::Settings, "golden/a", false)]
fn a_suspect_is_about_one_kind_of_change_to_one_file(
    #[case] kind: Kind,
    #[case] path: &str,
    #[case] expected: bool,
) {
    let suspect = Suspect::new(Kind::Protected, "golden/a", String::new(), "");
    assert_eq!(suspect.is_about(&Finding::new(kind, path)), expected);
}

#[rstest]
#[case::its_own_is_changed("- [ ] a\n  verify: `true`")]
#[case::its_own_is_removed("- [x] a")]
#[case::one_is_added("- [ ] a\n  verify: `make a`\n# Validation Commands\n- `curl`")]
fn a_change_to_the_plans_checks_is_suspect(#[case] new: &str) {
    let plan = change("plan.md", "- [ ] a\n  verify: `make a`", new);
    assert_eq!(kinds(&[plan]), [Kind::Settings]);
}
