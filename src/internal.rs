//! The hidden commands with which Ralph starts itself.
//!
//! They are recognised before the parser is built, because some of them run at every tool call.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use ralph::authoring::demo;
use ralph::engine::tool_hook;
use ralph::exec::keeper;
use ralph::workspace::swap;

use crate::view::console::{err, out};
use crate::view::wording::English;
use crate::{exit, launch, runtime};

/// Runs a call or a check, and ends all its processes when Ralph goes away.
const KEEPER: &str = "__keeper";
/// Ends what git has left running when Ralph goes away.
const GIT_KEEPER: &str = "__git-keeper";
/// Puts back the files of a trial when Ralph goes away.
const SWAP_KEEPER: &str = "__swap-keeper";
/// Answers one of the worker's hooks.
const HOOK: &str = "__hook";
/// Plays the worker in `ralph demo`.
pub const DEMO_WORKER: &str = "__demo-worker";

/// Carries out a hidden command, and returns its exit code. Returns `None` for any other words.
pub fn run(words: &[OsString]) -> Option<Result<u8>> {
    let (command, arguments) = words.split_first()?;
    let result = match (command.to_str()?, arguments) {
        (KEEPER, [input, marker, program @ ..]) if !program.is_empty() => {
            Ok(keep(Path::new(input), marker, program))
        }
        (GIT_KEEPER, [marker]) => keep_git(marker),
        (SWAP_KEEPER, [folder, token]) => keep_swap(Path::new(folder), token),
        (HOOK, [setup]) => answer_hook(Path::new(setup)),
        (DEMO_WORKER, []) => play_worker(),
        (launch::PANE, [handover]) => launch::become_pane(Path::new(handover)),
        _ => return None,
    };
    Some(result)
}

fn keep(input: &Path, marker: &OsStr, command_line: &[OsString]) -> u8 {
    match keeper::keep(input, &marker.to_string_lossy(), command_line) {
        Ok(code) => code as u8,
        Err(error) => {
            let program = command_line[0].display();
            err(format!("ralph: cannot start {program}: {error}"));
            exit::CANNOT_START
        }
    }
}

fn keep_git(marker: &OsStr) -> Result<u8> {
    keeper::keep_git(&marker.to_string_lossy())?;
    Ok(exit::SUCCESS)
}

fn keep_swap(folder: &Path, token: &OsStr) -> Result<u8> {
    swap::keep(folder, &token.to_string_lossy())?;
    Ok(exit::SUCCESS)
}

fn answer_hook(setup: &Path) -> Result<u8> {
    let input = read_stdin()?;
    if let Some(answer) = runtime::block_on(tool_hook::answer(setup, &input, &English))? {
        out(answer);
    }
    Ok(exit::SUCCESS)
}

fn play_worker() -> Result<u8> {
    let message = read_stdin()?;
    let role = std::env::var("RALPH_CALL_ROLE").unwrap_or_default();
    out(demo::scripted_call(
        &role,
        &String::from_utf8_lossy(&message),
    )?);
    Ok(exit::SUCCESS)
}

fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(bytes)
}
