//! `ralph plan` without a request.

use anyhow::Result;
use serde_json::{Value, json};

use super::project_and_settings;
use crate::args::Flags;
use crate::exit;
use crate::view::console::{self, Format};

/// Shows the plan's items as Ralph reads them.
pub async fn show(flags: &Flags, format: Format) -> Result<u8> {
    let (project, settings) = project_and_settings(flags).await?;
    let plan = project.layout.read_plan(&settings)?;
    if format == Format::Json {
        let items = plan.items.iter();
        let items = items.map(|item| json!({ "text": item.text, "done": item.done }));
        console::json(&Value::from_iter(items));
        return Ok(exit::SUCCESS);
    }
    for (item, number) in plan.items.iter().zip(1..) {
        let tick = if item.done { 'x' } else { ' ' };
        console::say(&format!("{number}"), format!("[{tick}] {}", item.text));
    }
    Ok(exit::SUCCESS)
}
