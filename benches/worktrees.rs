//! How soon a worktree is ready, and what parallel work gains where the check is slow.

use crate::kit::{World, exit, json_lines};
use crate::loops::project_with_files;
use crate::measure::{command_time, measured, median, milliseconds, moment, report};

const FILES: usize = 10_000;

/// Each task adds a file and its test.
const WORKER: &str =
    r#"touch $RALPH_JOB; echo "test -e $RALPH_JOB" > tests/$RALPH_JOB.sh; finished"#;
const CHECK: &str = r#"sleep 5; for file in tests/*.sh; do sh "$file" || exit 1; done"#;

fn tasks(count: usize) -> String {
    let task = |number| format!("- {{id: t{number}, title: Task {number}}}\n");
    (0..count).map(task).collect()
}

/// Measures the time from taking a task to the start of its job, in a slot that was used before.
pub fn time_until_ready() {
    let world = project_with_files(FILES);
    world.write("tasks/queue.md", format!("tasks:\n{}", tasks(12)));
    world.write("package.json", "{}");
    world.write("package-lock.json", "{}");
    world.program("npm", "echo install >> $FAKE/installs");
    world.sh("git add -A && git -c gc.auto=0 commit -qm queue");
    world.always("touch $RALPH_JOB; finished");

    let times_of_a_run = |code: i32| {
        let command = "ralph work --parallel 1 --verify true --proof off --max-tasks 6 --json";
        let events = json_lines(&world.streams(code, command).0);
        let of_kind = |kind| events.iter().filter(move |event| event["event"] == kind);
        let spans = of_kind("task_taken").zip(of_kind("job_started"));
        let times = spans.map(|(taken, started)| moment(started) - moment(taken));
        times.map(|time| time.to_std().unwrap()).collect::<Vec<_>>()
    };
    let first_run = times_of_a_run(exit::BUDGET);
    let second_run = times_of_a_run(exit::OK);

    let installs = world.read("../fake/installs").lines().count();
    let figure = format!(
        "{} from task to task, {} in the next run, {} when new; {installs} install in 12 tasks",
        milliseconds(median(first_run[1..].to_vec())),
        milliseconds(second_run[0]),
        milliseconds(first_run[0]),
    );
    report(&format!("A worktree is ready, {FILES} files"), figure);
}

/// Measures eight tasks with a check of 5 s and a worker of 30 s. The four runs mostly sleep, so
/// they take place side by side.
pub fn speed_up_with_a_slow_check() {
    let seconds_for = |flags: String| {
        let world = measured(World::with_tasks(&tasks(8)));
        world.write("check.sh", CHECK);
        world.write("tests/start.sh", "true");
        world.sh("git add -A && git commit -qm check");
        world.always(&format!("sleep 30; {WORKER}"));
        let command = format!("ralph work --verify 'sh check.sh' {flags}");
        command_time(&world, 1, &command).as_secs_f64()
    };

    std::thread::scope(|threads| {
        let start = |proof: &str, lanes: &str| {
            let flags = format!("--proof {proof} {lanes}");
            threads.spawn(move || seconds_for(flags))
        };
        let runs =
            ["off", "on"].map(|proof| (proof, start(proof, ""), start(proof, "--parallel 8")));
        for (proof, serial, parallel) in runs {
            let (serial, parallel) = (serial.join().unwrap(), parallel.join().unwrap());
            let speed_up = serial / parallel;
            report(
                &format!("Eight tasks of 30 s with a check of 5 s, proof {proof}"),
                format!("{speed_up:.1} times as fast ({parallel:.0} s against {serial:.0} s)"),
            );
        }
    });
}
