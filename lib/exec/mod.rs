//! Running other programs, so that none of them outlives Ralph.

pub mod keeper;
mod os;
pub mod process;
pub mod sandbox;
pub mod signals;
