//! Takes an earlier piece of work out of a tree, and leaves the later work in it.

use std::collections::HashMap;
use std::path::Path;

use anyhow::Result;

use super::editing::REGULAR_FILE;
use super::{Change, Edit, Workspace};
use crate::policy::hunks::{self, Hunk};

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
