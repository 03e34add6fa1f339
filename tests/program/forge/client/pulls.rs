//! Pull requests, their feedback, and merging.

use ralph::forge::{Forge, ForgeError, Token};
use ralph::policy::forge::{
    FeedbackKind, Kind, Merge, MergeStyle, Mergeable, PullState, PullText, ReviewState,
};
use rstest::rstest;

use super::{ok, open_pull, start, text, wait};
use crate::kit::forge::Hub;
use crate::kit::forge::Who::{Bot, Maintainer, Stranger};
use crate::kit::{World, assert_has, until};

fn await_mergeable(forge: &dyn Forge, number: u64, expected: Mergeable) {
    until("the forge has tried the merge", || {
        ok(forge.pull(number)).mergeable == expected
    });
}

#[rstest]
fn git_can_push_with_the_tokens_environment_and_not_without(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some(hub) = Hub::start(kind) else { return };
    let mut world = World::project();
    hub.adopt(&mut world);
    let location = super::sign_in(&hub, "unused").location().clone();
    let push = "git push -q origin main:refs/heads/ralph/cart";
    world.set("GIT_TERMINAL_PROMPT", "0");
    world.sh(&format!("! {push}"));

    // This is what `actions/checkout` leaves behind.
    world.sh(&format!(
        "git config http.{}/.extraheader 'Authorization: Basic b2xkOm9sZA=='",
        hub.web
    ));
    let token = Token::new(&hub.token(Bot), "a test").unwrap();
    world.env.extend(token.git_environment(&location));
    world.sh(push);

    assert_has(
        &world.sh("git ls-remote origin"),
        &["refs/heads/ralph/cart"],
    );
}

#[rstest]
fn a_draft_becomes_ready_and_a_draft_again_under_its_own_title(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let pull = open_pull(&hub, &*forge, &text(true));
    assert_eq!((pull.is_draft, pull.title.as_str()), (true, "Add a cart"));

    for is_draft in [false, true] {
        let new = PullText {
            title: "WIP: Add a basket".into(),
            body: "New".into(),
            is_draft,
        };
        let pull = ok(forge.update_pull(pull.number, &new));

        assert_eq!([pull.title, pull.body], ["Add a basket", "New"]);
        assert_eq!(pull.is_draft, is_draft);
        assert_eq!(hub.pulls()[0]["draft"], is_draft);
    }
}

#[test]
fn where_github_has_no_drafts_the_title_marks_one() {
    let (hub, forge) = start(Kind::GitHub).unwrap();
    hub.github().refuse_drafts();

    let pull = open_pull(&hub, &*forge, &text(true));
    assert!(ok(forge.update_pull(pull.number, &text(true))).is_draft);
    assert_eq!(hub.pulls()[0]["title"], "WIP: Add a cart");

    assert!(!ok(forge.update_pull(pull.number, &text(false))).is_draft);
}

#[rstest]
fn a_branchs_pull_requests_are_found_newest_first_and_only_one_is_open(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    assert_eq!(ok(forge.pulls_from("ralph/cart", "main")), []);
    let first = open_pull(&hub, &*forge, &text(false)).number;
    let again = wait(forge.open_pull("ralph/cart", "main", &text(false)));
    assert!(
        matches!(again, Err(ForgeError::Refused { .. })),
        "{again:?}"
    );

    hub.close(Maintainer, first);
    let second = ok(forge.open_pull("ralph/cart", "main", &text(false))).number;
    hub.commit(Bot, "other", "other", "");
    ok(forge.open_pull("other", "main", &text(false)));

    let found = ok(forge.pulls_from("ralph/cart", "main"));
    let found: Vec<_> = found.iter().map(|pull| (pull.number, pull.state)).collect();
    assert_eq!(
        found,
        [(second, PullState::Open), (first, PullState::Closed)]
    );
}

