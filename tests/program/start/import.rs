//! `ralph-import`, which makes a project from a requirements document.

use std::fs;

use indoc::indoc;
use rstest::rstest;

use crate::kit::documents::{docx, pdf};
use crate::kit::http::{respond, serve, stall};
use crate::kit::{CHECK, World, assert_has, exit};

/// One megabyte more than an import reads.
const TOO_MANY_BYTES: usize = 51 << 20;

/// The entries in the trailer of a PDF file that mark it as encrypted.
const ENCRYPTED: &str = "/Encrypt<</Filter/Standard/V 1/R 2/O(a)/U(b)/P -4>>/ID[(a)(a)]";

/// A worker's answer that covers only the first requirement, with the items of the usual plan.
const THREE_ITEMS: &str = indoc! {r#"
    answer '{"goal": "Files", "items": [
        {"text": "write a", "done_when": "it exists", "priority": "high", "covers": [1]},
        {"text": "write b", "done_when": "it exists", "priority": "high", "covers": [1]},
        {"text": "write c", "done_when": "it exists", "priority": "high", "covers": [1]}
    ]}'
"#};

const SPEC_KIT: &str = include_str!("../../data/plans/spec-kit.md");
const STORIES: &str = include_str!("../../data/plans/prd.json");

fn markdown_from_windows() -> Vec<u8> {
    let text = indoc! {"
        \u{feff}# Shop

        * Sum a
          cart
        ```
        - code
        ```
        2) [ ] Round up
    "};
    text.replace('\n', "\r\n").into_bytes()
}

fn word_document() -> Vec<u8> {
    docx(&[
        ("Heading1", "Shop"),
        ("ListBullet", "Sum a cart"),
        ("ListNumber", "Round up"),
    ])
}

fn pdf_document() -> Vec<u8> {
    let page = ["Needs", "1. Sum a cart", "2. Round up"].map(String::from);
    pdf(&[page.into()], "")
}

/// Makes a folder with `needs.docx`, which has two requirements, and a worker that covers one.
fn world_with_requirements() -> World {
    let world = World::empty();
    let paragraphs = [
        ("Normal", "Three files."),
        ("ListBullet", "Letters"),
        ("ListBullet", "Forgotten"),
    ];
    world.write("needs.docx", docx(&paragraphs));
    world.always(THREE_ITEMS);
    world
}

#[track_caller]
fn assert_refused(world: &World, source: &str, cause: &str) {
    let error = world.run(exit::ERROR, &format!("ralph-import {source} new"));
    assert_has(&error, &[cause, "hint:"]);
    assert!(!world.has("new"));
}

#[rstest]
#[case::markdown("a.md", markdown_from_windows())]
#[case::json("a.json", br#"{"title": "Shop", "needs": ["Sum a cart", "Round up"]}"#.to_vec())]
#[case::html("a.html", b"<script>- no</script><ul><li>Sum a cart<li>Round up</ul>".to_vec())]
#[case::word("a.docx", word_document())]
#[case::pdf("a.pdf", pdf_document())]
fn a_file_and_a_url_give_the_same_items_and_the_source_is_kept(
    #[case] name: &str,
    #[case] bytes: Vec<u8>,
) {
    let world = World::empty();
    world.write(name, &bytes);
    let served = bytes.clone();
    let url = serve(move |_, _, stream| respond(stream, 200, "application/octet-stream", &served));

    world.run(
        exit::OK,
        &format!("ralph-import {name} from-file --no-model"),
    );
    world.run(
        exit::OK,
        &format!("ralph-import {url}/docs/{name}?v=1 from-url --no-model"),
    );

    for project in ["from-file", "from-url"] {
        let items = world.sh(&format!("grep '^- ' {project}/@fix_plan.md"));
        assert_eq!(items, "- [ ] Sum a cart\n- [ ] Round up", "{project}");
        let kept = fs::read(world.path(&format!("{project}/{name}"))).unwrap();
        assert_eq!(kept, bytes, "{project}");
    }
}

#[test]
fn an_imported_project_runs() {
    let mut world = world_with_requirements();

    let output = world.run(exit::OK, "ralph-import needs.docx --verify 'sh check.sh'");

    assert_has(&output, &["3 items"]);
    world.root.push("needs");
    assert_has(&world.read("@fix_plan.md"), &["proof: it exists"]);
    world.write("check.sh", CHECK);
    world.always("step");
    assert_has(&world.run(exit::OK, "ralph"), &["Verified"]);
}

