//! What `ralph task` and `ralph decompose` print, and the status's table of tasks.

use ralph::policy::budget::Spent;
use ralph::policy::event::Subtask;
use ralph::policy::outcome::Ending;
use ralph::policy::tasks::Task;
use ralph::text::{self, count};
use serde_json::json;

use crate::view::console::{self, Format, err, out, say, show};
use crate::view::lines::{Line, Tone};
use crate::view::status::TaskRow;
use crate::view::words;

/// The headings of [`status_cells`].
pub const STATUS_COLUMNS: [&str; 6] = ["Task", "State", "Phase", "Worker", "Cost", "Title or tool"];
/// The most bytes of the line that `ralph task next` prints.
const MAX_NEXT_LINE: usize = 400;

/// How a task's latest job ended.
pub struct TaskResult {
    pub ending: Ending,
    /// The worker's last message.
    pub message: String,
    pub spent: Spent,
}

/// Returns a task's row in the table that `ralph --status` and the monitor show.
pub fn status_cells(task: &TaskRow) -> [String; 6] {
    let phase = task.phase.map_or("", |phase| phase.name());
    let title_or_tool = task.tool.as_ref().unwrap_or(&task.title);
    [
        task.id.clone(),
        task.status.name().into(),
        phase.into(),
        task.worker.clone(),
        task.cost_usd.map(words::dollars).unwrap_or_default(),
        title_or_tool.clone(),
    ]
}

/// Prints a table of a queue's tasks.
pub fn table<'a>(tasks: impl IntoIterator<Item = &'a Task>) {
    let rows = tasks.into_iter().map(|task| {
        [
            task.id.clone(),
            task.status.name().into(),
            format!("P{}", task.priority),
            task.title.clone(),
            task.depends_on.join(", "),
        ]
    });
    console::table(["Task", "State", "Priority", "Title", "Depends on"], rows);
}

/// Prints every task of the queue.
pub fn list(tasks: &[Task], format: Format) {
    match format {
        Format::Json => console::json(&tasks),
        Format::Text => table(tasks),
    }
}

/// Prints a new task. As text it is the id alone, for a script to capture.
pub fn added(task: &Task, format: Format) {
    match format {
        Format::Json => console::json(task),
        Format::Text => out(&task.id),
    }
}

/// Prints a task whose state a command has changed.
pub fn changed(task: &Task, format: Format) {
    match format {
        Format::Json => console::json(task),
        Format::Text => say("Task", format!("{} is {}", task.id, task.status.name())),
    }
}

/// Prints the task that would start next.
pub fn next(task: Option<&Task>, format: Format) {
    match (format, task) {
        (Format::Json, _) => console::json(&task),
        (Format::Text, Some(task)) => {
            let line = format!("{} P{} {}", task.id, task.priority, task.title);
            out(text::line(&line, MAX_NEXT_LINE));
        }
        (Format::Text, None) => err("no task is ready"),
    }
}

/// Prints all that is known of one task.
pub fn details(task: &Task, result: Option<&TaskResult>, format: Format) {
    if format == Format::Json {
        let mut value = json!(task);
        value["result"] = json!(result.map(|result| &result.message));
        value["ending"] = json!(result.map(|result| &result.ending));
        value["spent"] = json!(result.map(|result| &result.spent));
        console::json(&value);
        return;
    }

    let title = format!("{}: {}", task.id, task.title);
    show(&Line::good("Task", title).with(task.description.lines()));
    show(&state_line(task));
    let fields = [
        ("Check", task.verify_cmd.clone().unwrap_or_default()),
        ("Depends on", task.depends_on.join(", ")),
        ("Part of", task.parent.clone().unwrap_or_default()),
        ("File", task.file.clone().unwrap_or_default()),
    ];
    for (label, value) in fields {
        if !value.is_empty() {
            say(label, value);
        }
    }
    if let Some(result) = result {
        print_result(result);
    }
}

fn state_line(task: &Task) -> Line {
    let tone = if task.status.has_failed() {
        Tone::Bad
    } else {
        Tone::Good
    };
    let mut text = format!("{}, P{}", task.status.name(), task.priority);
    if task.complex {
        text += ", complex";
    }
    Line::new(tone, "State", text).with(&task.error)
}

fn print_result(result: &TaskResult) {
    let ending = &result.ending;
    let loops = count(result.spent.loops, "loop");
    let cost = words::total_cost(&result.spent);
    let line = Line::new(ending.outcome.into(), "Ended", &ending.why)
        .with(&ending.details)
        .with([format!("{loops}, {cost}")]);
    show(&line);
    out("");
    out(text::plain(&result.message));
}

/// Prints the tasks into which a dry run has split a request.
pub fn proposed(subtasks: &[Subtask]) {
    for task in subtasks {
        let mut line = Line::good(&task.id, &task.title).with(task.description.lines());
        if !task.depends_on.is_empty() {
            line = line.with([format!("after {}", task.depends_on.join(", "))]);
        }
        if let Some(check) = &task.verify {
            line = line.with([format!("check: {check}")]);
        }
        show(&line);
    }
    say("Dry run", "nothing was written or queued");
}

/// Prints the tasks that a request was split into and queued as.
pub fn queued(tasks: &[Task]) {
    table(tasks);
    say("Next", "read their files in tasks/, then run `ralph work`");
}
