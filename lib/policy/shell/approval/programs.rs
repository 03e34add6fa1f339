//! Judges one simple command: a program and its arguments.

use std::path::{Path, PathBuf};

use super::places::Access;
use super::words::{Word, refuse_if_steering};
use super::{Judged, Obstacle, Shell};
use crate::globs::glob_set;
use crate::policy::shell::permissions::{rule_for, rule_matches};
use crate::policy::shell::{is_shell, program_name};

/// The programs that check or format code, which any project may use.
const LINTERS: [&str; 15] = [
    "biome",
    "black",
    "eslint",
    "flake8",
    "gofmt",
    "golangci-lint",
    "isort",
    "mypy",
    "prettier",
    "pylint",
    "pyright",
    "ruff",
    "rustfmt",
    "shellcheck",
    "tsc",
];
/// The programs that publish work. They need a rule, even if the project has them installed.
const PUBLISHERS: [&str; 7] = [
    "changeset",
    "gh-pages",
    "lerna",
    "np",
    "release-it",
    "semantic-release",
    "twine",
];
/// The folders in which a project has programs of its own dependencies.
const OWN_PROGRAMS: [&str; 3] = [".venv/bin", "venv/bin", "node_modules/.bin"];
const SYSTEM_FOLDERS: [&str; 2] = ["/bin/", "/usr/bin/"];
/// The shell's own commands that run text as code, or change what a name or a path means.
const UNREADABLE: [&str; 10] = [
    "eval", "exec", "trap", "alias", "hash", "builtin", "enable", "let", "pushd", "popd",
];
/// Stands for a word that is not known, when a command is held against a rule.
const UNKNOWN: &str = "\u{fffd}";

