use std::fs;
use std::time::Duration;

use anyhow::Result;
use rstest::rstest;
use tempfile::TempDir;

use super::*;
use crate::error::explain;

/// What each source of settings holds.
#[derive(Default)]
struct Sources<'a> {
    ralphrc: &'a str,
    toml: &'a str,
    environment: &'a [(&'a str, &'a str)],
    flags: &'a [(&'a str, &'a str)],
}

impl Sources<'_> {
    fn load(&self) -> Result<Settings> {
        let root = TempDir::new()?;
        fs::write(root.path().join(".ralphrc"), self.ralphrc)?;
        fs::write(root.path().join("ralph.toml"), self.toml)?;
        let environment = |wanted: &str| {
            let (_, value) = self.environment.iter().find(|(name, _)| *name == wanted)?;
            Some(value.to_string())
        };
        let flags = self.flags.iter().map(|(key, value)| Entry {
            key: key.to_string(),
            raw: Raw::Text(value.to_string()),
            source: Source::Flag,
        });
        let mut settings = Settings::default();
        settings.apply_project(root.path(), &environment, &flags.collect::<Vec<_>>())?;
        Ok(settings)
    }
}

fn from_toml(toml: &str) -> Result<Settings> {
    let sources = Sources {
        toml,
        ..Sources::default()
    };
    sources.load()
}

fn from_ralphrc(ralphrc: &str) -> Result<Settings> {
    let sources = Sources {
        ralphrc,
        ..Sources::default()
    };
    sources.load()
}

#[test]
fn each_source_beats_the_ones_before_it() {
    let mut sources = Sources::default();
    let model = |sources: &Sources| sources.load().unwrap().model.unwrap();

    sources.ralphrc = "CLAUDE_MODEL=ralphrc";
    assert_eq!(model(&sources), "ralphrc");
    sources.toml = "model = 'toml'";
    assert_eq!(model(&sources), "toml");
    sources.environment = &[("CLAUDE_MODEL", "old-name")];
    assert_eq!(model(&sources), "old-name");
    sources.environment = &[("CLAUDE_MODEL", "old-name"), ("RALPH_MODEL", "own-name")];
    assert_eq!(model(&sources), "own-name");
    sources.flags = &[("model", "flag")];
    assert_eq!(model(&sources), "flag");
}

#[test]
fn allowed_tools_add_up() {
    let sources = Sources {
        toml: "allowed_tools = ['Read']",
        flags: &[("allowed_tools", "Grep")],
        ..Sources::default()
    };
    assert_eq!(sources.load().unwrap().allowed_tools, ["Read", "Grep"]);
}

#[test]
fn ralph_toml_may_lift_a_guard() {
    let settings = from_toml("allowed_tools = ['Bash(git push *)']").unwrap();
    assert!(settings.guarded.len() < Settings::default().guarded.len());
}

#[test]
fn ralphrc_may_not_lift_a_guard() {
    let settings = from_ralphrc("ALLOWED_TOOLS='Bash(git push *)'").unwrap();
    assert_eq!(settings.guarded, Settings::default().guarded);
}

#[test]
fn a_key_may_have_capitals_and_dashes() {
    assert_eq!(from_toml("Max-Loops = 4").unwrap().max_loops, Some(4));
}

#[test]
fn hooks_may_stand_in_a_table() {
    let settings = from_toml("[hooks]\non_end = 'say done'\ntimeout = '5s'").unwrap();
    assert_eq!(settings.on_end.as_deref(), Some("say done"));
    assert_eq!(settings.hook_timeout, Duration::from_secs(5));
}

#[rstest]
#[case::a_misspelled_key(
    "\nmax_cots = 5",
    "unknown setting `max_cots` at ralph.toml:2",
    "the nearest setting is `max_cost`"
)]
#[case::a_key_in_a_table(
    "[limits]\nmax_cost = 5",
    "unknown setting `limits.max_cost` at ralph.toml:2",
    "settings stand at the top of the file, not under [limits]"
)]
#[case::a_wrong_value(
    "review = 'maybe'",
    "`review` cannot be `maybe` at ralph.toml:1",
    "give true or false"
)]
fn a_mistake_is_named_with_its_line(#[case] toml: &str, #[case] cause: &str, #[case] hint: &str) {
    let error = from_toml(toml).unwrap_err();
    assert_eq!(explain(&error), (cause.into(), Some(hint.into())));
}

