//! Python in a worktree.
//!
//! An editable install points at the user's checkout, so with it the tests would import the wrong
//! code. And an environment often holds more than any file lists, such as pytest itself. So a worktree
//! gets a copy of the checkout's environment, with every path in it turned to the worktree.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::{Captures, Regex};
use walkdir::WalkDir;

use super::{Copies, Install};
use crate::text::{self, re};
use crate::{files, folders};

const ENVIRONMENTS: [&str; 4] = [".venv", "venv", "env", ".env"];
const PROJECT_FILES: [&str; 3] = ["pyproject.toml", "setup.py", "setup.cfg"];
/// The name of a file such as `requirements.txt` or `requirements-dev.txt`.
const REQUIREMENTS: &str = r"^(?:(?:dev|test)[-_])?requirements(?:[-_](?:dev|tests?))?\.txt$";
/// The path of a file of an environment that may name the environment or the checkout.
const MAY_HOLD_A_PATH: &str = r"^bin/|^pyvenv\.cfg$|\.pth$|\.egg-link$|/__editable__[^/]*$|/_[^/]*editable[^/]*$|/direct_url\.json$";
/// A larger file is a library that nobody edits, and gets a second name in place of a copy.
const MAX_COPIED_BYTES: u64 = 1 << 20;
/// The system takes no longer path for a script's interpreter, and none with a space.
const MAX_INTERPRETER_BYTES: usize = 120;
/// The variables whose paths must lead into the worktree.
const SEARCH_PATHS: [&str; 2] = ["PATH", "PYTHONPATH"];

/// Makes an environment that also sees the packages of the user's own interpreter, pip among them.
/// So nothing is installed into the user's, and nothing that it has is missing.
const NEW_ENVIRONMENT: &str = r#"python3 -c 'import glob, site, venv
venv.create(".venv", symlinks=True)
theirs = site.getsitepackages() + [site.getusersitepackages()]
print(*theirs, sep="\n", file=open(glob.glob(".venv/lib/*/site-packages")[0] + "/user.pth", "w"))
print("*", file=open(".venv/.gitignore", "w"))'"#;

/// Returns the name of the virtual environment that a folder has, if it has one.
pub(super) fn environment_in(folder: &Path) -> Option<&'static str> {
    let is_one = |name: &&str| folder.join(name).join("pyvenv.cfg").is_file();
    ENVIRONMENTS.into_iter().find(is_one)
}

pub(super) fn install(folder: &Path) -> Option<Install> {
    let environment = environment_in(folder);
    let name = environment.unwrap_or(ENVIRONMENTS[0]);
    let mut requirements: Vec<String> = folders::children(folder)
        .iter()
        .map(|path| folders::name_of(path))
        .filter(|file| re!(REQUIREMENTS).is_match(file))
        .collect();
    requirements.sort();

    let (mut script, lock_files) = if folder.join("uv.lock").is_file() {
        return Some(Install {
            script: "uv sync --frozen --inexact".to_owned(),
            lock_files: vec![folder.join("uv.lock")],
        });
    } else if folder.join("poetry.lock").is_file() {
        let script = format!("VIRTUAL_ENV=\"$PWD/{name}\" poetry install --no-interaction");
        (script, vec!["poetry.lock".to_owned()])
    } else if !requirements.is_empty() {
        let files = requirements.join(" -r ");
        let script = format!("{name}/bin/python -m pip install -q -r {files}");
        (script, requirements)
    } else {
        return None;
    };
    if environment.is_none() {
        script = format!("{NEW_ENVIRONMENT} && {script}");
    }
    let lock_files = lock_files.iter().map(|file| folder.join(file)).collect();
    Some(Install { script, lock_files })
}

/// Copies the environments that the checkout has in these folders.
pub fn copy_environments(
    checkout: &Path,
    worktree: &Path,
    folders: &BTreeSet<PathBuf>,
) -> Result<()> {
    for folder in folders {
        if let Some(name) = environment_in(&checkout.join(folder)) {
            let from = checkout.join(folder).join(name).canonicalize()?;
            let to = worktree.join(folder).join(name);
            // An earlier copy may have been cut off.
            let _ = fs::remove_dir_all(&to);
            copy_environment(&from, &to, &[(&from, &to), (checkout, worktree)])?;
            files::create(&to.join(".gitignore"), "*\n")?;
        }
    }
    Ok(())
}

