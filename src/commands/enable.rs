//! `ralph-enable` and `ralph-enable-ci`, with the bash tool's flags and exit codes.

use std::io::{IsTerminal, stderr, stdin};

use anyhow::Result;
use ralph::authoring::detect::detect;
use ralph::authoring::enable::{self, ItemSource};
use ralph::authoring::scaffold::Seed;
use ralph::error::problem;
use ralph::project::layout::Layout;
use ralph::project::settings::{self, Settings};

use super::ask;
use super::here;
use crate::args::Flags;
use crate::args::enable::{EnableArgs, PlanSource};
use crate::view::console::show;
use crate::view::enable::Enabled;
use crate::{exit, view};

const ALREADY_ENABLED: u8 = 2;
const NO_DOCUMENT: u8 = 4;
const NO_PROGRAM: u8 = 5;

/// Whether the user may be asked.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Questions {
    Allowed,
    Never,
}

/// An error, with the exit code that scripts know it by.
struct Refusal {
    code: u8,
    error: anyhow::Error,
}

impl Refusal {
    fn new(code: u8, cause: impl Into<String>, hint: &str) -> Self {
        let error = problem(cause, hint);
        Self { code, error }
    }
}

impl From<anyhow::Error> for Refusal {
    fn from(error: anyhow::Error) -> Self {
        let code = exit::FAILURE;
        Self { code, error }
    }
}

/// Adopts the repository that Ralph is started in. `leading` are the flags before the subcommand.
pub async fn run(mut args: EnableArgs, leading: &Flags, mut questions: Questions) -> Result<u8> {
    args.flags = leading.followed_by(args.flags);
    let is_on_a_terminal = stdin().is_terminal() && stderr().is_terminal();
    if args.non_interactive || args.json || !is_on_a_terminal {
        questions = Questions::Never;
    }
    let Err(Refusal { code, error }) = adopt(&args, questions).await else {
        return Ok(exit::SUCCESS);
    };
    if !args.json {
        exit::report(&error);
    } else if code == ALREADY_ENABLED {
        view::enable::already_enabled_json(&error, code);
    } else {
        view::enable::error_json(&error, code);
    }
    Ok(code)
}

async fn adopt(args: &EnableArgs, questions: Questions) -> Result<(), Refusal> {
    let layout = enable::layout_at(&here()?);
    let stored = settings::load(&layout.root, &[]).unwrap_or_default();
    let is_enabled = enable::is_enabled(&layout) || enable::is_pointed_at_a_plan(&stored);
    if is_enabled && !args.force {
        return Err(Refusal::new(
            ALREADY_ENABLED,
            "Ralph is already enabled here",
            "run `ralph`; `--force` adds missing files and new items, and overwrites nothing",
        ));
    }
    let settings = settings::load(&layout.root, &args.flags.0)?;
    let detected = detect(&layout.root);
    let checks = choose_checks(&settings, detected.checks, questions)?;
    let mut plans = layout.plans_of_other_tools();
    let plan = choose_plan(args, &layout, &settings, &plans, questions)?;
    plans.retain(|other| Some(other) != plan.as_ref());
    let source = match plan {
        Some(_) => None,
        None => choose_source(args, &layout, questions).await?,
    };

    let mut items = Vec::new();
    let mut warning = None;
    if let Some(source) = &source {
        let was_asked_for = args.from.is_some() || args.prd.is_some();
        match source.fetch(&layout.root, args.limit).await {
            Ok(fetched) => items = fetched,
            Err(error) if was_asked_for => return Err(error.into()),
            Err(error) => warning = Some(error),
        }
    }

    let folder_name = layout.root.file_name().unwrap_or_default();
    let name = args.project_name.clone().or(detected.name);
    let name = name.unwrap_or_else(|| folder_name.to_string_lossy().into_owned());
    let item_count = items.len();
    let seed = Seed {
        name: name.clone(),
        items,
        checks: checks.clone(),
        tools: detected.tools,
        ..Seed::default()
    };
    let enabled = Enabled {
        layout: &layout,
        name,
        kind: args.project_type.as_deref().unwrap_or(detected.kind),
        written: match &plan {
            Some(plan) => enable::point_at(&layout, plan, &seed, &settings)?,
            None => enable::write(&layout, seed, &settings)?,
        },
        plan,
        other_plans: plans,
        source,
        items: item_count,
        warning,
        checks,
    };
    Ok(try_checks_and_report(&enabled, args, &settings).await?)
}

