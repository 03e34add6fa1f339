//! `ralph --status` and `ralph --circuit-status`.

use anyhow::Result;

use super::inspect::{
    is_proof_out_of_date, read_project_files, read_state, run_lock, take_in_the_branch,
};
use super::project;
use crate::exit;
use crate::view::console::{self, Format};
use crate::view::files::Views;
use crate::view::state::focused_job;
use crate::view::status::{RunLock, Status};
use crate::view::{breaker, overview};

/// Shows how the latest run stands.
pub async fn status(format: Format) -> Result<u8> {
    let project = project().await?;
    // The lock is read before and after the state, so that a run that ends or starts meanwhile
    // is not taken for dead.
    let lock_before = run_lock(&project);
    let state = read_state(&project)?;
    let mut files = read_project_files(&project, &state);
    let lock = match lock_before {
        RunLock::Held => RunLock::Held,
        RunLock::Free => run_lock(&project),
    };
    if lock == RunLock::Free {
        Views::of(&project).restore(&state);
    }

    take_in_the_branch(&project, &mut files, &state).await;
    files.outdate_the_proof = is_proof_out_of_date(&project, &files, &state).await;
    let status = Status::with_files(&state, lock, &files);
    match format {
        Format::Json => console::json(&status),
        Format::Text => overview::print(&state, &status, files.settings.cooldown),
    }
    Ok(exit::SUCCESS)
}

/// Shows the breaker's state, and the counts behind it.
pub async fn circuit_status(format: Format) -> Result<u8> {
    let project = project().await?;
    let state = read_state(&project)?;
    let job = focused_job(&state).cloned().unwrap_or_default();
    let current_loop = state.run.spent.loops;
    match format {
        Format::Json => breaker::print_json(&job, current_loop),
        Format::Text => {
            let cooldown = read_project_files(&project, &state).settings.cooldown;
            breaker::print(&job, current_loop, cooldown);
        }
    }
    Ok(exit::SUCCESS)
}
