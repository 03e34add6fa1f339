use crate::kit::documents::{docx, pdf};
use crate::kit::model::{respond, serve};
use crate::kit::{CHECK, World, assert_has};

#[test]
fn every_format_gives_the_same_items_and_the_source_is_kept() {
    let lines = ["Needs", "1. Sum a cart", "2. Round up"].map(String::from);
    let sources = [
        ("a.md", "\u{feff}# Shop\r\n\r\n* Sum a\r\n  cart\r\n```\r\n- code\r\n```\r\n2) [ ] Round up\r\n".into()),
        ("a.json", r#"{"title": "Shop", "needs": ["Sum a cart", "Round up"]}"#.into()),
        ("a.html", "<script>- no</script><ul><li>Sum a cart<li>Round up</ul>".into()),
        ("a.docx", docx(&[("Heading1", "Shop"), ("ListBullet", "Sum a cart"), ("ListNumber", "Round up")])),
        ("a.pdf", pdf(&[lines.into()], "")),
    ];
    for (name, bytes) in sources {
        let (world, served) = (World::empty(), bytes.clone());
        world.write(name, &bytes);
        let url =
            serve(move |_, _, stream| respond(stream, 200, "application/octet-stream", &served));
        for (source, folder) in [
            (name.into(), "file"),
            (format!("{url}/docs/{name}?v=1"), "url"),
        ] {
            world.run(0, &format!("ralph-import {source} {folder} --no-model"));
            assert_eq!(
                world.sh(&format!("grep '^- ' {folder}/@fix_plan.md")),
                "- [ ] Sum a cart\n- [ ] Round up",
                "{source}"
            );
            assert_eq!(
                std::fs::read(world.path(&format!("{folder}/{name}"))).unwrap(),
                bytes
            );
        }
    }
}

#[test]
fn a_docx_becomes_a_project_that_runs_and_a_bad_answer_is_asked_again() {
    let mut world = World::empty();
    world.write(
        "needs.docx",
        docx(&[
            ("Normal", "Three files."),
            ("ListBullet", "Letters"),
            ("ListBullet", "Forgotten"),
        ]),
    );
    world.on_call(1, r#"answer '{"goal": "Files", "items": [{"text": "a"}]}'"#);
    let items = ["a", "b", "c"]
        .map(|item| {
            format!(r#"{{"text": "write {item}", "done_when": "it exists", "priority": "high", "covers": [1]}}"#)
        })
        .join(",");
    world.on_call(
        2,
        &format!(r#"answer '{{"goal": "Files", "items": [{items}]}}'"#),
    );
    assert_has(
        &world.run(0, "ralph-import needs.docx --verify 'sh check.sh'"),
        &["3 items", "under Optional"],
    );
    assert_has(
        &world.prompt(2),
        &["lacks its `text` or its `done_when`", "Three files."],
    );
    assert_has(&world.args(1), &["--tools\nRead,Glob,Grep"]);
    assert_has(
        &world.run(1, "ralph-import needs.docx"),
        &["overwrites nothing"],
    );
    world.root.push("needs");
    assert_has(
        &world.read("@fix_plan.md"),
        &["Done when: it exists", "Forgotten"],
    );
    world.write("check.sh", CHECK);
    world.always("step");
    assert_has(&world.run(0, "ralph"), &["Verified"]);
}

#[test]
fn what_cannot_be_imported_is_refused_with_its_cause_and_leaves_nothing() {
    let world = World::empty();
    let url = serve(|path, _, stream| match path {
        "/picture" => respond(stream, 200, "image/png", "x"),
        "/stall" => crate::kit::model::stall(stream, "text/plain"),
        _ => respond(stream, 404, "text/plain", ""),
    });
    let files = [
        ("scan.pdf", pdf(&[vec![]], ""), "scanned"),
        (
            "locked.pdf",
            pdf(
                &[vec![]],
                "/Encrypt<</Filter/Standard/V 1/R 2/O(a)/U(b)/P -4>>/ID[(a)(a)]",
            ),
            "encrypted",
        ),
        ("cut.pdf", b"%PDF-1.4\n1 0 obj".into(), "damaged"),
        ("old.doc", b"\xD0\xCF\x11\xE0".into(), "save it as .docx"),
        (
            "bomb.docx",
            docx(&[("Normal", &" ".repeat(51 << 20))]),
            "50 MB unpacked",
        ),
        ("huge.txt", vec![b'a'; 51 << 20], "50 MB"),
        ("binary", vec![0, 1, 2], "not text"),
        ("empty.md", vec![], "empty"),
        ("fine.md", "- a".into(), "cannot be used, twice over"),
    ];
    world.always("answer 'No.'");
    files
        .iter()
        .for_each(|(name, bytes, _)| world.write(name, bytes));
    let urls = [
        ("picture", "image/png"),
        ("gone", "404"),
        ("stall", "timeout"),
    ]
    .map(|(path, cause)| (format!("{url}/{path}"), cause));
    for (source, cause) in files
        .map(|(name, _, cause)| (name.into(), cause))
        .into_iter()
        .chain(urls)
    {
        assert_has(
            &world.run(1, &format!("ralph-import {source} new")),
            &[cause, "hint:"],
        );
        assert!(!world.has("new"));
    }
}
