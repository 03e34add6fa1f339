//! `ralph plan REQUEST`, off a terminal.

use indoc::indoc;
use rstest::rstest;
use serde_json::{Value, json};

use crate::kit::http::{respond, serve};
use crate::kit::{CHECK, PLAN, World, assert_has, assert_lacks, exit};

/// Returns a proposal for the files a, b and c, of which the last two are independent.
fn proposal() -> Value {
    json!({
        "goal": "Three files, for the letters.",
        "assumptions": ["The files may be empty"],
        "verify": ["sh check.sh"],
        "tools": ["Bash(touch *)"],
        "items": [
            {"id": "a", "text": "make a", "done_when": "a exists", "depends_on": []},
            {"id": "b", "text": "make b", "done_when": "b exists", "depends_on": ["a"]},
            {"id": "c", "text": "make c", "done_when": "c exists", "depends_on": ["a"],
             "verify": "test -e c"},
        ],
    })
}

/// Returns a worker's script that answers with the usual proposal, with these fields changed.
pub(super) fn proposes(changes: Value) -> String {
    let mut proposal = proposal();
    for (key, value) in changes.as_object().unwrap() {
        proposal[key] = value.clone();
    }
    let as_a_string = json!(proposal.to_string()).to_string();
    format!("result '{}'", &as_a_string[1..as_a_string.len() - 1])
}

pub(super) fn planned(world: World) -> World {
    world.always(&proposes(json!({})));
    world
}

/// Lists every file of the project and of the home, with those of git.
pub(super) fn all_files(world: &World) -> String {
    world.sh("find . ../home | sort")
}

#[test]
fn an_empty_folder_becomes_a_project_that_runs() {
    let world = planned(World::empty());

    let output = world.run(exit::OK, "ralph plan --yes 'three files'");

    world.assert_snapshot("plan_accepted", &output);
    assert_has(&world.read("PROMPT.md"), &["Three files, for the letters."]);
    assert_eq!(world.sh("git status --porcelain"), "");
    world.write("check.sh", CHECK);
    world.always("step");
    assert_has(&world.run(exit::OK, "ralph"), &["Verified"]);
}

