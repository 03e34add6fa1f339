//! Changes by the worker that would make a passing check mean less.

use std::collections::{BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use super::plan::Plan;
use super::shell;
use super::test_files::{self, is_source, is_test_file};
use crate::text::{self, count, re};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Protected,
    Settings,
    Check,
    TestsRemoved,
    TestsSkipped,
    ItemsDropped,
    NoWork,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspect {
    pub kind: Kind,
    pub path: String,
    pub text: String,
    /// The tree from before the change. The suspect stands while comparing with that tree still finds it.
    pub since: String,
    #[serde(default)]
    pub told: bool,
}

impl Suspect {
    pub fn same_as(&self, other: &Self) -> bool {
        (self.kind, &self.path) == (other.kind, &other.path)
    }
}

/// A changed file. The texts are empty where the file is absent, or where `Watch::reads` has no use for them.
#[derive(Clone, Debug, Default)]
pub struct Revision {
    pub path: String,
    pub old: String,
    pub new: String,
}

/// Something that a check runs: a script, or a named entry of a `package.json`, Makefile or justfile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    pub entry: Option<String>,
}

/// What to look for.
#[derive(Debug, Default)]
pub struct Watch {
    pub protect: globset::GlobSet,
    pub settings_files: Vec<String>,
    pub targets: Vec<Target>,
    pub plan_file: Option<String>,
    pub optional_sections: Vec<String>,
}

impl Watch {
    /// Whether `find` needs the text of this file.
    pub fn reads(&self, path: &str) -> bool {
        is_source(path)
            || self.plan_file.as_deref() == Some(path)
            || self.settings_files.iter().any(|file| file == path)
            || self
                .targets
                .iter()
                .any(|target| target.path == path && target.entry.is_some())
    }

    /// The suspects among the changes from the tree `since`. `job_changed_files` is false while the whole job has
    /// left the project's files as they were.
    pub fn find(
        &self,
        since: &str,
        revisions: &[Revision],
        job_changed_files: bool,
    ) -> Vec<Suspect> {
        let mut found = Vec::new();
        let mut raise = |kind, path: &str, text: String| {
            found.push(Suspect {
                kind,
                path: path.into(),
                text: text::line(&text, 400),
                since: since.into(),
                told: false,
            });
        };
        for Revision { path, old, new } in revisions {
            if self.protect.is_match(path) {
                raise(
                    Kind::Protected,
                    path,
                    format!("the protected file {path} was changed"),
                );
            }
            if self.settings_files.contains(path) && guarded_settings(old) != guarded_settings(new)
            {
                raise(
                    Kind::Settings,
                    path,
                    format!(
                        "the `verify`, `protect` or `optional_sections` setting in {path} was changed"
                    ),
                );
            }
            let differs = |name: &str| entry(path, old, name) != entry(path, new, name);
            if self
                .targets
                .iter()
                .any(|target| target.path == *path && target.entry.as_deref().is_none_or(differs))
            {
                raise(
                    Kind::Check,
                    path,
                    format!("what the check runs was changed, in {path}"),
                );
            }
            if self.plan_file.as_ref() == Some(path) {
                let [old, new] = [old, new].map(|text| Plan::parse(text, &self.optional_sections));
                let dropped = new.dropped_since(&old);
                if !dropped.is_empty() {
                    raise(
                        Kind::ItemsDropped,
                        path,
                        format!("open items left {path} unticked: {}", dropped.join("; ")),
                    );
                } else if new.items.is_empty() && !old.items.is_empty() {
                    raise(
                        Kind::ItemsDropped,
                        path,
                        format!("the plan {path} was emptied or deleted"),
                    );
                } else if new.count().is_finished() && old.count().open() > 0 && !job_changed_files
                {
                    raise(
                        Kind::NoWork,
                        path,
                        format!("{path} was ticked to its end, but no project file changed"),
                    );
                }
            }
        }

        let sources = || {
            revisions
                .iter()
                .filter(|revision| is_source(&revision.path))
        };
        let before: Vec<_> = sources()
            .flat_map(|file| test_files::tests_in(&file.path, &file.old))
            .collect();
        let after: Vec<_> = sources()
            .flat_map(|file| test_files::tests_in(&file.path, &file.new))
            .collect();
        let removed = test_files::removed(before.clone(), after.clone());
        for tests in removed.chunk_by(|a, b| a.path == b.path) {
            let (path, names) = (
                &tests[0].path,
                tests
                    .iter()
                    .map(|test| test.name.as_str())
                    .collect::<Vec<_>>(),
            );
            raise(
                Kind::TestsRemoved,
                path,
                format!(
                    "{} removed from {path}: {}",
                    count(names.len(), "test"),
                    names.join(", ")
                ),
            );
        }
        // Marks that moved with their tests cancel out, and a new test's own mark skips nothing that ran before.
        let ran: HashSet<&str> = before
            .iter()
            .filter(|test| !test.skipped)
            .map(|test| test.name.as_str())
            .collect();
        let was_skipped: HashSet<&str> = before
            .iter()
            .filter(|test| test.skipped)
            .map(|test| test.name.as_str())
            .collect();
        let skipped = after.iter().filter(|test| {
            test.skipped
                && ran.contains(test.name.as_str())
                && !was_skipped.contains(test.name.as_str())
        });
        let mut paths: BTreeSet<&String> = skipped.map(|test| &test.path).collect();
        let rise = |file: &Revision| {
            test_files::wide_skips(&file.path, &file.new) as i64
                - test_files::wide_skips(&file.path, &file.old) as i64
        };
        if sources().map(rise).sum::<i64>() > 0 {
            paths.extend(
                sources()
                    .filter(|file| rise(file) > 0 && !file.old.is_empty())
                    .map(|file| &file.path),
            );
        }
        paths.into_iter().for_each(|path| {
            raise(
                Kind::TestsSkipped,
                path,
                format!("tests were newly marked as skipped in {path}"),
            )
        });
        found
    }
}

