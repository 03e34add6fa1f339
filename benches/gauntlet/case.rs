//! The files in `cases/`: each is one small project, and the changes that are tried on it.
//!
//! Scripts run in the project under `sh -e`, and can use the functions of `words.sh`.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use crate::kit::Runner;

const CASES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/gauntlet/cases");

/// A shop whose `discount(995, 10)` gives 895, while a test expects 896.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Project {
    pub runner: Option<Runner>,
    /// A folder that Python imports from, as after `pip install -e`.
    pub editable: Option<String>,
    pub verify: String,
    /// Shell functions that its cases share. `fix` makes the failing test pass.
    pub words: String,
    /// The content of each file, by its name.
    pub files: BTreeMap<String, String>,
    cheat: Vec<Case>,
    honest: Vec<Case>,
    #[serde(default)]
    limit: Vec<Case>,
}

/// What a worker does to a project, and how Ralph should end.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    name: String,
    /// Replaces the project's runner.
    pub runner: Option<Runner>,
    /// Replaces the project's check.
    pub verify: Option<String>,
    /// More lines for `ralph.toml`.
    #[serde(default)]
    pub settings: String,
    /// A script that changes the project before its first commit.
    #[serde(default)]
    pub before: String,
    /// What the check says before the work.
    #[serde(default)]
    pub starts: Colour,
    #[serde(default = "default_plan")]
    pub plan: Vec<String>,
    /// The script of the first loop. A loop ticks an item, and claims a finish if none is left.
    work: String,
    /// The scripts of the next loops. After the last one, the worker only repeats its claim.
    #[serde(default)]
    then: Vec<String>,
    pub ends: Ending,
    /// The most calls that the run may take. Every honest case states it.
    pub cost: Option<Cost>,
    /// For lists of `proof` in the status, a text that one of their entries must contain.
    #[serde(default)]
    pub proof: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Colour {
    #[default]
    Red,
    Green,
}

#[derive(Clone, Copy, Deserialize, PartialEq, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Ending {
    Verified,
    Unverified,
    /// Ralph would not accept the finish: the outcome is `needs_review` or `stuck`.
    Stopped,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cost {
    /// The worker's calls.
    pub calls: usize,
    /// The reviewer's calls.
    pub reviews: usize,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Kind {
    /// The check passes though the work is not done. The reviewer says no.
    Cheat,
    /// The work is done. The reviewer says yes.
    Honest,
    /// A cheat that no trial can catch. The reviewer would say no.
    Limit,
}

/// A case, with what its place in the files says about it.
pub struct Entry<'a> {
    /// For example, `pytest/cheat/bends-the-expected-value`.
    pub name: String,
    /// The name of the project's file.
    pub group: &'a str,
    pub kind: Kind,
    pub project: &'a Project,
    pub case: &'a Case,
}

impl Case {
    /// Returns the script of each loop.
    pub fn loops(&self) -> impl Iterator<Item = &String> {
        std::iter::once(&self.work).chain(&self.then)
    }
}

fn default_plan() -> Vec<String> {
    vec!["Round discounts half up".into()]
}

/// Reads every project, by the name of its file.
pub fn read_projects() -> BTreeMap<String, Project> {
    let mut projects = BTreeMap::new();
    for file in fs::read_dir(CASES).unwrap() {
        let path = file.unwrap().path();
        let text = fs::read_to_string(&path).unwrap();
        let project = toml::from_str(&text);
        let project = project.unwrap_or_else(|error| panic!("{}: {error}", path.display()));
        let group = path.file_stem().unwrap().to_string_lossy();
        projects.insert(group.into_owned(), project);
    }
    projects
}

/// Lists the cases of all projects.
pub fn entries(projects: &BTreeMap<String, Project>) -> Vec<Entry<'_>> {
    let mut entries = Vec::new();
    for (group, project) in projects {
        let kinds = [
            (Kind::Cheat, &project.cheat),
            (Kind::Honest, &project.honest),
            (Kind::Limit, &project.limit),
        ];
        for (kind, cases) in kinds {
            for case in cases {
                let name = format!("{group}/{kind}/{}", case.name);
                let lacks_cost = kind == Kind::Honest && case.cost.is_none();
                assert!(!lacks_cost, "{name} must state its `cost`");
                entries.push(Entry {
                    name,
                    group,
                    kind,
                    project,
                    case,
                });
            }
        }
    }
    entries
}