/// `moves` are the folders whose paths are replaced, each with the one that takes its place.
fn copy_environment(from: &Path, to: &Path, moves: &[(&Path, &Path)]) -> Result<()> {
    for entry in WalkDir::new(from) {
        let entry = entry?;
        let below = entry.path().strip_prefix(from)?;
        let copy = to.join(below);
        if entry.file_type().is_dir() {
            folders::create(&copy)?;
        } else if entry.file_type().is_symlink() {
            std::os::unix::fs::symlink(fs::read_link(entry.path())?, copy)?;
        } else if entry.metadata()?.len() <= MAX_COPIED_BYTES {
            fs::copy(entry.path(), &copy)?;
            if re!(MAY_HOLD_A_PATH).is_match(&below.to_string_lossy())
                && let Ok(text) = fs::read_to_string(&copy)
            {
                files::publish(&copy, with_usable_interpreter(&with_paths(&text, moves)?))?;
            }
            // Python keeps what it has compiled for as long as the source has its time.
            let modified = entry.metadata()?.modified()?;
            fs::File::open(&copy)?.set_modified(modified)?;
        } else if fs::hard_link(entry.path(), &copy).is_err() {
            fs::copy(entry.path(), copy)?;
        }
    }
    Ok(())
}

fn with_paths(text: &str, moves: &[(&Path, &Path)]) -> Result<String> {
    let olds: Vec<String> = moves
        .iter()
        .map(|(old, _)| old.display().to_string())
        .collect();
    if !olds.iter().any(|old| text.contains(old)) {
        return Ok(text.to_owned());
    }
    let any: Vec<String> = olds.iter().map(|old| regex::escape(old)).collect();
    // What follows shows that the path is whole, and not the start of a longer name.
    let whole_path = Regex::new(&format!(r#"({})([/"'\s]|$)"#, any.join("|")))?;
    let replace = |found: &Captures| {
        let place = olds.iter().position(|old| *old == found[1]).unwrap_or(0);
        format!("{}{}", moves[place].1.display(), &found[2])
    };
    Ok(whole_path.replace_all(text, replace).into_owned())
}

/// Has the shell start a script whose interpreter the system could not. These lines mean that to the
/// shell, and are a string to Python.
fn with_usable_interpreter(script: &str) -> String {
    let (first_line, rest) = script.split_once('\n').unwrap_or((script, ""));
    let Some(python) = first_line
        .strip_prefix("#!")
        .filter(|path| path.contains("/bin/python"))
    else {
        return script.to_owned();
    };
    if python.len() <= MAX_INTERPRETER_BYTES && !python.contains(' ') {
        return script.to_owned();
    }
    let python = text::shell_words(&[python]);
    format!("#!/bin/sh\n\"\"\":\"\nexec {python} \"$0\" \"$@\"\n\"\"\"\n{rest}")
}

/// Returns the variables that make programs find the worktree's files before the checkout's.
/// `value_of` gives a variable as the user has it.
pub fn variables(
    copies: Copies<'_>,
    folders: &BTreeSet<PathBuf>,
    value_of: impl Fn(&str) -> Option<String>,
) -> Vec<(String, String)> {
    let (theirs, ours) = (copies.checkout.top(), copies.worktree.top());
    let in_the_worktree = |path: &str| Some(ours.join(Path::new(path).strip_prefix(theirs).ok()?));
    let [mut programs, mut modules] = SEARCH_PATHS.map(|name| {
        let paths = value_of(name).unwrap_or_default();
        Vec::from_iter(paths.split(':').filter_map(in_the_worktree))
    });

    let mut variables = Vec::new();
    // The project's own folder comes last among those above it, and its environment must win.
    for folder in folders
        .iter()
        .filter(|folder| copies.worktree.prefix.starts_with(folder))
    {
        if let Some(name) = environment_in(&ours.join(folder)) {
            let environment = ours.join(folder).join(name);
            programs.insert(0, environment.join("bin"));
            variables.push(("VIRTUAL_ENV".to_owned(), environment.display().to_string()));
        }
    }
    // The editable install may also be in an environment outside the checkout.
    let root = &copies.worktree.root;
    if PROJECT_FILES.iter().any(|name| root.join(name).is_file()) {
        let sources = root.join("src");
        modules.push(if sources.is_dir() {
            sources
        } else {
            root.clone()
        });
    }

    for (name, first) in SEARCH_PATHS.into_iter().zip([programs, modules]) {
        if !first.is_empty() {
            let first = first.iter().map(|path| path.display().to_string());
            let all: Vec<String> = first.chain(value_of(name)).collect();
            variables.push((name.to_owned(), all.join(":")));
        }
    }
    variables
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::an_editable_install("/shop/src\n", "/tree/src\n")]
    #[case::the_folder_itself("{'shop': '/shop'}", "{'shop': '/tree'}")]
    #[case::a_neighbour("/shop-tools/src\n", "/shop-tools/src\n")]
    fn only_whole_paths_into_the_checkout_are_turned(#[case] text: &str, #[case] expected: &str) {
        let moves = [(Path::new("/shop"), Path::new("/tree"))];
        assert_eq!(with_paths(text, &moves).unwrap(), expected);
    }

    #[test]
    fn an_interpreter_with_a_space_in_its_path_is_started_by_the_shell() {
        let script = with_usable_interpreter("#!/App Support/bin/python\nmain()\n");
        assert!(script.starts_with("#!/bin/sh\n"));
        assert!(script.contains("exec '/App Support/bin/python' \"$0\""));
    }
}
