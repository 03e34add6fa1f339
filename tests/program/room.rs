use std::io::Write;

use crate::kit::{World, assert_has, until};

fn room(agents: &[&str]) -> World {
    let world = World::empty();
    world.run(0, "ralph room init");
    agents
        .iter()
        .for_each(|agent| _ = world.run(0, &format!("ralph room add --role Works {agent}")));
    world.always("echo $RALPH_JOB >> $FAKE/order; touch made; finished 'The answer'");
    world
}

fn letter(id: &str, more: &str) -> String {
    format!("---\ntask_id: {id}\n{more}\n---\n\n# Task\n\nDo it.\n")
}

#[test]
fn a_task_goes_from_inbox_to_archive_and_its_result_has_the_form() {
    let world = room(&["dev --verify 'test -e made' --forbid deploys"]);
    let mut server = world.start("ralph room serve");
    server.await_output("Starting");
    let result = world.run(0, "ralph room send dev 'Make it' --wait");
    assert_has(
        &result,
        &[
            "# Result\n\nThe answer",
            "# Work Performed",
            "# Findings",
            "workspaces/dev/made",
            "# Risks / Assumptions",
            "# Recommended Next Action",
        ],
    );
    assert_has(
        &world.sh("cat bus/tasks/dev/outbox/*"),
        &[
            "completed_by: dev",
            "status: completed",
            "needs_user_approval: false",
            "verified: true",
        ],
    );
    assert_has(
        &world.prompt(1),
        &["Your role: Works", "never do: deploys", "Make it"],
    );
    until("it is archived", || {
        world.json("ralph room list --json")[0]["finished"] == 1
    });
    let agent = &world.json("ralph room list --json")[0];
    assert_eq!(
        (&agent["served"], &agent["cost_usd"], &agent["waiting"]),
        (&true.into(), &0.25.into(), &0.into())
    );
    world.run(0, "ralph room check");
}

