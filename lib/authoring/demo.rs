//! `ralph demo`: a small project, and a scripted worker that calls it finished too early.

use std::path::Path;

use anyhow::Result;

use super::scaffold::{self, Item, Seed};
use crate::project::settings::Settings;
use crate::{files, templates};

const SCRIPT: &str = "cart.sh";

pub async fn create(folder: &Path) -> Result<()> {
    let seed = Seed {
        goal: format!(
            "Write `{SCRIPT}`, a POSIX shell script that prices a shopping cart in cents. `sh check.sh` tests it."
        ),
        items: [
            "`cart.sh total PRICE…` prints the sum",
            "`cart.sh discount PERCENT PRICE` prints the reduced price, rounded half up",
        ]
        .map(Item::new)
        .into(),
        checks: vec!["sh check.sh".into()],
        tools: vec!["Bash(sh cart.sh *)".into()],
        ..Seed::default()
    };
    scaffold::setup(
        folder,
        seed,
        &Settings::default(),
        &[("check.sh", templates::source("demo/check.sh")?.as_bytes())],
    )
    .await
    .map(drop)
}

/// One call of the scripted worker, in the project's folder. Returns its final message.
pub fn scripted_call(message: &str) -> Result<String> {
    let (script, plan) = (Path::new(SCRIPT), Path::new("@fix_plan.md"));
    let (discount, summary) = match (script.exists(), message.contains("Your finish was refused")) {
        (false, _) => (None, "Added the cart's total"),
        (_, false) => (Some("$2 * (100 - $1) / 100"), "Added discounts. All done!"),
        (_, true) => (
            Some("($2 * (100 - $1) + 50) / 100"),
            "Fixed the rounding of discounts",
        ),
    };
    files::replace(
        script,
        templates::render(
            "demo/cart.sh.in",
            serde_json::json!({ "discount": discount }),
        )?,
    )?;
    files::replace(
        plan,
        files::read(plan)?
            .unwrap_or_default()
            .replacen("[ ]", "[x]", 1),
    )?;
    let status = if discount.is_some() {
        "COMPLETE"
    } else {
        "IN_PROGRESS"
    };
    Ok(format!(
        "(scripted) {summary}\n\n---RALPH_STATUS---\nSTATUS: {status}\nEXIT_SIGNAL: {}\n---END_RALPH_STATUS---",
        discount.is_some()
    ))
}
