//! Plans, signals, errors, commands and secrets.

use ralph::policy::errors::Errors;
use ralph::policy::plan::Plan;
use ralph::policy::{secrets, shell, signals};
use serde_json::{Value, json};

use super::strings;

#[test]
fn a_plan_is_read_as_markdown() {
    let table = [
        ("- [ ] a\n- [x] b\n- [X] c", 2, 3),
        ("* [ ] a\n+ [x] b\n1. [ ] c\n2) [x] 写文档", 2, 4),
        (
            "- [x] a\r\n  - [ ] nested\r\n\r\n        - [ ] deep\r\n",
            1,
            3,
        ),
        (
            "```\n- [ ] code\n```\n`- [ ] inline`\n<!--\n- [ ] hidden\n-->\n- [x] a",
            1,
            1,
        ),
        ("- [2026-01-29] note\n- [link](x)\n- [x](y)", 0, 0),
        (
            "- [x] a\n## Optional\n- [ ] b\n### Deeper\n- [ ] c\n## Low Priority\n- [ ] d",
            1,
            2,
        ),
        ("## NICE TO HAVE\n- [ ] a\n- [x] b", 1, 1),
        ("- [x] a\n  ```\n  x\n- [ ] b\n- [ ]\n  c", 1, 3),
        ("````\n```\n- [ ] code\n````\n- [ ] a", 0, 1),
        ("Some prose\n3. [ ] a\n-[ ] b\n- [] c", 0, 3),
    ];
    for (text, done, total) in table {
        let count = Plan::parse(text, &strings(&["Optional", "Nice to Have"])).count();
        assert_eq!((count.done, count.total), (done, total), "{text}");
    }
}

