//! What Ralph adds to a loop, and what it holds in memory.

use indoc::indoc;

use crate::kit::{World, exit};
use crate::measure::{
    NO_LIMITS, command_time, measured, median, median_time, milliseconds, read_moments, report,
};
use crate::process::memory_until_end;

const FOLDERS: usize = 200;

/// A worker that changes one file, and notes the time as its first and its last act.
const TIMING_WORKER: &str = indoc! {r#"
    [ "$1" = -p ] || exit 0
    now=$(date +%s%N)
    echo $now >> $FAKE/starts
    echo "// $now" > src/0/0.rs
    echo '{"type":"result","result":"Changed a file"}'
    exec date +%s%N >> $FAKE/ends
"#};

/// A worker that prints one event of 100 MB, and then 100 MB of short events.
const VERBOSE_WORKER: &str = indoc! {r#"
    printf '{"type":"user","text":"'
    head -c 100000000 /dev/zero | tr '\0' x
    echo '"}'
    yes '{"type":"user","text":"one of a great many short events"}' | head -c 100000000
    echo
    step
"#};

/// Makes the project of the kit, with this many more files committed under `src/`.
pub fn project_with_files(count: usize) -> World {
    let world = measured(World::project());
    for number in 0..count {
        let folder = number % FOLDERS;
        world.write(
            &format!("src/{folder}/{number}.rs"),
            format!("// {number}\n"),
        );
    }
    // Git reads a file again for as long as it is as young as the index.
    world.sh("sleep 1; git add -A && git -c gc.auto=0 commit -qm files");
    world
}

/// Measures the time from the end of a call to the start of the next, beside that of `git status`.
pub fn gap_between_calls() {
    for files in [1000, 50_000] {
        let world = project_with_files(files);
        world.program("claude", TIMING_WORKER);

        world.run(exit::BUDGET, &format!("ralph {NO_LIMITS} --max-loops 41"));

        let starts = read_moments(&world, "../fake/starts");
        let ends = read_moments(&world, "../fake/ends");
        let pairs = ends.iter().zip(&starts[1..]);
        let gaps = pairs.map(|(end, next_start)| *next_start - *end).collect();
        let gap = milliseconds(median(gaps));
        let git_status = milliseconds(median_time(11, || {
            world.sh("git status");
        }));
        report(
            &format!("From a call's end to the next one's start, {files} files"),
            format!("{gap} (`git status`: {git_status})"),
        );
    }
}

/// Measures whether memory grows over a long run, and how long the report of that run takes.
pub fn memory_over_many_loops() {
    let world = measured(World::project());
    world.always(r#"yes "line $n" | head -50 > work; going"#);

    let run = world.start(&format!("ralph {NO_LIMITS} --max-loops 1000"));
    let samples = memory_until_end(run, exit::BUDGET);

    let early = samples[samples.len() / 10];
    let last = samples.last().unwrap();
    report(
        "Memory over 1,000 loops",
        format!("{early:.1} MB after a tenth, {last:.1} MB at the end"),
    );
    let report_time = command_time(&world, 5, "ralph report");
    report("`ralph report` of 1,000 loops", milliseconds(report_time));
}

/// Measures the memory that reading a very large output takes.
pub fn memory_with_a_large_output() {
    let world = measured(World::project());
    world.always(VERBOSE_WORKER);

    let samples = memory_until_end(world.start("ralph --max-loops 1"), exit::BUDGET);

    let peak = samples.last().unwrap();
    report(
        "Memory with a call that prints 200 MB",
        format!("{peak:.1} MB"),
    );
}
