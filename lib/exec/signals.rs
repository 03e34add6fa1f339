//! Counts Ctrl-C, SIGTERM and a closed terminal. The first asks everything to end; the second forces it.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::signal::unix::{SignalKind, signal};

static RECEIVED: AtomicU32 = AtomicU32::new(0);

pub fn received() -> u32 {
    RECEIVED.load(Ordering::Relaxed)
}

/// From here on these signals no longer end the process: whoever calls this must watch [`received`].
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        let hangup = (!super::os::ignores_hangup()).then(SignalKind::hangup);
        let kinds = [SignalKind::interrupt(), SignalKind::terminate()]
            .into_iter()
            .chain(hangup);
        for mut stream in kinds.filter_map(|kind| signal(kind).ok()) {
            tokio::spawn(async move {
                while stream.recv().await.is_some() {
                    RECEIVED.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
    });
}
