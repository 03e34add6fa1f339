//! `ralph ci init`: writes the workflow that gives each labelled issue a runner of its own.

use anyhow::Result;
use serde_json::json;

use crate::error::problem;
use crate::forge::locate_origin;
use crate::policy::forge::Kind;
use crate::project::Project;
use crate::project::settings::Settings;
use crate::{files, templates, text, worker};

pub const USUAL_LABEL: &str = "ralph";
/// What one issue may cost, unless `max_cost` says otherwise.
const USUAL_DOLLARS: f64 = 10.0;
const USUAL_LOOPS: u64 = 20;
const USUAL_RUNNERS: u32 = 4;
const VERSION: &str = env!("CARGO_PKG_VERSION");

/// A workflow that has been written.
pub struct Workflow {
    /// Its path, from the top of the repository.
    pub path: String,
    pub kind: Kind,
    pub label: String,
    /// What one issue may cost. A worker that reports no cost gets a cap on loops.
    pub dollars: Option<f64>,
    /// The secret that signs the worker in, if Ralph knows how to install that worker.
    pub secret: Option<&'static str>,
    pub has_a_check: bool,
}

/// Writes the workflow, unless there is one. `install` is the command that installs Ralph.
pub async fn write(
    project: &Project,
    settings: &Settings,
    install: Option<String>,
) -> Result<Workflow> {
    let kind = match settings.forge {
        Some(kind) => kind,
        None => locate_origin(&project.repo, settings).await?.kind,
    };
    let label = settings.issues.as_deref().unwrap_or(USUAL_LABEL);
    let usual_install = format!("cargo install ralph-supervisor --version {VERSION} --locked");
    let install = install.unwrap_or(usual_install);
    if [label, &install]
        .iter()
        .any(|text| text.contains("${{") || text.contains('\n'))
    {
        let cause = "the label and the command must each be one line, without `${{`";
        return Err(problem(
            cause,
            "the workflow would take that for code of its own",
        ));
    }
    let (package, secret) = match worker::chosen(settings) {
        "claude" => (Some("@anthropic-ai/claude-code"), Some("ANTHROPIC_API_KEY")),
        "codex" => (Some("@openai/codex"), Some("OPENAI_API_KEY")),
        _ => (None, None),
    };
    let workflow = Workflow {
        path: format!(".{kind}/workflows/ralph.yml"),
        kind,
        label: label.to_owned(),
        dollars: settings
            .max_cost
            .or((worker::chosen(settings) == "claude").then_some(USUAL_DOLLARS)),
        secret,
        has_a_check: !settings.verify.is_empty(),
    };
    // Ralph refuses a cap on cost for a worker that reports none.
    let cap = match workflow.dollars {
        Some(dollars) => format!("RALPH_MAX_COST: {dollars}"),
        None => format!(
            "RALPH_MAX_LOOPS: {}",
            settings.max_loops.unwrap_or(USUAL_LOOPS)
        ),
    };
    let folder = project.repo.prefix.to_string_lossy();
    let values = json!({
        "forge": kind,
        "label": label,
        "cap": cap,
        "worker": worker::chosen(settings),
        "merge": settings.merge,
        "runners": settings.parallel.unwrap_or(USUAL_RUNNERS),
        "folder": folder.trim_end_matches('/'),
        "install": install,
        "cache_key": format!("{:08x}", text::digest(&install) as u32),
        "package": package,
        "secret": secret,
    });
    let text = templates::render("forge/workflow.yml", values)?;
    if !files::create(&project.repo.top().join(&workflow.path), text)? {
        let cause = format!("there is a {} already", workflow.path);
        return Err(problem(
            cause,
            "edit it, or delete it to have it written anew",
        ));
    }
    Ok(workflow)
}
