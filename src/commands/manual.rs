//! The commands that document the command line: the full help, completions and man pages.

use std::path::Path;

use anyhow::{Context, Result};
use clap::CommandFactory;
use clap_complete::Shell;

use crate::args::{self, Cli};
use crate::exit;
use crate::view::console::out;

/// `ralph --help-all`: lists every command and setting.
pub fn help_all() -> Result<u8> {
    out(args::full_command().render_help());
    Ok(exit::SUCCESS)
}

/// `ralph import` with no document: prints its help, which the bash tool does not count as an
/// error.
pub fn import_help() -> Result<u8> {
    let ralph = Cli::command();
    let import = ralph.find_subcommand("import").context("no such command")?;
    out(import.clone().bin_name("ralph import").render_help());
    Ok(exit::SUCCESS)
}

/// `ralph completions`: prints a shell's completion script.
pub fn completions(shell: Shell) -> Result<u8> {
    // The generator panics on a closed pipe, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::full_command(), "ralph", &mut script);
    out(String::from_utf8_lossy(&script));
    Ok(exit::SUCCESS)
}

/// `ralph man`: writes the man pages into a folder.
pub fn man_pages(folder: &Path) -> Result<u8> {
    let cannot_write = || format!("cannot write into {}", folder.display());
    std::fs::create_dir_all(folder).with_context(cannot_write)?;
    clap_mangen::generate_to(args::full_command(), folder).with_context(cannot_write)?;
    Ok(exit::SUCCESS)
}
