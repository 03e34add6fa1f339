//! Where the servers of a room keep their journals and locks.

use std::path::{Path, PathBuf};

/// The store of each server that a room can have at once. The first is the room's own.
pub fn stores(store: &Path) -> impl Iterator<Item = PathBuf> {
    [store.to_owned()]
        .into_iter()
        .chain((1_u32..).map(|slot| store.join(format!("servers/{slot}"))))
}

pub fn serving_lock(store: &Path, agent: &str) -> PathBuf {
    store.join(format!("serving/{agent}.lock"))
}
