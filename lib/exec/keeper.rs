//! The small process that stands between Ralph and each call, check or hook. Its stdin is a pipe from Ralph. When
//! that closes, for any reason, or when the command exits, the keeper ends everything that the command started.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, kill, killpg};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;
use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::os;

/// Every process under a keeper inherits this variable, which finds those that left the process tree.
pub const MARKER: &str = "RALPH_KEPT_BY";

/// Claude Code answers SIGINT by printing its result, cost included. This is the time it gets for that.
const AFTER_INTERRUPT: Duration = Duration::from_secs(2);
const AFTER_TERMINATE: Duration = Duration::from_secs(1);

enum News {
    Exited(i32),
    NoChildren,
    End,
    Force,
}

/// Runs `words` and returns its exit code, or 128 plus the signal that ended it.
pub fn keep(stdin: &Path, marker: &str, words: &[OsString]) -> io::Result<i32> {
    let adopts = os::adopt_orphans();
    let (program, args) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut command = Command::new(program);
    command
        .args(args)
        .stdin(File::open(stdin)?)
        .env(MARKER, marker);
    let leader = Pid::from_raw(
        os::in_new_session(&mut command, true)
            .spawn()?
            .id()
            .cast_signed(),
    );
    let mut tree = Tree {
        news: watch(leader)?,
        code: None,
        childless: false,
        ended: false,
        forced: false,
    };

    while tree.code.is_none() && !tree.ended {
        tree.listen(Duration::from_secs(3600), |tree| {
            tree.code.is_some() || tree.ended
        });
    }
    if tree.code.is_none() {
        let _ = killpg(leader, Signal::SIGINT);
        tree.listen(AFTER_INTERRUPT, |tree| {
            tree.forced || killpg(leader, None).is_err()
        });
    }
    tree.listen(Duration::from_millis(20), |tree| tree.childless);
    let gone = |tree: &Tree| {
        if adopts {
            tree.childless
        } else {
            survivors(marker, true).is_empty()
        }
    };
    if !gone(&tree) {
        let _ = killpg(leader, Signal::SIGTERM);
        signal_all(marker, true, Signal::SIGTERM);
        tree.listen(AFTER_TERMINATE, |tree| tree.forced || gone(tree));
        let _ = killpg(leader, Signal::SIGKILL);
        kill_all(marker, true);
        tree.listen(AFTER_TERMINATE, |tree| tree.childless);
    }
    Ok(tree.code.unwrap_or(128 + Signal::SIGKILL as i32))
}

struct Tree {
    news: Receiver<News>,
    code: Option<i32>,
    childless: bool,
    ended: bool,
    forced: bool,
}

impl Tree {
    /// Takes in news until `done` holds or `limit` has passed.
    fn listen(&mut self, limit: Duration, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) && start.elapsed() < limit {
            let ending = self.ended || self.code.is_some();
            match self.news.recv_timeout(if ending {
                Duration::from_millis(20)
            } else {
                limit
            }) {
                Ok(News::Exited(code)) => self.code = Some(code),
                Ok(News::NoChildren) => self.childless = true,
                Ok(News::End) => self.ended = true,
                Ok(News::Force) => (self.ended, self.forced) = (true, true),
                Err(_) => {}
            }
        }
    }
}

type Source = Box<dyn FnOnce(&Sender<News>) -> Option<()> + Send>;

/// One thread each for the children, the pipe from Ralph, and signals.
fn watch(leader: Pid) -> io::Result<Receiver<News>> {
    let signals: SigSet = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGHUP]
        .into_iter()
        .collect();
    signals.thread_block()?;
    let (sender, news) = channel();
    let report = |source: Source| {
        let sender = sender.clone();
        thread::spawn(move || source(&sender));
    };
    report(Box::new(move |news| {
        loop {
            match wait() {
                Ok(WaitStatus::Exited(pid, code)) if pid == leader => {
                    news.send(News::Exited(code)).ok()?
                }
                Ok(WaitStatus::Signaled(pid, signal, _)) if pid == leader => {
                    news.send(News::Exited(128 + signal as i32)).ok()?
                }
                Ok(_) | Err(Errno::EINTR) => {}
                Err(_) => return news.send(News::NoChildren).ok(),
            }
        }
    }));
    report(Box::new(|news| {
        let mut order = [0];
        while io::stdin().read_exact(&mut order).is_ok() {
            news.send(if order[0] == FORCE {
                News::Force
            } else {
                News::End
            })
            .ok()?;
        }
        news.send(News::End).ok()
    }));
    report(Box::new(move |news| {
        loop {
            signals.wait().ok()?;
            news.send(News::End).ok()?;
        }
    }));
    Ok(news)
}

/// What Ralph writes to the pipe to end the tree with, and without, a grace period.
pub const END: u8 = b'E';
pub const FORCE: u8 = b'K';

/// The living processes whose marker starts with `marker`, and with `descendants` also all below this process.
fn survivors(marker: &str, descendants: bool) -> Vec<Pid> {
    let Ok(mut system) = System::new() else {
        return Vec::new();
    };
    let wanted = ProcessRefreshKind::nothing()
        .with_environ(UpdateKind::Always)
        .without_tasks();
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let (me, mark) = (
        sysinfo::Pid::from_u32(std::process::id()),
        format!("{MARKER}={marker}"),
    );
    let ours = system.processes().values().filter(|process| {
        let mut ancestors =
            std::iter::successors(process.parent(), |pid| system.process(*pid)?.parent()).take(256);
        let marked = process
            .environ()
            .iter()
            .any(|variable| variable.as_encoded_bytes().starts_with(mark.as_bytes()));
        process.pid() != me
            && process.status() != ProcessStatus::Zombie
            && (marked || (descendants && ancestors.any(|pid| pid == me)))
    });
    ours.map(|process| Pid::from_raw(process.pid().as_u32().cast_signed()))
        .collect()
}

fn signal_all(marker: &str, descendants: bool, signal: Signal) -> usize {
    survivors(marker, descendants)
        .into_iter()
        .filter(|pid| kill(*pid, signal).is_ok())
        .count()
}

/// In rounds, since a process may fork while the list is being read.
fn kill_all(marker: &str, descendants: bool) {
    for _ in 0..50 {
        if signal_all(marker, descendants, Signal::SIGKILL) == 0 {
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
}

/// Ends what a dead run or a killed keeper left behind. With `patient`, its keepers first get their usual time.
pub fn sweep(marker: &str, patient: bool) {
    let start = Instant::now();
    while patient && start.elapsed() < AFTER_INTERRUPT && !survivors(marker, false).is_empty() {
        thread::sleep(Duration::from_millis(50));
    }
    kill_all(marker, false);
}
