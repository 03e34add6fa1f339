//! Describes a program to run, and finds programs on the PATH.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

/// A command line, with the environment and the input that it needs.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The executable, and then its arguments.
    pub words: Vec<String>,
    /// Variables to set on top of Ralph's own. The last value of a name wins.
    pub env: Vec<(String, String)>,
    /// The file to give as stdin. A file cannot deadlock as a pipe can, and it ends by itself.
    pub stdin: Option<PathBuf>,
}

impl Program {
    /// Returns a program that runs `script` in the system's shell.
    pub fn shell(script: &str) -> Self {
        Self::default().with(&["/bin/sh", "-c", script])
    }

    /// Returns a copy of this program with `args` added.
    pub fn with<S: AsRef<str>>(&self, args: &[S]) -> Self {
        let mut program = self.clone();
        program.args(args);
        program
    }

    /// Adds arguments.
    pub fn args<S: AsRef<str>>(&mut self, args: &[S]) {
        for arg in args {
            self.words.push(arg.as_ref().to_owned());
        }
    }

    /// Adds `flag value`, if there is a value.
    pub fn option(&mut self, flag: &str, value: Option<impl ToString>) {
        if let Some(value) = value {
            self.args(&[flag, &value.to_string()]);
        }
    }

    /// Sets a variable in the program's environment.
    pub fn set(&mut self, variable: &str, value: impl ToString) {
        self.env.push((variable.to_owned(), value.to_string()));
    }

    /// Returns the value that the program will see for a variable: its own, or else Ralph's.
    pub fn variable(&self, name: &str) -> Option<OsString> {
        match self.env.iter().rfind(|(variable, _)| variable == name) {
            Some((_, value)) => Some(value.into()),
            None => env::var_os(name),
        }
    }
}

/// Finds an executable as a shell in `folder` would, on `path` or else on Ralph's own PATH.
pub fn which(name: &str, folder: &Path, path: Option<&str>) -> Option<PathBuf> {
    let path = match path {
        Some(path) => OsString::from(path),
        None => env::var_os("PATH").unwrap_or_default(),
    };
    let name = match name.strip_prefix("~/") {
        Some(below_home) => env::home_dir()?.join(below_home),
        None => PathBuf::from(name),
    };
    which::which_in(name, Some(path), folder).ok()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;

    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case::a_relative_path("bin/tool", "/nowhere", true)]
    #[case::a_relative_entry_of_the_path("tool", "/nowhere:bin", true)]
    #[case::not_on_the_path("tool", "/nowhere", false)]
    #[case::not_executable("notes", "bin", false)]
    #[case::a_folder("bin", ".", false)]
    fn a_program_is_found_as_a_shell_in_the_folder_would_find_it(
        #[case] name: &str,
        #[case] path: &str,
        #[case] is_found: bool,
    ) {
        let folder = tempfile::tempdir().unwrap();
        let tool = folder.path().join("bin/tool");
        fs::create_dir(folder.path().join("bin")).unwrap();
        fs::write(folder.path().join("bin/notes"), "").unwrap();
        fs::write(&tool, "").unwrap();
        fs::set_permissions(&tool, Permissions::from_mode(0o755)).unwrap();

        let found = which(name, folder.path(), Some(path));

        assert_eq!(found, is_found.then_some(tool));
    }

    #[test]
    fn the_last_value_of_a_variable_wins() {
        let mut program = Program::default();
        program.set("PATH", "first");
        program.set("PATH", "last");

        assert_eq!(program.variable("PATH"), Some("last".into()));
    }
}
