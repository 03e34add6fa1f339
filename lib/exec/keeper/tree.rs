//! The keeper process of one program.
//!
//! It waits until the program exits or Ralph wants it ended. Then it ends the program's whole
//! tree, with SIGINT, SIGTERM and SIGKILL in turn, for as long as any of it is left.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::Path;
use std::process::Command;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::{Duration, Instant};

use nix::errno::Errno;
use nix::sys::signal::{SigSet, Signal, killpg};
use nix::sys::wait::{WaitStatus, wait};
use nix::unistd::Pid;

use super::protocol::{self, BEFORE_KILL, BEFORE_TERMINATE, MARKER_VARIABLE, Order};
use super::survivors::Survivors;
use crate::exec::os;

/// How often the keeper looks at what no event reports, such as whether a group is empty.
const POLL: Duration = Duration::from_millis(20);

/// Runs `words` with the file `stdin` as its input, and then ends all that it left running.
///
/// Returns the program's exit code, or 128 plus the number of the signal that ended it.
pub fn keep(stdin: &Path, marker: &str, words: &[OsString]) -> io::Result<i32> {
    let mut tree = Tree::start(stdin, marker, words)?;
    tree.wait_for_exit_or_order();
    if tree.exit_code.is_none() {
        tree.interrupt();
    }
    // Most programs leave nothing behind. The news of that follows their exit closely.
    tree.wait_until(POLL, |tree| tree.is_childless);
    if !tree.is_gone() {
        tree.terminate();
        tree.kill();
    }
    let killed = protocol::exit_code_for(Signal::SIGKILL);
    Ok(tree.exit_code.unwrap_or(killed))
}

/// Something that one of the keeper's threads has seen.
enum Event {
    /// The program exited with this code.
    Exited(i32),
    /// The keeper has no children left.
    Childless,
    Ordered(Order),
}

/// A program and its descendants, as far as the keeper has heard of them.
struct Tree<'a> {
    /// The program, which leads a session and a process group.
    leader: Pid,
    survivors: Survivors<'a>,
    /// Whether orphans become the keeper's children.
    adopts_orphans: bool,
    events: Receiver<Event>,
    exit_code: Option<i32>,
    is_childless: bool,
    is_forced: bool,
}

impl<'a> Tree<'a> {
    fn start(stdin: &Path, marker: &'a str, words: &[OsString]) -> io::Result<Self> {
        let adopts_orphans = os::adopt_orphans();
        let (program, args) = words.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(args);
        command.stdin(File::open(stdin)?);
        command.env(MARKER_VARIABLE, marker);
        let child = os::in_new_session(&mut command, true).spawn()?;
        let leader = Pid::from_raw(child.id().cast_signed());
        Ok(Self {
            leader,
            survivors: Survivors::marked(marker).and_descendants(),
            adopts_orphans,
            events: watch(leader)?,
            exit_code: None,
            is_childless: false,
            is_forced: false,
        })
    }

    /// Sleeps until the first event, which is the program's exit or an order to end it.
    fn wait_for_exit_or_order(&mut self) {
        if let Ok(event) = self.events.recv() {
            self.note(event);
        }
    }

    /// Does what Ctrl-C would, and gives the program's group time to finish.
    fn interrupt(&mut self) {
        self.signal_group(Signal::SIGINT);
        self.wait_until(BEFORE_TERMINATE, |tree| {
            tree.is_forced || tree.is_group_empty()
        });
    }

    fn terminate(&mut self) {
        self.signal_group(Signal::SIGTERM);
        self.survivors.signal(Signal::SIGTERM);
        self.wait_until(BEFORE_KILL, |tree| tree.is_forced || tree.is_gone());
    }

    fn kill(&mut self) {
        self.signal_group(Signal::SIGKILL);
        self.survivors.kill();
        self.wait_until(BEFORE_KILL, |tree| tree.is_childless);
    }

    fn signal_group(&self, signal: Signal) {
        // The group may be empty already.
        let _ = killpg(self.leader, signal);
    }

    fn is_group_empty(&self) -> bool {
        killpg(self.leader, None).is_err()
    }

    /// Returns whether nothing of the tree is left. Only where orphans are not adopted does that
    /// take a search of all processes.
    fn is_gone(&self) -> bool {
        if self.adopts_orphans {
            self.is_childless
        } else {
            self.survivors.are_gone()
        }
    }

    /// Takes in events until `is_done` holds or `limit` has passed.
    fn wait_until(&mut self, limit: Duration, is_done: impl Fn(&Self) -> bool) {
        let started = Instant::now();
        while !is_done(self) && started.elapsed() < limit {
            if let Ok(event) = self.events.recv_timeout(POLL) {
                self.note(event);
            }
        }
    }

    fn note(&mut self, event: Event) {
        match event {
            Event::Exited(code) => self.exit_code = Some(code),
            Event::Childless => self.is_childless = true,
            Event::Ordered(Order::Force) => self.is_forced = true,
            Event::Ordered(Order::End) => {}
        }
    }
}

/// Starts one thread each for the children, the pipe from Ralph, and signals.
///
/// The threads ignore a failure to send, which only means that the keeper is exiting.
fn watch(leader: Pid) -> io::Result<Receiver<Event>> {
    // Threads inherit this mask, so the signals reach only the one that waits for them.
    let signals = protocol::ending_signals();
    signals.thread_block()?;

    let (sender, events) = mpsc::channel();
    let for_children = sender.clone();
    let for_orders = sender.clone();
    thread::spawn(move || reap_children(leader, &for_children));
    thread::spawn(move || forward_orders(&for_orders));
    thread::spawn(move || forward_signals(signals, &sender));
    Ok(events)
}

fn reap_children(leader: Pid, events: &Sender<Event>) {
    loop {
        let code = match wait() {
            Ok(WaitStatus::Exited(pid, code)) if pid == leader => code,
            Ok(WaitStatus::Signaled(pid, signal, _)) if pid == leader => {
                protocol::exit_code_for(signal)
            }
            Ok(_) | Err(Errno::EINTR) => continue,
            Err(_) => break,
        };
        let _ = events.send(Event::Exited(code));
    }
    let _ = events.send(Event::Childless);
}

fn forward_orders(events: &Sender<Event>) {
    while let Some(order) = Order::receive() {
        let _ = events.send(Event::Ordered(order));
    }
    let _ = events.send(Event::Ordered(Order::End));
}

fn forward_signals(signals: SigSet, events: &Sender<Event>) {
    while signals.wait().is_ok() {
        let _ = events.send(Event::Ordered(Order::End));
    }
}
