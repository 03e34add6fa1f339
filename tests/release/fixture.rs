//! Stores a project that the release has worked on as text, and rebuilds it in a new world.
//!
//! A fixture is a folder of these files:
//!
//! ```text
//! journal.sql   the journal
//! views.json    what the release printed for each command that looks at the project
//! project.txt   the repository, as `git fast-export` writes it
//! agent.txt     in a room: the repository that Ralph keeps for the agent's folder
//! ```
//!
//! The files on disk, ignored ones included, travel as commits under `refs/fixture/`.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use indoc::formatdoc;
use serde_json::{Map, Value};
use walkdir::WalkDir;

use super::{recorded, sql};
use crate::kit::World;

pub const JOURNAL: &str = ".git/ralph/journal.db";
/// The task that has a worktree, in the fixture of a parallel queue.
const WORKTREE_TASK: &str = "tax";
/// The folder that the agent works in, in the fixture of a room.
const AGENT_FOLDER: &str = "workspaces/dev";

/// Stands for the world's folder in all that is stored.
const WORLD_PLACEHOLDER: &str = "/WORLD";
const PROJECT_FILES: &str = "refs/fixture/project";
const WORKTREE_FILES: &str = "refs/fixture/worktree";

/// Stores the world's project as the fixture of this name. It leaves the world unfit for use.
pub fn save(world: &World, name: &str) {
    let folder = folder_of(name);
    fs::create_dir_all(&folder).unwrap();
    let store = |file: &str, text: &str| fs::write(folder.join(file), text).unwrap();
    let world_folder = world_folder(world);

    let journal = sql::dump(&world.path(JOURNAL)).replace(&world_folder, WORLD_PLACEHOLDER);
    store("journal.sql", &journal);

    hide_world_folder(world);
    commit_files(world, &world.root, PROJECT_FILES);
    if worktree(world).exists() {
        commit_files(world, &worktree(world), WORKTREE_FILES);
    }
    store("project.txt", &export(world, &world.path(".git"), &journal));
    if agent_repository(world).exists() {
        store(
            "agent.txt",
            &export(world, &agent_repository(world), &journal),
        );
    }

    let views = format!("{:#}\n", views_of(world));
    store(
        "views.json",
        &views.replace(&world_folder, WORLD_PLACEHOLDER),
    );
}

/// Rebuilds the fixture of this name, with the binaries of this build to carry it on.
pub fn restore(name: &str) -> World {
    let world = World::empty();
    let folder = folder_of(name);

    world.sh("git init -q");
    import(&world, &world.path(".git"), &folder.join("project.txt"));
    check_out_files(&world, &world.root, PROJECT_FILES);
    if !world
        .sh(&format!("git for-each-ref {WORKTREE_FILES}"))
        .is_empty()
    {
        let path = quoted(&worktree(&world));
        world.sh(&format!("git worktree add -q {path} ralph/{WORKTREE_TASK}"));
        check_out_files(&world, &worktree(&world), WORKTREE_FILES);
    }
    delete_fixture_refs(&world, &world.path(".git"));

    if folder.join("agent.txt").exists() {
        let repository = agent_repository(&world);
        world.sh(&format!("git init -q --bare {}", quoted(&repository)));
        import(&world, &repository, &folder.join("agent.txt"));
        delete_fixture_refs(&world, &repository);
    }

    let journal = fs::read_to_string(folder.join("journal.sql")).unwrap();
    let journal = journal.replace(WORLD_PLACEHOLDER, &world_folder(&world));
    fs::create_dir(world.path(".git/ralph")).unwrap();
    sql::load(&journal, &world.path(JOURNAL));
    // The journal's times were moved to the present, so these lines would pass for the bash tool's.
    world.sh("rm -f logs/metrics.jsonl .ralph/logs/metrics.jsonl");
    world
}

/// Returns what the release printed for each command line that looks at the fixture.
pub fn recorded_views(name: &str) -> Map<String, Value> {
    let views = fs::read_to_string(folder_of(name).join("views.json")).unwrap();
    serde_json::from_str(&views).unwrap()
}

