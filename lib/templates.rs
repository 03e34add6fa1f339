//! Every prompt and scaffold file, embedded from `templates/`.

use std::path::Path;

use anyhow::{Context, Result};
use minijinja::{Environment, UndefinedBehavior};
use serde::Serialize;

use crate::error::problem;
use crate::files;

macro_rules! embed {
    ($($name:literal)*) => { &[$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

const EMBEDDED: &[(&str, &str)] = embed![
    "prompts/protocol.md" "prompts/message.md" "prompts/read-only.md" "prompts/task.md" "prompts/research.md"
    "prompts/plan.md" "prompts/verify.md" "prompts/generate.md" "prompts/import.md" "prompts/agent.md"
    "prompts/answer.md" "project/PROMPT.md" "project/fix_plan.md" "project/AGENT.md" "project/specs.md"
    "project/ralph.toml" "agent/inventory.md" "agent/runbook.md" "agent/backup.md" "agent/env-map.md"
    "docker/docker-compose.yml" "task-bus/task.md" "task-bus/result.md" "task-bus/part.md" "room/README.md"
    "room/gitignore" "room/ralph.toml" "report/report.html" "report/report.md" "report/style.css"
    "demo/check.sh" "demo/cart.sh.in"
];

/// Where a project keeps its own versions of the prompts.
pub const OVERRIDES: &str = ".ralph/templates";

pub fn source(name: &str) -> Result<&'static str> {
    EMBEDDED
        .iter()
        .find(|(known, _)| *known == name)
        .map(|(_, source)| *source)
        .with_context(|| format!("there is no template {name}"))
}

/// A name that ends in `.html` has its values escaped.
pub fn render(name: &str, values: impl Serialize) -> Result<String> {
    Ok(fill(name, source(name)?, values)?)
}

/// The prompt `name`, or the version that the project at `root` has of it.
pub fn prompt(root: &Path, name: &str, values: impl Serialize) -> Result<String> {
    let own = format!("{OVERRIDES}/{name}");
    match files::read(&root.join(&own))? {
        Some(source) => fill(&own, &source, values).map_err(|error| {
            problem(
                format!("cannot use the template {own}: {error}"),
                "mend it, or delete it to use Ralph's own",
            )
        }),
        None => render(&format!("prompts/{name}"), values),
    }
}

fn fill(name: &str, source: &str, values: impl Serialize) -> Result<String, minijinja::Error> {
    let mut environment = Environment::new();
    environment.set_syntax(
        minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .lstrip_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    if !name.ends_with(".html") {
        environment.set_auto_escape_callback(|_| minijinja::AutoEscape::None);
    }
    // A JSON string is also a TOML string and a YAML one.
    environment.add_filter("quoted", |text: &str| serde_json::json!(text).to_string());
    environment.add_filter("yaml", |text: &str| crate::yaml::inline(&text.into()));
    environment.add_filter("markdown", inert_markdown);
    environment.render_named_str(name, source, minijinja::value::Serde(values))
}

/// A line in which only code spans keep their meaning: no tag, link, image or mention.
fn inert_markdown(text: &str) -> String {
    let marks = crate::text::re!(r"(^| )`[^`\\<]+`|[\\`*\[\]<>@#|]");
    let escaped = marks.replace_all(text, |found: &regex::Captures| match &found[0] {
        span if found.get(1).is_some() => span.to_owned(),
        "<" => "&lt;".into(),
        mark => format!("\\{mark}"),
    });
    escaped.into_owned()
}
