//! The monitor's layout: the run at a glance, its plan or tasks beside the cost, a pane, and the keys.

use crate::view::lines::{self, Tone};
use crate::view::overview;
use crate::view::status::Status;
use crate::view::words;
use chrono::Local;
use ralph::text::{self, quantity};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Paragraph, Row, Sparkline, Table};

use super::{Pane, Screen};
use crate::commands::status::{TASK_COLUMNS, task_cells};

const KEYS: &str = "p pause  r resume  s steer  x stop  X stop now  d diff  l live  ↑↓  q quit";

fn labelled(line: &lines::Line) -> Vec<Span<'static>> {
    let style = match line.tone {
        Tone::Good => Style::new().green().bold(),
        Tone::Caution => Style::new().yellow().bold(),
        Tone::Bad => Style::new().red().bold(),
        Tone::Detail => Style::new().dim(),
    };
    vec![
        Span::styled(format!("{:>12} ", line.label), style),
        line.text.clone().into(),
    ]
}

fn section(title: String) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(Span::styled(format!("{title} "), Style::reset().bold()))
}

impl Screen {
    pub(super) fn draw(&mut self, frame: &mut Frame) {
        let (state, status) = (self.watch.state(), self.watch.status());
        let mut glance = overview::lines(state, &status, self.watch.files.settings.cooldown);
        glance.splice(
            ..0,
            self.watch
                .trouble
                .iter()
                .map(|trouble| lines::Line::new(Tone::Bad, "Journal", trouble)),
        );
        // Why a run ended is worth a second line.
        let room = usize::from(frame.area().width).saturating_sub(13);
        let headline = glance[0].text.clone();
        if let Some((first, _)) = headline
            .get(..room)
            .filter(|_| !status.running)
            .and_then(|fits| fits.rsplit_once(' '))
        {
            glance[0].text = first.into();
            glance.insert(
                1,
                lines::Line::new(Tone::Detail, "", headline[first.len()..].trim()),
            );
        }
        let height = frame.area().height;
        let middle = (status.tasks.len().max(self.watch.files.plan.items.len()) as u16)
            .saturating_add(2)
            .clamp(4, (height / 4).max(4));
        // On a small screen, the run itself comes first.
        let (middle, pane) = if height < 16 { (0, 0) } else { (middle, 2) };
        let rows = [
            Constraint::Length(1),
            Constraint::Length(glance.len().min(9) as u16),
            Constraint::Length(middle),
            Constraint::Min(pane),
            Constraint::Length(1),
        ];
        let [title, top, middle, pane, keys] = Layout::vertical(rows).areas(frame.area());

        let model = state
            .run
            .start
            .model
            .as_ref()
            .map(|model| format!(" ({model})"))
            .unwrap_or_default();
        let about = text::line(
            &format!(
                "{}{model}{}",
                state.run.start.worker,
                if status.running { ", running" } else { "" }
            ),
            80,
        );
        frame.render_widget(
            Line::from(vec![
                format!("Ralph: {}  ", text::line(&self.watch.project.name(), 80)).bold(),
                about.dim(),
            ]),
            title,
        );
        frame.render_widget(
            Paragraph::new(
                glance
                    .iter()
                    .map(|line| Line::from(labelled(line)))
                    .collect::<Vec<_>>(),
            ),
            top,
        );
        let chart_width = if status.tasks.is_empty() || middle.width >= 120 {
            middle.width / 3
        } else {
            0
        };
        let [list, chart] =
            Layout::horizontal([Constraint::Min(0), Constraint::Length(chart_width)])
                .spacing(chart_width.min(2))
                .areas(middle);
        if status.tasks.is_empty() {
            self.draw_plan(frame, list, &status)
        } else {
            draw_tasks(frame, list, &status)
        }
        self.draw_chart(frame, chart);
        self.draw_pane(frame, pane);
        self.draw_keys(frame, keys);
    }

    fn draw_plan(&self, frame: &mut Frame, area: Rect, status: &Status) {
        let (items, room) = (
            &self.watch.files.plan.items,
            usize::from(area.height.saturating_sub(1)),
        );
        let first = items
            .iter()
            .position(|item| !item.done)
            .unwrap_or(items.len())
            .saturating_sub(1)
            .min(items.len().saturating_sub(room));
        let shown = items.iter().skip(first).take(room).map(|item| {
            let line = Line::from(format!(
                "[{}] {}",
                if item.done { 'x' } else { ' ' },
                text::line(&item.text, 400)
            ));
            if item.done || item.optional {
                line.dim()
            } else {
                line
            }
        });
        frame.render_widget(
            Paragraph::new(shown.collect::<Vec<_>>()).block(section(format!(
                "Plan {}/{}",
                status.plan.done, status.plan.total
            ))),
            area,
        );
    }

