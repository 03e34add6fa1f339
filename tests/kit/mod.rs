//! The kit that the whole-program tests and the benchmarks share.
//!
//! A test makes a [`World`], which is a folder, a home and a PATH of its own. It scripts the fake
//! worker, runs Ralph's real binaries there, and checks what a user could see:
//!
//! ```ignore
//! let world = World::project();
//! world.on_call(1, "touch a b; tick; tick; tick; finished");
//! world.on_call(2, "touch c; finished");
//!
//! world.run(exit::OK, "ralph");
//!
//! assert_has(&world.prompt(2), &["FAIL: c is missing"]);
//! ```
//!
//! The words that a worker's script can use (`step`, `tick`, `finished`, `gate` and the others) are
//! shell functions, which the file `fake-claude` defines and explains.

pub mod documents;
pub mod exit;
pub mod forge;
pub mod http;
pub mod model;
pub mod ntfy;
pub mod terminal;

mod assertions;
mod commands;
mod processes;
mod projects;
mod runners;
mod running;
mod snapshots;
mod tools;
mod worker;
mod world;

#[allow(unused_imports, reason = "the benchmarks use only a part of the kit")]
pub use self::{
    assertions::{assert_fields, assert_has, assert_lacks, column, json_lines, until},
    commands::RALPH,
    processes::kills,
    projects::{CHECK, PLAN},
    runners::Runner,
    running::Running,
    tools::{find_tool, skip},
    world::World,
};
