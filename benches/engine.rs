//! What Ralph adds to a loop, and what it holds in memory.

use std::time::Duration;

use crate::kit::World;
use crate::{command_time, median, ms, peaks_until_end, report, timed};

const LOOP_FOR_EVER: &str = "ralph --calls 100000 --stall-loops 100000";

pub fn gap() {
    for files in [1000, 50_000] {
        let world = World::project();
        (0..files)
            .for_each(|n| world.write(&format!("src/{}/{n}.rs", n % 200), format!("// {n}\n")));
        // Git rereads files that are as young as its index.
        world.sh("sleep 1; git add -A && git -c gc.auto=0 commit -qm files");
        let result = r#"{"type":"result","result":"Changed a file"}"#;
        world.program("claude", &format!("[ $1 = -p ] || exit\nnow=$(date +%s%N); echo $now >> $FAKE/times; echo \"// $now\" > src/0/0.rs; echo '{result}'; exec date +%s%N >> $FAKE/times"));
        world.run(4, &format!("{LOOP_FOR_EVER} --max-loops 41"));
        let times: Vec<u64> = world
            .read("../fake/times")
            .lines()
            .filter_map(|line| line.parse().ok())
            .collect();
        let gap = median(
            times[1..]
                .chunks_exact(2)
                .map(|pair| Duration::from_nanos(pair[1] - pair[0]))
                .collect(),
        );
        let status = timed(11, || drop(world.sh("git status")));
        report(
            &format!("From a call's end to the next one's start, {files} files"),
            format!("{} (`git status`: {})", ms(gap), ms(status)),
        );
    }
}

pub fn memory() {
    let world = World::project();
    world.always("yes \"line $n\" | head -50 > work; going");
    let peaks = peaks_until_end(world.start(&format!("{LOOP_FOR_EVER} --max-loops 1000")), 4);
    report(
        "Memory over 1,000 loops",
        format!(
            "{:.1} MB after a tenth, {:.1} MB at the end",
            peaks[peaks.len() / 10],
            peaks[peaks.len() - 1]
        ),
    );
    report(
        "`ralph report` of 1,000 loops",
        ms(command_time(&world, 5, "ralph report")),
    );

    let world = World::project();
    world.always(r#"printf '{"type":"user","text":"'; head -c 100000000 /dev/zero | tr '\0' x; echo '"}'; yes '{"type":"user","text":"one of a great many short events"}' | head -c 100000000; echo; step"#);
    let peaks = peaks_until_end(world.start("ralph --max-loops 1"), 4);
    report(
        "Memory with a call that prints 200 MB",
        format!("{:.1} MB", peaks[peaks.len() - 1]),
    );
}
