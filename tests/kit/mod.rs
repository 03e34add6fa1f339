//! A folder, a home and a PATH of a test's own, in which the real binaries run.

pub mod documents;
pub mod model;
pub mod terminal;

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

const PATIENCE: Duration = Duration::from_secs(180);
/// All that is on a test's PATH, besides what it adds. No agent of the machine's is among them.
const TOOLS: &str = "sh bash env git cat sed awk grep mkdir rm mv cp ln ls touch sleep head tail tr wc sort cut chmod date dirname basename uname id printf true false test find xargs yes setsid which readlink mktemp tee pwd echo";
pub const PLAN: &str = "# Plan\n\n- [ ] write a\n- [ ] write b\n- [ ] write c\n";
pub const CHECK: &str = "for f in a b c; do [ -e $f ] || { echo \"FAIL: $f is missing\"; bad=1; }; done; exit ${bad:-0}\n";

pub struct World {
    dir: tempfile::TempDir,
    pub root: PathBuf,
    pub env: Vec<(String, String)>,
}

pub fn find_tool(name: &str) -> Option<PathBuf> {
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// Says that a test is skipped, past the harness's capture. In CI nothing may be.
pub fn skip<T>(why: &str) -> Option<T> {
    assert!(
        std::env::var_os("RALPH_TEST_SKIP_NOTHING").is_none(),
        "{why}"
    );
    let _ = writeln!(
        std::io::stderr(),
        "skipped {}: {why}",
        std::thread::current().name().unwrap_or_default()
    );
    None
}

#[track_caller]
pub fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(60),
            "gave up waiting until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(
            predicates::Predicate::eval(&predicates::str::contains(*part), text),
            "`{part}` is not in:\n{text}"
        );
    }
}

impl World {
    /// An empty folder, with the fake worker as `claude`.
    pub fn empty() -> Self {
        let dir = tempfile::Builder::new()
            .prefix("ralph-test-")
            .tempdir()
            .unwrap();
        let top = dir.path().canonicalize().unwrap();
        ["bin", "home", "tmp", "fake/calls", "shop"]
            .iter()
            .for_each(|folder| fs::create_dir_all(top.join(folder)).unwrap());
        let env = [
            ("PATH", "bin"),
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("FAKE", "fake"),
        ]
        .map(|(name, folder)| (name.into(), top.join(folder).display().to_string()));
        let mut world = Self {
            dir,
            root: top.join("shop"),
            env: env.into(),
        };
        world
            .set("TZ", "UTC")
            .set("GIT_CONFIG_NOSYSTEM", "1")
            .set("LANG", "C.UTF-8");
        TOOLS
            .split(' ')
            .filter_map(|name| Some((name, find_tool(name)?)))
            .for_each(|(name, path)| world.link(name, &path));
        world.link(
            "claude",
            &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/kit/fake-claude"),
        );
        world.write(
            "../home/.gitconfig",
            "[user]\nname = Test\nemail = test@example.com\n[init]\ndefaultBranch = main\n",
        );
        world
    }

    pub fn repository(files: &[(&str, &str)]) -> Self {
        let world = Self::empty();
        files
            .iter()
            .for_each(|(name, content)| world.write(name, content));
        world.sh("git init -q && git add -A && git commit -q --allow-empty -m start");
        world
    }

    /// Three items, a check that wants their files, and a worker that does one a call.
    pub fn project() -> Self {
        let world = Self::repository(&[
            ("PROMPT.md", "Write the files.\n"),
            ("@fix_plan.md", PLAN),
            ("check.sh", CHECK),
            ("ralph.toml", "verify = \"sh check.sh\"\n"),
        ]);
        world.always("step");
        world
    }

