//! Working a forge's issues: what a quiet poll costs, and a fleet that loses a machine.

use std::time::{Duration, Instant};

use ralph::policy::forge::Kind;
use ralph::policy::forge::record::{Record, Stage};

use crate::kit::forge::{Team, WORK, Who};
use crate::kit::{World, exit, until};
use crate::measure::{measured, report};

const POLLED_ISSUES: usize = 500;
const OF_THOSE_IN_REVIEW: usize = 10;
const POLL_INTERVAL: Duration = Duration::from_secs(6);

pub fn requests_of_a_quiet_poll() {
    for kind in [Kind::GitHub, Kind::Gitea] {
        let Some(mut team) = Team::start(kind) else {
            continue;
        };
        team.world = measured(team.world);
        // Most have failed earlier, and wait for a person.
        let failed = Record {
            stage: Stage::Failed,
            ..Record::default()
        };
        for number in 0..POLLED_ISSUES {
            let issue = team.asks_for(&format!("Write file{number}"));
            if number >= OF_THOSE_IN_REVIEW {
                team.hub.comment(Who::Bot, issue, &failed.mark());
            }
        }
        let interval = POLL_INTERVAL.as_secs();
        let line = format!("{WORK} --continuous --max-tasks 100 --poll-interval {interval}s");
        team.hub.take_requests();
        let run = team.world.start(&line);

        // The first polls read each issue, and read again those that Ralph itself has changed.
        let polls: Vec<usize> = (0..6).map(|_| next_poll(&team)).collect();
        run.kill();

        assert_eq!(team.hub.pulls().len(), OF_THOSE_IN_REVIEW);
        let what = format!("Requests in a poll of 500 labelled issues with nothing new, on {kind}");
        report(&what, polls[polls.len() - 1]);
    }
}

/// Waits for a poll and for the silence after it. Returns how many requests it has made.
fn next_poll(team: &Team) -> usize {
    let (mut requests, mut heard_at) = (0, Instant::now());
    while requests == 0 || heard_at.elapsed() < POLL_INTERVAL * 2 / 3 {
        std::thread::sleep(Duration::from_millis(50));
        let new = team.hub.take_requests().len();
        if new > 0 {
            (requests, heard_at) = (requests + new, Instant::now());
        }
    }
    requests
}

pub fn four_clones_of_which_one_dies() {
    const ISSUES: usize = 20;
    let Some(team) = Team::start(Kind::Gitea) else {
        return;
    };
    let ask = |number| team.asks_for(&format!("Write file{number}"));
    let issues: Vec<u64> = (0..ISSUES).map(ask).collect();
    let clones = [(); 4].map(|()| measured(team.fresh_runner()));
    let [victim, survivors @ ..] = &clones;
    victim.on_call(2, "gate never");

    let start = Instant::now();
    let doomed = victim.start(WORK);
    let runs = survivors.each_ref().map(|clone| clone.start(WORK));
    until("the victim is in its second call", || victim.calls() == 2);
    victim.kill_every_process();
    doomed.kill();
    for run in runs {
        run.ends(exit::OK);
    }
    // This is the schedule's next run.
    survivors[0].run(exit::OK, WORK);

    let comments = issues
        .iter()
        .map(|issue| team.hub.comments_by("bot", *issue).len());
    report(
        "20 issues on Gitea over four clones, one of them killed",
        format!(
            "{} pull requests, {} comments, {} calls, {:.0} s",
            team.hub.pulls().len(),
            comments.sum::<usize>(),
            clones.iter().map(World::calls).sum::<usize>(),
            start.elapsed().as_secs_f64(),
        ),
    );
}
