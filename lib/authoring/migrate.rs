//! `ralph-migrate`: moves a flat project's Ralph files under `.ralph/`.
//!
//! Everything is copied before anything is removed, and the prompt, which decides the layout, is copied last. So the
//! project works at every moment, and a second run finishes what an interrupted one began.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Local;

use super::detect::detect;
use super::scaffold::write_settings;
use crate::error::problem;
use crate::globs;
use crate::project::layout::{GENERATED, Layout};
use crate::project::settings::Settings;
use crate::workspace::git::Git;
use crate::written::Written;
use crate::{files, text};

const CONTROL: [(&str, &str); 6] = [
    ("@fix_plan.md", "fix_plan.md"),
    ("fix_plan.md", "fix_plan.md"),
    (".ralph/@fix_plan.md", "fix_plan.md"),
    ("@AGENT.md", "AGENT.md"),
    (".ralph/@AGENT.md", "AGENT.md"),
    ("PROMPT.md", "PROMPT.md"),
];

pub struct Migrated {
    pub moved: Vec<String>,
    pub backup: Option<PathBuf>,
    pub written: Written,
}

/// The text with the paths of the moved files as they now are. Mending it twice changes nothing more.
fn mend(text: &str, specs_moved: bool) -> String {
    let paths = text::re!(
        r"(^|[^\w./@-])(?:\./)?(?:\.ralph/@|(@?))(fix_plan\.md|AGENT\.md|PROMPT\.md|specs/)"
    );
    let mended = paths.replace_all(text, |found: &regex::Captures| {
        match (&found[3], found.get(2).is_some_and(|mark| mark.is_empty())) {
            ("specs/", _) if !specs_moved => found[0].to_owned(),
            // A plain AGENT.md is the project's own.
            ("AGENT.md", true) => found[0].to_owned(),
            (name, _) => format!("{}.ralph/{name}", &found[1]),
        }
    });
    mended.into_owned()
}

/// `specs/` is Ralph's if the prompt names it, it holds only documents, and nothing else in the project refers to it.
async fn specs_are_ralphs(root: &Path, prompt: &str) -> bool {
    let only_documents = files::walk(&root.join("specs"))
        .iter()
        .all(|path| text::re!(r"(?i)\.(?:md|txt|gitkeep)$").is_match(&path.to_string_lossy()));
    let search = [
        "grep",
        "--no-index",
        "--exclude-standard",
        "-qIF",
        "specs/",
        "--",
        ":!specs",
        ":!logs",
        ":!.ralph*",
        ":!PROMPT.md",
        ":!*fix_plan.md",
        ":(exclude)@AGENT.md",
        ":!ralph.toml",
    ];
    prompt.contains("specs/")
        && only_documents
        && matches!(Git::at(root, search).succeeds().await, Ok(false))
}

fn generated(root: &Path) -> Result<Vec<String>> {
    let globs = globs::glob_set(&GENERATED.map(|pattern| format!("/{pattern}")))
        .map_err(anyhow::Error::msg)?;
    let entries = ["", "logs/"].into_iter().flat_map(|folder| {
        fs::read_dir(root.join(folder))
            .into_iter()
            .flatten()
            .flatten()
            .map(move |entry| format!("{folder}{}", entry.file_name().to_string_lossy()))
    });
    // A project may have files of these names itself.
    let is_ralphs = |name: &String| match name.as_str() {
        "status.json" => files::tail(&root.join(name), 1 << 20).contains("loop_count"),
        "progress.json" => text::re!(r#""status": *"(?:executing|completed|failed)""#)
            .is_match(&files::tail(&root.join(name), 4096)),
        _ => root.join(name).is_file(),
    };
    Ok(entries
        .filter(|name| globs.is_match(name))
        .filter(is_ralphs)
        .collect())
}

/// `None` if there is no project of Ralph's in `root`.
pub async fn migrate(root: &Path, settings: &Settings) -> Result<Option<Migrated>> {
    let nested = Layout {
        root: root.into(),
        base: ".ralph/",
    };
    let Some(prompt) =
        files::read(&root.join("PROMPT.md"))?.or(files::read(&nested.own("PROMPT.md"))?)
    else {
        return Ok(None);
    };
    let is_flat = CONTROL
        .iter()
        .any(|(from, _)| root.join(from).is_file() && !from.starts_with(".ralph/"));
    // A plain AGENT.md is the project's own, unless the prompt has no other.
    let has_plain_agent_file = prompt.contains("@AGENT.md")
        && !root.join("@AGENT.md").exists()
        && root.join("AGENT.md").is_file()
        && is_flat;
    let moves_specs = is_flat && specs_are_ralphs(root, &prompt).await;
    let specs_moved = moves_specs || (nested.own("specs").exists() && !root.join("specs").exists());
    let specs = files::walk(&root.join("specs"))
        .into_iter()
        .filter(|_| moves_specs)
        .map(|path| nested.relative(&path));
    let mut moves: Vec<(String, String)> = specs
        .chain(generated(root)?)
        .map(|name| (name.clone(), name))
        .collect();
    moves.extend(
        CONTROL
            .into_iter()
            .filter(|(from, _)| root.join(from).is_file())
            .map(|(from, to)| (from.into(), to.into())),
    );

    moves.extend(has_plain_agent_file.then(|| ("AGENT.md".into(), "AGENT.md".into())));

    let is_control = |to: &str| CONTROL.iter().any(|(_, name)| *name == to);
    let mended = |path: &Path| {
        files::check_lossless(path)
            .and_then(|_| files::read(path))
            .map(|text| text.map(|text| mend(&text, specs_moved)))
    };
    for (from, to) in moves
        .iter()
        .filter(|(_, to)| is_control(to) || to.starts_with("specs/"))
    {
        let own = mended(&root.join(from))?;
        if nested.own(to).exists() && mended(&nested.own(to))? != own {
            return Err(problem(
                format!("{from} and .ralph/{to} both exist, and differ; nothing was moved"),
                "remove the one that is out of date, and run `ralph-migrate` again",
            ));
        }
    }
    let backup = (!moves.is_empty()).then(|| {
        root.join(format!(
            ".ralph_backup_{}",
            Local::now().format("%Y%m%d_%H%M%S")
        ))
    });
    if let Some(backup) = &backup {
        files::create(&backup.join(".gitignore"), "*\n")?;
        moves.iter().try_for_each(|(from, _)| {
            files::create(&backup.join(from), fs::read(root.join(from))?).map(drop)
        })?;
    }
    let (mut written, detected) = (Written::at(root), detect(root));
    write_settings(&mut written, &detected.checks, &detected.tools, settings)?;
    for (from, to) in &moves {
        let content = if is_control(to) {
            mended(&root.join(from))?.unwrap_or_default().into()
        } else {
            fs::read(root.join(from))?
        };
        files::create(&nested.own(to), content)?;
    }
    let naming_the_prompt = [".ralphrc", "ralph.toml"]
        .into_iter()
        .filter(|_| settings.prompt.is_some())
        .map(|name| root.join(name));
    for path in [nested.own("PROMPT.md")]
        .into_iter()
        .chain(naming_the_prompt)
    {
        if let Some(text) = files::read(&path)?.filter(|text| mend(text, specs_moved) != *text) {
            files::rewrite(&path, &mend(&text, specs_moved))?;
        }
    }
    for (from, _) in &moves {
        files::remove(root, &root.join(from))?;
    }
    Ok(Some(Migrated {
        moved: moves.into_iter().map(|(from, _)| from).collect(),
        backup,
        written,
    }))
}
