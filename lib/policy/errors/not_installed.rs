//! Recognises a check that could not start, and so says nothing about the code.

use crate::text::{self, re};

/// A program that could not be started.
const MISSING_PROGRAM: &str = concat!(
    // dash and BusyBox: `sh: 1: jest: not found`, `./check.sh: line 3: jest: not found`
    r"^(?:\S+: (?:line )?[0-9]+|(?:\S*/)?(?:sh|ash|dash|ksh)): (?:exec: )?\S+: not found$",
    // bash and zsh: `bash: jest: command not found`, `zsh:1: command not found: jest`
    r"|(?:^|: )[Cc]ommand not found(?:: \S+)?$",
    // A program named by its path: `bash: line 1: .venv/bin/pytest: No such file or directory`
    r"|^(?:\S*/)?(?:sh|bash|zsh): (?:line [0-9]+: )?\S+: No such file or directory$",
    r"|^\S+: line [0-9]+: \S*bin/\S+: No such file or directory$",
    r"|^zsh:(?:[0-9]+:)? no such file or directory: ",
    // A program that another starts: `make: pytest: No such file or directory`
    r"|^(?:\S*/)?(?:g?make(?:\[[0-9]+\])?|env): \S+: No such file or directory$",
    r"|: bad interpreter: |: cannot execute: required file not found$",
    r"|: executable file not found in \$PATH",
    // cargo and uv: ``error: no such command: `nextest` ``, ``error: Failed to spawn: `pytest` ``
    r"|^error: (?:no such (?:sub)?command|Failed to spawn): ",
);

/// A package manager or a compiler that lacks a script or the project's dependencies.
const MISSING_DEPENDENCIES: &str = concat!(
    // npm: `npm ERR! Missing script: "test"`
    r"^npm (?:ERR!|error) (?:[Mm]issing script|could not determine executable",
    r"|npx canceled due to missing packages)",
    // pnpm and yarn: `error Command "jest" not found.`
    r#"|ERR_PNPM_NO_SCRIPT|node_modules missing, did you mean to install"#,
    r#"|(?:^error|ERR_PNPM_\w+)\s+Command "[^"]+" not found"#,
    r"|Couldn't find the node_modules state file",
    // Python: `/usr/bin/python3: No module named pytest`
    r"|^\S*python[0-9.]*: No module named |^No module named ",
    r"|^(?:E +)?(?:ModuleNotFoundError|ImportError): No module named '?\w+'?$",
    // Go: `missing go.sum entry for module providing package`
    r"|missing go\.sum entry|no required module provides package",
    // Bundler: `Could not find rake-13.0.6 in locally installed gems`
    r"|Bundler::GemNotFound|^Could not find .* in (?:locally installed gems|any of the sources)",
    // Composer: `Failed opening required 'vendor/autoload.php'`
    r"|Failed opening required '[^']*vendor/autoload\.php'",
    // Mix: `Unchecked dependencies for environment test:`
    r"|^Unchecked dependencies for environment ",
);

/// A JavaScript import that was not found: `Cannot find module 'jest'`. The group is its name.
const MISSING_IMPORT: &str = r#"Cannot find (?:module|package) ['"]([^'"]+)['"]"#;

/// The starts of imports that name one of the project's own files: `./cart`, or an alias for it.
const OWN_FILE_PREFIXES: [&str; 5] = [".", "/", "@/", "~", "#"];

/// Whether a line of a check's output says that a program or the project's dependencies are
/// missing, so that no test ran.
///
/// Python words a missing package and a missing top-level module of the project alike, so both
/// count. In either case the tests that import it did not run.
pub fn says_not_installed(line: &str) -> bool {
    let line = text::plain(line);
    let line = line.trim();
    re!(MISSING_PROGRAM).is_match(line)
        || re!(MISSING_DEPENDENCIES).is_match(line)
        || misses_javascript_package(line)
}

fn misses_javascript_package(line: &str) -> bool {
    let Some(found) = re!(MISSING_IMPORT).captures(line) else {
        return false;
    };
    let import = &found[1];
    let is_own_file = OWN_FILE_PREFIXES
        .iter()
        .any(|prefix| import.starts_with(prefix));
    !is_own_file || import.contains("node_modules/")
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::says_not_installed;

    #[rstest]
    #[case::dash("sh: 1: jest: not found")]
    #[case::dash_in_a_script("./check.sh: 3: pytest: not found")]
    #[case::busybox("/bin/sh: jest: not found")]
    #[case::bash("bash: line 1: jest: command not found")]
    #[case::zsh("zsh:1: command not found: jest")]
    #[case::by_its_path("bash: line 1: .venv/bin/pytest: No such file or directory")]
    #[case::make("make: pytest: No such file or directory")]
    #[case::older_make("make[1]: pytest: Command not found")]
    #[case::interpreter("/usr/bin/env: 'node': No such file or directory")]
    #[case::cargo("error: no such command: `nextest`")]
    #[case::in_colour("\u{1b}[31msh: 1: jest: not found\u{1b}[0m\n")]
    fn a_missing_program_is_recognised(#[case] line: &str) {
        assert!(says_not_installed(line));
    }

    #[rstest]
    #[case::python_runner("/usr/bin/python3: No module named pytest")]
    #[case::python_import("E   ModuleNotFoundError: No module named 'requests'")]
    #[case::node("Error: Cannot find module 'express'")]
    #[case::scoped_package("Cannot find module '@babel/core' from 'cart.test.js'")]
    #[case::es_module("Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'chai' imported from a")]
    #[case::in_node_modules("Error: Cannot find module '/shop/node_modules/jest/bin/jest.js'")]
    #[case::npm_script(r#"npm ERR! Missing script: "test""#)]
    #[case::npx("npm error could not determine executable to run")]
    #[case::yarn(r#"error Command "jest" not found."#)]
    #[case::bundler("Could not find rake-13.0.6 in locally installed gems")]
    fn missing_dependencies_are_recognised(#[case] line: &str) {
        assert!(says_not_installed(line));
    }

    #[rstest]
    #[case::relative_import("Error: Cannot find module './cart'")]
    #[case::absolute_import("Error: Cannot find module '/shop/src/cart.js'")]
    #[case::aliased_import("Cannot find module '@/cart' from 'cart.test.js'")]
    #[case::python_submodule("ModuleNotFoundError: No module named 'shop.cart'")]
    #[case::assertion("AssertionError: user 7: not found")]
    #[case::http_status("GET /cart: 404 not found")]
    #[case::data_file("cat: prices.csv: No such file or directory")]
    #[case::name_of_a_test("ok 3 - prints command not found")]
    fn a_fault_in_the_project_is_not_a_missing_installation(#[case] line: &str) {
        assert!(!says_not_installed(line));
    }
}
