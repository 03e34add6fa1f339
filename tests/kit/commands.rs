//! Running Ralph's binaries and shell scripts in a world.

use std::ffi::OsStr;
use std::process::{Command, Stdio};
use std::time::Duration;

use serde_json::Value;

use super::processes::reset_signals;
use super::{World, exit};

/// The path of the `ralph` binary, for shell scripts. It is not on a test's PATH.
pub const RALPH: &str = env!("CARGO_BIN_EXE_ralph");

/// How long a command may take before its test fails.
pub(super) const COMMAND_LIMIT: Duration = Duration::from_secs(180);

impl World {
    /// Prepares a program to run in the project. It inherits neither the environment nor the
    /// signal handling of the test runner.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(self.env.iter().cloned())
            .current_dir(&self.root)
            .stdin(Stdio::null());
        reset_signals(&mut command);
        command
    }

    /// Prepares a command line that starts with the name of one of Ralph's binaries. Quotes work
    /// as they do in a shell, and nothing is expanded.
    pub fn ralph(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap();
        let (binary, arguments) = words.split_first().unwrap();
        let mut command = self.command(self.binaries.join(binary));
        command.args(arguments);
        command
    }

    /// Runs a command line, asserts its exit code, and returns its stdout and its stderr.
    #[track_caller]
    pub fn streams(&self, code: i32, line: &str) -> (String, String) {
        let asserted = assert_cmd::Command::from_std(self.ralph(line))
            .timeout(COMMAND_LIMIT)
            .assert()
            .code(code);
        let output = asserted.get_output();
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        let stderr = String::from_utf8_lossy(&output.stderr).into_owned();
        (stdout, stderr)
    }

    /// Runs a command line, asserts its exit code, and returns its stdout followed by its stderr.
    #[track_caller]
    pub fn run(&self, code: i32, line: &str) -> String {
        let (stdout, stderr) = self.streams(code, line);
        stdout + &stderr
    }

    /// Runs a command line that must succeed, and parses its stdout.
    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        let (stdout, _) = self.streams(exit::OK, line);
        serde_json::from_str(&stdout).unwrap()
    }

    /// Returns what `ralph --status --json` prints.
    #[track_caller]
    pub fn status(&self) -> Value {
        self.json("ralph --status --json")
    }

    /// Runs a shell script that must succeed, and returns its stdout without the final newline.
    #[track_caller]
    pub fn sh(&self, script: &str) -> String {
        let mut shell = self.command("/bin/sh");
        let output = shell.args(["-c", script]).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{script}: {stderr}");
        String::from_utf8_lossy(&output.stdout).trim_end().into()
    }
}
