//! How a run ends: a finish must be proven, and a run that gets nowhere stops early.

mod breaker;
mod gate;
mod progress;
mod review;
mod suspects;
