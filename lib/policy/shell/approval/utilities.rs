//! Judges the system's small programs, which need no rule while they stay in the project.

use super::places::Access;
use super::words::Word;
use super::{Judged, Obstacle, Shell};

/// These touch no file.
const IDLE: [&str; 27] = [
    ":", "[", "basename", "break", "continue", "date", "dirname", "echo", "exit", "false", "id",
    "jobs", "nproc", "pgrep", "printf", "ps", "pwd", "seq", "set", "sleep", "test", "tr", "true",
    "type", "uname", "wait", "which",
];
/// These read the files that they are given.
const READERS: [&str; 22] = [
    "cat",
    "cmp",
    "column",
    "comm",
    "cut",
    "diff",
    "du",
    "file",
    "head",
    "jq",
    "ls",
    "md5sum",
    "nl",
    "od",
    "paste",
    "readlink",
    "realpath",
    "rev",
    "sha256sum",
    "stat",
    "tail",
    "wc",
];
/// These may write any file that they are given.
const WRITERS: [&str; 10] = [
    "chmod", "ln", "mkdir", "mktemp", "sort", "tee", "touch", "tree", "truncate", "uniq",
];
const REMOVERS: [&str; 3] = ["rm", "rmdir", "unlink"];
/// The starts of the options with which one of them starts another program, or sets a variable.
const OPTIONS_THAT_RUN_CODE: [(&str, &str); 3] =
    [("rg", "--pre"), ("sort", "--co"), ("printf", "-v")];
/// With none of these, a program of awk's can neither write a file nor start a command.
const POWERS_OF_AWK: [&str; 3] = ["system", "getline", "@"];
/// The names of files that tools make again, so that `find` may delete them wherever they are.
const CACHES: [&str; 5] = [
    "*.pyc",
    "*.pyo",
    "__pycache__",
    ".pytest_cache",
    ".DS_Store",
];

