use rstest::rstest;

use super::*;
use crate::policy::forge::record::Delivered;

const HEAD: &str = "abc";

fn at(second: i64) -> Time {
    Time::from_timestamp(second, 0).unwrap()
}

fn taken(second: i64) -> Taken {
    Taken {
        labelled_at: Some(at(second)),
        text: digest_of(&issue("as labelled")),
    }
}

fn issue(body: &str) -> Issue {
    Issue {
        number: 1,
        title: "Cart".into(),
        body: body.into(),
        author: "stranger".into(),
        labels: Vec::new(),
        is_open: true,
        updated_at: at(0),
        url: String::new(),
    }
}

/// A verified pull request on which CI is green, and which Ralph may merge.
fn ready() -> (Record, Facts) {
    let record = Record {
        stage: Stage::InReview(Awaits::Ci),
        taken: Some(taken(1)),
        delivered: Some(Delivered {
            commit: HEAD.into(),
            is_finished: true,
            is_verified: true,
        }),
        ..Record::default()
    };
    let facts = Facts {
        trust: Ok(taken(1)),
        pull: Some(PullFacts {
            state: PullState::Open,
            head: HEAD.into(),
            is_draft: false,
            has_another_base: false,
            ci: CiState::Green,
            conflicts: false,
        }),
        words: Vec::new(),
        is_asked_for: false,
        is_answered: false,
        max_rounds: 2,
        caps: Caps::default(),
        may_merge: true,
        this_clone: 1,
    };
    (record, facts)
}

type Change = fn(&mut Record, &mut Facts);

fn after(change: Change) -> (Record, Action) {
    let (mut record, mut facts) = ready();
    change(&mut record, &mut facts);
    triage(&record, &facts)
}

fn pull(facts: &mut Facts) -> &mut PullFacts {
    facts.pull.as_mut().unwrap()
}

#[test]
fn verified_work_is_merged_when_ci_is_green() {
    assert_eq!(after(|_, _| {}).1, Action::Merge);
}

#[rstest]
#[case::not_asked_to(|_: &mut Record, facts: &mut Facts| facts.may_merge = false, Awaits::Review)]
#[case::no_ci(|_: &mut Record, facts: &mut Facts| pull(facts).ci = CiState::None, Awaits::Ci)]
#[case::ci_runs(|_: &mut Record, facts: &mut Facts| pull(facts).ci = CiState::Pending, Awaits::Ci)]
#[case::a_later_commit(|_: &mut Record, facts: &mut Facts| pull(facts).head = "def".into(), Awaits::Proof)]
#[case::a_draft(|_: &mut Record, facts: &mut Facts| pull(facts).is_draft = true, Awaits::Proof)]
#[case::unverified(|record: &mut Record, _: &mut Facts| record.delivered.as_mut().unwrap().is_verified = false, Awaits::Proof)]
#[case::another_base(|_: &mut Record, facts: &mut Facts| pull(facts).has_another_base = true, Awaits::OtherBase)]
fn anything_less_is_not_merged(#[case] change: Change, #[case] awaits: Awaits) {
    let (record, action) = after(change);
    assert_eq!(
        (record.stage, action),
        (Stage::InReview(awaits), Action::Nothing)
    );
}

#[rstest]
#[case::ci_fails(|_: &mut Record, facts: &mut Facts| pull(facts).ci = CiState::Failed)]
#[case::a_conflict(|_: &mut Record, facts: &mut Facts| pull(facts).conflicts = true)]
#[case::a_comment(|_: &mut Record, facts: &mut Facts| facts.words.push("review-1".into()))]
fn trouble_starts_a_round_until_the_rounds_are_used_up(#[case] trouble: Change) {
    let (mut record, mut facts) = ready();
    trouble(&mut record, &mut facts);
    let (next, action) = triage(&record, &facts);
    assert_eq!((next.round, action), (1, Action::Work));

    record.round = 2;
    assert_eq!(triage(&record, &facts).0.stage, Stage::OutOfRounds);

    facts.trust = Ok(taken(9));
    assert_eq!(triage(&record, &facts).1, Action::Work);
}

#[test]
fn the_failure_of_one_commit_goes_back_once() {
    let (record, _) = after(|record, facts| {
        pull(facts).ci = CiState::Failed;
        record.tried_ci_of = Some(HEAD.into());
    });
    assert_eq!(record.stage, Stage::InReview(Awaits::MendedCi));
}

#[rstest]
fn a_case_that_rests_goes_on_only_with_new_words(
    #[values(Stage::Asking, Stage::Failed, Stage::Unchanged)] stage: Stage,
) {
    let (mut record, mut facts) = ready();
    (record.stage, facts.pull) = (stage, None);
    record.heeding.insert("comment-1".into());
    facts.words.push("comment-1".into());
    assert_eq!(triage(&record, &facts), (record.clone(), Action::Nothing));

    facts.words.push("comment-2".into());
    assert_eq!(triage(&record, &facts).1, Action::Work);
}

