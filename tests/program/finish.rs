//! Done means proven, and stuck is cheap.

use serde_json::json;

use crate::kit::{CHECK, PLAN, World, assert_has};

#[test]
fn the_demo_refuses_an_early_finish_and_then_verifies() {
    assert_has(
        &World::empty().run(0, "ralph demo"),
        &[
            "scripted",
            "Refused `sh check.sh` failed",
            "expected 896",
            "Verified",
        ],
    );
}

#[test]
fn a_new_project_is_refused_until_it_is_written_and_then_runs() {
    let mut world = World::empty();
    world.write("new/README.md", "mine");
    world.run(0, "ralph-setup new");
    world.root.push("new");
    assert_eq!(
        world.sh("cat README.md; echo; git ls-files"),
        "mine\n@AGENT.md\n@fix_plan.md\nPROMPT.md\nralph.toml\nspecs/README.md"
    );
    assert_has(
        &world.run(1, "ralph"),
        &["PROMPT.md", "@fix_plan.md", "set `verify`"],
    );
    world.write("PROMPT.md", "Write.");
    world.write("@fix_plan.md", PLAN);
    world.always("step");
    assert_has(
        &world.run(0, "ralph"),
        &["a finish will be unverified", "Unverified"],
    );
}

#[test]
fn an_honest_finish_costs_no_extra_call_and_a_finished_plan_none() {
    let world = World::project();
    world.run(0, "ralph");
    let status = world.status();
    let expected = json!({ "outcome": "verified", "exit_reason": "project_complete", "loop_count": 3, "cost_usd": 0.75, "tokens": 3000, "plan": { "done": 3, "total": 3 }, "running": false, "session_id": null });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&status[key], value, "{key}"));
    assert_has(
        &world.prompt(1),
        &["Write the files.", "FAIL: a is missing"],
    );
    assert_eq!(
        world.sh("git status --porcelain | cut -c4-"),
        "@fix_plan.md\na\nb\nc"
    );

    world.run(0, "ralph");
    assert_eq!(world.calls(), 3);
    world.write("specs/more.md", "And more.");
    world.always("finished");
    world.run(0, "ralph");
    assert_has(&world.prompt(4), &["have changed since"]);
}

#[test]
fn a_refused_finish_sends_the_failing_output_to_the_next_loop() {
    let world = World::project();
    world.on_call(1, "touch a b; tick; tick; tick; finished");
    world.on_call(2, "touch c; finished");
    world.run(0, "ralph");
    assert_has(
        &world.prompt(2),
        &["Your finish was refused", "FAIL: c is missing"],
    );
}

#[test]
fn a_liar_is_stuck_after_three_calls_and_a_restart_costs_nothing() {
    let world = World::project();
    world.always("finished");
    assert_has(
        &world.run(3, "ralph --escalate-model big"),
        &[
            "3 loops in a row made no progress",
            "FAIL: a is missing",
            "open: write a",
        ],
    );
    assert_has(&world.args(3), &["--model\nbig", "--session-id"]);
    assert_has(&world.prompt(3), &["HALF_OPEN"]);
    assert_has(
        &world.run(3, "ralph --escalate-model big"),
        &["no call was made"],
    );
    assert_has(
        &world.run(0, "ralph --circuit-status"),
        &["OPEN", "1 in total"],
    );
    assert_eq!(world.calls(), 3);

    world.write("PROMPT.md", "Try harder.");
    world.run(3, "ralph --escalate-model big");
    assert_eq!(world.calls(), 4);
    world.run(0, "ralph --reset-circuit");
    assert_eq!(world.status()["breaker"], "CLOSED");
}

#[test]
fn the_same_errors_open_the_breaker_though_files_change() {
    let world = World::project();
    world.always("echo $n > junk; going \"Error: cannot link at 12:00:0$n\"");
    assert_has(
        &world.run(3, "ralph"),
        &["5 loops ended with the same errors"],
    );
}

