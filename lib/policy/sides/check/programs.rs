//! Tells a script of the check from the program under test, and looks into the former.

use super::super::paths;
use super::script::{self, Output};
use super::{Place, Search, names, runners};
use crate::text::re;

/// The first line of a shell script.
const SHELL_FIRST_LINE: &str = r"^#!.*\b(?:ba|da|z)?sh\b";

/// A word by which a program shows that it judges something.
const JUDGING: &str = r"(?i)\b(?:assert|expect|unittest)|\b(?:FAIL|PASS)(?:ED)?\b";

/// The definition of a shell function: `total() {`.
const FUNCTION: &str = r"(?m)^\s*(?:function +\w+|\w+ *\(\))";

/// A string that may be a path. The group is its text.
const QUOTED_PATH: &str = r#"["']([\w./-]+)["']"#;

/// What the way in which a command calls a program says about that program.
enum Role {
    /// It is named like a check: `./run-tests.sh`.
    NamedCheck,
    /// It is a shell script that is the whole check, and takes no input: `sh all.sh`.
    LoneScript,
    /// Nothing else judges it, so it is a check if its text judges something: `python prices.py`.
    CheckIfItJudges,
    /// It is the program under test, or builds that: `python cli.py 3 | grep 9`.
    Work,
}

/// Follows a command that runs the file `word` with these arguments.
pub fn run(search: &mut Search, word: &str, arguments: &[&str], place: &Place, output: Output) {
    let Some(path) = place.path(word) else {
        return;
    };
    let text = search.text(&path);
    let role = role_of(&path, text.as_deref(), arguments, place, output);
    let is_check = match role {
        Role::NamedCheck | Role::LoneScript => true,
        Role::CheckIfItJudges => text
            .as_ref()
            .is_some_and(|text| re!(JUDGING).is_match(text)),
        Role::Work => false,
    };
    let Some(text) = text else {
        if is_check {
            add_absent_script(search, path, place);
        }
        return;
    };

    search.found.runs_doctests |= text.contains("doctest.testmod");
    if !is_check {
        return;
    }
    search.add_own(path.clone());
    let names_a_language = text.starts_with("#!") || names::is_source(&path);
    if names_a_language && !is_shell_script(&path, &text) {
        follow_other_script(search, &path, &text, place);
    } else {
        follow_shell_script(search, &path, &text, place);
    }
}

fn role_of(
    path: &str,
    text: Option<&str>,
    arguments: &[&str],
    place: &Place,
    output: Output,
) -> Role {
    let is_input = |word: &&str| !word.starts_with('-') && !names::is_checking(word);
    let takes_input = arguments.iter().any(is_input);
    // `check_email.py a@b | grep valid` is the work, whatever its name.
    let is_tried_out = output == Output::Examined && takes_input;
    if paths::is_test_side(path) || (names::is_checking(path) && !is_tried_out) {
        Role::NamedCheck
    } else if !place.is_entry || output != Output::Shown || names::is_work(path) {
        Role::Work
    } else if !takes_input && is_shell_script(path, text.unwrap_or_default()) {
        Role::LoneScript
    } else {
        Role::CheckIfItJudges
    }
}

fn is_shell_script(path: &str, text: &str) -> bool {
    path.ends_with("sh") || re!(SHELL_FIRST_LINE).is_match(text)
}

/// Notes a program of the check that does not exist. One such as `build/tests` is yet to be built.
fn add_absent_script(search: &mut Search, path: String, place: &Place) {
    let is_script =
        names::is_source(&path) || !path.contains(['/', '.']) || path.starts_with("scripts/");
    if is_script && !path.contains('*') && !search.written.contains(&path) {
        search.add_missing(place);
    }
    search.add_own(path);
}

/// Follows a command that reads the shell script `word` into its own shell.
///
/// That is also how a library of shell functions is tested, and such a library is the work.
pub fn source(search: &mut Search, word: &str, place: &Place) {
    let Some(path) = place.path(word) else {
        return;
    };
    let Some(text) = search.text(&path) else {
        return;
    };
    let is_helper = names::is_checking(&path)
        || names::is_helper(&path)
        || re!(JUDGING).is_match(&text)
        || !re!(FUNCTION).is_match(&text);
    if is_helper {
        search.add_own(path.clone());
        follow_shell_script(search, &path, &text, place);
    }
}

fn follow_shell_script(search: &mut Search, path: &str, text: &str, place: &Place) {
    let inside = Place {
        folder: place.folder.clone(),
        script_folder: paths::folder_of(path).to_owned(),
        depth: place.depth + 1,
        is_entry: false,
    };
    if search.is_first_visit(place, path) {
        script::follow(search, text, &inside);
    }
}

/// Looks for the files of expected output that a script in another language names.
fn follow_other_script(search: &mut Search, path: &str, text: &str, place: &Place) {
    if !search.is_first_visit(place, path) {
        return;
    }
    runners::note_doctest_options(search, text);
    for quoted in re!(QUOTED_PATH).captures_iter(text) {
        let word = &quoted[1];
        if !names::is_check_data(word) {
            continue;
        }
        let beside_script = paths::join(paths::folder_of(path), word);
        for file in place.path(word).into_iter().chain(beside_script) {
            if search.text(&file).is_some() {
                search.add_own(file);
            }
        }
    }
}
