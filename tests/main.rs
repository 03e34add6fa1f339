//! One test binary, so that the library is linked once.

mod kit;
mod program;
mod real;
mod release;
mod simulation;
