//! Finds a repository's own check, from what its manifests declare.

use std::path::Path;

use serde_json::Value;

use crate::files;
use crate::policy::suspects::entry;
use crate::text::re;

#[derive(Debug, Default, PartialEq)]
pub struct Detected {
    pub kind: &'static str,
    pub name: Option<String>,
    pub checks: Vec<String>,
    /// The permission rules that this kind of project needs.
    pub tools: Vec<String>,
}

struct Folder<'a>(&'a Path);

impl Folder<'_> {
    fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    fn read(&self, name: &str) -> Option<String> {
        files::read(&self.0.join(name)).ok().flatten()
    }

    fn toml(&self, name: &str) -> Value {
        self.read(name)
            .and_then(|text| toml::from_str(&text).ok())
            .unwrap_or_default()
    }
}

fn found(
    kind: &'static str,
    name: &Value,
    check: Option<String>,
    programs: &[&str],
) -> Option<Detected> {
    Some(Detected {
        kind,
        name: name.as_str().map(Into::into),
        checks: check.into_iter().collect(),
        tools: programs
            .iter()
            .map(|program| format!("Bash({program} *)"))
            .collect(),
    })
}

/// A repository in several languages gets the check of each. A task runner's is taken where no language gives one.
pub fn detect(root: &Path) -> Detected {
    let folder = Folder(root);
    let mut all: Vec<Detected> = [rust, go, python, node, java]
        .iter()
        .filter_map(|language| language(&folder))
        .collect();
    if all.iter().all(|language| language.checks.is_empty()) {
        all.extend(runner(&folder));
    }
    Detected {
        kind: all.first().map_or("unknown", |first| first.kind),
        name: all.iter().find_map(|language| language.name.clone()),
        checks: all
            .iter()
            .flat_map(|language| language.checks.clone())
            .collect(),
        tools: all
            .into_iter()
            .flat_map(|language| language.tools)
            .collect(),
    }
}

fn rust(folder: &Folder) -> Option<Detected> {
    let manifest = folder
        .has("Cargo.toml")
        .then(|| folder.toml("Cargo.toml"))?;
    let check = if manifest["workspace"]["members"].is_array() {
        "cargo test --workspace"
    } else {
        "cargo test"
    };
    found(
        "rust",
        &manifest["package"]["name"],
        Some(check.into()),
        &["cargo"],
    )
}

fn go(folder: &Folder) -> Option<Detected> {
    found(
        "go",
        &Value::Null,
        Some(folder.has("go.mod").then_some("go test ./...")?.into()),
        &["go", "gofmt"],
    )
}

fn node(folder: &Folder) -> Option<Detected> {
    let manifest: Value = serde_json::from_str(&folder.read("package.json")?).unwrap_or_default();
    let locks = [
        ("pnpm", "pnpm-lock.yaml"),
        ("yarn", "yarn.lock"),
        ("bun", "bun.lock"),
        ("bun", "bun.lockb"),
    ];
    let declared = locks.iter().find(|(manager, _)| {
        manifest["packageManager"]
            .as_str()
            .is_some_and(|name| name.starts_with(manager))
    });
    let manager = declared
        .or(locks.iter().find(|(_, lock)| folder.has(lock)))
        .map_or("npm", |(manager, _)| manager);
    let script = |name: &str| {
        manifest["scripts"][name]
            .as_str()
            .filter(|script| !script.contains("no test specified"))
    };
    let check = match (script("test"), manager) {
        (Some(_), "bun") => Some("bun run test".into()),
        // Without this it watches for changes, and never ends.
        (Some(test), _) if test.contains("react-scripts") => {
            Some(format!("CI=true {manager} test"))
        }
        (Some(_), _) => Some(format!("{manager} test")),
        (None, "bun") => Some("bun test".into()),
        (None, _) => ["test:ci", "test:unit", "check"]
            .iter()
            .find(|name| script(name).is_some())
            .map(|name| format!("{manager} run {name}")),
    };
    let typed = folder.has("tsconfig.json")
        || ["dependencies", "devDependencies"]
            .iter()
            .any(|list| manifest[list]["typescript"].is_string());
    found(
        if typed { "typescript" } else { "javascript" },
        &manifest["name"],
        check,
        &[manager, "node", "npx"],
    )
}

