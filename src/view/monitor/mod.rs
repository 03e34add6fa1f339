//! `ralph-monitor`: a screen drawn from the journal. It writes only when a key gives an order.

mod draw;
mod watch;

use std::io::IsTerminal;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::view::files::Views;
use anyhow::Result;
use clap::ValueEnum;
use ralph::engine::control::{Control, Runs};
use ralph::exec::signals;
use ralph::policy::event::Event;
use ralph::policy::steering::Delivery;
use ralph::workspace::snapshot::patches;
use ralph::{files, text};
use ratatui::crossterm::event::{self, KeyCode, KeyEvent, KeyEventKind, KeyModifiers};
use ratatui::crossterm::execute;

use self::watch::Watch;
use crate::commands::status;
use crate::view::console::{out, show};

const LOOK_EVERY: Duration = Duration::from_millis(100);

/// What the lower half shows.
#[derive(PartialEq)]
enum Pane {
    Feed,
    Diff(String),
    /// A job's live output; `None` follows the one that the run is busy with.
    Live(Option<String>),
}

struct Screen {
    watch: Watch,
    pane: Pane,
    /// Lines from the end; in a diff, from the start.
    scroll: usize,
    /// A message being typed.
    draft: Option<(String, Delivery)>,
    /// The answer to the last key.
    notice: String,
}

pub async fn run(folder: PathBuf, follow: Option<Option<String>>) -> Result<u8> {
    let watch = Watch::open(folder).await?;
    if !std::io::stdout().is_terminal() {
        status::print(watch.state(), &watch.status(), &watch.files);
        out("");
        watch
            .feed
            .iter()
            .skip(watch.feed.len().saturating_sub(8))
            .for_each(|(_, line)| show(line));
        return Ok(0);
    }
    signals::listen();
    let mut screen = Screen {
        watch,
        pane: follow.map_or(Pane::Feed, Pane::Live),
        scroll: 0,
        draft: None,
        notice: String::new(),
    };
    // This also restores the terminal on a panic.
    let mut terminal = ratatui::try_init()?;
    // Pasted text must not be taken for keys that stop the run.
    let _ = execute!(std::io::stdout(), event::EnableBracketedPaste);
    let shown = screen.show(&mut terminal).await;
    let _ = execute!(std::io::stdout(), event::DisableBracketedPaste);
    let _ = (terminal.show_cursor(), ratatui::try_restore());
    // Dropping it would complain, and so panic, if the terminal is gone.
    std::mem::forget(terminal);
    shown.map(|()| 0)
}

