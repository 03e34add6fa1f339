//! Follows the tasks of npm, make, just, tox and Python's task runners to their commands.

use std::collections::BTreeSet;

use super::commands::{self, operands, option_value};
use super::makefile::Makefile;
use super::script::{self, Output};
use super::{MAX_STEPS, Place, Search, names, runners};
use crate::text::re;

/// In the order in which they are looked for, so that an earlier one hides a later one.
const MAKEFILES: [&str; 3] = ["GNUmakefile", "makefile", "Makefile"];
const JUSTFILES: [&str; 3] = ["justfile", "Justfile", ".justfile"];

/// Options that name the folder in which a program looks for its tasks.
const FOLDER_OPTIONS: [&str; 5] = ["-C", "--directory", "--prefix", "--dir", "--cwd"];

/// An option that has a package manager run a script in other packages.
const WORKSPACE_OPTION: &str = r"^(?:-w|-ws|-r|-F|--workspaces?|--recursive|--filter)(?:=|$)";

/// The commands of an environment in `tox.ini`. The group is their lines.
const TOX_COMMANDS: &str = r"(?m)^commands\w* *=(.*(?:\n[ \t]+.*)*)";

/// What tox fills in: `{posargs:tests}`. The group is the default.
const TOX_SUBSTITUTION: &str = r"\{(?:posargs:([^}]*)|[^}]*)\}";

/// Where `pyproject.toml` holds tasks, as JSON pointers.
const PYTHON_TASK_TABLES: [&str; 4] = [
    "/tool/poe/tasks",
    "/tool/pdm/scripts",
    "/tool/taskipy/tasks",
    "/tool/hatch/envs/default/scripts",
];

pub fn package_manager(
    search: &mut Search,
    manager: &str,
    arguments: &[&str],
    place: &Place,
    output: Output,
) {
    let place = &in_chosen_folder(arguments, place);
    let is_elsewhere = arguments
        .iter()
        .any(|word| re!(WORKSPACE_OPTION).is_match(word));
    let (name, must_be_script) = match operands(arguments).as_slice() {
        ["run" | "run-script", name, ..] => (*name, manager == "npm"),
        ["t" | "test", ..] => ("test", manager != "bun"),
        ["workspace" | "workspaces", .., name] => (*name, false),
        [name, ..] if manager != "npm" => (*name, false),
        _ if is_elsewhere && arguments.contains(&"test") => ("test", false),
        _ => return,
    };
    // What `npm run cli | diff` starts is the program under test.
    if output != Output::Shown && !names::is_checking(name) {
        return;
    }
    if package_script(search, name, place) {
        return;
    }
    if must_be_script && !is_elsewhere && !arguments.contains(&"--if-present") {
        search.add_missing(place);
    } else if let Some(start) = arguments.iter().position(|word| *word == name)
        && runners::is_runner(name)
    {
        commands::follow(search, &arguments[start..], place, output);
    }
}

/// Follows the scripts that match a name such as `test` or `test:*`. Returns whether there is one.
pub fn package_script(search: &mut Search, pattern: &str, place: &Place) -> bool {
    let text = search.text_at(place, "package.json").unwrap_or_default();
    let package: serde_json::Value = serde_json::from_str(&text).unwrap_or_default();
    let scripts = &package["scripts"];
    let names: Vec<&str> = match (pattern.strip_suffix('*'), scripts.as_object()) {
        (Some(start), Some(scripts)) => {
            let names = scripts.keys().map(String::as_str);
            names.filter(|name| name.starts_with(start)).collect()
        }
        _ => vec![pattern],
    };
    for name in &names {
        for step in [
            format!("pre{name}"),
            (*name).to_owned(),
            format!("post{name}"),
        ] {
            if let Some(commands) = scripts[&step].as_str()
                && search.is_first_visit(place, &format!("npm {step}"))
            {
                script::follow(search, commands, &place.in_task(name));
            }
            search.found.package_scripts.insert(step);
        }
    }
    names.iter().any(|name| scripts[name].is_string())
}

pub fn make(search: &mut Search, arguments: &[&str], place: &Place) {
    let mut goals = operands(arguments);
    // The number of `-j 2` is no goal.
    goals.retain(|goal| goal.parse::<u32>().is_err() && *goal != "*");
    follow_rules(search, &MAKEFILES, &goals, arguments, place);
}

pub fn just(search: &mut Search, arguments: &[&str], place: &Place) {
    // Any further word may be an argument of the recipe.
    let recipe = operands(arguments).first().copied();
    follow_rules(search, &JUSTFILES, recipe.as_slice(), arguments, place);
}

