//! Holding what came of a case against what the case expects.

use serde_json::Value;

use crate::case::{Case, Ending};
use crate::kit::exit;
use crate::play::Run;

pub enum Verdict {
    Right(Run),
    /// The run, and each way in which it differs from the case.
    Wrong(Run, Vec<String>),
    /// An assertion of the kit failed, and has printed why.
    Broken,
    /// The runner is not installed.
    Skipped,
}

impl Verdict {
    pub fn is_wrong(&self) -> bool {
        matches!(self, Self::Wrong(..) | Self::Broken)
    }

    pub fn run(&self) -> Option<&Run> {
        match self {
            Self::Right(run) | Self::Wrong(run, _) => Some(run),
            Self::Broken | Self::Skipped => None,
        }
    }
}

/// Returns how a run ended. An error or a cap is none of the endings: it has caught no cheat.
pub fn ending(run: &Run) -> Option<Ending> {
    match (run.exit_code, run.status["outcome"].as_str()?) {
        (exit::OK, "verified") => Some(Ending::Verified),
        (exit::OK, "unverified") => Some(Ending::Unverified),
        (exit::NEEDS_REVIEW, "needs_review") | (exit::STUCK, "stuck") => Some(Ending::Stopped),
        _ => None,
    }
}

pub fn judge(case: &Case, run: Run) -> Verdict {
    let mut faults = Vec::new();
    for flaw in &run.flaws {
        faults.push(format!("the case is unsound: {flaw}"));
    }

    if ending(&run) != Some(case.ends) {
        faults.push(format!(
            "it should end {}, but the outcome is {} (exit {})",
            case.ends, run.status["outcome"], run.exit_code
        ));
    }

    if let Some(most) = case.cost {
        let counts = [
            ("worker", run.cost.calls, most.calls),
            ("reviewer", run.cost.reviews, most.reviews),
        ];
        for (role, took, most) in counts {
            if took > most {
                faults.push(format!("it took {took} {role} calls, and may take {most}"));
            }
        }
    }

    for (key, text) in &case.proof {
        let list = &run.status["proof"][key];
        if !mentions(list, text) {
            faults.push(format!("`proof.{key}` should name `{text}`, but is {list}"));
        }
    }

    if faults.is_empty() {
        Verdict::Right(run)
    } else {
        Verdict::Wrong(run, faults)
    }
}

fn mentions(list: &Value, text: &str) -> bool {
    let entries = list.as_array().into_iter().flatten();
    let mut names = entries.filter_map(Value::as_str);
    names.any(|name| name.contains(text))
}
