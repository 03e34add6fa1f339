//! Finds out whether a project sets a variable itself, somewhere on the way to its runner.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use crate::policy::sides;
use crate::text::re;

/// The names of the files that hold tasks or variables, which a tool reads without being told to.
const TASK_FILE: &str = r"(?xi)^(?:
    (?:gnu)?makefile | .*\.mk | \.?justfile | taskfile\..* | rakefile | \.?mise\.toml
  | package\.json | \.npmrc | pyproject\.toml | tox\.ini | noxfile\.py | tasks\.py
  | \.envrc | \.env\..* | .*\.env
)$";
/// A word that may be a path: both `--env-file=ci/vars` and `. "$ROOT/ci/vars"` have `ci/vars`.
const PATH_WORD: &str = r"(?:\$[({]?\w+[)}]?/)?([\w./@+-]+)";

const MAX_FILES: usize = 200;
const MAX_FILE_BYTES: u64 = 256 << 10;

/// Returns the text of a command, and of the scripts and task files that it may run.
pub(super) fn text_behind(script: &str, root: &Path) -> String {
    let read = |path: &str| {
        let path = root.join(path);
        path.exists().then(|| start_of(&path))
    };
    let own = sides::check_files(script, &read).own;
    let mut files: BTreeSet<PathBuf> = own.iter().map(|path| root.join(path)).collect();
    files.extend(paths_in(script, root));
    files.insert(root.to_owned());

    // A command may change to any folder that it names, and work from there.
    let folders: Vec<_> = files.iter().filter(|path| path.is_dir()).cloned().collect();
    files.extend(folders.iter().flat_map(|folder| task_files_in(folder)));
    let text = format!("{script}\n{}", text_of(&files));

    // Those files may name others, as `include ci/vars.mk` does.
    let named = paths_in(&text, root).filter(|path| !files.contains(path));
    let more = text_of(&named.collect());
    text + &more
}

/// Returns the files and folders that a text names.
fn paths_in<'a>(text: &'a str, root: &'a Path) -> impl Iterator<Item = PathBuf> + 'a {
    let words = re!(PATH_WORD).captures_iter(text);
    let words: BTreeSet<_> = words
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    let paths = words.into_iter().map(move |word| root.join(word));
    paths.filter(move |path| path.starts_with(root) && path.exists())
}

fn task_files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| re!(TASK_FILE).is_match(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
}

fn text_of(files: &BTreeSet<PathBuf>) -> String {
    // A README that a task file names may speak of a variable, but it sets none.
    let files = files
        .iter()
        .filter(|path| path.extension().is_none_or(|kind| kind != "md"));
    let texts = files.take(MAX_FILES).map(|path| start_of(path) + "\n");
    texts.collect()
}

/// Returns the start of a file's text. It is empty for a folder, a pipe or a compiled program.
fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    if path.is_file()
        && let Ok(file) = File::open(path)
    {
        file.take(MAX_FILE_BYTES).read_to_end(&mut start).ok();
    }
    if start.contains(&0) {
        return String::new();
    }
    String::from_utf8_lossy(&start).into_owned()
}
