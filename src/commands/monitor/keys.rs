//! What each key does in the monitor.

use anyhow::Result;
use ralph::policy::event::Event;
use ralph::policy::state::State;
use ralph::policy::steering::Delivery;
use ralph::project::Project;
use ralph::workspace::patches;
use ratatui::crossterm::event::{Event as Input, KeyCode, KeyModifiers};

use super::watch::Watch;
use crate::commands::control;
use crate::view::monitor::{self, Draft, Pane, Screen};

/// How many lines Page Up and Page Down scroll.
const PAGE: isize = 10;
/// The most bytes that are read of a loop's diff.
const MAX_DIFF: usize = 1 << 20;

/// Returns whether an input ends the monitor: Ctrl-C, or `q` unless a message is being typed.
pub(super) fn is_quit(input: &Input, screen: &Screen) -> bool {
    let Some(key) = input.as_key_press_event() else {
        return false;
    };
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        key.code == KeyCode::Char('c')
    } else {
        key.code == KeyCode::Char('q') && screen.draft.is_none()
    }
}

/// Acts on a key or on pasted text. An error does not end the monitor, but becomes its notice.
pub(super) async fn handle(input: Input, screen: &mut Screen, watch: &Watch) {
    if let Input::Paste(pasted) = &input
        && let Some(draft) = &mut screen.draft
    {
        draft.text.push_str(pasted);
    }
    let Some(key) = input.as_key_press_event() else {
        return;
    };
    if key.modifiers.contains(KeyModifiers::CONTROL) {
        return;
    }

    screen.notice = None;
    let result = match screen.draft.take() {
        Some(draft) => type_key(key.code, draft, screen, watch.project()).await,
        None => command_key(key.code, screen, watch).await,
    };
    if let Err(error) = result {
        screen.notice = Some(format!("{error:#}"));
    }
}

/// Acts on a key while a message is being typed. The draft is put back unless the key ends it.
async fn type_key(
    key: KeyCode,
    mut draft: Draft,
    screen: &mut Screen,
    project: &Project,
) -> Result<()> {
    match key {
        KeyCode::Esc => return Ok(()),
        KeyCode::Enter => return send(&draft, screen, project).await,
        KeyCode::Tab => draft.delivery = next_delivery(draft.delivery),
        KeyCode::Backspace => {
            draft.text.pop();
        }
        KeyCode::Char(typed) => draft.text.push(typed),
        _ => {}
    }
    screen.draft = Some(draft);
    Ok(())
}

/// Sends a message to the task that the user has chosen to follow, or else to every job.
async fn send(draft: &Draft, screen: &mut Screen, project: &Project) -> Result<()> {
    let task = match &screen.pane {
        Pane::Live(task) => task.as_deref(),
        Pane::Feed | Pane::Diff(_) => None,
    };
    let arrival = control::send_message(project, &draft.text, draft.delivery, task).await?;
    screen.notice = Some(monitor::message_sent(arrival));
    Ok(())
}

fn next_delivery(delivery: Delivery) -> Delivery {
    match delivery {
        Delivery::Steer => Delivery::Collect,
        Delivery::Collect => Delivery::Followup,
        Delivery::Followup => Delivery::Interrupt,
        Delivery::Interrupt => Delivery::Steer,
    }
}

/// Acts on a key while no message is being typed.
async fn command_key(key: KeyCode, screen: &mut Screen, watch: &Watch) -> Result<()> {
    let order = |event| control::send_order(watch.project(), &event);
    let shows_diff = matches!(screen.pane, Pane::Diff(_));
    let shows_live = matches!(screen.pane, Pane::Live(_));
    match key {
        KeyCode::Char('p') => order(Event::Paused)?,
        KeyCode::Char('r') => order(Event::Resumed)?,
        KeyCode::Char('x') => order(Event::StopAsked { now: false })?,
        KeyCode::Char('X') => order(Event::StopAsked { now: true })?,
        KeyCode::Char('s') => screen.draft = Some(Draft::default()),

        KeyCode::Char('d') if !shows_diff => show(screen, Pane::Diff(last_diff(watch).await?)),
        KeyCode::Char('l') if !shows_live => show(screen, Pane::Live(None)),
        KeyCode::Char('d' | 'l') | KeyCode::Esc => show(screen, Pane::Feed),
        KeyCode::Tab => {
            let job = next_job(screen, watch.state());
            show(screen, Pane::Live(job));
        }

        KeyCode::Up | KeyCode::Char('k') => scroll_down(screen, -1),
        KeyCode::Down | KeyCode::Char('j') => scroll_down(screen, 1),
        KeyCode::PageUp => scroll_down(screen, -PAGE),
        KeyCode::PageDown => scroll_down(screen, PAGE),
        _ => {}
    }
    Ok(())
}

fn show(screen: &mut Screen, pane: Pane) {
    screen.pane = pane;
    screen.scroll = 0;
}

/// Scrolls the pane down by some lines, or up if their number is negative.
fn scroll_down(screen: &mut Screen, lines: isize) {
    // A diff's position counts from its start, and that of the other panes from their end.
    let change = match screen.pane {
        Pane::Diff(_) => lines,
        Pane::Feed | Pane::Live(_) => -lines,
    };
    screen.scroll = screen.scroll.saturating_add_signed(change);
}

/// Returns the running job after the one that is followed, or else the first.
fn next_job(screen: &Screen, state: &State) -> Option<String> {
    let followed = screen.followed_job(state);
    let jobs: Vec<&str> = state.run.running().map(|row| row.id.as_str()).collect();
    let next = match jobs.iter().position(|id| *id == followed) {
        Some(index) => (index + 1) % jobs.len(),
        None => 0,
    };
    jobs.get(next).map(|id| id.to_string())
}

async fn last_diff(watch: &Watch) -> Result<String> {
    let trees = watch.state().run.last_diff.as_slice();
    let diffs = patches(&watch.project().repo, trees, MAX_DIFF).await?;
    Ok(diffs.concat())
}