#[test]
fn a_no_break_space_that_breaks_the_toml_is_named() {
    let error = from_toml("review = true\nmax_cost =\u{a0}5").unwrap_err();
    assert!(error.to_string().contains("no-break space"), "{error}");
}

#[rstest]
#[case::minutes("CB_COOLDOWN_MINUTES=5", "cooldown", Some("5m"))]
#[case::seconds("MAX_IDLE_SECONDS=90", "task_timeout", Some("90s"))]
#[case::no_timeout("CLAUDE_TIMEOUT_MINUTES=0", "timeout", Some("365d"))]
#[case::no_limit("MAX_TOKENS_PER_HOUR=0", "tokens_per_hour", None)]
#[case::the_usual_command("CLAUDE_CODE_CMD=claude", "command", None)]
#[case::a_blank_value("CLAUDE_MODEL=''", "model", None)]
#[case::a_switch_that_is_not_true("DRY_RUN=yes", "dry_run", Some("false"))]
#[case::edits_anywhere("ALLOWED_TOOLS=Write,Read,Edit", "allowed_tools", Some("Read"))]
#[case::not_linear("LINEAR_MODE=false", "parallel", Some("3"))]
#[case::a_number_of_agents("MAX_CONCURRENT_AGENTS=5", "parallel", Some("5"))]
#[case::linear_with_agents("LINEAR_MODE=true\nMAX_CONCURRENT_AGENTS=5", "parallel", None)]
fn a_variable_means_what_it_does_to_the_bash_tool(
    #[case] ralphrc: &str,
    #[case] key: &str,
    #[case] expected: Option<&str>,
) {
    let settings = from_ralphrc(ralphrc).unwrap();
    let given = settings.given.get(key).map(|(value, _)| value.as_str());
    assert_eq!(given, expected);
}

#[rstest]
#[case::a_misspelling("CLAUDE_MODLE=x", "the nearest key is CLAUDE_MODEL")]
#[case::a_lacking_feature("CREATE_PR=true", "Ralph has no GitHub issue lifecycle")]
#[case::a_command("source other.sh", "runs no shell: source other.sh")]
#[case::an_unknown_tool("ALLOWED_TOOLS=Raed", "the tool `Raed` (.ralphrc:1) is unknown")]
fn a_line_without_effect_gets_a_warning(#[case] ralphrc: &str, #[case] expected: &str) {
    let warnings = from_ralphrc(ralphrc).unwrap().warnings;
    assert!(warnings.concat().contains(expected), "{warnings:?}");
}

#[rstest]
#[case::a_generated_line("PROJECT_NAME=shop")]
#[case::a_lacking_feature_that_is_off("CREATE_PR=false")]
#[case::an_export("export RUST_LOG=debug")]
#[case::no_sandbox("SANDBOX_PROVIDER=none")]
fn a_harmless_line_gets_no_warning(#[case] ralphrc: &str) {
    let warnings = from_ralphrc(ralphrc).unwrap().warnings;
    assert!(warnings.is_empty(), "{warnings:?}");
}

#[rstest]
#[case::assigned("SANDBOX_PROVIDER=docker")]
#[case::computed("SANDBOX_PROVIDER=$(cat provider)")]
fn a_sandbox_that_ralph_lacks_is_an_error(#[case] ralphrc: &str) {
    let error = from_ralphrc(ralphrc).unwrap_err();
    assert!(error.to_string().contains("will not run the worker"));
}

#[test]
fn the_digest_covers_the_settings_that_bear_on_the_work() {
    let settings = from_toml("model = 'm'\nverbose = true\nverify = 'make'").unwrap();
    let digested = r#"[["verify","make"],["model","m"]]"#;
    assert_eq!(settings.digest(), text::digest(digested));
}
