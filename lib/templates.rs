//! Every prompt and scaffold file, embedded from `templates/`.

use std::path::Path;

use anyhow::{Context, Result};
use minijinja::syntax::SyntaxConfig;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use regex::Captures;
use serde::Serialize;

use crate::error::problem;
use crate::text::re;
use crate::{files, yaml};

/// Pairs each name with the text of that file in `templates/`.
macro_rules! embed {
    ($($name:literal,)*) => {
        &[$(($name, include_str!(concat!("../templates/", $name)))),*]
    };
}

const EMBEDDED: &[(&str, &str)] = embed![
    "agent/backup.md",
    "agent/env-map.md",
    "agent/inventory.md",
    "agent/runbook.md",
    "demo/cart.sh",
    "demo/check.sh",
    "docker/docker-compose.yml",
    "forge/workflow.yml",
    "project/AGENT.md",
    "project/PROMPT.md",
    "project/fix_plan.md",
    "project/ralph.toml",
    "project/specs.md",
    "prompts/agent.md",
    "prompts/answer.md",
    "prompts/breakage.md",
    "prompts/chosen-plan.md",
    "prompts/generate.md",
    "prompts/issue.md",
    "prompts/item.md",
    "prompts/message.md",
    "prompts/plan.md",
    "prompts/planner.md",
    "prompts/protocol.md",
    "prompts/read-only.md",
    "prompts/research.md",
    "prompts/task.md",
    "prompts/verify.md",
    "report/report.html",
    "report/report.md",
    "report/style.css",
    "room/README.md",
    "room/gitignore",
    "room/ralph.toml",
    "task-bus/part.md",
    "task-bus/result.md",
    "task-bus/task.md",
];

/// The folder in which a project keeps its own versions of the prompts.
const OVERRIDES: &str = ".ralph/templates";

/// A code span such as `` `make test` ``, or what means something in Markdown.
const CODE_SPAN_OR_MARKUP: &str = r"(?<code>(?:^| )`[^`\\<]+`)|[\\`*\[\]<>@#|]|\b_+";

/// Returns the text of an embedded template, such as `project/PROMPT.md`.
pub fn source(name: &str) -> Result<&'static str> {
    let found = EMBEDDED.iter().find(|(known, _)| *known == name);
    let (_, source) = found.with_context(|| format!("there is no template {name}"))?;
    Ok(source)
}

/// Fills in an embedded template. If its name ends in `.html`, the values are escaped.
pub fn render(name: &str, values: impl Serialize) -> Result<String> {
    Ok(fill(name, source(name)?, values)?)
}

/// Fills in the prompt `name`. The project at `root` may have its own version, which wins.
pub(crate) fn prompt(root: &Path, name: &str, values: impl Serialize) -> Result<String> {
    let override_name = format!("{OVERRIDES}/{name}");
    let Some(source) = files::read(&root.join(&override_name))? else {
        return render(&format!("prompts/{name}"), values);
    };
    fill(&override_name, &source, values).map_err(|error| {
        problem(
            format!("cannot use the template {override_name}: {error}"),
            "mend it, or delete it to use Ralph's own",
        )
    })
}

fn fill(name: &str, source: &str, values: impl Serialize) -> Result<String, minijinja::Error> {
    let syntax = SyntaxConfig::builder()
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true)
        .build()?;

    let mut environment = Environment::new();
    environment.set_syntax(syntax);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    if !name.ends_with(".html") {
        environment.set_auto_escape_callback(|_| AutoEscape::None);
    }
    environment.add_filter("quoted", quoted);
    environment.add_filter("yaml", |text: &str| yaml::inline(&text.into()));
    environment.add_filter("markdown", escape_markdown);
    environment.render_named_str(name, source, minijinja::value::Serde(values))
}

/// Quotes a text as a JSON string, which is also a valid string in TOML and in YAML.
fn quoted(text: &str) -> String {
    serde_json::json!(text).to_string()
}

/// Escapes a line so that it cannot hold a tag, a link, an image or a mention. Code spans stay.
pub fn escape_markdown(text: &str) -> String {
    let escape = |found: &Captures| match &found[0] {
        code if found.name("code").is_some() => code.to_owned(),
        "<" => "&lt;".to_owned(),
        markup => markup.chars().flat_map(|sign| ['\\', sign]).collect(),
    };
    let escaped = re!(CODE_SPAN_OR_MARKUP).replace_all(text, escape);
    escaped.into_owned()
}

#[cfg(test)]
mod tests {
    use rstest::rstest;
    use serde_json::json;
    use tempfile::TempDir;

    use super::*;

    fn project_with_prompt(source: &str) -> TempDir {
        let root = TempDir::new().unwrap();
        files::replace(&root.path().join(OVERRIDES).join("task.md"), source).unwrap();
        root
    }

    #[test]
    fn a_project_s_own_prompt_wins() {
        let root = project_with_prompt("Do {{ title }}.");
        let filled = prompt(root.path(), "task.md", json!({ "title": "it" }));
        assert_eq!(filled.unwrap(), "Do it.");
    }

    #[test]
    fn an_unknown_variable_is_an_error_that_names_the_file() {
        let root = project_with_prompt("Do {{ titel }}.");
        let error = prompt(root.path(), "task.md", json!({ "title": "it" })).unwrap_err();
        assert!(error.to_string().contains(".ralph/templates/task.md"));
    }

    #[rstest]
    #[case::html("a.html", "a&lt;b")]
    #[case::markdown("a.md", "a<b")]
    #[case::yaml("a.yml", "a<b")]
    fn only_html_escapes_its_values(#[case] name: &str, #[case] expected: &str) {
        let filled = fill(name, "{{ text }}", json!({ "text": "a<b" }));
        assert_eq!(filled.unwrap(), expected);
    }

    #[rstest]
    #[case::a_link("[a](b)", r"\[a\](b)")]
    #[case::a_mention("@ana", r"\@ana")]
    #[case::underscores("a_b/__init__.py", r"a_b/\_\_init__.py")]
    #[case::a_tag("<img>", r"&lt;img\>")]
    #[case::a_code_span("run `a[0] | b`", "run `a[0] | b`")]
    fn markdown_is_escaped_outside_code_spans(#[case] text: &str, #[case] expected: &str) {
        assert_eq!(escape_markdown(text), expected);
    }
}
