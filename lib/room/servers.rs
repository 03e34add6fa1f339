//! Where the servers of a room keep their journals and locks.
//!
//! A server is one process of `ralph room serve`. Several may work a room at once, so each takes
//! a store of its own: a folder for its journal and its locks.

use std::iter;
use std::path::{Path, PathBuf};

/// Returns the stores that a room's servers can take, without end. The first is `store`, the
/// room's own.
pub fn stores(store: &Path) -> impl Iterator<Item = PathBuf> {
    let further = (1_u32..).map(|number| store.join(format!("servers/{number}")));
    iter::once(store.to_owned()).chain(further)
}

/// Returns the path of the lock that the server at `store` holds while it serves `agent`.
pub fn serving_lock(store: &Path, agent: &str) -> PathBuf {
    store.join(format!("serving/{agent}.lock"))
}
