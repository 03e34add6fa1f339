//! Finds the check of a JavaScript or TypeScript project.

use serde_json::Value;

use super::{Folder, Toolchain};

/// The package managers other than npm, each with a lock file that gives it away.
const LOCK_FILES: [(&str, &str); 4] = [
    ("pnpm", "pnpm-lock.yaml"),
    ("yarn", "yarn.lock"),
    ("bun", "bun.lock"),
    ("bun", "bun.lockb"),
];
/// The scripts that may be the check where there is no `test`, the likeliest first.
const OTHER_TEST_SCRIPTS: [&str; 3] = ["test:ci", "test:unit", "check"];
/// The words of the `test` script that `npm init` writes, which only fails.
const PLACEHOLDER_SCRIPT: &str = "no test specified";

/// Returns the toolchain of a folder that has a `package.json`.
pub(super) fn detect(folder: &Folder) -> Option<Toolchain> {
    let source = folder.read("package.json")?;
    let manifest: Value = serde_json::from_str(&source).unwrap_or_default();
    let manager = package_manager(folder, &manifest);
    Some(Toolchain {
        kind: language(folder, &manifest),
        name: manifest["name"].as_str().map(String::from),
        check: check(&manifest, manager),
        programs: vec![manager, "node", "npx"],
    })
}

fn language(folder: &Folder, manifest: &Value) -> &'static str {
    let is_typed = folder.has("tsconfig.json")
        || manifest["dependencies"]["typescript"].is_string()
        || manifest["devDependencies"]["typescript"].is_string();
    if is_typed { "typescript" } else { "javascript" }
}

/// Returns the manager that the manifest declares, or else the one whose lock file is there.
fn package_manager(folder: &Folder, manifest: &Value) -> &'static str {
    let declared = manifest["packageManager"].as_str().unwrap_or_default();
    for (manager, _) in LOCK_FILES {
        if declared.starts_with(manager) {
            return manager;
        }
    }
    for (manager, lock_file) in LOCK_FILES {
        if folder.has(lock_file) {
            return manager;
        }
    }
    "npm"
}

fn check(manifest: &Value, manager: &str) -> Option<String> {
    match (script(manifest, "test"), manager) {
        // `bun test` is Bun's own test runner, and passes over the script.
        (Some(_), "bun") => Some("bun run test".into()),
        (None, "bun") => Some("bun test".into()),
        // Without `CI`, this watches for changes, and never ends.
        (Some(test), _) if test.contains("react-scripts") => {
            Some(format!("CI=true {manager} test"))
        }
        (Some(_), _) => Some(format!("{manager} test")),
        (None, _) => OTHER_TEST_SCRIPTS
            .into_iter()
            .find(|name| script(manifest, name).is_some())
            .map(|name| format!("{manager} run {name}")),
    }
}

/// Returns the command of the script `name`, unless that is missing or a placeholder.
fn script<'a>(manifest: &'a Value, name: &str) -> Option<&'a str> {
    let command = manifest["scripts"][name].as_str()?;
    if command.contains(PLACEHOLDER_SCRIPT) {
        return None;
    }
    Some(command)
}
