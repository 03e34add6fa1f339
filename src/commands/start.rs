//! The commands that get a user started.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use crate::view::lines::{Line, Tone};
use anyhow::{Context, Result};
use ralph::authoring::scaffold::{self, Seed};
use ralph::authoring::{demo, doctor, import, migrate};
use ralph::engine::{Listener, plan};
use ralph::exec::process::RALPH;
use ralph::journal::lock;
use ralph::project::Project;
use ralph::project::layout::Layout;
use ralph::project::settings::{self, Raw, Settings};
use ralph::text::{self, count};
use ralph::written::Written;

use super::here;
use crate::args::RunArgs;
use crate::args::{Flags, entry};
use crate::view::console::{Console, remark, say, show};

pub fn tell(written: &Written) {
    if !written.created.is_empty() {
        say(
            "Created",
            format!(
                "{} in {}",
                written.created.join(", "),
                written.root.display()
            ),
        );
    }
    if !written.kept.is_empty() {
        show(&Line::new(
            Tone::Caution,
            "Kept",
            format!("what was there: {}", written.kept.join(", ")),
        ));
    }
}

fn cd(folder: &Path) -> String {
    let near = std::env::current_dir()
        .ok()
        .and_then(|here| folder.strip_prefix(here).ok())
        .filter(|near| !near.as_os_str().is_empty());
    text::shell_words(&["cd", &near.unwrap_or(folder).to_string_lossy()])
}

pub async fn setup(folder: &Path, flags: &Flags) -> Result<u8> {
    let mut settings = Settings::default();
    settings.apply(&flags.0)?;
    let seed = Seed {
        goal: settings.goal.clone().unwrap_or_default(),
        checks: settings.verify.clone(),
        tools: settings.allowed_tools.clone(),
        ..Seed::default()
    };
    let written = scaffold::setup(folder, seed, &settings, &[]).await?;
    tell(&written);
    let steps = [
        "write the goal in PROMPT.md, and the items in @fix_plan.md",
        "set `verify` in ralph.toml to the command that proves the work",
        "run `ralph`",
    ];
    show(&Line::new(Tone::Good, "Next", format!("`{}`", cd(&written.root))).with(steps));
    Ok(0)
}

pub async fn import(
    source: &str,
    folder: Option<PathBuf>,
    no_model: bool,
    flags: &Flags,
) -> Result<u8> {
    let settings = settings::load(&here()?, &flags.0)?;
    if settings.dry_run {
        return Err(ralph::error::problem(
            "an import has no dry run",
            "`--no-model` imports without a call",
        ));
    }
    let (listener, has_check) = (
        (!no_model).then(|| Console::new(&settings, false) as Rc<dyn Listener>),
        !settings.verify.is_empty(),
    );
    let imported = import::import(source, folder, settings, listener).await?;
    tell(&imported.written);
    say("Planned", count(imported.items, "item"));
    if imported.uncovered > 0 {
        show(&Line::new(
            Tone::Caution,
            "Warning",
            format!(
                "{} of the document's lists are in no item; the plan has them under Optional",
                count(imported.uncovered, "line")
            ),
        ));
    }
    let check = if has_check {
        ""
    } else {
        ", set `verify` in ralph.toml"
    };
    say(
        "Next",
        format!(
            "`{}`, read @fix_plan.md{check}, and run `ralph`",
            cd(&imported.written.root)
        ),
    );
    Ok(0)
}

pub async fn migrate(folder: &Path) -> Result<u8> {
    let root = folder
        .canonicalize()
        .with_context(|| format!("cannot use {}", folder.display()))?;
    if lock::is_running(&Project::of(Layout::at(&root)).await?.repo.store) {
        return Err(ralph::error::problem(
            "a run holds this project",
            "end it with `ralph stop` first",
        ));
    }
    let Some(migrated) = migrate::migrate(&root, &settings::load(&root, &[])?).await? else {
        say(
            "Nothing",
            format!("to migrate: there is no PROMPT.md in {}", root.display()),
        );
        return Ok(0);
    };
    match &migrated.backup {
        Some(backup) => show(
            &Line::new(
                Tone::Good,
                "Moved",
                format!(
                    "under .ralph/: {}",
                    text::some_of(migrated.moved.clone(), 8).join(", ")
                ),
            )
            .with([format!("the originals are in {}", backup.display())]),
        ),
        None => say("Nothing", "to move: the project is migrated already"),
    }
    tell(&Written {
        kept: Vec::new(),
        ..migrated.written
    });
    say(
        "Next",
        "`ralph doctor` checks the project, and `ralph` runs it; nothing was committed",
    );
    Ok(0)
}

pub async fn doctor(flags: &Flags) -> Result<u8> {
    let mut failed = false;
    doctor::examine(&here()?, &flags.0, |finding| {
        failed |= finding.is_failure();
        show(&crate::view::doctor::line(&finding));
    })
    .await;
    Ok(u8::from(failed))
}

pub async fn demo(args: RunArgs) -> Result<u8> {
    let folder = tempfile::Builder::new()
        .prefix("ralph-demo-")
        .tempdir()?
        .keep()
        .canonicalize()?
        .join("cart");
    demo::create(&folder).await?;
    let scripted = !args.flags.has("worker") && !args.flags.has("command");
    let mut settings = if scripted {
        Settings::default()
    } else {
        settings::load(&folder, &args.flags.0)?
    };
    if scripted {
        settings.apply_project_files(&folder)?;
        settings.apply(&[
            entry("worker", Raw::Text("command".into())),
            entry(
                "command",
                Raw::List(vec![RALPH.display().to_string(), "__demo-worker".into()]),
            ),
        ])?;
        settings.apply(&args.flags.0)?;
    }
    let worker = if scripted {
        "the worker is scripted: no model, no account, no cost. The engine and the check are real"
    } else {
        "the worker is real, and its calls are billed"
    };
    remark(&Line::new(Tone::Good, "Demo", worker).with([format!(
        "the project stays for you to look at: {}",
        cd(&folder)
    )]));
    let console = Console::new(&settings, args.json);
    Ok(
        plan::work(Project::of(Layout::at(&folder)).await?, settings, console)
            .await?
            .outcome
            .exit_code(),
    )
}
