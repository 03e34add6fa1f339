//! The monitor, the live view, the report and the JSON.

use nix::sys::signal::{Signal, kill};
use serde_json::Value;

use crate::kit::terminal::Terminal;
use crate::kit::{World, assert_has, find_tool, skip, until};

const HOSTILE: &str =
    r#"<img src=x onerror=document.title=1></pre><script>document.title=2</script> \u001b[2J 写🎉"#;

#[test]
fn the_monitor_starts_before_the_run_steers_it_and_outlives_it() {
    let world = World::project();
    world.on_call(
        2,
        "hook SessionStart; hook PreToolUse 'cargo 写🎉'; gate go; step",
    );
    world.on_call(3, "gate never");
    let mut monitor = Terminal::open(world.ralph("ralph-monitor"), 24, 80);
    monitor.shows("Not started");
    let run = world.start("ralph");
    for text in [
        "Bash cargo 写🎉",
        "[x] write a",
        "CLOSED",
        "$0.25",
        "2 of 100 calls",
        "Cost by loop",
    ] {
        monitor.shows(text);
    }
    monitor.press("d");
    monitor.shows("+- [x] write a");
    monitor.press("dsuse tabs\r");
    monitor.shows("waiting: use tabs");
    monitor.press("p");
    monitor.shows("Pausing");
    world.open_gate("go");
    monitor.shows("Paused");
    monitor.press("r");
    monitor.shows("delivered: use tabs");
    run.kill();
    monitor.shows("Dead");
    assert_has(&world.run(0, "ralph-monitor"), &["Dead", "Loop 2"]);

    monitor.press("q");
    let mut second = Terminal::open(world.ralph("ralph-monitor"), 5, 20);
    second.shows("Dead");
    kill(
        nix::unistd::Pid::from_raw(second.child.id() as i32),
        Signal::SIGTERM,
    )
    .unwrap();
    for terminal in [&mut monitor, &mut second] {
        assert!(terminal.child.wait().unwrap().success());
        until("the terminal is restored", || {
            !terminal.screen().alternate_screen() && !terminal.screen().hide_cursor()
        });
    }
}

