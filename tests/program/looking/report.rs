//! `ralph report`, as Markdown and as a page in a real browser.

use std::path::Path;

use indoc::{formatdoc, indoc};

use super::HOSTILE_TEXT;
use crate::kit::{World, assert_has, exit, find_tool, skip};

/// A page that shows the report at the width of a phone, since the report itself runs no script.
/// It then replaces itself with three findings and the report's text. The findings are the title,
/// the number of elements that could run or load something, and whether the report fits.
const MEASURING_FRAME: &str = indoc! {r#"
    <meta charset=utf-8>
    <iframe src=ralph-report.html width=360 onload="
        const page = this.contentDocument;
        page.querySelectorAll('details').forEach(details => details.open = true);
        const findings = [
            page.title,
            page.querySelectorAll('img, script, link, [src]').length,
            page.documentElement.scrollWidth <= 360,
        ];
        document.body.textContent = JSON.stringify(findings) + page.body.innerText;
    "></iframe>
"#};

const CHROMIUM_FLAGS: [&str; 7] = [
    "--headless",
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--allow-file-access-from-files",
    "--dump-dom",
];

/// Makes a project whose run had HTML in a file, in its name and in a message, a very long line,
/// and a denied tool call.
fn project_after_a_hostile_run() -> World {
    let world = World::project();
    let script = formatdoc! {r"
        printf '%s' '{HOSTILE_TEXT}' > '<b>name'
        yes | tr -d '\n' | head -c 1000000 > long
        hook PreToolUse 'git push'
        going '{HOSTILE_TEXT}'
    "};
    world.on_call(1, &script);
    world.run(exit::BUDGET, "ralph --max-loops 2");
    world
}

/// Opens a file in the browser, and returns the document as it is once it has loaded.
fn render(world: &World, chromium: &Path, file: &str) -> String {
    let mut browser = world.command(chromium);
    browser.env("PATH", "/usr/bin:/bin").args(CHROMIUM_FLAGS);
    // Chromium does not start its own sandbox for root.
    if world.sh("id -u") == "0" {
        browser.arg("--no-sandbox");
    }
    let output = browser.arg(world.path(file)).output().unwrap();
    String::from_utf8_lossy(&output.stdout).into_owned()
}

#[test]
fn the_markdown_report_lists_what_needs_a_person_and_escapes_html() {
    let world = project_after_a_hostile_run();

    let report = world.run(exit::OK, "ralph report --markdown");

    assert_has(&report, &["## Budget", "Cost $0.50"]);
    assert_has(&report, &["Denied: Bash git push", "Open: write b"]);
    assert_has(&report, &["&lt;img"]);
}

#[test]
fn the_path_of_the_page_is_printed_last() {
    let world = project_after_a_hostile_run();

    let output = world.run(exit::OK, "ralph report");

    assert!(output.trim_end().ends_with("ralph-report.html"), "{output}");
}

#[test]
fn the_page_shows_text_as_text_and_fits_a_phone_in_a_real_browser() {
    let Some(chromium) = find_tool("chromium").or_else(|| skip("chromium is not installed")) else {
        return;
    };
    let world = project_after_a_hostile_run();
    world.run(exit::OK, "ralph report");
    world.write("frame.html", MEASURING_FRAME);

    let page = render(&world, &chromium, "frame.html");

    assert_has(&page, &[r#"["shop: Budget",0,true]"#]);
    assert_has(&page, &["&lt;img src=x", "&lt;b&gt;name", "写🎉"]);
    assert_has(&page, &["Bash git push", "$0.50", "+a"]);
}
