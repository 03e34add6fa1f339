//! Gathers both versions of each file in the swap's folder. Nothing in the project changes yet.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use anyhow::{Result, ensure};

use super::manifest::{Entry, Manifest, Stage, store_of};
use super::version::Version;
use super::{Content, Move, Plan, PutBack, disk, recover, tidy};
use crate::exec::keeper::TOKEN;
use crate::text;
use crate::workspace::git::{Git, Repo, records};

/// So many paths fit on any system's command line.
const PATHS_PER_COMMAND: usize = 250;
/// How `git ls-tree` starts the line of a folder, and that of a submodule.
const FOLDER_MODE: &[u8] = b"040000";
const SUBMODULE_MODE: &[u8] = b"160000";
const OWNER_MAY_EXECUTE: u32 = 0o100;

/// A plan that owns its parts, so that another thread can work on it.
pub(super) struct Request {
    repo: Repo,
    pub store: PathBuf,
    pub job: String,
    pub trees: [String; 2],
    moves: BTreeMap<PathBuf, Content>,
}

impl From<Plan<'_>> for Request {
    fn from(plan: Plan<'_>) -> Self {
        let as_pair = |Move { path, content }| (path, content);
        Self {
            repo: plan.repo.clone(),
            store: plan.store.to_owned(),
            job: plan.job.to_owned(),
            trees: plan.trees.map(String::from),
            moves: plan.moves.into_iter().map(as_pair).collect(),
        }
    }
}

/// Has git write the files that come from trees into the swap's `folder`. Returns the paths that
/// are submodules in their tree, from the repository's top.
pub(super) async fn check_out(request: &Request, folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let mut paths_by_tree: BTreeMap<&str, Vec<&Path>> = BTreeMap::new();
    for (path, content) in &request.moves {
        ensure!(
            is_in_project(path),
            "{} is not in the project",
            path.display()
        );
        if let Content::OfTree(tree) = content {
            paths_by_tree.entry(tree).or_default().push(path);
        }
    }

    let mut submodules = BTreeSet::new();
    for (tree, paths) in paths_by_tree {
        let listing = list(&request.repo, tree, &paths).await?;
        let mut files = Vec::new();
        for record in records(&listing) {
            if record.starts_with(SUBMODULE_MODE) {
                submodules.insert(path_in(record).to_owned());
            } else if !record.starts_with(FOLDER_MODE) {
                files.extend_from_slice(record);
                files.push(0);
            }
        }
        if !files.is_empty() {
            write_files(&request.repo, files, &checkout_of(tree, folder)).await?;
        }
    }
    Ok(submodules)
}

fn is_in_project(path: &Path) -> bool {
    let is_plain =
        |part| matches!(part, Component::Normal(name) if !name.eq_ignore_ascii_case(".git"));
    path != "" && path.components().all(is_plain)
}

/// Returns what `git ls-tree` says of these paths.
async fn list(repo: &Repo, tree: &str, paths: &[&Path]) -> Result<Vec<u8>> {
    let mut listing = Vec::new();
    for some in paths.chunks(PATHS_PER_COMMAND) {
        let list = repo.git(["--literal-pathspecs", "ls-tree", "--full-name", "-z"]);
        listing.extend(list.args([tree, "--"]).args(some).run().await?);
    }
    Ok(listing)
}

/// Returns the path in a line of `git ls-tree`, which comes after a tab.
fn path_in(record: &[u8]) -> &Path {
    let path = record.splitn(2, |byte| *byte == b'\t').last();
    Path::new(OsStr::from_bytes(path.unwrap_or_default()))
}

/// Checks the listed files out into `target`. An index that has only them makes this as quick in
/// a large repository as in a small one.
async fn write_files(repo: &Repo, listing: Vec<u8>, target: &Path) -> Result<()> {
    let git = |args: [&str; 3]| -> Git {
        let whole_index = ["-c", "core.splitIndex=false", "-c", "index.sparse=false"];
        let git = repo.git(whole_index).args(args);
        git.env("GIT_INDEX_FILE", target.with_extension("index"))
    };
    let fill = git(["update-index", "-z", "--index-info"]);
    fill.input(listing).run().await?;
    // The empty part adds the closing slash.
    let prefix = target.join("");
    let write = git(["checkout-index", "--all", "--prefix"]);
    write.args([prefix]).run().await?;
    Ok(())
}