impl Screen {
    async fn show(&mut self, terminal: &mut ratatui::DefaultTerminal) -> Result<()> {
        // Reading never returns once the terminal is gone, so it has a thread of its own.
        let (sender, events) = std::sync::mpsc::channel();
        std::thread::spawn(move || {
            std::iter::from_fn(|| event::read().ok()).try_for_each(|event| sender.send(event))
        });
        let mut drawn: Option<Instant> = None;
        while signals::received() == 0 {
            let every = if matches!(self.pane, Pane::Live(_)) {
                200
            } else {
                1000
            };
            if self.watch.refresh().await
                || drawn.is_none_or(|drawn| drawn.elapsed().as_millis() >= every)
            {
                terminal.draw(|frame| self.draw(frame))?;
                drawn = Some(Instant::now());
            }
            let next = events.recv_timeout(LOOK_EVERY);
            if next != Err(std::sync::mpsc::RecvTimeoutError::Timeout) {
                match next? {
                    event::Event::Key(key)
                        if key.kind == KeyEventKind::Press && !self.press(key).await =>
                    {
                        break;
                    }
                    event::Event::Paste(pasted) => self
                        .draft
                        .iter_mut()
                        .for_each(|(draft, _)| draft.push_str(&pasted)),
                    _ => {}
                }
                drawn = None;
            }
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    /// Returns whether to stay.
    async fn press(&mut self, key: KeyEvent) -> bool {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return key.code != KeyCode::Char('c');
        }
        if key.code == KeyCode::Char('q') && self.draft.is_none() {
            return false;
        }
        self.notice = match self.draft.take() {
            Some(draft) => self.type_in(draft, key.code).await,
            None => self.obey(key.code).await.map(|()| String::new()),
        }
        .unwrap_or_else(|error| format!("{error:#}"));
        true
    }

    async fn type_in(
        &mut self,
        (mut draft, mut mode): (String, Delivery),
        key: KeyCode,
    ) -> Result<String> {
        match key {
            KeyCode::Esc => return Ok(String::new()),
            KeyCode::Enter => {
                let task = if let Pane::Live(task) = &self.pane {
                    task.as_deref()
                } else {
                    None
                };
                return Ok(format!(
                    "sent; it arrives {}",
                    Control::open(&self.watch.project)
                        .await?
                        .steer(&draft, mode, task)?
                ));
            }
            KeyCode::Tab => {
                mode = *Delivery::value_variants()
                    .iter()
                    .cycle()
                    .skip_while(|other| **other != mode)
                    .nth(1)
                    .unwrap_or(&mode)
            }
            KeyCode::Backspace => _ = draft.pop(),
            KeyCode::Char(c) => draft.push(c),
            _ => {}
        }
        self.draft = Some((draft, mode));
        Ok(String::new())
    }

    async fn obey(&mut self, key: KeyCode) -> Result<()> {
        let order = |event| Runs::of(&self.watch.project)?.order(&event);
        let back = if matches!(self.pane, Pane::Diff(_)) {
            -1
        } else {
            1
        };
        let pane = match key {
            KeyCode::Char('p') => return order(Event::Paused),
            KeyCode::Char('r') => return order(Event::Resumed),
            KeyCode::Char(letter @ ('x' | 'X')) => {
                return order(Event::StopAsked { now: letter == 'X' });
            }
            KeyCode::Char('d') if back == 1 => {
                let trees = Vec::from_iter(self.watch.state().run.last_diff.clone());
                let diff = patches(&self.watch.project.repo, &trees, 1 << 20)
                    .await?
                    .concat();
                Pane::Diff(if diff.is_empty() {
                    "The last loop changed no file.".into()
                } else {
                    text::plain(&diff)
                })
            }
            KeyCode::Char('l') if !matches!(self.pane, Pane::Live(_)) => Pane::Live(None),
            KeyCode::Tab => {
                let (shown, jobs) = (
                    self.followed(),
                    self.watch.state().run.running().map(|row| &row.id),
                );
                let jobs: Vec<&String> = jobs.collect();
                Pane::Live(
                    jobs.iter()
                        .skip_while(|id| ***id != shown)
                        .nth(1)
                        .or(jobs.first())
                        .map(|id| (*id).clone()),
                )
            }
            KeyCode::Esc | KeyCode::Char('d' | 'l') => Pane::Feed,
            other => {
                match other {
                    KeyCode::Char('s') => self.draft = Some(Default::default()),
                    KeyCode::Up | KeyCode::Char('k') => {
                        self.scroll = self.scroll.saturating_add_signed(back)
                    }
                    KeyCode::Down | KeyCode::Char('j') => {
                        self.scroll = self.scroll.saturating_add_signed(-back)
                    }
                    KeyCode::PageUp => self.scroll = self.scroll.saturating_add_signed(back * 10),
                    KeyCode::PageDown => {
                        self.scroll = self.scroll.saturating_add_signed(-back * 10)
                    }
                    _ => {}
                }
                return Ok(());
            }
        };
        (self.pane, self.scroll) = (pane, 0);
        Ok(())
    }

    fn followed(&self) -> String {
        match &self.pane {
            Pane::Live(Some(job)) => job.clone(),
            _ => self.watch.state().focus().0.into(),
        }
    }

    fn live_output(&self) -> String {
        let log = Views {
            folder: self.watch.project.layout.own(""),
        }
        .live_log(self.watch.state(), &self.followed());
        Some(text::plain(&files::tail(&log, 64 << 10)))
            .filter(|text| !text.is_empty())
            .unwrap_or(
                "Nothing yet. Claude Code streams its text only in a run with --live.".into(),
            )
    }
}
