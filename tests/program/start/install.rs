//! `install.sh`.

use std::path::Path;

use crate::kit::{RALPH, World, assert_has};

const INSTALLER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh");

/// Installs Ralph under `a prefix`. A stand-in for cargo hands over the binaries that are tested,
/// and its build folder is deleted afterwards.
fn world_with_ralph_installed() -> World {
    let world = World::empty();
    let binaries = Path::new(RALPH).parent().unwrap().display();
    world.program("cc", "");
    world.program(
        "cargo",
        &format!("mkdir -p target && ln -s {binaries} target/release"),
    );
    world.sh(&format!(
        r#"CARGO_TARGET_DIR=target sh {INSTALLER} --prefix "$PWD/a prefix""#
    ));
    world.sh("rm -r target");
    world
}

#[test]
fn the_installer_says_that_it_needs_rust() {
    let world = World::empty();

    let output = world.sh(&format!("sh {INSTALLER} 2>&1 || echo refused"));

    assert_has(&output, &["needs Rust", "refused"]);
}

#[test]
fn the_installer_puts_working_binaries_and_man_pages_in_place() {
    let world = world_with_ralph_installed();

    world.sh("'a prefix/bin/ralph-setup' new");

    assert!(world.has("new/PROMPT.md"));
    assert_ne!(world.read("a prefix/share/man/man1/ralph.1"), "");
}

#[test]
fn uninstalling_takes_every_file_away_and_leaves_projects() {
    let world = world_with_ralph_installed();
    world.sh("'a prefix/bin/ralph-setup' new");

    world.sh(&format!("sh {INSTALLER} uninstall --prefix 'a prefix'"));

    assert_eq!(world.sh("find 'a prefix' -type f"), "");
    assert!(world.has("new/PROMPT.md"));
}
