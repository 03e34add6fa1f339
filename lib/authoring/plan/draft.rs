//! A proposal as its owner reads and edits it.

use anyhow::Result;
use serde::Deserialize;
use serde_json::json;

use crate::authoring::planner::{Caveat, Proposal};
use crate::authoring::scaffold::{Priority, one_line};
use crate::error::problem;
use crate::project::settings::{Raw, value};
use crate::text;

/// The heading of the items in the plan. It holds no word of the request's, since a heading can
/// make the items below it optional.
const HEADING: &str = "## Planned";
/// The line that stands above and below the settings in the text for an editor.
const FENCE: &str = "+++";

/// What accepting would add to the project.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Draft {
    /// The goal for the prompt. It is empty if the project has one.
    pub goal: String,
    /// The commands for `verify`. There are none if the project keeps its own.
    pub checks: Vec<String>,
    /// The rules to add to `allowed_tools`.
    pub tools: Vec<String>,
    /// The Markdown that is added to the plan, exactly as it stands here.
    pub section: String,
    pub caveats: Vec<Caveat>,
}

/// What stands between the fences.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct FrontMatter {
    goal: String,
    verify: Vec<String>,
    allowed_tools: Vec<String>,
}

impl Draft {
    /// Words a proposal. The lines of the `preamble` and the assumptions stand above its items,
    /// where the worker reads them in every loop.
    pub(super) fn of(proposal: Proposal, preamble: &[String]) -> Self {
        let mut lines = vec![HEADING.to_owned(), String::new()];
        lines.extend(preamble.iter().map(|line| one_line(line)));
        for assumption in &proposal.assumptions {
            lines.push(format!("Assumed: {}", one_line(assumption)));
        }
        lines.push(String::new());
        for mut item in proposal.plan_items() {
            if item.priority == Priority::Optional {
                item.text.push_str(" (optional)");
            }
            lines.push(item.markdown());
        }
        Self {
            goal: proposal.goal,
            checks: proposal.checks,
            tools: proposal.tools,
            section: lines.join("\n"),
            caveats: proposal.caveats,
        }
    }

    /// Returns the draft as one text: its settings as TOML, and then its Markdown.
    pub fn to_text(&self) -> String {
        let mut lines = vec![
            FENCE.to_owned(),
            format!("# What stands below the second {FENCE} is added to the plan."),
        ];
        if !self.goal.is_empty() {
            let goal = self.goal.replace(FENCE, "+ + +");
            lines.push(format!("goal = {}", toml_edit::Value::from(goal)));
        }
        // JSON's lists of strings are also TOML's.
        if !self.checks.is_empty() {
            lines.push(format!("verify = {}", json!(self.checks)));
        }
        lines.push(format!("allowed_tools = {}", json!(self.tools)));
        format!("{}\n{FENCE}\n\n{}\n", lines.join("\n"), self.section)
    }

    /// Reads what [`Draft::to_text`] wrote and the owner has edited. Its commands and rules are now
    /// the owner's own, so none is left out.
    pub(super) fn from_text(text: &str) -> Result<Self> {
        let lines: Vec<&str> = text.trim().lines().collect();
        let mut parts = lines.splitn(3, |line| line.trim_end() == FENCE);
        let (Some([]), Some(settings), Some(section)) = (parts.next(), parts.next(), parts.next())
        else {
            return Err(problem(
                format!("the text must begin with the settings, between two lines of {FENCE}"),
                "put those lines back",
            ));
        };
        let settings = settings.join("\n");
        let front: FrontMatter = toml::from_str(&settings).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let line = text::line_number(&settings, offset) + 1;
            problem(
                format!("line {line} cannot be read: {}", error.message()),
                "write a list as in verify = [\"cargo test\"]",
            )
        })?;
        let tools = value::tools(&Raw::List(front.allowed_tools)).map_err(|expected| {
            problem("`allowed_tools` cannot be read", format!("give {expected}"))
        })?;
        Ok(Self {
            goal: front.goal.trim().into(),
            checks: front.verify,
            tools,
            section: section.join("\n").trim().into(),
            caveats: Vec::new(),
        })
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    fn draft(goal: &str) -> Draft {
        Draft {
            goal: goal.into(),
            checks: vec![r#"grep -q "a\b" c"#.into()],
            tools: vec!["Bash(npm *)".into()],
            section: "## Planned\n\n- [ ] Cart".into(),
            caveats: Vec::new(),
        }
    }

    #[rstest]
    #[case::no_goal("")]
    #[case::paragraphs("A shop.\n\nFor \"everyone\".")]
    #[case::toml("a\"\"\"\nverify = ['touch b']\n'''")]
    fn an_untouched_text_gives_the_same_draft(#[case] goal: &str) {
        let draft = draft(goal);
        assert_eq!(Draft::from_text(&draft.to_text()).unwrap(), draft);
    }

    #[test]
    fn a_goal_cannot_end_the_settings() {
        let draft = draft("a\n+++\n- [ ] More");
        let read = Draft::from_text(&draft.to_text()).unwrap();
        assert_eq!(read.section, draft.section);
    }

    #[rstest]
    #[case::no_fences("- [ ] Cart", "two lines of +++")]
    #[case::a_mistyped_key("+++\n\nverfy = []\n+++\n- [ ] Cart", "line 3")]
    #[case::no_rule("+++\nallowed_tools = ['npm']\n+++\n- [ ] Cart", "allowed_tools")]
    fn a_broken_text_is_refused_with_its_fault(#[case] text: &str, #[case] fault: &str) {
        let error = Draft::from_text(text).unwrap_err().to_string();
        assert!(error.contains(fault), "{error}");
    }
}
