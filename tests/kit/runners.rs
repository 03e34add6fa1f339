//! Real test runners on a world's PATH, set up to work offline.
//!
//! `tests/install-runners` installs those that a machine is unlikely to have.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use clap::ValueEnum;
use indoc::indoc;
use serde::Deserialize;

use super::{World, find_tool, skip};

// The places in the cache of `tests/install-runners`.
const PYTHON: &str = "pytest-9.2.0/bin/python3";
const JEST: &str = "jest-30.5.2/node_modules";
const VITEST: &str = "vitest-3.2.7/node_modules";
const GO: &str = "go-1.26.3/bin/go";
const NEXTEST: &str = "nextest-0.9.132/bin/cargo-nextest";

/// All worlds share it, since compiling Go's standard library takes many seconds.
const GO_BUILD_CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/go-build");

/// The `pytest` command. The one that pip wrote would start the cache's Python, not the world's.
const PYTEST_COMMAND: &str = indoc! {"
    #!/usr/bin/env python3
    import runpy
    runpy.run_module('pytest', run_name='__main__')
"};

const PRINT_SITE_PACKAGES: &str = "import sysconfig; print(sysconfig.get_path('purelib'))";

/// A test runner, with the programs that it needs.
#[derive(Clone, Copy, Debug, Deserialize, ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    /// `python3` and `python`, and so unittest.
    Python,
    /// `pytest`, and Python.
    Pytest,
    /// `node` and `npm`, and so `node --test`.
    Node,
    /// `jest`, and Node.
    Jest,
    /// `vitest`, and Node.
    Vitest,
    /// `cargo`, with the compiler and a linker.
    Cargo,
    /// `cargo nextest`, and Cargo.
    Nextest,
    /// `go`, without cgo.
    Go,
    /// `make`, with a C compiler and `diff`.
    Make,
}

impl World {
    /// Puts a real test runner on the PATH. If it is not installed, the test is skipped.
    pub fn needs_runner(&mut self, runner: Runner) -> Option<()> {
        match runner {
            Runner::Python => self.add_python(),
            Runner::Pytest => self.add_pytest(),
            Runner::Node => self.add_node(),
            Runner::Jest => self.add_node_package("jest", JEST),
            Runner::Vitest => self.add_node_package("vitest", VITEST),
            Runner::Cargo => self.add_cargo(),
            Runner::Nextest => self.add_nextest(),
            Runner::Go => self.add_go(),
            Runner::Make => self.add_make(),
        }
    }

    /// Has the world's Python import from a folder of the project, as `pip install -e` does.
    pub fn install_editable(&self, folder: &str) {
        self.add_to_python_path("editable", &self.path(folder));
    }

    /// Makes the world a virtual environment, whose `bin/` is the PATH.
    fn add_python(&self) -> Option<()> {
        let mut python = self.command(installed(PYTHON)?);
        python.args(["-m", "venv", "--without-pip"]).arg(&self.top);
        stdout_of(&mut python);
        Some(())
    }

    fn add_pytest(&self) -> Option<()> {
        self.add_python()?;
        let packages = self.site_packages(&installed(PYTHON)?);
        self.add_to_python_path("pytest", &packages);

        let command = self.path("../bin/pytest");
        fs::write(&command, PYTEST_COMMAND).unwrap();
        fs::set_permissions(command, fs::Permissions::from_mode(0o755)).unwrap();
        Some(())
    }

    fn add_to_python_path(&self, name: &str, folder: &Path) {
        let packages = self.site_packages(&self.path("../bin/python3"));
        let line = format!("{}\n", folder.display());
        fs::write(packages.join(format!("{name}.pth")), line).unwrap();
    }

    fn site_packages(&self, python: &Path) -> PathBuf {
        stdout_of(self.command(python).args(["-c", PRINT_SITE_PACKAGES])).into()
    }

    fn add_node(&mut self) -> Option<()> {
        self.needs("node")?;
        self.needs("npm")?;
        self.set("npm_config_offline", true);
        self.set("npm_config_update_notifier", false);
        Some(())
    }

    /// Links a package into a `node_modules` above the project, where imports and npm find it.
    fn add_node_package(&mut self, name: &str, place: &str) -> Option<()> {
        self.add_node()?;
        let cached = installed(place)?;
        let modules = self.path("../node_modules");
        let command = Path::new(".bin").join(name);

        fs::create_dir_all(modules.join(".bin")).unwrap();
        symlink(cached.join(name), modules.join(name)).unwrap();
        symlink(cached.join(&command), modules.join(&command)).unwrap();
        self.link(name, &cached.join(&command));
        Some(())
    }

    /// Links the toolchain's own programs, because rustup's proxies need the user's home.
    fn add_cargo(&mut self) -> Option<()> {
        self.add_c_compiler()?;
        let sysroot = stdout_of(Command::new("rustc").args(["--print", "sysroot"]));
        for name in ["rustc", "rustdoc"] {
            self.link(name, &Path::new(&sysroot).join("bin").join(name));
        }
        self.link("cargo", Path::new(env!("CARGO")));
        self.set("CARGO_NET_OFFLINE", true);
        Some(())
    }

    fn add_nextest(&mut self) -> Option<()> {
        self.add_cargo()?;
        let nextest = find_tool("cargo-nextest").or_else(|| installed(NEXTEST))?;
        self.link("cargo-nextest", &nextest);
        Some(())
    }

    fn add_go(&mut self) -> Option<()> {
        let go = find_tool("go").or_else(|| installed(GO))?;
        self.link("go", &go);
        self.set("GOCACHE", GO_BUILD_CACHE)
            .set("GOPROXY", "off")
            .set("GOTOOLCHAIN", "local")
            .set("CGO_ENABLED", 0);
        Some(())
    }

    fn add_make(&self) -> Option<()> {
        self.add_c_compiler()?;
        self.needs("make")?;
        self.needs("diff")
    }

    fn add_c_compiler(&self) -> Option<()> {
        self.needs("cc")?;
        self.needs("as")?;
        self.needs("ld")
    }
}

/// Finds a place in the cache of `tests/install-runners`. If it is missing, the test is skipped.
fn installed(place: &str) -> Option<PathBuf> {
    let Some(cache) = std::env::var_os("RALPH_TEST_WORKERS") else {
        return skip("the real test runners come with tests/run");
    };
    let path = Path::new(&cache).join(place);
    if !path.exists() {
        return skip(&format!("{place} is not installed"));
    }
    Some(path)
}

/// Runs a command that must succeed, and returns its stdout without the final newline.
#[track_caller]
fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).trim_end().into()
}
