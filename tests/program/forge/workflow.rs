//! `ralph ci init`, and the workflow that it writes.

use std::path::Path;

use indoc::formatdoc;
use ralph::policy::forge::Kind;
use rstest::rstest;

use crate::kit::forge::{Team, Who};
use crate::kit::{RALPH, World, assert_has, exit};

#[rstest]
fn the_workflow_passes_actionlint(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
    #[values("", "--label \"it's: yours\" --worker hermes --merge --parallel 2")] flags: &str,
) {
    let world = World::project();
    if world
        .needs("actionlint")
        .and(world.needs("shellcheck"))
        .is_none()
    {
        return;
    }

    world.run(exit::OK, &format!("ralph ci init --forge {kind} {flags}"));

    world.sh(&format!("actionlint .{kind}/workflows/ralph.yml >&2"));
}

#[test]
fn the_workflow_has_a_cap_on_cost_and_no_more_permissions_than_it_names() {
    let world = World::project();
    world.sh("git remote add origin git@github.com:shop/cart.git");

    let console = world.run(exit::OK, "ralph ci init --max-cost 3");

    let workflow = world.read(".github/workflows/ralph.yml");
    assert_has(
        &workflow,
        &[
            "RALPH_MAX_COST: 3",
            "\npermissions: {}\n",
            "group: ralph-issue-",
        ],
    );
    assert_has(&console, &["ANTHROPIC_API_KEY", "RALPH_TOKEN"]);
}

#[test]
fn a_workflow_that_is_there_is_kept() {
    let world = World::project();
    world.write(".gitea/workflows/ralph.yml", "mine");

    world.run(exit::ERROR, "ralph ci init --forge gitea");

    assert_eq!(world.read(".gitea/workflows/ralph.yml"), "mine");
}

/// `act` runs the jobs on this machine. Stand-ins take the place of the two actions, which it would
/// fetch from github.com.
#[rstest]
fn under_act_each_issue_gets_a_job_and_a_pull_request(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(team) = Team::start(kind) else {
        return;
    };
    let world = &team.world;
    if world.needs("act").is_none() {
        return;
    }
    world.link("ralph", Path::new(RALPH));
    world.run(exit::OK, "ralph ci init --parallel 3");
    team.asks_for("Write a");
    team.asks_for("Write b");
    let clone = format!("git clone -q {} .", team.hub.origin());
    let mut stand_ins = String::new();
    for (action, command) in [("checkout@v5", &*clone), ("cache@v4", "true")] {
        let definition = formatdoc! {"
            name: stand-in
            runs:
              using: composite
              steps: [{{shell: bash, run: '{command}'}}]
        "};
        world.write(&format!("../{action}/action.yml"), definition);
        let folder = world.path(&format!("../{action}"));
        stand_ins += &format!(" --local-repository actions/{action}={}", folder.display());
    }

    let token = team.hub.token(Who::Bot);
    let log = world.sh(&format!(
        "act workflow_dispatch -W .{kind}/workflows/ralph.yml -P ubuntu-latest=-self-hosted \
         --no-skip-checkout --no-cache-server --action-offline-mode {stand_ins} \
         -s RALPH_TOKEN={token} -s GITHUB_TOKEN=unused > ../log 2>&1 || cat ../log >&2; cat ../log"
    ));

    assert_eq!(team.hub.pulls().len(), 2, "{log}");
    assert_has(&log, &["Summary - ", "tests/a.sh"]);
}
