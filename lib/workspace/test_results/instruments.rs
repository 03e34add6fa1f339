//! Leads a command's runners to Ralph's scripts, and gives those a temporary folder for results.
//!
//! RALPH_PROBE names that folder. It may lie under `.git`, so it holds no code that a runner
//! could find.
//!
//! | in the folder | what it is |
//! |---|---|
//! | `records` | the results from Python and Node |
//! | `captures/` | the output of cargo and go |
//! | `root` | holds the path of the project |
//! | `goes-on` | exists if the runners are to go on after a failure |
//! | `project-sets-NAME` | exists if the project may have a default for the variable NAME |

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::scripts::{SHIMMED, SHIMMED_FOR_PYTHONPATH, Scripts};
use super::{Setup, mentions};
use crate::exec::process::{self, Program};

pub(super) struct Instruments {
    folder: TempDir,
    /// Is held so that a temporary copy stays until the command has ended.
    _scripts: Option<Scripts>,
    /// The variables that lead the runners to the scripts.
    pub env: Vec<(String, String)>,
}

/// A variable that holds a list, and what Ralph puts at its start.
struct Addition {
    variable: &'static str,
    ours: String,
    separator: char,
}

impl Instruments {
    pub fn install(setup: &Setup, real_root: &Path) -> io::Result<Self> {
        let folder = TempDir::with_prefix_in("probe-", setup.scratch.canonicalize()?)?;
        let probe = folder.path();
        fs::create_dir(probe.join("captures"))?;
        fs::write(probe.join("root"), real_root.as_os_str().as_encoded_bytes())?;
        if setup.goes_on_after_a_failure {
            File::create(probe.join("goes-on"))?;
        }

        let users = Program {
            env: setup.exports.to_vec(),
            ..Program::default()
        };
        let scripts = Scripts::install(&users, real_root);
        let mut env = Vec::new();
        if let Some(scripts) = &scripts
            && let Some(path) = probe.to_str()
        {
            env = variables(setup, &users, scripts, probe)?;
            env.push(("RALPH_PROBE".to_owned(), path.to_owned()));
        }
        Ok(Self {
            folder,
            _scripts: scripts,
            env,
        })
    }

    pub fn records(&self) -> PathBuf {
        self.folder.path().join("records")
    }

    /// Opens the output of each run of a runner, in the order in which they started.
    pub fn captures(&self, runner: &str) -> impl Iterator<Item = File> {
        let folder = self.folder.path().join("captures");
        (1..).map_while(move |number| File::open(folder.join(format!("{runner}-{number}"))).ok())
    }
}

/// Returns the variables for the command. Each keeps the user's own value, after Ralph's.
fn variables(
    setup: &Setup,
    users: &Program,
    scripts: &Scripts,
    probe: &Path,
) -> io::Result<Vec<(String, String)>> {
    let folder = &scripts.folder;
    let python = Addition {
        variable: "PYTHONPATH",
        ours: format!("{folder}/python"),
        separator: ':',
    };
    let node = Addition {
        variable: "NODE_OPTIONS",
        ours: format!("--require \"{folder}/node_modules/preload.cjs\""),
        separator: ' ',
    };
    let check_text = mentions::text_behind(setup.script, setup.root);

    let mut env = Vec::new();
    for addition in [python, node] {
        let is_empty = users
            .variable(addition.variable)
            .unwrap_or_default()
            .is_empty();
        if is_empty && check_text.contains(addition.variable) {
            // A value would defeat a default such as `PYTHONPATH ?= src`. It is left to the shims.
            File::create(probe.join(format!("project-sets-{}", addition.variable)))?;
        } else {
            env.extend(addition.before_the_users(users));
        }
    }

    let programs = shimmed_programs(&check_text, setup.root, users);
    if scripts.is_lasting() && !programs.is_empty() {
        let shims = programs.iter().map(|name| format!("{folder}/shims/{name}"));
        let path = Addition {
            variable: "PATH",
            ours: shims.collect::<Vec<_>>().join(":"),
            separator: ':',
        };
        env.extend(path.before_the_users(users));
    }
    Ok(env)
}

/// Returns the programs that get a shim. One that is not installed gets none.
fn shimmed_programs(check_text: &str, root: &Path, users: &Program) -> Vec<&'static str> {
    let mut programs = SHIMMED.to_vec();
    if check_text.contains("PYTHONPATH") {
        programs.extend(SHIMMED_FOR_PYTHONPATH);
    }
    let path = users.variable("PATH").unwrap_or_default();
    let path = path.to_string_lossy();
    programs.retain(|program| process::which(program, root, Some(&path)).is_some());
    programs
}

impl Addition {
    /// Returns the variable with its new value, unless the user's is no UTF-8 and must stay as it is.
    fn before_the_users(self, users: &Program) -> Option<(String, String)> {
        let value = match users.variable(self.variable).unwrap_or_default().to_str()? {
            "" => self.ours,
            theirs => format!("{}{}{theirs}", self.ours, self.separator),
        };
        Some((self.variable.to_owned(), value))
    }
}
