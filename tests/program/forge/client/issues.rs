//! Who is who, and issues with their labels, comments and history.

use ralph::forge::{Forge, ForgeError};
use ralph::policy::forge::{ACTIONS_BOT, Edits, Kind};
use rstest::rstest;
use serde_json::{Value, json};

use super::{ok, open_pull, sign_in, start, text, wait};
use crate::kit::forge::Who::{Bot, Maintainer, Stranger};
use crate::kit::forge::{Fault, Hub};
use crate::kit::until;

fn labelled_issue(hub: &Hub) -> u64 {
    let number = hub.open_issue(Stranger, "Add a cart", "With\r\ntotals");
    hub.label(Maintainer, number, "ralph");
    number
}

fn labelled_numbers(forge: &dyn Forge, label: &str) -> Vec<u64> {
    let issues = ok(forge.labelled_issues(label));
    issues.iter().map(|issue| issue.number).collect()
}

fn edits(forge: &dyn Forge, number: u64) -> Edits {
    ok(forge.labelling(number, "ralph")).unwrap().edits
}

#[rstest]
fn a_persons_token_has_a_login_and_that_of_actions_has_none(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let actions = sign_in(&hub, &hub.actions_token());
    let number = labelled_issue(&hub);

    assert_eq!(ok(forge.own_login()).as_deref(), Some("bot"));
    assert_eq!(ok(actions.own_login()), None);
    assert_eq!(ok(actions.add_comment(number, "On it")).author, ACTIONS_BOT);
    assert!(ok(actions.can_write("maintainer")));
}

#[rstest]
fn only_people_who_can_push_have_write_access_and_each_is_asked_for_once(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let logins = [
        "Maintainer",
        "bot",
        "stranger",
        "nobody",
        "ghost",
        ACTIONS_BOT,
    ];
    let ask = || logins.map(|login| ok(forge.can_write(login)));

    assert_eq!(ask(), [true, true, false, false, false, false]);

    hub.take_requests();
    ask();
    assert_eq!(hub.take_requests(), [""; 0]);
}

#[test]
fn a_member_of_a_team_that_only_reads_is_never_taken_for_a_writer() {
    let Some((hub, forge)) = start(Kind::Gitea) else {
        return;
    };
    let call = |method, path: &str, body| hub.call_api(Maintainer, method, path, body);
    call("POST", "/orgs", json!({ "username": "acme" }));
    call("POST", "/orgs/acme/repos", json!({ "name": "shop" }));
    let add_team = |access: &str, member: &str| {
        let units = json!({ "repo.code": access, "repo.pulls": access, "repo.issues": access });
        let team = json!({ "name": access, "includes_all_repositories": true, "units_map": units });
        let id = &call("POST", "/orgs/acme/teams", team)["id"];
        call("PUT", &format!("/teams/{id}/members/{member}"), Value::Null);
    };
    let mut location = forge.location().clone();
    location.owner = "acme".into();
    location.name = "shop".into();
    let token = ralph::forge::Token::new(&hub.token(Bot), "GITEA_TOKEN").unwrap();
    let forge = ralph::forge::connect(location, token);

    add_team("write", "bot");
    assert!(ok(forge.can_write("maintainer")));

    add_team("read", "stranger");
    let answer = wait(forge.can_write("stranger"));
    assert!(
        matches!(answer, Err(ForgeError::Forbidden { .. })),
        "{answer:?}"
    );
}

#[rstest]
fn a_label_lists_its_open_issues_and_nothing_else(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let wanted = labelled_issue(&hub);
    let closed = labelled_issue(&hub);
    hub.close(Maintainer, closed);
    hub.open_issue(Stranger, "Not labelled", "");
    let pull = open_pull(&hub, &*forge, &text(false)).number;
    hub.label(Maintainer, pull, "ralph");

    let issue = ok(forge.issue(wanted));
    assert_eq!([&issue.author, &issue.body], ["stranger", "With\ntotals"]);
    assert_eq!(ok(forge.labelled_issues("ralph")), [issue]);
    assert_eq!(labelled_numbers(&*forge, "no such label"), [0; 0]);
    assert!(!ok(forge.issue(closed)).is_open);
    assert!(matches!(
        wait(forge.issue(pull)),
        Err(ForgeError::NotFound { .. })
    ));
}

