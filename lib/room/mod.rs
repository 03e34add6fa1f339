//! The control room: a folder that describes a team of agents, and the task bus between them.

pub mod backup;
pub mod check;
pub mod compose;
pub mod desk;
pub mod letter;
pub mod mailbox;
mod registry;
pub mod servers;
pub mod setup;

pub use self::registry::{Agent, REGISTRY, Registry, Room, is_name};