fn checkout_of(tree: &str, folder: &Path) -> PathBuf {
    folder.join(format!("tree-{:016x}", text::digest(tree)))
}

/// Saves both versions of each file that has to move, and then the manifest.
pub(super) fn save(
    request: &Request,
    submodules: &BTreeSet<PathBuf>,
    folder: &Path,
) -> Result<Manifest> {
    let repo = &request.repo;
    let root = repo.root.canonicalize()?;
    let mut entries = Vec::new();
    for (path, content) in &request.moves {
        let from_top = repo.prefix.join(path);
        if submodules.contains(&from_top) || is_a_repository(&root, path) {
            continue;
        }
        let new = Version::at(&root, path)?;
        let trial = match content {
            Content::OfTree(tree) => {
                let checked_out = Version::at(&checkout_of(tree, folder), &from_top)?;
                with_access_like(checked_out, &new)
            }
            Content::Text(text) => of_text(text, &new, folder)?,
        };
        if trial.equals(&new, folder)? {
            continue;
        }
        let number = entries.len();
        entries.push(Entry {
            path: path.clone(),
            new: new.saved_as(folder, &format!("{number}.new"))?,
            trial: trial.saved_as(folder, &format!("{number}.trial"))?,
        });
    }
    remove_checkouts(request, folder)?;

    let manifest = Manifest {
        folder: folder.to_owned(),
        way_to_root: way_to_root(store_of(folder), &root, &repo.prefix),
        project_store: repo.store.clone(),
        is_private: repo.private,
        job: request.job.clone(),
        token: TOKEN.clone(),
        stage: Stage::Saved,
        round: 0,
        removed_folders: tidy::folders_at_risk(&root, &entries)?,
        made_folders: tidy::folders_to_make(&root, &entries)?,
        outcome: PutBack::default(),
        root,
        entries,
    };
    manifest.write()?;
    recover::announce(&manifest)?;
    Ok(manifest)
}

/// Removes the files that still have their own names. The swap's folder may lie in the project, and
/// some runners look for tests even under `.git`.
fn remove_checkouts(request: &Request, folder: &Path) -> Result<()> {
    for content in request.moves.values() {
        if let Content::OfTree(tree) = content
            && checkout_of(tree, folder).exists()
        {
            fs::remove_dir_all(checkout_of(tree, folder))?;
        }
    }
    Ok(())
}

/// Returns whether a path is the folder of a submodule. Its files can move, but it cannot.
fn is_a_repository(root: &Path, path: &Path) -> bool {
    let found = Version::at(root, &path.join(".git"));
    let is_folder = disk::reach_folder(root, &path.join(".git"));
    found.is_ok_and(|file| !file.is_absent()) || matches!(is_folder, Ok(Some(_)))
}

/// Git knows only whether a file may be executed. If both versions agree on that, the trial's gets
/// the whole mode of the new one, so that a private file stays private.
fn with_access_like(mut trial: Version, new: &Version) -> Version {
    if let Version::File { access, .. } = &mut trial
        && let Version::File { access: own, .. } = new
        && access.mode & OWNER_MAY_EXECUTE == own.mode & OWNER_MAY_EXECUTE
    {
        *access = *own;
    }
    trial
}

fn of_text(text: &str, new: &Version, folder: &Path) -> Result<Version> {
    let name = Path::new("text");
    let file = folder.join(name);
    disk::step(&file, || fs::write(&file, text))?;
    match new {
        Version::File { access, .. } => Ok(Version::File {
            bytes: file,
            access: *access,
        }),
        Version::Absent | Version::Link { .. } => Version::at(folder, name),
    }
}

/// Returns the path from the store to the root: relative if both are in one repository's folder.
fn way_to_root(store: &Path, root: &Path, prefix: &Path) -> PathBuf {
    let depth = prefix.components().count();
    let top = root.ancestors().nth(depth).unwrap_or(root);
    if let Ok(below_top) = store.strip_prefix(top) {
        let up: PathBuf = below_top.iter().map(|_| "..").collect();
        return up.join(prefix);
    }
    // A worktree may lie in the store.
    root.strip_prefix(store).unwrap_or(root).to_owned()
}