    fn draw_chart(&self, frame: &mut Frame, area: Rect) {
        let loops = &self.watch.state().run.loops;
        let is_priced = loops
            .iter()
            .any(|usage| usage.cost_usd.is_some_and(|cost| cost > 0.0));
        let values: Vec<u64> = loops
            .iter()
            .map(|usage| {
                if is_priced {
                    (usage.cost_usd.unwrap_or(0.0) * 1e6) as u64
                } else {
                    usage.tokens
                }
            })
            .collect();
        let most = values.iter().max().copied().unwrap_or(0);
        let title = if is_priced {
            format!("Cost by loop, max {}", words::dollars(most as f64 / 1e6))
        } else {
            format!("Tokens by loop, max {}", quantity(most))
        };
        let spaced = values.len() * 3 <= usize::from(area.width);
        let bars: Vec<u64> = values
            .into_iter()
            .flat_map(|value| {
                [value, value, 0]
                    .into_iter()
                    .take(if spaced { 3 } else { 1 })
            })
            .collect();
        frame.render_widget(
            Sparkline::default()
                .data(&bars[bars.len().saturating_sub(area.width.into())..])
                .cyan()
                .block(section(title)),
            area,
        );
    }

    fn draw_pane(&mut self, frame: &mut Frame, area: Rect) {
        let cut = |line: &str| Line::from(text::head(line, 1000));
        let (title, all): (String, Vec<Line>) = match &self.pane {
            Pane::Feed => {
                let entries = self.watch.feed.iter().flat_map(|(at, line)| {
                    let time = at
                        .with_timezone(&Local)
                        .format("%H:%M:%S")
                        .to_string()
                        .dim();
                    [Line::from([vec![time], labelled(line)].concat())]
                        .into_iter()
                        .chain(
                            line.details
                                .iter()
                                .map(|detail| Line::from(format!("{:21}{detail}", ""))),
                        )
                });
                ("Feed".into(), entries.collect())
            }
            Pane::Diff(diff) => {
                let coloured = diff.lines().map(|line| match line.chars().next() {
                    Some('+') => cut(line).green(),
                    Some('-') => cut(line).red(),
                    Some(' ') => cut(line),
                    _ => cut(line).dim(),
                });
                ("The last loop's diff".into(), coloured.collect())
            }
            Pane::Live(_) => (
                format!("Live: {} (Tab: next job)", text::line(&self.followed(), 60)),
                self.live_output().lines().map(cut).collect(),
            ),
        };
        let room = usize::from(area.height.saturating_sub(1));
        let hidden = all.len().saturating_sub(room);
        self.scroll = self.scroll.min(hidden);
        let first = if matches!(self.pane, Pane::Diff(_)) {
            self.scroll
        } else {
            hidden - self.scroll
        };
        frame.render_widget(
            Paragraph::new(all.into_iter().skip(first).take(room).collect::<Vec<_>>())
                .block(section(title)),
            area,
        );
    }

    fn draw_keys(&self, frame: &mut Frame, area: Rect) {
        let Some((draft, mode)) = &self.draft else {
            return frame.render_widget(
                if self.notice.is_empty() {
                    Line::from(KEYS).dim()
                } else {
                    Line::from(text::line(&self.notice, 400)).yellow()
                },
                area,
            );
        };
        let prompt = format!(
            "{} (Tab: mode, Enter: send)> ",
            serde_json::json!(mode).as_str().unwrap_or_default()
        );
        let line = Line::from(vec![
            prompt.bold(),
            text::plain(&draft[draft.ceil_char_boundary(draft.len().saturating_sub(400))..])
                .replace('\n', " ")
                .into(),
        ]);
        let width = line.width() as u16;
        frame.render_widget(
            Paragraph::new(line).scroll((0, (width + 1).saturating_sub(area.width))),
            area,
        );
        frame.set_cursor_position((width.min(area.width.saturating_sub(1)), area.y));
    }
}

fn draw_tasks(frame: &mut Frame, area: Rect, status: &Status) {
    let mut tasks: Vec<_> = status.tasks.iter().collect();
    tasks.sort_by_key(|task| {
        (
            !task.status.is_under_way(),
            !task.status.has_failed(),
            task.status.is_over(),
        )
    });
    let rows: Vec<[String; 6]> = tasks
        .into_iter()
        .take(area.height.into())
        .map(|task| task_cells(task).map(|cell| text::line(&cell, 200)))
        .collect();
    let widest = |column: usize| {
        rows.iter()
            .map(|row| Span::raw(&row[column]).width())
            .chain([TASK_COLUMNS[column].len()])
            .max()
            .unwrap_or(0) as u16
    };
    let widths = (0..5)
        .map(|column| Constraint::Length(widest(column).min(area.width / 3)))
        .chain([Constraint::Fill(1)])
        .collect::<Vec<_>>();
    let table =
        Table::new(rows.into_iter().map(Row::new), widths).header(Row::new(TASK_COLUMNS).dim());
    frame.render_widget(
        table.block(section(format!(
            "Tasks {}/{}",
            status.plan.done, status.plan.total
        ))),
        area,
    );
}
