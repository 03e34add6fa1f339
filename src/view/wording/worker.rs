//! What the worker is told outside the templates of its prompts.

use ralph::policy::event::Rejection;
use ralph::policy::shell::Forbidden;
use ralph::policy::shell::approval::Refusal;
use ralph::policy::steering::Message;
use ralph::policy::tools::END_AT;
use ralph::text;
use ralph::wording::ToWorker;
use ralph::worker::claude_hooks::WAITING;

use crate::view::words;

/// How much of what a `before_tool` hook printed is passed on.
const MAX_HOOK_REASON: usize = 4000;

pub(super) fn text(text: ToWorker) -> String {
    match text {
        ToWorker::Message(sent) => message(sent),
        ToWorker::Steering(messages) => {
            let texts: Vec<String> = messages.iter().map(message).collect();
            format!(
                "The owner of this run has just sent you a message through Ralph. \
                 Act on it before anything else:\n\n{}",
                texts.join("\n\n")
            )
        }
        ToWorker::Answer { question, answer } => {
            format!("{answer} (This answers your question: {question})")
        }
        ToWorker::TasksStillRun(tasks) => format!(
            "Ralph: these still run in the background: {}. Stop each that you do not wait for, \
             and then give your final message again. If you do wait for one, answer with the \
             one word {WAITING} instead. Otherwise they are ended for you.",
            tasks.join("; ")
        ),
        ToWorker::Forbidden(forbidden) => {
            let why = match forbidden {
                Forbidden::Command(command) => format!("`{command}` can destroy or publish work"),
                Forbidden::Deleting(file) => format!("Ralph needs `{file}`"),
            };
            format!("Ralph denies this: {why}. Go on without it.")
        }
        ToWorker::NotApproved(Refusal::NeedsRules(rules)) => format!(
            "Ralph denies this: the owner has not allowed {}. Go on without that.",
            rules.join(", ")
        ),
        ToWorker::NotApproved(Refusal::NoRuleHelps(obstacle)) => format!(
            "Ralph denies this: {}. Use plainer commands that stay in the project.",
            words::obstacle(obstacle)
        ),
        ToWorker::AgentElsewhere => "Ralph denies this: only work in this folder counts. \
                                     Start the agent without `isolation`."
            .to_owned(),
        ToWorker::DeniedByHook(reason) => {
            let reason = text::head(reason.trim(), MAX_HOOK_REASON);
            format!("The project's `before_tool` hook denies this: {reason}")
        }
        ToWorker::Redo { work: "", note } => {
            format!("I have taken out your earlier work on this task. Do it again. {note}")
        }
        ToWorker::Redo { work, note } => {
            format!("I have taken out your earlier work on \"{work}\". Do it again. {note}")
        }
        ToWorker::ToolLoop { repeats } => tool_loop(repeats),
        ToWorker::InACopy => "\n\nYou are in a copy of the project that lacks the files that git \
             ignores, such as installed dependencies. That is no fault of the work."
            .to_owned(),
        ToWorker::Rejected(Rejection { complaint, answer }) => format!(
            "\n\n## An earlier answer could not be used\n\n\
             Why: {complaint}. Give the whole answer again, mended. It was:\n\n{answer}"
        ),
    }
}

fn message(message: &Message) -> String {
    let text = &message.text;
    if message.again {
        return format!(
            "(Sent again after a call broke off: you may have seen this already.) {text}"
        );
    }
    text.clone()
}

fn tool_loop(repeats: usize) -> String {
    let fact = format!(
        "Ralph: you have made this same tool call {repeats} times, with the same result each time."
    );
    if repeats >= END_AT {
        return fact;
    }
    format!("{fact} Stop repeating it and try something else; at {END_AT} the call is ended.")
}
