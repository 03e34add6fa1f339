//! Keeps a long list between polls, and reads it again only when the repository has changed.
//!
//! Two cheap requests stand for the list. The repository's latest changes show all but a deletion.
//! The list's length shows that, where a forge gives it. If it does not, a deleted issue stays in
//! the list until something else changes.

use std::cell::RefCell;

use chrono::TimeDelta;
use serde::de::DeserializeOwned;

use super::Result;
use super::client::Client;
use super::dialect::Dialect;
use super::lists::End;
use crate::policy::Time;
use crate::text::digest;

/// A change gets its time a moment before it can be seen.
const OVERLAP: TimeDelta = TimeDelta::seconds(2);

pub(super) struct Watched<T>(RefCell<Option<Snapshot<T>>>);

#[derive(Clone)]
struct Snapshot<T> {
    items: Vec<T>,
    /// A digest of the list's path, its length and its first item.
    outline: u64,
    since: Time,
    /// A digest of what had changed after `since`, just before the list was read.
    changes: u64,
}

impl<T: Clone + DeserializeOwned> Watched<T> {
    pub fn new() -> Self {
        Self(RefCell::new(None))
    }

    pub async fn read(
        &self,
        client: &Client,
        dialect: &impl Dialect,
        path: &str,
    ) -> Result<Vec<T>> {
        let first = client.fetch(&client.url_with_size(path, 1)).await?;
        // With one item to a page, the link to the last page gives the length.
        let links = first.header("link").unwrap_or_default();
        let outline = digest([path.as_bytes(), links.as_bytes(), &first.body].concat());

        let kept = self.0.borrow().clone();
        if let Some(kept) = kept
            && kept.outline == outline
            && kept.changes == dialect.digest_of_changes(kept.since).await?
        {
            return Ok(kept.items);
        }

        // The digests are older than the list, so a change while it is read shows at the next poll.
        let since = first.time() - OVERLAP;
        let changes = dialect.digest_of_changes(since).await?;
        let items: Vec<T> = client.list(path, End::NoLink).await?;
        self.0.replace(Some(Snapshot {
            items: items.clone(),
            outline,
            since,
            changes,
        }));
        Ok(items)
    }
}