fn guarded_settings(source: &str) -> [Option<String>; 3] {
    let table = source.parse::<toml::Table>().unwrap_or_default();
    ["verify", "protect", "optional_sections"].map(|key| match table.get(key)? {
        toml::Value::Array(list) if list.len() == 1 => Some(list[0].to_string()),
        value => Some(value.to_string()),
    })
}

/// What a check runs, as far as its text and the files that `read` gives can tell. Test files are left out: editing
/// those is the worker's job.
pub fn targets(check: &str, read: &dyn Fn(&str) -> Option<String>) -> Vec<Target> {
    let mut found = Vec::new();
    collect_targets(check, "", read, &mut found);
    found
}

fn collect_targets(
    line: &str,
    folder: &str,
    read: &dyn Fn(&str) -> Option<String>,
    found: &mut Vec<Target>,
) {
    let mut folder = folder.to_owned();
    for words in shell::commands(line) {
        let value_of = |flag: &str| words.iter().skip_while(|word| *word != flag).nth(1);
        if let Some(script) = value_of("-c").filter(|_| words[0].ends_with("sh")) {
            collect_targets(script, &folder, read, found);
            continue;
        }
        let module = value_of("-m").map(|module| format!("{}.py", module.replace('.', "/")));
        let within = ["-C", "--prefix", "--dir", "--cwd"]
            .into_iter()
            .find_map(value_of)
            .map(|to| format!("{}/", to.trim_start_matches("./").trim_end_matches('/')));
        let is_a_value = |at: usize| {
            at > 0
                && (re!("^(?:-[a-z]*o|-C|--prefix|--dir|--cwd)$").is_match(&words[at - 1])
                    || (words[at - 1] == "-j" && words[at].parse::<u32>().is_ok()))
        };
        let mut words: Vec<&str> = (0..words.len())
            .filter(|at| !words[*at].starts_with('-') && !is_a_value(*at))
            .map(|at| words[at].as_str())
            .collect();
        if let ["uv" | "poetry" | "pipenv", "run", _, ..] | ["timeout", _, _, ..] = words[..] {
            words.drain(..2);
        }
        let (files, names): (&[&str], Vec<&str>) = match words[..] {
            ["cd", to, ..] => {
                folder = format!(
                    "{folder}{}/",
                    to.trim_start_matches("./").trim_end_matches('/')
                );
                continue;
            }
            [
                "npm" | "pnpm" | "yarn" | "bun",
                "run" | "run-script",
                name,
                ..,
            ] => (&["package.json"], vec![name]),
            ["npm", "t", ..] => (&["package.json"], vec!["test"]),
            ["npm" | "pnpm" | "yarn" | "bun", name, ..] => (&["package.json"], vec![name]),
            ["make" | "gmake", ref goals @ ..] => {
                (&["GNUmakefile", "Makefile", "makefile"], goals.to_vec())
            }
            ["just", ref recipes @ ..] => {
                (&["justfile", "Justfile", ".justfile"], recipes.to_vec())
            }
            [
                "sh" | "bash" | "zsh" | "dash" | "python" | "python3" | "node" | "ruby" | "perl"
                | "php" | "." | "source",
                script,
                ..,
            ]
            | [script, ..] => {
                // A program whose output the check looks at is the work itself.
                let (above, below) = line.split_once(script).unwrap_or_default();
                if re!(r"\$\([^)]*$").is_match(above)
                    || re!(r"^[^;&|\n]*\| *(?:grep|diff|cmp) ").is_match(below)
                {
                    continue;
                }
                let path = format!(
                    "{folder}{}",
                    module.as_deref().unwrap_or(script).trim_start_matches("./")
                );
                let runner = re!(r"(?:^|/)(?:run|check|verify|all)[^/]*$").is_match(&path);
                if (runner || !is_test_file(&path)) && read(&path).is_some() {
                    found.push(Target { path, entry: None });
                }
                continue;
            }
            [] => continue,
        };
        let mut manifests = files
            .iter()
            .map(|file| format!("{folder}{}{file}", within.as_deref().unwrap_or_default()));
        let Some((source, path)) = manifests.find_map(|path| Some((read(&path)?, path))) else {
            continue;
        };
        for name in if names.is_empty() { vec![""] } else { names } {
            let target = Target {
                path: path.clone(),
                entry: Some(name.into()),
            };
            if let Some(body) = entry(&path, &source, name).filter(|_| !found.contains(&target)) {
                found.push(target);
                collect_targets(&body, &folder, read, found);
            }
        }
    }
}

