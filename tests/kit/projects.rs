//! The starting points of most tests: a repository, a project with a plan, and a queue.

use indoc::indoc;

use super::{World, column};

/// A plan with three open items.
pub const PLAN: &str = indoc! {"
    # Plan

    - [ ] write a
    - [ ] write b
    - [ ] write c
"};

/// A check that passes once the files of [`PLAN`] exist.
pub const CHECK: &str = indoc! {r#"
    for f in a b c; do [ -e $f ] || { echo "FAIL: $f is missing"; bad=1; }; done; exit ${bad:-0}
"#};

/// A worker that finishes each task in one call, by making a file that is named after its id.
const TASK_WORKER: &str = indoc! {r#"
    echo $RALPH_JOB >> $FAKE/order
    touch "$RALPH_JOB"
    finished "Learned from $RALPH_JOB"
"#};

impl World {
    /// Makes a git repository whose one commit has these files, given by name and content.
    pub fn repository(files: &[(&str, &str)]) -> Self {
        let world = Self::empty();
        for (name, content) in files {
            world.write(name, content);
        }
        world.sh("git init -q && git add -A && git commit -q --allow-empty -m start");
        world
    }

    /// Makes a project with [`PLAN`] and [`CHECK`], whose worker does one item in each call.
    pub fn project() -> Self {
        let world = Self::repository(&[
            ("PROMPT.md", "Write the files.\n"),
            ("@fix_plan.md", PLAN),
            ("check.sh", CHECK),
            ("ralph.toml", "verify = \"sh check.sh\"\n"),
        ]);
        world.always("step");
        world
    }

    /// Makes a repository whose queue has these tasks, which are the items of a YAML list. Its
    /// worker finishes each task in one call, by making a file that is named after the task's id.
    pub fn with_tasks(tasks: &str) -> Self {
        let queue = format!("tasks:\n{}\n", tasks.trim_end());
        let world = Self::repository(&[("tasks/queue.md", &queue)]);
        world.always(TASK_WORKER);
        world
    }

    /// Returns the status of each task, in the order of the queue.
    #[track_caller]
    pub fn task_statuses(&self) -> Vec<String> {
        let tasks = self.json("ralph task list --json");
        column(&tasks, "status")
            .iter()
            .map(|status| status.as_str().unwrap().to_owned())
            .collect()
    }
}