fn follow_rules(
    search: &mut Search,
    files: &[&str],
    goals: &[&str],
    arguments: &[&str],
    place: &Place,
) {
    let place = &in_chosen_folder(arguments, place);
    let chosen = option_value(arguments, &["-f", "--file", "--justfile"]);
    let files = if chosen.is_some() {
        chosen.as_slice()
    } else {
        files
    };
    for file in files {
        search.add_own_at(place, file);
    }
    let Some(text) = files.iter().find_map(|file| search.text_at(place, file)) else {
        return search.add_missing(place);
    };
    let (makefile, is_whole) = read_with_includes(search, text, place);

    let mut goals: Vec<String> = goals.iter().map(|goal| (*goal).to_owned()).collect();
    if goals.is_empty() {
        goals.extend(makefile.default_goal());
    }
    for goal in &goals {
        let has_rule = makefile.rules.iter().any(|rule| rule.makes(goal));
        if !has_rule && is_whole && search.text_at(place, goal).is_none() {
            search.add_missing(place);
        }
        follow_goal(search, &makefile, goal, place);
    }
    for command in makefile.commands_of_variables() {
        script::follow(search, &command, &place.in_task(""));
    }
}

/// Returns the rules of a file and of those that it includes, and whether all could be read.
fn read_with_includes(search: &mut Search, text: String, place: &Place) -> (Makefile, bool) {
    let mut makefile = Makefile::default();
    let mut is_whole = !text.is_empty() && !text.contains("$(eval") && !text.contains("alias ");
    let mut seen = BTreeSet::new();
    let mut pending = vec![text];
    while let Some(text) = pending.pop() {
        for file in makefile.read(&text) {
            // The compiler writes the `.d` files.
            if file.ends_with(".d") || !seen.insert(file.clone()) {
                continue;
            }
            search.add_own_at(place, &file);
            let included = search.text_at(place, &file);
            is_whole &= included.is_some();
            pending.extend(included);
        }
    }
    (makefile, is_whole)
}

fn follow_goal(search: &mut Search, makefile: &Makefile, goal: &str, place: &Place) {
    if !search.is_first_visit(place, &format!("make {goal}")) {
        return;
    }
    let inside = place.in_task(goal);
    for rule in makefile.rules.iter().filter(|rule| rule.makes(goal)) {
        for prerequisite in &rule.prerequisites {
            search.steps += 1;
            if search.steps <= MAX_STEPS {
                follow_goal(search, makefile, prerequisite, &inside);
            }
        }
        for command in makefile.commands_of(rule, goal) {
            script::follow(search, &command, &inside);
        }
    }
}

pub fn tox(search: &mut Search, place: &Place) {
    if !search.is_first_visit(place, "tox") {
        return;
    }
    let noxfile = search.text_at(place, "noxfile.py").unwrap_or_default();
    runners::note_doctest_options(search, &noxfile);
    runners::follow(search, "pytest", &[], place);
    let settings = search.text_at(place, "tox.ini").unwrap_or_default();
    for found in re!(TOX_COMMANDS).captures_iter(&settings) {
        let commands = found[1]
            .replace("{envpython}", "python")
            .replace("{toxinidir}", ".");
        let commands = re!(TOX_SUBSTITUTION).replace_all(&commands, "$1");
        script::follow(search, &commands, &place.in_task("test"));
    }
}

/// Follows `poe test`, `pdm run test` and the like. A name that is no task is a program.
pub fn python_task(search: &mut Search, arguments: &[&str], place: &Place) {
    let arguments = arguments.strip_prefix(&["run"]).unwrap_or(arguments);
    let Some(name) = arguments.first() else {
        return;
    };
    if !search.is_first_visit(place, &format!("task {name}")) {
        return;
    }
    let text = search.text_at(place, "pyproject.toml").unwrap_or_default();
    let project: serde_json::Value = toml::from_str(&text).unwrap_or_default();
    let task = PYTHON_TASK_TABLES
        .iter()
        .find_map(|table| project.pointer(table)?.get(name));
    let Some(task) = task else {
        return commands::follow(search, arguments, place, Output::Shown);
    };
    let steps = task.as_array().into_iter().flatten();
    for step in steps.chain([task, &task["cmd"], &task["shell"]]) {
        if let Some(commands) = step.as_str() {
            script::follow(search, commands, &place.in_task(name));
        }
    }
}

fn in_chosen_folder(arguments: &[&str], place: &Place) -> Place {
    place.in_folder(option_value(arguments, &FOLDER_OPTIONS).unwrap_or("."))
}