    pub fn set(&mut self, name: &str, value: impl ToString) -> &mut Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        name.strip_prefix("../")
            .map_or(self.root.join(name), |name| {
                self.dir.path().canonicalize().unwrap().join(name)
            })
    }

    pub fn link(&self, name: &str, to: &Path) {
        let link = self.path(&format!("../bin/{name}"));
        let _ = fs::remove_file(&link);
        symlink(to, link).unwrap();
    }

    /// Puts one of the machine's programs on the PATH, or skips the test.
    pub fn needs(&self, name: &str) -> Option<()> {
        find_tool(name)
            .or_else(|| skip(&format!("{name} is not installed")))
            .map(|path| self.link(name, &path))
    }

    /// Puts a shell script on the PATH.
    pub fn program(&self, name: &str, script: &str) {
        let path = self.path(&format!("../bin/{name}"));
        let _ = fs::remove_file(&path);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_default()).into()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    /// What the fake worker does in every call that has no script of its own.
    pub fn always(&self, script: &str) {
        self.write("../fake/any.sh", script);
    }

    pub fn on_call(&self, number: usize, script: &str) {
        self.write(&format!("../fake/{number}.sh"), script);
    }

    pub fn calls(&self) -> usize {
        fs::read_dir(self.path("../fake/calls")).unwrap().count()
    }

    pub fn prompt(&self, call: usize) -> String {
        self.read(&format!("../fake/calls/{call}/prompt"))
    }

    /// One argument a line.
    pub fn args(&self, call: usize) -> String {
        self.read(&format!("../fake/calls/{call}/args"))
    }

    /// Until this call of the fake worker has reached its `gate`.
    #[track_caller]
    pub fn await_gate(&self, call: usize) {
        until("the worker is at its gate", || {
            self.has(&format!("../fake/calls/{call}/waiting"))
        });
    }

    pub fn open_gate(&self, name: &str) {
        self.write(&format!("../fake/{name}"), "");
    }

    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.env.iter().cloned())
            .current_dir(&self.root)
            .stdin(Stdio::null());
        command
    }

    /// A command line that starts with the name of one of Ralph's binaries.
    pub fn ralph(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let mut command =
            self.command(Path::new(env!("CARGO_BIN_EXE_ralph")).with_file_name(&words[0]));
        command.args(&words[1..]);
        command
    }

    /// Runs a command line to this exit code, and returns its stdout and its stderr.
    #[track_caller]
    pub fn streams(&self, code: i32, line: &str) -> (String, String) {
        let asserted = assert_cmd::Command::from_std(self.ralph(line))
            .timeout(PATIENCE)
            .assert()
            .code(code);
        let [stdout, stderr] = [&asserted.get_output().stdout, &asserted.get_output().stderr]
            .map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        (stdout, stderr)
    }

    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> String {
        let (stdout, stderr) = self.streams(code, line);
        stdout + &stderr
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.streams(0, line).0).unwrap()
    }

    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("ralph --status --json")
    }

    pub fn start(&self, line: &str) -> Running {
        let log = tempfile::NamedTempFile::new_in(self.dir.path()).unwrap();
        let output = || fs::File::options().append(true).open(&log).unwrap();
        Running {
            child: self
                .ralph(line)
                .stdout(output())
                .stderr(output())
                .spawn()
                .unwrap(),
            log,
        }
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let output = self
            .command("/bin/sh")
            .args(["-c", script])
            .output()
            .unwrap();
        assert!(
            output.status.success(),
            "{script}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }

    /// The living processes that came from this world.
    pub fn processes(&self) -> Vec<(Pid, String)> {
        let (mut system, mark) = (
            sysinfo::System::new().unwrap(),
            format!("FAKE={}", self.path("../fake").display()),
        );
        let wanted = sysinfo::ProcessRefreshKind::nothing()
            .with_environ(sysinfo::UpdateKind::Always)
            .without_tasks();
        system.refresh_processes_specifics(sysinfo::ProcessesToUpdate::All, true, wanted);
        let ours = system
            .processes()
            .values()
            .filter(|process| process.environ().iter().any(|variable| *variable == *mark));
        ours.map(|process| {
            (
                Pid::from_raw(process.pid().as_u32() as i32),
                process.name().to_string_lossy().into(),
            )
        })
        .collect()
    }

    #[track_caller]
    pub fn assert_no_process(&self) {
        assert_eq!(self.processes(), []);
    }
}

impl Drop for World {
    fn drop(&mut self) {
        self.processes()
            .iter()
            .for_each(|(pid, _)| _ = kill(*pid, Signal::SIGKILL));
    }
}

pub struct Running {
    pub child: Child,
    log: tempfile::NamedTempFile,
}

impl Running {
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into()
    }

    #[track_caller]
    pub fn await_output(&mut self, text: &str) {
        until(&format!("`{text}` is printed"), || {
            self.output().contains(text) || self.child.try_wait().unwrap().is_some()
        });
        assert_has(&self.output(), &[text]);
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.child.id() as i32), signal).unwrap();
    }

    pub fn kill(mut self) {
        self.child.kill().and_then(|()| self.child.wait()).unwrap();
    }

    #[track_caller]
    pub fn ends(mut self, code: i32) -> String {
        let start = Instant::now();
        while self.child.try_wait().unwrap().is_none() {
            assert!(
                start.elapsed() < PATIENCE,
                "it never ended:\n{}",
                self.output()
            );
            std::thread::sleep(Duration::from_millis(10));
        }
        assert_eq!(
            self.child.wait().unwrap().code(),
            Some(code),
            "{}",
            self.output()
        );
        self.output()
    }
}
