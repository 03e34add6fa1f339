//! `ralph-enable`: adopts an existing repository. It overwrites nothing and commits nothing.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use super::import::{document, outline};
use super::scaffold::{self, Item, Priority, Seed, Written};
use crate::error::problem;
use crate::exec::process::{self, Program, which};
use crate::journal::lines::{Line, Tone, quoted};
use crate::policy::errors::Errors;
use crate::policy::plan::Plan;
use crate::project::layout::Layout;
use crate::project::settings::Settings;
use crate::workspace::git::Git;
use crate::{files, text};

#[derive(Clone, Debug, PartialEq)]
pub enum Tasks {
    Beads,
    Github { label: String },
    Document(PathBuf),
}

impl Tasks {
    pub fn describe(&self, layout: &Layout) -> String {
        match self {
            Self::Beads => "beads".into(),
            Self::Github { label } => format!("the GitHub issues labelled {label}"),
            Self::Document(path) => layout.relative(path),
        }
    }

    /// The program that this source needs, if it is not installed.
    pub fn missing_program(&self, root: &Path) -> Option<&'static str> {
        let program = match self {
            Self::Beads => "bd",
            Self::Github { .. } => "gh",
            Self::Document(_) => return None,
        };
        which(program, root, None).is_none().then_some(program)
    }

    /// `limit` bounds a tracker's issues; 0 means all.
    pub async fn fetch(&self, root: &Path, limit: usize) -> Result<Vec<Item>> {
        let most = if limit == 0 { 100_000 } else { limit };
        let program = match self {
            Self::Document(path) => {
                return Ok(outline::items(
                    &document::read(&path.to_string_lossy())?.text,
                ));
            }
            Self::Beads => Program::default().with(&["bd", "list", "--json"]),
            Self::Github { label } => Program::default().with(&[
                "gh",
                "issue",
                "list",
                "--state",
                "open",
                "--label",
                label,
                "--limit",
                &most.to_string(),
                "--json",
                "number,title",
            ]),
        };
        let ran = process::capture(&program, root, Duration::from_secs(60)).await?;
        let issues = serde_json::from_str::<Option<Vec<Value>>>(&ran.stdout)
            .ok()
            .filter(|_| ran.code == Some(0));
        let issues = issues.ok_or_else(|| {
            problem(
                format!(
                    "`{}` gave no list of issues: {}",
                    program.words[0],
                    text::line(&ran.stderr, 300)
                ),
                "check that it works here and is signed in, or use `--from none`",
            )
        })?;
        let open = issues
            .into_iter()
            .flatten()
            .filter(|issue| issue["status"] != "closed");
        let items = open.filter_map(|issue| {
            Some(Item::new(format!(
                "[{}] {}",
                issue["id"]
                    .as_str()
                    .map_or_else(|| format!("#{}", issue["number"]), Into::into),
                issue["title"].as_str()?
            )))
        });
        Ok(items.take(most).collect())
    }
}

/// A requirements document that the repository seems to have.
pub fn find_document(root: &Path) -> Option<PathBuf> {
    let list = |folder: PathBuf| {
        std::fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
    };
    let places = ["docs", "specs", ".", "requirements"]
        .into_iter()
        .flat_map(|folder| list(root.join(folder)));
    let is_one = |path: &PathBuf| {
        text::re!(r"(?i)(?:^|[^a-z])(?:prd|requirements|spec).*\.md$")
            .is_match(&path.file_name().unwrap_or_default().to_string_lossy())
    };
    places
        .flat_map(|path| list(path.clone()).chain([path]))
        .filter(is_one)
        .min()
}

/// The sources of tasks that this repository has, the likeliest first.
pub async fn sources(root: &Path, label: &str) -> Vec<Tasks> {
    let on_github = Git::at(root, ["remote", "get-url", "origin"])
        .text()
        .await
        .is_ok_and(|url| url.contains("github.com"));
    let all = [
        root.join(".beads").exists().then_some(Tasks::Beads),
        on_github.then(|| Tasks::Github {
            label: label.into(),
        }),
        find_document(root).map(Tasks::Document),
    ];
    all.into_iter()
        .flatten()
        .filter(|source| source.missing_program(root).is_none())
        .collect()
}

pub fn is_enabled(layout: &Layout) -> bool {
    [layout.prompt(), layout.plan(), layout.agent_file()]
        .iter()
        .all(|name| layout.root.join(name).exists())
}

/// Runs a check once, and says how it stands today.
pub async fn try_check(root: &Path, check: &str, settings: &Settings) -> Result<Line> {
    let program = Program {
        env: settings.exports.clone(),
        ..Program::shell(check)
    };
    let (ran, name) = (
        process::capture(&program, root, settings.verify_timeout).await?,
        quoted(&[check]),
    );
    let output = format!("{}\n{}", ran.stdout, ran.stderr);
    let last = output
        .lines()
        .rfind(|line| !line.trim().is_empty())
        .map(|line| text::line(line, 200));
    let evidence = Some(Errors::of(&output).examples)
        .filter(|examples| !examples.is_empty())
        .unwrap_or(last.into_iter().collect());
    Ok(match ran.code {
        Some(0) => Line::new(Tone::Good, "Check", format!("{name} passes today")),
        Some(127) => Line::new(
            Tone::Bad,
            "Check",
            format!("{name} cannot run: a program is not installed"),
        )
        .with(evidence)
        .with(["install it, or correct `verify` in ralph.toml"]),
        Some(code) => Line::new(
            Tone::Caution,
            "Check",
            format!("{name} fails today (exit {code}); no finish stands until it passes"),
        )
        .with(evidence.iter().take(3)),
        None => Line::new(
            Tone::Caution,
            "Check",
            format!("{name} did not end within `verify_timeout`"),
        ),
    })
}

/// A plan that is there already gets the items that it lacks at its end.
pub fn write(layout: &Layout, seed: Seed, settings: &Settings) -> Result<Written> {
    let path = layout.root.join(layout.plan());
    if let Some(plan) = files::read(&path)? {
        let present = Plan::parse(&plan, &[]).items;
        let lines = seed
            .items
            .iter()
            .map(|item| (item, scaffold::one_line(&item.text)))
            .filter_map(|(item, text)| {
                let (mark, optional) = (
                    if item.done { 'x' } else { ' ' },
                    if item.priority == Priority::Optional {
                        " (optional)"
                    } else {
                        ""
                    },
                );
                (!present
                    .iter()
                    .any(|old| old.text.trim_end_matches(" (optional)") == text))
                .then(|| format!("- [{mark}] {text}{optional}\n"))
            });
        let lines: String = lines.collect();
        if !lines.is_empty() {
            files::rewrite(
                &path,
                &format!("{}\n\n## Imported\n\n{lines}", plan.trim_end()),
            )?;
        }
    }
    let goal = format!(
        "This is an existing project. Work through the plan in `{}`, in the style of the code that is there, and break nothing that works.",
        layout.plan()
    );
    scaffold::write(layout, &Seed { goal, ..seed }, settings)
}
