//! `ralph doctor`: checks all that a run needs, without a call to a model.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use super::enable::try_check;
use crate::error::{explain, problem};
use crate::exec::process;
use crate::exec::sandbox::Sandbox;
use crate::journal::Journal;
use crate::journal::lines::{Line, Tone};
use crate::project::Project;
use crate::project::layout::Layout;
use crate::project::queue::Queue;
use crate::project::settings::{self, Entry, Settings};
use crate::text::{self, count};
use crate::worker;
use crate::workspace::git::Git;

fn finding(label: &str, result: Result<String>) -> Line {
    match result {
        Ok(text) => Line::new(Tone::Good, label, text),
        Err(error) => {
            let (cause, hint) = explain(&error);
            Line::new(Tone::Bad, label, cause).with(hint.map(|hint| format!("hint: {hint}")))
        }
    }
}

/// Tells `show` of each finding as it is made.
pub async fn examine(folder: &Path, flags: &[Entry], mut show: impl FnMut(Line)) {
    show(finding("Git", Git::at(folder, ["--version"]).text().await));
    let layout = Layout::find(folder);
    let loaded = settings::load(&layout.root, flags);
    let settings = loaded.as_ref().cloned().unwrap_or_default();
    show(finding(
        "Settings",
        loaded.map(|settings| format!("{} set, the rest at their defaults", settings.given.len())),
    ));
    settings
        .warnings
        .iter()
        .for_each(|warning| show(Line::new(Tone::Caution, "Settings", warning)));
    examine_worker(&settings, &layout.root, &mut show).await;
    let Ok(project) = Project::of(layout).await else {
        return;
    };
    show(finding("Plan", plan(&project, &settings)));
    if let Err(error) = Journal::existing(&project.repo.store) {
        show(finding("Journal", Err(error)));
    }
    if settings.verify.is_empty() {
        show(
            Line::new(
                Tone::Caution,
                "Check",
                "no `verify` is set, so a finish will be unverified",
            )
            .with(["hint: set it in ralph.toml, such as verify = \"cargo test\""]),
        );
    }
    for check in &settings.verify {
        show(
            try_check(&project.layout.root, check, &settings)
                .await
                .unwrap_or_else(|error| finding("Check", Err(error))),
        );
    }
    let trial = Settings {
        sandbox_writable: Vec::new(),
        ..settings.clone()
    };
    let sandbox = finding(
        "Sandbox",
        Sandbox::open(&trial, &project.repo, Vec::new())
            .await
            .map(|_| "bubblewrap starts, so `--sandbox` works".into()),
    );
    show(if sandbox.tone == Tone::Bad && !settings.sandbox {
        Line {
            tone: Tone::Caution,
            text: format!("not in use; {}", sandbox.text),
            ..sandbox
        }
    } else {
        sandbox
    });
}

async fn examine_worker(settings: &Settings, root: &Path, show: &mut impl FnMut(Line)) {
    let worker = match worker::open(settings, root)
        .await
        .and_then(|worker| worker::check_abilities(&*worker, settings).map(|()| worker))
    {
        Ok(worker) => worker,
        Err(error) => return show(finding("Worker", Err(error))),
    };
    let ask = async |program| {
        process::capture(&program?, root, Duration::from_secs(30))
            .await
            .ok()
    };
    let version = ask(worker.version_check())
        .await
        .and_then(|ran| Some(format!(": {}", text::line(ran.stdout.lines().next()?, 100))));
    show(
        Line::new(
            Tone::Good,
            "Worker",
            format!("{}{}", worker.name(), version.unwrap_or_default()),
        )
        .with(worker.remarks(settings)),
    );
    show(match ask(worker.sign_in_check()).await {
        Some(ran) if ran.code == Some(0) => finding("Sign-in", Ok("signed in".into())),
        Some(_) => finding(
            "Sign-in",
            Err(problem("the worker is not signed in", worker.sign_in())),
        ),
        None => Line::new(
            Tone::Caution,
            "Sign-in",
            "this worker cannot tell without a call",
        ),
    });
}

fn plan(project: &Project, settings: &Settings) -> Result<String> {
    let layout = &project.layout;
    if Queue::of(project).exists() && !layout.root.join(layout.prompt()).exists() {
        return Ok(format!(
            "the queue has {}",
            count(
                crate::engine::queue::survey(project, settings)?.len(),
                "task"
            )
        ));
    }
    layout.check_written(settings)?;
    Ok(match layout.read_plan(settings)?.count() {
        plan if plan.total == 0 => format!(
            "{} has no items, so the prompt alone is the job",
            layout.plan()
        ),
        plan => format!(
            "{} of {} ticked in {}",
            plan.done,
            count(plan.total, "item"),
            layout.plan()
        ),
    })
}
