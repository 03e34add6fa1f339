//! `ralph monitor`: redraws a screen from the journal, and writes only when a key gives an order.

mod keys;
mod watch;

use std::io::IsTerminal;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use anyhow::Result;
use ralph::exec::stop;
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, DisableBracketedPaste, EnableBracketedPaste, Event};
use ratatui::crossterm::execute;

use self::watch::Watch;
use super::here;
use crate::exit;
use crate::view::monitor::{self, Pane, Screen};

/// How long the monitor waits for a key before it looks at the journal again.
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The screen's clocks move on without any event, so it is redrawn at least this often.
const REDRAW_INTERVAL: Duration = Duration::from_secs(1);
/// Live output comes without any event too, and should flow.
const LIVE_REDRAW_INTERVAL: Duration = Duration::from_millis(200);

/// Runs the monitor until the user quits. `follow` is the flag, with the task that it may name.
pub async fn run(follow: Option<Option<String>>) -> Result<u8> {
    let mut watch = Watch::open(here()?).await?;
    let mut screen = Screen::default();
    if !std::io::stdout().is_terminal() {
        monitor::print(&watch.snapshot(&screen));
        return Ok(exit::SUCCESS);
    }
    if let Some(task) = follow {
        screen.pane = Pane::Live(task);
    }

    stop::listen();
    let mut terminal = take_terminal()?;
    let result = event_loop(&mut terminal, &mut watch, &mut screen).await;
    restore_terminal(terminal);
    result?;
    Ok(exit::SUCCESS)
}

/// Switches the terminal to a screen of the monitor's own. A panic switches it back.
fn take_terminal() -> Result<DefaultTerminal> {
    let terminal = ratatui::try_init()?;
    // Pasted text must not be taken for keys that stop the run.
    let _ = execute!(std::io::stdout(), EnableBracketedPaste);
    Ok(terminal)
}

/// Leaves the terminal as it was found. Errors are ignored, since it may have been closed.
fn restore_terminal(mut terminal: DefaultTerminal) {
    let _ = execute!(std::io::stdout(), DisableBracketedPaste);
    let _ = terminal.show_cursor();
    let _ = ratatui::try_restore();
    // Dropping a closed terminal prints an error, and printing to it panics.
    std::mem::forget(terminal);
}

/// Draws the screen and answers keys, until the user quits or a signal comes.
async fn event_loop(
    terminal: &mut DefaultTerminal,
    watch: &mut Watch,
    screen: &mut Screen,
) -> Result<()> {
    let inputs = read_inputs();
    let mut next_redraw = Instant::now();
    while stop::requests() == 0 {
        let has_changed = watch.refresh().await;
        if has_changed || Instant::now() >= next_redraw {
            let snapshot = watch.snapshot(screen);
            terminal.draw(|frame| monitor::draw(frame, &snapshot, screen))?;
            next_redraw = Instant::now() + redraw_interval(screen);
        }
        match inputs.recv_timeout(POLL_INTERVAL) {
            Ok(input) if keys::is_quit(&input, screen) => break,
            Ok(input) => {
                keys::handle(input, screen, watch).await;
                next_redraw = Instant::now();
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(closed) => return Err(closed.into()),
        }
        // The listener for signals runs on this thread too.
        tokio::task::yield_now().await;
    }
    Ok(())
}

fn redraw_interval(screen: &Screen) -> Duration {
    match screen.pane {
        Pane::Live(_) => LIVE_REDRAW_INTERVAL,
        Pane::Feed | Pane::Diff(_) => REDRAW_INTERVAL,
    }
}

/// Reads the terminal on a thread of its own, because a read of a closed terminal never returns.
fn read_inputs() -> Receiver<Event> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        while let Ok(input) = event::read() {
            if sender.send(input).is_err() {
                break;
            }
        }
    });
    receiver
}
