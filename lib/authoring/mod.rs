//! Getting started: makes and adopts projects, imports documents, and keeps a control room's papers.

pub mod decompose;
pub mod demo;
pub mod detect;
pub mod doctor;
pub mod enable;
pub mod import;
pub mod migrate;
pub mod scaffold;
