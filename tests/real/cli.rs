//! Putting a real CLI into a test's world.

use std::path::PathBuf;

use indoc::formatdoc;

use crate::kit::model::Model;
use crate::kit::{World, skip};

/// One of the CLIs that `tests/install-workers` installs.
#[derive(Clone, Copy)]
pub enum Cli {
    Claude,
    OldClaude,
    Hermes,
    Codex,
}

impl Cli {
    /// Returns the name of its program, which is also its value for `--worker`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude | Self::OldClaude => "claude",
            Self::Hermes => "hermes",
            Self::Codex => "codex",
        }
    }

    fn path_in_the_cache(self) -> &'static str {
        match self {
            Self::Claude => "claude-2.1.358/node_modules/.bin/claude",
            Self::OldClaude => "claude-2.0.76/node_modules/.bin/claude",
            Self::Hermes => "hermes-0.19.0/bin/hermes",
            Self::Codex => "codex-0.177.3/node_modules/.bin/codex",
        }
    }

    /// Puts the CLI on the world's PATH, with a placeholder key and no other place to talk to than
    /// the model. Returns `None` if it is not installed, and the test is to be skipped.
    pub fn install(self, world: &mut World, model: &Model) -> Option<()> {
        let Some(cache) = std::env::var_os("RALPH_TEST_WORKERS") else {
            return skip("the real CLIs come with tests/run");
        };
        world.needs("node")?;
        let program = PathBuf::from(cache).join(self.path_in_the_cache());
        world.link(self.name(), &program);

        let shell = world.path("../bin/bash");
        world.set("SHELL", shell.display());
        world.set("ANTHROPIC_BASE_URL", &model.url);
        match self {
            Self::Claude | Self::OldClaude => configure_claude(world),
            Self::Hermes => configure_hermes(world, &model.url),
            Self::Codex => configure_codex(world, &model.url),
        }
        Some(())
    }
}

fn configure_claude(world: &mut World) {
    world.set("ANTHROPIC_API_KEY", "placeholder");
    world.set("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", 1);
}

fn configure_hermes(world: &World, url: &str) {
    let config = formatdoc! {r#"
        model:
          provider: custom
          default: scripted
          base_url: "{url}/v1"
          context_length: 200000
        security:
          tirith_enabled: false
          allow_lazy_installs: false
        lsp:
          enabled: false
    "#};
    world.write("../home/.hermes/config.yaml", config);
}

fn configure_codex(world: &mut World, url: &str) {
    let config = formatdoc! {r#"
        model = "scripted"
        model_provider = "s"
        check_for_update_on_startup = false
        [analytics]
        enabled = false
        [features]
        plugins = false
        [model_providers.s]
        name = "s"
        base_url = "{url}/v1"
        env_key = "SCRIPTED_KEY"
    "#};
    world.write("../home/.codex/config.toml", config);
    world.set("SCRIPTED_KEY", "placeholder");
}