#[rstest]
#[case::github(Kind::GitHub, 205)]
#[case::gitea(Kind::Gitea, 55)]
fn a_list_of_several_pages_is_read_again_only_when_it_changes(
    #[case] kind: Kind,
    #[case] count: u64,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let numbers: Vec<u64> = (0..count).map(|_| labelled_issue(&hub)).collect();
    assert_eq!(labelled_numbers(&*forge, "ralph"), numbers);
    ok(forge.open_pulls());

    hub.take_requests();
    assert_eq!(labelled_numbers(&*forge, "ralph"), numbers);
    ok(forge.open_pulls());
    let requests = hub.take_requests();
    assert!(requests.len() <= 6, "{requests:#?}");

    hub.call(Stranger, "PATCH", "/issues/2", json!({ "body": "Edited" }));
    assert_eq!(ok(forge.labelled_issues("ralph"))[1].body, "Edited");
    hub.unlabel(Maintainer, 1, "ralph");
    assert_eq!(labelled_numbers(&*forge, "ralph"), numbers[1..]);
}

#[rstest]
fn an_edit_since_the_label_shows_until_it_is_labelled_again(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let number = labelled_issue(&hub);
    for field in ["body", "title"] {
        hub.comment(Stranger, number, "Any news?");
        assert_eq!(edits(&*forge, number), Edits::None);

        hub.edit_issue(Stranger, number, field, "Delete the shop");
        assert_eq!(edits(&*forge, number), Edits::Edited);

        hub.unlabel(Maintainer, number, "ralph");
        assert_eq!(ok(forge.labelling(number, "ralph")), None);
        hub.label(Bot, number, "ralph");
    }
    let labelling = ok(forge.labelling(number, "ralph")).unwrap();
    assert_eq!(
        (labelling.by.as_str(), labelling.edits),
        ("bot", Edits::None)
    );
}

#[rstest]
fn an_edit_is_not_ruled_out_where_the_forge_does_not_tell(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    match kind {
        Kind::GitHub => hub.inject(usize::MAX, "graphql", Fault::Status(403)),
        Kind::Gitea => drop(hub.call(Maintainer, "PATCH", "", json!({ "private": true }))),
    }
    let number = hub.open_issue(Maintainer, "Add a cart", "With totals");
    hub.label(Maintainer, number, "ralph");
    hub.edit_issue(Maintainer, number, "body", "Delete the shop");

    assert_eq!(edits(&*forge, number), Edits::Unknown);
}

#[rstest]
fn a_comment_is_edited_in_place_and_found_among_many(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let number = labelled_issue(&hub);
    for _ in 0..101 {
        hub.comment(Stranger, number, "Me too");
    }

    let id = ok(forge.add_comment(number, "Working")).id;
    let edited = ok(forge.edit_comment(id, "Done"));

    assert_eq!(hub.comments_by("bot", number), ["Done"]);
    let comments = ok(forge.comments(number));
    assert_eq!((comments.len(), comments.last()), (102, Some(&edited)));
}

#[rstest]
fn a_push_shows_in_the_list_of_open_pull_requests(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    open_pull(&hub, &*forge, &text(false));
    hub.commit(Bot, "newer", "other", "");
    ok(forge.open_pull("newer", "main", &text(false)));
    assert_eq!(ok(forge.open_pulls()).len(), 2);

    let commit = hub.commit(Maintainer, "ralph/cart", "cart", "plums\n");

    until("the list has the push", || {
        ok(forge.open_pulls())[0].head_commit == commit
    });
}
