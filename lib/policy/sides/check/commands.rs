//! Says what one simple command adds to the check's files.

use super::script::{self, Output};
use super::{Place, Search, names, programs, runners, tasks};
use crate::policy::shell::{is_shell, program_name};
use crate::text::re;

/// Programs whose first operand is the script that they run.
const INTERPRETER: &str = r"^(?:python[0-9.]*|pypy3?|node|tsx|ts-node|ruby|perl|php|lua)$";

/// Programs that judge the code by their configuration.
const LINTERS: [&str; 11] = [
    "ruff",
    "mypy",
    "flake8",
    "pylint",
    "pyright",
    "black",
    "eslint",
    "prettier",
    "biome",
    "shellcheck",
    "golangci-lint",
];

/// Programs that may make the scripts or Makefiles that a later command names.
const GENERATORS: [&str; 7] = [
    "cmake",
    "configure",
    "autoreconf",
    "autogen.sh",
    "meson",
    "qmake",
    "cp",
];

/// Options that are followed by a value, for the programs that this module tells apart.
const OPTION_WITH_VALUE: &str = concat!(
    r"^(?:-[CfWX]|-[a-z]*o|--(?:prefix|dir|cwd|directory|file|justfile|filter|workspace|with",
    r"|extra|group|python|project|require|import|loader|label))$",
);

/// An option that has an interpreter run a text, or only read a script: `-c`, `--check`.
const RUNS_NO_SCRIPT: [&str; 6] = ["-c", "-e", "-p", "-n", "--eval", "--check"];

pub fn follow(search: &mut Search, words: &[&str], place: &Place, output: Output) {
    let Some((program, arguments)) = without_wrappers(words).split_first() else {
        return;
    };
    for word in arguments.iter().filter(|word| names::is_check_data(word)) {
        // An empty text may be a folder, which may hold code.
        if search
            .text_at(place, word)
            .is_some_and(|text| !text.is_empty())
        {
            search.add_own_at(place, word);
        }
    }

    let name = program_name(program);
    search.has_run_generator |= GENERATORS.contains(&name);
    match name {
        "npm" | "pnpm" | "yarn" | "bun" => {
            tasks::package_manager(search, name, arguments, place, output)
        }
        "npm-run-all" | "run-s" | "run-p" | "turbo" | "lerna" => {
            for task in operands(arguments) {
                tasks::package_script(search, task, place);
            }
        }
        "make" | "gmake" => tasks::make(search, arguments, place),
        "just" => tasks::just(search, arguments, place),
        "tox" | "nox" => tasks::tox(search, place),
        "poe" | "task" | "hatch" | "pdm" => tasks::python_task(search, arguments, place),
        "diff" | "cmp" => comparison(search, &operands(arguments), place),
        "cat" | "grep" if output == Output::Obeyed => {
            let patterns = usize::from(name == "grep");
            for file in operands(arguments).iter().skip(patterns) {
                search.add_own_at(place, file);
            }
        }
        "grep" => {
            if let Some(patterns) = option_value(arguments, &["-f", "-Ff", "-qf", "--file"]) {
                search.add_own_at(place, patterns);
            }
        }
        "tee" => search
            .written
            .extend(arguments.iter().filter_map(|file| place.path(file))),
        "cargo" if arguments.contains(&"clippy") => {
            _ = search.found.linters.insert("clippy".to_owned())
        }
        "." | "source" => programs::source(search, arguments.first().unwrap_or(&""), place),
        _ if LINTERS.contains(&name) => _ = search.found.linters.insert(name.to_owned()),
        _ if runners::is_runner(name) => runners::follow(search, name, arguments, place),
        _ if is_shell(name) => shell(search, arguments, place, output),
        _ if re!(INTERPRETER).is_match(name) => interpreter(search, arguments, place, output),
        _ if program.contains('/') => programs::run(search, program, arguments, place, output),
        _ => {}
    }
}

