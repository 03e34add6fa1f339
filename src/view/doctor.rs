//! The findings of `ralph doctor`, in words.

use ralph::authoring::doctor::{Finding, Part, Work};
use ralph::error::explain;
use ralph::text::count;

use crate::view::enable;
use crate::view::lines::{Line, Tone};

/// Words one finding.
pub fn line(finding: &Finding) -> Line {
    match finding {
        Finding::Git { version } => Line::new(Tone::Good, "Git", version),
        Finding::Settings { given } => {
            let text = format!("{given} set, the rest at their defaults");
            Line::new(Tone::Good, "Settings", text)
        }
        Finding::SettingsWarning(warning) => Line::new(Tone::Caution, "Settings", warning),
        Finding::Worker {
            name,
            version,
            remarks,
        } => {
            let text = match version {
                Some(version) => format!("{name}: {version}"),
                None => name.to_string(),
            };
            Line::new(Tone::Good, "Worker", text).with(remarks)
        }
        Finding::SignedIn => Line::new(Tone::Good, "Sign-in", "signed in"),
        Finding::SignInUnknown => {
            let text = "this worker cannot tell without a call";
            Line::new(Tone::Caution, "Sign-in", text)
        }
        Finding::Forge { repository, login } => {
            Line::new(Tone::Good, "Forge", format!("{repository}, as {login}"))
        }
        Finding::Work(work) => Line::new(Tone::Good, "Plan", describe(work)),
        Finding::NoCheck => {
            let text = "no `verify` is set, so a finish will be unverified";
            let hint = "hint: set it in ralph.toml, such as verify = \"cargo test\"";
            Line::new(Tone::Caution, "Check", text).with([hint])
        }
        Finding::Check(run) => enable::check(run),
        Finding::Evidence(tests) => enable::evidence(tests),
        Finding::SandboxWorks => {
            let text = "bubblewrap starts, so `--sandbox` works";
            Line::new(Tone::Good, "Sandbox", text)
        }
        Finding::UnusedSandboxBroken(error) => {
            let text = format!("not in use; {error:#}");
            Line::new(Tone::Caution, "Sandbox", text).with(hint(error))
        }
        Finding::Broken { part, error } => {
            Line::new(Tone::Bad, label(*part), format!("{error:#}")).with(hint(error))
        }
    }
}

fn describe(work: &Work) -> String {
    match work {
        Work::Issue(number) => format!("issue #{number} is the goal"),
        Work::LabelledIssues(label) => format!("each open issue with the label `{label}`"),
        Work::Queue { tasks } => format!("the queue has {}", count(*tasks, "task")),
        Work::Plan { file, items } if items.total == 0 => {
            format!("{file} has no items, so the prompt alone is the job")
        }
        Work::Plan { file, items } => {
            let total = count(items.total, "item");
            format!("{} of {total} ticked in {file}", items.done)
        }
    }
}

fn label(part: Part) -> &'static str {
    match part {
        Part::Git => "Git",
        Part::Settings => "Settings",
        Part::Worker => "Worker",
        Part::SignIn => "Sign-in",
        Part::Forge => "Forge",
        Part::Plan => "Plan",
        Part::Journal => "Journal",
        Part::Check => "Check",
        Part::Sandbox => "Sandbox",
    }
}

fn hint(error: &anyhow::Error) -> Option<String> {
    let (_, hint) = explain(error);
    hint.map(|hint| format!("hint: {hint}"))
}
