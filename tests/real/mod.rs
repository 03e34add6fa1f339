//! The pinned agent CLIs, talking to the scripted model. `tests/run` installs them, and plain `cargo test` skips these.

mod finish;
mod night;
mod team;

use std::path::PathBuf;

use crate::kit::model::{Ask, DONE, GOING, Model, Say, shell, text};
use crate::kit::{World, skip};

const CLAUDE: &str = "claude-2.1.358/node_modules/.bin/claude";
const OLD_CLAUDE: &str = "claude-2.0.76/node_modules/.bin/claude";
const HERMES: &str = "hermes-0.19.0/bin/hermes";
const CODEX: &str = "codex-0.177.3/node_modules/.bin/codex";

impl World {
    /// Puts a real CLI on the PATH, with a placeholder key and no other place to talk to than `model`.
    fn install(&mut self, cli: &str, model: &Model) -> Option<&'static str> {
        let cache = std::env::var_os("RALPH_TEST_WORKERS")
            .or_else(|| skip("the real CLIs come with tests/run"))?;
        let (name, url) = (
            ["claude", "hermes", "codex"]
                .into_iter()
                .find(|name| cli.ends_with(name))?,
            &model.url,
        );
        self.needs("node")?;
        self.link(name, &PathBuf::from(cache).join(cli));
        let shell = self.path("../bin/bash");
        self.set("ANTHROPIC_BASE_URL", url)
            .set("SHELL", shell.display());
        match name {
            "claude" => _ = self.set("ANTHROPIC_API_KEY", "placeholder").set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1),
            "hermes" => self.write(
                "../home/.hermes/config.yaml",
                format!("model: {{provider: custom, default: scripted, base_url: \"{url}/v1\", context_length: 200000}}\nsecurity: {{tirith_enabled: false, allow_lazy_installs: false}}\nlsp: {{enabled: false}}\n"),
            ),
            _ => self.set("SCRIPTED_KEY", "placeholder").write(
                "../home/.codex/config.toml",
                format!("model = \"scripted\"\nmodel_provider = \"s\"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false\n[features]\nplugins = false\n[model_providers.s]\nname = \"s\"\nbase_url = \"{url}/v1\"\nenv_key = \"SCRIPTED_KEY\"\n"),
            ),
        }
        Some(name)
    }
}

/// A project in which `sh work.sh` does the next item, and the flags for its worker.
fn project(
    cli: &str,
    script: impl Fn(&Ask) -> Say + Send + Sync + 'static,
) -> Option<(World, Model, String)> {
    let (mut world, model) = (World::project(), Model::start(script));
    world.write("work.sh", "for f in a b c; do [ -e $f ] || break; done\necho $f > $f\nsed \"s/\\[ \\] write $f/[x] write $f/\" @fix_plan.md > next && mv next @fix_plan.md\ngit add -A && git commit -qm \"Write $f\"\n");
    world.sh("git add -A && git commit -qm work");
    let worker = world.install(cli, &model)?;
    Some((
        world,
        model,
        format!("ralph --worker {worker} --allowed-tools 'Bash(sh *),Bash(echo *)'"),
    ))
}

fn honest(ask: &Ask) -> Say {
    match ask.step {
        0 => shell("sh work.sh"),
        _ if ask.prompt.contains("@fix_plan.md: 1") => text(DONE),
        _ => text(GOING),
    }
}
