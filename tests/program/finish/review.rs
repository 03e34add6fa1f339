//! `--review`: a second session holds the work against the request.

use indoc::indoc;

use crate::kit::{World, assert_has, exit};

const CITES_A_MISSING_FILE: &str = indoc! {r#"
    answer '{"gaps": [], "requirements": [
        {"requirement": "docs", "explanation": "there", "code": ["nowhere.md"]}
    ]}'
"#};

const CITES_THE_WORK: &str = indoc! {r#"
    answer '{"requirements": [
        {"requirement": "docs", "explanation": "there", "code": ["work:1"]}
    ]}'
"#};

const REVIEWED_RUN: &str = "ralph --goal Document --verify true --review";

/// Makes a repository whose worker changes a file and claims to be done in every call.
fn repository() -> World {
    let world = World::repository(&[]);
    world.always("echo $n > work; finished");
    world
}

#[test]
fn the_reviewer_can_only_read() {
    let world = repository();
    world.on_call(2, CITES_THE_WORK);

    world.run(exit::OK, REVIEWED_RUN);

    assert_has(&world.args(2), &["--tools\nRead,Glob,Grep"]);
}

#[test]
fn a_requirement_that_the_reviewer_cannot_show_goes_back_to_the_worker() {
    let world = repository();
    world.on_call(2, CITES_A_MISSING_FILE);
    world.on_call(4, CITES_THE_WORK);

    world.run(exit::OK, REVIEWED_RUN);

    assert_has(&world.prompt(3), &["cannot explain"]);
}

#[test]
fn a_reviewer_without_a_usable_answer_is_no_pass_even_after_an_earlier_pass() {
    let world = repository();
    world.on_call(2, CITES_THE_WORK);
    world.run(exit::OK, REVIEWED_RUN);

    let console = world.run(
        exit::NEEDS_REVIEW,
        "ralph --goal Again --verify true --review",
    );

    assert_has(&console, &["no usable answer"]);
}
