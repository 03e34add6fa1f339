//! Writes a project's first files, and never over one that is there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::problem;
use crate::project::layout::{Layout, PLACEHOLDER, SETTINGS_FILES};
use crate::project::settings::{Settings, Source};
use crate::workspace::git::Git;
use crate::{files, templates, text};

/// The files that were written, and those that were there already.
pub struct Written {
    pub root: PathBuf,
    pub created: Vec<String>,
    pub kept: Vec<String>,
}

impl Written {
    pub fn at(root: &Path) -> Self {
        Self {
            root: root.into(),
            created: Vec::new(),
            kept: Vec::new(),
        }
    }

    pub fn file(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        if files::create(&self.root.join(name), content)? {
            &mut self.created
        } else {
            &mut self.kept
        }
        .push(name.into());
        Ok(())
    }

    pub fn template(&mut self, name: &str, template: &str, values: impl Serialize) -> Result<()> {
        self.file(name, templates::render(template, values)?)
    }

    /// `ralph.toml`, with the check, the tools, and the settings that were given as flags.
    pub fn settings(
        &mut self,
        checks: &[String],
        tools: &[String],
        settings: &Settings,
    ) -> Result<()> {
        let flags = settings.given.iter().filter(|(key, (_, source))| {
            *source == Source::Flag
                && ["worker", "command", "model", "effort", "calls_per_hour"].contains(key)
        });
        let carried: Vec<String> = flags
            .map(|(key, (value, _))| match *key {
                "command" => format!("{key} = {}", json!(text::shell_words(&settings.command))),
                _ => format!(
                    "{key} = {}",
                    value.parse::<u64>().map_or(json!(value), Into::into)
                ),
            })
            .collect();
        // The owner's own file is left alone. If it has no check, the weaker file beside it gets this one.
        let [weaker, usual] = SETTINGS_FILES;
        let has = |name: &str| self.root.join(name).exists();
        let name =
            if has(weaker) || (has(usual) && settings.verify.is_empty() && !checks.is_empty()) {
                weaker
            } else {
                usual
            };
        self.template(
            name,
            "project/ralph.toml",
            json!({ "checks": checks, "tools": tools, "carried": carried }),
        )
    }

    /// Makes the folder a repository with the new files as its first commit, unless it is one already.
    pub async fn commit(&self) -> Result<()> {
        if self.root.join(".git").exists() {
            return Ok(());
        }
        Git::at(&self.root, ["init", "-q"]).run().await?;
        Git::at(
            &self.root,
            ["--literal-pathspecs", "add", "-f", "--"]
                .into_iter()
                .chain(self.created.iter().map(String::as_str)),
        )
        .run()
        .await?;
        let commit = || {
            Git::at(
                &self.root,
                [
                    "commit",
                    "-q",
                    "--allow-empty",
                    "-m",
                    "Set up the project for Ralph",
                ],
            )
        };
        // A fresh machine has no git identity yet.
        if commit().succeeds().await {
            Ok(())
        } else {
            commit().as_ralph().run().await.map(drop)
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Priority {
    #[default]
    #[serde(alias = "High")]
    High,
    #[serde(alias = "Medium")]
    Medium,
    #[serde(alias = "Low")]
    Low,
    #[serde(alias = "Optional")]
    Optional,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Item {
    pub text: String,
    pub done_when: String,
    pub priority: Priority,
    #[serde(skip_deserializing)]
    pub done: bool,
    /// The numbers of the document's list entries that it takes care of.
    pub covers: Vec<usize>,
}

impl Item {
    pub fn new(text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }
}

/// What a project starts from. What is left empty becomes a blank for its owner to fill.
#[derive(Default)]
pub struct Seed {
    pub name: String,
    pub goal: String,
    pub items: Vec<Item>,
    pub checks: Vec<String>,
    pub tools: Vec<String>,
}

/// Text for one line of a plan, which can open no comment and is no blank.
pub(super) fn one_line(text: &str) -> String {
    text::line(text, 20_000)
        .replace("<!--", "&lt;!--")
        .replace(PLACEHOLDER, "[[ WRITE:")
}

pub fn write(layout: &Layout, seed: &Seed, settings: &Settings) -> Result<Written> {
    let mut items: Vec<Item> = seed
        .items
        .iter()
        .map(|item| Item {
            text: one_line(&item.text),
            done_when: one_line(&item.done_when),
            ..item.clone()
        })
        .collect();
    if items.is_empty() {
        items.push(Item::new(format!(
            "{PLACEHOLDER} the first small piece of work, and then a line for each further one]]"
        )));
    }
    let titles = [
        (Priority::High, "High Priority"),
        (Priority::Medium, "Medium Priority"),
        (Priority::Low, "Low Priority"),
        (Priority::Optional, "Optional"),
    ];
    let sections = titles.map(|(priority, title)| json!({ "title": title, "items": items.iter().filter(|item| item.priority == priority).collect::<Vec<_>>() }));
    let blank = format!(
        "{PLACEHOLDER} what to build, for whom, in which language, and how you will know that it is done]]"
    );
    let values = json!({
        "name": text::line(&seed.name, 200),
        "goal": if seed.goal.is_empty() { blank } else { seed.goal.trim().replace(PLACEHOLDER, "[[ WRITE:") },
        "base": layout.base,
        "plan": layout.plan(),
        "agent": layout.agent_file(),
        "checks": seed.checks,
        "sections": sections,
    });
    let mut written = Written::at(&layout.root);
    written.template(&layout.plan(), "project/fix_plan.md", &values)?;
    written.template(&layout.agent_file(), "project/AGENT.md", &values)?;
    if files::walk(&layout.own("specs")).is_empty() {
        written.template(
            &format!("{}specs/README.md", layout.base),
            "project/specs.md",
            (),
        )?;
    }
    written.settings(&seed.checks, &seed.tools, settings)?;
    written.template(&layout.prompt(), "project/PROMPT.md", &values)?;
    Ok(written)
}

/// The layout for a project in `folder`, which is made if need be: flat, unless the folder has a nested one.
pub fn new_folder(folder: &Path) -> Result<Layout> {
    if folder.as_os_str().is_empty() || folder.is_file() {
        return Err(problem(
            format!("`{}` cannot be a project's folder", folder.display()),
            "give the name of a new folder",
        ));
    }
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot create {}", folder.display()))?;
    let nested = Layout {
        root: folder.canonicalize()?,
        base: ".ralph/",
    };
    Ok(if nested.root.join(nested.prompt()).exists() {
        nested
    } else {
        Layout { base: "", ..nested }
    })
}

/// `ralph-setup`. `extra` are more files for the first commit.
pub async fn setup(
    folder: &Path,
    seed: Seed,
    settings: &Settings,
    extra: &[(&str, &[u8])],
) -> Result<Written> {
    let layout = new_folder(folder)?;
    let name = layout
        .root
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let mut written = Written::at(&layout.root);
    extra
        .iter()
        .try_for_each(|(name, content)| written.file(name, content))?;
    let own = write(
        &layout,
        &Seed {
            name: name.clone(),
            ..seed
        },
        settings,
    )?;
    written.created.extend(own.created);
    written.kept.extend(own.kept);
    if !written.created.iter().any(|name| name == "README.md") {
        written.file("README.md", format!("# {name}\n"))?;
    }
    written.commit().await.map(|()| written)
}
