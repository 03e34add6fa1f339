//! `ralph-enable` and `ralph-enable-ci`, with the bash tool's flags and exit codes.

use std::io::IsTerminal;

use crate::view::lines::{Line, Tone};
use anyhow::Result;
use ralph::authoring::detect::detect;
use ralph::authoring::enable::{self, Tasks};
use ralph::authoring::scaffold::Seed;
use ralph::error::{explain, problem};
use ralph::project::layout::Layout;
use ralph::project::settings;
use ralph::text::{self, count};
use serde_json::json;

use crate::args::Flags;
use crate::args::enable::{EnableArgs, PlanSource};
use crate::view::console::{self, err, out, say, show};

const ALREADY_ENABLED: u8 = 2;
const NO_DOCUMENT: u8 = 4;
const NO_PROGRAM: u8 = 5;

/// An error, with the exit code that scripts know it by.
struct Refusal(u8, anyhow::Error);

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        Self(1, error)
    }
}

pub async fn enable(
    mut args: EnableArgs,
    all: &dyn Fn(Flags) -> Flags,
    may_ask: bool,
) -> Result<u8> {
    args.flags = all(args.flags);
    let asks = may_ask
        && !args.non_interactive
        && !args.json
        && std::io::stdin().is_terminal()
        && std::io::stderr().is_terminal();
    let Err(Refusal(code, error)) = adopt(&args, asks).await else {
        return Ok(0);
    };
    let (cause, hint) = explain(&error);
    match (args.json, code) {
        (true, ALREADY_ENABLED) => out(json!({ "success": false, "code": code, "message": cause })),
        (true, _) => err(json!({ "error": cause, "code": code })),
        _ => console::error(&cause, &[], hint.as_deref()),
    }
    Ok(code)
}

fn ask(question: &str) -> Result<String> {
    eprint!("{} ", text::plain(question));
    Ok(std::io::stdin()
        .lines()
        .next()
        .transpose()?
        .unwrap_or_default()
        .trim()
        .into())
}

async fn source(args: &EnableArgs, layout: &Layout, asks: bool) -> Result<Option<Tasks>, Refusal> {
    let root = &layout.root;
    let source = match args
        .from
        .or(args.prd.as_ref().map(|_| PlanSource::Prd))
        .or(args.skip_tasks.then_some(PlanSource::None))
    {
        Some(PlanSource::None) => return Ok(None),
        Some(PlanSource::Beads) => Tasks::Beads,
        Some(PlanSource::Github) => Tasks::Github {
            label: args.label.clone(),
        },
        Some(PlanSource::Prd) => {
            let missing = || {
                problem(
                    format!(
                        "there is no requirements document{}",
                        args.prd
                            .as_ref()
                            .map(|path| format!(" at {}", path.display()))
                            .unwrap_or_default()
                    ),
                    "give its path with `--prd FILE`",
                )
            };
            Tasks::Document(
                args.prd
                    .clone()
                    .or_else(|| enable::find_document(root))
                    .filter(|path| path.is_file())
                    .ok_or_else(|| Refusal(NO_DOCUMENT, missing()))?,
            )
        }
        None => {
            for source in enable::sources(root, &args.label).await {
                if !asks
                    || !ask(&format!(
                        "Take the plan's items from {}? [Y/n]",
                        crate::view::enable::source(&source, layout)
                    ))?
                    .to_lowercase()
                    .starts_with('n')
                {
                    return Ok(Some(source));
                }
            }
            return Ok(None);
        }
    };
    match source.missing_program(root) {
        Some(program) => Err(Refusal(
            NO_PROGRAM,
            problem(
                format!("`{program}` is not installed"),
                "install it, or use `--from none`",
            ),
        )),
        None => Ok(Some(source)),
    }
}

async fn adopt(args: &EnableArgs, asks: bool) -> Result<(), Refusal> {
    let found = Layout::at(&super::here()?);
    let layout =
        if found.root.join(found.prompt()).exists() && found.root.join(found.plan()).exists() {
            found
        } else {
            Layout {
                base: ".ralph/",
                ..found
            }
        };
    if enable::is_enabled(&layout) && !args.force {
        return Err(Refusal(
            ALREADY_ENABLED,
            problem(
                "Ralph is already enabled here",
                "run `ralph`; `--force` adds missing files and new items, and overwrites nothing",
            ),
        ));
    }
    let (settings, detected) = (
        settings::load(&layout.root, &args.flags.0)?,
        detect(&layout.root),
    );
    let mut checks = if settings.verify.is_empty() {
        detected.checks
    } else {
        settings.verify.clone()
    };
    if asks {
        let answer = ask(&format!(
            "The command that proves the work [{}]:",
            if checks.is_empty() {
                "none".into()
            } else {
                checks.join(" && ")
            }
        ))?;
        checks = if answer.is_empty() {
            checks
        } else {
            vec![answer]
        };
    }
    let mut lines = Vec::new();
    let source = source(args, &layout, asks).await?;
    let items = match &source {
        None => Vec::new(),
        Some(source) => match source.fetch(&layout.root, args.limit).await {
            // A tracker that nobody asked for is no reason to fail.
            Err(error) if args.from.is_none() && args.prd.is_none() => {
                lines.push(Line::new(Tone::Caution, "Warning", format!("{error:#}")));
                Vec::new()
            }
            fetched => fetched?,
        },
    };
    lines.extend(source.map(|source| {
        Line::new(
            Tone::Good,
            "Planned",
            format!(
                "{} from {}",
                count(items.len(), "item"),
                crate::view::enable::source(&source, &layout)
            ),
        )
    }));
    let name = args
        .project_name
        .clone()
        .or(detected.name)
        .unwrap_or_else(|| {
            layout
                .root
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into()
        });
    let (kind, imported) = (
        args.project_type.as_deref().unwrap_or(detected.kind),
        items.len(),
    );
    let written = enable::write(
        &layout,
        Seed {
            name: name.clone(),
            items,
            checks: checks.clone(),
            tools: detected.tools,
            ..Seed::default()
        },
        &settings,
    )?;
    let speaks = !args.json && !args.quiet;
    if speaks {
        say("Detected", format!("{name}, of type {kind}"));
        super::start::tell(&written);
        lines.iter().for_each(show);
    }
    let mut passes = None;
    for check in &checks {
        let run = enable::try_check(&layout.root, check, &settings).await?;
        passes = Some(passes != Some(false) && run.passed());
        speaks.then(|| show(&crate::view::enable::check(&run)));
    }
    if args.json {
        let message = "Ralph is enabled";
        console::json(
            &json!({ "success": true, "project_name": name, "project_type": kind, "files_created": written.created, "tasks_imported": imported, "message": message, "verify": checks, "verify_passes": passes }),
        );
    } else if speaks {
        if settings::load(&layout.root, &[])?.verify.is_empty() {
            show(&Line::new(
                Tone::Caution,
                "Check",
                "none is set: give `verify` in ralph.toml, or a finish will be unverified",
            ));
        }
        say(
            "Next",
            format!(
                "{} {}, then run `ralph`; nothing was committed",
                if imported > 0 {
                    "read"
                } else {
                    "write the items in"
                },
                layout.plan()
            ),
        );
    }
    Ok(())
}
