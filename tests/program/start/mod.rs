//! Getting started: installing Ralph, and making or adopting a project.

mod bash_tool;
mod doctor;
mod enable;
mod import;
mod install;
mod migrate;
mod setup;
