//! Secret values are masked in all that Ralph writes for others to read.

use indoc::formatdoc;
use rstest::rstest;

use crate::kit::{World, assert_has, assert_lacks, exit};

/// It has no shape that gives it away, and is known only from `.env`.
const PASSWORD: &str = "blue-horse-77";

#[test]
fn the_secrets_of_a_package_in_a_folder_below_are_masked_too() {
    let world = World::with_tasks("- {id: a, title: A}");
    world.write(
        "apps/web/.env",
        format!("DB=postgres://shop:{PASSWORD}@db/shop\n"),
    );
    world.always(&format!("touch a; finished 'Signed in with {PASSWORD}'"));

    world.run(exit::OK, "ralph work");

    assert_has(&world.read("CONTEXT.md"), &["Signed in with [secret]"]);
}

#[rstest]
fn no_secret_reaches_the_report_the_queues_files_or_a_commit(
    #[values("ralph work", "ralph work --parallel 1")] command: &str,
) {
    let key = format!("sk-ant-{}", "a1".repeat(12));
    let world = World::with_tasks(&formatdoc! {"
        - {{id: a, title: A, description: Try {PASSWORD}}}
        - {{id: b, title: B, max_retries: 0, verify_cmd: 'echo error: $(cat $FAKE/key); false'}}
    "});
    world.write("../fake/key", &key);
    world.write(".env", format!("DB_PASSWORD={PASSWORD}\n"));
    world.always(&formatdoc! {"
        echo PLAIN=swordfish >> .env
        touch $RALPH_JOB
        finished 'Signed in with {key} and {PASSWORD}'
    "});

    let console = world.run(exit::STUCK, command);

    let views = [
        console,
        world.run(exit::OK, "ralph report -o -"),
        world.run(exit::OK, "ralph --status --json"),
        world.read("CONTEXT.md"),
        world.read("PROGRESS.md"),
        world.sh("git log -p --format=%B main --not main~0^{/start}"),
    ];
    assert_has(&views[3], &["Signed in with [secret] and [secret]"]);
    for view in views {
        assert_lacks(&view, &[&key, PASSWORD, "swordfish"]);
    }
}
