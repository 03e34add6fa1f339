//! Finds a repository's own check, from what its manifests declare.

mod node;
mod python;
#[cfg(test)]
mod tests;

use std::path::Path;

use serde_json::Value;

use crate::files;
use crate::policy::sides;

/// The kind of a repository in which nothing was recognised.
const UNKNOWN: &str = "unknown";
const GRADLE_FILES: [&str; 4] = [
    "build.gradle",
    "build.gradle.kts",
    "settings.gradle",
    "settings.gradle.kts",
];
/// Each task runner's program, and the names that its file may have.
const TASK_RUNNERS: [(&str, [&str; 3]); 2] = [
    ("just", ["justfile", "Justfile", ".justfile"]),
    ("make", ["GNUmakefile", "Makefile", "makefile"]),
];
/// The targets of a task runner that may be the check, the likeliest first.
const CHECK_TARGETS: [&str; 4] = ["test", "check", "tests", "ci"];

/// What a repository's files say about it.
#[derive(Debug, PartialEq)]
pub struct Detected {
    /// Its first language or task runner, such as `rust` or `make`.
    pub kind: &'static str,
    /// The name that a manifest gives it.
    pub name: Option<String>,
    /// The commands that test it.
    pub checks: Vec<String>,
    /// The permission rules that a worker needs in it.
    pub tools: Vec<String>,
}

/// One language or task runner that a repository uses.
struct Toolchain {
    kind: &'static str,
    name: Option<String>,
    check: Option<String>,
    /// The programs that a worker needs for it.
    programs: Vec<&'static str>,
}

/// Examines the repository at `root`. One in several languages gets the check of each. A task
/// runner's check is taken only if no language gives one.
pub fn detect(root: &Path) -> Detected {
    let folder = Folder { root };
    let mut toolchains = Vec::new();
    toolchains.extend(rust(&folder));
    toolchains.extend(go(&folder));
    toolchains.extend(python::detect(&folder));
    toolchains.extend(node::detect(&folder));
    toolchains.extend(java(&folder));
    if toolchains.iter().all(|found| found.check.is_none()) {
        toolchains.extend(task_runner(&folder));
    }

    let mut detected = Detected {
        kind: toolchains.first().map_or(UNKNOWN, |first| first.kind),
        name: toolchains.iter().find_map(|found| found.name.clone()),
        checks: Vec::new(),
        tools: Vec::new(),
    };
    for toolchain in toolchains {
        detected.checks.extend(toolchain.check);
        for program in toolchain.programs {
            detected.tools.push(format!("Bash({program} *)"));
        }
    }
    detected
}

/// The top folder of a repository. A file that cannot be read tells nothing, and is no error.
struct Folder<'a> {
    root: &'a Path,
}

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.root.join(name).exists()
    }

    fn read(&self, name: &str) -> Option<String> {
        files::read(&self.root.join(name)).unwrap_or_default()
    }

    /// Reads a TOML file. One that is missing or broken is `Null`.
    fn read_toml(&self, name: &str) -> Value {
        match self.read(name) {
            Some(source) => toml::from_str(&source).unwrap_or_default(),
            None => Value::Null,
        }
    }

    /// Returns the repository's own script that starts a tool, or else the installed tool.
    fn wrapper_or(&self, wrapper: &'static str, tool: &'static str) -> &'static str {
        if self.has(wrapper) { wrapper } else { tool }
    }
}

fn rust(folder: &Folder) -> Option<Toolchain> {
    if !folder.has("Cargo.toml") {
        return None;
    }
    let manifest = folder.read_toml("Cargo.toml");
    let check = if manifest["workspace"]["members"].is_array() {
        "cargo test --workspace"
    } else {
        "cargo test"
    };
    Some(Toolchain {
        kind: "rust",
        name: manifest["package"]["name"].as_str().map(String::from),
        check: Some(check.into()),
        programs: vec!["cargo"],
    })
}

fn go(folder: &Folder) -> Option<Toolchain> {
    if !folder.has("go.mod") {
        return None;
    }
    Some(Toolchain {
        kind: "go",
        name: None,
        check: Some("go test ./...".into()),
        programs: vec!["go", "gofmt"],
    })
}

fn java(folder: &Folder) -> Option<Toolchain> {
    let (program, arguments) = if GRADLE_FILES.iter().any(|name| folder.has(name)) {
        (folder.wrapper_or("./gradlew", "gradle"), "test")
    } else if folder.has("pom.xml") {
        (folder.wrapper_or("./mvnw", "mvn"), "-B test")
    } else {
        return None;
    };
    Some(Toolchain {
        kind: "java",
        name: None,
        check: Some(format!("{program} {arguments}")),
        programs: vec![program],
    })
}

fn task_runner(folder: &Folder) -> Option<Toolchain> {
    for (program, file_names) in TASK_RUNNERS {
        if let Some(target) = file_names
            .iter()
            .find_map(|file| check_target(folder, file))
        {
            return Some(Toolchain {
                kind: program,
                name: None,
                check: Some(format!("{program} {target}")),
                programs: vec![program],
            });
        }
    }
    None
}

/// Returns the first of the [`CHECK_TARGETS`] that a task runner's file defines.
fn check_target(folder: &Folder, file: &str) -> Option<&'static str> {
    let source = folder.read(file)?;
    CHECK_TARGETS
        .into_iter()
        .find(|target| sides::has_rule(&source, target))
}
