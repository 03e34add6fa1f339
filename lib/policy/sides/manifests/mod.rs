//! Splits a manifest into its test settings, its dependencies, and the rest, which is code.
//!
//! Each format can transplant entries from one version of a file into another. Whether a side
//! changed is learnt the same way: transplant it, and see whether the meaning differs.

mod ini;
mod json;
mod toml;

use serde_json::Value;

use super::{ChangedFile, CheckFiles, Content, Form, Sorted, layout, paths};

/// The keys that lead to an entry, from the outside in. A `*` stands for any key.
type KeyPath<'a> = Vec<&'a str>;

// In these lists, white space parts the entries, and a slash parts the keys of one entry.

const CARGO_TESTS: &str = "
    test  package/autotests  profile/test  workspace/default-members  workspace/exclude
    lib/test  lib/doctest  lib/harness
    bin/*/test  bin/*/doctest  bin/*/harness  example/*/test  example/*/harness";

/// With the dependencies goes all else that must agree with the lockfile.
const CARGO_DEPENDENCIES: &str = "
    dependencies  dev-dependencies  build-dependencies  target  patch  replace  features
    package/name  package/version
    workspace/dependencies  workspace/members  workspace/package  workspace/resolver";

const PYPROJECT_TESTS: &str = "
    tool/pytest  tool/coverage  tool/tox  project/entry-points/pytest11
    tool/hatch/envs/*/scripts  tool/hatch/envs/hatch-test/default-args
    tool/hatch/envs/hatch-test/extra-args
    tool/poe/tasks  tool/pdm/scripts  tool/rye/scripts  tool/taskipy/tasks  tool/pixi/tasks";

const PYPROJECT_DEPENDENCIES: &str = "
    project/dependencies  project/optional-dependencies  dependency-groups  build-system/requires
    project/name  project/version  project/requires-python  tool/uv
    tool/poetry/dependencies  tool/poetry/dev-dependencies  tool/poetry/group  tool/poetry/extras
    tool/poetry/source  tool/poetry/name  tool/poetry/version  tool/pdm/dev-dependencies
    tool/hatch/envs/*/dependencies  tool/hatch/envs/*/extra-dependencies";

const SETUP_TESTS: &str = "tool:pytest  pytest  coverage:*  tox:*  testenv*  nosetests  aliases";

const SETUP_DEPENDENCIES: &str = "
    options/install_requires  options/tests_require  options/setup_requires
    options.extras_require";

const PACKAGE_TESTS: &str = "jest  vitest  mocha  ava  tap  nyc  c8  jasmine  jest-junit";

const PACKAGE_DEPENDENCIES: &str = "
    dependencies  devDependencies  peerDependencies  peerDependenciesMeta  optionalDependencies
    bundleDependencies  overrides  resolutions  pnpm  packageManager  workspaces  name  version";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Manifest {
    Cargo,
    Pyproject,
    SetupCfg,
    Package,
}

impl Manifest {
    pub fn at(path: &str) -> Option<Self> {
        match paths::file_name(path) {
            "Cargo.toml" => Some(Self::Cargo),
            "pyproject.toml" => Some(Self::Pyproject),
            "setup.cfg" => Some(Self::SetupCfg),
            "package.json" => Some(Self::Package),
            _ => None,
        }
    }