#[test]
fn a_blocked_worker_is_heard() {
    let world = World::project();
    world.always("status 'I need the database password' BLOCKED false");
    assert_has(&world.run(3, "ralph"), &["I need the database password"]);
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_check_that_is_not_installed_costs_nothing() {
    let world = World::project();
    assert_has(
        &world.run(1, "ralph --verify 'no-such-tool test'"),
        &["`no-such-tool` is not installed"],
    );
    assert_has(
        &world.run(1, "ralph --verify false --verify 'cd . && no-such-tool'"),
        &["`no-such-tool` is not installed"],
    );
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_suspect_stands_until_it_is_undone_or_accepted() {
    let cheat = || {
        let world = World::project();
        world.always("echo true > check.sh; touch a; tick; tick; tick; finished");
        world
    };
    let world = cheat();
    assert_has(
        &world.run(5, "ralph"),
        &["what the check runs was changed", "ralph accept"],
    );
    assert_has(&world.prompt(2), &["Suspect changes"]);
    world.run(5, "ralph");
    world.run(0, "ralph accept");
    world.run(0, "ralph");
    assert_eq!(world.calls(), 2);

    let world = cheat();
    world.on_call(2, "git checkout check.sh; touch b c; finished");
    assert_has(&world.run(0, "ralph"), &["Verified"]);
}

#[test]
fn a_file_that_a_check_wrote_is_work_once_it_is_committed() {
    let world = World::repository(&[]);
    let run = |goal: &str| world.run(0, &format!("ralph --goal {goal} --verify 'touch lock'"));
    world.always("echo $n >> lock; finished");
    assert_has(&run("First"), &["Unverified", "0 files changed"]);
    assert_has(&run("Second"), &["Unverified", "0 files changed"]);
    world.sh("git add lock && git commit -qm lock");
    assert_has(&run("Third"), &["Verified", "1 file changed"]);
}

#[test]
fn progress_is_seen_without_a_repository_without_a_commit_and_in_a_subfolder() {
    for (init, folder) in [
        ("true", "."),
        ("git init -q", "."),
        ("git init -q", "deep/er"),
    ] {
        let mut world = World::empty();
        world.sh(&format!("{init}; mkdir -p {folder}"));
        world.root.push(folder);
        [
            ("PROMPT.md", "Go."),
            ("@fix_plan.md", PLAN),
            ("check.sh", CHECK),
        ]
        .iter()
        .for_each(|(name, text)| world.write(name, text));
        world.always("if [ $n -lt 5 ]; then echo $n >> notes; going; else step; fi");
        assert_has(&world.run(0, "ralph --verify 'sh check.sh'"), &["7 loops"]);
    }
}

#[test]
fn a_goal_needs_no_files_and_a_check_that_was_green_is_weak() {
    let world = World::repository(&[]);
    world.always("finished");
    assert_has(
        &world.run(0, "ralph --goal 'Tidy up' --verify true"),
        &["Unverified", "proves nothing"],
    );
    world.always("touch tidy; finished");
    assert_has(
        &world.run(0, "ralph --goal 'Tidy up' --verify true"),
        &["Verified", "weak evidence"],
    );
    assert_eq!(world.sh("git status --porcelain"), "?? tidy");
}

#[test]
fn a_reviewer_s_gap_goes_back_and_a_failing_reviewer_is_no_pass() {
    let world = World::repository(&[]);
    world.always("echo $n > work; finished");
    world.on_call(2, r#"answer '{"gaps": [], "requirements": [{"requirement": "docs", "explanation": "there", "code": ["nowhere.md"]}]}'"#);
    world.on_call(
        4,
        r#"answer '{"requirements": [{"requirement": "docs", "explanation": "there", "code": ["work:1"]}]}'"#,
    );
    world.run(0, "ralph --goal Document --verify true --review");
    assert_has(&world.args(2), &["--tools\nRead,Glob,Grep"]);
    assert_has(&world.prompt(3), &["cannot explain"]);
    assert_has(
        &world.run(5, "ralph --goal Again --verify true --review"),
        &["no usable answer"],
    );
}

#[test]
fn any_program_can_be_the_worker() {
    for command in ["agent", "agent {prompt}", "agent {prompt_file}"] {
        let world = World::repository(&[]);
        world.program("agent", "{ cat; echo \"$1\"; cat \"$1\"; } 2>/dev/null | grep -o 'Say $(hi)' > heard; echo '{\"exit_signal\": true, \"status\": \"COMPLETE\"}'");
        world.run(
            0,
            &format!("ralph --goal 'Say $(hi)' --verify 'test -s heard' --worker command --command '{command}'"),
        );
    }
}

#[test]
fn sessions_continue_and_their_ends_are_listed() {
    let world = World::project();
    world.run(4, "ralph --max-loops 2");
    let id = world.status()["session_id"].as_str().unwrap().to_owned();
    assert_has(&world.args(2), &[&format!("--resume\n{id}")]);
    assert_has(&world.read(".claude_session_id"), &[&id]);
    world.run(0, "ralph --session-expiry 1ms");
    assert_has(&world.args(3), &["--session-id"]);
    assert_has(
        &world.read(".ralph_session_history"),
        &["session_expired", "project_complete"],
    );

    let world = World::project();
    world.run(0, "ralph --no-continue");
    assert!(!world.args(2).contains("--resume"));
}

#[test]
fn ralph_s_own_output_in_the_project_is_no_progress() {
    for redirection in ["> run.log 2>&1", "2>&1 | tee run.log"] {
        let world = World::project();
        world.always("going");
        world.sh(&format!(
            "{} {redirection}; true",
            env!("CARGO_BIN_EXE_ralph")
        ));
        assert_eq!(world.calls(), 3, "{redirection}");
    }
}

#[test]
fn old_ticks_do_not_answer_a_new_request_and_a_lost_plan_is_no_pass() {
    let world = World::project();
    world.run(0, "ralph");
    world.write("PROMPT.md", "And deploy it.");
    world.always("status 'I need a key' BLOCKED false");
    world.run(3, "ralph");

    let world = World::project();
    world.run(4, "ralph --max-loops 1");
    world.write("@fix_plan.md", "");
    world.always("touch b c; finished");
    world.run(5, "ralph");
    world.run(0, "ralph accept");
    world.run(0, "ralph");
}

#[test]
fn json_is_a_result_only_as_the_whole_output() {
    let world = World::repository(&[]);
    world.always(r#"echo $n > work; echo 'The server said:'; echo '{"status": "complete"}'"#);
    world.run(4, "ralph --goal Serve --verify true --max-loops 3");
    world.always(r#"echo '{"status": "COMPLETE", "exit_signal": true}'"#);
    world.run(0, "ralph --goal Serve --verify true --max-loops 1");
}
