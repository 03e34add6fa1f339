//! A forge that fails, and a token that must not leak.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use ralph::forge::ForgeError;
use ralph::policy::forge::Kind;
use rstest::rstest;

use super::{ok, sign_in, start, wait};
use crate::kit::forge::{Fault, Who};
use crate::kit::{assert_has, assert_lacks, http};

#[rstest]
#[case::a_servers_error(Fault::Status(502))]
#[case::a_short_rate_limit(Fault::RateLimit(1))]
#[case::a_lost_connection(Fault::DropBefore)]
#[case::a_cut_off_reply(Fault::CutOff)]
fn a_read_that_fails_once_is_tried_again(#[case] fault: Fault) {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    hub.inject(1, "", fault);

    assert_eq!(ok(forge.repository()).default_branch, "main");
    assert_eq!(hub.take_requests().len(), 2);
}

#[test]
fn an_outage_is_a_passing_error_that_does_not_quote_the_token() {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    hub.inject(usize::MAX, "", Fault::Status(503));

    let error = wait(forge.repository()).unwrap_err();

    assert!(error.is_passing());
    assert_has(&error.to_string(), &["503", "Bearer [token]"]);
    assert_lacks(&format!("{error:?}"), &[&hub.token(Who::Bot)]);
    assert!(hub.take_requests().len() <= 3);
    hub.heal();
    ok(forge.repository());
}

#[rstest]
#[case::retry_after(Fault::RateLimit(90))]
#[case::the_hours_end(Fault::HourlyLimit(90))]
fn a_long_wait_is_left_to_the_caller(#[case] fault: Fault) {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    hub.inject(1, "", fault);

    let error = wait(forge.repository()).unwrap_err();

    let ForgeError::Passing { retry_after, .. } = error else {
        panic!("{error}")
    };
    assert_eq!(retry_after, Some(Duration::from_secs(90)));
}

#[rstest]
fn a_write_whose_reply_is_lost_is_not_repeated(#[values(Kind::GitHub, Kind::Gitea)] kind: Kind) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let number = hub.open_issue(Who::Maintainer, "Add a cart", "");
    hub.inject(1, "POST /comments", Fault::DropAfter);

    assert!(
        wait(forge.add_comment(number, "On it"))
            .unwrap_err()
            .is_passing()
    );

    assert_eq!(hub.comments_by("bot", number), ["On it"]);
}

#[rstest]
fn a_wrong_or_revoked_token_is_named_by_its_variable(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let wrong = wait(sign_in(&hub, "0123456789abcdef").own_login()).unwrap_err();
    hub.inject(1, "", Fault::BadToken);
    let revoked = wait(forge.own_login()).unwrap_err();

    let origin = hub.token_variable().to_owned();
    assert_eq!(wrong, ForgeError::BadToken { origin });
    assert_eq!(revoked, wrong);
}

#[test]
fn a_redirect_of_the_api_is_not_followed() {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    let was_visited = Arc::new(AtomicBool::new(false));
    let visited = Arc::clone(&was_visited);
    let elsewhere = http::serve(move |_, _, _| visited.store(true, Ordering::SeqCst));
    hub.inject(1, "", Fault::Redirect(elsewhere));

    let error = wait(forge.repository()).unwrap_err();

    assert_has(error.remedy(), &["present URL"]);
    assert!(!was_visited.load(Ordering::SeqCst));
}

#[test]
fn a_branch_that_gitea_does_not_know_yet_is_waited_for() {
    let Some((hub, forge)) = start(Kind::Gitea) else {
        return;
    };
    hub.inject(2, "GET /branches/", Fault::Status(404));

    super::open_pull(&hub, &*forge, &super::text(false));

    assert_eq!(hub.pulls().len(), 1);
}