#[test]
fn only_the_last_block_or_the_fields_say_done() {
    let block = |status: &str, exit: &str| {
        format!(
            "---RALPH_STATUS---\nSTATUS: {status}\nTESTS_STATUS: PASSING\nEXIT_SIGNAL: {exit}\n---END_RALPH_STATUS---\n"
        )
    };
    let prompt = format!("When finished, print:\n{}", block("COMPLETE", "true"));
    let table = [
        (block("COMPLETE", "true"), Value::Null, true),
        (
            format!("```\n{}```", block("complete", "True")).replace('\n', "\r\n"),
            Value::Null,
            true,
        ),
        (
            "RALPH_STATUS:\n  EXIT_SIGNAL: true".into(),
            Value::Null,
            true,
        ),
        (
            block("COMPLETE", "true") + &block("IN_PROGRESS", "false"),
            Value::Null,
            false,
        ),
        (
            format!("Setup is complete.\n{}", block("IN_PROGRESS", "false")),
            Value::Null,
            false,
        ),
        (
            "Everything is done and finished.".into(),
            Value::Null,
            false,
        ),
        (
            format!(
                "When I am, I will print:\n```\n{}```\nFor now I go on.",
                block("COMPLETE", "true")
            ),
            Value::Null,
            false,
        ),
        (
            block("IN_PROGRESS\nFILES MODIFIED: 2", "true"),
            Value::Null,
            true,
        ),
        (
            "I will not say EXIT_SIGNAL: true yet.".into(),
            Value::Null,
            false,
        ),
        (
            block("IN_PROGRESS | COMPLETE", "true | false"),
            Value::Null,
            false,
        ),
        (format!("You told me:\n{prompt}"), Value::Null, false),
        (String::new(), json!({ "status": "COMPLETE" }), true),
        (
            String::new(),
            json!({ "metadata": { "completion_status": "complete" } }),
            true,
        ),
        (r#"{"exit_signal": true}"#.into(), Value::Null, true),
    ];
    for (message, fields, done) in table {
        assert_eq!(
            signals::read(&message, &fields, &[&prompt])
                .signals
                .says_done(),
            done,
            "{message}"
        );
    }
}

#[test]
fn what_only_looks_like_an_error_is_none() {
    let harmless = [
        r#"{"is_error": false, "error_count": 0}"#,
        "Finished with 0 errors",
        "I added error handling",
        "fn parse_error() {",
        "test errors::exception ... ok",
        "Fixed the TypeError: bad operand",
        "exit status 1",
        "Failed: 0",
        "● Wrote the parser",
        "- ParseError",
        "Wrote a page for 404 errors",
        "A page for 404 not found",
    ];
    harmless
        .iter()
        .for_each(|text| assert_eq!(Errors::of(text).identity(), None, "{text}"));
    let real = [
        "error[E0308]: mismatched types",
        "test discount::half ... FAILED",
        "FAILED tests/test_a.py::test_b",
        "--- FAIL: TestSum (0.00s)",
        "not ok 3 - sums",
        "Tests: 2 failed, 8 passed",
        "src/a.c:3:1: error: expected ;",
        "ValueError: bad",
    ];
    real.iter()
        .for_each(|text| assert!(Errors::of(text).identity().is_some(), "{text}"));
}

#[test]
fn a_signature_ignores_noise_but_not_names_or_counts() {
    let table = [
        (
            "12:00:01 FATAL at 0x7ffd in /tmp/ab12/x.rs:10 after 3.2s",
            "13:14:15 FATAL at 0x1234 in /tmp/zz99/x.rs:99 after 41ms",
            true,
        ),
        ("FAIL a\nFAIL b", "FAIL b\nFAIL a", true),
        ("test a ... FAILED", "test b ... FAILED", false),
        ("3 failed", "2 failed", false),
        (
            "Error: tests failing (7)",
            "Error: tests failing (6)",
            false,
        ),
        (
            "test result: FAILED. 3 passed; 1 failed",
            "test result: FAILED. 4 passed; 1 failed",
            true,
        ),
        ("not ok 3 - sums, 1m12s", "not ok 4 - sums, 2m01s", true),
    ];
    for (one, other, same) in table {
        assert_eq!(
            Errors::of(one).identity() == Errors::of(other).identity(),
            same,
            "{one}"
        );
    }
}

#[test]
fn a_check_allows_its_programs_and_a_model_s_check_no_more() {
    assert_eq!(
        shell::rules_for("CI=1 cargo test 2>&1 | tee log && sh check.sh"),
        ["Bash(cargo *)", "Bash(tee *)", "Bash(sh check.sh *)"]
    );
    let table = [
        ("cargo test x && grep -q a b", true),
        ("cargo test; touch x", false),
        ("cargo $(touch x)", false),
        ("echo a > b", false),
        ("cargonaut", false),
        ("PATH=. cargo test", false),
    ];
    for (line, allowed) in table {
        assert_eq!(
            shell::allows(&strings(&["Bash(cargo *)"]), line),
            allowed,
            "{line}"
        );
    }
}

#[test]
fn guard_rails_see_through_wrapping_but_not_into_messages() {
    let table = [
        ("cd x && git -C . push", true),
        ("sh -c 'git reset --hard'", true),
        ("rm -rf ./.ralph/", true),
        ("git reset HEAD~", false),
        ("git commit -m 'never git push'", false),
        ("rm notes.md", false),
    ];
    for (line, denied) in table {
        assert_eq!(
            shell::violation(line, &shell::still_guarded(&[]), &strings(&[".ralph"])).is_some(),
            denied,
            "{line}"
        );
    }
}

#[test]
fn a_secret_is_a_value_and_not_its_name() {
    let key = format!("sk-ant-{}", "a1".repeat(12));
    let table = [
        (key.as_str(), 1),
        ("DB_PASSWORD=hunter2hunter2", 1),
        ("postgres://me:pass@db/x", 1),
        ("| `API_KEY` | in .env |", 0),
        ("API_KEY=${API_KEY}", 0),
        ("token: see the vault", 0),
        ("max_tokens: 100000000", 0),
    ];
    for (text, found) in table {
        assert_eq!(secrets::find(text, false).len(), found, "{text}");
    }
}

#[test]
fn the_whole_of_a_secret_is_found_in_a_configuration() {
    let secret = [
        "password: a X b",
        "smtp_pass: /X",
        "secret: |\n  a\n  X",
        "token:\n  X",
        "api_keys:\n- X",
        "X-Auth: $X",
        "args: [--api-key, XXXXXX]",
        "url: http://h/?key=XXXXXX",
        "a: -----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4\nX",
    ];
    for text in secret {
        let text = text.replace("X-", "Y-");
        let left = ralph::yaml::edited(
            &text,
            secrets::find(&text, true)
                .into_iter()
                .map(|secret| (secret.at, String::new()))
                .collect(),
        );
        assert!(!left.contains('X'), "{left}");
    }
    assert_eq!(
        secrets::find(
            "max_tokens: 5\nrecord_key: ctrl+b\napi_key: ${KEY}\ntoken: ''\nmodel: m\n",
            true
        ),
        []
    );
}
