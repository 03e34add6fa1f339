//! A binary on a pseudo-terminal, and the screen that a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::process::{Child, Command};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::pty::{Winsize, openpty};

pub struct Terminal {
    pub child: Child,
    keys: File,
    parser: Arc<Mutex<vt100::Parser>>,
}

impl Terminal {
    pub fn open(mut command: Command, rows: u16, columns: u16) -> Self {
        let pty = openpty(
            &Winsize {
                ws_row: rows,
                ws_col: columns,
                ws_xpixel: 0,
                ws_ypixel: 0,
            },
            None,
        )
        .unwrap();
        let end = || pty.slave.try_clone().unwrap();
        // In a session of its own it cannot find the terminal that the tests run in.
        let mut command = command
            .env("TERM", "xterm-256color")
            .stdout(end())
            .stderr(end());
        command = ralph::exec::process::in_new_session(command.stdin(end()), false);
        let (child, parser) = (
            command.spawn().unwrap(),
            Arc::new(Mutex::new(vt100::Parser::new(
                rows.try_into().unwrap(),
                columns.try_into().unwrap(),
                0,
            ))),
        );
        let (mut screen, fed) = (File::from(pty.master.try_clone().unwrap()), parser.clone());
        std::thread::spawn(move || {
            let mut chunk = [0; 8192];
            while let Ok(size @ 1..) = screen.read(&mut chunk) {
                fed.lock().unwrap().process(&chunk[..size]);
            }
        });
        Self {
            child,
            keys: pty.master.into(),
            parser,
        }
    }

    pub fn screen(&self) -> vt100::Screen {
        self.parser.lock().unwrap().screen().clone()
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        let start = Instant::now();
        while !self.screen().contents().contains(text) {
            assert!(
                start.elapsed() < Duration::from_secs(60),
                "`{text}` never showed on:\n{}",
                self.screen().contents()
            );
            std::thread::sleep(Duration::from_millis(2));
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.keys.write_all(keys.as_bytes()).unwrap();
    }
}
