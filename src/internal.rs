//! The entry points with which Ralph starts itself. They skip the parser: some run at every tool call.

use std::ffi::OsString;
use std::io::Read;
use std::path::Path;

use anyhow::Result;
use ralph::authoring::demo;
use ralph::engine::tool_hook;
use ralph::exec::keeper;

use crate::view::console::out;

fn stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    Ok(std::io::stdin().read_to_end(&mut bytes).map(|_| bytes)?)
}

/// `None` for any other command line.
pub fn run(words: &[OsString]) -> Option<Result<u8>> {
    let (first, rest) = words.split_first()?;
    Some(match (first.to_str()?, rest) {
        ("__keeper", [input, marker, words @ ..]) => Ok(
            match keeper::keep(Path::new(input), &marker.to_string_lossy(), words) {
                Ok(code) => code as u8,
                Err(error) => {
                    eprintln!("ralph: cannot start {}: {error}", words.first()?.display());
                    127
                }
            },
        ),
        ("__hook", [setup]) => crate::block_on(async {
            tool_hook::answer(Path::new(setup), &stdin()?)
                .await?
                .iter()
                .for_each(out);
            Ok(0)
        }),
        ("__demo-worker", []) => stdin()
            .and_then(|message| demo::scripted_call(&String::from_utf8_lossy(&message)))
            .map(out)
            .map(|()| 0),
        ("__pane", [handover]) => crate::launch::become_pane(Path::new(handover)),
        _ => return None,
    })
}
