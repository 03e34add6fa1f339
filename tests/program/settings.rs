use ralph::project::settings::KEYS;

use crate::kit::{World, assert_has};

#[test]
fn the_stronger_source_wins_and_a_dry_run_says_which() {
    let mut world = World::project();
    let in_force = |world: &World, flags: &str| {
        let output = world.run(0, &format!("ralph --dry-run {flags}"));
        output
            .lines()
            .find(|line| line.starts_with("calls_per_hour"))
            .unwrap()
            .split_whitespace()
            .skip(1)
            .collect::<Vec<_>>()
            .join(" ")
    };
    assert_eq!(in_force(&world, ""), "100 default");
    world.write(
        if cfg!(target_os = "macos") {
            "../home/Library/Application Support/ralph/config.toml"
        } else {
            "../home/.config/ralph/config.toml"
        },
        "calls_per_hour = 1",
    );
    assert!(in_force(&world, "").starts_with("1 /"));
    world.write(".ralphrc", "\nMAX_CALLS_PER_HOUR=2");
    assert_eq!(in_force(&world, ""), "2 .ralphrc:2");
    world.write("ralph.toml", "calls_per_hour = 3");
    assert_eq!(in_force(&world, ""), "3 ralph.toml:1");
    assert_eq!(
        in_force(world.set("MAX_CALLS_PER_HOUR", 4), ""),
        "4 environment variable MAX_CALLS_PER_HOUR"
    );
    assert_eq!(in_force(&world, "-c 5"), "5 flag");
    assert_has(
        &world.run(0, "ralph --dry-run --monitor"),
        &["claude -p --output-format json", "Write the files."],
    );
    assert!(world.calls() == 0 && !world.has("logs") && !world.has(".git/ralph"));
}

#[test]
fn bad_input_gets_its_cause_and_its_remedy() {
    let table = [
        (
            "\nmax_cots = 3",
            "",
            1,
            [
                "`max_cots` at ralph.toml:2",
                "nearest setting is `max_cost`",
            ],
        ),
        ("max_cost = -1", "", 1, ["ralph.toml:1", "above 0"]),
        (
            "verify = “x”",
            "",
            1,
            ["not valid TOML", "straight double quotes"],
        ),
        (
            "",
            "--timeout 121",
            2,
            ["`timeout` cannot be `121`", "1 to 120"],
        ),
        ("", "--allowed-tools Reed", 2, ["`Reed`", "hint"]),
        ("", "--frobnicate", 2, ["--frobnicate", "--help"]),
        ("", "--create-pr", 1, ["GitHub issue lifecycle", "on_end"]),
        ("", "--prompt nope.md", 1, ["no nope.md", "--prompt"]),
    ];
    for (settings, flags, code, parts) in table {
        let world = World::project();
        world.write("ralph.toml", settings);
        assert_has(&world.run(code, &format!("ralph {flags}")), &parts);
        assert_eq!(world.calls(), 0);
    }
    assert_has(
        &World::empty().run(1, "ralph"),
        &["no PROMPT.md", "ralph-setup"],
    );
}

#[test]
fn files_read_the_same_however_they_were_saved() {
    let savings: [fn(&str) -> Vec<u8>; 3] = [
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")).into(),
        |text| {
            format!("\u{feff}{text}")
                .encode_utf16()
                .flat_map(u16::to_le_bytes)
                .collect()
        },
        |text| format!("# My title\n\n\n{}", text.replace('\n', "\n\n")).into(),
    ];
    for save in savings {
        let world = World::project();
        world.write(".ralphrc", "CLAUDE_MODEL=opus\n");
        ["PROMPT.md", "@fix_plan.md", "ralph.toml", ".ralphrc"]
            .iter()
            .for_each(|name| world.write(name, save(&world.read(name))));
        assert_has(
            &world.run(0, "ralph --dry-run"),
            &[
                "--model opus ",
                "Write the files.\n",
                "@fix_plan.md: 3",
                "- write a\n",
                "`sh check.sh`",
            ],
        );
    }
}

#[test]
fn help_fits_a_screen_and_the_rest_comes_from_the_parser() {
    let world = World::empty();
    let help = world.run(0, "ralph --help");
    assert!(
        help.lines().count() <= 24 && help.lines().all(|line| line.chars().count() <= 80),
        "{help}"
    );
    let (all, manual) = (
        world.run(0, "ralph --help-all"),
        include_str!("../../docs/settings.md"),
    );
    for key in KEYS {
        assert!(
            all.contains(&format!("--{}", key.name.replace('_', "-"))),
            "{}",
            key.name
        );
        assert!(
            manual.contains(&format!("| `{}` | {} |", key.name, key.help)),
            "docs/settings.md differs on {}",
            key.name
        );
    }
    assert_has(&world.run(0, "ralph completions zsh"), &["--max-cost"]);
    world.run(0, "ralph man pages");
    assert_has(&world.read("pages/ralph-task-add.1"), &["depends"]);
}

#[test]
fn the_installer_puts_every_binary_in_place_and_takes_it_away() {
    let world = World::empty();
    let (built, script) = (
        std::path::Path::new(env!("CARGO_BIN_EXE_ralph"))
            .parent()
            .unwrap()
            .display(),
        concat!(env!("CARGO_MANIFEST_DIR"), "/install.sh"),
    );
    assert_has(
        &world.sh(&format!("sh {script} 2>&1 || echo refused")),
        &["needs Rust", "refused"],
    );
    world.program("cc", "");
    world.program(
        "cargo",
        &format!("mkdir -p target && ln -s {built} target/release"),
    );
    world.sh(&format!("CARGO_TARGET_DIR=target sh {script} --prefix \"$PWD/a prefix\" && rm -r target && 'a prefix/bin/ralph-setup' new && test -s 'a prefix/share/man/man1/ralph.1'"));
    assert_eq!(
        world.sh(&format!(
            "sh {script} uninstall --prefix 'a prefix' >/dev/null; find 'a prefix' -type f; ls new/PROMPT.md"
        )),
        "new/PROMPT.md"
    );
}
