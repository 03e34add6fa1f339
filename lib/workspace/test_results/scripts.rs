//! Keeps the scripts of `templates/runners` in a folder outside the project, where no runner or
//! coverage tool comes upon them.
//!
//! | in the folder | what it is |
//! |---|---|
//! | `python/` | loaded through PYTHONPATH |
//! | `node_modules/` | loaded through NODE_OPTIONS; coverage tools skip a folder of this name |
//! | `shims/NAME/NAME` | put first on the PATH |
//! | `shell/` | the parts of the shims |

use std::fs::{self, Permissions};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::exec::process::Program;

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
    "python/start.py",
    "shell/cargo.awk",
    "shell/cargo.sh",
    "shell/go.awk",
    "shell/go.sh",
    "shell/nextest.awk",
];
const SHIM: &str = include_str!("../../../templates/runners/shell/shim.sh");

pub(super) const SHIMMED: [&str; 3] = ["cargo", "go", "node"];
/// These need their shims only where the project sets PYTHONPATH.
pub(super) const SHIMMED_FOR_PYTHONPATH: [&str; 5] =
    ["coverage", "py.test", "pytest", "python", "python3"];

/// PATH and NODE_OPTIONS cannot hold a path with one of these.
const UNQUOTABLE: [char; 3] = [':', '"', '\\'];

pub(super) struct Scripts {
    /// The real path of the folder, by which Node knows its files.
    pub folder: String,
    /// Removes the folder, if it is not the lasting one.
    temporary: Option<TempDir>,
}

impl Scripts {
    /// Finds the scripts in the user's state folder, or puts them there. If that cannot be done,
    /// they go in a temporary folder. `users` has the user's variables.
    pub fn install(users: &Program, real_root: &Path) -> Option<Self> {
        Self::lasting(users, real_root).or_else(Self::temporary)
    }

    /// Returns whether the folder stays. Only then may its shims be used, since a build tool may
    /// remember where it found a program.
    pub fn is_lasting(&self) -> bool {
        self.temporary.is_none()
    }

    fn lasting(users: &Program, real_root: &Path) -> Option<Self> {
        let state = state_folder(users)?;
        let nearest = state
            .ancestors()
            .find_map(|path| path.canonicalize().ok())?;
        if nearest.starts_with(real_root) {
            return None;
        }
        let parent = state.join("ralph/runners");
        let folder = parent.join(version());
        if !folder.exists() {
            fs::create_dir_all(&parent).ok()?;
            let draft = TempDir::with_prefix_in("draft-", &parent).ok()?;
            write_scripts(draft.path()).ok()?;
            // This fails if another job was quicker, whose folder is as good.
            fs::rename(draft.path(), &folder).ok();
        }
        Some(Self {
            folder: quotable(&folder)?,
            temporary: None,
        })
    }

    fn temporary() -> Option<Self> {
        let folder = TempDir::with_prefix("ralph-runners-").ok()?;
        write_scripts(folder.path()).ok()?;
        Some(Self {
            folder: quotable(folder.path())?,
            temporary: Some(folder),
        })
    }
}

/// A cache would not do: it may be emptied while a build tool still remembers a shim.
fn state_folder(users: &Program) -> Option<PathBuf> {
    let folder_in = |variable| {
        let folder = PathBuf::from(users.variable(variable)?);
        folder
            .is_dir()
            .then_some(folder)
            .filter(|folder| folder.is_absolute())
    };
    folder_in("XDG_STATE_HOME").or_else(|| Some(folder_in("HOME")?.join(".local/state")))
}

/// Returns a name that changes whenever the content of the folder does.
fn version() -> String {
    let mut hasher = DefaultHasher::new();
    (SCRIPTS, SHIM, SHIMMED, SHIMMED_FOR_PYTHONPATH).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

/// Returns a folder's real path, if the variables can hold it.
fn quotable(folder: &Path) -> Option<String> {
    let real = folder.canonicalize().ok()?;
    let text = real.to_str()?;
    (!text.contains(UNQUOTABLE)).then(|| text.to_owned())
}

fn write_scripts(folder: &Path) -> io::Result<()> {
    for (path, script) in SCRIPTS {
        let path = folder.join(path.replace("node/", "node_modules/"));
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, script)?;
    }
    for program in SHIMMED.iter().chain(&SHIMMED_FOR_PYTHONPATH) {
        let own_folder = folder.join("shims").join(program);
        fs::create_dir_all(&own_folder)?;
        let shim = own_folder.join(program);
        fs::write(&shim, SHIM)?;
        fs::set_permissions(shim, Permissions::from_mode(0o755))?;
    }
    Ok(())
}