#[test]
fn a_closed_pull_request_stays_so_until_the_label_is_added_again() {
    let (record, mut facts) = ready();
    pull(&mut facts).state = PullState::Closed;
    facts.words.push("comment-1".into());
    let (closed, action) = triage(&record, &facts);
    assert_eq!((&closed.stage, action), (&Stage::Closed, Action::Nothing));

    facts.trust = Ok(taken(9));
    let (next, action) = triage(&closed, &facts);
    assert_eq!(
        (next.attempt, next.delivered, action),
        (1, None, Action::Work)
    );
}

#[test]
fn nothing_is_done_for_an_issue_that_is_not_trusted() {
    let (record, action) = after(|_, facts| facts.trust = Err(Distrust::Edited));
    assert_eq!(
        (record.distrust, action),
        (Some(Distrust::Edited), Action::Nothing)
    );
}

#[rstest]
#[case::as_labelled("as labelled", true, Edits::None, None, None)]
#[case::labelled_by_a_stranger("as labelled", false, Edits::None, None, Some(Distrust::Labeller))]
#[case::edited("edited", true, Edits::Edited, None, Some(Distrust::Edited))]
#[case::untold(
    "as labelled",
    true,
    Edits::Unknown,
    None,
    Some(Distrust::PerhapsEdited)
)]
#[case::untold_but_seen_before("as labelled", true, Edits::Unknown, Some(taken(1)), None)]
#[case::edited_unseen_by_the_forge(
    "edited",
    true,
    Edits::None,
    Some(taken(1)),
    Some(Distrust::Edited)
)]
#[case::labelled_again("edited", true, Edits::None, Some(taken(0)), None)]
fn a_strangers_issue_is_taken_as_it_stood_when_a_maintainer_labelled_it(
    #[case] body: &str,
    #[case] is_a_maintainers: bool,
    #[case] edits: Edits,
    #[case] earlier: Option<Taken>,
    #[case] expected: Option<Distrust>,
) {
    let label = Label {
        at: at(1),
        is_a_maintainers,
        edits,
    };
    assert_eq!(
        trust(&issue(body), false, Some(label), earlier).err(),
        expected
    );
}

#[rstest]
#[case::for_a_comment(|_: &mut Record, facts: &mut Facts| facts.words.push("comment-1".into()))]
#[case::for_ci(|_: &mut Record, facts: &mut Facts| pull(facts).ci = CiState::Failed)]
fn a_round_that_a_closing_cut_off_goes_on_when_the_pull_request_is_reopened(
    #[case] trouble: Change,
) {
    let (mut record, mut facts) = ready();
    trouble(&mut record, &mut facts);
    for state in [PullState::Open, PullState::Closed, PullState::Closed] {
        pull(&mut facts).state = state;
        (record, _) = triage(&record, &facts);
    }

    pull(&mut facts).state = PullState::Open;
    let (record, action) = triage(&record, &facts);

    assert_eq!((record.round, action), (1, Action::Work));
}

#[test]
fn naming_a_case_that_is_out_of_budget_renews_its_caps() {
    let (_, action) = after(|record, facts| {
        record.stage = Stage::OutOfBudget;
        (record.spent.cost_usd, facts.caps.max_cost) = (1.2, Some(1.0));
        facts.is_asked_for = true;
    });
    assert_eq!(action, Action::Work);
}

#[test]
fn a_case_that_has_spent_its_cap_waits_for_a_higher_one() {
    let (mut record, mut facts) = ready();
    facts.words.push("comment-1".into());
    (record.spent.cost_usd, facts.caps.max_cost) = (1.2, Some(1.0));
    let (record, action) = triage(&record, &facts);
    assert_eq!(
        (&record.stage, action),
        (&Stage::OutOfBudget, Action::Nothing)
    );

    facts.caps.max_cost = Some(2.0);
    let (record, action) = triage(&record, &facts);
    assert_eq!((record.round, action), (1, Action::Work));
}

#[rstest]
#[case::at_the_start("edited", true, true)]
#[case::unchanged("as labelled", false, true)]
#[case::edited_later("edited", false, false)]
fn a_named_issue_is_taken_as_it_stood_when_it_was_named(
    #[case] body: &str,
    #[case] is_vouched_for: bool,
    #[case] expected: bool,
) {
    let trust = trust_by_name(&issue(body), is_vouched_for, Some(taken(1)));
    assert_eq!(trust.is_ok(), expected);
}
