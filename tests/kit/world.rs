//! A test's own folders and environment, and the files in them.

use std::fs;
use std::path::{Path, PathBuf};

use indoc::indoc;
use tempfile::TempDir;

use super::RALPH;

const GIT_CONFIG: &str = indoc! {"
    [user]
    name = Test
    email = test@example.com
    [init]
    defaultBranch = main
"};

/// A temporary folder and an environment, built from nothing, in which the real binaries run.
///
/// ```text
/// shop/   the project, and the working directory of every command
/// bin/    the whole PATH
/// home/   HOME
/// tmp/    TMPDIR
/// fake/   FAKE: the fake worker's scripts, and its record of each call
/// ```
///
/// File names are relative to the project, and those that begin with `../` to the folder above.
/// Dropping a world kills the processes that it still has.
pub struct World {
    /// The working directory of every command.
    pub root: PathBuf,
    /// The whole environment of every command. Of two entries with one name, the later wins.
    pub env: Vec<(String, String)>,
    /// The folder of the Ralph binaries that run: at first, those of this build.
    pub binaries: PathBuf,
    /// The temporary folder with its links resolved, which is how Ralph prints it.
    pub(super) top: PathBuf,
    _removed_on_drop: TempDir,
}

impl World {
    /// Makes an empty project folder, with the fake worker on the PATH as `claude`.
    pub fn empty() -> Self {
        let folder = TempDir::with_prefix("ralph-test-").unwrap();
        let top = folder.path().canonicalize().unwrap();
        for name in ["bin", "home", "tmp", "fake/calls", "shop"] {
            fs::create_dir_all(top.join(name)).unwrap();
        }

        let mut world = Self {
            root: top.join("shop"),
            env: Vec::new(),
            binaries: Path::new(RALPH).parent().unwrap().to_owned(),
            top: top.clone(),
            _removed_on_drop: folder,
        };
        world
            .set("PATH", top.join("bin").display())
            .set("HOME", top.join("home").display())
            .set("TMPDIR", top.join("tmp").display())
            .set("FAKE", top.join("fake").display())
            .set("TZ", "UTC")
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("LANG", "C.UTF-8");
        world.link_basic_tools();
        world.link_fake_worker();
        world.write("../home/.gitconfig", GIT_CONFIG);
        world
    }

    /// Sets an environment variable for every later command.
    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    /// Returns the absolute path of a file.
    pub fn path(&self, name: &str) -> PathBuf {
        match name.strip_prefix("../") {
            Some(beside_the_project) => self.top.join(beside_the_project),
            None => self.root.join(name),
        }
    }

    /// Writes a file, and makes its folders.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// Reads a file as text. A missing file reads as empty.
    pub fn read(&self, name: &str) -> String {
        let bytes = fs::read(self.path(name)).unwrap_or_default();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Returns whether a file or folder exists.
    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }
}
