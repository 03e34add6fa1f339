//! Which source of settings wins, as `--dry-run` shows it.

use rstest::rstest;

use crate::kit::{World, assert_has, exit};

const USER_CONFIG: &str = if cfg!(target_os = "macos") {
    "../home/Library/Application Support/ralph/config.toml"
} else {
    "../home/.config/ralph/config.toml"
};

/// Returns the value of `calls_per_hour` and its source, with one space between them.
fn calls_per_hour(world: &World, flags: &str) -> String {
    let output = world.run(exit::OK, &format!("ralph --dry-run {flags}"));
    let mut lines = output.lines();
    let row = lines.find_map(|line| line.strip_prefix("calls_per_hour"));
    let words: Vec<&str> = row.unwrap().split_whitespace().collect();
    words.join(" ")
}

#[test]
fn each_source_overrides_all_the_weaker_ones() {
    let mut world = World::project();
    assert_eq!(calls_per_hour(&world, ""), "100 default");

    world.write(USER_CONFIG, "calls_per_hour = 1");
    assert!(calls_per_hour(&world, "").starts_with("1 /"));

    world.write(".ralphrc", "\nMAX_CALLS_PER_HOUR=2");
    assert_eq!(calls_per_hour(&world, ""), "2 .ralphrc:2");

    world.write("ralph.toml", "calls_per_hour = 3");
    assert_eq!(calls_per_hour(&world, ""), "3 ralph.toml:1");

    world.set("MAX_CALLS_PER_HOUR", 4);
    assert_eq!(
        calls_per_hour(&world, ""),
        "4 environment variable MAX_CALLS_PER_HOUR"
    );

    assert_eq!(calls_per_hour(&world, "-c 5"), "5 flag");
}

#[rstest]
#[case::alone("ralph --dry-run")]
#[case::with_the_monitor("ralph --dry-run --monitor")]
fn a_dry_run_shows_the_call_and_neither_makes_it_nor_writes_a_file(#[case] command: &str) {
    let world = World::project();

    let output = world.run(exit::OK, command);

    assert_has(
        &output,
        &["claude -p --output-format json", "Write the files."],
    );
    assert_eq!(world.calls(), 0);
    assert!(!world.has("logs"));
    assert!(!world.has(".git/ralph"));
}

const BYTE_ORDER_MARK: char = '\u{feff}';

fn as_windows_saves_it(text: &str) -> Vec<u8> {
    let text = text.replace('\n', "\r\n");
    format!("{BYTE_ORDER_MARK}{text}").into_bytes()
}

fn as_utf_16(text: &str) -> Vec<u8> {
    let text = format!("{BYTE_ORDER_MARK}{text}");
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

fn with_a_title_and_blank_lines(text: &str) -> Vec<u8> {
    let text = text.replace('\n', "\n\n");
    format!("# My title\n\n\n{text}").into_bytes()
}

#[rstest]
#[case::windows(as_windows_saves_it)]
#[case::utf_16(as_utf_16)]
#[case::spread_out(with_a_title_and_blank_lines)]
fn files_read_the_same_however_they_were_saved(#[case] encode: fn(&str) -> Vec<u8>) {
    let world = World::project();
    world.write(".ralphrc", "CLAUDE_MODEL=opus\n");
    for name in ["PROMPT.md", "@fix_plan.md", "ralph.toml", ".ralphrc"] {
        world.write(name, encode(&world.read(name)));
    }

    let output = world.run(exit::OK, "ralph --dry-run");

    assert_has(&output, &["Write the files.\n"]);
    assert_has(&output, &["@fix_plan.md: 3", "- write a\n"]);
    assert_has(&output, &["`sh check.sh`"]);
    assert_has(&output, &["--model opus "]);
}
