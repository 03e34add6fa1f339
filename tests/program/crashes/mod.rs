//! Nothing is lost, whatever is killed or damaged, and nothing is left running.

mod damage;
mod detached;
mod kills;
mod signals;
