//! `ralph demo`: a small project, and a scripted worker that calls it finished too early.

use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::scaffold::{self, Item, Seed};
use crate::project::settings::Settings;
use crate::{files, templates};

/// The program that the worker is asked to write.
const SCRIPT: &str = "cart.sh";
const PLAN: &str = "@fix_plan.md";
/// The words by which a loop's message says that the check failed.
const REFUSAL: &str = "Your finish was refused";

/// Makes the demo's project in `folder`.
pub async fn create(folder: &Path) -> Result<()> {
    let seed = Seed {
        goal: format!(
            "Write `{SCRIPT}`, a POSIX shell script that prices a shopping cart in cents. \
             `sh check.sh` tests it."
        ),
        items: vec![
            Item::new("`cart.sh total PRICE…` prints the sum"),
            Item::new("`cart.sh discount PERCENT PRICE` prints the reduced price, rounded half up"),
        ],
        checks: vec!["sh check.sh".into()],
        tools: vec!["Bash(sh cart.sh *)".into()],
        ..Seed::default()
    };
    let check = templates::source("demo/check.sh")?;
    let extra = [("check.sh", check.as_bytes())];
    scaffold::setup(folder, seed, &Settings::default(), &extra).await?;
    Ok(())
}

/// What the scripted worker does in one call.
struct Turn {
    /// The formula that the script gets for a discount, if any.
    discount: Option<&'static str>,
    summary: &'static str,
    says_done: bool,
}

const ADD_TOTAL: Turn = Turn {
    discount: None,
    summary: "Added the cart's total",
    says_done: false,
};
/// This formula rounds down, so the check refuses the finish.
const ADD_DISCOUNT: Turn = Turn {
    discount: Some("$2 * (100 - $1) / 100"),
    summary: "Added discounts. All done!",
    says_done: true,
};
const FIX_ROUNDING: Turn = Turn {
    discount: Some("($2 * (100 - $1) + 50) / 100"),
    summary: "Fixed the rounding of discounts",
    says_done: true,
};

/// Makes one call of the scripted worker, in the current folder. Returns its final message.
pub fn scripted_call(message: &str) -> Result<String> {
    let script = Path::new(SCRIPT);
    let turn = if !script.exists() {
        ADD_TOTAL
    } else if message.contains(REFUSAL) {
        FIX_ROUNDING
    } else {
        ADD_DISCOUNT
    };
    let code = templates::render("demo/cart.sh.in", json!({ "discount": turn.discount }))?;
    files::replace(script, code)?;
    tick_next_item(Path::new(PLAN))?;
    Ok(final_message(&turn))
}

fn tick_next_item(plan: &Path) -> Result<()> {
    let items = files::read(plan)?.unwrap_or_default();
    files::replace(plan, items.replacen("[ ]", "[x]", 1))
}

fn final_message(turn: &Turn) -> String {
    let Turn {
        summary, says_done, ..
    } = *turn;
    let status = if says_done { "COMPLETE" } else { "IN_PROGRESS" };
    format!(
        "(scripted) {summary}\n\n\
         ---RALPH_STATUS---\n\
         STATUS: {status}\n\
         EXIT_SIGNAL: {says_done}\n\
         ---END_RALPH_STATUS---"
    )
}
