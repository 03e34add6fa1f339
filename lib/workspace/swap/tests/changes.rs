//! Files that somebody changes during the trial.

use rstest::rstest;

use super::*;
use crate::workspace::swap::{PutBack, forget, outcome_of};

const OLD_CART: &str = r"printf '%s\n' 'total = a - b' one two three last > cart";
const NEW_CART: &str = r"printf '%s\n' 'total = a + b' one two three last > cart";

/// Runs `script` during a trial.
async fn change(scene: &Scene, script: &str) -> PutBack {
    let swap = begin(scene.plan()).await.unwrap();
    scene.shell(script);
    swap.put_back().await.unwrap()
}

#[rstest]
#[case::the_old_version(OLD_CART, "echo more >> cart")]
#[case::the_new_version(OLD_CART, &format!("{NEW_CART}; echo more >> cart"))]
#[tokio::test]
async fn an_edit_is_merged_onto_the_new_version(#[case] old: &str, #[case] edit: &str) {
    let scene = Scene::new(old, NEW_CART);
    let expected = scene.shell("cat cart; echo more");
    let outcome = change(&scene, edit).await;
    assert_eq!(scene.shell("cat cart"), expected);
    assert_eq!(outcome.merged, ["cart"]);
    assert_eq!(outcome.conflicts, []);
}

#[tokio::test]
async fn saving_the_new_version_is_no_change() {
    let scene = Scene::new(OLD_CART, NEW_CART);
    assert_eq!(change(&scene, NEW_CART).await, PutBack::default());
}

#[tokio::test]
async fn a_changed_mode_is_merged() {
    let scene = Scene::new("echo old > a", "echo new > a");
    change(&scene, "chmod 700 a").await;
    assert_eq!(scene.listing()[Path::new("top/a")], "100700 new\n");
}

#[rstest]
#[case::the_same_line("echo old > a", "echo new > a", "echo mine > a", "mine")]
#[case::a_binary_file("echo old > a", r"printf 'new\0' > a", "echo mine >> a", "old\nmine")]
#[case::an_addition_much_like_the_workers(
    "echo start > a",
    "echo check the total of 10 >> a",
    "echo check the total of 20 >> a",
    "start\ncheck the total of 20"
)]
#[case::an_edit_in_the_workers_line("echo a-b > a", "echo a+b > a", "echo a+b+c > a", "a+b+c")]
#[case::a_file_that_the_trial_lacks("", "echo new > a", r"printf 'new\nmore' > a", "new\nmore")]
#[case::a_deletion("echo old > a", "echo new > a", "rm a", "")]
#[case::a_creation("", "echo new > a", "echo mine > a", "mine")]
#[case::a_deleted_file("echo old > a", "rm a", "echo mine > a", "mine")]
#[case::a_link("echo old > a", "echo new > a", "ln -sf ../outside/kept a", "safe")]
#[case::a_folder_that_must_go(
    "mkdir d; echo old > d/a",
    "rm -r d; echo new > d",
    "echo mine > d/a",
    "mine"
)]
#[tokio::test]
async fn on_a_conflict_the_new_version_returns_and_the_other_is_kept(
    #[case] old: &str,
    #[case] new: &str,
    #[case] edit: &str,
    #[case] kept: &str,
) {
    let scene = Scene::new(old, new);
    let before = scene.listing();
    let outcome = change(&scene, edit).await;
    assert_eq!(outcome.conflicts.len(), 1);
    assert_eq!(outcome.conflicts[0].kept_as, "a.ralph-conflict");
    assert_eq!(scene.shell("cat a.ralph-conflict; rm a.ralph-*"), kept);
    assert_eq!(scene.listing(), before);
}

#[tokio::test]
async fn an_earlier_conflict_is_not_overwritten() {
    let scene = Scene::new("echo old > a", "echo new > a");
    change(&scene, "echo first > a").await;
    change(&scene, "echo second > a").await;
    let kept = scene.shell("cat a.ralph-conflict a.ralph-conflict-2");
    assert_eq!(kept, "first\nsecond");
}

#[rstest]
#[case::a_link_for_a_folder("mkdir d; echo new > d/kept", "ln -s ../outside d", "safe")]
#[case::a_folder_for_a_file("echo new > d", "mkdir d; echo mine > d/kept", "mine")]
#[tokio::test]
async fn what_is_in_the_way_is_set_aside(
    #[case] new: &str,
    #[case] edit: &str,
    #[case] kept: &str,
) {
    let scene = Scene::new("", new);
    let before = scene.listing();
    let outcome = change(&scene, edit).await;
    assert_eq!(outcome.conflicts[0].kept_as, "d.ralph-conflict");
    let read_and_remove = "cat d.ralph-conflict/kept; rm -r d.ralph-conflict";
    assert_eq!(scene.shell(read_and_remove), kept);
    assert_eq!(scene.listing(), before);
}

#[tokio::test]
async fn the_outcome_is_known_until_it_is_forgotten() {
    let scene = Scene::new(OLD_CART, NEW_CART);
    let store = &scene.repo.store;
    let outcome = change(&scene, "echo more >> cart").await;
    assert_eq!(outcome_of(store, JOB), outcome);
    assert_eq!(outcome_of(store, "another"), PutBack::default());
    forget(store, JOB);
    assert_eq!(outcome_of(store, JOB), PutBack::default());
}