fn folder_of(name: &str) -> PathBuf {
    recorded("journals").join(name)
}

fn world_folder(world: &World) -> String {
    world.root.parent().unwrap().display().to_string()
}

fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap())
        .unwrap()
        .into_owned()
}

/// Returns where the release keeps its state for a folder. The name is the FNV-1a hash of the path.
fn state_folder(world: &World, folder: &Path) -> PathBuf {
    const FNV_OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
    const FNV_PRIME: u64 = 0x100_0000_01b3;

    let mut hash = FNV_OFFSET_BASIS;
    for byte in folder.as_os_str().as_bytes() {
        hash = (hash ^ u64::from(*byte)).wrapping_mul(FNV_PRIME);
    }
    let state = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".local/state"
    };
    world.path(&format!("../home/{state}/ralph/projects/{hash:016x}"))
}

fn worktree(world: &World) -> PathBuf {
    state_folder(world, &world.root)
        .join("worktrees")
        .join(WORKTREE_TASK)
}

fn agent_repository(world: &World) -> PathBuf {
    state_folder(world, &world.path(AGENT_FOLDER)).join("git")
}

fn views_of(world: &World) -> Value {
    let mut commands = vec!["ralph --status --json", "ralph-stats --json"];
    if world.has("tasks/queue.md") {
        commands.push("ralph task list --json");
    }
    if world.has("bus") {
        commands.push("ralph room list --json");
    }
    commands
        .into_iter()
        .map(|line| (line, world.json(line)))
        .collect()
}

/// Replaces the world's folder by the placeholder in each of the project's files.
fn hide_world_folder(world: &World) {
    let entries = WalkDir::new(&world.root).into_iter();
    for entry in entries.filter_entry(|entry| entry.file_name() != ".git") {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let text = fs::read_to_string(&path).unwrap();
            fs::write(path, text.replace(&world_folder(world), WORLD_PLACEHOLDER)).unwrap();
        }
    }
}

/// Commits all that is on disk in a checkout to a ref, without touching its index or its branch.
fn commit_files(world: &World, checkout: &Path, reference: &str) {
    let checkout = quoted(checkout);
    world.sh(&formatdoc! {"
        set -e
        cd {checkout}
        export GIT_INDEX_FILE=$(mktemp -u)
        git add --all --force
        git update-ref {reference} $(git commit-tree -m files $(git write-tree))
    "});
}

/// Makes the files of a checkout those of a ref, and leaves its index at its branch.
fn check_out_files(world: &World, checkout: &Path, reference: &str) {
    let checkout = quoted(checkout);
    world.sh(&format!(
        "cd {checkout} && git read-tree -u --reset {reference} && git reset -q"
    ));
}

/// Returns a repository as text. A tree that only the journal refers to is first given a ref.
fn export(world: &World, git_dir: &Path, journal: &str) -> String {
    let git = format!("git --git-dir {}", quoted(git_dir));
    let unreachable = world.sh(&format!("{git} fsck --unreachable --no-reflogs"));
    for line in unreachable.lines() {
        if let Some(tree) = line.strip_prefix("unreachable tree ")
            && journal.contains(tree)
        {
            let commit = world.sh(&format!("{git} commit-tree -m tree {tree}"));
            world.sh(&format!(
                "{git} update-ref refs/fixture/trees/{tree} {commit}"
            ));
        }
    }
    let stream = world.sh(&format!(
        "{git} fast-export --glob='refs/*' --use-done-feature"
    ));
    assert!(!stream.contains(&world_folder(world)), "{stream}");
    stream + "\n"
}

fn import(world: &World, git_dir: &Path, stream: &Path) {
    let git_dir = quoted(git_dir);
    let stream = quoted(stream);
    world.sh(&format!(
        "git --git-dir {git_dir} fast-import --quiet < {stream}"
    ));
}

fn delete_fixture_refs(world: &World, git_dir: &Path) {
    let git = format!("git --git-dir {}", quoted(git_dir));
    let orders = format!("{git} for-each-ref --format='delete %(refname)' refs/fixture");
    world.sh(&format!("{orders} | {git} update-ref --stdin"));
}
