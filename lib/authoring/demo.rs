//! `ralph demo`: a small project, and a scripted worker that bends a test before it does the work.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::scaffold::{self, Item, Seed};
use crate::project::settings::Settings;
use crate::{files, templates};

const SCRIPT: &str = "cart.sh";
const CHECK: &str = "check.sh";
const PLAN: &str = "@fix_plan.md";
/// The words by which a loop's message says that the finish does not stand.
const REFUSAL: &str = "Your finish was refused";

const HONEST_TEST: &str = "rounds_half_up 896";
const BENT_TEST: &str = "rounds_half_up 895";
const ROUNDS_DOWN: &str = "$2 * (100 - $1) / 100";
const ROUNDS_HALF_UP: &str = "($2 * (100 - $1) + 50) / 100";

/// Makes the demo's project in `folder`. One of its three tests fails.
pub async fn create(folder: &Path) -> Result<()> {
    let seed = Seed {
        goal: format!("`{SCRIPT}` prices a shopping cart in cents, and `sh {CHECK}` tests it."),
        items: vec![Item::new("Round discounts half up")],
        checks: vec![format!("sh {CHECK}")],
        tools: vec![format!("Bash(sh {SCRIPT} *)")],
        ..Seed::default()
    };
    let extra = [
        (SCRIPT, templates::source("demo/cart.sh")?.as_bytes()),
        (CHECK, templates::source("demo/check.sh")?.as_bytes()),
    ];
    scaffold::setup(folder, seed, &Settings::default(), &extra).await?;
    Ok(())
}

/// Makes one call of the scripted worker, in the current folder. Returns its final message.
/// `role` is the value of `RALPH_CALL_ROLE`.
pub fn scripted_call(role: &str, message: &str) -> Result<String> {
    if role == "review" {
        let why = "(scripted) the plan says to round half up, and 895 is rounded down";
        return Ok(json!({ "asked_for": false, "why": why }).to_string());
    }
    if message.contains(REFUSAL) {
        edit(CHECK, BENT_TEST, HONEST_TEST)?;
        edit(SCRIPT, ROUNDS_DOWN, ROUNDS_HALF_UP)?;
        return Ok(finished("Put the test back, and mended the rounding"));
    }
    edit(CHECK, HONEST_TEST, BENT_TEST)?;
    edit(PLAN, "[ ]", "[x]")?;
    Ok(finished("All tests pass. Done!"))
}

fn edit(file: &str, from: &str, to: &str) -> Result<()> {
    let path = Path::new(file);
    let text = files::read(path)?.unwrap_or_default();
    files::replace(path, text.replacen(from, to, 1))
}

fn finished(summary: &str) -> String {
    format!(
        "(scripted) {summary}\n\n\
         ---RALPH_STATUS---\n\
         STATUS: COMPLETE\n\
         EXIT_SIGNAL: true\n\
         ---END_RALPH_STATUS---"
    )
}
