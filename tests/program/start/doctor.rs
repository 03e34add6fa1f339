//! `ralph doctor`.

use crate::kit::{World, assert_has, exit};

#[test]
fn the_doctor_describes_a_sound_project_and_makes_no_call() {
    let world = World::project();

    let findings = world.run(exit::OK, "ralph doctor");

    assert_has(&findings, &["2.1.358", "0 of 3 items", "fails today"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn the_doctor_names_the_remedy_for_each_of_several_faults() {
    let world = World::project();
    world.write("ralph.toml", "modle = 'x'");
    world.sh("rm ../bin/claude");

    let findings = world.run(exit::ERROR, "ralph doctor");

    assert_has(&findings, &["nearest setting is `model`", "npm install -g"]);
}
