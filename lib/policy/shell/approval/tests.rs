use rstest::rstest;

use super::*;
use crate::policy::shell::still_guarded;

const ALLOWED: &str = include_str!("../../../../tests/data/commands/allowed.txt");
const FORBIDDEN: &str = include_str!("../../../../tests/data/commands/forbidden.txt");
const FILES: [&str; 8] = [
    "/etc/passwd",
    "/home/me/shop/.venv/bin/pytest",
    "/home/me/shop/.venv/bin/python",
    "/home/me/shop/node_modules/.bin/tsc",
    "/home/me/shop/node_modules/.bin/vitest",
    "/home/me/shop/src/lib.rs",
    "/home/me/shop/sub/a.txt",
    "/home/me/shop/tests/a.py",
];

/// It has [`FILES`], and a link `out` from the project to the home.
struct FakeDisk;

impl Disk for FakeDisk {
    fn real(&self, path: &Path) -> PathBuf {
        let mut real = PathBuf::new();
        for part in path.components() {
            match part.as_os_str().to_str() {
                Some("..") => _ = real.pop(),
                Some("out") if real.ends_with("shop") => _ = real.pop(),
                _ => real.push(part),
            }
        }
        real
    }

    fn has(&self, path: &Path) -> bool {
        FILES.iter().any(|file| Path::new(file).starts_with(path))
    }
}

fn judge(line: &str) -> Result<(), Refusal> {
    let programs = [
        "git",
        "./check.sh",
        "npm",
        "node",
        "cargo",
        "pytest",
        "python3",
    ];
    let root = Path::new("/home/me/shop");
    let may = Permissions {
        rules: &programs.map(|program| format!("Bash({program} *)")),
        forbidding_rules: &["Bash(npm publish *)".into(), "Read(./secrets/**)".into()],
        guarded: &still_guarded(&[]),
        places: Places {
            root,
            top: root,
            home: Path::new("/home/me"),
            temporary: None,
            ralphs_files: &["PROMPT.md".into(), ".ralph".into()],
            disk: &FakeDisk,
        },
    };
    approve(line, root, &may)
}

/// Returns the commands of a list, in which ⏎ stands for a line break.
fn commands(list: &str) -> impl Iterator<Item = String> {
    let lines = list
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.replace(" ⏎ ", "\n"))
}

#[test]
fn ordinary_commands_are_approved() {
    let judged = commands(ALLOWED).map(|line| (judge(&line), line));
    let refused: Vec<_> = judged.filter(|(verdict, _)| verdict.is_err()).collect();
    assert!(refused.is_empty(), "{refused:#?}");
}

#[test]
fn what_is_forbidden_stays_so_however_it_is_wrapped() {
    let approved: Vec<_> = commands(FORBIDDEN)
        .filter(|line| judge(line).is_ok())
        .collect();
    assert!(approved.is_empty(), "{approved:#?}");
}

#[rstest]
#[case::two_programs("for i in 1 2; do curl -s x | yq .a; done", &["Bash(curl *)", "Bash(yq *)"])]
#[case::a_script_from_elsewhere("cd sub && ../tools/gen.sh", &["Bash(./tools/gen.sh *)"])]
#[case::a_shell_for_one_script("A=1 sh gen.sh", &["Bash(sh gen.sh *)"])]
#[case::a_guarded_command("timeout 9 git push", &["Bash(git push *)"])]
fn a_refusal_names_the_rules_that_are_missing(#[case] line: &str, #[case] rules: &[&str]) {
    let rules = rules.iter().map(|rule| (*rule).to_owned()).collect();
    assert_eq!(judge(line), Err(Refusal::NeedsRules(rules)));
}

#[rstest]
#[case::through_a_link("echo x > out/f", Obstacle::Outside("out/f".into()))]
#[case::a_read("cat /etc/passwd | wc -l", Obstacle::Outside("/etc/passwd".into()))]
#[case::no_rule_is_advised_in_vain("curl x > ../f", Obstacle::Outside("../f".into()))]
#[case::a_hook("echo x > .husky/pre-commit", Obstacle::Protected(".husky/pre-commit".into()))]
#[case::a_denied_program("A=1 npm publish", Obstacle::UsersRule("Bash(npm publish *)".into()))]
#[case::a_hidden_file("A=1 cat secrets/key", Obstacle::UsersRule("Read(./secrets/**)".into()))]
#[case::an_open_quote("echo 'a", Obstacle::Syntax)]
fn a_refusal_says_when_no_rule_helps(#[case] line: &str, #[case] obstacle: Obstacle) {
    assert_eq!(judge(line), Err(Refusal::NoRuleHelps(obstacle)));
}

#[test]
fn a_script_that_is_nested_without_end_is_refused() {
    let line = format!("{}ls{}", "echo \"$(".repeat(5000), ")\"".repeat(5000));
    assert!(judge(&line).is_err());
}
