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

/// Follows a command that runs the file `word` with these arguments.
pub fn run(search: &mut Search, word: &str, arguments: &[&str], place: &Place, output: Output) {
    let Some(path) = place.path(word) else {
        return;
    };
    let text = search.text(&path);
    let is_shell_script = path.ends_with("sh")
        || text
            .as_ref()
            .is_some_and(|text| re!(SHELL_FIRST_LINE).is_match(text));
    // With nothing else to judge it, a script that is the whole check must judge by itself.
    let stands_alone = place.is_entry && output == Output::Shown && !names::is_work(&path);
    let takes_no_input = arguments
        .iter()
        .all(|word| word.starts_with('-') || names::is_checking(word));
    // `check_email.py a@b | grep valid` is the work, whatever its name.
    let is_tried_out = output == Output::Examined && !takes_no_input;
    let is_named_so = paths::is_test_side(&path) || (names::is_checking(&path) && !is_tried_out);

    let Some(text) = text else {
        let is_script =
            names::is_source(&path) || !path.contains(['/', '.']) || path.starts_with("scripts/");
        if is_named_so || (stands_alone && takes_no_input && is_shell_script) {
            if is_script && !path.contains('*') && !search.written.contains(&path) {
                search.add_missing(place);
            }
            search.add_own(path);
        }
        return;
    };
    if text.contains("doctest.testmod") {
        search.found.runs_doctests = true;
    }
    let judges = re!(JUDGING).is_match(&text);
    if is_named_so || (stands_alone && (judges || (takes_no_input && is_shell_script))) {
        let has_shell_syntax =
            is_shell_script || !(text.starts_with("#!") || names::is_source(&path));
        search.add_own(path.clone());
        if has_shell_syntax {
            follow_shell_script(search, &path, &text, place);
        } else {
            follow_other_script(search, &path, &text, place);
        }
    }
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