#[rstest]
fn a_conflict_with_the_base_shows_and_stops_a_merge(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let pull = open_pull(&hub, &*forge, &text(false));
    await_mergeable(&*forge, pull.number, Mergeable::Clean);

    hub.commit(Maintainer, "main", "cart", "plums\n");

    await_mergeable(&*forge, pull.number, Mergeable::Conflict);
    let merge = ok(forge.merge(pull.number, &pull.head_commit, MergeStyle::Merge));
    assert!(matches!(merge, Merge::NotAllowed(_)), "{merge:?}");
}

#[rstest]
fn feedback_is_all_that_was_said_and_nothing_that_is_pending(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let number = open_pull(&hub, &*forge, &text(false)).number;
    hub.comment(Stranger, number, "Nice");
    hub.review(Maintainer, number, "", &[("cart", 2, "No pears")]);
    hub.request_changes(Maintainer, number, "Not yet");
    hub.draft_review(Bot, number, "Unsent", &[("cart", 1, "Unsent too")]);

    let mut feedback = ok(forge.feedback(number));

    feedback.sort_by_key(|one| one.key());
    let [comment, inline, review] = feedback.as_slice() else {
        panic!("{feedback:#?}")
    };
    assert_eq!(
        [&comment.comment.author, &comment.comment.body],
        ["stranger", "Nice"]
    );
    assert_eq!(
        review.kind,
        FeedbackKind::Review(ReviewState::ChangesRequested)
    );
    let FeedbackKind::Inline(place) = &inline.kind else {
        panic!("{inline:?}")
    };
    assert_eq!((place.path.as_str(), place.line), ("cart", Some(2)));
    assert_has(&place.diff_hunk, &["+pears"]);
}

#[rstest]
fn an_inline_comment_is_answered_in_its_thread_and_a_review_in_the_conversation(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let number = open_pull(&hub, &*forge, &text(false)).number;
    hub.review(Maintainer, number, "Nearly", &[("cart", 2, "No pears")]);

    for one in ok(forge.feedback(number)) {
        ok(forge.reply(number, &one, &format!("Re: {}", one.comment.body)));
    }

    assert_eq!(hub.comments_by("bot", number), ["Re: Nearly"]);
    assert_eq!(hub.inline_comments_by("bot", number), ["Re: No pears"]);
    let feedback = ok(forge.feedback(number));
    let kind_of = |body| {
        &feedback
            .iter()
            .find(|one| one.comment.body == body)
            .unwrap()
            .kind
    };
    assert_eq!(kind_of("Re: No pears"), kind_of("No pears"));
}

#[rstest]
fn a_merge_needs_the_very_commit_and_the_repositorys_consent(
    #[values(Kind::GitHub, Kind::Gitea)] kind: Kind,
) {
    let Some((hub, forge)) = start(kind) else {
        return;
    };
    let issue = hub.open_issue(Maintainer, "Add a cart", "");
    let closing = PullText {
        body: format!("Closes #{issue}"),
        ..text(false)
    };
    let pull = open_pull(&hub, &*forge, &closing);
    let newer = hub.commit(Bot, "ralph/cart", "cart", "plums\n");
    until("the forge has the push", || {
        ok(forge.pull(pull.number)).head_commit == newer
    });
    hub.protect("main");
    let repository = ok(forge.repository());
    assert_eq!(repository.default_branch, "main");
    let merge = |commit| ok(forge.merge(pull.number, commit, repository.merge_styles[0]));

    assert!(matches!(merge(&newer), Merge::NotAllowed(_)));
    hub.approve(Maintainer, pull.number);
    await_mergeable(&*forge, pull.number, Mergeable::Clean);
    assert_eq!(merge(&pull.head_commit), Merge::HeadMoved);
    until("it is merged", || merge(&newer) == Merge::Merged);

    assert_eq!(merge(&newer), Merge::Merged);
    assert_eq!(ok(forge.pull(pull.number)).state, PullState::Merged);
    until("the issue is closed", || {
        hub.issue(issue)["state"] == "closed"
    });
}
