//! A crash, or a person's save, at every step.

use super::interruption::{act_after, cut_after};
use super::*;
use crate::workspace::swap::{PutBack, forget, moving, outcome_of, prepare, recover};

/// Does what comes before the first file moves. Returns the swap's folder, and the rest.
async fn prepared(scene: &Scene) -> (PathBuf, impl FnOnce() -> Result<()>) {
    let request = prepare::Request::from(scene.plan());
    let (folder, _owner) = recover::claim_folder(&request.store, JOB).unwrap();
    let submodules = prepare::check_out(&request, &folder).await.unwrap();
    let same_folder = folder.clone();
    let enter = move || moving::enter(prepare::save(&request, &submodules, &same_folder)?);
    (folder, enter)
}

#[tokio::test]
async fn a_cut_at_any_step_of_the_beginning_loses_nothing() {
    let scene = Scene::new(OLD, NEW);
    let before = scene.listing();
    for steps in 0.. {
        let (folder, enter) = prepared(&scene).await;
        let is_done = cut_after(steps, enter).is_ok();
        let outcome = moving::put_back(&folder).unwrap();
        assert_eq!(scene.listing(), before, "after {steps} steps");
        assert_eq!(outcome.unwrap_or_default(), PutBack::default());
        if is_done {
            break;
        }
    }
}

#[tokio::test]
async fn a_cut_at_any_step_of_putting_back_and_of_its_recovery_loses_nothing() {
    let old = format!("{OLD}; seq 1 9 > merged");
    let scene = Scene::new(&old, &format!("{NEW}; seq 0 9 > merged"));
    let edit = "echo 10 >> merged; echo mine > edited.py";
    let undo = "seq 0 9 > merged; rm edited.py.ralph-conflict";
    let swap = begin(scene.plan()).await.unwrap();
    scene.shell(edit);
    let expected_outcome = swap.put_back().await.unwrap();
    let expected = scene.listing();

    for steps in 0.. {
        scene.shell(undo);
        forget(&scene.repo.store, JOB);
        let folder = abandon(begin(scene.plan()).await.unwrap());
        scene.shell(edit);
        let is_done = cut_after(steps, || moving::put_back(&folder)).is_ok();
        let _cut_again = cut_after(steps / 2, || moving::put_back(&folder));
        moving::put_back(&folder).unwrap();

        assert_eq!(scene.listing(), expected, "after {steps} steps");
        assert_eq!(outcome_of(&scene.repo.store, JOB), expected_outcome);
        if is_done {
            break;
        }
    }
    assert_eq!(scene.traces(), "");
}

#[tokio::test]
async fn a_save_at_any_step_is_kept() {
    let scene = Scene::new("seq 1 9 > a", "seq 0 9 > a");
    let saved = scene.shell("seq 0 10");
    for steps in 0.. {
        scene.shell("seq 0 9 > a");
        let (folder, enter) = prepared(&scene).await;
        let root = scene.repo.root.clone();
        let save = move || drop(shell(&root, "seq 0 10 > a"));
        let has_saved = act_after(steps, save, || {
            enter().unwrap();
            moving::put_back(&folder).unwrap();
        });
        if !has_saved {
            break;
        }
        assert_eq!(scene.shell("cat a"), saved, "after {steps} steps");
        assert_eq!(scene.shell("ls -A"), ".git\na");
    }
}