impl Shell<'_> {
    /// Returns false if the program is not one of these, or is used in a way that needs a rule.
    pub(super) fn utility(&mut self, name: &str, arguments: &[Word]) -> Judged<bool> {
        let known: Vec<&str> = arguments.iter().flatten().map(String::as_str).collect();
        let runs_code = OPTIONS_THAT_RUN_CODE.iter().any(|(program, option)| {
            *program == name && known.iter().any(|word| word.starts_with(option))
        });
        match name {
            _ if runs_code => return Err(Obstacle::Syntax),
            _ if IDLE.contains(&name) => {}
            "grep" | "egrep" | "rg" => {
                let mut files = arguments.to_vec();
                let is_no_option =
                    |word: &Word| word.as_ref().is_none_or(|one| !one.starts_with('-'));
                if let Some(pattern) = files.iter().position(is_no_option) {
                    files.remove(pattern);
                }
                self.use_paths(&files, Access::Read)?;
            }
            _ if READERS.contains(&name) => self.use_paths(arguments, Access::Read)?,
            _ if WRITERS.contains(&name) => self.use_paths(arguments, Access::Write)?,
            _ if REMOVERS.contains(&name) => self.use_paths(arguments, Access::Remove)?,
            "cp" => self.copy(arguments, Access::Read)?,
            "mv" => self.copy(arguments, Access::Remove)?,
            "read" => {
                for word in arguments {
                    self.assign(word.as_deref().ok_or(Obstacle::Computed)?, None)?;
                }
            }
            "kill" => {
                let is_an_own_job = |word: &&str| word.starts_with('%') || *word == "-9";
                return Ok(known.len() == arguments.len() && known.iter().all(is_an_own_job));
            }
            "sed" => return self.sed(arguments),
            "awk" => return self.awk(arguments),
            "find" => self.find(arguments)?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// Takes each argument for a path, also where it is joined to an option: `-o/x`, `--to=/x`.
    pub(super) fn use_paths(&self, arguments: &[Word], access: Access) -> Judged {
        for word in arguments {
            let path = match word.as_deref() {
                Some(option) if option.starts_with('-') => {
                    let is_in_a_name =
                        |letter: char| letter.is_ascii_alphanumeric() || letter == '-';
                    let value = option
                        .trim_start_matches(is_in_a_name)
                        .trim_start_matches('=');
                    // In `cut -d/`, the slash only separates fields.
                    if value.is_empty() || (value == "/" && access != Access::Remove) {
                        continue;
                    }
                    Some(value.to_owned())
                }
                _ => word.clone(),
            };
            self.use_path(&path, access)?;
        }
        Ok(())
    }

    /// Judges `cp` or `mv`, which does this to its `sources`.
    fn copy(&self, arguments: &[Word], sources: Access) -> Judged {
        let Some((target, others)) = arguments.split_last() else {
            return Ok(());
        };
        let is_an_option = |word: &String| word.starts_with('-');
        let moves_the_target = |word: &String| is_an_option(word) && word.contains('t');
        if target.iter().any(is_an_option) || others.iter().flatten().any(moves_the_target) {
            return self.use_paths(arguments, Access::Remove);
        }
        self.use_paths(others, sources)?;
        self.use_path(target, Access::Write)
    }

    fn sed(&self, arguments: &[Word]) -> Judged<bool> {
        let (mut scripts, mut files) = (Vec::new(), Vec::new());
        let mut access = Access::Read;
        let mut words = arguments.iter();
        while let Some(word) = words.next() {
            match word.as_deref() {
                Some("-e" | "-ne") => scripts.extend(words.next()),
                Some("-n" | "-E" | "-r" | "") => {}
                Some("-i" | "-i.bak" | "-Ei" | "--in-place") => access = Access::Write,
                Some(option) if option.starts_with('-') => return Err(Obstacle::Syntax),
                _ if scripts.is_empty() => scripts.push(word),
                _ => files.push(word.clone()),
            }
        }
        self.use_paths(&files, access)?;
        Ok(scripts
            .iter()
            .all(|script| script.as_deref().is_some_and(only_edits_text)))
    }

    fn awk(&self, arguments: &[Word]) -> Judged<bool> {
        let is_plain = |word: &str| {
            let after_a_print = word.split_once("print").map_or("", |(_, rest)| rest);
            let is_a_usual_option = word.starts_with("-F") || word.starts_with("-v");
            !after_a_print.contains(['>', '|'])
                && (is_a_usual_option || !word.starts_with('-'))
                && !POWERS_OF_AWK.iter().any(|one| word.contains(one))
        };
        self.use_paths(arguments, Access::Read)?;
        Ok(arguments
            .iter()
            .all(|word| word.as_deref().is_some_and(is_plain)))
    }

    fn find(&mut self, arguments: &[Word]) -> Judged {
        let known: Option<Vec<&str>> = arguments.iter().map(Option::as_deref).collect();
        let known = known.ok_or(Obstacle::Computed)?;
        // This stands for what is found, where that can only be caches in the project.
        let found = start_of_a_search_for_caches(&known).map(|start| format!("{start}/cache"));
        let mut words = known.into_iter();
        while let Some(word) = words.next() {
            match word {
                "-exec" => {
                    let command = words
                        .by_ref()
                        .take_while(|word| !matches!(*word, ";" | "+"));
                    let filled_in = |word: &str| match word {
                        "{}" => found.clone(),
                        _ => Some(word.to_owned()).filter(|word| !word.contains("{}")),
                    };
                    let command: Vec<Word> = command.map(filled_in).collect();
                    self.in_a_subshell(|shell| shell.program(&command))?;
                }
                "-delete" => self.use_path(&found, Access::Remove)?,
                "-execdir" | "-ok" | "-okdir" | "-fls" => return Err(Obstacle::Computed),
                action if action.starts_with("-fprint") => return Err(Obstacle::Computed),
                _ => self.use_path(&Some(word.to_owned()), Access::Read)?,
            }
        }
        Ok(())
    }
}

/// Returns the folder in which `find` starts, if its first test lets only caches through.
fn start_of_a_search_for_caches<'a>(arguments: &[&'a str]) -> Option<&'a str> {
    let ([start, "-name", name, rest @ ..] | [start, "-type", _, "-name", name, rest @ ..]) =
        arguments
    else {
        return None;
    };
    let has_alternatives = rest
        .iter()
        .any(|word| matches!(*word, "-o" | "-or" | "," | "-follow"));
    (CACHES.contains(name) && !has_alternatives && !start.starts_with('-')).then_some(*start)
}

/// Returns whether a script of sed's only prints, deletes and substitutes. Its other commands can
/// write files and start programs.
fn only_edits_text(script: &str) -> bool {
    let mut letters = script.chars();
    while let Some(letter) = letters.next() {
        let is_fine = match letter {
            '/' => skip_to('/', &mut letters),
            's' => letters
                .next()
                .is_some_and(|mark| skip_to(mark, &mut letters) && skip_to(mark, &mut letters)),
            _ => letter.is_ascii_digit() || "pdqgI$,!;{} ".contains(letter),
        };
        if !is_fine {
            return false;
        }
    }
    true
}

/// Skips past the next `mark` that no backslash hides. Returns whether there is one.
fn skip_to(mark: char, letters: &mut std::str::Chars) -> bool {
    while let Some(letter) = letters.next() {
        if letter == mark {
            return true;
        } else if letter == '\\' {
            letters.next();
        }
    }
    false
}