#[test]
fn a_bad_task_gets_a_result_that_says_why_and_the_server_goes_on() {
    let world = room(&["dev"]);
    let table = [
        ("bare", "Do it.".into(), "no front matter"),
        ("broken", letter("a", "x: ["), "broken at line"),
        (
            "stranger",
            letter("a", "assigned_to: nobody"),
            "unknown agent",
        ),
        ("escape", letter("../../x", ""), "`task_id` is not valid"),
        (
            "windows",
            format!(
                "\u{feff}\n{}",
                letter("好", "Priority: HIGH").replace('\n', "\r\n")
            ),
            "status: completed",
        ),
    ];
    table.iter().for_each(|(name, text, _): &(_, String, _)| {
        world.write(&format!("bus/tasks/dev/inbox/{name}.md"), text)
    });
    world.run(3, "ralph room serve --once");
    for (name, text, cause) in table {
        assert_has(
            &world.read(&format!("bus/tasks/dev/outbox/{name}.md")),
            &[cause],
        );
        assert_eq!(
            world.read(&format!("bus/tasks/dev/archive/{name}.md")),
            text
        );
    }
    assert_eq!(world.calls(), 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_still_being_written_is_left_alone() {
    let world = room(&["dev"]);
    let mut file = std::fs::File::create(world.path("bus/tasks/dev/inbox/slow.md")).unwrap();
    file.write_all(letter("slow", "").as_bytes()).unwrap();
    let _server = world.start("ralph room serve");
    world.run(0, "ralph room send dev 'A later one' --wait");
    file.write_all(b"And this.\n").unwrap();
    drop(file);
    until("it is answered", || {
        world.has("bus/tasks/dev/outbox/slow.md")
    });
    assert_has(&world.prompt(2), &["And this."]);
}

#[test]
fn several_servers_give_one_result_a_task_though_one_is_killed() {
    let (world, agents) = (room(&["a", "b", "c"]), ["a", "b", "c"]);
    (0..30).for_each(|n| {
        world.write(
            &format!("bus/tasks/{}/inbox/t{n}.md", agents[n % 3]),
            letter(&format!("t{n}"), ""),
        )
    });
    world.on_call(1, "gate never");
    let doomed = world.start("ralph room serve a");
    world.await_gate(1);
    let servers = [(); 3].map(|()| world.start("ralph room serve --once"));
    doomed.kill();
    servers.into_iter().for_each(|server| drop(server.ends(0)));
    assert_eq!(
        (
            world
                .json("ralph room results --json")
                .as_array()
                .unwrap()
                .len(),
            world.calls()
        ),
        (30, 31)
    );
    world.run(0, "ralph room check");
}

#[test]
fn a_stop_reaches_every_server() {
    let world = room(&["a", "b"]);
    let servers = ["a", "b"].map(|agent| {
        let mut server = world.start(&format!("ralph room serve {agent}"));
        server.await_output("Starting");
        server
    });
    world.run(0, "ralph stop");
    servers
        .into_iter()
        .for_each(|server| drop(server.ends(130)));
}

#[test]
fn a_task_waits_for_approval_and_is_carried_on_or_ended() {
    let world = room(&["dev"]);
    world.program("notify-send", "echo \"$@\" >> $FAKE/notices");
    world.always("if asked '^# Approval'; then finished Published; else status 'May I publish?' BLOCKED false 'NEEDS_APPROVAL: true'; fi");
    ["yes", "no"].iter().for_each(|id| {
        world.write(
            &format!("bus/tasks/dev/inbox/{id}.md"),
            letter(&format!("t-{id}"), "requires_approval_before: [publishing]"),
        )
    });
    world.run(5, "ralph room serve --once --notify");
    assert_has(
        &world.read("bus/tasks/dev/outbox/yes.md"),
        &["needs_user_approval: true"],
    );
    assert_has(&world.read("../fake/notices"), &["May I publish?"]);
    world.run(0, "ralph room check");
    world.run(0, "ralph room approve t-yes");
    world.run(0, "ralph room reject t-no 'Not today'");
    world.run(1, "ralph room approve t-no");
    world.run(0, "ralph room serve --once");
    assert_has(
        &world.run(0, "ralph room results t-yes"),
        &["completed", "Published"],
    );
    assert_has(
        &world.run(0, "ralph room results t-no"),
        &["rejected", "Not today"],
    );
    assert!(world.calls() == 3 && world.args(3).contains("--resume"));
}

#[test]
fn orchestrators_cannot_pass_work_around_for_ever() {
    let world = room(&[
        "o1 --orchestrator",
        "o2 --orchestrator",
        "o3 --orchestrator",
        "dev",
    ]);
    world.always(r#"to=$(sed -n 's/^- \([a-z0-9]*\): Works.*/\1/p' $call/prompt | head -1)
        if [ -n "$to" ]; then answer '{"subtasks": [{"id": "a", "title": "A", "agent": "'$to'"}, {"id": "b", "title": "B", "agent": "dev", "depends_on": ["a"]}]}'
        elif asked '^# One answer'; then answer Joined; else finished Leaf; fi"#);
    let id = world.run(0, "ralph room send o1 Everything");
    world.run(0, "ralph room serve --once");
    assert_has(
        &world.run(0, &format!("ralph room results {id}")),
        &["completed", "Joined"],
    );
    assert_eq!(
        world
            .json("ralph room list --json")
            .as_array()
            .unwrap()
            .iter()
            .map(|agent| agent["finished"].as_u64().unwrap())
            .collect::<Vec<_>>(),
        [1, 1, 0, 3]
    );
    assert_has(&world.prompt(4), &["result of an earlier part", "Leaf"]);
}

#[test]
fn check_finds_each_kind_of_trouble_and_prints_no_secret() {
    let key = format!("sk-ant-{}", "z9".repeat(12));
    let table = [
        (
            "mkdir agents/ghost",
            "agents/ghost: this agent is not in the registry",
        ),
        ("rm -r bus/tasks/a/outbox", "missing outbox/"),
        ("echo '- Host: TBD' >> agents/a/inventory.md", "unfilled"),
        (
            "cp agents/a/docker-compose.yml agents/b/",
            "is used twice: by a and b",
        ),
        (
            "sed 's/data\\/b/data\\/a/' bus/registry/agents.yaml > x; mv x bus/registry/agents.yaml",
            "the data folder data/a is used twice",
        ),
        (
            "sed 's/127.0.0.1://' agents/a/docker-compose.yml > x; mv x agents/a/docker-compose.yml",
            "open beyond loopback",
        ),
        (
            &format!("printf '\\nkey {key}' > notes.md"),
            "notes.md:2: a secret",
        ),
        ("touch bus/tasks/a/working/t.md", "stuck in working/"),
    ];
    for (damage, finding) in table {
        let world = room(&["a", "b"]);
        world.sh(damage);
        let output = world.run(1, "ralph room check");
        assert!(
            output.contains(finding) && output.contains("remedy:") && !output.contains(&key),
            "{damage}:\n{output}"
        );
    }
}

#[test]
fn a_room_of_another_making_opens_as_it_is() {
    let world = World::empty();
    let bus = world.path("../elsewhere").display().to_string();
    let registry = "# Ours\nagents:\n    hermes-dev:\n        role: Code\n        task_queue: /srv/agent-bus/tasks/dev\n        allowed_work:\n        - debugging\n        notes: kept\n";
    world.write("../elsewhere/registry/agents.yaml", registry);
    world.write(
        "../elsewhere/tasks/dev/inbox/t.md",
        letter("t", "assigned_to: hermes-dev"),
    );
    world.always("finished");
    assert_has(&world.run(1, "ralph room list"), &["--bus"]);
    world.run(0, &format!("ralph room serve --once --bus {bus}"));
    world.run(0, &format!("ralph room add new --role 'x: y' --bus {bus}"));
    assert!(
        world.has("../elsewhere/tasks/dev/outbox/t.md")
            && world
                .read("../elsewhere/registry/agents.yaml")
                .starts_with(registry)
    );
    world.run(1, &format!("ralph room add ../out --role x --bus {bus}"));
}

#[test]
fn a_backup_holds_no_secret_and_a_restore_overwrites_nothing_unasked() {
    let world = room(&["a"]);
    let files = [
        ("SOUL.md", "Kind."),
        ("config.yaml", "model: m\napi_key: hush\n"),
        ("memories/m.md", "It is hush-hush."),
        (".env", "BOT_TOKEN=hush-hush"),
        ("auth.json", "hush"),
        ("skills/s/.env", "hush"),
        ("sessions/1", "hush"),
    ];
    files
        .iter()
        .for_each(|(name, text)| world.write(&format!("data/a/{name}"), text));
    let archive = world.json("ralph room backup a --json")["archive"]
        .as_str()
        .unwrap()
        .to_owned();
    let mut zip = zip::ZipArchive::new(std::fs::File::open(archive).unwrap()).unwrap();
    (0..zip.len()).for_each(|index| {
        assert!(
            !std::io::read_to_string(zip.by_index(index).unwrap())
                .unwrap()
                .contains("hush")
        )
    });
    assert_has(
        &world.run(1, "ralph room restore a"),
        &["would overwrite config.yaml"],
    );
    world.run(0, "ralph room restore a --force");
    assert_has(&world.read("data/a/config.yaml.before-restore"), &["hush"]);
    world.sh("rm -r data");
    assert_has(
        &world.run(0, "ralph room restore a"),
        &["BOT_TOKEN", "auth.json", "config.yaml: `api_key`"],
    );
    assert_eq!(
        world.sh("cd data/a; find . -type f | LC_ALL=C sort | xargs; head -1 config.yaml"),
        "./SOUL.md ./config.yaml ./memories/m.md\nmodel: m"
    );
}

#[test]
fn docker_compose_accepts_the_team_s_file() {
    let world = room(&["lead --orchestrator", "dev"]);
    let Some(()) = world.needs("docker-compose") else {
        return;
    };
    world.write("../tmp/team.yml", world.run(0, "ralph room compose"));
    let config: serde_json::Value = serde_json::from_str(&world.sh("docker-compose -f agents/lead/docker-compose.yml config -q && docker-compose -f ../tmp/team.yml config --format json")).unwrap();
    let [lead, dev] = ["lead", "dev"].map(|name| &config["services"][name]);
    assert_eq!(
        (
            dev["volumes"][0]["source"].as_str(),
            &dev["ports"][0]["host_ip"],
            &lead["volumes"][2]["read_only"]
        ),
        (
            world.path("data/dev").to_str(),
            &"127.0.0.1".into(),
            &true.into()
        )
    );
    assert_ne!(lead["ports"][0]["published"], dev["ports"][0]["published"]);
}

#[test]
fn a_signed_out_worker_fails_one_task_and_leaves_the_rest() {
    let world = room(&["dev"]);
    world.always("fails 'Not logged in'");
    (0..3).for_each(|_| drop(world.run(0, "ralph room send dev Work")));
    assert_has(
        &world.run(1, "ralph room serve"),
        &["dev cannot work", "/login"],
    );
    assert_eq!(world.json("ralph room list --json")[0]["waiting"], 2);
}

#[test]
fn a_name_that_comes_again_is_a_new_task() {
    let world = room(&["dev"]);
    for (id, folder) in [("one", "inbox"), ("two", "inbox"), ("three", "working")] {
        world.write(&format!("bus/tasks/dev/{folder}/daily.md"), letter(id, ""));
        world.run(0, "ralph room serve --once");
        assert_has(
            &world.run(0, &format!("ralph room results {id}")),
            &["completed"],
        );
    }
    assert_eq!(world.json("ralph room list --json")[0]["finished"], 3);
}