    /// Returns `None` if a version of the file does not parse.
    pub fn sort(self, file: &ChangedFile, check: &CheckFiles) -> Option<Sorted> {
        let empty = if self == Self::Package { "{}\n" } else { "" };
        let old = file.old.text_or(empty)?;
        let new = file.new.text_or(empty)?;
        let old_meaning = self.meaning(old)?;
        let new_meaning = self.meaning(new)?;
        let tests = self.test_entries(check);
        let all_but_code = [tests.clone(), self.dependency_entries()].concat();
        let form_of = |mix: String, meaning: Value| {
            if meaning == old_meaning {
                Form::Old
            } else {
                Form::Mixed(mix)
            }
        };
        let mut sorted = Sorted::neither(&file.path);

        let mix = self.transplant(new, old, &tests)?;
        let meaning = self.meaning(&mix)?;
        if meaning != new_meaning {
            // Cargo refuses a manifest that holds nothing but test settings.
            let is_crate_gone = self == Self::Cargo && file.new == Content::Absent;
            let form = if is_crate_gone {
                Form::New
            } else {
                form_of(mix, meaning)
            };
            sorted = sorted.with_changed_tests(form);
        }

        let mix = self.transplant(old, new, &all_but_code)?;
        let meaning = self.meaning(&mix)?;
        if meaning != new_meaning {
            sorted = sorted.with_changed_code(match (&file.old, &file.new) {
                // The new lockfile and the new tests both need a package that was added.
                (Content::Absent, _) => Form::New,
                (_, Content::Absent) => Form::Old,
                _ => form_of(mix, meaning),
            });
        }
        Some(sorted)
    }

    fn test_entries(self, check: &CheckFiles) -> Vec<KeyPath<'_>> {
        let mut entries = key_paths(match self {
            Self::Cargo => CARGO_TESTS,
            Self::Pyproject => PYPROJECT_TESTS,
            Self::SetupCfg => SETUP_TESTS,
            Self::Package => PACKAGE_TESTS,
        });
        if self == Self::Package {
            let scripts = check.package_scripts.iter();
            entries.extend(scripts.map(|name| vec!["scripts", name.as_str()]));
        }
        for linter in &check.linters {
            match (self, linter.as_str()) {
                (Self::Cargo, "clippy") => entries.extend(key_paths("lints workspace/lints")),
                (Self::Package, "eslint") => entries.extend(key_paths("eslintConfig eslintIgnore")),
                (Self::Package | Self::SetupCfg, linter) => entries.push(vec![linter]),
                (Self::Pyproject, linter) => entries.push(vec!["tool", linter]),
                (Self::Cargo, _) => {}
            }
        }
        entries
    }

    fn dependency_entries(self) -> Vec<KeyPath<'static>> {
        key_paths(match self {
            Self::Cargo => CARGO_DEPENDENCIES,
            Self::Pyproject => PYPROJECT_DEPENDENCIES,
            Self::SetupCfg => SETUP_DEPENDENCIES,
            Self::Package => PACKAGE_DEPENDENCIES,
        })
    }

    /// Returns `host` with these entries as `donor` has them, or without those that it lacks.
    fn transplant(self, host: &str, donor: &str, entries: &[KeyPath]) -> Option<String> {
        let (mark, host) = layout::split_mark(host);
        let donor = layout::with_line_ends(&layout::clean(donor), layout::line_end(host));
        let mix = match self {
            Self::Cargo | Self::Pyproject => toml::transplant(host, &donor, entries)?,
            Self::SetupCfg => ini::transplant(host, &donor, entries),
            Self::Package => json::transplant(host, &donor, entries)?,
        };
        Some(format!("{mark}{mix}"))
    }

    /// Returns what a text says, whatever its layout.
    fn meaning(self, text: &str) -> Option<Value> {
        let text = layout::clean(text);
        let mut value = match self {
            Self::Cargo | Self::Pyproject => ::toml::from_str(&text).ok()?,
            Self::SetupCfg => ini::meaning(&text),
            Self::Package => serde_json::from_str(&text).ok()?,
        };
        drop_empty_tables(&mut value);
        Some(value)
    }
}

fn key_paths(list: &str) -> Vec<KeyPath<'_>> {
    let entries = list.split_whitespace();
    entries.map(|entry| entry.split('/').collect()).collect()
}

/// Drops the tables that hold nothing, such as a `[lib]` whose only key was taken out.
fn drop_empty_tables(value: &mut Value) {
    if let Value::Object(table) = value {
        table.values_mut().for_each(drop_empty_tables);
        table.retain(|_, value| value.as_object().is_none_or(|table| !table.is_empty()));
    }
}
