use rstest::rstest;
use tempfile::TempDir;

use super::*;
use crate::files;

/// Returns a new folder that has these files, each holding its own name.
fn folder_with(names: &[&str]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in names {
        files::replace(&folder.path().join(name), name).unwrap();
    }
    folder
}

#[rstest]
#[case::a_prompt(&["PROMPT.md"], FLAT_BASE)]
#[case::a_plan(&["@fix_plan.md"], FLAT_BASE)]
#[case::a_queue(&[QUEUE], FLAT_BASE)]
#[case::both_prompts(&["PROMPT.md", ".ralph/PROMPT.md"], NESTED_BASE)]
#[case::nothing(&[], NESTED_BASE)]
fn the_files_decide_the_layout(#[case] names: &[&str], #[case] base: &str) {
    assert_eq!(Layout::at(folder_with(names).path()).base, base);
}

#[rstest]
#[case::at_the_top(&[".git", "ralph.toml"], "")]
#[case::the_nearest(&[".git", "ralph.toml", "a/ralph.toml"], "a")]
#[case::not_above_the_repository(&["ralph.toml", "a/.git"], "a/b")]
fn the_root_is_found_from_a_folder_below_it(#[case] names: &[&str], #[case] root: &str) {
    let folder = folder_with(names);
    let layout = Layout::find(&folder.path().join("a/b"));
    assert_eq!(layout.root, folder.path().join(root));
}

#[rstest]
#[case::without_the_at_sign("fix_plan.md")]
#[case::in_capitals("@FIX_PLAN.md")]
fn the_plan_is_found_under_its_other_names(#[case] name: &str) {
    let folder = folder_with(&["PROMPT.md", name]);
    let plan = folder.path().join(Layout::at(folder.path()).plan());
    assert_eq!(fs::read_to_string(plan).unwrap(), name);
}

#[test]
fn a_folder_that_is_no_project_is_told_of_the_plain_prompt() {
    let folder = folder_with(&[]);
    let refusal = Layout::at(folder.path()).read_prompt(&Settings::default());
    let cause = refusal.unwrap_err().to_string();
    assert!(cause.starts_with("there is no PROMPT.md in"), "{cause}");
}

#[test]
fn a_template_that_is_not_filled_in_is_refused() {
    let folder = folder_with(&[]);
    fs::write(folder.path().join(PROMPT), "[[WRITE: the goal]]").unwrap();
    let refusal = Layout::at(folder.path()).check_written(&Settings::default());
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "the template is not filled in yet: write the goal in PROMPT.md"
    );
}

#[rstest]
#[case::the_prompt("PROMPT.md", true)]
#[case::a_specification("specs/api/cart.md", true)]
#[case::the_plan("@fix_plan.md", false)]
fn the_request_is_the_prompt_and_the_specifications(#[case] name: &str, #[case] counts: bool) {
    let folder = folder_with(&["PROMPT.md", name]);
    let digest = || Layout::at(folder.path()).request_digest(&Settings::default());
    let before = digest();
    fs::write(folder.path().join(name), "changed").unwrap();
    assert_eq!(digest() != before, counts);
}
