//! Writes the first files of a project or a control room, and never over one that is there.

use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Serialize;

use crate::workspace::git::Git;
use crate::{files, templates};

const FIRST_COMMIT_MESSAGE: &str = "Set up the project for Ralph";

/// A record of the files that a command set out to write. Their names are relative to `root`.
pub struct Written {
    pub root: PathBuf,
    pub created: Vec<String>,
    /// The files that were there already, and were left as they were.
    pub kept: Vec<String>,
}

impl Written {
    /// Starts an empty record for the folder `root`.
    pub(crate) fn at(root: &Path) -> Self {
        Self {
            root: root.into(),
            created: Vec::new(),
            kept: Vec::new(),
        }
    }

    /// Writes the file `name`, unless it exists.
    pub(crate) fn file(&mut self, name: &str, content: impl AsRef<[u8]>) -> Result<()> {
        let is_new = files::create(&self.root.join(name), content)?;
        if is_new {
            self.created.push(name.into());
        } else {
            self.kept.push(name.into());
        }
        Ok(())
    }

    /// Writes the file `name` from an embedded template, unless it exists.
    pub(crate) fn template(
        &mut self,
        name: &str,
        template: &str,
        values: impl Serialize,
    ) -> Result<()> {
        self.file(name, templates::render(template, values)?)
    }

    /// Makes the folder a repository whose first commit holds the new files. A folder that is a
    /// repository already is left alone.
    pub(crate) async fn commit(&self) -> Result<()> {
        if self.root.join(".git").exists() {
            return Ok(());
        }
        Git::at(&self.root, ["init", "-q"]).run().await?;

        let mut add = vec!["--literal-pathspecs", "add", "-f", "--"];
        add.extend(self.created.iter().map(String::as_str));
        Git::at(&self.root, add).run().await?;

        let commit = ["commit", "-q", "--allow-empty", "--no-gpg-sign"];
        let commit = [&commit[..], &["-m", FIRST_COMMIT_MESSAGE]].concat();
        if !Git::at(&self.root, &commit).succeeds().await? {
            // A fresh machine has no git identity yet.
            Git::at(&self.root, &commit).as_ralph().run().await?;
        }
        Ok(())
    }
}
