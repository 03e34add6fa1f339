//! `ralph-migrate`: moves a flat project's Ralph files under `.ralph/`.
//!
//! Everything is copied before anything is removed, and the prompt, which decides the layout, is
//! copied after the plan and the specs. So the project works at every moment, and a second run
//! finishes what an interrupted one began.

mod moves;
mod references;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use chrono::Local;

use self::moves::{FileKind, Move};
use self::references::Specs;
use super::detect::detect;
use super::scaffold::write_settings;
use crate::error::problem;
use crate::files;
use crate::project::layout::NESTED;
use crate::project::settings::Settings;
use crate::written::Written;

const PROMPT: &str = "PROMPT.md";
/// The files of settings that may name the prompt by its path.
const SETTINGS_FILES: [&str; 2] = [".ralphrc", "ralph.toml"];

/// What a migration did.
pub struct Migrated {
    /// The old paths of the files that were moved.
    pub moved: Vec<String>,
    /// The folder that holds their originals, if any were moved.
    pub backup: Option<PathBuf>,
    /// The file of settings that the project got, or had.
    pub written: Written,
}

/// Migrates the project at `root`. Returns `None` if there is no project of Ralph's.
pub async fn migrate(root: &Path, settings: &Settings) -> Result<Option<Migrated>> {
    let flat_prompt = files::read(&root.join(PROMPT))?;
    let nested_prompt = files::read(&root.join(NESTED).join(PROMPT))?;
    let Some(prompt) = flat_prompt.or(nested_prompt) else {
        return Ok(None);
    };
    let migration = Migration::plan(root, &prompt).await?;
    migration.check_for_conflicts()?;
    let backup = migration.back_up()?;

    let detected = detect(root);
    let mut written = Written::at(root);
    write_settings(&mut written, &detected.checks, &detected.tools, settings)?;

    migration.copy()?;
    migration.update_in_place(&root.join(NESTED).join(PROMPT))?;
    if settings.prompt.is_some() {
        for name in SETTINGS_FILES {
            migration.update_in_place(&root.join(name))?;
        }
    }
    migration.remove_originals()?;

    let moved = migration.moves.into_iter().map(|file| file.from).collect();
    Ok(Some(Migrated {
        moved,
        backup,
        written,
    }))
}

/// All that is to be done to one project.
struct Migration<'a> {
    root: &'a Path,
    moves: Vec<Move>,
    /// Where `specs/` is when the migration is over.
    specs: Specs,
}

impl<'a> Migration<'a> {
    async fn plan(root: &'a Path, prompt: &str) -> Result<Self> {
        let moves_specs = moves::takes_specs(root, prompt).await;
        let moved_earlier =
            root.join(NESTED).join("specs").exists() && !root.join("specs").exists();
        let specs = if moves_specs || moved_earlier {
            Specs::Nested
        } else {
            Specs::AtRoot
        };

        let mut moves = Vec::new();
        if moves_specs {
            moves.extend(moves::specs(root));
        }
        moves.extend(moves::generated_files(root)?);
        moves.extend(moves::control_files(root, prompt));
        Ok(Self { root, moves, specs })
    }

    fn source_of(&self, file: &Move) -> PathBuf {
        self.root.join(&file.from)
    }

    fn target_of(&self, file: &Move) -> PathBuf {
        self.root.join(NESTED).join(&file.to)
    }

    /// Refuses to go on if a file that a person wrote is in both places, with two texts.
    fn check_for_conflicts(&self) -> Result<()> {
        for file in &self.moves {
            if file.kind == FileKind::Generated {
                continue;
            }
            let text = self.read_updated(&self.source_of(file))?;
            let target = self.target_of(file);
            if target.exists() && self.read_updated(&target)? != text {
                let Move { from, to, .. } = file;
                return Err(problem(
                    format!("{from} and .ralph/{to} both exist, and differ; nothing was moved"),
                    "remove the one that is out of date, and run `ralph-migrate` again",
                ));
            }
        }
        Ok(())
    }

    /// Copies the originals into a new folder that git ignores, and returns that folder.
    fn back_up(&self) -> Result<Option<PathBuf>> {
        if self.moves.is_empty() {
            return Ok(None);
        }
        let time = Local::now().format("%Y%m%d_%H%M%S");
        let backup = self.root.join(format!(".ralph_backup_{time}"));
        files::create(&backup.join(".gitignore"), "*\n")?;
        for file in &self.moves {
            files::create(&backup.join(&file.from), fs::read(self.source_of(file))?)?;
        }
        Ok(Some(backup))
    }

    /// Copies each file to its new place, unless it is there already.
    fn copy(&self) -> Result<()> {
        for file in &self.moves {
            let source = self.source_of(file);
            let content = match file.kind {
                FileKind::Control => self.read_updated(&source)?.unwrap_or_default().into_bytes(),
                FileKind::Spec | FileKind::Generated => fs::read(source)?,
            };
            files::create(&self.target_of(file), content)?;
        }
        Ok(())
    }

    fn remove_originals(&self) -> Result<()> {
        for file in &self.moves {
            files::remove(self.root, &self.source_of(file))?;
        }
        Ok(())
    }

    /// Returns a file's text with the new paths in it. It is an error if it is not valid text.
    fn read_updated(&self, path: &Path) -> Result<Option<String>> {
        files::check_lossless(path)?;
        let text = files::read(path)?;
        Ok(text.map(|text| references::update(&text, self.specs)))
    }

    /// Writes the new paths into a file, if it exists and has any of the old ones.
    fn update_in_place(&self, path: &Path) -> Result<()> {
        let Some(text) = files::read(path)? else {
            return Ok(());
        };
        let updated = references::update(&text, self.specs);
        if updated == text {
            return Ok(());
        }
        files::rewrite(path, &updated)
    }
}
