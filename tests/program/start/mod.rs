//! Getting started: installing Ralph, and making or adopting a project.

mod bash_tool;
mod doctor;
mod enable;
mod first_guesses;
mod import;
mod install;
mod migrate;
mod plan;
mod plan_on_a_terminal;
mod setup;
