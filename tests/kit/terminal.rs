//! A binary on a pseudo-terminal, and the screen that a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::pty::{Winsize, openpty};
use nix::sys::signal::Signal;

use super::assertions::WAIT_LIMIT;
use super::processes::send_signal;

/// Short, because the benchmarks time how soon a text shows.
const POLL_INTERVAL: Duration = Duration::from_millis(2);
const SCROLLBACK_LINES: usize = 0;

/// A process whose stdin, stdout and stderr are a terminal that the test reads and types into.
pub struct Terminal {
    pub child: Child,
    keyboard: File,
    emulator: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    /// Starts the command on a new terminal of this size.
    pub fn open(mut command: Command, rows: u16, columns: u16) -> Self {
        let size = Winsize {
            ws_row: rows,
            ws_col: columns,
            ws_xpixel: 0,
            ws_ypixel: 0,
        };
        let pty = openpty(&size, None).unwrap();
        command
            .env("TERM", "xterm-256color")
            .stdin(pty.slave.try_clone().unwrap())
            .stdout(pty.slave.try_clone().unwrap())
            .stderr(pty.slave);
        start_in_new_session(&mut command);
        let child = command.spawn().unwrap();

        let emulator = Arc::new(Mutex::new(vt100::Parser::new(
            rows.try_into().unwrap(),
            columns.try_into().unwrap(),
            SCROLLBACK_LINES,
        )));
        let keyboard = File::from(pty.master);
        feed_in_background(keyboard.try_clone().unwrap(), Arc::clone(&emulator));
        Self {
            child,
            keyboard,
            emulator,
        }
    }

    /// Returns the screen as it is at this moment.
    pub fn screen(&self) -> vt100::Screen {
        self.emulator.lock().unwrap().screen().clone()
    }

    /// Waits until the text is on the screen.
    #[track_caller]
    pub fn shows(&self, text: &str) {
        let start = Instant::now();
        loop {
            let contents = self.screen().contents();
            if contents.contains(text) {
                return;
            }
            let in_time = start.elapsed() < WAIT_LIMIT;
            assert!(in_time, "`{text}` never showed on:\n{contents}");
            std::thread::sleep(POLL_INTERVAL);
        }
    }

    /// Types the keys. Enter is `\r`.
    pub fn press(&mut self, keys: &str) {
        self.keyboard.write_all(keys.as_bytes()).unwrap();
    }

    /// Sends a signal to the process.
    pub fn signal(&self, signal: Signal) {
        send_signal(&self.child, signal);
    }
}

/// Gives the command a session of its own, where it cannot find the terminal of the test runner.
fn start_in_new_session(command: &mut Command) {
    let leave_session = || {
        nix::unistd::setsid()?;
        Ok(())
    };
    // SAFETY: `setsid` is async-signal-safe, and the closure allocates nothing.
    unsafe { command.pre_exec(leave_session) };
}

/// Passes all that the process prints to the emulator, until the terminal closes.
fn feed_in_background(mut output: File, emulator: Arc<Mutex<vt100::Parser>>) {
    std::thread::spawn(move || {
        let mut chunk = [0; 8192];
        while let Ok(size @ 1..) = output.read(&mut chunk) {
            emulator.lock().unwrap().process(&chunk[..size]);
        }
    });
}
