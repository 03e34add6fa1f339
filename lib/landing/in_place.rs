//! The work is done in the project's own folder, and stays there.

use anyhow::Result;
use async_trait::async_trait;

use super::{Landed, Landing, Place};
use crate::policy::event::Finish;
use crate::project::Project;

pub struct InPlace;

#[async_trait(?Send)]
impl Landing for InPlace {
    async fn open(&self, task: &str, project: &Project) -> Result<Place> {
        Ok(Place {
            task: task.to_owned(),
            project: project.clone(),
            worktree: None,
            notices: Vec::new(),
            unjudged_since: None,
            last_finish: None,
        })
    }

    async fn land(&self, _place: &Place, _finish: &Finish) -> Result<Landed> {
        Ok(Landed::InPlace)
    }
}
