//! Measures the figures of `docs/benchmarks.md`, and prints each as a row of its table. Linux only.
//!
//! ```sh
//! cargo bench                             # all of them
//! cargo bench -- gap dead-time            # those of these names
//! RALPH_BENCH_BINARIES=DIR cargo bench    # other binaries, such as a release's
//! ```

#[expect(dead_code, reason = "the tests use the rest of their kit")]
#[path = "../tests/kit/mod.rs"]
mod kit;

mod bus;
mod formats;
mod isolation;
mod issues;
mod loops;
mod measure;
mod process;
mod proof_cost;
mod queue;
mod reading;
mod unattended;
mod views;
mod worktrees;

use std::process::ExitCode;

/// Each benchmark, by the name that picks it.
const BENCHMARKS: &[(&str, fn())] = &[
    ("gap", loops::gap_between_calls),
    ("memory", loops::memory_over_many_loops),
    ("large-output", loops::memory_with_a_large_output),
    ("proof", proof_cost::cost_of_proof),
    ("views", views::views_of_a_long_history),
    ("unattended", unattended::unattended),
    ("plan", reading::large_plans),
    ("formats", formats::reading_each_format),
    ("pdf", reading::large_pdfs),
    ("parallel", queue::parallel_speed_up),
    ("worktree", worktrees::time_until_ready),
    ("slow-check", worktrees::speed_up_with_a_slow_check),
    ("task-next", queue::next_task),
    ("workers", queue::memory_with_many_workers),
    ("queue-length", queue::processor_time_by_length),
    ("dead-time", isolation::dead_time),
    ("stop", isolation::time_to_stop),
    ("bus", bus::idle_server_and_pickup),
    ("servers", bus::several_servers),
    ("poll", issues::requests_of_a_quiet_poll),
    ("fleet", issues::four_clones_of_which_one_dies),
];

fn main() -> ExitCode {
    // Cargo passes flags of its own, such as `--bench`.
    let arguments = std::env::args().skip(1);
    let wanted: Vec<String> = arguments.filter(|word| !word.starts_with('-')).collect();

    let names: Vec<&str> = BENCHMARKS.iter().map(|(name, _)| *name).collect();
    if let Some(unknown) = wanted.iter().find(|word| !names.contains(&word.as_str())) {
        eprintln!("error: there is no benchmark `{unknown}`");
        eprintln!("  hint: the names are {}", names.join(", "));
        return ExitCode::FAILURE;
    }

    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|word| word == name) {
            benchmark();
        }
    }
    ExitCode::SUCCESS
}