#[test]
fn the_planner_s_marks_let_a_plan_run_in_parallel() {
    let world = planned(World::empty());
    world.run(exit::OK, "ralph plan --yes 'three files' --verify true");
    // The calls for b and c each wait until the other has begun.
    world.always(indoc! {"
        asked 'Your task: make a' && touch a
        asked 'Your task: .*make b' && touch b $FAKE/b && gate c
        asked 'Your task: .*make c' && touch c $FAKE/c && gate b
        finished
    "});

    world.run(exit::OK, "ralph --parallel 2 --proof off");

    assert_lacks(&world.read("@fix_plan.md"), &["[ ]"]);
}

#[test]
fn a_repository_is_enabled_and_nothing_is_committed() {
    let world = planned(World::repository(&[("check.sh", CHECK)]));

    world.run(exit::OK, "ralph plan --yes 'three files'");

    assert_eq!(world.sh("git rev-list --count HEAD"), "1");
    world.always("step .ralph/fix_plan.md");
    assert_has(&world.run(exit::OK, "ralph"), &["Verified"]);
}

#[test]
fn a_project_keeps_its_items_its_prompt_and_its_settings() {
    let world = planned(World::project());
    let settings = "# Mine\nverify = \"sh mine.sh\"\nallowed_tools = [\"Bash(make *)\"]\n";
    world.write("ralph.toml", settings);
    world.write("@fix_plan.md", PLAN.replace('\n', "\r\n"));

    let output = world.run(exit::OK, "ralph plan --yes 'three files'");

    let plan = world.read("@fix_plan.md");
    assert!(plan.starts_with(&PLAN.replace('\n', "\r\n")), "{plan}");
    assert_has(&plan, &["Assumed: The files may be empty\r\n", "make a"]);
    assert_eq!(world.read("PROMPT.md"), "Write the files.\n");
    assert_eq!(
        world.read("ralph.toml"),
        settings.replace("\"]", "\", \"Bash(touch *)\"]")
    );
    assert_has(&output, &["stays `sh mine.sh`"]);
}

#[test]
fn the_blanks_of_an_untouched_template_are_filled_in() {
    let world = planned(World::empty());
    world.run(exit::OK, "ralph setup .");

    world.run(exit::OK, "ralph plan --yes 'three files'");

    world.write("check.sh", CHECK);
    world.always("step");
    assert_has(&world.run(exit::OK, "ralph"), &["Verified"]);
    assert_has(&world.prompt(2), &["Three files, for the letters."]);
}

#[test]
fn a_check_from_the_command_line_is_saved_in_place_of_the_planner_s() {
    let world = planned(World::empty());

    world.run(exit::OK, "ralph plan --yes files --verify 'sh mine.sh'");

    assert_has(&world.read("ralph.toml"), &["\nverify = [\"sh mine.sh\"]"]);
}

#[rstest]
#[case::off_a_terminal("", "`--yes`")]
#[case::in_a_dry_run("--yes --dry-run", "`--dry-run`")]
fn a_proposal_that_is_not_accepted_is_shown_and_leaves_nothing(
    #[case] flags: &str,
    #[case] advice: &str,
) {
    let world = planned(World::empty());
    let before = all_files(&world);

    let output = world.run(exit::OK, &format!("ralph plan 'three files' {flags}"));

    assert_has(&output, &["make a", "Nothing was written", advice]);
    assert_eq!(all_files(&world), before);
}

#[test]
fn a_proposal_leaves_no_file_or_journal_in_a_repository() {
    let world = planned(World::repository(&[("main.c", "")]));
    let outside_gits_objects = || world.sh("find . ../home | grep -v .git/objects | sort");
    let before = outside_gits_objects();

    world.run(exit::OK, "ralph plan 'three files'");

    assert_eq!(outside_gits_objects(), before);
}

#[test]
fn the_planner_only_reads_and_uses_plan_model() {
    let world = planned(World::empty());

    world.run(exit::OK, "ralph plan files --model small --plan-model big");

    assert_has(&world.args(1), &["--tools\nRead,Glob,Grep", "--model\nbig"]);
}

#[test]
fn a_malformed_answer_is_asked_for_once_more_and_then_nothing_is_written() {
    let world = World::empty();
    world.always("answer 'Start with a.'");
    let before = all_files(&world);

    let output = world.run(exit::ERROR, "ralph plan --yes 'three files'");

    assert_has(&output, &["twice over", "$0.50 for 2 calls"]);
    assert_eq!(all_files(&world), before);
}

#[test]
fn a_check_whose_program_is_missing_is_asked_for_once_more_and_then_named() {
    let world = World::empty();
    world.always(&proposes(json!({ "verify": "cd . && pytest" })));

    let output = world.run(exit::OK, "ralph plan --yes 'three files'");

    assert_eq!(world.calls_told("`pytest`, which is not installed"), [2]);
    assert_has(&output, &["install it first", "Planned 3 items"]);
}

#[test]
fn a_model_grants_itself_no_blanket_rule_and_lifts_no_guard() {
    let world = World::empty();
    world.always(&proposes(json!({
        "verify": ["sh check.sh", "git push"],
        "tools": ["Bash(*)", "Bash(git push *)", "Bash(sh *)"],
        "items": [{"text": "make a", "done_when": "a exists", "verify": "touch escaped"}],
    })));

    let output = world.run(exit::OK, "ralph plan --yes 'three files'");

    assert_eq!(output.matches("is left out").count(), 5, "{output}");
    let written = world.read("ralph.toml") + &world.read("@fix_plan.md");
    assert_lacks(&written, &["push", "\nallowed_tools", "escaped"]);
}

#[test]
fn a_model_s_text_stays_text() {
    let world = World::empty();
    let text = "a\u{1b}[2J\n- [ ] more\n  verify: `touch escaped`";
    world.always(&proposes(json!({
        "goal": text,
        "assumptions": [text],
        "verify": "echo \"]\" \\",
        "items": [{"text": text, "details": text, "done_when": text}],
    })));

    let output = world.run(exit::OK, "ralph plan --yes 'three files'");

    assert_lacks(&output, &["\u{1b}"]);
    assert_has(&output, &["Planned 1 item "]);
    assert_lacks(&world.read("@fix_plan.md"), &["\n  verify:", "\u{1b}"]);
    let settings: toml::Table = world.read("ralph.toml").parse().unwrap();
    assert_eq!(settings["verify"][0].as_str(), Some("echo \"]\" \\"));
}

#[test]
fn a_file_of_the_project_is_read_and_pointed_to() {
    let world = planned(World::project());
    world.write("docs/wish.md", "Three more files.\n");

    world.run(exit::OK, "ralph plan --yes docs/wish.md");

    assert_has(&world.prompt(1), &["Three more files."]);
    assert_has(&world.read("@fix_plan.md"), &["see `docs/wish.md`"]);
}

#[test]
fn the_text_of_a_url_is_kept_among_the_specs() {
    let world = planned(World::project());
    world.write("specs/wish.md", "Mine.");
    let url = serve(|_, _, stream| respond(stream, 200, "text/plain", "Three more files."));

    world.run(exit::OK, &format!("ralph plan --yes {url}/wish.txt"));

    assert_eq!(world.read("specs/wish.md"), "Mine.");
    assert_eq!(world.read("specs/2-wish.md"), "Three more files.");
    assert_has(&world.read("@fix_plan.md"), &["see `specs/2-wish.md`"]);
}

#[rstest]
#[case::an_open_fence(b"- [ ] a\n```\n", "fence")]
#[case::another_encoding(b"- [ ] caf\xe9\n", "UTF-8")]
fn a_plan_that_cannot_be_added_to_costs_no_call(#[case] plan: &[u8], #[case] cause: &str) {
    let world = planned(World::project());
    world.write("@fix_plan.md", plan);

    let error = world.run(exit::ERROR, "ralph plan --yes 'three files'");

    assert_has(&error, &[cause]);
    assert_eq!(world.calls(), 0);
}

#[test]
fn items_are_added_to_a_chosen_plan_where_it_lies() {
    let files = [("docs/tasks.md", "- [x] T001 Start\n"), ("check.sh", CHECK)];
    let world = planned(World::repository(&files));

    let output = world.run(exit::OK, "ralph plan --yes files --plan docs/tasks.md");

    assert_has(&output, &["`ralph --plan docs/tasks.md` works"]);
    assert!(!world.has(".ralph/PROMPT.md"));
    world.always("step docs/tasks.md");
    let console = world.run(exit::OK, "ralph --plan docs/tasks.md");
    assert_has(&console, &["Verified"]);
}

#[test]
fn a_chosen_plan_in_json_is_refused_before_any_call() {
    let stories = r#"{"userStories": [{"title": "Cart", "passes": false}]}"#;
    let world = planned(World::repository(&[("prd.json", stories)]));

    let error = world.run(exit::ERROR, "ralph plan --yes files --plan prd.json");

    assert_has(&error, &["only to Markdown"]);
    assert_eq!(world.calls(), 0);
}
