//! Working with a forge, on a real Gitea and on a scripted GitHub.

mod client;
mod doctor;
mod faults;
mod issues;
mod merging;
mod pull_requests;
mod rounds;
mod runners;
mod trust;
mod workflow;
