//! Shares what is known of a subscription's quota with the runs of other projects.
//!
//! The latest report on each account lies in a file of the user's state directory.

use std::path::PathBuf;

use anyhow::Result;
use chrono::Utc;

use super::job::Job;
use crate::files;
use crate::policy::event::Event;
use crate::policy::quota::Quota;
use crate::wording::Notice;
use crate::workspace::git::users_state_folder;

/// Records what one of the job's own calls has reported, and passes it on.
pub(super) fn report(job: &Job, quota: Quota) -> Result<()> {
    let is_own = true;
    job.record(Event::QuotaSeen { quota, is_own })?;
    let run = job.run.state().run.quota;
    let allows_overage = job.run.state().run.start.quota.allows_overage;
    if allows_overage && run.latest.is_on_overage(Utc::now()) {
        job.run.warn_once(job.id(), &Notice::OnOverage)?;
    }
    match file_of(job) {
        Some(file) => files::publish(&file, serde_json::to_vec(&run.latest)?),
        None => Ok(()),
    }
}

/// Records the latest report of any other run, if it is news.
pub(super) fn take_in_the_reports_of_others(job: &Job) -> Result<()> {
    let json = file_of(job).and_then(|file| std::fs::read(file).ok());
    let Some(quota) = json.and_then(|json| serde_json::from_slice::<Quota>(&json).ok()) else {
        return Ok(());
    };
    let known_since = job.run.state().run.quota.latest.seen_at;
    if quota.seen_at > known_since {
        let is_own = false;
        job.record(Event::QuotaSeen { quota, is_own })?;
    }
    Ok(())
}

fn file_of(job: &Job) -> Option<PathBuf> {
    let name = format!("{:016x}.json", job.worker.subscription()?);
    Some(users_state_folder()?.join("quota").join(name))
}