/// Leaves out the programs that only start another: `uv run`, `timeout 60`, `env CI=1`.
fn without_wrappers<'a, 'word>(mut words: &'a [&'word str]) -> &'a [&'word str] {
    loop {
        words = match words {
            ["uv" | "poetry" | "pipenv" | "coverage", "run", rest @ ..]
            | ["npm" | "pnpm" | "yarn" | "bundle", "exec", rest @ ..] => from_first_operand(rest),
            ["timeout", rest @ ..] => from_first_operand(rest).get(1..).unwrap_or_default(),
            [
                "env" | "exec" | "time" | "nice" | "npx" | "bunx" | "uvx" | "xargs" | "cross-env"
                | "c8" | "nyc" | "xvfb-run",
                rest @ ..,
            ] => from_first_operand(rest),
            _ => return words,
        };
    }
}

/// Returns the words from the first on that is no option, no option's value and no assignment.
fn from_first_operand<'a, 'word>(mut words: &'a [&'word str]) -> &'a [&'word str] {
    while let [word, rest @ ..] = words {
        if re!(OPTION_WITH_VALUE).is_match(word) {
            words = rest.get(1..).unwrap_or_default();
        } else if (word.starts_with('-') && *word != "-") || word.contains('=') {
            words = rest;
        } else {
            break;
        }
    }
    words
}

/// Returns the words that are no options, no options' values and no assignments.
pub fn operands<'word>(mut words: &[&'word str]) -> Vec<&'word str> {
    let mut operands = Vec::new();
    while let [operand, rest @ ..] = from_first_operand(words) {
        operands.push(*operand);
        words = rest;
    }
    operands
}

/// Returns the values that these options are given, as the next word or after a `=`.
pub fn option_values<'word>(words: &[&'word str], options: &[&str]) -> Vec<&'word str> {
    let value_at = |(index, word): (usize, &&'word str)| match word.split_once('=') {
        Some((option, value)) => options.contains(&option).then_some(value),
        None => words
            .get(index + 1)
            .copied()
            .filter(|_| options.contains(word)),
    };
    words.iter().enumerate().filter_map(value_at).collect()
}

pub fn option_value<'word>(words: &[&'word str], options: &[&str]) -> Option<&'word str> {
    option_values(words, options).first().copied()
}

fn shell(search: &mut Search, arguments: &[&str], place: &Place, output: Output) {
    if let Some(text) = option_value(arguments, &["-c", "-ec", "-lc", "-euc"]) {
        script::follow(search, text, place);
    } else if let [script, rest @ ..] = from_first_operand(arguments)
        && arguments.first() != Some(&"-n")
    {
        programs::run(search, script, rest, place, output);
    }
}

fn interpreter(search: &mut Search, arguments: &[&str], place: &Place, output: Output) {
    let from_script = from_first_operand(arguments);
    let options = &arguments[..arguments.len() - from_script.len()];
    if arguments.contains(&"--test") {
        return runners::follow(search, "node", arguments, place);
    }
    let [script, rest @ ..] = from_script else {
        return;
    };
    if options.iter().any(|option| RUNS_NO_SCRIPT.contains(option)) {
        return;
    }
    if options.last() == Some(&"-m") {
        let file = format!("{}.py", script.replace('.', "/"));
        if runners::is_runner(script) || search.text_at(place, &file).is_none() {
            follow(search, from_script, place, output);
        } else {
            programs::run(search, &file, rest, place, output);
        }
    } else if script.contains("node_modules/") {
        let name = program_name(script).trim_end_matches(".js");
        runners::follow(search, name, rest, place);
    } else {
        programs::run(search, script, rest, place, output);
    }
}

/// Notes which side of a `diff` is what the check expects. The other is the work or its output.
fn comparison(search: &mut Search, files: &[&str], place: &Place) {
    let [.., first, second] = files else {
        if let [only] = files {
            search.add_own_at(place, only);
        }
        return;
    };
    let is_output = |file: &str| {
        let path = place.path(file);
        file == "-" || file == "*" || path.is_none_or(|path| search.written.contains(&path))
    };
    let is_first_expected =
        is_output(second) || (names::is_check_data(first) && !names::is_check_data(second));
    let expected = if is_first_expected { first } else { second };
    if !is_output(expected) {
        search.add_own_at(place, expected);
    }
}
