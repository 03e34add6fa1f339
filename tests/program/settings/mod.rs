//! Settings: where they come from, what is refused, and how they are documented.

mod errors;
mod help;
mod sources;
