//! `ralph doctor`.

use anyhow::Result;
use ralph::authoring::doctor;

use super::here;
use crate::args::Flags;
use crate::view::console::show;
use crate::{exit, view};

/// Checks all that a run needs, and shows each finding as it is made.
pub async fn run(flags: &Flags) -> Result<u8> {
    let mut code = exit::SUCCESS;
    doctor::examine(&here()?, &flags.0, |finding| {
        if finding.is_failure() {
            code = exit::FAILURE;
        }
        show(&view::doctor::line(&finding));
    })
    .await;
    Ok(code)
}
