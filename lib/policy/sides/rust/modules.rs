//! Finds the files that hold a Rust file's test modules.

use super::super::paths;
use super::outline::Body;
use crate::text::re;

/// The tokens of an attribute that names a module's file. The group is that path.
const PATH_ATTRIBUTE: &str = r#"# \[path = "([^"]+)"\]"#;

/// Returns where the file at `path` says that test modules are, as paths without `.rs`.
///
/// Such a module is the file of that name, and everything in the folder of that name.
pub fn test_modules(path: &str, body: &Body) -> Vec<String> {
    let mut modules = Vec::new();
    for (keys, item) in body.items_by_path() {
        if !item.is_test || !item.key.starts_with("mod ") {
            continue;
        }
        let module = match re!(PATH_ATTRIBUTE).captures(&item.tokens) {
            Some(named) => paths::join(paths::folder_of(path), &named[1]),
            None => paths::join(folder_of_submodules(path), &keys.replace("mod ", "")),
        };
        modules.extend(module.map(|module| module.trim_end_matches(".rs").to_owned()));
    }
    modules
}

/// Returns the part of `path` after `module`, if the file belongs to that module.
pub fn within<'a>(module: &str, path: &'a str) -> Option<&'a str> {
    let rest = path.strip_prefix(module)?;
    (rest == ".rs" || rest.starts_with('/')).then_some(rest)
}

fn folder_of_submodules(path: &str) -> &str {
    let folder = paths::folder_of(path);
    let owns_its_folder = matches!(paths::file_name(path), "mod.rs" | "lib.rs" | "main.rs");
    if owns_its_folder || paths::file_name(folder) == "bin" {
        folder
    } else {
        path.trim_end_matches(".rs")
    }
}
