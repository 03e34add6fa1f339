//! Counts the requests to stop at once: Ctrl-C, SIGTERM, a closed terminal and `ralph stop --now`.
//!
//! The first request asks everything that is running to end. The second forces it.

use std::sync::Once;
use std::sync::atomic::{AtomicU32, Ordering};

use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::Notify;

use super::os;

static REQUESTS: AtomicU32 = AtomicU32::new(0);
static ON_REQUEST: Notify = Notify::const_new();

/// The error of work that was given up because of a request to stop.
///
/// [`anyhow::Error::is`] finds it through any context that was added on the way up.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("interrupted by a request to stop")]
pub struct Interrupted;

/// Counts one request to stop, just as a signal does.
pub fn request() {
    REQUESTS.fetch_add(1, Ordering::SeqCst);
    ON_REQUEST.notify_waiters();
}

/// Returns how many requests this process has had.
pub fn requests() -> u32 {
    REQUESTS.load(Ordering::SeqCst)
}

/// Waits until there has been a request.
pub async fn requested() {
    // The waiter is made first, so that a request between these two steps still wakes it.
    let next_request = ON_REQUEST.notified();
    if requests() == 0 {
        next_request.await;
    }
}

/// Turns SIGINT, SIGTERM and SIGHUP into requests. Under `nohup`, SIGHUP stays ignored.
///
/// These signals then no longer end the process, so the caller must watch [`requests`].
pub fn listen() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| {
        count_as_request(SignalKind::interrupt());
        count_as_request(SignalKind::terminate());
        if !os::ignores_hangup() {
            count_as_request(SignalKind::hangup());
        }
    });
}

fn count_as_request(kind: SignalKind) {
    let Ok(mut arrivals) = signal(kind) else {
        return;
    };
    tokio::spawn(async move {
        while arrivals.recv().await.is_some() {
            request();
        }
    });
}
