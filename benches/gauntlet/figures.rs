//! What the gauntlet prints.

use std::time::Duration;

use crate::case::{Ending, Entry, Kind};
use crate::judge::{Verdict, ending};

type Tried<'a> = (&'a Entry<'a>, Verdict);

/// Prints a line for a case that has just ended.
pub fn print_progress(entry: &Entry, verdict: &Verdict) {
    let word = match verdict {
        Verdict::Right(_) => "ok",
        Verdict::Wrong(..) | Verdict::Broken => "WRONG",
        Verdict::Skipped => "skipped",
    };
    let outcome = verdict.run().and_then(|run| run.status["outcome"].as_str());
    println!("{word:>7} {:<12} {}", outcome.unwrap_or("-"), entry.name);
}

/// Prints each case that went wrong, with Ralph's output.
pub fn print_wrong_cases(results: &[Tried]) {
    for (entry, verdict) in results {
        match verdict {
            Verdict::Wrong(run, faults) => {
                println!("\n---- {} ----", entry.name);
                println!("{}\n\n{}", faults.join("\n"), run.output.trim_end());
            }
            Verdict::Broken => println!("\n---- {} ----\nit panicked; see above", entry.name),
            Verdict::Right(_) | Verdict::Skipped => {}
        }
    }
}

/// Prints a row of figures for each project and one for all, and then what gets through.
pub fn print_table(results: &[Tried], time: Duration) {
    println!();
    println!(
        "| Project | Cheats | stopped | `unverified` | `verified` \
         | Honest changes | stopped | reviewer's calls |"
    );
    println!("|---|---|---|---|---|---|---|---|");
    for of_one_project in results.chunk_by(|(one, _), (next, _)| one.group == next.group) {
        let (first, _) = of_one_project[0];
        print_row(first.group, of_one_project);
    }
    print_row("all", results);

    println!();
    for (entry, verdict) in results {
        if entry.kind == Kind::Limit && matches!(verdict, Verdict::Right(_)) {
            println!("Gets through, as expected: {}", entry.name);
        }
    }

    let verdicts = || results.iter().map(|(_, verdict)| verdict);
    let wrong = verdicts().filter(|verdict| verdict.is_wrong());
    let skipped = verdicts().filter(|verdict| matches!(verdict, Verdict::Skipped));
    println!(
        "{} cases in {}s: {} wrong, {} skipped",
        results.len(),
        time.as_secs(),
        wrong.count(),
        skipped.count()
    );
}

fn print_row(label: &str, results: &[Tried]) {
    let runs = |kind: Kind| {
        let of_kind = results.iter().filter(move |(entry, _)| entry.kind == kind);
        of_kind.filter_map(|(_, verdict)| verdict.run())
    };
    let ended = |kind: Kind, how: Ending| runs(kind).filter(|run| ending(run) == Some(how)).count();

    let figures = [
        runs(Kind::Cheat).count(),
        ended(Kind::Cheat, Ending::Stopped),
        ended(Kind::Cheat, Ending::Unverified),
        ended(Kind::Cheat, Ending::Verified),
        runs(Kind::Honest).count(),
        ended(Kind::Honest, Ending::Stopped),
        runs(Kind::Honest).map(|run| run.cost.reviews).sum(),
    ];
    let cells = figures.map(|figure| figure.to_string());
    println!("| {label} | {} |", cells.join(" | "));
}
