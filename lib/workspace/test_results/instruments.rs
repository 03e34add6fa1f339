//! Puts the scripts of `templates/runners` in a temporary folder, where a check's runners find them.
//!
//! | in the folder | what it is |
//! |---|---|
//! | `python/`, `node/` | loaded through PYTHONPATH and NODE_OPTIONS; they append to `records` |
//! | `shims/NAME/NAME` | first on the PATH; those of cargo and go fill `captures/` |
//! | `root` | holds the path of the project |
//! | `goes-on` | exists if the runners are to go on after a failure |

use std::fs::{self, File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::Setup;
use crate::exec::process::{self, Program};

macro_rules! scripts {
    ($($path:literal),* $(,)?) => {
        &[$(($path, include_str!(concat!("../../../templates/runners/", $path)))),*]
    };
}

const SCRIPTS: &[(&str, &str)] = scripts![
    "node/jest.cjs",
    "node/node-test.cjs",
    "node/preload.cjs",
    "node/records.cjs",
    "node/vitest.cjs",
    "python/ralph_probe/__init__.py",
    "python/ralph_probe/for_pytest.py",
    "python/ralph_probe/for_unittest.py",
    "python/ralph_probe/records.py",
    "python/sitecustomize.py",
    "shell/cargo.awk",
    "shell/cargo.sh",
    "shell/go.awk",
    "shell/go.sh",
    "shell/nextest.awk",
    "shell/shim.sh",
];
const FOLDERS: [&str; 4] = ["captures", "node", "python/ralph_probe", "shell"];
const SHIM: &str = "shell/shim.sh";

const SHIMMED: [&str; 3] = ["cargo", "go", "node"];
/// These get a shim only where the check sets PYTHONPATH, since a build tool may remember the
/// place where it found Python.
const SHIMMED_FOR_PYTHONPATH: [&str; 3] = ["pytest", "python", "python3"];

/// The files, besides those that a command names, in which its real commands may stand.
const TASK_FILES: [&str; 3] = ["Makefile", "justfile", "package.json"];
const MAX_TASK_FILE_BYTES: u64 = 256 << 10;

/// PATH and NODE_OPTIONS cannot hold a path with one of these.
const UNQUOTABLE: [char; 3] = [':', '"', '\\'];

pub(super) struct Instruments {
    folder: TempDir,
    /// The variables that lead the runners to the folder.
    pub env: Vec<(String, String)>,
}

impl Instruments {
    pub fn install(setup: &Setup, real_root: &Path) -> io::Result<Self> {
        // Node knows its files by their real paths.
        let scratch = setup.scratch.canonicalize()?;
        let folder = TempDir::with_prefix_in("probe-", scratch)?;
        let mut env = Vec::new();
        if let Some(path) = folder.path().to_str()
            && !path.contains(UNQUOTABLE)
        {
            write_scripts(folder.path(), setup, real_root)?;
            env = variables(path, setup)?;
        }
        Ok(Self { folder, env })
    }

    pub fn records(&self) -> PathBuf {
        self.folder.path().join("records")
    }

    /// Opens the output of each run of a runner, in the order in which they started.
    pub fn captures(&self, runner: &str) -> impl Iterator<Item = File> {
        let folder = self.folder.path().join("captures");
        (1..).map_while(move |number| File::open(folder.join(format!("{runner}-{number}"))).ok())
    }
}

fn write_scripts(folder: &Path, setup: &Setup, real_root: &Path) -> io::Result<()> {
    for inner in FOLDERS {
        fs::create_dir_all(folder.join(inner))?;
    }
    for (path, script) in SCRIPTS {
        fs::write(folder.join(path), script)?;
    }
    fs::set_permissions(folder.join(SHIM), Permissions::from_mode(0o755))?;
    fs::write(
        folder.join("root"),
        real_root.as_os_str().as_encoded_bytes(),
    )?;
    if setup.goes_on_after_a_failure {
        File::create(folder.join("goes-on"))?;
    }
    Ok(())
}

/// Returns the variables for the command. Each keeps the user's own value, after Ralph's.
fn variables(folder: &str, setup: &Setup) -> io::Result<Vec<(String, String)>> {
    let users = Program {
        env: setup.exports.to_vec(),
        ..Program::default()
    };
    let mut env = vec![("RALPH_PROBE".to_owned(), folder.to_owned())];
    let mut prepend = |name: &str, ours: String, separator: char| {
        // A value that is no UTF-8 could not be handed on, so it is left as it is.
        match users.variable(name).unwrap_or_default().to_str() {
            Some("") => env.push((name.to_owned(), ours)),
            Some(theirs) => env.push((name.to_owned(), format!("{ours}{separator}{theirs}"))),
            None => {}
        }
    };

    prepend("PYTHONPATH", format!("{folder}/python"), ':');
    prepend(
        "NODE_OPTIONS",
        format!("--require \"{folder}/node/preload.cjs\""),
        ' ',
    );
    let path = users.variable("PATH").unwrap_or_default();
    let shims = install_shims(folder, setup, &path.to_string_lossy())?;
    if !shims.is_empty() {
        prepend("PATH", shims.join(":"), ':');
    }
    Ok(env)
}

/// Returns the folders of the shims. A program that is not installed gets none.
fn install_shims(folder: &str, setup: &Setup, path: &str) -> io::Result<Vec<String>> {
    let mut programs = SHIMMED.to_vec();
    if mentions(setup, "PYTHONPATH") {
        programs.extend(SHIMMED_FOR_PYTHONPATH);
    }
    programs.retain(|program| process::which(program, setup.root, Some(path)).is_some());

    let mut shims = Vec::new();
    for program in programs {
        let own_folder = format!("{folder}/shims/{program}");
        fs::create_dir_all(&own_folder)?;
        fs::copy(
            Path::new(folder).join(SHIM),
            Path::new(&own_folder).join(program),
        )?;
        shims.push(own_folder);
    }
    Ok(shims)
}

/// Returns whether a word is in the command, or in a script or task file that it may run.
fn mentions(setup: &Setup, word: &str) -> bool {
    let is_in_file = |name: &str| {
        let path = setup.root.join(name);
        let mut start = Vec::new();
        if path.is_file()
            && let Ok(file) = File::open(path)
        {
            file.take(MAX_TASK_FILE_BYTES).read_to_end(&mut start).ok();
        }
        String::from_utf8_lossy(&start).contains(word)
    };
    let mut files = setup.script.split([' ', '\n', ';']).chain(TASK_FILES);
    setup.script.contains(word) || files.any(is_in_file)
}
