//! What moves, and what stays.

use rstest::rstest;

use super::*;
use crate::workspace::swap::{PutBack, recover_around, recover_store};

#[rstest]
#[case::at_the_top("")]
#[case::in_a_subfolder("apps/shop/")]
#[tokio::test]
async fn the_old_state_goes_in_and_the_new_one_comes_back(#[case] prefix: &str) {
    let scene = Scene::below(prefix, OLD, NEW);
    let before = scene.listing();

    let swap = begin(scene.plan()).await.unwrap();
    assert_eq!(scene.shell("git write-tree"), scene.new);
    assert_eq!(scene.shell("git add -A; git write-tree"), scene.old);
    assert!(!scene.repo.root.join("added").exists());

    assert_eq!(swap.put_back().await.unwrap(), PutBack::default());
    assert_eq!(scene.listing(), before);
    assert_eq!(scene.traces(), "");
}

#[tokio::test]
async fn dropping_a_swap_puts_the_files_back() {
    let scene = Scene::new(OLD, NEW);
    let before = scene.listing();
    drop(begin(scene.plan()).await.unwrap());
    assert_eq!(scene.listing(), before);
}

#[tokio::test]
async fn both_trees_outlast_pruning() {
    let scene = Scene::new("echo old > a", "echo new > a");
    let _swap = begin(scene.plan()).await.unwrap();
    scene.shell("rm .git/index; git gc -q --prune=now");
    let show = format!("git show {}:a {}:a", scene.old, scene.new);
    assert_eq!(scene.shell(&show), "old\nnew");
}

#[tokio::test]
async fn filters_shape_the_old_version_and_the_new_one_keeps_its_bytes() {
    let old = "echo '* text eol=crlf' > .gitattributes; echo old > a";
    let scene = Scene::new(old, r"printf 'one\r\ntwo\n' > a");
    let file = scene.repo.root.join("a");
    let swap = begin(scene.plan()).await.unwrap();
    assert_eq!(fs::read(&file).unwrap(), b"old\r\n");
    swap.put_back().await.unwrap();
    assert_eq!(fs::read(&file).unwrap(), b"one\r\ntwo\n");
}

#[tokio::test]
async fn a_text_gets_the_mode_of_the_file_that_is_there() {
    let scene = Scene::new("", "echo new > a; chmod 710 a");
    let path = "a".into();
    let content = Content::Text("mixed".into());
    let plan = scene.plan_of(vec![Move { path, content }]);
    let _swap = begin(plan).await.unwrap();
    assert_eq!(scene.listing()[Path::new("top/a")], "100710 mixed");
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_need_not_be_utf8() {
    use std::os::unix::ffi::OsStrExt;

    let write = |text| format!(r#"echo {text} > "$(printf 'caf\351*')""#);
    let scene = Scene::new(&write("old"), &write("new"));
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9*");
    let plan = scene.plan_of(vec![scene.to_old(name)]);
    let swap = begin(plan).await.unwrap();
    assert_eq!(scene.shell("cat caf*"), "old");
    swap.put_back().await.unwrap();
    assert_eq!(scene.shell("cat caf*"), "new");
}

#[rstest]
#[case::above_the_root("../outside/kept")]
#[case::in_the_repository(".git/HEAD")]
#[case::through_a_link("to_link/kept")]
#[case::onto_a_folder_with_files("to_folder")]
#[tokio::test]
async fn a_move_that_cannot_be_made_leaves_all_as_it_was(#[case] path: &str) {
    let scene = Scene::new(OLD, NEW);
    let before = scene.listing();
    let paths = ["added/deep/b.py", "edited.py", path];
    let plan = scene.plan_of(paths.map(|path| scene.to_old(path)).into());
    assert!(begin(plan).await.is_err());
    assert_eq!(scene.listing(), before);
    assert_eq!(scene.traces(), "");
}

#[tokio::test]
async fn the_folder_of_a_submodule_is_left_alone() {
    let new = "rm vendor; git init -q vendor; echo theirs > vendor/a
        git -C vendor -c user.name=A -c user.email=a@b commit -qm start --allow-empty";
    let scene = Scene::new("echo old > vendor", new);
    let before = scene.listing();
    let plan = scene.plan_of(vec![scene.to_old("vendor")]);
    let _swap = begin(plan).await.unwrap();
    assert_eq!(scene.listing(), before);
}

#[tokio::test]
async fn only_what_was_compiled_from_a_moved_file_is_removed() {
    let scene = Scene::new(
        "echo old > a.py",
        "echo new > a.py; mkdir new; touch new/c.py",
    );
    let compile = "mkdir -p __pycache__; cd __pycache__
        touch a.cpython-312.pyc a.cpython-312-pytest-8.3.4.pyc ab.cpython-312.pyc";
    scene.shell("mkdir new/__pycache__; touch new/__pycache__/c.cpython-312.pyc");
    scene.shell(compile);
    let swap = begin(scene.plan()).await.unwrap();
    assert_eq!(scene.shell("ls"), "__pycache__\na.py");
    assert_eq!(scene.shell("ls __pycache__"), "ab.cpython-312.pyc");

    scene.shell(compile);
    swap.put_back().await.unwrap();
    assert_eq!(scene.shell("ls __pycache__"), "ab.cpython-312.pyc");
}

#[tokio::test]
async fn a_file_comes_back_newer_than_what_the_trial_built() {
    let scene = Scene::new("echo old > a", "echo new > a");
    let swap = begin(scene.plan()).await.unwrap();
    scene.shell("touch built");
    swap.put_back().await.unwrap();
    assert_eq!(scene.shell("find a -newer built"), "a");
}

#[tokio::test]
async fn a_living_swap_is_not_recovered() {
    let scene = Scene::new("echo old > a", "echo new > a");
    let _swap = begin(scene.plan()).await.unwrap();
    assert!(recover_around(&scene.repo.root).await.unwrap().is_empty());
    assert_eq!(scene.shell("cat a"), "old");
}

#[rstest]
#[case::of_the_project("top/.git/ralph")]
#[case::of_a_further_server("top/.git/ralph/servers/2")]
#[case::of_a_room_elsewhere("room")]
#[tokio::test]
async fn a_dead_swap_is_found_in_the_store(#[case] store: &str) {
    let scene = Scene::new("echo old > a", "echo new > a");
    let store = scene.repo.root.parent().unwrap().join(store);
    let mut plan = scene.plan();
    plan.store = &store;
    abandon_for_good(begin(plan).await.unwrap());

    assert_eq!(recover_around(&scene.repo.root).await.unwrap().len(), 1);
    assert_eq!(scene.shell("cat a"), "new");
    assert_eq!(scene.traces(), "");
}

#[tokio::test]
async fn a_copy_of_a_project_gets_its_own_files_back() {
    let scene = Scene::new("echo old > a", "echo new > a");
    abandon(begin(scene.plan()).await.unwrap());
    scene.shell("cp -R . ../copy");
    recover_store(&scene.repo.root.join("../copy/.git/ralph")).unwrap();
    assert_eq!(scene.shell("cat a ../copy/a"), "old\nnew");
}

/// Another test's child may hold the owner's lock between its fork and its exec.
fn abandon_for_good(swap: Swap) {
    let owner = abandon(swap).join("owner.lock");
    fs::remove_file(owner).unwrap();
}
