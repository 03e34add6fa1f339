use rstest::rstest;

use super::{Answer, COMPLETED, Letter, Sections};

fn letter_with(field: &str) -> Letter {
    Letter::parse(&format!("---\n{field}\n---\nDo it.")).unwrap()
}

#[test]
fn a_letter_reads_back_as_it_was_written() {
    let sent = Letter {
        id: "TASK-1".into(),
        assigned_to: "dev".into(),
        priority: "high".into(),
        requires_approval_before: vec!["deploy: to production".into()],
        depth: 2,
        body: "Fix the login.".into(),
        ..Letter::default()
    };
    let read = Letter::parse(&sent.render().unwrap()).unwrap();
    assert_eq!(read.id, sent.id);
    assert_eq!(read.assigned_to, sent.assigned_to);
    assert_eq!(read.priority, sent.priority);
    assert_eq!(read.requires_approval_before, sent.requires_approval_before);
    assert_eq!(read.depth, sent.depth);
    assert_eq!(read.title(), "Fix the login.");
}

#[rstest]
#[case::a_draft("status: Draft", true)]
#[case::cancelled("status: cancelled", true)]
#[case::pending("status: pending", false)]
fn a_status_can_hold_a_letter_back(#[case] field: &str, #[case] is_draft: bool) {
    assert_eq!(letter_with(field).is_draft, is_draft);
}

#[rstest]
#[case::urgent_before_high("urgent", "High")]
#[case::high_before_an_unknown_word("P1", "whenever")]
#[case::an_unknown_word_before_low("whenever", "low")]
fn letters_go_by_their_priority(#[case] first: &str, #[case] second: &str) {
    let first = letter_with(&format!("priority: {first}"));
    let second = letter_with(&format!("priority: {second}"));
    assert!(first.rank() < second.rank());
}

#[test]
fn a_fault_is_placed_by_its_line_in_the_file() {
    let document = "\
# A title

---
task_id: a
depth: many
---
";
    let why = Letter::parse(document).unwrap_err();
    assert!(why.contains("at line 5"), "{why}");
}

#[test]
fn a_message_is_sorted_into_the_sections_after_the_facts() {
    let message = "\
Fixed it.
## findings
The cache was stale.
# My own heading
```
# Artifacts
```";
    let facts = Sections {
        findings: "The check passed.".into(),
        ..Sections::default()
    };
    let expected = "\
# Result

Fixed it.

# Work Performed

None.

# Findings

The check passed.

The cache was stale.
## My own heading
```
# Artifacts
```

# Artifacts

None.

# Risks / Assumptions

None.

# Recommended Next Action

None.";
    let answer = Answer::new("TASK-1", "dev", COMPLETED, message, facts);
    assert_eq!(answer.body, expected);
}
