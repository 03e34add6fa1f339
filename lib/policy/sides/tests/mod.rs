mod check;
mod evidence;
mod make;
mod manifests;
mod paths;
mod python;
mod rust;
mod rust_moves;
mod text_of_test;

use super::{ChangedFile, CheckFiles, Content, Form, Sides, Sorted, TestPaths, check_files};

/// Returns what a command consists of in a project with these files.
fn check_in(command: &str, files: &[(&str, &str)]) -> CheckFiles {
    let read = |path: &str| {
        let file = files.iter().find(|(name, _)| *name == path);
        let is_folder = files
            .iter()
            .any(|(name, _)| name.starts_with(&format!("{path}/")));
        file.map(|(_, text)| (*text).to_owned())
            .or(is_folder.then(String::new))
    };
    check_files(command, &read)
}

fn sides(command: &str) -> Sides {
    Sides::new([&check_in(command, &[])], [], TestPaths::default())
}

/// An empty text stands for an absent file.
fn change(path: &str, old: &str, new: &str) -> ChangedFile {
    let content = |text: &str| match text {
        "" => Content::Absent,
        _ => Content::Text(text.to_owned()),
    };
    ChangedFile {
        path: path.to_owned(),
        old: content(old),
        new: content(new),
    }
}

/// How a file was sorted, with its text in each trial.
struct Trials {
    /// Whether its tests changed, and whether its code did.
    changes: (bool, bool),
    kept: String,
    noticed: String,
    is_unparsed: bool,
}

const NEITHER: (bool, bool) = (false, false);
const TESTS: (bool, bool) = (true, false);
const CODE: (bool, bool) = (false, true);
const BOTH: (bool, bool) = (true, true);

fn sort_all(command: &str, files: &[ChangedFile]) -> Vec<Trials> {
    sort_with(&sides(command), files)
}

fn sort_with(sides: &Sides, files: &[ChangedFile]) -> Vec<Trials> {
    let trials = |(sorted, file): (Sorted, &ChangedFile)| {
        let text = |form: Form| match form {
            Form::Old => file.old.text_or("").unwrap().to_owned(),
            Form::New => file.new.text_or("").unwrap().to_owned(),
            Form::Mixed(text) => text,
        };
        Trials {
            changes: (sorted.changes_tests, sorted.changes_code),
            kept: text(sorted.old_tests_new_code),
            noticed: text(sorted.new_tests_old_code),
            is_unparsed: sorted.is_unparsed,
        }
    };
    sides
        .sort(files)
        .into_iter()
        .zip(files)
        .map(trials)
        .collect()
}

fn sort(command: &str, path: &str, old: &str, new: &str) -> Trials {
    sort_all(command, &[change(path, old, new)]).remove(0)
}

/// Returns the text as an editor on Windows may save it.
fn windows(text: &str) -> String {
    format!("\u{feff}{}", text.replace('\n', "\r\n"))
}
