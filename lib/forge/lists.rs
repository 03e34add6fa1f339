//! Reads lists that come in pages.
//!
//! Pages are asked for by number. The URL in a `Link` header is never used: Gitea builds it from
//! its own idea of its address, and the token must not follow it elsewhere.

use std::collections::HashSet;

use serde::de::DeserializeOwned;
use serde_json::Value;

use super::client::Client;
use super::reply::Reply;
use super::{ForgeError, Result};
use crate::policy::forge::Kind;

const MAX_PAGES: usize = 200;

/// How to know that a list has ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum End {
    /// A page has no link to a next one.
    NoLink,
    /// A page brings nothing new. Some of Gitea's lists have no links, and some of those come whole
    /// unless a page is named.
    NothingNew,
}

impl Client {
    /// Reads every page of a list at a path below the repository.
    pub async fn list<T: DeserializeOwned>(&self, path: &str, end: End) -> Result<Vec<T>> {
        self.list_in(path, None, end).await
    }

    /// Does the same for a list that may be one field of an object.
    pub async fn list_in<T: DeserializeOwned>(
        &self,
        path: &str,
        field: Option<&str>,
        end: End,
    ) -> Result<Vec<T>> {
        let mut seen = HashSet::new();
        let mut items = Vec::new();
        for number in 1..=MAX_PAGES {
            let reply = self.page(path, number).await?;
            let count_before = items.len();
            for item in items_of(&reply, field)? {
                // An item comes twice if a new one pushes it on to the next page.
                if seen.insert(item["id"].to_string()) {
                    items.push(serde_json::from_value(item).map_err(|_| reply.unexpected())?);
                }
            }
            let has_ended = match end {
                End::NoLink => !reply.has_next_page(),
                End::NothingNew => items.len() == count_before,
            };
            if has_ended {
                return Ok(items);
            }
        }
        Err(ForgeError::Refused {
            status: 413,
            message: format!("a list has more than {MAX_PAGES} pages"),
        })
    }

    /// Reads one page, as large as the forge allows. The first has the number 1.
    pub async fn page(&self, path: &str, number: usize) -> Result<Reply> {
        const PAGE_SIZE: usize = 100;

        let mut url = self.url_with_size(path, PAGE_SIZE);
        if number > 1 {
            url += &format!("&page={number}");
        }
        self.fetch(&url).await
    }

    /// Returns the URL of a list's first `size` items.
    pub fn url_with_size(&self, path: &str, size: usize) -> String {
        let separator = if path.contains('?') { '&' } else { '?' };
        let parameter = match self.location.kind {
            Kind::GitHub => "per_page",
            Kind::Gitea => "limit",
        };
        self.url(&format!("{path}{separator}{parameter}={size}"))
    }
}

fn items_of(reply: &Reply, field: Option<&str>) -> Result<Vec<Value>> {
    let mut json: Value = reply.json()?;
    if let Some(field) = field {
        json = json.get_mut(field).map(Value::take).unwrap_or_default();
    }
    match json {
        Value::Array(items) => Ok(items),
        // This is how Gitea writes some empty lists.
        Value::Null => Ok(Vec::new()),
        _ => Err(reply.unexpected()),
    }
}
