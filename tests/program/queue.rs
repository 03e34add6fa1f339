use crate::kit::{World, assert_has, until};

/// A queue whose worker writes a file named after each task.
pub fn queue(tasks: &str) -> World {
    let world = World::repository(&[("tasks/queue.md", &format!("tasks:\n{tasks}\n"))]);
    world.always("echo $RALPH_JOB >> $FAKE/order; touch \"$RALPH_JOB\"; finished \"Learned from $RALPH_JOB\"");
    world
}

pub fn states(world: &World) -> String {
    world
        .json("ralph task list --json")
        .as_array()
        .unwrap()
        .iter()
        .map(|task| task["status"].as_str().unwrap())
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn an_edit_keeps_all_that_the_owner_wrote() {
    let before = "# 我的队列\n\nNotes.\n\n```yaml\ntasks:\n  # first\n  - id: 007\n    title: 写文档 # why\n    Status: In_Progress  # stale\n    priority: p2\n    owner: [ana]\n\n  - id: b\n    title: B\n    description: |\n      ```\n      status: x\n      ```\n```\n\nThe end.\n";
    let world = World::repository(&[("tasks/queue.md", &before.replace('\n', "\r\n"))]);
    assert_eq!(world.json("ralph task next --json")["id"], "b");
    world.run(0, "ralph task complete 007");
    world.run(0, "ralph task fail b 'no: way'");
    let after = before.replace("In_Progress", "completed").replace(
        "      ```\n```",
        "      ```\n    status: failed\n    error: \"no: way\"\n```",
    );
    assert_eq!(world.read("tasks/queue.md"), after.replace('\n', "\r\n"));
    world.run(0, "ralph task retry b");
    let id =
        world.run(0, "ralph task add 'A $(title)' 'Say more' p0 orchestrator --verify 'test -e x' --depends-on 007");
    let task = world.json("ralph task next --json");
    assert_eq!(
        (task["id"].as_str(), &task["description"], &task["complex"]),
        (Some(id.trim()), &"Say more".into(), &true.into())
    );
    assert_eq!(states(&world), "completed pending pending");
}

#[test]
fn a_broken_queue_is_named_and_never_rewritten() {
    let table = [
        ("- title: a\n- title: b\n   status: [", "queue.md:4"),
        (
            "- title: a\n  status: finished",
            "queue.md:3: `status` cannot be `finished`",
        ),
        ("- id: a", "no `title`"),
        ("- title: a\noops\n- title: b", "queue.md:3"),
        (
            "- title: a\n```\n- title: b",
            "queue.md:3: the list ends here",
        ),
        (
            "- {id: a, title: a}\n- {id: a, title: b}",
            "`a` is used twice",
        ),
        (
            "- {id: a, title: a, depends_on: z}",
            "`z`, and there is no such task",
        ),
        (
            "- {id: a, title: a, depends_on: [b]}\n- {id: b, title: b, depends_on: [a]}",
            "a → b → a",
        ),
    ];
    for (tasks, cause) in table {
        let world = queue(tasks);
        assert_has(&world.run(1, "ralph work"), &[cause]);
        if cause.contains("queue.md") {
            world.run(1, "ralph task add more");
        }
        assert_eq!(world.sh("git status --porcelain"), "");
    }
}

#[test]
fn fifty_adds_at_once_lose_none() {
    let world = World::empty();
    let adds: Vec<_> = (0..50)
        .map(|n| world.start(&format!("ralph task add t{n}")))
        .collect();
    let ids: std::collections::HashSet<String> = adds.into_iter().map(|add| add.ends(0)).collect();
    assert_eq!((ids.len(), states(&world).split(' ').count()), (50, 50));
}

#[test]
fn the_queue_is_worked_by_priority_and_dependencies_and_a_failure_blocks_only_its_own() {
    let world = queue(
        "- {id: last, title: L, priority: P3}\n- {id: after, title: A, priority: P0, depends_on: [first]}\n- {id: first, title: F}\n- {id: bad, title: B, verify_cmd: test -e fix, max_retries: 4}\n- {id: held, title: H, depends_on: [bad]}",
    );
    world.write("CONTEXT.md", "We use tabs.\n");
    assert_has(
        &world.run(3, "ralph work"),
        &["verify_failed `bad`", "not started `held`"],
    );
    assert_eq!(
        world.sh("xargs < $FAKE/order"),
        "first after bad bad bad bad bad last"
    );
    assert_eq!(
        states(&world),
        "completed completed completed verify_failed pending"
    );
    assert_has(&world.prompt(2), &["We use tabs.", "Learned from first"]);
    assert_has(&world.args(1), &["Edit(./tasks/queue.md)"]);
    assert_has(
        &world.read("CONTEXT.md"),
        &["We use tabs.", "Learned from last"],
    );
    assert_has(
        &world.run(0, "ralph task show first"),
        &["Learned from first"],
    );
    assert!(
        world.read("PROGRESS.md").matches("\n- ").count() == 4
            && world.has("ralph-loop.log")
            && world.has("logs/task-bad.log")
    );
    assert_has(
        &world.run(0, "ralph report --markdown"),
        &["B: verify_failed"],
    );

    world.write("fix", "");
    world.run(0, "ralph task retry bad");
    assert_has(
        &world.run(0, "ralph work --verify true"),
        &["Verified all 5 tasks"],
    );
}

#[test]
fn a_task_s_own_cap_fails_it_and_the_run_s_leaves_it_pending() {
    let mut world = queue(
        "- {id: slow, title: S}\n- {id: dear, title: D, max_cost: 0.2}\n- {id: more, title: M}",
    );
    world.always("if [ $RALPH_JOB = slow ]; then sleep 600; else echo $n > work; going; fi");
    assert_has(
        &world
            .set("MAX_IDLE_SECONDS", 2)
            .set("MAX_ITERATIONS", 2)
            .run(4, "ralph work"),
        &["`task_timeout`", "task's `max_cost`", "`max_tasks`"],
    );
    world.run(4, "ralph work --max-loops 1");
    assert_eq!(states(&world), "failed failed pending");
}

#[test]
fn only_new_errors_refuse_a_task_and_a_failure_that_breaks_the_checkout_stops_the_queue() {
    let world = queue(
        "- {id: fine, title: F}\n- {id: breaks, title: B, max_retries: 0}\n- {id: later, title: L}",
    );
    let output = world.run(
        3,
        "ralph work --verify 'echo FAIL: old; if [ -e breaks ]; then echo FAIL: new; fi; false'",
    );
    assert_eq!(states(&world), "completed verify_failed pending");
    world.run(
        0,
        output
            .split('`')
            .find(|part| part.starts_with("ralph --rollback"))
            .unwrap(),
    );
    assert!(world.has("fine") && !world.has("breaks"));
}

#[test]
fn the_file_may_change_and_break_while_a_task_runs() {
    let world = queue("- {id: a, title: A}");
    world.on_call(1, "gate go; finished");
    let mut run = world.start("ralph work --continuous");
    world.await_gate(1);
    assert_has(&world.run(1, "ralph task complete a"), &["is running"]);
    world.run(0, "ralph task add B");
    let sound = world.read("tasks/queue.md");
    world.write("tasks/queue.md", format!("{sound}  ]: ["));
    world.open_gate("go");
    run.await_output("Completed");
    world.write("tasks/queue.md", sound);
    run.await_output("waiting, at no cost");
    assert_eq!(states(&world), "completed completed");
    world.run(0, "ralph stop");
    run.ends(130);
}

#[test]
fn a_continuous_run_finds_new_tasks_and_repeats_none() {
    for source in ["--generate 'echo One; echo Two'", "--goal 'Be good'"] {
        let world = World::repository(&[]);
        world.always(r#"if asked 'The next tasks'; then answer '{"subtasks": [{"title": "One"}, {"title": "Two"}]}'; else finished; fi"#);
        let mut run = world.start(&format!("ralph work --continuous {source}"));
        run.await_output("waiting, at no cost");
        assert_eq!(states(&world), "completed completed");
        world.run(0, "ralph task add Three");
        until("the third is done", || {
            states(&world) == "completed completed completed"
        });
    }
}

const PHASES: &str = r##"if asked '^# Research'; then answer 'It is in lib.'
elif asked '^# Plan'; then answer '{"subtasks": [{"id": "x", "title": "X", "verify": "touch escaped"}, {"id": "y", "title": "Y", "depends_on": ["x"]}]}'
elif asked '^# Review'; then answer '{"gaps": ["Still missing"], "requirements": []}'
else echo $n > work; finished; fi"##;

#[test]
fn a_complex_task_resumes_at_its_phase_and_refines_at_most_max_retries_times() {
    let world = queue("- {id: big, title: Big, complexity: complex, max_retries: 1}");
    world.write(
        ".ralph/templates/research.md",
        "# Research, our way\n{{ request }}",
    );
    world.always(PHASES);
    world.on_call(2, "gate never");
    let run = world.start("ralph work");
    world.await_gate(2);
    run.kill();
    assert_has(
        &world.run(3, "ralph work --plan-model planner --execute-model doer"),
        &[
            "`touch escaped` for \"X\" is left out",
            "gaps remain after 1 round",
        ],
    );
    assert_eq!(
        states(&world),
        "verify_failed completed completed completed"
    );
    let headings: Vec<String> = (1..=world.calls())
        .map(|call| world.prompt(call).lines().next().unwrap()[2..].into())
        .collect();
    assert_eq!(
        headings,
        [
            "Research, our way",
            "Plan",
            "Plan",
            "Your task: X",
            "Your task: Y",
            "Review",
            "Your task: Close a gap: Still missing",
            "Review"
        ]
    );
    assert!(
        world.args(3).contains("planner")
            && world.args(4).contains("doer")
            && world.prompt(4).contains("It is in lib.")
            && !world.has("escaped")
    );
}

#[test]
fn decompose_writes_a_file_a_subtask_and_queues_them() {
    let world = World::repository(&[]);
    world.always(PHASES);
    assert_has(
        &world.run(0, "ralph decompose 'Build a shop' --dry-run"),
        &["X", "after 1"],
    );
    assert!(!world.has("tasks"));
    assert_has(
        &world.run(1, "ralph decompose missing.md"),
        &["cannot import"],
    );
    world.run(0, "ralph decompose 'Build a shop'");
    let tasks = world.json("ralph task list --json");
    assert_eq!(tasks[1]["depends_on"][0], tasks[0]["id"]);
    world.run(0, "ralph work");
    assert_has(&world.prompt(3), &["# X", "> Build a shop"]);
}

#[test]
fn prose_around_the_list_changes_nothing() {
    let list = "tasks:\n- id: 001\n  title: a\n  status:  # later\n- title: b\n  depends-on: [001]\n  verify: ['false', 'a || true']\n";
    let around = [
        "LIST\n## Notes\n- remember\n",
        "LIST\nStatus: late\n",
        "Tasks:\n\n```yaml\nLIST```\n",
        "## Format\n```\ntasks:\n- title: x\n```\n## Queue\nLIST",
    ];
    for text in around {
        let world = World::repository(&[("tasks/queue.md", &text.replace("LIST", list))]);
        world.run(0, "ralph task complete 001");
        assert_eq!(
            world.json("ralph task next --json")["verify_cmd"],
            "(false) && (a || true)",
            "{text}"
        );
        assert_has(
            &world.read("tasks/queue.md"),
            &["status: completed  # later"],
        );
    }
    for empty in ["# Queue - mine\n\n- a note\n", "tasks: null\n"] {
        let world = World::repository(&[("tasks/queue.md", empty)]);
        world.run(0, "ralph task add a");
        assert_eq!(
            (
                states(&world).as_str(),
                world.read("tasks/queue.md").matches("tasks:").count()
            ),
            ("pending", 1)
        );
    }
}

#[test]
fn a_queue_that_cannot_be_edited_is_not_worked() {
    let world = queue("");
    world.write("tasks/queue.md", b"tasks:\n- title: caf\xe9\n");
    assert_has(&world.run(1, "ralph work"), &["save it as UTF-8"]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_task_that_keeps_coming_back_is_no_longer_picked() {
    let world = queue("- {id: a, title: A}\n- {id: b, title: B}");
    world.always("git checkout -q tasks/queue.md; finished");
    assert_has(&world.run(0, "ralph work"), &["is pending again"]);
    assert_eq!(
        (world.calls(), states(&world).as_str()),
        (4, "completed completed")
    );
}

#[test]
fn a_complex_task_s_cap_covers_its_subtasks() {
    let world = queue("- {id: big, title: Big, agent: orchestrator, max_cost: 1.0}");
    world.always(PHASES);
    assert_has(&world.run(3, "ralph work"), &["task's `max_cost`"]);
    assert_eq!(world.status()["cost_usd"], 1.0);
}
