//! Calls to the worker: how they start, continue, fail, and are limited.

mod cut_off;
mod failures;
mod limits;
mod sessions;
mod workers;
