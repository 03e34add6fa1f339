//! Where finished work goes.

pub mod worktree;