#[test]
fn the_monitor_has_a_row_a_task_and_follows_its_output() {
    let world = World::repository(&[(
        "tasks/queue.md",
        "tasks:\n- {id: one, title: First}\n- {id: two, title: Second}\n",
    )]);
    world.always(r#"printf '{"type":"assistant","message":{"content":[{"type":"text","text":"I am %s"}]}}\n' $RALPH_JOB; hook PreToolUse make; gate never"#);
    let mut monitor = Terminal::open(world.ralph("ralph-monitor --follow two"), 24, 80);
    let run = world.start("ralph work --parallel --live");
    for text in ["I am two", "one  in_progress", "Bash make"] {
        monitor.shows(text);
    }
    monitor.press("\t");
    monitor.shows("I am one");
    monitor.press("X");
    run.ends(130);
}

#[test]
fn the_progress_line_names_the_tool() {
    let world = World::project();
    world.always("hook PreToolUse make; gate never");
    Terminal::open(world.ralph("ralph"), 24, 80).shows("Bash make");
}

#[test]
fn tmux_gets_the_run_with_its_flags_and_environment() {
    let mut world = World::project();
    let Some(()) = world.needs("tmux") else {
        return;
    };
    let sockets = world.path("../tmp");
    world
        .set("TMUX_TMPDIR", sockets.display())
        .sh("tmux new-session -d -s earlier");
    world
        .set("RALPH_MODEL", "from-env")
        .run(0, "ralph -m --max-loops 2 --goal 'a; b #{c}'");
    let panes = || {
        world.sh("for pane in $(tmux list-panes -a -F '#D'); do tmux capture-pane -p -S - -t $pane; done")
    };
    until("both panes show the ending", || {
        panes().matches("`max_loops` was reached").count() >= 2
    });
    assert!(world.args(1).contains("from-env") && world.prompt(1).contains("a; b #{c}"));
    world.sh("tmux kill-server");
    until("the monitor has gone with its terminal", || {
        world.processes().is_empty()
    });
}

#[test]
fn the_live_view_streams_text_without_escapes() {
    let world = World::project();
    let blocks = format!(
        r#"{{"type":"text","text":"{HOSTILE}"}},{{"type":"thinking","thinking":"hmm"}},{{"type":"tool_use","name":"Bash","input":{{"command":"make"}}}}"#
    );
    world.always(&format!(
        "printf '%s\\n' '{{\"type\":\"assistant\",\"message\":{{\"content\":[{blocks}]}}}}'; step"
    ));
    let plain = world.run(4, "ralph --live --max-loops 1");
    assert!(
        plain.contains("写🎉")
            && plain.contains("[Bash]\n")
            && !plain.contains("hmm")
            && !plain.contains('\x1b'),
        "{plain}"
    );
    assert_has(
        &world.run(0, "ralph --live --verbose --show-tool-args"),
        &["hmm", "[Bash] make"],
    );
    assert_has(&world.read("live.log"), &["[Bash] make"]);
    assert_has(&world.args(1), &["stream-json"]);
}

#[test]
fn events_stats_and_views_keep_their_forms() {
    let world = World::project();
    world.run(1, "ralph-stats");
    let (lines, manual) = (
        world.streams(0, "ralph --json").0,
        include_str!("../../docs/json.md"),
    );
    let events: Vec<Value> = lines
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    events.iter().for_each(|event| {
        assert_has(
            manual,
            &[&format!("`{}`", event["event"].as_str().unwrap())],
        )
    });
    assert_eq!(events.last().unwrap()["outcome"], "verified");
    let stats = world.json("ralph-stats");
    assert_eq!(
        (
            &stats["total_loops"],
            &stats["successful"],
            &stats["cost_usd"]
        ),
        (&3.into(), &3.into(), &0.75.into())
    );
    let keys: Vec<String> = world
        .read("status.json")
        .lines()
        .filter_map(|line| Some(line.strip_prefix("  \"")?.split('"').next()?.into()))
        .take(11)
        .collect();
    assert_eq!(
        keys.join(" "),
        "timestamp loop_count calls_made_this_hour max_calls_per_hour tokens_used_this_hour max_tokens_per_hour last_action status exit_reason sandbox next_reset"
    );
    assert_has(
        &world.read("logs/ralph.log"),
        &["] [LOOP] Loop 1", "] [SUCCESS] Verified"],
    );
}

#[test]
fn the_report_shows_text_as_text_and_fits_a_phone_in_a_real_browser() {
    let world = World::project();
    world.on_call(1, &format!("printf '%s' '{HOSTILE}' > '<b>name'; yes | tr -d '\\n' | head -c 1000000 > long; hook PreToolUse 'git push'; going '{HOSTILE}'"));
    world.run(4, "ralph --max-loops 2");
    let short = world.run(0, "ralph report --markdown");
    assert_has(
        &short,
        &[
            "## Budget",
            "Cost $0.50",
            "Denied: Bash git push",
            "Open: write b",
            "&lt;img",
        ],
    );
    assert!(
        world
            .run(0, "ralph report")
            .trim_end()
            .ends_with("ralph-report.html")
    );

    let Some(chromium) = find_tool("chromium").or_else(|| skip("chromium is not installed")) else {
        return;
    };
    // The page itself runs no script, so a frame around it does the measuring.
    let measure = "const page = this.contentDocument; page.querySelectorAll('details').forEach(one => one.open = true);
        document.body.textContent = JSON.stringify([page.title, page.querySelectorAll('img, script, link, [src]').length, page.documentElement.scrollWidth <= 360]) + page.body.innerText";
    world.write(
        "frame.html",
        format!("<meta charset=utf-8><iframe src=ralph-report.html width=360 onload=\"{measure}\"></iframe>"),
    );
    let mut browser = world.command(chromium);
    browser.env("PATH", "/usr/bin:/bin").args("--headless --disable-gpu --disable-background-networking --disable-component-update --no-first-run --allow-file-access-from-files --dump-dom".split(' '));
    let page = browser
        .args((world.sh("id -u") == "0").then_some("--no-sandbox"))
        .arg(world.path("frame.html"))
        .output()
        .unwrap()
        .stdout;
    assert_has(
        &String::from_utf8_lossy(&page),
        &[
            r#"["shop: Budget",0,true]"#,
            "&lt;img src=x",
            "&lt;b&gt;name",
            "写🎉",
            "Bash git push",
            "$0.50",
            "+a",
        ],
    );
}
