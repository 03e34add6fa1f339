//! A command that runs in the background while the test goes on.

use std::fs::{self, File};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use tempfile::NamedTempFile;

use super::commands::COMMAND_LIMIT;
use super::processes::send_signal;
use super::{World, assert_has, until};

const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// A process whose stdout and stderr go to one file outside the project.
pub struct Running {
    pub child: Child,
    log: NamedTempFile,
}

impl World {
    /// Starts a command line in the background.
    pub fn start(&self, line: &str) -> Running {
        self.start_command(self.ralph(line))
    }

    /// Starts a prepared command in the background.
    pub fn start_command(&self, mut command: Command) -> Running {
        let log = NamedTempFile::new_in(&self.top).unwrap();
        let open_log = || File::options().append(true).open(&log).unwrap();
        command.stdout(open_log()).stderr(open_log());
        let child = command.spawn().unwrap();
        Running { child, log }
    }
}

impl Running {
    /// Returns all that the process has printed so far.
    pub fn output(&self) -> String {
        let bytes = fs::read(&self.log).unwrap();
        String::from_utf8_lossy(&bytes).into_owned()
    }

    /// Waits until the process has printed the text. Fails at once if it ends without doing so.
    #[track_caller]
    pub fn await_output(&mut self, text: &str) {
        until(&format!("`{text}` is printed"), || {
            self.output().contains(text) || self.has_ended()
        });
        assert_has(&self.output(), &[text]);
    }

    /// Sends a signal to this process alone.
    pub fn signal(&self, signal: Signal) {
        send_signal(&self.child, signal);
    }

    /// Ends the process as `kill -9` does, and waits until it is gone.
    pub fn kill(mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    /// Waits for the process to end, asserts its exit code, and returns all that it printed.
    #[track_caller]
    pub fn ends(self, code: i32) -> String {
        let (actual, output) = self.outcome();
        assert_eq!(actual, code, "{output}");
        output
    }

    /// Waits for the process to exit, and returns its exit code and all that it printed.
    #[track_caller]
    pub fn outcome(mut self) -> (i32, String) {
        let start = Instant::now();
        while !self.has_ended() {
            let in_time = start.elapsed() < COMMAND_LIMIT;
            assert!(in_time, "it never ended:\n{}", self.output());
            std::thread::sleep(POLL_INTERVAL);
        }
        let status = self.child.wait().unwrap();
        let output = self.output();
        match status.code() {
            Some(code) => (code, output),
            None => panic!("it ended with {status}:\n{output}"),
        }
    }

    fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }
}
