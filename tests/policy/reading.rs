use ralph::policy::secrets;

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
