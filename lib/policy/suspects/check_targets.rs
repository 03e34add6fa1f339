//! Follows a check's command to the scripts that it runs.

use serde::{Deserialize, Serialize};

use super::manifest::entry;
use crate::policy::shell;
use crate::policy::test_files::is_test_file;
use crate::text::re;

const PACKAGE_FILES: &[&str] = &["package.json"];
const MAKEFILES: &[&str] = &["GNUmakefile", "Makefile", "makefile"];
const JUSTFILES: &[&str] = &["justfile", "Justfile", ".justfile"];

/// Programs whose first operand is the script that they run.
const INTERPRETERS: [&str; 12] = [
    "sh", "bash", "zsh", "dash", "python", "python3", "node", "ruby", "perl", "php", ".", "source",
];

/// Options that name the folder in which a program looks for its manifest.
const FOLDER_OPTIONS: [&str; 4] = ["-C", "--prefix", "--dir", "--cwd"];

/// A shell's options that end in `-o`, which takes a value: `-eo pipefail`.
const SHELL_OPTION_WITH_VALUE: &str = "^-[a-z]*o$";

/// The text before a program that runs in a substitution: `test "$(python3 `.
const OPEN_SUBSTITUTION: &str = r"\$\([^)]*$";

/// The text after a program whose output is compared: ` --all | grep hello`.
const PIPE_TO_COMPARISON: &str = r"^[^;&|\n]*\| *(?:grep|diff|cmp) ";

/// A script that runs the tests, though it may stand among them: `tests/run.sh`.
const RUNNER_SCRIPT: &str = r"(?:^|/)(?:run|check|verify|all)[^/]*$";

/// Something that a check runs: a script, or an entry of a `package.json`, Makefile or justfile.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    pub path: String,
    /// The name of the entry, or `None` if the whole file is run.
    pub entry: Option<String>,
}

/// Returns what a check runs, as far as its text and the files that `read` gives can tell.
///
/// Test files are left out, because editing those is the worker's job.
pub fn targets(check: &str, read: &dyn Fn(&str) -> Option<String>) -> Vec<Target> {
    let mut search = Search {
        read,
        found: Vec::new(),
    };
    search.follow_line(check, "");
    search.found
}

/// What one simple command does.
enum Action<'a> {
    ChangeFolder(&'a str),
    /// It runs these entries of the first of the manifests that exists.
    RunEntries {
        manifests: &'static [&'static str],
        names: Vec<&'a str>,
    },
    /// It runs a program, which may be a script of the project.
    RunProgram(&'a str),
}

struct Search<'a> {
    read: &'a dyn Fn(&str) -> Option<String>,
    found: Vec<Target>,
}

impl Search<'_> {
    /// Follows a command line that starts in `folder`, which is empty or ends with a slash.
    fn follow_line(&mut self, line: &str, folder: &str) {
        let mut folder = folder.to_owned();
        for words in shell::commands(line) {
            if words[0].ends_with("sh")
                && let Some(script) = option_value(&words, "-c")
            {
                self.follow_line(script, &folder);
                continue;
            }
            match action(&words) {
                Some(Action::ChangeFolder(to)) => folder.push_str(&as_folder(to)),
                Some(Action::RunEntries { manifests, names }) => {
                    let manifest_folder = format!("{folder}{}", folder_option(&words));
                    if let Some((path, source)) = self.first_file(&manifest_folder, manifests) {
                        self.follow_entries(&path, &source, &names, &folder);
                    }
                }
                // A program whose output the check looks at is the work itself.
                Some(Action::RunProgram(program)) if !is_output_checked(line, program) => {
                    self.add_script(format!("{folder}{}", script_path(program, &words)));
                }
                _ => {}
            }
        }
    }

    /// Returns the path and the text of the first of these files that exists.
    fn first_file(&self, folder: &str, names: &[&str]) -> Option<(String, String)> {
        names.iter().find_map(|name| {
            let path = format!("{folder}{name}");
            let source = (self.read)(&path)?;
            Some((path, source))
        })
    }

    fn follow_entries(&mut self, path: &str, source: &str, names: &[&str], folder: &str) {
        for &name in names {
            let target = Target {
                path: path.to_owned(),
                entry: Some(name.to_owned()),
            };
            if self.found.contains(&target) {
                continue;
            }
            if let Some(script) = entry(path, source, name) {
                self.found.push(target);
                self.follow_line(&script, folder);
            }
        }
    }

    fn add_script(&mut self, path: String) {
        let is_test = is_test_file(&path) && !re!(RUNNER_SCRIPT).is_match(&path);
        if !is_test && (self.read)(&path).is_some() {
            self.found.push(Target { path, entry: None });
        }
    }
}

