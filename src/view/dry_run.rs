//! What `--dry-run` prints.

use ralph::policy::tasks::Task;
use ralph::project::settings::{KEYS, Settings};
use ralph::text;

use crate::view::console::{self, out};
use crate::view::lines::Line;
use crate::view::tasks;

const NO_CALL_MADE: &str = "This was a dry run: no call was made.";

/// Prints each setting that has a value, and where that value comes from.
pub fn settings(settings: &Settings) {
    for warning in &settings.warnings {
        console::remark(&Line::caution("Warning", warning));
    }
    let mut rows = Vec::new();
    for key in KEYS {
        if let Some((value, source)) = settings.given.get(key.name) {
            rows.push([key.name.into(), value.clone(), source.to_string()]);
        } else if let Some(default) = key.default() {
            rows.push([key.name.into(), default.into(), "default".into()]);
        }
    }
    console::table(["Setting", "Value", "Source"], rows);
}

/// Prints the command line and the prompt of the call that a run would make first.
pub fn first_call(command_line: &[String], prompt: &str) {
    heading("Command line");
    out(text::plain(&text::shell_words(command_line)));
    heading("Prompt");
    out(text::plain(prompt));
    out(NO_CALL_MADE);
}

/// Prints the tasks that a run could start with.
pub fn ready_tasks<'a>(ready: impl IntoIterator<Item = &'a Task>) {
    heading("Ready to start");
    tasks::table(ready);
    out("");
    out(NO_CALL_MADE);
}

fn heading(title: &str) {
    out(format!("\n{title}\n"));
}
