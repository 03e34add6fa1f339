//! Takes an earlier piece of work out of a tree, and leaves the later work in it.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::editing::REGULAR_FILE;
use super::{Change, Edit, Workspace};
use crate::policy::hunks::{self, Hunk};

const CRLF: &[u8] = b"\r\n";

pub enum TakenOut {
    Tree(String),
    /// Later work has changed the very same lines of these files.
    Entangled(Vec<String>),
}

impl Workspace {
    /// Returns `tree` without the work that led from `before` to `after`.
    pub async fn take_out(&self, before: &str, after: &str, tree: &str) -> Result<TakenOut> {
        let mut work = self.changes(before, after).await?;
        work.retain(|change| self.is_work(&change.path));
        let later = self.changes(after, tree).await?;
        let later: HashMap<&Path, &Change> =
            later.iter().map(|one| (&*one.raw_path, one)).collect();

        let mut edits = Vec::new();
        let mut entangled = Vec::new();
        for change in &work {
            match later.get(&*change.raw_path) {
                None => edits.push(Edit::undoing(change)),
                Some(later) if later.new == change.old => {}
                Some(later) => match self.without(change, later).await? {
                    Some(content) => edits.push(self.edit_to(later, &content).await?),
                    None => entangled.push(change.path.clone()),
                },
            }
        }
        if !entangled.is_empty() {
            return Ok(TakenOut::Entangled(entangled));
        }
        self.edited(tree, &edits).await.map(TakenOut::Tree)
    }

    /// Changes the files on disk from the snapshot `from` to `to`. Each keeps its permissions and
    /// its kind of line end. A file that differs from `from` is left alone, so this can be done again.
    pub async fn move_files(&self, from: &str, to: &str) -> Result<()> {
        let on_disk = |change: &Change| self.repo.root.join(&change.raw_path);
        let mut since = self.changes(from, &self.snapshot().await?).await?;
        // A kill may have left a file that is missing or empty.
        since.retain(|change| on_disk(change).metadata().is_ok_and(|file| file.len() > 0));
        let since: HashSet<&Path> = since.iter().map(|change| &*change.raw_path).collect();
        let mut changes = self.changes(from, to).await?;
        changes.retain(|change| !since.contains(&*change.raw_path));
        changes.retain(|change| change.new.is_some() || on_disk(change).symlink_metadata().is_ok());

        let mut forms = Vec::new();
        for change in &changes {
            let path = on_disk(change);
            let keeps_its_mode = change.old_mode == change.new_mode;
            if keeps_its_mode && change.new_mode.starts_with(REGULAR_FILE) && path.is_file() {
                let stored = change.old.as_deref().unwrap_or_default();
                let stored = self.git(["cat-file", "blob", stored]).run().await?;
                let git_drops_crlf = has_crlf(&fs::read(&path)?) && !has_crlf(&stored);
                forms.push((path.metadata()?.permissions(), git_drops_crlf, path));
            }
        }
        self.restore(to, &changes).await?;
        for (permissions, git_drops_crlf, path) in forms {
            let content = fs::read(&path)?;
            if git_drops_crlf && !has_crlf(&content) {
                let lines: Vec<&[u8]> = content.split(|byte| *byte == b'\n').collect();
                fs::write(&path, lines.join(CRLF))?;
            }
            fs::set_permissions(path, permissions)?;
        }
        Ok(())
    }

    /// Returns a file with its `later` change and without the `work`, if the two are apart.
    async fn without(&self, work: &Change, later: &Change) -> Result<Option<Vec<u8>>> {
        let (Some(middle), Some(last)) = (&work.new, &later.new) else {
            return Ok(None);
        };
        let modes = [&work.new_mode, &later.new_mode];
        if !modes.iter().all(|mode| mode.starts_with(REGULAR_FILE)) {
            return Ok(None);
        }
        // A file that the work has made was empty before it.
        let first = match &work.old {
            Some(id) => id.clone(),
            None => self.git(["hash-object", "-w", "--stdin"]).text().await?,
        };
        let read = async |id: &str| self.git(["cat-file", "blob", id]).run().await;
        let versions = [read(middle).await?, read(&first).await?, read(last).await?];
        if versions.iter().any(|content| content.contains(&0)) {
            return Ok(None);
        }
        let undoing = self.hunks(middle, &first).await?;
        let going_on = self.hunks(middle, last).await?;
        let [middle, first, last] = &versions;
        Ok(hunks::merge(middle, (first, &undoing), (last, &going_on)))
    }

    async fn hunks(&self, from: &str, to: &str) -> Result<Vec<Hunk>> {
        let diff = self.git(["diff", "-U0", "--inter-hunk-context=0", "--text"]);
        let diff = diff.args(["--no-color", "--no-ext-diff", "--no-textconv", from, to]);
        Ok(hunks::parse(&diff.text().await?))
    }
}

fn has_crlf(content: &[u8]) -> bool {
    content.windows(CRLF.len()).any(|pair| pair == CRLF)
}