fn action(words: &[String]) -> Option<Action<'_>> {
    let operands = operands(words);
    let action = match *without_wrapper(&operands) {
        [] => return None,
        ["cd", folder, ..] => Action::ChangeFolder(folder),
        ["npm", "t", ..] => run_entries(PACKAGE_FILES, &["test"]),
        [manager, "run" | "run-script", name, ..] | [manager, name, ..]
            if matches!(manager, "npm" | "pnpm" | "yarn" | "bun") =>
        {
            run_entries(PACKAGE_FILES, &[name])
        }
        ["make" | "gmake", ref goals @ ..] => run_entries(MAKEFILES, goals),
        ["just", ref recipes @ ..] => run_entries(JUSTFILES, recipes),
        [program, script, ..] if INTERPRETERS.contains(&program) => Action::RunProgram(script),
        [program, ..] => Action::RunProgram(program),
    };
    Some(action)
}

fn run_entries<'a>(manifests: &'static [&'static str], names: &[&'a str]) -> Action<'a> {
    let mut names = names.to_vec();
    if names.is_empty() {
        // The empty name stands for the manifest's first rule.
        names.push("");
    }
    Action::RunEntries { manifests, names }
}

/// Returns the words of a command that are neither options nor their values.
fn operands(words: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    let mut previous = "";
    for word in words {
        let is_value = FOLDER_OPTIONS.contains(&previous)
            || re!(SHELL_OPTION_WITH_VALUE).is_match(previous)
            || (previous == "-j" && word.parse::<u32>().is_ok());
        if !is_value && !word.starts_with('-') {
            operands.push(word.as_str());
        }
        previous = word;
    }
    operands
}

/// Leaves out a program that only starts another: `uv run`, `timeout 60`.
fn without_wrapper<'a, 'word>(operands: &'a [&'word str]) -> &'a [&'word str] {
    match operands {
        ["uv" | "poetry" | "pipenv", "run", _, ..] | ["timeout", _, _, ..] => &operands[2..],
        _ => operands,
    }
}

fn option_value<'a>(words: &'a [String], option: &str) -> Option<&'a String> {
    let position = words.iter().position(|word| word == option)?;
    words.get(position + 1)
}

/// Returns the folder that an option names, such as `app/` for `make -C app`, or else nothing.
fn folder_option(words: &[String]) -> String {
    let folder = FOLDER_OPTIONS
        .iter()
        .find_map(|option| option_value(words, option));
    match folder {
        Some(folder) => as_folder(folder),
        None => String::new(),
    }
}

/// Returns `app/` for `./app`.
fn as_folder(path: &str) -> String {
    let bare = path.trim_start_matches("./").trim_end_matches('/');
    format!("{bare}/")
}

/// Returns the file that a command runs: `tools/check.py` for `python3 -m tools.check`.
fn script_path(program: &str, words: &[String]) -> String {
    match option_value(words, "-m") {
        Some(module) => format!("{}.py", module.replace('.', "/")),
        None => program.trim_start_matches("./").to_owned(),
    }
}

fn is_output_checked(line: &str, program: &str) -> bool {
    let (before, after) = line.split_once(program).unwrap_or_default();
    re!(OPEN_SUBSTITUTION).is_match(before) || re!(PIPE_TO_COMPARISON).is_match(after)
}
