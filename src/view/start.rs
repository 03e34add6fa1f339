//! What the commands that get a user started print: `setup`, `import`, `migrate` and `demo`.

use std::path::Path;

use ralph::authoring::import::Imported;
use ralph::authoring::migrate::Migrated;
use ralph::text::{self, count};
use ralph::written::Written;

use crate::view::console::{remark, say, show};
use crate::view::lines::Line;
use crate::view::planning;

/// How many of the files that a migration moved are named.
const MOVED_FILES_SHOWN: usize = 8;

/// Who does the work in `ralph demo`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum DemoWorker {
    Scripted,
    Real,
}

/// Lists the files that were created, and those that were there already and are kept.
pub fn written(written: &Written) {
    created(written);
    if !written.kept.is_empty() {
        let text = format!("what was there: {}", written.kept.join(", "));
        show(&Line::caution("Kept", text));
    }
}

/// Lists the files that were created.
pub fn created(written: &Written) {
    if !written.created.is_empty() {
        let files = written.created.join(", ");
        say("Created", format!("{files} in {}", written.root.display()));
    }
}

/// Reports a new project, and the steps to its first run.
pub fn set_up(files: &Written) {
    written(files);
    let steps = [
        "write the goal in PROMPT.md, and the items in @fix_plan.md",
        "set `verify` in ralph.toml to the command that proves the work",
        "run `ralph`",
    ];
    let or_plan = "or let `ralph plan \"what to build\"` write the goal, the items and `verify`";
    let is_here = std::env::current_dir().is_ok_and(|current| current == files.root);
    let line = if is_here {
        Line::good("Next", steps[0]).with(&steps[1..])
    } else {
        Line::good("Next", format!("`{}`", cd_command(&files.root))).with(steps)
    };
    show(&line.with([or_plan]));
}

/// Reports an imported project, with every command and rule that it was given.
pub fn imported(imported: &Imported) {
    written(&imported.written);
    say("Planned", count(imported.items.len(), "item"));
    let mut checks = imported.checks.clone();
    checks.extend(imported.items.iter().filter_map(|item| item.check.clone()));
    planning::grants(&checks, &imported.tools);
    planning::caveats(&imported.caveats);
    if imported.uncovered > 0 {
        let lines = count(imported.uncovered, "line");
        let text = format!(
            "{lines} of the document's lists are in no item; the plan has them under Optional"
        );
        show(&Line::caution("Warning", text));
    }
    planning::cost(&imported.spent);

    let cd = cd_command(&imported.written.root);
    let mut steps = vec![format!("`{cd}`"), "read @fix_plan.md".into()];
    if imported.checks.is_empty() {
        steps.push("set `verify` in ralph.toml".into());
    }
    say("Next", format!("{}, and run `ralph`", steps.join(", ")));
}

/// Says that a folder holds no project to migrate.
pub fn nothing_to_migrate(root: &Path) {
    let text = format!("to migrate: there is no PROMPT.md in {}", root.display());
    say("Nothing", text);
}

/// Reports what a migration moved and created.
pub fn migrated(migrated: &Migrated) {
    if let Some(backup) = &migrated.backup {
        let moved = text::some_of(migrated.moved.clone(), MOVED_FILES_SHOWN);
        let text = format!("under .ralph/: {}", moved.join(", "));
        let originals = format!("the originals are in {}", backup.display());
        show(&Line::good("Moved", text).with([originals]));
    } else {
        say("Nothing", "to move: the project is migrated already");
    }
    created(&migrated.written);
    say(
        "Next",
        "`ralph doctor` checks the project, and `ralph` runs it; nothing was committed",
    );
}

/// Says whether the demo costs anything, and where its project is.
pub fn demo(worker: DemoWorker, folder: &Path) {
    let text = match worker {
        DemoWorker::Scripted => {
            "the worker and the reviewer are scripted: no model, no account, no cost. \
             The engine, the check and the trials are real"
        }
        DemoWorker::Real => "the worker is real, and its calls are billed",
    };
    let cd = cd_command(folder);
    let place = format!("the project stays for you to look at: {cd}");
    remark(&Line::good("Demo", text).with([place]));
}

/// Returns the shell command that enters a folder, by a relative path if it is below this one.
fn cd_command(folder: &Path) -> String {
    let mut path = folder;
    if let Ok(current) = std::env::current_dir()
        && let Ok(relative) = folder.strip_prefix(current)
        && !relative.as_os_str().is_empty()
    {
        path = relative;
    }
    text::shell_words(&["cd", &path.to_string_lossy()])
}
