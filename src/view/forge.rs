//! What the commands for issues and workflows print.

use ralph::authoring::workflow::Workflow;
use ralph::policy::forge::Kind;
use ralph::policy::forge::triage::Action;
use ralph::source::issues::Due;
use ralph::text;

use crate::view::console::{out, say, show, table};
use crate::view::lines::Line;
use crate::view::words;

/// Lists what a run would do.
pub fn due(issues: &[Due]) {
    if issues.is_empty() {
        return out("No issue needs anything now.");
    }
    let row = |issue: &Due| {
        let action = match issue.action {
            Action::Work => "work",
            Action::Merge => "merge",
            Action::Nothing => "comment",
        };
        [
            format!("#{}", issue.number),
            action.into(),
            issue.title.clone(),
        ]
    };
    table(["Issue", "Needs", "Title"], issues.iter().map(row));
}

pub fn workflow(workflow: &Workflow) {
    let label = text::plain(&workflow.label);
    let cap = workflow.dollars.map(words::dollars);
    let cap = cap.map_or(String::new(), |cap| format!(", at most {cap} each"));
    say(
        "Created",
        format!("{}, for the issues labelled {label}{cap}", workflow.path),
    );
    if !workflow.has_a_check {
        let text = "none is set: without `verify` in a committed ralph.toml, \
                    each pull request is a draft";
        show(&Line::caution("Check", text));
    }
    let mut steps = vec![match workflow.secret {
        Some(secret) => format!("add the secret {secret}"),
        None => "add a step that installs the worker, and its key".to_owned(),
    }];
    steps.push("add a step that installs what your check needs".to_owned());
    steps.push(match workflow.kind {
        Kind::GitHub => "add a token of your own as the secret RALPH_TOKEN: a pull request that \
                         the default token opens starts no CI"
            .to_owned(),
        Kind::Gitea => "add a bot's token as the secret RALPH_TOKEN: the default token cannot \
                        open a pull request"
            .to_owned(),
    });
    show(&Line::good("Next", "read it, and commit it to the default branch").with(steps));
}
