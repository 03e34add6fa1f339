//! What one busy worker out of eight costs the other seven, and a stop.
//!
//! Each worker loops for ever, in calls of two seconds. A worker's dead time is that from the end
//! of one of its calls to the start of the next.

use std::ops::Range;
use std::thread::sleep;
use std::time::{Duration, Instant};

use indoc::indoc;

use crate::kit::{Running, World, exit};
use crate::measure::{NO_LIMITS, measured, median, milliseconds, read_moments, report};

const BUSY_TASK: &str = "busy";
const OTHER_TASKS: [&str; 7] = ["t1", "t2", "t3", "t4", "t5", "t6", "t7"];

/// A snapshot leaves out an untracked file of over 50 MB, so the gigabyte is in smaller files.
const LARGE_FILES: usize = 25;
const LARGE_FILE_BYTES: usize = 40_000_000;

/// How long the run is watched when no worker is busy.
const QUIET_WATCH: Duration = Duration::from_secs(10);
/// How far into the hook or the snapshot a stop is asked for.
const STOP_DELAY: Duration = Duration::from_secs(2);
/// A snapshot of a gigabyte can take longer than the kit's `until` waits.
const WAIT_LIMIT: Duration = Duration::from_secs(600);
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A worker that notes the time as its first and its last act. The busy task takes the large files
/// into its worktree, once they are there.
const WORKER: &str = indoc! {r#"
    [ "$1" = -p ] || exit 0
    now=$(date +%s%N)
    echo $now >> $FAKE/starts-$RALPH_JOB
    echo $now > $RALPH_JOB
    sleep 2
    if [ $RALPH_JOB = busy ] && [ -d $FAKE/large-files ]; then
        mv $FAKE/large-files .
        date +%s%N > $FAKE/busy-since
    fi
    echo '{"type":"result","result":"Changed a file"}'
    exec date +%s%N >> $FAKE/ends-$RALPH_JOB
"#};

/// A `before_loop` hook that takes 30 s for the busy task, once, after it has been asked to.
const HOOK: &str = indoc! {r#"
    grep -q '"job":"busy"' && [ -e $FAKE/slow-hook ] || exit 0
    rm $FAKE/slow-hook
    date +%s%N > $FAKE/busy-since
    sleep 30
"#};

/// What keeps one of the workers busy.
#[derive(Clone, Copy)]
enum Burden {
    Hook,
    Snapshot,
}

impl Burden {
    const ALL: [Self; 2] = [Self::Hook, Self::Snapshot];

    fn describe(self) -> &'static str {
        match self {
            Self::Hook => "one of eight workers in a 30 s hook",
            Self::Snapshot => "one of eight workers snapshotting 1 GB",
        }
    }
}

/// Measures the dead time of the seven other workers, first with no burden and then with each.
pub fn dead_time() {
    let world = queue_of_eight();
    let run = start(&world, "");
    let quiet_since = latest_start(&world, BUSY_TASK);
    sleep(QUIET_WATCH);
    let figure = dead_time_during(&world, quiet_since..quiet_since + QUIET_WATCH);
    report("Dead time between calls, with eight workers", figure);
    stop(&world, run);

    for burden in Burden::ALL {
        let world = queue_of_eight();
        let (run, busy_since) = start_with(&world, burden);
        wait_until("the busy task calls again", || {
            latest_start(&world, BUSY_TASK) > busy_since
        });
        let busy_until = latest_start(&world, BUSY_TASK);

        let figure = dead_time_during(&world, busy_since..busy_until);
        report(
            &format!("The others' dead time, with {}", burden.describe()),
            figure,
        );
        stop(&world, run);
    }
}

/// Measures the time from the start of `ralph stop --now` until the run has exited.
pub fn time_to_stop() {
    for burden in Burden::ALL {
        let world = queue_of_eight();
        let (run, _) = start_with(&world, burden);
        sleep(STOP_DELAY);

        let asked = Instant::now();
        stop(&world, run);

        let time = milliseconds(asked.elapsed());
        report(
            &format!("`ralph stop --now`, with {}", burden.describe()),
            time,
        );
    }
}

fn queue_of_eight() -> World {
    let mut tasks = format!("- {{id: {BUSY_TASK}, title: Busy}}\n");
    for id in OTHER_TASKS {
        tasks += &format!("- {{id: {id}, title: Other}}\n");
    }
    let world = measured(World::with_tasks(&tasks));
    world.program("claude", WORKER);
    world.program("slow-hook", HOOK);
    world
}

/// Starts the run with these further flags, and waits until each worker is past its first call.
fn start(world: &World, flags: &str) -> Running {
    let run = world.start(&format!("ralph work --parallel 8 {NO_LIMITS} {flags}"));
    for task in OTHER_TASKS.into_iter().chain([BUSY_TASK]) {
        wait_until("each worker has looped", || starts(world, task).len() > 1);
    }
    run
}

/// Starts the run, and lays the burden on the busy task. Returns the moment at which it began.
fn start_with(world: &World, burden: Burden) -> (Running, Duration) {
    let run = match burden {
        Burden::Hook => {
            let run = start(world, "--before-loop slow-hook --hook-timeout 1m");
            world.write("../fake/slow-hook", "");
            run
        }
        Burden::Snapshot => {
            write_large_files(world, "../tmp/large-files");
            let run = start(world, "");
            world.sh("mv $TMPDIR/large-files $FAKE/");
            run
        }
    };
    let busy_since = || read_moments(world, "../fake/busy-since").pop();
    wait_until("the burden begins", || busy_since().is_some());
    (run, busy_since().unwrap())
}

/// Writes a gigabyte that git cannot compress.
fn write_large_files(world: &World, folder: &str) {
    let mut bytes = vec![0; LARGE_FILE_BYTES];
    for number in 0..LARGE_FILES {
        fastrand::fill(&mut bytes);
        world.write(&format!("{folder}/{number}"), &bytes);
    }
}

fn stop(world: &World, run: Running) {
    world.run(exit::OK, "ralph stop --now");
    run.ends(exit::STOPPED);
}

fn starts(world: &World, task: &str) -> Vec<Duration> {
    read_moments(world, &format!("../fake/starts-{task}"))
}

fn latest_start(world: &World, task: &str) -> Duration {
    starts(world, task).pop().unwrap()
}

/// Returns, in words, the dead times of the other workers that overlap a period.
fn dead_time_during(world: &World, period: Range<Duration>) -> String {
    let mut dead_times = Vec::new();
    for task in OTHER_TASKS {
        wait_until("each worker has called since", || {
            latest_start(world, task) > period.end
        });
        let ends = read_moments(world, &format!("../fake/ends-{task}"));
        for (end, next_start) in ends.into_iter().zip(&starts(world, task)[1..]) {
            if end < period.end && *next_start > period.start {
                dead_times.push(*next_start - end);
            }
        }
    }

    let count = dead_times.len();
    let worst = milliseconds(*dead_times.iter().max().unwrap());
    let usual = milliseconds(median(dead_times));
    let seconds = (period.end - period.start).as_secs_f64();
    format!("{usual}, and {worst} at worst, of {count} gaps in {seconds:.0} s")
}

fn wait_until(what: &str, holds: impl Fn() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < WAIT_LIMIT, "gave up waiting until {what}");
        sleep(POLL_INTERVAL);
    }
}