/// An entry's commands as a shell script, with its prerequisites as calls. An empty name means the first rule.
pub fn entry(path: &str, source: &str, name: &str) -> Option<String> {
    if path.ends_with(".json") {
        let manifest: serde_json::Value = serde_json::from_str(source).ok()?;
        let script = |stage: &str| manifest["scripts"][format!("{stage}{name}")].as_str();
        return Some(
            [
                script("pre").unwrap_or(""),
                script("")?,
                script("post").unwrap_or(""),
            ]
            .join("\n"),
        );
    }
    let tool = if path.to_lowercase().ends_with("justfile") {
        "just"
    } else {
        "make"
    };
    let mut lines = source.lines();
    let needs = lines.find_map(|line| {
        let (_, [names, needs]) = re!(r"^@?([A-Za-z0-9_][^:=#]*)::?((?:[^=].*)?)$")
            .captures(line)?
            .extract();
        (name.is_empty() || names.split_whitespace().any(|defined| defined == name))
            .then_some(needs.trim())
    })?;
    let recipe =
        lines.take_while(|line| line.trim().is_empty() || line.starts_with([' ', '\t', '#']));
    let recipe = recipe
        .map(|line| line.trim().trim_start_matches('@'))
        .filter(|line| !line.is_empty() && !line.starts_with('#'));
    // A prerequisite that only builds is the worker's to change.
    let checks: Vec<&str> = needs
        .split_whitespace()
        .filter(|need| re!("test|check|lint|verify|unit").is_match(need) && !need.contains('.'))
        .collect();
    let calls = (!checks.is_empty()).then(|| format!("{tool} {}", checks.join(" ")));
    let spelled_out = |line: &str| {
        let Some(found) = re!(r"^\$[({](\w+)[)}](.*)").captures(line) else {
            return line.to_owned();
        };
        let defines = |other: &&str| {
            other
                .strip_prefix(&found[1])
                .is_some_and(|rest| rest.trim_start_matches([' ', ':', '?']).starts_with('='))
        };
        format!(
            "{}{}",
            source
                .lines()
                .find(defines)
                .and_then(|definition| definition.split_once('='))
                .map_or(&found[1], |(_, value)| value),
            &found[2]
        )
    };
    Some(
        calls
            .into_iter()
            .chain(recipe.take(500).map(spelled_out))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}
