//! `ralph doctor`, for work that needs a forge.

use ralph::policy::forge::Kind;
use rstest::rstest;

use crate::kit::forge::{Team, Who};
use crate::kit::{assert_has, exit};

const DOCTOR: &str = "ralph doctor --issues ralph";

#[rstest]
fn the_doctor_says_whose_token_it_is(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some(team) = Team::start(kind) else {
        return;
    };

    let findings = team.world.run(exit::OK, DOCTOR);

    assert_has(&findings, &[", as bot", "issue with the label `ralph`"]);
}

#[rstest]
fn the_doctor_refuses_an_account_that_may_not_push(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(mut team) = Team::start(kind) else {
        return;
    };
    let token = team.hub.token(Who::Stranger);
    team.world.set(team.hub.token_variable(), token);

    let findings = team.world.run(exit::ERROR, DOCTOR);

    assert_has(&findings, &["may not push", "write access"]);
}

#[test]
fn the_doctor_asks_no_forge_unless_the_work_needs_one() {
    let team = Team::on_github();
    team.world.write("plan.md", "- [ ] Add a\n");
    team.world.sh("echo \"issues = 'ralph'\" >> ralph.toml");
    team.hub.take_requests();

    team.world.run(exit::OK, "ralph doctor --plan plan.md");

    assert!(team.hub.take_requests().is_empty());
}

#[test]
fn an_issue_that_is_only_a_goal_needs_no_right_to_push() {
    let mut team = Team::on_github();
    let token = team.hub.token(Who::Stranger);
    team.world.set(team.hub.token_variable(), token);

    let findings = team.world.run(exit::OK, "ralph doctor --issue 1");

    assert_has(&findings, &[", as stranger"]);
}
