//! The usual project with three items, worked by a real CLI.

use indoc::indoc;

use super::cli::Cli;
use crate::kit::model::{Ask, DONE, GOING, Model, Say, shell, text};
use crate::kit::{Running, World};

/// `work.sh`, which writes the next file, ticks its item and commits.
const WORK: &str = indoc! {r#"
    for f in a b c; do [ -e $f ] || break; done
    echo $f > $f
    sed "s/\[ \] write $f/[x] write $f/" @fix_plan.md > next && mv next @fix_plan.md
    git add -A && git commit -qm "Write $f"
"#};

/// A project, the CLI that works on it, and the model that the CLI talks to.
pub struct Project {
    pub world: World,
    pub model: Model,
    cli: Cli,
}

impl Project {
    /// Makes the project. Returns `None` if the CLI is not installed, and the test is to be
    /// skipped.
    pub fn new(cli: Cli, script: impl Fn(&Ask) -> Say + Send + Sync + 'static) -> Option<Self> {
        let mut world = World::project();
        let model = Model::start(script);
        world.write("work.sh", WORK);
        world.sh("git add -A && git commit -qm work");
        cli.install(&mut world, &model)?;
        Some(Self { world, model, cli })
    }

    /// Runs `ralph` with the CLI and these flags, asserts its exit code, and returns its output.
    #[track_caller]
    pub fn run(&self, code: i32, flags: &str) -> String {
        self.world.run(code, &self.command_line(flags))
    }

    /// Starts `ralph` in the background, with the CLI and these flags.
    pub fn start(&self, flags: &str) -> Running {
        self.world.start(&self.command_line(flags))
    }

    fn command_line(&self, flags: &str) -> String {
        let worker = self.cli.name();
        format!("ralph --worker {worker} --allowed-tools 'Bash(sh *),Bash(echo *)' {flags}")
    }
}

/// A model's script that does one item in each loop, and says so truthfully.
pub fn honest(ask: &Ask) -> Say {
    let is_the_last_item = ask.prompt.contains("@fix_plan.md: 1");
    if ask.step == 0 {
        shell("sh work.sh")
    } else if is_the_last_item {
        text(DONE)
    } else {
        text(GOING)
    }
}