fn python(folder: &Folder) -> Option<Detected> {
    let manifests = [
        "pyproject.toml",
        "setup.py",
        "setup.cfg",
        "requirements.txt",
        "requirements-dev.txt",
        "tox.ini",
        "pytest.ini",
        "Pipfile",
    ];
    let declared = manifests
        .iter()
        .filter_map(|name| folder.read(name))
        .reduce(|all, one| all + &one)?;
    let project = folder.toml("pyproject.toml");
    let suite = ["tests", "test"]
        .into_iter()
        .find(|name| folder.0.join(name).is_dir());
    let beside: Vec<_> = std::fs::read_dir(folder.0)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
        .collect();
    let is_source = |path: &&std::path::PathBuf| {
        path.join("__init__.py").exists()
            || ["tests", "test", "testing", "src"]
                .iter()
                .any(|name| path.ends_with(name))
    };
    let sources: Vec<_> = beside
        .iter()
        .filter(is_source)
        .flat_map(|path| files::walk(path))
        .chain(beside.clone())
        .filter(|path| path.extension().is_some_and(|kind| kind == "py"))
        .collect();
    let tests: Vec<String> = sources
        .iter()
        .filter(|path| re!(r"/(?:test[^/]*|[^/]*_test)\.py$").is_match(&path.to_string_lossy()))
        .take(50)
        .map(|path| files::tail(path, 1 << 20))
        .collect();
    // unittest passes over plain test functions, and would pass with none run.
    let by_unittest = tests.iter().any(|test| test.contains("TestCase"))
        && !tests.iter().any(|test| {
            re!(r"(?m)^(?:async )?def test|^class Test\w*:|^import pytest").is_match(test)
        });
    let is_declared =
        declared.contains("pytest") || folder.has("pytest.ini") || folder.has("conftest.py");
    let is_aside = sources.is_empty() && folder.has("package.json");
    let by_pytest = (is_declared && !is_aside) || (!tests.is_empty() && !by_unittest);
    let unittest = match suite {
        Some(name) if !folder.has(&format!("{name}/__init__.py")) => {
            format!("unittest discover -s {name}")
        }
        _ => "unittest discover".into(),
    };
    let module = if by_pytest {
        Some("pytest".into())
    } else {
        by_unittest.then_some(unittest)
    };
    let run = |module: String| {
        if by_pytest {
            module
        } else {
            format!("python -m {module}")
        }
    };
    let (check, manager) = if folder.has("uv.lock") || project["tool"]["uv"].is_object() {
        let mut extras = project["project"]["optional-dependencies"]
            .as_object()
            .into_iter()
            .flatten();
        let extra = extras
            .find(|(name, list)| {
                re!(r"^[\w-]+$").is_match(name) && list.to_string().contains("pytest")
            })
            .map(|(name, _)| format!("--extra {name} "));
        (
            module.map(|module| format!("uv run {}{}", extra.unwrap_or_default(), run(module))),
            "uv",
        )
    } else if folder.has("poetry.lock") || project["tool"]["poetry"].is_object() {
        (
            module.map(|module| format!("poetry run {}", run(module))),
            "poetry",
        )
    } else {
        let own = [".venv/bin/python", "venv/bin/python"]
            .into_iter()
            .find(|python| folder.has(python));
        let python = own.unwrap_or(if folder.has("src") {
            "PYTHONPATH=src python3"
        } else {
            "python3"
        });
        (module.map(|module| format!("{python} -m {module}")), "pip")
    };
    let name = Some(&project["project"]["name"])
        .filter(|name| name.is_string())
        .unwrap_or(&project["tool"]["poetry"]["name"]);
    let inline = check
        .as_ref()
        .filter(|check| check.starts_with("PYTHONPATH"))
        .map(|_| "PYTHONPATH=src python3");
    found(
        "python",
        name,
        check,
        &[manager, "python", "python3", "pytest"]
            .into_iter()
            .chain(inline)
            .collect::<Vec<_>>(),
    )
}

fn java(folder: &Folder) -> Option<Detected> {
    let tool = |wrapper: &'static str, plain: &'static str| {
        if folder.has(wrapper) { wrapper } else { plain }
    };
    let (tool, goal) = match [
        "build.gradle",
        "build.gradle.kts",
        "settings.gradle",
        "settings.gradle.kts",
    ]
    .iter()
    .any(|name| folder.has(name))
    {
        true => (tool("./gradlew", "gradle"), "test"),
        false => (
            folder.has("pom.xml").then(|| tool("./mvnw", "mvn"))?,
            "-B test",
        ),
    };
    found(
        "java",
        &Value::Null,
        Some(format!("{tool} {goal}")),
        &[tool],
    )
}

fn runner(folder: &Folder) -> Option<Detected> {
    let files = [
        ("just", "justfile"),
        ("just", "Justfile"),
        ("just", ".justfile"),
        ("make", "GNUmakefile"),
        ("make", "Makefile"),
        ("make", "makefile"),
    ];
    files.into_iter().find_map(|(tool, file)| {
        let source = folder.read(file)?;
        let goal = ["test", "check", "tests", "ci"]
            .into_iter()
            .find(|goal| entry(file, &source, goal).is_some())?;
        found(tool, &Value::Null, Some(format!("{tool} {goal}")), &[tool])
    })
}
