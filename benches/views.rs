//! Looking at a long history, and reading large inputs.

use std::hint::black_box;

use ralph::journal::Journal;
use ralph::policy::event::{Event, MAIN};
use ralph::policy::plan::Plan;
use ralph::policy::tools::Tool;

use crate::kit::World;
use crate::kit::documents::pdf;
use crate::kit::terminal::Terminal;
use crate::{command_time, idle_cpu, ms, report, timed};

pub fn views() {
    let world = World::project();
    world.always("gate never");
    let run = world.start("ralph");
    world.await_gate(1);
    let mut journal = Journal::open(&world.path(".git/ralph")).expect("the run made it");
    let mut tool = |name: String| {
        journal
            .append(
                MAIN,
                Event::ToolStarted(Tool {
                    input: fastrand::u64(..),
                    name,
                    ..Tool::default()
                }),
                &mut |_, _| {},
            )
            .expect("it appends")
    };
    (0..100_000).for_each(|n| tool(format!("tool{n}")));
    crate::kit::until("the run has caught up", || {
        world.sh("tail -1 logs/ralph.log").contains("tool99999")
    });
    report(
        "`ralph --status`, 100,000 events",
        ms(command_time(&world, 21, "ralph --status")),
    );

    let hook = timed(51, || {
        world.write(
            "../tmp/event",
            format!(
                r#"{{"hook_event_name":"PostToolUse","tool_name":"Bash","tool_response":{}}}"#,
                fastrand::u64(..)
            ),
        );
        let event = std::fs::File::open(world.path("../tmp/event")).expect("it was written");
        assert!(
            world
                .ralph("ralph __hook .git/ralph/scratch/main/hook.json")
                .stdin(event)
                .status()
                .expect("it starts")
                .success()
        );
    });
    report("The hook at each tool call", ms(hook));

    let mut monitors = Vec::new();
    let opening = timed(5, || {
        monitors.push(Terminal::open(world.ralph("ralph-monitor"), 24, 80));
        monitors[monitors.len() - 1].shows("Breaker");
    });
    report("The monitor opens, 100,000 events", ms(opening));
    monitors[1..]
        .iter_mut()
        .for_each(|monitor| monitor.press("q"));
    let delay = timed(21, || {
        let name = format!("new{}", fastrand::u32(..));
        tool(name.clone());
        monitors[0].shows(&name);
    });
    report("An event is on the monitor, at worst timing", ms(delay));
    report("An idle monitor", idle_cpu(monitors[0].child.id()));
    run.kill();
}

pub fn reading() {
    for items in [10_000, 100_000] {
        let plan: String = (0..items)
            .map(|n| {
                format!(
                    "- [{}] Item number {n}, with `code` and a few more words\n",
                    if n % 2 == 0 { 'x' } else { ' ' }
                )
            })
            .collect();
        report(
            &format!("Reading a plan of {items} items"),
            ms(timed(11, || {
                assert_eq!(black_box(Plan::parse(&plan, &[])).items.len(), items)
            })),
        );
    }
    for pages in [300, 3000] {
        let (world, page) = (
            World::empty(),
            (1..=45)
                .map(|n| format!("{n}. The system shall do one more thing, which this line describes at length."))
                .collect(),
        );
        world.write("a.pdf", pdf(&vec![page; pages], ""));
        report(
            &format!("Importing a PDF of {pages} pages"),
            ms(command_time(&world, 1, "ralph-import a.pdf --no-model")),
        );
    }
}
