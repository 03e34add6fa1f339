use ralph::policy::gate::Proposal::*;
use ralph::policy::gate::{Checked, Claims, Evidence, Patience, Refusal, Verdict, judge};
use ralph::policy::plan::Count;
use ralph::policy::session::{Context, Course, Session};
use ralph::policy::signals::{Signals, Status};
use ralph::policy::tasks::{self, Task};

use super::{at, strings};

/// A loop is letters: C says COMPLETE, E and e give the exit signal and refuse it, T only tests, P makes progress.
#[test]
fn four_things_propose_a_finish() {
    let table = [
        ("CE", (1, 3), true, Some(ProjectComplete)),
        ("E", (1, 3), false, None),
        ("E E", (1, 3), false, Some(CompletionSignals)),
        ("C", (1, 3), true, None),
        ("C C", (1, 3), true, Some(CompletionSignals)),
        ("C P C", (1, 3), true, None),
        ("C Ce", (1, 3), true, None),
        ("P T T T", (1, 3), true, Some(TestSaturation)),
        ("P T T", (1, 3), true, None),
        ("T T T", (1, 3), true, None),
        ("P T T Te", (1, 3), true, None),
        ("P", (3, 3), true, Some(PlanComplete)),
        ("Pe", (3, 3), true, None),
        ("Pe e", (3, 3), true, Some(PlanComplete)),
        ("P", (0, 0), true, None),
    ];
    for (loops, (done, total), has_check, expected) in table {
        let (mut claims, plan) = (Claims::default(), Count { done, total });
        for said in loops.split(' ') {
            let exit_signal = said.contains(['E', 'e']).then(|| said.contains('E'));
            claims.record(
                &Signals {
                    status: said.contains('C').then_some(Status::Complete),
                    exit_signal,
                    only_tested: said.contains('T'),
                    ..Signals::default()
                },
                said.contains('P'),
                plan,
            );
        }
        assert_eq!(
            claims.propose(
                plan,
                true,
                has_check,
                Patience {
                    done_loops: 2,
                    test_loops: 3
                }
            ),
            expected,
            "{loops}"
        );
    }
}

#[test]
fn a_proposal_stands_only_on_evidence() {
    let good = Evidence {
        plan: Count { done: 2, total: 2 },
        check: Checked::Passed,
        changed: true,
        ..Evidence::default()
    };
    let table = [
        (good, Verdict::Finish { proven: true }),
        (
            Evidence {
                check: Checked::NotRun,
                ..good
            },
            Verdict::RunCheck,
        ),
        (
            Evidence {
                check: Checked::NoCheck,
                ..good
            },
            Verdict::Finish { proven: false },
        ),
        (
            Evidence {
                check: Checked::NoWorse,
                ..good
            },
            Verdict::Finish { proven: false },
        ),
        (
            Evidence {
                check: Checked::Failed,
                ..good
            },
            Verdict::Refuse(Refusal::FailedCheck),
        ),
        (
            Evidence {
                plan: Count { done: 1, total: 2 },
                ..good
            },
            Verdict::Refuse(Refusal::OpenItems),
        ),
        (
            Evidence {
                suspects: 1,
                untold_suspects: 1,
                ..good
            },
            Verdict::Refuse(Refusal::Suspects),
        ),
        (
            Evidence {
                suspects: 1,
                ..good
            },
            Verdict::NeedsReview,
        ),
        (
            Evidence {
                messages: 1,
                ..good
            },
            Verdict::Refuse(Refusal::Message),
        ),
        (
            Evidence {
                followups: 1,
                ..good
            },
            Verdict::Refuse(Refusal::Followup),
        ),
        (
            Evidence {
                plan: Count::default(),
                passed_before: true,
                changed: false,
                ..good
            },
            Verdict::Finish { proven: false },
        ),
    ];
    table
        .iter()
        .for_each(|(evidence, verdict)| assert_eq!(judge(evidence), *verdict, "{evidence:?}"));
}

#[test]
fn a_session_ends_by_age_or_by_size() {
    let table = [
        ("2026-01-01T23:59:59Z", 100_000, 200_000, Course::Resume),
        (
            "2026-01-02T00:00:00Z",
            0,
            200_000,
            Course::End("session_expired"),
        ),
        ("2026-01-01T01:00:00Z", 100_001, 200_000, Course::HandOver),
        (
            "2026-01-01T01:00:00Z",
            170_001,
            200_000,
            Course::End("context_full"),
        ),
        ("2026-01-01T01:00:00Z", 200_000, 1_000_000, Course::Resume),
        ("2026-01-01T01:00:00Z", 200_001, 1_000_000, Course::HandOver),
    ];
    for (now, tokens, window, course) in table {
        let session = Session {
            began: at("2026-01-01T00:00:00Z"),
            context: Context {
                tokens,
                window: Some(window),
            },
            ..Session::default()
        };
        assert_eq!(
            session.course("", at(now), std::time::Duration::from_secs(86_400), false),
            course,
            "{now} {tokens}"
        );
    }
}

#[test]
fn tasks_start_by_priority_and_dependencies() {
    let task = |id: &str, priority, needs: &[&str]| Task {
        id: id.into(),
        priority,
        depends_on: strings(needs),
        ..Task::default()
    };
    let queue = [
        task("late", 2, &[]),
        task("b", 1, &[]),
        task("a", 1, &[]),
        task("blocked", 0, &["a"]),
        task("busy", 0, &[]),
    ];
    assert_eq!(
        tasks::ready(&queue, &strings(&["busy"]))
            .iter()
            .map(|task| &task.id)
            .collect::<Vec<_>>(),
        ["b", "a", "late"]
    );
    let table = [
        (task("a", 1, &[]), "`a` is used twice"),
        (task("b", 1, &["z"]), "`z`, and there is no such task"),
        (task("b", 1, &["a"]), "a → b → a"),
    ];
    for (second, fault) in table {
        assert!(
            tasks::queue_fault(&[task("a", 1, &["b"]), second])
                .unwrap()
                .contains(fault),
            "{fault}"
        );
    }
}
