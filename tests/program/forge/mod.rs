//! Working with a forge, on a real Gitea and on a scripted GitHub.

mod client;
