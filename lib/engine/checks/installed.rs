//! Finds out, before any call is paid for, that a check needs a program that is not installed.

use anyhow::Result;

use super::{Command, Owner};
use crate::engine::folder::Folder;
use crate::error::{of_one_task, problem};
use crate::exec::process::which;
use crate::policy::proof::CommandRun;
use crate::policy::shell;
use crate::text::{self, re};

/// The exit code with which a shell says that it cannot find a program.
const NOT_FOUND: i32 = 127;
const MAX_COMMAND_BYTES: usize = 200;

/// The words that a shell knows by itself.
const BUILT_IN: [&str; 20] = [
    "[", "[[", ":", "cd", "echo", "exit", "false", "kill", "printf", "pwd", "read", "set", "test",
    "trap", "true", "type", "ulimit", "umask", "unset", "wait",
];
/// Matches what is left of an option or a redirection, such as `-n` or `2>`.
const NO_PROGRAM: &str = r"^[-<>0-9]";
/// Matches what lets a script do without a program or change its PATH, such as `||` or `export`.
const MAY_DO_WITHOUT: &str = r"\|\||[;(`=$\n]|(?:^|&& *)(?:\.|source|export|eval) ";

/// Fails if the command that has just `failed`, or any other of the check, lacks its program.
pub(super) fn refuse_if_missing(
    folder: &Folder,
    commands: &[Command],
    failed: &Command,
    run: &CommandRun,
) -> Result<()> {
    if run.exit_code == Some(NOT_FOUND) {
        for program in missing_programs(folder, failed) {
            if run.output.contains(&format!("{program}: ")) {
                return Err(not_installed(folder, failed, &program));
            }
        }
    }
    // An earlier failure must not hide a program that a later part of the check lacks.
    for command in commands {
        if !re!(MAY_DO_WITHOUT).is_match(&command.script)
            && let Some(program) = missing_programs(folder, command).pop()
        {
            return Err(not_installed(folder, command, &program));
        }
    }
    Ok(())
}

/// Returns the programs that a command names, and that cannot be found.
fn missing_programs(folder: &Folder, command: &Command) -> Vec<String> {
    let is_missing = |program: &String| {
        // A script in the project that is not there yet may be the worker's to write.
        let is_in_the_project = program.contains('/') && !program.starts_with('/');
        let is_built_in = BUILT_IN.contains(&&**program) || re!(NO_PROGRAM).is_match(program);
        let path = folder.exported_path();
        !is_in_the_project && !is_built_in && which(program, folder.root(), path).is_none()
    };
    let commands = shell::commands(&command.script).into_iter();
    let programs = commands.filter_map(|words| words.into_iter().next());
    programs.filter(is_missing).collect()
}

fn not_installed(folder: &Folder, command: &Command, program: &str) -> anyhow::Error {
    let is_a_worktree = folder.project.repo.git_dir != folder.project.repo.common_dir;
    let script = text::line(&command.script, MAX_COMMAND_BYTES);
    let error = problem(
        format!("the check `{script}` cannot run: `{program}` is not installed"),
        format!("install `{program}`, or correct the check"),
    );
    match command.owner {
        // The program may be one that the checkout has installed for itself.
        Owner::Project if is_a_worktree => problem(
            format!("in the worktree, {error}"),
            "install it or correct the check; if your checkout has it among its dependencies, \
             set `worktree_setup` to the command that installs those",
        ),
        Owner::Project | Owner::Item(_) | Owner::Setup => error,
        Owner::Task => of_one_task(error),
    }
}