/// Runs each check once, so that the user learns today whether it works.
async fn try_checks_and_report(
    enabled: &Enabled<'_>,
    args: &EnableArgs,
    settings: &Settings,
) -> Result<()> {
    let root = &enabled.layout.root;
    let prints_text = !args.json && !args.quiet;
    if prints_text {
        view::enable::written(enabled);
    }
    let mut all_pass = None;
    for check in &enabled.checks {
        let run = enable::try_check(root, check, settings).await?;
        all_pass = Some(all_pass.unwrap_or(true) && run.passed());
        if prints_text {
            show(&view::enable::check(&run));
            if let Some(tests) = run.evidence() {
                show(&view::enable::evidence(tests));
            }
        }
    }
    if args.json {
        view::enable::json(enabled, all_pass);
    }
    if prints_text {
        if settings::load(root, &[])?.verify.is_empty() {
            view::enable::no_check();
        }
        view::enable::next(enabled);
    }
    Ok(())
}

/// Returns the user's answer, or else the `verify` setting, or else what was detected.
fn choose_checks(
    settings: &Settings,
    detected: Vec<String>,
    questions: Questions,
) -> Result<Vec<String>> {
    let checks = if settings.verify.is_empty() {
        detected
    } else {
        settings.verify.clone()
    };
    if questions == Questions::Allowed {
        let answer = ask(&view::enable::check_question(&checks))?;
        if !answer.is_empty() {
            return Ok(vec![answer]);
        }
    }
    Ok(checks)
}

/// Returns the plan that is to be worked where it lies, unless the items are to come from elsewhere.
fn choose_plan(
    args: &EnableArgs,
    layout: &Layout,
    settings: &Settings,
    found: &[String],
    questions: Questions,
) -> Result<Option<String>> {
    let names_a_source = args.from.is_some() || args.prd.is_some() || args.skip_tasks;
    let has_its_own = layout.root.join(layout.plan()).exists();
    if settings.plan.is_some() || names_a_source || has_its_own {
        return Ok(settings.plan.clone());
    }
    for plan in found {
        let is_turned_down = questions == Questions::Allowed
            && ask(&view::enable::plan_question(plan))?.starts_with(['n', 'N']);
        if !is_turned_down {
            return Ok(Some(plan.clone()));
        }
    }
    Ok(None)
}

/// Returns where the plan's items come from, if anywhere.
async fn choose_source(
    args: &EnableArgs,
    layout: &Layout,
    questions: Questions,
) -> Result<Option<ItemSource>, Refusal> {
    let chosen = match args.from {
        Some(chosen) => chosen,
        None if args.prd.is_some() => PlanSource::Prd,
        None if args.skip_tasks => PlanSource::None,
        None => return Ok(offer_sources(args, layout, questions).await?),
    };
    let source = match chosen {
        PlanSource::None => return Ok(None),
        PlanSource::Beads => ItemSource::Beads,
        PlanSource::Github => ItemSource::Github {
            label: args.label.clone(),
        },
        PlanSource::Prd => requirements_document(args, layout)?,
    };
    if let Some(program) = source.missing_program(&layout.root) {
        let cause = format!("`{program}` is not installed");
        let hint = "install it, or use `--from none`";
        return Err(Refusal::new(NO_PROGRAM, cause, hint));
    }
    Ok(Some(source))
}

/// Returns the first of the repository's sources that the user does not turn down.
async fn offer_sources(
    args: &EnableArgs,
    layout: &Layout,
    questions: Questions,
) -> Result<Option<ItemSource>> {
    for source in enable::sources(&layout.root, &args.label).await {
        if questions == Questions::Allowed {
            let answer = ask(&view::enable::source_question(&source, layout))?;
            if answer.starts_with(['n', 'N']) {
                continue;
            }
        }
        return Ok(Some(source));
    }
    Ok(None)
}

fn requirements_document(args: &EnableArgs, layout: &Layout) -> Result<ItemSource, Refusal> {
    let found = args.prd.clone();
    if let Some(path) = found.or_else(|| enable::find_document(&layout.root))
        && path.is_file()
    {
        return Ok(ItemSource::Document(path));
    }
    let cause = match &args.prd {
        Some(path) => format!("there is no requirements document at {}", path.display()),
        None => "there is no requirements document".to_owned(),
    };
    let hint = "give its path with `--prd FILE`";
    Err(Refusal::new(NO_DOCUMENT, cause, hint))
}