#[test]
fn an_imported_project_gets_the_planner_s_check_and_tools_and_shows_them() {
    let world = world_with_requirements();
    world.always(indoc! {r#"
        answer '{"goal": "Files", "verify": "sh check.sh", "tools": ["Bash(touch *)", "Bash"],
            "items": [{"text": "write a", "done_when": "it exists", "verify": "test -e a"}]}'
    "#});

    let output = world.run(exit::OK, "ralph-import needs.docx");

    assert_has(
        &output,
        &["`sh check.sh`", "`test -e a`", "Bash(touch *)", "$0.25"],
    );
    assert_has(
        &world.read("needs/ralph.toml"),
        &[
            "\nverify = [\"sh check.sh\"]",
            "\nallowed_tools = [\"Bash(touch *)\"]",
        ],
    );
}

#[test]
fn a_requirement_that_no_item_covers_is_kept_as_optional() {
    let world = world_with_requirements();

    let output = world.run(exit::OK, "ralph-import needs.docx");

    assert_has(&output, &["under Optional"]);
    assert_has(&world.read("needs/@fix_plan.md"), &["Forgotten"]);
}

/// Imports a document without a model, and returns the plan that comes of it.
fn imported_plan(name: &str, document: &str) -> String {
    let world = World::empty();
    world.write(name, document);
    world.run(exit::OK, &format!("ralph-import {name} new --no-model"));
    world.read("new/@fix_plan.md")
}

#[test]
fn a_spec_kit_file_gives_its_tasks_and_neither_its_legend_nor_its_notes() {
    let plan = imported_plan("tasks.md", SPEC_KIT);

    let (required, optional) = plan.split_once("## Optional").unwrap();
    assert_eq!(required.matches("\n- [ ] ").count(), 5, "{plan}");
    assert_eq!(optional.trim(), "- [ ] T002 [P] [US1] Write z");
}

#[test]
fn a_story_that_passes_is_done_and_the_others_keep_their_order_and_criteria() {
    let plan = imported_plan("prd.json", STORIES);

    let expected = indoc! {"
        - [x] US-001: Write a
        - [ ] US-003: Write b
          details: Acceptance criteria: - Round each line half up
        - [ ] US-002: Write c
    "};
    assert_has(&plan, &[expected]);
}

#[test]
fn the_planner_does_not_reopen_a_story_that_passes() {
    let world = world_with_requirements();
    world.write("prd.json", STORIES);
    world.always(&THREE_ITEMS.replace("[1]", "[2, 3]"));

    world.run(exit::OK, "ralph-import prd.json new");

    assert_has(&world.prompt(1), &["1. (done already) US-001"]);
    assert_has(&world.read("new/@fix_plan.md"), &["- [x] US-001: Write a"]);
}

#[test]
fn enable_takes_a_plan_s_items_in_the_same_way() {
    let world = World::repository(&[("stories.json", STORIES)]);

    world.run(exit::OK, "ralph-enable --prd stories.json");

    assert_has(
        &world.read(".ralph/fix_plan.md"),
        &["- [x] US-001: Write a"],
    );
}

#[test]
fn the_worker_that_plans_can_only_read() {
    let world = world_with_requirements();

    world.run(exit::OK, "ralph-import needs.docx");

    assert_has(&world.args(1), &["--tools\nRead,Glob,Grep"]);
}

#[test]
fn a_bad_answer_is_asked_again_with_its_fault_and_the_document() {
    let world = world_with_requirements();
    world.on_call(1, r#"answer '{"goal": "Files", "items": [{"text": "a"}]}'"#);

    world.run(exit::OK, "ralph-import needs.docx");

    assert_has(
        &world.prompt(2),
        &["lacks its `text` or its `done_when`", "Three files."],
    );
}

#[test]
fn two_bad_answers_end_the_import() {
    let world = world_with_requirements();
    world.always("answer 'No.'");

    assert_refused(&world, "needs.docx", "cannot be used, twice over");
}

#[test]
fn an_import_overwrites_no_project() {
    let world = world_with_requirements();
    world.run(exit::OK, "ralph-import needs.docx");

    let error = world.run(exit::ERROR, "ralph-import needs.docx");

    assert_has(&error, &["overwrites nothing"]);
}

#[rstest]
#[case::scanned_pdf("scan.pdf", pdf(&[vec![]], ""), "scanned")]
#[case::encrypted_pdf("locked.pdf", pdf(&[vec![]], ENCRYPTED), "encrypted")]
#[case::damaged_pdf("cut.pdf", b"%PDF-1.4\n1 0 obj".to_vec(), "damaged")]
#[case::old_word_format("old.doc", b"\xD0\xCF\x11\xE0".to_vec(), "save it as .docx")]
#[case::zip_bomb("bomb.docx", docx(&[("Normal", &" ".repeat(TOO_MANY_BYTES))]), "50 MB unpacked")]
#[case::too_large("huge.txt", vec![b'a'; TOO_MANY_BYTES], "50 MB")]
#[case::a_plan_with_hidden_items("tasks.md", b"- [ ] a\n```\n- [ ] b".to_vec(), "line 2")]
#[case::binary("binary", vec![0, 1, 2], "not text")]
#[case::empty("empty.md", vec![], "empty")]
fn a_file_that_cannot_be_read_is_refused_and_leaves_nothing(
    #[case] name: &str,
    #[case] bytes: Vec<u8>,
    #[case] cause: &str,
) {
    let world = World::empty();
    world.write(name, bytes);

    assert_refused(&world, name, cause);
}

#[rstest]
#[case::a_picture("picture", "image/png")]
#[case::not_found("gone", "404")]
#[case::a_stalled_reply("stall", "timeout")]
fn a_url_that_cannot_be_read_is_refused_and_leaves_nothing(
    #[case] page: &str,
    #[case] cause: &str,
) {
    let world = World::empty();
    let url = serve(|path, _, stream| match path {
        "/picture" => respond(stream, 200, "image/png", "x"),
        "/stall" => stall(stream, "text/plain"),
        _ => respond(stream, 404, "text/plain", ""),
    });

    assert_refused(&world, &format!("{url}/{page}"), cause);
}
