//! Plans, signals, errors, commands and secrets.

use ralph::policy::plan::Plan;
use ralph::policy::{secrets, signals};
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