impl Shell<'_> {
    pub(super) fn program(&mut self, words: &[Word]) -> Judged {
        let Some((program, arguments)) = words.split_first() else {
            return Ok(());
        };
        let program = program.as_deref().ok_or(Obstacle::Computed)?;
        let mut without_its_folder = SYSTEM_FOLDERS
            .iter()
            .filter_map(|one| program.strip_prefix(one));
        let name = without_its_folder.next().unwrap_or(program);
        self.refuse_what_the_user_forbids(name, arguments)?;
        match name {
            _ if UNREADABLE.contains(&name) => Err(Obstacle::Syntax),
            _ if name.contains(['*', '?', '{']) => Err(Obstacle::Computed),
            _ if program_name(name) == "git" => self.git(arguments),
            "cd" => self.change_folder(arguments),
            "source" | "." => self.source(name, arguments),
            "time" | "command" | "nohup" | "nice" | "timeout" | "env" | "xargs" => {
                self.wrapper(name, arguments)
            }
            _ if is_shell(name) => self.shell(name, arguments),
            _ if self.utility(name, arguments)? => Ok(()),
            _ => self.other_program(name, arguments),
        }
    }

    fn change_folder(&mut self, arguments: &[Word]) -> Judged {
        let [Some(target)] = arguments else {
            return Err(Obstacle::Computed);
        };
        if target.starts_with(['-', '~']) {
            return Err(Obstacle::Computed);
        }
        let places = &self.may.places;
        for folder in std::mem::take(&mut self.folders) {
            let reached = places.disk.real(&folder.join(target));
            let is_temporary = target.starts_with('/') && places.is_temporary(&reached);
            if !reached.starts_with(places.top) && !is_temporary {
                return Err(Obstacle::Outside(target.clone()));
            }
            if !places.disk.has(&reached) {
                self.folders_after_a_failure.push(folder);
            }
            self.folders.push(reached);
        }
        Ok(())
    }

    fn source(&mut self, name: &str, arguments: &[Word]) -> Judged {
        let script = arguments.first().and_then(Option::as_deref);
        let activation = script.filter(|script| script.ends_with("/activate"));
        match activation.and_then(|script| self.folder_of_own_program(script)) {
            Some(folder) => self.environment = Some(folder),
            None => self.require_a_rule(name, arguments)?,
        }
        Ok(())
    }

    /// Judges a program that starts another: `timeout 60 make`.
    fn wrapper(&mut self, name: &str, arguments: &[Word]) -> Judged {
        let mut rest = arguments;
        let mut placeholder = None;
        while let [Some(word), after @ ..] = rest {
            let starts_with_a_digit = word.starts_with(|letter: char| letter.is_ascii_digit());
            rest = match (name, word.as_str(), after) {
                ("command", "-v" | "-V", _) => return Ok(()),
                ("xargs", "-I", [text, after @ ..]) => {
                    placeholder = Some(text.clone().ok_or(Obstacle::Computed)?);
                    after
                }
                ("xargs", "-I{}", _) => {
                    placeholder = Some("{}".to_owned());
                    after
                }
                ("env", "-u", [_, after @ ..]) | ("timeout", "-s", [_, after @ ..]) => after,
                // Other options may change the folder, or hold a command or a file to write.
                (_, "-0" | "-r" | "-n" | "-n1" | "-P" | "-p" | "-k" | "--foreground", _) => after,
                _ if word.starts_with('-') => return Err(Obstacle::Syntax),
                _ if starts_with_a_digit => after,
                ("env", _, _) if word.contains('=') => {
                    let (variable, value) = word.split_once('=').unwrap_or_default();
                    refuse_if_steering(variable, Some(value))?;
                    after
                }
                _ => break,
            };
        }
        let mut inner = rest.to_vec();
        if let Some(text) = &placeholder {
            inner
                .iter_mut()
                .for_each(|word| drop(word.take_if(|word| word.contains(text))));
        }
        if name == "xargs" && !inner.is_empty() {
            inner.push(None);
        }
        self.in_a_subshell(|shell| shell.program(&inner))
    }

    fn shell(&mut self, name: &str, arguments: &[Word]) -> Judged {
        match arguments {
            [Some(option), script, ..] if option.starts_with('-') && option.ends_with('c') => {
                let script = script.as_deref().ok_or(Obstacle::Computed)?;
                self.in_a_subshell(|shell| {
                    shell.variables = shell.may.places.variables();
                    shell.script(script)
                })
            }
            [Some(option), _] if option == "-n" => Ok(()),
            [Some(script), ..] if !script.starts_with('-') => self.require_a_rule(name, arguments),
            // It would read its commands from a pipe.
            _ => Err(Obstacle::Computed),
        }
    }

    fn other_program(&mut self, name: &str, arguments: &[Word]) -> Judged {
        if let Some(place) = start_of_git_in(arguments) {
            self.git(&arguments[place + 1..])?;
        }
        let is_python = program_name(name).starts_with("python");
        let known: Vec<&str> = arguments.iter().map_while(Option::as_deref).collect();
        // A runner such as `npx` starts another program.
        let tool = match (name, &known[..]) {
            ("npx", [tool, ..]) | ("pnpm", ["exec", tool, ..]) => Some(*tool),
            ("uv" | "poetry", ["run", tool, ..]) => Some(*tool),
            (_, ["-m", tool, ..]) if is_python => Some(*tool),
            _ => None,
        };
        if is_python && tool.is_some_and(|module| self.has_a_rule(module)) {
            return Ok(());
        }
        let is_a_linter = LINTERS.contains(&tool.filter(|_| is_python).unwrap_or(name));
        let is_the_projects_own = self.is_in_the_environment(name)
            || self.folder_of_own_program(name).is_some()
            || tool.is_some_and(|tool| self.is_installed_in_the_project(tool));
        let publishes = PUBLISHERS.contains(&tool.unwrap_or(program_name(name)));
        if publishes || !(is_a_linter || is_the_projects_own) {
            return self.require_a_rule(name, arguments);
        }
        // Any argument may be a file that it writes, unless that is prose or code.
        let mut paths = arguments.to_vec();
        paths.retain(|word| {
            word.as_ref()
                .is_some_and(|word| !word.contains([' ', '\n', '(']))
        });
        self.use_paths(&paths, Access::Write)
    }

    fn is_in_the_environment(&self, name: &str) -> bool {
        let has_it = |folder: &PathBuf| self.may.places.disk.has(&folder.join(name));
        !name.contains('/') && self.environment.as_ref().is_some_and(has_it)
    }

    /// Returns the folder of a program that is named by its path, if it is one of the project's own.
    fn folder_of_own_program(&self, program: &str) -> Option<PathBuf> {
        let places = &self.may.places;
        // The program itself may be a link to the system's Python.
        let parent = Path::new(program)
            .parent()
            .filter(|_| program.contains('/'))?;
        let mut folders = self
            .folders
            .iter()
            .map(|one| places.disk.real(&one.join(parent)));
        let is_own = |folder: &PathBuf| {
            folder.starts_with(places.top) && OWN_PROGRAMS.iter().any(|own| folder.ends_with(own))
        };
        folders
            .next()
            .filter(|first| is_own(first) && folders.all(|other| is_own(&other)))
    }

    fn is_installed_in_the_project(&self, tool: &str) -> bool {
        let places = &self.may.places;
        let folders = self.folders.iter().flat_map(|folder| folder.ancestors());
        let mut folders = folders.filter(|folder| folder.starts_with(places.top));
        let has_it = |folder: &Path| {
            let mut own = OWN_PROGRAMS.iter();
            own.any(|own| places.disk.has(&folder.join(own).join(tool)))
        };
        !tool.contains('/') && !tool.starts_with('.') && folders.any(has_it)
    }

    fn has_a_rule(&self, command: &str) -> bool {
        self.may
            .rules
            .iter()
            .any(|rule| rule_matches(rule, command))
    }

    /// Notes the rule that a command lacks, if it lacks one.
    pub(super) fn require_a_rule(&mut self, name: &str, arguments: &[Word]) -> Judged {
        let as_written = spelled_out(name, arguments);
        let mut from_the_root = as_written.clone();
        // A rule names a script by its path from the project's root.
        let runs_a_script = is_shell(name) || matches!(name, "source" | ".");
        let script = from_the_root.get_mut(usize::from(runs_a_script));
        if let Some(script) = script.filter(|script| runs_a_script || script.contains('/'))
            && let [folder] = &self.folders[..]
            && let places = &self.may.places
            && let Ok(path) = places
                .disk
                .real(&folder.join(&script))
                .strip_prefix(places.root)
        {
            let start = if runs_a_script { "" } else { "./" };
            *script = format!("{start}{}", path.display());
        }
        if self.has_a_rule(&as_written.join(" ")) || self.has_a_rule(&from_the_root.join(" ")) {
            return Ok(());
        }
        let rule = rule_for(&from_the_root).ok_or(Obstacle::Computed)?;
        if !self.missing_rules.contains(&rule) {
            self.missing_rules.push(rule);
        }
        Ok(())
    }

    fn refuse_what_the_user_forbids(&self, name: &str, arguments: &[Word]) -> Judged {
        let command = spelled_out(name, arguments).join(" ");
        let mut rules = self.may.forbidding_rules.iter();
        let forbidding = rules.find(|rule| rule_matches(rule, &command));
        forbidding.map_or(Ok(()), |rule| Err(Obstacle::UsersRule(rule.clone())))
    }

    /// Holds a path against the user's rules such as `Read(./.env)`.
    pub(super) fn refuse_what_the_user_hides(&self, path: &Path, access: Access) -> Judged {
        let places = &self.may.places;
        for rule in self.may.forbidding_rules {
            let for_writing = rule
                .strip_prefix("Edit(")
                .filter(|_| access != Access::Read);
            let pattern = rule.strip_prefix("Read(").or(for_writing);
            if let Some(pattern) = pattern.and_then(|pattern| pattern.strip_suffix(')'))
                && let Ok(path) = places.disk.real(path).strip_prefix(places.root)
                && glob_set(&[pattern.to_owned()]).is_ok_and(|set| set.is_match(path))
            {
                return Err(Obstacle::UsersRule(rule.clone()));
            }
        }
        Ok(())
    }
}

/// Returns where a program such as `sudo` is told to start git. `pytest git -q` only names a folder.
fn start_of_git_in(arguments: &[Word]) -> Option<usize> {
    arguments.windows(2).position(|pair| {
        let is_an_argument_of_git = match pair[1].as_deref() {
            Some("-C" | "-c" | "--no-pager") | None => true,
            Some(word) => !word.starts_with('-'),
        };
        pair[0].as_deref() == Some("git") && is_an_argument_of_git
    })
}

fn spelled_out(name: &str, arguments: &[Word]) -> Vec<String> {
    let arguments = arguments
        .iter()
        .map(|word| word.as_deref().unwrap_or(UNKNOWN));
    [name]
        .into_iter()
        .chain(arguments)
        .map(str::to_owned)
        .collect()
}
