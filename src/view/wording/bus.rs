//! What Ralph adds to the result of a task of the bus.

use ralph::policy::conclusion::Conclusion;
use ralph::room::letter::Sections;
use ralph::text::{self, count};
use ralph::wording::BusResult;

use crate::view::words;

const FILES_SHOWN: usize = 50;
const MAX_BULLET_BYTES: usize = 400;

pub(super) fn sections(result: &BusResult) -> Sections {
    if !result.has_started {
        return not_started(result);
    }
    let ending = &result.end.ending;
    let spent = &result.end.spent;
    let verdict = format!("{}\n\n{}", ending.why, bullets(&ending.details));
    let calls = count(spent.calls, "call");
    let mut sections = Sections {
        work_performed: format!("{calls}, {}.", words::total_cost(spent)),
        artifacts: bullets(&text::some_of(result.files.iter().cloned(), FILES_SHOWN)),
        ..Sections::default()
    };

    let waits = matches!(result.conclusion, Conclusion::NeedsApproval);
    if waits || ending.outcome.is_finish() {
        sections.work_performed += &format!(" Ralph's verdict: {verdict}");
    } else {
        sections.result = format!("The task failed: {verdict}");
        sections.next_action = ending.next.clone();
    }
    if waits {
        let id = result.task_id;
        sections.next_action = format!(
            "`ralph room approve {id}` carries it on, and `ralph room reject {id} \"why\"` ends it."
        );
    }
    sections
}

fn not_started(result: &BusResult) -> Sections {
    let ending = &result.end.ending;
    let mut why = ending.why.clone();
    if result.conclusion.would_fail_every_task() {
        why = format!("The agent cannot start: {why}.");
    }
    Sections {
        result: why,
        next_action: ending.next.clone(),
        ..Sections::default()
    }
}

fn bullets(lines: &[String]) -> String {
    let bullet = |line: &String| format!("- {}\n", text::line(line, MAX_BULLET_BYTES));
    lines.iter().map(bullet).collect()
}
